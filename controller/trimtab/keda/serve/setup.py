"""The reconcilers of KEDA's objects, put together."""

from collections.abc import Sequence
from typing import Any

from trimtab.api.metric_source import ALL_NAMESPACES
from trimtab.api.selector import Selector
from trimtab.concurrency.work_queue import Key
from trimtab.keda.serve.made_sources import MadeSources
from trimtab.keda.serve.objects import CLUSTER_AUTHENTICATIONS, SCALED_JOBS, SCALED_OBJECTS
from trimtab.keda.serve.presence import KedaPresence
from trimtab.keda.serve.reconciler import KedaReconciler, KedaServices
from trimtab.keda.serve.references import References
from trimtab.kube.client import Client
from trimtab.kube.discovery import Discovery
from trimtab.kube.store import Store
from trimtab.kube.targets import Targets
from trimtab.runtime.control_loop import Runtime
from trimtab.sources.metric_sources.keda_trust import KedaTrust

_SWEEP_SECONDS = 5


class Keda:
    """kopf watches none of KEDA's kinds, since it cannot wait for a CRD that is missing."""

    def __init__(
        self,
        runtime: Runtime,
        client: Client,
        discovery: Discovery,
        targets: Targets,
        autoscalers: Store[Any],
        job_scalers: Store[Any],
        *,
        trust: KedaTrust,
        namespaces: Sequence[str],
        job_namespaces: Sequence[str],
        shard: Selector,
    ) -> None:
        namespaces = namespaces if ALL_NAMESPACES in trust.namespaces else sorted(trust.namespaces)
        with_homes = sorted({*namespaces, client.namespace, trust.operator_namespace}) if namespaces else ()
        references = References(client, discovery, targets, namespaces)
        self._shared = KedaServices(
            client=client,
            namespaces=namespaces,
            job_namespaces=job_namespaces,
            shard=shard,
            trust=trust,
            presence=KedaPresence(client, trust.operator_namespace),
            references=references,
            sources=MadeSources(client, with_homes, trust, references.authentications[CLUSTER_AUTHENTICATIONS.kind]),
            targets=targets,
            runtime=runtime,
        )
        self.reconcilers = [
            KedaReconciler(self._shared, SCALED_OBJECTS, autoscalers),
            KedaReconciler(self._shared, SCALED_JOBS, job_scalers),
        ]

    def start(self) -> None:
        shared = self._shared
        caches = [cache for each in self.reconcilers for cache in (each.objects, each.scalers)]
        for part in (shared.presence, shared.references, shared.sources.cache, *caches):
            shared.runtime.spawn(part.run())
        shared.runtime.every(_SWEEP_SECONDS, self._sweep_sources)

    async def _sweep_sources(self) -> None:
        await self._shared.sources.sweep(self._sources_in_use)

    def _sources_in_use(self) -> set[Key]:
        used = set()
        for each in self.reconcilers:
            for namespace in self._shared.namespaces or [""]:
                each.scalers.check(namespace)
            for namespace, _, scaler in each.scalers.items():
                used |= {Key(home or namespace, name) for home, name in scaler.sources}
        return used
