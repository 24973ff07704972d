"""Logins to AWS, Azure and Google Cloud."""

from trimtab.convert.draft import Json
from trimtab.convert.inputs import ObjectKey
from trimtab.convert.keda.environment import pod_spec_of
from trimtab.convert.keda.logins import refuse_pod_identity
from trimtab.convert.keda.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.manifests.manifest import ManifestError

_ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
_ACCESS_KEY_ID = ("awsAccessKeyID", "awsAccessKeyId")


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
