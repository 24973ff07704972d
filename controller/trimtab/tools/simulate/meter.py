"""Which of a spec's metrics a trace stands for, and what follows from its kind."""

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import Metric, ResourceMetric
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.samplers import MetricsServer, Prometheus
from trimtab.tools.simulate.workload import Sampling, Workload

# metrics-server's own default.
USUAL_CPU_WINDOW = 60.0
# Where requests time out, as a multiple of an idle pod's latency.
_TIMEOUT = 10.0


def replayed_metric(spec: AutoscalerSpec) -> Metric | None:
    """The metric that the trace records, or None where the spec runs on schedules alone."""
    blocks = [metric.block for metric in spec.effective_metrics]
    if len(blocks) > 1:
        listed = "; ".join(f"{number}: {block.label}" for number, block in enumerate(blocks, 1))
        raise SimulationError(
            f"the spec has {len(blocks)} metrics, and a trace records one; name that one with --metric N ({listed})"
        )
    return blocks[0] if blocks else None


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


def saturates(block: Metric | None, workload: Workload | None = None) -> bool:
    """Whether an overloaded pod hides the excess: it cannot use more CPU than its limit."""
    return is_cpu(block) and (workload is None or workload.throttled)


def is_cpu(block: Metric | None) -> bool:
    return isinstance(block, ResourceMetric) and block.name == "cpu"


def is_latency(block: Metric | None) -> bool:
    return block is not None and block.goal.form == "Value"


def latency(load: float, ready: int, workload: Workload) -> float:
    """That of a single queue: twice the idle latency at half of the capacity, and five times at 80%."""
    assert workload.idle_latency is not None
    spare = 1 - load / (ready * workload.capacity) if ready else 0.0
    return workload.idle_latency / max(spare, 1 / _TIMEOUT) if load else workload.idle_latency


def target_load(block: Metric, workload: Workload) -> float:
    """The load per pod at which the metric is on target, in the trace's unit."""
    goal = block.goal
    if is_latency(block):
        assert workload.idle_latency is not None
        return workload.capacity * (1 - workload.idle_latency * 1000 / goal.amount)
    return goal.amount * workload.full_utilization / 100 if goal.form == "Utilization" else goal.amount / 1000


def sampler_for(block: Metric | None, sampling: Sampling) -> MetricsServer | Prometheus | None:
    """None where readings are exact."""
    window = sampling.window
    if window is None:
        # A recording of any other metric already lags as the metric does.
        window = USUAL_CPU_WINDOW if is_cpu(block) else 0.0
    if not window or block is None or (isinstance(block, ResourceMetric) and not is_cpu(block)):
        return None
    if is_cpu(block) and sampling.cpu_from == "metrics-server":
        return MetricsServer(window, sampling.counter_age)
    return Prometheus(window)
