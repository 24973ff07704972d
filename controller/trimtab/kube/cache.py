"""A set of objects that is known to be whole: a paged list, then a watch, kept as slim records."""

import asyncio
import itertools
import random
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from typing import Generic, TypeVar

import aiohttp
import msgspec
import structlog

from trimtab.kube.client import (
    JSON,
    METADATA_LIST,
    METADATA_ONLY,
    ApiError,
    ApiReplyTooLargeError,
    Client,
    watch_events,
)
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Object, Wire, is_newer

W = TypeVar("W", bound=Object)
R = TypeVar("R")
log = structlog.get_logger()

_FIRST_PAGE, _LARGEST_PAGE = 250, 2500
# A page of objects so large that it exceeds this is asked for again in smaller parts.
PAGE_BYTES = 16 * 2**20
_PAGE_TIMEOUT = 60
# The server no longer serves the pages of an older one.
_LONGEST_LISTING = 600
# The server ends each watch after this long. One that runs on is a dead connection.
_WATCH_SECONDS = (20, 30)
_WATCH_GRACE = 5
# After a break, the time allowed for the missed events, or the news that they are lost, to arrive.
_CATCH_UP = 1.0
_PASSING_FAULT = 15
# No restore of etcd takes less.
_QUICKEST_RESTORE = 10
_NOT_ALLOWED = (403, 404, 405)
_next_version = itertools.count(1)


class NotReadyError(Exception):
    """What was seen is not up to date, as while a cache fills. Try again soon. A message says what to wait for."""


class UnavailableError(Exception):
    """The cache has been out of date for a while, or we may not fill it."""


