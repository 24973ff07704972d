"""Lets a caller skip the decisions that would only repeat the last one."""

from dataclasses import replace

from trimtab.decide.behavior import next_expiry, paused
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.history import History, Mark
from trimtab.decide.observation import Observation
from trimtab.decide.pod_health import hold_for_failing_pods
from trimtab.decide.proposal import Situation
from trimtab.decide.propose import propose

# The rules compare ages, and this module compares times. The two can round differently.
_MARGIN = 0.001


def repeats_until(decision: Decision, history: History) -> float:
    """The earliest time at which the same spec and observation could give another decision, schedules apart.

    `history` is the one that `decide` returned with `decision`. The answer may be infinite.
    """
    spec, now = decision.spec, decision.time
    if decision.change or decision.outlook or decision.busy:
        return now
    moments = [decision.proposals_expire_at, next_expiry(history.changes, spec.up, spec.down, now)]
    if decision.largest is not None:
        # Each decision renews the last mark, so only earlier ones expire. The oldest is first.
        if len(history.troughs) > 1:
            moments.append(history.troughs[0].time + spec.up.window)
        if len(history.peaks) > 1 and not decision.is_blind:
            moments.append(history.peaks[0].time + spec.down.window)
    return max(now, min(moments) - _MARGIN)


def take_new_samples(decision: Decision, history: History, seen: Observation, now: float) -> bool:
    """Bring a decision up to date with new readings, if they ask for what the old ones did. If not, it is untouched.

    All else in `seen` must be as it was, and `now` must be before `repeats_until`.
    """
    spec = decision.spec
    # In each of these cases, a later stage looks at the readings or the pods itself.
    if spec.busy_pods or spec.forecast or decision.failing_pods or history.busy_wait.marked:
        return False
    if spec.min_replicas == 0 and not all(each.sample for each in decision.proposals):
        return False
    if decision.settled_by is not SettledBy.PROPOSALS or decision.largest is None or decision.failures:
        return False
    situation = Situation(spec, seen, history.changes, now)
    proposals, _ = propose(situation, {}, {})
    for old, new in zip(decision.proposals, proposals, strict=True):
        if new.failure or (new.replicas, new.basis) != (old.replicas, old.basis):
            return False
        if new.sample and (new.sample.tells_of_workers or new.sample.note != (old.sample and old.sample.note)):
            return False
    if decision.current > decision.bounds.floor.replicas and hold_for_failing_pods(decision.largest, situation):
        return False
    decision.time, decision.proposals, decision.proposals_expire_at = now, proposals, situation.expires_at
    decision.largest_proposal = max(proposals, key=lambda each: each.replicas or 0, default=None)
    return True


def repeated(decision: Decision, history: History, time: float) -> History:
    """The history as it would be had `decision` been made again at `time`, which is before `repeats_until`.

    Call this for the periods that were skipped, or else `decide` takes them for an outage.
    """
    peaks, troughs = history.peaks, history.troughs
    if decision.is_blind:
        peaks = paused(peaks, time - history.decided_at, time)
    if decision.largest is not None:
        peaks = (*peaks[:-1], Mark(peaks[-1].replicas, time))
        troughs = (*troughs[:-1], Mark(troughs[-1].replicas, time))
    return replace(history, decided_at=time, peaks=peaks, troughs=troughs)
