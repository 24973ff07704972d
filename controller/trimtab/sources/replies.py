"""Why a metric cannot be read, and the one way in which a reply is taken in and decoded: within limits."""

import errno
import socket
import ssl
from collections.abc import AsyncIterator
from typing import TypeVar

import aiohttp
import msgspec

from trimtab.concurrency.budgets import give_way, hold
from trimtab.decide.observation import Failure

T = TypeVar("T")
# What decoding a server's bytes can raise.
UNDECODABLE = (msgspec.DecodeError, ValueError, RecursionError)
# docs/reference/limits.md lists these. Each keeps the slowest decoding that it allows to some tens of milliseconds.
MAX_REPLY_BYTES = 4 * 2**20
# For a protocol whose replies are a few numbers.
MAX_SHORT_REPLY_BYTES = 64 * 2**10
MOST_JSON_VALUES = 250_000
MOST_SERIES = 20_000
_CHUNK_BYTES = 64 * 2**10
# About what a series takes once it is decoded, besides its text.
_DECODED_ITEM_BYTES = 512


class ReadError(Exception):
    """A metric cannot be read. The message says why, and what to do."""

    @property
    def failure(self) -> Failure:
        return Failure(str(self))


class NoAnswerError(ReadError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"no answer within {seconds:g} s")


class RefusedError(ReadError):
    """Nothing listens on the port."""


class ReplyTooLargeError(ReadError):
    def __init__(self, limit: int, unit: str = "") -> None:
        size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
        super().__init__(f"the reply has more than {limit:,} {unit}" if unit else f"the reply is larger than {size}")


def network_fault(error: BaseException) -> ReadError:
    """In our own words, since a library's may quote a login. It goes by the socket's error, which libraries wrap."""
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case ssl.SSLCertVerificationError(verify_message=why):
                return ReadError(f"the server's certificate is not trusted ({why}); check tls.ca and the host name")
            case ssl.SSLError(reason=str(code)):
                # OpenSSL's own code, such as TLSV13_ALERT_CERTIFICATE_REQUIRED.
                why = code.lower().replace("_", " ")
                return ReadError(
                    f"the TLS handshake failed ({why}); check the scheme, the port, and any client certificate"
                )
            case socket.gaierror():
                return ReadError("cannot connect: the host name does not resolve")
            case OSError(errno=errno.ECONNREFUSED):
                return RefusedError("cannot connect: the connection was refused")
            case OSError(errno=errno.EHOSTUNREACH | errno.ENETUNREACH):
                return ReadError("cannot connect: the server cannot be reached")
        cause = cause.__cause__ or cause.__context__
    return ReadError(
        "the connection broke, or was never made; if that lasts, check the port, and whether TLS, a client"
        " certificate or a login is needed"
    )


async def chunks_of(response: aiohttp.ClientResponse, limit: int = MAX_REPLY_BYTES) -> AsyncIterator[bytes]:
    size = 0
    async for received in response.content.iter_any():
        if (size := size + len(received)) > limit:
            raise ReplyTooLargeError(limit)
        for start in range(0, len(received), _CHUNK_BYTES):
            await give_way()
            yield received[start : start + _CHUNK_BYTES]


async def body_of(response: aiohttp.ClientResponse, limit: int = MAX_REPLY_BYTES) -> bytearray:
    body = bytearray()
    async for chunk in chunks_of(response, limit):
        body += chunk
        await hold(len(chunk))
    return body


def decode(text: bytes | bytearray | msgspec.Raw, shape: type[T], malformed: str, *, strict: bool = True) -> T:
    """What a shape leaves out or keeps as `Raw` costs little. Numbers cost most, so a long reply's should stay raw."""
    if len(text) > MOST_JSON_VALUES and not isinstance(text, msgspec.Raw) and text.count(b",") > MOST_JSON_VALUES:
        raise ReplyTooLargeError(MOST_JSON_VALUES, "values")
    try:
        return msgspec.json.decode(text, type=shape, strict=strict)
    except UNDECODABLE:
        raise ReadError(malformed) from None


async def decode_each(array: msgspec.Raw, shape: type[T], malformed: str, unit: str) -> list[T]:
    """The items of an array in a reply that `decode` has taken."""
    await give_way()
    items = decode(array, list[msgspec.Raw], malformed)
    if len(items) > MOST_SERIES:
        raise ReplyTooLargeError(MOST_SERIES, unit)
    await hold(_DECODED_ITEM_BYTES * len(items))
    decoded = []
    for item in items:
        if len(item) > MAX_SHORT_REPLY_BYTES:
            raise ReadError(f"one of the reply's {unit} is larger than {MAX_SHORT_REPLY_BYTES // 2**10} KiB")
        await give_way()
        decoded.append(decode(item, shape, malformed))
    return decoded
