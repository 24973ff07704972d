"""What a reading needs of RabbitMQ, by either protocol."""

import secrets
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from trimtab.decide.workers import Workers
from trimtab.sources.celery_control import Mailbox

# As `celery inspect` declares it: direct and not durable.
REPLY_EXCHANGE = "reply.celery.pidbox"


class Counts(NamedTuple):
    ready: int
    # None where the protocol or the server does not say.
    unacknowledged: int | None
    consumers: int | None
    # How many seconds old they may be.
    age: float = 0


class Broker(Protocol):
    async def counts(self, queue: str, with_consumers: bool) -> Counts: ...

    async def rate(self, queue: str, kind: str) -> float: ...

    async def workers(self, queue: str, unacknowledged: int) -> Workers | None:
        """The queue's consumers. None if the login cannot see which of them hold messages."""

    async def has_exchange(self, name: str) -> bool: ...

    def open_mailbox(self) -> AbstractAsyncContextManager[Mailbox]: ...

    async def check(self) -> None: ...

    async def close(self) -> None: ...


def new_reply_queue() -> str:
    return f"trimtab.replies.{secrets.token_hex(8)}"
