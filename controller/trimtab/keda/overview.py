"""KEDA's objects beside the scalers that Trimtab made from them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from trimtab.api.keda import KEDA_GROUP, NOT_SERVED_REASON
from trimtab.terminal import wrapped
from trimtab.tools.kubectl import Kubectl, KubectlError
from trimtab.tools.views.assessment import Assessment, Json

_SCALER_KINDS = {"ScaledObject": "Autoscaler", "ScaledJob": "JobScaler"}
_UNSEEN = "no controller has said why; is its namespace in the chart's keda.namespaces?"
SCALED = f"scaledobjects.{KEDA_GROUP},scaledjobs.{KEDA_GROUP}"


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
        troubled = sum(each.state in ("Failing", "Fallback", "Disagrees") for each in shadowed)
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
