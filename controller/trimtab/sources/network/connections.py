"""What client libraries leave to us: TLS, dialling again, and closing in time."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, Generic, TypeVar

from trimtab.api.connection import Tls
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.replies import ReadError

_CLOSING_SECONDS = 1


class _Context(ssl.SSLContext):
    server_name: str | None = None

    def wrap_bio(self, *args: Any, **options: Any) -> ssl.SSLObject:
        if self.server_name:
            options["server_hostname"] = self.server_name
        return super().wrap_bio(*args, **options)


def ssl_context(tls: Tls, setup: Setup, server_name: str | None = None) -> ssl.SSLContext:
    """With `server_name`, the certificate must be for that, although the library is given an IP address to dial."""
    # Not create_default_context, which since Python 3.13 refuses older authorities that kubectl accepts.
    context = _Context(ssl.PROTOCOL_TLS_CLIENT)
    context.server_name = server_name
    # As Go does, trust whatever the bundle holds, root or not.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if tls.ca is None or tls.keep_system_authorities:
        context.load_default_certs()
    if tls.ca:
        try:
            # A bundle's comments may be in any encoding, and OpenSSL skips them.
            context.load_verify_locations(cadata=setup.secrets[tls.ca].decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError):
            raise SecretError(f"{tls.ca} is not a PEM certificate") from None
    if tls.cert and tls.key:
        # Python loads a key only by path. This file is in memory, so it needs no disk and leaves nothing on one.
        with os.fdopen(os.memfd_create("client-certificate"), "wb", buffering=0) as file:
            file.write(setup.secrets[tls.cert] + b"\n" + setup.secrets[tls.key])
            try:
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password="")
            except OSError:
                raise SecretError(
                    f"{tls.cert} and {tls.key} are not a PEM certificate and its unencrypted key"
                ) from None
    return context


T = TypeVar("T")


class Closer:
    """Closes in the background: the other end may be gone or hung, and nothing depends on a clean goodbye."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, close: Callable[[], Awaitable[object]]) -> None:
        task = asyncio.create_task(self._close(close))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _close(self, close: Callable[[], Awaitable[object]]) -> None:
        with suppress(Exception):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await close()


class LazyConnection(Generic[T]):
    """One shared connection, dialled when it is needed."""

    def __init__(
        self,
        dial: Callable[[], Awaitable[T]],
        hang_up: Callable[[T], Awaitable[object]],
        is_alive: Callable[[T], bool] = lambda _: True,
    ) -> None:
        self._dial, self._hang_up, self._is_alive = dial, hang_up, is_alive
        self._open: T | None = None
        self._dialling = asyncio.Lock()
        self._closer = Closer()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[T]:
        """A ReadError means that the server answered. Anything else, a deadline included, ends the connection."""
        async with self._dialling:
            if self._open is not None and not self._is_alive(self._open):
                self._drop(self._open)
            if self._open is None:
                self._open = await self._dial()
            used = self._open
        try:
            yield used
        except ReadError:
            raise
        except BaseException:
            self._drop(used)
            raise

    async def close(self) -> None:
        if self._open is not None:
            self._drop(self._open)
        await self._closer.finish()

    def _drop(self, connection: T) -> None:
        if connection is self._open:
            self._open = None
            self._closer.start(lambda: self._hang_up(connection))
