"""What `make dist` makes of a tag."""

import pytest
from click.testing import CliRunner

from scripts.package_release import package_release
from scripts.render_deploy import MANIFEST, ROOT, VERSION, manifest

IMAGE = "registry.example.com:5000/shop/trimtab"


def package(folder, tag=f"v{VERSION}", image=IMAGE):
    return CliRunner().invoke(package_release, [tag, image, str(folder)], catch_exceptions=False)


def test_the_chart_and_the_manifest_differ_from_ours_only_in_their_image(tmp_path):
    assert package(tmp_path).exit_code == 0
    released = (tmp_path / "install.yaml").read_text()
    assert released == manifest(tmp_path / f"trimtab-{VERSION}.tgz")
    assert f'image: "{IMAGE}:{VERSION}"' in released
    assert released.replace(IMAGE, "trimtab") == MANIFEST.read_text()


@pytest.mark.parametrize("tag", ["", "v0.0.1", VERSION, f"v{VERSION}-rc1"])
def test_a_tag_that_differs_from_the_version_is_refused(tmp_path, tag):
    result = package(tmp_path, tag=tag)
    assert result.exit_code == 1 and f"needs the tag v{VERSION}" in result.output
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("image", ["", "registry.example.com/Shop/trimtab", f"{IMAGE}:latest"])
def test_an_image_that_is_not_a_repository_is_refused(tmp_path, image):
    result = package(tmp_path, image=image)
    assert result.exit_code == 1 and "must be a repository" in result.output


def test_the_changelog_has_the_version():
    assert f"## {VERSION}" in (ROOT / "CHANGELOG.md").read_text().splitlines()
