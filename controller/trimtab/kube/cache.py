"""A set of objects that is known to be whole: a paged list, then a watch, kept as slim records."""

import asyncio
import itertools
import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import msgspec
import structlog

from trimtab.kube.client import JSON, METADATA_LIST, METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Object, Wire

W = TypeVar("W", bound=Object)
R = TypeVar("R")
log = structlog.get_logger()

_PAGE_SIZE = 250
_PAGE_TIMEOUT = 60
# The server ends each watch after this long. One that runs on is a dead connection.
_WATCH_SECONDS = (20, 30)
_WATCH_GRACE = 5
# After a break, the time allowed for the missed events, or the news that they are lost, to arrive.
_CATCH_UP = 1.0
_PASSING_FAULT = 15
_NOT_ALLOWED = (403, 404, 405)
_next_version = itertools.count(1)


class NotReadyError(Exception):
    """The cache is filling, or has just lost its watch. Try again soon."""


class UnavailableError(Exception):
    """The cache has been out of date for a while, or we may not fill it."""


class _ListMetadata(Wire):
    resource_version: str = ""
    more: str = msgspec.field(default="", name="continue")


class _Page(Wire):
    metadata: _ListMetadata
    items: list[msgspec.Raw] | None = None


class _Event(Wire):
    type: str
    object: msgspec.Raw


class _StreamError(Wire):
    code: int = 500
    message: str = ""


_decode_page = msgspec.json.Decoder(_Page).decode
_decode_event = msgspec.json.Decoder(_Event).decode
_decode_object = msgspec.json.Decoder(Object).decode


