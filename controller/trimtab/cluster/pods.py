"""All pods, indexed by label."""

from collections.abc import Sequence

from trimtab.api.selector import Selector
from trimtab.cluster.cache import Cache
from trimtab.cluster.client import Client
from trimtab.cluster.discovery import Resource
from trimtab.cluster.pod_records import Labels, PodRecord, WirePod, slim_pod

PODS = Resource("", "v1", "pods", "Pod")


class _Siblings:
    """The pods of one namespace that have the same labels. A selector is tried once for all of them."""

    __slots__ = ("labels", "pods")

    def __init__(self, labels: Labels) -> None:
        self.labels = dict(labels)
        self.pods: dict[str, PodRecord] = {}


class _Namespace:
    def __init__(self) -> None:
        self.groups: dict[Labels, _Siblings] = {}
        self.by_label: dict[tuple[str, str], dict[_Siblings, None]] = {}

    def add(self, record: PodRecord) -> None:
        group = self.groups.get(record.labels)
        if group is None:
            group = self.groups[record.labels] = _Siblings(record.labels)
            for label in record.labels:
                self.by_label.setdefault(label, {})[group] = None
        group.pods[record.pod.name] = record

    def remove(self, record: PodRecord) -> None:
        group = self.groups[record.labels]
        del group.pods[record.pod.name]
        if not group.pods:
            del self.groups[record.labels]
            for label in record.labels:
                del self.by_label[label][group]
                if not self.by_label[label]:
                    del self.by_label[label]


class Pods:
    def __init__(self, client: Client, namespaces: Sequence[str]) -> None:
        self.cache = Cache(client, PODS, namespaces, WirePod, self._slim, self._reindex)
        self._namespaces: dict[str, _Namespace] = {}

    def matching(self, namespace: str, selector: Selector) -> list[PodRecord]:
        index = self._namespaces.get(namespace)
        if index is None:
            return []
        narrowed = [
            index.by_label.get((requirement.key, requirement.values[0]), {})
            for requirement in selector.requirements
            if requirement.operator == "in" and len(requirement.values) == 1
        ]
        groups = min(narrowed, key=len) if narrowed else index.groups.values()
        return [record for group in groups if selector.matches(group.labels) for record in group.pods.values()]

    def counts(self) -> dict[str, int]:
        """Pods by namespace."""
        return {namespace: len(named) for namespace, named in self.cache.records.items()}

    def _slim(self, wire: WirePod, _previous: PodRecord | None) -> PodRecord:
        """The pods of a workload keep one copy of their labels and owner, which goes with the last of them."""
        record, index = slim_pod(wire), self._namespaces.get(wire.metadata.namespace)
        group = index.groups.get(record.labels) if index else None
        if group is None:
            return record
        sibling = next(iter(group.pods.values()))
        return PodRecord(record.pod, sibling.labels, sibling.owner if sibling.owner == record.owner else record.owner)

    def _reindex(self, namespace: str, _name: str, old: PodRecord | None, new: PodRecord | None) -> None:
        index = self._namespaces.get(namespace) or self._namespaces.setdefault(namespace, _Namespace())
        if old is not None:
            index.remove(old)
        if new is not None:
            index.add(new)
        elif not index.groups:
            del self._namespaces[namespace]
