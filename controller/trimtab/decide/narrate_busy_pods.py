"""What busy pods made of a scale-down, in words."""

from collections.abc import Sequence

from trimtab.decide.busy_pods import Sparing
from trimtab.decide.removal_order import Order

_MOST_NAMES = 3
_WHY_IDLE_PODS_STAY = {
    Order.BY_COST: "the idle pods cannot be put ahead of one that is unready or has a lower deletion cost",
    Order.BY_ORDINAL: "a StatefulSet removes its last pods first",
    Order.ROLLOUT: "during a rollout there is no choosing which pods go",
    Order.UNKNOWN: "there is no choosing which pods of this kind of workload go",
}


def sparing_in_words(sparing: Sparing) -> str:
    if sparing.order is None and sparing.look_again:
        return "the workers are being asked who is idle, so that idle pods go first"
    if sparing.order is None:
        return "workers are busy and the target's pods are not known, so none is removed"
    causes = []
    if sparing.busy:
        causes.append(f"{_pods(sparing.busy, 'has', 'have')} work in hand")
    if sparing.doubtful:
        causes.append(f"{_pods(sparing.doubtful, 'is', 'are')} not known to be idle")
    if sparing.overdue:
        causes.append(f"{_pods(sparing.overdue, 'has', 'have')} used up busyPods.maxWaitSeconds")
    words = ", and ".join(causes)
    if not sparing.holds:
        return words if sparing.overdue else f"{words}, so idle pods go first"
    words += f", which holds it at {sparing.replicas}"
    if sparing.look_again:
        return f"{words} while idle pods are marked to go first"
    if not sparing.idle_left:
        return words
    if sparing.order is Order.BY_COST and sparing.refusal:
        return f"{words}; idle pods cannot be marked to go first: {sparing.refusal}"
    return f"{words}; {_WHY_IDLE_PODS_STAY[sparing.order]}"


def _pods(names: Sequence[str], one: str, several: str) -> str:
    if len(names) == 1:
        return f"pod {names[0]} {one}"
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return f"pods {', '.join(names[:_MOST_NAMES])}{more} {several}"
