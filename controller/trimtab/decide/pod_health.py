"""Tells pods that serve from those that are starting or failing. A failing pod's silence is not a fall in demand."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.api.scale import Violation
from trimtab.decide.observation import Failure
from trimtab.decide.proposal import Situation

# The HPA's defaults: how long a pod may take to start,
START_UP_PERIOD = 300.0
# and for how long after its start "not ready" is taken for its first state, not for a loss of readiness.
INITIAL_READINESS_DELAY = 30.0
# A pod that has not been ready by then is stuck.
LONGEST_START = 900.0
# A crash-looping pod is ready for a moment after each restart.
RECOVERY_PERIOD = 60.0
# The kubelet takes a container that has run for this long to have left its crash loop.
_STABLE_RUN = 600.0
# While no pod serves, how long pods without a node keep their replicas, for nodes to be added.
WAIT_FOR_NODES = 900.0


class PodState(Enum):
    READY = auto()
    STARTING = auto()
    UNSCHEDULABLE = auto()
    FAILING = auto()
    # Terminating or finished.
    GONE = auto()


class FailingPods(NamedTuple):
    """Pods that keep the count above what the metrics ask for, or that are so many that they would."""

    # The count that the metrics' largest becomes.
    replicas: int
    names: Sequence[str] = ()
    # These and the ready pods together.
    out_of: int = 0
    # Whether a person should look: half of the pods or more are failing, and not merely starting.
    is_outage: bool = False
    # Why the pods cannot be seen, in which case any of them may be failing.
    unknown: str | None = None

    @property
    def holds_all(self) -> bool:
        return 2 * len(self.names) >= self.out_of


def is_serving(pod: Pod) -> bool:
    return pod.ready == "True" and pod.phase == "Running"


def is_young(pod: Pod, situation: Situation) -> bool:
    return pod.started_at is None or not situation.has_reached(pod.started_at + START_UP_PERIOD)


def was_ready(pod: Pod) -> bool:
    """Of a pod that is not ready: whether it was before. Kubernetes records only when that last changed."""
    return pod.started_at is not None and pod.ready_changed_at >= pod.started_at + INITIAL_READINESS_DELAY


def crashing_until(pod: Pod) -> float:
    """When the pod will have got over its last crash, if it does not crash again.

    With no readiness probe, a pod in a crash loop is ready whenever its container runs. It is out of the loop once the
    container has clearly outlasted its previous run.
    """
    crash = pod.crash
    if crash is None or crash.running_since is None:
        return math.inf if (crash or pod.restarted) and not is_serving(pod) else -math.inf
    if not is_serving(pod):
        return crash.running_since + _STABLE_RUN
    if crash.restarts < 2 or crash.ran_for >= _STABLE_RUN:
        return -math.inf
    return crash.running_since + min(max(2 * crash.ran_for, RECOVERY_PERIOD), _STABLE_RUN)


def trouble_of(pod: Pod, now: float) -> str:
    """What keeps the pod from serving, in words, if that is known."""
    crash = pod.crash
    return pod.obstacle or (crash.cause if crash and now < (crash.running_since or now) + _STABLE_RUN else "")


def is_loading(pod: Pod, situation: Situation) -> bool:
    """Whether it has yet to be ready for the first time, with no sign of trouble. A model can take many minutes."""
    if pod.ready == "True" or was_ready(pod) or pod.unschedulable or pod.restarted or pod.crash or pod.cannot_start:
        return False
    began = pod.started_at or pod.created_at
    return began is not None and situation.is_within(LONGEST_START, began)


def state_of(pod: Pod, situation: Situation) -> PodState:
    if pod.terminating or pod.finished:
        return PodState.GONE
    if is_serving(pod):
        if not pod.restarted:
            return PodState.READY
        recovers_at = max(pod.ready_changed_at + RECOVERY_PERIOD, crashing_until(pod))
        return PodState.READY if situation.has_reached(recovers_at) else PodState.FAILING
    if pod.unschedulable:
        return PodState.UNSCHEDULABLE
    if pod.restarted or pod.crash or pod.cannot_start:
        return PodState.FAILING
    if pod.phase == "Pending" or (not was_ready(pod) and is_young(pod, situation)):
        return PodState.STARTING
    return PodState.FAILING


def hold_for_failing_pods(asked: int, situation: Situation) -> FailingPods | None:
    """What failing pods make of a count of `asked`: each keeps its replica, and half of the pods keep them all."""
    current, pods = situation.seen.replicas, situation.seen.pods
    if isinstance(pods, Failure):
        return FailingPods(current, is_outage=True, unknown=pods.message) if asked < current else None
    if isinstance(pods, Violation) or not (odd := [pod for pod in pods if pod.restarted or not is_serving(pod)]):
        return None
    # The usual case of a scale-up, which need not look at every pod: some are ready, and none is failing.
    if PodState.FAILING not in [state_of(pod, situation) for pod in odd] and any(
        state_of(pod, situation) is PodState.READY for pod in pods
    ):
        return None
    by_state: dict[PodState, list[Pod]] = {state: [] for state in PodState}
    for pod in pods:
        by_state[state_of(pod, situation)].append(pod)

    failing, ready = by_state[PodState.FAILING], len(by_state[PodState.READY])
    loading = sum(is_loading(pod, situation) for pod in failing)
    is_outage = len(failing) - loading >= max(ready, 1, len(by_state[PodState.STARTING]) + loading)
    if not ready:
        # With nothing serving, a metric that the pods report is silent whatever the reason.
        failing += [pod for pod in by_state[PodState.STARTING] if pod.started_at is not None]
        failing += [pod for pod in by_state[PodState.UNSCHEDULABLE] if _may_get_a_node(pod, situation)]
    if not failing or (asked >= current and not is_outage):
        return None
    hold = FailingPods(max(asked, current), [pod.name for pod in failing], len(failing) + ready, is_outage)
    return hold if hold.holds_all else hold._replace(replicas=min(current, max(asked, 1) + len(failing)))


def _may_get_a_node(pod: Pod, situation: Situation) -> bool:
    return pod.created_at is not None and not situation.has_reached(pod.created_at + WAIT_FOR_NODES)
