"""Polls metrics-server for the Autoscalers that are at rest, a namespace at a time.

Most polls find the samples unchanged, or new ones that ask for the same count. A reconcile would then only repeat
itself, so none is queued.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import ResourceMetric
from trimtab.cluster.clock import Clock
from trimtab.decide.observation import Failure, Reading
from trimtab.reconcilers.autoscaler.repeat import Repeat
from trimtab.reconcilers.cadence import Cadence
from trimtab.reconcilers.readings import Readings
from trimtab.runtime.work_queue import Key, WorkQueue
from trimtab.sources.fetch_plan import Want
from trimtab.sources.resource_metrics import PodUsage, Reply, ResourceMetrics


@dataclass(slots=True)
class Resting:
    readings: Readings
    repeat: Repeat
    want: Want
    # What the decision was made on: the digest of the samples, and what the caches held about its target.
    digest: int
    watched: object
    look_again: Callable[[], object]
    # The versions of the namespace's caches when that was last so. While they stand, there is no need to look.
    versions: object
    # On the event loop's clock.
    ends_at: float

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

    def add(self, key: Key, spec: AutoscalerSpec, resting: Resting, next_tick: float) -> None:
        group_key = Key(key.namespace, str(self.cadence.period(spec)))
        group = self._groups.get(group_key) or self._groups.setdefault(group_key, _Group(spec))
        group.members[key], self._group_of[key] = resting, group
        self.queue.add_at(group_key, next_tick)

    def forget(self, key: Key) -> None:
        if group := self._group_of.pop(key, None):
            del group.members[key]

    async def _poll(self, group_key: Key) -> None:
        group, loop = self._groups[group_key], asyncio.get_running_loop()
        # A standby's Autoscalers are all queued when it takes over.
        if not (group.members and self.leading()):
            for key in self._groups.pop(group_key).members:
                del self._group_of[key]
            return
        namespace, period, members = group_key.namespace, self.cadence.period(group.spec), list(group.members.items())
        self.queue.add_at(group_key, self.cadence.next_tick(namespace, group.spec, loop.time()))
        replies = await self.resources.read_all([resting.want for _, resting in members])

        now, loop_time, versions = self.clock.now(), loop.time(), self.versions(namespace)
        for (key, resting), reply in zip(members, replies, strict=True):
            if group.members.get(key) is not resting:
                continue
            repeat = resting.repeat
            digest = reply.digest if isinstance(reply, Reply) and resting.stands(versions, loop_time) else None
            if digest == resting.digest and repeat.extend(now, period):
                self.decisions += 1
                continue
            readings = _readings_of(reply, namespace, repeat.decision.spec)
            if digest is not None and repeat.extend(now, period, readings):
                self.decisions, resting.digest, told = self.decisions + 1, digest, self.value_listeners
            else:
                self.forget(key)
                resting.readings.offer(readings)
                told = self.listeners
            for listener in told:
                listener(key)


def _readings_of(reply: Reply | Failure, namespace: str, spec: AutoscalerSpec) -> list[Reading]:
    if isinstance(reply, Failure):
        return [reply] * len(spec.effective_metrics)
    return [PodUsage(reply, namespace, cast(ResourceMetric, metric.block)) for metric in spec.effective_metrics]
