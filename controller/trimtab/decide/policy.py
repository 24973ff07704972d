"""What the AutoscalerPolicies that select a namespace add up to, and the bounds that they leave a scaler."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from trimtab.api.autoscaler_policy import AutoscalerPolicySpec
from trimtab.api.behavior import Behavior, ScalingRules
from trimtab.api.model import Model
from trimtab.api.schedule import Schedule
from trimtab.decide.bounds import Bound, Bounds
from trimtab.decide.schedules import ScheduleError, window_at

Spec = TypeVar("Spec", bound=Model)


class Policy(NamedTuple):
    names: tuple[str, ...]
    cap: Bound | None = None
    # Each with the name of its policy.
    schedules: tuple[tuple[str, Schedule], ...] = ()
    behavior: Behavior | None = None
    least_period: int = 0


def combined(specs: Mapping[str, AutoscalerPolicySpec]) -> Policy | None:
    """The strictest of each limit. Of two defaults, that of the first name."""
    if not specs:
        return None
    named = sorted(specs.items())
    caps = [Bound(spec.max_replicas, policy=name) for name, spec in named if spec.max_replicas]
    return Policy(
        names=tuple(sorted(specs)),
        cap=min(caps, key=lambda cap: cap.replicas, default=None),
        schedules=tuple((name, schedule) for name, spec in named for schedule in spec.schedules or ()),
        behavior=_first_of_each_field([spec.behavior for _, spec in named]),
        least_period=max(spec.min_sync_period_seconds or 0 for _, spec in named),
    )


def with_defaults(spec: Spec, policy: Policy | None, default_period: int) -> Spec:
    """An Autoscaler's or a JobScaler's spec, with the policy's least period and default behavior."""
    if not (policy and (policy.behavior or policy.least_period)):
        return spec
    # A plain copy would keep the properties that were cached from the old fields.
    fields: dict[str, Any] = {name: getattr(spec, name) for name in type(spec).model_fields}
    if policy.least_period > (fields["sync_period_seconds"] or default_period):
        fields["sync_period_seconds"] = policy.least_period
    if "behavior" in fields:
        fields["behavior"] = _first_of_each_field([fields["behavior"], policy.behavior])
    return cast(Spec, spec.model_construct(**fields))


def all_schedules(own: Sequence[Schedule] | None, policy: Policy | None) -> Sequence[Schedule]:
    return (*(own or ()), *(schedule for _, schedule in policy.schedules)) if policy else own or ()


def _first_of_each_field(behaviors: Sequence[Behavior | None]) -> Behavior | None:
    def merged(directions: Sequence[ScalingRules | None]) -> ScalingRules:
        given = (each for each in reversed(directions) if each)
        return ScalingRules(**{name: value for each in given for name, value in each if value is not None})

    if not (given := [each for each in behaviors if each]):
        return None
    return Behavior(
        scale_up=merged([each.scale_up for each in given]), scale_down=merged([each.scale_down for each in given])
    )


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
