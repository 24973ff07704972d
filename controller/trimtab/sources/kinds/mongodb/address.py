"""What a connection string says about where to connect and how to log in. It can name no file."""

import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, unquote

import dns.asyncresolver
import dns.exception
import dns.resolver

from trimtab.sources.replies import ReadError

_URL = re.compile(
    r"mongodb(?P<srv>\+srv)?://((?P<user>[^:/?@]*)(:(?P<password>[^/?@]*))?@)?"
    r"(?P<hosts>[^/?@]+)/?(?P<database>[^?@]*)(\?(?P<options>.*))?"
)
_HOST = re.compile(
    r"(\[(?P<ip6>[0-9A-Fa-f:.]{2,45})\]|(?P<name>([-\w]{1,63}\.?){1,20}+))(:(?P<port>[0-9]{1,5}))?", re.A
)
# A replica set has at most 50.
_MOST_HOSTS = 50
X509 = "MONGODB-X509"
_MECHANISMS = ("", "SCRAM-SHA-256", "SCRAM-SHA-1", X509)


@dataclass(frozen=True)
class MongoAddress:
    hosts: tuple[tuple[str, int], ...]
    # Whether the one host is only a name under which DNS lists the servers.
    is_srv: bool
    database: str
    user: str = field(repr=False)
    password: str = field(repr=False)
    # By name in lower case.
    options: dict[str, str] = field(repr=False)

    @property
    def uses_tls(self) -> bool:
        return self.options.get("tls", self.options.get("ssl", str(self.is_srv))).lower() == "true"

    @property
    def is_direct(self) -> bool:
        return self.options.get("directconnection", "").lower() == "true"

    @property
    def mechanism(self) -> str:
        return self.options.get("authmechanism", "").upper().replace("DEFAULT", "")

    @property
    def login_database(self) -> str:
        return self.options.get("authsource") or self.database or "admin"


def parse(text: str) -> MongoAddress:
    """A ValueError's message follows the name of the string, and never quotes it."""
    if not (url := _URL.fullmatch(text.strip())):
        raise ValueError("must be mongodb://[user:password@]hosts[/database][?options], with the login percent-encoded")
    hosts = url["hosts"].split(",")
    if len(hosts) > (most := 1 if url["srv"] else _MOST_HOSTS):
        raise ValueError(f"has more hosts than {most}")
    database, user, password = (unquote(url[part] or "") for part in ("database", "user", "password"))
    options = _options(url["options"] or "")
    address = MongoAddress(tuple(map(host_and_port, hosts)), bool(url["srv"]), database, user, password, options)
    if address.mechanism not in _MECHANISMS:
        raise ValueError(f"has an authMechanism other than {', '.join(_MECHANISMS[1:])}")
    return address


def host_and_port(text: str) -> tuple[str, int]:
    if not (host := _HOST.fullmatch(text)) or not 0 < (port := int(host["port"] or 27017)) < 2**16:
        raise ValueError("has a host that is not a name or an IP address, with any port")
    return host["ip6"] or host["name"], port


async def looked_up(address: MongoAddress) -> MongoAddress:
    """With the servers and the options that DNS gives for a mongodb+srv address."""
    name, service = address.hosts[0][0].rstrip(".").lower(), address.options.get("srvservicename", "mongodb")
    try:
        servers, texts = await _records(f"_{service}._tcp.{name}", "SRV"), await _records(name, "TXT")
    except dns.exception.DNSException:
        raise ReadError("cannot connect: DNS gives no answer about the mongodb+srv address") from None
    if not servers:
        raise ReadError("cannot connect: DNS lists no servers for the mongodb+srv address")
    hosts = tuple((each.target.to_text(omit_final_dot=True).lower(), each.port) for each in servers)
    # Or whoever can forge a DNS reply could name a server of their own, with a valid certificate, and get the login.
    domain = name.partition(".")[2] if name.count(".") > 1 else name
    if not all(host.endswith(f".{domain}") for host, _ in hosts):
        raise ReadError("DNS lists a server outside the domain of the mongodb+srv address")
    listed = _options("&".join(b"".join(each.strings).decode(errors="replace") for each in texts))
    defaults = {key: listed[key] for key in ("authsource", "replicaset") if key in listed}
    return replace(address, hosts=hosts[:_MOST_HOSTS], options=defaults | address.options)


async def _records(name: str, record_type: str) -> list[Any]:
    try:
        return list(await dns.asyncresolver.resolve(name, record_type))
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return []


def _options(text: str) -> dict[str, str]:
    return {name.lower(): value for name, value in parse_qsl(text.replace(";", "&"))}
