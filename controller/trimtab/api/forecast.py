"""`spec.forecast`, what the status says about it, and the DemandHistory that keeps the demand it has seen."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from trimtab.api.model import Model

FORMAT = 1
MOST_SERIES = 4
ForecastReason = Literal[
    "Predictable",
    "Rising",
    "AtCpuLimit",
    "TooLittleHistory",
    "NoBetterThanReacting",
    "NoReading",
    "NoLoadMetric",
    "UnknownTimeZone",
    "Loading",
]


class StoredSeries(Model):
    """One metric's total demand, minute by minute."""

    key: Annotated[str, Field(max_length=64)]
    """A digest of what the metric measures. The series is used only for a metric with the same digest."""
    metric: Annotated[str, Field(max_length=256)]
    """The metric, in words."""
    start: AwareDatetime
    """The first minute."""
    minutes: Annotated[str, Field(max_length=131_072)]
    """The demand of each minute, encoded as format says."""


class DemandHistorySpec(Model):
    """Written by the controller, about once an hour."""

    format: int
    """The version of the encoding. A controller leaves alone a history whose format is newer than its own."""
    autoscaler_uid: Annotated[str, Field(max_length=64)]
    """The Autoscaler that wrote it last. A later one of the same name carries on with it."""
    series: Annotated[tuple[StoredSeries, ...], Field(max_length=MOST_SERIES)]
    """One per metric that measures load."""
    former_series: Annotated[tuple[StoredSeries, ...], Field(max_length=MOST_SERIES)] | None = None
    """The series of metrics that have left the spec, kept in case they come back."""


class Forecast(Model):
    """Have capacity ready for the demand that is expected, as learned from the metrics that measure load."""

    lead_seconds: Annotated[int, Field(ge=1, le=3600)] | None = None
    """How far to look ahead. Default: the time that the newest pods took to start, plus the scale-up window."""
    time_zone: Annotated[str, Field(max_length=64, pattern="^[A-Za-z][-+_A-Za-z0-9/]*$")] | None = None
    """The IANA zone whose clock the load follows, such as Europe/Berlin. Default: UTC."""
    learn_from: AwareDatetime | None = None
    """Demand before this time, such as 2027-03-01T09:00:00Z, is not learned from. Set it to start afresh."""


class ForecastStatus(Model):
    """Whether the forecast takes part in decisions."""

    state: Literal["Acting", "Abstaining"]
    """Acting proposes a count. Abstaining leaves the count to the metrics."""
    reason: str
    """Why, in one CamelCase word."""
    message: str
    """Why, in words."""
    replicas: int | None = None
    """The count that it proposes."""
    storage_error: str | None = None
    """Why the DemandHistory cannot be read or written, if so. What is learned meanwhile is lost at a restart."""
    backfill_error: str | None = None
    """Why a Prometheus metric's past could not be fetched, if so."""

    @property
    def news(self) -> tuple[object, ...]:
        """The part whose change is news."""
        return self.state, self.reason, bool(self.storage_error), bool(self.backfill_error)
