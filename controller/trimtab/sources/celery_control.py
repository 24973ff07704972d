"""Asks Celery's workers what they are doing, as `celery inspect` does, over any broker.

Celery acknowledges a task before it runs it, so only the worker knows of a running task. The five questions are fixed
here, and hold no text of a metric's.
"""

import asyncio
import math
import pickletools
import secrets
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import cycle, islice
from typing import Annotated, Any, NamedTuple, Protocol, TypedDict

import msgspec

from trimtab.concurrency.budgets import charged_to, give_way, in_turns
from trimtab.decide.workers import MOST_WORKERS, HeldJob, Shutdown, Workers
from trimtab.sources.interface import Setup, Tally
from trimtab.sources.replies import UNDECODABLE

EXCHANGE = "celery.pidbox"
JSON = "application/json"
# A worker reads these headers of every control message.
HEADERS = {"clock": 1, "expires": 0}
SHUTDOWN = Shutdown(is_built_in=True)
# In the order in which a task moves, so that one that moves meanwhile is seen twice and never missed.
_TASK_LISTS = ("scheduled", "reserved", "active")
_LONGEST_PATIENCE = 1.0
# However many metrics a source serves, its workers are asked no more often than this.
_SPACING_SECONDS = 0.5
# A worker logs an error for each question that it cannot decode or answer, so it gets only so many.
_MOST_FAILURES = 3
_SECONDS_TO_FORGET_FAILURES = 3600
_PAUSES_AFTER_SILENCE = (15, 60, 240, 900)
# A longer list of delayed tasks is fetched only now and then.
_FEW_DELAYED_TASKS, _DELAYED_TASKS_SECONDS = 100, 300
# Of queues and tasks, in all the replies of one survey.
_MOST_ENTRIES = 50_000
# Of one reply, so that it is decoded in about 30 ms.
_MOST_JSON_OBJECTS, _MOST_MSGPACK_BYTES, _MOST_PICKLE_OPCODES = 30_000, 2**18, 10_000
_PICKLE_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False}


class MayNotAskError(Exception):
    """The login lacks a right that asking takes."""


class Reply(NamedTuple):
    ticket: object
    content_type: object
    body: bytes


class Mailbox(Protocol):
    """A way to the workers and back, open for one round of questions."""

    # The exchange and the routing key that lead here.
    address: tuple[str, str]

    async def publish(self, body: bytes) -> int | None:
        """How many workers will get it, if the broker says."""

    async def receive(self, seconds: float) -> Sequence[Reply]:
        """The replies that have come. It may wait that long for the first."""


class Task(NamedTuple):
    id: str
    queue: str | None
    running: bool
    acknowledged: bool
    # When a delayed task falls due, and when a running one began.
    eta: float | None = None
    started_at: float | None = None


@dataclass
class Worker:
    # Its queues, by exchange and routing key.
    routes: Mapping[tuple[str, str], str]
    queues: frozenset[str]
    # None if it did not say.
    tasks: list[Task] | None = None
    # Which of its lists of tasks it was asked for.
    asked_for: Collection[str] = _TASK_LISTS
    # How many tasks it has ever begun, from all of its queues, if it was asked and has answered.
    total: int | None = None

    def queue_of(self, exchange: str, routing_key: str) -> str | None:
        if len(self.queues) == 1:
            return next(iter(self.queues))
        if not exchange:
            return routing_key
        # Through a topic or fanout exchange, the keys need not be equal.
        return self.routes.get((exchange, routing_key)) or self._queue_by_exchange.get(exchange)

    @cached_property
    def _queue_by_exchange(self) -> dict[str, str]:
        return {exchange: queue for (exchange, _), queue in reversed(list(self.routes.items()))}


