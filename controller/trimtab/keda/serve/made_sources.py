"""The MetricSources and Secrets that triggers need. Equal triggers share one source, so none has a single owner."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import structlog

from trimtab.api import GROUP
from trimtab.api.addresses import entries_in
from trimtab.api.keda import BOUND_ADDRESSES, MADE_FOR_KEDA
from trimtab.concurrency.memo import Memo
from trimtab.concurrency.work_queue import Key
from trimtab.keda.serve.objects import FullMetadata, Json, KedaObject, WireKeda
from trimtab.kube.cache import Cache
from trimtab.kube.client import METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Object, Wire
from trimtab.manifests.sources import Source
from trimtab.sources.metric_sources.keda_trust import KedaTrust
from trimtab.sources.metric_sources.registry import METRIC_SOURCES

_SECRETS = Resource("", "v1", "secrets", "Secret")
# Annotations of a source: the Secrets that were made for it, and what an administrator has lent it.
_OWN_SECRET = f"{GROUP}/own-secret"
_SHARED_LOGIN = f"{GROUP}/cluster-authentication"
_IDENTITY_LENT_TO = f"{GROUP}/identity-lent-to"
log = structlog.get_logger()


class _Spec(Wire):
    allowed_addresses: tuple[str, ...] = ()


class _WireSource(Object):
    metadata: FullMetadata
    spec: _Spec


class _Made(NamedTuple):
    uid: str
    annotations: dict[str, str]
    addresses: tuple[str, ...]


class MadeSources:
    def __init__(
        self, client: Client, namespaces: Sequence[str], trust: KedaTrust, shared_logins: Cache[WireKeda, KedaObject]
    ) -> None:
        self._client, self._trust, self._shared_logins = client, trust, shared_logins
        self._label = {MADE_FOR_KEDA: client.namespace}
        selector = f"{MADE_FOR_KEDA}={client.namespace}"
        self.cache = Cache(client, METRIC_SOURCES, namespaces, _WireSource, _slim, self._on_change, selector)
        # Told of a source that has gone.
        self.listeners: list[Callable[[Key], None]] = []
        self._creations: Memo[Key, None] = Memo(keep=1)
        self._unused: set[Key] = set()

    async def ensure(self, sources: Sequence[Source], secrets: Sequence[Json]) -> None:
        for secret in secrets:
            await self._put_secret(secret)
        own = {(each["metadata"]["namespace"], each["metadata"]["name"]) for each in secrets}
        for source in sources:
            key = Key(source.namespace or "", source.name)
            if not self.cache.get(*key):
                secret_name = next((name for name in source.names_of("Secret") if (key.namespace, name) in own), None)
                await self._creations.get(key, partial(self._create, source, secret_name))

    async def sweep(self, in_use: Callable[[], Collection[Key]]) -> None:
        """Deletes a source when its loan is withdrawn, or when two sweeps in a row find that no scaler reads it."""
        made = {Key(namespace, name): each for namespace, name, each in self.cache.items()}
        was_unused, self._unused = self._unused, set()
        self._unused = made.keys() - in_use() if made else set()
        for key, each in made.items():
            if (key in self._unused and key in was_unused) or self._is_withdrawn(each):
                await self._delete(key, each)

    def _is_withdrawn(self, made: _Made) -> bool:
        """A tenant must not keep a loan by leaving a bad edit in place, under which the last good settings run on."""
        borrower = made.annotations.get(_IDENTITY_LENT_TO)
        if borrower and not self._trust.lends_identity_to(borrower):
            return True
        if not (name := made.annotations.get(_SHARED_LOGIN)):
            return False
        self._shared_logins.check("")
        login = self._shared_logins.get("", name)
        return not login or tuple(entries_in(login.definition.annotations.get(BOUND_ADDRESSES, ""))) != made.addresses

    async def _create(self, source: Source, secret_name: str | None) -> None:
        notes = {_OWN_SECRET: secret_name, _SHARED_LOGIN: source.shared_login, _IDENTITY_LENT_TO: source.borrower}
        body = source.manifest()
        body["metadata"] |= {"labels": self._label, "annotations": {key: text for key, text in notes.items() if text}}
        try:
            await self._client.request("POST", METRIC_SOURCES.path(source.namespace), body=body, accept=METADATA_ONLY)
        except ApiError as error:
            if error.status != 409:
                raise

    async def _put_secret(self, secret: Json) -> None:
        metadata = secret["metadata"] | {"labels": secret["metadata"]["labels"] | self._label}
        namespace, name = metadata["namespace"], metadata["name"]
        found = await self._secret(namespace, name)
        if found is None:
            await self._client.request("POST", _SECRETS.path(namespace), body=secret | {"metadata": metadata})
        elif not self._is_ours(found):
            raise ApiError(403, f"Secret {name} exists in namespace {namespace}, and is not Trimtab's")
        elif (found.get("data") or {}) != secret["data"]:
            await self._client.request("PUT", _SECRETS.path(namespace, name), body=found | {"data": secret["data"]})

    async def _delete(self, key: Key, made: _Made) -> None:
        name = made.annotations.get(_OWN_SECRET)
        users = [each for each in self.cache.records.get(key.namespace, {}).values() if each.uid != made.uid]
        try:
            # The Secret first, since only the source tells that there is one.
            is_last_user = name and not any(each.annotations.get(_OWN_SECRET) == name for each in users)
            if name and is_last_user and (found := await self._secret(key.namespace, name)) and self._is_ours(found):
                await self._client.request("DELETE", _SECRETS.path(key.namespace, name))
            await self._client.request("DELETE", METRIC_SOURCES.path(*key), body={"preconditions": {"uid": made.uid}})
            self.cache.remove(*key)
        except ApiError as error:
            if error.status not in (404, 409):
                log.warning("cannot delete", metric_source=str(key), error=str(error))

    async def _secret(self, namespace: str, name: str) -> Json | None:
        try:
            found: Json = await self._client.get(_SECRETS.path(namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise
        return found

    def _is_ours(self, secret: Json) -> bool:
        return bool(self._label.items() <= (secret["metadata"].get("labels") or {}).items())

    def _on_change(self, namespace: str, name: str, _old: _Made | None, new: _Made | None) -> None:
        for listener in () if new else self.listeners:
            listener(Key(namespace, name))


def _slim(wire: _WireSource, _previous: _Made | None) -> _Made:
    return _Made(wire.metadata.uid, wire.metadata.annotations or {}, wire.spec.allowed_addresses)
