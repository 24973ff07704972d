"""What `freeze`, `pin` and `release` do to the cluster, and what they tell the user."""

import getpass
import json
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from typing import Any

import click
from pydantic import ValidationError

from trimtab.api import API_VERSION, GROUP
from trimtab.api.model import describe_errors
from trimtab.api.scaling_override import ScalingOverrideSpec
from trimtab.decide.words import plural
from trimtab.terminal import printable
from trimtab.tools.kubectl import Kubectl, KubectlError, MissingCrdError
from trimtab.tools.views.overrides import OVERRIDES, Listed, list_overrides

Json = dict[str, Any]
_CONFIRMATION_SECONDS = 10
_EXAMPLES = 5


def hold(kubectl: Kubectl, fields: Json, length: timedelta, author: str | None, home: str | None = None) -> None:
    """Create an override. It replaces the one that the same command made earlier."""
    scalers, existing = _scalers(kubectl), _overrides(kubectl)
    covered = _named(scalers, fields["name"]) if fields["name"] else scalers
    if not covered:
        raise click.ClickException("there is no Autoscaler or JobScaler to freeze; check -n and --context")
    active = [each for each in covered if each["spec"].get("mode", "Active") == "Active"]
    if fields["action"] == "Pin" and not active:
        mode = covered[0]["spec"]["mode"]
        raise click.ClickException(f"{fields['name']} is in mode {mode} and writes no count; use kubectl scale")
    spec = _spec(fields | {"allNamespaces": kubectl.all_namespaces or None}, length, author or _whoami(kubectl))

    namespaces = [covered[0]["metadata"]["namespace"]]
    if kubectl.all_namespaces:
        namespaces = [home] if home else _controller_namespaces(scalers)
    for namespace in namespaces:
        made = Listed(namespace, _object_name(spec), spec)
        _apply(kubectl, made)
        click.echo(made)
        for old in existing:
            if (old.namespace, old.name) == (made.namespace, made.name) and old.is_in_force:
                click.echo(f"It replaces: {old}")
    click.echo(f"It covers {_in_words(active)}.")
    if len(active) < len(covered):
        click.echo(f"{len(covered) - len(active)} in mode Paused or Shadow write nothing in any case.")
    pins = [each for each in existing if each.spec.action == "Pin" and each.is_in_force and spec.action != "Pin"]
    for each in pins:
        if spec.name in (None, each.spec.name):
            click.echo(f"A pin comes first: {each}")
    _confirm(kubectl, active, spec)


def end(kubectl: Kubectl, name: str | None, *, everything: bool) -> None:
    def is_meant(spec: ScalingOverrideSpec) -> bool:
        if spec.all_namespaces:
            return kubectl.all_namespaces
        return everything or (spec.name == name and not kubectl.all_namespaces)

    existing = [each for each in _overrides(kubectl) if each.is_in_force]
    meant = [each for each in existing if is_meant(each.spec)]
    if name and not meant:
        _named(_scalers(kubectl), name)
    for each in meant:
        _in(kubectl, each.namespace).run("delete", [OVERRIDES, each.name], {"ignore-not-found": "true"})
        click.echo(f"Released {each}")
    if not meant:
        click.echo("Nothing to release.")
    left = [each for each in existing if each not in meant and (not name or each.spec.name is None)]
    for each in left:
        click.echo(f"Still in force: {each}")
    if left and not meant:
        raise click.ClickException("nothing was released; `trimtab release --help` says how to name what is in force")
    if not kubectl.all_namespaces:
        # Not everyone may see these.
        with suppress(KubectlError):
            for each in list_overrides(replace(kubectl, namespace=None, all_namespaces=True)):
                if each.spec.all_namespaces and each.is_in_force and each not in left:
                    click.echo(f"Still in force: {each}")


def _overrides(kubectl: Kubectl) -> list[Listed]:
    try:
        return list_overrides(kubectl)
    except MissingCrdError:
        raise KubectlError("this cluster has no ScalingOverride resource; upgrade Trimtab and its CRDs") from None


def _scalers(kubectl: Kubectl) -> list[Json]:
    try:
        found: list[Json] = kubectl.get(f"autoscalers.{GROUP}")["items"]
    except MissingCrdError:
        raise KubectlError("this cluster has no Autoscaler resource; install Trimtab, or check --context") from None
    # Their CRD, or the right to them, may be missing.
    with suppress(KubectlError):
        found += kubectl.get(f"jobscalers.{GROUP}")["items"]
    return found


