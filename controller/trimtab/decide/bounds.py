"""The floor and the cap that apply at one moment."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from trimtab.api.schedule import Schedule
from trimtab.decide.schedules import ScheduleError, window_at


class Bounded(Protocol):
    """The spec of an Autoscaler or a JobScaler."""

    @property
    def min_replicas(self) -> int: ...

    @property
    def max_replicas(self) -> int: ...

    @property
    def schedules(self) -> Sequence[Schedule] | None: ...


class Bound(NamedTuple):
    replicas: int
    # The schedule that sets it and when that ends, or None for the spec's own bound.
    schedule: str | None = None
    until: float | None = None
    # The AutoscalerPolicy that sets it, or that has the schedule.
    policy: str | None = None


class Bounds(NamedTuple):
    floor: Bound
    # Never below the floor.
    cap: Bound
    # A cap that the floor overrode.
    overridden_cap: Bound | None = None
    # Why a schedule cannot be read. It might have held a floor or raised the cap, so nothing may be removed.
    error: str | None = None
    # A schedule's floor, open or still to come, that `maxReplicas` cuts short.
    unreachable_floor: Bound | None = None


@lru_cache(maxsize=1024)
def _fixed_bounds(floor: int, cap: int) -> Bounds:
    return Bounds(Bound(floor), Bound(cap))


def bounds_at(spec: Bounded, now: float) -> Bounds:
    if not spec.schedules:
        return _fixed_bounds(spec.min_replicas, spec.max_replicas)
    floors, lowered_floors, caps, error, unreachable = [], [], [], None, None
    for index, schedule in enumerate(spec.schedules):
        try:
            window = window_at(schedule, now)
        except ScheduleError as cause:
            error = error or f"spec.schedules[{index}].{cause}"
            continue
        low, high = schedule.min_replicas, schedule.max_replicas
        if low is not None and high is None and low > spec.max_replicas:
            is_past = schedule.until is not None and schedule.until.timestamp() <= now
            if not is_past and (window.is_open or unreachable is None):
                unreachable = Bound(low, schedule.name)
            low = spec.max_replicas
        if not window.is_open:
            continue
        if high is not None:
            caps.append(Bound(high, schedule.name, window.until))
        if low is not None:
            floors.append(Bound(low, schedule.name, window.until))
            # A range that lies wholly below the spec's can only be meant to replace it.
            if high is not None and high < spec.min_replicas:
                lowered_floors.append(floors[-1])

    floor = max([*(lowered_floors or [Bound(spec.min_replicas)]), *floors], key=lambda bound: bound.replicas)
    cap = min(caps) if caps else Bound(spec.max_replicas)
    if cap.replicas < floor.replicas:
        return Bounds(floor, floor, cap, error, unreachable)
    return Bounds(floor, cap, None, error, unreachable)
