"""The reconcilers of KEDA's objects, put together, and their Prometheus metrics."""

from collections.abc import Coroutine, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from trimtab.api.metric_source import ALL_NAMESPACES
from trimtab.concurrency.work_queue import Key
from trimtab.keda.serve.made_sources import MadeSources
from trimtab.keda.serve.objects import CLUSTER_AUTHENTICATIONS, SCALED_JOBS, SCALED_OBJECTS
from trimtab.keda.serve.presence import KedaPresence
from trimtab.keda.serve.reconciler import KedaReconciler, Shared
from trimtab.keda.serve.references import References
from trimtab.kube.discovery import Discovery
from trimtab.kube.store import Store
from trimtab.kube.targets import Targets
from trimtab.operator.parts import Services


class Keda:
    def __init__(
        self,
        services: Services,
        discovery: Discovery,
        targets: Targets,
        autoscalers: Store[Any],
        job_scalers: Store[Any],
    ) -> None:
        client, settings, trust = services.client, services.settings, services.settings.keda
        namespaces = settings.namespaces if ALL_NAMESPACES in trust.namespaces else sorted(trust.namespaces)
        with_homes = sorted({*namespaces, client.namespace, trust.operator_namespace}) if namespaces else ()
        references = References(client, discovery, targets, namespaces)
        self._shared = Shared(
            client=client,
            namespaces=namespaces,
            job_namespaces=settings.job_namespaces,
            shard=settings.shard,
            trust=trust,
            presence=KedaPresence(client, trust.operator_namespace),
            references=references,
            sources=MadeSources(client, with_homes, trust, references.authentications[CLUSTER_AUTHENTICATIONS.kind]),
            targets=targets,
            gate=services.gate,
            recorder=services.recorder,
            leading=services.leading,
        )
        self._reconcilers = [
            KedaReconciler(self._shared, SCALED_OBJECTS, autoscalers),
            KedaReconciler(self._shared, SCALED_JOBS, job_scalers),
        ]

    def stores(self) -> Iterable[Store[Any]]:
        """kopf feeds none of these, since it ends the process over a CRD that is missing."""
        return []

    def collectors(self) -> Iterable[Collector]:
        return [_NotServedMetrics(self._reconcilers)]

    def tasks(self) -> Iterator[Coroutine[Any, Any, None]]:
        shared = self._shared
        yield from (shared.presence.run(), shared.references.run(), shared.sources.cache.run())
        yield shared.sources.sweep(self._sources_in_use, shared.leading)
        for each in self._reconcilers:
            yield from (each.objects.run(), each.scalers.run(), each.queue.run(), each.statuses.run())

    def take_over(self) -> None:
        for each in self._reconcilers:
            each.add_all()

    async def flush(self) -> None:
        """The next leader works out every status afresh."""

    def _sources_in_use(self) -> set[Key]:
        used = set()
        for each in self._reconcilers:
            for namespace in self._shared.namespaces or [""]:
                each.scalers.check(namespace)
            for namespace, _, scaler in each.scalers.items():
                used |= {Key(home or namespace, name) for home, name in scaler.sources}
        return used


@dataclass(eq=False)
class _NotServedMetrics(Collector):
    reconcilers: list[KedaReconciler]

    def collect(self) -> Iterator[Metric]:
        family = GaugeMetricFamily(
            "trimtab_keda_not_served",
            "1 for a ScaledObject or ScaledJob whose present settings cannot be used. Absent for the others.",
            labels=["namespace", "object_namespace", "kind", "name"],
        )
        for each in self.reconcilers:
            for key, outcome in each.outcomes.copy().items():
                if outcome.fault:
                    family.add_metric([key.namespace, key.namespace, each.resource.kind, key.name], 1)
        yield family
