"""What a kind of source provides. Access rules, Secrets, deadlines, budgets, sharing and closing are done for it.

Its module has `connect(block, setup)`, which does no I/O. What that returns serves every reader of one source until the
source or one of its Secrets changes. It dials when it is used, and again after a break. It has these methods, and
tests/sources/test_kinds.py holds it to them and to what its `Kind` declares:

- `read(metric)`, or `read(metric, requester)` with `needs_requester`: the `Value` of a metric's block, now.
- `check()`: something cheap that proves the address and the login.
- `close()`.
- With `backfills`, `read_past(metric, requester, start, end, step)`: a `Point` for every `step` seconds, oldest first.
- If it has `lag`, its values were true that many seconds before they were asked for.
- With `batches`, `read_many(queries, timeout)`: for each metric and requester, what `read` would give or raise.
- With `pushes`, `watch(metric, requester)`: yields whenever the value may have changed, so that it is read at once.
  It has no deadline, and is started again if it ends or fails.

A key of a Secret that is missing or empty fails the source, unless the source's block has it among its `optional_keys`.

A call may be cancelled at any point. A failure is a ReadError, whose message tenants see, so it holds no credential and
no text of the server's.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from yarl import URL

from trimtab.api.connection import SecretKey
from trimtab.api.kinds import KINDS
from trimtab.api.pod import Pod
from trimtab.api.quantity import to_float
from trimtab.api.selector import Selector
from trimtab.decide.observation import Failure
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import Workers
from trimtab.extras import how_to_install
from trimtab.sources.network.address_guard import AddressGuard
from trimtab.sources.replies import ReadError

LONGEST_SECRET = 32 * 2**10
# Anything older is taken to be no time at all, such as a stream's ID that its producer chose.
_LONGEST_CREDIBLE_WAIT = 365 * 24 * 3600
_imported: dict[str, ModuleType] = {}


class SecretError(ReadError):
    """A Secret cannot be had, or its content cannot be used. The message never repeats that content."""


class ForbiddenError(ReadError):
    """The spec asks for what a source in its namespace may not have."""


class MissingClientError(ReadError):
    pass


@dataclass(frozen=True)
class Setup:
    timeout: float
    # The value of each reference in the source's block.
    secrets: Mapping[SecretKey, bytes] = field(default_factory=dict, repr=False)
    # Whether the source is in the controller's namespace, and so may use the controller's cloud identity.
    beside_controller: bool = False
    # The source's namespace.
    namespace: str = ""
    # The most calls that are under way at once. A pool of connections needs no more, and must allow as many.
    concurrency: int = 32
    # Set for a source that may not connect just anywhere. Its client then dials only what this has checked.
    guard: AddressGuard | None = None

    @property
    def servers_milliseconds(self) -> int:
        """A time limit to give the server. It gives up before we do, so that its reason reaches the status."""
        return round(self.timeout * 800)

    async def dial_at(self, host: str, port: int) -> str:
        """What to give a library that looks names up itself: under a guard, an IP address that has been checked."""
        return (await self.guard.ips_of(host, port))[0] if self.guard else host

    def host(self, name: str) -> str:
        """A short name, such as redis, means the Service in the source's namespace, as it does to the pods there."""
        if "." in name or ":" in name or name.lower() == "localhost" or self.beside_controller or not self.namespace:
            return name
        return f"{name}.{self.namespace}.svc"

    def url(self, url: str) -> str:
        """With its host as `host` gives it."""
        parsed = URL(url, encoded=True)
        host = self.host(parsed.raw_host or "")
        return url if host == parsed.raw_host else str(parsed.with_host(host))

    def line(self, key: SecretKey, longest: int = LONGEST_SECRET) -> bytes:
        """A token, name or password, without the line end that `echo` and editors add."""
        if len(self.secrets[key]) > longest:
            raise SecretError(f"{key} is longer than {longest // 2**10} KiB")
        return self.secrets[key].rstrip(b"\r\n")

    def text(self, key: SecretKey, longest: int = LONGEST_SECRET) -> str:
        try:
            return self.line(key, longest).decode()
        except UnicodeDecodeError:
            raise SecretError(f"{key} is not UTF-8 text") from None


class Requester(NamedTuple):
    """The Autoscaler or JobScaler on whose behalf a metric is read."""

    namespace: str
    name: str
    # None where the target has no pods to ask about.
    selector: Selector | None = None
    pods: Sequence[Pod] = ()
    # Has the object reconciled now, as when a source pushes news.
    wake: Callable[[], None] = lambda: None


