"""The Secrets and ConfigMaps that MetricSources name: got one by one, never listed, and only if labelled for it."""

from collections.abc import Iterable
from functools import partial

import msgspec

from trimtab.api.connection import CREDENTIALS_LABEL, SecretKey
from trimtab.cluster.client import ApiError, Client
from trimtab.cluster.discovery import Resource
from trimtab.cluster.memo import Memo
from trimtab.cluster.wire import Object
from trimtab.sources.interface import SecretError

_SHORTEST_INTERVAL = 2


class _Secret(Object):
    data: dict[str, bytes] | None = None


class _ConfigMap(Object):
    data: dict[str, str] | None = None
    binary_data: dict[str, bytes] | None = None


class UnavailableSecretError(SecretError):
    """The API server did not say what the object holds, so an earlier copy is as good as ever."""


class Credentials:
    def __init__(self, client: Client, timeout: float, *, needs_label: bool = True) -> None:
        self._client, self._timeout, self._needs_label = client, timeout, needs_label
        self._secrets: Memo[tuple[str, str, str], dict[str, bytes]] = Memo(_SHORTEST_INTERVAL, _SHORTEST_INTERVAL)

    async def get(self, namespace: str, keys: Iterable[SecretKey]) -> dict[SecretKey, bytes]:
        values, secrets = {}, {}
        for key in keys:
            # One version of each Secret, so that a certificate and its key belong together.
            if key.holder not in secrets:
                fetch = partial(self._fetch, namespace, *key.holder)
                secrets[key.holder] = await self._secrets.get((namespace, *key.holder), fetch)
            values[key] = secrets[key.holder].get(key.key, b"")
            if not values[key].strip():
                raise SecretError(f"{key} is missing or empty")
        return values

    async def _fetch(self, namespace: str, kind: str, name: str) -> dict[str, bytes]:
        # One message for both, so that a MetricSource cannot be used to find out which Secrets exist.
        unlabelled = f', or lacks the label {CREDENTIALS_LABEL}: "true"' if self._needs_label else ""
        unusable = SecretError(f"{kind} {name} does not exist{unlabelled}")
        path = Resource("", "v1", f"{kind.lower()}s", kind).path(namespace, name)
        try:
            reply = await self._client.request("GET", path, timeout=self._timeout)
        except ApiError as error:
            if error.status == 404:
                raise unusable from None
            if error.status == 403:
                advice = f"grant that in {namespace}, as the chart's rbac.secretNamespaces does"
                raise SecretError(f"the controller may not get {kind} {name}; {advice}") from None
            raise UnavailableSecretError(f"cannot get {kind} {name}: {error}") from None
        found: _Secret | _ConfigMap = msgspec.json.decode(reply, type=_Secret if kind == "Secret" else _ConfigMap)
        if self._needs_label and (found.metadata.labels or {}).get(CREDENTIALS_LABEL) != "true":
            raise unusable
        if isinstance(found, _Secret):
            return found.data or {}
        return {key: text.encode() for key, text in (found.data or {}).items()} | (found.binary_data or {})
