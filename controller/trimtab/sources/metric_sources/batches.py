"""Sends the quick queries that fall due together as one request, which costs both ends far less than one for each."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import NamedTuple

from trimtab.api.metric_base import SourcedMetric
from trimtab.concurrency.memo import Recent
from trimtab.decide.observation import Failure, Reading
from trimtab.sources.interface import Requester

# Between one round of requests and the next.
_INTERVAL = 0.1
_SMALLEST, _LARGEST = 4, 128
# What a batch's queries may be expected to take together, and when they are sent singly instead.
_BUDGET_SECONDS, DEADLINE_SECONDS = 0.5, 2.0
_FIRST_PENALTY_SECONDS, _MEMORY_SECONDS = 15, 600


class Query(NamedTuple):
    question: Hashable
    requester: Requester
    metric: SourcedMetric


class _Member(NamedTuple):
    query: Query
    seconds: float
    answers: list[asyncio.Future[Reading]]


class _Penalty(NamedTuple):
    """It is short at first, since a passing overload looks like a fault, and doubles when the fault comes again."""

    until: float = -math.inf
    seconds: float = 0.0

    def renewed(self, now: float) -> "_Penalty":
        if now < self.until:
            return self
        is_repeat = now < self.until + _MEMORY_SECONDS
        seconds = min(2 * self.seconds, _MEMORY_SECONDS) if is_repeat else _FIRST_PENALTY_SECONDS
        return _Penalty(now + seconds, seconds)


_NO_PENALTY = _Penalty()


class Batches:
    """Only a query that was last answered quickly joins a batch. If a batch fails, each query is sent alone.

    So a batch never decides that a metric has failed. A namespace whose query spoils one is then kept apart from the
    others, and if no query is to blame the batches shrink, or stop for a while.
    """

    def __init__(
        self,
        read_together: Callable[[Sequence[Query]], Awaitable[Sequence[Reading] | Failure]],
        read_alone: Callable[[Query], asyncio.Future[Reading]],
    ) -> None:
        self._read_together, self._read_alone = read_together, read_alone
        self._loop = asyncio.get_running_loop()
        self._seconds: Recent[float] = Recent(_MEMORY_SECONDS)
        self._kept_apart: Recent[_Penalty] = Recent(2 * _MEMORY_SECONDS)
        self._due: dict[Hashable, _Member] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._largest = _LARGEST
        self._sent_at, self._stopped = -math.inf, _NO_PENALTY

    def note_answer(self, question: Hashable, seconds: float) -> None:
        if seconds <= _BUDGET_SECONDS:
            self._seconds.set(question, seconds, self._loop.time())

    def note_answers(self, queries: Sequence[Query], seconds: float) -> None:
        now = self._loop.time()
        for query in queries:
            if seconds <= 2 * _BUDGET_SECONDS:
                self._seconds.set(query.question, min(seconds, _BUDGET_SECONDS) / len(queries), now)
            else:
                # One of them has become slow. Their next reads, each alone, show which.
                self.forget(query.question)

    def forget(self, question: Hashable) -> None:
        self._seconds.discard(question)

    def read(self, query: Query) -> asyncio.Future[Reading]:
        seconds = self._seconds.get(query.question)
        if seconds is None or self._loop.time() < self._stopped.until:
            return self._read_alone(query)
        answer: asyncio.Future[Reading] = self._loop.create_future()
        self._due.setdefault(query.question, _Member(query, seconds, [])).answers.append(answer)
        if self._timer is None:
            self._timer = self._loop.call_at(max(self._sent_at + _INTERVAL, self._loop.time()), self._send_due)
        return answer

    async def drained(self) -> None:
        self._send_due()
        await asyncio.gather(*self._tasks)

    def _send_due(self) -> None:
        now = self._sent_at = self._loop.time()
        due, self._due, self._timer = self._due, {}, None
        groups: dict[str | None, list[_Member]] = defaultdict(list)
        for member in due.values():
            namespace = member.query.requester.namespace
            penalty = self._kept_apart.get(namespace) or _NO_PENALTY
            groups[namespace if now < penalty.until else None].append(member)
        for members in groups.values():
            batch: list[_Member] = []
            seconds = 0.0
            for member in members:
                if len(batch) == self._largest or seconds + member.seconds > _BUDGET_SECONDS:
                    self._start(batch)
                    batch, seconds = [], 0.0
                batch.append(member)
                seconds += member.seconds
            self._start(batch)

    def _start(self, batch: list[_Member]) -> None:
        task = self._loop.create_task(self._send(batch) if len(batch) >= _SMALLEST else self._send_singly(batch))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _send(self, batch: list[_Member]) -> None:
        computed_before = time.thread_time()
        readings = await self._read_together([member.query for member in batch])
        if isinstance(readings, Failure):
            # If the controller's own work took the time, smaller batches would only add to that work.
            was_busy = time.thread_time() - computed_before > DEADLINE_SECONDS / 2
            for member in batch:
                self.forget(member.query.question)
            await self._send_singly(batch)
            if not was_busy:
                self._find_fault(batch)
            return
        self._largest = min(self._largest + 1, _LARGEST)
        for member, reading in zip(batch, readings, strict=True):
            _answer(member, reading)

    async def _send_singly(self, batch: list[_Member]) -> None:
        async def send(member: _Member) -> None:
            _answer(member, await self._read_alone(member.query))

        await asyncio.gather(*map(send, batch))

    def _find_fault(self, batch: list[_Member]) -> None:
        now = self._loop.time()
        bad = [member.query for member in batch if self._seconds.get(member.query.question) is None]
        if not bad:
            self._largest = len(batch) // 2
            if self._largest < _SMALLEST:
                self._largest, self._stopped = _SMALLEST, self._stopped.renewed(now)
        # If every query failed, the server is at fault, and no namespace is.
        elif len(bad) < len(batch):
            for namespace in {query.requester.namespace for query in bad}:
                self._kept_apart.set(namespace, (self._kept_apart.get(namespace) or _NO_PENALTY).renewed(now), now)


def _answer(member: _Member, reading: Reading) -> None:
    for answer in member.answers:
        if not answer.done():
            answer.set_result(reading)
