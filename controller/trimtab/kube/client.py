"""Requests to the API server: each has a deadline, honours Retry-After, and survives a rotated token."""

import asyncio
import os
import ssl
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
import structlog
from kubernetes.aio import config
from kubernetes.aio.client import Configuration
from kubernetes.aio.config.incluster_config import SERVICE_TOKEN_FILENAME
from yaml import YAMLError

from trimtab.concurrency.budgets import hold
from trimtab.concurrency.fair_limit import FairLimit
from trimtab.kube.clock import Clock
from trimtab.kube.limits import without_deep_nesting
from trimtab.kube.transport import Transport

FIELD_MANAGER = "trimtab"
JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
METADATA_ONLY = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
DEFAULT_TIMEOUT = 10.0
MAX_REPLY_BYTES = 256 * 2**20
MOST_LOOKUPS_PER_KIND = 32
MOST_LOOKUPS_PER_NAMESPACE = 8
_MAX_MESSAGE = 400
_LONGEST_RETRY_AFTER = 300
_SILENCE_THAT_IS_AN_OUTAGE = 15
log = structlog.get_logger()


class LoginError(Exception):
    pass


@dataclass(frozen=True)
class Login:
    """In-cluster configuration, else the kubeconfig. Naming a file or a context means the kubeconfig."""

    kubeconfig: str | None = None
    context: str | None = None

    async def load(self, configuration: Configuration) -> str:
        """Fill in, or refresh, the address and credentials. Returns our own namespace."""
        token = Path(SERVICE_TOKEN_FILENAME)
        path = self.kubeconfig or os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
        in_cluster = "KUBERNETES_SERVICE_HOST" in os.environ and token.exists()  # noqa: ASYNC240
        try:
            if in_cluster and not (self.kubeconfig or self.context):
                config.load_incluster_config(configuration)
                return token.with_name("namespace").read_text(encoding="utf-8").strip()
            loader = await config.load_kube_config(path, self.context, configuration, persist_config=False)
        except (config.ConfigException, OSError, YAMLError, TypeError, AttributeError, ValueError) as error:
            source = "the pod's service account" if in_cluster else f"the kubeconfig {path}"
            # The other errors may quote the file, which holds credentials.
            cause = error if isinstance(error, config.ConfigException | OSError) else "it is not a valid kubeconfig"
            raise LoginError(f"cannot log in with {source}: {cause}") from None
        server = urlsplit(configuration.host)
        if not configuration.proxy and not proxy_bypass(server.netloc):
            configuration.proxy = getproxies().get(server.scheme)
        return str(loader.current_context["context"].get("namespace") or "default")


class ApiError(Exception):
    """A request failed. `status` is 0 when no reply came."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}: {message}" if status else message)
        self.status = status

    @property
    def refused(self) -> bool:
        """Whether the request is known to have had no effect."""
        return 400 <= self.status < 500


class ApiReplyTooLargeError(ApiError):
    pass


class WriteWithheldError(ApiError):
    """We did not send the write, because what it was decided on no longer holds. To a caller it is like a conflict."""

    def __init__(self, awaits: str) -> None:
        super().__init__(409, f"not sent: it is waiting for {awaits}")
        self.awaits = awaits


# Called just before each try of a write, however long that has waited. It may raise WriteWithheldError.
Guard = Callable[[], None]


def unguarded() -> None:
    pass


class _Status(msgspec.Struct):
    message: str


def segment(text: str) -> str:
    """Users' text as one segment of a path."""
    return quote(text, safe="")


