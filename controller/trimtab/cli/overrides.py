"""`trimtab freeze`, `pin` and `release`."""

import getpass
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from trimtab.api import API_VERSION, GROUP, INT32_MAX
from trimtab.api.names import is_dns_subdomain
from trimtab.terminal import moment, plural, printable, some_of
from trimtab.tools.kubectl import Command, Json, Kubectl, KubectlError, MissingCrdError, cluster_options, namespace_name
from trimtab.tools.views.assessment import SCALERS, Assessment, no_such_scaler, scalers_among
from trimtab.tools.views.overrides import StoredOverride, cluster_freezes, controller_namespaces, in_force

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST_DAYS = 90
_CONFIRMATION_SECONDS = 10
_EXAMPLES = 5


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


def _words(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("must not be empty")
    return text and text.strip()


def _override_options(command: Command) -> Command:
    for option in (
        click.option("--author", metavar="NAME", callback=_words, help="Whom to ask. Default: your cluster login."),
        click.option("--reason", metavar="TEXT", required=True, callback=_words, help="Why, for whoever finds it."),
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
    if options["controller_namespace"] and not all_namespaces:
        raise click.UsageError("--controller-namespace applies only with -A")
    action = "FreezeScaleDown" if scale_down_only else "Freeze"
    fields = {"action": action, "name": name, "allNamespaces": all_namespaces or None}
    _hold(_kubectl(options, name, all_namespaces=all_namespaces), fields, options)


@click.command()
@click.argument("name", callback=_name)
@click.argument("count", type=click.IntRange(0, INT32_MAX))
@_override_options
@cluster_options
def pin(name: str, count: int, **options: Any) -> None:
    """Hold one Autoscaler or JobScaler at COUNT, whatever its metrics and bounds say."""
    _hold(_kubectl(options, name), {"action": "Pin", "name": name, "replicas": count}, options)


@click.command()
@click.argument("name", required=False, callback=_name)
@click.option("--all", "everything", is_flag=True, help="Every freeze and pin in the namespace, or with -A anywhere.")
@click.option("-A", "--all-namespaces", is_flag=True, help="The whole cluster.")
@cluster_options
def release(name: str | None, everything: bool, all_namespaces: bool, **options: Any) -> None:
    """End NAME's freeze and pin early. With no NAME, end the freeze of the namespace, or with -A of the cluster."""
    if name and everything:
        raise click.UsageError("give either a NAME or --all")
    kubectl = _kubectl(options, name, all_namespaces=all_namespaces)

    def is_meant(override: StoredOverride) -> bool:
        if override.is_cluster_wide:
            return all_namespaces
        return everything or (override.scaler == name and not all_namespaces)

    scalers, existing = _read(kubectl)
    meant = list(filter(is_meant, existing))
    if name and not meant and not any(each.name == name for each in scalers):
        raise no_such_scaler(kubectl, name)
    for each in meant:
        arguments = [f"scalingoverrides.{GROUP}", each.name]
        kubectl.in_namespace(each.namespace).run("delete", arguments, {"ignore-not-found": "true", "wait": "false"})
        click.echo(f"Released {each}")
        for scaler in scalers:
            if each.is_pin and (scaler.namespace, scaler.name) == (each.namespace, each.scaler):
                for bound, problem in _crossed_bounds(scaler, each.spec["replicas"]):
                    click.echo(_way_back(scaler, bound, problem))
    if not meant:
        click.echo("Nothing to release.")
    left = [each for each in existing if each not in meant and (not name or each.scaler is None)]
    for each in left + cluster_freezes(kubectl, scalers):
        click.echo(f"Still in force: {each}")
    if left and not meant:
        raise click.ClickException("nothing was released; `trimtab release --help` says how to name what is in force")


def _read(kubectl: Kubectl) -> tuple[list[Assessment], list[StoredOverride]]:
    *listed, overrides = kubectl.get_ours([*SCALERS, "scalingoverrides"])
    scalers = [Assessment(each, datetime.now(UTC)) for each in scalers_among(listed)]
    if isinstance(overrides, MissingCrdError):
        raise KubectlError("this cluster has no ScalingOverride resource; upgrade Trimtab and its CRDs")
    if isinstance(overrides, KubectlError):
        raise overrides
    return scalers, in_force(overrides)


def _hold(kubectl: Kubectl, fields: Json, options: Json) -> None:
    """Create an override. It replaces the one that the same command made earlier."""
    scalers, existing = _read(kubectl)
    name, is_pin = fields["name"], fields["action"] == "Pin"
    covered = [each for each in scalers if name in (None, each.name)]
    if name and not covered:
        raise no_such_scaler(kubectl, name)
    if not covered:
        raise click.ClickException("there is no Autoscaler or JobScaler to freeze; check -n and --context")
    active = [each for each in covered if each.mode == "Active"]
    if is_pin:
        if not active:
            raise click.ClickException(f"{name} is in mode {covered[0].mode} and writes no count; use kubectl scale")
        _question_pin(active[0], fields["replicas"])

    until = datetime.now(UTC) + options["length"] + timedelta(seconds=1)
    spec = {key: value for key, value in fields.items() if value is not None}
    spec |= {"until": f"{until:%Y-%m-%dT%H:%M:%SZ}", "reason": options["reason"]}
    spec["author"] = options["author"] or _whoami(kubectl)
    replaced = []
    for namespace in _homes(scalers, options) if kubectl.all_namespaces else [covered[0].namespace]:
        made = StoredOverride(namespace, _object_name(spec), spec)
        _apply(kubectl, made)
        click.echo(made)
        replaced += [old for old in existing if (old.namespace, old.name) == (made.namespace, made.name)]
    for old in replaced:
        click.echo(f"It replaces: {old}")
    click.echo(f"It covers {_in_words(active)}.")
    if len(active) < len(covered):
        click.echo(f"{len(covered) - len(active)} in mode Paused or Shadow write nothing in any case.")
    for each in existing:
        if each.is_pin and not is_pin and name in (None, each.scaler):
            click.echo(f"A pin comes first: {each}")
    _await_confirmation(kubectl, [each for each in active if _would_show(each, made, replaced)], made)


def _crossed_bounds(scaler: Assessment, count: int) -> Iterator[tuple[int, str]]:
    if count > (cap := scaler.spec["maxReplicas"]):
        yield cap, f"{count} is above its maxReplicas of {cap}"
    if count < (floor := scaler.spec.get("minReplicas", 0)):
        yield floor, f"{count} is below its minReplicas of {floor}"


def _question_pin(scaler: Assessment, count: int) -> None:
    """A slip of the finger costs money or takes the workload down, so at a terminal it asks first."""
    for _, problem in _crossed_bounds(scaler, count):
        click.echo(f"Warning: {scaler.name}: {problem}.", err=True)
        if sys.stdin.isatty():
            click.confirm(f"Pin it at {count} all the same?", abort=True, err=True)


def _way_back(scaler: Assessment, bound: int, problem: str) -> str:
    if scaler.is_job_scaler:
        return f"{scaler.name}: {problem}. Jobs that have started run to their end."
    command = f"trimtab pin {scaler.name} {bound} -n {scaler.namespace} --for 30s --reason 'back within bounds'"
    pace = "It returns only as fast as its windows and policies allow."
    return f"{scaler.name}: {problem}. {pace} To go to {bound} at once:\n  {command}"


def _whoami(kubectl: Kubectl) -> str:
    try:
        review = json.loads(kubectl.in_namespace(None).run("auth whoami", [], {"output": "json"}))
    except KubectlError:
        return getpass.getuser()
    return str(review["status"]["userInfo"]["username"])


def _homes(scalers: list[Assessment], options: Json) -> list[str]:
    if home := options["controller_namespace"]:
        return [home]
    if found := controller_namespaces(scalers):
        return found
    raise click.ClickException("no status says where the controller runs; give --controller-namespace")


def _object_name(spec: Json) -> str:
    if "name" in spec:
        return f"{'pin' if spec['action'] == 'Pin' else 'freeze'}.{spec['name']}"[:253].rstrip(".-")
    return "freeze-cluster" if "allNamespaces" in spec else "freeze-namespace"


def _apply(kubectl: Kubectl, override: StoredOverride) -> None:
    body = {"apiVersion": API_VERSION, "kind": "ScalingOverride", "metadata": {"name": override.name}}
    flags = {"server-side": "true", "force-conflicts": "true", "filename": "-"}
    # Checking on this side would first download the cluster's whole schema.
    flags |= {"field-manager": "trimtab-cli", "validate": "false"}
    kubectl.in_namespace(override.namespace).run("apply", [], flags, json.dumps(body | {"spec": override.spec}))


def _in_words(scalers: list[Assessment]) -> str:
    if not scalers:
        return "nothing that is Active"
    counts = Counter(each.autoscaler["kind"] for each in scalers)
    names = some_of([f"{each.namespace}/{each.name}" for each in scalers], _EXAMPLES)
    return f"{' and '.join(plural(count, kind) for kind, count in counts.items())}: {names}"


def _would_show(scaler: Assessment, made: StoredOverride, replaced: list[StoredOverride]) -> bool:
    """Whether its status is sure to: another override may come first, and a JobScaler has no scale-down to freeze."""
    if scaler.is_job_scaler and made.spec["action"] == "FreezeScaleDown":
        return False
    held = scaler.override_step
    return made.is_pin or held is None or moment(held["until"]) in [each.until for each in replaced]


def _await_confirmation(kubectl: Kubectl, scalers: list[Assessment], made: StoredOverride) -> None:
    """Wait until one scaler's status shows it. A controller that is down, too old or short of a right never does."""
    if not scalers:
        return
    scaler = max(scalers, key=lambda each: bool(each.steps))
    resource = f"{scaler.autoscaler['kind'].lower()}s"
    deadline = time.monotonic() + _CONFIRMATION_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.25)
        with suppress(KubectlError):
            now = Assessment(kubectl.get_path(API_VERSION, scaler.namespace, resource, scaler.name), scaler.now)
            if now.override_step and moment(now.override_step["until"]) == made.until:
                summary = now.status["decision"]["summary"]
                click.echo(printable(f"The controller confirms it for {scaler.name}: {summary}"))
                return
    advice = f"see `trimtab explain {scaler.name} -n {scaler.namespace}`"
    click.echo(f"Warning: it is stored, but the controller has not confirmed it yet; {advice}", err=True)
