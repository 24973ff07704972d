"""Logins that several kinds of source share: the clouds', and OAuth2."""

from typing import Annotated, Any, ClassVar, get_args
from urllib.parse import parse_qsl

from pydantic import Field, field_validator

from trimtab.api.connection import SKIPS_VERIFICATION, HttpServer, SecretKey, Tls, optional_url_rule
from trimtab.api.model import Model, Rule, extended

_Guid = Annotated[str, Field(max_length=36, pattern="^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$")]


def key_or_identity_rule(field: str, attribute: str) -> Rule:
    return Rule(
        field,
        f"set exactly one of {field} and useControllerIdentity: true",
        f"has(self.{field}) != self.useControllerIdentity",
        lambda login: (getattr(login, attribute) is not None) != login.use_controller_identity,
    )


class AccessKey(Model):
    """An AWS access key."""

    id: SecretKey
    """The access key ID."""
    secret: SecretKey
    """The secret access key."""
    session_token: SecretKey | None = None
    """The session token of a temporary key."""


class AwsLogin(Model):
    """An AWS login. Set accessKey or useControllerIdentity."""

    # It becomes part of a host name, so it must not be able to name another service's, as s3-us-west-2 would.
    region: Annotated[str, Field(max_length=32, pattern="^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$")]
    """The region, such as eu-west-1."""
    access_key: AccessKey | None = None
    """The key to log in with."""
    use_controller_identity: bool = False
    """Log in as the controller's own pod. Only for a MetricSource in the controller's namespace, and only at AWS's
    own addresses."""
    role_arn: (
        Annotated[str, Field(max_length=2048, pattern="^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-A-Za-z0-9_+=,.@/]+$")]
        | None
    ) = None
    """A role to assume with that login."""
    external_id: Annotated[str, Field(max_length=1224, pattern="^[-A-Za-z0-9_+=,.@:/]{2,}$")] | None = None
    """The external ID that the role's trust policy asks for."""
    web_identity: bool | None = None
    """Assume roleArn directly, with the token that EKS gives the controller's ServiceAccount. Default: false."""

    rules: ClassVar[tuple[Rule, ...]] = (
        key_or_identity_rule("accessKey", "access_key"),
        Rule(
            "webIdentity",
            "needs useControllerIdentity: true, and no externalId",
            "!has(self.webIdentity) || !self.webIdentity || (self.useControllerIdentity && !has(self.externalId))",
            lambda login: not login.web_identity or (login.use_controller_identity and login.external_id is None),
        ),
    )


# For an AwsLogin with an optional url.
AWS_SERVICE_RULES = (
    *AwsLogin.rules,
    optional_url_rule("http", "https"),
    Rule(
        "url",
        "cannot be set with useControllerIdentity, which is used toward AWS's own endpoints alone",
        "!has(self.url) || !self.useControllerIdentity",
        lambda source: source.url is None or not source.use_controller_identity,
    ),
)


class AzureIdentity(Model):
    """The controller's workload identity. Only for a MetricSource in the controller's namespace, and only at Azure's
    own addresses."""

    client_id: _Guid | None = None
    """An identity that is federated with the controller's ServiceAccount. Default: the one in its annotation."""
    tenant_id: _Guid | None = None
    """That identity's tenant. Default: the controller's."""


def azure_login_rules() -> tuple[Rule, ...]:
    """For a block with connectionString, host and azureIdentity."""
    return (
        Rule(
            "connectionString",
            "set either connectionString, or host and azureIdentity",
            "has(self.host) == has(self.azureIdentity) && has(self.host) != has(self.connectionString)",
            lambda source: (source.host is None) == (source.azure_identity is None) == bool(source.connection_string),
        ),
    )


class GoogleLogin(Model):
    """A Google Cloud login. Set serviceAccountKey or useControllerIdentity."""

    service_account_key: SecretKey | None = None
    """A service account's key, as the JSON that Google gives."""
    use_controller_identity: bool = False
    """Log in as the controller's own pod. Only for a MetricSource in the controller's namespace, and only at Google's
    own address."""

    rules = (key_or_identity_rule("serviceAccountKey", "service_account_key"),)


