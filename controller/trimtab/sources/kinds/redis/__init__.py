"""Redis lists and streams."""

import re
from typing import Annotated

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls, Url, tls_needs_scheme, url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule

_DATABASE_AT_MOST = "[a-z]+://[^/]*(/[0-9]{0,9})?"


class RedisSource(Model):
    """One Redis server."""

    url: Url
    """redis://host[:port][/database], or rediss:// for TLS. The defaults are port 6379 and database 0."""
    username: SecretKey | None = None
    """An ACL user. Default: the user named default."""
    password: SecretKey | None = None
    """The password."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both. The server's certificate is always verified."""

    rules = (
        url_rule("redis", "rediss"),
        Rule(
            "url",
            "its path must be a database's number",
            f"self.url.matches(r'^{_DATABASE_AT_MOST}$')",
            lambda source: re.fullmatch(_DATABASE_AT_MOST, source.url) is not None,
        ),
        tls_needs_scheme("rediss"),
        Rule(
            "password",
            "is required with username",
            "!has(self.username) || has(self.password)",
            lambda source: source.username is None or source.password is not None,
        ),
    )


_RedisName = Annotated[str, Field(min_length=1, max_length=1024)]


class RedisMetric(SourcedMetric):
    """The work that waits in a Redis list or stream."""

    list: _RedisName | None = None
    """A list's key. The value is its length, and 0 if there is no such key."""
    stream: _RedisName | None = None
    """A stream's key. Without group, the value is its length."""
    group: _RedisName | None = None
    """A consumer group of the stream. The value is the entries that it has not read, or not acknowledged."""

    rules = (
        *SourcedMetric.rules,
        Rule(
            "list",
            "set exactly one of list and stream",
            "has(self.list) != has(self.stream)",
            lambda block: (block.list is None) != (block.stream is None),
        ),
        Rule(
            "group",
            "needs stream",
            "!has(self.group) || has(self.stream)",
            lambda block: block.group is None or block.stream is not None,
        ),
    )

    @property
    def label(self) -> str:
        if self.list is not None:
            return f"list {self.list}"
        return f"stream {self.stream}" + (f" for group {self.group}" if self.group else "")


KIND = Kind(__name__, "Redis", RedisMetric, RedisSource, manual="queues.md", extra="redis", libraries=("redis",))
