"""The freezes and pins that the user can see."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from trimtab.api import API_VERSION
from trimtab.terminal import clock, moment, printable
from trimtab.tools.kubectl import Json, Kubectl, KubectlError
from trimtab.tools.views.assessment import Assessment


class StoredOverride(NamedTuple):
    """A ScalingOverride. Its JSON is read directly, since the models are slow to load."""

    namespace: str
    name: str
    spec: Json

    @property
    def until(self) -> datetime:
        return moment(self.spec["until"])

    @property
    def scaler(self) -> str | None:
        return self.spec.get("name")

    @property
    def is_pin(self) -> bool:
        return bool(self.spec["action"] == "Pin")

    @property
    def is_cluster_wide(self) -> bool:
        return bool(self.spec.get("allNamespaces"))

    def __str__(self) -> str:
        spec = self.spec
        verbs = {"Freeze": "frozen", "FreezeScaleDown": "scale-down frozen", "Pin": f"pinned at {spec.get('replicas')}"}
        what = f"{self.namespace}/{self.scaler}" if self.scaler else f"namespace {self.namespace}"
        if self.is_cluster_wide:
            what = f"all namespaces of the controller in {self.namespace}"
        verb, until = verbs.get(spec["action"], spec["action"]), clock(self.until, datetime.now(UTC))
        return printable(f"{what}: {verb} by {spec['author']} until {until}: {spec['reason']}")


def in_force(bodies: Iterable[Json]) -> list[StoredOverride]:
    found = (StoredOverride(each["metadata"]["namespace"], each["metadata"]["name"], each["spec"]) for each in bodies)
    return [each for each in found if each.until > datetime.now(UTC)]


def controller_namespaces(fleet: Iterable[Assessment]) -> list[str]:
    leases = {each.status.get("lease") for each in fleet}
    return sorted({lease.partition("/")[0] for lease in leases if lease})


def cluster_freezes(kubectl: Kubectl, fleet: Sequence[Assessment]) -> list[StoredOverride]:
    """Those that cover these scalers from their controller's namespace, which a list of their own leaves out."""
    found = []
    if not kubectl.all_namespaces:
        # Each look costs a run of kubectl, and a controller that scales any Autoscaler freely has no such freeze.
        unfrozen = controller_namespaces(each for each in fleet if each.scales_freely)
        for home in set(controller_namespaces(fleet)) - {*unfrozen, *(each.namespace for each in fleet)}:
            with suppress(KubectlError):  # not everyone may look there
                found += kubectl.get_path(API_VERSION, home, "scalingoverrides").get("items", [])
    return [each for each in in_force(found) if each.is_cluster_wide]


def override_lines(overrides: Sequence[StoredOverride], fleet: Sequence[Assessment]) -> list[str]:
    """One that the user may not list is shown as the statuses of the scalers that it holds describe it."""
    listed = {int(each.until.timestamp()) for each in overrides}
    unlisted = (
        step["message"]
        for each in fleet
        if (step := each.override_step)
        and (until := moment(step["until"])) > each.now
        and int(until.timestamp()) not in listed
    )
    return [*map(str, overrides), *map(printable, dict.fromkeys(unlisted))]
