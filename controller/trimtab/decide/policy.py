"""What the AutoscalerPolicies that select a namespace add up to, and the bounds that they leave a scaler."""

from typing import NamedTuple

from trimtab.api.behavior import Behavior
from trimtab.api.schedule import Schedule
from trimtab.decide.bounds import Bound, Bounds
from trimtab.decide.schedules import ScheduleError, window_at


class Policy(NamedTuple):
    names: tuple[str, ...]
    cap: Bound | None = None
    # Each with the name of its policy.
    schedules: tuple[tuple[str, Schedule], ...] = ()
    behavior: Behavior | None = None
    least_period: int = 0


def bounds_under(policy: Policy | None, own: Bounds, now: float) -> Bounds:
    """A policy's floor stops at the scaler's own cap. A policy's cap beats every floor."""
    if policy is None:
        return own
    floor, caps, error = own.floor, [policy.cap] if policy.cap else [], own.error
    for name, schedule in policy.schedules:
        try:
            window = window_at(schedule, now)
        except ScheduleError as cause:
            error = error or f"AutoscalerPolicy {name}, schedule {schedule.name}: {cause}"
            continue
        if not window.is_open:
            continue
        if schedule.max_replicas is not None:
            caps.append(Bound(schedule.max_replicas, schedule.name, window.until, name))
        if (low := min(schedule.min_replicas or 0, own.cap.replicas)) > floor.replicas:
            floor = Bound(low, schedule.name, window.until, name)
    cap = min([own.cap, *caps], key=lambda bound: bound.replicas)
    return own._replace(floor=floor if floor.replicas <= cap.replicas else cap, cap=cap, error=error)
