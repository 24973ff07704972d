"""Celery: a list for each queue and priority, and for all queues one hash of the messages that workers hold."""

import asyncio
import base64
import math
import re
import secrets
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from redis import exceptions

from trimtab.decide.workers import MOST_WORKERS
from trimtab.sources.celery_control import (
    EXCHANGE,
    HEADERS,
    JSON,
    Inspector,
    MayNotAskError,
    Reply,
    Survey,
    count_for_silent,
    eta_seconds,
)
from trimtab.sources.interface import Setup, Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session, is_denial, text
from trimtab.sources.kinds.redis.topology import Command, Topology
from trimtab.sources.replies import UNDECODABLE, ReplyTooLargeError

BINDINGS = "_kombu.binding."
SEPARATOR = "\x06\x16"
# Celery's manual suggests a colon in place of the usual separator. Any other shows in a binding.
_USUAL_SEPARATORS = (SEPARATOR, ":")
_MOST_SEPARATORS, _BINDINGS_SAMPLED = 6, 20
_DOUBLED_SEPARATOR = re.compile(r"^(.{1,8})\1(?=.*pidbox$)|([^A-Za-z0-9]{1,8})\2")
_LONGEST_BINDING = 512
_PRIORITIES = range(1, 10)
# An exchange apart, so that the login needs to write to none of Celery's own keys.
_REPLY_EXCHANGE = "trimtab.replies"
_REPLIES_AT_ONCE = 50
_UNBINDING_SECONDS = 2
# A delayed task waits in the list like any other, and only its own text says when it is due.
MOST_DELAYED_TASKS = 200
_TASKS_PER_PAGE = 10
# The oldest are read, and a stranded message becomes one of the oldest.
MOST_UNACKNOWLEDGED = 500
_MOST_FETCHED_AT_ONCE = 100
_PREFIX_END = re.compile("[-:_.}/]")
_MOST_PREFIXES = 4
_MOST_ROUTES = 10_000
_SECONDS_BETWEEN_SEARCHES = 10


class _ReplyHeaders(msgspec.Struct):
    ticket: str


class _Envelope(msgspec.Struct):
    # Base 64 in the JSON.
    body: bytes
    content_type: str = msgspec.field(name="content-type")
    headers: _ReplyHeaders


class _Mailbox:
    def __init__(self, topology: Topology, prefix: str) -> None:
        self._topology, self._prefix = topology, prefix
        self._queue, self._members = f"{_REPLY_EXCHANGE}.{secrets.token_hex(8)}", [""]
        self._key, self._bindings = prefix + self._queue, f"{prefix}{BINDINGS}{_REPLY_EXCHANGE}"
        self.address = _REPLY_EXCHANGE, self._queue

    async def bind(self) -> None:
        # The rights to clean up are tried first.
        sample = ("SRANDMEMBER", f"{self._prefix}{BINDINGS}{EXCHANGE}", _BINDINGS_SAMPLED)
        workers, *_ = await self._run(sample, *self._unbinding)
        # A worker splits every binding at its own separator, and fails unless that gives three parts. The middle one
        # is not used, so it holds the others' separators twice.
        separators = _separators_in(workers) or [SEPARATOR]
        self._members = [
            own.join([self._queue, "".join(2 * other for other in separators if other != own), self._queue])
            for own in separators
        ]
        await self._run(("SADD", self._bindings, *self._members))

    async def unbind(self) -> None:
        """Later replies then go nowhere, and leave no key behind."""
        await self._run(*self._unbinding)

    async def publish(self, body: bytes) -> int:
        delivery = {"exchange": EXCHANGE, "routing_key": ""}
        envelope = {
            "body": base64.b64encode(body).decode(),
            "content-encoding": "utf-8",
            "content-type": JSON,
            "headers": HEADERS,
            "properties": {"body_encoding": "base64", "delivery_tag": secrets.token_hex(16), "delivery_info": delivery},
        }
        # Behind Sentinel, older workers listen on a name in which the database's number was never filled in.
        for database in (self._topology.database, "{db}"):
            channel = f"{self._prefix}/{database}.{EXCHANGE}"
            (listeners,) = await self._run(("PUBLISH", channel, msgspec.json.encode(envelope)))
            if listeners:
                break
        return int(listeners)

    async def receive(self, seconds: float) -> Sequence[Reply]:
        # A timeout that rounds to 0 would never end.
        pops = ("BRPOP", self._key, max(seconds, 0.01)), ("RPOP", self._key, _REPLIES_AT_ONCE)
        replies = []
        with suppress(ReplyTooLargeError):
            first, rest = await self._run(*pops)
            for raw in [*(first or ())[1:], *(rest or ())][: _REPLIES_AT_ONCE + 1]:
                with suppress(*UNDECODABLE):
                    envelope = msgspec.json.decode(raw, type=_Envelope)
                    replies.append(Reply(envelope.headers.ticket, envelope.content_type, envelope.body))
        return replies

    @property
    def _unbinding(self) -> tuple[Command, Command]:
        return ("SREM", self._bindings, *self._members), ("DEL", self._key)

    async def _run(self, *commands: Command) -> list[Any]:
        replies = await self._topology.send(commands)
        if denied := [command[0] for command, reply in zip(commands, replies, strict=True) if is_denial(reply)]:
            raise MayNotAskError(*denied)
        for reply in replies:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        return replies


