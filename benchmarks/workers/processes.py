"""Worker processes, what they have done, and a stand-in for the kubelet that runs one for each pod."""

import itertools
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks.workers.frameworks import Framework
from tests.servers.cluster import Cluster
from tests.support.builders import workload
from trimtab.tools.sandbox.client import Object, RequestError
from trimtab.tools.sandbox.processes import Process


class Entry(NamedTuple):
    job: str
    pod: str
    time: float


class WorkerProcesses:
    """One framework's workers. Each connects from a loopback address of its own, as a pod would from its own."""

    def __init__(self, framework: Framework, directory: Path) -> None:
        self.framework, self._directory = framework, directory
        directory.mkdir(parents=True, exist_ok=True)
        self._ledger = directory / "ledger"
        self._ledger.touch()
        self._addresses = (f"127.0.{n // 250}.{n % 250 + 2}" for n in itertools.count())
        self.processes: dict[str, Process] = {}
        self.addresses: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()

    def start(self, pod: str) -> Process:
        command, env = self.framework.command(pod)
        self.addresses[pod] = next(self._addresses)
        place = {"POD_NAME": pod, "POD_IP": self.addresses[pod], "PYTHONDONTWRITEBYTECODE": "1"}
        env = {"BROKER": self.framework.broker, "LEDGER": str(self._ledger), **place, **env}
        self.processes[pod] = Process(command, self._directory / f"{pod}.log", env)
        return self.processes[pod]

    def entries(self, event: str) -> list[Entry]:
        """`event` is up, started or finished."""
        lines = (line.split() for line in self._ledger.read_text().split("\n")[:-1])
        return [Entry(job, pod, float(moment)) for kind, job, pod, moment in lines if kind == event]

    def jobs(self, event: str) -> list[str]:
        return sorted(entry.job for entry in self.entries(event))

    def gate(self, name: str) -> str:
        return str(self._directory / f"{name}.open")

    def open(self, gate: str) -> None:
        Path(self.gate(gate)).touch()


class PodRunner:
    """Starts a worker for each pod of a workload, once it is ready. When the pod is deleted, the worker gets SIGTERM,
    and SIGKILL after the deletion's grace period. `grace` is the pods' own."""

    def __init__(self, cluster: Cluster, namespace: str, name: str, fleet: WorkerProcesses, grace: int) -> None:
        self._cluster, self._namespace, self._workload = cluster, namespace, name
        self._fleet, self._grace = fleet, grace
        self.started_at: dict[str, float] = {}
        self.ended_at: dict[str, float] = {}
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._follow)]

    def __enter__(self) -> Self:
        self._threads[0].start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._threads[0].join()
        for process in self._fleet.processes.values():
            process.kill()
        for thread in self._threads:
            thread.join()

    def create(self, kind: str, replicas: int) -> Object:
        body = workload(kind, self._namespace, self._workload, replicas)
        # The API server removes a pod that has no node at once.
        body["spec"]["template"]["spec"] |= {"nodeName": "node", "terminationGracePeriodSeconds": self._grace}
        self.target = self._cluster.api.create(body)
        return self.target

    def running(self) -> set[str]:
        return set(self.started_at) - set(self.ended_at)

    def worker_seconds(self) -> float:
        return sum(self.ended_at.get(pod, time.time()) - start for pod, start in list(self.started_at.items()))

    def _follow(self) -> None:
        started: set[str] = set()
        stopped: set[str] = set()
        while not self._stopping.wait(0.05):
            for pod in self._cluster.pods.of_workload(self._namespace, self._workload):
                if pod.grace_seconds is not None and pod.uid not in stopped:
                    stopped.add(pod.uid)
                    arguments = pod.name, pod.grace_seconds if pod.uid in started else None
                    self._threads.append(threading.Thread(target=self._stop, args=arguments))
                    self._threads[-1].start()
                elif pod.ready and pod.uid not in started:
                    started.add(pod.uid)
                    self.started_at[pod.name] = time.time()
                    self._fleet.start(pod.name)
                    with suppress(RequestError):  # it is gone already
                        address = {"status": {"podIP": self._fleet.addresses[pod.name]}}
                        self._cluster.api.patch(self._path(pod.name), address, "status")

    def _stop(self, pod: str, grace: int | None) -> None:
        """`grace` is None if it never had a worker."""
        if grace is not None:
            self._fleet.processes[pod].stop(grace)
            self.ended_at[pod] = time.time()
        with suppress(RequestError):
            self._cluster.api.delete(self._path(pod), gracePeriodSeconds="0")

    def _path(self, pod: str) -> str:
        return self._cluster.api.path("v1", "Pod", self._namespace, pod)
