"""What a decision sees. Times are seconds since the epoch, and amounts are milli-units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.api.scale import Violation
from trimtab.decide.overrides import Override
from trimtab.decide.policy import Policy
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import Workers

DEFAULT_MAX_AGE = 600.0


class Sample(NamedTuple):
    """A value, and the span that it covers: `window` seconds (0 if unknown) up to `time`."""

    amount: int
    time: float
    window: float = 0.0
    # Of work that is split so that each part goes to one replica: how many parts there are.
    partitions: int | None = None
    # Of a pod's CPU or memory: the amounts that `amount` adds up, by container.
    containers: Mapping[str, int] | None = None
    # Whether there is work, from a source that says so apart from its value. It overrides the activation threshold.
    active: bool | None = None
    # For people to read: the named amounts that the value is made of, and a remark from the source.
    parts: tuple[tuple[str, int], ...] = ()
    note: str | None = None
    # Of a queue: whether the value counts the items that workers have in hand.
    includes_work_in_hand: bool | None = None
    # Who has work in hand, from a source that can tell.
    workers: Workers | None = None
    # Of a formula: the same, for each input that can tell.
    workers_by_input: tuple[tuple[str, Workers], ...] = ()
    # Why the value may be too low, if so. It can then add replicas, and otherwise counts as a failure.
    doubt: str | None = None
    # Of a formula: whether a default stands in for an input that has failed.
    uses_default: bool = False
    # When the value is next due to change, if the clock decides that.
    changes_at: float | None = None
    # Of a queue with startWithinSeconds, if its finished jobs can be counted.
    progress: Progress | None = None

    @property
    def tells_of_workers(self) -> bool:
        return bool(self.workers or self.workers_by_input)


@dataclass(frozen=True, slots=True)
class Failure:
    message: str


class NotRead(Failure):
    """There was no time to ask this pod, which says nothing about the pod."""


NO_ANSWER_YET = Failure("no answer yet")

# A per-pod metric has a sample, or a failure, by pod name. A whole-workload metric has one sample.
PodSamples = Mapping[str, Sample | Failure]
Reading = PodSamples | Sample | Failure


class Observation(NamedTuple):
    # The target's spec.replicas.
    replicas: int
    # One per effective metric of the spec, in order.
    readings: Sequence[Reading] = ()
    # Those that match the selector and are not proven to be another workload's; or why they are not known.
    pods: Sequence[Pod] | Violation | Failure = ()
    foreign_pods: Sequence[str] = ()
    target_uid: str = ""
    # Another autoscaler that has the right to this target.
    rival: str | None = None
    max_age: float = DEFAULT_MAX_AGE
    # Why the pods' deletion costs cannot be written, and why they cannot be evicted, if so.
    deletion_cost_refusal: str | None = None
    eviction_refusal: str | None = None
    is_rolling_out: bool = False
    # The freeze or pin in force, and the namespace's policies.
    override: Override | None = None
    policy: Policy | None = None


def fault_of(sample: Sample, now: float, max_age: float) -> Failure | None:
    """Why the sample must not be trusted, if so."""
    if sample.amount < 0:
        return Failure("the value is negative")
    if now - sample.time > max_age:
        return Failure(f"the value is stale: more than {max_age:g} s old")
    return None
