"""Amazon SQS queues."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import Url
from trimtab.api.kind import Kind
from trimtab.api.logins import AWS_SERVICE_RULES, AwsLogin
from trimtab.api.metric_base import QueueMetric
from trimtab.api.model import Rule


class SQSSource(AwsLogin):
    """Amazon SQS in one region. Set accessKey or useControllerIdentity."""

    account: Annotated[str, Field(pattern="^[0-9]{12}$")] | None = None
    """The ID of the account that owns the queues. Default: the login's."""
    url: Url | None = None
    """The address of a server with SQS's API, in place of the region's own."""

    rules = AWS_SERVICE_RULES


class SQSMetric(QueueMetric):
    """The messages in an Amazon SQS queue."""

    queue: Annotated[str, Field(max_length=80, pattern="^[-_A-Za-z0-9]+([.]fifo)?$")]
    """The queue's name, not its URL."""
    include_in_flight: bool = True
    """Whether messages that workers have received and not deleted count, so that busy workers stay."""
    include_delayed: bool = False
    """Whether messages count whose delay has not passed."""

    rules = (
        *QueueMetric.rules,
        Rule(
            "startWithinSeconds",
            "needs includeInFlight, and cannot be set with includeDelayed",
            "!has(self.startWithinSeconds) || (self.includeInFlight && !self.includeDelayed)",
            lambda block: not block.start_within_seconds or (block.include_in_flight and not block.include_delayed),
        ),
    )

    @property
    def label(self) -> str:
        return f"queue {self.queue}"


KIND = Kind(
    __name__,
    "SQS",
    SQSMetric,
    SQSSource,
    manual="queues.md",
    is_queue=True,
    extra="sqs",
    libraries=("aiobotocore", "botocore"),
)
