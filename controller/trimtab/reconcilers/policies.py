"""The cluster's AutoscalerPolicies, and what they add up to in each namespace."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

import structlog
from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.autoscaler_policy import AutoscalerPolicySpec
from trimtab.api.model import describe_errors
from trimtab.api.selector import Selector
from trimtab.cluster.cache import Cache, NotReadyError
from trimtab.cluster.client import Client
from trimtab.cluster.discovery import Resource
from trimtab.cluster.wire import Object
from trimtab.decide.policy import Policy, combined
from trimtab.reconcilers.overrides import Scope

AUTOSCALER_POLICIES = Resource(GROUP, VERSION, "autoscalerpolicies", "AutoscalerPolicy", namespaced=False)
_NAMESPACES = Resource("", "v1", "namespaces", "Namespace", namespaced=False)
log = structlog.get_logger()


class _WirePolicy(Object):
    spec: dict[str, Any] | None = None


class _Record(NamedTuple):
    selector: Selector
    spec: AutoscalerPolicySpec


class Policies:
    """A controller that is confined to some namespaces has no rights outside them, and so has no policies."""

    def __init__(self, client: Client, *, confined: bool) -> None:
        self._confined = confined
        self.cache = Cache(client, AUTOSCALER_POLICIES, (), _WirePolicy, _slim, self._on_policy)
        self.namespaces = Cache(client, _NAMESPACES, (), Object, _labels, self._on_namespace)
        self.listeners: list[Callable[[Scope], None]] = []
        self._one_exists = asyncio.Event()
        self._by_namespace: dict[str, Policy | None] = {}

    async def run(self) -> None:
        if not self._confined:
            await asyncio.gather(self.cache.run(), self._watch_namespaces())

    def of(self, namespace: str) -> Policy | None:
        if self.cache.records and namespace not in self._by_namespace:
            labels = self.namespaces.get("", namespace)
            if labels is None:
                return None
            specs = {name: each.spec for _, name, each in self.cache.items() if each and each.selector.matches(labels)}
            self._by_namespace[namespace] = combined(specs)
        return self._by_namespace.get(namespace)

    def check(self, namespace: str) -> None:
        """Raise unless the namespace's policies are known. Without the CRD or the rights, those last seen stand."""
        if self._confined or not self.cache.is_allowed(""):
            return
        self.cache.check("")
        if self.cache.records and self.namespaces.is_allowed(""):
            self.namespaces.check("")
            if self.namespaces.get("", namespace) is None:
                raise NotReadyError

    async def _watch_namespaces(self) -> None:
        await self._one_exists.wait()
        await self.namespaces.run()

    def _on_policy(self, _namespace: str, _name: str, _old: _Record | None, _new: _Record | None) -> None:
        self._one_exists.set()
        self._by_namespace.clear()
        self._announce(Scope())

    def _on_namespace(self, _namespace: str, name: str, _old: object, _new: object) -> None:
        if name in self._by_namespace and self._by_namespace.pop(name) != self.of(name):
            self._announce(Scope(name))

    def _announce(self, scope: Scope) -> None:
        for listener in self.listeners:
            listener(scope)


def _slim(wire: _WirePolicy, _previous: _Record | None) -> _Record | None:
    try:
        spec = AutoscalerPolicySpec.model_validate(wire.spec, extra="ignore")
    except ValidationError as error:
        log.warning("ignoring an AutoscalerPolicy", policy=wire.metadata.name, error=describe_errors(error, "spec"))
        return None
    selector = spec.namespace_selector
    expressions = ((each.key, each.operator, each.values or ()) for each in selector.match_expressions or ())
    return _Record(Selector.from_structure(selector.match_labels or {}, expressions), spec)


def _labels(wire: Object, _previous: dict[str, str] | None) -> dict[str, str]:
    return wire.metadata.labels or {}
