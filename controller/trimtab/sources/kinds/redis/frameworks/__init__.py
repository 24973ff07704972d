"""How each framework keeps its jobs in Redis.

Each reads its keys in the order in which a job moves through them, so a job that moves meanwhile is counted twice and
never missed. No command's cost grows with the number of jobs that wait.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.session import Session


class Queue(NamedTuple):
    # What all the keys of that installation start with.
    prefix: str
    name: str


class Counter(Protocol):
    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        """The queue that a key is, if it is this framework's. If that is `certain`, the queue's bare name will do."""

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None: ...
