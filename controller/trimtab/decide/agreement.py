"""Compares Shadow decisions with what an HPA does to the same target.

The two can differ in two ways. The HPA makes a change that our metrics do not ask for. Or we want a change, and the
HPA neither makes it in good time nor says that a window or policy is delaying it.
"""

from dataclasses import dataclass, replace

from trimtab.api.reasons import Reason
from trimtab.api.status import Disagreement, ShadowStatus
from trimtab.decide import narrate
from trimtab.decide.decision import Decision
from trimtab.decide.storage import moment

# Three of the HPA's default periods.
PATIENCE = 45.0
KEPT_DISAGREEMENTS = 8
_DELAYS_UP = {Reason.SCALE_UP_STABILIZED, Reason.SCALE_UP_LIMIT}
_DELAYS_DOWN = {Reason.SCALE_DOWN_STABILIZED, Reason.SCALE_DOWN_LIMIT}


@dataclass(frozen=True, slots=True)
class Agreement:
    hpa: str
    since: float
    compared: float = 0.0
    disagreed: float = 0.0
    changes: int = 0
    agreed_changes: int = 0
    disagreements: tuple[Disagreement, ...] = ()
    # For how long we have wanted a change that the HPA shows no sign of making.
    waited: float = 0.0

    @classmethod
    def from_status(cls, status: ShadowStatus) -> "Agreement":
        seconds = (status.compared_seconds, status.compared_seconds - status.agreed_seconds)
        changes = (status.hpa_changes, status.agreed_changes)
        return cls(status.hpa, status.since.timestamp(), *seconds, *changes, status.disagreements)

    def to_status(self) -> ShadowStatus:
        return ShadowStatus(
            hpa=self.hpa,
            since=moment(int(self.since)),
            compared_seconds=round(self.compared),
            agreed_seconds=round(self.compared - self.disagreed),
            hpa_changes=self.changes,
            agreed_changes=self.agreed_changes,
            disagreements=self.disagreements,
        )

    @property
    def is_disagreeing(self) -> bool:
        return bool(self.disagreements) and self.disagreements[-1].until is None

    def after_change(self, replicas: int, last: Decision, again: Decision) -> "Agreement":
        """The count is now `replicas`. `last` was decided at the old count, and `again` too, on the newest readings."""
        up = replicas > last.current
        agreed = any(_asked(each) >= replicas if up else _asked(each) <= replicas for each in (last, again))
        counted = replace(self.ended(again.time), changes=self.changes + 1, agreed_changes=self.agreed_changes + agreed)
        if agreed:
            return counted
        message = f"the count went from {last.current} to {replicas}; for Trimtab, {narrate.summary(again)}"
        when = moment(int(again.time))
        return counted._with(
            Disagreement(since=when, until=when, hpa_replicas=replicas, trimtab_replicas=_asked(again), message=message)
        )

    def after_decision(self, decision: Decision, elapsed: float, reasons: frozenset[str], trouble: str) -> "Agreement":
        """`reasons` are those of the HPA's conditions, and `trouble` is the failure that it reports, if any."""
        # Holding for want of a reading says nothing about whether the two agree.
        if decision.failures and decision.desired == decision.current:
            return self.ended(decision.time)
        delays = _DELAYS_UP if decision.desired > decision.current else _DELAYS_DOWN
        counted = replace(self, compared=self.compared + elapsed)
        if decision.desired == decision.current or reasons & delays:
            return counted.ended(decision.time)
        if self.is_disagreeing:
            return replace(counted, disagreed=self.disagreed + elapsed)
        waited = self.waited + elapsed
        if waited < PATIENCE:
            return replace(counted, waited=waited)
        theirs = f"the HPA stays at {decision.current}" + (f" ({trouble})" if trouble else "")
        return replace(counted, disagreed=self.disagreed + waited)._with(
            Disagreement(
                since=moment(int(decision.time - waited)),
                hpa_replicas=decision.current,
                trimtab_replicas=decision.desired,
                message=f"{theirs}; for Trimtab, {narrate.summary(decision)}",
            )
        )

    def ended(self, now: float) -> "Agreement":
        if not self.is_disagreeing:
            return replace(self, waited=0.0)
        *earlier, latest = self.disagreements
        return replace(
            self, waited=0.0, disagreements=(*earlier, latest.model_copy(update={"until": moment(int(now))}))
        )

    def _with(self, disagreement: Disagreement) -> "Agreement":
        return replace(self, disagreements=(*self.disagreements, disagreement)[-KEPT_DISAGREEMENTS:])


def _asked(decision: Decision) -> int:
    """Where the decision is heading, windows and policies aside."""
    if decision.largest is None:
        return decision.desired
    return min(max(decision.largest, decision.bounds.floor.replicas), decision.bounds.cap.replicas)
