"""Polls for the Autoscalers that are at rest, a namespace at a time.

Most polls find the samples unchanged, or new ones that ask for the same count. A reconcile would then only repeat
itself, so none is queued.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import ResourceMetric
from trimtab.concurrency.work_queue import Key, WorkQueue
from trimtab.decide.core import carry_on, decide
from trimtab.decide.decision import Decision
from trimtab.decide.history import History
from trimtab.decide.observation import Failure, Observation, Reading
from trimtab.decide.storage import envelope_covers
from trimtab.kube.clock import Clock
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.readings import Readings
from trimtab.sources.metrics_apis.fetch_plan import PodSelection
from trimtab.sources.metrics_apis.resource_metrics import PodUsage, Reply, ResourceMetrics


@dataclass(slots=True)
class Repeat:
    decision: Decision
    history: History
    # What it was decided on, with digests in place of replies from metrics-server, which are far larger.
    seen: Observation
    last_at: float

    @classmethod
    def of(cls, decision: Decision, history: History, seen: Observation) -> "Repeat | None":
        return cls(decision, history, _digested(seen), decision.time) if decision.holds_until > decision.time else None

    @property
    def until(self) -> float:
        return self.decision.holds_until

    def is_about(self, seen: Observation) -> bool:
        return _digested(seen) == self.seen

    def extend(self, now: float, period: float, new_samples: Sequence[Reading] = ()) -> bool:
        """Count a period as decided, unless time alone, or the new samples, could have changed the decision."""
        if now >= self.until or not 0 <= now - self.last_at <= 2 * period:
            return False
        if new_samples:
            seen = self.seen._replace(readings=new_samples)
            old, before = self.decision, self.caught_up(self.history)
            new, history = decide(old.spec, seen, before, now, period)
            if (
                new.holds_until <= now
                or new.news != old.news
                or not envelope_covers(before, history, old.spec, old.current)
            ):
                return False
            self.decision, self.history, self.seen = new, history, _digested(seen)
        self.last_at = now
        return True

    def caught_up(self, history: History) -> History:
        return carry_on(self.decision, history, self.last_at)


def _digested(seen: Observation) -> Observation:
    digests: list[Any] = [reading.digest if type(reading) is PodUsage else reading for reading in seen.readings]
    return seen._replace(readings=digests)


@dataclass(slots=True)
class Resting:
    readings: Readings
    repeat: Repeat
    # Its pods' share of the namespace's samples, or else how to read its one metric.
    source: PodSelection | Callable[[], Awaitable[Reading]]
    # What the decision was made on: the digest of those samples, and what the caches held about its target.
    digest: int | None
    watched: object
    look_again: Callable[[], object]
    # The versions of the namespace's caches when that was last so. While they stand, there is no need to look.
    versions: object
    # On the event loop's clock.
    ends_at: float
    read: asyncio.Future[Reading] | None = None

    def stands(self, versions: object, now: float) -> bool:
        if versions != self.versions:
            if self.look_again() != self.watched:
                return False
            self.versions = versions
        return now < self.ends_at


@dataclass(slots=True)
class _Group:
    """The resting Autoscalers of one namespace and period. `spec` is any one's."""

    spec: AutoscalerSpec
    members: dict[Key, Resting] = field(default_factory=dict)


