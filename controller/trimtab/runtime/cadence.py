"""When a scaler is next due: at its period, or just after metrics-server's new samples."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from trimtab.api.metrics import MetricSpec
from trimtab.api.schedule import Schedule
from trimtab.concurrency.budgets import metered
from trimtab.decide.decision import Decision
from trimtab.decide.schedules import needs_search, next_change

# Namespaces with this many Autoscalers are spread over the period. The rest fall due together, to share one request.
_BIG_NAMESPACE = 20
_FROM_METRICS_SERVER = ("Resource", "ContainerResource")
# After a renewal of the samples, a fleet is taken at this pace, so that its first writes overlap its last decisions.
_DECISIONS_PER_SECOND = 2000


class Renewals(NamedTuple):
    """New samples can be fetched from `at`, and from each whole `interval` before and after it."""

    at: float
    interval: float


class Periodic(Protocol):
    @property
    def sync_period_seconds(self) -> int | None: ...

    @property
    def effective_metrics(self) -> Sequence[MetricSpec]: ...


class _Asleep(NamedTuple):
    sync_period_seconds: int
    effective_metrics: Sequence[MetricSpec] = ()


class Cadence:
    """`renewals` tells when metrics-server renews its samples, if that is known."""

    def __init__(
        self, default_period: int, autoscalers_by_namespace: Counter[str], renewals: Callable[[], Renewals | None]
    ) -> None:
        self._default_period, self._sizes, self._renewals = default_period, autoscalers_by_namespace, renewals
        self._fleet_size, self._counted_at = 0, -math.inf

    def period(self, spec: Periodic | None) -> int:
        return (spec and spec.sync_period_seconds) or self._default_period

    def pace_after(self, decision: Decision) -> Periodic:
        """In place of the spec, for a workload that may be asleep."""
        period = decision.idle_period
        return _Asleep(period) if period and period > self.period(decision.spec) else decision.spec

    def next_tick(self, namespace: str, spec: Periodic | None, now: float) -> float:
        """On the event loop's clock."""
        period, renewals = self.period(spec), self._renewals()
        place = _fraction_of(namespace) if self._sizes[namespace] >= _BIG_NAMESPACE else 0.0
        if not (renewals and spec and any(metric.type in _FROM_METRICS_SERVER for metric in spec.effective_metrics)):
            return _last_of(place * period, period, now + 0.01) + period
        if now - self._counted_at > 1:
            self._fleet_size, self._counted_at = self._sizes.total(), now
        spread = min(period, renewals.interval, self._fleet_size / _DECISIONS_PER_SECOND)
        # The estimate moves a little at each renewal, which must not make two ticks of one.
        slack = min(period, renewals.interval) / 4
        renewed = _last_of(renewals.at + place * spread, renewals.interval, now + min(slack, 0.25))
        if period >= renewals.interval - slack:
            # Counted from a fixed origin, so that all who share a period share its ticks, whenever they began.
            every = (period + slack) // renewals.interval
            return renewed + (every - renewed // renewals.interval % every) * renewals.interval
        tick = _last_of(renewed, period, max(now + slack, renewed)) + period
        return tick if tick < renewed + renewals.interval - slack else renewed + renewals.interval


async def search_calendars(namespace: str, schedules: Sequence[Schedule], now: float) -> None:
    """Do ahead of a decision, in turns with other work, the searches that it would otherwise do all at once."""
    for schedule in schedules:
        if needs_search(schedule, now):
            await metered(namespace, next_change, [schedule], now)


def _last_of(origin: float, interval: float, now: float) -> float:
    """The latest of the times that lie whole intervals from the origin."""
    return origin + (now - origin) // interval * interval


@lru_cache(maxsize=4096)
def _fraction_of(namespace: str) -> float:
    return zlib.crc32(namespace.encode()) / 2**32
