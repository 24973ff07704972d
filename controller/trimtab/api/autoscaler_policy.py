"""The AutoscalerPolicy's spec."""

from typing import Annotated

from pydantic import Field

from trimtab.api.behavior import Behavior
from trimtab.api.label_selector import LabelSelector
from trimtab.api.model import Model, PositiveCount
from trimtab.api.schedule import Schedules


class AutoscalerPolicySpec(Model):
    """Defaults and limits for each Autoscaler and JobScaler in some namespaces."""

    namespace_selector: LabelSelector
    """The labels of those namespaces. {} selects all."""
    behavior: Behavior | None = None
    """The default for each field of behavior that an Autoscaler leaves out."""
    min_sync_period_seconds: Annotated[int, Field(ge=1, le=3600)] | None = None
    """The least time between decisions, whatever a scaler asks for."""
    max_replicas: PositiveCount | None = None
    """The most replicas of any one scaler. It also binds schedules and pins."""
    schedules: Schedules | None = None
    """Floors and caps at certain times. A cap here beats a scaler's own floor, and never raises its own cap."""
