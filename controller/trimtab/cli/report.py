"""`trimtab report`."""

import json
from datetime import UTC, datetime

import click

from trimtab.cli.viewing import none_found
from trimtab.tools.kubectl import Kubectl, cluster_options, listing_options
from trimtab.tools.views.assessment import no_leader_in_words
from trimtab.tools.views.reading import read_scalers
from trimtab.tools.views.text import printable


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
    from trimtab.tools.views.costs import by_namespace, page, report_json, report_lines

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
        click.echo("\n".join(report_lines(namespaces)) if fleet else none_found(kubectl))
