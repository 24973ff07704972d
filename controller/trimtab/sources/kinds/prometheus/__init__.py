"""Prometheus, and other servers with its query API."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import Url
from trimtab.api.http_server import HttpServer
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric


class PrometheusSource(HttpServer):
    """A server with Prometheus's query API, such as Prometheus, Thanos, Mimir or VictoriaMetrics."""

    url: Url
    """The address before /api/v1, with any path prefix, such as http://prometheus.monitoring:9090."""


class PrometheusMetric(SourcedMetric):
    """The result of a PromQL query."""

    query: Annotated[str, Field(min_length=1, max_length=16_384)]
    """An instant query that gives a scalar or a single series."""
    when_empty: Literal["Fail", "Zero"] = "Fail"
    """What a result with no series means. Fail holds the replicas; Zero reads it as 0."""

    @property
    def label(self) -> str:
        query = " ".join(self.query.split())
        return f"query {query if len(query) <= 80 else query[:77] + '...'}"


KIND = Kind(__name__, "Prometheus", PrometheusMetric, PrometheusSource, manual="prometheus.md", backfills=True)
