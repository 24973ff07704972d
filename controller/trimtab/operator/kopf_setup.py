"""kopf, set up to do one thing well: deliver our resources, and never write to them.

kopf ends the operator over an answer that it does not expect. So its requests go through a session of ours, which
shows it none.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import aiohttp
import kopf
import msgspec

from trimtab.kube.client import Client, watch_events
from trimtab.kube.limits import MAX_SPEC_BYTES, TOO_LARGE, without_deep_nesting
from trimtab.kube.wire import Wire

_GONE = b'{"type":"ERROR","object":{"code":410}}\n'
# kopf repeats a request that gets one of these, for as long as it takes.
_RETRIED = (403, 429, 500, 502, 503)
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
    # Small pages and short-lived workers keep the first listing's memory low. A timeout of 0 would spin.
    settings.watching.chunk_size = 100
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


def kopf_session(client: Client, plurals: Collection[str]) -> kopf.AiohttpSession:
    """A session on our own credentials, for a kopf that watches these resources."""
    configuration = client.configuration

    async def authenticate(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        request.server_hostname = configuration.tls_server_name
        while True:
            if token := (await configuration.auth_settings()).get("BearerToken"):
                request.headers["Authorization"] = str(token["value"])
            response = await send(request)
            client.requests[request.method, response.status] += 1
            if response.status != 401:
                return response
            response.release()
            await asyncio.sleep(1)
            await client.refresh_credentials()

    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=client.ssl_context),
        headers={"User-Agent": "trimtab", "Accept-Encoding": "identity"},
        middlewares=[_Screen(client, plurals), authenticate],
        proxy=configuration.proxy,
    )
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


class _Screen:
    """Gives kopf objects that are within our limits. After any failure, and after a restore, it has kopf list again."""

    def __init__(self, client: Client, plurals: Collection[str]) -> None:
        self._client, self._plurals = client, plurals
        # By path, the client's count of restores when kopf last began to list.
        self._listed_after: dict[str, int] = {}
        self._watches: WeakSet[aiohttp.ClientResponse] = WeakSet()
        client.restore_listeners.append(self._end_watches)

    async def __call__(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        url = request.url
        if url.name not in self._plurals:
            return await send(request)
        if not ("watch" in url.query or "continue" in url.query):
            self._listed_after[url.path] = self._client.restores
        response: Any = await send(request)
        if response.status not in _RETRIED:
            is_usable = response.status == 200 and self._listed_after[url.path] == self._client.restores
            response.status = 200
            if "watch" in url.query:
                self._watches.add(response)
                response.content = _Events(response.content, is_usable)
            else:
                response.json = lambda: _read_page(response, is_usable)
        screened: aiohttp.ClientResponse = response
        return screened

    def _end_watches(self) -> None:
        for response in list(self._watches):
            response.close()


class _Events:
    """Stands in for the body of a watch."""

    def __init__(self, stream: aiohttp.StreamReader, is_usable: bool) -> None:
        self._stream, self._is_usable = stream, is_usable

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    async def iter_chunked(self, _size: int) -> AsyncIterator[bytes]:
        if self._is_usable:
            with suppress(msgspec.DecodeError):
                async for line in watch_events(self._stream):
                    if (event := msgspec.json.decode(line, type=_Event)).type == "ERROR":
                        break
                    yield msgspec.json.encode(event) + b"\n"
                else:
                    return
        yield _GONE


async def _read_page(response: aiohttp.ClientResponse, is_usable: bool) -> dict[str, Any]:
    if is_usable:
        with suppress(msgspec.DecodeError):
            page, items = msgspec.json.decode(await without_deep_nesting(await response.read()), type=_Page), []
            for item in page.items or ():
                items.append(msgspec.json.decode(msgspec.json.encode(item)))
                await asyncio.sleep(0)
            return {"metadata": page.metadata, "items": items}
    raise aiohttp.ClientPayloadError
