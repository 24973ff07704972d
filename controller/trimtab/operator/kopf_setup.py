"""kopf, set up to do one thing well: deliver our resources, and never write to them.

kopf ends the operator over an answer that it does not expect. So its requests go through a session of ours, which
shows it none.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import aiohttp
import kopf
import msgspec

from trimtab.concurrency.work_queue import Key
from trimtab.kube.cache import PAGE_BYTES, Paging
from trimtab.kube.client import Client, watch_events
from trimtab.kube.limits import MAX_SPEC_BYTES, TOO_LARGE, without_deep_nesting
from trimtab.kube.store import Store
from trimtab.kube.wire import Wire

_GONE = b'{"type":"ERROR","object":{"code":410}}\n'
# kopf repeats a request that gets one of these, for as long as it takes.
_RETRIED = (403, 429, 500, 502, 503)
_FIRST_PAGE = 100
_SLOW_TO_DECODE = 8 * 2**10
_EMPTY = msgspec.Raw(b"{}")


class _NoDiffBase(kopf.DiffBaseStorage):
    """kopf diffs every event, even for handlers that never see the diff. This makes that free."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


def kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    # Short-lived workers keep the memory low. A timeout of 0 would spin.
    settings.queueing.idle_timeout = 0.1
    settings.queueing.exit_timeout = 0.2
    settings.watching.server_timeout = 30
    settings.watching.client_timeout = 40
    settings.watching.reconnect_backoff = 1
    settings.networking.connect_timeout = 5
    settings.networking.request_timeout = 60
    # kopf gives up on the whole operator when these run out.
    settings.networking.error_backoffs = itertools.repeat(2)
    settings.process.ultimate_exiting_timeout = 10
    return settings


def kopf_session(client: Client, stores: Iterable[Store[Any]]) -> kopf.AiohttpSession:
    """A session on our own credentials, for a kopf that feeds these stores."""
    configuration = client.configuration

    async def authenticate(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        request.server_hostname = configuration.tls_server_name
        while True:
            request.headers.update(await client.transport.authorization())
            response = await send(request)
            client.requests[request.method, response.status] += 1
            if response.status != 401:
                return response
            response.release()
            await asyncio.sleep(1)
            await client.refresh_credentials()

    session = client.transport.new_session(middlewares=[_Screen(client, stores), authenticate])
    return kopf.AiohttpSession(server=configuration.host, aiohttp_session=session)


class _Metadata(Wire, omit_defaults=True):
    """All that kopf and the stores read."""

    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: str = ""
    deletion_timestamp: str | None = None
    labels: dict[str, str] | None = None


class _Body(Wire):
    api_version: str = ""
    kind: str = ""
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    spec: msgspec.Raw = _EMPTY
    status: msgspec.Raw = _EMPTY

    def __post_init__(self) -> None:
        if len(self.spec) > MAX_SPEC_BYTES:
            self.spec = msgspec.Raw(TOO_LARGE)


class _Event(Wire):
    type: str
    object: _Body


class _Page(Wire):
    metadata: dict[str, Any]
    items: list[_Body] | None = None


_decode_event = msgspec.json.Decoder(_Event).decode


class _Screen:
    """Gives kopf objects that are within our limits. After any failure, and after a restore, it has kopf list again."""

    def __init__(self, client: Client, stores: Iterable[Store[Any]]) -> None:
        self._client, self._stores = client, {store.resource.plural: store for store in stores}
        # By path, the client's count of restores when kopf last began to list.
        self._listed_after: dict[str, int] = {}
        self._pagings: dict[str, Paging] = {}
        self._watches: WeakSet[aiohttp.ClientResponse] = WeakSet()
        client.restore_listeners.append(self._end_watches)

    async def __call__(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        url = request.url
        if url.name not in self._stores:
            return await send(request)
        if not ("watch" in url.query or "continue" in url.query):
            self._listed_after[url.path], self._pagings[url.path] = self._client.restores, Paging(_FIRST_PAGE)
        paging = self._pagings[url.path]
        if "watch" not in url.query:
            request.url = url.update_query(limit=paging.limit)
        response: Any = await send(request)
        if response.status not in _RETRIED:
            is_usable = response.status == 200 and self._listed_after[url.path] == self._client.restores
            response.status = 200
            if "watch" in url.query:
                self._watches.add(response)
                response.content = _Events(response.content, self._stores[url.name], is_usable)
            else:
                response.json = lambda: _read_page(response, self._stores[url.name], paging, is_usable)
        screened: aiohttp.ClientResponse = response
        return screened

    def _end_watches(self) -> None:
        for response in list(self._watches):
            response.close()


class _Events:
    """Stands in for the body of a watch. Most events only echo our statuses, and those go straight to the store."""

    def __init__(self, stream: aiohttp.StreamReader, store: Store[Any], is_usable: bool) -> None:
        self._stream, self._store, self._is_usable = stream, store, is_usable

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    async def iter_chunked(self, _size: int) -> AsyncIterator[bytes]:
        if not self._is_usable:
            yield _GONE
            return
        last_echo = None
        try:
            async for line in watch_events(self._stream):
                if (event := _decode_event(line)).type == "ERROR":
                    yield _GONE
                    return
                if event.type == "MODIFIED" and self._take_echo(event.object):
                    last_echo = event.object.metadata
                else:
                    last_echo = None
                    yield msgspec.json.encode(event) + b"\n"
        except msgspec.DecodeError:
            yield _GONE
            return
        if last_echo:
            # kopf's next watch begins at the last version that it has seen.
            yield msgspec.json.encode(_Event("BOOKMARK", _Body(metadata=last_echo))) + b"\n"

    def _take_echo(self, body: _Body) -> bool:
        metadata = body.metadata
        key = Key(metadata.namespace, metadata.name)
        return self._store.take_echo(key, metadata.resource_version, metadata.generation, lambda: _as_dict(body))


def _as_dict(body: _Body) -> dict[str, Any]:
    decoded: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(body))
    return decoded


async def _read_page(
    response: aiohttp.ClientResponse, store: Store[Any], paging: Paging, is_usable: bool
) -> dict[str, Any]:
    """A listing goes straight to the store. For each object kopf would start a task, and keep a record."""
    if is_usable:
        reply = bytearray()
        async for chunk in response.content.iter_any():
            reply += chunk
            if len(reply) > PAGE_BYTES and paging.limit > paging.first:
                paging.shrink()
                return {"metadata": {"continue": response.url.query["continue"]}, "items": []}
        with suppress(msgspec.DecodeError):
            page = msgspec.json.decode(await without_deep_nesting(reply), type=_Page)
            for item in page.items or ():
                store.deliver(None, _as_dict(item))
                if len(item.spec) + len(item.status) > _SLOW_TO_DECODE:
                    await asyncio.sleep(0)
            paging.note_page(len(page.items or ()), len(reply))
            return {"metadata": page.metadata, "items": []}
    raise aiohttp.ClientPayloadError
