"""The lag of Kafka consumer groups."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from trimtab.api.connection import HostAndPort, SecretKey, Tls
from trimtab.api.kind import Kind
from trimtab.api.logins import WHOLE_OAUTH2, AwsLogin, OAuth2
from trimtab.api.metric_base import QueueMetric
from trimtab.api.model import Model, Rule

_KEDA_MECHANISMS = {
    "plaintext": "PLAIN",
    "plain": "PLAIN",
    "scram_sha256": "SCRAM-SHA-256",
    "scram_sha512": "SCRAM-SHA-512",
}
_Topic = Annotated[str, Field(max_length=249, pattern="^[-._A-Za-z0-9]+$")]
_Extension = Annotated[str, Field(max_length=1024, pattern="^[A-Za-z]+=[ -~]*$")]
_RANGE = "[0-9]{1,9}(-[0-9]{1,9})?"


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
    oauth2: OAuth2 | None = None
    """Log in with a token from OAuth2 client credentials (OAUTHBEARER), in place of sasl."""
    oauth_extensions: Annotated[tuple[_Extension, ...], Field(max_length=16)] | None = None
    """SASL extensions to send with that token, each as name=value, such as logicalCluster=lkc-1234."""
    tls: Tls | None = None
    """Turns TLS on, even when it is empty. It applies to every broker."""

    rules = (
        Rule(
            "awsIam",
            "needs tls, and cannot be set with sasl",
            "!has(self.awsIam) || (has(self.tls) && !has(self.sasl))",
            lambda source: source.aws_iam is None or (source.tls is not None and source.sasl is None),
        ),
        WHOLE_OAUTH2,
        Rule(
            "oauth2",
            "cannot be set with sasl or awsIam",
            "!has(self.oauth2) || !(has(self.sasl) || has(self.awsIam))",
            lambda source: not (source.oauth2 and (source.sasl or source.aws_iam)),
        ),
        Rule(
            "oauthExtensions",
            "needs oauth2",
            "!has(self.oauthExtensions) || has(self.oauth2)",
            lambda source: source.oauth_extensions is None or source.oauth2 is not None,
        ),
    )


class KafkaMetric(QueueMetric):
    """A Kafka consumer group's lag: the sum, over a topic's partitions, of the end offset less the committed one."""

    topic: _Topic | None = None
    """The topic. Default: every topic in which the group has an offset."""
    topics: Annotated[tuple[_Topic, ...], Field(min_length=1, max_length=64)] | None = None
    """Several topics, in place of topic."""
    partitions: Annotated[str, Field(max_length=2048, pattern=f"^{_RANGE}(,{_RANGE})*$")] | None = None
    """The only partitions that count in each topic, such as 0-3,8. Default: all."""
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
    limit_to_partitions_with_lag: bool | None = None
    """Ask for no more replicas than there are partitions with lag. Default: false."""
    even_partitions: bool | None = None
    """Round the lag up until it asks for a count that divides the partitions evenly. Default: false."""
    exclude_persistent_lag: bool | None = None
    """Leave out a partition whose offset has been stuck for 30 s. It still counts as work, which keeps one replica.
    Default: false."""
    exclude_uncommitted: bool | None = None
    """Leave out a partition with no committed offset, whose messages then wake no consumer. Default: false."""

    rules = (
        *QueueMetric.rules,
        Rule(
            "topics",
            "cannot be set with topic",
            "!has(self.topic) || !has(self.topics)",
            lambda block: not (block.topic and block.topics),
        ),
        Rule(
            "evenPartitions",
            "needs a target, and cannot be set with limitToPartitionsWithLag or startWithinSeconds",
            "!has(self.evenPartitions) || !self.evenPartitions || (has(self.target) && !has(self.startWithinSeconds)"
            " && !(has(self.limitToPartitionsWithLag) && self.limitToPartitionsWithLag))",
            lambda block: (
                not block.even_partitions
                or bool(block.target and not (block.start_within_seconds or block.limit_to_partitions_with_lag))
            ),
        ),
    )

    @property
    def named_topics(self) -> tuple[str, ...]:
        return (self.topic,) if self.topic else tuple(sorted(set(self.topics or ())))

    @property
    def partition_ranges(self) -> list[slice]:
        ends = (each.split("-") for each in self.partitions.split(",")) if self.partitions else ()
        return [slice(int(each[0]), int(each[-1]) + 1) for each in ends]

    @property
    def reading_uses_thresholds(self) -> bool:
        return bool(self.even_partitions or self.exclude_persistent_lag)

    @property
    def label(self) -> str:
        topics = self.named_topics
        place = f" in {len(topics)} topics" if len(topics) > 1 else f" in topic {topics[0]}" if topics else ""
        return f"lag of group {self.group}{place}"


KIND = Kind(
    __name__,
    "Kafka",
    KafkaMetric,
    KafkaSource,
    manual="queues.md",
    is_queue=True,
    extra="kafka",
    libraries=("aiokafka",),
)
