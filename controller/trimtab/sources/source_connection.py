"""A source's connection, which is replaced when one of its Secrets changes."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from trimtab.api.connection import secret_keys_in
from trimtab.api.model import Model
from trimtab.api.values_from import ValuesFromError, resolve
from trimtab.sources.credentials import Credentials, UnavailableSecretError
from trimtab.sources.interface import SecretError, Setup, load
from trimtab.sources.lazy_connection import Closer
from trimtab.sources.replies import ReadError

_SECRETS_INTERVAL = 15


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

    def doubt_secrets(self) -> None:
        self._secrets_due = -math.inf

    def close(self) -> None:
        """Once the calls under way have ended."""
        self._closed = True
        if self._refresh:
            self._refresh.cancel()
        self._replace(None)

    async def _read_secrets_again(self) -> None:
        # If they cannot be used, the connection is dropped, and the next call says why.
        with suppress(Exception):
            await self._open()
        self._refresh = None

    async def _open(self) -> Opened:
        connect = await load(self._type)
        try:
            setup = replace(self._setup, secrets=await self._credentials.get(self._setup.namespace, self._keys))
            opened = self._opened
            if opened is None or opened.setup != setup:
                opened = Opened(connect(self._block and resolve(self._block, setup.text), setup), setup)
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
