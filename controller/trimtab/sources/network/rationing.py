"""Requests to a service that rations them or charges for them.

Such a service counts by login, so all sources with one address and login share their answers and one allowance. An
answer is used for a period, and is then renewed in the background, at a pace that makes the allowance last. Each
namespace waits only for its own share of that.
"""

import asyncio
import math
import time
import traceback
from collections import Counter, deque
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
from trimtab.concurrency.fair_limit import FairLimit
from trimtab.sources.interface import Setup
from trimtab.sources.network.http_endpoint import HttpEndpoint, HttpLogin, HttpReply
from trimtab.sources.replies import MAX_REPLY_BYTES, ReadError

T = TypeVar("T")
# An answer is due a little before its period ends, so that a reader with the same period gets a new one each time.
_DUE_AT = 0.9
_FAILURE_KEPT, _OLDEST_ANSWER, _FORGOTTEN_AFTER = 30, 330, 600
# An answer that has outlived its period by this much is in doubt.
_OVERDUE = 75
# The share of what remains that is planned with, since others may use the login too; and what of that may go at once.
_SPENT, _BURST = 0.9, 1 / 6
# The same for new questions, which never wait behind old ones. They are few in the long run, but may come all at once.
_SPENT_ON_NEW, _BURST_OF_NEW = 0.3, 2
# With a margin, since requests take different times to arrive.
_MINUTE = 62
# If the service refuses a request without saying for how long; and the most that it is believed.
_USUAL_PAUSE, _LONGEST_PAUSE = 60, 3600
# A reader waits for a request only if its turn comes within this many seconds.
_PROMPT = 2
# A page that brought news last time passes those that wait for the allowance, unless they wait longer than this.
_LENT_TO_NEWS = 150
_AT_ONCE, _AT_ONCE_BY_NAMESPACE = 32, 24
_MOST_KEPT_BYTES, _BYTES_OF_A_QUESTION = 16 * 2**20, 512
_WAITING = "no answer yet: requests are spaced out to stay within the service's limits"
_OLD = "the answer is old: the service is slow, or its limits allow too few requests; ask less of it with this login"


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
    # Set if it is too old to remove replicas on.
    doubt: str | None = None


class Batchable(Hashable, Protocol):
    """A question that can share a request with others of its group."""

    @property
    def group(self) -> Hashable: ...

    @property
    def share(self) -> float:
        """How much of a request it fills. 1 keeps it alone."""


B = TypeVar("B", bound=Batchable)


class _Shares:
    """Divides a rate of requests equally among the namespaces that are using it. Those at rest count as one."""

    def __init__(self) -> None:
        self.spent_until: dict[str, float] = {}

    def next_turn(self, namespace: str, now: float, spacing: float, burst: float) -> float:
        """To take it, put it in `spent_until`. A namespace at rest has saved up `burst` seconds."""
        rested = now - burst
        self.spent_until = {name: at for name, at in self.spent_until.items() if at > rested - _FORGOTTEN_AFTER}
        are_busy = [at > rested for name, at in self.spent_until.items() if name != namespace]
        sharers = 1 + sum(are_busy) + (not all(are_busy))
        return max(self.spent_until.get(namespace, rested), rested) + spacing * sharers


