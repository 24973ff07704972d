"""The DemandHistory: the demand that an Autoscaler's forecast has seen."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from trimtab.api.model import Model

FORMAT = 1
MOST_SERIES = 4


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
