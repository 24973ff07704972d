"""Azure Service Bus."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import SecretKey
from trimtab.api.kind import Kind
from trimtab.api.logins import AzureIdentity, azure_login_rules
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Rule
from trimtab.api.queue_pattern import QueuePattern
from trimtab.api.rationed import RationedQueues

# The controller's token goes there, so it must be Azure's.
_HOST = "^[-A-Za-z0-9]{1,50}[.]servicebus[.](windows[.]net|usgovcloudapi[.]net|chinacloudapi[.]cn)$"
_SEGMENT = "[A-Za-z0-9_][-A-Za-z0-9._~]*"
ENTITY_PATH = f"^{_SEGMENT}(/{_SEGMENT})*$"
_Entity = Annotated[str, Field(max_length=260, pattern=ENTITY_PATH)]


class AzureServiceBusSource(RationedQueues):
    """One Azure Service Bus namespace. Set connectionString, or host and azureIdentity."""

    connection_string: SecretKey | None = None
    """The connection string of a policy that has the Manage right."""
    host: Annotated[str, Field(max_length=128, pattern=_HOST)] | None = None
    """Such as shop-bus.servicebus.windows.net."""
    azure_identity: AzureIdentity | None = None
    """Log in as the controller. Only for a MetricSource in the controller's namespace."""

    rules = azure_login_rules()


class AzureServiceBusMetric(SourcedMetric):
    """The active messages of a Service Bus queue or subscription. Set queue, or topic and subscription."""

    queue: _Entity | None = None
    """The queue's name."""
    topic: _Entity | None = None
    """The topic's name."""
    subscription: Annotated[str, Field(max_length=50, pattern=f"^{_SEGMENT}$")] | None = None
    """A subscription to the topic."""
    queues: QueuePattern | None = None
    """In place of queue or subscription: every queue, or subscription to the topic, whose whole name matches."""

    rules = (
        *SourcedMetric.rules,
        Rule(
            "queue",
            "set either queue, or topic and subscription; queues can stand for queue or subscription",
            "has(self.queues) ? !has(self.queue) && !has(self.subscription)"
            " : has(self.topic) == has(self.subscription) && has(self.queue) != has(self.topic)",
            lambda block: (
                not (block.queue or block.subscription)
                if block.queues
                else (block.topic is None) == (block.subscription is None) == (block.queue is not None)
            ),
        ),
    )

    @property
    def label(self) -> str:
        if self.queues:
            return f"subscriptions to {self.topic} {self.queues}" if self.topic else f"queues {self.queues}"
        return f"queue {self.queue}" if self.queue else f"subscription {self.topic}/{self.subscription}"


KIND = Kind(
    __name__, "AzureServiceBus", AzureServiceBusMetric, AzureServiceBusSource, manual="queues.md", is_queue=True
)
