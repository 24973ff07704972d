"""The optional parts of an install, as pyproject.toml declares them."""

from importlib.util import find_spec

import click

MODULES = {"demo": ("rattler", "trustme"), "report": ("jinja2", "matplotlib")}


def how_to_install(extra: str) -> str:
    # Trimtab is not on PyPI, where `pip install 'trimtab[...]'` would look.
    return f"in a clone of Trimtab, run: pip install '.[{extra}]'"


def require_extra(extra: str, needed_by: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise click.ClickException(f'{needed_by} needs the extra "{extra}"; {how_to_install(extra)}')
