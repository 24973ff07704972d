"""Celery: a list for each queue and priority, and for all queues one hash of the messages that workers hold."""

import asyncio
import base64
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

from trimtab.decide.workers import Workers
from trimtab.sources.celery_control import (
    EXCHANGE,
    HEADERS,
    JSON,
    Inspector,
    MayNotAskError,
    Reply,
    Survey,
    eta_seconds,
)
from trimtab.sources.interface import Tally
from trimtab.sources.kinds.redis.frameworks import Queue
from trimtab.sources.kinds.redis.session import Session, is_denial
from trimtab.sources.kinds.redis.topology import Command, Topology

BINDINGS = "_kombu.binding."
SEPARATOR = "\x06\x16"
# An exchange apart, so that the login needs to write to none of Celery's own keys.
_REPLY_EXCHANGE = "trimtab.replies"
_REPLIES_AT_ONCE = 200
_UNBINDING_SECONDS = 2
# A delayed task waits in the list like any other, and only its own text says when it is due.
MOST_DELAYED_TASKS = 200
_TASKS_PER_PAGE = 10
# The oldest are read, and a stranded message becomes one of the oldest.
MOST_UNACKNOWLEDGED = 500
_MOST_FETCHED_AT_ONCE = 100
_PREFIX_END = re.compile("[-:_.}/]")
_MOST_PREFIXES = 4
_NOT_OURS_SECONDS = 10


class _Envelope(msgspec.Struct):
    # Base 64 in the JSON.
    body: bytes
    content_type: str = msgspec.field(name="content-type")
    headers: dict[str, Any]


class _Mailbox:
    def __init__(self, topology: Topology, prefix: str) -> None:
        self._topology, self._prefix = topology, prefix
        self._queue, self._binding = f"{_REPLY_EXCHANGE}.{secrets.token_hex(8)}", ""
        self._key, self._bindings = prefix + self._queue, f"{prefix}{BINDINGS}{_REPLY_EXCHANGE}"
        self.address = _REPLY_EXCHANGE, self._queue

    async def bind(self) -> None:
        # The rights to clean up are tried first.
        workers, *_ = await self._run(("SRANDMEMBER", f"{self._prefix}{BINDINGS}{EXCHANGE}"), *self._unbinding)
        # A worker splits a binding at the separator that it is set up with, which its own binding shows.
        separator = ":" if workers and workers.startswith(b"::") else SEPARATOR
        self._binding = separator.join([self._queue, "", self._queue])
        await self._run(("SADD", self._bindings, self._binding))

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
        first, rest = await self._run(("BRPOP", self._key, max(seconds, 0.01)), ("RPOP", self._key, _REPLIES_AT_ONCE))
        replies = []
        for raw in [*(first or ())[1:], *(rest or ())]:
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                envelope = msgspec.json.decode(raw, type=_Envelope)
                replies.append(Reply(envelope.headers.get("ticket"), envelope.content_type, envelope.body))
        return replies

    @property
    def _unbinding(self) -> tuple[Command, Command]:
        return ("SREM", self._bindings, self._binding), ("DEL", self._key)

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
    surveyed_at: float = -_NOT_OURS_SECONDS

    async def survey(self, names: Sequence[str]) -> tuple[Survey, int]:
        """With the number of workers that did not answer."""
        self.surveyed_at = time.monotonic()
        survey = await self.inspector.survey(dict.fromkeys(names))
        absent = max((survey.listeners or 0) - len(survey.workers), 0)
        missing = [each for each in self.queues.items() if each[0] not in survey.workers]
        self.queues = dict(missing[max(len(missing) - absent, 0) :])
        for name, worker in survey.workers.items():
            self.queues[name] = worker.queues
            self.routes |= worker.routes
        return survey, absent


