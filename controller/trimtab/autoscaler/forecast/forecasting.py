"""One Autoscaler's forecast in the controller: its history read, backfilled, fitted and saved, all beside the loop."""

import asyncio
import math
import random
import time
from collections.abc import Sequence

import numpy as np
import structlog

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.kinds.prometheus import PrometheusMetric
from trimtab.autoscaler.forecast.demand_store import DISCARDED, DemandStore, StoreError
from trimtab.autoscaler.forecast.forecasts import ForecastServices
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.archive import Archive
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.forecast.learner import Learner
from trimtab.decide.forecast.outlook import Outlook
from trimtab.decide.forecast.series import DAY, KEPT_MINUTES, Snapshot
from trimtab.decide.proposal import Proposal, Situation
from trimtab.kube.cache import NotReadyError
from trimtab.kube.wire import Subject
from trimtab.runtime.write_gate import Urgency
from trimtab.sources.metric_sources.registry import MetricSources
from trimtab.sources.replies import ReadError

# Short enough for a heavy query to answer within the timeout of an ordinary reading.
_MINUTES_PER_QUERY = 2 * DAY
SAVE_INTERVAL = 3600
_READINGS_WORTH_STORING = 30
_FIRST_RETRY, _LONGEST_RETRY = 10, 3600
# After this long without a reading, Prometheus or another leader may know what was missed.
_ABSENCE = 300
log = structlog.get_logger()


