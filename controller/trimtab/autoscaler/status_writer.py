"""Keeps the statuses of Autoscalers up to date with their reports."""

import asyncio
from collections.abc import Callable, Mapping

import structlog

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD
from trimtab.autoscaler.report import Staleness, SupersededError
from trimtab.autoscaler.state import State
from trimtab.autoscaler.store import AutoscalerStore
from trimtab.concurrency.work_queue import Key
from trimtab.kube.client import ApiError
from trimtab.kube.clock import Clock
from trimtab.runtime.status_queue import StatusQueue
from trimtab.runtime.write_gate import Urgency, WriteGate

_FLUSHED_TOGETHER = 16
log = structlog.get_logger()


class StatusWriter:
    def __init__(
        self,
        autoscalers: AutoscalerStore,
        states: Mapping[Key, State],
        gate: WriteGate,
        clock: Clock,
        leading: Callable[[], bool],
        refreshes_per_second: float,
    ) -> None:
        self._autoscalers, self._states, self._gate = autoscalers, states, gate
        self._clock, self._leading = clock, leading
        self.queue = StatusQueue(self._write, refreshes_per_second)

    def queue_if_stale(self, key: Key, state: State) -> None:
        staleness, outcome = state.report.staleness, state.report.outcome
        # The next decision finds the new count, which is news again. In a rush, one write serves for both.
        if outcome and outcome.rescaled and self._gate.is_rushing(key.namespace):
            self.queue.add_news_within(key, DEFAULT_SYNC_PERIOD + 1)
        elif staleness is Staleness.NEWS:
            self.queue.add_news(key)
        elif staleness is Staleness.VALUES:
            written = state.report.written
            # A shortfall that is not urgent keeps to the budget for refreshes, but goes first.
            is_untold = outcome and outcome.shortfall and not written.is_short
            self.queue.add_refresh(key, 0.0 if is_untold else written.time)

    def queue_new_values(self, key: Key) -> None:
        """For a decision that stands. In a large fleet most statuses are waiting for their refresh already."""
        if not self.queue.awaits_refresh(key) and (state := self._states.get(key)):
            self.queue_if_stale(key, state)

    async def write_now(self, key: Key, state: State) -> None:
        """For a caller that holds a slot at the write gate."""
        if not self._leading():
            raise SupersededError
        await state.report.write(self._autoscalers, key, state.uid, self._clock.now())

    async def flush(self) -> None:
        """Write all news, and then as many refreshes as the caller has time for."""
        staleness = {key: state.report.staleness for key, state in self._states.items()}
        keys = (key for wanted in (Staleness.NEWS, Staleness.VALUES) for key in staleness if staleness[key] is wanted)

        async def write_some() -> None:
            for key in keys:
                await self._write(key)

        await asyncio.gather(*(write_some() for _ in range(_FLUSHED_TOGETHER)))

    async def _write(self, key: Key) -> bool:
        state = self._states.get(key)
        if state is None or (staleness := state.report.staleness) is Staleness.CURRENT:
            return True
        try:
            async with self._gate.slot(
                Urgency.STATUS if staleness is Staleness.NEWS else Urgency.REFRESH, key.namespace
            ):
                await self.write_now(key, state)
        except SupersededError:
            pass
        except ApiError as error:
            if error.status not in (404, 409):
                log.warning("cannot write the status", autoscaler=str(key), error=str(error))
            return False
        except Exception:
            log.exception("cannot render the status", autoscaler=str(key))
            return False
        return True
