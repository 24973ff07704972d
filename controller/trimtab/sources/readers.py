"""Reads any metric of a spec."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from trimtab.api.metrics import ExternalMetric, MetricSpec, ObjectMetric, PodsMetric, ResourceMetric, SourcedMetric
from trimtab.api.pod import Pod
from trimtab.api.selector import Selector
from trimtab.decide.observation import Reading
from trimtab.sources.adapter_metrics import AdapterMetrics
from trimtab.sources.metric_sources import MetricSources
from trimtab.sources.replies import ReadError
from trimtab.sources.resource_metrics import ResourceMetrics


class Asker(NamedTuple):
    """The object on whose behalf a metric is read."""

    namespace: str
    name: str
    # None where the target has no pods to ask about.
    selector: Selector | None = None
    pods: Sequence[Pod] = ()
    # Has the object reconciled now, as when a source pushes news.
    wake: Callable[[], None] = lambda: None


class Readers:
    def __init__(self, resources: ResourceMetrics, adapters: AdapterMetrics, sources: MetricSources) -> None:
        self._resources, self._adapters, self._sources = resources, adapters, sources

    async def read(self, asker: Asker, metric: MetricSpec) -> Reading:
        namespace, selector, block = asker.namespace, asker.selector, metric.block
        try:
            if isinstance(block, ResourceMetric):
                return await self._resources.read(namespace, block, selector, len(asker.pods)) if selector else {}
            if isinstance(block, PodsMetric):
                return await self._adapters.read_pods(namespace, block, selector) if selector else {}
            if isinstance(block, ObjectMetric):
                return await self._adapters.read_object(namespace, block)
            if isinstance(block, ExternalMetric):
                return await self._adapters.read_external(namespace, block)
            assert isinstance(block, SourcedMetric)
            return await self._sources.read(namespace, metric.type, block)
        except ReadError as error:
            return error.failure
