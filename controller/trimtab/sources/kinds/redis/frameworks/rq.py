"""RQ: a list for each queue, with sorted sets of its started and scheduled jobs, and a hash for each worker."""

import re
from collections.abc import Sequence

from trimtab.decide.workers import MOST_WORKERS, HeldJob, Shutdown, Workers
from trimtab.sources.celery_control import eta_seconds
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session, text, whole_number

_KEY = re.compile("(.+?:)queue:(.+)", re.DOTALL)
_PREFIX = "rq:"
# A scheduler would have queued a job by then. More workers would not help if none of them runs one.
_OVERDUE_SECONDS = 600
_SHUTDOWN = Shutdown(is_built_in=True)


class RQ:
    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        if not (match := _KEY.fullmatch(key)):
            return Queue(_PREFIX, key) if certain else None
        queue = Queue(*match.groups())
        if certain or queue.prefix == _PREFIX:
            return queue
        return queue if (await session.attempt(("SISMEMBER", f"{queue.prefix}queues", key)))[0] else None

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None:
        now = session.now
        for name in names:
            key, scheduled, started = (f"{prefix}{kind}:{name}" for kind in ("queue", "scheduled", "wip"))
            overdue, due, waiting, taken, running, abandoned, workers = await session.attempt(
                ("ZCOUNT", scheduled, "-inf", now - _OVERDUE_SECONDS),
                ("ZCOUNT", scheduled, f"({now - _OVERDUE_SECONDS}", now),
                ("LLEN", key),
                ("LLEN", f"{key}:intermediate"),
                # A started job's score is the time by which its worker must show that it is alive.
                ("ZCOUNT", started, f"({now}", "+inf"),
                ("ZCOUNT", started, "-inf", now),
                ("SMEMBERS", f"{prefix}workers:{name}"),
            )
            if waiting is None:
                # Without this one there is no reading, so its refusal is an error.
                (waiting,) = await session.run(("LLEN", key))
            tally.waiting += waiting
            tally.due += due or 0
            tally.running += running or 0
            tally.stranded += (abandoned or 0) + (taken or 0) + (overdue or 0)
            if workers is not None:
                await _add_workers(session, workers, tally)
            if tally.finished is not None:
                tally.add_finished(await _finished_by(session, (workers or ())[:MOST_WORKERS], names))
                tally.add_oldest(await _first_queued_at(session, prefix, key), now)


async def _finished_by(session: Session, workers: Sequence[bytes], names: Sequence[str]) -> dict[str, int] | None:
    """A worker has one count for all of its queues, so it is of use only if the metric names them all."""
    fields = ("queues", "successful_job_count", "failed_job_count")
    finished = {}
    for key, reply in zip(workers, await session.attempt(*(("HMGET", key, *fields) for key in workers)), strict=True):
        queues, *counts = map(text, reply or [None])
        if queues and not set(queues.split(",")).issubset(names):
            return None
        finished[text(key)] = sum(map(whole_number, counts))
    return finished


async def _first_queued_at(session: Session, prefix: str, key: str) -> float | None:
    (ids,) = await session.attempt(("LRANGE", key, 0, 0))
    times = await session.attempt(*(("HGET", f"{prefix}job:{text(each)}", "enqueued_at") for each in ids or ()))
    return eta_seconds(text(times[0])) if times else None


async def _add_workers(session: Session, keys: Sequence[bytes], tally: Tally) -> None:
    states = await session.attempt(*(("HMGET", key, "hostname", "state") for key in keys[:MOST_WORKERS]))
    if None in states:
        return
    # The hash of a worker that has died expires before it leaves the set.
    hosts = [(text(host), state) for host, state in states if host or state]
    busy = [host for host, state in hosts if state == b"busy"]
    idle = frozenset(host for host, state in hosts if state in (b"idle", b"started", b"suspended"))
    unknown = frozenset(host for host, _ in hosts).difference(busy, idle)
    # A worker is listed under each of its queues, and has one job.
    counted = tally.workers.busy if tally.workers else ()
    jobs = tuple(HeldJob(host) for host in busy if host not in counted)
    doubt = len(keys) > MOST_WORKERS
    tally.add_workers(Workers(frozenset(busy), idle, unknown, doubt, jobs=jobs, shutdown=_SHUTDOWN))
