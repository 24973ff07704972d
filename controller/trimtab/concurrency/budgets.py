"""Meters the work whose size a tenant chooses, so that a tenant slows only itself."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

P = ParamSpec("P")
T = TypeVar("T")
# After this much metered work, the loop is left to everything else for as long as the work took.
_SLICE_SECONDS = 0.01


class PanicError(Exception):
    """A native library panicked. Its own exception is no `Exception`, so it would pass every handler."""


@contextmanager
def panics_as_errors() -> Iterator[None]:
    try:
        yield
    except (Exception, asyncio.CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as panic:
        raise PanicError(type(panic).__name__) from panic


async def metered(namespace: str, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run one piece of a namespace's work in its turn. Nothing interrupts a piece, so each must be short."""
    loop = asyncio.get_running_loop()
    meter = _meters.get(loop) or _meters.setdefault(loop, _CpuMeter())
    await meter.turn(namespace)
    began = time.thread_time()
    try:
        with panics_as_errors():
            return work(*args, **kwargs)
    finally:
        meter.charge(namespace, time.thread_time() - began)


class _CpuMeter:
    """Metered work takes at most half of the loop. Of the namespaces that wait, the one that has had least is next."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}
        # By namespace, since the last time that none had to wait.
        self._spent: dict[str, float] = {}
        self._spent_in_slice = 0.0
        self._is_taken = False

    async def turn(self, namespace: str) -> None:
        if not self._is_taken:
            self._is_taken = True
            return
        turn = asyncio.Future[None]()
        self._waiting.setdefault(namespace, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._pass_on()
            raise

    def charge(self, namespace: str, seconds: float) -> None:
        self._spent[namespace] = self._spent.get(namespace, 0.0) + seconds
        self._spent_in_slice += seconds
        if self._spent_in_slice < _SLICE_SECONDS:
            self._pass_on()
        else:
            asyncio.get_running_loop().call_later(self._spent_in_slice, self._pass_on)
            self._spent_in_slice = 0.0

    def _pass_on(self) -> None:
        while self._waiting:
            namespace = min(self._waiting, key=lambda each: self._spent.get(each, 0.0))
            turn = self._waiting[namespace].popleft()
            if not self._waiting[namespace]:
                del self._waiting[namespace]
            if not turn.cancelled():
                return turn.set_result(None)
        self._is_taken = False
        return self._spent.clear()


_meters: WeakKeyDictionary[asyncio.AbstractEventLoop, _CpuMeter] = WeakKeyDictionary()
