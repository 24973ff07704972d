"""`trimtab status`."""

import click

from trimtab.cli.kubectl import Kubectl, cluster_options, listing_options
from trimtab.cli.viewing import none_found, read_scalers, show, view_options
from trimtab.fleetview.assessment import Assessment
from trimtab.fleetview.fleet import fleet_lines


@click.command()
@listing_options
@cluster_options
@view_options
def status(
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
    from trimtab.cli.overrides_in_force import override_lines

    kubectl = Kubectl(context, kubeconfig, namespace, all_namespaces)

    def lines(fleet: list[Assessment], width: int) -> list[str]:
        if fleet:
            return fleet_lines(fleet, width, namespaces=all_namespaces, notices=override_lines(kubectl))
        return [*override_lines(kubectl), none_found(kubectl)]

    show(
        lambda: read_scalers(kubectl, selector=selector),
        lambda fleet: {"items": [each.to_json() for each in fleet]},
        lines,
        output,
        watch=watch,
    )
