"""Puts the controller's parts together, starts them in order, and stops them in order."""

import asyncio
import gc
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import structlog

from trimtab.autoscaler.forecast.demand_store import OrphanSweeper
from trimtab.autoscaler.forecast.forecasts import Forecasts, Shared
from trimtab.autoscaler.observer import DeletionCosts, Observer
from trimtab.autoscaler.poller import Poller
from trimtab.autoscaler.reconciler import Reconciler
from trimtab.autoscaler.state import State
from trimtab.autoscaler.status_writer import StatusWriter
from trimtab.autoscaler.store import AutoscalerStore
from trimtab.autoscaler.triggers import TargetTrigger
from trimtab.concurrency.work_queue import Key
from trimtab.kube.cache import Cache
from trimtab.kube.client import Client
from trimtab.kube.discovery import Discovery
from trimtab.kube.hpas import Hpas
from trimtab.kube.lease import Lease
from trimtab.kube.owners import Owners
from trimtab.kube.pods import Pods
from trimtab.kube.targets import Targets, is_built_in
from trimtab.operator.job_scalers import JobScalers
from trimtab.operator.parts import Part, Services
from trimtab.operator.settings import Settings
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.controls import Overrides, Policies
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.write_gate import WriteGate
from trimtab.sources.metric_sources.reachability import Reachability
from trimtab.sources.metric_sources.registry import MetricSources
from trimtab.sources.metrics_apis.adapter_metrics import AdapterMetrics
from trimtab.sources.metrics_apis.resource_metrics import ResourceMetrics
from trimtab.sources.readers import Readers

_FLUSH_SECONDS = 1.0
_KINDS_INTERVAL = 5
_LONGEST_WAIT_FOR_LISTING = 60
log = structlog.get_logger()


