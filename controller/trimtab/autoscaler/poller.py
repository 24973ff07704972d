"""Polls for the Autoscalers that are at rest, a namespace at a time.

Most polls find the samples unchanged, or new ones that ask for the same count. A reconcile would then change nothing,
so none is queued. In any doubt the rest ends, and the reconciler decides again.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import ResourceMetric
from trimtab.api.pod import Pod
from trimtab.autoscaler.state import AutoscalerState
from trimtab.concurrency.work_queue import Key
from trimtab.decide.core import carry_on, decide
from trimtab.decide.decision import Decision
from trimtab.decide.history import History
from trimtab.decide.observation import Failure, Observation, Reading, Sample
from trimtab.decide.storage import stored_is_enough
from trimtab.runtime.cadence import Cadence, Periodic
from trimtab.runtime.conditions import Problem
from trimtab.runtime.control_loop import ControlLoop, Due, Reconciler, Runtime
from trimtab.runtime.status_writer import Staleness
from trimtab.sources.metrics_apis.fetch_plan import PodSelection
from trimtab.sources.metrics_apis.resource_metrics import PodMetricsReply, PodUsage, ResourceMetrics

# A read that takes longer is left to the reconciler, whose loop reports what stays undecided.
_LONGEST_READ = 15
# Nothing announces a watch that has gone quiet.
_WATCHES_CHECKED_EVERY = 60
# A write needs several turns of the event loop, so a scale-up is only as quick as those are short.
_TAKEN_TOGETHER = 200


def may_rest(decision: Decision) -> bool:
    """Whether it leaves a reconcile nothing to write, count, compare with the HPA, or teach a forecast."""
    spec = decision.spec
    return not (decision.change or decision.busy or decision.failures or spec.mode == "Shadow" or spec.forecast)


@dataclass(slots=True)
class Resting:
    """An Autoscaler of which nothing is changing but its readings and the time."""

    state: AutoscalerState
    decision: Decision
    # What it was decided on, less the readings.
    seen: Observation
    # Its pods' share of the namespace's samples, or else how to read its one metric.
    source: PodSelection | Callable[[], Awaitable[Reading]]
    # What tells whether the readings are the same: the digest of those samples, or the one reading itself.
    readings_were: object
    # What the caches held about its target.
    watched: object
    # Given true, it also raises if a cache is out of date.
    look_again: Callable[[bool], object]
    # The versions of the namespace's caches when that was last so. While they stand, there is no need to look.
    versions: object
    # These two are on the event loop's clock.
    ends_at: float
    checked_at: float
    # On the cluster's clock.
    polled_at: float
    read: asyncio.Future[Reading] | None = None
    # The digest of the whole reply that its samples last came in.
    reply_was: int | None = None

    @property
    def history(self) -> History:
        """As if each poll had been a decision."""
        assert self.state.memory.history
        return carry_on(self.decision, self.state.memory.history, self.polled_at)

    def sees_the_same(self, versions: object, time: float) -> bool:
        checks = time - self.checked_at >= _WATCHES_CHECKED_EVERY
        if checks or versions != self.versions:
            if self.look_again(checks) != self.watched:
                return False
            self.versions, self.checked_at = versions, time if checks else self.checked_at
        return True

    def digest_in(self, reply: PodMetricsReply, namespace: str) -> object:
        if reply.digest == self.reply_was:
            return self.readings_were
        self.reply_was = reply.digest
        return reply.digest_for(namespace, cast("Sequence[Pod]", self.seen.pods))

    def take_readings(self, readings: Sequence[Reading], now: float, period: float) -> bool:
        """Keep the decision that new readings give, unless there is more to it than new values."""
        old, before = self.decision, self.history
        new, history = decide(old.spec, self.seen._replace(readings=readings), before, now, period)
        if new.acts_at != old.acts_at or new.news != old.news or not may_rest(new):
            return False
        if not stored_is_enough(before, history, old.spec, old.current):
            return False
        self.decision, self.state.memory = new, self.state.memory._replace(history=history)
        self.state.report.restate(new, history)
        return True


@dataclass(slots=True)
class _Group:
    """The resting Autoscalers of one namespace and period. `spec` is any one's."""

    spec: Periodic
    members: dict[Key, Resting] = field(default_factory=dict)


