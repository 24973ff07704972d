"""What the engines' blocking drivers are given: one socket, which we can cut and which takes only so much."""

import socket
import ssl
from collections.abc import Callable
from typing import Any, NamedTuple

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


# Logs in, and gives the start of the statement's one value as text, or None for NULL or no row.
Select = Callable[[DatabaseSession, Statement], str | None]


class NoTlsError(ReadError):
    def __init__(self) -> None:
        super().__init__("the server does not offer TLS, which tls or the connection string requires")


class CappedSocket(socket.socket):
    _received = 0

    def recv_into(self, *args: Any, **options: Any) -> int:
        count = super().recv_into(*args, **options)
        self._received += count
        if self._received > MAX_SHORT_REPLY_BYTES:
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