@dataclass
class Survey:
    """Every worker that answered, with the tasks of those that serve the queues that were asked about."""

    workers: dict[str, Worker] = field(default_factory=dict)
    # How many workers got the question, if the broker says.
    listeners: int | None = None
    # Replies to the first question, whether or not they could be decoded.
    replies: int = 0
    # The question did not get out, so nothing is known of anyone.
    failed: bool = False
    entries: int = 0

    def serving(self, queues: Collection[str]) -> dict[str, Worker]:
        return {name: worker for name, worker in self.workers.items() if not worker.queues.isdisjoint(queues)}

    def tasks(self, queues: Collection[str]) -> list[Task]:
        return [task for worker in self.workers.values() for task in worker.tasks or () if task.queue in queues]

    def lists_all(self, kind: str, queues: Collection[str]) -> bool:
        return all(kind in worker.asked_for for worker in self.serving(queues).values())

    def count(self, queues: Collection[str], tally: Tally, absent: int, now: float) -> int:
        """Adds what the workers hold, and returns how many of those tasks are not yet due."""
        tasks, serving = self.tasks(queues), self.serving(queues)
        later = sum(not _is_due(task, now) for task in tasks)
        running = [
            HeldJob(name, task.started_at and abs(now - task.started_at))
            for name, worker in serving.items()
            for task in worker.tasks or ()
            if task.running and task.queue in queues
        ]
        tally.running += len(running)
        tally.waiting += len(tasks) - len(running) - later
        silent = frozenset(name for name, worker in serving.items() if worker.tasks is None)
        busy = frozenset(name for name, each in serving.items() if any(_is_due(task, now) for task in each.tasks or ()))
        idle, jobs = frozenset(serving) - busy - silent, tuple(running[:MOST_WORKERS])
        prefetched = tuple(
            sum(not task.running and task.queue in queues and _is_due(task, now) for task in worker.tasks)
            for worker in serving.values()
            if worker.tasks is not None
        )
        workers = Workers(busy, idle, silent, absent > 0, roll_call=True, jobs=jobs, shutdown=SHUTDOWN)
        tally.add_workers(workers._replace(prefetched=prefetched))
        if tally.finished is not None:
            tally.add_finished(self._finished(queues, absent))
        if absent and self.replies > len(self.workers):
            tally.notes.append("a Celery worker's answer cannot be decoded, so its tasks cannot be seen")
        elif absent or silent:
            tally.notes.append("a Celery worker does not answer, so its tasks cannot be seen")
        return later

    def _finished(self, queues: Collection[str], absent: int) -> dict[str, int] | None:
        """Some workers may be left out, since each is silent for a while as it starts and as it leaves."""
        serving = self.serving(queues)
        finished = {
            name: worker.total - sum(task.running for task in worker.tasks or ())
            for name, worker in serving.items()
            if worker.total is not None
        }
        serve_others = any(worker.queues.difference(queues) for worker in serving.values())
        return None if serve_others or (not finished and (serving or absent)) else finished


def count_for_silent(silent: Collection[str], tasks: int, tally: Tally) -> None:
    """Counts as running the tasks that no worker has listed, and shares them out among the workers that are silent."""
    tally.running += tasks
    jobs = tuple(map(HeldJob, islice(cycle(sorted(silent)), min(tasks, MOST_WORKERS))))
    tally.add_workers(Workers(silent=frozenset(silent), jobs=jobs, shutdown=SHUTDOWN))


@dataclass
class _Record:
    """How a worker has answered so far."""

    failures: int = 0
    failed_at: float = -math.inf
    delayed: Sequence[Task] = ()
    delayed_listed_at: float = -math.inf

    def lists_to_ask_for(self, now: float) -> tuple[str, ...]:
        if now > self.failed_at + _SECONDS_TO_FORGET_FAILURES:
            self.failures = 0
        # Only the list of running tasks can be had without their arguments, which a worker may be unable to encode.
        if self.failures >= _MOST_FAILURES:
            return _TASK_LISTS[2:]
        is_recent = now < self.delayed_listed_at + _DELAYED_TASKS_SECONDS
        return _TASK_LISTS[1:] if is_recent and len(self.delayed) > _FEW_DELAYED_TASKS else _TASK_LISTS


