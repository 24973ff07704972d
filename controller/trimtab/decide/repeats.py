"""Lets a caller skip the decisions that would only repeat the last one."""

from dataclasses import replace

from trimtab.decide import windows
from trimtab.decide.decision import Decision
from trimtab.decide.history import History, Mark
from trimtab.decide.rates import next_expiry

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


def repeated(decision: Decision, history: History, time: float) -> History:
    """The history as it would be had `decision` been made again at `time`, which is before `repeats_until`.

    Call this for the periods that were skipped, or else `decide` takes them for an outage.
    """
    peaks, troughs = history.peaks, history.troughs
    if decision.is_blind:
        peaks = windows.paused(peaks, time - history.decided_at, time)
    if decision.largest is not None:
        peaks = (*peaks[:-1], Mark(peaks[-1].replicas, time))
        troughs = (*troughs[:-1], Mark(troughs[-1].replicas, time))
    return replace(history, decided_at=time, peaks=peaks, troughs=troughs)
