"""The gate that our writes pass.

It orders them by urgency, and bounds how many are under way, so that no namespace can stall another's. It withholds
any write of a process that does not lead, and any change of a count that would cross a freeze.
"""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from enum import IntEnum

from trimtab.concurrency.fair_limit import FairLimit
from trimtab.concurrency.work_queue import Key
from trimtab.decide.overrides import Override
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.client import Guard, WriteWithheldError
from trimtab.runtime.controls import Overrides

WRITES_PER_NAMESPACE = 8
# A write that takes this long is waiting for a webhook, not loading the API server, so it makes room for another.
SLOW_WRITE = 1.0
_MOST_UNDER_WAY = 256
# This many scale writes in a second are a burst. If it lasts, it is the fleet's normal pace and delays nothing.
BURST_WRITES = 20
LONGEST_BURST = 30


class Urgency(IntEnum):
    SCALE_UP = 0
    SCALE_DOWN = 1
    STATUS = 2
    EVENT = 3
    REFRESH = 4


class WriteGate:
    """`term` is 0 while this process does not lead."""

    def __init__(self, term: Callable[[], int], overrides: Overrides, slots: int = 16) -> None:
        self._term, self._overrides = term, overrides
        self._under_way = FairLimit(_MOST_UNDER_WAY, WRITES_PER_NAMESPACE)
        self._recent = FairLimit(slots, slots)
        self._scaled_at = deque([-math.inf] * BURST_WRITES, BURST_WRITES)
        self._burst_began = -math.inf
        self._in_burst: set[str] = set()

    def check_leading(self) -> None:
        """The client's guard for all writes."""
        if not self._term():
            raise WriteWithheldError("the Lease")

    def guard_count(self, key: Key, change: int, decided_under: Override | None) -> Guard:
        """The guard without which no Scale is written and no Job is started. Take it when the change is decided."""
        term = self._term()

        def guard() -> None:
            if not term or self._term() != term:
                raise WriteWithheldError("the Lease")
            try:
                self._overrides.check(key.namespace)
            except (NotReadyError, UnavailableError):
                raise WriteWithheldError("the watch of ScalingOverrides") from None
            override = self._overrides.of(key)
            if override != decided_under or (override and override.forbids(change)):
                raise WriteWithheldError(
                    f"the end of ScalingOverride {override.name}" if override else "a new decision"
                )

        return guard

    @asynccontextmanager
    async def slot(self, urgency: Urgency, namespace: str) -> AsyncIterator[None]:
        loop, scaling = asyncio.get_running_loop(), urgency <= Urgency.SCALE_DOWN
        # Scale writes come in batches. Between two, the statuses of the first would take the slots that the next needs.
        while not scaling and self.is_in_burst(namespace):  # noqa: ASYNC110
            await asyncio.sleep(self._burst_ends() - loop.time() + 0.001)
        # A namespace whose scale writes hang must still be able to say so in its statuses.
        async with self._under_way.slot((namespace, scaling), urgency):
            await self._recent.acquire(namespace, urgency)
            released = False

            def release() -> None:
                nonlocal released
                if not released:
                    released = True
                    self._recent.release(namespace)

            timer = loop.call_later(SLOW_WRITE, release)
            if scaling:
                self._note_scale_write(namespace, loop.time())
            try:
                yield
            finally:
                timer.cancel()
                release()

    def is_in_burst(self, namespace: str) -> bool:
        return namespace in self._in_burst and asyncio.get_running_loop().time() < self._burst_ends()

    def end_burst(self) -> None:
        """No scale write will follow, so nothing need make way for one."""
        self._in_burst.clear()

    def _burst_ends(self) -> float:
        return min(self._scaled_at[0] + 1, self._burst_began + LONGEST_BURST)

    def _note_scale_write(self, namespace: str, now: float) -> None:
        if now >= self._scaled_at[0] + 1:
            self._burst_began = now
            self._in_burst.clear()
        self._in_burst.add(namespace)
        self._scaled_at.append(now)
