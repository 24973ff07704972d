"""What an Autoscaler's decisions build on: the history, and the count that the target should have."""

from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.scale import Scale
from trimtab.api.status import AutoscalerStatus, ScaleChange
from trimtab.decide.agreement import Agreement, as_if_always_there, look_ahead
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change, History
from trimtab.decide.observation import Observation
from trimtab.decide.storage import CorruptHistoryError, restore, salvage, unreported_change, with_unrecorded_rise
from trimtab.kube.hpas import Hpa


class Memory(NamedTuple):
    history: History | None = None
    agreement: Agreement | None = None
    # The target's UID and count, as we last saw or wrote them.
    expected: tuple[str, int] | None = None

    def displaced_count(self, scale: Scale) -> int | None:
        """The count that we last saw or wrote, if someone else has changed it since."""
        if self.expected and self.expected[0] == scale.uid and self.expected[1] != scale.replicas:
            return self.expected[1]
        return None

    def with_changes(self, *changes: Change) -> "Memory":
        history = self.history
        for change in changes:
            history = history and history.with_change(change)
        return self._replace(history=history)

    def expecting(self, target_uid: str, replicas: int) -> "Memory":
        return self._replace(expected=(target_uid, replicas))

    def with_their_change(self, scale: Scale, before: int, now: float) -> "Memory":
        """Count another autoscaler's change against our policies, so that taking over spends no budget twice."""
        theirs = Change(now, before, scale.replicas - before, certain=False)
        history = self.history and self.history._replace(changes=(*self.history.changes, theirs))
        return Memory(history, self.agreement, (scale.uid, scale.replicas))

    def with_unrecorded_rise(self, before: int, after: int, now: float) -> "Memory":
        return self._replace(history=self.history and with_unrecorded_rise(self.history, before, after, now))

    def shifted(self, seconds: float) -> "Memory":
        return self._replace(history=self.history and self.history.shifted(seconds))


class Inheritance(NamedTuple):
    memory: Memory
    # The history as the status has it, if it is usable.
    stored: History | None = None
    # A change that the predecessor announced and made, and did not live to list.
    unlisted: ScaleChange | None = None
    # Why the stored history is of no use, and what takes its place.
    discarded: str | None = None


def inherit(
    status: AutoscalerStatus, spec: AutoscalerSpec, scale: Scale, own: History | None, now: float
) -> Inheritance:
    """Take up what a predecessor left in the status. `own` is what this process remembered before that."""
    agreement = Agreement.from_status(status.shadow) if status.shadow else None
    if not (status.history or status.decision):
        return Inheritance(Memory(own, agreement))
    try:
        if not status.history:
            raise CorruptHistoryError("it is missing or unreadable")
        stored = restore(status.history, now)
    except CorruptHistoryError as error:
        remedy = "the one in memory replaces it" if own else "the windows start again from the current count"
        memory = Memory(own or salvage(status, spec, scale.uid, now), agreement)
        return Inheritance(memory, discarded=f"status.history cannot be used: {error}; {remedy}")

    # A lower count may be the cache's lag or a write that never landed, so only a higher one needs explaining.
    known = _last_known_count(status)
    expected = (stored.target_uid, known) if known is not None and scale.replicas > known else None
    unlisted = unreported_change(status, scale.uid, scale.replicas)
    return Inheritance(Memory(stored, agreement, expected), stored, unlisted)


def _last_known_count(status: AutoscalerStatus) -> int | None:
    """The highest count that the status accounts for."""
    assert status.history
    decided_at = status.history.decided_at
    reached = [change.from_replicas + change.delta for change in status.history.changes if change.time == decided_at]
    return None if status.current_replicas is None else max([status.current_replicas, *reached])


def compare(
    memory: Memory, hpa: Hpa | None, seen: Observation, last: Decision | None, decision: Decision, period: float
) -> Agreement | None:
    """`memory` is what `decision` was made from, and `last` is the decision before it."""
    agreement = memory.agreement
    if hpa is None:
        return agreement.ended(decision.time) if agreement else None
    if agreement is None or agreement.hpa != hpa.name:
        agreement, last = Agreement(hpa.name, decision.time), None
    if last and last.current != decision.current:
        # As we would have decided had the count not moved.
        history = memory.history and memory.history._replace(changes=memory.history.changes[:-1])
        history = history and as_if_always_there(history, agreement.since + 1)
        ahead = look_ahead(decision.spec, seen._replace(replicas=last.current), history, decision.time, period)
        agreement = agreement.after_change(last, ahead, decision)
    elapsed = min(max(decision.time - last.time, 0.0), 2 * period) if last else 0.0
    return agreement.after_decision(decision, elapsed, hpa.reasons, hpa.trouble)
