"""A history to and from its stored form. What a successor reads back holds at least as long as the original."""

from datetime import UTC, datetime
from operator import attrgetter

from trimtab.api import INT32_MAX
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.reasons import ConditionType
from trimtab.api.status import (
    FORMAT,
    AutoscalerStatus,
    ScaleChange,
    StoredCap,
    StoredChange,
    StoredFailure,
    StoredHistory,
    StoredProposal,
)
from trimtab.decide.behavior import PastProposals, coarsened, paused
from trimtab.decide.draining import NO_HABITS, WorkHabits
from trimtab.decide.history import Change, History, PastProposal

STORED_PROPOSALS = 12
# A change to any field of a History is stored at once, except for these: they have rules below, or are not stored.
_COMPARED_APART = (
    "decided_at",
    "peaks",
    "troughs",
    "changes",
    "early_rises",
    "busy_wait",
    "habits",
    "queue_logs",
    "idle_since",
    "restored",
)
_other_fields = attrgetter(*(name for name in History._fields if name not in _COMPARED_APART))


class CorruptHistoryError(ValueError):
    """The stored history contradicts itself, or is of a format that this release does not know."""


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def store(history: History) -> StoredHistory:
    history = _up_to_its_last_entry(history)

    def proposals(past: PastProposals) -> tuple[StoredProposal, ...]:
        coarse = coarsened(past, STORED_PROPOSALS)
        return tuple(StoredProposal(replicas=each.replicas, time=moment(each.time)) for each in coarse)

    return StoredHistory(
        format=FORMAT,
        target_uid=history.target_uid,
        decided_at=moment(history.decided_at),
        acting=history.acting,
        after_override=history.after_override or None,
        scaled_to_zero=history.scaled_to_zero,
        cap=StoredCap(replicas=history.cap, allowance=history.allowance),
        peaks=proposals(history.peaks),
        troughs=proposals(history.troughs),
        changes=tuple(
            StoredChange(time=moment(c.time), from_replicas=c.before, delta=c.delta, certain=c.certain)
            for c in history.changes
        ),
        failures=tuple(StoredFailure(metric=key, since=moment(since)) for key, since in history.failing_since.items()),
        known_queues=tuple(sorted(history.known_queues)) or None,
        follows_idle=history.follows_idle or None,
        idle_since=None if history.idle_since is None else moment(history.idle_since),
        has_long_jobs=history.habits.has_long_jobs or None,
    )


def _up_to_its_last_entry(history: History) -> History:
    """A restart, or another writer's change, adds entries before the next decision. That time was not observed."""
    times = [each.time for each in (*history.peaks, *history.troughs)] + [change.time for change in history.changes]
    latest = max(times, default=0.0)
    if (gap := latest - history.decided_at) <= 0:
        return history
    return history._replace(
        decided_at=latest,
        peaks=paused(history.peaks, gap, latest),
        troughs=paused(history.troughs, gap, latest),
        idle_since=history.idle_since and history.idle_since + gap,
    )


def restore(stored: StoredHistory, now: float) -> History:
    _check(stored)
    # A history from the future was written by a clock ahead of ours. Its ages still hold.
    ahead = max(0.0, stored.decided_at.timestamp() - now)

    def past(proposals: tuple[StoredProposal, ...]) -> PastProposals:
        # The last proposal may have been repeated, unrecorded, until a moment ago.
        earlier = (PastProposal(proposal.replicas, proposal.time.timestamp()) for proposal in proposals[:-1])
        return (*earlier, PastProposal(proposals[-1].replicas, now + ahead))

    return History(
        target_uid=stored.target_uid,
        decided_at=stored.decided_at.timestamp(),
        cap=stored.cap.replicas,
        allowance=stored.cap.allowance,
        acting=stored.acting,
        after_override=bool(stored.after_override),
        peaks=past(stored.peaks),
        troughs=past(stored.troughs),
        changes=tuple(Change(c.time.timestamp(), c.from_replicas, c.delta, c.certain) for c in stored.changes),
        scaled_to_zero=stored.scaled_to_zero,
        failing_since={failure.metric: failure.since.timestamp() for failure in stored.failures},
        known_queues=frozenset(stored.known_queues or ()),
        follows_idle=bool(stored.follows_idle),
        idle_since=stored.idle_since.timestamp() if stored.idle_since else None,
        habits=WorkHabits(long_job_at=now + ahead) if stored.has_long_jobs else NO_HABITS,
        restored=True,
    ).shifted(-ahead)


