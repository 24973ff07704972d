"""The forecast of each Autoscaler. Numpy is loaded when the first Autoscaler asks for one."""

import asyncio
import importlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.forecast import ForecastStatus
from trimtab.api.metric_base import SourcedMetric
from trimtab.autoscaler.store import Autoscaler, status_of
from trimtab.concurrency.work_queue import Key
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.outlook import Foresight, Outlook
from trimtab.decide.proposal import Proposal, Situation
from trimtab.kube.client import Client
from trimtab.runtime.control_loop import Runtime
from trimtab.sources.metric_sources.registry import MetricSources

if TYPE_CHECKING:
    from trimtab.autoscaler.forecast.forecasting import Forecasting


@dataclass
class ForecastServices:
    """What the forecasts of all Autoscalers share."""

    client: Client
    sources: MetricSources
    runtime: Runtime
    # A thread of its own: the loop's default pool also resolves host names.
    fitter: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "forecast"))
    fit_slot: asyncio.Lock = field(default_factory=asyncio.Lock)
    store_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    _backfills: WeakValueDictionary[tuple[str, str], asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def backfill_slots(self, namespace: str, metric: SourcedMetric) -> asyncio.Lock:
        """One backfill at a time per source, which spares the source, and lets a slow one delay no other."""
        source = metric.source_ref
        return self._backfills.setdefault((source.namespace or namespace, source.name), asyncio.Lock())


@dataclass(frozen=True)
class _Unchanging:
    said: Outlook

    def outlook(self, proposals: Sequence[Proposal], situation: Situation) -> Outlook:
        return self.said


class Forecasts:
    def __init__(self, services: ForecastServices) -> None:
        self._services = services
        self._running: dict[Key, Forecasting] = {}
        self._module: asyncio.Future[ModuleType] | None = None

    def of(self, autoscaler: Autoscaler, spec: AutoscalerSpec, period: int) -> Foresight | None:
        key = autoscaler.key
        if spec.forecast is None:
            self.forget(key)
            return None
        if key not in self._running:
            if self._module is None:
                self._module = asyncio.get_running_loop().run_in_executor(self._services.fitter, _import_forecasting)
            loading = _while_loading(autoscaler)
            if not self._module.done():
                return _Unchanging(loading)
            self._running[key] = self._module.result().Forecasting(
                self._services, autoscaler.subject, spec, period, loading
            )
        self._running[key].follow(spec, period)
        return self._running[key]

    def learn(self, key: Key, decision: Decision) -> None:
        if forecasting := self._running.get(key):
            forecasting.learn(decision)

    def status(self, key: Key, decision: Decision) -> ForecastStatus:
        return forecast_status(decision, self._running.get(key))

    def forget(self, key: Key) -> None:
        if forecasting := self._running.pop(key, None):
            forecasting.end()

    async def flush(self) -> None:
        """Save as many histories as the caller has time for, those that were saved longest ago first."""
        for forecasting in sorted(self._running.values(), key=lambda each: each.save_due):
            await forecasting.save(last=True)


def forecast_status(decision: Decision, forecasting: "Forecasting | None") -> ForecastStatus:
    outlook = decision.outlook
    assert outlook
    return ForecastStatus(
        state="Abstaining" if outlook.replicas is None else "Acting",
        reason=outlook.reason,
        message=outlook.grounds,
        replicas=outlook.replicas,
        storage_error=forecasting.storage_error if forecasting else None,
        backfill_error=forecasting.backfill_error if forecasting else None,
    )


def _import_forecasting() -> ModuleType:
    # Else the linear algebra starts a thread per core of the node, whatever the container's limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return importlib.import_module("trimtab.autoscaler.forecast.forecasting")


def _while_loading(autoscaler: Autoscaler) -> Outlook:
    """Replicas that a predecessor had ready for a rise must not go just because we have yet to read its history."""
    status = status_of(autoscaler)
    asked = status.forecast.replicas if status.forecast else None
    return Outlook("Loading", "its history is being read", asked and min(asked, status.desired_replicas or 0))
