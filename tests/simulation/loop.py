"""One event loop for several processes, with no sockets or threads, and a clock that jumps to the next timer.

Each callback belongs to the process in whose context it was scheduled, so a process can be frozen or killed alone.
"""

import asyncio
import contextvars
import heapq
import itertools

# 2027-03-01T09:00:00Z, a Monday.
EPOCH = 1803891600
# Where the monotonic clock starts. The controller takes 0 for "never".
BOOT = 1000.0
_MOST_TURNS_WITHOUT_A_WAIT = 20_000
_process = contextvars.ContextVar("process", default=None)


class Process:
    def __init__(self, loop, name):
        self.loop, self.name, self.started_at = loop, name, loop.now
        self.alive, self.frozen = True, False
        # How far its node's wall clock is off.
        self.skew = 0.0
        self._held, self._tasks, self._prune_at = [], [], 256
        self.context = contextvars.Context()
        self.context.run(_process.set, self)

    def spawn(self, work):
        return self.context.run(self.loop.create_task, work)

    def freeze(self):
        """As SIGSTOP does: its clock runs on."""
        self.frozen = True

    def thaw(self):
        self.frozen = False
        self.loop._ready.extend(self._held)
        self._held.clear()

    def kill(self):
        """The network takes nothing more from it. Its tasks unwind now, and not whenever they are collected."""
        self.alive = False
        self.thaw()
        for task in self._tasks:
            task.cancel()

    def _own(self, task):
        self._tasks.append(task)
        if not self.alive:
            self.loop.call_soon(task.cancel)
        if len(self._tasks) > self._prune_at:
            self._tasks = [each for each in self._tasks if not each.done()]
            self._prune_at = 256 + 2 * len(self._tasks)


def current_process():
    return _process.get()


class _Call:
    """In place of asyncio's handles, which would take a fifth of the simulation's time."""

    __slots__ = ("arguments", "callback", "context", "time")

    def __init__(self, callback, arguments, context, time):
        self.callback, self.arguments, self.time = callback, arguments, time
        self.context = contextvars.copy_context() if context is None else context

    def cancel(self):
        self.callback = self.arguments = None

    def cancelled(self):
        return self.callback is None

    def when(self):
        return self.time


class Loop(asyncio.BaseEventLoop):
    """`on_error` gets what a callback raises, unless that is of a process which has been killed."""

    def __init__(self, on_error):
        super().__init__()
        self.now, self._on_error = BOOT, on_error
        self._timers, self._order, self._turns = [], itertools.count(), 0
        self._outside = contextvars.Context()
        # All that is left for it comes from the garbage collector, at no particular time.
        self.set_exception_handler(lambda loop, context: None)

    def time(self):
        return self.now

    def later(self, seconds, callback, *args):
        """For the world around the processes, which goes on while they are frozen."""
        call = _Call(callback, args, self._outside, self.now + seconds)
        heapq.heappush(self._timers, (call.time, next(self._order), call))
        return call

    def call_at(self, when, callback, *args, context=None):
        call = _Call(callback, args, context, when)
        heapq.heappush(self._timers, (when, next(self._order), call))
        return call

    def call_later(self, delay, callback, *args, context=None):
        return self.call_at(self.now + delay, callback, *args, context=context)

    def call_soon(self, callback, *args, context=None):
        self._ready.append(call := _Call(callback, args, context, self.now))
        return call

    # For the closing of an async generator that was left unfinished.
    call_soon_threadsafe = call_soon

    def create_task(self, coro, **options):
        task = asyncio.Task(coro, loop=self, **options)
        if process := _process.get():
            process._own(task)
        return task

    def run_in_executor(self, executor, function, *args):
        done = self.create_future()
        try:
            done.set_result(function(*args))
        except Exception as error:
            done.set_exception(error)
        return done

    async def getaddrinfo(self, host, port, **options):
        return [(2, 1, 6, "", ("127.0.0.1", port))]

    def _run_once(self):
        ready, timers = self._ready, self._timers
        while not self._stopping:
            if not ready:
                while timers[0][2].callback is None:
                    heapq.heappop(timers)
                if timers[0][0] > self.now:
                    self.now, self._turns = timers[0][0], 0
            while timers and timers[0][0] <= self.now:
                ready.append(heapq.heappop(timers)[2])
            self._turns += 1
            if not self._turns % 200:
                # Work takes time after all, which ends a wait for the last fraction of a millisecond.
                self.now += 0.001
            if self._turns > _MOST_TURNS_WITHOUT_A_WAIT:
                self._turns = 0
                task = getattr(ready[0].callback, "__self__", None)
                raise AssertionError(f"something spins without waiting: {task or ready[0].callback}")
            for _ in range(len(ready)):
                call = ready.popleft()
                if call.callback is None:
                    continue
                process = call.context.get(_process)
                if process and process.frozen:
                    process._held.append(call)
                    continue
                try:
                    call.context.run(call.callback, *call.arguments)
                except Exception as error:
                    if not process or process.alive:
                        self._on_error(error)