def with_unrecorded_rise(history: History, before: int, after: int, now: float) -> History:
    """Count a rise as made just now. It was made no later, so the count moves no sooner than it would have."""
    peaks = (*(each for each in history.peaks if each.replicas > after), PastProposal(after, now))
    return history._replace(peaks=peaks).with_change(Change(now, before, after - before, certain=False))


def salvage(status: AutoscalerStatus, spec: AutoscalerSpec, target_uid: str, now: float) -> History:
    """A cautious history from the rest of the status, for when the stored one is lost. Both windows start afresh."""
    changes = tuple(
        Change(min(c.time.timestamp(), now), c.from_replicas, c.to_replicas - c.from_replicas, certain=False)
        for c in status.recent_changes or ()
    )
    zero_is_ours = any(c.type == ConditionType.SCALED_TO_ZERO and c.status == "True" for c in status.conditions or ())
    # A count above the cap may have been on its way down from a schedule's.
    allowance = INT32_MAX if spec.schedules else 0
    return History(target_uid, now, cap=0, allowance=allowance, changes=changes, scaled_to_zero=zero_is_ours)


def unreported_change(status: AutoscalerStatus, target_uid: str, replicas: int) -> ScaleChange | None:
    """The change that the status announces and the target shows, if its writer ended before it could list it."""
    history, decision = status.history, status.decision
    if not (history and history.changes and decision and history.target_uid == target_uid):
        return None
    intent = history.changes[-1]
    counts = (intent.from_replicas, intent.from_replicas + intent.delta)
    if intent.certain or intent.time != history.decided_at or counts != (status.current_replicas, replicas):
        return None
    # Listed times are rounded to milliseconds.
    if any(abs((each.time - intent.time).total_seconds()) < 0.001 for each in status.recent_changes or ()):
        return None
    return ScaleChange(time=intent.time, from_replicas=counts[0], to_replicas=replicas, message=decision.summary)


def _check(stored: StoredHistory) -> None:
    if stored.format != FORMAT:
        raise CorruptHistoryError(f"its format is {stored.format}, and this release knows {FORMAT}")
    for name, proposals, falling in (("peaks", stored.peaks, True), ("troughs", stored.troughs, False)):
        counts, times = [each.replicas for each in proposals], [each.time for each in proposals]
        if not counts or counts != sorted(set(counts), reverse=falling) or times != sorted(times):
            raise CorruptHistoryError(f"its {name} are missing or out of order")
    if any(change.delta == 0 or change.from_replicas + change.delta < 0 for change in stored.changes if change.certain):
        raise CorruptHistoryError("it has a change that cannot have happened")
    times = [each.time for each in (*stored.peaks, *stored.troughs)] + [change.time for change in stored.changes]
    if max(times + [failure.since for failure in stored.failures]) > stored.decided_at:
        raise CorruptHistoryError("it has entries later than its own time")


def _idle_seconds(history: History) -> float:
    return 0.0 if history.idle_since is None else history.decided_at - history.idle_since


def stored_is_enough(stored: History, live: History, spec: AutoscalerSpec, current: int) -> bool:
    """Whether a successor that read `stored` would hold as long as we would. If not, the status must be rewritten."""
    if min(live.peaks[-1].replicas, current) > stored.peaks[-1].replicas and spec.down.window > 0:
        return False
    if max(live.troughs[-1].replicas, current) < stored.troughs[-1].replicas and spec.up.window > 0:
        return False
    if _idle_seconds(live) < _idle_seconds(stored) - 1:
        return False
    if live.habits.has_long_jobs != stored.habits.has_long_jobs:
        return False
    return live.changes[-1:] in ((), stored.changes[-1:]) and _other_fields(live) == _other_fields(stored)
