"""AWS keys: a source's own or the controller's, or those of a role that is assumed with either."""

import asyncio
import os
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from aiobotocore.config import AioConfig
from aiobotocore.session import AioSession
from botocore import UNSIGNED, exceptions
from botocore.auth import SigV4Auth, SigV4QueryAuth
from botocore.awsrequest import AWSRequest

from trimtab.api.logins import AccessKey, AwsLogin
from trimtab.sources.interface import Setup
from trimtab.sources.logins.common import Expiring, Renewing, require_controller_namespace
from trimtab.sources.network.http_endpoint import header_value
from trimtab.sources.replies import ReadError, network_fault

# The library renews the controller's own keys at least 10 minutes before they expire.
_OWN_KEYS_SECONDS = 300
NO_IDENTITY = "the controller has no AWS identity; bind a role to its ServiceAccount"


class Keys(NamedTuple):
    """With the names that botocore's signers read."""

    access_key: str
    secret_key: str
    token: str | None

    def __repr__(self) -> str:
        return "Keys(...)"

    @property
    def client_options(self) -> dict[str, str | None]:
        return dict(zip(("aws_access_key_id", "aws_secret_access_key", "aws_session_token"), self, strict=True))


def given_keys(key: AccessKey, setup: Setup) -> Keys:
    token = header_value(key.session_token, setup) if key.session_token else None
    return Keys(header_value(key.id, setup), header_value(key.secret, setup), token)


class AwsKeys:
    def __init__(self, login: AwsLogin, setup: Setup) -> None:
        self._login, self._given = login, given_keys(login.access_key, setup) if login.access_key else None
        if not self._given:
            require_controller_namespace(setup, "useControllerIdentity")
        if (login.web_identity or login.external_id) and not login.role_arn:
            raise ReadError("webIdentity and externalId need roleArn")
        self.get = Renewing(self._fetch).get

    async def _fetch(self) -> Expiring[Keys]:
        try:
            if self._login.role_arn:
                return await self._assume_role()
            return Expiring(await self._base_keys(), _OWN_KEYS_SECONDS)
        except exceptions.ClientError:
            raise ReadError("AWS refused the role; check the login, the role's trust policy and externalId") from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise ReadError(f"AWS STS: {network_fault(error)}") from None
        except (exceptions.BotoCoreError, OSError):
            raise ReadError(NO_IDENTITY) from None

    async def _base_keys(self) -> Keys:
        if self._given:
            return self._given
        credentials = await (await session()).get_credentials()
        if credentials is None:
            raise ReadError(NO_IDENTITY)
        frozen = await credentials.get_frozen_credentials()
        return Keys(frozen.access_key, frozen.secret_key, frozen.token)

    async def _assume_role(self) -> Expiring[Keys]:
        login = self._login
        role: dict[str, Any] = {"RoleArn": login.role_arn, "RoleSessionName": "trimtab"}
        config: dict[str, Any] = {"retries": {"total_max_attempts": 1}}
        if login.web_identity:
            if not (path := os.environ.get("AWS_WEB_IDENTITY_TOKEN_FILE")):
                raise ReadError(NO_IDENTITY)
            role["WebIdentityToken"] = await asyncio.to_thread(Path(path).read_text)
            config["signature_version"], options = UNSIGNED, {}
        else:
            role |= {"ExternalId": login.external_id} if login.external_id else {}
            options = (await self._base_keys()).client_options
        async with (await session()).create_client("sts", login.region, config=AioConfig(**config), **options) as sts:
            assume = sts.assume_role_with_web_identity if login.web_identity else sts.assume_role
            given = (await assume(**role))["Credentials"]
        keys = Keys(given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"])
        return Expiring(keys, given["Expiration"].timestamp() - time.time())

    async def signed_headers(
        self, service: str, method: str, url: str, body: bytes, headers: Mapping[str, str] | None = None
    ) -> Mapping[str, str]:
        request = AWSRequest(method, url, headers, data=body)
        SigV4Auth(await self.get(), service, self._login.region).add_auth(request)
        return dict(request.headers)

    async def signed_url(self, service: str, url: str, parameters: Mapping[str, str], seconds: int) -> str:
        request = AWSRequest("GET", url, params=parameters)
        SigV4QueryAuth(await self.get(), service, self._login.region, expires=seconds).add_auth(request)
        return str(request.prepare().url)


async def session() -> AioSession:
    return await asyncio.to_thread(_session)


@cache
def _session() -> AioSession:
    """One for all sources, because it holds megabytes of API descriptions."""
    shared = AioSession()
    for service in ("sqs", "sts"):
        shared.get_component("data_loader").load_service_model(service, "service-2")
    shared.get_data("endpoints")
    return shared
