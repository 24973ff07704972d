"""What one Autoscaler has to say in its status, and what that status says already."""

import asyncio
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from trimtab.api.reasons import Reason
from trimtab.api.scale import Scale
from trimtab.api.status import ScaleChange
from trimtab.autoscaler.observer import NO_PODS, TargetPods
from trimtab.autoscaler.outcome import Outcome
from trimtab.autoscaler.shortfall import PodCount, Shortfall
from trimtab.autoscaler.status import RECENT_CHANGES, render
from trimtab.autoscaler.store import Autoscaler, AutoscalerStore, status_of
from trimtab.decide.decision import Decision
from trimtab.decide.history import History
from trimtab.decide.storage import moment, stored_is_enough
from trimtab.kube.cache import NotReadyError
from trimtab.kube.clock import Clock
from trimtab.runtime.conditions import Problem
from trimtab.runtime.status_writer import Staleness

# A metric that has moved by less than this share of its target, the HPA's default tolerance, has hardly moved.
_SLIGHT = 0.1


class WrittenStatus(NamedTuple):
    """What a status was rendered from."""

    # The digest stands in for news that another process wrote.
    news: tuple[object, ...] | str | None = None
    values: int | None = None
    history: History | None = None
    time: float = 0.0
    # Whether it says that replicas are missing.
    is_short: bool = False
    # Each metric's value over its target, and the hash of all values but the metrics'.
    ratios: tuple[float | None, ...] = ()
    circumstances: int | None = None


def staleness(written: WrittenStatus, outcome: Outcome) -> Staleness:
    if written.news != news_of(outcome):
        return Staleness.NEWS
    if written.is_short and outcome.shortfall is None:
        return Staleness.NEWS
    decision, history = outcome.decision, outcome.history_to_store
    if decision and history:
        if not (written.history and stored_is_enough(written.history, history, decision.spec, decision.current)):
            return Staleness.NEWS
        # A running window saves its progress, so that frequent restarts cannot hold it for ever.
        if history.has_running_window and history.decided_at != written.history.decided_at:
            return Staleness.VALUES
    if written.values == values(outcome):
        return Staleness.CURRENT
    is_slight = written.circumstances == circumstances(outcome) and _are_near(written.ratios, ratios(outcome))
    return Staleness.SLIGHT if is_slight else Staleness.VALUES


def _are_near(written: Sequence[float | None], ratios: Sequence[float | None]) -> bool:
    for before, after in zip_longest(written, ratios, fillvalue=math.inf):
        if before != after and (before is None or after is None or not abs(after - before) < _SLIGHT * max(before, 1)):
            return False
    return True


def news_of(outcome: Outcome) -> tuple[object, ...]:
    """The part of an outcome that a status must never be behind on."""
    head = (outcome.generation, outcome.problem and outcome.problem.reason, outcome.rescaled, outcome.intents)
    decision, agreement = outcome.decision, outcome.agreement
    if decision is None:
        return head
    return (
        *head,
        decision.news,
        outcome.forecast and outcome.forecast.news,
        agreement and (agreement.hpa, agreement.changes, agreement.disagreements),
        *((outcome.shortfall.reason,) if outcome.shortfall and outcome.shortfall.is_urgent else ()),
        *((len(outcome.draining),) if outcome.draining else ()),
    )


def values(outcome: Outcome) -> int:
    proposals = outcome.decision.proposals if outcome.decision else ()
    read = ((each.amount, each.utilization, each.replicas, each.sample and each.sample.parts) for each in proposals)
    return hash((circumstances(outcome), *read))


def circumstances(outcome: Outcome) -> int:
    busy = outcome.decision and outcome.decision.busy
    pods = busy and (*busy.busy, *busy.doubtful, *busy.overdue, busy.look_again)
    failures = (each.failure for each in outcome.decision.proposals) if outcome.decision else ()
    return hash((outcome.problem, pods, outcome.agreement, outcome.forecast, outcome.shortfall, *failures))


def ratios(outcome: Outcome) -> tuple[float | None, ...]:
    return tuple([each.ratio for each in outcome.decision.proposals]) if outcome.decision else ()


def digest(news: tuple[object, ...]) -> str:
    """The same in every process, unlike `hash`."""
    return f"{zlib.crc32(repr(news).encode()):08x}"


