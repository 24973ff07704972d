"""Meters the work whose size a tenant chooses, in CPU time and in bytes held, so that a tenant slows only itself.

Nothing can interrupt Python, so each piece of work must be short: its input has a limit, or it calls `give_way`.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import coroutine
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

P = ParamSpec("P")
T = TypeVar("T")
# After this much metered work, the loop is left to everything else for as long as the last piece took.
_SLICE_SECONDS = 0.01
# Those that find the slice used up go back to waiting, so waking all of them would be wasted.
_WOKEN_AT_ONCE = 64
# Namespaces that hold bytes share the total equally, and one gets no more than the second figure.
TOTAL_BYTES, NAMESPACE_BYTES = 128 * 2**20, 32 * 2**20
# An ordinary reading holds less than this, and never waits for another's bytes.
FREE_BYTES = 64 * 2**10
_MOST_BUSY_SECONDS = 2.5


class PanicError(Exception):
    """A native library panicked. Its own exception is no `Exception`, so it would pass every handler."""


class OverBudgetError(Exception):
    pass


_NO_PANIC = (Exception, asyncio.CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit)


@contextmanager
def panics_as_errors() -> Iterator[None]:
    try:
        yield
    except _NO_PANIC:
        raise
    except BaseException as panic:
        raise PanicError(type(panic).__name__) from panic


def idle_time() -> float:
    """A clock that stops while the controller computes, so that its own load does not make others look slow."""
    return asyncio.get_running_loop().time() - time.thread_time()


async def wait_for_all(futures: Collection[asyncio.Future[T]], patience: float) -> None:
    """Time spent computing does not use up the patience, within a limit. Else a busy process would give up on answers
    that only it keeps waiting, and start more and more work while it finishes none."""
    loop = asyncio.get_running_loop()
    ends_at, latest, left = idle_time() + patience, loop.time() + patience + _MOST_BUSY_SECONDS, patience
    while left > patience / 10 and (futures := (await asyncio.wait(futures, timeout=left))[1]):
        left = min(ends_at - idle_time(), latest - loop.time())


async def metered(namespace: str, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run one piece of a namespace's work in its turn."""
    meter = _meter()
    await meter.turn(namespace)
    return meter.run(namespace, work, *args, **kwargs)


@contextmanager
def charged_to(namespace: str) -> Iterator[None]:
    """Says whose work this is, in tasks that it starts too. The bytes that it holds are given back at its end."""
    account = _Account(namespace)
    token = _account.set(account)
    try:
        yield
    finally:
        _account.reset(token)
        account.is_closed = True
        if account.held:
            _meter().release(account)


def charged_namespace() -> str:
    account = _account.get()
    return account.namespace if account else ""


async def in_turns(work: Coroutine[Any, Any, T]) -> T:
    """Await `work`, and meter each stretch between two of its waits. Tasks that it starts need their own `in_turns`."""
    return await _step_by_step(charged_namespace(), work)


async def give_way() -> None:
    """For a long loop inside `in_turns`: ends the present stretch, if that has been long."""
    if time.thread_time() - _meter().stretch_began > _SLICE_SECONDS / 2:
        await asyncio.sleep(0)


async def hold(size: int) -> None:
    """Count bytes that are kept until `charged_to` ends. This waits while the namespace holds more than its share."""
    account, meter = _account.get(), _meter()
    if size and account and not account.is_closed:
        if account.held + size > NAMESPACE_BYTES:
            raise OverBudgetError(f"the replies to one reading take more than {NAMESPACE_BYTES // 2**20} MiB")
        await meter.hold(account, size)
        await give_way()


@dataclass(eq=False, slots=True)
class _Account:
    namespace: str
    held: int = 0
    is_closed: bool = False


@dataclass(slots=True)
class _Holders:
    """The accounts of one namespace that hold bytes, oldest first."""

    accounts: dict[_Account, None] = field(default_factory=dict)
    held: int = 0
    released: asyncio.Event = field(default_factory=asyncio.Event)


