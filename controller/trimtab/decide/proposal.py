"""One metric's proposal, and the rules that every ratio-based proposal obeys."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from trimtab.api import INT32_MAX
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import MetricSpec
from trimtab.api.reasons import Reason
from trimtab.api.scale import Violation
from trimtab.decide.history import Change
from trimtab.decide.observation import NO_ANSWER_YET, Failure, Observation, Sample, fault_of
from trimtab.decide.timing import Timing
from trimtab.decide.waiting_time import EarlyRelease, Plan, QueueLog

# The HPA's default period. It is also the span assumed for a reading that states none.
HPA_PERIOD = 15.0


class Basis(Enum):
    """The rule that gave a proposal its count."""

    RATIO = auto()
    TOTAL = auto()
    WITHIN_TOLERANCE = auto()
    DOUBTFUL_PODS = auto()
    AGAINST_DIRECTION = auto()
    PREDATES_CHANGE = auto()
    PARTITIONS = auto()
    WAITING_TIME = auto()
    INACTIVE = auto()
    ACTIVATED = auto()
    NO_SAY = auto()
    IDLE_MEMORY = auto()
    NO_POD_READY = auto()
    READY_PODS_BUSY = auto()
    FAILED = auto()
    FALLBACK = auto()


class LeftOut(Enum):
    """Why a pod's sample was not used."""

    FOREIGN = "of another workload"
    FINISHED = "finished"
    TERMINATING = "terminating"
    UNREADY = "pending or starting"
    MISSING = "without a sample"
    PARTIAL_SAMPLE = "with a sample of only some containers"
    BAD_SAMPLE = "with an unusable sample"
    NOT_READ = "not read in time"


@dataclass(slots=True)
class Proposal:
    metric: MetricSpec
    basis: Basis = Basis.FAILED
    replicas: int | None = None
    failure: str | None = None
    failure_reason: Reason | None = None
    # What was read: the mean per pod or the workload's total, and the percentage of requests.
    amount: int | None = None
    utilization: int | None = None
    # Of a per-pod metric: how many pods had a usable sample, and the usage that puts one of them on target.
    sampled: int = 0
    usage_on_target: float = 0.0
    # Of a metric whose work is split into partitions: how many. No more replicas than that can share it.
    partitions: int | None = None
    # Of a whole-workload metric: the sample, if it was usable.
    sample: Sample | None = None
    # Of the same: whether there is work, unless that is not known.
    has_work: bool | None = None
    ratio: float | None = None
    # The ratio once unready and missing pods are given cautious values, and the count that multiplied the ratio.
    cautious_ratio: float | None = None
    multiplier: int | None = None
    # The CPU that `cautious_ratio` credits to newly ready pods, because the others are still at their limit.
    shared_overload: int = 0
    # Whether the ratio was within tolerance, and was followed all the same because a scale-up is under way.
    finishes_scale_up: bool = False
    # Whether it failed only because every pod is still starting, which is nothing to put right.
    awaits_pods: bool = False
    left_out: dict[LeftOut, list[str]] = field(default_factory=dict)
    # When the fallback of a failing metric takes effect.
    fallback_at: float | None = None
    # Of a queue with startWithinSeconds: what has been measured, and what follows from that once it is enough.
    queue_log: QueueLog | None = None
    plan: Plan | None = None
    release: EarlyRelease | None = None
    # Of a queue whose value is at a chance peak: the amount that counts in its place.
    usual_amount: int | None = None

    @property
    def is_late(self) -> bool:
        """Whether its metric is still being read."""
        return self.failure == NO_ANSWER_YET.message

    def settle(self, basis: Basis, replicas: int | None) -> "Proposal":
        self.basis, self.replicas = basis, replicas
        return self

    def fail(self, cause: Failure | Violation) -> "Proposal":
        if isinstance(cause, Violation):
            self.failure, self.failure_reason = f"the target's Scale has {cause}", Reason.INVALID_SELECTOR
        else:
            self.failure, self.failure_reason = cause.message, Reason.failed_metric(self.metric.type)
        return self.settle(Basis.FAILED, None)


@dataclass(slots=True)
class Situation(Timing):
    """What every rule of one decision may look at."""

    spec: AutoscalerSpec
    seen: Observation
    # Our own recent changes, oldest first.
    changes: Sequence[Change] = ()

    def fault_of(self, sample: Sample) -> Failure | None:
        fault = fault_of(sample, self.now, self.seen.max_age)
        if fault is None and (stale_at := sample.time + self.seen.max_age) < self.holds_until:
            self.holds_until = stale_at
        return fault

    def within_tolerance(self, ratio: float) -> bool:
        # Written as the HPA has it: abs(1 - ratio) would put 1.1 outside a tolerance of 0.1.
        return 1.0 - self.spec.down.tolerance <= ratio <= 1.0 + self.spec.up.tolerance

    def start_of(self, sample: Sample) -> float:
        """When the span that a sample covers began. A timestamp from the future counts as now."""
        if sample.time > self.now:
            self.expire_now()
        return min(sample.time, self.now) - (sample.window or HPA_PERIOD)

    def multiply(self, proposal: Proposal, ratio: float, pods: int, reading_start: float) -> Proposal:
        """Settle on ratio times pods, unless that compounds our own change or moves against the metric.

        A reading that began before a change may describe the count before it. Going down, that count applies for as
        long as the reading may predate the change. Going up it applies for one period of the HPA at most: waiting
        longer would serve less load than the HPA does.
        """
        assert proposal.ratio is not None
        current, growing = self.seen.replicas, ratio > 1.0
        proposal.multiplier, basis, count = pods, Basis.RATIO, ratio * pods

        for change in self.changes:
            if change.time <= reading_start or (growing and self.has_reached(change.time + HPA_PERIOD)):
                continue
            # The ratio as it was read. `ratio` already allows for new pods, which must not be discounted twice.
            before = max(change.before, 1)
            earlier_count = proposal.ratio * before
            if (before < pods and earlier_count < count) if growing else (before > pods and earlier_count > count):
                proposal.multiplier, proposal.cautious_ratio = before, None
                basis, count = Basis.PREDATES_CHANGE, earlier_count

        replicas = round_up(count)
        if replicas < current if growing else replicas > current:
            return proposal.settle(Basis.AGAINST_DIRECTION if basis is Basis.RATIO else basis, current)
        return proposal.settle(basis, replicas)


def round_up(count: float) -> int:
    return INT32_MAX if count >= INT32_MAX else math.ceil(count)
