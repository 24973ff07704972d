"""The JobScaler's reconciler, put together, and its Prometheus metrics."""

import asyncio
from collections.abc import Coroutine, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from trimtab.api.metric_source import ALL_NAMESPACES
from trimtab.jobs import status
from trimtab.jobs.cache import Jobs
from trimtab.jobs.reconciler import JOB_SCALERS, JobReconciler, parse_spec
from trimtab.kube.store import Store
from trimtab.operator.parts import Services
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.statuses import Statuses

_PRUNE_INTERVAL = 60
# Some scrapers overwrite `namespace` with the controller's own, so the JobScaler's is given twice.
_LABELS = ["namespace", "job_scaler_namespace", "job_scaler"]


class JobScalers:
    def __init__(self, services: Services) -> None:
        client, settings, gate = services.client, services.settings, services.gate
        self.store = Store(client, JOB_SCALERS, settings.namespaces, settings.shard, parse_spec)
        watched = settings.namespaces if ALL_NAMESPACES in settings.job_namespaces else settings.job_namespaces
        self._jobs = Jobs(client, watched) if settings.job_namespaces else None
        self._statuses = Statuses(
            self.store, gate, services.leading, settings.status_refreshes_per_second, status.headline, status.values
        )
        self._reconciler = JobReconciler(
            job_scalers=self.store,
            jobs=self._jobs,
            readers=services.readers,
            cadence=Cadence(settings.sync_period, self.store.ours_by_namespace, lambda: None),
            gate=gate,
            statuses=self._statuses,
            recorder=services.recorder,
            clock=client.clock,
            leading=services.leading,
            max_metric_age=settings.max_metric_age,
            overrides=services.overrides,
            policies=services.policies,
        )
        services.policies.listeners.append(self._reconciler.on_controls_change)
        services.overrides.listeners.append(self._reconciler.on_controls_change)
        self.store.listeners.append(self._reconciler.on_job_scaler_change)
        if self._jobs:
            self._jobs.listeners.append(self._reconciler.on_job_end)

    def stores(self) -> Iterable[Store[Any]]:
        return [self.store]

    def collectors(self) -> Iterable[Collector]:
        return [_JobScalerMetrics(self._reconciler)]

    def tasks(self) -> Iterable[Coroutine[Any, Any, None]]:
        tasks = [
            self.store.identities.run(),
            self.store.run(),
            self._reconciler.queue.run(),
            self._statuses.queue.run(),
        ]
        return [*tasks, self._jobs.cache.run(), _keep_pruned(self._jobs)] if self._jobs else tasks

    def take_over(self) -> None:
        self._reconciler.take_over()

    async def flush(self) -> None:
        await self._statuses.flush()


async def _keep_pruned(jobs: Jobs) -> None:
    while True:
        await asyncio.sleep(_PRUNE_INTERVAL)
        jobs.prune()


@dataclass(eq=False)
class _JobScalerMetrics(Collector):
    reconciler: JobReconciler

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, text: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"trimtab_job_scaler_{name}", text, labels=_LABELS)

        ready = gauge("ready", "1 unless something needs a person's attention.")
        unfinished = gauge("unfinished_jobs", "Jobs that had not finished at the latest decision.")
        held_back = gauge(
            "held_back_jobs", "Jobs that the work needs, and that the cap or a back-off keeps from starting."
        )
        started = CounterMetricFamily("trimtab_job_scaler_started_jobs", "Jobs started.", labels=_LABELS)
        for key, state in (self.reconciler.states.copy() if self.reconciler.leading() else {}).items():
            labels = [key.namespace, *key]
            if state.decision or state.problems:
                ready.add_metric(labels, not state.problems)
                started.add_metric(labels, self.reconciler.started[key])
            if decision := state.decision:
                unfinished.add_metric(labels, len(decision.unfinished))
                held_back.add_metric(labels, decision.wanted - decision.starts)
        yield from (ready, unfinished, held_back, started)
