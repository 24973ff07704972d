"""The calls to one server: few enough for it to answer, in turns among tenants, and shared among equal requesters."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from trimtab.concurrency.budgets import panics_as_errors
from trimtab.concurrency.fair_limit import Turns
from trimtab.concurrency.memo import Recent
from trimtab.decide.observation import Failure
from trimtab.sources.replies import ReadError

T = TypeVar("T")
# An answer that takes more than this share of the deadline is slow.
_SLOW = 0.7
_LOWEST = 8
# Shares of the deadline: an answer within the first is quick, and a failure after the second is a timeout.
_QUICK, _UNANSWERED = 0.1, 0.95
# In seconds. This is the default period, so a longer wait for a turn makes decisions less frequent.
_WAIT_THAT_IS_OVERLOAD = 5
_OVERLOAD_SHOWN_SECONDS = 60
_MEMORY_SECONDS = 600


class AdaptiveLimit:
    """How many calls may be under way. A server that gave 70 answers in the last 7 s can work off 70 calls in 7 s.

    The limit rises to that number, and past it while answers leave time to spare. A slow answer brings it back. So one
    tenant's slow queries never leave less room than the others have been using.
    """

    def __init__(self, first: int, most: int, timeout: float) -> None:
        self.value = min(first, most)
        self._most, self._timeout = most, timeout
        self._exact = float(self.value)
        self._answer_times: deque[float] = deque(maxlen=most)

    def note_answer(self, seconds: float, now: float) -> None:
        self._answer_times.append(now)
        while self._answer_times[0] <= now - _SLOW * self._timeout:
            self._answer_times.popleft()
        answers = len(self._answer_times)
        if seconds > _SLOW * self._timeout:
            self._exact = max(answers, _LOWEST)
        else:
            self._exact = max(answers, self._exact + min(_SLOW - seconds / self._timeout, 0.5))
        self._exact = min(self._exact, self._most)
        self.value = int(self._exact)


class _Flow(NamedTuple):
    """A tenant's calls. Once some have hung, those that were not answered last time are a flow of their own."""

    tenant: Hashable
    may_hang: bool


class _Call(NamedTuple):
    flow: _Flow
    question: Hashable
    fetch: Callable[[], Awaitable[Any]]
    answer: asyncio.Future[Any]
    queued_at: float


