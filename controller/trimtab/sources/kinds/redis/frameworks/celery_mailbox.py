"""Celery's control messages over Redis: questions go out on a channel, and replies come back in a list."""

import asyncio
import base64
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
from redis import exceptions

from trimtab.sources.celery_control import EXCHANGE, HEADERS, JSON, MayNotAskError, Reply
from trimtab.sources.kinds.redis.servers import Command
from trimtab.sources.kinds.redis.session import is_denial
from trimtab.sources.kinds.redis.topology import Topology

BINDINGS = "_kombu.binding."
SEPARATOR = "\x06\x16"
# An exchange apart, so that the login needs to write to none of Celery's own keys.
_REPLY_EXCHANGE = "trimtab.replies"
_REPLIES_AT_ONCE = 200
_UNBINDING_SECONDS = 2


class _Envelope(msgspec.Struct):
    # Base 64 in the JSON.
    body: bytes
    content_type: str = msgspec.field(name="content-type")
    headers: dict[str, Any]


class _Mailbox:
    def __init__(self, topology: Topology, prefix: str) -> None:
        self._topology, self._prefix = topology, prefix
        self._queue, self._binding = f"{_REPLY_EXCHANGE}.{secrets.token_hex(8)}", ""
        self._key, self._bindings = prefix + self._queue, f"{prefix}{BINDINGS}{_REPLY_EXCHANGE}"
        self.address = _REPLY_EXCHANGE, self._queue

    async def bind(self) -> None:
        # The rights to clean up are tried first.
        workers, *_ = await self._run(("SRANDMEMBER", f"{self._prefix}{BINDINGS}{EXCHANGE}"), *self._unbinding)
        # A worker splits a binding at the separator that it is set up with, which its own binding shows.
        separator = ":" if workers and workers.startswith(b"::") else SEPARATOR
        self._binding = separator.join([self._queue, "", self._queue])
        await self._run(("SADD", self._bindings, self._binding))

    async def unbind(self) -> None:
        """Later replies then go nowhere, and leave no key behind."""
        await self._run(*self._unbinding)

    async def publish(self, body: bytes) -> int:
        delivery = {"exchange": EXCHANGE, "routing_key": ""}
        envelope = {
            "body": base64.b64encode(body).decode(),
            "content-encoding": "utf-8",
            "content-type": JSON,
            "headers": HEADERS,
            "properties": {"body_encoding": "base64", "delivery_tag": secrets.token_hex(16), "delivery_info": delivery},
        }
        # Behind Sentinel, older workers listen on a name in which the database's number was never filled in.
        for database in (self._topology.database, "{db}"):
            channel = f"{self._prefix}/{database}.{EXCHANGE}"
            (listeners,) = await self._run(("PUBLISH", channel, msgspec.json.encode(envelope)))
            if listeners:
                break
        return int(listeners)

    async def receive(self, seconds: float) -> Sequence[Reply]:
        # A timeout that rounds to 0 would never end.
        first, rest = await self._run(("BRPOP", self._key, max(seconds, 0.01)), ("RPOP", self._key, _REPLIES_AT_ONCE))
        replies = []
        for raw in [*(first or ())[1:], *(rest or ())]:
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                envelope = msgspec.json.decode(raw, type=_Envelope)
                replies.append(Reply(envelope.headers.get("ticket"), envelope.content_type, envelope.body))
        return replies

    @property
    def _unbinding(self) -> tuple[Command, Command]:
        return ("SREM", self._bindings, self._binding), ("DEL", self._key)

    async def _run(self, *commands: Command) -> list[Any]:
        replies = await self._topology.send(commands)
        if denied := [command[0] for command, reply in zip(commands, replies, strict=True) if is_denial(reply)]:
            raise MayNotAskError(*denied)
        for reply in replies:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        return replies


@asynccontextmanager
async def open_mailbox(topology: Topology, prefix: str) -> AsyncIterator[_Mailbox]:
    mailbox = _Mailbox(topology, prefix)
    await mailbox.bind()
    try:
        yield mailbox
    finally:
        # The survey's own deadline may have passed, and the next survey waits for this one.
        with suppress(TimeoutError):
            await asyncio.wait_for(mailbox.unbind(), _UNBINDING_SECONDS)
