"""Google Cloud Pub/Sub."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import Url, optional_url_rule
from trimtab.api.kind import Kind
from trimtab.api.logins import GoogleLogin
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule

PROJECT = "[a-z0-9][-a-z0-9.:]{0,99}"


class PubSubSource(Model):
    """Pub/Sub's subscriptions, as Cloud Monitoring sees them."""

    google_login: GoogleLogin
    """The login."""
    project: Annotated[str, Field(max_length=100, pattern=f"^{PROJECT}$")] | None = None
    """The only project whose subscriptions may be read. By default any project may be, and a short name is
    looked up in the login's own."""
    url: Url | None = None
    """The address of a server with Cloud Monitoring's API, in place of Google's own."""

    rules = (
        optional_url_rule("http", "https"),
        Rule(
            "url",
            "cannot be set with useControllerIdentity, which is used at Google's own address alone",
            "!has(self.url) || !self.googleLogin.useControllerIdentity",
            lambda source: source.url is None or not source.google_login.use_controller_identity,
        ),
    )


class PubSubMetric(SourcedMetric):
    """The backlog of a Pub/Sub subscription."""

    subscription: Annotated[
        str, Field(max_length=380, pattern=f"^(projects/{PROJECT}/subscriptions/)?[A-Za-z][-A-Za-z0-9._~+%]*$")
    ]
    """Its name, alone or as projects/PROJECT/subscriptions/NAME."""
    measure: Literal["UndeliveredMessages", "OldestUnackedMessageAge"] = "UndeliveredMessages"
    """The number of messages that are not acknowledged, or the age of the oldest in seconds."""
    when_empty: Literal["Fail", "Zero"] = "Fail"
    """What it means if Cloud Monitoring has no recent sample. Fail holds the replicas; Zero reads it as 0."""

    @property
    def label(self) -> str:
        name = f"subscription {self.subscription.rpartition('/')[2]}"
        return name if self.measure == "UndeliveredMessages" else f"oldest message of {name}"


KIND = Kind(
    __name__,
    "PubSub",
    PubSubMetric,
    PubSubSource,
    manual="queues.md",
    is_queue=True,
    extra="google",
    libraries=("google.auth",),
)
