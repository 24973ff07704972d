"""The loop that runs every reconciler: it owns leadership, timers, retries, errors and the writing of statuses.

A reconciler observes, decides, acts, and returns when it is next due. It sets no timer and checks no Lease, so no path
through it can forget one.
"""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Coroutine
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import structlog

from trimtab.api.reasons import Reason
from trimtab.concurrency.budgets import panics_as_errors
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.client import ApiError, WriteWithheldError
from trimtab.kube.clock import Clock
from trimtab.runtime.conditions import Problem
from trimtab.runtime.controls import Overrides, Policies
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.status_writer import Status, StatusWriter
from trimtab.runtime.write_gate import WriteGate

RESYNC_SECONDS = 15
# An object that has waited this long for a decision says so in its status.
UNDECIDED_AFTER = 60
# A reconcile that takes this long is cut short, so that nothing it waits for can hold its object for good.
LONGEST_RECONCILE = 120
_WHILE_NOT_READY = Backoff(0.25, 2)
AFTER_FAULT = Backoff(1, 30)
log = structlog.get_logger()


class ProblemError(Exception):
    """Ends a reconcile with something that a person should put right."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(reason, message)


class Due(NamedTuple):
    """When to reconcile an object again, on the event loop's clock."""

    at: float
    # What the reconcile is still waiting for, if it came to no decision.
    awaits: str | None = None

    def or_sooner(self, cluster_time: float, clock: Clock) -> "Due":
        """Rounded up a little, so that objects that are due at about one time share requests."""
        wait = cluster_time - clock.now()
        if wait == math.inf:
            return self
        return self._replace(at=min(self.at, math.ceil((asyncio.get_running_loop().time() + wait + 0.005) * 4) / 4))


class Reconciler(ABC):
    # What its objects are called in the log.
    kind: str

    @abstractmethod
    def keys(self) -> Collection[Key]:
        """Every object that is to be reconciled."""

    @abstractmethod
    def has(self, key: Key) -> bool: ...

    @abstractmethod
    async def reconcile(self, key: Key) -> Due:
        """Raise NotReadyError to be tried again soon, and ProblemError for what belongs in the status."""

    @abstractmethod
    def fail(self, key: Key, problem: Problem) -> Due:
        """Put into the status what kept an object from being reconciled."""

    def status(self, key: Key) -> Status | None:
        """Asked after each reconcile, and again when it is time to write, so that the latest is written."""
        return None

    def forget(self, key: Key) -> None:  # noqa: B027
        """The object is no longer among the keys."""

    def begin_term(self) -> None:  # noqa: B027
        """This process has begun to lead. Another may have acted since it last did."""


@dataclass
class Runtime:
    """What the loops of one process share. `term` is 0 on a standby. `on_crash` must end the process."""

    clock: Clock
    term: Callable[[], int]
    gate: WriteGate
    recorder: EventRecorder
    overrides: Overrides
    policies: Policies
    status_refreshes_per_second: float
    on_crash: Callable[[], None]
    loops: list["ControlLoop"] = field(default_factory=list)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def leading(self) -> bool:
        return self.term() > 0

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run something until the stop, on a standby too."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        """Run a chore while this process leads. One that fails is simply run again."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    if self.leading():
                        await chore()
                except (NotReadyError, UnavailableError, WriteWithheldError):
                    pass
                except ApiError as error:
                    log.warning("a chore failed", chore=chore.__qualname__, error=str(error))
                except Exception:
                    log.exception("a chore failed", chore=chore.__qualname__)

        self.spawn(repeat())

    def start(self) -> None:
        for loop in self.loops:
            self.spawn(loop.run())

    def stir(self) -> None:
        """A term has begun. The loops would also see that by themselves, within a second."""
        for loop in self.loops:
            loop.queue.stir()
            loop.statuses.stir()

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a background task failed", exc_info=error)
            self.on_crash()


