"""BullMQ, and Bull before it: each queue has keys for its waiting, delayed and active jobs, and locks on the last."""

import base64
import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from trimtab.decide.workers import MOST_WORKERS, HeldJob, Shutdown, Workers
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import RedisClient, Session, text, whole_number
from trimtab.sources.replies import UNDECODABLE

_KEY = re.compile("(.+:)([^:]+):wait", re.DOTALL)
# A delayed job's score is its time in milliseconds, followed by 12 bits that keep the order.
_SCORES_PER_MILLISECOND = 4096
# The program must call worker.close() itself.
_SHUTDOWN = Shutdown()
# A Worker's own rate limit shows only at the moments when it is reached.
_RATE_LIMIT_MEMORY_SECONDS = 300
_UNNAMED = "it cannot be seen which BullMQ worker runs a job; give each Worker the option name: os.hostname()"


class BullMQ:
    def __init__(self) -> None:
        self._rate_limited_at: dict[Queue, float] = {}

    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        if not (match := _KEY.fullmatch(key)):
            return Queue("bull:", key) if certain else None
        queue = Queue(*match.groups())
        signs = (("EXISTS", f"{queue.prefix}{queue.name}:{sign}") for sign in ("meta", "id"))
        return queue if certain or any(await session.attempt(*signs)) else None

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None:
        for name in names:
            await self._count(session, Queue(prefix, name), tally)

    async def _count(self, session: Session, queue: Queue, tally: Tally) -> None:
        base = f"{queue.prefix}{queue.name}:"
        meta, bull_is_paused, has_limiter, due, prioritized = await session.attempt(
            ("HMGET", f"{base}meta", "paused", "concurrency", "max", "duration"),
            ("EXISTS", f"{base}meta-paused"),
            ("EXISTS", f"{base}limiter"),
            ("ZCOUNT", f"{base}delayed", "-inf", (int(session.now * 1000) + 1) * _SCORES_PER_MILLISECOND),
            ("ZCARD", f"{base}prioritized"),
        )
        paused, concurrency, rate, milliseconds = map(_number, meta or [None] * 4)
        (waiting,) = await session.run(("LLEN", f"{base}wait"))
        waiting, due = waiting + (prioritized or 0), due or 0
        running, jobs, has_spare_workers = await _count_active(session, queue, tally, bool(has_limiter and waiting))

        # The most jobs that can run at once, by what limits them.
        limits = {}
        if paused or bull_is_paused:
            limits["is paused"] = 0.0
        if concurrency:
            limits["has a global concurrency"] = concurrency
        if rate and milliseconds:
            longest = max((job.seconds or 0 for job in jobs), default=0)
            limits["has a rate limit"] = rate * (1 + 1000 * longest // max(milliseconds, 1))
        elif self._has_met_rate_limit(queue, bool(has_limiter and waiting and has_spare_workers), session.now):
            limits["has a rate limit"] = max(2 * running, 1)
        cause = min(limits, key=limits.__getitem__, default=None)
        if cause and (room := int(max(limits[cause] - running, 0))) < waiting + due:
            tally.notes.append(f"the BullMQ queue {cause}, so only the jobs that can run count")
            waiting, due = min(waiting, room), max(room - waiting, 0)
            tally.finished = None
        tally.waiting += waiting
        tally.due += due
        if tally.finished is not None:
            await _add_progress(session, base, tally)

    def _has_met_rate_limit(self, queue: Queue, meets_it_now: bool, now: float) -> bool:
        recent = now - _RATE_LIMIT_MEMORY_SECONDS
        self._rate_limited_at = {each: time for each, time in self._rate_limited_at.items() if time > recent}
        if meets_it_now:
            self._rate_limited_at[queue] = now
        return queue in self._rate_limited_at


class _Options(msgspec.Struct):
    delay: float = 0


async def _add_progress(session: Session, base: str, tally: Tally) -> None:
    """Each job draws a number, so those that are no longer anywhere have finished."""
    added, first, *sizes = await session.attempt(
        ("MGET", f"{base}id"),
        ("LRANGE", f"{base}wait", -1, -1),
        *(("LLEN", base + key) for key in ("wait", "paused", "active")),
        *(("ZCARD", base + key) for key in ("prioritized", "delayed", "waiting-children")),
    )
    tally.add_finished(added and {base: whole_number(added[0]) - sum(filter(None, sizes))})
    for job in await session.attempt(
        *(("HMGET", base + text(each), "timestamp", "processedOn", "opts") for each in first or ())
    ):
        created, tried, options = job or [None] * 3
        # It cannot be told when a job that is tried again came back.
        if not tried:
            with suppress(*UNDECODABLE):
                delay = msgspec.json.decode(options or b"", type=_Options).delay
                tally.add_oldest((whole_number(created) + delay) / 1000, session.now)


class _Active(NamedTuple):
    running: int
    jobs: Sequence[HeldJob] = ()
    # Whether any worker is seen to hold no job.
    has_spare_workers: bool = False


async def _count_active(session: Session, queue: Queue, tally: Tally, may_be_rate_limited: bool) -> _Active:
    base = f"{queue.prefix}{queue.name}:".encode()
    listing = ("LRANGE", base + b"active", 0, MOST_WORKERS - 1)
    active, ids = await session.attempt(("LLEN", base + b"active"), listing)
    locks, still_active = [], ids
    if ids:
        locks, still_active = await session.attempt(("MGET", *(base + each + b":lock" for each in ids)), listing)
    if locks is None or still_active is None:
        tally.running += active or 0
        return _Active(active or 0)
    # A live worker keeps renewing its locks, and any worker puts back the jobs that have lost theirs.
    stranded = len({each for each, lock in zip(ids, locks, strict=True) if lock is None} & set(still_active))
    running = max((active or 0) - stranded, 0)
    tally.stranded += stranded
    tally.running += running

    # A lock is the worker's random ID, and in BullMQ then a colon and a number.
    holders = {each: lock.partition(b":")[0] for each, lock in zip(ids, locks, strict=True) if lock}
    details = await session.attempt(*(("HMGET", base + each, "pb", "processedOn") for each in holders))
    jobs = tuple(_job(session.now, *each or ()) for each in details)
    names = dict(zip(holders.values(), (job.worker for job in jobs), strict=True))
    workers, clients = Workers(), []
    if (active or 0) > len(ids):
        workers, jobs = Workers(doubt=True), (*jobs, HeldJob())
    elif not holders and stranded < len(ids):
        # They ended between two of our commands, and their workers may have taken others.
        workers = Workers(doubt=True)
    elif holders or may_be_rate_limited:
        client_name = f"{queue.prefix}{base64.b64encode(queue.name.encode()).decode()}"
        pattern = b" name=" + re.escape(client_name.encode()) + b"( |:w:)"
        clients = await session.clients(pattern, beside=f"{queue.prefix}{queue.name}:wait") or []
        workers = _workers(list(names.values()), clients[:MOST_WORKERS], may_be_rate_limited)
        if workers.doubt and not all(names.values()) and any(b":" in lock for lock in locks if lock):
            tally.notes.append(_UNNAMED)
    tally.add_workers(workers._replace(jobs=jobs, shutdown=_SHUTDOWN))
    return _Active(running, jobs, len(clients) > len(names))


def _workers(busy_names: Sequence[str], clients: Sequence[RedisClient], may_sleep: bool) -> Workers:
    """`busy_names` has an entry for each worker that holds a job: its `name` option, or nothing.

    Each worker also has one client, which is blocked in a wait for jobs unless the worker has all that it may take.
    Under a rate limit, workers `may_sleep` instead.
    """
    names = [each.name.partition(":w:")[2] for each in clients]
    labels = [f"{each.ip} {name}".strip() for each, name in zip(clients, names, strict=True)]
    everyone, connected, holding = frozenset(labels), Counter(names), Counter(busy_names)
    unblocked = frozenset(label for label, each in zip(labels, clients, strict=True) if not each.blocked)
    if all(name and connected[name] <= count for name, count in holding.items()):
        known = {label for label, name in zip(labels, names, strict=True) if name in holding}
        busy = frozenset(known | (holding.keys() - connected.keys()) | (set() if may_sleep else unblocked))
        return Workers(busy, everyone - busy)
    # An idle worker is unblocked too, but only for the instant between two waits.
    full = sum(not (each.blocked or each.active) for each in clients)
    if full >= len(busy_names) and not may_sleep:
        return Workers(unblocked, everyone - unblocked)
    return Workers(unblocked, silent=everyone - unblocked, doubt=True)


def _job(now: float, worker: bytes | None = None, milliseconds: bytes | None = None) -> HeldJob:
    started = _number(milliseconds)
    return HeldJob(text(worker), None if started is None else abs(now - started / 1000))


def _number(field: bytes | None) -> float | None:
    with suppress(ValueError):
        number = float(field or b"")
        return number if math.isfinite(number) and abs(number) < 2**53 else None
    return None
