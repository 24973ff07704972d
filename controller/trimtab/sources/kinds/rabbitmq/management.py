"""RabbitMQ's management API, which also shows unacknowledged messages, rates, and the consumers' channels."""

import asyncio
import base64
import itertools
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Annotated, Any, Self, TypeVar
from urllib.parse import quote

import msgspec

from trimtab.api.connection import Tls
from trimtab.concurrency.budgets import give_way
from trimtab.concurrency.memo import Memo
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import MOST_WORKERS, HeldJob, Workers
from trimtab.sources.celery_control import EXCHANGE, HEADERS, JSON, Mailbox, MayNotAskError, Reply
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.rabbitmq.broker import (
    REPLY_EXCHANGE,
    REPLY_QUEUES,
    STATISTICS_SECONDS,
    Address,
    Counts,
    Flow,
    MatchingQueues,
    new_reply_queue,
)
from trimtab.sources.network.http_endpoint import HttpEndpoint, HttpLogin, HttpReply
from trimtab.sources.replies import ReadError, ReplyTooLargeError, decode

# The server deletes the queue once it has not been used for this long.
_EXPIRY_SECONDS = 120
_POLL_SECONDS = 0.05
# The last two come from a proxy that lets only reads through.
_NOT_ALLOWED = (401, 403, 405)
_REPLIES_AT_ONCE = 100
_GET = {"count": _REPLIES_AT_ONCE, "ackmode": "ack_requeue_false", "encoding": "base64"}
# Without this, a reply lists every consumer.
_COLUMNS = {"columns": "type,state,messages_ready,messages_unacknowledged,consumers"}
# The queue's own counts, which need no statistics collector. Older servers answer with none.
_TOTALS = {"disable_stats": "true", "enable_queue_totals": "true"}
_STATES_WITHOUT_COUNTS = ("down", "crashed", "stopped", "minority")
_WITH_RATES = {
    "columns": f"name,{_COLUMNS['columns']},message_stats.publish_details.rate,message_stats.deliver_get_details.rate"
}
# The first is the server's own limit.
_QUEUES_PER_PAGE, _MOST_QUEUES = 500, 5000
_CHANNELS_SECONDS = 1
_Count = Annotated[int, msgspec.Meta(ge=0)]


class _Message(msgspec.Struct):
    # Base 64 in the JSON.
    payload: bytes
    # Erlang sends an empty map as an empty list.
    properties: dict[str, Any] | list[Any]


_Messages = Annotated[list[_Message], msgspec.Meta(max_length=_REPLIES_AT_ONCE)]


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
        try:
            reply = await self._send("POST", f"queues/{self._vhost}/{self._queue}/get", _GET)
        except ReplyTooLargeError:
            return []
        messages = [(dict(each.properties), each.payload) for each in msgspec.json.decode(reply, type=_Messages)]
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


T = TypeVar("T")


class _Rate(msgspec.Struct, frozen=True):
    rate: float = 0.0


class _Statistics(msgspec.Struct, frozen=True):
    """A queue that has seen no such message has no entry."""

    ack: Any = 0
    publish_details: _Rate = _Rate()
    deliver_get_details: _Rate = _Rate()


class _Queue(msgspec.Struct):
    name: str = ""
    type: str = ""
    state: str = ""
    messages_ready: _Count | None = None
    messages_unacknowledged: _Count | None = None
    consumers: _Count | None = None
    # Erlang sends an empty map as an empty list.
    message_stats: _Statistics | list[Any] = []
    consumer_details: list["_Consumer"] = []

    @property
    def statistics(self) -> _Statistics:
        return self.message_stats if isinstance(self.message_stats, _Statistics) else _Statistics()

    def flow(self, with_rates: bool) -> Flow | None:
        """None if the server does not say. Its statistics always have the consumers."""
        ready, held, statistics = self.messages_ready, self.messages_unacknowledged, self.statistics
        if ready is None or held is None or self.state in _STATES_WITHOUT_COUNTS:
            return None
        if with_rates and self.consumers is None:
            return None
        rates = statistics.publish_details.rate, statistics.deliver_get_details.rate
        return Flow(ready, held, self.consumers or 0, *rates)