class ControlLoop:
    """Runs one reconciler while this process leads. Statuses wait for `listed`, if that is given."""

    def __init__(
        self,
        runtime: Runtime,
        reconciler: Reconciler,
        *,
        listed: asyncio.Event | None = None,
        most_active: float = math.inf,
        per_namespace: float = math.inf,
        wave: float = math.inf,
    ) -> None:
        self._runtime, self.reconciler, self._listed = runtime, reconciler, listed
        self._time = asyncio.get_running_loop().time
        self.queue = WorkQueue(
            self._work_on, most_active=most_active, per_namespace=per_namespace, wave=wave, may_work=self._follow_term
        )
        self.statuses = StatusWriter(
            reconciler.kind, reconciler.status, runtime.gate, runtime.leading, runtime.status_refreshes_per_second
        )
        self._term = 0
        # Kept apart from the queue's timers, so that the resync depends on none of them.
        self._due: dict[Key, float] = {}
        self._undecided_since: dict[Key, float] = {}
        self._logged: dict[Key, Problem] = {}
        runtime.loops.append(self)

    def add(self, key: Key) -> None:
        """Something has happened to the object, or to what it depends on."""
        self.queue.add(key)

    def add_at(self, key: Key, time: float) -> None:
        """The same, for what need not be acted on before this time."""
        self._due[key] = min(time, self._due.get(key, math.inf))
        self.queue.add_at(key, time)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.queue.run())
            group.create_task(self.statuses.run(self._listed))
            while True:
                await asyncio.sleep(RESYNC_SECONDS)
                self._resync()

    def overdue(self, key: Key) -> float:
        """For how many seconds the object has been waiting for a decision. It may be asked from any thread."""
        return max(0.0, self._time() - min(self._due.get(key, math.inf), self._undecided_since.get(key, math.inf)))

    def fault(self, limit: float) -> str | None:
        """Only the loop's own failure to take up what is due. A slow object cannot cause it, nor can a source."""
        long_ago = self._time() - limit
        if self.queue.ran_at < long_ago:
            return "the decision loop is stuck"
        # A key in the queue may be waiting behind its own namespace's. One that even a resync left out has been lost.
        long_ago -= RESYNC_SECONDS
        lost = sum(due < long_ago and key not in self.queue for key, due in self._due.items())
        if lost and self._runtime.term() == self._term:
            return f"{self.reconciler.kind}: {lost} overdue, and not queued"
        return None

    def _follow_term(self) -> bool:
        term = self._runtime.term()
        if term and term != self._term:
            self._term = term
            self._undecided_since.clear()
            self.reconciler.begin_term()
            for key in self.reconciler.keys():  # noqa: SIM118
                self._due[key] = self._time()
                self.queue.add(key)
        return term > 0

    def _resync(self) -> None:
        """Whatever event or timer was lost, each object that is due is reconciled."""
        keys, now = dict.fromkeys(self.reconciler.keys()), self._time()
        if not self._runtime.leading():
            self.queue.keep_only(keys)
        for key in sorted(self._due.keys() - keys):
            if key not in self.queue:
                self._forget(key)
        for key in keys:
            if self._due.setdefault(key, now) <= now and key not in self.queue:
                self.queue.add(key)

    async def _work_on(self, key: Key) -> None:
        if not self.reconciler.has(key):
            return self._forget(key)
        self._due.setdefault(key, self._time())
        due = await self._reconcile(key)
        if not self.reconciler.has(key):
            return self._forget(key)
        if due.awaits is None:
            self._undecided_since.pop(key, None)
        elif self._time() - self._undecided_since.setdefault(key, self._time()) >= UNDECIDED_AFTER:
            message = f"no decision for over {UNDECIDED_AFTER} s: it is waiting for {due.awaits}"
            self._fail(key, Problem(Reason.UNDECIDED, message))
        self._due[key] = due.at
        self.queue.add_at(key, due.at)
        return self.statuses.update(key)

    async def _reconcile(self, key: Key) -> Due:
        deadline = asyncio.timeout(LONGEST_RECONCILE)
        try:
            with panics_as_errors():
                async with deadline:
                    due = await self.reconciler.reconcile(key)
        except WriteWithheldError as error:
            return Due(self.queue.add_after_failure(key, _WHILE_NOT_READY), error.awaits)
        except ApiError as error:
            backoff = _WHILE_NOT_READY if error.status in (404, 409, 429) else AFTER_FAULT
            return Due(self.queue.add_after_failure(key, backoff), f"the API server ({error})")
        except NotReadyError as error:
            return Due(self.queue.add_after_failure(key, _WHILE_NOT_READY), str(error) or "a watch to catch up")
        except ProblemError as error:
            due = self._fail(key, error.problem)
        except UnavailableError as error:
            due = self._fail(key, Problem(Reason.FAILED_WATCH, f"{error}; until that is mended, nothing is changed"))
        except (Exception, asyncio.CancelledError) as error:
            # A cancellation that is not of this task has come from something that it awaited.
            if isinstance(error, asyncio.CancelledError) and _is_being_cancelled():
                raise
            if deadline.expired():
                message = f"a decision was given up after {LONGEST_RECONCILE} s; are writes here held by a webhook?"
                due = self._fail(key, Problem(Reason.UNDECIDED, message))
            else:
                due = self._fail(key, self._internal_error(key, error))
        else:
            self._logged.pop(key, None)
        self.queue.reset_backoff(key)
        return due

    def _fail(self, key: Key, problem: Problem) -> Due:
        """Nothing may announce the end of the trouble, so a long period must not put off the next try."""
        retry_at = self._time() + RESYNC_SECONDS
        try:
            if self.reconciler.has(key):
                due = self.reconciler.fail(key, problem)
                return due._replace(at=min(due.at, retry_at))
        except Exception as error:
            self._internal_error(key, error)
        return Due(retry_at)

    def _internal_error(self, key: Key, error: BaseException) -> Problem:
        problem = Problem(Reason.INTERNAL_ERROR, f"{type(error).__name__}; the controller's log has the details")
        if self._logged.get(key) != problem:
            self._logged[key] = problem
            log.error("cannot reconcile", exc_info=error, **{self.reconciler.kind.lower(): str(key)})
        return problem

    def _forget(self, key: Key) -> None:
        for each in (self._due, self._undecided_since, self._logged):
            each.pop(key, None)
        self.queue.forget(key)
        self.statuses.forget(key)
        self.reconciler.forget(key)


def _is_being_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