class _Meter:
    def __init__(self) -> None:
        self.stretch_began = 0.0
        self._waiting: list[tuple[str, asyncio.Future[None]]] = []
        # CPU seconds by namespace, since the last time that none had to wait.
        self._spent: dict[str, float] = defaultdict(float)
        self._spent_in_slice = 0.0
        self._is_resting = False
        self._holders: dict[str, _Holders] = {}

    @coroutine
    def turn(self, namespace: str) -> Generator[Any, None, None]:
        while self._is_resting:
            self._waiting.append((namespace, turn := asyncio.Future[None]()))
            yield from turn

    def run(self, namespace: str, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        self.stretch_began = time.thread_time()
        try:
            return work(*args, **kwargs)
        except _NO_PANIC:
            raise
        except BaseException as panic:
            raise PanicError(type(panic).__name__) from panic
        finally:
            # A piece inside this one has moved the mark, so its time is not charged twice.
            began, self.stretch_began = self.stretch_began, time.thread_time()
            self._charge(namespace, self.stretch_began - began)

    def _charge(self, namespace: str, seconds: float) -> None:
        self._spent[namespace] += seconds
        self._spent_in_slice += seconds
        if self._spent_in_slice >= _SLICE_SECONDS and not self._is_resting:
            self._is_resting = True
            asyncio.get_running_loop().call_later(seconds, self._end_rest)

    def _end_rest(self) -> None:
        self._is_resting, self._spent_in_slice = False, 0.0
        if not self._waiting:
            self._spent.clear()
        self._wake()

    def _wake(self) -> None:
        """The namespace that has had least goes first."""
        if self._waiting and not self._is_resting:
            self._waiting.sort(key=lambda waiter: self._spent[waiter[0]])
            woken, self._waiting = self._waiting[:_WOKEN_AT_ONCE], self._waiting[_WOKEN_AT_ONCE:]
            for _, turn in woken:
                if not turn.cancelled():
                    turn.set_result(None)
            asyncio.get_running_loop().call_soon(self._wake)

    async def hold(self, account: _Account, size: int) -> None:
        holders = self._holders.get(account.namespace) or self._holders.setdefault(account.namespace, _Holders())
        holders.accounts[account] = None
        account.held += size
        holders.held += size
        # The oldest never waits, so that one always ends and makes room.
        while (
            account.held > FREE_BYTES
            and not account.is_closed
            and holders.held > min(NAMESPACE_BYTES, TOTAL_BYTES // len(self._holders))
            and next(iter(holders.accounts)) is not account
        ):
            await holders.released.wait()

    def release(self, account: _Account) -> None:
        holders = self._holders[account.namespace]
        holders.held -= account.held
        del holders.accounts[account]
        holders.released.set()
        holders.released.clear()
        if not holders.accounts:
            del self._holders[account.namespace]


@coroutine
def _step_by_step(namespace: str, work: Coroutine[Any, Any, T]) -> Generator[Any, None, T]:
    """Stands between a task and its coroutine, and passes on what either has for the other."""
    meter = _meter()
    error: BaseException | None = None
    while True:
        try:
            # An error waits too: a deadline that ends many calls at once must not run all their handlers in one go.
            yield from () if isinstance(error, GeneratorExit) else meter.turn(namespace)
        except BaseException as interruption:
            error = interruption
        try:
            awaited = meter.run(namespace, work.throw, error) if error else meter.run(namespace, work.send, None)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            error = None
        try:
            yield awaited
        except BaseException as interruption:
            error = interruption


def _meter() -> _Meter:
    loop = asyncio.get_running_loop()
    return _meters.get(loop) or _meters.setdefault(loop, _Meter())


_meters: WeakKeyDictionary[asyncio.AbstractEventLoop, _Meter] = WeakKeyDictionary()
_account: ContextVar[_Account | None] = ContextVar("account", default=None)
