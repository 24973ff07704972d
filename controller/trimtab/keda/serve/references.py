"""The objects that a translation looks at, and who is to be translated again when one of them changes."""

import asyncio
import time
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from typing import NamedTuple

from trimtab.api.keda import KEDA_GROUP
from trimtab.concurrency.memo import Memo
from trimtab.keda.serve.objects import AUTHENTICATIONS, CLUSTER_AUTHENTICATIONS, Json, KedaObject, WireKeda, slim_keda
from trimtab.kube.cache import Cache, UnavailableError
from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Discovery, Resource, UnknownKindError
from trimtab.kube.targets import Targets
from trimtab.manifests.inputs import Inputs, ObjectKey
from trimtab.manifests.manifest import Manifest, ManifestError

_TICK = 1
# For what is not watched: Secrets, ConfigMaps, ServiceAccounts, and workloads of a kind that we may only get.
_POLL_SECONDS = 15
_MOST_PER_OBJECT = 500


class _Fetched(NamedTuple):
    # The parts that a translation reads, None for an object that does not exist, or why it cannot be had.
    body: Json | str | None
    resource: Resource | None
    version: Hashable
    due: float


class References:
    """Authentications are watched. The rest are got by name, since Secrets are never listed."""

    def __init__(self, client: Client, discovery: Discovery, targets: Targets, namespaces: Sequence[str]) -> None:
        self._client, self._discovery, self._targets = client, discovery, targets
        self.authentications = {
            resource.kind: Cache(client, resource, where, WireKeda, slim_keda, partial(self._on_change, resource.kind))
            for resource, where in ((AUTHENTICATIONS, namespaces), (CLUSTER_AUTHENTICATIONS, ()))
        }
        self._fetched: dict[ObjectKey, _Fetched] = {}
        self._fetches: Memo[ObjectKey, None] = Memo()
        self._used_by: dict[Hashable, Collection[ObjectKey]] = {}
        self._users: dict[ObjectKey, dict[Hashable, Callable[[], None]]] = {}

    def find(self, key: ObjectKey) -> Manifest | None:
        """Raises KeyError for an object that is yet to be fetched."""
        if key.group == KEDA_GROUP and (cache := self.authentications.get(key.kind)):
            try:
                cache.check(key.namespace or "")
            except UnavailableError as error:
                raise ManifestError(str(error)) from None
            found = cache.get(key.namespace or "", key.name)
            return found.definition.manifest() if found and not found.definition.is_being_deleted else None
        body = self._fetched[key].body
        if isinstance(body, str):
            raise ManifestError(body)
        return None if body is None else Manifest(body, "")

    async def fetch(self, keys: Collection[ObjectKey]) -> None:
        await asyncio.gather(*(self._fetches.get(key, partial(self._fetch, key)) for key in keys))

    def note_use(
        self, user: Hashable, keys: Collection[ObjectKey], wake: Callable[[], None], *, keeps_others: bool = False
    ) -> None:
        """In place of what that user used before, or beside it."""
        if keeps_others:
            keys = {*keys, *self._used_by.get(user, ())}
        for key in keys:
            self._users.setdefault(key, {})[user] = wake
        for key in set(self._used_by.pop(user, ())) - set(keys):
            del self._users[key][user]
            if not self._users[key]:
                del self._users[key]
                self._fetched.pop(key, None)
        if keys:
            self._used_by[user] = tuple(keys)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for cache in self.authentications.values():
                group.create_task(cache.run())
            while True:
                await asyncio.sleep(_TICK)
                for key in [key for key, fetched in self._fetched.items() if self._is_due(key, fetched)]:
                    group.create_task(self._fetch_again(key))

    def _is_due(self, key: ObjectKey, fetched: _Fetched) -> bool:
        version = self._watched_version(fetched.resource, key)
        return version != fetched.version or (version is None and time.monotonic() > fetched.due)

    def _watched_version(self, resource: Resource | None, key: ObjectKey) -> Hashable:
        return resource and self._targets.version_of(resource, key.namespace or "", key.name)

    async def _fetch_again(self, key: ObjectKey) -> None:
        try:
            await self.fetch([key])
        except ApiError:
            pass
        except Exception:
            # Its users fetch it again themselves, and so the fault shows on them.
            self._fetched.pop(key, None)
            self._wake_users_of(key)

    async def _fetch(self, key: ObjectKey) -> None:
        body: Json | str | None
        resource, version, namespace = None, None, key.namespace or ""
        try:
            resource = await self._discovery.find(key.group, key.kind)
            version = self._watched_version(resource, key)
            reply = await self._client.look_up(resource.qualified_name, namespace, resource.path(namespace, key.name))
            body = _what_is_read(self._client.decode(reply))
        except UnknownKindError as error:
            body = str(error)
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            body = None if error.status == 404 else f"the controller may not get {key} in namespace {namespace}"
        before = self._fetched.get(key)
        if key in self._users:
            self._fetched[key] = _Fetched(body, resource, version, time.monotonic() + _POLL_SECONDS)
        if before and before.body != body:
            self._wake_users_of(key)

    def _on_change(self, kind: str, namespace: str, name: str, old: KedaObject | None, new: KedaObject | None) -> None:
        if (old and old.definition) != (new and new.definition):
            self._wake_users_of(ObjectKey(KEDA_GROUP, kind, namespace or None, name))

    def _wake_users_of(self, key: ObjectKey) -> None:
        for wake in list(self._users.get(key, {}).values()):
            wake()


def _what_is_read(body: Json) -> Json:
    """Without what changes for no reason that matters here, such as a workload's count."""
    whole = Manifest(body, "")
    metadata = {"name": whole.name, "namespace": whole.namespace}
    if whole.kind == "ServiceAccount":
        metadata["annotations"] = whole.get("metadata", "annotations")
    pod = {field: whole.get("spec", "template", "spec", field) for field in ("containers", "serviceAccountName")}
    return {"kind": whole.kind, "metadata": metadata, "data": body.get("data"), "spec": {"template": {"spec": pod}}}


class LiveInputs(Inputs):
    """The cluster, as the input of one translation. What is in `missing` afterwards is to be fetched."""

    def __init__(self, references: References) -> None:
        super().__init__((), None)
        self._references = references
        self.asked: set[ObjectKey] = set()

    def find(self, key: ObjectKey, *, cluster_scoped: bool = False) -> Manifest | None:
        if key not in self.asked and len(self.asked) >= _MOST_PER_OBJECT:
            raise ManifestError(f"refers to more than {_MOST_PER_OBJECT} other objects")
        self.asked.add(key)
        try:
            return self._references.find(key)
        except KeyError:
            self.missing.add(key)
            return None

    def lacks(self, key: ObjectKey) -> str:
        return f"{key} does not exist"
