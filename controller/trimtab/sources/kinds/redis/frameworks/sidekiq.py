"""Sidekiq: a list for each queue, two sorted sets of delayed jobs for all of them, and a hash for each process."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import msgspec

from trimtab.concurrency.budgets import give_way
from trimtab.decide.workers import MOST_WORKERS, HeldJob, Shutdown, Workers
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session, whole_number
from trimtab.sources.replies import UNDECODABLE

_KEY = re.compile("(.+?:|)queue:(.+)", re.DOTALL)
# Only a job's own text says which queue it is for.
MOST_DUE_JOBS = 500
_LONGEST_INFO = 2**16
# The default of its option --timeout, which a process does not report.
_SHUTDOWN = Shutdown(seconds=25, is_built_in=True)
# Sidekiq's own fetcher, and the reliable ones before and after Redis 6.2.
_FETCHING = rb" cmd=(brpop|brpoplpush|blmove) "


class _Job(msgspec.Struct):
    queue: str = "default"
    # Of a running job.
    run_at: float | None = None
    # In milliseconds from Sidekiq 8 on.
    enqueued_at: float = 0


class _Capsule(msgspec.Struct):
    concurrency: int
    weights: dict[str, float]


class _Info(msgspec.Struct):
    hostname: str
    # Capsules came with Sidekiq 8.0.8. They replaced `concurrency` in 8.1.2, and replace `queues` in 9.
    capsules: dict[str, _Capsule] = {}
    concurrency: int = 0
    queues: frozenset[str] = frozenset()


class _Process(NamedTuple):
    key: bytes
    host: str
    threads: int
    queues: frozenset[str]
    busy: int
    quiet: bool
    reported_at: float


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
        # Sidekiq Pro takes no jobs from the queues in this set.
        paused = await session.attempt(*(("SISMEMBER", f"{prefix}paused", name) for name in names))
        served = [name for name, is_paused in zip(names, paused, strict=True) if not is_paused]
        if len(served) < len(names):
            tally.notes.append("a Sidekiq queue is paused, so only its running jobs count")
        window = ("-inf", session.now, "LIMIT", 0, MOST_DUE_JOBS)
        for key in ("schedule", "retry"):
            (due,) = await session.attempt(("ZRANGEBYSCORE", prefix + key, *window))
            jobs = _decode_jobs(due or ())
            ours = sum(job.queue in served for job in jobs)
            tally.due += ours
            # Ours may be behind these, or among those that cannot be decoded. Any one process queues them all.
            tally.delayed += not ours and (len(jobs) == MOST_DUE_JOBS or len(jobs) < len(due or ()))
        tally.waiting += sum(await session.run(*(("LLEN", f"{prefix}queue:{name}") for name in served)))
        await _count_running(session, prefix, frozenset(names), tally)
        if tally.finished is not None:
            keys = (f"{prefix}queue:{name}" for name in served)
            counts, *firsts = await session.attempt(
                ("MGET", f"{prefix}stat:processed"), *(("LRANGE", key, -1, -1) for key in keys)
            )
            tally.add_finished(counts and {f"{prefix}stat": whole_number(counts[0])})
            for job in _decode_jobs([first[0] for first in firsts if first]):
                tally.add_oldest(job.enqueued_at / (1000 if job.enqueued_at > 100 * session.now else 1), session.now)


async def _count_running(session: Session, prefix: str, names: frozenset[str], tally: Tally) -> None:
    (identities,) = await session.attempt(("SMEMBERS", f"{prefix}processes"))
    keys = [prefix.encode() + each for each in (identities or ())[:MOST_WORKERS]]
    states = await session.attempt(*(("HMGET", key, "info", "busy", "quiet", "beat") for key in keys))
    if identities is None or None in states:
        return
    # The hash of a process that has died expires before it leaves the set.
    alive = [(key, *state) for key, state in zip(keys, states, strict=True) if any(state)]
    processes: list[_Process] = []
    for each in alive:
        await give_way()
        processes += filter(None, [_process(*each)])
    serving = [each for each in processes if each.queues & names]
    # There is one count of finished jobs for all queues.
    if len(processes) < len(alive) or any(each.queues - names for each in processes):
        tally.finished = None
    jobs = await _running_jobs(session, [each for each in serving if each.busy], names)
    tally.running += jobs.total()
    workers = await _workers(session, prefix, serving, processes) if serving else Workers()
    if len(processes) < len(alive) or len(keys) < len(identities):
        tally.notes.append("some Sidekiq processes cannot be read, so their jobs cannot be seen")
        tally.delayed += 1
        tally.add_workers(workers._replace(doubt=True))
    else:
        tally.add_workers(workers._replace(jobs=tuple(islice(jobs.elements(), MOST_WORKERS)), shutdown=_SHUTDOWN))


def _process(
    key: bytes, info: bytes | None, busy: bytes | None, quiet: bytes | None, beat: bytes | None
) -> _Process | None:
    with suppress(*UNDECODABLE):
        details = msgspec.json.decode((info or b"")[:_LONGEST_INFO], type=_Info)
        threads = details.concurrency or sum(each.concurrency for each in details.capsules.values())
        queues = details.queues.union(*(each.weights for each in details.capsules.values()))
        running = int(busy or b"")
        if threads and queues and 0 <= running <= MOST_WORKERS:
            return _Process(key, details.hostname, threads, queues, running, quiet == b"true", float(beat or 0))
    return None


async def _running_jobs(session: Session, processes: Sequence[_Process], names: frozenset[str]) -> Counter[HeldJob]:
    """One that cannot be read counts as ours."""
    # The hash was renamed in Sidekiq 6.5.
    ends = (b":work", b":workers")
    hashes = await session.attempt(*(("HVALS", each.key + end) for each in processes for end in ends))
    jobs: Counter[HeldJob] = Counter()
    for process, new, old in zip(processes, hashes[::2], hashes[1::2], strict=True):
        listed = _decode_jobs(new or old or ())
        await give_way()
        ages = [job.run_at and max(process.reported_at - job.run_at, 0) for job in listed if job.queue in names]
        jobs.update(HeldJob(process.host, age) for age in ages)
        jobs[HeldJob(process.host)] += max(process.busy - len(listed), 0)
    return jobs


async def _workers(session: Session, prefix: str, serving: list[_Process], everyone: list[_Process]) -> Workers:
    """A process reports only every 5 or 10 s. But each of its idle threads waits for a job, which shows at once."""
    busy = frozenset(each.host for each in serving if each.busy)
    reported_idle = frozenset(each.host for each in serving) - busy
    clients = await session.clients(_FETCHING, beside=f"{prefix}processes")
    if clients is None:
        return Workers(busy, reported_idle)
    waiting = Counter(each.ip for each in clients if each.blocked)
    threads: Counter[str] = Counter()
    for each in everyone:
        threads[each.host] += each.threads
    unreported = waiting.total() < sum(each.threads - each.busy for each in everyone if not each.quiet)
    if max(waiting.values(), default=0) > max(threads.values()):
        # Several hosts share an address, as behind a proxy.
        return Workers(busy, silent=reported_idle) if unreported else Workers(busy, reported_idle)
    all_threads = max(threads[each.host] for each in serving)
    idle = frozenset(ip for ip, count in waiting.most_common(MOST_WORKERS) if count >= all_threads)
    return Workers(busy, idle, doubt=unreported or any(each.busy for each in everyone))


def _decode_jobs(texts: Sequence[bytes]) -> list[_Job]:
    jobs = []
    for each in texts[:MOST_WORKERS]:
        with suppress(*UNDECODABLE):
            jobs.append(msgspec.json.decode(each, type=_Job))
    return jobs
