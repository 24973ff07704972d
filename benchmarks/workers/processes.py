"""Worker processes, what they have done, and a stand-in for the kubelet that runs one for each pod."""

import itertools
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks.workers.frameworks import Framework
from tests.servers.cluster import Cluster
from trimtab.tools.sandbox.client import RequestError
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
    """Starts a worker for each pod of a workload. When the pod goes, it gets SIGTERM, and SIGKILL after `grace`."""

    def __init__(self, cluster: Cluster, namespace: str, workload: str, fleet: WorkerProcesses, grace: float) -> None:
        self._cluster, self._namespace, self._workload = cluster, namespace, workload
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
        for thread in self._threads:
            thread.join()

    def pods(self) -> set[str]:
        return {pod.name for pod in self._cluster.pods.of_workload(self._namespace, self._workload)}

    def running(self) -> set[str]:
        return set(self.started_at) - set(self.ended_at)

    def worker_seconds(self) -> float:
        return sum(self.ended_at.get(pod, time.time()) - start for pod, start in list(self.started_at.items()))

    def _follow(self) -> None:
        before: set[str] = set()
        while not self._stopping.wait(0.05):
            pods = self.pods()
            for pod in before - pods:
                self._threads.append(threading.Thread(target=self._stop, args=(pod,)))
                self._threads[-1].start()
            for pod in pods - before:
                self.started_at[pod] = time.time()
                self._fleet.start(pod)
                with suppress(RequestError):  # it is gone already
                    path = self._cluster.api.path("v1", "Pod", self._namespace, pod)
                    self._cluster.api.patch(path, {"status": {"podIP": self._fleet.addresses[pod]}}, "status")
            before = pods

    def _stop(self, pod: str) -> None:
        self._fleet.processes[pod].stop(self._grace)
        self.ended_at[pod] = time.time()
