"""`trimtab status`."""

import click

from trimtab.cli.viewing import none_found, show, view_options
from trimtab.keda.overview import SCALED, Served, keda_lines, read_served
from trimtab.tools.kubectl import Kubectl, KubectlError, cluster_options, listing_options
from trimtab.tools.views.assessment import Assessment
from trimtab.tools.views.fleet import fleet_lines
from trimtab.tools.views.reading import read_scalers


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

    def served(fleet: list[Assessment]) -> list[Served]:
        try:
            return read_served(kubectl, kubectl.get(SCALED, selector=selector)["items"], fleet)
        except KubectlError:  # KEDA's CRDs, or the right to them, may be missing
            return []

    def lines(fleet: list[Assessment], width: int) -> list[str]:
        of_keda = keda_lines(served(fleet), width)
        if fleet:
            return fleet_lines(fleet, width, namespaces=all_namespaces, notices=override_lines(kubectl)) + of_keda
        return [*override_lines(kubectl), none_found(kubectl), *of_keda]

    def as_json(fleet: list[Assessment]) -> object:
        not_served = [{"object": each.title, "reason": each.fault} for each in served(fleet) if each.is_refused]
        return {"items": [each.to_json() for each in fleet]} | ({"notServed": not_served} if not_served else {})

    show(
        lambda: read_scalers(kubectl, selector=selector),
        as_json,
        lines,
        output,
        watch=watch,
    )
