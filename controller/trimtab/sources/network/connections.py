"""What client libraries leave to us: TLS, dialling again, and closing in time."""

import asyncio
import base64
import os
import re
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from trimtab.api.connection import Tls
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.replies import ReadError

T = TypeVar("T")
_CLOSING_SECONDS = 1
# Loading certificates and signing with a key both hold the loop. The key's limit is in bytes of PEM.
_MOST_CERTIFICATES, _LONGEST_KEY = 250, 6600
# So does deriving the key that decrypts one. OpenSSL writes 2,048 rounds, and Java 10,000.
_MOST_ROUNDS = 100_000
_PRIVATE_KEY = re.compile(rb"(ENCRYPTED )?PRIVATE KEY-----((?:[^-]++|-(?!-))*+)")
_SEQUENCE, _INTEGER, _SCRYPT = 0x30, 0x02, bytes.fromhex("2b06010401da47040b")
_contexts: WeakValueDictionary[Hashable, ssl.SSLContext] = WeakValueDictionary()


class _Context(ssl.SSLContext):
    server_name: str | None = None

    def wrap_bio(self, *args: Any, **options: Any) -> ssl.SSLObject:
        if self.server_name:
            options["server_hostname"] = self.server_name
        return super().wrap_bio(*args, **options)


def ssl_context(tls: Tls, setup: Setup, server_name: str | None = None, **attributes: Hashable) -> ssl.SSLContext:
    """Equal ones are shared, since the system's authorities take 30 ms and a megabyte. So set no attribute later.

    With `server_name`, the certificate must be for that, although the library is given an IP address to dial.
    """
    attributes["server_name"] = server_name
    if tls.insecure_skip_verify:
        attributes |= {"check_hostname": False, "verify_mode": ssl.CERT_NONE}
    pems = [setup.secrets[each] if each else b"" for each in (tls.ca, tls.cert, tls.key)]
    pems.append(setup.line(tls.key_password) if tls.key_password else b"")
    identity = (*pems, tls.keep_system_authorities, *attributes.items())
    context = _contexts.get(identity) or _contexts.setdefault(identity, _new_context(tls, *pems))
    for name, value in attributes.items():
        setattr(context, name, value)
    return context


def _new_context(tls: Tls, ca: bytes, cert: bytes, key: bytes, password: bytes) -> ssl.SSLContext:
    if (ca + cert + key).count(b"-----BEGIN") > _MOST_CERTIFICATES:
        raise SecretError(f"tls has more than {_MOST_CERTIFICATES} certificates")
    for is_encrypted, body in _PRIVATE_KEY.findall(cert + b"\n" + key):
        if len(body) > _LONGEST_KEY:
            raise SecretError(f"{tls.key} has more than 8,192 bits")
        if is_encrypted and body.strip() and not _is_cheap_to_decrypt(body):
            raise SecretError(f"{tls.key} must be encrypted with at most {_MOST_ROUNDS:,} rounds, and not with scrypt")
    # Not create_default_context, which since Python 3.13 refuses older authorities that kubectl accepts.
    context = _Context(ssl.PROTOCOL_TLS_CLIENT)
    # As Go does, trust whatever the bundle holds, root or not.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if (not ca or tls.keep_system_authorities) and not tls.insecure_skip_verify:
        context.load_default_certs()
    if ca:
        try:
            # A bundle's comments may be in any encoding, and OpenSSL skips them.
            context.load_verify_locations(cadata=ca.decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError):
            raise SecretError(f"{tls.ca} is not a PEM certificate") from None
    if cert:
        # Python loads a key only by path. This file is in memory, so it needs no disk and leaves nothing on one.
        with os.fdopen(os.memfd_create("client-certificate"), "wb", buffering=0) as file:
            file.write(cert + b"\n" + key)
            try:
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password=password)
            except (OSError, ValueError):
                its_key = f"key, encrypted with {tls.key_password}" if password else "unencrypted key"
                raise SecretError(f"{tls.cert} and {tls.key} are not a PEM certificate and its {its_key}") from None
    return context


def _is_cheap_to_decrypt(pem_body: bytes) -> bool:
    """Looks at each number in the DER of an encrypted PKCS #8 key. The libraries tell them only by doing the work."""
    try:
        der = base64.b64decode(b"".join(pem_body.split()), validate=True)
    except ValueError:
        return False
    while len(der) >= 2:
        tag, size, der = der[0], der[1], der[2:]
        if size >= 0x80:
            size, der = int.from_bytes(der[: size - 0x80]), der[size - 0x80 :]
        if tag != _SEQUENCE:
            content, der = der[:size], der[size:]
            # The other tags are those of bytes, of null and of an algorithm's name.
            if tag not in (_INTEGER, 4, 5, 6) or content == _SCRYPT:
                return False
            if tag == _INTEGER and int.from_bytes(content) > _MOST_ROUNDS:
                return False
    return True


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

    @property
    def is_open(self) -> bool:
        return self._open is not None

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
