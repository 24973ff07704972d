"""A queue of keys, each worked on by a task of its own, so that a slow key delays no other."""

import asyncio
import heapq
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Container, Hashable
from typing import NamedTuple

from trimtab.concurrency.budgets import wait_for_all
from trimtab.concurrency.fair_limit import Turns

# uvloop's timers are whole milliseconds, and may fire that much early.
_TIMER_ERROR = 0.001
# The next wave does not wait longer than this for the last, whose work may be waiting too.
_LONGEST_WAVE = 0.5


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class Backoff(NamedTuple):
    first: float
    longest: float

    def after(self, failures: int) -> float:
        return min(self.first * 2.0 ** min(failures - 1, 30), self.longest)


class WorkQueue:
    """A key is worked on by one task at a time, and one that is added meanwhile is worked on again.

    Namespaces take turns. While `may_work` is false no work starts, and the keys are kept. An error that escapes
    `work` ends `run`. At most `wave` keys are started at one moment, so that the event loop keeps turning.
    """

    def __init__(
        self,
        work: Callable[[Key], Awaitable[None]],
        *,
        most_active: float = math.inf,
        per_namespace: float = math.inf,
        wave: float = math.inf,
        may_work: Callable[[], bool] = lambda: True,
    ) -> None:
        self._wave = wave
        self._work, self._most_active, self._per_namespace, self._may_work = work, most_active, per_namespace, may_work
        self._loop = asyncio.get_running_loop()
        # Keys to work on. Each waits in `_ready`, or else for the end of its own task.
        self._added: set[Key] = set()
        self._ready: Turns[Key] = Turns()
        self._active: dict[Key, asyncio.Task[None]] = {}
        self._active_in: Counter[Hashable] = Counter()
        # Most keys share a few times, so the heap holds times and not keys.
        self._due: dict[Key, float] = {}
        self._keys_due: dict[float, dict[Key, None]] = {}
        self._times: list[float] = []
        self._failures: dict[Key, int] = {}
        self._stirred = asyncio.Event()
        self._error: Exception | None = None
        self.ran_at = self._loop.time()
        # How late the latest delayed keys were started.
        self.lag = 0.0

    def __len__(self) -> int:
        """The keys that wait for their turn, or are being worked on."""
        return len(self._ready) + len(self._active)

    def __contains__(self, key: Key) -> bool:
        return key in self._added or key in self._active

    def add(self, key: Key) -> None:
        if key not in self._added:
            self._added.add(key)
            if key not in self._active:
                self._ready.add(key.namespace, key)
                self._stirred.set()

    def add_at(self, key: Key, time: float) -> None:
        """Of two delayed adds the earlier stands. It is dropped when work on the key starts for any reason."""
        if time >= self._due.get(key, math.inf):
            return
        self.cancel_delayed_add(key)
        self._due[key] = time
        if time not in self._keys_due:
            self._keys_due[time] = {}
            heapq.heappush(self._times, time)
            self._stirred.set()
        self._keys_due[time][key] = None

    def cancel_delayed_add(self, key: Key) -> None:
        if (time := self._due.pop(key, None)) is not None:
            keys = self._keys_due[time]
            del keys[key]
            if not keys:
                keys.clear()  # which frees its table

    def add_after_failure(self, key: Key, backoff: Backoff) -> float:
        """Each call doubles the key's delay, until `reset_backoff`. Returns when the key is due."""
        failures = self._failures[key] = self._failures.get(key, 0) + 1
        delay = backoff.after(failures)
        # On a grid, keys that failed together are retried together, and can share requests.
        self.add_at(key, time := ((self._loop.time() + 2 * _TIMER_ERROR) // delay + 1) * delay)
        return time

    def is_backing_off(self, key: Key) -> bool:
        return key in self._failures and key in self._due

    def reset_backoff(self, key: Key) -> None:
        self._failures.pop(key, None)

    def forget(self, key: Key) -> None:
        self.reset_backoff(key)
        self.cancel_delayed_add(key)

    def keep_only(self, keys: Container[Key]) -> None:
        """Of the keys that wait for their turn. A queue that is paused for good would else grow without end."""
        waiting = list(iter(self._ready.take, None))
        self._added.difference_update(waiting)
        for key in waiting:
            if key in keys:
                self.add(key)

    def stir(self) -> None:
        """Ask `may_work` now, and not at the next heartbeat."""
        self._stirred.set()

    async def run(self) -> None:
        try:
            while self._error is None:
                self._add_due()
                self._stirred.clear()
                if self._may_work() and len(started := self._start_ready()) == self._wave and self._ready:
                    await wait_for_all(started, _LONGEST_WAVE)
                    continue
                # It wakes each second to show that it is alive, and all queues do so together.
                heartbeat = math.floor(self.ran_at + 2 * _TIMER_ERROR) + 1
                wake_at = min(self._times[0] if self._times else math.inf, heartbeat)
                # Much cheaper than a timeout, which cancels the task, and an idle controller does little else.
                timer = self._loop.call_at(wake_at, self._stirred.set)
                await self._stirred.wait()
                timer.cancel()
            raise self._error
        finally:
            for task in self._active.values():
                task.cancel()
            await asyncio.gather(*self._active.values(), return_exceptions=True)

    def _add_due(self) -> None:
        now = self.ran_at = self._loop.time()
        self.lag = max(0.0, now - self._times[0]) if self._times else 0.0
        while self._times and self._times[0] <= now + _TIMER_ERROR:
            for key in self._keys_due.pop(heapq.heappop(self._times)):
                del self._due[key]
                self.add(key)

    def _start_ready(self) -> list[asyncio.Task[None]]:
        started: list[asyncio.Task[None]] = []
        room = min(self._wave, self._most_active - len(self._active))
        while len(started) < room and (key := self._ready.take(self._has_room)):
            self._added.discard(key)
            self.cancel_delayed_add(key)
            self._active_in[key.namespace] += 1
            self._active[key] = self._loop.create_task(self._work_on(key))
            started.append(self._active[key])
        return started

    async def _work_on(self, key: Key) -> None:
        try:
            await self._work(key)
        except Exception as error:
            self._error = error
        finally:
            del self._active[key]
            self._active_in[key.namespace] -= 1
            if not self._active_in[key.namespace]:
                del self._active_in[key.namespace]
            if key in self._added:
                self._ready.add(key.namespace, key)
            if self._ready or self._error:
                self._stirred.set()

    def _has_room(self, namespace: Hashable) -> bool:
        return self._active_in.get(namespace, 0) < self._per_namespace
