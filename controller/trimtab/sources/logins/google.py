"""Google's logins, for the Cloud Monitoring API."""

import asyncio
import time
from datetime import UTC
from functools import partial

import msgspec
import urllib3

from trimtab.api.logins import GoogleLogin
from trimtab.concurrency.budgets import metered
from trimtab.sources.interface import SecretError, Setup, library
from trimtab.sources.logins.common import (
    BearerLogin,
    Expiring,
    require_address,
    require_controller_namespace,
)
from trimtab.sources.replies import ReadError

MONITORING = "https://monitoring.googleapis.com"
_SCOPE = "https://www.googleapis.com/auth/monitoring.read"
_LIFETIME = 3600
# In bytes of PEM: the size that Google issues. Checking a larger key would hold the loop, even from a thread.
_LONGEST_KEY = 1800
_google = partial(library, what="Google", extra="google", loggers=("google",))


class _Key(msgspec.Struct):
    """All that is taken from a key's JSON. The rest of one can name addresses, files and programs."""

    client_email: str
    private_key: str
    private_key_id: str | None = None
    project_id: str | None = None


class MonitoringLogin(BearerLogin):
    def __init__(self, login: GoogleLogin, url: str, setup: Setup) -> None:
        self._login, self._setup = login, setup
        self._project: str | None = None
        super().__init__(self._signed_token if login.service_account_key else self._controllers_token)
        if not login.service_account_key:
            field = "googleLogin.useControllerIdentity"
            require_controller_namespace(setup, field)
            require_address(url, r"https://monitoring\.googleapis\.com(:443)?(/.*)?", field, MONITORING)

    async def project(self) -> str | None:
        """The one that the login belongs to."""
        await self._token.get()
        return self._project

    async def _signed_token(self) -> Expiring[str]:
        """Google's APIs take a token that the key itself signs, so no issuer is asked."""
        reference, jwt = self._login.service_account_key, await _google("google.auth.jwt")
        assert reference
        try:
            key = msgspec.json.decode(self._setup.text(reference), type=_Key)
            if len(key.private_key) > _LONGEST_KEY:
                raise SecretError(f"{reference} has a key of more than 2,048 bits")
            signer = await metered(
                self._setup.namespace, jwt.crypt.RSASigner.from_string, key.private_key, key.private_key_id
            )
            now = int(time.time())
            claims = {"iss": key.client_email, "sub": key.client_email, "aud": f"{MONITORING}/"}
            token = jwt.encode(signer, claims | {"iat": now, "exp": now + _LIFETIME})
        except (ValueError, TypeError, RecursionError):
            raise SecretError(f"{reference} is not the JSON key of a service account") from None
        self._project = key.project_id
        return Expiring(token.decode(), _LIFETIME)

    async def _controllers_token(self) -> Expiring[str]:
        auth, transport = await _google("google.auth"), await _google("google.auth.transport.urllib3")

        def fetch() -> Expiring[str]:
            with urllib3.PoolManager(timeout=self._setup.timeout, retries=False) as pool:
                request = transport.Request(pool)
                credentials, self._project = auth.default([_SCOPE], request)
                credentials.refresh(request)
            return Expiring(credentials.token, credentials.expiry.replace(tzinfo=UTC).timestamp() - time.time())

        try:
            return await asyncio.to_thread(fetch)
        except auth.exceptions.DefaultCredentialsError:
            raise ReadError("the controller has no Google identity; turn on Workload Identity for its pod") from None
        except auth.exceptions.GoogleAuthError:
            raise ReadError("Google gave the controller no token; check its ServiceAccount's binding") from None
