"""`trimtab status`, `explain` and `report`."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import click

from trimtab.api import GROUP
from trimtab.api.keda import KEDA_GROUP
from trimtab.api.names import is_dns_subdomain
from trimtab.keda.overview import SCALED, Served, in_shadow, keda_lines, read_served, shadow_lines
from trimtab.terminal import printable
from trimtab.tools.kubectl import Command, Kubectl, KubectlError, cluster_options, listing_options
from trimtab.tools.views.assessment import (
    SCALERS,
    Assessment,
    assess,
    no_leader_in_words,
    no_such_scaler,
    read_scalers,
    scalers_among,
)
from trimtab.tools.views.costs import by_namespace, page, report_json, report_lines
from trimtab.tools.views.explanation import explanation_lines
from trimtab.tools.views.fleet import fleet_lines
from trimtab.tools.views.overrides import StoredOverride, cluster_freezes, in_force, override_lines

_WATCH_SECONDS = 2
_UNLIMITED = 10_000
# One of KEDA's objects is explained by the scaler that was made from it, which has its name.
_OTHER_NAMES = {
    **dict.fromkeys(("tta", "so", "scaledobject", "scaledobjects"), "autoscalers"),
    **dict.fromkeys(("ttjs", "sj", "scaledjob", "scaledjobs"), "jobscalers"),
}


def _view_options(command: Command) -> Command:
    command = click.option("-w", "--watch", is_flag=True, help="Keep showing it until Ctrl-C.")(command)
    formats = click.Choice(["text", "wide", "json"])
    explained = "wide drops no column and wraps no line."
    return click.option("-o", "--output", type=formats, default="text", help=explained)(command)


@click.command()
@listing_options
@cluster_options
@click.option("--problems", is_flag=True, help="Only those that need someone.")
@_view_options
def status(
    problems: bool,
    all_namespaces: bool,
    selector: str | None,
    namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
    output: str,
    watch: bool,
) -> None:
    """List Autoscalers and JobScalers, and what is failing, limited or disagreeing.

    It needs kubectl, and the right to list Autoscalers.
    """
    kubectl = Kubectl(context, kubeconfig, namespace, all_namespaces)
    overrides: list[StoredOverride] = []

    def read() -> list[Assessment]:
        # A selector is for the scalers alone.
        *listed, own = (
            kubectl.get_ours(SCALERS, selector=selector) + kubectl.get_ours(["scalingoverrides"])
            if selector
            else kubectl.get_ours([*SCALERS, "scalingoverrides"])
        )
        fleet = assess(kubectl, scalers_among(listed))
        overrides[:] = cluster_freezes(kubectl, fleet) + in_force(own if isinstance(own, list) else ())
        return fleet

    def lines(fleet: list[Assessment], width: int) -> list[str]:
        notices, served = override_lines(overrides, fleet), _served(kubectl, selector, fleet)
        of_keda = keda_lines(served, width)
        if not problems and (unproven := shadow_lines(served, width)):
            of_keda += ["", *unproven]
        if not fleet:
            return [*notices, _none_found(kubectl), *of_keda]
        return fleet_lines(fleet, width, namespaces=all_namespaces, notices=notices, only_problems=problems) + of_keda

    def as_json(fleet: list[Assessment]) -> object:
        served = _served(kubectl, selector, fleet)
        refused = [{"object": each.title, "reason": each.fault} for each in served if each.is_refused]
        items = [each.to_json() for each in fleet if each.is_problem or not problems]
        shadowed = [
            {"object": it.title, "notYetSeen": it.unseen, "departures": it.departures} for it in in_shadow(served)
        ]
        return {"items": items} | {key: each for key, each in (("notServed", refused), ("inShadow", shadowed)) if each}

    _show(read, as_json, lines, output, watch=watch)


def _served(kubectl: Kubectl, selector: str | None, fleet: list[Assessment]) -> list[Served]:
    try:
        return read_served(kubectl, kubectl.get(SCALED, selector=selector)["items"], fleet)
    except KubectlError:  # KEDA's CRDs, or the right to them, may be missing
        return []


class _Named(NamedTuple):
    name: str
    resources: Sequence[str]


def _scaler(_context: click.Context, _parameter: click.Parameter, text: str) -> _Named:
    kind, has_kind, name = text.rpartition("/")
    kind = kind.lower().removesuffix(f".{GROUP}").removesuffix(f".{KEDA_GROUP}")
    resource = _OTHER_NAMES.get(kind) or kind.removesuffix("s") + "s"
    if not is_dns_subdomain(name) or (has_kind and resource not in SCALERS):
        raise click.BadParameter(f"{text!r} is not an Autoscaler's name; a namespace goes after -n")
    return _Named(name, [resource] if has_kind else SCALERS)


@click.command()
@click.argument("name", callback=_scaler)
@cluster_options
@_view_options
def explain(
    name: _Named, namespace: str | None, context: str | None, kubeconfig: str | None, output: str, watch: bool
) -> None:
    """Say why an Autoscaler or a JobScaler chose its count, and when that will change.

    It needs kubectl, and the right to get the object. Where both have the name, write jobscaler/NAME for that one.
    """
    kubectl = Kubectl(context, kubeconfig, namespace)

    def read() -> list[Assessment]:
        if found := read_scalers(kubectl, name.name, resources=name.resources):
            return found
        for each in _served(kubectl, None, []):
            if each.body["metadata"]["name"] == name.name:
                raise KubectlError(printable(f"{each.title} is not served: {each.fault}"))
        raise no_such_scaler(kubectl, name.name)

    _show(
        read,
        lambda found: found[0].to_json(),
        lambda found, width: explanation_lines(found[0], width),
        output,
        watch=watch,
    )


@click.command()
@listing_options
@cluster_options
@click.option(
    "-o", "--output", type=click.Choice(["text", "json", "html"]), default="text", help="html is one whole page."
)
def report(
    all_namespaces: bool,
    selector: str | None,
    namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
    output: str,
) -> None:
    """Add up the last day's replica-hours, requested cores and GPUs, and time at the cap, blocked or idle.

    It needs kubectl, and the right to list Autoscalers.
    """
    kubectl = Kubectl(context, kubeconfig, namespace, all_namespaces)
    fleet, now = read_scalers(kubectl, selector=selector, resources=["autoscalers"]), datetime.now(UTC)
    namespaces, notes = by_namespace(fleet), no_leader_in_words((each.leadership for each in fleet), now)
    for note in notes:
        click.echo(printable(note), err=True)
    if output == "json":
        click.echo(json.dumps(report_json(namespaces), indent=2))
    elif output == "html":
        click.echo(page(namespaces, notes, now).encode())
    else:
        click.echo("\n".join(report_lines(namespaces)) if fleet else _none_found(kubectl))


def _none_found(kubectl: Kubectl) -> str:
    where = f"namespace {kubectl.namespace}" if kubectl.namespace else "the context's namespace"
    return "No Autoscalers found." if kubectl.all_namespaces else f"No Autoscalers found in {where}; -A looks in all."


def _show(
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
