"""A bound on how much is under way at once, which no tenant can use up."""

import asyncio
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class Turns(Generic[T]):
    """First in, first out for each tenant, and one item from each tenant in rotation."""

    def __init__(self) -> None:
        self._by_tenant: OrderedDict[Hashable, deque[T]] = OrderedDict()
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, tenant: Hashable, item: T) -> None:
        self._by_tenant.setdefault(tenant, deque()).append(item)
        self._length += 1

    def take(self, eligible: Callable[[Hashable], bool] = lambda _: True) -> T | None:
        """The next item of a tenant that is eligible. The others keep their places."""
        for tenant, items in self._by_tenant.items():
            if eligible(tenant):
                item = items.popleft()
                self._length -= 1
                if items:
                    self._by_tenant.move_to_end(tenant)
                else:
                    del self._by_tenant[tenant]
                return item
        return None


class FairLimit:
    """At most `total` slots are held, and `per_tenant` by one tenant.

    A free slot goes to the lowest `rank` that waits, and within a rank the tenants take turns.
    """

    def __init__(self, total: int, per_tenant: int) -> None:
        self.total, self.per_tenant = total, per_tenant
        self.in_use = 0
        self.waiting = 0
        self._held: Counter[Hashable] = Counter()
        self._queues: dict[int, Turns[tuple[Hashable, asyncio.Future[None]]]] = defaultdict(Turns)

    @asynccontextmanager
    async def slot(self, tenant: Hashable, rank: int = 0) -> AsyncIterator[None]:
        await self.acquire(tenant, rank)
        try:
            yield
        finally:
            self.release(tenant)

    async def acquire(self, tenant: Hashable, rank: int = 0) -> None:
        # While a slot is free, whoever waits has used up their own share, so this passes no one who could go.
        if self.in_use < self.total and self._has_room(tenant):
            return self._take(tenant)
        turn = asyncio.Future[None]()
        self._queues[rank].add(tenant, (tenant, turn))
        self.waiting += 1
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release(tenant)
            raise
        finally:
            self.waiting -= 1

    def release(self, tenant: Hashable) -> None:
        self.in_use -= 1
        self._held[tenant] -= 1
        if not self._held[tenant]:
            del self._held[tenant]
        for _, queue in sorted(self._queues.items()):
            while self.in_use < self.total and (waiter := queue.take(self._has_room)):
                next_tenant, turn = waiter
                if not turn.cancelled():
                    self._take(next_tenant)
                    turn.set_result(None)

    def _has_room(self, tenant: Hashable) -> bool:
        return self._held[tenant] < self.per_tenant

    def _take(self, tenant: Hashable) -> None:
        self.in_use += 1
        self._held[tenant] += 1
