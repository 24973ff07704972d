"""Files that repeat others. When one of these fails, run `make generate` or `make lock`."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.render_deploy import CHART, CHART_CRDS, CRDS, MANIFEST, ROOT, manifest

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def lines(path):
    return {line for line in (ROOT / path).read_text().splitlines() if not line.startswith("#")}


def test_the_chart_holds_every_crd():
    def files(folder):
        return {path.name: path.read_text() for path in folder.iterdir()}

    assert files(CHART_CRDS) == files(CRDS)


def test_the_manifest_is_the_rendered_chart():
    assert MANIFEST.read_text() == manifest()


def test_the_chart_names_the_package_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == PROJECT["version"]


def required(*extras):
    """The packages that these extras bring, with those of the extras that they name."""
    for extra in extras:
        for requirement in map(Requirement, PROJECT["optional-dependencies"][extra]):
            yield from required(*requirement.extras) if requirement.name == PROJECT["name"] else [requirement]


@pytest.mark.parametrize(
    ("lock", "extras"), [("requirements-image.lock", ["clients"]), ("requirements-dev.lock", ["all", "dev"])]
)
def test_a_lock_meets_every_requirement(lock, extras):
    locked = [line.partition(" ;")[0].split("==") for line in lines(lock)]
    for requirement in [*map(Requirement, PROJECT["dependencies"]), *required(*extras)]:
        versions = [version for name, version in locked if name == canonicalize_name(requirement.name)]
        assert versions and all(version in requirement.specifier for version in versions), requirement


def test_the_image_has_every_extra_that_the_controller_can_use():
    others = PROJECT["optional-dependencies"].keys() - {"all", "demo", "report", "dev"}
    assert set(required(*others)) == set(required("clients"))


def test_the_image_has_the_versions_that_the_tests_run():
    def pins(path):
        return {line.partition(" ;")[0] for line in lines(path)}

    assert pins("requirements-image.lock") <= pins("requirements-dev.lock")
