"""Freezes and pins, and which of several is in force."""

from collections.abc import Iterable
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.scaling_override import Action

_PRECEDENCE: dict[Action, int] = {"FreezeScaleDown": 0, "Freeze": 1, "Pin": 2}


class Override(NamedTuple):
    action: Action
    # Of the ScalingOverride, as namespace/name.
    name: str
    until: float
    reason: str
    author: str
    replicas: int | None = None
    created: float = 0.0

    @property
    def stops_rises(self) -> bool:
        return self.action != "FreezeScaleDown"

    def forbids(self, change: int) -> bool:
        return self.action != "Pin" and (change < 0 or (change > 0 and self.stops_rises))


def pin_of(spec: AutoscalerSpec, override: Override | None) -> int | None:
    """The count that an override, or else the spec, asks to hold."""
    if spec.mode != "Active":
        return None
    return override.replicas if override and override.action == "Pin" else spec.pinned_replicas


def in_force(covering: Iterable[Override], now: float) -> Override | None:
    """The newest pin, or else the strictest freeze that lasts longest."""

    def rank(override: Override) -> tuple[int, float, str]:
        time = override.created if override.action == "Pin" else override.until
        return _PRECEDENCE[override.action], time, override.name

    return max((override for override in covering if now < override.until), key=rank, default=None)
