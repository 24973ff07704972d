"""The readings of one scaler's metrics, gathered so that a slow metric holds up none of the others."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from trimtab.api.metrics import MetricSpec
from trimtab.concurrency.budgets import wait_for_all
from trimtab.decide.observation import NO_ANSWER_YET, Failure, Reading

# How long a reconcile waits for the reads that it has started.
PATIENCE = 1.0
# Answers that no reconcile has collected by this long after their tick are too old to use.
_SHELF_LIFE = 5.0


class Readings:
    """Each metric has at most one read under way. One that outlasts its reconcile calls `requeue` when it ends.

    An answer is kept until every metric has one, and is then used up. A failure stands until the next answer.
    """

    __slots__ = (
        "_answered",
        "_answers",
        "_awaited",
        "_error",
        "_is_late_answer",
        "_loop",
        "_metrics",
        "_next_tick",
        "_reads",
        "_requeue",
        "_round_began",
        "delay",
    )

    def __init__(self, metrics: Sequence[MetricSpec], requeue: Callable[[], None]) -> None:
        self._metrics, self._requeue, self._loop = metrics, requeue, asyncio.get_running_loop()
        self._answers: list[Reading] = [NO_ANSWER_YET] * len(metrics)
        self._reads: dict[int, asyncio.Future[Reading]] = {}
        # While a reconcile waits: the reads that it waits for, and what ends its wait.
        self._awaited: list[int] = []
        self._answered: asyncio.Future[None] | None = None
        self._error: BaseException | None = None
        self._is_late_answer = False
        self._next_tick = 0.0
        self._round_began: float | None = None
        # How long the latest full set of answers took, if that was longer than one reconcile.
        self.delay = 0.0

    async def collect(self, read: Callable[[MetricSpec], Awaitable[Reading]], next_tick: float) -> Sequence[Reading]:
        """Read the metrics that are not being read already. Raises what a read raised."""
        now = self._loop.time()
        if now > self._next_tick + _SHELF_LIFE:
            self._use_up_answers()
        # The reconcile that a late answer asks for only takes that answer. Else two slow metrics would poll nonstop.
        only_take = self._is_late_answer and now + 0.01 < self._next_tick
        self._is_late_answer, self._next_tick = False, next_tick
        for index, metric in enumerate(() if only_take else self._metrics):
            if index not in self._reads:
                self._reads[index] = asyncio.ensure_future(read(metric))
                self._reads[index].add_done_callback(partial(self._take_answer, index))
                self._awaited.append(index)
        if self._awaited:
            await self._wait()
        error, self._error = self._error, None
        if error:
            raise error

        answers = tuple(self._answers)
        if is_complete(answers):
            self.delay = 0.0 if self._round_began is None else now - self._round_began
            self._use_up_answers()
        elif self._round_began is None:
            self._round_began = now
        return answers

    def offer(self, answers: list[Reading], delay: float) -> None:
        """Answers that were read for the reconcile that is about to run, which then reads nothing itself."""
        self._answers, self._is_late_answer = answers, True
        self._next_tick = self._loop.time() + _SHELF_LIFE
        self._round_began = self._loop.time() - delay if delay > PATIENCE else None

    def adopt(self, read: asyncio.Future[Reading]) -> None:
        """A read of the only metric that someone else began."""
        self._reads[0] = read
        read.add_done_callback(partial(self._take_answer, 0))

    def cancel(self) -> None:
        for read in self._reads.values():
            read.cancel()

    async def _wait(self) -> None:
        self._answered = self._loop.create_future()
        try:
            await wait_for_all([self._answered], PATIENCE)
        finally:
            self._answered = None
            self._awaited.clear()

    def _take_answer(self, index: int, read: asyncio.Future[Reading]) -> None:
        del self._reads[index]
        if not read.cancelled():
            if error := read.exception():
                self._error = error
            else:
                self._answers[index] = read.result()
            if self._answered is None:
                self._is_late_answer = True
                self._requeue()
        if index in self._awaited:
            self._awaited.remove(index)
            if not self._awaited and self._answered:
                self._answered.set_result(None)

    def _use_up_answers(self) -> None:
        self._answers = [answer if type(answer) is Failure else NO_ANSWER_YET for answer in self._answers]
        self._round_began = None


def is_complete(readings: Sequence[Reading]) -> bool:
    # By identity: comparing a per-pod reading for equality would parse all of it.
    return id(NO_ANSWER_YET) not in map(id, readings)
