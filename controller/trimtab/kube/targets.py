"""The Scale of each target, kept current by a watch on its kind so that deciding costs no request."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from trimtab.api.metrics import ObjectReference
from trimtab.api.pod import Requests
from trimtab.api.scale import InvalidScaleError, Scale, parse_scale
from trimtab.api.selector import Selector
from trimtab.kube.cache import Cache, NotReadyError, UnavailableError
from trimtab.kube.client import ApiError, Client, Guard
from trimtab.kube.discovery import Discovery, Resource, UnknownKindError
from trimtab.kube.quotas import Quotas
from trimtab.kube.scale_client import ScaleClient, manager_of_replicas
from trimtab.kube.wire import Object, Wire, is_newer

_BUILT_IN = {("apps", "deployments"), ("apps", "statefulsets"), ("apps", "replicasets"), ("", "replicationcontrollers")}
# Until pods have been missing for this long, a full quota may only be counting pods that we have yet to hear of.
_BLAME_QUOTA_AFTER = 10


class TargetKey(NamedTuple):
    """Equal for all references to one workload."""

    namespace: str
    group: str
    kind: str
    name: str

    @classmethod
    def of(cls, namespace: str, reference: ObjectReference) -> "TargetKey":
        return cls(namespace, reference.group, reference.kind.lower(), reference.name)


class TargetError(Exception):
    """The target's Scale cannot be had. The message says what to do."""


class TargetUnreachableError(TargetError):
    """The API server did not say, so a later try may do better."""


class _Spec(Wire):
    replicas: int = 0
    selector: dict[str, Any] = msgspec.field(default_factory=dict)


class _Condition(Wire):
    type: str = ""
    status: str = ""
    reason: str | None = None
    message: str | None = None


class _Status(Wire):
    replicas: int = 0
    updated_replicas: int = 0
    conditions: list[_Condition] | None = None


class _Workload(Object):
    spec: _Spec
    status: _Status | None = None


class _Record(NamedTuple):
    uid: str
    generation: int
    resource_version: str
    # For a custom resource: None until it is read through /scale.
    scale: Scale | InvalidScaleError | None
    # Why its controller cannot create pods, for the kinds that say so.
    pod_refusal: str | None = None
    # Whether its status counts pods that do not have its latest template.
    has_old_pods: bool = False


def is_built_in(resource: Resource) -> bool:
    return (resource.group, resource.plural) in _BUILT_IN


def shows_pod_refusals(resource: Resource) -> bool:
    return is_built_in(resource) and resource.kind != "StatefulSet"


