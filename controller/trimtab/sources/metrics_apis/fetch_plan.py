"""Which requests to metrics.k8s.io serve a batch of Autoscalers most cheaply.

metrics-server lists one namespace or all, takes any label selector and a field selector on the namespace, and does
not page. A request costs about as much as some tens of pods in a reply.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trimtab.api.selector import Requirement, Selector

REQUEST_COST_IN_PODS = 50
# With fewer namespaces, a request each is cheap, and keeps one namespace's trouble from the others.
FEWEST_NAMESPACES_TO_MERGE = 8
_MOST_EXCLUDED_NAMESPACES = 100
_MOST_VALUES_IN_A_SELECTOR = 100


class Want(NamedTuple):
    namespace: str
    selector: Selector
    pods: int


class Fetch(NamedTuple):
    # None for all namespaces but the excluded ones.
    namespace: str | None
    selector: Selector
    wants: Sequence[Want]
    excluded: Sequence[str] = ()


def plan(wants: Sequence[Want], pod_counts: Mapping[str, int], *, cluster_wide: bool) -> list[Fetch]:
    by_namespace: dict[str, list[Want]] = defaultdict(list)
    for want in wants:
        by_namespace[want.namespace].append(want)

    fetches = []
    merged = _worth_merging(by_namespace, pod_counts) if cluster_wide else None
    if merged:
        fetches.append(merged)
        for want in merged.wants:
            by_namespace.pop(want.namespace, None)
    for namespace, local in by_namespace.items():
        fetches += _within(namespace, local, pod_counts.get(namespace, 0))
    return fetches


def _worth_merging(by_namespace: Mapping[str, list[Want]], pod_counts: Mapping[str, int]) -> Fetch | None:
    """One request for all the small namespaces, if that beats a request each."""
    small = {namespace for namespace in by_namespace if pod_counts.get(namespace, 0) <= 2 * REQUEST_COST_IN_PODS}
    if len(small) < FEWEST_NAMESPACES_TO_MERGE:
        return None
    others = sorted(pod_counts.keys() - small, key=lambda namespace: (-pod_counts[namespace], namespace))
    unwanted = sum(pod_counts[namespace] for namespace in others[_MOST_EXCLUDED_NAMESPACES:])
    if unwanted >= (len(small) - 1) * REQUEST_COST_IN_PODS:
        return None
    wants = [want for namespace in small for want in by_namespace[namespace]]
    return Fetch(None, Selector(), wants, others[:_MOST_EXCLUDED_NAMESPACES])


def _within(namespace: str, wants: list[Want], pods: int) -> list[Fetch]:
    if len(wants) == 1:
        return [Fetch(namespace, wants[0].selector, wants)]
    unwanted = pods - sum(want.pods for want in wants)
    narrow = _narrow(namespace, wants) if unwanted > REQUEST_COST_IN_PODS else []
    if unwanted <= max(len(narrow), 1) * REQUEST_COST_IN_PODS:
        return [Fetch(namespace, Selector(), wants)]
    return narrow


def _narrow(namespace: str, wants: list[Want]) -> list[Fetch]:
    """Selectors on the same keys share a request: app=a and app=b become app in (a,b)."""
    by_keys: dict[tuple[str, ...], list[Want]] = defaultdict(list)
    fetches = []
    for want in wants:
        if all(requirement.operator == "in" for requirement in want.selector.requirements):
            by_keys[tuple(requirement.key for requirement in want.selector.requirements)].append(want)
        else:
            fetches.append(Fetch(namespace, want.selector, [want]))
    for keys, alike in by_keys.items():
        for start in range(0, len(alike), _MOST_VALUES_IN_A_SELECTOR):
            batch = alike[start : start + _MOST_VALUES_IN_A_SELECTOR]
            union = (
                Requirement(key, "in", tuple(v for want in batch for v in want.selector.requirements[index].values))
                for index, key in enumerate(keys)
            )
            fetches.append(Fetch(namespace, Selector.of(union), batch))
    return fetches
