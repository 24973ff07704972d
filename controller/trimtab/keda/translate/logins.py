"""The ways to log in that several triggers share, the clouds' included."""

import re
from urllib.parse import unquote

from trimtab.keda.translate.environment import pod_spec_of
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Place, Trigger
from trimtab.keda.translate.values import Credential, Reference, Value, joined, matched
from trimtab.manifests.draft import Json
from trimtab.manifests.inputs import ObjectKey
from trimtab.manifests.manifest import ManifestError

# A password with an unescaped "/", "?" or "#" would pass in part for a host or a path, and be printed. So no "@" may
# come after the login's.
_URL = re.compile(
    r"(?P<scheme>[a-z]+)://((?P<user>[^:/?#]*)(:(?P<password>[^/?#]*))?@)?"
    r"(?P<host>[^/?#@]+)(?P<path>[^?#@]*)(\?(?P<query>[^#@]*))?"
)
_SWITCH = {"enable": True, "disable": False}
_AUTH_MODES = ("apiKey", "basic", "bearer", "custom", "oauth", "tls")
CREDENTIAL_NAME = re.compile("auth|token|key|secret|passw|cookie|credential|jwt|sig", re.IGNORECASE)
_ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
_ACCESS_KEY_ID = ("awsAccessKeyID", "awsAccessKeyId")


class Url:
    """An address whose scheme, at least, is spelt out, taken apart from the login in it."""

    def __init__(self, trigger: Trigger, key: str, value: Value) -> None:
        parts = matched(_URL, value)
        if parts is None:
            raise trigger.error(key, "must be scheme://[user:password@]host[:port][/path]")
        self.scheme, self.path, self.query = str(parts["scheme"]), parts["path"], parts["query"]
        self.origin = joined(self.scheme, "://", parts["host"])
        self.username = trigger.as_credential("username", unquoted(parts["user"]))
        self.password = trigger.as_credential("password", unquoted(parts["password"]))


def unquoted(value: Value) -> Value:
    return unquote(value) if isinstance(value, str) else value


def tls_is_on(trigger: Trigger, *places: Place) -> bool:
    if reference := trigger.unseen("tls", *places):
        # If that is wrong the connection fails, where the other guess would send the login in the clear.
        trigger.remark("tls", f"is taken to be enable; if {reference} says disable, add that object to the input")
        return True
    return trigger.choice("tls", _SWITCH, "disable", *places)


def refuse_pod_identity(trigger: Trigger) -> None:
    if identity := trigger.login.identity:
        raise trigger.error(
            "authenticationRef",
            f"uses podIdentity {identity.provider}, with which Trimtab cannot log in here; use a login in a Secret",
        )


def certificates(
    trigger: Trigger, *, uses_tls: bool | None, client: bool = True, grpc: bool = False, unsafe_in: Place = METADATA
) -> Json | None:
    """The `tls` block. `uses_tls` is None where only a Secret knows."""
    authority = trigger.credential(("ca", "caCert"))
    own = {
        "cert": trigger.credential(("cert", "Cert", "tlsClientCert")),
        "key": trigger.credential(("key", "tlsClientKey")),
    }
    own["keyPassword"] = own["key"] and trigger.credential("keyPassword")
    found: Json = {name: each for name, each in own.items() if each and client}
    is_unsafe = trigger.flag("unsafeSsl", unsafe_in)
    if uses_tls is False:
        if is_unsafe:
            trigger.remark("unsafeSsl", "dropped; the address has no TLS")
        if found or authority:
            trigger.remark("authenticationRef", "its certificates are dropped, since the address has no TLS")
        return None
    if is_unsafe and (verified := "gRPC" if grpc else must_verify(trigger)):
        rule = f"the certificate is always verified with {verified}"
        if uses_tls and not authority:
            raise trigger.error("unsafeSsl", f"{rule}; give the authority in the authentication, as ca")
        trigger.remark("unsafeSsl", f"dropped; {rule}")
    elif is_unsafe:
        return found | unverified(trigger, "unsafeSsl")
    if authority:
        found |= {"ca": authority, "keepSystemAuthorities": True}
    return found or None


def must_verify(trigger: Trigger) -> str | None:
    """What the trigger logs in with, if that is not its author's to put at risk."""
    if trigger.login.is_shared:
        return "a shared login"
    is_lent = trigger.login.identity or trigger.value("awsRoleArn", AUTH)
    return "the controller's identity" if is_lent or trigger.spec.metadata.get("identityOwner") == "operator" else None


def unverified(trigger: Trigger, key: str) -> Json:
    trigger.remark(
        key, "accepts any certificate (insecureSkipVerify), so whoever intercepts the connection gets the login"
    )
    return {"insecureSkipVerify": True}


def auth_modes(trigger: Trigger) -> set[str]:
    modes = {mode.strip() for mode in trigger.words(("authModes", "authMode"), METADATA, AUTH).split(",")} - {""}
    if not modes.issubset(_AUTH_MODES):
        raise trigger.error("authModes", f"must be among {', '.join(_AUTH_MODES)}")
    return modes


