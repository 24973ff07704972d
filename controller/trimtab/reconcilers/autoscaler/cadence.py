"""When an Autoscaler is next due: at its period, or when one of its schedules opens or closes."""

import asyncio
import math
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.schedule import Schedule
from trimtab.decide.schedules import ScheduleError, needs_search, window_at
from trimtab.runtime.fair_limit import FairLimit

# Namespaces with this many Autoscalers are spread over the period. The rest fall due together, to share one request.
_BIG_NAMESPACE = 20


class Cadence:
    def __init__(self, default_period: int, autoscalers_by_namespace: Mapping[str, int]) -> None:
        self._default_period, self._sizes = default_period, autoscalers_by_namespace
        self._searches = FairLimit(1, 1)

    def period(self, spec: AutoscalerSpec | None) -> int:
        return (spec and spec.sync_period_seconds) or self._default_period

    def next_tick(self, namespace: str, period: int, now: float) -> float:
        """On the event loop's clock."""
        phase = _fraction_of(namespace) * period if self._sizes[namespace] >= _BIG_NAMESPACE else 0.0
        return ((now + 0.01 - phase) // period + 1) * period + phase

    async def next_schedule_change(self, namespace: str, schedules: Sequence[Schedule], now: float) -> float:
        """On the cluster's clock. It also does the calendar searches for the decision, in turns with other work."""
        soonest = math.inf
        for schedule in schedules:
            if needs_search(schedule, now):
                async with self._searches.slot(namespace):
                    began = time.process_time()
                    _next_change(schedule, now)
                    spent = time.process_time() - began
                    await asyncio.sleep(spent if spent > 0.002 else 0)
            soonest = min(soonest, _next_change(schedule, now))
        return soonest


def _next_change(schedule: Schedule, now: float) -> float:
    with suppress(ScheduleError):  # the decision reports it
        return window_at(schedule, now).until
    return math.inf


@lru_cache(maxsize=4096)
def _fraction_of(namespace: str) -> float:
    return zlib.crc32(namespace.encode()) / 2**32