class _Page(msgspec.Struct):
    items: Annotated[list[_Queue], msgspec.Meta(max_length=_QUEUES_PER_PAGE)]
    filtered_count: _Count


class _Consumer(msgspec.Struct):
    consumer_tag: str = ""
    channel_details: dict[str, Any] | list[Any] = []


class _Channel(msgspec.Struct):
    name: str
    messages_unacknowledged: _Count | None = None


class Management:
    def __init__(self, address: Address, tls: Tls | None, setup: Setup, login: HttpLogin | None = None) -> None:
        basic = base64.b64encode(f"{address.username}:{address.password}".encode()).decode()
        headers = {} if login else {"Authorization": f"Basic {basic}"}
        self._endpoint = HttpEndpoint(address.url, headers, tls, setup, login)
        self._vhost = quote(address.vhost, safe="")
        self._mailbox = ManagementMailbox(self._endpoint, self._vhost)
        self._channels: Memo[None, dict[str, int | None]] = Memo(_CHANNELS_SECONDS)

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # Every virtual host has this exchange, and whoever may see its queues may see it.
        await self._get(f"/api/exchanges/{self._vhost}/amq.direct", {"columns": "type"}, "the virtual host", _Queue)

    async def counts(self, queue: str, with_consumers: bool) -> Counts:
        for parameters in (_COLUMNS | _TOTALS, _COLUMNS):
            details = await self._queue(queue, parameters)
            if details.type == "stream":
                raise ReadError("the queue is a stream, whose length does not fall as it is read")
            if details.messages_ready is not None and details.messages_unacknowledged is not None:
                consumers = details.consumers
                if with_consumers and consumers is None:
                    consumers = (await self._queue(queue, {"columns": "consumers"})).consumers
                return Counts(details.messages_ready, details.messages_unacknowledged, consumers, STATISTICS_SECONDS)
        raise ReadError(
            "the server has no counts for the queue yet; if that lasts, turn its statistics on, or use an amqp:// url"
        )

    async def flow(self, queue: str) -> Flow:
        if flow := (await self._queue(queue, _WITH_RATES)).flow(with_rates=True):
            return flow
        raise ReadError("the server has no statistics for the queue yet; if that lasts, turn them on")

    async def matching(self, regex: str, with_rates: bool) -> MatchingQueues:
        for parameters in (_WITH_RATES,) if with_rates else (_WITH_RATES | _TOTALS, _WITH_RATES):
            listed, is_whole = await self._list(regex, parameters)
            queues = [each for each in listed if each.type != "stream" and not each.name.startswith(REPLY_QUEUES)]
            flows = [flow for each in queues if (flow := each.flow(with_rates))]
            if flows or not queues:
                break
        if not listed:
            # The list is also empty for a user who may not see the virtual host.
            await self.check()
        doubt = None if is_whole else "queues came or went while they were listed"
        if len(flows) < len(queues):
            doubt = f"{len(queues) - len(flows)} of the {len(queues)} queues are down, or have no statistics yet"
        has_streams = any(each.type == "stream" for each in listed)
        return MatchingQueues(
            flows, doubt, "streams are left out, since their length does not fall" if has_streams else None
        )

    async def _list(self, regex: str, parameters: dict[str, str]) -> tuple[Collection[_Queue], bool]:
        """With whether that is all of them."""
        found: dict[str, _Queue] = {}
        path, totals = f"/api/queues/{self._vhost}", set()
        parameters = parameters | {"name": regex, "use_regex": "true", "page_size": str(_QUEUES_PER_PAGE)}
        for number in itertools.count(1):
            page = await self._get(path, parameters | {"page": str(number)}, "the virtual host", _Page)
            if page.filtered_count > _MOST_QUEUES:
                raise ReadError(f"more than {_MOST_QUEUES:,} queues match")
            found |= {each.name: each for each in page.items}
            totals.add(page.filtered_count)
            if number * _QUEUES_PER_PAGE >= page.filtered_count:
                break
        return found.values(), totals == {len(found)}

    async def progress(self, queue: str) -> Progress | None:
        details = await self._queue(queue, {"columns": "state,consumers,message_stats"})
        count = details.statistics.ack
        is_counted = details.consumers is not None and isinstance(count, int) and 0 <= count < 2**63
        return Progress({queue: count}) if is_counted else None

    async def workers(self, queue: str, unacknowledged: int) -> Workers | None:
        try:
            consumers = (await self._queue(queue, {"columns": "consumer_details"})).consumer_details
            held_by_channel = await self._channels.get(None, self._read_channels) if consumers else {}
        except ReplyTooLargeError:
            return None
        if len(consumers) > MOST_WORKERS:
            return Workers(doubt=True)
        held = {}
        for consumer in consumers:
            channel = dict(consumer.channel_details)
            held[f"{channel.get('peer_host')} {consumer.consumer_tag}"] = held_by_channel.get(channel.get("name", ""))
        if all(count is None for count in held.values()):
            return None
        busy = frozenset(name for name, count in held.items() if count)
        # The channels' counts are seconds older than the queue's, so whoever took the difference looks idle.
        if sum(count or 0 for count in held.values()) < unacknowledged:
            return Workers(busy, silent=frozenset(held) - busy, doubt=True)
        # A channel's count covers all its queues, so it is this queue's only if the counts add up.
        is_exact = sum(count or 0 for count in held.values()) == unacknowledged <= MOST_WORKERS
        jobs = tuple(HeldJob(name) for name, count in held.items() if is_exact for _ in range(count or 0))
        return Workers(busy, frozenset(held) - busy, jobs=jobs)

    async def has_exchange(self, name: str) -> bool:
        reply = await self._endpoint.ask(f"/api/exchanges/{self._vhost}/{quote(name, safe='')}", {"columns": "type"})
        if reply.status not in (200, 401, 404):
            raise reply.refusal
        return reply.status == 200

    def open_mailbox(self) -> AbstractAsyncContextManager[Mailbox]:
        return self._mailbox.open()

    async def _read_channels(self) -> dict[str, int | None]:
        """Without the monitoring tag, a user sees only its own."""
        path, columns = f"/api/vhosts/{self._vhost}/channels", {"columns": "name,messages_unacknowledged"}
        channels = await self._get(path, columns, "the virtual host", list[_Channel])
        return {each.name: each.messages_unacknowledged for each in channels}

    async def _queue(self, name: str, parameters: dict[str, str]) -> _Queue:
        path = f"/api/queues/{self._vhost}/{quote(name, safe='')}"
        details = await self._get(path, parameters, "the queue or its virtual host", _Queue)
        if details.state in _STATES_WITHOUT_COUNTS:
            raise ReadError(f"the queue's state is {details.state}, so its counts cannot be trusted")
        return details

    async def _get(self, path: str, parameters: dict[str, str], subject: str, shape: type[T]) -> T:
        reply = await self._endpoint.ask(path, parameters)
        if reply.status == 401:
            raise ReadError(
                "the server refused the login; check it, and that the user has the management tag and access to the"
                " virtual host"
            )
        if reply.status == 400 and shape is _Page:
            raise ReadError("the server refused to list the queues; check regex")
        if reply.status == 404:
            raise ReadError(f"{subject} does not exist, or the url's path prefix is wrong")
        if reply.status != 200:
            raise reply.refusal
        await give_way()
        return decode(reply.body, shape, "the reply is not that of RabbitMQ's management API; check the url")
