"""Puts the controller's parts together, starts them in order, and stops them in order."""

import asyncio
import gc
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from trimtab.api.keda import KEDA_JOB_LABEL
from trimtab.api.metric_source import ALL_NAMESPACES
from trimtab.autoscaler.forecast.demand_store import ORPHAN_SWEEP_SECONDS, OrphanSweeper
from trimtab.autoscaler.forecast.forecasts import Forecasts, ForecastServices
from trimtab.autoscaler.observer import Observer
from trimtab.autoscaler.pod_writes import PodWrites
from trimtab.autoscaler.poller import Poller
from trimtab.autoscaler.reconciler import AutoscalerReconciler
from trimtab.autoscaler.store import AutoscalerStore
from trimtab.jobs.cache import Jobs
from trimtab.jobs.reconciler import JOB_SCALERS, JobReconciler, parse_spec
from trimtab.kube.cache import Cache
from trimtab.kube.client import Client
from trimtab.kube.discovery import Discovery
from trimtab.kube.hpas import Hpas
from trimtab.kube.lease import Lease
from trimtab.kube.owners import Owners
from trimtab.kube.pods import Pods
from trimtab.kube.store import Store
from trimtab.kube.targets import Targets, is_built_in
from trimtab.operator.settings import Settings
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.control_loop import Runtime
from trimtab.runtime.controls import OVERRIDE_SWEEP_SECONDS, Overrides, Policies
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.write_gate import WriteGate
from trimtab.sources.metric_sources.reachability import Reachability
from trimtab.sources.metric_sources.registry import MetricSources
from trimtab.sources.metrics_apis.adapter_metrics import AdapterMetrics
from trimtab.sources.metrics_apis.resource_metrics import ResourceMetrics
from trimtab.sources.readers import Readers

if TYPE_CHECKING:
    from trimtab.keda.serve.setup import Keda

_FLUSH_SECONDS = 1.0
_KINDS_INTERVAL = 5


