"""`spec.forecast`, and what the status says about it."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from trimtab.api.model import Model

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
    def headline(self) -> tuple[object, ...]:
        """The part whose change is news."""
        return self.state, self.reason, bool(self.storage_error), bool(self.backfill_error)
