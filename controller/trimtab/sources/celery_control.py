"""Asks Celery's workers what they are doing, as `celery inspect` does, over any broker.

Celery acknowledges a task before it runs it, so only the worker knows of a running task. The four questions are fixed
here, and hold no text of a metric's. An answer that is not JSON is never decoded, and counts as none.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

import msgspec

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Tally

EXCHANGE = "celery.pidbox"
JSON = "application/json"
# A worker reads these headers of every control message.
HEADERS = {"clock": 1, "expires": 0}
_LONGEST_PATIENCE = 1.0
# However many metrics a source serves, its workers are asked no more often than this.
_SPACING_SECONDS = 0.5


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
    # When a delayed task falls due.
    eta: float | None


@dataclass
class Worker:
    # Its queues, by exchange and routing key.
    routes: Mapping[tuple[str, str], str]
    queues: frozenset[str]
    # None if it did not say.
    tasks: list[Task] | None = None

    def queue_of(self, exchange: str, routing_key: str) -> str | None:
        if len(self.queues) == 1:
            return next(iter(self.queues))
        if not exchange:
            return routing_key
        # Through a topic or fanout exchange, the keys need not be equal.
        bound = (queue for (name, _), queue in self.routes.items() if name == exchange)
        return self.routes.get((exchange, routing_key)) or next(bound, None)


@dataclass
class Survey:
    """Every worker that answered, with the tasks of those that serve the queues that were asked about."""

    workers: dict[str, Worker] = field(default_factory=dict)
    # How many workers got the question, if the broker says.
    listeners: int | None = None
    not_json: bool = False
    # The question did not get out, so nothing is known of anyone.
    failed: bool = False

    def serving(self, queues: Collection[str]) -> dict[str, Worker]:
        return {name: worker for name, worker in self.workers.items() if not worker.queues.isdisjoint(queues)}

    def tasks(self, queues: Collection[str]) -> list[Task]:
        return [task for worker in self.workers.values() for task in worker.tasks or () if task.queue in queues]

    def count(self, queues: Collection[str], tally: Tally, absent: int, now: float) -> int:
        """Adds what the workers hold, and returns how many of those tasks are not yet due."""
        tasks, serving = self.tasks(queues), self.serving(queues)
        later = sum(not _is_due(task, now) for task in tasks)
        running = sum(task.running for task in tasks)
        tally.running += running
        tally.waiting += len(tasks) - running - later
        silent = frozenset(name for name, worker in serving.items() if worker.tasks is None)
        busy = frozenset(name for name, each in serving.items() if any(_is_due(task, now) for task in each.tasks or ()))
        tally.add_workers(Workers(busy, frozenset(serving) - busy - silent, silent, absent > 0, roll_call=True))
        if self.not_json and absent:
            tally.notes.append("Celery workers answer in another format than JSON, so their tasks cannot be seen")
        elif absent or silent:
            tally.notes.append("a Celery worker does not answer, so its tasks cannot be seen")
        return later


class Inspector:
    """Serves all readers of one broker. Those who ask during one survey share the next."""

    def __init__(self, open_mailbox: Callable[[], AbstractAsyncContextManager[Mailbox]], timeout: float) -> None:
        self._open_mailbox, self._timeout = open_mailbox, timeout
        # A reader may sit through two surveys, and a silent worker delays each twice.
        self._patience = min(_LONGEST_PATIENCE, timeout / 6)
        self._turn = asyncio.Lock()
        self._next: tuple[dict[str, int | None], asyncio.Task[Survey]] | None = None
        self._not_before = 0.0

    async def survey(self, consumers: Mapping[str, int | None]) -> Survey:
        """Starts after the call, so a task that left its queue before then is with a worker. `consumers` has the
        queues, each with its number of consumers if the broker knows it."""
        if self._next is None:
            wanted: dict[str, int | None] = {}
            self._next = wanted, asyncio.create_task(self._take_turn(wanted))
            # Its readers may all have given up by the time that it fails.
            self._next[1].add_done_callback(lambda task: task.cancelled() or task.exception())
        self._next[0].update(consumers)
        return await asyncio.shield(self._next[1])

    async def _take_turn(self, consumers: Mapping[str, int | None]) -> Survey:
        async with self._turn:
            await asyncio.sleep(self._not_before - time.monotonic())
            self._next, self._not_before = None, time.monotonic() + _SPACING_SECONDS
            async with asyncio.timeout(self._timeout), self._open_mailbox() as mailbox:
                survey = await self._call_roll(mailbox, consumers)
                if serving := survey.serving(consumers):
                    await self._ask_for_tasks(mailbox, serving)
                return survey

    async def _call_roll(self, mailbox: Mailbox, consumers: Mapping[str, int | None]) -> Survey:
        ticket = secrets.token_hex(8)
        survey = Survey(listeners=await mailbox.publish(_question("active_queues", ticket, mailbox.address)))
        answers = 0

        def everyone_answered() -> bool:
            if survey.listeners is not None:
                return answers >= survey.listeners
            return all(n is not None and len(survey.serving([queue])) >= n for queue, n in consumers.items())

        deadline = time.monotonic() + self._patience
        while not everyone_answered() and (left := deadline - time.monotonic()) > 0:
            for reply in await mailbox.receive(left):
                if reply.ticket != ticket:
                    continue
                answers += 1
                survey.not_json |= reply.content_type != JSON
                for name, queues in _decode(reply, _QUEUES).items():
                    routes = {(each.exchange.name, each.routing_key or ""): each.name for each in queues}
                    # Of two workers with one name, one stays unaccounted for.
                    survey.workers[name] = Worker(routes, frozenset(each.name for each in queues))
        return survey

    async def _ask_for_tasks(self, mailbox: Mailbox, workers: Mapping[str, Worker]) -> None:
        # In the order in which a task moves, so that one that moves meanwhile is seen twice and never missed.
        methods = {secrets.token_hex(8): method for method in ("scheduled", "reserved", "active")}
        for ticket, method in methods.items():
            await mailbox.publish(_question(method, ticket, mailbox.address, list(workers)))
        answers: dict[str, dict[str, Any]] = {name: {} for name in workers}
        deadline = time.monotonic() + self._patience
        while any(len(each) < len(methods) for each in answers.values()) and (left := deadline - time.monotonic()) > 0:
            for reply in await mailbox.receive(left):
                if isinstance(reply.ticket, str) and (asked := methods.get(reply.ticket)):
                    for name, tasks in _decode(reply, _SCHEDULED if asked == "scheduled" else _REQUESTS).items():
                        answers.get(name, {})[asked] = tasks
        for name, answer in answers.items():
            if len(answer) == len(methods):
                workers[name].tasks = _tasks(workers[name], **answer)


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
    delivery_info: Delivery = msgspec.field(default_factory=Delivery)


class _Scheduled(msgspec.Struct):
    request: _Request
    eta: str | None = None


_QUEUES = msgspec.json.Decoder(dict[str, list[_Queue]])
_REQUESTS = msgspec.json.Decoder(dict[str, list[_Request]])
_SCHEDULED = msgspec.json.Decoder(dict[str, list[_Scheduled]])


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


def _decode(reply: Reply, decoder: msgspec.json.Decoder[Any]) -> dict[str, Any]:
    if reply.content_type == JSON:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return dict(decoder.decode(reply.body))
    return {}


def _tasks(worker: Worker, scheduled: list[_Scheduled], reserved: list[_Request], active: list[_Request]) -> list[Task]:
    def task(request: _Request, running: bool, eta: float | None = None) -> Task:
        queue = worker.queue_of(request.delivery_info.exchange or "", request.delivery_info.routing_key or "")
        return Task(request.id, queue, running, request.acknowledged, eta)

    tasks = [
        *(task(each.request, False, eta_seconds(each.eta)) for each in scheduled),
        *(task(each, False) for each in reserved),
        *(task(each, True) for each in active),
    ]
    return list({each.id: each for each in tasks}.values())


def _is_due(task: Task, now: float) -> bool:
    return task.eta is None or task.eta <= now
