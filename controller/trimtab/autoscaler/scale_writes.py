"""The write protocol, as a pure state machine.

A write is intended, and then confirmed, refused, or left unknown because no reply came. Each is guarded by the
resourceVersion that it was decided on. So of the writes against one version at most one lands, and once the target has
another version none of them can land any more. That is how an unknown write is settled.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.scale import Scale
from trimtab.concurrency.work_queue import Backoff
from trimtab.decide.history import Change

BACKOFF = Backoff(1, 60)
# The API server gives up on a request after a minute.
LONGEST_FLIGHT = 90
# A successor counts a rise that nobody recorded as made just now. This is the most that it may have to wait for that.
LONGEST_UNRECORDED_POLICY = 15


class Write(NamedTuple):
    change: Change
    decided_on: Scale
    # The decision's summary.
    why: str

    @property
    def replicas(self) -> int:
        return self.change.before + self.change.delta


class Refusals(NamedTuple):
    """A run of failed writes in one direction, under one spec."""

    up: bool
    generation: int
    failures: int
    retry_at: float
    cause: str


class Settlement(NamedTuple):
    # The write whose count the target now has.
    landed: Write | None = None
    # What must count against the policies from now on.
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True, slots=True)
class ScaleWrites:
    intended: Write | None = None
    # All against one version of the target, oldest first.
    unknown: tuple[Write, ...] = ()
    refusals: Refusals | None = None

    @property
    def intents(self) -> tuple[Change, ...]:
        """What a successor must assume: in each direction, the largest change that may land."""
        if not (self.intended or self.unknown):
            return ()
        changes = [write.change.as_intent() for write in (*self.unknown, self.intended) if write]
        largest = {change.delta > 0: change for change in sorted(changes, key=lambda each: (abs(each.delta), each))}
        return tuple(sorted(largest.values()))

    def backing_off(self, change: Change, generation: int, now: float) -> Refusals | None:
        """A refused scale-down does not delay a scale-up, and a new spec is tried at once."""
        refusals = self._refusals_like(change, generation)
        return refusals if refusals and now < refusals.retry_at else None

    def intend(self, write: Write) -> "ScaleWrites":
        return replace(self, intended=write)

    def withdraw(self) -> "ScaleWrites":
        """The intended write was not sent, or met a conflict."""
        return replace(self, intended=None)

    def confirm(self) -> "ScaleWrites":
        return ScaleWrites()

    def refuse(self, generation: int, cause: str, now: float) -> "ScaleWrites":
        assert self.intended
        change = self.intended.change
        earlier = self._refusals_like(change, generation)
        failures = earlier.failures + 1 if earlier else 1
        refusals = Refusals(change.delta > 0, generation, failures, now + BACKOFF.after(failures), cause)
        return replace(self, intended=None, refusals=refusals)

    def lose_reply(self, generation: int, cause: str, now: float) -> "ScaleWrites":
        assert self.intended
        others = (write for write in self.unknown if write.replicas != self.intended.replicas)
        return replace(self.refuse(generation, cause, now), unknown=(*others, self.intended))

    def settle(self, live: Scale, now: float) -> tuple["ScaleWrites", Settlement]:
        """`live` must come from the API server. A cache may not have heard of the write yet."""
        if not self.unknown:
            return self, Settlement()
        sent = self.unknown[0].decided_on
        if (live.uid, live.resource_version) == (sent.uid, sent.resource_version):
            in_flight = tuple(write for write in self.unknown if now - write.change.time < LONGEST_FLIGHT)
            return replace(self, unknown=in_flight), Settlement()
        settled = replace(self, unknown=())
        if live.uid != sent.uid or live.replicas == sent.replicas:
            return settled, Settlement()
        for write in self.unknown:
            if write.replicas == live.replicas:
                return ScaleWrites(), Settlement(write, (write.change.as_intent(),))
        # Someone else has written too, so ours may have landed before theirs.
        return settled, Settlement(None, self.intents)

    def shifted(self, seconds: float) -> "ScaleWrites":
        """The same ages, on a clock that has jumped by `seconds`."""
        unknown = (w._replace(change=w.change._replace(time=w.change.time + seconds)) for w in self.unknown)
        refusals = self.refusals and self.refusals._replace(retry_at=self.refusals.retry_at + seconds)
        return replace(self, unknown=tuple(unknown), refusals=refusals)

    def _refusals_like(self, change: Change, generation: int) -> Refusals | None:
        refusals = self.refusals
        return refusals if refusals and (refusals.up, refusals.generation) == (change.delta > 0, generation) else None


def can_be_inferred(change: Change, spec: AutoscalerSpec) -> bool:
    """Whether a successor can make up for not finding this change in the status, by its count alone."""
    periods = (policy.period_seconds for policy in spec.up.policies)
    return change.delta > 0 and change.certain and max(periods) <= LONGEST_UNRECORDED_POLICY
