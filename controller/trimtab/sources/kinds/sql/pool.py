"""A source's connections to its database. One is used again only after a query that ended well and left nothing."""

import asyncio
import socket
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from trimtab.sources.kinds.sql.session import Driver, count_bytes_afresh
from trimtab.sources.languages.sql import Statement
from trimtab.sources.replies import ReadError, network_fault

IDLE_SECONDS = 20
# So that a name which has moved to another server, or a password that has been revoked, is soon noticed.
LONGEST_LIFE = 60
# Each of a thousand namespaces may have a source for the same server, which has only so many connections.
MOST_IDLE_PER_SERVER = 8
_idle_by_server: Counter[object] = Counter()


class GoneError(Exception):
    """The server had closed a connection that was kept. The query was not sent."""


class DatabaseConnection:
    """It logs in at its first query. `log_in` is given a socket of its own, so that this one can always be cut."""

    def __init__(self, dialled: socket.socket, log_in: Callable[[socket.socket], Driver]) -> None:
        self._dialled, self._log_in = dialled, log_in
        self._driver: Driver | None = None
        self.ends_at = asyncio.get_running_loop().time() + LONGEST_LIFE
        self.is_clean = False

    def select(self, statement: Statement) -> str | None:
        """This blocks."""
        count_bytes_afresh()
        self.is_clean, was_kept = False, self._driver is not None
        driver = self._driver = self._driver or self._log_in(self._dialled.dup())
        try:
            driver.begin()
        except (ReadError, OSError):
            if was_kept:
                raise GoneError from None
            raise
        value = driver.select(statement)
        with suppress(ReadError, OSError):
            driver.reset()
            self.is_clean = True
        return value

    def cut(self) -> None:
        """Ends the wait of the thread that is using it."""
        with suppress(OSError):
            self._dialled.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Once no thread is using it. It says goodbye only if that needs no wait."""
        with self._dialled:
            self._dialled.setblocking(False)
            if self._driver:
                self._driver.close()
            self.cut()


class ConnectionPool:
    def __init__(self, server: object, size: int) -> None:
        self._server = server
        # Its own threads, so that a slow database holds up no other.
        self._threads = ThreadPoolExecutor(size, "sql")
        # Each with the timer that closes it.
        self._idle: dict[DatabaseConnection, asyncio.TimerHandle] = {}

    def take(self) -> DatabaseConnection | None:
        """The one that was used last, so that those which are not needed close."""
        return self._withdraw(next(reversed(self._idle))) if self._idle else None

    async def select(self, connection: DatabaseConnection, statement: Statement, *, reuse: bool) -> str | None:
        """The connection is then kept or closed."""
        loop = asyncio.get_running_loop()
        work = self._threads.submit(connection.select, statement)
        try:
            value = await asyncio.wrap_future(work)
        except BaseException as error:
            if not work.done():
                connection.cut()
            work.add_done_callback(lambda _: connection.close())
            if isinstance(error, OSError):
                raise network_fault(error) from None
            raise
        kept_for = min(IDLE_SECONDS, connection.ends_at - loop.time())
        has_room = _idle_by_server[self._server] < MOST_IDLE_PER_SERVER
        if reuse and connection.is_clean and kept_for > 0 and has_room:
            _idle_by_server[self._server] += 1
            self._idle[connection] = loop.call_later(kept_for, lambda: self._withdraw(connection).close())
        else:
            connection.close()
        return value

    def close(self) -> None:
        while connection := self.take():
            connection.close()
        self._threads.shutdown(wait=False)

    def _withdraw(self, connection: DatabaseConnection) -> DatabaseConnection:
        self._idle.pop(connection).cancel()
        _idle_by_server[self._server] -= 1
        if not _idle_by_server[self._server]:
            del _idle_by_server[self._server]
        return connection
