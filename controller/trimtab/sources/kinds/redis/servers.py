"""Connections to single Redis servers, and the rule for which of them a login may go to."""

import asyncio
import socket
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any, NamedTuple, Self

from redis import asyncio as client
from redis import exceptions

from trimtab.api.connection import SecretKey
from trimtab.sources.interface import Setup
from trimtab.sources.replies import ReadError

Command = tuple[str | bytes | int | float, ...]


class Address(NamedTuple):
    host: str
    port: int
    # What the host resolved to when it was allowed. The connection goes there, whatever the name says later.
    ip: str | None = None

    @classmethod
    def parse(cls, text: str, setup: Setup) -> Self:
        host, _, port = text.rpartition(":")
        return cls(setup.host(host.strip("[]")), int(port))


class _Connection(client.Connection):
    """The library's own TLS takes a client certificate only from a file."""

    def __init__(self, *, context: ssl.SSLContext | None, server_name: str, **options: Any) -> None:
        super().__init__(**options)
        self._tls = {"ssl": context, "server_hostname": server_name} if context else {}

    def _connection_arguments(self) -> Mapping[str, Any]:
        return {**super()._connection_arguments(), **self._tls}


class Servers:
    """Servers that share a login."""

    def __init__(
        self,
        username: SecretKey | None,
        password: SecretKey | None,
        database: int,
        context: ssl.SSLContext | None,
        setup: Setup,
    ) -> None:
        self._pools: dict[Address, client.ConnectionPool] = {}
        self._guard = setup.guard
        self._options: dict[str, Any] = {
            "connection_class": _Connection,
            "db": database,
            "username": setup.text(username) if username else None,
            "password": setup.text(password) if password else None,
            "context": context,
            # Every server speaks it, and it has no push message that could send the client to another address.
            "protocol": 2,
            # Or else each connection starts with a command that the login may not run.
            "driver_info": None,
            "socket_timeout": None,
            "socket_connect_timeout": None,
            # Celery's surveys run beside the readers.
            "max_connections": 2 * setup.concurrency,
        }

    async def close(self) -> None:
        await asyncio.gather(*(pool.aclose() for pool in self._pools.values()))

    async def send(self, address: Address, commands: Sequence[Command]) -> list[Any]:
        """The raw replies, in one round trip. A refusal is a ResponseError in its command's place."""
        if self._guard:
            address = address._replace(ip=(await self._guard.ips_of(*address))[0])
        if address not in self._pools:
            place: dict[str, Any] = {
                "host": address.ip or address.host,
                "port": address.port,
                "server_name": address.host,
            }
            self._pools[address] = client.ConnectionPool(**place, **self._options)
        pool = self._pools[address]
        connection = await pool.get_connection()  # type: ignore[no-untyped-call]
        try:
            await connection.send_packed_command(connection.pack_commands(commands))
            replies = []
            for _ in commands:
                try:
                    replies.append(await connection.read_response())
                except exceptions.ResponseError as refusal:
                    replies.append(refusal)
            return replies
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        finally:
            await pool.release(connection)


class AllowedHosts:
    """A server that names another must not be able to send the login, or the controller, just anywhere."""

    def __init__(self, listed: Sequence[Address], allowed: Sequence[str], setup: Setup) -> None:
        self._listed = {address.host for address in listed}
        self._names = {host.lower() for host in self._listed}
        self._suffixes = tuple(each[1:].lower() for each in allowed if each.startswith("*."))
        self._networks: list[IPv4Network | IPv6Network] = []
        self._setup = setup
        for each in allowed:
            try:
                self._networks.append(ip_network(each, strict=False))
            except ValueError:
                self._names.add(setup.host(each).lower())

    async def admit(self, host: str, port: int) -> Address:
        host = self._setup.host(host.strip("[]"))
        if host.lower() in self._names or host.lower().rstrip(".").endswith(self._suffixes):
            return Address(host, port)
        ips = await _resolve(host)
        ip = next((each for each in ips if any(ip_address(each) in network for network in self._networks)), None)
        if ip is None:
            # A headless Service's name resolves to all of its pods.
            listed = {each for name in self._listed for each in await _resolve(name)}
            ip = next((each for each in ips if each in listed), None)
        if ip is None:
            where = ips[0] if ips else "a name that does not resolve"
            raise ReadError(f"the data is said to be at {where}, which is not in the source's allowedHosts")
        return Address(host, port, ip)


async def _resolve(host: str) -> list[str]:
    with suppress(OSError, ValueError):
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return [str(entry[4][0]) for entry in found]
    return []
