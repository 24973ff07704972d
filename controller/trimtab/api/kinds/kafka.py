"""The lag of Kafka consumer groups."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from trimtab.api.connection import HostAndPort, SecretKey, Tls
from trimtab.api.kind import Kind
from trimtab.api.logins import AwsLogin
from trimtab.api.metric_base import QueueMetric
from trimtab.api.model import Model, Rule

_KEDA_MECHANISMS = {
    "plaintext": "PLAIN",
    "plain": "PLAIN",
    "scram_sha256": "SCRAM-SHA-256",
    "scram_sha512": "SCRAM-SHA-512",
}


class Sasl(Model):
    """A SASL login."""

    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
    """The mechanism."""
    username: SecretKey
    """The user name."""
    password: SecretKey
    """The password."""

    @field_validator("mechanism", mode="before")
    @classmethod
    def _as_kafka_spells_it(cls, mechanism: object) -> object:
        """valuesFrom may read a Secret that was written for KEDA."""
        return _KEDA_MECHANISMS.get(mechanism, mechanism) if isinstance(mechanism, str) else mechanism


class KafkaSource(Model):
    """A Kafka cluster."""

    bootstrap_servers: Annotated[tuple[HostAndPort, ...], Field(min_length=1, max_length=32)]
    """Brokers to ask for the others' addresses, each as host:port."""
    sasl: Sasl | None = None
    """The login, for every broker."""
    aws_iam: AwsLogin | None = None
    """Log in to Amazon MSK with IAM, in place of sasl. It needs tls."""
    tls: Tls | None = None
    """Turns TLS on, even when it is empty. It applies to every broker."""

    rules = (
        Rule(
            "awsIam",
            "needs tls, and cannot be set with sasl",
            "!has(self.awsIam) || (has(self.tls) && !has(self.sasl))",
            lambda source: source.aws_iam is None or (source.tls is not None and source.sasl is None),
        ),
    )


class KafkaMetric(QueueMetric):
    """A Kafka consumer group's lag: the sum, over a topic's partitions, of the end offset less the committed one."""

    topic: Annotated[str, Field(max_length=249, pattern="^[-._A-Za-z0-9]+$")] | None = None
    """The topic. Default: every topic in which the group has an offset."""
    group: Annotated[str, Field(min_length=1, max_length=1024)]
    """The consumer group."""
    offset_reset: Literal["Earliest", "Latest"] = "Earliest"
    """The consumers' auto.offset.reset, for a partition whose committed offset is missing or past its log. Earliest
    counts all that it holds. Latest counts none of it, but keeps the lag at 1 or more."""
    allow_missing_group: bool = False
    """A new group, or one whose offsets have expired, has no offset in the topic. If true, offsetReset decides its
    lag. If false, the metric fails."""
    limit_to_partitions: bool = True
    """Ask for no more replicas than the topic has partitions, since further consumers would be idle."""

    @property
    def label(self) -> str:
        return f"lag of group {self.group}" + (f" in topic {self.topic}" if self.topic else "")


KIND = Kind(__name__, "Kafka", KafkaMetric, KafkaSource, manual="queues.md", extra="kafka", libraries=("aiokafka",))
