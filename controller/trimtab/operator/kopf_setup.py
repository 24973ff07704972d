"""kopf, set up to do one thing well: deliver our resources, and never write to them."""

import asyncio
import itertools
from typing import Any

import aiohttp
import kopf

from trimtab.cluster.client import Client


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


def kopf_session(client: Client) -> kopf.AiohttpSession:
    """A session on our own credentials. It keeps 401s from kopf, which would end the operator over a passing one."""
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
        middlewares=[authenticate],
        proxy=configuration.proxy,
    )
    return kopf.AiohttpSession(server=configuration.host, aiohttp_session=session)