class Cache(Generic[W, R]):
    """`slim` makes a record from an object and the previous record, and `on_change` hears of every difference."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        namespaces: Sequence[str],
        shape: type[W],
        slim: Callable[[W, R | None], R],
        on_change: Callable[[str, str, R | None, R | None], None] = lambda namespace, name, old, new: None,
        label_selector: str = "",
    ) -> None:
        self.selection = {"labelSelector": label_selector} if label_selector else {}
        self.client, self.resource = client, resource
        self.metadata_only = shape is Object
        self.records: dict[str, dict[str, R]] = {}
        self._versions: dict[str, int] = {}
        self._decode = msgspec.json.Decoder(shape).decode
        self._slim, self._on_change = slim, on_change
        self._watches = {namespace: _Watch(self, namespace) for namespace in namespaces or [""]}

    async def run(self) -> None:
        await asyncio.gather(*(watch.run() for watch in self._watches.values()))

    def abandon(self) -> None:
        """`run` will not go on, so nothing must wait for it or trust the records."""
        for watch in self._watches.values():
            watch.live_until = 0.0
            watch.settled.set()

    async def settled(self) -> None:
        """Wait until the first listing has ended, well or badly."""
        for watch in self._watches.values():
            await watch.settled.wait()

    def get(self, namespace: str, name: str) -> R | None:
        return self.records.get(namespace, {}).get(name)

    def version(self, namespace: str) -> int:
        """Changes whenever a record of the namespace does."""
        return self._versions.get(namespace, 0)

    def items(self) -> Iterator[tuple[str, str, R]]:
        return ((ns, name, record) for ns, named in self.records.items() for name, record in named.items())

    def covers(self, namespace: str) -> bool:
        return "" in self._watches or namespace in self._watches

    def check(self, namespace: str) -> None:
        """Raise unless the records of this namespace are whole and up to date."""
        watch = self._watches.get("") or self._watches[namespace]
        if time.monotonic() < watch.live_until:
            return
        name = self.resource.qualified_name
        if watch.not_allowed:
            raise UnavailableError(f"cannot watch {name} ({watch.error}); let the controller list and watch them")
        if watch.error and time.monotonic() - watch.progressed_at > _PASSING_FAULT:
            raise UnavailableError(f"cannot watch {name} ({watch.error})")
        raise NotReadyError

    def is_allowed(self, namespace: str) -> bool:
        return not (self._watches.get("") or self._watches[namespace]).not_allowed

    @property
    def is_live(self) -> bool:
        """Whether every watch that we are allowed is up to date, and there is one."""
        allowed = [watch for watch in self._watches.values() if not watch.not_allowed]
        return bool(allowed) and all(time.monotonic() < watch.live_until for watch in allowed)

    def stalled_for(self) -> float:
        """For how long a watch that we are allowed has been neither up to date nor getting there."""
        now = time.monotonic()
        stalled = (w for w in self._watches.values() if not w.not_allowed and now >= w.live_until)
        return max((now - watch.progressed_at for watch in stalled), default=0.0)

    def put(self, raw: msgspec.Raw, *, listed: bool) -> Object:
        wire = self._decode(raw)
        namespace, name = wire.metadata.namespace, wire.metadata.name
        named = self.records.setdefault(namespace, {})
        old = named.get(name)
        # A listing is the truth even where it seems older, as after etcd was restored from a backup.
        new = named[name] = self._slim(wire, None if listed else old)
        if new != old:
            self._versions[namespace] = next(_next_version)
            self._on_change(namespace, name, old, new)
        return wire

    def remove(self, namespace: str, name: str) -> None:
        named = self.records.get(namespace, {})
        if name in named:
            old = named.pop(name)
            self._versions[namespace] = next(_next_version)
            if not named:
                del self.records[namespace], self._versions[namespace]
            self._on_change(namespace, name, old, None)


class _Watch(Generic[W, R]):
    """Keeps one namespace of a cache, or all of it, up to date."""

    def __init__(self, cache: Cache[W, R], namespace: str) -> None:
        self._cache, self._namespace = cache, namespace
        self._path = cache.resource.path(namespace)
        self._version = ""
        self.settled = asyncio.Event()
        self.error: ApiError | None = None
        self.live_until = 0.0
        self.progressed_at = time.monotonic()

    @property
    def not_allowed(self) -> bool:
        return self.error is not None and self.error.status in _NOT_ALLOWED

    async def run(self) -> None:
        failures = 0
        while True:
            try:
                listed = not self._version
                if listed:
                    await self._list()
                await self._follow(up_to_date=listed or failures == 0)
                failures = 0
            except (ApiError, msgspec.DecodeError) as error:
                failures = 1 if self.error is None else failures + 1
                self._note_failure(error if isinstance(error, ApiError) else ApiError(0, "a malformed reply"))
                longest = 10 if self.not_allowed else 3
                await asyncio.sleep(min(longest, 0.1 * 2 ** min(failures, 10)) * random.uniform(0.7, 1.0))

    def _note_failure(self, error: ApiError) -> None:
        if self.live_until:
            self.progressed_at = time.monotonic()
        if error.status != 410 and (self.error is None or self.error.status != error.status):
            log.warning("watch failed", path=self._path, error=str(error))
        # 504 is "too large resource version": this server is behind the one that we listed from.
        if error.status in (*_NOT_ALLOWED, 400, 410, 504):
            self._version = ""
        self.error, self.live_until = error, 0.0
        self.settled.set()

    async def _list(self) -> None:
        cache, seen = self._cache, set()
        query = {"limit": str(_PAGE_SIZE), **cache.selection}
        accept = METADATA_LIST if cache.metadata_only else JSON
        while True:
            reply = await cache.client.request("GET", self._path, query=query, accept=accept, timeout=_PAGE_TIMEOUT)
            page = _decode_page(reply)
            for raw in page.items or ():
                metadata = cache.put(raw, listed=True).metadata
                seen.add((metadata.namespace, metadata.name))
            if not page.metadata.more:
                break
            self.progressed_at = time.monotonic()
            query["continue"] = page.metadata.more
        for namespace, name, _ in list(cache.items()):
            if self._namespace in ("", namespace) and (namespace, name) not in seen:
                cache.remove(namespace, name)
        self._version = page.metadata.resource_version

    async def _follow(self, *, up_to_date: bool) -> None:
        cache, seconds, started = self._cache, random.randint(*_WATCH_SECONDS), time.monotonic()
        query = {
            "watch": "true",
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            **cache.selection,
        }
        accept = METADATA_ONLY if cache.metadata_only else JSON

        def go_live() -> None:
            self.error, self.live_until = None, started + seconds + _WATCH_GRACE
            self.progressed_at = time.monotonic()
            self.settled.set()

        async with cache.client.stream("GET", self._path, query, None, accept, seconds + _WATCH_GRACE) as response:
            going_live = asyncio.get_running_loop().call_later(0 if up_to_date else _CATCH_UP, go_live)
            try:
                unfinished = b""
                async for chunk in response.content.iter_any():
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    for line in lines:
                        self._apply(_decode_event(line))
            finally:
                going_live.cancel()
        if time.monotonic() - started < seconds - 1:
            raise ApiError(0, "the server ended the watch early")
        # The next watch carries on from here, unless it cannot be opened in this time.
        self.live_until = time.monotonic() + _WATCH_GRACE

    def _apply(self, event: _Event) -> None:
        if event.type == "ERROR":
            self._version = ""
            error = msgspec.json.decode(event.object, type=_StreamError)
            raise ApiError(error.code, error.message)
        if event.type in ("ADDED", "MODIFIED"):
            metadata = self._cache.put(event.object, listed=False).metadata
        else:
            metadata = _decode_object(event.object).metadata
            if event.type == "DELETED":
                self._cache.remove(metadata.namespace, metadata.name)
        self._version = metadata.resource_version