class _Minute(_Shares):
    """Turns for at most so many requests in any minute."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._turns, self.spacing = deque([-math.inf], maxlen=most), _MINUTE / most

    @property
    def has_room_at(self) -> float:
        return self._turns[0] + _MINUTE if len(self._turns) == self._turns.maxlen else -math.inf

    def take(self, now: float) -> float:
        self._turns.append(max(self.has_room_at, now))
        return self._turns[-1]


class _Allowance:
    """When a request may be sent, going by what the service's replies have said. Times are the loop's."""

    def __init__(self, per_minute: int | None) -> None:
        self.paused_until = self._resets_at = self._heard_at = -math.inf
        self.at_once = FairLimit(_AT_ONCE, _AT_ONCE_BY_NAMESPACE)
        self._remaining, self._renewals, self._new = 0.0, _Shares(), _Shares()
        # A tenth is kept for new questions, whose answers are the likeliest to be news.
        self._minutes = [_Minute(per_minute - per_minute // 10), _Minute(per_minute // 10)] if per_minute else []

    def reserve(self, namespace: str, kept: "_Kept", now: float, within: float) -> float | None:
        """The time from which one more request is within the namespace's share, unless that is too far off."""
        turns: dict[_Shares, float] = {}
        left, lent = self._resets_at - now, 0
        # What has lately been free is likely to be so again.
        if left > 0 and (kept.paid > 1 or not kept.etag):
            shares = self._new if kept.is_new else self._renewals
            spent, burst = (_SPENT_ON_NEW, _BURST_OF_NEW) if kept.is_new else (_SPENT, _BURST)
            turns[shares] = shares.next_turn(namespace, now, left / max(self._remaining * spent, 1), left * burst)
            # Promises to both new questions and old could add up to more than there is.
            if kept.is_new and turns[shares] > now:
                return None
            if kept.etag and kept.has_changed and turns[shares] < now + _LENT_TO_NEWS:
                lent = _LENT_TO_NEWS
        turn = max([now, *(each - lent for each in turns.values())])
        minutes = {each: each.next_turn(namespace, now, each.spacing, _MINUTE / 2) for each in self._minutes_for(kept)}
        if minutes:
            minute = min(minutes, key=lambda each: max(minutes[each], now))
            turns[minute], turn = minutes[minute], max(turn, minutes[minute])
        # Nothing is promised out of an allowance of which no reply has told yet.
        if turn > now + (min(left, within) if left > 0 else within * (self._heard_at > self._resets_at)):
            return None
        for shares, until in turns.items():
            shares.spent_until[namespace] = until
        return turn

    def take_turn(self, kept: "_Kept", now: float) -> float:
        minutes = self._minutes_for(kept)
        return min(minutes, key=lambda minute: max(minute.has_room_at, now)).take(now) if minutes else now

    def _minutes_for(self, kept: "_Kept") -> list[_Minute]:
        return self._minutes if kept.is_new else self._minutes[:1]

    def note(self, reply: HttpReply, now: float) -> bool:
        """Whether the request was refused for being one too many."""
        headers, self._heard_at = reply.headers, now
        remaining, reset = _number(headers.get("X-RateLimit-Remaining")), _seconds(headers.get("X-RateLimit-Reset"))
        pause = _seconds(headers.get("Retry-After"))
        if remaining is not None and reset is not None:
            if now >= self._resets_at:
                self._renewals, self._new = _Shares(), _Shares()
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
    # The namespace against which its size counts.
    holder: str
    period: float = 0
    wanted_at: float = -math.inf
    renewed_at: float = -math.inf
    renewal: asyncio.Task[None] | None = None
    is_prompt: bool = True
    # While the renewal waits for a namespace's share: that namespace.
    payer: str | None = None
    answer: Answer[Any] | None = None
    answered_at: float = -math.inf
    error: Exception | None = None
    etag: str | None = None
    size: int = 0
    # Replies in a row that cost a request, which 304 Not Modified does not.
    paid: int = 0
    has_changed: bool = False

    @property
    def is_new(self) -> bool:
        return not (self.answer or self.paid)

    def is_due(self, now: float, share: float = _DUE_AT) -> bool:
        period = min(self.period, _FAILURE_KEPT) if self.error else self.period
        return not self.renewal and now >= self.renewed_at + share * period

    def outcome(self, now: float, period: float) -> Answer[Any] | ReadError:
        if isinstance(self.error, ReadError):
            return self.error.with_traceback(None)
        if self.error:
            raise self.error
        if not self.answer or now >= self.answered_at + _OLDEST_ANSWER:
            return ReadError(_WAITING)
        return self.answer._replace(doubt=_OLD) if now > self.answered_at + period + _OVERDUE else self.answer


@dataclass(eq=False)
class _Account:
    """The answers of the sources that have one address and login, and reach it on the same terms."""

    # GitHub's ETags hold only for the token that got them.
    login: HttpLogin | None
    allowance: _Allowance
    kept: dict[Hashable, _Kept] = field(default_factory=dict)
    sizes: Counter[str] = field(default_factory=Counter)
    swept_at: float = -math.inf

    def want(self, question: Hashable, period: float, now: float) -> _Kept:
        if now > self.swept_at + _FORGOTTEN_AFTER / 10:
            self.swept_at = now
            for each in list(self.kept.values()):
                if not each.renewal and now >= each.wanted_at + _FORGOTTEN_AFTER:
                    self.sizes[each.holder] -= self.kept.pop(each.question).size
        namespace = charged_namespace()
        if not (kept := self.kept.get(question)):
            self.resize(kept := _Kept(question, namespace), 0)
            self.kept[question] = kept
        elif self.sizes[namespace] + kept.size < self.sizes[kept.holder]:
            # So that a namespace which is full cannot fail a question that another asks too.
            self.sizes.update({namespace: kept.size, kept.holder: -kept.size})
            kept.holder = namespace
        kept.period, kept.wanted_at = period, now
        return kept

    def resize(self, kept: _Kept, size: int) -> None:
        growth = _BYTES_OF_A_QUESTION + size - kept.size
        if growth > 0 and self.sizes[kept.holder] + growth > _MOST_KEPT_BYTES:
            raise ReadError(f"the answers that are kept for this namespace take more than {_MOST_KEPT_BYTES >> 20} MiB")
        self.sizes[kept.holder] += growth
        kept.size += growth


