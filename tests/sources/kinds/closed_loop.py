"""The real reconciler on a real source, with no cluster. It decides when a test asks, so no test waits out a period."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

from tests.autoscaler.rig import running
from tests.sources.live import dependencies
from tests.sources.queues.support import SECRETS, exact_behavior, metric_spec, soon, source_spec
from tests.support.core import spec
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.sources.metric_sources.live_source import LiveSource


class _Credentials:
    async def get(self, _namespace, keys):
        return {each: SECRETS[each.key] for each in keys}


@asynccontextmanager
async def live_source(source, credentials=None, timeout=10, **shared):
    """From a MetricSource's spec, as the controller opens it."""
    shared = replace(dependencies(timeout, credentials or _Credentials()), **shared)
    live = LiveSource.of("shop", "source", MetricSourceSpec.model_validate(source), shared)
    try:
        yield live
    finally:
        await live.close_when_drained()
        await shared.closer.finish()


class Scaled:
    def __init__(self, kind, workload, live):
        self._kind, self._workload, self._live = kind, workload, live
        self._reads, self._wake = 0, lambda: None

    def read(self, requester, metric):
        self._reads, self._wake = self._reads + 1, requester.wake
        return self._live.read(requester, metric.block)

    async def _state(self):
        self._wake()
        ready = self._workload.statuses and self._workload.condition("Ready")
        return self._workload.scale.replicas, ready and (ready["status"] == "True" or ready["reason"])

    async def reaches(self, count):
        __tracebackhide__ = True
        await soon(self._state, (count, True))

    async def holds(self, count, cause):
        """Through several decisions, with the cause in its status."""
        __tracebackhide__ = True
        await soon(self._state, (count, f"FailedGet{self._kind}Metric"))
        enough = self._reads + 3
        while self._reads < enough or cause not in self._workload.condition("Ready")["message"]:
            assert self._reads < enough + 200, self._workload.condition("Ready")
            assert (await self._state())[0] == count
            await asyncio.sleep(0.05)
        assert "hunter2" not in f"{self._workload.statuses}{self._workload.events}"


@asynccontextmanager
async def scaled_from_zero(kind, source, timeout=10, **metric):
    """A workload that has no windows, and by default one pod for every 10."""
    async with running() as rig, live_source(source_spec(kind, **source), timeout=timeout, clock=rig.clock) as live:
        given = spec(metric_spec(kind, **metric), low=0, behavior=exact_behavior(), syncPeriodSeconds=1)
        scaled = Scaled(kind, rig.add(given, 0), live)
        rig.reconciler.readers.read = scaled.read
        yield scaled