class Paging:
    """Small pages keep the memory low. But each costs the API server a pass over the list, so they grow with it."""

    def __init__(self, first: int) -> None:
        self.limit = self.first = first
        self._listed = 0

    def note_page(self, objects: int, size: int) -> None:
        self._listed += objects
        if size < PAGE_BYTES / 2:
            self.limit = min(max(self.first, self._listed // 10), _LARGEST_PAGE, 2 * self.limit)

    def shrink(self) -> None:
        self.limit = max(1, self.limit // 4)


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
        # By namespace, the objects of which no record could be made.
        self._unreadable: dict[str, set[str]] = {}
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
        watch = self._watch_of(namespace)
        if watch.is_live and namespace not in self._unreadable:
            return
        name = self.resource.qualified_name
        if watch.is_live:
            raise UnavailableError(f"cannot read {min(self._unreadable[namespace])}, one of the {name}")
        if watch.not_allowed:
            raise UnavailableError(f"cannot watch {name} ({watch.error}); let the controller list and watch them")
        if watch.error and time.monotonic() - watch.progressed_at > _PASSING_FAULT:
            raise UnavailableError(f"cannot watch {name} ({watch.error})")
        raise NotReadyError(f"the watch of {name}")

    def is_allowed(self, namespace: str) -> bool:
        return not self._watch_of(namespace).not_allowed

    def is_out_of_reach(self, namespace: str) -> bool:
        """Whether there is no point in waiting for it."""
        return self._watch_of(namespace).is_out_of_reach

    def listed_at(self, namespace: str) -> float:
        """When the latest whole listing began. What came and went before that, the watch may never show."""
        return self._watch_of(namespace).listed_at

    @property
    def is_live(self) -> bool:
        """Whether every watch that we are allowed is up to date, and there is one."""
        allowed = [watch for watch in self._watches.values() if not watch.not_allowed]
        return bool(allowed) and all(watch.is_live for watch in allowed)

    def stalled_for(self) -> float:
        """For how long a watch has been neither up to date nor getting there, and has been told no reason."""
        now = time.monotonic()
        stalled = (w for w in self._watches.values() if not (w.is_live or (w.error and w.error.status)))
        return max((now - watch.progressed_at for watch in stalled), default=0.0)

    def put(self, raw: msgspec.Raw, *, listed: bool) -> Object:
        """An object that cannot be taken in puts only its own namespace in doubt."""
        try:
            wire = self._decode(raw)
            namespace, name = _key(wire)
            old = self.get(namespace, name)
            # A listing is the truth even where it seems older, as after etcd was restored from a backup.
            new = self.records.setdefault(namespace, {})[name] = self._slim(wire, None if listed else old)
            self._note_readable(namespace, name)
            if new != old:
                self._versions[namespace] = next(_next_version)
                self._on_change(namespace, name, old, new)
        except Exception:
            identity = _decode_object(raw)
            namespace, name = _key(identity)
            if name not in self._unreadable.setdefault(namespace, set()):
                log.exception("cannot read an object", kind=self.resource.kind, object=f"{namespace}/{name}")
            self._unreadable[namespace].add(name)
            self._versions[namespace] = next(_next_version)
            return identity
        return wire

    def remove(self, namespace: str, name: str) -> None:
        self._note_readable(namespace, name)
        named = self.records.get(namespace, {})
        if name in named:
            old = named.pop(name)
            self._versions[namespace] = next(_next_version)
            if not named:
                del self.records[namespace], self._versions[namespace]
            try:
                self._on_change(namespace, name, old, None)
            except Exception:
                log.exception("cannot forget an object", kind=self.resource.kind, object=f"{namespace}/{name}")

    def keep_only(self, listed: Collection[tuple[str, str]], within: str) -> None:
        for namespace, names in (*self.records.items(), *self._unreadable.items()):
            for name in list(names) if within in ("", namespace) else ():
                if (namespace, name) not in listed:
                    self.remove(namespace, name)

    def _note_readable(self, namespace: str, name: str) -> None:
        if namespace in self._unreadable:
            self._unreadable[namespace].discard(name)
            if not self._unreadable[namespace]:
                del self._unreadable[namespace]

    def _watch_of(self, namespace: str) -> "_Watch[W, R]":
        return self._watches.get("") or self._watches[namespace]


class _Watch(Generic[W, R]):
    """Keeps one namespace of a cache, or all of it, up to date."""

    def __init__(self, cache: Cache[W, R], namespace: str) -> None:
        self._cache, self._namespace = cache, namespace
        self._path = cache.resource.path(namespace)
        self._version, self._must_list = "", True
        # The client's count of restores when we listed. After another, the version and the records mean nothing.
        self._restores = 0
        self.listed_at = 0.0
        self.settled = asyncio.Event()
        self.error: ApiError | None = None
        self._error_since = 0.0
        self.live_until = 0.0
        self.progressed_at = time.monotonic()

    @property
    def not_allowed(self) -> bool:
        return self.error is not None and self.error.status in _NOT_ALLOWED

    @property
    def is_out_of_reach(self) -> bool:
        # An API server that has just started forbids everything, until it has loaded the roles.
        may_pass = self.error and self.error.status == 403 and time.monotonic() < self._error_since + _PASSING_FAULT
        return self.not_allowed and not may_pass

    @property
    def is_live(self) -> bool:
        return time.monotonic() < self.live_until and not self._is_of_a_lost_past

    @property
    def _is_of_a_lost_past(self) -> bool:
        return self._restores != self._cache.client.restores

    async def run(self) -> None:
        failures = 0
        while True:
            try:
                if failures and self._version:
                    await self._check_version()
                listed = self._must_list or self._is_of_a_lost_past
                while self._must_list or self._is_of_a_lost_past:
                    await self._list()
                await self._follow(up_to_date=listed or failures == 0)
                failures = 0
            except (ApiError, msgspec.DecodeError) as error:
                failures = 1 if self.error is None else failures + 1
                self._note_failure(error if isinstance(error, ApiError) else ApiError(0, "a malformed reply"))
                longest = 10 if self.is_out_of_reach else 3
                await asyncio.sleep(min(longest, 0.1 * 2 ** min(failures, 10)) * random.uniform(0.7, 1.0))

    def _note_failure(self, error: ApiError) -> None:
        if self.live_until:
            # A connection that went dead may have hidden a restore.
            self._must_list |= time.monotonic() >= self.live_until
            self.progressed_at = time.monotonic()
        if error.status != 410 and (self.error is None or self.error.status != error.status):
            self._error_since = time.monotonic()
            log.warning("watch failed", path=self._path, error=str(error))
        # 504 is "too large resource version": this server is behind the one that we listed from.
        if error.status in (*_NOT_ALLOWED, 400, 410, 504):
            self._must_list = True
        self.error, self.live_until = error, 0.0
        self.settled.set()

    async def _check_version(self) -> None:
        """The break may have been a restore. A watch from a version in the future gets no error, and no events."""
        client = self._cache.client
        reply = await client.request("GET", self._path, query={"limit": "1"}, accept=METADATA_LIST)
        if is_newer(self._version, _decode_page(reply).metadata.resource_version) and not self._is_of_a_lost_past:
            client.note_restore()
        # Others may have written enough since a restore to hide it.
        self._must_list |= time.monotonic() - self.progressed_at > _QUICKEST_RESTORE

    async def _list(self) -> None:
        cache, began, restores = self._cache, time.monotonic(), self._cache.client.restores
        listed, changed = set[tuple[str, str]](), set[tuple[str, str]]()
        following = None
        try:
            async for page in self._pages():
                if not following:
                    self._version = page.metadata.resource_version
                    if page.metadata.more:
                        following = asyncio.create_task(self._follow_while_listing(changed))
                for raw in page.items or ():
                    # Every page shows the moment of the first, so an event is newer.
                    if not (changed and _key(_decode_object(raw)) in changed):
                        listed.add(_key(cache.put(raw, listed=True)))
        finally:
            if following:
                following.cancel()
        listed |= changed
        cache.keep_only(listed, self._namespace)
        self._restores, self.listed_at, self._must_list = restores, began, False

    async def _pages(self) -> AsyncIterator[_Page]:
        cache, paging, position = self._cache, Paging(_FIRST_PAGE), dict[str, str]()
        accept = METADATA_LIST if cache.metadata_only else JSON
        while True:
            query = {"limit": str(paging.limit), **cache.selection, **position}
            try:
                reply = await cache.client.request(
                    "GET", self._path, query=query, accept=accept, timeout=_PAGE_TIMEOUT, max_bytes=PAGE_BYTES
                )
            except ApiReplyTooLargeError:
                if paging.limit == 1:
                    raise
                paging.shrink()
                continue
            yield (page := _decode_page(reply))
            if not page.metadata.more:
                return
            self.progressed_at, position = time.monotonic(), {"continue": page.metadata.more}
            paging.note_page(len(page.items or ()), len(reply))

    async def _follow_while_listing(self, changed: set[tuple[str, str]]) -> None:
        """The server keeps events for 75 s. After a longer listing, it would refuse a watch from the listing's version.

        If this one breaks, the next goes on from its last event, and meets the fault if that lasts.
        """
        with suppress(ApiError, msgspec.DecodeError):
            async with self._watch(_LONGEST_LISTING) as response:
                async for line in watch_events(response.content):
                    changed.add(_key(self._apply(_decode_event(line), listing=True)))

    def _watch(self, seconds: int) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        cache = self._cache
        query = {
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            **cache.selection,
        }
        accept = METADATA_ONLY if cache.metadata_only else JSON
        return cache.client.watch(self._path, query, accept, seconds + _WATCH_GRACE)

    async def _follow(self, *, up_to_date: bool) -> None:
        seconds, started = random.randint(*_WATCH_SECONDS), time.monotonic()

        def go_live() -> None:
            self.error, self.live_until = None, started + seconds + _WATCH_GRACE
            self.progressed_at = time.monotonic()
            self.settled.set()

        async with self._watch(seconds) as response:
            going_live = asyncio.get_running_loop().call_later(0 if up_to_date else _CATCH_UP, go_live)
            try:
                async for line in watch_events(response.content):
                    self._apply(_decode_event(line), listing=False)
            finally:
                going_live.cancel()
        if time.monotonic() - started < seconds - 1:
            raise ApiError(0, "the server ended the watch early")
        # The next watch carries on from here, unless it cannot be opened in this time.
        self.live_until = time.monotonic() + _WATCH_GRACE

    def _apply(self, event: _Event, *, listing: bool) -> Object:
        if event.type == "ERROR":
            self._must_list = True
            error = msgspec.json.decode(event.object, type=_StreamError)
            raise ApiError(error.code, error.message)
        if event.type in ("ADDED", "MODIFIED"):
            wire = self._cache.put(event.object, listed=listing)
        else:
            wire = _decode_object(event.object)
            if event.type == "DELETED":
                self._cache.remove(*_key(wire))
        self._version = wire.metadata.resource_version
        return wire


def _key(wire: Object) -> tuple[str, str]:
    return wire.metadata.namespace, wire.metadata.name
