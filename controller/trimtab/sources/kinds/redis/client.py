"""The length of a Redis list, or what a consumer group has left to do in a stream."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from redis import asyncio as client
from redis import exceptions
from yarl import URL

from trimtab.api.connection import Tls
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.redis import RedisMetric, RedisSource
from trimtab.sources.network_faults import network_fault
from trimtab.sources.replies import ReadError
from trimtab.sources.tls import ssl_context

# Counting entries means fetching them, so it has an end.
MOST_COUNTED_ENTRIES = 5000
_ENTRIES_PER_PAGE = 250
_NO_STREAM = "the stream does not exist"
_REFUSALS = {
    "WRONGTYPE": "the key holds another type; check whether it is a list or a stream",
    "no such key": _NO_STREAM,
    "DB index": "the server has no database of the url's number",
}


class _Connection(client.Connection):
    """The library's own TLS takes a client certificate only from a file."""

    def __init__(self, *, context: ssl.SSLContext | None, **options: Any) -> None:
        super().__init__(**options)
        self._context = context

    def _connection_arguments(self) -> Mapping[str, Any]:
        return {**super()._connection_arguments(), "ssl": self._context}


class Redis:
    def __init__(self, source: RedisSource, setup: Setup) -> None:
        url = URL(source.url)
        pool = client.ConnectionPool(
            connection_class=_Connection,
            host=url.host,
            port=url.port or 6379,
            db=int(url.name or 0),
            username=setup.text(source.username) if source.username else None,
            password=setup.text(source.password) if source.password else None,
            context=ssl_context(source.tls or Tls(), setup) if url.scheme == "rediss" else None,
            # Every server speaks it, and it has no push message that could send the client to another address.
            protocol=2,
            socket_timeout=None,
            socket_connect_timeout=None,
        )
        self._redis = client.Redis.from_pool(pool)

    async def close(self) -> None:
        await self._redis.aclose()

    async def check(self) -> None:
        with _in_our_words():
            await self._redis.ping()

    async def read(self, metric: RedisMetric) -> float:
        with _in_our_words():
            if metric.list is not None:
                return await self._redis.llen(metric.list)
            assert metric.stream is not None
            if metric.group is not None:
                return await self._backlog(metric.stream, metric.group)
            length = await self._redis.xlen(metric.stream)
            if not length and not await self._redis.exists(metric.stream):
                raise ReadError(_NO_STREAM)
            return length

    async def _backlog(self, stream: str, name: str) -> int:
        groups: list[dict[str, Any]] = await self._redis.xinfo_groups(stream)
        group = next((each for each in groups if each["name"] == name.encode()), None)
        if group is None:
            raise ReadError("the stream has no such consumer group")
        # Absent before Redis 7, and nil after a deletion among the unread entries or a jump to an arbitrary ID.
        lag: int | None = group.get("lag")
        if lag is None:
            lag = await self._count_after(stream, group["last-delivered-id"])
        elif lag:
            # It is the difference of two counters, and may include entries that were trimmed unread.
            lag = min(lag, await self._redis.xlen(stream))
        return lag + int(group["pending"])

    async def _count_after(self, stream: str, entry: bytes) -> int:
        for counted in range(0, MOST_COUNTED_ENTRIES, _ENTRIES_PER_PAGE):
            page: Any = await self._redis.xrange(stream, b"(" + entry, count=_ENTRIES_PER_PAGE)
            if len(page) < _ENTRIES_PER_PAGE:
                return counted + len(page)
            entry = page[-1][0]
        # Never too low, so it removes no worker that is needed.
        return await self._redis.xlen(stream)


connect = Redis


@contextmanager
def _in_our_words() -> Iterator[None]:
    try:
        yield
    except exceptions.AuthenticationError:
        raise ReadError("the server refused the login; check username and password") from None
    except exceptions.NoPermissionError:
        raise ReadError("the user's ACL denies the command or the key") from None
    except exceptions.BusyLoadingError:
        raise ReadError("the server is still loading its data") from None
    except (exceptions.AskError, exceptions.ClusterDownError):
        raise ReadError("the server is part of a Redis Cluster, and does not serve this key") from None
    except exceptions.ResponseError as error:
        known = (advice for words, advice in _REFUSALS.items() if words in str(error))
        raise ReadError(next(known, "the server refused the command")) from None
    except exceptions.InvalidResponse:
        raise ReadError("the reply is not Redis's; check the url's scheme and port") from None
    except (exceptions.RedisError, OSError) as error:
        raise network_fault(error) from None
