"""A control plane in which the real workload controllers, the real HPA and Trimtab run some twins side by side."""

import json
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from aiohttp import web

from benchmarks.fleet import etcd
from benchmarks.loop.twin import Twin, moment, status_of
from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.servers.metrics import MetricsApi
from tests.servers.metrics_server import MetricsServer
from trimtab.api.pod import Pod
from trimtab.tools.sandbox.client import RequestError
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER
from trimtab.tools.sandbox.pods import rfc3339
from trimtab.tools.sandbox.processes import wait_for

# So that no twin's pods wait for those of another. The HPA has a process of its own, with no flags.
_WORKLOAD_FLAGS = ("--kube-api-qps=1000", "--kube-api-burst=2000", "--concurrent-replicaset-syncs=20")


class LoopCluster(Cluster):
    def __init__(self, twins: Sequence[Twin]) -> None:
        super().__init__()
        self.twins = {twin.name: twin for twin in twins}
        self.metrics_server = _ModelMetricsServer(self)
        # Guards the twins' models.
        self.lock = threading.Lock()
        self._writers = ThreadPoolExecutor(4)
        self._writes: list[Future[float]] = []

    def prepare(self) -> None:
        """Make the Deployments, and start every controller. No autoscaler exists yet."""
        self._cleanup.callback(self._writers.shutdown, cancel_futures=True)
        for twin in self.twins.values():
            self.create_namespace(twin.name)
            self.api.create(twin.deployment)
        self.start_controller_manager(("deployment", "replicaset"), *_WORKLOAD_FLAGS)
        self.start_controller_manager([HPA_CONTROLLER])
        Controller(self)
        wait_for("the first pods", lambda: all(len(self._pods(t)) == t.case.initial for t in self.twins.values()))

    def begin(self, start: float) -> None:
        """Start the models, and make the first pods as old as theirs."""
        stored = {pod["metadata"]["name"]: pod for pod in self.api.list("/api/v1/pods")}
        operations = []
        for twin in self.twins.values():
            twin.begin(start, sorted(self._pods(twin)))
            for pod in twin.world.pods:
                assert pod.created_at is not None
                body = stored[pod.name] | {"status": status_of(pod)}
                body["metadata"] |= {"creationTimestamp": rfc3339(moment(pod.created_at)), "resourceVersion": ""}
                operations.append(etcd.put(f"/registry/pods/{twin.name}/{pod.name}", json.dumps(body).encode()))
        # The API server lets no one set a creation time.
        etcd.Etcd(self).apply(operations)
        wait_for(
            "the first pods to be ready",
            lambda: all(pod.ready for name in self.twins for pod in self.pods.of_workload(name, name)),
        )

    def step(self) -> None:
        for process in self.processes:
            process.check_running()
        for twin in self.twins.values():
            with self.lock:
                advance(twin)
                changed = list(twin.follow(self._pods(twin)))
            self._writes += [self._writers.submit(self._write_status, twin.name, pod) for pod in changed]

    def readiness_delays(self) -> list[float]:
        """For each pod that turned ready in its model, the seconds until the API server said so too."""
        return [delay for write in self._writes if (delay := write.result())]

    def _pods(self, twin: Twin) -> set[str]:
        return {pod.name for pod in self.pods.of_workload(twin.name, twin.name)}

    def _write_status(self, namespace: str, pod: Pod) -> float:
        try:
            self.api.patch(f"/api/v1/namespaces/{namespace}/pods/{pod.name}/status", {"status": status_of(pod)})
        except RequestError as error:
            if error.status != 404:
                raise
        return time.time() - pod.ready_changed_at if pod.ready == "True" else 0


def advance(twin: Twin) -> None:
    twin.world.advance(max(time.time(), twin.world.now))


class _ModelMetricsServer(MetricsServer):
    """Asks the models at each request, so that a sample appears at exactly its moment."""

    def __init__(self, cluster: LoopCluster) -> None:
        super().__init__(cluster, cluster.metrics)
        self._cluster = cluster

    async def _answer(self, api: MetricsApi, reply: Any, request: web.Request) -> web.Response:
        namespace = request.match_info.get("namespace")
        with self._cluster.lock:
            for twin in self._cluster.twins.values():
                if twin.api == api and namespace in (None, twin.name):
                    advance(twin)
                    twin.publish(self._metrics)
        return await super()._answer(api, reply, request)
