"""One Deployment under one autoscaler. Its real pods get their state and their samples from the shared model."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from benchmarks.simulated_loop.cases import REQUEST_MILLICORES, Case
from tests.servers.metrics import Metrics, MetricsApi
from tests.support import builders
from trimtab.api.pod import Pod
from trimtab.decide.observation import Sample
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL, container, pod_status
from trimtab.tools.simulate.world import World

HPA, TRIMTAB, FORECAST = "HPA", "Trimtab", "Trimtab with a forecast"
_APIS: dict[str, MetricsApi] = {"Resource": "resource", "Pods": "custom", "External": "external"}


class Twin:
    """Has a namespace to itself, of its own name. Not safe to share between threads."""

    world: World

    def __init__(self, name: str, case: Case, contender: str) -> None:
        self.name, self.case, self.contender = name, case, contender
        (metric,) = case.spec["metrics"]
        self.api = _APIS[metric["type"]]
        self._metric = "cpu" if self.api == "resource" else metric[metric["type"].lower()]["metric"]["name"]
        self._written: dict[str, Pod] = {}

    @property
    def deployment(self) -> Object:
        app = container(cpu=f"{REQUEST_MILLICORES}m")
        if self.case.throttled:
            app["resources"]["limits"] = {"cpu": f"{round(self.case.limit * REQUEST_MILLICORES)}m"}
        return builders.workload("Deployment", self.name, self.name, self.case.initial, containers=[app])

    @property
    def autoscaler(self) -> Object:
        body = builders.autoscaler(self.deployment)
        body["spec"] |= self.case.spec | ({"forecast": {}} if self.contender == FORECAST else {})
        return builders.as_hpa(body) if self.contender == HPA else body

    def begin(self, start: float, pods: list[str]) -> None:
        self.world = self.case.world(start, pods)
        self._written = {pod.name: pod for pod in self.world.pods}

    def follow(self, existing: Collection[str]) -> Iterator[Pod]:
        """Give the model the pods that the ReplicaSet has made or removed. Yield those whose status must be written."""
        for name in self._written.keys() - existing:
            self.world.remove_pod(name)
        for name in sorted(existing - self._written.keys()):
            self.world.add_pod(name)
        written, self._written = self._written, {pod.name: pod for pod in self.world.pods}
        yield from (pod for pod in self.world.pods if pod.phase != "Pending" and pod != written.get(pod.name))

    def publish(self, metrics: Metrics) -> None:
        metrics.clear(self.name)
        reading = self.world.reading
        if isinstance(reading, Sample):
            taken = moment(reading.time)
            metrics.set_external(self.name, self._metric, f"{reading.amount}m", timestamp=taken, window=reading.window)
            return
        assert isinstance(reading, dict)
        for name, sample in reading.items():
            metadata = {"namespace": self.name, "name": name, "labels": {WORKLOAD_LABEL: self.name}}
            pod, amount = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}, f"{sample.amount}m"
            taken, window = moment(sample.time), round(sample.window, 3)
            if self.api == "resource":
                metrics.set_usage(pod, containers={"app": {"cpu": amount}}, timestamp=taken, window=window)
            else:
                metrics.set_custom(pod, self._metric, amount, timestamp=taken, window=window)


def status_of(pod: Pod) -> Object:
    started = None if pod.started_at is None else moment(pod.started_at)
    return pod_status(pod.phase, pod.ready, started, moment(pod.ready_changed_at))


def moment(unix_time: float) -> datetime:
    return datetime.fromtimestamp(unix_time, UTC)
