"""A stream's length, or what a consumer group has left to do in it."""

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Measured
from trimtab.sources.kinds.redis import RedisMetric
from trimtab.sources.kinds.redis.session import Session, as_dict, text
from trimtab.sources.replies import ReadError

# Counting entries means fetching them, so it has an end.
MOST_COUNTED_ENTRIES = 5000
_ENTRIES_PER_PAGE = 250
_REMEDY = "check its name, or set whenMissing: Zero if it is yet to be made"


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
        lag = await _count_after(session, stream, group["last-delivered-id"])
    # Both counts go on including entries that have been trimmed or deleted.
    unread = length if lag is None else min(lag, length)
    pending = min(group["pending"], length - unread)
    measured = Measured(unread + pending, parts=(("unread", unread), ("pending", pending)))
    if lag is not None and not pending:
        return measured._replace(workers=Workers())
    if lag is not None and pending < group["pending"]:
        return measured._replace(note="entries are deleted without an acknowledgement, so busy pods cannot be seen")

    (consumers,) = await session.attempt(("XINFO", "CONSUMERS", stream, metric.group))
    if consumers is None:
        return measured._replace(note="busy pods cannot be seen: the login may not run XINFO CONSUMERS")
    held = {text(each["name"]): each["pending"] for each in map(as_dict, consumers)}
    busy = frozenset(name for name, count in held.items() if count)
    return measured._replace(workers=Workers(busy, frozenset(held) - busy))


async def _count_after(session: Session, stream: str, entry: bytes) -> int | None:
    """None if there are too many."""
    for counted in range(0, MOST_COUNTED_ENTRIES, _ENTRIES_PER_PAGE):
        (page,) = await session.run(("XRANGE", stream, b"(" + entry, "+", "COUNT", _ENTRIES_PER_PAGE))
        if len(page) < _ENTRIES_PER_PAGE:
            return counted + len(page)
        entry = page[-1][0]
    return None
