"""Makes a release's chart and manifest, which name the release's image. `make dist` runs it."""

import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from scripts.render_deploy import CHART, VERSION, manifest
from tests.servers.programs import binary

_REPOSITORY = re.compile(r"([a-z0-9.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*")
_DEFAULT_IMAGE = re.compile(r"^image:\n(  #.*\n)*  repository: .*", re.MULTILINE)


@click.command()
@click.argument("tag")
@click.argument("image")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def package_release(tag: str, image: str, folder: Path) -> None:
    if tag != f"v{VERSION}":
        raise click.ClickException(f"TAG is {tag!r}, but the version in pyproject.toml needs the tag v{VERSION}.")
    if not _REPOSITORY.fullmatch(image):
        raise click.ClickException(f"IMAGE is {image!r}, but must be a repository in lower case, with no tag.")
    with TemporaryDirectory() as scratch:
        chart = shutil.copytree(CHART, Path(scratch) / CHART.name)
        values = chart / "values.yaml"
        named = _DEFAULT_IMAGE.sub(f'image:\n  repository: "{image}"', values.read_text(encoding="utf-8"))
        values.write_text(named, encoding="utf-8")
        subprocess.run([binary("helm"), "package", chart, "--destination", folder], check=True)
    (folder / "install.yaml").write_text(manifest(folder / f"trimtab-{VERSION}.tgz"), encoding="utf-8")


if __name__ == "__main__":
    package_release()
