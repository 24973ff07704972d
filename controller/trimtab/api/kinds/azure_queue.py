"""Azure Queue Storage."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import SecretKey
from trimtab.api.kind import Kind
from trimtab.api.logins import AzureIdentity, azure_login_rules
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model

# The controller's token goes there, so it must be Azure's.
_HOST = "^[a-z0-9]{3,24}[.]queue[.]core[.](windows[.]net|usgovcloudapi[.]net|chinacloudapi[.]cn)$"


class AzureQueueSource(Model):
    """The queues of one Azure storage account. Set connectionString, or host and azureIdentity."""

    connection_string: SecretKey | None = None
    """The account's connection string, with an account key or a shared access signature."""
    host: Annotated[str, Field(max_length=128, pattern=_HOST)] | None = None
    """Such as shopstore.queue.core.windows.net."""
    azure_identity: AzureIdentity | None = None
    """Log in as the controller. Only for a MetricSource in the controller's namespace."""

    rules = azure_login_rules()


class AzureQueueMetric(SourcedMetric):
    """The messages in an Azure Storage queue."""

    queue: Annotated[str, Field(min_length=3, max_length=63, pattern="^[a-z0-9]+(-[a-z0-9]+)*$")]
    """The queue's name."""
    include_in_flight: bool = True
    """Whether to count messages that workers hold, or that are not yet visible. Azure shows at most 32 visible
    messages, so from 32 on every message counts."""

    @property
    def label(self) -> str:
        return f"queue {self.queue}"


KIND = Kind(__name__, "AzureQueue", AzureQueueMetric, AzureQueueSource, manual="queues.md", is_queue=True)
