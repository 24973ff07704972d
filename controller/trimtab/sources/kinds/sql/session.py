"""What the engines' blocking drivers are given: one socket, which we can cut and which takes only so much."""

import socket
import ssl
import threading
from typing import Any, NamedTuple, Protocol

from trimtab.sources.kinds.sql.connection_string import DatabaseAddress
from trimtab.sources.languages.sql import Statement
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError, ReplyTooLargeError


class DatabaseSession(NamedTuple):
    socket: socket.socket
    address: DatabaseAddress
    # None for no TLS.
    tls: ssl.SSLContext | None
    # When the server itself gives up on a statement.
    milliseconds: int


class Driver(Protocol):
    """It is made from a DatabaseSession, which logs in. Its methods block, and raise ReadError."""

    def begin(self) -> None:
        """Set the limits of one query."""

    def select(self, statement: Statement) -> str | None:
        """The start of the statement's one value as text, or None for NULL or no row."""

    def reset(self) -> None:
        """Undo whatever the query has done to the session."""

    def close(self) -> None:
        """It raises nothing."""


class NoTlsError(ReadError):
    def __init__(self) -> None:
        super().__init__("the server does not offer TLS, which tls or the connection string requires")


# A query has its thread to itself, whatever socket its driver has wrapped around ours.
_received = threading.local()


def count_bytes_afresh() -> None:
    _received.bytes = 0


class CappedSocket(socket.socket):
    def recv_into(self, *args: Any, **options: Any) -> int:
        count = super().recv_into(*args, **options)
        _received.bytes += count
        if _received.bytes > MAX_SHORT_REPLY_BYTES:
            raise ReplyTooLargeError(MAX_SHORT_REPLY_BYTES)
        return count


class CappedTlsSocket(CappedSocket, ssl.SSLSocket):
    pass


# What a server's error means, in our own words: its text may quote the rows or the login.
BAD_LOGIN = "the server refused the login; check the user, the password, and whether it requires TLS"
NO_DATABASE = "the database does not exist, or the user may not use it"
DENIED = "the user may not read what the query names; grant it SELECT"
NO_TABLE = "the query names a table that does not exist"
NO_COLUMN = "the query names a column that does not exist"
NO_FUNCTION = "the query uses a function or an operator that does not exist for those types"
SYNTAX = "the query has a syntax error"
SEVERAL_ROWS = "the query gives more than one row"
SEVERAL_COLUMNS = "the query gives more than one column"
WRITES = "the query may only read"
TOO_SLOW = "the query took too long, and the server ended it; check its indexes, and what locks its tables"
FULL = "the server has no connection to spare"
OTHER = "the server refused the query"
