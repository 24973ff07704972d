"""Our own resources, as kopf delivers them.

kopf cannot say that its listing is complete, and misses deletions during a gap. So the store checks what it was given
against a watch of UIDs. Otherwise a rival could go unseen, or a deleted object linger.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
import structlog

from trimtab.api.selector import Selector
from trimtab.concurrency.work_queue import Key
from trimtab.kube.cache import Cache, NotReadyError
from trimtab.kube.client import METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.limits import spec_refusal
from trimtab.kube.wire import Object, Subject, is_newer

S = TypeVar("S")
Body = Mapping[str, Any]
# How long the two watches may disagree, with kopf silent, before we ask the API server ourselves.
_PATIENCE = 3.0
# In a busy fleet kopf is never silent.
_LONGEST_DISAGREEMENT = 60.0
_LONGEST_WAIT_FOR_EDIT = 3.0
_LONGEST_PAGE = 15.0
# Decoded, a spec takes about ten times its size. So the large ones of a namespace have a limit between them.
_LARGE_SPEC_BYTES = 16 * 2**10
LARGE_SPEC_BYTES_PER_NAMESPACE = 4 * 2**20
_NO_ROOM = (
    f"the specs of over {_LARGE_SPEC_BYTES // 2**10} KiB in this namespace add up to more than"
    f" {LARGE_SPEC_BYTES_PER_NAMESPACE // 2**20} MiB; move scripts and data to a ConfigMap"
)
log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Stored(Generic[S]):
    """One version of an object. `ours` is false for one that is in another shard, or being deleted."""

    kind: str
    key: Key
    uid: str
    created: str
    generation: int
    resource_version: str
    ours: bool
    spec: S
    # JSON is a fraction of the size of a model.
    status_json: bytes
    # Why the spec was not read at all. `spec` is then that of an empty one.
    refusal: str | None = None

    @property
    def subject(self) -> Subject:
        return Subject(self.kind, *self.key, self.uid)


class _Identity(NamedTuple):
    uid: str
    generation: int


class Store(Generic[S]):
    """`parse` reads the spec from an object's body, and is told whether the object is ours."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        namespaces: Sequence[str],
        shard: Selector,
        parse: Callable[[Body, bool], S],
    ) -> None:
        self._client, self.resource, self._shard, self._parse = client, resource, shard, parse
        self.identities = Cache(client, resource, namespaces, Object, _identity, self._on_identity)
        self._objects: dict[Key, Stored[S]] = {}
        self.ours_by_namespace: Counter[str] = Counter()
        # Told of an object that appeared, went, changed its spec or its shard, or has become ready to reconcile.
        self.listeners: list[Callable[[Key, Stored[S] | None, Stored[S] | None], None]] = []
        # Told of an object whose status someone else has written.
        self.status_listeners: list[Callable[[Key], None]] = []
        # Set once kopf has delivered all that there was at the start.
        self.synced = asyncio.Event()
        # Whether an object, by its namespace and labels, is to be left alone although it is in our shard.
        self.disowns: Callable[[str, Mapping[str, str]], bool] = lambda namespace, labels: False
        self._outdated_until: dict[Key, float] = {}
        self._listed = False
        # By namespace: the objects whose latest spec we lack, and the objects that wait for them.
        self._undelivered: dict[str, dict[str, None]] = {}
        self._waiting: dict[str, set[Key]] = {}
        self._disputed_since: dict[Key, float] = {}
        self._delivered_at = self._listed_at = time.monotonic()
        self._missed_since: float | None = None
        self._being_written: set[Key] = set()
        # By namespace and name: the sizes of the large specs that are held, and of those for which there is no room.
        self._large: dict[str, dict[str, int]] = {}
        self._without_room: dict[Key, int] = {}
        client.restore_listeners.append(self._forget_all)

    def get(self, key: Key) -> Stored[S] | None:
        return self._objects.get(key)

    def get_ours(self, key: Key) -> Stored[S] | None:
        stored = self._objects.get(key)
        return stored if stored and stored.ours else None

    def our_keys(self) -> list[Key]:
        return [key for key, each in self._objects.items() if each.ours]

    async def settled(self) -> None:
        """Wait until the first listing has ended, or has come to a halt."""
        while not self.synced.is_set() and (left := self._listed_at + _LONGEST_PAGE - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.synced.wait(), left + 0.01)

    def check(self, stored: Stored[S]) -> None:
        """Raise unless this object exists and its whole namespace is known. The listeners hear when it is."""
        namespace, name = stored.key
        self.identities.check(namespace)
        identity = self.identities.get(namespace, name)
        if identity is None or identity.uid != stored.uid:
            raise NotReadyError
        if namespace in self._undelivered:
            self._waiting.setdefault(namespace, set()).add(stored.key)
            raise NotReadyError(f"the spec of {self.resource.kind} {next(reversed(self._undelivered[namespace]))}")
        if self._outdated_until and time.monotonic() < self._outdated_until.get(stored.key, 0):
            raise NotReadyError

    def expect_edit(self, key: Key) -> None:
        """We are about to edit this object ourselves, so nothing must act on its present spec."""
        if key in self._objects and self._outdated_until.get(key, 0) < time.monotonic():
            self._outdated_until[key] = time.monotonic() + _LONGEST_WAIT_FOR_EDIT

    def take_reply(self, edited: Body) -> None:
        self._put(edited)

    def end_edit(self, key: Key) -> None:
        if self._outdated_until.pop(key, None):
            self._announce_ready(key)

    def deliver(self, event_type: str | None, body: Body) -> None:
        """Take an event from kopf, or an object of its listing."""
        self._delivered_at, self._missed_since = time.monotonic(), None
        if event_type is None:
            self._listed_at = self._delivered_at
        metadata = body["metadata"]
        if event_type == "DELETED":
            self._remove(Key(metadata["namespace"], metadata["name"]), metadata["uid"])
        else:
            self._put(body)

    def take_echo(self, key: Key, version: str, generation: int, body: Callable[[], Body]) -> bool:
        """Take an event on its way to kopf, if it may be that of our own status. It can overtake the write's reply."""
        stored = self._objects.get(key)
        if stored is None or stored.generation != generation:
            return False
        if version != stored.resource_version and key not in self._being_written:
            return False
        self._delivered_at, self._missed_since = time.monotonic(), None
        if version != stored.resource_version:
            self._put(body())
        return True

    def kopf_stalled_for(self) -> float:
        """How long kopf has been silent since it failed to deliver something."""
        return 0.0 if self._missed_since is None else time.monotonic() - self._missed_since

    async def fetch(self, key: Key) -> None:
        """Read an object afresh, without waiting for the watch."""
        known = self._objects.get(key)
        try:
            body = await self._client.get(self.resource.path(*key))
        except ApiError as error:
            if error.status != 404:
                raise
            if known:
                self._remove(key, known.uid)
        else:
            # After etcd is restored from a backup, the truth has a lower version than ours.
            self._put(body, even_if_older=self._objects.get(key) is known)

    async def write_status(self, stored: Stored[S], status: Body) -> None:
        """Fails if the object has changed since that version. The store then has the newer one, if it can be read."""
        key, resource = stored.key, self.resource
        # A reader looks at that Lease to learn whether the status is still being kept.
        status = {name: value for name, value in {**status, "lease": self._client.lease}.items() if value is not None}
        status_json = _json_to_keep(status)
        body = {
            "apiVersion": f"{resource.group}/{resource.version}",
            "kind": resource.kind,
            "metadata": key._asdict() | {"uid": stored.uid, "resourceVersion": stored.resource_version},
            "status": msgspec.Raw(status_json),
        }
        expected_version = stored.resource_version
        self._being_written.add(key)
        try:
            reply = await self._client.request("PUT", f"{resource.path(*key)}/status", body=body, accept=METADATA_ONLY)
            expected_version = self._client.decode(reply)["metadata"]["resourceVersion"]
            if self._objects.get(key) is stored:
                self._objects[key] = replace(stored, resource_version=expected_version, status_json=status_json)
        except ApiError as error:
            if error.status in (404, 409):
                with suppress(ApiError):
                    await self.fetch(key)
            raise
        finally:
            self._being_written.discard(key)
            if (latest := self._objects.get(key)) and is_newer(latest.resource_version, expected_version):
                self._compare_statuses(stored, latest)

    async def run(self) -> None:
        await self.identities.settled()
        self._listed = True
        self._note_if_synced()
        while True:
            await asyncio.sleep(1)
            for key, since in list(self._disputed_since.items()):
                now = time.monotonic()
                overdue = now - max(since, self._delivered_at) > _PATIENCE or now - since > _LONGEST_DISAGREEMENT
                if overdue and key in self._disputed_since:
                    with suppress(ApiError):
                        await self._settle_dispute(key)
            for key, size in list(self._without_room.items()):
                if self._has_room(key.namespace, size):
                    with suppress(ApiError):
                        await self.fetch(key)

    def _put(self, body: Body, *, even_if_older: bool = False) -> None:
        metadata = body["metadata"]
        key, uid, version = Key(metadata["namespace"], metadata["name"]), metadata["uid"], metadata["resourceVersion"]
        old = self._objects.get(key)
        if old and not even_if_older and not is_newer(version, old.resource_version):
            return
        if old and old.uid != uid:
            self._remove(key, old.uid)
            old = None
        # Someone else's finalizer can keep a deleted object around.
        labels = metadata.get("labels") or {}
        ours = "deletionTimestamp" not in metadata and self._shard.matches(labels)
        ours = ours and not self.disowns(key.namespace, labels)
        status = _json_to_keep(body.get("status") or {}) if ours else b"{}"
        has_room_now = key in self._without_room and self._has_room(key.namespace, self._without_room[key])
        if old and (old.generation, old.ours) == (metadata["generation"], ours) and not has_room_now:
            new = self._objects[key] = replace(old, resource_version=version, status_json=status)
        else:
            created, generation = metadata["creationTimestamp"], metadata["generation"]
            spec, refusal = self._read_spec(key, body, ours)
            new = self._objects[key] = Stored(
                self.resource.kind, key, uid, created, generation, version, ours, spec, status, refusal
            )
            self._changed(key, old, new)
        if old and key not in self._being_written:
            self._compare_statuses(old, new)

    def _read_spec(self, key: Key, body: Body, ours: bool) -> tuple[S, str | None]:
        self._free_room(key)
        spec_json = msgspec.json.encode(body.get("spec"))
        refusal = spec_refusal(spec_json)
        if ours and not refusal and (size := len(spec_json)) > _LARGE_SPEC_BYTES:
            if self._has_room(key.namespace, size):
                self._large.setdefault(key.namespace, {})[key.name] = size
            else:
                self._without_room[key], refusal = size, _NO_ROOM
        if not refusal:
            try:
                return self._parse(body, ours), None
            except Exception as error:
                log.exception("cannot read a spec", **{self.resource.kind.lower(): str(key)})
                refusal = f"spec cannot be read ({type(error).__name__}); the controller's log has the details"
        return self._parse({"metadata": body["metadata"], "spec": {}}, False), refusal

    def _has_room(self, namespace: str, size: int) -> bool:
        return sum(self._large.get(namespace, {}).values()) + size <= LARGE_SPEC_BYTES_PER_NAMESPACE

    def _free_room(self, key: Key) -> None:
        self._without_room.pop(key, None)
        if self._large.get(key.namespace, {}).pop(key.name, None) and not self._large[key.namespace]:
            del self._large[key.namespace]

    def _compare_statuses(self, old: Stored[S], new: Stored[S]) -> None:
        # Ours and the API server's differ in the order of their fields.
        is_same = old.status_json == new.status_json
        if not (is_same or msgspec.json.decode(old.status_json) == msgspec.json.decode(new.status_json)):
            for listener in self.status_listeners:
                listener(new.key)

    def _forget_all(self) -> None:
        """After a restore no version or generation can be compared with ours, so we begin as a new process would."""
        # A status that is still on its way then counts as someone else's.
        self._being_written.clear()
        for stored in list(self._objects.values()):
            self._remove(stored.key, stored.uid)

    def _remove(self, key: Key, uid: str) -> None:
        old = self._objects.get(key)
        if old and old.uid == uid:
            del self._objects[key]
            self._free_room(key)
            self._outdated_until.pop(key, None)
            self._changed(key, old, None)

    def _changed(self, key: Key, old: Stored[S] | None, new: Stored[S] | None) -> None:
        self.ours_by_namespace[key.namespace] += bool(new and new.ours) - bool(old and old.ours)
        if not self.ours_by_namespace[key.namespace]:
            del self.ours_by_namespace[key.namespace]
        for listener in self.listeners:
            listener(key, old, new)
        self._compare_watches(key)

    def _announce_ready(self, key: Key) -> None:
        if stored := self._objects.get(key):
            for listener in self.listeners:
                listener(key, stored, stored)

    def _on_identity(self, namespace: str, name: str, old: _Identity | None, new: _Identity | None) -> None:
        key = Key(namespace, name)
        if old and (new is None or new.uid != old.uid):
            self._remove(key, old.uid)
        self._compare_watches(key)
        if new and (old is None or old.uid != new.uid):
            self._announce_ready(key)

    def _compare_watches(self, key: Key) -> None:
        identity, stored = self.identities.get(*key), self._objects.get(key)
        same = stored if stored and identity and stored.uid == identity.uid else None
        undelivered = identity is not None and not (same and same.generation >= identity.generation)
        if undelivered or stored is not same:
            self._disputed_since.setdefault(key, time.monotonic())
        else:
            self._disputed_since.pop(key, None)

        if undelivered:
            self._undelivered.setdefault(key.namespace, {})[key.name] = None
        elif key.namespace in self._undelivered:
            self._undelivered[key.namespace].pop(key.name, None)
            if not self._undelivered[key.namespace]:
                del self._undelivered[key.namespace]
                for waiting in self._waiting.pop(key.namespace, ()):
                    self._announce_ready(waiting)
                self._note_if_synced()

    def _note_if_synced(self) -> None:
        if self._listed and not self._undelivered:
            self.synced.set()

    async def _settle_dispute(self, key: Key) -> None:
        before = self._objects.get(key)
        await self.fetch(key)
        after = self._objects.get(key)
        if after and not (before and (before.uid, before.generation) == (after.uid, after.generation)):
            self._missed_since = self._missed_since or time.monotonic()
        if key in self._disputed_since:
            self._disputed_since[key] = time.monotonic()


def _json_to_keep(status: Body) -> bytes:
    """A copy, since the encoder's own result holds up to half as much again in unused room."""
    return bytes(memoryview(msgspec.json.encode(status)))


def _identity(wire: Object, _previous: _Identity | None) -> _Identity:
    return _Identity(wire.metadata.uid, wire.metadata.generation)
