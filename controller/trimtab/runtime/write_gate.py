"""Orders our writes by urgency, and bounds how many are under way, so that no namespace can stall another's."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from enum import IntEnum

from trimtab.concurrency.fair_limit import FairLimit

WRITES_PER_NAMESPACE = 8
# A write that takes this long is waiting for a webhook, not loading the API server, so it makes room for another.
SLOW_WRITE = 1.0
_MOST_UNDER_WAY = 256
# This many scale writes in a second are a rush. If it lasts, it is the fleet's normal pace and delays nothing.
RUSH_WRITES = 20
LONGEST_RUSH = 30


class Urgency(IntEnum):
    SCALE_UP = 0
    SCALE_DOWN = 1
    STATUS = 2
    EVENT = 3
    REFRESH = 4


class WriteGate:
    def __init__(self, slots: int = 16) -> None:
        self._under_way = FairLimit(_MOST_UNDER_WAY, WRITES_PER_NAMESPACE)
        self._recent = FairLimit(slots, slots)
        self._scaled_at = deque([-math.inf] * RUSH_WRITES, RUSH_WRITES)
        self._rush_began = -math.inf
        self._rushing: set[str] = set()

    @asynccontextmanager
    async def slot(self, urgency: Urgency, namespace: str) -> AsyncIterator[None]:
        loop, scaling = asyncio.get_running_loop(), urgency <= Urgency.SCALE_DOWN
        # Scale writes come in batches. Between two, the statuses of the first would take the slots that the next needs.
        while not scaling and self.is_rushing(namespace):  # noqa: ASYNC110
            await asyncio.sleep(self._rush_ends() - loop.time() + 0.001)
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

    def is_rushing(self, namespace: str) -> bool:
        return namespace in self._rushing and asyncio.get_running_loop().time() < self._rush_ends()

    def end_rush(self) -> None:
        """No scale write will follow, so nothing need make way for one."""
        self._rushing.clear()

    def _rush_ends(self) -> float:
        return min(self._scaled_at[0] + 1, self._rush_began + LONGEST_RUSH)

    def _note_scale_write(self, namespace: str, now: float) -> None:
        if now >= self._scaled_at[0] + 1:
            self._rush_began = now
            self._rushing.clear()
        self._rushing.add(namespace)
        self._scaled_at.append(now)
