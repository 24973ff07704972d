"""The cluster's MetricSources, and the one way to them: past the check of who may ask."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.addresses import Addresses
from trimtab.api.keda import MADE_FOR_KEDA
from trimtab.api.kinds import KINDS
from trimtab.api.metric_base import FromSource, Metric
from trimtab.api.metric_source import MetricSourceSpec, MetricSourceStatus, covers
from trimtab.api.model import describe_errors
from trimtab.concurrency.work_queue import Key
from trimtab.decide.observation import Reading
from trimtab.kube.cache import Cache, UnavailableError
from trimtab.kube.client import Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Object
from trimtab.sources.interface import Point, Requester
from trimtab.sources.metric_sources.connection import Credentials
from trimtab.sources.metric_sources.keda_trust import KedaTrust
from trimtab.sources.metric_sources.live_source import Dependencies, LiveSource
from trimtab.sources.network.connections import Closer
from trimtab.sources.replies import ReadError

METRIC_SOURCES = Resource(GROUP, VERSION, "metricsources", "MetricSource")
_NO_KEDA = KedaTrust()


class WireSource(Object):
    spec: dict[str, Any] = {}  # noqa: RUF012  msgspec copies it
    status: dict[str, Any] = {}  # noqa: RUF012


class SourceRecord(NamedTuple):
    uid: str
    generation: int
    resource_version: str
    # Or what is wrong with it, as when the CRD is newer than this controller.
    spec: MetricSourceSpec | str
    allowed_namespaces: frozenset[str]
    status: MetricSourceStatus
    is_made_for_keda: bool = False

    @property
    def identity(self) -> tuple[str, int]:
        """Changes with the spec, and not with the status."""
        return self.uid, self.generation

    def allows(self, namespace: str) -> bool:
        return covers(self.allowed_namespaces, namespace)


def slim(wire: WireSource, _previous: SourceRecord | None) -> SourceRecord:
    spec: MetricSourceSpec | str
    try:
        spec = MetricSourceSpec.model_validate(wire.spec)
        Addresses.parse(spec.allowed_addresses or ())
    except ValidationError as error:
        spec = describe_errors(error, "spec")
    except ValueError as error:
        spec = f"spec.allowedAddresses: {error}"
    try:
        status = MetricSourceStatus.model_validate(wire.status)
    except ValidationError:
        status = MetricSourceStatus()
    metadata = wire.metadata
    allowed = frozenset([metadata.namespace, *wire.spec.get("allowedNamespaces", ())])
    is_made = MADE_FOR_KEDA in (metadata.labels or {})
    return SourceRecord(metadata.uid, metadata.generation, metadata.resource_version, spec, allowed, status, is_made)


class MetricSources:
    """Where there is no source to ask, reading raises ReadError, or the cache's NotReadyError."""

    def __init__(self, client: Client, namespaces: Sequence[str], timeout: float, keda: KedaTrust = _NO_KEDA) -> None:
        # Shared sources live beside the controller or beside KEDA, so a confined one watches those namespaces too.
        beside = [client.namespace, *([keda.operator_namespace] if keda.namespaces else [])]
        watched = sorted({*namespaces, *beside}) if namespaces else ()
        self.cache = Cache(client, METRIC_SOURCES, watched, WireSource, slim, self._on_change)
        self.clock = client.clock
        # Told of a source that has appeared, gone, or changed its spec.
        self.listeners: list[Callable[[Key], None]] = []
        self._shared = Dependencies(Credentials(client, timeout), client.clock, timeout, Closer(), client.namespace)
        self._keda, self._any_secret = keda, Credentials(client, timeout, needs_label=False)
        # By namespace and name. A kind that needs no MetricSource is under no namespace, and its type.
        self._live: dict[tuple[str, str], LiveSource] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        try:
            await self.cache.run()
        finally:
            for source in self._live.values():
                source.close()
            for task in self._closing:
                task.cancel()
            await asyncio.gather(*self._closing, return_exceptions=True)
            await self._shared.closer.finish()

    def read(self, requester: Requester, metric_type: str, metric: Metric) -> asyncio.Future[Reading]:
        return self._source_for(requester.namespace, metric_type, metric).read(requester, metric)

    async def query_range(self, namespace: str, metric: Metric, start: float, end: float, step: int) -> list[Point]:
        """The past of a metric whose kind backfills."""
        metric_type = next(kind.type for kind in KINDS.values() if isinstance(metric, kind.metric))
        source = self._source_for(namespace, metric_type, metric)
        return await source.read_past(Requester(namespace, ""), metric, start, end, step)

    def live(self, namespace: str, name: str) -> LiveSource:
        """A source that is in the cache, with no check of who asks."""
        if (namespace, name) not in self._live:
            record = self.cache.records[namespace][name]
            if isinstance(record.spec, str):
                raise ReadError(f"MetricSource {namespace}/{name}: {record.spec}")
            shared = self._shared_for_keda(namespace) if record.is_made_for_keda else self._shared
            self._live[namespace, name] = LiveSource.of(namespace, name, record.spec, shared)
        return self._live[namespace, name]

    def _shared_for_keda(self, namespace: str) -> Dependencies:
        keda = self._keda
        return replace(
            self._shared,
            credentials=self._any_secret if keda.needs_no_label_in(namespace) else self._shared.credentials,
            tenant_limits=(("the controller's --keda-addresses", keda.addresses),) if keda.addresses else (),
        )

    def _source_for(self, namespace: str, metric_type: str, metric: Metric) -> LiveSource:
        kind = KINDS[metric_type]
        if not isinstance(metric, FromSource):
            if ("", kind.type) not in self._live:
                self._live["", kind.type] = LiveSource(kind, None, "", "", kind.concurrency, self._shared)
            return self._live["", kind.type]

        home, name = metric.source_ref.namespace or namespace, metric.source_ref.name
        if not self.cache.covers(home):
            raise ReadError(f"MetricSource {home}/{name} is outside the namespaces that this controller watches")
        try:
            self.cache.check(home)
        except UnavailableError as error:
            raise ReadError(f"{error}, and check that their CRD is installed") from None
        record = self.cache.get(home, name)
        if record is None or not record.allows(namespace):
            # One message for both, so that a tenant cannot find out which sources other namespaces have.
            alternative = "" if home == namespace else f", or its allowedNamespaces lacks {namespace}"
            raise ReadError(f"MetricSource {home}/{name} does not exist{alternative}")
        source, wanted = self.live(home, name), kind.reads_from or kind.type
        if source.kind.type != wanted:
            raise ReadError(f"MetricSource {home}/{name}: its type is {source.kind.type}, not {wanted}")
        return source

    def _on_change(self, namespace: str, name: str, old: SourceRecord | None, new: SourceRecord | None) -> None:
        if old and new and old.identity == new.identity:
            return
        for listener in self.listeners:
            listener(Key(namespace, name))
        if source := self._live.pop((namespace, name), None):
            task = asyncio.create_task(source.close_when_drained())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
