"""What others impose on a scaler: the ScalingOverrides that cover it, and the AutoscalerPolicies of its namespace."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import structlog
from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.autoscaler_policy import AutoscalerPolicySpec
from trimtab.api.model import describe_errors
from trimtab.api.scaling_override import ScalingOverrideSpec
from trimtab.api.selector import Selector
from trimtab.concurrency.work_queue import Key
from trimtab.decide.overrides import Override, in_force
from trimtab.decide.policy import Policy, combined
from trimtab.kube.cache import Cache, NotReadyError
from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Metadata, Object

SCALING_OVERRIDES = Resource(GROUP, VERSION, "scalingoverrides", "ScalingOverride")
OVERRIDE_SWEEP_SECONDS = 5
log = structlog.get_logger()
AUTOSCALER_POLICIES = Resource(GROUP, VERSION, "autoscalerpolicies", "AutoscalerPolicy", namespaced=False)
_NAMESPACES = Resource("", "v1", "namespaces", "Namespace", namespaced=False)


class Scope(NamedTuple):
    """An empty part stands for all."""

    namespace: str = ""
    name: str = ""

    def among(self, keys: Iterable[Key]) -> list[Key]:
        return [key for key in keys if self.namespace in ("", key.namespace) and self.name in ("", key.name)]


class _Metadata(Metadata):
    creation_timestamp: datetime | None = None


class _WireOverride(Object):
    metadata: _Metadata
    spec: dict[str, Any] | None = None


class _OverrideRecord(NamedTuple):
    scope: Scope
    override: Override
    resource_version: str


class Overrides:
    """`listeners` hear of each scope whose overrides have changed. They do not hear when one runs out."""

    def __init__(self, client: Client, namespaces: Sequence[str]) -> None:
        self._client, self._home = client, client.namespace
        watched = (*namespaces, self._home) if namespaces else ()
        self.cache = Cache(client, SCALING_OVERRIDES, watched, _WireOverride, self._slim, self._reindex)
        self.listeners: list[Callable[[Scope], None]] = []
        self._by_scope: dict[Scope, dict[str, Override]] = {}

    def of(self, key: Key) -> Override | None:
        if not self._by_scope:
            return None
        scopes = (Scope(*key), Scope(key.namespace), Scope())
        covering = (override for scope in scopes for override in self._by_scope.get(scope, {}).values())
        return in_force(covering, self._client.clock.now())

    def check(self, namespace: str) -> None:
        """Raise unless the overrides are known. Without the CRD or the right, scaling goes on with those last seen."""
        for each in (namespace, self._home):
            if not self.cache.is_out_of_reach(each):
                self.cache.check(each)

    async def delete_ended(self) -> None:
        for namespace, name, record in list(self.cache.items()):
            if record and record.override.until <= self._client.clock.now():
                # Someone may have just extended it.
                options = {"preconditions": {"resourceVersion": record.resource_version}}
                try:
                    await self._client.request("DELETE", SCALING_OVERRIDES.path(namespace, name), body=options)
                except ApiError as error:
                    if error.status not in (404, 409):
                        log.warning("cannot delete an ended ScalingOverride", override=name, error=str(error))
                        await asyncio.sleep(OVERRIDE_SWEEP_SECONDS)

    def _slim(self, wire: _WireOverride, _previous: _OverrideRecord | None) -> _OverrideRecord | None:
        metadata = wire.metadata
        name = f"{metadata.namespace}/{metadata.name}"
        try:
            spec = ScalingOverrideSpec.model_validate(wire.spec, extra="ignore")
            # Past the year 9999 in UTC, it could not be shown.
            until = min(spec.until.timestamp(), 253402300799)
        except ValidationError as error:
            log.warning("ignoring a ScalingOverride", override=name, error=describe_errors(error, "spec"))
            return None
        created = metadata.creation_timestamp.timestamp() if metadata.creation_timestamp else 0.0
        is_cluster_wide = spec.all_namespaces and metadata.namespace == self._home
        return _OverrideRecord(
            Scope() if is_cluster_wide else Scope(metadata.namespace, spec.name or ""),
            Override(spec.action, name, until, spec.reason, spec.author, spec.replicas, created),
            metadata.resource_version,
        )

    def _reindex(self, _namespace: str, _name: str, old: _OverrideRecord | None, new: _OverrideRecord | None) -> None:
        if old:
            del self._by_scope[old.scope][old.override.name]
            if not self._by_scope[old.scope]:
                del self._by_scope[old.scope]
        if new:
            self._by_scope.setdefault(new.scope, {})[new.override.name] = new.override
        for scope in {record.scope for record in (old, new) if record}:
            for listener in self.listeners:
                listener(scope)


class _WirePolicy(Object):
    spec: dict[str, Any] | None = None


class _PolicyRecord(NamedTuple):
    selector: Selector
    spec: AutoscalerPolicySpec


class Policies:
    """A controller that is confined to some namespaces has no rights outside them, and so has no policies."""

    def __init__(self, client: Client, *, confined: bool) -> None:
        self._confined = confined
        self.cache = Cache(client, AUTOSCALER_POLICIES, (), _WirePolicy, _slim_policy, self._on_policy)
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
        if self._confined or self.cache.is_out_of_reach(""):
            return
        self.cache.check("")
        if self.cache.records and not self.namespaces.is_out_of_reach(""):
            self.namespaces.check("")
            if self.namespaces.get("", namespace) is None:
                raise NotReadyError

    async def _watch_namespaces(self) -> None:
        await self._one_exists.wait()
        await self.namespaces.run()

    def _on_policy(self, _namespace: str, _name: str, _old: _PolicyRecord | None, _new: _PolicyRecord | None) -> None:
        self._one_exists.set()
        self._by_namespace.clear()
        self._announce(Scope())

    def _on_namespace(self, _namespace: str, name: str, _old: object, _new: object) -> None:
        if name in self._by_namespace and self._by_namespace.pop(name) != self.of(name):
            self._announce(Scope(name))

    def _announce(self, scope: Scope) -> None:
        for listener in self.listeners:
            listener(scope)


def _slim_policy(wire: _WirePolicy, _previous: _PolicyRecord | None) -> _PolicyRecord | None:
    try:
        spec = AutoscalerPolicySpec.model_validate(wire.spec, extra="ignore")
    except ValidationError as error:
        log.warning("ignoring an AutoscalerPolicy", policy=wire.metadata.name, error=describe_errors(error, "spec"))
        return None
    selector = spec.namespace_selector
    expressions = ((each.key, each.operator, each.values or ()) for each in selector.match_expressions or ())
    return _PolicyRecord(Selector.from_structure(selector.match_labels or {}, expressions), spec)


def _labels(wire: Object, _previous: dict[str, str] | None) -> dict[str, str]:
    return wire.metadata.labels or {}
