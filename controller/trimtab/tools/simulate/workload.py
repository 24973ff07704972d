"""What a replay assumes about the pods, and about how their metric is sampled."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Sampler = Literal["metrics-server", "prometheus"]


class Crash(NamedTuple):
    """A share of the ready pods serve nothing for a while."""

    # Seconds from the trace's start.
    after: float
    seconds: float
    share: float


@dataclass(frozen=True)
class Sampling:
    # The seconds that a sample covers. With 0, readings are exact and arrive at once. Default: what is usual.
    window: float | None = 0.0
    # What samples CPU. Every other metric with a window is a Prometheus rate().
    cpu_from: Sampler = "metrics-server"
    # Whether a rate() of anything but CPU comes with its window. Few adapters state it.
    states_window: bool = False
    # Seconds from the trace's start to a renewal of the samples. Round numbers would put it in step with the trace.
    phase: float = 3.7
    # How old the kubelet's counters are when metrics-server reads them. The kubelet renews them every 10 to 15 s.
    counter_age: float = 6.0


@dataclass(frozen=True)
class Workload:
    # The load that one ready pod can serve, in the trace's unit.
    capacity: float
    # Seconds from a scale-up until its pods are ready.
    startup: float = 0.0
    # The load at which a pod is at 100% utilization, in the trace's unit. Default: its capacity.
    request: float | None = None
    # Default: what the spec asks for at the first sample.
    initial_replicas: int | None = None
    # The CPU that a pod uses while it starts, in the trace's unit.
    warmup: float = 0.0
    # What a metric with a Value target reads while the pods are idle, in the metric's unit.
    idle_latency: float | None = None
    sampling: Sampling = Sampling()
    crash: Crash | None = None
    # Whether a CPU limit holds a pod to its capacity. Without one, its CPU shows the whole overload.
    throttled: bool = True

    @property
    def full_utilization(self) -> float:
        return self.request or self.capacity
