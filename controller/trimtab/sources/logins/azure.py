"""Azure's logins: the controller's workload identity, and connection strings."""

import time
from functools import partial

from trimtab.api.connection import SecretKey
from trimtab.api.logins import AzureIdentity
from trimtab.sources.interface import Setup, library
from trimtab.sources.logins.common import BearerLogin, Expiring, require_controller_namespace
from trimtab.sources.replies import ReadError

# By the last label of a server's name.
_DATABASE_DOMAINS = {"com": "windows.net", "net": "usgovcloudapi.net", "cn": "chinacloudapi.cn"}


def database_login(identity: AzureIdentity, host: str, setup: Setup) -> BearerLogin:
    """Its token is the password."""
    domain = _DATABASE_DOMAINS[host.rpartition(".")[2]]
    return workload_identity(identity, f"https://ossrdbms-aad.database.{domain}/.default", setup)


def workload_identity(identity: AzureIdentity, scope: str, setup: Setup) -> BearerLogin:
    """The caller sees to it that the token goes only to the service of that scope."""
    require_controller_namespace(setup, "azureIdentity")
    return BearerLogin(partial(_token, identity, scope))


async def _token(identity: AzureIdentity, scope: str) -> Expiring[str]:
    azure = await library("azure.identity.aio", "Azure", "azure", ("azure", "msal"))
    try:
        # The token's file and the issuer's address come from the environment that AKS gives the pod.
        credential = azure.WorkloadIdentityCredential(
            client_id=identity.client_id, tenant_id=identity.tenant_id, retry_total=0
        )
    except ValueError:
        raise ReadError(
            "the controller has no Azure identity; label its pod azure.workload.identity/use, and set clientId here or"
            " on its ServiceAccount"
        ) from None
    try:
        async with credential:
            token = await credential.get_token(scope)
    except Exception:
        raise ReadError(
            "Microsoft Entra gave the controller no token; check clientId, tenantId, the identity's federated"
            " credential, and the network"
        ) from None
    return Expiring(token.token, token.expires_on - time.time())


def connection_string(key: SecretKey, setup: Setup) -> dict[str, str]:
    """Its parts, with their names in lower case."""
    pairs = (part.partition("=") for part in setup.text(key).split(";"))
    return {name.strip().lower(): value.strip() for name, _, value in pairs if value.strip()}
