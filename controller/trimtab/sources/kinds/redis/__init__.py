"""A Redis source: the work in lists, in the queues that frameworks build on them, and in streams."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from redis import exceptions

from trimtab.api.kinds.redis import Framework, RedisMetric, RedisSource
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import MOST_WORKERS, HeldJob, Workers
from trimtab.sources.interface import Measured, Setup, Tally
from trimtab.sources.kinds.redis.frameworks import Counter, Queue
from trimtab.sources.kinds.redis.frameworks.bullmq import BullMQ
from trimtab.sources.kinds.redis.frameworks.celery import Celery
from trimtab.sources.kinds.redis.frameworks.rq import RQ
from trimtab.sources.kinds.redis.frameworks.sidekiq import Sidekiq
from trimtab.sources.kinds.redis.session import Session, as_dict, is_wrong_type, text
from trimtab.sources.kinds.redis.topology import Topology, topology_of
from trimtab.sources.replies import ReadError, ReplyTooLargeError, network_fault

_OTHER_SIZES = ("ZCARD", "SCARD", "HLEN")
# Counting entries means fetching them, so it has an end.
MOST_COUNTED_ENTRIES = 5000
_ENTRIES_PER_PAGE = 250
_REMEDY = "check its name, or set whenMissing: Zero if it is yet to be made"
_REFUSALS = {
    "WRONGTYPE": "the key holds another type; check whether it is a list or a stream",
    "no such key": "the stream does not exist",
    "DB index": "the server has no database of that number",
}


class Lists:
    def __init__(self, topology: Topology, setup: Setup) -> None:
        # Celery is last, because its keys have no shape of their own and so cost the most to rule out.
        self._frameworks: dict[str, Counter] = {
            "BullMQ": BullMQ(),
            "RQ": RQ(),
            "Sidekiq": Sidekiq(),
            "Celery": Celery(topology, setup),
        }

    async def read(self, session: Session, metric: RedisMetric) -> Measured:
        keys, framework = metric.lists or (metric.list or "",), metric.framework
        tally, plain = Tally(finished={} if metric.start_within_seconds else None), []
        queues: dict[tuple[str, str], set[str]] = defaultdict(set)
        for key in dict.fromkeys(keys):
            if found := await self._identify(session, key, framework):
                queues[found[0], found[1].prefix].add(found[1].name)
            else:
                plain.append(key)
        could_not_look = bool(session.denied)
        session.denied.clear()

        for (name, prefix), names in queues.items():
            await self._frameworks[name].count(session, prefix, sorted(names), tally)
        if session.denied:
            denied = ", ".join(sorted(session.denied))
            tally.notes.insert(0, f"running and delayed jobs cannot all be seen: the login may not run {denied}")
        if session.too_large:
            replies = ", ".join(sorted(session.too_large))
            tally.notes.append(f"running and delayed jobs cannot all be seen: the reply to {replies} is too large")
            # Whatever was not read may be work.
            tally.delayed += 1
            tally.add_workers(Workers(doubt=True))
        size = sum([await _size(session, key) for key in plain])
        if queues:
            tally.waiting += size
            if size or session.denied or session.too_large:
                tally.finished = None
            return tally.measured()
        if framework or len(keys) > 1:
            return Measured(size, includes_work_in_hand=False)
        cause = "the login may not look for a framework's keys" if could_not_look else "no framework's keys were found"
        return Measured(size, note=f"running jobs cannot be seen: {cause}", includes_work_in_hand=False)

    async def _identify(self, session: Session, key: str, framework: Framework | None) -> tuple[str, Queue] | None:
        if framework == "None":
            return None
        for name, counter in self._frameworks.items():
            if framework in (None, name) and (queue := await counter.find(session, key, certain=framework is not None)):
                return name, queue
        return None


async def _size(session: Session, key: str) -> int:
    try:
        return int((await session.run(("LLEN", key)))[0])
    except exceptions.ResponseError as error:
        if not is_wrong_type(error):
            raise
    sizes = [size for size in await session.attempt(*((name, key) for name in _OTHER_SIZES)) if size is not None]
    if sizes:
        return int(sizes[0])
    if session.denied.isdisjoint(_OTHER_SIZES):
        raise ReadError("the key holds another type than a list, set, sorted set or hash; for a stream, set stream")
    raise ReadError("the key holds another type than a list, and the user's ACL denies ZCARD, SCARD or HLEN")


async def read_stream(session: Session, stream: str, metric: RedisMetric) -> Measured:
    (length,) = await session.run(("XLEN", stream))
    if not length and not (await session.run(("EXISTS", stream)))[0]:
        if metric.when_missing == "Zero":
            return Measured(0)
        raise ReadError(f"the stream does not exist; {_REMEDY}")
    if metric.group is None:
        return Measured(length)

    groups, length = await session.run(("XINFO", "GROUPS", stream), ("XLEN", stream))
    group = next((each for each in map(as_dict, groups) if each["name"] == metric.group.encode()), None)
    if group is None:
        if metric.when_missing == "Zero":
            return Measured(length)
        raise ReadError(f"the stream has no such consumer group; {_REMEDY}")
    # Absent before Redis 7, and nil after a deletion among the unread entries or a jump to an arbitrary ID.
    lag = group.get("lag")
    if lag is None:
        with suppress(ReplyTooLargeError):
            lag = await _count_after(session, stream, group["last-delivered-id"])
    # Both counts go on including entries that have been trimmed or deleted.
    unread = length if lag is None else min(lag, length)
    pending = min(group["pending"], length - unread)
    measured = Measured(unread + pending, parts=(("unread", unread), ("pending", pending)))
    if metric.start_within_seconds and "entries-read" in group:
        measured = measured._replace(progress=await _stream_progress(session, stream, group))
    if lag is not None and not pending:
        return measured._replace(workers=Workers())
    if lag is not None and pending < group["pending"]:
        return measured._replace(note="entries are deleted without an acknowledgement, so busy pods cannot be seen")

    (consumers,) = await session.attempt(("XINFO", "CONSUMERS", stream, metric.group))
    if "XINFO CONSUMERS" in session.too_large or len(consumers or ()) > MOST_WORKERS:
        return measured._replace(workers=Workers(doubt=True), note="busy pods cannot be seen: too many consumers")
    if consumers is None:
        return measured._replace(note="busy pods cannot be seen: the login may not run XINFO CONSUMERS")
    held = {text(each["name"]): each["pending"] for each in map(as_dict, consumers)}
    busy = frozenset(name for name, count in held.items() if count)
    jobs = islice((HeldJob(name) for name, count in held.items() for _ in range(count)), MOST_WORKERS)
    return measured._replace(workers=Workers(busy, frozenset(held) - busy, jobs=tuple(jobs)))


async def _stream_progress(session: Session, stream: str, group: dict[str, Any]) -> Progress | None:
    """An entry's ID starts with the time at which it was added."""
    read = group["entries-read"]
    tally = Tally(finished={} if read is None else {stream: read - group["pending"]})
    (unread,) = await session.attempt(("XRANGE", stream, b"(" + group["last-delivered-id"], "+", "COUNT", 1))
    if unread:
        tally.add_oldest(int(unread[0][0].partition(b"-")[0]) / 1000, session.now)
    return tally.progress


async def _count_after(session: Session, stream: str, entry: bytes) -> int | None:
    """None if there are too many."""
    for counted in range(0, MOST_COUNTED_ENTRIES, _ENTRIES_PER_PAGE):
        (page,) = await session.run(("XRANGE", stream, b"(" + entry, "+", "COUNT", _ENTRIES_PER_PAGE))
        if len(page) < _ENTRIES_PER_PAGE:
            return counted + len(page)
        entry = page[-1][0]
    return None


class Redis:
    def __init__(self, source: RedisSource, setup: Setup) -> None:
        self._topology = topology_of(source, setup)
        self._lists = Lists(self._topology, setup)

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
            return await self._lists.read(session, metric)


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
    except (exceptions.InvalidResponse, RecursionError):
        raise ReadError("the reply is not Redis's; check the url's scheme and port") from None
    except TimeoutError:
        raise
    except (exceptions.RedisError, OSError) as error:
        raise network_fault(error) from None
