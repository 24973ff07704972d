"""`trimtab freeze`, `pin` and `release`."""

import re
from datetime import timedelta
from typing import Any

import click

from trimtab.api import INT32_MAX
from trimtab.api.names import is_dns_subdomain
from trimtab.tools.kubectl import Command, Kubectl, cluster_options, namespace_name

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST_DAYS = 90


def _duration(_context: click.Context, _parameter: click.Parameter, text: str) -> timedelta:
    if not re.fullmatch(r"([0-9]{1,9}[dhms]){1,4}", text):
        raise click.BadParameter(f"{text!r} is not a duration such as 90s, 30m, 1h30m or 2d")
    seconds = sum(int(count) * _UNITS[unit] for count, unit in re.findall(r"([0-9]+)(.)", text))
    if not 0 < seconds <= _LONGEST_DAYS * _UNITS["d"]:
        raise click.BadParameter(f"must be from 1s to {_LONGEST_DAYS}d")
    return timedelta(seconds=seconds)


def _name(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    if name is not None and not is_dns_subdomain(name):
        raise click.BadParameter(f"{name!r} is not the name of an Autoscaler or JobScaler")
    return name


def _override_options(command: Command) -> Command:
    for option in (
        click.option("--author", metavar="NAME", help="Whom to ask about it. Default: your name in the cluster."),
        click.option("--reason", metavar="TEXT", required=True, help="Why, for whoever finds it."),
        click.option("--for", "length", metavar="DURATION", required=True, callback=_duration, help="Such as 1h30m."),
    ):
        command = option(command)
    return command


def _kubectl(options: dict[str, Any], name: str | None, *, all_namespaces: bool = False) -> Kubectl:
    if all_namespaces and (name or options["namespace"]):
        raise click.UsageError("-A stands for the whole cluster, so it takes neither a NAME nor -n")
    return Kubectl(options["context"], options["kubeconfig"], options["namespace"], all_namespaces)


@click.command()
@click.argument("name", required=False, callback=_name)
@_override_options
@click.option("--scale-down-only", is_flag=True, help="Still let the counts rise.")
@click.option("-A", "--all-namespaces", is_flag=True, help="The whole cluster.")
@click.option(
    "--controller-namespace",
    metavar="NAME",
    callback=namespace_name,
    help="With -A: where Trimtab runs. Default: what the Autoscalers' statuses say.",
)
@cluster_options
def freeze(name: str | None, scale_down_only: bool, all_namespaces: bool, **options: Any) -> None:
    """Hold the count of one Autoscaler or JobScaler, or of all in a namespace or the cluster."""
    from trimtab.cli.override_actions import hold

    if options["controller_namespace"] and not all_namespaces:
        raise click.UsageError("--controller-namespace applies only with -A")
    fields = {"action": "FreezeScaleDown" if scale_down_only else "Freeze", "name": name, "reason": options["reason"]}
    kubectl = _kubectl(options, name, all_namespaces=all_namespaces)
    hold(kubectl, fields, options["length"], options["author"], options["controller_namespace"])


@click.command()
@click.argument("name", callback=_name)
@click.argument("count", type=click.IntRange(0, INT32_MAX))
@_override_options
@cluster_options
def pin(name: str, count: int, **options: Any) -> None:
    """Hold one Autoscaler or JobScaler at COUNT, whatever its metrics and bounds say."""
    from trimtab.cli.override_actions import hold

    fields = {"action": "Pin", "name": name, "replicas": count, "reason": options["reason"]}
    hold(_kubectl(options, name), fields, options["length"], options["author"])


@click.command()
@click.argument("name", required=False, callback=_name)
@click.option("--all", "everything", is_flag=True, help="Every freeze and pin in the namespace, or with -A anywhere.")
@click.option("-A", "--all-namespaces", is_flag=True, help="The whole cluster.")
@cluster_options
def release(name: str | None, everything: bool, all_namespaces: bool, **options: Any) -> None:
    """End NAME's freeze and pin early. With no NAME, end the freeze of the namespace, or with -A of the cluster."""
    from trimtab.cli.override_actions import end

    if name and everything:
        raise click.UsageError("give either a NAME or --all")
    end(_kubectl(options, name, all_namespaces=all_namespaces), name, everything=everything)
