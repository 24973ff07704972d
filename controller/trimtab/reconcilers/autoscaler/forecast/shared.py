"""What the forecasts of all Autoscalers share."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from trimtab.api.metrics import SourcedMetric
from trimtab.cluster.client import Client
from trimtab.cluster.events import EventRecorder
from trimtab.cluster.write_gate import WriteGate
from trimtab.sources.metric_sources import MetricSources


@dataclass
class Shared:
    client: Client
    sources: MetricSources
    gate: WriteGate
    recorder: EventRecorder
    leading: Callable[[], bool]
    spawn: Callable[[Coroutine[Any, Any, None]], object]

    # A thread of its own: the loop's default pool also resolves host names.
    fitter: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "forecast"))
    fit_slot: asyncio.Lock = field(default_factory=asyncio.Lock)
    store_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    _backfills: WeakValueDictionary[tuple[str, str], asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def backfill_slots(self, namespace: str, metric: SourcedMetric) -> asyncio.Lock:
        """One backfill at a time per source, which spares the source, and lets a slow one delay no other."""
        source = metric.source_ref
        return self._backfills.setdefault((source.namespace or namespace, source.name), asyncio.Lock())
