"""A connection for libraries that do not dial again by themselves, and the closing of one that may hang."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Generic, TypeVar

from trimtab.sources.replies import ReadError

T = TypeVar("T")
_CLOSING_SECONDS = 1


class Closer:
    """Closes in the background: the other end may be gone or hung, and nothing depends on a clean goodbye."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, close: Callable[[], Awaitable[object]]) -> None:
        task = asyncio.create_task(self._close(close))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _close(self, close: Callable[[], Awaitable[object]]) -> None:
        with suppress(Exception):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await close()


class LazyConnection(Generic[T]):
    """One shared connection, dialled when it is needed."""

    def __init__(
        self,
        dial: Callable[[], Awaitable[T]],
        hang_up: Callable[[T], Awaitable[object]],
        is_alive: Callable[[T], bool] = lambda _: True,
    ) -> None:
        self._dial, self._hang_up, self._is_alive = dial, hang_up, is_alive
        self._open: T | None = None
        self._dialling = asyncio.Lock()
        self._closer = Closer()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[T]:
        """A ReadError means that the server answered. Anything else, a deadline included, ends the connection."""
        async with self._dialling:
            if self._open is not None and not self._is_alive(self._open):
                self._drop(self._open)
            if self._open is None:
                self._open = await self._dial()
            used = self._open
        try:
            yield used
        except ReadError:
            raise
        except BaseException:
            self._drop(used)
            raise

    async def close(self) -> None:
        if self._open is not None:
            self._drop(self._open)
        await self._closer.finish()

    def _drop(self, connection: T) -> None:
        if connection is self._open:
            self._open = None
            self._closer.start(lambda: self._hang_up(connection))
