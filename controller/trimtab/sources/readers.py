"""Reads any metric of a spec."""

from trimtab.api.metrics import ExternalMetric, MetricSpec, ObjectMetric, PodsMetric, ResourceMetric, SourcedMetric
from trimtab.decide.observation import Reading
from trimtab.sources.adapter_metrics import AdapterMetrics
from trimtab.sources.interface import Asker as Asker
from trimtab.sources.metric_sources import MetricSources
from trimtab.sources.replies import ReadError
from trimtab.sources.resource_metrics import ResourceMetrics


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
            return await self._sources.read(asker, metric.type, block)
        except ReadError as error:
            return error.failure
