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
_MOST_TURNS_IN_AN_INSTANT = 20_000
_process = contextvars.ContextVar("process", default=None)


class Process:
    def __init__(self, loop, name):
        self.loop, self.name = loop, name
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


class Loop(asyncio.BaseEventLoop):
    def __init__(self):
        super().__init__()
        self.now = BOOT
        self._timers, self._order, self._turns = [], itertools.count(), 0
        self._outside = contextvars.Context()

    def time(self):
        return self.now

    def later(self, seconds, callback, *args):
        """For the world around the processes, which goes on while they are frozen."""
        return self.call_at(self.now + seconds, callback, *args, context=self._outside)

    def call_at(self, when, callback, *args, context=None):
        timer = asyncio.TimerHandle(when, callback, args, self, context)
        heapq.heappush(self._timers, (when, next(self._order), timer))
        return timer

    def create_task(self, coro, **options):
        task = super().create_task(coro, **options)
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

    def _timer_handle_cancelled(self, handle):
        pass

    def _run_once(self):
        ready, timers = self._ready, self._timers
        if not ready:
            while timers[0][2]._cancelled:
                heapq.heappop(timers)
            if timers[0][0] > self.now:
                self.now, self._turns = timers[0][0], 0
        self._turns += 1
        if self._turns > _MOST_TURNS_IN_AN_INSTANT:
            self._turns = 0
            raise AssertionError(f"something spins without waiting: {ready[0] if ready else timers[0][2]}")
        while timers and timers[0][0] <= self.now:
            ready.append(heapq.heappop(timers)[2])
        for _ in range(len(ready)):
            handle = ready.popleft()
            if not handle._cancelled:
                process = handle._context.get(_process)
                if process and process.frozen:
                    process._held.append(handle)
                else:
                    handle._run()
