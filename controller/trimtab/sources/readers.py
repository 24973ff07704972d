"""Reads any metric of a spec."""

import asyncio
from collections.abc import Awaitable
from functools import partial

from trimtab.api.kinds import KINDS
from trimtab.api.metrics import (
    PER_POD_TYPES,
    ExternalMetric,
    FormulaMetric,
    MetricSpec,
    ObjectMetric,
    PerPodFormula,
    PodsMetric,
    ResourceMetric,
)
from trimtab.concurrency.budgets import charged_to
from trimtab.decide.observation import Reading
from trimtab.kube.cache import NotReadyError
from trimtab.sources.interface import Requester as Requester
from trimtab.sources.languages.formula import read_formula, read_per_pod_formula
from trimtab.sources.metric_sources.registry import MetricSources
from trimtab.sources.metrics_apis.adapter_metrics import AdapterMetrics
from trimtab.sources.metrics_apis.resource_metrics import ResourceMetrics
from trimtab.sources.replies import ReadError


class Readers:
    def __init__(self, resources: ResourceMetrics, adapters: AdapterMetrics, sources: MetricSources) -> None:
        self._resources, self._adapters, self._sources = resources, adapters, sources

    def read(self, requester: Requester, metric: MetricSpec) -> Awaitable[Reading]:
        """A metric that cannot be read gives a Failure. Awaiting raises NotReadyError while a cache is not synced.

        Where it can, this returns a plain future, which spares a fleet a task for each read.
        """
        if not requester.selector and metric.type in PER_POD_TYPES:
            return _settled({})
        if requester.selector and isinstance(metric.block, ResourceMetric):
            return self._resources.read(requester.namespace, metric.block, requester.selector, len(requester.pods))
        if metric.type not in KINDS:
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
            assert selector and isinstance(block, PodsMetric)
            return await self._adapters.read_pods(namespace, block, selector)
        except ReadError as error:
            return error.failure


def _settled(outcome: Reading | Exception) -> asyncio.Future[Reading]:
    future: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
    return future
