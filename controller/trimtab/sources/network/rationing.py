"""Requests to a service that rations them or charges for them.

Such a service counts by login, so all sources with one address and login share their answers and one allowance. An
answer is used for a period, and is then renewed in the background, at a pace that makes the allowance last.
"""

import asyncio
import math
import time
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from weakref import WeakValueDictionary

import msgspec

from trimtab.api.connection import Tls
from trimtab.concurrency.budgets import charged_namespace, charged_to, give_way, in_turns
from trimtab.sources.interface import Setup
from trimtab.sources.network.http_endpoint import HttpEndpoint, HttpLogin, HttpReply
from trimtab.sources.replies import MAX_REPLY_BYTES, ReadError

T = TypeVar("T")
# An answer is due a little before its period ends, so that a reader with the same period gets a new one each time.
_DUE_AT = 0.9
_FAILURE_KEPT, _OLDEST_ANSWER, _FORGOTTEN_AFTER = 30, 330, 600
# The share of what remains that is planned with, since others may use the login too; and what of that may go at once.
_SPENT, _BURST = 0.9, 1 / 6
# If the service refuses a request without saying for how long; and the most that it is believed.
_USUAL_PAUSE, _LONGEST_PAUSE = 60, 3600
# A reader waits for a request only if its turn comes within this many seconds.
_PROMPT = 2
# A page that brought news last time passes those that wait for the allowance, unless they wait longer than this.
_LENT_TO_NEWS = 150
_AT_ONCE = 32
_MOST_KEPT_BYTES, _BYTES_OF_A_QUESTION = 16 * 2**20, 512
_WAITING = "no answer yet: requests are spaced out to stay within the service's limits"


class RateLimitError(ReadError):
    def __init__(self) -> None:
        super().__init__(
            "the service is limiting our requests, so none is sent until it allows; raise periodSeconds, or give"
            " Trimtab a login of its own"
        )


class Answer(NamedTuple, Generic[T]):
    value: T
    # In seconds since the epoch.
    asked_at: float


class Batchable(Hashable, Protocol):
    """A question that can share a request with others of its group."""

    @property
    def group(self) -> Hashable: ...

    @property
    def share(self) -> float:
        """How much of a request it fills. 1 keeps it alone."""


B = TypeVar("B", bound=Batchable)


class _Minute:
    """Turns for at most so many requests in any minute."""

    def __init__(self, most: int) -> None:
        self._turns = deque([-math.inf], maxlen=most)

    @property
    def next_turn(self) -> float:
        # With a margin, since requests take different times to arrive.
        return self._turns[0] + 62 if len(self._turns) == self._turns.maxlen else -math.inf

    def take(self, now: float) -> float:
        self._turns.append(max(self.next_turn, now))
        return self._turns[-1]


