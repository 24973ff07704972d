"""Prometheus, and other servers with its query API."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import Url
from trimtab.api.kind import Kind
from trimtab.api.logins import ManagedPrometheus
from trimtab.api.metric_base import SourcedMetric

LabelName = Annotated[str, Field(max_length=128, pattern="^[A-Za-z_][A-Za-z0-9_.]*$")]
Query = Annotated[str, Field(min_length=1, max_length=16_384)]


class PrometheusSource(ManagedPrometheus):
    """A server with Prometheus's query API, such as Prometheus, Thanos, Mimir or VictoriaMetrics."""

    url: Url
    """The address before /api/v1, with any path prefix, such as http://prometheus.monitoring:9090."""
    namespace_label: LabelName | None = None
    """Confines each query to the series in which this label, such as namespace, names the Autoscaler's namespace."""
    batch_queries: bool | None = None
    """Whether quick queries that fall due together may be sent as one request. Default: true."""


class PrometheusMetric(SourcedMetric):
    """The result of a PromQL query."""

    query: Query
    """An instant query that gives a scalar or a single series."""
    when_empty: Literal["Fail", "Zero"] = "Fail"
    """What a result with no series means. Fail holds the replicas; Zero reads it as 0."""

    @property
    def label(self) -> str:
        return query_in_words(self.query)


def query_in_words(query: str) -> str:
    query = " ".join(query.split())
    return f"query {query if len(query) <= 80 else query[:77] + '...'}"


def _sharing_key(source: PrometheusSource, namespace: str, _name: str) -> str | None:
    # valuesFrom may set namespaceLabel.
    return namespace if source.namespace_label or getattr(source, "values_from", None) else None


KIND = Kind(
    __name__,
    "Prometheus",
    PrometheusMetric,
    PrometheusSource,
    manual="prometheus.md",
    concurrency=256,
    backfills=True,
    needs_requester=True,
    sharing_key=_sharing_key,
    batches=lambda source: source.batch_queries is not False,
)
