"""Each workload's load, as PodMetrics. They are encoded once per scrape, and only when someone asks."""

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.fleet.encodings import Encoding, Scrape
from benchmarks.fleet.shapes import Shape
from benchmarks.fleet.workloads import REPLICAS, Workload
from tests.servers.metrics import Selector
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL

SCRAPE_INTERVAL = 15
# Of the CPU request. Inside the tolerance around the target, and when doubled it asks for exactly twice the replicas.
_USUAL_UTILIZATION = (0.455, 0.495)
_POD_JITTER = 0.1


@dataclass(slots=True)
class _Series:
    workload: Workload
    labels: dict[str, str]
    load: float = 1.0
    next_load: float = 1.0
    changes_at: float = 0.0
    encoded: bytes = b""
    encoded_as: tuple[float, Encoding] | None = None


class Samples:
    """Times are those of `time.monotonic`. A load of 1 is what keeps the usual pods just under their target."""

    notice = 0.0

    def __init__(self, shape: Shape, seed: int, jitter: bool, replicas: int = REPLICAS) -> None:
        self._shape, self._jitter, self._replicas = shape, jitter, replicas
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._series: dict[str, dict[str, _Series]] = {}
        # The names of the workloads whose samples were sent. Whoever wants to count them clears it.
        self.served: set[str] = set()

    def add(self, workload: Workload) -> None:
        with self._lock:
            series = _Series(workload, self._shape.labels(workload.name))
            self._series.setdefault(workload.namespace, {})[workload.name] = series

    def remove(self, workload: Workload) -> None:
        with self._lock:
            del self._series[workload.namespace][workload.name]
            self.served.discard(workload.name)
            if not self._series[workload.namespace]:
                del self._series[workload.namespace]

    def set_load(self, workload: Workload, load: float, at: float) -> None:
        with self._lock:
            series = self._series[workload.namespace][workload.name]
            series.load, series.next_load, series.changes_at = series.next_load, load, at

    def set_pods(self, workload: Workload, pods: list[int]) -> None:
        with self._lock:
            workload.pods = pods
            self._series[workload.namespace][workload.name].encoded_as = None

    def pod_list(
        self, namespace: str | None, admits: Callable[[str], bool], labels: Selector, encoding: Encoding
    ) -> bytes:
        """A PodMetricsList of one namespace or all, as far as `admits` lets them in."""
        now, names, parts = time.monotonic(), labels.required_values(WORKLOAD_LABEL), []
        with self._lock:
            for each in filter(admits, [namespace] if namespace else self._series):
                local = self._series.get(each, {})
                for name in local if names is None else local.keys() & names:
                    if labels.matches(local[name].labels):
                        self.served.add(name)
                        parts.append(self._current(local[name], now, encoding))
        return encoding.join(parts)

    def _current(self, series: _Series, now: float, encoding: Encoding) -> bytes:
        changed = series.changes_at <= now
        taken = max(now // SCRAPE_INTERVAL * SCRAPE_INTERVAL, series.changes_at if changed else 0)
        if series.encoded_as != (taken, encoding):
            scrape = self._scrape(series, series.next_load if changed else series.load, taken)
            series.encoded, series.encoded_as = encoding.items(scrape), (taken, encoding)
        return series.encoded

    def _scrape(self, series: _Series, load: float, taken: float) -> Scrape:
        workload, requests = series.workload, self._shape.cpu_requests.items()
        usage = {
            workload.pod_name(pod): [
                (name, int(share * load * millicores * 1e6), int(share * 400_000)) for name, millicores in requests
            ]
            for pod, share in zip(workload.pods, self._shares(len(workload.pods)), strict=True)
        }
        unix_time = int(time.time() - time.monotonic() + taken)
        return Scrape(workload.namespace, series.labels, unix_time, SCRAPE_INTERVAL, usage)

    def _shares(self, pods: int) -> list[float]:
        """Each pod's utilization at a load of 1."""
        if not self._jitter:
            return [_USUAL_UTILIZATION[1] * self._replicas / pods] * pods
        weights = [1 + self._random.uniform(-_POD_JITTER, _POD_JITTER) for _ in range(pods)]
        scale = self._random.uniform(*_USUAL_UTILIZATION) * self._replicas / sum(weights)
        return [weight * scale for weight in weights]
