"""A list of the addresses that a source may call."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from typing import Self

_NAME = re.compile(r"(?P<name>(\*\.)?[-a-z0-9_]+(\.[-a-z0-9_]+)*)\.?(:(?P<port>[0-9]{1,5}))?")


@dataclass(frozen=True)
class Addresses:
    # Each with its port, or None for any. A name that starts with a dot stands for all that end in it.
    names: tuple[tuple[str, int | None], ...]
    networks: tuple[IPv4Network | IPv6Network, ...]

    @classmethod
    def parse(cls, entries: Iterable[str], qualify: Callable[[str], str] = str) -> Self:
        """`qualify` gives the full name of a short one."""
        names, networks = [], []
        for entry in entries:
            with suppress(ValueError):
                networks.append(ip_network(entry, strict=False))
                continue
            if not (match := _NAME.fullmatch(entry.lower())):
                raise ValueError(f"{entry!r} is not HOST, HOST:PORT, *.DOMAIN or a network such as 10.96.0.0/12")
            names.append((qualify(match["name"].removeprefix("*")), int(match["port"]) if match["port"] else None))
        return cls(tuple(names), tuple(networks))

    def has_name(self, host: str, port: int) -> bool:
        host = host.lower().rstrip(".")
        return any(
            own_port in (None, port) and (host.endswith(name) if name.startswith(".") else host == name)
            for name, own_port in self.names
        )

    def has_ip(self, ip: IPv4Address | IPv6Address) -> bool:
        return any(ip in network for network in self.networks)


def entries_in(text: str) -> list[str]:
    """Of a list with commas or spaces between its entries."""
    return text.replace(",", " ").split()