class Client:
    def __init__(self, configuration: Configuration, login: Login, namespace: str) -> None:
        self.configuration = configuration
        self.namespace = namespace
        # The Lease under which this process writes, as namespace/name.
        self.lease: str | None = None
        # For every write that brings no guard of its own.
        self.guard: Guard = unguarded
        # How often the cluster has been seen to go back in time, and who is told when it does.
        self.restores = 0
        self.restore_listeners: list[Callable[[], None]] = []
        self._watch_deadlines: set[asyncio.Timeout] = set()
        self.clock = Clock()
        # By method and status code.
        self.requests: Counter[tuple[str, int]] = Counter()
        self._login = login
        self.transport = Transport(configuration)
        self._not_before: dict[str, float] = {}
        self._lookups: dict[str, FairLimit] = defaultdict(
            lambda: FairLimit(MOST_LOOKUPS_PER_KIND, MOST_LOOKUPS_PER_NAMESPACE)
        )
        self._logged_in_at = self._clock_set_at = self._answered_at = self._answering_since = float("-inf")

    @classmethod
    async def connect(cls, login: Login) -> Self:
        configuration = Configuration()
        namespace = await login.load(configuration)
        return cls(configuration, login, namespace)

    async def close(self) -> None:
        await self.transport.close()

    def answering_for(self) -> float:
        """For how many seconds the API server has been answering without a long silence."""
        now = time.monotonic()
        return now - self._answering_since if now - self._answered_at < _SILENCE_THAT_IS_AN_OUTAGE else 0.0

    def note_restore(self) -> None:
        """A version has gone backwards, as when etcd is restored. A watch would wait in silence for the old one."""
        log.warning("the cluster has gone back in time, as after a restore; listing everything again")
        self.restores += 1
        for deadline in self._watch_deadlines:
            if not deadline.expired():
                deadline.reschedule(0)
        for listener in self.restore_listeners:
            listener()

    async def get(self, path: str) -> Any:
        return self.decode(await self.request("GET", path))

    async def look_up(
        self, kind: str, namespace: str, path: str, *, accept: str = JSON, patience: float = 30
    ) -> bytes | bytearray:
        """A read that a whole fleet may need at one moment. Unqueued, each would open a connection of its own.

        Each kind has its own queue, in which namespaces take turns, so that one which hangs delays no other.
        """
        async with self.turn_to_read(self._lookups[kind].slot(namespace), patience, kind):
            return await self.request("GET", path, accept=accept)

    @asynccontextmanager
    async def turn_to_read(
        self, queue: AbstractAsyncContextManager[object], patience: float, what: str
    ) -> AsyncIterator[None]:
        """A place in `queue`. The patience covers both the wait and the read."""
        try:
            async with asyncio.timeout(patience), queue:
                yield
        except TimeoutError:
            self.requests["GET", 0] += 1
            raise ApiError(0, f"the server is too slow to answer all our requests for {what}") from None

    @staticmethod
    def decode(reply: bytes | bytearray) -> Any:
        try:
            return msgspec.json.decode(reply)
        except msgspec.DecodeError:
            raise ApiError(0, "the reply is not JSON") from None

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        accept: str = JSON,
        timeout: float = DEFAULT_TIMEOUT,
        aggregated: bool = False,
        guard: Guard | None = None,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> bytes | bytearray:
        """The reply's body. `aggregated` marks an API that another server answers, with a clock of its own."""
        reply, guard = bytearray(), unguarded if method == "GET" else guard or self.guard
        async with self._exchange(method, path, query, body, accept, timeout, aggregated, guard) as response:
            async for chunk in response.content.iter_any():
                reply += chunk
                if len(reply) > max_bytes:
                    raise ApiReplyTooLargeError(0, f"the reply is larger than {max_bytes // 2**20} MiB")
                await hold(len(chunk))
        return reply if aggregated else await without_deep_nesting(reply)

    def watch(
        self, path: str, query: Mapping[str, str], accept: str, timeout: float
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """Read it with `watch_events`. It fails at once after a restore."""
        return self._exchange("GET", path, {"watch": "true", **query}, None, accept, timeout, False, unguarded)

    @asynccontextmanager
    async def _exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        body: object,
        accept: str,
        timeout: float,
        aggregated: bool,
        guard: Guard,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, whose body must be read before the deadline."""
        deadline, timer = time.monotonic() + timeout, asyncio.timeout(timeout)
        try:
            async with timer:
                if query and "watch" in query:
                    self._watch_deadlines.add(timer)
                response = await self._send_until_accepted(
                    method, path, query, body, accept, deadline, aggregated, guard
                )
                async with response:
                    if response.status >= 300:
                        raise await _error_of(response)
                    yield response
        except TimeoutError:
            self.requests[method, 0] += 1
            raise ApiError(0, f"no answer within {timeout:g} s") from None
        except (aiohttp.ClientError, OSError) as error:
            self.requests[method, 0] += 1
            raise ApiError(0, f"the connection to the API server failed ({_cause_of(error)})") from None
        finally:
            self._watch_deadlines.discard(timer)

    async def refresh_credentials(self) -> None:
        if time.monotonic() - self._logged_in_at > 1:
            self._logged_in_at = time.monotonic()
            with suppress(LoginError):  # the file may be in the middle of its rotation
                await self._login.load(self.configuration)

    async def _send_until_accepted(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        body: object,
        accept: str,
        deadline: float,
        aggregated: bool,
        guard: Guard,
    ) -> aiohttp.ClientResponse:
        parameters = {**(query or {}), **({} if method == "GET" else {"fieldManager": FIELD_MANAGER})}
        headers = {"Accept": accept, "Content-Type": MERGE_PATCH if method == "PATCH" else JSON}
        may_log_in_again = True
        while True:
            await self._wait_as_asked(path, deadline)
            authorization = await self.transport.authorization()
            guard()
            sent = time.monotonic()
            response = await self.transport.send(method, path, parameters, headers | authorization, body)
            self.requests[method, response.status] += 1
            if response.status < 300 and not aggregated:
                self._note_answer(response, sent)

            retry_after = response.headers.get("Retry-After", "")
            if response.status == 429 or (response.status >= 500 and retry_after.isdecimal()):
                self._hold_back(path, int(retry_after) if retry_after.isdecimal() else 1)
            if response.status == 401 and may_log_in_again:
                may_log_in_again = False
                await self.refresh_credentials()
            # An eviction gets a 429 for as long as a disruption budget forbids it.
            elif response.status != 429 or path.endswith("/eviction"):
                return response
            response.release()

    def _hold_back(self, path: str, seconds: int) -> None:
        now = time.monotonic()
        self._not_before = {held: until for held, until in self._not_before.items() if until > now}
        self._not_before[path] = now + min(max(seconds, 1), _LONGEST_RETRY_AFTER)

    async def _wait_as_asked(self, path: str, deadline: float) -> None:
        not_before = self._not_before.get(path, 0.0)
        if not_before >= deadline:
            raise ApiError(429, "the server is overloaded, and asked us to wait")
        if not_before > time.monotonic():
            await asyncio.sleep(not_before - time.monotonic())

    def _note_answer(self, response: aiohttp.ClientResponse, sent: float) -> None:
        now = time.monotonic()
        if now - self._answered_at >= _SILENCE_THAT_IS_AN_OUTAGE:
            self._answering_since = now
        self._answered_at = now
        if now - self._clock_set_at > 1 and "Date" in response.headers:
            self._clock_set_at = now
            self.clock.observe(parsedate_to_datetime(response.headers["Date"]).timestamp(), sent, now)


async def watch_events(stream: aiohttp.StreamReader) -> AsyncIterator[bytes | bytearray]:
    unfinished = b""
    async for chunk in stream.iter_any():
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in lines:
            yield await without_deep_nesting(line)


def _cause_of(error: Exception) -> str:
    """Never the error's own text, which may quote a proxy's URL with its password."""
    cause = error.__cause__ or error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {cause.verify_message}"
    if isinstance(cause, ssl.SSLError):
        return f"TLS: {cause.reason}"
    return (cause.strerror if isinstance(cause, OSError) else None) or type(error).__name__


async def _error_of(response: aiohttp.ClientResponse) -> ApiError:
    try:
        message = msgspec.json.decode(await response.content.read(2**16), type=_Status).message
    except (msgspec.DecodeError, UnicodeDecodeError):
        message = response.reason or "error"
    return ApiError(response.status, " ".join(message.split())[:_MAX_MESSAGE])
