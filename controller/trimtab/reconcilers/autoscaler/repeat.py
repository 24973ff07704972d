"""Spares the decisions that could only repeat the last one. In a steady fleet that is most of them."""

from dataclasses import dataclass

from trimtab.decide.decision import Decision
from trimtab.decide.history import History
from trimtab.decide.observation import Observation
from trimtab.decide.repeats import repeated, repeats_until
from trimtab.sources.resource_metrics import PodUsage


@dataclass(slots=True)
class Repeat:
    decision: Decision
    inputs: tuple[object, ...]
    until: float
    last_at: float

    @classmethod
    def of(cls, decision: Decision, history: History, seen: Observation, schedules_change_at: float) -> "Repeat | None":
        """None where each decision does something of its own: counts a failure, compares, or moves a window on."""
        if decision.spec.mode == "Shadow" or decision.failures or len(history.peaks) + len(history.troughs) > 2:
            return None
        return cls(decision, _inputs(seen), min(repeats_until(decision, history), schedules_change_at), decision.time)

    def is_about(self, seen: Observation) -> bool:
        return _inputs(seen) == self.inputs

    def extend(self, now: float, period: float) -> bool:
        """Count a period with the same inputs as decided, unless time alone could have changed the decision."""
        if now >= self.until or not 0 <= now - self.last_at <= 2 * period:
            return False
        self.last_at = now
        return True

    def caught_up(self, history: History) -> History:
        return repeated(self.decision, history, self.last_at) if self.last_at > self.decision.time else history


def _inputs(seen: Observation) -> tuple[object, ...]:
    # The digest of a reply from metrics-server is far smaller than the reply.
    readings = [reading.digest if type(reading) is PodUsage else reading for reading in seen.readings]
    return (
        seen.replicas,
        seen.target_uid,
        seen.rival,
        seen.override,
        seen.policy,
        seen.foreign_pods,
        seen.pods,
        *readings,
    )
