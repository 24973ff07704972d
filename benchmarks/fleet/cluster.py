"""A control plane with a fleet of Deployments, their pods and the pods' metrics. No workload controller runs."""

import itertools
import time
from collections.abc import Iterable, Sequence
from typing import Protocol, Self

from benchmarks.fleet import etcd
from benchmarks.fleet.audit import AuditLog
from benchmarks.fleet.metrics_api import FleetMetricsServer
from benchmarks.fleet.samples import Samples
from benchmarks.fleet.shapes import SMALL, Shape
from benchmarks.fleet.stamps import MODEL, Stamp, Stamps, delete_events
from benchmarks.fleet.workloads import REPLICAS, Workload, namespace_name
from tests.servers.cluster import BareCluster
from tests.servers.controller import Controller
from trimtab.api import crd
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.processes import wait_for

# Only the making of a fleet writes more at once.
_MOST_SINGLE_WRITES = 2000


class Loads(Protocol):
    """What the autoscalers read."""

    # The seconds by which a change must be set ahead of its moment.
    notice: float
    served: set[str]

    def add(self, workload: Workload) -> None: ...

    def set_load(self, workload: Workload, load: float, at: float) -> None: ...


class FleetCluster(BareCluster):
    controller_flags: tuple[str, ...] = ()

    def __init__(
        self,
        shape: Shape = SMALL,
        *,
        replicas: int = REPLICAS,
        seed: int = 0,
        jitter: bool = True,
        audited: bool = True,
        autoscaler_spec: Object | None = None,
    ) -> None:
        super().__init__()
        self.replicas = replicas
        self.samples = Samples(shape, seed, jitter, replicas)
        self.loads: Loads = self.samples
        self.workloads: list[Workload] = []
        self.pod_numbers = itertools.count()
        self._workload_numbers = itertools.count()
        self._shape, self._audited, self._autoscaler_spec = shape, audited, autoscaler_spec or {}
        self._hpa_spec: Object = {}

    def __enter__(self) -> Self:
        super().__enter__()
        with self._cleanup as cleanup:
            self.store = etcd.Etcd(self)
            self.install_crds(crd.definitions())
            self._serve_metrics_api()
            self.stamps = Stamps(
                self.api, self.store, self._shape, self.replicas, self._autoscaler_spec, self._hpa_spec
            )
            self._cleanup = cleanup.pop_all()
        return self

    @property
    def servers(self) -> dict[str, int]:
        """The process IDs of what shares the machine with a contender."""
        return {"API server": self.api_server.pid, "etcd": self.etcd.pid}

    @property
    def usual_replicas(self) -> dict[str, int]:
        return {workload.name: len(workload.pods) for workload in self.workloads}

    def start_api_server(self) -> None:
        if self._audited:
            self.audit = AuditLog(self.directory)
            self._api_server_flags = self.audit.api_server_flags()
        super().start_api_server()

    def add(self, namespaces: Iterable[int]) -> list[Workload]:
        """Add one workload, without an autoscaler, for each namespace number given."""
        return self._add([self._new_workload(number) for number in namespaces])

    def give_statuses(self) -> None:
        """From now on, new Autoscalers have the status that a controller has written for one like them."""
        (model,) = self._add([Workload(MODEL.namespace, MODEL.number, self.new_pods(self.replicas))])
        self.put(self.stamps.autoscaler, [model])
        path = self.api.path(self.stamps.autoscaler.api_version, "Autoscaler", model.namespace, model.name)
        with Controller(self):
            wait_for("a first status", lambda: "history" in self.api.get(path)["status"])
        self.stamps.autoscaler = self.stamps.of(self.api.get(path))
        self.remove(model)
        self.forget_leader()

    def forget_leader(self) -> None:
        """So that the next controller need not wait for the Lease of one that was killed."""
        self.store.apply([etcd.delete_under("/registry/leases/default")])

    def _add(self, added: list[Workload]) -> list[Workload]:
        known = {workload.namespace for workload in self.workloads}
        founders = {workload.namespace: workload for workload in added if workload.namespace not in known}
        self.workloads += added
        for workload in added:
            self.loads.add(workload)
        self.put(self.stamps.namespace, list(founders.values()))
        self.put(self.stamps.running_pod, added)
        self.reset_replicas(added)
        return added

    def reset_replicas(self, workloads: Sequence[Workload]) -> None:
        self.put(self.stamps.deployment, [workload for workload in workloads if workload.pods])
        self.put(self.stamps.deployment_at_zero, [workload for workload in workloads if not workload.pods])

    def reset_loads(self, workloads: Sequence[Workload]) -> None:
        for workload in workloads:
            self.loads.set_load(workload, workload.usual_load, time.monotonic())
        self.wait_for_loads()

    def wait_for_loads(self) -> None:
        """Wait until autoscalers would read the loads that were set."""

    def has_reported(self) -> bool:
        """Whether Trimtab has written the first statuses that its own metrics do not count."""
        return True

    def remove(self, workload: Workload) -> None:
        """Delete a workload with all that belongs to it, and its namespace if that is then empty."""
        stamps = self.stamps
        self.workloads.remove(workload)
        operations = [stamp.delete(workload) for stamp in (stamps.autoscaler, stamps.hpa, stamps.deployment)]
        operations += [stamps.running_pod.delete(workload, pod) for pod in workload.pods]
        if not any(other.namespace == workload.namespace for other in self.workloads):
            operations += [delete_events(workload.namespace), stamps.namespace.delete(workload)]
        self.store.apply(operations)
        self.samples.remove(workload)

    def new_pods(self, count: int) -> list[int]:
        return list(itertools.islice(self.pod_numbers, count))

    def put(self, stamp: Stamp, workloads: Sequence[Workload]) -> None:
        """Create or reset these workloads' objects of one kind, and wait until the API server's cache has them."""
        copies = [(each, pod) for each in workloads for pod in (each.pods if stamp.kind == "Pod" else [0])]
        if not copies:
            return
        self.store.apply(itertools.starmap(stamp.put, copies), in_bulk=len(copies) > _MOST_SINGLE_WRITES)
        last, pod = copies[-1]
        path = self.api.path(stamp.api_version, stamp.kind, last.namespace, stamp.name(last, pod))

        def cached() -> bool:
            from_cache = f"{path}?resourceVersion=0"
            return self.api.answers(from_cache) and self.api.text(from_cache) == self.api.text(path)

        wait_for(f"the API server to load every {stamp.kind}", cached, timeout=600)

    def delete_all(self, stamp: Stamp) -> None:
        self.store.apply([etcd.delete_under(stamp.folder)])

    def _serve_metrics_api(self) -> None:
        self._cleanup.enter_context(FleetMetricsServer(self, self.samples)).register("resource")

    def _new_workload(self, namespace: int) -> Workload:
        return Workload(namespace_name(namespace), next(self._workload_numbers), self.new_pods(self.replicas))
