"""Tells pods that serve from those that are starting or failing. A failing pod's silence is not a fall in demand."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.decide.observation import Failure
from trimtab.decide.proposal import Situation

# The HPA's defaults: how long a pod may take to start,
START_UP_PERIOD = 300.0
# and for how long after its start "not ready" is taken for its first state, not for a loss of readiness.
INITIAL_READINESS_DELAY = 30.0
# A crash-looping pod is ready for a moment after each restart.
RECOVERY_PERIOD = 60.0
# While no pod serves, how long pods without a node keep their replicas, for nodes to be added.
WAIT_FOR_NODES = 900.0


class Health(Enum):
    READY = auto()
    STARTING = auto()
    UNSCHEDULABLE = auto()
    FAILING = auto()
    # Terminating or finished.
    GONE = auto()


class FailingPods(NamedTuple):
    """Pods that keep the count above what the metrics ask for."""

    asked: int
    replicas: int
    names: Sequence[str] = ()
    live: int = 0
    # Why the pods cannot be seen, in which case any of them may be failing.
    unknown: str | None = None

    @property
    def is_outage(self) -> bool:
        """Whether so many pods fail that the metrics say nothing about demand."""
        return 2 * len(self.names) >= self.live


def is_serving(pod: Pod) -> bool:
    return pod.ready == "True" and pod.phase == "Running"


def is_young(pod: Pod, situation: Situation) -> bool:
    return pod.started_at is None or not situation.has_reached(pod.started_at + START_UP_PERIOD)


def was_ready(pod: Pod) -> bool:
    """Of a pod that is not ready: whether it was before. Kubernetes records only when that last changed."""
    return pod.started_at is not None and pod.ready_changed_at >= pod.started_at + INITIAL_READINESS_DELAY


def health_of(pod: Pod, situation: Situation) -> Health:
    if pod.terminating or pod.finished:
        return Health.GONE
    if is_serving(pod):
        recovering = pod.restarted and not situation.has_reached(pod.ready_changed_at + RECOVERY_PERIOD)
        return Health.FAILING if recovering else Health.READY
    if pod.unschedulable:
        return Health.UNSCHEDULABLE
    if pod.restarted or pod.cannot_start:
        return Health.FAILING
    if pod.phase == "Pending" or (not was_ready(pod) and is_young(pod, situation)):
        return Health.STARTING
    return Health.FAILING


def hold_for_failing_pods(asked: int, situation: Situation) -> FailingPods | None:
    """What failing pods make of a scale-down to `asked`: each keeps its replica, and half of the pods keep them all."""
    current, pods = situation.seen.replicas, situation.seen.pods
    if isinstance(pods, Failure):
        return FailingPods(asked, current, unknown=pods.message)
    if not isinstance(pods, Sequence):
        return None
    by_health: dict[Health, list[Pod]] = {health: [] for health in Health}
    for pod in pods:
        by_health[health_of(pod, situation)].append(pod)

    failing, ready = by_health[Health.FAILING], by_health[Health.READY]
    if not ready:
        # With nothing serving, a metric that the pods report is silent whatever the reason.
        failing += [pod for pod in by_health[Health.STARTING] if pod.started_at is not None]
        failing += [pod for pod in by_health[Health.UNSCHEDULABLE] if _may_get_a_node(pod, situation)]
    if not failing:
        return None
    hold = FailingPods(asked, current, [pod.name for pod in failing], len(failing) + len(ready))
    return hold if hold.is_outage else hold._replace(replicas=min(current, max(asked, 1) + len(failing)))


def _may_get_a_node(pod: Pod, situation: Situation) -> bool:
    return pod.created_at is not None and not situation.has_reached(pod.created_at + WAIT_FOR_NODES)