def _named(scalers: list[Json], name: str) -> list[Json]:
    if found := [each for each in scalers if each["metadata"]["name"] == name]:
        return found
    by_target = [each for each in scalers if each["spec"].get("scaleTargetRef", {}).get("name") == name]
    names = [each["metadata"]["name"] for each in by_target or scalers]
    close = names if by_target else get_close_matches(name, names)
    hint = f"did you mean {close[0]}?" if close else "check -n and --context"
    raise click.ClickException(f"this namespace has no Autoscaler or JobScaler named {name}; {hint}")


def _spec(fields: Json, length: timedelta, author: str) -> ScalingOverrideSpec:
    until = (datetime.now(UTC) + length).replace(microsecond=0) + timedelta(seconds=1)
    try:
        return ScalingOverrideSpec.model_validate(
            fields | {"until": until, "author": author, "reason": fields["reason"].strip()}
        )
    except ValidationError as error:
        raise click.UsageError(describe_errors(error, "").replace(".", "--", 1)) from None


def _whoami(kubectl: Kubectl) -> str:
    try:
        review = json.loads(_in(kubectl, None).run("auth whoami", [], {"output": "json"}))
    except KubectlError:
        return getpass.getuser()
    return str(review["status"]["userInfo"]["username"])


def _controller_namespaces(scalers: list[Json]) -> list[str]:
    leases = {each.get("status", {}).get("lease") for each in scalers}
    if found := sorted({lease.partition("/")[0] for lease in leases if lease}):
        return found
    raise click.ClickException("no status says where the controller runs; give --controller-namespace")


def _object_name(spec: ScalingOverrideSpec) -> str:
    verb = "pin" if spec.action == "Pin" else "freeze"
    if spec.name:
        return f"{verb}.{spec.name}"[:253].rstrip(".-")
    return "freeze-cluster" if spec.all_namespaces else "freeze-namespace"


def _in(kubectl: Kubectl, namespace: str | None) -> Kubectl:
    return replace(kubectl, namespace=namespace, all_namespaces=False)


def _apply(kubectl: Kubectl, override: Listed) -> None:
    body = {"apiVersion": API_VERSION, "kind": "ScalingOverride", "metadata": {"name": override.name}}
    flags = {"server-side": "true", "force-conflicts": "true", "filename": "-"}
    # Checking on this side would first download the cluster's whole schema.
    flags |= {"field-manager": "trimtab-cli", "validate": "false"}
    _in(kubectl, override.namespace).run("apply", [], flags, json.dumps(body | {"spec": override.spec.to_json()}))


def _in_words(scalers: list[Json]) -> str:
    if not scalers:
        return "nothing that is Active"
    kinds = " and ".join(plural(count, kind) for kind, count in Counter(each["kind"] for each in scalers).items())
    names = [f"{each['metadata']['namespace']}/{each['metadata']['name']}" for each in scalers[:_EXAMPLES]]
    return f"{kinds}: {', '.join(names)}" + (f" and {len(scalers) - _EXAMPLES} more" if scalers[_EXAMPLES:] else "")


def _confirm(kubectl: Kubectl, active: list[Json], spec: ScalingOverrideSpec) -> None:
    """Wait until one scaler's status shows it. A controller that is down, too old or short of a right never does."""

    def summary(scaler: Json) -> str:
        return str(scaler.get("status", {}).get("decision", {}).get("summary", ""))

    def is_held(scaler: Json) -> bool:
        return summary(scaler).startswith(("pinned at ", "frozen by "))

    # Only these are sure to show it: another override may come first, and a JobScaler has no scale-down.
    able = [each for each in active if each["kind"] == "Autoscaler" or spec.action != "FreezeScaleDown"]
    witnesses = [each for each in able if spec.action == "Pin" or not is_held(each)]
    if not witnesses:
        return
    witness = max(witnesses, key=lambda each: bool(summary(each)))
    namespace, name = witness["metadata"]["namespace"], witness["metadata"]["name"]
    deadline, mark = time.monotonic() + _CONFIRMATION_SECONDS, f"until {spec.until:%Y-%m-%d %H:%M:%S} UTC"
    while time.monotonic() < deadline:
        with suppress(KubectlError):
            said = summary(_in(kubectl, namespace).get(f"{witness['kind'].lower()}s.{GROUP}", name))
            if mark in said:
                click.echo(printable(f"The controller confirms it for {name}: {said}"))
                return
        time.sleep(0.25)
    advice = f"see `trimtab explain {name} -n {namespace}`"
    click.echo(f"Warning: it is stored, but the controller has not confirmed it yet; {advice}", err=True)
