"""Writes the statuses of any resource: news at once, and new values within a budget, the oldest first."""

import asyncio
import heapq
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum, auto
from typing import Protocol

import structlog

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue
from trimtab.kube.cache import NotReadyError
from trimtab.kube.client import ApiError
from trimtab.runtime.write_gate import Urgency, WriteGate

# Together, a few writes cost much less CPU than if each woke the process.
_REFRESHES_TOGETHER = 10
# The share of the budget that slight changes may use. By default a fleet of 1,000 then has each within 10 minutes.
_SLIGHT_SHARE = 0.4
_FLUSHED_TOGETHER = 16
_BACKOFF = Backoff(0.05, 15)
_LONGEST_WAIT_FOR_LISTING = 60
log = structlog.get_logger()


class Staleness(Enum):
    """How far the status in the API server is behind."""

    CURRENT = auto()
    # Its values are so near that they mislead no one, so it waits for the other refreshes.
    SLIGHT = auto()
    # Only values differ, so it can wait for a refresh.
    VALUES = auto()
    # News that the next decision will replace. While many workloads are being scaled, one write serves for both.
    INTERIM = auto()
    # It would mislead a person or a successor, so it is written at once.
    NEWS = auto()


class Status(Protocol):
    """What a reconciler has to say about one object."""

    @property
    def staleness(self) -> Staleness: ...

    @property
    def written_at(self) -> float:
        """Refreshes go in this order."""

    async def write(self) -> None:
        """Raises ApiError to be tried again, and NotReadyError if a reconcile must come first."""


class _Refreshes:
    """The statuses that await a refresh, each with the time at which it was last written."""

    def __init__(self) -> None:
        self.written_at: dict[Key, float] = {}
        # A heap. It may also hold entries that have since been written or replaced.
        self._by_age: list[tuple[float, Key]] = []

    def add(self, key: Key, written_at: float) -> None:
        if self.written_at.get(key) != written_at:
            self.written_at[key] = written_at
            heapq.heappush(self._by_age, (written_at, key))
        # In a fleet that uses up the budget, nothing is taken from the slight ones.
        if len(self._by_age) > 2 * len(self.written_at) + _REFRESHES_TOGETHER:
            self._by_age = sorted((time, each) for each, time in self.written_at.items())

    def take_oldest(self, most: int) -> list[Key]:
        taken: list[Key] = []
        while self._by_age and len(taken) < most:
            written_at, key = heapq.heappop(self._by_age)
            if self.written_at.get(key) == written_at:
                del self.written_at[key]
                taken.append(key)
        return taken


class StatusWriter:
    def __init__(
        self,
        kind: str,
        status_of: Callable[[Key], Status | None],
        gate: WriteGate,
        leading: Callable[[], bool],
        refreshes_per_second: float,
    ) -> None:
        self._kind, self._status_of, self._gate, self._refresh_rate = kind, status_of, gate, refreshes_per_second
        self._queue = WorkQueue(self._write_or_back_off, most_active=64, per_namespace=4, may_work=leading)
        self._stale = {Staleness.VALUES: _Refreshes(), Staleness.SLIGHT: _Refreshes()}
        self._has_stale = asyncio.Event()
        # The last failure of each, so that the log has it once.
        self._failures: dict[Key, str] = {}

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def update(self, key: Key) -> None:
        """Queue the status, if it is behind."""
        status, staleness = self._look_at(key)
        if staleness is Staleness.INTERIM and self._gate.is_in_burst(key.namespace):
            self._queue.add_at(key, asyncio.get_running_loop().time() + DEFAULT_SYNC_PERIOD + 1)
        elif staleness in (Staleness.INTERIM, Staleness.NEWS):
            self._add(key)
        elif status and staleness in self._stale:
            self._stale[staleness].add(key, status.written_at)
            self._has_stale.set()

    def update_values(self, key: Key, staleness: Staleness) -> None:
        """For a decision that stands. In a large fleet most statuses are waiting for their refresh already."""
        if key not in self._stale[staleness].written_at:
            self.update(key)

    def stir(self) -> None:
        self._queue.stir()

    def forget(self, key: Key) -> None:
        self._drop_refresh(key)
        self._failures.pop(key, None)
        self._queue.forget(key)

    async def run(self, listed: asyncio.Event | None = None) -> None:
        # In a large fleet, thousands of first statuses would slow the listing on which the first decisions wait.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_FOR_LISTING):
                await (listed.wait() if listed else asyncio.sleep(0))
        async with asyncio.TaskGroup() as group:
            group.create_task(self._queue.run())
            while True:
                await self._has_stale.wait()
                moved = self._stale[Staleness.VALUES].take_oldest(_REFRESHES_TOGETHER)
                room = min(_REFRESHES_TOGETHER - len(moved), round(_SLIGHT_SHARE * _REFRESHES_TOGETHER))
                slight = self._stale[Staleness.SLIGHT].take_oldest(room)
                for key in (*moved, *slight):
                    self._add(key)
                if not any(each.written_at for each in self._stale.values()):
                    self._has_stale.clear()
                await asyncio.sleep(max(len(moved) + len(slight), len(slight) / _SLIGHT_SHARE) / self._refresh_rate)

    async def flush(self, keys: Iterable[Key]) -> None:
        """Once `run` has stopped: write all news, and then as many refreshes as the caller has time for."""
        news_first = iter(sorted(keys, key=lambda key: self._look_at(key)[1].value, reverse=True))

        async def write_some() -> None:
            for key in news_first:
                await self._write(key)

        await asyncio.gather(*(write_some() for _ in range(_FLUSHED_TOGETHER)))

    def _drop_refresh(self, key: Key) -> None:
        for refreshes in self._stale.values():
            refreshes.written_at.pop(key, None)

    def _add(self, key: Key) -> None:
        if not self._queue.is_backing_off(key):
            self._queue.add(key)

    def _look_at(self, key: Key) -> tuple[Status | None, Staleness]:
        try:
            status = self._status_of(key)
            return status, status.staleness if status else Staleness.CURRENT
        except Exception as error:
            if not isinstance(error, NotReadyError):
                self._log_once(key, error)
            return None, Staleness.CURRENT

    async def _write_or_back_off(self, key: Key) -> None:
        # Before the write, so that a value which comes during it gets a refresh of its own.
        self._drop_refresh(key)
        if await self._write(key):
            self._failures.pop(key, None)
            self._queue.reset_backoff(key)
        else:
            self._queue.add_after_failure(key, _BACKOFF)

    async def _write(self, key: Key) -> bool:
        """False if it is to be tried again."""
        if (staleness := self._look_at(key)[1]) is Staleness.CURRENT:
            return True
        urgency = Urgency.REFRESH if staleness in self._stale else Urgency.STATUS
        try:
            async with self._gate.slot(urgency, key.namespace):
                if status := self._status_of(key):
                    await status.write()
        except NotReadyError:
            pass
        except Exception as error:
            self._log_once(key, error)
            return False
        return True

    def _log_once(self, key: Key, error: Exception) -> None:
        is_passing = isinstance(error, ApiError) and error.status in (404, 409)
        if not is_passing and self._failures.get(key) != str(error):
            self._failures[key], names = str(error), {self._kind.lower(): str(key)}
            if isinstance(error, ApiError):
                log.warning("cannot write the status", error=str(error), **names)
            else:
                log.error("cannot render the status", exc_info=error, **names)
