"""Where a source whose address a tenant chose may connect. The check is of the very IP address that is then dialled."""

import asyncio
import socket
from collections.abc import Sequence
from functools import partial
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from aiohttp.abc import AbstractResolver, ResolveResult

from trimtab.api.addresses import Addresses
from trimtab.concurrency.memo import Memo
from trimtab.sources.replies import ReadError, network_fault

_LINK_LOCAL = ("169.254.0.0/16", "fe80::/10")
# Of AWS, Google, Azure, Alibaba and Oracle, beside the link-local address that they all use.
_METADATA_SERVICES = ("fd00:ec2::/32", "fd20:ce::254", "168.63.129.16", "100.100.100.200", "192.0.0.192")
_NEVER = Addresses.parse((*_LINK_LOCAL, *_METADATA_SERVICES))
# These carry an IPv4 address in their last bits.
_IPV4_INSIDE = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))
_KEPT_SECONDS = 10


class AddressGuard(AbstractResolver):
    """An address must be in each of the lists. It is also a resolver for aiohttp."""

    def __init__(self, lists: Sequence[tuple[str, Addresses]]) -> None:
        """Each list comes with the words that name it in a refusal."""
        self.lists = lists
        self._found: Memo[tuple[str, int], list[str]] = Memo(_KEPT_SECONDS)

    async def ips_of(self, host: str, port: int, known_ip: str | None = None) -> list[str]:
        """Those that may be dialled, IPv4 first. The message of a refusal names no host: that may be in a Secret."""
        by_network = [(title, each) for title, each in self.lists if not each.has_name(host, port)]
        # A name that no network could make up for is not even looked up.
        if refusing := next((title for title, each in by_network if not each.networks), None):
            raise ReadError(f"the address is not in {refusing}")
        ips = [known_ip] if known_ip else await self._found.get((host, port), partial(_look_up, host, port))
        if any(_NEVER.has_ip(_unwrapped(ip)) for ip in ips):
            raise ReadError("the address is link-local or a cloud's metadata service, which is never called")
        for title, each in by_network:
            if not (ips := [ip for ip in ips if each.has_ip(_unwrapped(ip))]):
                raise ReadError(f"the address is not in {title}")
        return ips

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=ip, port=port, family=_family_of(ip), proto=0, flags=flags)
            for ip in await self.ips_of(host, port)
        ]

    async def close(self) -> None:
        return None


async def _look_up(host: str, port: int) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError as error:
        raise network_fault(error) from None
    return sorted({str(entry[4][0]) for entry in found}, key=lambda ip: (_family_of(ip), ip))


def _family_of(ip: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in ip else socket.AF_INET


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    ip = ip_address(text)
    return IPv4Address(int(ip) % 2**32) if any(ip in network for network in _IPV4_INSIDE) else ip
