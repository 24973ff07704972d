"""One number from a database."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from aiohappyeyeballs import start_connection

from trimtab.api.connection import Tls
from trimtab.api.kinds.sql import Engine, SQLMetric, SQLSource
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.kinds.sql.connection_string import ConnectionStringError, DatabaseAddress, parse
from trimtab.sources.kinds.sql.mysql import MySQLDriver
from trimtab.sources.kinds.sql.pool import ConnectionPool, DatabaseConnection, GoneError
from trimtab.sources.kinds.sql.postgresql import PostgreSQLDriver
from trimtab.sources.kinds.sql.session import CappedSocket, CappedTlsSocket, DatabaseSession, Driver, NoTlsError
from trimtab.sources.languages import parsed_once
from trimtab.sources.languages.sql import QueryError, Statement, check_query
from trimtab.sources.logins.azure import database_login
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import ReadError, network_fault

_ENGINES: dict[str, tuple[Callable[[DatabaseSession], Driver], int]] = {
    "PostgreSQL": (PostgreSQLDriver, 5432),
    "MySQL": (MySQLDriver, 3306),
}


class Database:
    def __init__(self, source: SQLSource, setup: Setup) -> None:
        self._source, self._milliseconds, self._dial_at = source, setup.servers_milliseconds, setup.dial_at
        self._address = _address(source, setup)
        self._tls = _tls_context(self._address, source.tls or Tls(), setup)
        self._tls_offered = True
        self._pool = ConnectionPool((self._address.host, self._address.port), setup.concurrency)
        self._login = source.azure_identity and database_login(source.azure_identity, source.host or "", setup)

    async def close(self) -> None:
        self._pool.close()

    async def check(self) -> None:
        """On a new connection, since a kept one proves neither the address nor the login."""
        await self._select_afresh(check_query("SELECT 1", self._source.engine), reuse=False)

    async def read(self, metric: SQLMetric) -> float:
        source = self._source
        statement = await parsed_once(metric, check_query, metric.query, source.engine, source.allowed_functions or ())
        reuse = not source.allowed_functions or await parsed_once(metric, _only_computes, metric.query, source.engine)
        value = await self._select(statement, reuse=reuse)
        if value is None and metric.when_empty == "Fail":
            raise ReadError("the query gives NULL or no row; set whenEmpty: Zero if that means no load")
        try:
            return 0.0 if value is None else float(value)
        except ValueError:
            raise ReadError("the query's value is not a number") from None

    async def _select(self, statement: Statement, *, reuse: bool) -> str | None:
        while reuse and (connection := self._pool.take()):
            with suppress(GoneError):
                return await self._pool.select(connection, statement, reuse=True)
        return await self._select_afresh(statement, reuse=reuse)

    async def _select_afresh(self, statement: Statement, *, reuse: bool) -> str | None:
        # The new connection takes its place, so that the source never has more than it may use at once.
        if idle := self._pool.take():
            idle.close()
        if self._tls_offered:
            try:
                return await self._over(self._tls, statement, reuse)
            except NoTlsError:
                if self._address.tls != "IfOffered":
                    raise
        # A server may count a connection that ends before its login against us, so ask again only after a failure.
        self._tls_offered = True
        value = await self._over(None, statement, reuse)
        self._tls_offered = False
        return value

    async def _over(self, tls: ssl.SSLContext | None, statement: Statement, reuse: bool) -> str | None:
        loop, address = asyncio.get_running_loop(), self._address
        if self._login:
            address = replace(address, password=await self._login.token())
        try:
            host = await self._dial_at(address.host or "", address.port or 0)
            dialled = await start_connection(
                await loop.getaddrinfo(host, address.port, type=socket.SOCK_STREAM), happy_eyeballs_delay=0.25
            )
            dialled.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError as error:
            raise network_fault(error) from None
        connection = DatabaseConnection(dialled, partial(self._driver_on, address, tls))
        return await self._pool.select(connection, statement, reuse=reuse)

    def _driver_on(self, address: DatabaseAddress, tls: ssl.SSLContext | None, dialled: socket.socket) -> Driver:
        log_in, _ = _ENGINES[self._source.engine]
        capped = CappedSocket(fileno=dialled.detach())
        capped.setblocking(True)
        try:
            return log_in(DatabaseSession(capped, address, tls, self._milliseconds))
        except BaseException:
            capped.close()
            raise


connect = Database


def _only_computes(query: str, engine: Engine) -> bool:
    """Another function may leave things in a session that no reset clears, such as a link to a second server."""
    try:
        check_query(query, engine)
    except QueryError:
        return False
    return True


def _address(source: SQLSource, setup: Setup) -> DatabaseAddress:
    key = source.connection_string
    try:
        given = parse(setup.text(key), source.engine) if key else DatabaseAddress()
    except ConnectionStringError as error:
        raise SecretError(f"{key} {error}") from None
    host, user = source.host or given.host, source.username or given.user
    if not (host and user):
        raise SecretError(f"{key} names no {'user; set username' if host else 'host; set host'}")
    return replace(
        given,
        host=setup.host(host),
        port=source.port or given.port or _ENGINES[source.engine][1],
        database=source.database or given.database,
        user=user,
        password=setup.text(source.password) if source.password else given.password,
        tls="VerifyHost" if (source.tls or source.azure_identity) and given.tls != "VerifyAuthority" else given.tls,
    )


def _tls_context(address: DatabaseAddress, tls: Tls, setup: Setup) -> ssl.SSLContext | None:
    if address.tls == "Off":
        return None
    if address.tls != "IfOffered":
        # Anyone can get a certificate from a public authority, so only a private one stands in for the name.
        check_hostname = address.tls == "VerifyHost" or not tls.ca or bool(tls.keep_system_authorities)
        return ssl_context(tls, setup, check_hostname=check_hostname, sslsocket_class=CappedTlsSocket)
    # No worse than the plain connection that the source would also accept.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode, context.sslsocket_class = False, ssl.CERT_NONE, CappedTlsSocket
    return context
