"""Stops a command before it does any work if its extra is not installed."""

from importlib.util import find_spec

import click

from trimtab.extras import how_to_install

MODULES = {"demo": ("rattler", "trustme"), "report": ("jinja2", "matplotlib")}


def require_extra(extra: str, needed_by: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise click.ClickException(f'{needed_by} needs the extra "{extra}"; {how_to_install(extra)}')