@asynccontextmanager
async def open_mailbox(topology: Topology, prefix: str) -> AsyncIterator[_Mailbox]:
    mailbox = _Mailbox(topology, prefix)
    await mailbox.bind()
    try:
        yield mailbox
    finally:
        # The survey's own deadline may have passed, and the next survey waits for this one.
        with suppress(TimeoutError):
            await asyncio.wait_for(mailbox.unbind(), _UNBINDING_SECONDS)


class _Headers(msgspec.Struct):
    id: str | None = None
    eta: str | None = None


class _Message(msgspec.Struct):
    headers: _Headers = msgspec.field(default_factory=_Headers)


class _Held(NamedTuple):
    """A message that a worker has taken and not acknowledged."""

    task: str | None
    eta: float | None
    exchange: str
    routing_key: str


@dataclass
class _Installation:
    """What is remembered of the Celery under one key prefix."""

    inspector: Inspector
    # The queues of each worker that may still be there, the one that answered last at the end.
    queues: dict[str, frozenset[str]] = field(default_factory=dict)
    # Every queue that a worker has named, by exchange and routing key.
    routes: dict[tuple[str, str], str] = field(default_factory=dict)
    # By delivery tag, so that a message is fetched once.
    held: dict[bytes, _Held] = field(default_factory=dict)
    separators: tuple[str, ...] = _USUAL_SEPARATORS
    surveyed_at: float = -math.inf

    async def survey(self, names: Sequence[str], with_totals: bool = False) -> tuple[Survey, int]:
        """With the number of workers that did not answer."""
        self.surveyed_at = time.monotonic()
        survey = await self.inspector.survey(dict.fromkeys(names), with_totals)
        absent = min(max((survey.listeners or 0) - len(survey.workers), 0), MOST_WORKERS)
        if len(self.routes) > _MOST_ROUTES:
            self.routes.clear()
        missing = [each for each in self.queues.items() if each[0] not in survey.workers]
        self.queues = dict(missing[max(len(missing) - absent, 0) :])
        for name, worker in survey.workers.items():
            self.queues[name] = worker.queues
            self.routes |= worker.routes
        return survey, absent


class Celery:
    def __init__(self, topology: Topology, setup: Setup) -> None:
        self._topology, self._setup = topology, setup
        self._installations: dict[str, _Installation] = {}

    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        """A queue has an exchange of its own name, unless it is set up by hand. Then its workers name it."""
        splits = [0, *islice((each.end() for each in _PREFIX_END.finditer(key[:-1])), _MOST_PREFIXES)]
        candidates = [Queue(key[:end], key[end:]) for end in splits]
        signs = [f"{prefix}{BINDINGS}{sign}" for prefix, name in candidates for sign in (name, EXCHANGE)]
        found = await session.attempt(*(("EXISTS", sign) for sign in signs))
        for n, queue in enumerate(candidates):
            if found[2 * n] or self._is_served(queue):
                return queue
        for n, queue in enumerate(candidates):
            if found[2 * n + 1] and time.monotonic() > self._at(queue.prefix).surveyed_at + _SECONDS_BETWEEN_SEARCHES:
                with suppress(MayNotAskError, exceptions.ResponseError):
                    await self._at(queue.prefix).survey([])
                if self._is_served(queue):
                    return queue
        prioritized = await _priority_lists(session, key, _USUAL_SEPARATORS)
        return candidates[0] if certain or prioritized else None

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None:
        here = self._at(prefix)
        await _learn_separators(session, prefix, names, here)
        waiting = sum([await _count_waiting(session, prefix + name, here.separators) for name in names])
        tally.waiting += waiting
        held = await _read_held(session, prefix, here)
        try:
            survey, absent = await here.survey(names, tally.finished is not None)
        except MayNotAskError as denial:
            session.denied.update(denial.args)
            tally.running += len(_unreported(held, here.routes, names, (), session.now))
            return
        except exceptions.ResponseError:
            # A server that is out of memory takes no question, and needs its workers more than ever.
            survey, absent = Survey(), 1

        silent = frozenset(
            name for name, queues in here.queues.items() if name not in survey.workers and queues & set(names)
        )
        # Workers that have never answered may be ours. Those known to serve other queues are not.
        strangers = absent - sum(name not in survey.workers for name in here.queues)
        later = survey.count(names, tally, strangers + len(silent), session.now)
        # A worker that leaves puts these back in the list, where only so many can be told from work.
        if later > MOST_DELAYED_TASKS // 2:
            tally.delayed += later
        reported = {task.id for worker in survey.workers.values() for task in worker.tasks or ()}
        unreported = len(_unreported(held, here.routes, names, reported, session.now))
        silent |= {name for name, worker in survey.serving(names).items() if worker.tasks is None}
        if silent:
            # A worker of the solo pool is silent while it runs a task. So is one that is leaving, which wakes no other.
            count_for_silent(silent, max(unreported, len(silent) if waiting else 0), tally)
        elif survey.lists_all("reserved", names):
            tally.stranded += unreported
        else:
            tally.waiting += unreported

    def _at(self, prefix: str) -> _Installation:
        if prefix not in self._installations:
            inspector = Inspector(partial(open_mailbox, self._topology, prefix), self._setup)
            self._installations[prefix] = _Installation(inspector)
        return self._installations[prefix]

    def _is_served(self, queue: Queue) -> bool:
        return queue.prefix in self._installations and queue.name in self._installations[queue.prefix].routes.values()


