"""The cluster's ScalingOverrides: which one covers a scaler, and the removal of those that have ended."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import structlog
from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.model import describe_errors
from trimtab.api.scaling_override import ScalingOverrideSpec
from trimtab.cluster.cache import Cache
from trimtab.cluster.client import ApiError, Client
from trimtab.cluster.discovery import Resource
from trimtab.cluster.wire import Metadata, Object
from trimtab.decide.overrides import Override, in_force
from trimtab.runtime.work_queue import Key

SCALING_OVERRIDES = Resource(GROUP, VERSION, "scalingoverrides", "ScalingOverride")
_SWEEP_INTERVAL = 5
log = structlog.get_logger()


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


class _Record(NamedTuple):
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
            if self.cache.is_allowed(each):
                self.cache.check(each)

    async def delete_ended(self, leading: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(_SWEEP_INTERVAL)
            for namespace, name, record in list(self.cache.items()):
                if record and record.override.until <= self._client.clock.now() and leading():
                    await self._delete(namespace, name, record)

    async def _delete(self, namespace: str, name: str, record: _Record) -> None:
        # Someone may have just extended it.
        options = {"preconditions": {"resourceVersion": record.resource_version}}
        try:
            await self._client.request("DELETE", SCALING_OVERRIDES.path(namespace, name), body=options)
        except ApiError as error:
            if error.status not in (404, 409):
                log.warning("cannot delete an ended ScalingOverride", override=record.override.name, error=str(error))
                await asyncio.sleep(_SWEEP_INTERVAL)

    def _slim(self, wire: _WireOverride, _previous: _Record | None) -> _Record | None:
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
        return _Record(
            Scope() if is_cluster_wide else Scope(metadata.namespace, spec.name or ""),
            Override(spec.action, name, until, spec.reason, spec.author, spec.replicas, created),
            metadata.resource_version,
        )

    def _reindex(self, _namespace: str, _name: str, old: _Record | None, new: _Record | None) -> None:
        if old:
            del self._by_scope[old.scope][old.override.name]
            if not self._by_scope[old.scope]:
                del self._by_scope[old.scope]
        if new:
            self._by_scope.setdefault(new.scope, {})[new.override.name] = new.override
        for scope in {record.scope for record in (old, new) if record}:
            for listener in self.listeners:
                listener(scope)
