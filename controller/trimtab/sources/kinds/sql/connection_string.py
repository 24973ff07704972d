"""A database's address and login, from the connection strings that applications keep in Secrets.

Only the parts in `Address` are taken. Whatever names a file, a socket or a driver's option is not.
"""

import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote

from trimtab.api.kinds.sql import HOST, Engine

TlsMode = Literal["Off", "IfOffered", "VerifyAuthority", "VerifyHost"]

_SCHEMES = {"PostgreSQL": ("postgres", "postgresql", "postgis"), "MySQL": ("mysql", "mysql2", "mariadb")}
_URL = re.compile(
    r"(?:jdbc:|db\+)?(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<user>[^:/?]*)(?::(?P<password>[^/]*))?@)?"
    r"(?P<address>[^/?@]*)(?:/(?P<database>[^?@]*))?(?:\?(?P<query>.*))?"
)
_GO_MYSQL = re.compile(
    r"(?:mysql://)?(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?tcp[46]?\((?P<address>[^()]*)\)"
    r"/(?P<database>[^?]*)(?:\?(?P<query>.*))?"
)
_HOST_AND_PORT = re.compile(r"(?:\[(?P<ipv6>.*)\]|(?P<host>[^:]*))(?::(?P<port>[^:]*))?")
_LIBPQ_PAIR = re.compile(r"(\w+)\s*=\s*('(?:[^'\\]|\\.)*+'|(?:[^\s'\\]|\\.)*+)(?:\s+|$)")
_DOTNET_PAIR = re.compile(r"""([\w ]++)=\s*+("(?:[^"]|"")*+"|'(?:[^']|'')*+'|[^;]*+)\s*(?:;\s*|$)""")
# A semicolon in a libpq password must not make it .NET's, where the first value ends at one.
_STARTS_AS_DOTNET = re.compile(r"""[\w ]++=\s*+("(?:[^"]|"")*+"|'(?:[^'\\]|''|\\.)*+'|(?!')[^;=]*+)\s*;""")
_LONGEST = 8192

_SYNONYMS = {
    "host": ("server", "datasource", "hostaddr"),
    "database": ("dbname", "db", "initialcatalog"),
    "user": ("username", "userid", "uid"),
    "password": ("pwd",),
    "sslmode": ("tls", "ssl", "usessl"),
    "searchpath": ("currentschema", "schema"),
}
_TLS_MODES: dict[TlsMode, tuple[str, ...]] = {
    "Off": ("disable", "disabled", "false", "none", "0"),
    "IfOffered": ("", "allow", "prefer", "preferred"),
    "VerifyAuthority": ("require", "required", "verifyca", "skipverify", "noverify"),
}


class ConnectionStringError(ValueError):
    """The message never repeats the string."""


@dataclass(frozen=True)
class DatabaseAddress:
    host: str | None = None
    port: int | None = None
    database: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: TlsMode = "IfOffered"
    search_path: str | None = None


def parse(text: str, engine: Engine) -> DatabaseAddress:
    if len(text) > _LONGEST:
        raise ConnectionStringError(f"is longer than {_LONGEST} characters")
    parts = {_plain(name): value for name, value in _parts(text.strip(), engine).items() if value}
    for name, synonyms in _SYNONYMS.items():
        parts.setdefault(name, next((parts[other] for other in synonyms if other in parts), ""))
    host, port = parts["host"], parts.get("port", "")
    if "," in host:
        raise ConnectionStringError("names several hosts; name one, or a Service in front of them")
    if match := _HOST_AND_PORT.fullmatch(host):
        host, port = match["ipv6"] or match["host"], match["port"] or port
    if host and not re.fullmatch(HOST, host):
        raise ConnectionStringError("has a host that is not a name or an IP address")
    if port and not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 65536):
        raise ConnectionStringError("has a port that is not a number from 1 to 65535")
    # A mode that we do not know asks for TLS of some kind, so it gets the strictest.
    tls: TlsMode = next((mode for mode, words in _TLS_MODES.items() if _plain(parts["sslmode"]) in words), "VerifyHost")
    in_options = re.search(r"search_path=(\S+)", parts.get("options", ""))
    return DatabaseAddress(
        host or None,
        int(port) if port else None,
        parts["database"] or None,
        parts["user"] or None,
        parts["password"] or None,
        tls,
        parts["searchpath"] or (in_options[1] if in_options else None),
    )


def _plain(name: str) -> str:
    return re.sub("[-_ ]", "", name.lower())


def _parts(text: str, engine: Engine) -> dict[str, str]:
    if engine == "MySQL" and (match := _GO_MYSQL.fullmatch(text)):
        # Go takes the login as it is written, and a URL's is percent-encoded.
        login = {"user": match["user"], "password": match["password"]}
        return _url_parts(match) | login
    if match := _URL.fullmatch(text):
        if match["scheme"].lower() not in _SCHEMES[engine]:
            raise ConnectionStringError(f"is not a {engine} address; check the engine")
        return _url_parts(match)
    if not _STARTS_AS_DOTNET.match(text) and (pairs := _pairs(_LIBPQ_PAIR, text)):
        return {name: re.sub(r"\\(.)", r"\1", value[1:-1] if value[:1] == "'" else value) for name, value in pairs}
    if ";" in text and (pairs := _pairs(_DOTNET_PAIR, text)):
        return {name: _without_quotes(value.strip()) for name, value in pairs}
    raise ConnectionStringError(
        "is not a URL, key=value pairs, or user:password@tcp(host:port)/database; in a URL, percent-encode the password"
    )


def _url_parts(match: re.Match[str]) -> dict[str, str]:
    groups = {"host": "address", "user": "user", "password": "password", "database": "database"}
    parameters = parse_qsl((match["query"] or "").replace("+", "%2B"))
    return {name: unquote(match[group] or "") for name, group in groups.items()} | dict(parameters)


def _pairs(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]] | None:
    pairs, position = [], 0
    while position < len(text):
        if not (match := pattern.match(text, position)):
            return None
        pairs.append((match[1], match[2]))
        position = match.end()
    return pairs


def _without_quotes(value: str) -> str:
    quote = value[:1]
    return value[1:-1].replace(quote * 2, quote) if quote in ("'", '"') and value[1:].endswith(quote) else value