_allowances: WeakValueDictionary[Hashable, _Allowance] = WeakValueDictionary()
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
        key = (self._loop, setup.url(url), *headers.items(), logs_in_as, secrets)
        allowance = _allowances.setdefault(key, _Allowance(per_minute))
        self._account = _accounts.setdefault((key, trust, setup.timeout), _Account(login, allowance))
        self._endpoint = HttpEndpoint(url, headers, tls, setup, self._account.login, most_bytes=most_bytes)
        self._renewals: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        """Other sources that wait for its renewals then ask for themselves."""
        for renewal in self._renewals:
            renewal.cancel()
        await self._endpoint.close()

    async def page(self, target: str, parse: Callable[[HttpReply], T], shortest_period: float = 0) -> Answer[T]:
        """What `parse` makes of a GET. `target` is a path and any query, already encoded."""
        return await self._answer(target, max(self._period, shortest_period), partial(self._get, parse))

    async def pages(
        self, targets: Sequence[str], parse: Callable[[HttpReply], T], deadline: float, shortest_period: float = 0
    ) -> list[Answer[T] | ReadError]:
        """Those that are not renewed in time, by the loop's clock, have their last answer."""
        wanted, period = [], max(self._period, shortest_period)
        for target in targets:
            wanted.append(self._want(target, period, partial(self._get, parse)))
            if not len(wanted) % 100:
                await give_way()
        # Counted from its start, so that a request which hangs does not hold up one reader after another.
        ends = {each.renewal: each.renewed_at + self._timeout / 2 for each in wanted if each.renewal and each.is_prompt}
        if ends and (seconds := min(max(ends.values()), deadline) - self._loop.time()) > 0:
            await asyncio.wait(ends, timeout=seconds)
            if any(renewal.cancelled() for renewal in ends):
                return await self.pages(targets, parse, deadline, period)
        now = self._loop.time()
        return [each.outcome(now, period) for each in wanted]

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

        return await self._answer(question, self._period, ask, is_batched=True)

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

    async def _get(self, parse: Callable[[HttpReply], Any], batch: Sequence[_Kept]) -> Sequence[Any]:
        (kept,) = batch
        reply = await self._send(batch, "GET", kept.question, b"", {"If-None-Match": kept.etag} if kept.etag else {})
        if reply.status == 304 and kept.etag and kept.answer:
            return [kept.answer.value]
        value, etag = parse(reply), reply.headers.get("ETag", "")
        kept.etag = etag if reply.status == 200 and etag.isascii() and etag.isprintable() and len(etag) < 256 else None
        return [value]

    async def _answer(self, question: Hashable, period: float, ask: _Ask, *, is_batched: bool = False) -> Answer[Any]:
        kept = self._want(question, period, ask, is_batched=is_batched)
        if (renewal := kept.renewal) and kept.is_prompt:
            await asyncio.wait([renewal])
            if renewal.cancelled():
                return await self._answer(question, period, ask, is_batched=is_batched)
        if isinstance(outcome := kept.outcome(self._loop.time(), period), ReadError):
            raise outcome
        return outcome

    def _want(self, question: Hashable, period: float, ask: _Ask, *, is_batched: bool = False) -> _Kept:
        now, allowance, namespace = self._loop.time(), self._account.allowance, charged_namespace()
        kept = self._account.want(question, period, now)
        # A namespace that can go at once need not wait for another's turn.
        may_pass = kept.payer not in (None, namespace) and now >= kept.answered_at + _DUE_AT * period
        if kept.is_due(now) or may_pass:
            if now < allowance.paused_until:
                kept.error = RateLimitError()
            elif (turn := allowance.reserve(namespace, kept, now, 0 if may_pass else _OLDEST_ANSWER)) is not None:
                self._renew([kept, *(self._company_for(kept, now) if is_batched else ())], ask, turn)
        return kept

    def _renew(self, batch: Sequence[_Kept], ask: _Ask, turn: float) -> None:
        now, allowance, namespace = self._loop.time(), self._account.allowance, charged_namespace()
        is_delayed = turn > now
        if not is_delayed:
            turn = allowance.take_turn(batch[0], now)

        async def renew() -> None:
            await asyncio.sleep(turn - now)
            if ours := [each for each in batch if each.renewal is renewal]:
                for each in ours:
                    each.payer = None
                if is_delayed:
                    await asyncio.sleep(allowance.take_turn(ours[0], self._loop.time()) - self._loop.time())
                with charged_to(namespace):
                    await in_turns(self._ask(ours, ask))

        def end(task: asyncio.Task[None]) -> None:
            self._renewals.discard(task)
            for each in (each for each in batch if each.renewal is task):
                each.renewal = each.payer = None
                if task.cancelled():
                    each.renewed_at = -math.inf

        renewal = self._loop.create_task(renew())
        renewal.add_done_callback(end)
        self._renewals.add(renewal)
        for kept in batch:
            kept.renewal, kept.renewed_at, kept.is_prompt = renewal, now, turn < now + _PROMPT
            kept.payer = namespace if is_delayed and not kept.is_prompt else None

    async def _ask(self, batch: Sequence[_Kept], ask: _Ask) -> None:
        async with self._account.allowance.at_once.slot(charged_namespace()):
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
            for kept in batch:
                kept.paid = 0 if reply.status == 304 else kept.paid + 1
        return reply
