"""Amazon SQS queues."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import SecretKey, Url, optional_url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule


class AccessKey(Model):
    """An AWS access key."""

    id: SecretKey
    """The access key ID."""
    secret: SecretKey
    """The secret access key."""
    session_token: SecretKey | None = None
    """The session token of a temporary key."""


class SQSSource(Model):
    """Amazon SQS in one region. Set accessKey or useControllerIdentity."""

    # It becomes part of a host name, so it must not be able to name another service's, as s3-us-west-2 would.
    region: Annotated[str, Field(max_length=32, pattern="^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$")]
    """The region, such as eu-west-1."""
    account: Annotated[str, Field(pattern="^[0-9]{12}$")] | None = None
    """The ID of the account that owns the queues. Default: the login's."""
    access_key: AccessKey | None = None
    """The key to sign requests with."""
    use_controller_identity: bool = False
    """Sign as the controller's own pod. Only for a MetricSource in the controller's namespace, and with no url."""
    url: Url | None = None
    """The address of a server with SQS's API, in place of the region's own."""

    rules = (
        optional_url_rule("http", "https"),
        Rule(
            "accessKey",
            "set exactly one of accessKey and useControllerIdentity: true",
            "has(self.accessKey) != self.useControllerIdentity",
            lambda source: (source.access_key is not None) != source.use_controller_identity,
        ),
        Rule(
            "url",
            "cannot be set with useControllerIdentity, which is used toward AWS's own endpoints alone",
            "!has(self.url) || !self.useControllerIdentity",
            lambda source: source.url is None or not source.use_controller_identity,
        ),
    )


class SQSMetric(SourcedMetric):
    """The messages in an Amazon SQS queue."""

    queue: Annotated[str, Field(max_length=80, pattern="^[-_A-Za-z0-9]+([.]fifo)?$")]
    """The queue's name, not its URL."""
    include_in_flight: bool = True
    """Whether messages that workers have received and not deleted count, so that busy workers stay."""
    include_delayed: bool = False
    """Whether messages count whose delay has not passed."""

    @property
    def label(self) -> str:
        return f"queue {self.queue}"


KIND = Kind(
    __name__, "SQS", SQSMetric, SQSSource, manual="queues.md", extra="sqs", libraries=("aiobotocore", "botocore")
)