class Celery:
    def __init__(self, topology: Topology, timeout: float) -> None:
        self._topology, self._timeout = topology, timeout
        self._installations: dict[str, _Installation] = {}

    async def find(self, session: Session, key: str, certain: bool) -> Queue | None:
        """A queue has an exchange of its own name, unless it is set up by hand. Then its workers name it."""
        splits = [0, *islice((each.end() for each in _PREFIX_END.finditer(key[:-1])), _MOST_PREFIXES)]
        candidates = [Queue(key[:end], key[end:]) for end in splits]
        signs = [f"{prefix}{BINDINGS}{sign}" for prefix, name in candidates for sign in (name, EXCHANGE)]
        signs += [f"{key}{SEPARATOR}{step}" for step in (3, 6, 9)]
        found = await session.attempt(*(("EXISTS", sign) for sign in signs))
        for n, queue in enumerate(candidates):
            if found[2 * n] or self._is_served(queue):
                return queue
        for n, queue in enumerate(candidates):
            if found[2 * n + 1] and time.monotonic() > self._at(queue.prefix).surveyed_at + _NOT_OURS_SECONDS:
                with suppress(MayNotAskError, exceptions.ResponseError):
                    await self._at(queue.prefix).survey([])
                if self._is_served(queue):
                    return queue
        return candidates[0] if certain or any(found[-3:]) else None

    async def count(self, session: Session, prefix: str, names: Sequence[str], tally: Tally) -> None:
        here = self._at(prefix)
        waiting = sum([await _count_waiting(session, prefix, name) for name in names])
        tally.waiting += waiting
        held = await _read_held(session, prefix, here)
        try:
            survey, absent = await here.survey(names)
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
        tally.add_workers(Workers(silent=silent))
        # A worker that leaves puts these back in the list, where only so many can be told from work.
        if later > MOST_DELAYED_TASKS // 2:
            tally.delayed += later
        reported = {task.id for worker in survey.workers.values() for task in worker.tasks or ()}
        unreported = len(_unreported(held, here.routes, names, reported, session.now))
        if silent:
            # A worker of the solo pool is silent while it runs a task. So is one that is leaving, which wakes no other.
            tally.running += max(unreported, len(silent) if waiting else 0)
        else:
            tally.stranded += unreported

    def _at(self, prefix: str) -> _Installation:
        if prefix not in self._installations:
            inspector = Inspector(partial(open_mailbox, self._topology, prefix), self._timeout)
            self._installations[prefix] = _Installation(inspector)
        return self._installations[prefix]

    def _is_served(self, queue: Queue) -> bool:
        return queue.prefix in self._installations and queue.name in self._installations[queue.prefix].routes.values()


async def _count_waiting(session: Session, prefix: str, name: str) -> int:
    key = prefix + name
    (length,) = await session.run(("LLEN", key))
    # Celery's manual suggests a colon in place of the usual separator. The queue's binding shows which is in use.
    (colon,) = await session.attempt(("SISMEMBER", f"{prefix}{BINDINGS}{name}", f"{name}::{name}"))
    others = [f"{key}{':' if colon else SEPARATOR}{priority}" for priority in range(1, 10)]
    lengths = {key: length} | dict(
        zip(others, await session.attempt(*(("LLEN", each) for each in others)), strict=True)
    )
    return sum([length - await _count_not_due(session, each, length) for each, length in lengths.items() if length])


async def _count_not_due(session: Session, key: str, length: int) -> int:
    """From the oldest, until a page has no delayed task. A worker is needed then, and it sorts out the rest."""
    count = 0
    for start in range(0, length if length <= MOST_DELAYED_TASKS else 0, _TASKS_PER_PAGE):
        (page,) = await session.attempt(("LRANGE", key, -start - _TASKS_PER_PAGE, -start - 1))
        later = 0
        for raw in page or ():
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                later += (eta_seconds(msgspec.json.decode(raw, type=_Message).headers.eta) or 0) > session.now
        if not later:
            break
        count += later
    return min(count, length)


async def _read_held(session: Session, prefix: str, here: _Installation) -> Collection[_Held]:
    (tags,) = await session.attempt(("ZRANGE", f"{prefix}unacked_index", 0, MOST_UNACKNOWLEDGED - 1))
    held = {tag: here.held[tag] for tag in tags or () if tag in here.held}
    if new := [tag for tag in tags or () if tag not in held][:_MOST_FETCHED_AT_ONCE]:
        (entries,) = await session.attempt(("HMGET", f"{prefix}unacked", *new))
        for tag, entry in zip(new, entries or (), strict=False):
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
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
    """Those of the queues that are due, and that no worker has owned up to."""
    return [
        each
        for each in held
        if routes.get((each.exchange, each.routing_key), each.routing_key) in names
        and each.task not in reported
        and (each.eta or 0) <= now
    ]