class Measured(NamedTuple):
    """A value, with what else the source knows of it."""

    value: float
    # Of work that is split so that each part goes to one replica: how many parts there are.
    partitions: int | None = None
    # What the value is made of, such as ("waiting", 40) and ("running", 3). `explain` shows them.
    parts: tuple[tuple[str, float], ...] = ()
    # For the Autoscaler's status, in our own words.
    note: str | None = None
    # Who has work in hand, if the source can tell.
    workers: Workers | None = None
    # The source's own word on whether there is work, in place of the activation threshold.
    active: bool | None = None
    # When the value was true, in seconds since the epoch, if that was before it was asked for.
    measured_at: float | None = None
    # Of a queue: whether the value counts the items that workers have taken and not finished.
    includes_work_in_hand: bool | None = None
    # Why the value may be too low, if so. It then removes no replicas.
    doubt: str | None = None
    # Only for a metric with startWithinSeconds.
    progress: Progress | None = None


# A per-pod metric has a value or a failure for each pod, by name.
Value = float | Measured | Mapping[str, float | Measured | Failure]


def value_when_empty(setting: object, suspects: str) -> float:
    """Of a metric's valueWhenEmpty. Without that, no data is a failure."""
    if setting is None:
        raise ReadError(f"there is no data; check {suspects}, or set valueWhenEmpty if that means no load")
    return to_float(setting)


class Point(NamedTuple):
    time: float
    value: float


async def load(source_type: str) -> Callable[[Any, Setup], Any]:
    """A kind's `connect`."""
    kind = KINDS[source_type]
    module = await library(f"trimtab.sources.kinds.{kind.name}", source_type, kind.extra or "clients", kind.libraries)
    return module.connect  # type: ignore[no-any-return]


async def library(module: str, what: str, extra: str, loggers: Sequence[str]) -> ModuleType:
    """Imported at its first use, so that it need not be installed; and in a thread, since that can take a while."""
    if module not in _imported:
        _imported[module] = await asyncio.to_thread(import_library, module, what, extra, loggers)
    return _imported[module]


def import_library(module: str, what: str, extra: str, loggers: Sequence[str]) -> ModuleType:
    try:
        imported = import_module(module)
    except ModuleNotFoundError:
        raise MissingClientError(f"the controller has no {what} client; {how_to_install(extra)}") from None
    for name in loggers:
        # Their warnings and errors quote addresses, user names and replies.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    return imported


@dataclass
class Tally:
    waiting: int = 0
    running: int = 0
    # Delayed jobs whose time has come.
    due: int = 0
    # These two need one worker between them, however many they are. It puts back the jobs of a worker that died, and
    # holds those delayed jobs that nothing else would wake a worker for.
    stranded: int = 0
    delayed: int = 0
    workers: Workers | None = None
    notes: list[str] = field(default_factory=list)
    # The figures of a Progress. `finished` is None if they are not wanted, or once it is clear that they cannot be had.
    finished: dict[str, int] | None = None
    oldest_seconds: float | None = None

    def add_workers(self, workers: Workers) -> None:
        self.workers = self.workers | workers if self.workers else workers

    def add_finished(self, counters: Mapping[str, int] | None) -> None:
        self.finished = None if self.finished is None or counters is None else {**self.finished, **counters}

    def add_oldest(self, queued_at: float | None, now: float) -> None:
        if queued_at and 0 <= now - queued_at < _LONGEST_CREDIBLE_WAIT:
            self.oldest_seconds = max(self.oldest_seconds or 0, now - queued_at)

    @property
    def progress(self) -> Progress | None:
        return None if self.finished is None else Progress(self.finished, self.oldest_seconds)

    def measured(self) -> Measured:
        parts = (
            ("waiting", self.waiting),
            ("running", self.running),
            ("due", self.due),
            ("stranded", self.stranded),
            ("delayed", self.delayed),
        )
        return Measured(
            max(self.waiting + self.running + self.due, min(self.stranded + self.delayed, 1)),
            parts=tuple(part for n, part in enumerate(parts) if part[1] or (n < 2 and self.workers)),
            note="; ".join(dict.fromkeys(self.notes)) or None,
            workers=self.workers,
            includes_work_in_hand=self.workers is not None or self.running > 0,
            progress=self.progress,
        )
