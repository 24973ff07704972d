"""Compares Shadow decisions with what an HPA or KEDA does.

The two can differ in two ways. The other makes a change that we would not have made in good time. Or we want a change,
and the other does not make it in good time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import PER_POD_TYPES
from trimtab.api.reasons import Reason
from trimtab.api.status import Disagreement, ShadowStatus, Transition
from trimtab.decide import narrate, narrate_jobs
from trimtab.decide.core import decide
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change, History
from trimtab.decide.jobs import JobDecision
from trimtab.decide.observation import Observation
from trimtab.decide.storage import moment

_HPA_PERIOD = 15
PATIENCE = 3 * _HPA_PERIOD
# For an HPA that says that a window or policy is delaying it.
_PATIENCE_WITH_DELAYS = 120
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
    seen: tuple[Transition, ...] = ()
    # For how long we have wanted a change that the other has not made.
    waited: float = 0.0

    @classmethod
    def from_status(cls, status: ShadowStatus) -> "Agreement":
        seconds = (status.compared_seconds, status.compared_seconds - status.agreed_seconds)
        changes = (status.hpa_changes, status.agreed_changes)
        return cls(status.hpa, status.since.timestamp(), *seconds, *changes, status.disagreements, status.seen)

    def to_status(self) -> ShadowStatus:
        return ShadowStatus(
            hpa=self.hpa,
            since=moment(int(self.since)),
            compared_seconds=round(self.compared),
            agreed_seconds=round(self.compared - self.disagreed),
            hpa_changes=self.changes,
            agreed_changes=self.agreed_changes,
            disagreements=self.disagreements,
            seen=self.seen,
        )

    @property
    def is_disagreeing(self) -> bool:
        return bool(self.disagreements) and self.disagreements[-1].until is None

    def after_change(self, last: Decision, ahead: Sequence[Decision], latest: Decision) -> "Agreement":
        """The count has changed between `last` and `latest`. `ahead` is from `look_ahead`, at the old count."""
        before, replicas, again = last.current, latest.current, ahead[0]

        def reaches(count: int) -> bool:
            return count >= replicas if replicas > before else count <= replicas

        # What was asked for may be past, if only because the change has had its effect.
        is_per_pod = latest.largest_proposal and latest.largest_proposal.metric.type in PER_POD_TYPES
        was_asked = (reaches(_asked(last)) or (is_per_pod and _asked(latest) == replicas)) and not reaches(
            _asked(again)
        )
        awake = last.spec.min_active_replicas or 1
        crosses = (before < awake) != (replicas < awake)
        transition: Transition = (
            ("Wake" if crosses else "Rise") if replicas > before else "Sleep" if crosses else "Fall"
        )
        if was_asked or any(reaches(each.desired) for each in (last, *ahead)):
            return self._with_change(transition, again.time)
        ours = ahead[-1].desired
        message = f"the count went from {before} to {replicas}; for Trimtab, {narrate.summary(ahead[-1])}"
        return self._with_change(transition, again.time, (replicas, ours, message))

    def after_decision(self, decision: Decision, elapsed: float, reasons: frozenset[str], trouble: str) -> "Agreement":
        """`reasons` are those of the HPA's conditions, and `trouble` is the failure that it reports, if any."""
        current, desired, idle = decision.current, decision.desired, decision.spec.idle
        # Holding for want of a reading says nothing about whether the two agree.
        if decision.failures and desired == current:
            return self.ended(decision.time)
        if desired == current:
            return replace(self, compared=self.compared + elapsed).ended(decision.time)
        patience = _PATIENCE_WITH_DELAYS if reasons & (_DELAYS_UP if desired > current else _DELAYS_DOWN) else PATIENCE
        if idle and min(current, desired) < (decision.spec.min_active_replicas or 1):
            # KEDA takes these steps itself, when it polls.
            patience = PATIENCE + (idle.sync_period_seconds or 0)
        theirs = f"the HPA stays at {current}" + (f" ({trouble})" if trouble else "")
        difference = current, desired, f"{theirs}; for Trimtab, {narrate.summary(decision)}"
        return self._with_wait(decision.time, elapsed, patience, difference)

    def after_jobs(self, started: int, last: JobDecision, again: JobDecision, elapsed: float) -> "Agreement":
        """KEDA has started Jobs. `last` was decided before that, and `again` now, as if it had not."""
        counted, running = replace(self, compared=self.compared + elapsed), len(again.unfinished)
        transition: Transition = "Rise" if running > again.spec.warm_jobs else "Wake"
        # KEDA read its metrics at some time between the two.
        if min(last.starts, again.starts) <= started <= max(last.starts, again.starts):
            return counted._with_change(transition, again.time)
        message = (
            f"KEDA started {started}, and Trimtab would have started {again.starts}: {narrate_jobs.summary(again)}"
        )
        return counted._with_change(transition, again.time, (running + started, running + again.starts, message))

    def after_job_decision(self, decision: JobDecision, elapsed: float, period: float) -> "Agreement":
        if not decision.starts:
            is_blind = any(demand.failure for demand in decision.demands)
            return replace(self, compared=self.compared + (0 if is_blind else elapsed)).ended(decision.time)
        running = len(decision.unfinished)
        message = f"KEDA starts no Job, and Trimtab would start {decision.starts}: {narrate_jobs.summary(decision)}"
        # The wait is counted from the decision before. KEDA then needs a period to poll, and a moment to act.
        patience = 2 * period + 5
        return self._with_wait(decision.time, elapsed, patience, (running, running + decision.starts, message))

    def ended(self, now: float) -> "Agreement":
        if not self.is_disagreeing:
            return replace(self, waited=0.0)
        *earlier, latest = self.disagreements
        return replace(
            self, waited=0.0, disagreements=(*earlier, latest.model_copy(update={"until": moment(int(now))}))
        )

    def _with_change(self, kind: Transition, now: float, difference: tuple[int, int, str] | None = None) -> "Agreement":
        counted = replace(
            self.ended(now),
            changes=self.changes + 1,
            agreed_changes=self.agreed_changes + (difference is None),
            seen=tuple(dict.fromkeys((*self.seen, kind))),
        )
        return counted._with(now, difference).ended(now) if difference else counted

    def _with_wait(self, now: float, elapsed: float, patience: float, difference: tuple[int, int, str]) -> "Agreement":
        counted, waited = replace(self, compared=self.compared + elapsed), self.waited + elapsed
        if self.is_disagreeing:
            return replace(counted, disagreed=self.disagreed + elapsed)
        if waited < patience:
            return replace(counted, waited=waited)
        return replace(counted, disagreed=self.disagreed + waited)._with(now - waited, difference)

    def _with(self, since: float, difference: tuple[int, int, str]) -> "Agreement":
        """`difference` is their count, ours, and the words for it."""
        theirs, ours, message = difference
        found = Disagreement(since=moment(int(since)), hpa_replicas=theirs, trimtab_replicas=ours, message=message)
        return replace(self, disagreements=(*self.disagreements, found)[-KEPT_DISAGREEMENTS:])


