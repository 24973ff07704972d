"""KEDA's annotations that pause a ScaledObject, or keep it awake."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from trimtab.keda.translate.trigger import GO_BOOLEANS
from trimtab.manifests.draft import Draft
from trimtab.manifests.manifest import FieldPath

_PREFIX = "autoscaling.keda.sh/"
# What they may change in a spec, beside its mode.
PAUSED_FIELDS = ("pinnedReplicas", "behavior", "risesToPeak", "idle")
_KNOWN = ["paused", "paused-replicas", "paused-scale-in", "paused-scale-out", "force-activation"]
_DIRECTIONS = (("paused-scale-in", "scaleDown", "sleeps"), ("paused-scale-out", "scaleUp", "wakes"))


def convert_pauses(draft: Draft) -> None:
    """Lays them over a spec that is otherwise whole."""
    draft.unpaused = dict(draft.spec)
    if draft.manifest.kind == "ScaledJob":
        _convert_paused(draft)
        return
    # KEDA passes over any other name, but someone who misspells a pause must hear of it.
    for name in (key.removeprefix(_PREFIX) for key in draft.metadata.annotations if key.startswith(_PREFIX)):
        if name not in _KNOWN and (meant := get_close_matches(name, _KNOWN, n=1, cutoff=0.82)):
            raise draft.manifest.error(_path(name), f"unknown annotation; did you mean {meant[0]}?")

    if (pinned := draft.metadata.annotations.get(f"{_PREFIX}paused-replicas")) is not None:
        if not re.fullmatch("[0-9]{1,9}", pinned):
            raise draft.manifest.error(_path("paused-replicas"), "must be a whole number")
        draft.spec["pinnedReplicas"] = int(pinned)
        draft.instruct(
            _path("paused-replicas"), "becomes pinnedReplicas, which holds while Active; remove it to resume"
        )
    else:
        _convert_paused(draft)

    for name, direction, step in _DIRECTIONS:
        if _is_on(draft, name):
            behavior = draft.spec.get("behavior") or {}
            draft.spec["behavior"] = behavior | {direction: behavior.get(direction, {}) | {"selectPolicy": "Disabled"}}
            draft.spec["risesToPeak"] = None
            also = _stop(draft, step)
            draft.instruct(
                _path(name), f"becomes behavior.{direction}.selectPolicy: Disabled{also}; undo that to resume"
            )

    if _is_on(draft, "force-activation") and draft.spec.get("idle"):
        draft.spec["idle"] = draft.spec["idle"] | {"alwaysActive": True}
        draft.instruct(
            _path("force-activation"), "becomes idle.alwaysActive; remove that to let the workload sleep again"
        )


def _stop(draft: Draft, step: str) -> str:
    """KEDA takes the steps to and from idle outside `behavior`. Returns what was set, in words."""
    if not draft.spec.get("idle"):
        return ""
    draft.spec["idle"] = draft.spec["idle"] | {step: False}
    return f", and idle.{step}: false"


def _convert_paused(draft: Draft) -> None:
    if _is_on(draft, "paused"):
        draft.spec["mode"] = "Paused"
        draft.instruct(_path("paused"), "becomes mode: Paused; set the mode to Shadow or Active to resume")


def is_paused(annotations: Mapping[str, str]) -> bool:
    """As KEDA's Paused condition has it, which counts a pause of one direction too."""
    switches = (annotations.get(_PREFIX + name, "false") for name in ("paused", "paused-scale-in", "paused-scale-out"))
    return f"{_PREFIX}paused-replicas" in annotations or any(GO_BOOLEANS.get(each, True) for each in switches)


def _is_on(draft: Draft, name: str) -> bool:
    """KEDA takes any value that is not a spelling of false for true."""
    return GO_BOOLEANS.get(draft.metadata.annotations.get(_PREFIX + name, "false"), True)


def _path(name: str) -> FieldPath:
    return ("metadata", "annotations", _PREFIX + name)