def _separators_in(bindings: Sequence[bytes]) -> list[str]:
    """A binding is a routing key, an empty pattern and a queue, so it has the separator twice in a row."""
    found = (_DOUBLED_SEPARATOR.search(text(each[:_LONGEST_BINDING])) for each in bindings[:_BINDINGS_SAMPLED])
    return sorted({match[1] or match[2] for match in found if match})[:_MOST_SEPARATORS]


async def _learn_separators(session: Session, prefix: str, names: Sequence[str], here: _Installation) -> None:
    """They are remembered, since a queue that is set up by hand has no binding to look at once its workers are gone."""
    samples = (("SRANDMEMBER", f"{prefix}{BINDINGS}{name}", _BINDINGS_SAMPLED) for name in (EXCHANGE, *names))
    found = [each for bindings in await session.attempt(*samples) for each in _separators_in(bindings or ())]
    here.separators = tuple(dict.fromkeys([*_USUAL_SEPARATORS, *found, *here.separators]))[:_MOST_SEPARATORS]


async def _priority_lists(session: Session, key: str, separators: Sequence[str]) -> dict[str, int]:
    """The lengths of those that are not empty. Another program's list can have such a name, unless it has the default
    separator, so its first entry must be a task."""
    keys = [f"{key}{separator}{priority}" for separator in separators for priority in _PRIORITIES]
    lengths = zip(keys, await session.attempt(*(("LLEN", each) for each in keys)), strict=True)
    return {each: n for each, n in lengths if n and (SEPARATOR in each or await _may_hold_tasks(session, each))}


async def _may_hold_tasks(session: Session, key: str) -> bool:
    (first,) = await session.attempt(("LRANGE", key, -1, -1))
    return not first or b'"delivery_tag"' in first[0]


async def _count_waiting(session: Session, key: str, separators: Sequence[str]) -> int:
    (length,) = await session.run(("LLEN", key))
    lengths = {key: length} | await _priority_lists(session, key, separators)
    return sum([length - await _count_not_due(session, each, length) for each, length in lengths.items() if length])


async def _count_not_due(session: Session, key: str, length: int) -> int:
    """From the oldest, until a page has no delayed task. A worker is needed then, and it sorts out the rest."""
    count = 0
    for start in range(0, length if length <= MOST_DELAYED_TASKS else 0, _TASKS_PER_PAGE):
        (page,) = await session.attempt(("LRANGE", key, -start - _TASKS_PER_PAGE, -start - 1))
        later = 0
        for raw in (page or ())[:_TASKS_PER_PAGE]:
            with suppress(*UNDECODABLE):
                later += (eta_seconds(msgspec.json.decode(raw, type=_Message).headers.eta) or 0) > session.now
        if not later:
            break
        count += later
    return min(count, length)


async def _read_held(session: Session, prefix: str, here: _Installation) -> Collection[_Held]:
    (tags,) = await session.attempt(("ZRANGE", f"{prefix}unacked_index", 0, MOST_UNACKNOWLEDGED - 1))
    tags = (tags or ())[:MOST_UNACKNOWLEDGED]
    held = {tag: here.held[tag] for tag in tags if tag in here.held}
    if new := [tag for tag in tags if tag not in held][:_MOST_FETCHED_AT_ONCE]:
        (entries,) = await session.attempt(("HMGET", f"{prefix}unacked", *new))
        # Messages are as large as their arguments.
        if "HMGET" in session.too_large:
            session.too_large.remove("HMGET")
            (entries,) = await session.attempt(("HMGET", f"{prefix}unacked", new[0]))
        for tag, entry in zip(new, entries or (), strict=False):
            with suppress(*UNDECODABLE):
                message, exchange, key = msgspec.json.decode(entry or b"", type=tuple[_Message, str | None, str])
                held[tag] = _Held(message.headers.id, eta_seconds(message.headers.eta), exchange or "", key)
    here.held = held
    return held.values()


def _unreported(
    held: Collection[_Held],
    routes: Mapping[tuple[str, str], str],
    names: Sequence[str],
    reported: Collection[str],
    now: float,
) -> list[_Held]:
    """Those of the queues that are due, and that no worker has listed."""
    return [
        each
        for each in held
        if routes.get((each.exchange, each.routing_key), each.routing_key) in names
        and each.task not in reported
        and (each.eta or 0) <= now
    ]
