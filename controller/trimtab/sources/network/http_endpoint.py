"""Requests to a source over HTTP: verified, never redirected, bounded in size and time, failing in our own words."""

import asyncio
import base64
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from types import MappingProxyType
from typing import NamedTuple, Protocol, Self, TypeVar
from urllib.parse import quote, urlencode

import aiohttp
from pydantic import ValidationError
from yarl import URL

from trimtab.api.connection import BasicAuth, Header, HttpServer, SecretKey, Tls
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.network.paced_http import paced
from trimtab.sources.replies import MAX_REPLY_BYTES, NoAnswerError, ReadError, body_of, decode, network_fault

T = TypeVar("T")
# GET passes read-only proxies, and is sent again if an idle connection has died. Past this, proxies refuse the URL.
_LONGEST_QUERY_STRING = 4000
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_STATUS_ADVICE = {
    401: "the server refused the login; check the credentials and any tenant header",
    403: "the server denied access; check the credentials and any tenant header",
    404: "the server has no such path; check the url's path prefix",
    429: "the server is limiting our requests",
}


class HttpReply(NamedTuple):
    status: int
    body: bytearray
    headers: Mapping[str, str] = MappingProxyType({})

    @property
    def refusal(self) -> ReadError:
        return refusal(self.status)

    def decoded(self, shape: type[T], service: str) -> T:
        """The JSON of a reply that must be a success."""
        if self.status != 200:
            raise self.refusal
        return decode(self.body, shape, f"the reply is not that of {service}; check the url")


def refusal(status: int) -> ReadError:
    """What a status other than 200 means, for any server."""
    if 300 <= status < 400:
        return ReadError(f"HTTP {status}: redirects are not followed; set the url to the final address")
    return ReadError(f"HTTP {status}: {_STATUS_ADVICE.get(status, 'the server reported an error')}")


def header_value(key: SecretKey, setup: Setup) -> str:
    value = setup.line(key).strip().decode("latin-1")
    if not (value.isascii() and value.isprintable()):
        raise SecretError(f"{key} must be one line of printable ASCII")
    return value


def basic_authorization(login: BasicAuth, setup: Setup) -> str:
    username = setup.line(login.username)
    if b":" in username:
        raise SecretError(f"{login.username} has a colon, which a user name for basic authentication cannot")
    return basic(username, setup.line(login.password) if login.password else b"")


def basic(username: bytes, password: bytes) -> str:
    return "Basic " + base64.b64encode(username + b":" + password).decode()


def query_parameters(server: HttpServer, setup: Setup) -> list[tuple[str, str]]:
    def text(given: str | None, key: SecretKey | None) -> str:
        return header_value(key, setup) if key else given or ""

    parameters = server.query_parameters or ()
    return [(text(each.name, each.name_from), text(each.value, each.value_from)) for each in parameters]


class HttpLogin(Protocol):
    """A login whose headers change: a token that expires, or a signature."""

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        """For one request, within its deadline. The URL is encoded, and has its query."""


class HttpEndpoint:
    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        tls: Tls | None,
        setup: Setup,
        login: HttpLogin | None = None,
        query: Sequence[tuple[str, str]] = (),
        *,
        most_bytes: int = MAX_REPLY_BYTES,
        receive_buffer: int | None = None,
    ) -> None:
        """`query` is added to the URL of each request. With an empty `url`, each request gives a whole one.

        A small `receive_buffer` keeps many connections cheap, but would slow a large reply from far away.
        """
        self._url, self._timeout, self._login = (url and setup.url(url)).rstrip("/"), setup.timeout, login
        self._query, self._guard, self._most_bytes = _encode(query), setup.guard, most_bytes
        context = ssl_context(tls or Tls(), setup) if tls or url.startswith("https:") else True
        sockets = partial(_socket_with_buffer, receive_buffer) if receive_buffer else None
        connector = aiohttp.TCPConnector(
            limit=setup.concurrency, ssl=context, resolver=setup.guard, socket_factory=sockets
        )
        self._session = aiohttp.ClientSession(
            connector=paced(connector),
            read_bufsize=receive_buffer or 2**16,
            headers={"User-Agent": "trimtab", "Accept": "application/json", "Accept-Encoding": "identity"},
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(),
        )
        self._session.headers.update(headers)

    @classmethod
    def of(cls, server: HttpServer, setup: Setup, login: HttpLogin | None = None) -> Self:
        headers = {
            header.name: header_value(header.value_from, setup) if header.value_from else header.value or ""
            for header in server.headers or ()
        }
        if secret := server.secret_header:
            try:
                name = Header(name=header_value(secret.name, setup), value_from=secret.value).name
            except ValidationError:
                raise SecretError(f"{secret.name} is not the name of a header that a source may set") from None
            headers[name] = header_value(secret.value, setup)
        if server.bearer_token:
            headers["Authorization"] = f"Bearer {header_value(server.bearer_token, setup)}"
        if server.basic_auth:
            headers["Authorization"] = basic_authorization(server.basic_auth, setup)
        query = query_parameters(server, setup)
        return cls(server.url, headers, server.tls, setup, login, query)

    async def close(self) -> None:
        await self._session.close()

    async def ask(self, path: str, parameters: Mapping[str, str]) -> HttpReply:
        """`path` is already encoded. Parameters too long for a URL are posted as a form."""
        # yarl encodes many times faster, but leaves signs as they are that a signed URL must escape.
        form = URL.build(query=parameters).raw_query_string
        if len(form) > _LONGEST_QUERY_STRING or len(query := _encode(parameters)) > _LONGEST_QUERY_STRING:
            return await self.request("POST", path, form.encode(), _FORM)
        return await self.request("GET", f"{path}?{query}" if query else path)

    async def request(
        self, method: str, target: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> HttpReply:
        """`target` is a path and any query, already encoded."""
        async with self.stream(method, target, body, headers) as response:
            return HttpReply(response.status, await body_of(response, self._most_bytes), response.headers)

    @asynccontextmanager
    async def stream(
        self, method: str, target: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = self._url + target
        if self._query:
            url += ("&" if "?" in target else "?") + self._query
        try:
            async with asyncio.timeout(self._timeout):
                address = URL(url, encoded=True)
                if self._guard:
                    # aiohttp asks no resolver about a host that is written as an IP address.
                    await self._guard.ips_of(address.raw_host or "", address.port or 0)
                if self._login:
                    headers = {**(headers or {}), **await self._login.headers(method, url, body)}
                async with self._session.request(
                    method, address, data=body or None, headers=headers, allow_redirects=False
                ) as response:
                    yield response
        except TimeoutError:
            raise NoAnswerError(self._timeout) from None
        except aiohttp.ClientResponseError:
            raise ReadError("the reply is not HTTP; check the url's scheme and port") from None
        except (aiohttp.ClientError, OSError) as error:
            raise network_fault(error) from None
        except ValueError:
            raise ReadError("the url is not a valid address") from None


def _socket_with_buffer(size: int, address: aiohttp.AddrInfoType) -> socket.socket:
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
    return made


def _encode(parameters: Mapping[str, str] | Sequence[tuple[str, str]]) -> str:
    # A space as %20 and not +, which AWS's signatures read as a plus sign.
    return urlencode(parameters, quote_via=quote)
