"""`trimtab run`."""

import hashlib
import math
import re
from functools import partial

import click

from trimtab.api.addresses import Addresses, entries_in
from trimtab.api.names import is_dns_label, is_dns_subdomain
from trimtab.api.selector import Selector, SelectorError
from trimtab.lean_imports import lean_imports
from trimtab.tools.kubectl import namespace_name

option = partial(click.option, show_default=True, show_envvar=True)


def _address(_context: click.Context, _parameter: click.Parameter, text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if ":" not in text or not port.isdecimal() or int(port) > 65535:
        raise click.BadParameter(f"{text!r} is not HOST:PORT")
    return host.strip("[]"), int(port)


def _namespaces(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    names = [name for text in given for name in re.split(r"[,\s]+", text.strip(", "))]
    for name in names:
        if not is_dns_label(name):
            raise click.BadParameter(f"{name!r} is not a namespace's name")
    return tuple(sorted(set(names)))


def _namespaces_or_all(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return given if given == ("*",) else _namespaces(context, parameter, given)


def _addresses(_context: click.Context, _parameter: click.Parameter, text: str) -> Addresses | None:
    try:
        return Addresses.parse(entries_in(text)) if text else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _selector(_context: click.Context, _parameter: click.Parameter, text: str) -> Selector:
    try:
        return Selector.parse(text)
    except SelectorError as error:
        raise click.BadParameter(str(error)) from None


def _lease_name(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    if name and not is_dns_subdomain(name):
        raise click.BadParameter(f"{name!r} is not a lower-case DNS name")
    return name


def _a_number(_context: click.Context, _parameter: click.Parameter, number: float) -> float:
    if math.isnan(number):
        raise click.BadParameter("nan is not a number")
    return number


@click.command(context_settings={"auto_envvar_prefix": "TRIMTAB"})
@option(
    "--http-address",
    default="127.0.0.1:8080",
    metavar="HOST:PORT",
    callback=_address,
    help="Where to serve /metrics, /healthz and /readyz. An empty host means every interface.",
)
@option(
    "--namespace",
    multiple=True,
    metavar="NAME",
    callback=_namespaces,
    help="Work in these namespaces alone. Repeat it, or separate names with commas. Default: all.",
)
@option(
    "--job-namespaces",
    multiple=True,
    metavar="LIST",
    callback=_namespaces_or_all,
    help="Let JobScalers in these namespaces create Jobs; * means all. Default: none.",
)
@option(
    "--keda-namespaces",
    multiple=True,
    metavar="LIST",
    callback=_namespaces_or_all,
    help="Serve KEDA's ScaledObjects and ScaledJobs in these namespaces; * means all. Default: none.",
)
@option(
    "--keda-addresses",
    default="",
    metavar="LIST",
    callback=_addresses,
    help="Let their triggers call only these: HOST, HOST:PORT, *.DOMAIN or networks. Default: any.",
)
@option(
    "--keda-identity-namespaces",
    multiple=True,
    metavar="LIST",
    callback=_namespaces_or_all,
    help="Let triggers in these namespaces log in with the controller's cloud identity. Default: none.",
)
@option(
    "--keda-operator-namespace",
    default="keda",
    metavar="NAME",
    callback=namespace_name,
    help="Where KEDA's operator runs or ran, and the Secrets of ClusterTriggerAuthentications are.",
)
@option("--shard-selector", default="", callback=_selector, help="Act only on Autoscalers with these labels.")
@option("--leader-election/--no-leader-election", default=True, help="Write only while holding the Lease.")
@option("--lease-name", callback=_lease_name, help="Default: trimtab, with a digest of the shard selector if any.")
@option("--sync-period", default=5, type=click.IntRange(1, 3600), help="Seconds between decisions, unless a spec says.")
@option(
    "--metric-timeout",
    default=10.0,
    type=click.FloatRange(0.1, 300),
    callback=_a_number,
    help="Seconds to wait for a reading.",
)
@option("--max-metric-age", default=600, type=click.IntRange(1, 7 * 86400), help="Seconds until a reading is stale.")
@option(
    "--status-refresh-rate",
    default=5.0,
    type=click.FloatRange(0.01, 1000),
    callback=_a_number,
    help="Status writes per second, over the whole fleet, for metric values alone.",
)
@option("--stuck-after", default=90, type=click.IntRange(5, 3600), help="Seconds without progress that fail /healthz.")
@option("--log-format", default="text", type=click.Choice(["text", "json"]), help="How log lines are written.")
@option(
    "--log-level",
    default="info",
    type=click.Choice(["info", "warning", "error"]),
    help="The least level that is logged.",
)
def run(
    *,
    http_address: tuple[str, int],
    namespace: tuple[str, ...],
    job_namespaces: tuple[str, ...],
    keda_namespaces: tuple[str, ...],
    keda_addresses: Addresses | None,
    keda_identity_namespaces: tuple[str, ...],
    keda_operator_namespace: str,
    shard_selector: Selector,
    leader_election: bool,
    lease_name: str | None,
    sync_period: int,
    metric_timeout: float,
    max_metric_age: int,
    status_refresh_rate: float,
    stuck_after: int,
    log_format: str,
    log_level: str,
) -> None:
    """Run the controller, with the in-cluster configuration or else KUBECONFIG."""
    with lean_imports():
        import uvloop

        from trimtab.operator import logs, main
        from trimtab.operator.settings import Settings
        from trimtab.sources.metric_sources.keda_trust import KedaTrust

    if namespace and (outside := set(keda_namespaces) - {"*", *namespace}):
        raise click.UsageError(f"--keda-namespaces holds {min(outside)}, which --namespace does not")
    shard = str(shard_selector)
    settings = Settings(
        http_host=http_address[0],
        http_port=http_address[1],
        namespaces=namespace,
        job_namespaces=job_namespaces,
        shard=shard_selector,
        lease_name=lease_name or (f"trimtab-{hashlib.sha256(shard.encode()).hexdigest()[:8]}" if shard else "trimtab"),
        leader_election=leader_election,
        sync_period=sync_period,
        metric_timeout=metric_timeout,
        max_metric_age=max_metric_age,
        status_refreshes_per_second=status_refresh_rate,
        stuck_after=stuck_after,
        keda=KedaTrust(keda_namespaces, keda_operator_namespace, keda_identity_namespaces, keda_addresses),
    )
    logs.configure(log_format, log_level)
    try:
        uvloop.run(main.run(settings))
    except main.StartupError as error:
        raise click.ClickException(str(error)) from None