class CallQueue:
    """A call's deadline starts when it is sent. Calls with an equal `question` share one answer.

    - A flow takes a slot only while more are free than it holds. One flow gets half, and a newcomer finds room.
    - When a call runs out of time and its flow had no answer meanwhile, the flow is silent. Its waiting calls fail at
      once, and all silent flows together get half of the slots until they are answered again.
    """

    def __init__(
        self, most: int, timeout: float, title: str, *, first_limit: int | None = None, shared_seconds: float = 0.0
    ) -> None:
        """Each call must end by itself within `timeout`. A failure's message starts with `title`."""
        self._most, self._timeout, self._title, self._shared_seconds = most, timeout, title, shared_seconds
        self._limit = AdaptiveLimit(first_limit or most, most, timeout)
        self._loop = asyncio.get_running_loop()
        self._waiting: Turns[_Call] = Turns()
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: Counter[_Flow] = Counter()
        self._in_use = self._in_use_by_silent = 0
        # By question: who waits for the call under way, and the latest result with the time until which it serves.
        self._listeners: dict[Hashable, list[asyncio.Future[Any]]] = {}
        self._results: Recent[tuple[Any, float]] = Recent(shared_seconds)
        self._answered: Recent[bool] = Recent(_MEMORY_SECONDS)
        self._has_hung: Recent[bool] = Recent(_MEMORY_SECONDS)
        self._quick: Recent[bool] = Recent(_MEMORY_SECONDS)
        self._silent: Recent[bool] = Recent(_MEMORY_SECONDS)
        self._flow_answered_at: Recent[float] = Recent(2 * timeout)
        self._answered_at = self._overloaded_at = -math.inf

    @property
    def overloaded(self) -> bool:
        """Whether a call has lately had a long wait for its turn."""
        return self._loop.time() - self._overloaded_at < _OVERLOAD_SHOWN_SECONDS

    def submit(
        self, tenant: Hashable, question: Hashable, fetch: Callable[[], Awaitable[T]]
    ) -> asyncio.Future[T | Failure]:
        """What `fetch` gives, or a Failure for its ReadError. If this is cancelled while it waits, nothing is sent."""
        answer: asyncio.Future[T | Failure] = self._loop.create_future()
        if not self._share(question, answer):
            flow = _Flow(tenant, bool(self._has_hung.get(tenant) and not self._answered.get(question)))
            call = _Call(flow, question, fetch, answer, self._loop.time())
            # While slots are free, whoever waits has used up their share, so this passes no one who could go.
            if self._has_room(flow):
                self._start(call)
            else:
                self._waiting.add(flow, call)
        return answer

    def forget(self, question: Hashable) -> None:
        """Its answer has changed, so whoever asks next gets a new one."""
        self._listeners.pop(question, None)
        self._results.discard(question)

    async def drained(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def failure(self, error: ReadError) -> Failure:
        return Failure(f"{self._title}{error}")

    def _share(self, question: Hashable, answer: asyncio.Future[Any]) -> bool:
        if listeners := self._listeners.get(question):
            listeners.append(answer)
            return True
        result, until = self._results.get(question) or (None, -math.inf)
        if self._loop.time() < until:
            answer.set_result(result)
        return answer.done()

    def _has_room(self, flow: Any) -> bool:
        if self._held[flow] >= self._limit.value - self._in_use:
            # The limit may have fallen below what slow tenants hold, and that must not keep out a quick one.
            return not self._held[flow] and self._in_use < self._most and bool(self._quick.get(flow))
        return 2 * self._in_use_by_silent < self._limit.value or not self._silent.get(flow)

    def _start(self, call: _Call) -> None:
        silent = bool(self._silent.get(call.flow))
        self._held[call.flow] += 1
        self._in_use += 1
        self._in_use_by_silent += silent
        listeners = self._listeners[call.question] = [call.answer]
        task = self._loop.create_task(self._run(call, listeners, silent))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, call: _Call, listeners: list[asyncio.Future[Any]], silent: bool) -> None:
        began, result, bug = self._loop.time(), None, None
        if began - call.queued_at > _WAIT_THAT_IS_OVERLOAD:
            self._overloaded_at = began
        try:
            with panics_as_errors():
                result = await call.fetch()
        except ReadError as error:
            result = self.failure(error)
        except Exception as error:
            bug = error

        now = self._loop.time()
        if self._listeners.get(call.question) is listeners:
            del self._listeners[call.question]
            if self._shared_seconds and not bug:
                self._results.set(call.question, (result, now + self._shared_seconds), now)
        for answer in listeners:
            if not answer.done():
                answer.set_exception(bug) if bug else answer.set_result(result)
        self._quick.set(call.flow, now - began < _QUICK * self._timeout, now)
        if isinstance(result, Failure) and now - began >= _UNANSWERED * self._timeout:
            self._note_silence(call, began, now)
        else:
            self._note_answer(call, now)
            self._limit.note_answer(now - began, now)
        self._release(call.flow, silent)

    def _note_answer(self, call: _Call, now: float) -> None:
        self._answered.set(call.question, True, now)
        self._flow_answered_at.set(call.flow, now, now)
        self._silent.discard(call.flow)
        self._answered_at = now

    def _note_silence(self, call: _Call, began: float, now: float) -> None:
        self._answered.discard(call.question)
        self._has_hung.set(call.flow.tenant, True, now)
        answered_at = self._flow_answered_at.get(call.flow)
        if answered_at is not None and answered_at > began:
            return
        self._silent.set(call.flow._replace(may_hang=True), True, now)
        failure = self.failure(ReadError(f"no answer within {self._timeout:g} s to the calls before this one"))
        while waiter := self._waiting.take(lambda flow: self._answered_at <= began or flow == call.flow):
            if not waiter.answer.done():
                waiter.answer.set_result(failure)

    def _release(self, flow: _Flow, silent: bool) -> None:
        self._in_use -= 1
        self._in_use_by_silent -= silent
        self._held[flow] -= 1
        if not self._held[flow]:
            del self._held[flow]
        while self._in_use < self._most and (call := self._waiting.take(self._has_room)):
            if not call.answer.done() and not self._share(call.question, call.answer):
                self._start(call)
