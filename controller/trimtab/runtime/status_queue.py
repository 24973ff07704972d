"""When statuses are written: news at once, and refreshes within a fleet-wide budget, the oldest first."""

import asyncio
import heapq
from collections.abc import Awaitable, Callable

from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue

# Together, a few writes cost much less CPU than if each woke the process.
_REFRESHES_TOGETHER = 10
_BACKOFF = Backoff(0.05, 15)


class StatusQueue:
    """`write` renders the latest status of a key and writes it. It returns False to be tried again."""

    def __init__(self, write: Callable[[Key], Awaitable[bool]], refreshes_per_second: float) -> None:
        self._write, self._refresh_rate = write, refreshes_per_second
        self._queue = WorkQueue(self._write_or_back_off, most_active=64, per_namespace=4)
        # When each status that awaits a refresh was last written.
        self._stale: dict[Key, float] = {}
        # The same as a heap. It may also hold entries that have since been written or replaced.
        self._by_age: list[tuple[float, Key]] = []
        self._has_stale = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def add_news(self, key: Key) -> None:
        if not self._queue.is_backing_off(key):
            self._queue.add(key)

    def add_news_within(self, key: Key, seconds: float) -> None:
        """For news that more news is about to follow."""
        self._queue.add_at(key, asyncio.get_running_loop().time() + seconds)

    def add_refresh(self, key: Key, written_at: float) -> None:
        if self._stale.get(key) != written_at:
            self._stale[key] = written_at
            heapq.heappush(self._by_age, (written_at, key))
            self._has_stale.set()

    def awaits_refresh(self, key: Key) -> bool:
        return key in self._stale

    def forget(self, key: Key) -> None:
        self._stale.pop(key, None)
        self._queue.forget(key)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._queue.run())
            while True:
                await self._has_stale.wait()
                started = 0
                while self._by_age and started < _REFRESHES_TOGETHER:
                    written_at, key = heapq.heappop(self._by_age)
                    if self._stale.get(key) == written_at:
                        del self._stale[key]
                        self.add_news(key)
                        started += 1
                if not self._by_age:
                    self._has_stale.clear()
                await asyncio.sleep(started / self._refresh_rate)

    async def _write_or_back_off(self, key: Key) -> None:
        if await self._write(key):
            self._stale.pop(key, None)
            self._queue.reset_backoff(key)
        else:
            self._queue.add_after_failure(key, _BACKOFF)