class Inspector:
    """Serves all readers of one broker. Those who ask during one survey share the next."""

    def __init__(self, open_mailbox: Callable[[], AbstractAsyncContextManager[Mailbox]], setup: Setup) -> None:
        self._open_mailbox, self._timeout, self._namespace = open_mailbox, setup.timeout, setup.namespace
        # A reader may sit through two surveys, and a silent worker delays each twice.
        self._patience = min(_LONGEST_PATIENCE, setup.timeout / 6)
        self._turn = asyncio.Lock()
        self._next: tuple[dict[str, int | None], asyncio.Task[Survey]] | None = None
        self._not_before = 0.0
        self._next_wants_totals = False
        self._records: dict[str, _Record] = {}
        # Until any worker has answered, they may all refuse JSON. None once one has.
        self._unanswered: int | None = 0
        self._paused_until, self._last_unanswered = 0.0, Survey()

    async def survey(self, consumers: Mapping[str, int | None], with_totals: bool = False) -> Survey:
        """Starts after the call, so a task that left its queue before then is with a worker. `consumers` has the
        queues, each with its number of consumers if the broker knows it."""
        if time.monotonic() < self._paused_until:
            return self._last_unanswered
        if self._next is None:
            wanted: dict[str, int | None] = {}
            self._next = wanted, asyncio.create_task(self._take_turn(wanted))
            # Its readers may all have given up by the time that it fails.
            self._next[1].add_done_callback(lambda task: task.cancelled() or task.exception())
        self._next[0].update(consumers)
        self._next_wants_totals |= with_totals
        return await asyncio.shield(self._next[1])

    async def _take_turn(self, consumers: Mapping[str, int | None]) -> Survey:
        async with self._turn:
            await asyncio.sleep(self._not_before - time.monotonic())
            self._next, self._not_before = None, time.monotonic() + _SPACING_SECONDS
            with_totals, self._next_wants_totals = self._next_wants_totals, False
            with charged_to(self._namespace):
                return await in_turns(self._ask(consumers, with_totals))

    async def _ask(self, consumers: Mapping[str, int | None], with_totals: bool) -> Survey:
        async with asyncio.timeout(self._timeout), self._open_mailbox() as mailbox:
            survey = await self._ask_for_queues(mailbox, consumers)
            self._note_silence(survey, consumers)
            await self._ask_for_tasks(mailbox, survey, survey.serving(consumers))
            if with_totals:
                await self._ask_for_totals(mailbox, survey)
            return survey

    async def _ask_for_queues(self, mailbox: Mailbox, consumers: Mapping[str, int | None]) -> Survey:
        ticket = secrets.token_hex(8)
        survey = Survey(listeners=await mailbox.publish(_question("active_queues", ticket, mailbox.address)))

        def everyone_answered() -> bool:
            if survey.listeners is not None:
                return survey.replies >= survey.listeners
            return all(n is not None and len(survey.serving([queue])) >= n for queue, n in consumers.items())

        async for reply in self._replies(mailbox, [ticket], everyone_answered):
            survey.replies += 1
            for name, queues in await self._decode(reply, _QUEUES, survey) if survey.replies <= MOST_WORKERS else ():
                routes = {(each.exchange.name, each.routing_key or ""): each.name for each in queues}
                # Of two workers with one name, one stays unaccounted for.
                survey.workers[name] = Worker(routes, frozenset(each.name for each in queues))
        return survey

    def _note_silence(self, survey: Survey, consumers: Mapping[str, int | None]) -> None:
        if survey.replies:
            self._unanswered = None
        elif self._unanswered is not None and (survey.listeners or any(consumers.values())):
            self._unanswered += 1
            if pauses := _PAUSES_AFTER_SILENCE[: max(self._unanswered - _MOST_FAILURES + 1, 0)]:
                self._paused_until, self._last_unanswered = time.monotonic() + pauses[-1], survey

    async def _ask_for_tasks(self, mailbox: Mailbox, survey: Survey, workers: Mapping[str, Worker]) -> None:
        now = time.monotonic()
        # A worker that is silent for a moment keeps its failures, but not its list.
        self._records = {
            name: record if name in survey.workers else _Record(record.failures, record.failed_at)
            for name, record in islice(self._records.items(), MOST_WORKERS)
            if name in survey.workers or now < record.failed_at + _SECONDS_TO_FORGET_FAILURES
        }
        records = {name: self._records.setdefault(name, _Record()) for name in workers}
        for name, worker in workers.items():
            worker.asked_for = records[name].lists_to_ask_for(now)
        kinds = {secrets.token_hex(8): kind for kind in _TASK_LISTS}
        for ticket, kind in kinds.items():
            if names := [name for name, worker in workers.items() if kind in worker.asked_for]:
                await mailbox.publish(_question(kind, ticket, mailbox.address, names))
        answers: dict[str, dict[str, list[Task]]] = {name: {} for name in workers}
        awaited = {(name, kind) for name, worker in workers.items() for kind in worker.asked_for}
        async for reply in self._replies(mailbox, kinds, lambda: not awaited):
            kind = kinds[str(reply.ticket)]
            for name, entries in await self._decode(reply, _SCHEDULED if kind == "scheduled" else _REQUESTS, survey):
                if (name, kind) in awaited:
                    awaited.remove((name, kind))
                    answers[name][kind] = _tasks(workers[name], kind, entries)
        for name, answer in answers.items():
            await give_way()
            record = records[name]
            if len(answer) < len(workers[name].asked_for):
                record.failures, record.failed_at = record.failures + 1, now
                continue
            if "scheduled" in answer:
                record.delayed, record.delayed_listed_at = answer["scheduled"], now
            else:
                # Those that have fallen due since are in the other lists, or have ended.
                moment = time.time()
                answer["scheduled"] = [task for task in record.delayed if not _is_due(task, moment)]
            workers[name].tasks = list(
                {task.id: task for kind in _TASK_LISTS for task in answer.get(kind, ())}.values()
            )

    async def _ask_for_totals(self, mailbox: Mailbox, survey: Survey) -> None:
        awaited = {name for name, worker in survey.workers.items() if worker.tasks is not None}
        if not awaited:
            return
        ticket = secrets.token_hex(8)
        await mailbox.publish(_question("stats", ticket, mailbox.address, sorted(awaited)))
        async for reply in self._replies(mailbox, [ticket], lambda: not awaited):
            for name, stats in await self._decode(reply, _STATS, survey):
                if name in awaited:
                    awaited.remove(name)
                    survey.workers[name].total = sum(stats["total"].values())

    async def _replies(
        self, mailbox: Mailbox, tickets: Collection[str], have_all_come: Callable[[], bool]
    ) -> AsyncIterator[Reply]:
        deadline = time.monotonic() + self._patience
        while not have_all_come() and (left := deadline - time.monotonic()) > 0:
            for reply in await mailbox.receive(left):
                if isinstance(reply.ticket, str) and reply.ticket in tickets:
                    yield reply

    async def _decode(self, reply: Reply, shape: Any, survey: Survey) -> Collection[tuple[str, Any]]:
        """The worker's name and its list, or nothing."""
        answer = _decode(reply, shape)
        await give_way()
        survey.entries += sum(map(len, answer.values()))
        return answer.items() if survey.entries <= _MOST_ENTRIES else ()


