"""AWS's logins to services that its library has no client for. The library is loaded at the first signature."""

import base64
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from trimtab.api.logins import AwsLogin
from trimtab.sources.interface import Setup, library
from trimtab.sources.logins.common import require_address, require_controller_namespace

if TYPE_CHECKING:
    from trimtab.sources.logins.aws_keys import AwsKeys

_KAFKA_TOKEN_SECONDS = 900


class _Signer:
    def __init__(self, login: AwsLogin, setup: Setup) -> None:
        if login.use_controller_identity:
            require_controller_namespace(setup, "useControllerIdentity")
        self._login, self._setup = login, setup
        self._loaded: AwsKeys | None = None

    async def _keys(self) -> "AwsKeys":
        if self._loaded is None:
            module = await library("trimtab.sources.logins.aws_keys", "AWS", "sqs", ("aiobotocore", "botocore"))
            self._loaded = self._loaded or module.AwsKeys(self._login, self._setup)
        return self._loaded


class PrometheusSignature(_Signer):
    def __init__(self, login: AwsLogin, url: str, setup: Setup) -> None:
        super().__init__(login, setup)
        if login.use_controller_identity:
            region = re.escape(login.region)
            public = rf"aps-workspaces(-fips)?\.{region}\.(amazonaws\.com(\.cn)?|api\.aws)"
            private = rf"vpce-[-a-z0-9]+\.aps-workspaces\.{region}\.vpce\.amazonaws\.com"
            example = f"https://aps-workspaces.{login.region}.amazonaws.com"
            require_address(url, f"https://({public}|{private})(:443)?(/.*)?", "useControllerIdentity", example)

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        return await (await self._keys()).signed_headers("aps", method, url, body)


class ActionSignature(_Signer):
    """For one action of a service with AWS's JSON protocol."""

    def __init__(self, login: AwsLogin, service: str, action: str, setup: Setup) -> None:
        super().__init__(login, setup)
        self._service, self._headers = service, {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": action}

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        return await (await self._keys()).signed_headers(self._service, method, url, body, self._headers)


class KafkaToken(_Signer):
    """For SASL OAUTHBEARER at Amazon MSK, whose token is a signed URL."""

    def __init__(self, login: AwsLogin, brokers: Iterable[str], setup: Setup) -> None:
        super().__init__(login, setup)
        if login.use_controller_identity:
            msk = rf"([-a-z0-9]+\.)+kafka(-serverless)?\.{re.escape(login.region)}\.amazonaws\.com(\.cn)?:[0-9]+"
            example = f"b-1.shop.abc123.c2.kafka.{login.region}.amazonaws.com:9098"
            for broker in brokers:
                require_address(broker, msk, "useControllerIdentity", example)

    async def token(self) -> str:
        url, action = f"https://kafka.{self._login.region}.amazonaws.com/", {"Action": "kafka-cluster:Connect"}
        signed = await (await self._keys()).signed_url("kafka-cluster", url, action, _KAFKA_TOKEN_SECONDS)
        return base64.urlsafe_b64encode(f"{signed}&User-Agent=trimtab".encode()).decode().rstrip("=")
