"""Which pods Kubernetes removes when a count falls, and the marks that put idle ones first.

A mark is a very low value of a pod's deletion cost. That annotation is all that Trimtab may write to a pod, so the
mark's digits also hold the cost that the pod had before.
"""

from collections.abc import Collection, Sequence
from enum import Enum, auto

from trimtab.api.pod import Pod

_MARK_BASE = -2_000_000_000
_LARGEST_OWN_COST = 1_000_000
# A mark's last two digits tell it from a user's own cost, and whether the pod had one.
_HAD_NONE, _HAD_ONE = 37, 63
_PHASES = {"Pending": 0, "Unknown": 1, "Running": 2}


class Order(Enum):
    BY_COST = auto()
    BY_ORDINAL = auto()
    # The pods have several owners, among which a Deployment shares out a change by their sizes.
    ROLLOUT = auto()
    UNKNOWN = auto()


def order_of(pods: Sequence[Pod]) -> Order:
    if len({pod.owner_uid for pod in pods}) > 1:
        return Order.ROLLOUT
    if all(pod.owner_kind in ("ReplicaSet", "ReplicationController") for pod in pods):
        return Order.BY_COST
    if all(pod.owner_kind == "StatefulSet" and pod.name.rpartition("-")[2].isdecimal() for pod in pods):
        return Order.BY_ORDINAL
    return Order.UNKNOWN


def fewest_replicas(pods: Sequence[Pod], spared: Collection[str], current: int) -> int:
    """The lowest count at which the spared pods are certain to stay. `pods` are neither terminating nor finished."""
    if not spared:
        return 0
    match order_of(pods):
        case Order.BY_COST:
            return len(pods) - len(_ahead_of(spared, pods))
        case Order.BY_ORDINAL:
            ordinals = {pod.name: int(pod.name.rpartition("-")[2]) for pod in pods}
            # spec.ordinals.start is no higher than this, even while pods at either end are missing.
            start = max(0, min(min(ordinals.values()), max(ordinals.values()) + 1 - current))
            return max(ordinals[name] for name in spared) - start + 1
        case _:
            return current


def pods_to_mark(pods: Sequence[Pod], spared: Collection[str], count: int) -> list[Pod]:
    """Those that need a mark for `count` pods to go ahead of the spared ones, or as many as can."""
    unmarked = [pod._replace(deletion_cost=own_cost(pod)) for pod in pods]
    ahead_anyway = _ahead_of(spared, unmarked)
    helped = _ahead_of(spared, with_marks(pods, {pod.name for pod in pods} - set(spared))) - ahead_anyway
    choice = [pod for pod in pods if pod.name in helped]
    # Each new mark takes time to settle, so pods that keep taking short jobs would put the scale-down off for ever.
    choice = [pod for pod in choice if is_marked(pod)] or choice
    choice.sort(key=lambda pod: (_health(pod), own_cost(pod) or 0, -(pod.created_at or 0), pod.name))
    return choice[: max(count - len(ahead_anyway), 0)]


def with_marks(pods: Sequence[Pod], marked: Collection[str]) -> list[Pod]:
    """As they would be with marks on these pods, and on no others."""
    return [pod._replace(deletion_cost=_mark(pod) if pod.name in marked else own_cost(pod)) for pod in pods]


def is_marked(pod: Pod) -> bool:
    cost, tag = divmod((pod.deletion_cost or 0) - _MARK_BASE, 100)
    return abs(cost) <= _LARGEST_OWN_COST and (tag == _HAD_ONE or (cost, tag) == (0, _HAD_NONE))


def own_cost(pod: Pod) -> int | None:
    """The deletion cost that the pod has from others."""
    if not is_marked(pod):
        return pod.deletion_cost
    cost, tag = divmod((pod.deletion_cost or 0) - _MARK_BASE, 100)
    return cost if tag == _HAD_ONE else None


def _mark(pod: Pod) -> int | None:
    """A cost too large to be kept in a mark stays as it is."""
    cost = own_cost(pod)
    if cost is None:
        return _MARK_BASE + _HAD_NONE
    return _MARK_BASE + 100 * cost + _HAD_ONE if abs(cost) <= _LARGEST_OWN_COST else cost


def _ahead_of(spared: Collection[str], pods: Sequence[Pod]) -> set[str]:
    """A ReplicaSet ranks by phase, then readiness, then cost. Readiness can change at any moment, so it is no help."""
    health = min(_health(pod) for pod in pods if pod.name in spared)
    cost = min(pod.deletion_cost or 0 for pod in pods if pod.name in spared)
    return {
        pod.name
        for pod in pods
        if _health(pod)[0] < health[0] or (_health(pod) <= health and (pod.deletion_cost or 0) < cost)
    }


def _health(pod: Pod) -> tuple[int, bool]:
    return _PHASES.get(pod.phase, 0), pod.ready == "True"
