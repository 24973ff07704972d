"""Spares the decisions that could only repeat the last one. In a steady fleet that is most of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trimtab.decide.decision import Decision
from trimtab.decide.history import History
from trimtab.decide.observation import Observation, Reading
from trimtab.decide.repeats import repeated, repeats_until, take_new_samples
from trimtab.sources.resource_metrics import PodUsage


@dataclass(slots=True)
class Repeat:
    decision: Decision
    history: History
    # What it was decided on, with digests in place of replies from metrics-server, which are far larger.
    seen: Observation
    schedules_change_at: float
    until: float
    last_at: float

    @classmethod
    def of(cls, decision: Decision, history: History, seen: Observation, schedules_change_at: float) -> "Repeat | None":
        """None where each decision does something of its own: counts a failure, compares, or moves a window on."""
        if decision.spec.mode == "Shadow" or decision.failures or len(history.peaks) + len(history.troughs) > 2:
            return None
        until = min(repeats_until(decision, history), schedules_change_at)
        return cls(decision, history, _digested(seen), schedules_change_at, until, decision.time)

    def is_about(self, seen: Observation) -> bool:
        return _digested(seen) == self.seen

    def extend(self, now: float, period: float, new_samples: Sequence[Reading] = ()) -> bool:
        """Count a period as decided, unless time alone, or the new samples, could have changed the decision."""
        if now >= self.until or not 0 <= now - self.last_at <= 2 * period:
            return False
        if new_samples:
            seen = self.seen._replace(readings=new_samples)
            if not take_new_samples(self.decision, self.history, seen, now):
                return False
            self.seen = _digested(seen)
            self.until = min(repeats_until(self.decision, self.history), self.schedules_change_at)
        self.last_at = now
        return True

    def caught_up(self, history: History) -> History:
        return repeated(self.decision, history, self.last_at) if self.last_at > history.decided_at else history


def _digested(seen: Observation) -> Observation:
    digests: list[Any] = [reading.digest if type(reading) is PodUsage else reading for reading in seen.readings]
    return seen._replace(readings=digests)
