"""`trimtab explain`."""

from collections.abc import Sequence
from typing import NamedTuple

import click

from trimtab.api import GROUP
from trimtab.api.keda import KEDA_GROUP
from trimtab.api.names import is_dns_subdomain
from trimtab.cli.viewing import show, view_options
from trimtab.tools.kubectl import Kubectl, cluster_options
from trimtab.tools.views.explanation import explanation_lines
from trimtab.tools.views.reading import SCALERS, read_scalers

# One of KEDA's objects is explained by the scaler that was made from it, which has its name.
_OTHER_NAMES = {
    **dict.fromkeys(("tta", "so", "scaledobject", "scaledobjects"), "autoscalers"),
    **dict.fromkeys(("ttjs", "sj", "scaledjob", "scaledjobs"), "jobscalers"),
}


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
@view_options
def explain(
    name: _Named, namespace: str | None, context: str | None, kubeconfig: str | None, output: str, watch: bool
) -> None:
    """Say why an Autoscaler or a JobScaler chose its count, and when that will change.

    It needs kubectl, and the right to get the object. Where both have the name, write jobscaler/NAME for that one.
    """
    kubectl = Kubectl(context, kubeconfig, namespace)
    show(
        lambda: read_scalers(kubectl, name.name, resources=name.resources),
        lambda found: found[0].to_json(),
        lambda found, width: explanation_lines(found[0], width),
        output,
        watch=watch,
    )
