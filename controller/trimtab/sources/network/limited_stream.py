"""Limits what a client library takes from a server, for libraries that would read a reply of any size."""

import asyncio
from typing import Any

from trimtab.concurrency.budgets import hold
from trimtab.sources.replies import MAX_REPLY_BYTES, ReplyTooLargeError

# Each piece that the library reads becomes an object, which costs about this much on top of its bytes.
_BYTES_PER_PIECE = 32
_PIECES_PER_TURN = 500
# Most pieces are a few bytes, and to account for each alone would cost more than to read it.
_HELD_TOGETHER = 4 * 2**10


class LimitedStream:
    """Stands in for a StreamReader. Reading from its buffer never waits, so this also shares the loop."""

    def __init__(self, stream: asyncio.StreamReader) -> None:
        self._stream = stream
        self._bytes = self._pieces = self._not_yet_held = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def expect_reply(self) -> None:
        self._bytes = self._pieces = 0

    async def readexactly(self, size: int) -> bytes:
        await self._count(size)
        return await self._stream.readexactly(size)

    async def readline(self) -> bytes:
        line = await self._stream.readline()
        await self._count(len(line))
        return line

    async def _count(self, size: int) -> None:
        size = max(size, 0) + _BYTES_PER_PIECE
        self._bytes += size
        self._pieces += 1
        if self._bytes > MAX_REPLY_BYTES:
            raise ReplyTooLargeError(MAX_REPLY_BYTES)
        self._not_yet_held += size
        if self._not_yet_held >= _HELD_TOGETHER:
            size, self._not_yet_held = self._not_yet_held, 0
            await hold(size)
        # A library's own task is not metered.
        if self._pieces % _PIECES_PER_TURN == 0:
            await asyncio.sleep(0)
