"""KEDA's objects beside the scalers that Trimtab made from them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from trimtab.api.keda import KEDA_GROUP, NOT_SERVED_REASON
from trimtab.terminal import table, wrapped
from trimtab.tools.kubectl import Kubectl, KubectlError
from trimtab.tools.views.assessment import Assessment, Json

_SCALER_KINDS = {"ScaledObject": "Autoscaler", "ScaledJob": "JobScaler"}
_TROUBLED = ("Failing", "Fallback", "Disagrees")
_UNSEEN = "no controller has said why; is its namespace in the chart's keda.namespaces?"
SCALED = f"scaledobjects.{KEDA_GROUP},scaledjobs.{KEDA_GROUP}"

# The ways in which Trimtab's counts differ from KEDA's on purpose. docs/guides/migration.md has examples.
_DEPARTURES = {
    "doubt": "missing, failed or invalid data removes no replicas, and nor do failing pods",
    "busy": "a pod or Job that may have work in hand is not ended",
    "items": "a Job is started for each item in the queue that no Job will take",
}


class Served(NamedTuple):
    """One ScaledObject or ScaledJob."""

    body: Json
    scaler: Assessment | None
    # Why its present settings are not served, if they are not.
    fault: str | None

    @property
    def is_refused(self) -> bool:
        return self.fault not in (None, _UNSEEN)

    @property
    def title(self) -> str:
        return f"{self.body['kind']} {self.body['metadata']['namespace']}/{self.body['metadata']['name']}"

    @property
    def departures(self) -> list[str]:
        """Those that can touch it."""
        # Loading the kinds would double the time of a status that shows no shadow.
        from trimtab.api.kinds import KINDS, QUEUE_TYPES

        spec = self.scaler.spec if self.scaler else {}
        metrics = [
            (each["type"], block)
            for each in spec.get("metrics", ())
            for block in each.values()
            if isinstance(block, dict)
        ]
        if "jobTemplate" in spec:
            is_by_item = any(
                kind in QUEUE_TYPES and str(block.get("target", {}).get("averageValue")) == "1"
                for kind, block in metrics
            )
            return ["busy", "items"] if is_by_item else ["busy"]
        with_workers = {kind.type for kind in KINDS.values() if kind.finds_busy_pods}
        has_workers = any(kind in with_workers and block.get("framework") != "None" for kind, block in metrics)
        return ["doubt"] * bool(metrics) + ["busy"] * (has_workers or "busyPods" in spec)

    @property
    def unseen(self) -> list[str]:
        """The kinds of change that it can make, and that Shadow has not yet seen KEDA make."""
        if not self.scaler:
            return []
        spec = self.scaler.spec
        fewest, most, awake = spec.get("minReplicas", 1), spec["maxReplicas"], spec.get("minActiveReplicas", 1)
        sleeps, varies = fewest < awake, most > max(fewest, awake)
        possible = {"Wake": sleeps, "Rise": varies, "Fall": varies, "Sleep": sleeps}
        if self.scaler.is_job_scaler:
            possible = {"Wake": True, "Rise": most > 1}
        seen = (self.scaler.shadow or {}).get("seen", ())
        return [each.lower() for each, is_possible in possible.items() if is_possible and each not in seen]


def in_shadow(pairs: Iterable[Served]) -> list[Served]:
    return [each for each in pairs if each.scaler and not each.fault and each.scaler.mode == "Shadow"]


def shadow_lines(pairs: Iterable[Served], width: int) -> list[str]:
    """What agreement so far does not vouch for."""
    if not (shadowed := in_shadow(pairs)):
        return []
    rows = [(each.title, ",".join(each.unseen) or "-", ",".join(each.departures) or "-") for each in shadowed]
    lines = table([("IN SHADOW", "NOT YET SEEN", "DEPARTURES"), *rows])
    for name, meaning in _DEPARTURES.items():
        if any(name in each.departures for each in shadowed):
            lines += wrapped(f"  {name}: ", meaning, width)
    return lines


def pair_up(objects: Iterable[Json], scalers: Iterable[Assessment], events: Iterable[Json]) -> list[Served]:
    """An object with no scaler has only an event to say why, since its status may be KEDA's."""
    made = {(each.autoscaler["kind"], each.namespace, each.name): each for each in scalers if each.is_made_for_keda}
    in_order = sorted(events, key=lambda event: event.get("lastTimestamp") or "")
    said = {event["involvedObject"].get("uid"): event.get("message") for event in in_order}
    pairs = []
    for body in objects:
        metadata = body["metadata"]
        scaler = made.get((_SCALER_KINDS[body["kind"]], metadata["namespace"], metadata["name"]))
        pairs.append(Served(body, scaler, scaler.not_served if scaler else said.get(metadata["uid"]) or _UNSEEN))
    return pairs


def keda_lines(pairs: Sequence[Served], width: int) -> list[str]:
    """Nothing where Trimtab has not been asked to serve any of them."""
    if all(each.fault == _UNSEEN for each in pairs):
        return []
    served = [each.scaler for each in pairs if each.scaler and not each.fault]
    summary = f"KEDA's objects: {len(served)} of {len(pairs)} are served"
    if shadowed := [each for each in served if each.mode == "Shadow"]:
        troubled = sum(each.state in _TROUBLED or each.agreement not in (None, "100%") for each in shadowed)
        summary += f", {len(shadowed)} of them only in shadow, of which {troubled} fail or disagree with KEDA"
    lines = ["", *wrapped("", summary, width)]
    for each in pairs:
        # The scaler's own paragraph has the fault of one that runs on its last good settings.
        if each.fault and not each.scaler:
            lines += wrapped("  - ", f"{each.title} is not served: {each.fault}", width)
    return lines


def read_served(kubectl: Kubectl, objects: list[Json], scalers: Sequence[Assessment]) -> list[Served]:
    pairs = pair_up(objects, scalers, ())
    if not all(each.scaler for each in pairs):
        with suppress(KubectlError):
            events = kubectl.get_by_field("events", f"reason={NOT_SERVED_REASON}")["items"]
            return pair_up(objects, scalers, events)
    return pairs
