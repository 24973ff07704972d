"""What a reading needs of RabbitMQ, by either protocol."""

import secrets
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol
from urllib.parse import unquote, urlsplit

from trimtab.api.connection import Tls
from trimtab.api.kinds.rabbitmq import RabbitMQSource
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import Workers
from trimtab.sources.celery_control import Mailbox
from trimtab.sources.interface import SecretError, Setup

# As `celery inspect` declares it: direct and not durable.
REPLY_EXCHANGE = "reply.celery.pidbox"
REPLY_QUEUES = "trimtab.replies."
# The default of the server's collect_statistics_interval.
STATISTICS_SECONDS = 5


@dataclass(frozen=True)
class Address:
    # With no login in it.
    url: str
    vhost: str
    username: str = field(repr=False)
    password: str = field(repr=False)


def address_of(source: RabbitMQSource, setup: Setup) -> Address:
    login = (setup.text(source.username), setup.text(source.password)) if source.username and source.password else None
    if source.url_from is None:
        assert source.url
        return Address(source.url.rstrip("/"), source.vhost or "/", *login or ("", ""))

    # The Secret may well name a plain address, and a setting that only lowers the bar is no reason to refuse that.
    tls = None if source.tls == Tls(insecure_skip_verify=True) else source.tls
    unusable = SecretError(
        f"{source.url_from} must be scheme://[user:password@]host[:port][/vhost], percent-encoded;"
        f" the scheme is {'https or amqps, since tls is set' if tls else 'http, https, amqp or amqps'}"
    )
    try:
        parts = urlsplit(setup.text(source.url_from).strip())
        # The last segment is the virtual host, and an empty one means /. The query is dropped: a client would take
        # its options, some of which name files.
        prefix, _, last = parts.path.rpartition("/")
        url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix.rstrip('/')}"
        vhost = source.vhost or unquote(last) or "/"
        # What a Secret says is held to the rules of what the spec says.
        RabbitMQSource(url=url, vhost=vhost, username=source.url_from, password=source.url_from, tls=tls)
    except ValueError:
        raise unusable from None
    # What follows a password's unencoded ? or # would be lost, and its start taken for the host.
    if parts.fragment or "@" in parts.query:
        raise unusable
    if source.oauth2 or source.azure_identity:
        if not url.startswith(schemes := ("https://",) if source.azure_identity else ("http://", "https://")):
            raise SecretError(f"{source.url_from} must start with {' or '.join(schemes)}, since the login is a token")
        return Address(url, vhost, "", "")
    if login:
        return Address(url, vhost, *login)
    if not (parts.username and parts.password):
        raise SecretError(f"{source.url_from} has no login; add one, or set username and password")
    return Address(url, vhost, unquote(parts.username), unquote(parts.password))


class Counts(NamedTuple):
    ready: int
    # None where the protocol or the server does not say.
    unacknowledged: int | None
    consumers: int | None
    # How many seconds old they may be.
    age: float = 0


class Flow(NamedTuple):
    ready: int
    unacknowledged: int
    consumers: int
    # Messages a second.
    published: float
    delivered: float


class MatchingQueues(NamedTuple):
    flows: list[Flow]
    # Why some may be missing.
    doubt: str | None = None
    note: str | None = None


class Broker(Protocol):
    async def counts(self, queue: str, with_consumers: bool) -> Counts: ...

    async def flow(self, queue: str) -> Flow: ...

    async def matching(self, regex: str, with_rates: bool) -> MatchingQueues: ...

    async def progress(self, queue: str) -> Progress | None:
        """None if the protocol or the server keeps no count of acknowledgements."""

    async def workers(self, queue: str, unacknowledged: int) -> Workers | None:
        """The queue's consumers. None if the login cannot see which of them hold messages."""

    async def has_exchange(self, name: str) -> bool: ...

    def open_mailbox(self) -> AbstractAsyncContextManager[Mailbox]: ...

    async def check(self) -> None: ...

    async def close(self) -> None: ...


def new_reply_queue() -> str:
    return f"{REPLY_QUEUES}{secrets.token_hex(8)}"
