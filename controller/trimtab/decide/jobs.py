"""One decision: the Jobs that the work needs, less those that already stand for some of it, within the bounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trimtab.api.job_scaler import JobScalerSpec, JobStrategy
from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.metrics import MetricSpec
from trimtab.api.quantity import to_float
from trimtab.decide.bounds import Bounds, bounds_at
from trimtab.decide.observation import DEFAULT_MAX_AGE, Failure, Reading, Sample, fault_of
from trimtab.decide.overrides import Override
from trimtab.decide.policy import Policy, bounds_under

# A Job that has been running for this long has shown that its template works.
PROVEN_AFTER = 30.0
# Fewer in a row may be bad items, and not a bad Job.
FAILURES_TO_BACK_OFF = 3
FIRST_WAIT, LONGEST_WAIT = 5.0, 120.0
_UNKNOWN_WORK_IN_HAND = (
    "its source cannot tell whether the value includes the items that Jobs are working on;"
    " set spec.workInHand to Included or Excluded"
)


class Job(NamedTuple):
    name: str
    created_at: float
    # A digest of the template that it was made from.
    template: str = ""
    has_pod: bool = False
    failed_pods: int = 0
    # Since when it has had a ready pod. For one that has ended: its end, less its longest time with one.
    ready_at: float | None = None
    ended_at: float | None = None
    end: Literal["Complete", "Failed", "Deleted"] | None = None
    # Why it failed, in the Job controller's words.
    failure: str = ""

    def has_proven_itself(self, now: float) -> bool:
        until = now if self.ended_at is None else self.ended_at
        return self.end == "Complete" or (self.ready_at is not None and until - self.ready_at >= PROVEN_AFTER)


class Failures(NamedTuple):
    """The latest unbroken run of early failures, of one template."""

    template: str = ""
    in_a_row: int = 0
    # The decisions that have found new failures while backing off.
    rounds: int = 0
    began_at: float = -math.inf
    last_at: float = -math.inf
    last: Job | None = None

    @property
    def retry_at(self) -> float | None:
        """None unless they are enough to back off."""
        return self.last_at + min(FIRST_WAIT * 2 ** min(self.rounds - 1, 10), LONGEST_WAIT) if self.rounds else None


def count_failures(before: Failures, jobs: Sequence[Job], template: str, now: float) -> Failures:
    run = before if before.template == template else Failures(template)
    current = [job for job in jobs if job.template == template]
    ended = sorted((job.ended_at, job) for job in current if job.ended_at is not None and job.ended_at > run.last_at)
    for ended_at, job in ended:
        if job.has_proven_itself(now):
            run = Failures(template, last_at=ended_at)
        elif job.end == "Failed":
            began_at = run.began_at if run.in_a_row else job.created_at
            run = run._replace(in_a_row=run.in_a_row + 1, began_at=began_at, last_at=ended_at, last=job)
    # A Job from before the failures says nothing about a new one: an image or a password may have gone since.
    if any(job.created_at > run.began_at and job.end is None and job.has_proven_itself(now) for job in current):
        return Failures(template, last_at=run.last_at)
    if run.in_a_row >= FAILURES_TO_BACK_OFF and run.last is not before.last:
        return run._replace(rounds=run.rounds + 1)
    return run


class Demand(NamedTuple):
    """What one metric asks for."""

    metric: MetricSpec
    failure: str | None = None
    sample: Sample | None = None
    includes_work_in_hand: bool = False
    # The Jobs that the value needs, and the Jobs whose items it counts.
    needed: int = 0
    covered: int = 0

    @property
    def more(self) -> int:
        return max(self.needed - self.covered, 0)

    @property
    def is_one_job_per_item(self) -> bool:
        """Whether `more` is exactly the items of a queue that no Job will take."""
        is_queue = self.sample is not None and self.sample.includes_work_in_hand is not None
        return is_queue and self.metric.block.goal.amount == 1000


class StrategyTally(NamedTuple):
    """What a strategy makes of the metrics."""

    needed: int
    pending: int
    more: int


@dataclass(frozen=True, slots=True)
class JobDecision:
    spec: JobScalerSpec
    time: float
    bounds: Bounds
    failures: Failures
    unfinished: Sequence[Job]
    demands: Sequence[Demand] = ()
    # The Jobs to start: as the metrics and the floor ask, within the cap, and after any back-off.
    wanted: int = 0
    allowed: int = 0
    starts: int = 0
    override: Override | None = None
    # The count that the override holds.
    held: int | None = None
    tally: StrategyTally | None = None
    # While it drains: the warm Jobs that can go.
    deletes: Sequence[Job] = ()

    @property
    def frozen_at(self) -> int | None:
        return self.held if self.override and self.override.action == "Freeze" else None


def decide_jobs(
    spec: JobScalerSpec,
    readings: Sequence[Reading],
    jobs: Sequence[Job],
    template: str,
    failures: Failures,
    now: float,
    max_age: float = DEFAULT_MAX_AGE,
    *,
    override: Override | None = None,
    frozen_at: int | None = None,
    policy: Policy | None = None,
    pending: int = 0,
) -> JobDecision:
    """`jobs` must include those that have ended lately, even if they are gone.

    `failures` and `frozen_at` are the last decision's. `pending` matters only to a strategy that counts those Jobs.
    """
    bounds = bounds_under(policy, bounds_at(spec, now), now)
    unfinished = [job for job in jobs if job.ended_at is None]
    failures = count_failures(failures, jobs, template, now)
    if spec.mode == "Paused":
        return JobDecision(spec, now, bounds, failures, unfinished)
    pairs = zip(spec.effective_metrics, readings, strict=True)
    demands = [_demand(spec, metric, reading, jobs, now, max_age) for metric, reading in pairs]
    if spec.drain_until:
        deletes = () if override else _warm_jobs_to_delete(spec, demands, unfinished, now)
        return JobDecision(spec, now, bounds, failures, unfinished, demands, deletes=deletes)
    tally = _tally(spec, spec.strategy, demands, len(unfinished), pending) if spec.strategy else None
    by_item = max((demand.more for demand in counted_by_item(spec, demands)), default=0)
    if spec.strategy and spec.strategy.max_needed is not None:
        by_item = min(by_item, spec.strategy.max_needed + spec.strategy.spare_jobs - len(unfinished))
    wanted = max(0, bounds.floor.replicas - len(unfinished), by_item, tally.more if tally else 0)
    starts = allowed = min(wanted, max(bounds.cap.replicas - len(unfinished), 0))
    # No Job is ever stopped, so there is no scale-down to freeze.
    override, held = override if override and override.stops_rises and spec.mode == "Active" else None, None
    if override and override.replicas is not None:
        held = min(override.replicas, policy.cap.replicas) if policy and policy.cap else override.replicas
        starts = allowed = wanted = max(held - len(unfinished), 0)
    elif override:
        held = len(unfinished) if frozen_at is None else frozen_at
        starts = min(allowed, max(held - len(unfinished), 0))
    # A strategy's period already sets the pace.
    if failures.retry_at is not None and not spec.strategy:
        on_trial = any(job.template == template and job.created_at > failures.last_at for job in unfinished)
        starts = 0 if on_trial or now < failures.retry_at else min(starts, 1)
    return JobDecision(spec, now, bounds, failures, unfinished, demands, wanted, allowed, starts, override, held, tally)


def counted_by_item(spec: JobScalerSpec, demands: Sequence[Demand]) -> Sequence[Demand]:
    """Those that get a Job for each item. A strategy may leave no item of a queue waiting, unless Min or Average is to
    let another metric hold it back."""
    if spec.strategy is None:
        return demands
    is_held_back = spec.strategy.combine in ("Min", "Average") and len(demands) > 1
    return () if is_held_back else [demand for demand in demands if demand.is_one_job_per_item]


def _tally(
    spec: JobScalerSpec, strategy: JobStrategy, demands: Sequence[Demand], unfinished: int, pending: int
) -> StrategyTally:
    room, beyond_spares = spec.max_replicas - strategy.spare_jobs, unfinished - strategy.spare_jobs
    most = max(room, 0) if strategy.max_needed is None else strategy.max_needed
    items, needed = _combined(strategy, demands, most)
    if beyond_spares < 0:
        more = -beyond_spares
    elif strategy.type == "Eager":
        more = min(needed, room - beyond_spares - pending)
    elif strategy.type == "Custom":
        subtracted = (strategy.deduction or 0) + int(beyond_spares * to_float(strategy.unfinished_share or 0))
        more = min(needed - subtracted, most, items)
    else:
        more = min(needed - (pending if strategy.type == "Accurate" else beyond_spares), items)
    return StrategyTally(needed, pending, max(more, 0))


def _combined(strategy: JobStrategy, demands: Sequence[Demand], most: int) -> tuple[int, int]:
    """The items of the metrics that have work, and the Jobs that they need. Parts of a Job add up."""
    active = [
        (sample.amount / 1000, min(sample.amount / demand.metric.block.goal.amount, demand.needed, most))
        for demand in demands
        if (sample := demand.sample) and demand.needed
    ]
    if not active:
        return 0, 0
    if strategy.combine in ("Max", "Min"):
        items, needed = (max if strategy.combine == "Max" else min)(active, key=lambda each: each[0])
    else:
        parts = len(active) if strategy.combine == "Average" else 1
        items, needed = (sum(column) / parts for column in zip(*active, strict=True))
    return math.ceil(items), math.ceil(min(needed, most))


def _warm_jobs_to_delete(
    spec: JobScalerSpec, demands: Sequence[Demand], unfinished: Sequence[Job], now: float
) -> Sequence[Job]:
    """Any more than the warm ones were started for work, and nothing tells which they are."""
    assert spec.drain_until
    is_idle = all(
        each.sample and each.includes_work_in_hand and not (each.sample.amount or each.sample.doubt) for each in demands
    )
    is_due = (is_idle and bool(demands)) or now >= spec.drain_until.timestamp()
    return unfinished if is_due and len(unfinished) <= spec.warm_jobs else ()


def _demand(
    spec: JobScalerSpec, metric: MetricSpec, reading: Reading, jobs: Sequence[Job], now: float, max_age: float
) -> Demand:
    if isinstance(reading, Failure):
        return Demand(metric, reading.message)
    block = metric.block
    assert isinstance(reading, Sample) and isinstance(block, WorkloadMetric)
    if fault := fault_of(reading, now, max_age):
        return Demand(metric, fault.message)
    included, delay = reading.includes_work_in_hand, 0
    if included is None:
        if spec.work_in_hand is None and not spec.strategy:
            return Demand(metric, _UNKNOWN_WORK_IN_HAND)
        included, delay = spec.work_in_hand == "Included", spec.metric_delay_seconds

    is_active = reading.amount > block.activation_milli if reading.active is None else reading.active
    needed = max(-(-reading.amount // block.goal.amount), 1) if is_active else 0
    # The value is about a moment in the past, so it is set against the Jobs as they were then, and those made since.
    then = min(reading.time, now) - max(reading.window, delay)
    covering = [job for job in jobs if job.ended_at is None or job.ended_at > then]
    if not included:
        covering = [job for job in covering if job.ready_at is None or job.ready_at + spec.pick_up_seconds > then]
    return Demand(metric, None, reading, included, min(needed, reading.partitions or needed), len(covering))