def with_identity_verified(block: type[Model]) -> type[Model]:
    """With a rule that the controller's identity goes to no server that has not proved its name."""
    tests = ["self.useControllerIdentity"] if issubclass(block, AwsLogin | GoogleLogin) else []
    for field in block.model_fields.values():
        types = {field.annotation, *get_args(field.annotation)}
        if AzureIdentity in types:
            tests.append(f"has(self.{field.alias})")
        elif types & {AwsLogin, GoogleLogin}:
            tests.append(f"(has(self.{field.alias}) && self.{field.alias}.useControllerIdentity)")
    if not tests or "tls" not in block.model_fields:
        return block

    def holds(source: Any) -> bool:
        parts = (source, *vars(source).values())
        lends = any(isinstance(each, AzureIdentity) or getattr(each, "use_controller_identity", 0) for each in parts)
        return not (lends and source.tls and source.tls.insecure_skip_verify)

    message = "cannot have insecureSkipVerify with the controller's identity"
    rule = Rule("tls", message, f"!{SKIPS_VERIFICATION} || !({' || '.join(tests)})", holds)
    return extended(block, {}, (*block.rules, rule))


class OAuth2(Model):
    """OAuth2's client credentials flow."""

    token_url: Annotated[str, Field(max_length=2048, pattern="^https?://[!$-?A-~]+$")] | None = None
    """The token endpoint. Required, here or in valuesFrom."""
    client_id: Annotated[str, Field(min_length=1, max_length=1024)] | None = None
    """The client's ID. Required, here or in valuesFrom."""
    client_secret: SecretKey
    """The client's secret."""
    scopes: Annotated[tuple[Annotated[str, Field(max_length=1024)], ...], Field(max_length=32)] | None = None
    """The scopes to ask for."""
    parameters: Annotated[dict[str, Annotated[str, Field(max_length=1024)]], Field(max_length=16)] | None = None
    """More parameters of the token request, such as audience."""
    tls: Tls | None = None
    """For the token endpoint: a private authority, a client certificate, or both."""

    @field_validator("parameters", mode="before")
    @classmethod
    def _from_a_query(cls, parameters: object) -> object:
        """valuesFrom gives them as a=b&c=d."""
        return dict(parse_qsl(parameters)) if isinstance(parameters, str) else parameters


WHOLE_OAUTH2 = Rule(
    "oauth2",
    "needs tokenUrl and clientId",
    "!has(self.oauth2) || (has(self.oauth2.tokenUrl) && has(self.oauth2.clientId))",
    lambda block: not block.oauth2 or bool(block.oauth2.token_url and block.oauth2.client_id),
)


def _only_login(field: str, attribute: str, others: dict[str, str]) -> Rule:
    others = {"bearerToken": "bearer_token", "basicAuth": "basic_auth", **others}

    def holds(server: Any) -> bool:
        by_header = any(header.name.lower() == "authorization" for header in server.headers or ())
        return not getattr(server, attribute) or not (by_header or any(getattr(server, o) for o in others.values()))

    by_header = "has(self.headers) && self.headers.exists(h, h.name.lowerAscii() == 'authorization')"
    rivals = " || ".join([*(f"has(self.{other})" for other in others), f"({by_header})"])
    return Rule(field, "cannot be set with another login", f"!has(self.{field}) || !({rivals})", holds)


class OAuth2Server(HttpServer):
    """A server that is asked over HTTP, and may want an OAuth2 token."""

    oauth2: OAuth2 | None = None
    """Log in with OAuth2 client credentials."""

    rules: ClassVar[tuple[Rule, ...]] = (
        *HttpServer.rules,
        _only_login("oauth2", "oauth2", {}),
        WHOLE_OAUTH2,
    )


class ManagedPrometheus(OAuth2Server):
    """A server with Prometheus's API, which may be a cloud's."""

    sigv4: AwsLogin | None = None
    """Sign requests for Amazon Managed Service for Prometheus."""
    azure_identity: AzureIdentity | None = None
    """Log in to Azure Monitor's Prometheus as the controller."""
    google_login: GoogleLogin | None = None
    """Log in to Google's Managed Service for Prometheus."""

    rules: ClassVar[tuple[Rule, ...]] = (
        *OAuth2Server.rules,
        _only_login("sigv4", "sigv4", {"oauth2": "oauth2"}),
        _only_login("azureIdentity", "azure_identity", {"oauth2": "oauth2", "sigv4": "sigv4"}),
        _only_login(
            "googleLogin", "google_login", {"oauth2": "oauth2", "sigv4": "sigv4", "azureIdentity": "azure_identity"}
        ),
    )
