"""One version of a MetricSource in use: its connection, its Secrets, and the limits on its readers."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from trimtab.api.connection import secret_keys_in
from trimtab.api.kinds import KINDS
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.metrics import SourcedMetric
from trimtab.api.values_from import ValuesFromError, resolve
from trimtab.cluster.clock import Clock
from trimtab.cluster.memo import Memo
from trimtab.decide.observation import Sample
from trimtab.sources.credentials import Credentials
from trimtab.sources.interface import (
    MOST_REQUESTS_PER_SOURCE,
    Asker,
    Connection,
    Measured,
    Partitioned,
    SecretError,
    Setup,
    load,
)
from trimtab.sources.lazy_connection import Closer
from trimtab.sources.replies import ReadError

# So that one tenant's slow queries leave room for the others'.
MOST_REQUESTS_PER_NAMESPACE = MOST_REQUESTS_PER_SOURCE // 2
_SECRETS_INTERVAL = 15
# Long enough to serve Autoscalers that are due together, and well under the shortest period.
_SHARED_SECONDS = 0.5
# Past every count that a target could give, and finite in milli-units.
_LARGEST_VALUE = 1e30
_NOT_WHAT_IS_MEASURED = {"source_ref", "target", "activation_threshold", "fallback"}


@dataclass(frozen=True)
class Surroundings:
    """What all sources share."""

    credentials: Credentials
    clock: Clock
    timeout: float
    closer: Closer
    controller_namespace: str


@dataclass
class _Open:
    connection: Connection
    setup: Setup
    users: int = 0


class LiveSource:
    def __init__(self, namespace: str, spec: MetricSourceSpec, surroundings: Surroundings) -> None:
        self.spec = spec
        self.failed_at = -math.inf
        self._namespace, self._around = namespace, surroundings
        self._open: _Open | None = None
        self._retired = False
        self._secrets_due = -math.inf
        self._readings: Memo[str, Sample] = Memo(_SHARED_SECONDS, _SHARED_SECONDS)
        self._slots = asyncio.Semaphore(MOST_REQUESTS_PER_SOURCE)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def read(self, asker: Asker, metric: SourcedMetric) -> Sample:
        measured = metric.model_dump_json(exclude=_NOT_WHAT_IS_MEASURED)
        if KINDS[self.spec.type].needs_asker:
            measured += f"{asker.namespace}/{asker.name}"
        return await self._readings.get(measured, lambda: self._read(asker, metric))

    async def check(self) -> None:
        async with self._deadline(), self.use(self._namespace) as connection:
            await connection.check()

    def retire(self) -> None:
        """Close the connection, once the calls under way have ended."""
        self._retired = True
        self._replace(None)

    @asynccontextmanager
    async def use(self, namespace: str) -> AsyncIterator[Any]:
        """The connection, for one call at a time on behalf of a namespace."""
        share = self._shares.setdefault(namespace, asyncio.Semaphore(MOST_REQUESTS_PER_NAMESPACE))
        async with share, self._slots:
            used = await self._current()
            used.users += 1
            try:
                yield used.connection
            finally:
                used.users -= 1
                if used is not self._open and not used.users:
                    self._around.closer.start(used.connection.close)

    async def _read(self, asker: Asker, metric: SourcedMetric) -> Sample:
        async with self._deadline(), self.use(asker.namespace) as connection:
            asked_at = self._around.clock.now()
            value = await connection.read(metric, *[asker] * KINDS[self.spec.type].needs_asker)
        if isinstance(value, Measured):
            parts = tuple((name, to_amount(part)) for name, part in value.parts)
            sample = Sample(to_amount(value.value), min(value.measured_at or asked_at, asked_at), 0, value.partitions)
            return sample._replace(
                parts=parts,
                note=value.note,
                active=value.active,
                **({"workers": value.workers} if value.workers else {}),
            )
        if isinstance(value, Partitioned):
            return Sample(to_amount(value.value), asked_at, partitions=value.partitions)
        return Sample(to_amount(value), asked_at)

    @asynccontextmanager
    async def _deadline(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._around.timeout):
                yield
        except Exception as error:
            # The cause may be a Secret that has been rotated.
            self.failed_at = self._secrets_due = time.monotonic()
            if isinstance(error, ReadError):
                raise
            if isinstance(error, TimeoutError):
                raise ReadError(f"no answer within {self._around.timeout:g} s") from None
            # A client library's message may hold a credential or a reply.
            raise ReadError(f"the client failed unexpectedly ({type(error).__name__})") from None

    async def _current(self) -> _Open:
        if self._open and time.monotonic() < self._secrets_due:
            return self._open
        connect = await load(self.spec.type)
        try:
            secrets = await self._around.credentials.get(self._namespace, secret_keys_in(self.spec.block))
        except ReadError:
            self._replace(None)
            raise
        setup = Setup(
            self._around.timeout, secrets, self._namespace == self._around.controller_namespace, self._namespace
        )
        current = self._open
        if current is None or current.setup != setup:
            try:
                block = resolve(self.spec.block, setup.text)
            except ValuesFromError as error:
                self._replace(None)
                raise SecretError(str(error)) from None
            current = _Open(connect(block, setup), setup)
            self._replace(None if self._retired else current)
        self._secrets_due = time.monotonic() + _SECRETS_INTERVAL
        return current

    def _replace(self, new: _Open | None) -> None:
        old, self._open = self._open, new
        if old and not old.users:
            self._around.closer.start(old.connection.close)


def to_amount(value: float) -> int:
    """The nearest milli-unit, so that a float's noise adds no replica; but never 0 for a value above it."""
    if math.isnan(value):
        raise ReadError("the value is NaN, as when 0 is divided by 0")
    if math.isinf(value):
        raise ReadError("the value is infinite, as when something is divided by 0")
    if value < 0:
        raise ReadError("the value is negative")
    return max(round(min(value, _LARGEST_VALUE) * 1000), 1) if value else 0