def look_ahead(
    spec: AutoscalerSpec, seen: Observation, history: History | None, now: float, period: float
) -> list[Decision]:
    """What we would decide now and until our patience ends, were the readings to stay as they are."""
    decisions = []
    for wait in range(0, PATIENCE + 1, _HPA_PERIOD):
        decision, history = decide(spec, seen, history, now + wait, max(period, _HPA_PERIOD))
        decisions.append(decision)
        # Any other step would be taken again and again, since the readings do not answer to it.
        if (
            decision.limited_by in (Reason.SCALE_UP_LIMIT, Reason.SCALE_DOWN_LIMIT)
            and decision.desired != seen.replicas
        ):
            history = history.with_change(Change(decision.time, seen.replicas, decision.desired - seen.replicas))
            seen = seen._replace(replicas=decision.desired)
    return decisions


def as_if_always_there(history: History, began: float) -> History:
    """Without what holds the count only because our windows and our wait for sleep began later than the other's."""
    return history._replace(
        peaks=tuple(each for each in history.peaks if each.time > began) or history.peaks[-1:],
        troughs=tuple(each for each in history.troughs if each.time > began) or history.troughs[-1:],
        idle_since=0.0 if history.idle_since is not None and history.idle_since <= began else history.idle_since,
    )


def _asked(decision: Decision) -> int:
    """Where the decision is heading, windows and policies aside."""
    if decision.largest is None:
        return decision.desired
    return min(max(decision.largest, decision.bounds.floor.replicas), decision.bounds.cap.replicas)