async def backfill(sources: MetricSources, namespace: str, learner: Learner, now: int, period: float) -> None:
    """Newest first, so that what came before a failure is the most useful. Raises what reading the source raises."""
    metric = learner.metric.block
    assert isinstance(metric, PrometheusMetric)
    first = now - KEPT_MINUTES + 1
    lacking = first + np.flatnonzero(learner.series.between(first, now) == 0)
    amounts = np.full(now - first, np.nan)
    empty = np.zeros(now - first, np.bool_)
    try:
        while len(lacking):
            asked = lacking[lacking > lacking[-1] - _MINUTES_PER_QUERY]
            lacking = lacking[: -len(asked)]
            points = await sources.query_range(namespace, metric, 60 * int(asked[0]), 60 * int(asked[-1]), 60)
            empty[asked - first] = True
            for point in points:
                if 0 <= (place := int(point.time // 60) - first) < len(amounts):
                    amounts[place], empty[place] = point.value * 1000, False
    finally:
        if metric.when_empty == "Zero":
            # Before the first value of all, an empty result is the end of the server's retention, not a lull.
            has_value = ~np.isnan(amounts) | (learner.series.between(first, now) != 0)
            amounts[empty & np.logical_or.accumulate(has_value)] = 0
        if period < 60:
            # Such a period sees the peak of each minute. The higher of the minute's two ends is the nearest to that.
            amounts[1:] = np.where(amounts[:-1] > amounts[1:], amounts[:-1], amounts[1:])
        learner.remember(Snapshot.of(first, amounts), now)


class _Chore:
    """When something is next to be done, on the monotonic clock, and why it failed last time."""

    __slots__ = ("_retry", "due", "error")

    def __init__(self) -> None:
        self.due, self._retry = -math.inf, _FIRST_RETRY
        self.error: str | None = None

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def again_in(self, seconds: float) -> None:
        self.due = time.monotonic() + seconds

    def succeed(self) -> None:
        self.error, self._retry = None, _FIRST_RETRY

    def fail(self, error: str) -> None:
        self.again_in(self._retry)
        self.error, self._retry = error, min(2 * self._retry, _LONGEST_RETRY)


class Forecasting:
    def __init__(
        self, services: ForecastServices, owner: Subject, spec: AutoscalerSpec, period: int, loading: Outlook
    ) -> None:
        self._services, self._owner, self._period = services, owner, period
        self._ended = False
        self._forecaster = Forecaster(spec, period)
        self._store = DemandStore(services.client, owner)
        self._archive = Archive()
        # Whether all that the stored history holds is in memory, so that a write loses nothing.
        self._has_read = False
        self._reading, self._backfilling, self._saving = _Chore(), _Chore(), _Chore()
        self._loading: Outlook | None = loading
        self._busy = False
        self._began_at = self._read_at = self._calm_until = time.monotonic()
        self._first_minute = self._minute

    @property
    def storage_error(self) -> str | None:
        return self._reading.error or self._saving.error

    @property
    def backfill_error(self) -> str | None:
        return self._backfilling.error

    @property
    def save_due(self) -> float:
        return self._saving.due

    def end(self) -> None:
        """The Autoscaler is gone, or has no forecast any more. Either may be undone, so what is new is saved."""
        self._ended = True
        self._services.runtime.spawn(self._save_at_end())

    def follow(self, spec: AutoscalerSpec, period: int) -> None:
        forecaster, self._period = self._forecaster, period
        if spec is not forecaster.spec:
            before = forecaster.learners
            forecaster.follow(spec, self._period)
            self._archive.follow(before, forecaster.learners, self._minute)
            self._report_discarded()
            if forecaster.learners.keys() - before.keys():
                self._catch_up()

    def outlook(self, proposals: Sequence[Proposal], situation: Situation) -> Outlook:
        outlook = self._forecaster.outlook(proposals, situation)
        if self._loading and self._forecaster.learners and (outlook.replicas or 0) <= (self._loading.replicas or 0):
            return self._loading
        return outlook

    def learn(self, decision: Decision) -> None:
        if decision.spec is not self._forecaster.spec:
            return
        now = time.monotonic()
        if self._forecaster.learn(decision):
            if now - self._read_at > _ABSENCE + self._period:
                self._catch_up()
            self._read_at = now
        if self._busy or now < self._calm_until or not (decision.proposals and self._forecaster.learners):
            return
        due = min(self._reading.due, self._backfilling.due, math.inf if self._reading.error else self._saving.due)
        if now >= due or self._forecaster.wants_fit(decision.time):
            self._busy = True
            self._services.runtime.spawn(self._do_chores())

    async def save(self, last: bool = False) -> None:
        async with self._services.store_slots, self._services.runtime.gate.slot(Urgency.REFRESH, self._owner.namespace):
            if not (self._has_read and self._services.runtime.leading()) or (self._ended and not last):
                return
            contents = self._archive.contents(self._forecaster.learners, self._minute)
            self._report_discarded()
            # A restore from a backup skips what exists, so a history of minutes must not take the place of one of
            # weeks. A dry run still shows at once whether the write would be refused.
            too_short = not self._store.exists and not self._is_worth_storing(contents.readings, last)
            try:
                written = await self._store.write(contents.series, contents.former_series, dry_run=too_short)
            except StoreError as error:
                self._saving.fail(str(error))
                return
        if not written:
            self._has_read = False
            self._reading.again_in(0)
            self._saving.again_in(_FIRST_RETRY)
        elif too_short:
            # The longer no history has turned up, the less likely it is to.
            self._saving.succeed()
            self._saving.again_in(min(max(time.monotonic() - self._began_at, _FIRST_RETRY), SAVE_INTERVAL / 4))
        else:
            self._saving.succeed()
            self._saving.again_in(SAVE_INTERVAL * random.uniform(0.75, 1))

    def _is_worth_storing(self, readings: int, last: bool) -> bool:
        """A backfill can be fetched again, so only the minutes since the start count."""
        return readings > 0 if last else min(readings, self._minute - self._first_minute) >= _READINGS_WORTH_STORING

    @property
    def _in_charge(self) -> bool:
        return not self._ended and self._services.runtime.leading()

    @property
    def _minute(self) -> int:
        return int(self._services.client.clock.now() // 60)

    def _catch_up(self) -> None:
        self._reading.again_in(0)
        self._backfilling.again_in(0)

    async def _do_chores(self) -> None:
        try:
            if self._reading.is_due:
                await self._read()
            await self._fit()
            self._loading = None
            if self._backfilling.is_due:
                await self._backfill()
                await self._fit()
            if self._saving.is_due:
                await self.save()
        except Exception:
            log.exception("cannot forecast", autoscaler=f"{self._owner.namespace}/{self._owner.name}")
            self._loading, self._calm_until = None, time.monotonic() + _ABSENCE
        finally:
            self._busy = False

    async def _save_at_end(self) -> None:
        try:
            await self.save(last=True)
        except Exception:
            log.exception("cannot save a history", autoscaler=f"{self._owner.namespace}/{self._owner.name}")

    async def _read(self) -> None:
        async with self._services.store_slots:
            self._reading.again_in(math.inf)
            self._has_read = False
            try:
                found = await self._store.read()
            except StoreError as error:
                self._reading.fail(str(error))
                return
        self._reading.succeed()
        saved_at = self._archive.take_in(found.series, self._forecaster.learners, self._minute)
        self._has_read = True
        if found.unreadable:
            message = f"{found.unreadable} of the stored series cannot be read, and will be discarded"
            self._services.runtime.recorder.warning(self._owner, DISCARDED, message)
        if self._report_discarded() or found.unreadable or found.is_outdated:
            self._saving.again_in(0)
        elif saved_at is not None and self._saving.due == -math.inf:
            # Counted from the last write, so that frequent restarts neither hasten the next nor put it off.
            self._saving.again_in(SAVE_INTERVAL - 60 * max(self._minute - saved_at, 0))

    def _report_discarded(self) -> bool:
        messages = self._archive.take_discarded()
        for message in messages:
            self._services.runtime.recorder.warning(self._owner, DISCARDED, message)
        return bool(messages)

    async def _backfill(self) -> None:
        self._backfilling.again_in(math.inf)
        namespace, period = self._owner.namespace, self._period
        for learner in tuple(self._forecaster.learners.values()):
            if isinstance(learner.metric.block, PrometheusMetric):
                try:
                    async with self._services.backfill_slots(namespace, learner.metric.block):
                        if self._in_charge:
                            await backfill(self._services.sources, namespace, learner, self._minute, period)
                except (ReadError, NotReadyError) as error:
                    self._backfilling.fail(str(error) or "the MetricSources are not listed yet")
        if self._backfilling.due == math.inf:
            self._backfilling.succeed()

    async def _fit(self) -> None:
        forecaster, clock = self._forecaster, self._services.client.clock
        if forecaster.wants_fit(clock.now()):
            # The history is copied only when its turn comes, so a long queue of fits takes no memory.
            async with self._services.fit_slot:
                for fit in forecaster.fits(clock.now()) if self._in_charge else ():
                    fit.adopt(await asyncio.get_running_loop().run_in_executor(self._services.fitter, fit.run))
