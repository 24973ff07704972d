"""`spec.busyPods`: how a scale-down treats pods that have work in hand."""

from typing import Annotated

from pydantic import Field

from trimtab.api.model import Model
from trimtab.api.quantity import Quantity


class BusyPods(Model):
    """A scale-down removes idle pods, and waits for busy ones. Redis and RabbitMQ metrics tell which are which."""

    max_wait_seconds: Annotated[int, Field(ge=0, le=30 * 24 * 3600)] = 6 * 3600
    """How long a scale-down waits for a pod that stays busy. With 0, it does not wait."""
    metric: Annotated[str, Field(min_length=1, max_length=63)] | None = None
    """The name of a per-pod entry in metrics. A pod is busy while its value is above threshold, or missing."""
    threshold: Quantity | None = None
    """The highest value of metric at which a pod is idle. Default: 0."""


DEFAULT_BUSY_PODS = BusyPods()
