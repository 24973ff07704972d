"""What the blocks of services that ration requests, or charge for them, share."""

from typing import Annotated

from pydantic import Field

from trimtab.api.model import Model

# That of an HPA, for what changes from one second to the next.
QUEUE_PERIOD = 15
# For a monitoring service, whose points come a minute apart and late.
MONITORING_PERIOD = 30
PeriodSeconds = Annotated[int, Field(ge=1, le=300)]


class RationedQueues(Model):
    """A service with queues, which rations requests."""

    period_seconds: PeriodSeconds = QUEUE_PERIOD
    """How long each answer is used, by all who read it, before the service is asked again."""


class RationedMonitoring(Model):
    """A monitoring service, which rations requests or charges for them."""

    period_seconds: PeriodSeconds = MONITORING_PERIOD
    """How long each answer is used, by all who read it, before the service is asked again."""
