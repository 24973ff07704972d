"""Pods that end and are replaced, with four watch events for each."""

import random
import threading
import time

from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.workloads import Workload

_STEP_SECONDS = 0.5


class Churn:
    def __init__(self, cluster: FleetCluster, pod_lifetime: float, seed: int) -> None:
        self._cluster, self._pod_lifetime = cluster, pod_lifetime
        self._random = random.Random(seed)
        self._under_way: list[tuple[Workload, int, int]] = []
        self._owed = 0.0
        self._stepped_at = time.monotonic()
        self.replaced = 0

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.begin()
            stop.wait(_STEP_SECONDS)
            self.finish()

    def begin(self) -> None:
        """The pods whose time has come start to terminate, and their successors are Pending."""
        cluster, now = self._cluster, time.monotonic()
        self._owed += (now - self._stepped_at) * len(cluster.workloads) * cluster.replicas / self._pod_lifetime
        self._stepped_at = now
        chosen = self._random.sample(cluster.workloads, min(int(self._owed), len(cluster.workloads)))
        self._owed -= len(chosen)
        self._under_way = [(workload, workload.pods[0], next(cluster.pod_numbers)) for workload in chosen]
        cluster.store.apply(
            operation
            for workload, old, new in self._under_way
            for operation in (
                cluster.stamps.terminating_pod.put(workload, old),
                cluster.stamps.pending_pod.put(workload, new),
            )
        )

    def finish(self) -> None:
        """The successors take over, warm and with a sample at once, so that the right count stays known."""
        cluster, running = self._cluster, self._cluster.stamps.running_pod
        cluster.store.apply(
            operation
            for workload, old, new in self._under_way
            for operation in (running.delete(workload, old), running.put(workload, new))
        )
        for workload, _, new in self._under_way:
            cluster.samples.set_pods(workload, [*workload.pods[1:], new])
        self.replaced += len(self._under_way)
        self._under_way = []