def eta_seconds(text: object) -> float | None:
    """Celery's times are UTC unless they say otherwise. One that cannot be read counts as now."""
    with suppress(ValueError, TypeError, OverflowError):
        moment = datetime.fromisoformat(text)  # type: ignore[arg-type]
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return None


class _Exchange(msgspec.Struct):
    name: str = ""


class _Queue(msgspec.Struct):
    name: str
    exchange: _Exchange = msgspec.field(default_factory=_Exchange)
    routing_key: str | None = None


class Delivery(msgspec.Struct):
    exchange: str | None = None
    routing_key: str | None = None


class _Request(msgspec.Struct):
    id: str
    acknowledged: bool = False
    time_start: float | None = None
    delivery_info: Delivery = msgspec.field(default_factory=Delivery)


class _Scheduled(msgspec.Struct):
    request: _Request
    eta: str | None = None


class _Stats(TypedDict):
    # By the task's name.
    total: dict[str, Annotated[int, msgspec.Meta(ge=0, lt=2**53)]]


_Name = Annotated[str, msgspec.Meta(max_length=512)]
_STATS = dict[_Name, _Stats]
_QUEUES = dict[_Name, Annotated[list[_Queue], msgspec.Meta(max_length=1000)]]
_REQUESTS = dict[_Name, Annotated[list[_Request], msgspec.Meta(max_length=10_000)]]
_SCHEDULED = dict[_Name, Annotated[list[_Scheduled], msgspec.Meta(max_length=10_000)]]


