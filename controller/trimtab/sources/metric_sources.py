"""The cluster's MetricSources, and the one way to them: past the check of who may ask."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from trimtab.api.metrics import SourcedMetric
from trimtab.cluster.cache import Cache, UnavailableError
from trimtab.cluster.client import Client
from trimtab.decide.observation import Reading
from trimtab.sources.credentials import Credentials
from trimtab.sources.interface import Asker, Point
from trimtab.sources.kinds.prometheus import PrometheusMetric
from trimtab.sources.lazy_connection import Closer
from trimtab.sources.live_source import LiveSource, Surroundings
from trimtab.sources.replies import ReadError
from trimtab.sources.source_records import METRIC_SOURCES, SourceRecord, WireSource, slim


class MetricSources:
    """Reading raises ReadError, or the cache's NotReadyError."""

    def __init__(self, client: Client, namespaces: Sequence[str], timeout: float) -> None:
        # Shared sources live beside the controller, so a confined one watches its own namespace too.
        watched = sorted({*namespaces, client.namespace}) if namespaces else ()
        self.cache = Cache(client, METRIC_SOURCES, watched, WireSource, slim, self._on_change)
        self._closer = Closer()
        self._surroundings = Surroundings(
            Credentials(client, timeout), client.clock, timeout, self._closer, client.namespace
        )
        self._live: dict[tuple[str, str], LiveSource] = {}

    async def run(self) -> None:
        try:
            await self.cache.run()
        finally:
            for source in self._live.values():
                source.retire()
            await self._closer.finish()

    async def read(self, asker: Asker, metric_type: str, metric: SourcedMetric) -> Reading:
        with self._source_for(asker.namespace, metric_type, metric) as source:
            return await source.read(asker, metric)

    async def query_range(
        self, namespace: str, metric: PrometheusMetric, start: float, end: float, step: int
    ) -> list[Point]:
        """A metric's past, as `Prometheus.query_range` gives it."""
        with self._source_for(namespace, "Prometheus", metric) as source:
            async with source.use(namespace) as connection:
                points: list[Point] = await connection.read_past(metric, Asker(namespace, ""), start, end, step)
                return points

    def live(self, namespace: str, name: str) -> LiveSource:
        """A source that is in the cache, with no check of who asks."""
        if (namespace, name) not in self._live:
            spec = self.cache.records[namespace][name].spec
            if isinstance(spec, str):
                raise ReadError(spec)
            self._live[namespace, name] = LiveSource(namespace, spec, self._surroundings)
        return self._live[namespace, name]

    @contextmanager
    def _source_for(self, namespace: str, metric_type: str, metric: SourcedMetric) -> Iterator[LiveSource]:
        home, name = metric.source_ref.namespace or namespace, metric.source_ref.name
        title = f"MetricSource {home}/{name}"
        if not self.cache.covers(home):
            raise ReadError(f"{title} is outside the namespaces that this controller watches")
        try:
            self.cache.check(home)
        except UnavailableError as error:
            raise ReadError(f"{error}, and check that their CRD is installed") from None
        record = self.cache.get(home, name)
        if record is None or not record.allows(namespace):
            # One message for both, so that a tenant cannot find out which sources other namespaces have.
            alternative = "" if home == namespace else f", or its allowedNamespaces lacks {namespace}"
            raise ReadError(f"{title} does not exist{alternative}")
        try:
            source = self.live(home, name)
            if source.spec.type != metric_type:
                raise ReadError(f"its type is {source.spec.type}, not {metric_type}")
            yield source
        except ReadError as error:
            raise ReadError(f"{title}: {error}") from None

    def _on_change(self, namespace: str, name: str, old: SourceRecord | None, new: SourceRecord | None) -> None:
        if not (old and new and old.identity == new.identity) and (source := self._live.pop((namespace, name), None)):
            source.retire()
