"""Reads any metric of a spec."""

import asyncio
from collections.abc import Awaitable
from functools import partial

from trimtab.api.kinds import KINDS
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.metrics import (
    PER_POD_TYPES,
    CronMetric,
    ExternalMetric,
    FormulaMetric,
    MetricSpec,
    ObjectMetric,
    PerPodFormula,
    PodCountMetric,
    PodsMetric,
    ResourceMetric,
)
from trimtab.concurrency.budgets import charged_to, metered
from trimtab.decide.observation import DEFAULT_MAX_AGE, Reading, Sample
from trimtab.decide.schedules import ScheduleError, cron_window_at
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.pods import Pods
from trimtab.sources.interface import Requester as Requester
from trimtab.sources.languages.formula import read_formula, read_per_pod_formula
from trimtab.sources.metric_sources.registry import MetricSources
from trimtab.sources.metrics_apis.adapter_metrics import AdapterMetrics
from trimtab.sources.metrics_apis.resource_metrics import ResourceMetrics
from trimtab.sources.replies import ReadError


class Readers:
    def __init__(
        self, resources: ResourceMetrics, adapters: AdapterMetrics, sources: MetricSources, pods: Pods
    ) -> None:
        self._resources, self._adapters, self._sources, self._pods = resources, adapters, sources, pods
        self._cached: dict[tuple[str, str, str], Sample] = {}

    def read(self, requester: Requester, metric: MetricSpec) -> Awaitable[Reading]:
        """A metric that cannot be read gives a Failure. Awaiting raises NotReadyError while a cache is not synced.

        Where it can, this returns a plain future, which spares a fleet a task for each read.
        """
        if not requester.selector and metric.type in PER_POD_TYPES:
            return _settled({})
        if requester.selector and isinstance(metric.block, ResourceMetric):
            return self._resources.read(requester.namespace, metric.block, requester.selector, len(requester.pods))
        if metric.type not in KINDS or getattr(metric.block, "cache_seconds", None):
            return self._read(requester, metric)
        try:
            return self._sources.read(requester, metric.type, metric.block)
        except ReadError as error:
            return _settled(error.failure)
        except NotReadyError as error:
            return _settled(error)

    async def _read(self, requester: Requester, metric: MetricSpec) -> Reading:
        namespace, selector, block = requester.namespace, requester.selector, metric.block
        try:
            if isinstance(block, ObjectMetric):
                return await self._adapters.read_object(namespace, block)
            if isinstance(block, ExternalMetric):
                return await self._adapters.read_external(namespace, block)
            if isinstance(block, PerPodFormula):
                with charged_to(namespace):
                    return await read_per_pod_formula(block.formula, partial(self.read, requester))
            if isinstance(block, FormulaMetric):
                with charged_to(namespace):
                    return await read_formula(block, partial(self.read, requester), self._sources.clock.now())
            if isinstance(block, CronMetric):
                return await _read_cron(namespace, block, self._sources.clock.now())
            if isinstance(block, PodCountMetric):
                return await metered(namespace, self._count_pods, namespace, block)
            if isinstance(block, SourcedMetric):
                return await self._read_cached(requester, metric, block.cache_seconds or 0)
            assert selector and isinstance(block, PodsMetric)
            return await self._adapters.read_pods(namespace, block, selector)
        except ReadError as error:
            return error.failure

    def _count_pods(self, namespace: str, metric: PodCountMetric) -> Sample:
        try:
            self._pods.cache.check(namespace)
        except UnavailableError as error:
            raise ReadError(str(error)) from None
        found = [each for each in self._pods.matching(namespace, metric.selector.selector) if not each.pod.finished]
        count = len({each.node for each in found if each.node} if metric.count == "Nodes" else found)
        return Sample(count * 1000, self._sources.clock.now())

    async def _read_cached(self, requester: Requester, metric: MetricSpec, seconds: int) -> Reading:
        """A failure is not kept. Nor is news of who is busy, or the value of a source that pushes its changes."""
        key, loop = (requester.namespace, requester.name, metric.key), asyncio.get_running_loop()
        if sample := self._cached.get(key):
            # It is as old as the spec allows, so it must not count as stale.
            return sample._replace(time=max(sample.time, self._sources.clock.now() - DEFAULT_MAX_AGE / 2))
        # A little early, so that the decision which falls due at that time asks again.
        expires_at = loop.time() + seconds - 1
        reading = await self._sources.read(requester, metric.type, metric.block)
        if isinstance(reading, Sample) and not (reading.tells_of_workers or KINDS[metric.type].pushes):
            self._cached[key] = reading
            loop.call_at(expires_at, self._cached.pop, key, None)
        return reading


async def _read_cron(namespace: str, metric: CronMetric, now: float) -> Sample:
    value, changes = 0, []
    for index, each in enumerate(metric.windows):
        try:
            window = await metered(namespace, cron_window_at, each, now)
        except ScheduleError as error:
            raise ReadError(f"windows[{index}].{error}") from None
        value = max(value, each.value if window.is_open else 0)
        changes.append(window.until)
    return Sample(value * 1000, now, changes_at=min(changes))


def _settled(outcome: Reading | Exception) -> asyncio.Future[Reading]:
    future: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
    return future
