"""HTTP to the API server, with the address, certificates and token that the kubernetes library has loaded."""

import ssl
from collections.abc import Awaitable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from kubernetes.aio.client import Configuration
from kubernetes.aio.client.rest import RESTClientObject


class Transport:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.ssl_context: ssl.SSLContext = RESTClientObject(configuration).ssl_context
        # Trust what kubectl trusts: a bundle of intermediates alone, and authorities without key identifiers.
        self.ssl_context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        self.ssl_context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._session = self.new_session(timeout=aiohttp.ClientTimeout())

    def new_session(self, **options: Any) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            # Callers bound their own concurrency. A shared limit would let one hung API starve the Lease.
            connector=aiohttp.TCPConnector(limit=0, ssl=self.ssl_context),
            headers={"User-Agent": "trimtab", "Accept-Encoding": "identity"},
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self.configuration.proxy,
            **options,
        )

    async def authorization(self) -> dict[str, str]:
        """The header, if the login has a token. One that is about to expire is renewed first."""
        token = (await self.configuration.auth_settings()).get("BearerToken")
        return {"Authorization": str(token["value"])} if token and token["value"] else {}

    def send(
        self, method: str, path: str, query: Mapping[str, str], headers: Mapping[str, str], body: object
    ) -> Awaitable[aiohttp.ClientResponse]:
        return self._session.request(
            method,
            f"{self.configuration.host}{path}?{urlencode(query, quote_via=quote)}",
            headers=headers,
            data=None if body is None else msgspec.json.encode(body),
            server_hostname=self.configuration.tls_server_name or None,
        )

    async def close(self) -> None:
        await self._session.close()
