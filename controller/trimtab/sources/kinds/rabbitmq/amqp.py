"""RabbitMQ over AMQP 0-9-1, where a passive declaration gives a queue's ready messages and its consumers."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any, cast
from urllib.parse import quote

import aio_pika
from aio_pika.abc import AbstractChannel, AbstractConnection, AbstractIncomingMessage
from aiormq import exceptions
from aiormq.connection import TCPTransportFactory, TLSTransportFactory, TransportFactory
from pamqp.commands import Queue
from yarl import URL

from trimtab.api.connection import Tls
from trimtab.sources.celery_control import EXCHANGE, HEADERS, JSON, MayNotAskError, Reply
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.rabbitmq.broker import REPLY_EXCHANGE, Address, Counts, Flow, MatchingQueues, new_reply_queue
from trimtab.sources.network.connections import LazyConnection, ssl_context
from trimtab.sources.network.limited_stream import LimitedStream
from trimtab.sources.replies import ReadError, network_fault


class _Connection(aio_pika.Connection, TransportFactory):
    """The library would read a frame, or a message, of any size."""

    async def create(self, url: URL, **options: Any) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        factory = TLSTransportFactory() if url.scheme == "amqps" else TCPTransportFactory()
        reader, writer = await factory.create(url, **options)
        self.stream = LimitedStream(reader)
        return cast(asyncio.StreamReader, self.stream), writer


class _Mailbox:
    """Lasts as long as its channel, since a queue is costly for the server to make."""

    def __init__(self, channel: AbstractChannel, stream: LimitedStream) -> None:
        self._stream = stream
        self.channel, self.address = channel, (REPLY_EXCHANGE, new_reply_queue())
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()

    async def bind(self) -> None:
        await self.channel.declare_exchange(REPLY_EXCHANGE)
        queue = await self.channel.declare_queue(self.address[1], exclusive=True, auto_delete=True)
        await queue.bind(*self.address)
        await queue.consume(self._keep, no_ack=True)

    async def publish(self, body: bytes) -> None:
        message = aio_pika.Message(body, content_type=JSON, content_encoding="utf-8", headers=dict(HEADERS))
        exchange = await self.channel.get_exchange(EXCHANGE, ensure=False)
        # The queue of a worker that is leaving rejects the question. The other workers have it all the same.
        with suppress(exceptions.DeliveryError):
            await exchange.publish(message, "", mandatory=False)

    async def receive(self, seconds: float) -> Sequence[Reply]:
        # The limit is on what has come and not been taken.
        if self._replies.empty():
            self._stream.expect_reply()
        try:
            return [await asyncio.wait_for(self._replies.get(), seconds)]
        except TimeoutError:
            return []

    def discard_late_replies(self) -> None:
        self._replies = asyncio.Queue()
        self._stream.expect_reply()

    async def _keep(self, message: AbstractIncomingMessage) -> None:
        self._replies.put_nowait(Reply(message.headers.get("ticket"), message.content_type, message.body))


class Amqp:
    def __init__(self, address: Address, tls: Tls | None, setup: Setup) -> None:
        url = URL(f"{setup.url(address.url)}/{quote(address.vhost, safe='')}", encoded=True)
        self._url = url.with_user(address.username).with_password(address.password)
        self._context = ssl_context(tls or Tls(), setup, url.raw_host) if url.scheme == "amqps" else None
        self._dial_at = partial(setup.dial_at, url.raw_host or "", url.port or (5671 if self._context else 5672))
        # A server that is short of memory or disk stops reading from a connection that publishes, so that has its own.
        self._connection, self._publisher = (
            LazyConnection(self._dial, lambda connection: connection.close(), lambda each: each.connected.is_set())
            for _ in range(2)
        )
        self._mailbox: tuple[AbstractConnection, _Mailbox] | None = None

    async def close(self) -> None:
        await asyncio.gather(self._connection.close(), self._publisher.close())

    async def check(self) -> None:
        with _in_our_words():
            async with self._use() as connection, connection.channel(publisher_confirms=False):
                pass

    async def counts(self, queue: str, with_consumers: bool) -> Counts:
        try:
            Queue.Declare(queue=queue)
        except ValueError:
            raise ReadError(
                "the queue's name has characters that AMQP does not allow; use the management API"
            ) from None
        with _in_our_words():
            async with self._use() as connection:
                return await _declare_passively(connection, queue)

    async def flow(self, queue: str) -> Flow:
        raise ReadError("a rate cannot be read over AMQP; use the management API's url")

    async def matching(self, regex: str, with_rates: bool) -> MatchingQueues:
        raise ReadError("queues cannot be listed over AMQP; use the management API's url")

    async def progress(self, queue: str) -> None:
        return None

    async def workers(self, queue: str, unacknowledged: int) -> None:
        return None

    async def has_exchange(self, name: str) -> bool:
        with _in_our_words():
            async with self._use() as connection:
                channel = await connection.channel(publisher_confirms=False)
                try:
                    await channel.get_exchange(name)
                except (exceptions.ChannelNotFoundEntity, exceptions.ChannelAccessRefused, ValueError):
                    return False
                finally:
                    await channel.close()
                return True

    @asynccontextmanager
    async def open_mailbox(self) -> AsyncIterator[_Mailbox]:
        with _in_our_words():
            async with self._publisher.use() as connection:
                try:
                    if not self._mailbox or self._mailbox[0] is not connection or self._mailbox[1].channel.is_closed:
                        # With confirmations, a message that is refused raises an error.
                        mailbox = _Mailbox(await connection.channel(publisher_confirms=True), connection.stream)
                        await mailbox.bind()
                        self._mailbox = connection, mailbox
                    self._mailbox[1].discard_late_replies()
                    yield self._mailbox[1]
                except exceptions.ChannelAccessRefused:
                    raise MayNotAskError from None

    @asynccontextmanager
    async def _use(self) -> AsyncIterator[AbstractConnection]:
        async with self._connection.use() as connection:
            connection.stream.expect_reply()
            yield connection

    async def _dial(self) -> _Connection:
        url = self._url.with_host(await self._dial_at())
        connection = _Connection(url, ssl_context=self._context, client_properties={"connection_name": "trimtab"})
        connection.kwargs["transport_factory"] = connection
        try:
            await connection.connect()
        except (exceptions.ProbableAuthenticationError, exceptions.AuthenticationError):
            raise ReadError("the server refused the login; check username and password") from None
        except (exceptions.ConnectionClosed, exceptions.InvalidFrameError):
            raise ReadError(
                "the server refused the connection; check the port, the virtual host and the user's access to it"
            ) from None
        return connection


async def _declare_passively(connection: AbstractConnection, name: str) -> Counts:
    # A channel of its own, because the server answers a refusal by closing the channel.
    channel = await connection.channel(publisher_confirms=False)
    try:
        queue = await channel.declare_queue(name, passive=True)
    except exceptions.ChannelNotFoundEntity:
        raise ReadError("the queue does not exist, or its node is down") from None
    except exceptions.ChannelAccessRefused:
        raise ReadError("the user has no permission on the queue; from RabbitMQ 4.2.6 on it needs one") from None
    except exceptions.ChannelLockedResource:
        raise ReadError("the queue is exclusive to another connection") from None
    await channel.close()
    assert queue.declaration_result.message_count is not None
    return Counts(queue.declaration_result.message_count, None, queue.declaration_result.consumer_count)


@contextmanager
def _in_our_words() -> Iterator[None]:
    try:
        yield
    except (exceptions.AMQPError, exceptions.ChannelInvalidStateError, OSError) as error:
        raise network_fault(error) from None
    except asyncio.CancelledError as error:
        # The library cancels the calls of a connection that closes, and their readers must not seem cancelled too.
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise network_fault(error) from None
