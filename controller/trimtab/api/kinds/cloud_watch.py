"""Amazon CloudWatch."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import Url
from trimtab.api.kind import Kind
from trimtab.api.logins import AWS_SERVICE_RULES, AwsLogin
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule, exactly_one_of
from trimtab.api.quantity import Quantity
from trimtab.api.rationed import RationedMonitoring

_Name = Annotated[str, Field(min_length=1, max_length=255)]
_LONGEST_WINDOW = 14 * 24 * 3600
_FINE_PERIODS = [1, 5, 10, 20, 30]


class CloudWatchSource(RationedMonitoring, AwsLogin):
    """Amazon CloudWatch in one region. Set accessKey or useControllerIdentity."""

    url: Url | None = None
    """The address of a server with CloudWatch's API, in place of the region's own."""

    rules = AWS_SERVICE_RULES


class CloudWatchStatistic(Model):
    """A statistic of one of CloudWatch's metrics."""

    namespace: _Name
    """Such as AWS/ApplicationELB."""
    name: _Name
    """Such as RequestCount."""
    dimensions: Annotated[dict[str, Annotated[str, Field(max_length=1024)]], Field(max_length=30)] | None = None
    """All of the metric's dimensions, by name."""
    statistic: _Name = "Average"
    """Such as Sum, Maximum or p99."""
    unit: Annotated[str, Field(max_length=32, pattern="^[A-Za-z]+(/Second)?$")] | None = None
    """Only points with this unit count. Default: any."""


class CloudWatchMetric(SourcedMetric):
    """The latest point of a metric or an expression in CloudWatch. Set metric or expression."""

    metric: CloudWatchStatistic | None = None
    """One metric."""
    expression: Annotated[str, Field(min_length=1, max_length=2048)] | None = None
    """A Metrics Insights query or a metric math expression. Of several series, the first counts."""
    account: Annotated[str, Field(pattern="^[0-9]{12}$")] | None = None
    """The ID of a linked account that has the metric. Default: the login's."""
    resolution_seconds: Annotated[int, Field(ge=1, le=24 * 3600)] = 60
    """The time that one point covers, which CloudWatch calls the period. Only points that are complete count."""
    window_seconds: Annotated[int, Field(ge=1, le=_LONGEST_WINDOW)] = 300
    """How far back to look for a point."""
    delay_seconds: Annotated[int, Field(ge=0, le=_LONGEST_WINDOW)] = 0
    """End the window this long ago, for a metric whose latest points are still filling up."""
    value_when_empty: Quantity | None = None
    """The value while the window has no point. Default: the metric fails, which holds the replicas."""

    rules = (
        *SourcedMetric.rules,
        exactly_one_of("metric", "expression"),
        Rule(
            "resolutionSeconds",
            "must be 1, 5, 10, 20, 30 or a multiple of 60, and no more than windowSeconds",
            f"(self.resolutionSeconds in {_FINE_PERIODS} || self.resolutionSeconds % 60 == 0)"
            " && self.resolutionSeconds <= self.windowSeconds",
            lambda block: (
                (block.resolution_seconds in _FINE_PERIODS or block.resolution_seconds % 60 == 0)
                and block.resolution_seconds <= block.window_seconds
            ),
        ),
    )

    @property
    def label(self) -> str:
        return f"{self.metric.namespace} {self.metric.name}" if self.metric else "CloudWatch expression"


KIND = Kind(
    __name__,
    "CloudWatch",
    CloudWatchMetric,
    CloudWatchSource,
    manual="hosted-services.md",
    extra="sqs",
    libraries=("aiobotocore", "botocore"),
)
