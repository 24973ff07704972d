"""Takes commands to the server that holds their keys: the only one, the Sentinels' primary, or a Cluster's node."""

import asyncio
import socket
import ssl
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any, NamedTuple, Protocol, Self, TypeVar, cast

from redis import asyncio as client
from redis import exceptions
from redis._parsers import _AsyncRESP2Parser
from redis.crc import key_slot
from yarl import URL

from trimtab.api.connection import SecretKey, Tls
from trimtab.api.kinds.redis import RedisSource, Sentinel
from trimtab.concurrency.memo import Memo
from trimtab.sources.interface import Setup
from trimtab.sources.network.connections import Closer, ssl_context
from trimtab.sources.network.limited_stream import LimitedStream
from trimtab.sources.replies import ReadError

T = TypeVar("T")
Command = tuple[str | bytes | int | float, ...]
_MOST_TRIES_PER_DEADLINE = 3
_MOST_REDIRECTS = 4
_UNUSED_POOL_SECONDS, _MOST_POOLS = 120, 1000
_PRIMARY_SECONDS = 0.5
_UNREACHABLE = (exceptions.ConnectionError, OSError)


class NodeAddress(NamedTuple):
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

    async def _connect(self) -> None:
        await super()._connect()  # type: ignore[no-untyped-call]
        assert self._reader
        self.stream = LimitedStream(self._reader)
        self._reader = cast(asyncio.StreamReader, self.stream)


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
        # Each with the time of its last use, oldest first.
        self._pools: dict[NodeAddress, tuple[client.ConnectionPool, float]] = {}
        self._closer, self._unused_seconds = Closer(), max(_UNUSED_POOL_SECONDS, 2 * setup.timeout)
        self._guard = setup.guard
        self._options: dict[str, Any] = {
            "connection_class": _Connection,
            # The parser of hiredis, where that is installed, would read past the limit on a reply.
            "parser_class": _AsyncRESP2Parser,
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
        await asyncio.gather(*(pool.aclose() for pool, _ in self._pools.values()), self._closer.finish())

    async def send(self, address: NodeAddress, commands: Sequence[Command]) -> list[Any]:
        """The raw replies, in one round trip. A refusal is a ResponseError in its command's place."""
        if self._guard:
            address = address._replace(ip=(await self._guard.ips_of(*address))[0])
        pool = self._pool_for(address)
        connection = await pool.get_connection()  # type: ignore[no-untyped-call]
        try:
            connection.stream.expect_reply()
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

    def _pool_for(self, address: NodeAddress) -> client.ConnectionPool:
        """Nodes come and go, so a pool that has not been used for a while is closed."""
        now = asyncio.get_running_loop().time()
        place: dict[str, Any] = {"host": address.ip or address.host, "port": address.port, "server_name": address.host}
        pool = (
            self._pools.pop(address)[0] if address in self._pools else client.ConnectionPool(**place, **self._options)
        )
        self._pools[address] = pool, now
        while (
            self._pools[oldest := next(iter(self._pools))][1] < now - self._unused_seconds
            or len(self._pools) > _MOST_POOLS
        ):
            self._closer.start(self._pools.pop(oldest)[0].aclose)
        return pool


class AllowedHosts:
    """A server that names another must not be able to send the login, or the controller, just anywhere."""

    def __init__(self, listed: Sequence[NodeAddress], allowed: Sequence[str], setup: Setup) -> None:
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

    async def admit(self, host: str, port: int) -> NodeAddress:
        host = self._setup.host(host.strip("[]"))
        if host.lower() in self._names or host.lower().rstrip(".").endswith(self._suffixes):
            return NodeAddress(host, port)
        ips = await _resolve(host)
        ip = next((each for each in ips if any(ip_address(each) in network for network in self._networks)), None)
        if ip is None:
            # A headless Service's name resolves to all of its pods.
            listed = {each for name in self._listed for each in await _resolve(name)}
            ip = next((each for each in ips if each in listed), None)
        if ip is None:
            where = ips[0] if ips else "a name that does not resolve"
            raise ReadError(f"the data is said to be at {where}, which is not in the source's allowedHosts")
        return NodeAddress(host, port, ip)


async def _resolve(host: str) -> list[str]:
    with suppress(OSError, ValueError):
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return [str(entry[4][0]) for entry in found]
    return []


class Topology(Protocol):
    database: int

    async def send(self, commands: Sequence[Command], beside: str | None = None) -> list[Any]:
        """As `Servers.send`. With `beside`, the commands have no key, and go to the server that holds that one."""

    async def close(self) -> None: ...


def topology_of(source: RedisSource, setup: Setup) -> Topology:
    if source.sentinel:
        return _Watched(source, source.sentinel, setup)
    return _Cluster(source, setup) if source.cluster else _Single(source, setup)


class _Single:
    def __init__(self, source: RedisSource, setup: Setup) -> None:
        url = URL(source.url or "")
        context = ssl_context(source.tls or Tls(), setup) if url.scheme == "rediss" else None
        self.database = int(url.name or 0)
        self._address = NodeAddress(setup.host(url.host or ""), url.port or 6379)
        self._servers = Servers(source.username, source.password, self.database, context, setup)

    async def send(self, commands: Sequence[Command], beside: str | None = None) -> list[Any]:
        return await self._servers.send(self._address, commands)

    async def close(self) -> None:
        await self._servers.close()


class _Seeds:
    """The addresses in the spec. One that fails or hangs goes to the back."""

    def __init__(self, addresses: Sequence[str], setup: Setup) -> None:
        self.addresses = [NodeAddress.parse(each, setup) for each in addresses]
        self.patience = setup.timeout / _MOST_TRIES_PER_DEADLINE

    async def ask_any(self, ask: Callable[[NodeAddress], Awaitable[T]]) -> T:
        failure: Exception
        for address in list(self.addresses):
            try:
                async with asyncio.timeout(self.patience if len(self.addresses) > 1 else None):
                    return await ask(address)
            except (ReadError, *_UNREACHABLE) as error:
                failure = error
                self.addresses.remove(address)
                self.addresses.append(address)
        raise failure


class _Watched:
    def __init__(self, source: RedisSource, sentinel: Sentinel, setup: Setup) -> None:
        context = ssl_context(source.tls, setup) if source.tls else None
        self.database, self._name = sentinel.database, sentinel.master_name
        self._seeds = _Seeds(sentinel.addresses, setup)
        self._allowed = AllowedHosts(self._seeds.addresses, source.allowed_hosts or (), setup)
        self._sentinels = Servers(sentinel.username, sentinel.password, 0, context, setup)
        self._servers = Servers(source.username, source.password, self.database, context, setup)
        # A former primary goes on answering, so a broken connection is not the only sign of a failover.
        self._primary: Memo[None, NodeAddress] = Memo(_PRIMARY_SECONDS)
        self._timeout = setup.timeout

    async def send(self, commands: Sequence[Command], beside: str | None = None) -> list[Any]:
        primary = await self._primary.get(None, self._find_primary)
        role, *replies = await self._servers.send(primary, [("ROLE",), *commands])
        if isinstance(role, list) and role[0] != b"master":
            raise ReadError("the server that the Sentinels name is not a primary; a failover may be under way")
        return replies

    async def close(self) -> None:
        await asyncio.gather(self._sentinels.close(), self._servers.close())

    async def _find_primary(self) -> NodeAddress:
        async with asyncio.timeout(self._timeout):
            return await self._seeds.ask_any(self._ask)

    async def _ask(self, sentinel: NodeAddress) -> NodeAddress:
        try:
            (reply,) = await self._sentinels.send(sentinel, [("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name)])
        except exceptions.AuthenticationError:
            raise ReadError("a Sentinel refused the login; check sentinel.username and sentinel.password") from None
        if reply is None:
            raise ReadError("the Sentinels watch no primary of that name; check sentinel.masterName")
        if not isinstance(reply, list):
            raise ReadError("the server would not name the primary; check that it is a Sentinel, and its ACL")
        return await self._allowed.admit(reply[0].decode(errors="replace"), int(reply[1]))


class _Cluster:
    """Learns where each slot is from the redirects, which take no further rights."""

    database = 0

    def __init__(self, source: RedisSource, setup: Setup) -> None:
        assert source.cluster
        context = ssl_context(source.tls, setup) if source.tls else None
        self._seeds = _Seeds(source.cluster.addresses, setup)
        self._allowed = AllowedHosts(self._seeds.addresses, source.allowed_hosts or (), setup)
        self._servers = Servers(source.username, source.password, 0, context, setup)
        self._nodes: dict[int | None, NodeAddress] = {}

    async def send(self, commands: Sequence[Command], beside: str | None = None) -> list[Any]:
        slots = [key_slot(beside.encode()) if beside else _slot_of(command) for command in commands]
        replies: dict[int, Any] = {}
        for _ in range(_MOST_REDIRECTS):
            pending = defaultdict(list)
            for n, slot in enumerate(slots):
                if n not in replies:
                    pending[self._nodes.get(slot)].append(n)
            for node, numbers in pending.items():
                for n, reply in zip(numbers, await self._send(node, [commands[n] for n in numbers]), strict=False):
                    if not isinstance(reply, exceptions.MovedError):
                        replies[n] = reply
            if len(replies) == len(commands):
                return [replies[n] for n in range(len(commands))]
        raise ReadError("the Cluster's node for the key cannot be reached; a failover may be under way")

    async def close(self) -> None:
        await self._servers.close()

    async def _send(self, node: NodeAddress | None, commands: Sequence[Command]) -> list[Any]:
        """No replies if a node that was learnt has gone."""

        async def ask(address: NodeAddress) -> tuple[NodeAddress, list[Any]]:
            return address, await self._servers.send(address, commands)

        if node is None:
            node, replies = await self._seeds.ask_any(ask)
        else:
            try:
                async with asyncio.timeout(self._seeds.patience):
                    node, replies = await ask(node)
            except exceptions.AuthenticationError:
                raise
            except _UNREACHABLE:
                self._nodes = {slot: address for slot, address in self._nodes.items() if address != node}
                return []
        for n, reply in enumerate(replies):
            if isinstance(reply, exceptions.AskError):
                # An empty host means the one that was asked.
                target = await self._allowed.admit(reply.host or node.host, reply.port)
                if isinstance(reply, exceptions.MovedError):
                    self._nodes[reply.slot_id] = target
                else:
                    replies[n] = (await self._servers.send(target, [("ASKING",), commands[n]]))[1]
        return replies


def _slot_of(command: Command) -> int | None:
    keys = command[2:] if command[0] == "XINFO" else command[1:]
    return key_slot(keys[0] if isinstance(keys[0], bytes) else str(keys[0]).encode()) if keys else None
