"""Celery's control messages over RabbitMQ's management API, for a source that has no AMQP address."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import msgspec

from trimtab.sources.celery_control import EXCHANGE, HEADERS, JSON, MayNotAskError, Reply
from trimtab.sources.http_endpoint import HttpEndpoint
from trimtab.sources.http_endpoint import Reply as HttpReply
from trimtab.sources.kinds.rabbitmq.broker import REPLY_EXCHANGE, new_reply_queue

# The server deletes the queue once it has not been used for this long.
_EXPIRY_SECONDS = 120
_POLL_SECONDS = 0.05
# The last two come from a proxy that lets only reads through.
_NOT_ALLOWED = (401, 403, 405)
_GET = {"count": 100, "ackmode": "ack_requeue_false", "encoding": "base64"}


class _Message(msgspec.Struct):
    # Base 64 in the JSON.
    payload: bytes
    # Erlang sends an empty map as an empty list.
    properties: dict[str, Any] | list[Any]


class _Published(msgspec.Struct):
    routed: bool


class ManagementMailbox:
    def __init__(self, endpoint: HttpEndpoint, encoded_vhost: str) -> None:
        self._endpoint, self._vhost, self._queue = endpoint, encoded_vhost, new_reply_queue()
        self.address = REPLY_EXCHANGE, self._queue
        self._bound_until = 0.0
        self._polls = 0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        try:
            # Again from time to time, since the exchange does not outlast a restart of the server.
            if time.monotonic() > self._bound_until:
                await self._bind()
                self._bound_until = time.monotonic() + _EXPIRY_SECONDS / 4
            yield self
        except BaseException:
            self._bound_until = 0.0
            raise

    async def publish(self, body: bytes) -> int | None:
        self._polls = 0
        properties = {"content_type": JSON, "content_encoding": "utf-8", "headers": HEADERS}
        message = {"routing_key": "", "payload": body.decode(), "payload_encoding": "string", "properties": properties}
        reply = await self._request("POST", f"exchanges/{self._vhost}/{EXCHANGE}/publish", message)
        # The queue of a worker that is leaving rejects the question. The other workers have it all the same.
        if reply.status == 400:
            return None
        return None if msgspec.json.decode(_body_of(reply), type=_Published).routed else 0

    async def receive(self, seconds: float) -> Sequence[Reply]:
        # Each request makes the server open a connection to itself, so they come ever more slowly.
        self._polls += 1
        await asyncio.sleep(min(seconds, _POLL_SECONDS * self._polls))
        reply = await self._send("POST", f"queues/{self._vhost}/{self._queue}/get", _GET)
        messages = [(dict(each.properties), each.payload) for each in msgspec.json.decode(reply, type=list[_Message])]
        return [
            Reply(dict(properties.get("headers", ())).get("ticket"), properties.get("content_type"), payload)
            for properties, payload in messages
        ]

    async def _bind(self) -> None:
        vhost, queue = self._vhost, self._queue
        await self._send("PUT", f"exchanges/{vhost}/{REPLY_EXCHANGE}", {"type": "direct", "durable": False})
        # RabbitMQ 4 is giving up queues that are neither durable nor exclusive.
        arguments = {"x-expires": _EXPIRY_SECONDS * 1000, "x-queue-type": "classic"}
        await self._send("PUT", f"queues/{vhost}/{queue}", {"durable": True, "arguments": arguments})
        await self._send("POST", f"bindings/{vhost}/e/{REPLY_EXCHANGE}/q/{queue}", {"routing_key": queue})

    async def _send(self, method: str, path: str, body: object) -> bytearray:
        return _body_of(await self._request(method, path, body))

    async def _request(self, method: str, path: str, body: object) -> HttpReply:
        reply = await self._endpoint.request(method, f"/api/{path}", msgspec.json.encode(body), {"Content-Type": JSON})
        if reply.status in _NOT_ALLOWED or (reply.status == 400 and b"ACCESS_REFUSED" in reply.body):
            raise MayNotAskError
        return reply


def _body_of(reply: HttpReply) -> bytearray:
    if reply.status >= 300:
        raise reply.refusal
    return reply.body
