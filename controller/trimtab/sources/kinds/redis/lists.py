"""The work in a metric's keys: a framework's count for its queues, and the size of any other key."""

from collections import defaultdict
from collections.abc import Sequence

from redis import exceptions

from trimtab.sources.interface import Measured
from trimtab.sources.kinds.redis import Framework
from trimtab.sources.kinds.redis.frameworks import Counter, Queue
from trimtab.sources.kinds.redis.frameworks.bullmq import BullMQ
from trimtab.sources.kinds.redis.frameworks.celery import Celery
from trimtab.sources.kinds.redis.frameworks.rq import RQ
from trimtab.sources.kinds.redis.frameworks.sidekiq import Sidekiq
from trimtab.sources.kinds.redis.session import Session, is_wrong_type
from trimtab.sources.kinds.redis.topology import Topology
from trimtab.sources.replies import ReadError
from trimtab.sources.tally import Tally

_OTHER_SIZES = ("ZCARD", "SCARD", "HLEN")


class Lists:
    def __init__(self, topology: Topology, timeout: float) -> None:
        # Celery is last, because its keys have no shape of their own and so cost the most to rule out.
        self._frameworks: dict[str, Counter] = {
            "BullMQ": BullMQ(),
            "RQ": RQ(),
            "Sidekiq": Sidekiq(),
            "Celery": Celery(topology, timeout),
        }

    async def read(self, session: Session, keys: Sequence[str], framework: Framework | None) -> Measured:
        tally, plain = Tally(), []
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
        size = sum([await _size(session, key) for key in plain])
        if queues:
            tally.waiting += size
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
