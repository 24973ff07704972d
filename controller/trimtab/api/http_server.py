"""What the blocks of sources that speak HTTP share."""

from typing import Annotated, ClassVar

from pydantic import Field

from trimtab.api.connection import VALUE_OR_VALUE_FROM, BasicAuth, SecretKey, Tls, Url, tls_needs_scheme, url_rule
from trimtab.api.model import Model, Rule

_OUR_HEADERS = ["accept-encoding", "connection", "content-length", "content-type", "transfer-encoding"]
_CREDENTIAL_HEADERS = ["authorization", "cookie", "proxy-authorization"]


class Header(Model):
    """An HTTP header. Set value or valueFrom."""

    name: Annotated[str, Field(max_length=128, pattern="^[-_.A-Za-z0-9]+$")]
    """The header's name, such as X-Scope-OrgID."""
    value: Annotated[str, Field(max_length=4096, pattern="^[ -~]*$")] | None = None
    """The value, in printable ASCII."""
    value_from: SecretKey | None = None
    """The value, from a Secret."""

    rules = (
        VALUE_OR_VALUE_FROM,
        Rule(
            "name",
            "this header is set by Trimtab",
            f"!(self.name.lowerAscii() in {_OUR_HEADERS})",
            lambda header: header.name.lower() not in _OUR_HEADERS,
        ),
        Rule(
            "value",
            "this header is a credential, so use valueFrom",
            f"!has(self.value) || !(self.name.lowerAscii() in {_CREDENTIAL_HEADERS})",
            lambda header: header.value is None or header.name.lower() not in _CREDENTIAL_HEADERS,
        ),
    )


class QueryParameter(Model):
    """A parameter of a URL."""

    name: Annotated[str, Field(min_length=1, max_length=128)]
    """The parameter's name. It may be given more than once."""
    value: Annotated[str, Field(max_length=1024)]
    """The value, not percent-encoded."""


def _logins(source: "HttpServer") -> int:
    by_header = any(header.name.lower() == "authorization" for header in source.headers or ())
    return (source.bearer_token is not None) + (source.basic_auth is not None) + by_header


class HttpServer(Model):
    """A server that is asked over HTTP."""

    url: Url
    """The address, with any path prefix."""
    headers: (
        Annotated[
            tuple[Header, ...],
            Field(
                max_length=16,
                json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
            ),
        ]
        | None
    ) = None
    """Headers to send with each request, such as a tenant's."""
    query_parameters: Annotated[tuple[QueryParameter, ...], Field(max_length=16)] | None = None
    """Parameters to add to the URL of each request, such as namespace."""
    bearer_token: SecretKey | None = None
    """A token to send as Authorization: Bearer."""
    basic_auth: BasicAuth | None = None
    """A user name and a password to send as Authorization: Basic."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both. The server's certificate is always verified."""

    rules: ClassVar[tuple[Rule, ...]] = (
        url_rule("http", "https"),
        tls_needs_scheme("https"),
        Rule(
            "bearerToken",
            "set at most one of bearerToken, basicAuth and an Authorization header",
            "(has(self.bearerToken) ? 1 : 0) + (has(self.basicAuth) ? 1 : 0)"
            " + (has(self.headers) && self.headers.exists(h, h.name.lowerAscii() == 'authorization') ? 1 : 0) <= 1",
            lambda source: _logins(source) <= 1,
        ),
    )
