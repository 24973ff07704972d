"""A Redis source's connection."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from redis import exceptions

from trimtab.sources.interface import Measured, Setup
from trimtab.sources.kinds.redis import RedisMetric, RedisSource
from trimtab.sources.kinds.redis.lists import Lists
from trimtab.sources.kinds.redis.session import Session
from trimtab.sources.kinds.redis.streams import read_stream
from trimtab.sources.kinds.redis.topology import topology_of
from trimtab.sources.network_faults import network_fault
from trimtab.sources.replies import ReadError

_REFUSALS = {
    "WRONGTYPE": "the key holds another type; check whether it is a list or a stream",
    "no such key": "the stream does not exist",
    "DB index": "the server has no database of that number",
}


class Redis:
    def __init__(self, source: RedisSource, setup: Setup) -> None:
        self._topology = topology_of(source, setup)
        self._lists = Lists(self._topology, setup.timeout)

    async def close(self) -> None:
        await self._topology.close()

    async def check(self) -> None:
        with _in_our_words():
            await Session(self._topology, time.time()).run(("PING",))

    async def read(self, metric: RedisMetric) -> Measured:
        session = Session(self._topology, time.time())
        with _in_our_words():
            if metric.stream is not None:
                return (await read_stream(session, metric.stream, metric))._replace(includes_work_in_hand=True)
            return await self._lists.read(session, metric.lists or (metric.list or "",), metric.framework)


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
    except exceptions.AskError:
        raise ReadError("the server is part of a Redis Cluster; set cluster in place of url") from None
    except (exceptions.ClusterDownError, exceptions.TryAgainError):
        raise ReadError("the Redis Cluster does not serve this key at present") from None
    except exceptions.ResponseError as error:
        known = (advice for words, advice in _REFUSALS.items() if words in str(error))
        raise ReadError(next(known, "the server refused the command")) from None
    except exceptions.InvalidResponse:
        raise ReadError("the reply is not Redis's; check the url's scheme and port") from None
    except TimeoutError:
        raise
    except (exceptions.RedisError, OSError) as error:
        raise network_fault(error) from None
