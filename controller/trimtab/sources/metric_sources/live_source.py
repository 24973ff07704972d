"""One version of a MetricSource in use: how each read reaches its connection, and within what time."""

import asyncio
import math
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import structlog

from trimtab.api.addresses import Addresses
from trimtab.api.connection import skips_verification
from trimtab.api.kind import Kind
from trimtab.api.kinds import KINDS
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.model import Model
from trimtab.concurrency.budgets import OverBudgetError, charged_to, idle_time, in_turns
from trimtab.concurrency.memo import Recent
from trimtab.decide.observation import Failure, Reading
from trimtab.kube.clock import Clock
from trimtab.sources.call_queue import CallQueue
from trimtab.sources.interface import Point, Requester, Setup, Value
from trimtab.sources.metric_sources.batches import DEADLINE_SECONDS, Batches, Query
from trimtab.sources.metric_sources.connection import Credentials, SourceConnection
from trimtab.sources.metric_sources.watches import Watches
from trimtab.sources.network.address_guard import AddressGuard
from trimtab.sources.network.connections import Closer
from trimtab.sources.replies import NoAnswerError, ReadError
from trimtab.sources.samples import to_reading

T = TypeVar("T")
# The limit starts here, so that a slow server is not buried before it has answered once.
FIRST_LIMIT = 32
OVERLOADED = "the source is overloaded, so readings come less often"
_UNVERIFIED = "the server's certificate is not verified"
# Long enough to serve Autoscalers that are due together, and well under the shortest period.
_SHARED_SECONDS = 0.5
# Tenants of the call queue that are no namespace.
_CHECKS, _BATCHES = "(checks)", "(batches)"
_BUG_LOGGED_EVERY = 600
log = structlog.get_logger()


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
        self._block, self._namespace, self._shared, self._title = block, namespace, shared, title
        self.read_at = self.failed_at = -math.inf
        self._note = _UNVERIFIED if skips_verification(block) else None
        self._loop = asyncio.get_running_loop()
        self.calls = CallQueue(
            most_calls, shared.timeout, title, first_limit=FIRST_LIMIT, shared_seconds=_SHARED_SECONDS
        )
        self._logged_bugs: Recent[bool] = Recent(_BUG_LOGGED_EVERY)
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
        shared = replace(shared, timeout=spec.timeout_seconds or shared.timeout)
        limits = shared.tenant_limits
        if spec.allowed_addresses:
            qualify = Setup(0, {}, namespace == shared.controller_namespace, namespace).host
            limits = (*(limits or ()), ("its allowedAddresses", Addresses.parse(spec.allowed_addresses, qualify)))
        guard = None if limits is None else AddressGuard(limits)
        return cls(kind, spec.block, namespace, f"MetricSource {namespace}/{name}: ", most_calls, shared, guard)

    def read(self, requester: Requester, metric: Any) -> asyncio.Future[Reading]:
        """`metric` is a metric's block."""
        self.read_at, query = self._loop.time(), Query(self._question(requester, metric), requester, metric)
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

        async def read(connection: Any) -> Reading:
            value: Value = await connection.read(*arguments)
            if self._batches and isinstance(value, float):
                self._batches.note_answer(query.question, max(idle_time() - began, 0.0))
            measured_at = asked_at - getattr(connection, "lag", 0.0)
            skew = time.time() - self._shared.clock.now()
            return await to_reading(value, measured_at, OVERLOADED if self.calls.overloaded else self._note, skew)

        return await self._call(query.requester.namespace, read, self._shared.timeout)

    def _read_together(self, queries: Sequence[Query]) -> Awaitable[Sequence[Reading] | Failure]:
        return self.calls.submit(_BATCHES, object(), partial(self._fetch_together, queries))

    async def _fetch_together(self, queries: Sequence[Query]) -> Sequence[Reading]:
        asked_at, pairs = self._shared.clock.now(), [(query.metric, query.requester) for query in queries]
        began, timeout = idle_time(), min(DEADLINE_SECONDS, self._shared.timeout / 2)

        async def read(connection: Any) -> list[Reading]:
            readings: list[Reading] = []
            values = await connection.read_many(pairs, timeout)
            assert self._batches
            self._batches.note_answers(queries, max(idle_time() - began, 0.0))
            for value in values:
                try:
                    if isinstance(value, ReadError):
                        raise value
                    readings.append(await to_reading(value, asked_at - getattr(connection, "lag", 0.0), self._note))
                except ReadError as error:
                    readings.append(self.calls.failure(error))
            return readings

        return await self._call(_BATCHES, read, timeout)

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
                return await self._call(self._namespace if tenant == _CHECKS else tenant, call, self._shared.timeout)
            except ReadError as error:
                errors.append(error)
                raise

        result = await self.calls.submit(tenant, object(), fetch)
        if isinstance(result, Failure):
            error = errors[0] if errors else NoAnswerError(self._shared.timeout)
            raise ReadError(f"{title}{error}") if title else error
        return result

    async def _call(self, namespace: str, call: Callable[[Any], Awaitable[T]], timeout: float) -> T:
        """Every call of every kind passes here: it is held to its namespace's budgets, and only a ReadError leaves."""

        async def connect_and_call() -> T:
            opened = await self._connection.acquire()
            try:
                return await call(opened.connection)
            finally:
                self._connection.release(opened)

        try:
            async with asyncio.timeout(timeout):
                with charged_to(namespace):
                    return await in_turns(connect_and_call())
        except (Exception, asyncio.CancelledError) as error:
            # Some libraries cancel the calls of a connection that breaks.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            # The cause may be a Secret that has been rotated.
            self._connection.reread_secrets_soon()
            self.failed_at = self._loop.time()
            if isinstance(error, ReadError):
                raise
            if isinstance(error, OverBudgetError):
                raise ReadError(str(error)) from None
            if isinstance(error, TimeoutError):
                raise NoAnswerError(timeout) from None
            self._log_bug(error)
            raise ReadError(f"the client failed unexpectedly ({type(error).__name__})") from None

    def _log_bug(self, error: BaseException) -> None:
        """With the stack, and without the message, which may hold a credential or a reply."""
        stack = "".join(traceback.format_tb(error.__traceback__, limit=-40))
        if not self._logged_bugs.get(stack):
            self._logged_bugs.set(stack, True, self._loop.time())
            source = self._title.removesuffix(": ") or self.kind.type
            log.error("a source's client failed unexpectedly", source=source, error=type(error).__name__, stack=stack)
