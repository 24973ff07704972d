"""aiohttp parses what arrives at once, outside any task and any budget. Here it waits its turn if that is much work."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from trimtab.concurrency.budgets import charged_namespace, metered
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES

# The parser's work is in headers and chunks, and each of those ends a line.
_LINES_AT_ONCE, _BYTES_AT_ONCE = 128, 8 * 2**10
# For one request, with interim ones such as 100 Continue.
_MOST_REPLIES = 4


def paced(connector: aiohttp.TCPConnector) -> aiohttp.TCPConnector:
    connector._factory = partial(_PacedHandler, loop=asyncio.get_running_loop())  # type: ignore[assignment]
    return connector


class _PacedHandler(ResponseHandler):
    _namespace = ""
    _replies = _header_bytes = 0
    _backlog = b""
    _parsing: asyncio.Task[None] | None = None
    _report_loss: Callable[[], None] | None = None

    def set_response_params(self, **options: Any) -> None:
        self._namespace, self._replies, self._header_bytes = charged_namespace(), 0, 0
        super().set_response_params(**options)

    def feed_data(self, data: Any, size: int = 0) -> None:
        self._replies += 1
        super().feed_data(data, size)

    def data_received(self, data: bytes) -> None:
        if not self._parsing and data.count(b"\r\n") <= _LINES_AT_ONCE:
            return self._parse(data)
        self._backlog += data
        self._parsing = self._parsing or asyncio.create_task(self._parse_backlog())
        return self._keep_paused()

    def resume_reading(self, *arguments: Any, **options: Any) -> None:
        super().resume_reading(*arguments, **options)
        self._keep_paused()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._report_loss = partial(super().connection_lost, exc)
        if not self._parsing:
            self._report_loss()

    def _keep_paused(self) -> None:
        if self._parsing and self.transport and self.is_connected():
            self.transport.pause_reading()

    async def _parse_backlog(self) -> None:
        try:
            while self._backlog and self.transport:
                piece, self._backlog = self._backlog[:_BYTES_AT_ONCE], self._backlog[_BYTES_AT_ONCE:]
                await metered(self._namespace, self._parse, piece)
        finally:
            self._parsing = None
        if self._report_loss:
            self._report_loss()
        elif self.transport and self.is_connected() and not self._reading_paused:
            self.transport.resume_reading()

    def _parse(self, data: bytes) -> None:
        super().data_received(data)
        self._header_bytes += 0 if self._replies else len(data)
        if self._replies > _MOST_REPLIES or self._header_bytes > MAX_SHORT_REPLY_BYTES:
            self.abort()
