"""The cluster's HorizontalPodAutoscalers, by target."""

from collections.abc import Sequence
from typing import NamedTuple

from trimtab.kube.cache import Cache
from trimtab.kube.client import Client
from trimtab.kube.discovery import Resource
from trimtab.kube.targets import TargetKey
from trimtab.kube.wire import Object, Wire, WireCondition

HPAS = Resource("autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler")


class _Reference(Wire):
    kind: str
    name: str
    api_version: str = ""


class _Spec(Wire):
    scale_target_ref: _Reference


class _Status(Wire):
    conditions: tuple[WireCondition, ...] | None = None


class _WireHpa(Object):
    spec: _Spec
    status: _Status | None = None


class Hpa(NamedTuple):
    name: str
    target: TargetKey
    # The reasons of its conditions, and the message of one that reports a failure.
    reasons: frozenset[str]
    trouble: str


class Hpas:
    def __init__(self, client: Client, namespaces: Sequence[str]) -> None:
        self.cache = Cache(client, HPAS, namespaces, _WireHpa, _slim, self._reindex)
        self._by_target: dict[TargetKey, dict[str, Hpa]] = {}

    def of(self, target: TargetKey) -> Hpa | None:
        named = self._by_target.get(target)
        return named[min(named)] if named else None

    def _reindex(self, _namespace: str, name: str, old: Hpa | None, new: Hpa | None) -> None:
        if old is not None:
            del self._by_target[old.target][name]
            if not self._by_target[old.target]:
                del self._by_target[old.target]
        if new is not None:
            self._by_target.setdefault(new.target, {})[name] = new


def _slim(wire: _WireHpa, _previous: Hpa | None) -> Hpa:
    target = wire.spec.scale_target_ref
    group = target.api_version.rpartition("/")[0]
    conditions = (wire.status.conditions if wire.status else None) or ()
    failures = (c.message for c in conditions if c.type in ("AbleToScale", "ScalingActive") and c.status == "False")
    return Hpa(
        wire.metadata.name,
        TargetKey(wire.metadata.namespace, group, target.kind.lower(), target.name),
        frozenset(condition.reason for condition in conditions),
        next(failures, "")[:300],
    )
