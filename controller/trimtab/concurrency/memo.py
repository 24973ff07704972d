"""Answers that are kept for a while, and one fetch for everyone who asks the same thing."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """While anything is being set, an entry lasts between `seconds` and twice that. It needs no timer."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._turn_at = seconds, 0.0
        self._newer: dict[Hashable, V] = {}
        self._older: dict[Hashable, V] = {}

    def get(self, key: Hashable) -> V | None:
        value = self._newer.get(key)
        return self._older.get(key) if value is None else value

    def set(self, key: Hashable, value: V, now: float) -> None:
        if now >= self._turn_at:
            self._newer, self._older, self._turn_at = {}, self._newer, now + self._seconds
        self._newer[key] = value

    def discard(self, key: Hashable) -> None:
        self._newer.pop(key, None)
        self._older.pop(key, None)


K = TypeVar("K", bound=Hashable)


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