class _Allowance:
    """When a request may be sent, going by what the service's replies have said. Times are the loop's."""

    def __init__(self, per_minute: int | None) -> None:
        self.paused_until = self._resets_at = self._spent_until = -math.inf
        self._remaining = 0.0
        # A tenth is kept for new questions, whose answers are the likeliest to be news.
        self._minutes = [_Minute(per_minute - per_minute // 10), _Minute(per_minute // 10)] if per_minute else []

    def spend(self, now: float) -> float:
        """Takes one request from what remains, and gives the time from which that is no overspending."""
        left = self._resets_at - now
        if left <= 0:
            return now
        spacing = left / max(self._remaining * _SPENT, 1)
        self._spent_until = min(max(self._spent_until, now - left * _BURST) + spacing, self._resets_at)
        return max(self._spent_until, now)

    def take_turn(self, now: float, *, is_new: bool) -> float:
        minutes = self._minutes if is_new else self._minutes[:1]
        return min(minutes, key=lambda minute: max(minute.next_turn, now)).take(now) if minutes else now

    def note(self, reply: HttpReply, now: float) -> bool:
        """Whether the request was refused for being one too many."""
        headers = reply.headers
        remaining, reset = _number(headers.get("X-RateLimit-Remaining")), _seconds(headers.get("X-RateLimit-Reset"))
        pause = _seconds(headers.get("Retry-After"))
        if remaining is not None and reset is not None:
            self._remaining, self._resets_at = remaining, now + reset
            if pause is None and not remaining:
                pause = reset
        # GitHub refuses with 403 as well, and not always with a header.
        is_refused = reply.status == 429 or (reply.status == 403 and (pause is not None or b"rate limit" in reply.body))
        if pause is not None or is_refused:
            self.paused_until = max(self.paused_until, now + (_USUAL_PAUSE if pause is None else pause))
        return is_refused


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        if 0 <= (number := float(text or "")) < math.inf:
            return number
    return None


def _seconds(text: str | None) -> float | None:
    """From now, of a header that has seconds, a time since the epoch, or a date."""
    number = _number(text)
    if text and number is None:
        with suppress(ValueError, OverflowError):
            number = parsedate_to_datetime(text).timestamp()
    if number is None:
        return None
    return min(max(number - time.time(), 0) if number > 1e9 else number, _LONGEST_PAUSE)


@dataclass(slots=True, eq=False)
class _Kept:
    """What is known of one question. Times are the loop's."""

    question: Any
    period: float = 0
    wanted_at: float = -math.inf
    renewed_at: float = -math.inf
    renewal: asyncio.Task[None] | None = None
    is_prompt: bool = True
    answer: Answer[Any] | None = None
    answered_at: float = -math.inf
    error: Exception | None = None
    etag: str | None = None
    size: int = 0
    # Replies in a row that cost a request, which 304 Not Modified does not.
    paid: int = 0
    has_changed: bool = False

    def is_due(self, now: float, share: float = _DUE_AT) -> bool:
        period = min(self.period, _FAILURE_KEPT) if self.error else self.period
        return not self.renewal and now >= self.renewed_at + share * period

    def outcome(self, now: float) -> Answer[Any] | ReadError:
        if isinstance(self.error, ReadError):
            return self.error.with_traceback(None)
        if self.error:
            raise self.error
        return self.answer if self.answer and now < self.answered_at + _OLDEST_ANSWER else ReadError(_WAITING)


@dataclass(eq=False)
class _Account:
    """What the sources with one address and login share."""

    # GitHub's ETags hold only for the token that got them.
    login: HttpLogin | None
    allowance: _Allowance
    kept: dict[Hashable, _Kept] = field(default_factory=dict)
    size: int = 0
    swept_at: float = -math.inf
    at_once: asyncio.Semaphore = field(default_factory=partial(asyncio.Semaphore, _AT_ONCE))

    def want(self, question: Hashable, period: float, now: float) -> _Kept:
        if now > self.swept_at + _FORGOTTEN_AFTER / 10:
            self.swept_at = now
            self.kept = {
                key: each for key, each in self.kept.items() if each.renewal or now < each.wanted_at + _FORGOTTEN_AFTER
            }
            self.size = sum(each.size for each in self.kept.values())
        if not (kept := self.kept.get(question)):
            self.resize(kept := _Kept(question), 0)
            self.kept[question] = kept
        kept.period, kept.wanted_at = period, now
        return kept

    def resize(self, kept: _Kept, size: int) -> None:
        growth = _BYTES_OF_A_QUESTION + size - kept.size
        if growth > 0 and self.size + growth > _MOST_KEPT_BYTES:
            raise ReadError(f"the answers that are kept for this login take more than {_MOST_KEPT_BYTES // 2**20} MiB")
        self.size, kept.size = self.size + growth, kept.size + growth


_accounts: WeakValueDictionary[Hashable, _Account] = WeakValueDictionary()
# Sends one request for these, and gives a value or a ReadError for each.
_Ask = Callable[[Sequence[_Kept]], Awaitable[Sequence[Any]]]


class RationedEndpoint:
    """The values of its answers are shared, so they must not be changed, and msgspec must be able to encode them."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        tls: Tls | None,
        setup: Setup,
        login: HttpLogin | None = None,
        *,
        period: float,
        logs_in_as: Hashable = None,
        per_minute: int | None = None,
        most_bytes: int = MAX_REPLY_BYTES,
    ) -> None:
        """`logs_in_as` is whatever tells logins apart besides their Secrets. `per_minute` is a limit on all requests
        of which the service's replies say nothing."""
        self._loop, self._period, self._timeout = asyncio.get_running_loop(), period, setup.timeout
        trust = (
            tls and (tls.insecure_skip_verify, tls.keep_system_authorities),
            setup.guard and tuple(setup.guard.lists),
        )
        secrets = tuple(value.strip() for value in setup.secrets.values())
        key = (self._loop, setup.url(url), *headers.items(), logs_in_as, secrets, trust, setup.timeout)
        self._account = _accounts.setdefault(key, _Account(login, _Allowance(per_minute)))
        self._endpoint = HttpEndpoint(url, headers, tls, setup, self._account.login, most_bytes=most_bytes)
        self._renewals: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        for renewal in self._renewals:
            renewal.cancel()
        await self._endpoint.close()

    async def page(self, target: str, parse: Callable[[HttpReply], T], shortest_period: float = 0) -> Answer[T]:
        """What `parse` makes of a GET. `target` is a path and any query, already encoded."""
        return await self._outcome_of(self._want_page(target, parse, shortest_period))

    async def pages(
        self, targets: Sequence[str], parse: Callable[[HttpReply], T], deadline: float, shortest_period: float = 0
    ) -> list[Answer[T] | ReadError]:
        """Those that are not renewed in time, by the loop's clock, have their last answer."""
        wanted = []
        for target in targets:
            wanted.append(self._want_page(target, parse, shortest_period))
            if not len(wanted) % 100:
                await give_way()
        # Counted from its start, so that a request which hangs does not hold up one reader after another.
        ends = {each.renewal: each.renewed_at + self._timeout / 2 for each in wanted if each.renewal and each.is_prompt}
        if ends and (seconds := min(max(ends.values()), deadline) - self._loop.time()) > 0:
            await asyncio.wait(ends, timeout=seconds)
        now = self._loop.time()
        return [each.outcome(now) for each in wanted]

    async def batched(
        self,
        question: B,
        request: Callable[[Sequence[B]], tuple[str, str, bytes]],
        parse: Callable[[HttpReply, Sequence[B]], Sequence[T | ReadError]],
    ) -> Answer[T]:
        """`request` gives a method, a target and a body. Other questions that will soon be due go along."""

        async def ask(batch: Sequence[_Kept]) -> Sequence[T | ReadError]:
            questions = [each.question for each in batch]
            return parse(await self._send(batch, *request(questions)), questions)

        now = self._loop.time()
        kept = self._account.want(question, self._period, now)
        if kept.is_due(now):
            self._renew([kept, *self._company_for(kept, now)], ask)
        return await self._outcome_of(kept)

    def _company_for(self, kept: _Kept, now: float) -> list[_Kept]:
        """Only questions that were last answered, so that one bad query spoils no more than one batch."""
        company, room = [], 1 - kept.question.share
        for other in self._account.kept.values() if kept.answer and not kept.error else ():
            is_ready = other.answer and not other.error and other.wanted_at >= other.renewed_at
            if is_ready and other is not kept and other.is_due(now, 0.5) and now < other.wanted_at + 2 * other.period:
                question = other.question
                if getattr(question, "group", None) == kept.question.group and question.share <= room:
                    company.append(other)
                    room -= question.share
        return company

    def _want_page(self, target: str, parse: Callable[[HttpReply], Any], shortest_period: float) -> _Kept:
        now = self._loop.time()
        kept = self._account.want(target, max(self._period, shortest_period), now)
        if kept.is_due(now):
            self._renew([kept], partial(self._get, parse))
        return kept

    async def _get(self, parse: Callable[[HttpReply], Any], batch: Sequence[_Kept]) -> Sequence[Any]:
        (kept,) = batch
        reply = await self._send(batch, "GET", kept.question, b"", {"If-None-Match": kept.etag} if kept.etag else {})
        if reply.status == 304 and kept.etag and kept.answer:
            return [kept.answer.value]
        value, etag = parse(reply), reply.headers.get("ETag", "")
        kept.etag = etag if reply.status == 200 and etag.isascii() and etag.isprintable() and len(etag) < 256 else None
        return [value]

    async def _outcome_of(self, kept: _Kept) -> Answer[Any]:
        if kept.renewal and kept.is_prompt:
            await asyncio.wait([kept.renewal])
        if isinstance(outcome := kept.outcome(self._loop.time()), ReadError):
            raise outcome
        return outcome

    def _renew(self, batch: Sequence[_Kept], ask: _Ask) -> None:
        now, allowance, first = self._loop.time(), self._account.allowance, batch[0]
        if now < allowance.paused_until:
            first.error = RateLimitError()
            return
        # What costs a request time after time waits for the allowance. The rest is cheap, and may well be news.
        turn = allowance.spend(now) if first.paid > 1 else now
        if first.etag and first.has_changed and turn < now + _LENT_TO_NEWS:
            turn = now
        is_delayed = turn > now
        if not is_delayed:
            turn = allowance.take_turn(now, is_new=first.answer is None)

        async def renew() -> None:
            await asyncio.sleep(turn - now)
            if is_delayed:
                await asyncio.sleep(allowance.take_turn(self._loop.time(), is_new=False) - self._loop.time())
            with charged_to(namespace):
                await in_turns(self._ask(batch, ask))

        def end(task: asyncio.Task[None]) -> None:
            self._renewals.discard(task)
            for each in batch:
                each.renewal = None
                if task.cancelled():
                    each.renewed_at = -math.inf

        namespace, renewal = charged_namespace(), self._loop.create_task(renew())
        renewal.add_done_callback(end)
        self._renewals.add(renewal)
        for kept in batch:
            kept.renewal, kept.renewed_at, kept.is_prompt = renewal, now, turn < now + _PROMPT

    async def _ask(self, batch: Sequence[_Kept], ask: _Ask) -> None:
        async with self._account.at_once:
            now, asked_at, is_spoilt = self._loop.time(), time.time(), False
            try:
                values = await ask(batch)
            except Exception as error:
                values, is_spoilt = [error] * len(batch), len(batch) > 1 and not isinstance(error, RateLimitError)
        if is_spoilt:
            # A batch never decides that a question has failed.
            await asyncio.gather(*(in_turns(self._ask([each], ask)) for each in batch))
            return
        for kept, value in zip(batch, values, strict=True):
            if isinstance(value, Exception):
                # Its frames would keep the reply in memory.
                traceback.clear_frames(value.__traceback__)
                kept.error, value.__context__ = value, None
                continue
            try:
                self._account.resize(kept, len(msgspec.msgpack.encode(value)))
            except ReadError as error:
                kept.error, kept.etag = error, None
            else:
                kept.has_changed = not kept.answer or kept.answer.value != value
                kept.answer, kept.answered_at, kept.error = Answer(value, asked_at), now, None

    async def _send(
        self, batch: Sequence[_Kept], method: str, target: str, body: bytes, headers: Mapping[str, str] | None = None
    ) -> HttpReply:
        allowance = self._account.allowance
        if self._loop.time() < allowance.paused_until:
            raise RateLimitError
        reply = await self._endpoint.request(method, target, body, headers)
        if allowance.note(reply, self._loop.time()):
            raise RateLimitError
        if reply.status < 500:
            if reply.status != 304 and batch[0].paid <= 1:
                allowance.spend(self._loop.time())
            for kept in batch:
                kept.paid = 0 if reply.status == 304 else kept.paid + 1
        return reply
