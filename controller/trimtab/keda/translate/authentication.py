"""TriggerAuthentications: where each parameter is kept, and which cloud identity is lent."""

from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlencode

from pydantic import Field

from trimtab.api.addresses import Addresses, entries_in
from trimtab.api.keda import BOUND_ADDRESSES
from trimtab.api.model import DnsSubdomain, Model
from trimtab.keda.translate.spec import AuthenticationRef
from trimtab.keda.translate.values import Reference
from trimtab.manifests.draft import Draft
from trimtab.manifests.inputs import ObjectKey
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.validation import refuse_placeholders, validated

CLUSTER_KIND = "ClusterTriggerAuthentication"
KINDS = ("TriggerAuthentication", CLUSTER_KIND)
_OTHER_STORES = (
    *("filePath", "boundServiceAccountToken"),
    *("hashiCorpVault", "azureKeyVault", "gcpSecretManager", "awsSecretManager"),
)


class _Key(Model):
    name: DnsSubdomain
    key: str


class _Target(_Key):
    parameter: str


class Variable(Model):
    parameter: str
    name: str
    container_name: str | None = None


class PodIdentity(Model):
    """The cloud identity that KEDA's own pod lends."""

    provider: str = "none"
    identity_id: str | None = None
    identity_tenant_id: str | None = None
    identity_authority_host: str | None = None
    identity_owner: str | None = None
    role_arn: str | None = None
    external_id: str | None = Field(default=None, alias="externalID")


class _ValueFrom(Model):
    secret_key_ref: _Key


class _ClientSecret(Model):
    value_from: _ValueFrom


class _OAuth2(Model):
    type: Literal["clientCredentials"] = "clientCredentials"
    client_id: str
    client_secret: _ClientSecret
    token_url: str
    scopes: tuple[str, ...] = ()
    token_url_params: dict[str, str] = Field(default_factory=dict)


class AuthenticationSpec(Model):
    secret_target_ref: tuple[_Target, ...] = ()
    config_map_target_ref: tuple[_Target, ...] = ()
    env: tuple[Variable, ...] = ()
    pod_identity: PodIdentity = PodIdentity()
    oauth2: _OAuth2 | None = None
    file_path: Any = None
    hashi_corp_vault: Any = None
    azure_key_vault: Any = None
    gcp_secret_manager: Any = None
    aws_secret_manager: Any = None
    bound_service_account_token: Any = None


@dataclass(frozen=True)
class TriggerLogin:
    """What a trigger's authenticationRef gives it."""

    parameters: dict[str, str | Reference | Variable] = field(default_factory=dict)
    identity: PodIdentity | None = None
    # Whether its Secrets are in KEDA's namespace rather than the ScaledObject's.
    is_shared: bool = False
    # Where an administrator lets a shared login be sent.
    bound_to: tuple[str, ...] = ()


def login_of(reference: AuthenticationRef, draft: Draft) -> TriggerLogin:
    """Its errors have no place: the caller knows which trigger asked."""
    is_shared = reference.kind == CLUSTER_KIND
    key = ObjectKey("keda.sh", reference.kind, None if is_shared else draft.namespace, reference.name)
    if (manifest := draft.inputs.find(key, cluster_scoped=is_shared)) is None:
        raise ManifestError(draft.inputs.lacks(key))
    for store in _OTHER_STORES:
        if manifest.get("spec", store):
            raise ManifestError(
                f"{manifest.title} uses {store}, and a MetricSource takes credentials from Secrets alone;"
                " put them in a Secret and name it in secretTargetRef"
            )
    try:
        refuse_placeholders(manifest, ("spec",))
        spec = validated(AuthenticationSpec, manifest.get("spec"), manifest, ("spec",))
    except ManifestError as error:
        raise ManifestError(f"cannot be used: {error}") from None
    namespace = draft.options.keda_namespace if is_shared else draft.namespace
    identity = None if spec.pod_identity.provider in ("", "none") else spec.pod_identity
    return TriggerLogin(
        _parameters(spec, namespace), identity, is_shared, _bound_to(manifest, draft) if is_shared else ()
    )


def _bound_to(manifest: Manifest, draft: Draft) -> tuple[str, ...]:
    entries = entries_in(str(manifest.get("metadata", "annotations", BOUND_ADDRESSES) or ""))
    try:
        Addresses.parse(entries)
    except ValueError as error:
        raise ManifestError(f"{manifest.title}: {BOUND_ADDRESSES}: {error}") from None
    if draft.options.unattended and not entries:
        raise ManifestError(
            f"{manifest.title} is bound to no address; an administrator must list the hosts that may get its"
            f" credentials in its annotation {BOUND_ADDRESSES}"
        )
    return tuple(entries)


def _parameters(spec: AuthenticationSpec, namespace: str | None) -> dict[str, str | Reference | Variable]:
    """As in KEDA, a later kind of store overrides an earlier one."""
    parameters: dict[str, str | Reference | Variable] = {each.parameter: each for each in spec.env}
    for each in spec.config_map_target_ref:
        parameters[each.parameter] = Reference("ConfigMap", namespace, each.name, each.key)
    for each in spec.secret_target_ref:
        parameters[each.parameter] = Reference("Secret", namespace, each.name, each.key)
    if oauth := spec.oauth2:
        secret = oauth.client_secret.value_from.secret_key_ref
        parameters |= {
            "oauthTokenURI": oauth.token_url,
            "clientID": oauth.client_id,
            "clientSecret": Reference("Secret", namespace, secret.name, secret.key),
            "scopes": ",".join(oauth.scopes),
            "endpointParams": urlencode(oauth.token_url_params),
        }
    return parameters
