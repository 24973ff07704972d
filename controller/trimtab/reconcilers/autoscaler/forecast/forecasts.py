"""The forecast of each Autoscaler. Numpy is loaded when the first Autoscaler asks for one."""

import asyncio
import importlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.forecast import ForecastStatus
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.outlook import Foresight, Outlook
from trimtab.decide.proposal import Proposal, Situation
from trimtab.reconcilers.autoscaler.forecast.shared import Shared
from trimtab.reconcilers.autoscaler.store import Autoscaler, status_of
from trimtab.runtime.work_queue import Key

if TYPE_CHECKING:
    from trimtab.reconcilers.autoscaler.forecast.forecasting import Forecasting


@dataclass(frozen=True)
class _Unchanging:
    said: Outlook

    def outlook(self, proposals: Sequence[Proposal], situation: Situation) -> Outlook:
        return self.said


class Forecasts:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._running: dict[Key, Forecasting] = {}
        self._module: asyncio.Future[ModuleType] | None = None

    def of(self, autoscaler: Autoscaler, spec: AutoscalerSpec, period: int) -> Foresight | None:
        key = autoscaler.key
        if spec.forecast is None:
            self.forget(key)
            return None
        if key not in self._running:
            if self._module is None:
                self._module = asyncio.get_running_loop().run_in_executor(self._shared.fitter, _import_forecasting)
            loading = _while_loading(autoscaler)
            if not self._module.done():
                return _Unchanging(loading)
            self._running[key] = self._module.result().Forecasting(
                self._shared, autoscaler.subject, spec, period, loading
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
    return importlib.import_module("trimtab.reconcilers.autoscaler.forecast.forecasting")


def _while_loading(autoscaler: Autoscaler) -> Outlook:
    """Replicas that a predecessor had ready for a rise must not go just because we have yet to read its history."""
    status = status_of(autoscaler)
    asked = status.forecast.replicas if status.forecast else None
    return Outlook("Loading", "its history is being read", asked and min(asked, status.desired_replicas or 0))
