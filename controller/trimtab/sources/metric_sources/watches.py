"""The streams on which a source pushes news. Each lasts for as long as its requester keeps reading the metric."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from trimtab.concurrency.budgets import charged_to, in_turns
from trimtab.sources.interface import Requester

# A requester that has not read for this long is woken. If it still does not read, it is gone.
_IDLE_SECONDS = 60
_FIRST_RETRY, _LONGEST_RETRY = 0.5, 15


@dataclass
class _Watch:
    requester: Requester
    latest_read: asyncio.Future[Any]
    has_read: bool = True


class Watches:
    def __init__(self, forget: Callable[[Hashable], None]) -> None:
        """`forget` drops the shared answer to a question."""
        self._forget = forget
        self._watches: dict[Hashable, tuple[_Watch, asyncio.Task[None]]] = {}

    def renew(
        self,
        question: Hashable,
        requester: Requester,
        read: asyncio.Future[Any],
        open_stream: Callable[[], AsyncIterator[object]],
    ) -> None:
        key = question, requester.namespace, requester.name
        if key in self._watches:
            watch = self._watches[key][0]
            watch.requester, watch.latest_read, watch.has_read = requester, read, True
        else:
            watch = _Watch(requester, read)
            self._watches[key] = watch, asyncio.create_task(self._keep(key, question, watch, open_stream))

    def end_all(self) -> None:
        """Each requester is woken, and its read opens a stream on whatever connection comes next."""
        ended, self._watches = self._watches, {}
        for watch, task in ended.values():
            task.cancel()
            _wake(watch)

    async def _keep(
        self, key: Hashable, question: Hashable, watch: _Watch, open_stream: Callable[[], AsyncIterator[object]]
    ) -> None:
        with charged_to(watch.requester.namespace):
            following = asyncio.create_task(in_turns(self._follow(question, watch, open_stream)))
        try:
            while watch.has_read:
                watch.has_read = False
                await asyncio.sleep(_IDLE_SECONDS)
                if not watch.has_read:
                    watch.requester.wake()
                    await asyncio.sleep(_IDLE_SECONDS / 4)
            del self._watches[key]
        finally:
            following.cancel()

    async def _follow(
        self, question: Hashable, watch: _Watch, open_stream: Callable[[], AsyncIterator[object]]
    ) -> None:
        loop, delay = asyncio.get_running_loop(), _FIRST_RETRY
        while True:
            opened_at = loop.time()
            # Reading goes on meanwhile, and reports whatever is wrong with the source.
            with suppress(Exception):
                async for _ in open_stream():
                    self._forget(question)
                    _wake(watch)
            delay = _FIRST_RETRY if loop.time() - opened_at > _LONGEST_RETRY else delay
            await asyncio.sleep(delay)
            delay = min(2 * delay, _LONGEST_RETRY)


def _wake(watch: _Watch) -> None:
    # A read that is under way may predate the news, and the requester starts no second one beside it.
    watch.latest_read.add_done_callback(lambda _: watch.requester.wake())