class Controller:
    """`on_crash` is called when one of the background tasks dies. The process must then end."""

    def __init__(self, client: Client, settings: Settings, on_crash: Callable[[], None]) -> None:
        self.client, self._settings, namespaces = client, settings, settings.namespaces
        self._is_started = self._has_listed = False
        overrides, policies = Overrides(client, namespaces), Policies(client, confined=bool(namespaces))
        gate = WriteGate(self._term, overrides)
        client.guard = gate.check_leading
        runtime = self.runtime = Runtime(
            client.clock,
            self._term,
            gate,
            EventRecorder(client, gate),
            overrides,
            policies,
            settings.status_refreshes_per_second,
            on_crash,
        )
        self._lease = (
            Lease(client, settings.lease_name, runtime.stir, self.health_fault) if settings.leader_election else None
        )

        self.discovery = Discovery(client)
        self._targets = Targets(client, self.discovery, namespaces, runtime.spawn)
        autoscalers = AutoscalerStore(client, namespaces, settings.shard)
        job_scalers = Store(client, JOB_SCALERS, namespaces, settings.shard, parse_spec)
        # Those that kopf feeds.
        self.stores: list[Store[Any]] = [autoscalers, job_scalers]
        for store in self.stores:
            store.disowns = settings.keda.disowns
        pods, hpas = Pods(client, namespaces), Hpas(client, namespaces)
        # No Autoscaler can be decided without these. Any other cache that is missing fails only those who need it.
        self._caches: list[Cache[Any, Any]] = [autoscalers.identities, pods.cache, hpas.cache]

        self._sources = MetricSources(client, namespaces, settings.metric_timeout, settings.keda)
        Reachability(runtime, client, self._sources)
        resources = ResourceMetrics(client, pods, settings.metric_timeout, cluster_wide=not namespaces)
        self._rhythm = resources.rhythm
        adapters = AdapterMetrics(client, self.discovery, settings.metric_timeout)
        readers = Readers(resources, adapters, self._sources, pods)

        cadence = Cadence(settings.sync_period, autoscalers.ours_by_namespace, lambda: self._rhythm.renewals)
        owners, pod_writes = Owners(client, self.discovery), PodWrites(client)
        self.autoscalers = AutoscalerReconciler(
            runtime,
            autoscalers,
            self._targets,
            Observer(autoscalers, pods, owners, hpas, pod_writes, settings.max_metric_age, overrides, policies),
            readers,
            Forecasts(ForecastServices(client, self._sources, runtime)),
            cadence,
            Poller(runtime, resources, cadence, self._versions_in),
        )
        with_jobs = namespaces if ALL_NAMESPACES in settings.job_namespaces else settings.job_namespaces
        self.job_scalers = JobReconciler(
            runtime,
            job_scalers,
            Jobs(client, with_jobs) if settings.job_namespaces else None,
            Jobs(client, with_jobs, KEDA_JOB_LABEL) if settings.job_namespaces else None,
            readers,
            Cadence(settings.sync_period, job_scalers.ours_by_namespace, lambda: None),
            settings.max_metric_age,
        )
        self.keda: Keda | None = None
        if settings.keda.namespaces:
            # A controller that serves none of KEDA's objects does not load their translation.
            from trimtab.keda.serve import setup

            self.keda = setup.Keda(
                runtime,
                client,
                self.discovery,
                self._targets,
                autoscalers,
                job_scalers,
                trust=settings.keda,
                namespaces=namespaces,
                job_namespaces=settings.job_namespaces,
                shard=settings.shard,
            )

    def leading(self) -> bool:
        return self.runtime.leading()

    def start(self) -> None:
        runtime, job_scalers, self._is_started = self.runtime, self.job_scalers, True
        caches = (*self._caches, runtime.overrides.cache, job_scalers.store.identities)
        jobs = (job_scalers.jobs, job_scalers.kedas_jobs)
        for part in (*caches, *self.stores, self._sources, runtime.policies, runtime.recorder, *jobs):
            if part:
                runtime.spawn(part.run())
        if self.keda:
            self.keda.start()
        runtime.start()
        runtime.every(OVERRIDE_SWEEP_SECONDS, runtime.overrides.delete_ended)
        runtime.every(
            ORPHAN_SWEEP_SECONDS, OrphanSweeper(self.client, self._settings.namespaces, runtime.recorder).sweep
        )
        runtime.spawn(self._follow_target_kinds())
        runtime.spawn(self._lead())

    async def stop(self) -> None:
        runtime = self.runtime
        await runtime.stop()
        self._rhythm.close()
        runtime.gate.end_burst()
        statuses = (loop.statuses.flush(loop.reconciler.keys()) for loop in runtime.loops if runtime.leading())
        with suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                await asyncio.gather(*statuses, runtime.recorder.flush(), self.autoscalers.forecasts.flush())
        if self._lease:
            await self._lease.release()

    def health_fault(self) -> str | None:
        """Only what a restart can mend: never a metric source, a missing right, or an API server that is down."""
        limit = self._settings.stuck_after
        for loop in self.runtime.loops if self._is_started else ():
            if fault := loop.fault(limit):
                return fault
        if self.client.answering_for() > limit:
            for cache in (*self._caches, self.runtime.overrides.cache, *self._targets.caches.values()):
                is_needed = cache not in self._targets.caches.values() or is_built_in(cache.resource)
                if is_needed and cache.stalled_for() > limit:
                    return f"the watch of {cache.resource.qualified_name} is stuck"
            for store in self.stores:
                if store.kopf_stalled_for() > limit:
                    return f"kopf's watch of {store.resource.kind}s is stuck"
        return None

    def readiness_fault(self) -> str | None:
        """A standby with filled caches is ready."""
        for cache in self._caches:
            if not cache.is_live:
                return f"not watching {cache.resource.qualified_name}"
        return None if self.autoscalers.store.synced.is_set() else "still listing Autoscalers"

    def _term(self) -> int:
        return self._lease.term() if self._lease else int(self._has_listed)

    async def _lead(self) -> None:
        # Campaign only with filled caches, so that a warm standby beats a process that has just started.
        for cache in (*self._caches, self.runtime.overrides.cache):
            await cache.settled()
        # Our writes during a long listing would push its version out of the API server's memory, and so restart it.
        await self.autoscalers.store.settled()
        # In a large fleet the targets are being listed by now. All reconciles would wait, and then run at once.
        for cache in list(self._targets.caches.values()):
            if is_built_in(cache.resource):
                await cache.settled()
        self._has_listed = True
        self.runtime.stir()
        if self._lease:
            await self._lease.run()

    async def _follow_target_kinds(self) -> None:
        """Keeps a standby's caches warm, and ends the watch of a kind that no Autoscaler targets any more."""
        autoscalers = self.autoscalers.store
        while True:
            await asyncio.sleep(_KINDS_INTERVAL)
            # A round of decisions replaces many objects and makes no cycles, so it should start no collection.
            gc.set_threshold(30_000 + 20 * autoscalers.ours_by_namespace.total())
            await self._targets.follow_only(autoscalers.target_kinds())

    def _versions_in(self, namespace: str) -> object:
        return [cache.version(namespace) for cache in (*self._caches, *self._targets.caches.values())]
