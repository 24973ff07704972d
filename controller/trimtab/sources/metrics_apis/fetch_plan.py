"""Which requests to metrics.k8s.io serve a batch of Autoscalers most cheaply.

metrics-server lists one namespace or all, takes any label selector and a field selector on the namespace, and does
not page. A request costs about as much as some tens of pods in a reply.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from trimtab.api.selector import Requirement, Selector

REQUEST_COST_IN_PODS = 50
# With fewer namespaces, a request each is cheap, and keeps one namespace's trouble from the others.
FEWEST_NAMESPACES_TO_MERGE = 8
_MOST_EXCLUDED_NAMESPACES = 100
# Proxies commonly refuse a URL of over 8 KiB.
_LONGEST_SELECTOR = 6000
# Far below the limit on a reply, so that pods of many containers fit too.
MOST_PODS_IN_A_SHARED_REPLY = 5000


class PodSelection(NamedTuple):
    """The pods of one scale target, and how many they are."""

    namespace: str
    selector: Selector
    pods: int


class Fetch(NamedTuple):
    # None for all namespaces but the excluded ones.
    namespace: str | None
    selector: Selector
    selections: Sequence[PodSelection]
    excluded: Sequence[str] = ()


def plan(selections: Sequence[PodSelection], pod_counts: Mapping[str, int], *, cluster_wide: bool) -> list[Fetch]:
    by_namespace: dict[str, list[PodSelection]] = defaultdict(list)
    for selection in selections:
        by_namespace[selection.namespace].append(selection)

    fetches = []
    merged = _worth_merging(by_namespace, pod_counts) if cluster_wide else None
    if merged:
        fetches.append(merged)
        for selection in merged.selections:
            by_namespace.pop(selection.namespace, None)
    for namespace, local in by_namespace.items():
        fetches += _within(namespace, local, pod_counts.get(namespace, 0))
    return fetches


def _worth_merging(by_namespace: Mapping[str, list[PodSelection]], pod_counts: Mapping[str, int]) -> Fetch | None:
    """One request for all the small namespaces, if that beats a request each."""
    small = {namespace for namespace in by_namespace if pod_counts.get(namespace, 0) <= 2 * REQUEST_COST_IN_PODS}
    if len(small) < FEWEST_NAMESPACES_TO_MERGE:
        return None
    others = sorted(pod_counts.keys() - small, key=lambda namespace: (-pod_counts[namespace], namespace))
    unwanted = sum(pod_counts[namespace] for namespace in others[_MOST_EXCLUDED_NAMESPACES:])
    if unwanted >= (len(small) - 1) * REQUEST_COST_IN_PODS:
        return None
    selections = [selection for namespace in small for selection in by_namespace[namespace]]
    return Fetch(None, Selector(), selections, others[:_MOST_EXCLUDED_NAMESPACES])


def _within(namespace: str, selections: list[PodSelection], pods: int) -> list[Fetch]:
    if len(selections) == 1:
        return [Fetch(namespace, selections[0].selector, selections)]
    if pods > MOST_PODS_IN_A_SHARED_REPLY:
        return _narrow(namespace, selections)
    unwanted = pods - sum(selection.pods for selection in selections)
    narrow = _narrow(namespace, selections) if unwanted > REQUEST_COST_IN_PODS else []
    if unwanted <= max(len(narrow), 1) * REQUEST_COST_IN_PODS:
        return [Fetch(namespace, Selector(), selections)]
    return narrow


def _narrow(namespace: str, selections: list[PodSelection]) -> list[Fetch]:
    """Selectors on the same keys share a request: app=a and app=b become app in (a,b)."""
    by_keys: dict[tuple[str, ...], list[PodSelection]] = defaultdict(list)
    fetches = []
    for selection in selections:
        if all(requirement.operator == "in" for requirement in selection.selector.requirements):
            by_keys[tuple(requirement.key for requirement in selection.selector.requirements)].append(selection)
        else:
            fetches.append(Fetch(namespace, selection.selector, [selection]))
    for keys, alike in by_keys.items():
        for batch in _batches(alike):
            union = (
                Requirement(
                    key, "in", tuple(v for selection in batch for v in selection.selector.requirements[index].values)
                )
                for index, key in enumerate(keys)
            )
            fetches.append(Fetch(namespace, Selector.of(union), batch))
    return fetches


def _batches(selections: list[PodSelection]) -> Iterator[list[PodSelection]]:
    batch: list[PodSelection] = []
    pods = length = 0
    for selection in selections:
        # In a URL, a comma takes three characters.
        own_length = sum([len(value) + 3 for each in selection.selector.requirements for value in each.values])
        if batch and (length + own_length > _LONGEST_SELECTOR or pods + selection.pods > MOST_PODS_IN_A_SHARED_REPLY):
            yield batch
            batch, pods, length = [], 0, 0
        batch.append(selection)
        pods += selection.pods
        length += own_length
    yield batch