class Controller:
    """`on_crash` is called when one of the background tasks dies. The process must then end."""

    def __init__(self, client: Client, settings: Settings, on_crash: Callable[[], None]) -> None:
        self._client, self._settings, self._on_crash = client, settings, on_crash
        self._tasks: set[asyncio.Task[None]] = set()
        self._started = False
        namespaces = settings.namespaces
        gate = self._gate = WriteGate()

        self.discovery = Discovery(client)
        self.autoscalers = AutoscalerStore(client, namespaces, settings.shard)
        self._lease = Lease(client, settings.lease_name, self._take_over) if settings.leader_election else None
        self._targets = Targets(client, self.discovery, namespaces, self._spawn)
        self._recorder = EventRecorder(client, gate)

        pods, hpas = Pods(client, namespaces), Hpas(client, namespaces)
        self._caches: list[Cache[Any, Any]] = [self.autoscalers.identities, pods.cache, hpas.cache]
        # Not among the caches above: without it, only the metrics that name a MetricSource fail.
        self._sources = MetricSources(client, namespaces, settings.metric_timeout, settings.keda)
        self._reachability = Reachability(client, self._sources, gate, self.leading)
        resources = ResourceMetrics(client, pods, settings.metric_timeout, cluster_wide=not namespaces)
        self._rhythm = resources.rhythm
        readers = Readers(
            resources,
            AdapterMetrics(client, self.discovery, settings.metric_timeout),
            self._sources,
        )
        owners = Owners(client, self.discovery)
        overrides = self._overrides = Overrides(client, namespaces)
        policies = self._policies = Policies(client, confined=bool(namespaces))
        states: dict[Key, State] = {}
        self._statuses = StatusWriter(
            self.autoscalers, states, gate, client.clock, self.leading, settings.status_refreshes_per_second
        )
        self._forecasts = Forecasts(Shared(client, self._sources, gate, self._recorder, self.leading, self._spawn))
        cadence = Cadence(settings.sync_period, self.autoscalers.ours_by_namespace, lambda: self._rhythm.renewals)
        self.reconciler = Reconciler(
            autoscalers=self.autoscalers,
            states=states,
            targets=self._targets,
            observer=Observer(
                self.autoscalers,
                pods,
                owners,
                hpas,
                DeletionCosts(client),
                settings.max_metric_age,
                overrides,
                policies,
            ),
            readers=readers,
            forecasts=self._forecasts,
            cadence=cadence,
            poller=Poller(resources, cadence, client.clock, self.leading, self._versions_in),
            gate=gate,
            statuses=self._statuses,
            recorder=self._recorder,
            clock=client.clock,
            leading=self.leading,
        )
        self.autoscalers.listeners.append(self.reconciler.on_autoscaler_change)
        overrides.listeners.append(self.reconciler.on_controls_change)
        policies.listeners.append(self.reconciler.on_controls_change)
        self._targets.listeners.append(TargetTrigger(self.reconciler))
        services = Services(client, settings, gate, self._recorder, readers, self.leading, overrides, policies)
        job_scalers = JobScalers(services)
        self.parts: list[Part] = [job_scalers]
        for store in (self.autoscalers, job_scalers.store):
            store.disowns = settings.keda.disowns
        if settings.keda.namespaces:
            # A controller that serves none of KEDA's objects does not load their translation.
            from trimtab.operator.keda import Keda

            self.parts.append(Keda(services, self.discovery, self._targets, self.autoscalers, job_scalers.store))

    def leading(self) -> bool:
        return self._lease.held() if self._lease else self._started

    def start(self) -> None:
        for cache in self._caches:
            self._spawn(cache.run())
        self._spawn(self.reconciler.queue.run())
        self._spawn(self.reconciler.poller.queue.run())
        self._spawn(self._write_statuses())
        self._spawn(self._recorder.run())
        self._spawn(self._sources.run())
        self._spawn(self._policies.run())
        self._spawn(self._overrides.cache.run())
        self._spawn(self._overrides.delete_ended(self.leading))
        self._spawn(self._reachability.run())
        self._spawn(self.autoscalers.run())
        self._spawn(self._follow_target_kinds())
        self._spawn(OrphanSweeper(self._client, self._settings.namespaces, self._recorder, self.leading).run())
        self._spawn(self._lead())
        for part in self.parts:
            for task in part.tasks():
                self._spawn(task)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._rhythm.close()
        self._gate.end_rush()
        with suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                flushes = (self._statuses.flush(), self._recorder.flush(), self._forecasts.flush())
                await asyncio.gather(*flushes, *(part.flush() for part in self.parts))
        if self._lease:
            await self._lease.release()

    def health_fault(self) -> str | None:
        """Only what a restart can mend: never a metric source, a missing right, or an API server that is down."""
        limit = self._settings.stuck_after
        if self._tasks and asyncio.get_running_loop().time() - self.reconciler.queue.ran_at > limit:
            return "the decision loop is stuck"
        if self._client.answering_for() > limit:
            for cache in (*self._caches, *self._targets.caches.values()):
                if cache.stalled_for() > limit and (cache in self._caches or is_built_in(cache.resource)):
                    return f"the watch of {cache.resource.qualified_name} is stuck"
            if self.autoscalers.kopf_stalled_for() > limit:
                return "kopf's watch of Autoscalers is stuck"
        return None

    def readiness_fault(self) -> str | None:
        """A standby with filled caches is ready."""
        for cache in self._caches:
            if not cache.is_live:
                return f"not watching {cache.resource.qualified_name}"
        return None if self.autoscalers.synced.is_set() else "still listing Autoscalers"

    async def _lead(self) -> None:
        # Campaign only with filled caches, so that a warm standby beats a process that has just started.
        for cache in (*self._caches, self._overrides.cache):
            await cache.settled()
        self._started = True
        if self._lease:
            await self._lease.run()
        else:
            self._take_over()

    async def _write_statuses(self) -> None:
        # In a large fleet, thousands of first statuses would slow the listing on which the first decisions wait.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_FOR_LISTING):
                await self.autoscalers.synced.wait()
        await self._statuses.queue.run()

    async def _follow_target_kinds(self) -> None:
        """Keeps a standby's caches warm, and ends the watch of a kind that no Autoscaler targets any more."""
        while True:
            await asyncio.sleep(_KINDS_INTERVAL)
            # A round of decisions replaces many objects and makes no cycles, so it should start no collection.
            gc.set_threshold(30_000 + 20 * self.autoscalers.ours_by_namespace.total())
            await self._targets.follow_only(self.autoscalers.target_kinds())

    def _versions_in(self, namespace: str) -> object:
        return [cache.version(namespace) for cache in (*self._caches, *self._targets.caches.values())]

    def _take_over(self) -> None:
        for autoscaler in self.autoscalers.ours():
            self.reconciler.queue.add(autoscaler.key)
        for part in self.parts:
            part.take_over()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a background task failed", exc_info=error)
            self._on_crash()
