"""A queue's ready messages, from a passive declaration over AMQP 0-9-1."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import aio_pika
from aio_pika.abc import AbstractConnection
from aiormq import exceptions
from pamqp.commands import Queue
from yarl import URL

from trimtab.api.connection import Tls
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.rabbitmq import RabbitMQMetric
from trimtab.sources.kinds.rabbitmq.address import Address
from trimtab.sources.lazy_connection import LazyConnection
from trimtab.sources.network_faults import network_fault
from trimtab.sources.replies import ReadError
from trimtab.sources.tls import ssl_context


class Amqp:
    def __init__(self, address: Address, tls: Tls | None, setup: Setup) -> None:
        url = URL(f"{address.url}/{quote(address.vhost, safe='')}", encoded=True)
        self._url = url.with_user(address.username).with_password(address.password)
        self._context = ssl_context(tls or Tls(), setup) if url.scheme == "amqps" else None
        self._connection = LazyConnection(
            self._dial, lambda connection: connection.close(), lambda each: each.connected.is_set()
        )

    async def close(self) -> None:
        await self._connection.close()

    async def check(self) -> None:
        with _in_our_words():
            async with self._connection.use() as connection, connection.channel(publisher_confirms=False):
                pass

    async def read(self, metric: RabbitMQMetric) -> float:
        try:
            Queue.Declare(queue=metric.queue)
        except ValueError:
            raise ReadError(
                "the queue's name has characters that AMQP does not allow; use the management API"
            ) from None
        with _in_our_words():
            async with self._connection.use() as connection:
                return await _ready_messages(connection, metric.queue)

    async def _dial(self) -> AbstractConnection:
        try:
            return await aio_pika.connect(
                self._url, ssl_context=self._context, client_properties={"connection_name": "trimtab"}
            )
        except (exceptions.ProbableAuthenticationError, exceptions.AuthenticationError):
            raise ReadError("the server refused the login; check username and password") from None
        except (exceptions.ConnectionClosed, exceptions.InvalidFrameError):
            raise ReadError(
                "the server refused the connection; check the port, the virtual host and the user's access to it"
            ) from None


async def _ready_messages(connection: AbstractConnection, name: str) -> int:
    # A channel of its own, because the server answers a refusal by closing the channel.
    channel = await connection.channel(publisher_confirms=False)
    try:
        queue = await channel.declare_queue(name, passive=True)
    except exceptions.ChannelNotFoundEntity:
        raise ReadError("the queue does not exist, or its node is down") from None
    except exceptions.ChannelAccessRefused:
        raise ReadError("the user has no permission on the queue") from None
    except exceptions.ChannelLockedResource:
        raise ReadError("the queue is exclusive to another connection") from None
    await channel.close()
    assert queue.declaration_result.message_count is not None
    return queue.declaration_result.message_count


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
