"""A GitHub App's login: a token of one installation, got with a claim that the App's key signs."""

import time
from typing import Annotated

import msgspec

from trimtab.api.kinds.github_runner import GitHubApp, GitHubRunnerSource
from trimtab.concurrency.budgets import metered
from trimtab.sources.interface import SecretError, Setup, library
from trimtab.sources.logins.common import BearerLogin, Expiring
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import ReadError, decode

_TOKEN_SECONDS = 3600
# In bytes of PEM: the size that GitHub issues. Checking a larger key would hold the loop.
_LONGEST_KEY = 1800


class _Token(msgspec.Struct):
    token: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z", max_length=4096)]


class AppLogin(BearerLogin):
    def __init__(self, app: GitHubApp, source: GitHubRunnerSource, setup: Setup) -> None:
        # A new token makes every ETag useless.
        super().__init__(self._fetch, longest_use=_TOKEN_SECONDS)
        self._app, self._source, self._setup = app, source, setup

    async def _fetch(self) -> Expiring[str]:
        headers = {"Authorization": f"Bearer {await self._claim()}"}
        endpoint = HttpEndpoint(self._source.url, headers, self._source.tls, self._setup)
        try:
            reply = await endpoint.request("POST", f"/app/installations/{self._app.installation_id}/access_tokens")
        finally:
            await endpoint.close()
        if reply.status in (401, 403, 404):
            raise ReadError("GitHub refused the App; check its IDs, its key, and the controller's clock")
        if reply.status != 201:
            raise reply.refusal
        return Expiring(decode(reply.body, _Token, "the reply has no token for the App").token, _TOKEN_SECONDS)

    async def _claim(self) -> str:
        jwt, key = await library("jwt", "GitHub App", "github", ()), self._setup.text(self._app.private_key).strip()
        if len(key) > _LONGEST_KEY:
            raise SecretError(f"{self._app.private_key} has a key of more than 2,048 bits")
        # GitHub takes one that lasts up to ten minutes, by its own clock.
        now = int(time.time())
        claims = {"iss": self._app.id, "iat": now - 60, "exp": now + 300}
        try:
            return str(await metered(self._setup.namespace, jwt.encode, claims, key, "RS256"))
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise SecretError(f"{self._app.private_key} is not an unencrypted RSA key in PEM") from None
