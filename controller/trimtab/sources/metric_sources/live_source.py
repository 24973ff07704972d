"""One version of a MetricSource in use: how each read reaches its connection, and within what time."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from trimtab.api.addresses import Addresses
from trimtab.api.kind import Kind
from trimtab.api.kinds import KINDS
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.model import Model
from trimtab.decide.observation import Failure, Reading
from trimtab.kube.clock import Clock
from trimtab.sources.call_queue import CallQueue
from trimtab.sources.interface import Point, Requester, Setup, Value
from trimtab.sources.metric_sources.batches import DEADLINE_SECONDS, Batches, Query, idle_time
from trimtab.sources.metric_sources.connection import Credentials, SourceConnection
from trimtab.sources.network.address_guard import AddressGuard
from trimtab.sources.network.connections import Closer
from trimtab.sources.replies import NoAnswerError, ReadError
from trimtab.sources.samples import to_reading

# A requester that has not read for this long is woken. If it still does not read, it is gone.
_IDLE_SECONDS = 60
_FIRST_RETRY, _LONGEST_RETRY = 0.5, 15
# The limit starts here, so that a slow server is not buried before it has answered once.
FIRST_LIMIT = 32
OVERLOADED = "the source is overloaded, so readings come less often"
# Long enough to serve Autoscalers that are due together, and well under the shortest period.
_SHARED_SECONDS = 0.5
# Tenants of the call queue that are no namespace.
_CHECKS, _BATCHES = "(checks)", "(batches)"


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
        following = asyncio.create_task(self._follow(question, watch, open_stream))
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


T = TypeVar("T")


@dataclass(frozen=True)
class Dependencies:
    """What all sources share."""

    credentials: Credentials
    clock: Clock
    timeout: float
    closer: Closer
    controller_namespace: str
    # Set for the sources that a tenant's trigger asked for: the lists that their addresses must be in, if any.
    tenant_limits: tuple[tuple[str, Addresses], ...] | None = None


class LiveSource:
    def __init__(
        self,
        kind: Kind,
        block: Model | None,
        namespace: str,
        title: str,
        most_calls: int,
        shared: Dependencies,
        guard: AddressGuard | None = None,
    ) -> None:
        """`title` starts each failure's message."""
        self.kind = kind
        self.failed_at = -math.inf
        self._block, self._shared, self._title = block, shared, title
        self._loop = asyncio.get_running_loop()
        self.calls = CallQueue(
            most_calls, shared.timeout, title, first_limit=FIRST_LIMIT, shared_seconds=_SHARED_SECONDS
        )
        self._watches = Watches(self.calls.forget)
        self._batches = Batches(self._read_together, self._read_alone) if kind.batches and kind.batches(block) else None
        setup = Setup(shared.timeout, {}, namespace == shared.controller_namespace, namespace, most_calls, guard)
        self._connection = SourceConnection(
            kind.type, block, setup, shared.credentials, shared.closer, self._watches.end_all
        )

    @classmethod
    def of(cls, namespace: str, name: str, spec: MetricSourceSpec, shared: Dependencies) -> Self:
        kind = KINDS[spec.type]
        most_calls = spec.max_concurrent_requests or kind.concurrency
        limits = shared.tenant_limits
        if spec.allowed_addresses:
            qualify = Setup(0, {}, namespace == shared.controller_namespace, namespace).host
            limits = (*(limits or ()), ("its allowedAddresses", Addresses.parse(spec.allowed_addresses, qualify)))
        guard = None if limits is None else AddressGuard(limits)
        return cls(kind, spec.block, namespace, f"MetricSource {namespace}/{name}: ", most_calls, shared, guard)

    def read(self, requester: Requester, metric: Any) -> asyncio.Future[Reading]:
        """`metric` is a metric's block."""
        query = Query(self._question(requester, metric), requester, metric)
        reading = self._batches.read(query) if self._batches else self._read_alone(query)
        if self.kind.pushes and getattr(metric, "push", True):
            self._watches.renew(query.question, requester, reading, partial(self._stream, query))
        return reading

    async def read_past(self, requester: Requester, metric: Any, start: float, end: float, step: int) -> list[Point]:
        points: list[Point] = await self._ask(
            requester.namespace, lambda each: each.read_past(metric, requester, start, end, step), self._title
        )
        return points

    async def check(self) -> None:
        await self._ask(_CHECKS, lambda connection: connection.check(), "")

    def close(self) -> None:
        self._watches.end_all()
        self._connection.close()

    async def close_when_drained(self) -> None:
        self._watches.end_all()
        try:
            if self._batches:
                await self._batches.drained()
            await self.calls.drained()
        finally:
            self.close()

    def _question(self, requester: Requester, metric: Any) -> Hashable:
        """Equal for the reads that may share an answer."""
        if not self.kind.needs_requester:
            return metric.measures  # type: ignore[no-any-return]
        return metric.measures, self.kind.sharing_key(self._block, requester.namespace, requester.name)

    def _read_alone(self, query: Query) -> asyncio.Future[Reading]:
        return self.calls.submit(query.requester.namespace, query.question, partial(self._fetch, query))

    async def _fetch(self, query: Query) -> Reading:
        arguments = (query.metric, query.requester) if self.kind.needs_requester else (query.metric,)
        began, asked_at = idle_time(), self._shared.clock.now()
        if self._batches:
            self._batches.forget(query.question)
        value: Value = await self._call(lambda connection: connection.read(*arguments), self._shared.timeout)
        if self._batches and isinstance(value, float):
            self._batches.note_answer(query.question, max(idle_time() - began, 0.0))
        return to_reading(value, asked_at, OVERLOADED if self.calls.overloaded else None)

    def _read_together(self, queries: Sequence[Query]) -> Awaitable[Sequence[Reading] | Failure]:
        return self.calls.submit(_BATCHES, object(), partial(self._fetch_together, queries))

    async def _fetch_together(self, queries: Sequence[Query]) -> Sequence[Reading]:
        asked_at, pairs = self._shared.clock.now(), [(query.metric, query.requester) for query in queries]
        timeout = min(DEADLINE_SECONDS, self._shared.timeout / 2)
        readings: list[Reading] = []
        for value in await self._call(lambda connection: connection.read_many(pairs, timeout), timeout):
            try:
                if isinstance(value, ReadError):
                    raise value
                readings.append(to_reading(value, asked_at))
            except ReadError as error:
                readings.append(self.calls.failure(error))
        return readings

    async def _stream(self, query: Query) -> AsyncIterator[object]:
        opened = await self._connection.acquire()
        try:
            async for news in opened.connection.watch(query.metric, query.requester):
                yield news
        finally:
            self._connection.release(opened)

    async def _ask(self, tenant: str, call: Callable[[Any], Awaitable[T]], title: str) -> T:
        """A call that no one shares, and that raises the ReadError as it was."""
        errors: list[ReadError] = []

        async def fetch() -> T:
            try:
                return await self._call(call, self._shared.timeout)
            except ReadError as error:
                errors.append(error)
                raise

        result = await self.calls.submit(tenant, object(), fetch)
        if isinstance(result, Failure):
            error = errors[0] if errors else NoAnswerError(self._shared.timeout)
            raise ReadError(f"{title}{error}") if title else error
        return result

    async def _call(self, call: Callable[[Any], Awaitable[T]], timeout: float) -> T:
        try:
            async with asyncio.timeout(timeout):
                opened = await self._connection.acquire()
                try:
                    return await call(opened.connection)
                finally:
                    self._connection.release(opened)
        except (Exception, asyncio.CancelledError) as error:
            # Some libraries cancel the calls of a connection that breaks.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            # The cause may be a Secret that has been rotated.
            self._connection.reread_secrets_soon()
            self.failed_at = self._loop.time()
            if isinstance(error, ReadError):
                raise
            if isinstance(error, TimeoutError):
                raise NoAnswerError(timeout) from None
            # A client library's message may hold a credential or a reply.
            raise ReadError(f"the client failed unexpectedly ({type(error).__name__})") from None