def http_login(trigger: Trigger, url: Url, modes: set[str], headers: list[Json]) -> Json:
    """The fields that Prometheus and HTTP sources share."""
    login: Json = {}
    if "bearer" in modes:
        login["bearerToken"] = trigger.required_credential(("bearerToken", "token"))
    elif "basic" in modes:
        login["basicAuth"] = {
            "username": trigger.required_credential("username"),
            "password": trigger.credential("password"),
        }
    elif "oauth" in modes:
        login["oauth2"] = oauth2(trigger, "oauthTokenURI", "clientID", "clientSecret")
    elif url.username:
        login["basicAuth"] = {"username": url.username, "password": url.password}
    if "custom" in modes:
        name = shown_or_kept(trigger, "customAuthHeader", trigger.required("customAuthHeader", AUTH))
        headers = [*headers, {"name": name, "valueFrom": trigger.required_credential("customAuthValue")}]
    if hidden := next((each for each in headers if isinstance(each["name"], Credential)), None):
        login["secretHeader"] = {"name": hidden["name"], "value": hidden["valueFrom"]}
        headers = [each for each in headers if each is not hidden]
    if "tls" in modes:
        trigger.required("cert", AUTH)
    tls = certificates(trigger, uses_tls=url.scheme == "https", client="tls" in modes)
    return login | {"headers": headers or None, "tls": tls}


def shown_or_kept(trigger: Trigger, key: str, value: Value) -> str | Credential:
    """A name that is no credential, but which is not printed if it is in a Secret."""
    if isinstance(value, Reference) and value.kind == "Secret":
        return Credential(key, value)
    return trigger.spelt_out(key, value)


def header(name: str, value: str, what: str = "header") -> Json:
    """Or a parameter of a URL, which has the same fields."""
    if value and CREDENTIAL_NAME.search(name):
        return {"name": name, "valueFrom": Credential(f"{what}-{re.sub('[^-._A-Za-z0-9]', '-', name)}", value)}
    return {"name": name, "value": value}


def oauth2(trigger: Trigger, url_key: str, id_key: str, secret_key: str) -> Json:
    scopes = trigger.value(("scopes", "scope"), AUTH)
    return {
        "tokenUrl": trigger.required(url_key, AUTH),
        "clientId": trigger.required(id_key, AUTH),
        "clientSecret": trigger.required_credential(secret_key),
        "scopes": listed(scopes) if scopes else None,
        "parameters": trigger.value("endpointParams", AUTH),
    }


def listed(value: Value) -> list[str] | Value:
    """KEDA's lists have commas between their items, as have those of valuesFrom."""
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def provider(trigger: Trigger) -> str | None:
    return trigger.login.identity.provider if trigger.login.identity else None


def has_aws_login(trigger: Trigger) -> bool:
    return bool(
        provider(trigger) in ("aws", "aws-eks")
        or trigger.text("identityOwner", "") == "operator"
        or trigger.value("awsRoleArn", AUTH)
        or trigger.value(_ACCESS_KEY_ID, AUTH, METADATA, ENV)
    )


def aws_login(trigger: Trigger) -> Json:
    identity, owner = trigger.login.identity, trigger.text("identityOwner", "")
    login: Json = {"region": trigger.required("awsRegion", METADATA, AUTH)}
    own: Json = login | {"useControllerIdentity": True}
    if identity and identity.provider == "aws":
        if identity.identity_owner == "workload":
            return own | _web_identity(trigger, _workload_role(trigger))
        if identity.external_id and identity.role_arn:
            return own | {"roleArn": identity.role_arn, "externalId": identity.external_id}
        role = identity.role_arn or trigger.value("awsRoleArn", AUTH)
        return own | (_web_identity(trigger, role) if role else {})
    if owner == "operator":
        return own
    if provider(trigger) == "aws-eks":
        return own | {"roleArn": _workload_role(trigger)}
    refuse_pod_identity(trigger)
    if role := trigger.value("awsRoleArn", AUTH):
        return own | {"roleArn": role}
    key = {
        "id": trigger.required_credential(_ACCESS_KEY_ID, AUTH, METADATA, ENV),
        "secret": trigger.required_credential("awsSecretAccessKey", AUTH, ENV),
        "sessionToken": trigger.credential("awsSessionToken"),
    }
    return login | {"accessKey": key}


def _web_identity(trigger: Trigger, role: object) -> Json:
    trigger.remark(
        "authenticationRef",
        "the role is assumed as the controller's service account (webIdentity), which KEDA tries first; if the role"
        " trusts KEDA's own role instead, remove webIdentity",
    )
    return {"roleArn": role, "webIdentity": True}


def _workload_role(trigger: Trigger) -> str:
    with trigger.blaming("authenticationRef"):
        workload, pod_spec = pod_spec_of(trigger.draft)
        name = workload.get(*pod_spec, "serviceAccountName") or "default"
        key = ObjectKey("", "ServiceAccount", trigger.draft.namespace, str(name))
        if (account := trigger.draft.inputs.find(key)) is None:
            raise ManifestError(f"takes its role from the workload's account, and {trigger.draft.inputs.lacks(key)}")
        if not (role := account.get("metadata", "annotations", _ROLE_ANNOTATION)):
            raise ManifestError(f"takes its role from {key}, which has no annotation {_ROLE_ANNOTATION}")
        return str(role)


def azure_identity(trigger: Trigger) -> Json | None:
    identity = trigger.login.identity
    if identity is None or identity.provider != "azure-workload":
        return None
    if identity.identity_authority_host:
        trigger.remark("authenticationRef", "identityAuthorityHost is dropped; the controller's own is used")
    return {"clientId": identity.identity_id or None, "tenantId": identity.identity_tenant_id or None}


def google_login(trigger: Trigger) -> Json | None:
    if provider(trigger) == "gcp":
        return {"useControllerIdentity": True}
    if key := trigger.credential("GoogleApplicationCredentials") or trigger.credential("credentials", ENV, METADATA):
        return {"serviceAccountKey": key}
    trigger.refuse({"credentialsFromEnvFile": "names a file in KEDA's pod; put the key in a Secret"})
    return None