class Targets:
    def __init__(
        self,
        client: Client,
        discovery: Discovery,
        namespaces: Sequence[str],
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
    ) -> None:
        self._client, self._discovery, self._namespaces = client, discovery, namespaces
        self._spawn = spawn
        # Told of a target that appeared, or was edited in a way that matters. An edit comes with its count, if known.
        self.listeners: list[Callable[[TargetKey, int | None], None]] = []
        self._scales = ScaleClient(client)
        self.caches: dict[Resource, Cache[Any, _Record]] = {}
        self._watching: dict[Resource, asyncio.Task[None]] = {}
        self._quotas: Quotas | None = None

    async def resolve(self, group: str, kind: str) -> Resource:
        """Find the kind, and see to it that it is watched."""
        try:
            resource = await self._discovery.find(group, kind)
        except UnknownKindError as error:
            raise TargetError(str(error)) from None
        except ApiError as error:
            raise _failure(error, f"cannot look up the kind {kind}: {error}") from None
        if not resource.scalable:
            raise TargetError(f"{resource.qualified_name} have no scale subresource, so they cannot be scaled")
        if not resource.namespaced:
            raise TargetError(f"{resource.qualified_name} are cluster-wide; a target must be in this namespace")
        await (self.caches.get(resource) or self._watch(resource)).settled()
        return resource

    async def scale(self, resource: Resource, key: TargetKey, unwatched: Scale | None = None) -> Scale:
        """For a kind that we may not watch: `unwatched` if given, else a fresh read."""
        cache = self.caches.get(resource)
        if cache is None:
            raise NotReadyError
        if not cache.is_allowed(key.namespace):
            return unwatched or await self.read(resource, key)
        try:
            cache.check(key.namespace)
        except UnavailableError as error:
            raise TargetError(str(error)) from None
        record = cache.get(key.namespace, key.name)
        if record is None:
            raise _not_found(resource, key)
        if isinstance(record.scale, InvalidScaleError):
            raise TargetError(f"{resource.kind}/{key.name} has an {record.scale}")
        return record.scale or await self.read(resource, key)

    def check(self, resource: Resource, namespace: str) -> None:
        """Raise unless the watch of a kind that `is_watched` is up to date."""
        self.caches[resource].check(namespace)

    def is_watched(self, resource: Resource, namespace: str) -> bool:
        return resource in self.caches and self.caches[resource].is_allowed(namespace)

    def watched(self, resource: Resource, namespace: str, name: str) -> _Record | None:
        return self.caches[resource].get(namespace, name) if resource in self.caches else None

    def is_rolling_out(self, resource: Resource, scale: Scale) -> bool:
        """Its pods do not show that while the new ReplicaSet has none."""
        record = self.watched(resource, scale.namespace, scale.name) if resource.kind == "Deployment" else None
        return record is not None and record.has_old_pods

    def version_of(self, resource: Resource, namespace: str, name: str) -> tuple[str, int] | None:
        """Changes with a target's spec. None if no watch shows the target."""
        record = self.watched(resource, namespace, name)
        return record and (record.uid, record.generation)

    async def read(self, resource: Resource, key: TargetKey) -> Scale:
        """Ask the API server, whatever the watch says."""
        try:
            return self._keep(resource, await self._scales.read(resource, key.namespace, key.name))
        except InvalidScaleError as error:
            raise TargetError(f"{resource.kind}/{key.name} has an {error}") from None
        except ApiError as error:
            if error.status == 404:
                raise _not_found(resource, key) from None
            message = f"cannot read the Scale of {resource.kind}/{key.name}: {advice(resource, error)}"
            raise _failure(error, message) from None

    async def write(self, resource: Resource, decided_on: Scale, replicas: int, guard: Guard) -> Scale:
        """The guard comes from the write gate."""
        return self._keep(resource, await self._scales.write(resource, decided_on, replicas, guard))

    async def rehearse(self, resource: Resource, decided_on: Scale, replicas: int, guard: Guard) -> None:
        """Fails as `write` would, and changes nothing."""
        await self._scales.write(resource, decided_on, replicas, guard, dry_run=True)

    async def manager_of_replicas(self, resource: Resource, scale: Scale) -> str | None:
        return await manager_of_replicas(self._client, resource, scale.namespace, scale.name)

    def pod_refusal(
        self, resource: Resource, scale: Scale, requests: Requests | None, missing_for: float
    ) -> str | None:
        """Why the API server takes no more of a target's pods, if that is known."""
        if shows_pod_refusals(resource):
            cache = self.caches.get(resource)
            record = cache.get(scale.namespace, scale.name) if cache else None
            return record.pod_refusal if record else None
        # Other kinds tell only in events, so the quotas are watched from the first time that one lacks pods.
        if self._quotas is None:
            self._quotas = Quotas(self._client, self._namespaces)
            self._spawn(self._quotas.cache.run())
        return self._quotas.refusal(scale.namespace, requests) if missing_for >= _BLAME_QUOTA_AFTER else None

    async def follow_only(self, kinds: Collection[tuple[str, str]]) -> None:
        """Watch these groups and kinds, and stop watching the rest."""
        unused = set(self.caches)
        for group, kind in kinds:
            with suppress(TargetError):
                unused.discard(await self.resolve(group, kind))
        for resource in unused:
            self.caches.pop(resource).abandon()
            self._watching.pop(resource).cancel()

    def _watch(self, resource: Resource) -> Cache[Any, _Record]:
        def notice(namespace: str, name: str, old: _Record | None, new: _Record | None) -> None:
            # A target that goes can wait for the next period: its Autoscaler is often deleted a moment later.
            if new is not None and (old is None or _matters(old, new)):
                edited = old and isinstance(old.scale, Scale) and old.uid == new.uid
                count = new.scale.replicas if edited and isinstance(new.scale, Scale) else None
                for listener in self.listeners:
                    listener(TargetKey(namespace, resource.group, resource.kind.lower(), name), count)

        shape = _Workload if is_built_in(resource) else Object
        cache = self.caches[resource] = Cache(self._client, resource, self._namespaces, shape, _slim, notice)
        self._watching[resource] = self._spawn(cache.run())
        return cache

    def _keep(self, resource: Resource, scale: Scale) -> Scale:
        """Put a Scale that came in a reply ahead of the watch, which may lag."""
        cache = self.caches.get(resource)
        record = cache.get(scale.namespace, scale.name) if cache else None
        if (
            cache
            and record
            and record.uid == scale.uid
            and not is_newer(record.resource_version, scale.resource_version)
        ):
            cache.records[scale.namespace][scale.name] = record._replace(
                resource_version=scale.resource_version, scale=scale
            )
        return scale


