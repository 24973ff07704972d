"""The messages in an Amazon SQS queue."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

import aiohttp
from aiobotocore.config import AioConfig
from aiobotocore.httpsession import AIOHTTPSession
from botocore import exceptions
from yarl import URL

from trimtab.api.kinds.sqs import SQSMetric, SQSSource
from trimtab.decide.waiting_time import Progress
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.logins.aws_keys import NO_IDENTITY, AwsKeys, given_keys, session
from trimtab.sources.logins.common import require_controller_namespace
from trimtab.sources.network.connections import LazyConnection
from trimtab.sources.network.http_endpoint import refusal as http_refusal
from trimtab.sources.network.paced_http import paced
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError, body_of, network_fault

_VISIBLE = "ApproximateNumberOfMessages"
_IN_FLIGHT = "ApproximateNumberOfMessagesNotVisible"
_DELAYED = "ApproximateNumberOfMessagesDelayed"
_NOT_SQS = "the reply is not that of SQS; check the url"
# Words in an error's code, which has two spellings for most causes.
_NO_QUEUE = ("QueueDoesNotExist", "NonExistentQueue")
_BAD_LOGIN = ("Signature", "InvalidClientTokenId", "UnrecognizedClient", "ExpiredToken", "InvalidSecurity")


class CappedSession(AIOHTTPSession):  # type: ignore[misc]
    async def _create_connector(self, proxy_url: str | None) -> aiohttp.TCPConnector:
        return paced(await super()._create_connector(proxy_url))

    async def send(self, request: Any) -> Any:
        # The body is then read later, through `raw`.
        request.stream_output = True
        response = await super().send(request)
        response.raw = _CappedBody(response.raw)
        return response


class _CappedBody:
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def read(self) -> bytes:
        try:
            async with self._response:
                return bytes(await body_of(self._response, MAX_SHORT_REPLY_BYTES))
        except aiohttp.ClientError as error:
            raise network_fault(error) from None


class _QueueError(ReadError):
    """The server accepted the login, and refused the queue."""


class _Client(NamedTuple):
    api: Any
    options: dict[str, Any]


class SQS:
    def __init__(self, source: SQSSource, setup: Setup) -> None:
        self._options = client_options(source, setup)
        self._owner = {"QueueOwnerAWSAccountId": source.account} if source.account else {}
        self._keys = AwsKeys(source, setup)
        self._assumes_role = source.role_arn is not None
        self._connection: LazyConnection[_Client] = LazyConnection(
            self._new_client, lambda client: client.api.close(), lambda client: client.options == self._options
        )
        self._urls: dict[str, str] = {}
        self._guard = setup.guard
        self._endpoint = URL(self._options.get("endpoint_url") or f"https://sqs.{source.region}.amazonaws.com")

    async def close(self) -> None:
        await self._connection.close()

    async def check(self) -> None:
        # This needs no right that reading does not.
        with suppress(_QueueError):
            await self._url_of("trimtab-login-check")

    async def read(self, metric: SQSMetric) -> Measured:
        names = [_VISIBLE, *[_IN_FLIGHT] * metric.include_in_flight, *[_DELAYED] * metric.include_delayed]
        url = self._urls.get(metric.queue) or await self._url_of(metric.queue)
        try:
            async with self._client() as client:
                # The URL is only a parameter: the request goes to the client's endpoint, whatever host it names.
                reply = await client.get_queue_attributes(QueueUrl=url, AttributeNames=names)
        except _QueueError:
            self._urls.pop(metric.queue, None)
            raise
        self._urls[metric.queue] = url
        counts = [str(reply.get("Attributes", {}).get(name)) for name in names]
        if not all(count.isdecimal() for count in counts):
            raise ReadError(_NOT_SQS)
        progress = Progress(finished=None) if metric.start_within_seconds else None
        return Measured(sum(map(int, counts)), includes_work_in_hand=metric.include_in_flight, progress=progress)

    async def _url_of(self, queue: str) -> str:
        async with self._client() as client:
            url = (await client.get_queue_url(QueueName=queue, **self._owner)).get("QueueUrl")
        if not isinstance(url, str):
            raise ReadError(_NOT_SQS)
        return url

    async def _new_client(self) -> _Client:
        options = self._options
        return _Client(await (await session()).create_client("sqs", **options).__aenter__(), options)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        if self._guard:
            # aiohttp asks no resolver about a host that is written as an IP address.
            await self._guard.ips_of(self._endpoint.raw_host or "", self._endpoint.port or 0)
        if self._assumes_role:
            # A client keeps the keys that it was made with, so new keys mean a new client.
            self._options = self._options | (await self._keys.get()).client_options
        try:
            async with self._connection.use() as client:
                try:
                    yield client.api
                except exceptions.ClientError as error:
                    raise refusal(error) from None
        except (exceptions.NoCredentialsError, exceptions.CredentialRetrievalError):
            raise ReadError(NO_IDENTITY) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise network_fault(error) from None


connect = SQS


def client_options(source: SQSSource, setup: Setup) -> dict[str, Any]:
    """Without a key among these, the library looks for the controller's own identity."""
    config = AioConfig(
        # The next decision is the retry.
        retries={"total_max_attempts": 1},
        max_pool_connections=setup.concurrency,
        # Only the MetricSource chooses where requests go, and not the controller's environment.
        ignore_configured_endpoint_urls=True,
        proxies={},
        http_session_cls=CappedSession,
        defaults_mode="legacy",
        connector_args={"resolver": setup.guard} if setup.guard else {},
    )
    options = {"region_name": source.region, "config": config}
    if source.access_key:
        return (
            options
            | {"endpoint_url": source.url and setup.url(source.url)}
            | given_keys(source.access_key, setup).client_options
        )
    require_controller_namespace(setup, "useControllerIdentity")
    return options


def refusal(error: exceptions.ClientError) -> ReadError:
    if error.operation_name.startswith("AssumeRole"):
        return ReadError("AWS refused the controller its role; check the role's trust policy")
    response = error.response
    code, status = str(response.get("Error", {}).get("Code")), response["ResponseMetadata"]["HTTPStatusCode"]
    if any(word in code for word in _NO_QUEUE):
        return _QueueError("the queue does not exist in this region and account, or the login may not see it")
    if "AccessDenied" in code:
        return _QueueError("access is denied; allow sqs:GetQueueUrl and sqs:GetQueueAttributes on the queue")
    if "Throttl" in code:
        return ReadError("the server is limiting our requests")
    if status in (401, 403) or any(word in code for word in _BAD_LOGIN):
        return ReadError("the server refused the login; check the key, its rights, and the controller's clock")
    return http_refusal(status)
