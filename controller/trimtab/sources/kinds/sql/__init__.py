"""One number from a database. Each query has a connection of its own, so none can leave anything for the next."""

import asyncio
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from aiohappyeyeballs import start_connection

from trimtab.api.connection import Tls
from trimtab.api.kinds.sql import SQLMetric, SQLSource
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.kinds.sql import mysql, postgresql
from trimtab.sources.kinds.sql.connection_string import ConnectionStringError, DatabaseAddress, parse
from trimtab.sources.kinds.sql.session import CappedSocket, CappedTlsSocket, DatabaseSession, NoTlsError, Select
from trimtab.sources.languages import parsed_once
from trimtab.sources.languages.sql import Statement, check_query
from trimtab.sources.logins.azure import database_login
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import ReadError, network_fault

_ENGINES: dict[str, tuple[Select, int]] = {"PostgreSQL": (postgresql.select, 5432), "MySQL": (mysql.select, 3306)}
# Of our own deadline. The server gives up first, so that its reason reaches the status.
_SERVERS_SHARE = 0.8


class Database:
    def __init__(self, source: SQLSource, setup: Setup) -> None:
        self._source, self._timeout, self._dial_at = source, setup.timeout, setup.dial_at
        self._address = _address(source, setup)
        self._tls = _tls_context(self._address, source.tls or Tls(), setup)
        self._tls_offered = True
        self._login = source.azure_identity and database_login(source.azure_identity, source.host or "", setup)
        # Its own threads, so that a slow database holds up no other.
        self._threads = ThreadPoolExecutor(setup.concurrency, "sql")

    async def close(self) -> None:
        self._threads.shutdown(wait=False)

    async def check(self) -> None:
        await self._select(check_query("SELECT 1", self._source.engine))

    async def read(self, metric: SQLMetric) -> float:
        source = self._source
        value = await self._select(
            await parsed_once(metric, check_query, metric.query, source.engine, source.allowed_functions or ())
        )
        if value is None and metric.when_empty == "Fail":
            raise ReadError("the query gives NULL or no row; set whenEmpty: Zero if that means no load")
        try:
            return 0.0 if value is None else float(value)
        except ValueError:
            raise ReadError("the query's value is not a number") from None

    async def _select(self, statement: Statement) -> str | None:
        if self._tls_offered:
            try:
                return await self._over(self._tls, statement)
            except NoTlsError:
                if self._address.tls != "IfOffered":
                    raise
        # A server may count a connection that ends before its login against us, so ask again only after a failure.
        self._tls_offered = True
        value = await self._over(None, statement)
        self._tls_offered = False
        return value

    async def _over(self, tls: ssl.SSLContext | None, statement: Statement) -> str | None:
        loop, address = asyncio.get_running_loop(), self._address
        if self._login:
            address = replace(address, password=await self._login.token())
        try:
            host = await self._dial_at(address.host or "", address.port or 0)
            dialled = await start_connection(
                await loop.getaddrinfo(host, address.port, type=socket.SOCK_STREAM), happy_eyeballs_delay=0.25
            )
            with dialled:
                dialled.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                try:
                    return await loop.run_in_executor(self._threads, self._run, dialled.dup(), address, tls, statement)
                finally:
                    # If we were cancelled, this is what ends the thread's wait.
                    with suppress(OSError):
                        dialled.shutdown(socket.SHUT_RDWR)
        except OSError as error:
            raise network_fault(error) from None

    def _run(
        self, dialled: socket.socket, address: DatabaseAddress, tls: ssl.SSLContext | None, statement: Statement
    ) -> str | None:
        select, _ = _ENGINES[self._source.engine]
        with CappedSocket(fileno=dialled.detach()) as capped:
            capped.setblocking(True)
            return select(
                DatabaseSession(capped, address, tls, round(self._timeout * _SERVERS_SHARE * 1000)), statement
            )


connect = Database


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
