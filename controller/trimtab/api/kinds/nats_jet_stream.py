"""NATS JetStream."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import Tls, Url, tls_needs_scheme, url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model

_Name = Annotated[str, Field(min_length=1, max_length=255)]


class NATSJetStreamSource(Model):
    """One account of a NATS server or cluster, seen through its monitoring port."""

    url: Url
    """The monitoring address, such as http://nats-headless.nats:8222. A cluster's servers must all use that port."""
    account: _Name = "$G"
    """The account that has the streams. With an operator, its public key."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both."""

    rules = (url_rule("http", "https"), tls_needs_scheme("https"))


class NATSJetStreamMetric(SourcedMetric):
    """The messages that a JetStream consumer has yet to be given, or to acknowledge."""

    stream: _Name
    """The stream."""
    consumer: _Name
    """The consumer. It must be durable, so that it exists while the workload has no pods."""

    @property
    def label(self) -> str:
        return f"consumer {self.consumer} of stream {self.stream}"


KIND = Kind(__name__, "NATSJetStream", NATSJetStreamMetric, NATSJetStreamSource, manual="queues.md", is_queue=True)
