"""KEDA's annotations that pause a ScaledObject, or keep it awake."""

import re
from collections.abc import Mapping

from trimtab.keda.translate.trigger import GO_BOOLEANS
from trimtab.manifests.draft import Draft
from trimtab.manifests.manifest import FieldPath
from trimtab.manifests.validation import unknown_field

_PREFIX = "autoscaling.keda.sh/"
# What they may change in a spec, beside its mode.
PAUSED_FIELDS = ("pinnedReplicas", "behavior", "minReplicas", "minActiveReplicas")
_KNOWN = ["paused", "paused-replicas", "paused-scale-in", "paused-scale-out", "force-activation"]


def convert_pauses(draft: Draft) -> None:
    """Lays them over a spec that is otherwise whole."""
    draft.unpaused = dict(draft.spec)
    if draft.manifest.kind == "ScaledJob":
        _convert_paused(draft)
        return
    for key in draft.metadata.annotations:
        if key.startswith(_PREFIX) and key.removeprefix(_PREFIX) not in _KNOWN:
            raise draft.manifest.error(
                ("metadata", "annotations", key), unknown_field(key.removeprefix(_PREFIX), _KNOWN)
            )

    if (pinned := draft.metadata.annotations.get(f"{_PREFIX}paused-replicas")) is not None:
        if not re.fullmatch("[0-9]{1,9}", pinned):
            raise draft.manifest.error(_path("paused-replicas"), "must be a whole number")
        draft.spec["pinnedReplicas"] = int(pinned)
        draft.remark(_path("paused-replicas"), "becomes pinnedReplicas, which holds while Active; remove it to resume")
    else:
        _convert_paused(draft)

    for name, direction in (("paused-scale-in", "scaleDown"), ("paused-scale-out", "scaleUp")):
        if _is_on(draft, name):
            behavior = draft.spec.get("behavior") or {}
            draft.spec["behavior"] = behavior | {direction: behavior.get(direction, {}) | {"selectPolicy": "Disabled"}}
            draft.remark(_path(name), f"becomes behavior.{direction}.selectPolicy: Disabled; remove that to resume")

    if _is_on(draft, "force-activation") and draft.spec["minReplicas"] == 0:
        least = draft.spec["minReplicas"] = draft.spec.pop("minActiveReplicas", None) or 1
        draft.remark(_path("force-activation"), f"becomes minReplicas: {least}; set 0 to let the workload sleep again")


def _convert_paused(draft: Draft) -> None:
    if _is_on(draft, "paused"):
        draft.spec["mode"] = "Paused"
        draft.remark(_path("paused"), "becomes mode: Paused; set the mode to Shadow or Active to resume")


def is_paused(annotations: Mapping[str, str]) -> bool:
    """As KEDA's Paused condition has it, which counts a pause of one direction too."""
    switches = (annotations.get(_PREFIX + name, "false") for name in ("paused", "paused-scale-in", "paused-scale-out"))
    return f"{_PREFIX}paused-replicas" in annotations or any(GO_BOOLEANS.get(each, True) for each in switches)


def _is_on(draft: Draft, name: str) -> bool:
    """KEDA takes any value that is not a spelling of false for true."""
    return GO_BOOLEANS.get(draft.metadata.annotations.get(_PREFIX + name, "false"), True)


def _path(name: str) -> FieldPath:
    return ("metadata", "annotations", _PREFIX + name)
