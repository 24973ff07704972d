"""Reaches the cluster through the user's own kubectl, which knows every way to log in and starts quickly."""

import json
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote

import click

from trimtab.api import GROUP
from trimtab.api.names import is_dns_label
from trimtab.terminal import printable

Command = TypeVar("Command", bound=Callable[..., Any])
Json = dict[str, Any]
# click says "Error:" already. A reason such as (Forbidden) is kept.
_PREFIX = re.compile(r"^(?:error: |Error from server(?:: | (?=\()))", re.MULTILINE)


class KubectlError(click.ClickException):
    """What kubectl said."""


class MissingCrdError(KubectlError):
    """The cluster has no such CRD."""


class NotFoundError(KubectlError):
    """There is no such object."""


class AccessDeniedError(KubectlError):
    """The user lacks the right."""


_ERRORS = {
    "doesn't have a resource type": MissingCrdError,
    "(NotFound)": NotFoundError,
    "(Forbidden)": AccessDeniedError,
}


@dataclass(frozen=True)
class Kubectl:
    context: str | None = None
    kubeconfig: str | None = None
    namespace: str | None = None
    all_namespaces: bool = False

    def in_namespace(self, namespace: str | None) -> "Kubectl":
        return replace(self, namespace=namespace, all_namespaces=False)

    def get(self, resource: str, name: str | None = None, selector: str | None = None) -> Json:
        return self._get([resource, *([name] if name else [])], {"selector": selector})

    def get_by_field(self, resource: str, selector: str) -> Json:
        return self._get([resource], {"field-selector": selector})

    def get_existing(self, resource: str, names: list[str]) -> Json:
        """Those of these that exist: a List, one object, or nothing."""
        return self._get([resource, *names], {"ignore-not-found": "true"})

    def get_path(self, api_version: str, namespace: str, *names: str) -> Json:
        """By resource and name, which spares kubectl the discovery. Empty if there is no such thing."""
        path = "/".join(quote(part, safe="") for part in (namespace, *names))
        with suppress(NotFoundError):
            raw = {"raw": f"/apis/{api_version}/namespaces/{path}"}
            return dict(json.loads(self.in_namespace(None).run("get", [], raw)))
        return {}

    def get_ours(
        self, resources: Sequence[str], name: str | None = None, selector: str | None = None
    ) -> list[list[Json] | KubectlError]:
        """For each of Trimtab's resources, its objects or what went wrong. One run of kubectl, if all can be read."""
        arguments = [",".join(f"{each}.{GROUP}" for each in resources), *([name] if name else [])]
        try:
            found = self._get(arguments, {"selector": selector, "ignore-not-found": "true"})
        except KubectlError as error:
            if len(resources) == 1 or not isinstance(error, MissingCrdError | AccessDeniedError):
                return [error] * len(resources)
            return [self.get_ours([each], name, selector)[0] for each in resources]
        items = found.get("items", [found] if found else [])
        return [[item for item in items if f"{item['kind'].lower()}s" == each] for each in resources]

    def _get(self, arguments: list[str], flags: dict[str, str | None]) -> Json:
        found: Json = json.loads(self.run("get", arguments, {"output": "json"} | flags) or "{}")
        return found

    def run(self, verb: str, arguments: list[str], flags: Mapping[str, str | None], stdin: str = "") -> bytes:
        """What it printed. `verb` is such as "delete" or "auth whoami"."""
        flags = {
            **flags,
            "context": self.context,
            "kubeconfig": self.kubeconfig,
            "namespace": self.namespace,
            "all-namespaces": "true" if self.all_namespaces else None,
        }
        command = ["kubectl", *verb.split(), *(f"--{flag}={value}" for flag, value in flags.items() if value)]
        try:
            done = subprocess.run([*command, "--", *arguments], input=stdin.encode(), capture_output=True, check=False)
        except OSError as error:
            raise KubectlError(
                f"cannot run kubectl, which this command reads the cluster with: {error.strerror}"
            ) from None
        if done.returncode:
            # Its log lines, such as "E1231 15:04:05.000", repeat the message that follows them.
            lines = [line for line in done.stderr.decode(errors="replace").splitlines() if not line[1:5].isdigit()]
            message = "\n".join(map(printable, lines))
            kind = next((kind for sign, kind in _ERRORS.items() if sign in message), KubectlError)
            raise kind(_PREFIX.sub("", message) or "kubectl failed")
        return done.stdout


def namespace_name(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    if name is not None and not is_dns_label(name):
        raise click.BadParameter(f"{name!r} is not a namespace's name")
    return name


def context_options(command: Command) -> Command:
    command = click.option("--kubeconfig", metavar="FILE", help="The kubeconfig file. Default: kubectl's.")(command)
    return click.option("--context", metavar="NAME", help="The kubeconfig context. Default: the current one.")(command)


def cluster_options(command: Command) -> Command:
    namespace = click.option("-n", "--namespace", metavar="NAME", callback=namespace_name, help="The namespace.")
    return namespace(context_options(command))


def listing_options(command: Command) -> Command:
    command = click.option("-l", "--selector", metavar="LABELS", help="Only objects with these labels.")(command)
    return click.option("-A", "--all-namespaces", is_flag=True, help="Every namespace.")(command)
