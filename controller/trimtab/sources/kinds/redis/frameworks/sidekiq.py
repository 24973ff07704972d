"""Sidekiq: a list for each queue, two sorted sets of delayed jobs for all of them, and a hash for each process."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session

_KEY = re.compile("(.+?:|)queue:(.+)", re.DOTALL)
# Only a job's own text says which queue it is for.
MOST_DUE_JOBS = 500


class _Job(msgspec.Struct):
    queue: str = "default"


class _Info(msgspec.Struct):
    hostname: str
    concurrency: int
    queues: frozenset[str]


class _Process(NamedTuple):
    identity: bytes
    info: _Info
    busy: int
    quiet: bool


class Sidekiq:
    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        if not (match := _KEY.fullmatch(key)):
            return Queue("", key) if certain else None
        queue = Queue(*match.groups())
        # Resque has a set of queues too, but always under a prefix.
        signs = ("processes", "schedule", "retry", *(() if queue.prefix else ("queues",)))
        found = certain or any(await session.attempt(*(("EXISTS", queue.prefix + sign) for sign in signs)))
        return queue if found else None

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None:
        window = ("-inf", session.now, "LIMIT", 0, MOST_DUE_JOBS)
        for due in await session.attempt(*(("ZRANGEBYSCORE", prefix + key, *window) for key in ("schedule", "retry"))):
            ours = _count_in(names, due or ())
            tally.due += ours
            # Ours may be behind these. Any one process queues them all.
            tally.delayed += not ours and len(due or ()) == MOST_DUE_JOBS
        tally.waiting += sum(await session.run(*(("LLEN", f"{prefix}queue:{name}") for name in names)))

        processes = await _processes(session, prefix)
        if processes is None:
            return
        serving = [each for each in processes if not each.info.queues.isdisjoint(names)]
        tally.running += sum(each.busy for each in serving if each.info.queues.issubset(names))
        mixed = [prefix.encode() + each.identity for each in serving if each.busy and each.info.queues - set(names)]
        # The hash was renamed in Sidekiq 6.5.
        for work in await session.attempt(*(("HVALS", key + end) for key in mixed for end in (b":work", b":workers"))):
            tally.running += _count_in(names, work or ())
        tally.add_workers(await _workers(session, prefix, serving, processes) if serving else Workers())


async def _processes(session: Session, prefix: str) -> list[_Process] | None:
    (identities,) = await session.attempt(("SMEMBERS", f"{prefix}processes"))
    fields = ("info", "busy", "quiet")
    states = await session.attempt(*(("HMGET", prefix.encode() + each, *fields) for each in identities or ()))
    if identities is None or None in states:
        return None
    processes = []
    for identity, (info, busy, quiet) in zip(identities, states, strict=True):
        # The hash of a process that has died expires before it leaves the set.
        with suppress(msgspec.DecodeError, ValueError):
            details = msgspec.json.decode(info or b"", type=_Info)
            processes.append(_Process(identity, details, int(busy or 0), quiet == b"true"))
    return processes


async def _workers(session: Session, prefix: str, serving: list[_Process], everyone: list[_Process]) -> Workers:
    """A process reports only every 5 or 10 s. But each of its idle threads waits in BRPOP, which shows at once."""
    busy = frozenset(each.info.hostname for each in serving if each.busy)
    reported_idle = frozenset(each.info.hostname for each in serving) - busy
    clients = await session.clients(b" cmd=brpop ", beside=f"{prefix}processes")
    if clients is None:
        return Workers(busy, reported_idle)
    waiting = Counter(each["ip"] for each in clients if "b" in each["flags"])
    threads: Counter[str] = Counter()
    for each in everyone:
        threads[each.info.hostname] += each.info.concurrency
    unreported = waiting.total() < sum(each.info.concurrency - each.busy for each in everyone if not each.quiet)
    if max(waiting.values(), default=0) > max(threads.values()):
        # Several hosts share an address, as behind a proxy.
        return Workers(busy, silent=reported_idle) if unreported else Workers(busy, reported_idle)
    all_threads = max(threads[each.info.hostname] for each in serving)
    idle = frozenset(ip for ip, count in waiting.items() if count >= all_threads)
    return Workers(busy, idle, doubt=unreported or any(each.busy for each in everyone))


def _count_in(names: Sequence[str], jobs: Sequence[bytes]) -> int:
    count = 0
    for job in jobs:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            count += msgspec.json.decode(job, type=_Job).queue in names
    return count
