"""Redis lists and streams, and the job queues that frameworks build on them."""

import re
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import HostAndPort, SecretKey, Tls, Url, optional_url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import QueueMetric
from trimtab.api.model import Count, Model, Rule

_DATABASE_AT_MOST = "[a-z]+://[^/]*(/[0-9]{0,9})?"
_Addresses = Annotated[tuple[HostAndPort, ...], Field(min_length=1, max_length=32)]
_NAME, _NETWORK = "([*][.])?[-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*", "[0-9A-Fa-f:.]+(/[0-9]{1,3})?"
_AllowedHost = Annotated[str, Field(max_length=253, pattern=f"^({_NAME}|{_NETWORK})$")]
_PASSWORD_WITH_USERNAME = Rule(
    "password",
    "is required with username",
    "!has(self.username) || has(self.password)",
    lambda login: login.username is None or login.password is not None,
)


class Sentinel(Model):
    """Sentinels, which say where the primary is."""

    addresses: _Addresses
    """The Sentinels, each as host:port."""
    master_name: Annotated[str, Field(min_length=1, max_length=256)] = "mymaster"
    """The name under which they watch the primary."""
    database: Count = 0
    """The database's number."""
    username: SecretKey | None = None
    """An ACL user of the Sentinels. Default: the user named default."""
    password: SecretKey | None = None
    """The Sentinels' password. Default: none."""

    rules = (_PASSWORD_WITH_USERNAME,)


class Cluster(Model):
    """A Redis Cluster."""

    addresses: _Addresses
    """Nodes to ask first, each as host:port."""


class RedisSource(Model):
    """One Redis server, a primary that Sentinels watch, or a Redis Cluster. Set url, sentinel or cluster."""

    url: Url | None = None
    """redis://host[:port][/database], or rediss:// for TLS. The defaults are port 6379 and database 0."""
    sentinel: Sentinel | None = None
    """Sentinels, which say where the primary is."""
    cluster: Cluster | None = None
    """A Redis Cluster."""
    allowed_hosts: Annotated[tuple[_AllowedHost, ...], Field(max_length=32)] | None = None
    """Where Sentinels or a Cluster may send the login, besides the hosts in addresses: names, *.suffixes or CIDRs."""
    username: SecretKey | None = None
    """An ACL user. Default: the user named default."""
    password: SecretKey | None = None
    """The password."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both. With sentinel or cluster it turns TLS on, even when it is
    empty."""

    rules = (
        Rule(
            "url",
            "set exactly one of url, sentinel and cluster",
            "[has(self.url), has(self.sentinel), has(self.cluster)].exists_one(given, given)",
            lambda source: (source.url, source.sentinel, source.cluster).count(None) == 2,
        ),
        optional_url_rule("redis", "rediss"),
        Rule(
            "url",
            "its path must be a database's number",
            f"!has(self.url) || self.url.matches(r'^{_DATABASE_AT_MOST}$')",
            lambda source: source.url is None or re.fullmatch(_DATABASE_AT_MOST, source.url) is not None,
        ),
        Rule(
            "tls",
            "needs a url that starts with rediss://",
            "!has(self.tls) || !has(self.url) || self.url.startsWith('rediss://')",
            lambda source: source.tls is None or source.url is None or source.url.startswith("rediss://"),
        ),
        Rule(
            "allowedHosts",
            "needs sentinel or cluster, since a url leads to one server",
            "!has(self.allowedHosts) || !has(self.url)",
            lambda source: source.allowed_hosts is None or source.url is None,
        ),
        _PASSWORD_WITH_USERNAME,
    )


_RedisName = Annotated[str, Field(min_length=1, max_length=1024)]
Framework = Literal["Celery", "BullMQ", "Sidekiq", "RQ", "None"]


class RedisMetric(QueueMetric):
    """The work in Redis lists, in a framework's queues, or in a stream. Set list, lists or stream."""

    list: _RedisName | None = None
    """The key of a list, set, sorted set or hash. The value is its size, and 0 if there is no such key. For a
    framework's queue, the value is its waiting, running and due jobs."""
    lists: Annotated[tuple[_RedisName, ...], Field(min_length=1, max_length=32)] | None = None
    """Several such keys. The value is their sum."""
    framework: Framework | None = None
    """The job framework that uses these lists, so that its running and due jobs count too. None counts only the
    lists. By default it is recognised from its keys in Redis."""
    stream: _RedisName | None = None
    """A stream's key. Without group, the value is its length."""
    group: _RedisName | None = None
    """A consumer group of the stream. The value is the entries that it has not read, or not acknowledged."""
    when_missing: Literal["Fail", "Zero"] | None = None
    """What a stream that does not exist means. Fail, the default, holds the replicas. Zero reads it as empty, and
    counts the whole stream for a group that does not exist."""

    rules = (
        *QueueMetric.rules,
        Rule(
            "list",
            "set exactly one of list, lists and stream",
            "[has(self.list), has(self.lists), has(self.stream)].exists_one(given, given)",
            lambda block: (block.list, block.lists, block.stream).count(None) == 2,
        ),
        Rule(
            "group",
            "needs stream",
            "!has(self.group) || has(self.stream)",
            lambda block: block.group is None or block.stream is not None,
        ),
        Rule(
            "startWithinSeconds",
            "needs a framework's queue, or a stream with group",
            "!has(self.startWithinSeconds) || has(self.group) || "
            "(!has(self.stream) && (!has(self.framework) || self.framework != 'None'))",
            lambda block: (
                not block.start_within_seconds or bool(block.group or not (block.stream or block.framework == "None"))
            ),
        ),
        Rule(
            "whenMissing",
            "needs stream",
            "!has(self.whenMissing) || has(self.stream)",
            lambda block: block.when_missing is None or block.stream is not None,
        ),
        Rule(
            "framework",
            "needs list or lists",
            "!has(self.framework) || !has(self.stream)",
            lambda block: block.framework is None or block.stream is None,
        ),
    )

    @property
    def label(self) -> str:
        if self.list is not None:
            return f"list {self.list}"
        if self.lists is not None:
            more = f" and {len(self.lists) - 3} more" if len(self.lists) > 3 else ""
            return f"lists {', '.join(self.lists[:3])}{more}"
        return f"stream {self.stream}" + (f" for group {self.group}" if self.group else "")


KIND = Kind(
    __name__,
    "Redis",
    RedisMetric,
    RedisSource,
    manual="queues.md",
    is_queue=True,
    extra="redis",
    libraries=("redis",),
    finds_busy_pods=True,
)