class Poller(Reconciler):
    """Its keys are those of the groups. `versions` changes with anything in a namespace that a decision sees."""

    kind = "Poll"

    def __init__(
        self, runtime: Runtime, resources: ResourceMetrics, cadence: Cadence, versions: Callable[[str], object]
    ) -> None:
        self._resources, self._cadence, self._clock, self.versions = resources, cadence, runtime.clock, versions
        self._loop, self._time = ControlLoop(runtime, self), asyncio.get_running_loop().time
        # Told of an Autoscaler that has to be reconciled, and of one whose decision stands with new values.
        self.on_wake: Callable[[Key], None]
        self.on_new_values: Callable[[Key, Staleness], None]
        self.decisions = 0
        self._one_part_a_turn = asyncio.Lock()
        self._groups: dict[Key, _Group] = {}
        self._group_of: dict[Key, Key] = {}

    def begin_rest(self, key: Key, resting: Resting, next_tick: float) -> None:
        spec = self._cadence.pace_after(resting.decision)
        # Those that read metrics-server follow its rhythm, so their ticks differ.
        group_key = Key(key.namespace, f"{self._cadence.period(spec)} {isinstance(resting.source, PodSelection)}")
        group = self._groups.get(group_key) or self._groups.setdefault(group_key, _Group(spec))
        group.members[key], self._group_of[key] = resting, group_key
        self._loop.add_at(group_key, next_tick)

    def end_rest(self, key: Key) -> None:
        if group_key := self._group_of.pop(key, None):
            members = self._groups[group_key].members
            resting = members.pop(key)
            if not members:
                del self._groups[group_key]
            state = resting.state
            state.memory = state.memory._replace(history=resting.history)
            if resting.read and state.readings:
                state.readings.adopt(resting.read)

    def overdue(self, key: Key) -> float:
        group_key = self._group_of.get(key)
        return self._loop.overdue(group_key) if group_key else 0.0

    def keys(self) -> Collection[Key]:
        return self._groups

    def has(self, key: Key) -> bool:
        return key in self._groups

    async def reconcile(self, key: Key) -> Due:
        group, began = self._groups[key], self._time()
        period, next_tick = self._cadence.period(group.spec), self._cadence.next_tick(key.namespace, group.spec, began)
        by_usage = []
        for member, resting in list(group.members.items()):
            if isinstance(resting.source, PodSelection):
                by_usage.append((member, resting, resting.source))
            elif not resting.read:
                resting.read = asyncio.ensure_future(resting.source())
                resting.read.add_done_callback(partial(self._take_answer, member, resting, period, began))
            elif self._clock.now() - resting.polled_at > period + _LONGEST_READ:
                self._wake(member)
        replies = await self._resources.read_all([selection for _, _, selection in by_usage]) if by_usage else []
        for first in range(0, len(replies), _TAKEN_TOGETHER):
            async with self._one_part_a_turn:
                part, versions = slice(first, first + _TAKEN_TOGETHER), self.versions(key.namespace)
                for (member, resting, _), reply in zip(by_usage[part], replies[part], strict=True):
                    digest = resting.digest_in(reply, key.namespace) if isinstance(reply, PodMetricsReply) else None
                    readings = partial(_readings_of, reply, key.namespace, resting.decision.spec)
                    self._take(member, resting, digest, readings, versions, period, 0.0)
                await asyncio.sleep(0)
        return Due(next_tick)

    def fail(self, key: Key, problem: Problem) -> Due:
        for member in list(self._groups[key].members):
            self._wake(member)
        return Due(self._time())

    def _take_answer(
        self, key: Key, resting: Resting, period: int, began: float, read: asyncio.Future[Reading]
    ) -> None:
        resting.read, answer = None, None if read.cancelled() or read.exception() else read.result()
        readings = [] if answer is None else [answer]
        self._take(key, resting, answer, lambda: readings, self.versions(key.namespace), period, self._time() - began)

    def _take(
        self,
        key: Key,
        resting: Resting,
        readings_are: object,
        readings: Callable[[], list[Reading]],
        versions: object,
        period: float,
        delay: float,
    ) -> None:
        """`readings_are` is None where the read has failed."""
        if key not in self._group_of or self._groups[self._group_of[key]].members[key] is not resting:
            return None
        now, time = self._clock.now(), self._time()
        # After a gap it is for `decide` to say what was not observed.
        holds_until = min(resting.decision.holds_until, resting.polled_at + 2 * (period + delay))
        holds = now < holds_until and _tell_the_same(resting.readings_were, readings_are)
        try:
            stands = (
                readings_are is not None
                and now < resting.decision.acts_at
                and time < resting.ends_at
                and resting.state.clock_offset == self._clock.offset
                and resting.sees_the_same(versions, time)
                and (holds or resting.take_readings(readings(), now, period + delay))
            )
        except Exception:  # the reconcile will meet it too, and report it on the Autoscaler
            return self._wake(key)
        if not stands:
            self._wake(key)
            if resting.state.readings and (answers := readings()):
                resting.state.readings.offer(answers, delay)
            return None
        resting.readings_were, resting.polled_at = readings_are, now
        self.decisions += 1
        return None if holds else self.on_new_values(key, resting.state.report.staleness_of_values)

    def _wake(self, key: Key) -> None:
        self.on_wake(key)
        self.end_rest(key)


def _tell_the_same(before: object, after: object) -> bool:
    """Most sources stamp each answer with the present, whether or not the value has changed."""
    if type(before) is Sample and type(after) is Sample and after.time > before.time:
        return after.amount == before.amount and after._replace(time=before.time) == before
    return after == before


def _readings_of(reply: PodMetricsReply | Failure, namespace: str, spec: AutoscalerSpec) -> list[Reading]:
    if isinstance(reply, Failure):
        return [reply] * len(spec.effective_metrics)
    return [PodUsage(reply, namespace, cast(ResourceMetric, metric.block)) for metric in spec.effective_metrics]
