"""MetricSources as the cache keeps them."""

from typing import Any, NamedTuple

from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.addresses import Addresses
from trimtab.api.keda import MADE_FOR_KEDA
from trimtab.api.metric_source import MetricSourceSpec, MetricSourceStatus, covers
from trimtab.api.model import describe_errors
from trimtab.cluster.discovery import Resource
from trimtab.cluster.wire import Object

METRIC_SOURCES = Resource(GROUP, VERSION, "metricsources", "MetricSource")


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
