"""What a replay assumes about the pods, and about how their metric is sampled and responds to load."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metric_base import Metric, QueueMetric
from trimtab.api.metrics import ResourceMetric
from trimtab.tools.simulate import SimulationError

Sampler = Literal["metrics-server", "prometheus"]
# metrics-server takes a container this old, and no younger, as having started with a counter of 0.
_YOUNGEST_CONTAINER = 10.0
_SCRAPE_INTERVAL = 15.0
# metrics-server's own default.
USUAL_CPU_WINDOW = 60.0
# Where requests time out, as a multiple of an idle pod's latency.
_TIMEOUT = 10.0


class SimulatedCrash(NamedTuple):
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
    # Seconds from the trace's start to a renewal of the samples. A round number would align them with its rows.
    phase: float = 3.7
    # How old the kubelet's counters are when metrics-server reads them. The kubelet renews them every 10 to 15 s.
    counter_age: float = 6.0


class Queueing(NamedTuple):
    """The trace is of jobs that arrive in a second, and they wait in a queue for a pod."""

    start_within: int
    # The jobs that a pod runs at once.
    slots: float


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
    crash: SimulatedCrash | None = None
    # Whether a CPU limit holds a pod to its capacity. Without one, its CPU shows the whole overload.
    throttled: bool = True
    queueing: Queueing | None = None
    # For how long after it is ready a pod goes on using `warmup`, beside its share of the load.
    warmup_after_ready: float = 0.0

    @property
    def full_utilization(self) -> float:
        return self.request or self.capacity


def replayed_metric(spec: AutoscalerSpec) -> Metric | None:
    """The metric that the trace records, or None where the spec runs on schedules alone."""
    blocks = [metric.block for metric in spec.effective_metrics]
    if len(blocks) > 1:
        listed = "; ".join(f"{number}: {block.label}" for number, block in enumerate(blocks, 1))
        raise SimulationError(
            f"the spec has {len(blocks)} metrics, and a trace records one; name that one with --metric N ({listed})"
        )
    return blocks[0] if blocks else None


def queueing_of(spec: AutoscalerSpec) -> Queueing | None:
    block = replayed_metric(spec)
    if isinstance(block, QueueMetric) and block.start_within_seconds:
        return Queueing(block.start_within_seconds, block.goal.amount / 1000)
    return None


def check_replayable(spec: AutoscalerSpec, idle_latency: float | None) -> None:
    block = replayed_metric(spec)
    if block is None or not is_latency(block):
        return
    if idle_latency is None:
        raise SimulationError(
            f"{block.label} has a Value target, which needs a value that falls as pods are added, and a recording "
            "cannot tell how it would have; if the metric is a total load, give it an AverageValue target; "
            "if it is a latency, give trimtab simulate a trace of the load, and --idle-latency"
        )
    if not idle_latency < block.goal.amount / 1000 < _TIMEOUT * idle_latency:
        raise SimulationError(
            f"the target of {block.label} is {block.goal.amount / 1000:g}, and the latency can only be between "
            f"{idle_latency:g} and {_TIMEOUT * idle_latency:g}; check that --idle-latency has the metric's unit"
        )


def is_cpu(block: Metric | None) -> bool:
    return isinstance(block, ResourceMetric) and block.name == "cpu"


def is_latency(block: Metric | None) -> bool:
    return block is not None and block.goal.form == "Value"


def saturates(block: Metric | None, workload: Workload | None = None) -> bool:
    """Whether an overloaded pod hides the excess: it cannot use more CPU than its limit."""
    return is_cpu(block) and (workload is None or workload.throttled)


def latency(load: float, ready: int, workload: Workload) -> float:
    """That of a single queue: twice the idle latency at half of the capacity, and five times at 80%."""
    assert workload.idle_latency is not None
    spare = 1 - load / (ready * workload.capacity) if ready else 0.0
    return workload.idle_latency / max(spare, 1 / _TIMEOUT) if load else workload.idle_latency


def target_load(block: Metric, workload: Workload) -> float:
    """The load per pod at which the metric is on target, in the trace's unit."""
    goal = block.goal
    if workload.queueing:
        return workload.capacity
    if is_latency(block):
        assert workload.idle_latency is not None
        return workload.capacity * (1 - workload.idle_latency * 1000 / goal.amount)
    return goal.amount * workload.full_utilization / 100 if goal.form == "Utilization" else goal.amount / 1000


# A counter's value at one of the sampler's readings.
Counter = Callable[["Totals"], float]


class Totals(NamedTuple):
    """The workload's counters at one time. Each is a sum over the seconds since the replay began."""

    time: float
    # The load on a pod that has been ready throughout.
    per_ready_pod: float
    load: float
    # The load, weighted by the latency that it met.
    waiting: float


class Rate(NamedTuple):
    per_second: float
    # When the span that it covers ends, and its length.
    time: float
    window: float


class MetricsServerSampler:
    """Renews every sample at one instant, as the rise of a counter between its last two readings."""

    def __init__(self, window: float, counter_age: float) -> None:
        self.interval = self.window = window
        # From a reading of the counters until it is served.
        self.delay = min(counter_age, window / 2)
        self.readings: deque[Totals] = deque(maxlen=2)

    def rate(self, counter: Counter, born_at: float) -> Rate | None:
        before, last = self.readings
        age = last.time - born_at
        if born_at < before.time:
            return Rate((counter(last) - counter(before)) / self.window, last.time, self.window)
        return Rate(counter(last) / age, last.time, age) if age >= _YOUNGEST_CONTAINER else None


class PrometheusSampler:
    """rate() over a window, as it reads midway between two scrapes."""

    delay = 0.0

    def __init__(self, window: float) -> None:
        self.window = window
        scrapes = max(round(window / _SCRAPE_INTERVAL), 3)
        self.interval = window / scrapes
        self.readings: deque[Totals] = deque(maxlen=scrapes)

    def rate(self, counter: Counter, born_at: float) -> Rate | None:
        first, last = self.readings[0], self.readings[-1]
        is_new = first.time < born_at
        if is_new:
            first = next((each for each in self.readings if each.time >= born_at), last)
        span, rise = last.time - first.time, counter(last) - counter(first)
        if not span:
            return None
        if not is_new or not rise:
            return Rate(rise / span, last.time, self.window)
        # A series that began within the window is spread over all of it, so a new pod reads low. It is taken to have
        # begun half a scrape before its first point, or when it would have been 0 if that is later.
        before = min(self.interval / 2, span * counter(first) / rise)
        return Rate(rise / span * (before + span + self.interval / 2) / self.window, last.time, self.window)


def sampler_for(block: Metric | None, sampling: Sampling) -> MetricsServerSampler | PrometheusSampler | None:
    """None where readings are exact."""
    window = sampling.window
    if window is None:
        # A recording of any other metric already lags as the metric does.
        window = USUAL_CPU_WINDOW if is_cpu(block) else 0.0
    if not window or block is None or (isinstance(block, ResourceMetric) and not is_cpu(block)):
        return None
    if is_cpu(block) and sampling.cpu_from == "metrics-server":
        return MetricsServerSampler(window, sampling.counter_age)
    return PrometheusSampler(window)
