"""The active messages of a Service Bus queue or subscription, through the management API."""

import base64
import hmac
import re
import time
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import quote_plus
from xml.etree import ElementTree

from trimtab.api.connection import SecretKey
from trimtab.api.kinds.azure_service_bus import ENTITY_PATH, AzureServiceBusMetric, AzureServiceBusSource
from trimtab.api.queue_pattern import NO_MATCH, QueuePattern
from trimtab.concurrency.budgets import charged_namespace, give_way, metered
from trimtab.sources.interface import Measured, SecretError, Setup
from trimtab.sources.languages.regex import whole_match
from trimtab.sources.logins.azure import connection_string, workload_identity
from trimtab.sources.network.http_endpoint import HttpLogin, HttpReply
from trimtab.sources.network.rationing import Answer, RationedEndpoint
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError

_ATOM = {"Accept": "application/xml, application/atom+xml"}
_SIGNATURE_SECONDS = 3600
_NOT_SERVICE_BUS = "the reply is not that of Service Bus; check the address"
_NO_COUNT = (
    "the reply has no count of messages, as when Service Bus throttles the namespace; raise periodSeconds, or use a"
    " higher tier. If no reading ever works, grant the login the Manage right"
)
# The first is the service's own limit. A full page takes about 250 KiB.
_PER_PAGE, _MOST_LISTED, _PAGE_BYTES, _LONGEST_NAME = 100, 2000, 512 * 2**10, 260


class _SharedAccessKey:
    def __init__(self, name: str, key: str) -> None:
        self._name, self._key = quote_plus(name), key.encode()

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        resource, expiry = quote_plus(url.partition("?")[0]), int(time.time()) + _SIGNATURE_SECONDS
        signature = quote_plus(base64.b64encode(hmac.digest(self._key, f"{resource}\n{expiry}".encode(), "sha256")))
        return {"Authorization": f"SharedAccessSignature sr={resource}&sig={signature}&se={expiry}&skn={self._name}"}


class _Entity(NamedTuple):
    name: str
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
        endpoint = partial(
            RationedEndpoint,
            url,
            headers,
            None,
            setup,
            login,
            period=source.period_seconds,
            logs_in_as=source.azure_identity,
        )
        self._endpoint, self._listings = endpoint(most_bytes=MAX_SHORT_REPLY_BYTES), endpoint(most_bytes=_PAGE_BYTES)

    async def close(self) -> None:
        await self._endpoint.close()
        await self._listings.close()

    async def check(self) -> None:
        await self._describe(self._checked_entity)

    async def read(self, metric: AzureServiceBusMetric) -> Measured:
        if metric.queues:
            return await self._read_matching(metric.queues, metric.topic)
        path = metric.queue or f"{metric.topic}/subscriptions/{metric.subscription}"
        entity, asked_at, doubt = await self._describe(path)
        if entity is None:
            raise ReadError(f"the {'queue' if metric.queue else 'subscription'} does not exist")
        # A topic has the same counter, and it is always 0.
        if entity.is_topic:
            raise ReadError("that is a topic; set topic and subscription in place of queue")
        if not entity.active_messages.isdecimal():
            raise ReadError(_NO_COUNT)
        # A message that a worker has locked stays active until it is settled.
        return Measured(float(entity.active_messages), measured_at=asked_at, includes_work_in_hand=True, doubt=doubt)

    async def _read_matching(self, pattern: QueuePattern, topic: str | None) -> Measured:
        matches = await metered(charged_namespace(), whole_match, pattern.regex)
        listed, asked_at, doubt = await self._list(f"{topic}/Subscriptions" if topic else "$Resources/Queues")
        if topic and not listed and not ((found := (await self._describe(topic)).value) and found.is_topic):
            raise ReadError("the topic does not exist")
        matching = {}
        for entity in listed:
            await give_way()
            if matches(entity.name):
                matching[entity.name] = entity.active_messages
        counts = [int(each) for each in matching.values() if each.isdecimal()]
        doubt = _NO_COUNT if len(counts) < len(matching) else doubt
        if not counts and (doubt or pattern.when_empty == "Fail"):
            raise ReadError(doubt or NO_MATCH)
        return Measured(pattern.combined(counts), measured_at=asked_at, includes_work_in_hand=True, doubt=doubt)

    async def _list(self, path: str) -> Answer[list[_Entity]]:
        """All patterns share the pages."""
        listed: list[_Entity] = []
        oldest, doubt = time.time(), None
        while len(listed) <= _MOST_LISTED:
            target = f"/{path}?api-version=2021-05&$top={_PER_PAGE}&$skip={len(listed)}"
            page, asked_at, its_doubt = await self._listings.page(target, _entities_in)
            listed, oldest, doubt = listed + page, min(oldest, asked_at), doubt or its_doubt
            if len(page) < _PER_PAGE:
                return Answer(listed, oldest, doubt)
        raise ReadError(f"there are more than {_MOST_LISTED:,} queues or subscriptions to look through")

    async def _describe(self, entity: str) -> Answer[_Entity | None]:
        return await self._endpoint.page(f"/{entity}?api-version=2021-05", _entity_in)


connect = ServiceBus


def _entity_in(reply: HttpReply) -> _Entity | None:
    # For a queue that does not exist, the answer is an empty feed.
    return None if reply.status == 404 else next(iter(_entities_in(reply, "entry")), None)


def _entities_in(reply: HttpReply, expected: str = "feed") -> list[_Entity]:
    if reply.status in (401, 403):
        raise ReadError("the server refused the login; it needs the Manage right, or Azure Service Bus Data Owner")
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
    if not root.tag.endswith((f"}}{expected}", "}feed")):
        raise ReadError(_NOT_SERVICE_BUS)
    entries = [root] if expected == "entry" else root.findall("{*}entry")
    return [
        _Entity(
            entry.findtext("{*}title", "")[:_LONGEST_NAME],
            found.tag.endswith("}TopicDescription"),
            found.findtext("{*}CountDetails/{*}ActiveMessageCount", "")[:20],
        )
        for entry in entries
        if (found := entry.find("{*}content/*")) is not None
    ]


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
