"""A gauge that the target's own pods serve, in Prometheus's text format."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.kind import Kind
from trimtab.api.metric_base import AVERAGE_VALUE, FormulaInput
from trimtab.api.model import DnsLabel, exactly_one_of


class PodScrapeMetric(FormulaInput):
    """A gauge per pod, scraped from the target's own pods over HTTP. Set port or portName."""

    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """The port's number."""
    port_name: DnsLabel | None = None
    """The name of one of the pod's container ports."""
    path: Annotated[str, Field(max_length=256, pattern="^/[-A-Za-z0-9._~/]*$")] = "/metrics"
    """The page with the metrics."""
    gauge: Annotated[str, Field(max_length=256, pattern="^[A-Za-z_:][A-Za-z0-9_:]*$")]
    """The gauge's name, such as vllm:num_requests_waiting. A pod's value is the sum of its series."""
    match_labels: Annotated[dict[str, Annotated[str, Field(max_length=1024)]], Field(max_length=16)] | None = None
    """Count only the series that have these labels."""
    reported_by: Literal["AllPods", "SomePods"] = "AllPods"
    """SomePods is for workloads in which only leaders report: a ready pod without the port or the gauge counts as 0,
    as long as another pod has it."""

    rules = (
        AVERAGE_VALUE,
        exactly_one_of("port", "port_name"),
    )

    @property
    def label(self) -> str:
        return f"gauge {self.gauge}"


KIND = Kind(__name__, "PodScrape", PodScrapeMetric, None, manual="prometheus.md", needs_requester=True)
