"""RQ: a list for each queue, with sorted sets of its started and scheduled jobs, and a hash for each worker."""

import re
from collections.abc import Sequence

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session, text

_KEY = re.compile("(.+?:)queue:(.+)", re.DOTALL)
_PREFIX = "rq:"
# A scheduler would have queued a job by then. More workers would not help if none of them runs one.
_OVERDUE_SECONDS = 600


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
            overdue, due = await session.attempt(
                ("ZCOUNT", scheduled, "-inf", now - _OVERDUE_SECONDS),
                ("ZCOUNT", scheduled, f"({now - _OVERDUE_SECONDS}", now),
            )
            (waiting,) = await session.run(("LLEN", key))
            # A started job's score is the time by which its worker must show that it is alive.
            taken, running, abandoned, workers = await session.attempt(
                ("LLEN", f"{key}:intermediate"),
                ("ZCOUNT", started, f"({now}", "+inf"),
                ("ZCOUNT", started, "-inf", now),
                ("SMEMBERS", f"{prefix}workers:{name}"),
            )
            tally.waiting += waiting
            tally.due += due or 0
            tally.running += running or 0
            tally.stranded += (abandoned or 0) + (taken or 0) + (overdue or 0)
            states = await session.attempt(*(("HMGET", worker, "hostname", "state") for worker in workers or ()))
            if workers is not None and None not in states:
                busy = frozenset(text(host) for host, state in states if state == b"busy")
                idle = frozenset(text(host) for host, state in states if host and state != b"busy")
                tally.add_workers(Workers(busy, idle))
