"""BullMQ: each queue has keys for its waiting, prioritized, delayed and active jobs, and a lock on each active one."""

import base64
import re
from collections.abc import Mapping, Sequence

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session, text

_KEY = re.compile("(.+:)([^:]+):wait", re.DOTALL)
# A delayed job's score is its time in milliseconds, followed by 12 bits that keep the order.
_SCORES_PER_MILLISECOND = 4096
MOST_ACTIVE_JOBS = 2000
_UNNAMED = "it cannot be seen which BullMQ worker runs a job; give each Worker the option name: os.hostname()"


class BullMQ:
    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        if not (match := _KEY.fullmatch(key)):
            return Queue("bull:", key) if certain else None
        queue = Queue(*match.groups())
        signs = (("EXISTS", f"{queue.prefix}{queue.name}:{sign}") for sign in ("meta", "id"))
        return queue if certain or any(await session.attempt(*signs)) else None

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None:
        for name in names:
            base = f"{prefix}{name}:"
            paused, due, prioritized = await session.attempt(
                ("HEXISTS", f"{base}meta", "paused"),
                ("ZCOUNT", f"{base}delayed", "-inf", (int(session.now * 1000) + 1) * _SCORES_PER_MILLISECOND),
                ("ZCARD", f"{base}prioritized"),
            )
            (waiting,) = await session.run(("LLEN", f"{base}wait"))
            if paused:
                tally.notes.append("the BullMQ queue is paused, so only its running jobs count")
            else:
                tally.waiting += waiting + (prioritized or 0)
                tally.due += due or 0
            await _count_active(session, Queue(prefix, name), tally)


async def _count_active(session: Session, queue: Queue, tally: Tally) -> None:
    base = f"{queue.prefix}{queue.name}:".encode()
    listing = ("LRANGE", base + b"active", 0, MOST_ACTIVE_JOBS - 1)
    active, jobs = await session.attempt(("LLEN", base + b"active"), listing)
    if not jobs:
        tally.running += active or 0
        if jobs is not None:
            tally.add_workers(Workers())
        return
    locks, still_active = await session.attempt(("MGET", *(base + job + b":lock" for job in jobs)), listing)
    if locks is None:
        tally.running += active
        return
    # A live worker keeps renewing its locks, and any worker puts back the jobs that have lost theirs.
    stranded = len({job for job, lock in zip(jobs, locks, strict=True) if lock is None} & set(still_active))
    tally.stranded += stranded
    tally.running += max(active - stranded, 0)
    # A lock is the worker's random ID, a colon and a number.
    job_by_worker = {lock.partition(b":")[0]: job for job, lock in zip(jobs, locks, strict=True) if lock}
    if active > len(jobs) or (not job_by_worker and stranded < len(jobs)):
        tally.add_workers(Workers(doubt=True))
    elif job_by_worker:
        names = await session.attempt(*(("HGET", base + job, "pb") for job in job_by_worker.values()))
        client_name = f"{queue.prefix}{base64.b64encode(queue.name.encode()).decode()}"
        clients = await session.clients(f" name={client_name}".encode(), beside=f"{queue.prefix}{queue.name}:wait")
        ours = [each for each in clients or () if each["name"].partition(":w:")[0] == client_name]
        workers = _workers([text(name) for name in names], ours)
        tally.add_workers(workers)
        if workers.doubt and not all(names):
            tally.notes.append(_UNNAMED)
    else:
        tally.add_workers(Workers())


def _workers(busy_names: Sequence[str], clients: Sequence[Mapping[str, str]]) -> Workers:
    """`busy_names` has an entry for each worker that holds a job: its `name` option, or nothing.

    Each worker also has one client, which is blocked in a wait for jobs unless the worker has all that it may take.
    """
    names = [each["name"].partition(":w:")[2] for each in clients]
    labels = [f"{each['ip']} {name}".strip() for each, name in zip(clients, names, strict=True)]
    everyone = frozenset(labels)
    unblocked = frozenset(label for label, each in zip(labels, clients, strict=True) if "b" not in each["flags"])
    if all(busy_names) and all(names.count(name) <= busy_names.count(name) for name in busy_names):
        known = {label for label, name in zip(labels, names, strict=True) if name in busy_names}
        busy = unblocked | known | (set(busy_names) - set(names))
        return Workers(busy, everyone - busy)
    # An idle worker is unblocked too, but only for the instant between two waits.
    full = sum("b" not in each["flags"] and each["idle"] != "0" for each in clients)
    if full >= len(busy_names):
        return Workers(unblocked, everyone - unblocked)
    return Workers(unblocked, silent=everyone - unblocked, doubt=True)
