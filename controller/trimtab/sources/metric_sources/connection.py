"""A source's connection, and its Secrets and ConfigMaps: got one by one, never listed, and only if labelled."""

import asyncio
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec

from trimtab.api.connection import CREDENTIALS_LABEL, SecretKey, secret_keys_in
from trimtab.api.model import Model
from trimtab.api.values_from import ValuesFromError, resolve
from trimtab.concurrency.budgets import charged_to, in_turns, metered
from trimtab.concurrency.memo import Memo
from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Object
from trimtab.sources.interface import SecretError, Setup, load
from trimtab.sources.network.connections import Closer
from trimtab.sources.replies import ReadError

_SHORTEST_INTERVAL = 2
_SECRETS_INTERVAL = 15
# Of all the values that one source takes from Secrets and ConfigMaps, and of each that valuesFrom takes.
_MOST_BYTES, _LONGEST_SETTING = 2**20, 4 * 2**10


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
        """A key that its object lacks is empty."""
        values, secrets = {}, {}
        for key in keys:
            # One version of each Secret, so that a certificate and its key belong together.
            if key.holder not in secrets:
                fetch = partial(self._fetch, namespace, *key.holder)
                secrets[key.holder] = await self._secrets.get((namespace, *key.holder), fetch)
            values[key] = secrets[key.holder].get(key.key, b"")
            if sum(map(len, values.values())) > _MOST_BYTES:
                raise SecretError(f"with {key}, the source's values take more than {_MOST_BYTES // 2**20} MiB")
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
        shape = _Secret if kind == "Secret" else _ConfigMap
        found: _Secret | _ConfigMap = await metered(namespace, msgspec.json.decode, reply, type=shape)
        if self._needs_label and (found.metadata.labels or {}).get(CREDENTIALS_LABEL) != "true":
            raise unusable
        if isinstance(found, _Secret):
            return found.data or {}
        return {key: text.encode() for key, text in (found.data or {}).items()} | (found.binary_data or {})


@dataclass
class Opened:
    connection: Any
    setup: Setup
    users: int = 0


class SourceConnection:
    def __init__(
        self,
        source_type: str,
        block: Model | None,
        setup: Setup,
        credentials: Credentials,
        closer: Closer,
        on_close: Callable[[], None],
    ) -> None:
        self._type, self._block, self._setup = source_type, block, setup
        self._credentials, self._closer, self._on_close = credentials, closer, on_close
        self._keys = tuple(secret_keys_in(block))
        self._opened: Opened | None = None
        self._closed = False
        self._secrets_due = -math.inf
        self._refresh: asyncio.Task[None] | None = None

    async def acquire(self) -> Opened:
        """Each `acquire` needs its `release`."""
        opened = self._opened or await self._open()
        opened.users += 1
        # In the background, so that an API server which hangs costs a healthy source nothing.
        if self._keys and not self._refresh and asyncio.get_running_loop().time() >= self._secrets_due:
            self._refresh = asyncio.create_task(self._read_secrets_again())
        return opened

    def release(self, opened: Opened) -> None:
        opened.users -= 1
        if opened is not self._opened and not opened.users:
            self._closer.start(opened.connection.close)

    def reread_secrets_soon(self) -> None:
        self._secrets_due = -math.inf

    def close(self) -> None:
        """Once the calls under way have ended."""
        self._closed = True
        if self._refresh:
            self._refresh.cancel()
        self._replace(None)

    async def _read_secrets_again(self) -> None:
        # If they cannot be used, the connection is dropped, and the next call says why.
        with suppress(Exception), charged_to(self._setup.namespace):
            await in_turns(self._open())
        self._refresh = None

    async def _open(self) -> Opened:
        connect = await load(self._type)
        try:
            setup = replace(self._setup, secrets=await self._credentials.get(self._setup.namespace, self._keys))
            optional = getattr(self._block, "optional_keys", ())
            if empty := [key for key, value in setup.secrets.items() if not value.strip() and key not in optional]:
                raise SecretError(f"{empty[0]} is missing or empty")
            opened = self._opened
            if opened is None or opened.setup != setup:
                setting = partial(setup.text, longest=_LONGEST_SETTING)
                opened = Opened(connect(self._block and resolve(self._block, setting), setup), setup)
                self._replace(None if self._closed else opened)
        except UnavailableSecretError:
            raise
        except (ReadError, ValuesFromError) as error:
            self._replace(None)
            raise error if isinstance(error, ReadError) else SecretError(str(error)) from None
        self._secrets_due = asyncio.get_running_loop().time() + _SECRETS_INTERVAL
        return opened

    def _replace(self, new: Opened | None) -> None:
        old, self._opened = self._opened, new
        if old:
            self._on_close()
            if not old.users:
                self._closer.start(old.connection.close)
