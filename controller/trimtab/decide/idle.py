"""`spec.idle` at work: a workload wakes when there is work, and sleeps once it has had none for a while.

Both steps are outside `behavior`, which governs only the counts of a workload that is awake.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metric_base import WorkloadMetric
from trimtab.decide.bounds import Bounds
from trimtab.decide.forecast.outlook import Outlook
from trimtab.decide.history import Change
from trimtab.decide.proposal import Proposal, Situation


class Phase(Enum):
    AWAKE = auto()
    # It is raised to its fewest awake replicas, and `behavior` goes on from there.
    WAKING = auto()
    ASLEEP = auto()
    # There is work, and `idle.wakes` is false.
    KEPT_ASLEEP = auto()
    # A metric that might have work has failed.
    IN_DOUBT = auto()


class Wakefulness(NamedTuple):
    phase: Phase
    # Since when there has been no work, and when that will put it to sleep.
    idle_since: float | None = None
    sleeps_at: float | None = None


def fewest_awake(spec: AutoscalerSpec, bounds: Bounds) -> int:
    return min(max(spec.min_active_replicas or 1, bounds.floor.replicas), bounds.cap.replicas)


def first_idle_since(spec: AutoscalerSpec, now: float, *, may_have_had_work: bool) -> float | None:
    """Of a new Autoscaler, such that its first wait lasts `initialDelaySeconds`, or the usual time after work."""
    if not spec.idle or spec.idle.initial_delay_seconds is None:
        return None
    since = now + spec.idle.initial_delay_seconds - spec.idle.after_seconds
    return max(since, now) if may_have_had_work else since


def wakefulness(
    situation: Situation,
    bounds: Bounds,
    proposals: Sequence[Proposal],
    outlook: Outlook | None,
    idle_since: float | None,
    last_seen_at: float,
) -> Wakefulness:
    """`last_seen_at` is the time of the last decision, and `idle_since` is as that left it."""
    idle, current, now = situation.spec.idle, situation.seen.replicas, situation.now
    assert idle
    awake, whole = (
        fewest_awake(situation.spec, bounds),
        [p for p in proposals if isinstance(p.metric.block, WorkloadMetric)],
    )
    phase = Phase.WAKING if current < awake else Phase.AWAKE
    if idle.always_active or any(each.has_work for each in whole) or (outlook and outlook.replicas):
        return Wakefulness(Phase.KEPT_ASLEEP if phase is Phase.WAKING and not idle.wakes else phase)
    if bounds.error or any(each.failure for each in whole):
        # Time in which work may have gone unseen does not count.
        situation.expire_now()
        idle_since = None if idle_since is None else idle_since + now - last_seen_at
        return Wakefulness(Phase.IN_DOUBT if phase is Phase.WAKING else phase, idle_since)

    since = last_seen_at if idle_since is None else idle_since
    if situation.seen.override:
        # It keeps starting afresh.
        situation.expire_now()
    if awake <= bounds.floor.replicas or not (idle.sleeps or current <= bounds.floor.replicas):
        return Wakefulness(phase, since)
    if current <= bounds.floor.replicas or situation.has_reached(since + idle.after_seconds):
        return Wakefulness(Phase.ASLEEP, since)
    # As with a window, its progress is stored as it goes.
    situation.expire_now()
    situation.act_at(since + idle.after_seconds)
    return Wakefulness(phase, since, since + idle.after_seconds)


def while_awake(changes: Sequence[Change], awake: int) -> list[Change]:
    """What the rate policies count: nothing of a step to sleep, and of one from it only what is above `awake`."""
    after = ((change, change.before + change.delta) for change in changes)
    return [
        change._replace(before=max(change.before, awake), delta=count - max(change.before, awake))
        for change, count in after
        if count >= awake and count != max(change.before, awake)
    ]