def advice(resource: Resource, error: ApiError) -> str:
    if error.status == 403:
        return f"{error}; check that the controller may get and patch {resource.qualified_name}/scale"
    return str(error)


def _failure(error: ApiError, message: str) -> TargetError:
    return TargetError(message) if error.refused and error.status != 429 else TargetUnreachableError(message)


def _not_found(resource: Resource, key: TargetKey) -> TargetError:
    return TargetError(
        f"{resource.kind}/{key.name} does not exist in namespace {key.namespace}; create it, or fix spec.scaleTargetRef"
    )


def _matters(old: _Record, new: _Record) -> bool:
    if isinstance(old.scale, Scale) and isinstance(new.scale, Scale):
        return (old.uid, old.scale.replicas, old.scale.selector) != (new.uid, new.scale.replicas, new.scale.selector)
    return (old.uid, old.generation) != (new.uid, new.generation)


def _slim(wire: Object, previous: _Record | None) -> _Record:
    metadata = wire.metadata
    same = previous if previous and previous.uid == metadata.uid else None
    if same and not is_newer(metadata.resource_version, same.resource_version):
        return same._replace(generation=max(same.generation, metadata.generation))
    scale: Scale | InvalidScaleError | None = None
    if isinstance(wire, _Workload):
        known = same.scale if same and same.generation == metadata.generation else None
        scale = replace(known, resource_version=metadata.resource_version) if isinstance(known, Scale) else _scale(wire)
    status = wire.status if isinstance(wire, _Workload) else None
    has_old_pods = status is not None and status.updated_replicas < status.replicas
    return _Record(
        metadata.uid, metadata.generation, metadata.resource_version, scale, _pod_refusal(wire), has_old_pods
    )


def _pod_refusal(wire: Object) -> str | None:
    conditions = wire.status.conditions if isinstance(wire, _Workload) and wire.status else None
    for each in conditions or ():
        if each.type == "ReplicaFailure" and each.status == "True" and each.reason == "FailedCreate":
            return (each.message or each.reason)[:500]
    return None


def _scale(workload: _Workload) -> Scale | InvalidScaleError:
    """The Scale that the API server would derive from this workload."""
    metadata, given = workload.metadata, workload.spec.selector
    if all(isinstance(value, str) for value in given.values()):  # a ReplicationController's plain map
        selector = Selector.from_structure(given, ())
    else:
        expressions = ((e["key"], e["operator"], e.get("values") or ()) for e in given.get("matchExpressions") or ())
        selector = Selector.from_structure(given.get("matchLabels") or {}, expressions)
    identity = {"name": metadata.name, "namespace": metadata.namespace, "uid": metadata.uid}
    try:
        return parse_scale(
            {
                "metadata": identity | {"resourceVersion": metadata.resource_version},
                "spec": {"replicas": workload.spec.replicas},
                "status": {"selector": str(selector)},
            }
        )
    except InvalidScaleError as error:
        return error
