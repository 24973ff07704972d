"""Datadog, through its API or its Cluster Agent."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls, Url, tls_needs_scheme, url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Rule, exactly_one_of
from trimtab.api.quantity import Quantity
from trimtab.api.rationed import RationedMonitoring

_Seconds = Annotated[int, Field(ge=0, le=7 * 24 * 3600)]


class DatadogSource(RationedMonitoring):
    """Datadog's API, with apiKey and appKey; or without them, the metrics API of its Cluster Agent."""

    url: Url
    """The address of your site's API, such as https://api.datadoghq.com, or of the Cluster Agent's metrics Service."""
    api_key: SecretKey | None = None
    """The organization's API key."""
    app_key: SecretKey | None = None
    """An application key with the scope timeseries_query."""
    bearer_token: SecretKey | None = None
    """For the Cluster Agent: the token of a ServiceAccount that may read external metrics."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both."""

    rules = (
        url_rule("http", "https"),
        tls_needs_scheme("https"),
        Rule(
            "appKey",
            "set both apiKey and appKey, or for the Cluster Agent neither; bearerToken is only for the Cluster Agent",
            "has(self.apiKey) == has(self.appKey) && !(has(self.apiKey) && has(self.bearerToken))",
            lambda source: (
                bool(source.api_key) == bool(source.app_key) and not (source.api_key and source.bearer_token)
            ),
        ),
    )


class DatadogMetric(SourcedMetric):
    """The latest point of a query in Datadog. Set query, or datadogMetric for the Cluster Agent."""

    query: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """Such as sum:nginx.net.request_per_s{service:web}."""
    datadog_metric: Annotated[str, Field(max_length=317, pattern="^[a-z0-9][-a-z0-9]*/[a-z0-9][-.a-z0-9]*$")] | None = (
        None
    )
    """A DatadogMetric object, as namespace/name."""
    combine: Literal["Max", "Average"] | None = None
    """How the query's series are combined. Default: more than one is a failure."""
    window_seconds: _Seconds = 90
    """How far back the query looks."""
    delay_seconds: _Seconds = 0
    """End the window this long ago."""
    skip_points: Annotated[int, Field(ge=0, le=1000)] = 0
    """Pass over this many of the latest points, which may still be filling up."""
    value_when_empty: Quantity | None = None
    """The value while there is no point. Default: the metric fails, which holds the replicas."""

    rules = (*SourcedMetric.rules, exactly_one_of("query", "datadog_metric"))

    @property
    def label(self) -> str:
        return f"query {self.query.partition('{')[0][:80]}" if self.query else f"DatadogMetric {self.datadog_metric}"


KIND = Kind(__name__, "Datadog", DatadogMetric, DatadogSource, manual="hosted-services.md")