class Report:
    __slots__ = (
        "_autoscalers",
        "_checked_status",
        "_clock",
        "_key",
        "_our_histories",
        "_uid",
        "_unlisted",
        "_writing",
        "_written",
        "changes_made",
        "concluded",
        "counted",
        "inherited_count",
        "last_decision",
        "outcome",
        "pod_count",
        "shortfall",
    )

    def __init__(
        self,
        autoscalers: AutoscalerStore,
        clock: Clock,
        autoscaler: Autoscaler,
        changes_made: Counter[str] | None = None,
    ) -> None:
        """Starts from the status as it is found."""
        self._autoscalers, self._clock, self._key, self._uid = autoscalers, clock, autoscaler.key, autoscaler.uid
        status = status_of(autoscaler)
        # What the status is rendered from. While a change is being made, it is ahead of the last reconcile's.
        self.outcome: Outcome | None = None
        self.concluded: Outcome | None = None
        self.last_decision: Decision | None = None
        # By direction.
        self.changes_made: Counter[str] = changes_made or Counter()
        # The pods that were counted.
        self.counted: TargetPods = NO_PODS
        self.pod_count: PodCount | None = None
        self.shortfall: Shortfall | None = None
        # A successor does not start counting the time for which pods have been missing afresh.
        self.inherited_count: PodCount | None = None
        if (pods := status.pods) and pods.existing < pods.wanted:
            self.inherited_count = PodCount(
                pods.wanted, pods.existing, pods.ready, missing_since=pods.since.timestamp()
            )
        decided_at = status.decision.time.timestamp() if status.decision else 0.0
        self._written = WrittenStatus(status.digest, time=decided_at, is_short=pods is not None)
        self._unlisted: tuple[ScaleChange, ...] = ()
        self._checked_status = autoscaler.status_json
        # The history that we found or last wrote, and any that we have sent since with no reply.
        self._our_histories: tuple[int, ...] = (_history_hash(_history_in(autoscaler)),)
        self._writing = asyncio.Lock()

    @property
    def written(self) -> WrittenStatus:
        return self._written

    @property
    def staleness(self) -> Staleness:
        if self.outcome is None:
            return Staleness.CURRENT
        # A predecessor's digest is slow to compare with, so it gives way to the news that it stands for.
        if isinstance(self._written.news, str) and self._written.news == digest(news := news_of(self.outcome)):
            self._written = self._written._replace(news=news)
        found = Staleness.NEWS if self._unlisted else staleness(self._written, self.outcome)
        # The next decision finds the new count, which is news again.
        return Staleness.INTERIM if found is Staleness.NEWS and self.outcome.rescaled else found

    @property
    def staleness_of_values(self) -> Staleness:
        """A quick guess at `staleness`, just after `restate`."""
        outcome = self.concluded
        assert outcome and outcome.history
        is_slight = not outcome.history.has_running_window and _are_near(self._written.ratios, ratios(outcome))
        return Staleness.SLIGHT if is_slight else Staleness.VALUES

    @property
    def written_at(self) -> float:
        # A shortfall that is not urgent keeps to the budget for refreshes, but goes first.
        return 0.0 if self.shortfall and not self._written.is_short else self._written.time

    def distrust_status(self) -> None:
        """Someone else has written the status, so it may say anything."""
        self._written = self._written._replace(news=None)

    def is_overwritten(self, autoscaler: Autoscaler) -> bool:
        """Whether someone else has written the history, as another leader or shard does."""
        if autoscaler.status_json is not self._checked_status:
            if _history_hash(_history_in(autoscaler)) not in self._our_histories:
                return True
            self._checked_status = autoscaler.status_json
        return False

    @property
    def standing_refusal(self) -> Problem | None:
        """A status that announces another try keeps saying that the last one failed."""
        problem = self.concluded and self.concluded.problem
        return problem if problem and problem.reason is Reason.FAILED_UPDATE_SCALE else None

    def has_history_of(self, scale: Scale) -> bool:
        history = self._written.history
        return history is not None and history.target_uid == scale.uid

    def announce(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.note_shortfall(self.shortfall)

    def conclude(self, outcome: Outcome) -> None:
        self.outcome = self.concluded = outcome
        self.note_shortfall(self.shortfall)
        self.last_decision = outcome.decision or self.last_decision

    def restate(self, decision: Decision, history: History) -> None:
        """For a decision that differs from the last in its values alone."""
        assert self.concluded
        self.concluded.decision, self.concluded.history, self.last_decision = decision, history, decision

    def note_pod_count(self, counted: TargetPods, pod_count: PodCount | None) -> None:
        self.counted, self.pod_count, self.inherited_count = counted, pod_count, None

    def note_shortfall(self, shortfall: Shortfall | None) -> None:
        self.shortfall = shortfall
        for outcome in (self.outcome, self.concluded):
            # Without a decision, the target may not even exist.
            if outcome and outcome.decision:
                outcome.shortfall = shortfall

    def note_stored_history(self, history: History | None) -> None:
        """Say what a successor would restore from the status as it is. None if that would be of no use."""
        self._written = self._written._replace(history=history)

    def add_change(self, time: float, before: int, after: int, why: str) -> None:
        self.changes_made["up" if after > before else "down"] += 1
        made = ScaleChange(time=moment(round(time, 3)), from_replicas=before, to_replicas=after, message=why)
        self._unlisted = (*self._unlisted[-RECENT_CHANGES:], made)

    async def write(self) -> None:
        """Write the latest outcome, over the version of the Autoscaler that it is about and no other."""
        async with self._writing:
            autoscaler, outcome, listed = self._autoscalers.get_ours(self._key), self.outcome, self._unlisted
            now = self._clock.now()
            assert outcome
            if not (autoscaler and autoscaler.uid == self._uid) or self.is_overwritten(autoscaler):
                raise NotReadyError
            if autoscaler.generation != outcome.generation:
                raise NotReadyError
            if self.staleness is Staleness.CURRENT:
                return
            # The outcome can change while the write is under way.
            news, history = news_of(outcome), outcome.history_to_store or self._written.history
            is_short = outcome.shortfall is not None
            after = WrittenStatus(
                news, values(outcome), history, now, is_short, ratios(outcome), circumstances(outcome)
            )
            requests = self.pod_count.requests if self.pod_count else None
            status = render(autoscaler, outcome, listed, requests, digest(news), now).to_json()
            before, history_hash = self._written, _history_hash(status.get("history"))
            self._our_histories = (self._our_histories[0], *self._our_histories[1:][-8:], history_hash)
            # Until the reply comes, the status may be the old one or the new.
            self._written = WrittenStatus(history=before.history, time=before.time, is_short=before.is_short)
            await self._autoscalers.write_status(autoscaler, status)
            self._our_histories = (history_hash,)
            self._written = after
            self._unlisted = tuple(change for change in self._unlisted if change not in listed)


class _WithHistory(msgspec.Struct):
    history: object = None


def _history_in(autoscaler: Autoscaler) -> object:
    return msgspec.json.decode(autoscaler.status_json, type=_WithHistory).history


def _history_hash(history: object) -> int:
    return hash(msgspec.json.encode(history, order="sorted"))