@dataclass
class Poller:
    resources: ResourceMetrics
    cadence: Cadence
    clock: Clock
    leading: Callable[[], bool]
    # Changes with anything in a namespace that a decision sees.
    versions: Callable[[str], object]

    def __post_init__(self) -> None:
        self.queue = WorkQueue(self._poll)
        # Told of an Autoscaler that has to be reconciled.
        self.listeners: list[Callable[[Key], None]] = []
        # Told of one whose decision stands, with new values.
        self.value_listeners: list[Callable[[Key], None]] = []
        self.decisions = 0
        self._groups: dict[Key, _Group] = {}
        self._group_of: dict[Key, _Group] = {}
        self._loop = asyncio.get_running_loop()

    def add(self, key: Key, spec: AutoscalerSpec, resting: Resting, next_tick: float) -> None:
        # Those that read metrics-server follow its rhythm, so their ticks differ.
        group_key = Key(key.namespace, f"{self.cadence.period(spec)} {isinstance(resting.source, PodSelection)}")
        group = self._groups.get(group_key) or self._groups.setdefault(group_key, _Group(spec))
        group.members[key], self._group_of[key] = resting, group
        self.queue.add_at(group_key, next_tick)

    def forget(self, key: Key) -> None:
        if group := self._group_of.pop(key, None):
            resting = group.members.pop(key)
            if resting.read:
                resting.readings.adopt(resting.read)

    async def _poll(self, group_key: Key) -> None:
        group = self._groups[group_key]
        # A standby's Autoscalers are all queued when it takes over.
        if not (group.members and self.leading()):
            for key in self._groups.pop(group_key).members:
                del self._group_of[key]
            return
        namespace, period, began = group_key.namespace, self.cadence.period(group.spec), self._loop.time()
        self.queue.add_at(group_key, self.cadence.next_tick(namespace, group.spec, began))
        by_usage = []
        for key, resting in list(group.members.items()):
            if isinstance(resting.source, PodSelection):
                by_usage.append((key, resting, resting.source))
            elif not resting.read:
                resting.read = asyncio.ensure_future(resting.source())
                resting.read.add_done_callback(partial(self._take_answer, key, resting, period, began))
        if by_usage:
            replies = await self.resources.read_all([want for _, _, want in by_usage])
            self._take_replies(namespace, [member[:2] for member in by_usage], replies, period)

    def _take_replies(
        self, namespace: str, members: list[tuple[Key, Resting]], replies: list[Reply | Failure], period: int
    ) -> None:
        now, loop_time, versions = self.clock.now(), self._loop.time(), self.versions(namespace)
        for (key, resting), reply in zip(members, replies, strict=True):
            if not self._is_resting(key, resting):
                continue
            digest = reply.digest if isinstance(reply, Reply) and resting.stands(versions, loop_time) else None
            if digest == resting.digest and resting.repeat.extend(now, period):
                self.decisions += 1
                continue
            readings, resting.digest = _readings_of(reply, namespace, resting.repeat.decision.spec), digest
            stands = digest is not None and resting.repeat.extend(now, period, readings)
            self._conclude(key, resting, readings, 0.0, stands=stands)

    def _take_answer(
        self, key: Key, resting: Resting, period: int, began: float, read: asyncio.Future[Reading]
    ) -> None:
        resting.read, has_answer = None, not (read.cancelled() or read.exception())
        if self._is_resting(key, resting):
            readings, now = [read.result()] if has_answer else [], self._loop.time()
            stands = has_answer and resting.stands(self.versions(key.namespace), now)
            stands = stands and resting.repeat.extend(self.clock.now(), period + now - began, readings)
            self._conclude(key, resting, readings, now - began, stands=stands)

    def _is_resting(self, key: Key, resting: Resting) -> bool:
        return key in self._group_of and self._group_of[key].members[key] is resting

    def _conclude(self, key: Key, resting: Resting, readings: list[Reading], delay: float, *, stands: bool) -> None:
        if stands:
            self.decisions += 1
        else:
            self.forget(key)
            if readings:
                resting.readings.offer(readings, delay)
        for listener in self.value_listeners if stands else self.listeners:
            listener(key)


def _readings_of(reply: Reply | Failure, namespace: str, spec: AutoscalerSpec) -> list[Reading]:
    if isinstance(reply, Failure):
        return [reply] * len(spec.effective_metrics)
    return [PodUsage(reply, namespace, cast(ResourceMetric, metric.block)) for metric in spec.effective_metrics]
