"""What the blocks of a MetricSource share: references to Secrets, TLS, addresses, and the settings of HTTP."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field, StrictBool

from trimtab.api import GROUP
from trimtab.api.model import DnsSubdomain, M, Model, Rule, exactly_one_of

CREDENTIALS_LABEL = f"{GROUP}/credentials"
Url = Annotated[str, Field(max_length=2048)]
_HOST = r"([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|\[[0-9A-Fa-f:.]+\])"
_PORT = "(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))"
_PATH = "(/[-A-Za-z0-9._~%+=:,/]*)?"
HostAndPort = Annotated[str, Field(max_length=260, pattern=f"^{_HOST}{_PORT}$")]
VALUE_OR_VALUE_FROM = exactly_one_of("value", "value_from")
_OUR_HEADERS = ["accept-encoding", "connection", "content-length", "content-type", "transfer-encoding"]
_CREDENTIAL_HEADERS = ["authorization", "cookie", "proxy-authorization"]


def url_rule(*schemes: str) -> Rule:
    """For a block's `url`. Anyone who may read a MetricSource sees it, so it has no place for a credential."""
    pattern = f"({'|'.join(schemes)})://{_HOST}{_PORT}?{_PATH}"
    return Rule(
        "url",
        f"must be {' or '.join(f'{scheme}://' for scheme in schemes)} and then host[:port][/path],"
        " with no user, password, query or fragment; credentials go in a Secret",
        f"self.url.matches(r'^{pattern}$')",
        lambda block: re.fullmatch(pattern, block.url) is not None,
    )


def optional_url_rule(*schemes: str) -> Rule:
    rule = url_rule(*schemes)
    return Rule(
        "url", rule.message, f"!has(self.url) || {rule.cel}", lambda block: block.url is None or rule.holds(block)
    )


def tls_needs_scheme(scheme: str) -> Rule:
    return Rule(
        "tls",
        f"needs a url that starts with {scheme}://",
        f"!has(self.tls) || self.url.startsWith('{scheme}://')",
        lambda block: block.tls is None or block.url.startswith(f"{scheme}://"),
    )


class SecretKey(Model):
    """One key of a Secret or ConfigMap in the MetricSource's namespace, labelled trimtab.dev/credentials: "true"."""

    kind: Literal["Secret", "ConfigMap"] | None = None
    """Default: Secret."""
    name: DnsSubdomain
    """Its name. It must be in the MetricSource's namespace, and labelled trimtab.dev/credentials: "true"."""
    key: Annotated[str, Field(max_length=253, pattern="^[-._A-Za-z0-9]+$")]
    """The key in its data."""

    @property
    def holder(self) -> tuple[str, str]:
        """The kind and name of the object."""
        return self.kind or "Secret", self.name

    def __str__(self) -> str:
        return f"key {self.key} of {' '.join(self.holder)}"


def parts_in(value: object, wanted: type[M]) -> Iterator[M]:
    """Every part of a block that has this type, however deep."""
    if isinstance(value, wanted):
        yield value
    elif isinstance(value, Model):
        for field in type(value).model_fields:
            yield from parts_in(getattr(value, field), wanted)
    elif isinstance(value, tuple):
        for item in value:
            yield from parts_in(item, wanted)


def secret_keys_in(value: object) -> Iterator[SecretKey]:
    return parts_in(value, SecretKey)


class BasicAuth(Model):
    """A user name and a password."""

    username: SecretKey
    """The user name."""
    password: SecretKey | None = None
    """The password. Default: an empty one."""


class Tls(Model):
    """Certificates, in PEM."""

    ca: SecretKey | None = None
    """The authorities to trust, in place of the system's."""
    keep_system_authorities: bool | None = None
    """Trust the system's authorities as well as those in ca. Default: false."""
    cert: SecretKey | None = None
    """The client certificate, for mutual TLS."""
    key: SecretKey | None = None
    """The client certificate's private key."""
    key_password: SecretKey | None = None
    """The password of an encrypted key."""
    # Strict, so that valuesFrom cannot hide it in a Secret.
    insecure_skip_verify: StrictBool | None = None
    """Accept any certificate, so that whoever can intercept the connection gets the login and chooses the values. The
    source then has the condition Insecure. Default: false."""

    rules = (
        Rule(
            "key",
            "set both cert and key, or neither",
            "has(self.cert) == has(self.key)",
            lambda tls: (tls.cert is None) == (tls.key is None),
        ),
        Rule(
            "keyPassword",
            "needs key",
            "!has(self.keyPassword) || has(self.key)",
            lambda tls: tls.key_password is None or tls.key is not None,
        ),
        Rule(
            "insecureSkipVerify",
            "cannot be set with ca",
            "!has(self.insecureSkipVerify) || !self.insecureSkipVerify || !has(self.ca)",
            lambda tls: not (tls.insecure_skip_verify and tls.ca),
        ),
    )


def skips_verification(block: object) -> bool:
    return any(tls.insecure_skip_verify for tls in parts_in(block, Tls))


SKIPS_VERIFICATION = "(has(self.tls) && has(self.tls.insecureSkipVerify) && self.tls.insecureSkipVerify)"
# For a block whose client is gRPC's, which has its own TLS.
GRPC_TLS = Rule(
    "tls",
    "cannot have insecureSkipVerify, which gRPC lacks",
    f"!{SKIPS_VERIFICATION}",
    lambda block: not (block.tls and block.tls.insecure_skip_verify),
)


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


class SecretHeader(Model):
    """An HTTP header whose name is in a Secret too."""

    name: SecretKey
    """The header's name."""
    value: SecretKey
    """Its value."""


class QueryParameter(Model):
    """A parameter of a URL. Servers and proxies log URLs, so a credential is safer in a header."""

    name: Annotated[str, Field(min_length=1, max_length=128)] | None = None
    """The parameter's name. It may be given more than once."""
    name_from: SecretKey | None = None
    """The name, from a Secret."""
    value: Annotated[str, Field(max_length=1024)] | None = None
    """The value, not percent-encoded."""
    value_from: SecretKey | None = None
    """The value, from a Secret."""

    rules = (exactly_one_of("name", "name_from"), VALUE_OR_VALUE_FROM)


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
    secret_header: SecretHeader | None = None
    """One more header, whose name and value both come from Secrets."""
    query_parameters: Annotated[tuple[QueryParameter, ...], Field(max_length=16)] | None = None
    """Parameters to add to the URL of each request, such as namespace."""
    bearer_token: SecretKey | None = None
    """A token to send as Authorization: Bearer."""
    basic_auth: BasicAuth | None = None
    """A user name and a password to send as Authorization: Basic."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both."""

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
