"""What `status` and `explain` share: their options, the read, and printing once or under --watch."""

import json
import shutil
import sys
import time
from collections.abc import Callable

import click

from trimtab.tools.kubectl import Command, Kubectl, KubectlError
from trimtab.tools.views.assessment import Assessment

_WATCH_SECONDS = 2
_UNLIMITED = 10_000


def view_options(command: Command) -> Command:
    command = click.option("-w", "--watch", is_flag=True, help="Keep showing it until Ctrl-C.")(command)
    formats = click.Choice(["text", "wide", "json"])
    explained = "wide drops no column and wraps no line."
    return click.option("-o", "--output", type=formats, default="text", help=explained)(command)


def none_found(kubectl: Kubectl) -> str:
    where = f"namespace {kubectl.namespace}" if kubectl.namespace else "the context's namespace"
    return "No Autoscalers found." if kubectl.all_namespaces else f"No Autoscalers found in {where}; -A looks in all."


def show(
    read: Callable[[], list[Assessment]],
    as_json: Callable[[list[Assessment]], object],
    as_lines: Callable[[list[Assessment], int], list[str]],
    output: str,
    *,
    watch: bool,
) -> None:
    def render(fleet: list[Assessment]) -> list[str]:
        if output == "json":
            return [json.dumps(as_json(fleet), indent=None if watch else 2)]
        fits_terminal = output == "text" and sys.stdout.isatty()
        return as_lines(fleet, shutil.get_terminal_size().columns if fits_terminal else _UNLIMITED)

    if not watch:
        click.echo("\n".join(render(read())))
        return
    try:
        _watch(read, render, redraw=output != "json" and sys.stdout.isatty())
    except KeyboardInterrupt:
        raise click.exceptions.Exit(130) from None


def _watch(
    read: Callable[[], list[Assessment]], render: Callable[[list[Assessment]], list[str]], *, redraw: bool
) -> None:
    """A terminal is redrawn. A pipe gets the whole view again after each change."""
    shown: object = None
    while True:
        started = time.monotonic()
        try:
            fleet = read()
        except KubectlError as error:
            if shown is None:
                raise
            if redraw:
                click.clear()
            if redraw or shown != error.message:
                click.echo(f"Error, trying again: {error.message}", err=True)
            shown = error.message
        else:
            versions = [(each.autoscaler["metadata"]["resourceVersion"], each.is_old) for each in fleet]
            if redraw:
                lines = _fit_height(render(fleet))
                click.clear()
                click.echo("\n".join(lines))
            elif versions != shown:
                click.echo("\n".join(render(fleet)))
            shown = versions
        # A large fleet takes longer to list, and so is listed less often.
        time.sleep(max(_WATCH_SECONDS, 5 * min(time.monotonic() - started, 6)))


def _fit_height(lines: list[str]) -> list[str]:
    room = max(shutil.get_terminal_size().lines - 1, 3)
    return lines if len(lines) <= room else [*lines[: room - 1], f"... and {len(lines) - room + 1} more lines"]
