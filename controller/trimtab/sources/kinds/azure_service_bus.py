"""The active messages of a Service Bus queue or subscription, through the management API."""

import base64
import hmac
import re
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote_plus
from xml.etree import ElementTree

from trimtab.api.connection import SecretKey
from trimtab.api.kinds.azure_service_bus import ENTITY_PATH, AzureServiceBusMetric, AzureServiceBusSource
from trimtab.sources.interface import Measured, SecretError, Setup
from trimtab.sources.logins.azure import connection_string, workload_identity
from trimtab.sources.network.http_endpoint import HttpLogin, HttpReply
from trimtab.sources.network.rationing import Answer, RationedEndpoint
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError

_ATOM = {"Accept": "application/xml, application/atom+xml"}
_SIGNATURE_SECONDS = 3600
_NOT_SERVICE_BUS = "the reply is not that of Service Bus; check the address"


class _SharedAccessKey:
    def __init__(self, name: str, key: str) -> None:
        self._name, self._key = quote_plus(name), key.encode()

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        resource, expiry = quote_plus(url.partition("?")[0]), int(time.time()) + _SIGNATURE_SECONDS
        signature = quote_plus(base64.b64encode(hmac.digest(self._key, f"{resource}\n{expiry}".encode(), "sha256")))
        return {"Authorization": f"SharedAccessSignature sr={resource}&sig={signature}&se={expiry}&skn={self._name}"}


class _Entity(NamedTuple):
    is_topic: bool
    active_messages: str


class ServiceBus:
    def __init__(self, source: AzureServiceBusSource, setup: Setup) -> None:
        self._checked_entity = "trimtab-login-check"
        if key := source.connection_string:
            parts = connection_string(key, setup)
            url, headers, login = _access_in(key, parts)
            # One entity's key opens no other.
            if re.fullmatch(ENTITY_PATH, parts.get("entitypath", "")):
                self._checked_entity = parts["entitypath"]
        else:
            assert source.azure_identity
            url, headers = f"https://{source.host}", _ATOM
            login = workload_identity(source.azure_identity, "https://servicebus.azure.net//.default", setup)
        self._endpoint = RationedEndpoint(
            url,
            headers,
            None,
            setup,
            login,
            period=source.period_seconds,
            logs_in_as=source.azure_identity,
            most_bytes=MAX_SHORT_REPLY_BYTES,
        )

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        await self._describe(self._checked_entity)

    async def read(self, metric: AzureServiceBusMetric) -> Measured:
        entity, asked_at = await self._describe(metric.queue or f"{metric.topic}/subscriptions/{metric.subscription}")
        if entity is None:
            raise ReadError(f"the {'queue' if metric.queue else 'subscription'} does not exist")
        # A topic has the same counter, and it is always 0.
        if entity.is_topic:
            raise ReadError("that is a topic; set topic and subscription in place of queue")
        if not entity.active_messages.isdecimal():
            raise ReadError(
                "the reply has no count of messages, as when Service Bus throttles the namespace; raise periodSeconds,"
                " or use a higher tier. If no reading ever works, grant the login the Manage right"
            )
        # A message that a worker has locked stays active until it is settled.
        return Measured(float(entity.active_messages), measured_at=asked_at, includes_work_in_hand=True)

    async def _describe(self, entity: str) -> Answer[_Entity | None]:
        return await self._endpoint.page(f"/{entity}?api-version=2021-05", _entity_in)


connect = ServiceBus


def _entity_in(reply: HttpReply) -> _Entity | None:
    if reply.status in (401, 403):
        raise ReadError("the server refused the login; it needs the Manage right, or Azure Service Bus Data Owner")
    if reply.status == 404:
        return None
    if reply.status != 200:
        raise reply.refusal
    text = reply.body.decode("utf-8-sig", "replace")
    # Entities can make a short reply long.
    if "<!ENTITY" in text or "\0" in text:
        raise ReadError(_NOT_SERVICE_BUS)
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        raise ReadError(_NOT_SERVICE_BUS) from None
    if not root.tag.endswith(("}entry", "}feed")):
        raise ReadError(_NOT_SERVICE_BUS)
    # For a queue that does not exist, the answer is an empty feed.
    if (found := root.find("{*}content/*")) is None:
        return None
    return _Entity(found.tag.endswith("}TopicDescription"), found.findtext("{*}CountDetails/{*}ActiveMessageCount", ""))


def _access_in(key: SecretKey, parts: Mapping[str, str]) -> tuple[str, Mapping[str, str], HttpLogin | None]:
    address = re.fullmatch(r"(?:sb|https)://(\w[-\w.]*(?::[0-9]{1,5})?)/?", parts.get("endpoint", ""), re.ASCII)
    if not address:
        raise SecretError(f"{key} is not a connection string with Endpoint=sb://...")
    url = f"{'http' if parts.get('usedevelopmentemulator', '').lower() == 'true' else 'https'}://{address[1]}"
    name, secret = parts.get("sharedaccesskeyname"), parts.get("sharedaccesskey")
    if name and secret:
        return url, _ATOM, _SharedAccessKey(name, secret)
    if re.fullmatch("[ -~]+", signature := parts.get("sharedaccesssignature", "")):
        return url, {**_ATOM, "Authorization": signature}, None
    raise SecretError(f"{key} needs SharedAccessKeyName and SharedAccessKey, or a SharedAccessSignature")