def _question(method: str, ticket: str, address: tuple[str, str], destination: list[str] | None = None) -> bytes:
    return msgspec.json.encode(
        {
            "method": method,
            # A running task's arguments then come as a short text.
            "arguments": {"safe": True} if method == "active" else {},
            "destination": destination,
            "ticket": ticket,
            "reply_to": {"exchange": address[0], "routing_key": address[1]},
        }
    )


def _decode(reply: Reply, shape: Any) -> dict[str, list[Any]]:
    """A worker answers in the format of its task_serializer."""
    answer: dict[str, list[Any]] = {}
    with suppress(*UNDECODABLE, LookupError, TypeError):
        if reply.content_type == JSON and reply.body.count(b"{") <= _MOST_JSON_OBJECTS:
            answer = msgspec.json.decode(reply.body, type=shape)
        elif reply.content_type == "application/x-msgpack" and len(reply.body) <= _MOST_MSGPACK_BYTES:
            answer = msgspec.msgpack.decode(reply.body, type=shape)
        # One list could stand under any number of names, and would be converted for each.
        elif reply.content_type == "application/x-python-serialize" and len(data := plain_data_in(reply.body)) == 1:
            answer = msgspec.convert(data, shape)
    return answer if len(answer) == 1 else {}


def plain_data_in(pickle: bytes) -> Any:
    """The dicts, lists, strings and numbers in a pickle, with None for any other object.

    Unpickling would run code of the worker's choice. This only lists the opcodes, and imports and calls nothing.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, Any] = {}
    for opcode, argument, _ in islice(pickletools.genops(pickle), _MOST_PICKLE_OPCODES):
        name, taken = opcode.name, len(opcode.stack_before)
        if name == "MARK":
            marks.append(len(stack))
            continue
        if name == "MEMOIZE" or name.endswith("BINPUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
            continue
        if pickletools.markobject in opcode.stack_before:
            taken = len(stack) - marks.pop() + opcode.stack_before.index(pickletools.markobject)
        operands = [stack.pop() for _ in range(taken)][::-1]
        result: Any = _PICKLE_CONSTANTS.get(name, argument)
        if name == "STOP":
            return operands[0]
        if name.endswith("BINGET"):
            result = memo[argument]
        elif name == "EMPTY_DICT":
            result = {}
        elif "LIST" in name or "TUPLE" in name:
            result = operands
        elif name == "REDUCE" and isinstance(operands[1], list) and [type(each) for each in operands[1]] == [dict]:
            # A Counter.
            result = operands[1][0]
        elif name.startswith("APPEND") and isinstance(result := operands[0], list):
            result += operands[1:]
        elif name.startswith("SETITEM") and isinstance(result := operands[0], dict):
            pairs = zip(operands[1::2], operands[2::2], strict=True)
            result.update((key, value) for key, value in pairs if isinstance(key, str))
        if opcode.stack_after:
            stack.append(result)
    raise ValueError("the pickle is too long")


def _tasks(worker: Worker, kind: str, entries: Sequence[_Request | _Scheduled]) -> list[Task]:
    tasks = []
    for entry in entries:
        request, eta = (entry.request, eta_seconds(entry.eta)) if isinstance(entry, _Scheduled) else (entry, None)
        queue = worker.queue_of(request.delivery_info.exchange or "", request.delivery_info.routing_key or "")
        tasks.append(Task(request.id, queue, kind == "active", request.acknowledged, eta, request.time_start))
    return tasks


def _is_due(task: Task, now: float) -> bool:
    return task.eta is None or task.eta <= now
