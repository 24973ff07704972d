"""An event loop whose clock jumps to the next timer, so that hours of waiting take no time.

It suits code that tells the time with `loop.time()` and uses no sockets or threads.
"""

import asyncio
import functools
import inspect
import selectors
import time
from unittest.mock import patch


class _JumpingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and no timer is set"
        self.now += timeout
        return super().select(0)


class _FakeTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _JumpingSelector()
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.now


def on_fake_time(test):
    """Decorates an `async def` test. Its clock starts at 0."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        # Work takes no CPU time either, unless the test has its own clock for that.
        cpu_clock = (lambda: 0.0) if inspect.isbuiltin(time.thread_time) else time.thread_time
        with patch.object(time, "thread_time", cpu_clock), asyncio.Runner(loop_factory=_FakeTimeLoop) as runner:
            runner.run(test(*args, **kwargs))

    return run


def now():
    return asyncio.get_running_loop().time()
