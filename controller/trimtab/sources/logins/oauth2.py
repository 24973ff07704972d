"""OAuth2's client credentials flow (RFC 6749, section 4.4)."""

import base64
from typing import Annotated
from urllib.parse import quote_plus, urlencode

import msgspec

from trimtab.api.logins import OAuth2
from trimtab.sources.interface import Setup
from trimtab.sources.logins.common import BearerLogin, Expiring
from trimtab.sources.network.http_endpoint import HttpEndpoint, HttpReply
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError, decode

_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_REFUSED = (400, 401, 403)


class _Token(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: float | None = None


class OAuth2Login(BearerLogin):
    def __init__(self, login: OAuth2, setup: Setup) -> None:
        super().__init__(self._fetch)
        self._login, self._setup = login, setup
        self._client = {"client_id": login.client_id or "", "client_secret": setup.text(login.client_secret)}

    async def _fetch(self) -> Expiring[str]:
        try:
            reply = await self._ask()
            if reply.status in _REFUSED:
                raise ReadError(f"HTTP {reply.status}: refused; check clientId, clientSecret and scopes")
            if reply.status != 200:
                raise reply.refusal
            # Not strict, because some issuers write the lifetime as text.
            token = decode(reply.body, _Token, "the reply has no access token", strict=False)
        except ReadError as error:
            raise ReadError(f"oauth2.tokenUrl: {error}") from None
        return Expiring(token.access_token, token.expires_in or 300)

    async def _ask(self) -> HttpReply:
        login = self._login
        form = {**(login.parameters or {}), "grant_type": "client_credentials"}
        if login.scopes:
            form["scope"] = " ".join(login.scopes)
        basic = base64.b64encode(":".join(map(quote_plus, self._client.values())).encode()).decode()
        scheme, _, rest = (login.token_url or "").partition("://")
        host, _, path = rest.partition("/")
        endpoint = HttpEndpoint(f"{scheme}://{host}", _FORM, login.tls, self._setup, most_bytes=MAX_SHORT_REPLY_BYTES)
        try:
            headers = {"Authorization": f"Basic {basic}"}
            reply = await endpoint.request("POST", f"/{path}", urlencode(form).encode(), headers)
            if reply.status in _REFUSED:
                # Issuers take the client's secret in one of two places, and do not say which.
                reply = await endpoint.request("POST", f"/{path}", urlencode(form | self._client).encode())
            return reply
        finally:
            await endpoint.close()
