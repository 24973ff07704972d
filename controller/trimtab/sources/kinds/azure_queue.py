"""The messages in an Azure Storage queue, through its REST API."""

import base64
import hmac
import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import formatdate
from urllib.parse import parse_qsl

from yarl import URL

from trimtab.api.connection import SecretKey
from trimtab.api.kinds.azure_queue import AzureQueueMetric, AzureQueueSource
from trimtab.sources.interface import Measured, SecretError, Setup
from trimtab.sources.logins.azure import connection_string, workload_identity
from trimtab.sources.network.http_endpoint import HttpEndpoint, HttpReply
from trimtab.sources.replies import ReadError

_VERSION = {"x-ms-version": "2021-08-06", "Accept": "application/xml"}
_MOST_PEEKED = 32
_MESSAGE_LIST = re.compile(rb"(\xef\xbb\xbf)?(<\?xml[^>]*+>)?\s*+<QueueMessagesList[\s/>]")
_NOT_AZURE = "the reply is not that of Azure Queue Storage; check the address"


class _QueueError(ReadError):
    """The server accepted the login, and refused the queue."""


class _SharedKey:
    def __init__(self, account: str, key: bytes) -> None:
        self._account, self._key = account, key

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        date, parsed = formatdate(usegmt=True), URL(url, encoded=True)
        signed = [
            method,
            *[""] * 11,  # the standard headers that a signature covers, none of which we send
            f"x-ms-date:{date}",
            f"x-ms-version:{_VERSION['x-ms-version']}",
            f"/{self._account}{parsed.raw_path}",
            *(f"{name}:{value}" for name, value in sorted(parsed.query.items())),
        ]
        signature = base64.b64encode(hmac.digest(self._key, "\n".join(signed).encode(), "sha256")).decode()
        return {"x-ms-date": date, "Authorization": f"SharedKey {self._account}:{signature}"}


class StorageAccount:
    def __init__(self, source: AzureQueueSource, setup: Setup) -> None:
        if source.connection_string:
            self._endpoint = _endpoint_in(source.connection_string, setup)
        else:
            assert source.azure_identity
            login = workload_identity(source.azure_identity, "https://storage.azure.com/.default", setup)
            self._endpoint = HttpEndpoint(f"https://{source.host}", _VERSION, None, setup, login)

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # This needs no right that reading does not.
        with suppress(_QueueError):
            await self._get("/trimtab-login-check?comp=metadata")

    async def read(self, metric: AzureQueueMetric) -> Measured:
        if not metric.include_in_flight and (visible := await self._visible(metric.queue)) < _MOST_PEEKED:
            return Measured(visible, includes_work_in_hand=False)
        count = (await self._get(f"/{metric.queue}?comp=metadata")).headers.get("x-ms-approximate-messages-count", "")
        if not count.isdecimal():
            raise ReadError(_NOT_AZURE)
        return Measured(float(count), includes_work_in_hand=True)

    async def _visible(self, queue: str) -> int:
        reply = await self._get(f"/{queue}/messages?peekonly=true&numofmessages={_MOST_PEEKED}")
        # A parser would build whatever tree the server likes. In a message's text, < is always escaped.
        if not (_MESSAGE_LIST.match(reply.body) and reply.body.rstrip().endswith((b"</QueueMessagesList>", b"/>"))):
            raise ReadError(_NOT_AZURE)
        return reply.body.count(b"<QueueMessage>")

    async def _get(self, target: str) -> HttpReply:
        reply = await self._endpoint.request("GET", target)
        code = reply.headers.get("x-ms-error-code")
        if code == "QueueNotFound":
            raise _QueueError("the queue does not exist in this account")
        if code == "AuthorizationPermissionMismatch":
            raise _QueueError("access is denied; grant Storage Queue Data Reader, or a signature's read permission")
        if reply.status in (401, 403):
            raise ReadError("the server refused the login; check it, the account's firewall and the controller's clock")
        if reply.status != 200:
            raise reply.refusal
        return reply


connect = StorageAccount


def _endpoint_in(key: SecretKey, setup: Setup) -> HttpEndpoint:
    parts = connection_string(key, setup)
    account, scheme = parts.get("accountname", ""), parts.get("defaultendpointsprotocol", "https").lower()
    url = parts.get("queueendpoint", f"{scheme}://{account}.queue.{parts.get('endpointsuffix', 'core.windows.net')}")
    if not re.fullmatch(r"https?://\w[-\w.]*(:[0-9]{1,5})?(/[-\w./]*)?", url, re.ASCII):
        raise SecretError(f"{key} is not a connection string with AccountName or QueueEndpoint")
    if signature := parts.get("sharedaccesssignature"):
        return HttpEndpoint(url, _VERSION, None, setup, query=parse_qsl(signature.lstrip("?").replace("+", "%2B")))
    try:
        secret = base64.b64decode(parts.get("accountkey", ""), validate=True)
    except ValueError:
        secret = b""
    if not (secret and account.isascii() and account.isalnum()):
        raise SecretError(f"{key} needs AccountName and an AccountKey in base64, or a SharedAccessSignature")
    return HttpEndpoint(url, _VERSION, None, setup, _SharedKey(account, secret))
