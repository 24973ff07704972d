"""One fetch for everyone who asks the same thing."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """Shares a fetch while it runs, then keeps its result or its error for the given seconds."""

    def __init__(self, keep: float = 0.0, keep_error: float = 0.0) -> None:
        self._keep, self._keep_error = keep, keep_error
        self._fetches: dict[K, asyncio.Task[V]] = {}

    def start(self, key: K, fetch: Callable[[], Coroutine[Any, Any, V]]) -> asyncio.Task[V]:
        task = self._fetches.get(key)
        if task is None:
            task = self._fetches[key] = asyncio.create_task(fetch())
            task.add_done_callback(lambda done: self._expire_later(key, done))
        return task

    async def get(self, key: K, fetch: Callable[[], Coroutine[Any, Any, V]]) -> V:
        task = self.start(key, fetch)
        if not task.done():
            # Unlike awaiting it, this leaves the fetch running for the others when this caller is cancelled.
            await asyncio.wait([task])
        return task.result()

    def _expire_later(self, key: K, task: asyncio.Task[V]) -> None:
        keep = 0.0 if task.cancelled() else self._keep_error if task.exception() else self._keep
        if keep:
            task.get_loop().call_later(keep, self._fetches.pop, key)
        else:
            del self._fetches[key]
