"""The passing of time: the load on each pod, summed into the counters that a sampler reads."""

import math
from collections.abc import Iterator

from trimtab.api.metrics import Metric
from trimtab.simulate.meter import is_cpu, is_latency, latency, saturates
from trimtab.simulate.pods import Cohort, Pods
from trimtab.simulate.samplers import Counter, MetricsServer, Prometheus, Totals
from trimtab.simulate.trace import Trace
from trimtab.simulate.workload import Workload

_SAMPLES_AT_A_TIME = 4096
_MOST_MARKS_TO_SPARE = 1000


class Counters:
    """Ready pods share the load equally. So one sum serves them all: a pod's counter is its rise while it was ready."""

    def __init__(
        self,
        block: Metric | None,
        trace: Trace,
        workload: Workload,
        pods: Pods,
        sampler: MetricsServer | Prometheus | None,
    ) -> None:
        self._workload, self._pods, self._sampler = workload, pods, sampler
        self._is_cpu, self._is_latency = is_cpu(block), is_latency(block)
        self._most_per_pod = workload.capacity if saturates(block, workload) else math.inf
        self._steps = _steps(trace)
        self.load, self._next_step = next(self._steps)
        self._next_crash = trace.start + workload.crash.after if workload.crash else math.inf
        self._totals = Totals(trace.start, 0.0, 0.0, 0.0)
        # The sum for a ready pod at the times when some pod's readiness changed.
        self._marks: dict[float, float] = {}
        # A reading that the sampler does not serve yet.
        self._held: Totals | None = None
        self._next_reading = self._next_renewal = math.inf
        if sampler:
            renewal = trace.start + workload.sampling.phase % sampler.interval
            self._next_reading = renewal - sampler.delay - sampler.window - 2 * sampler.interval
            self._totals = self._totals._replace(time=self._next_reading)
            self.advance(trace.start)

    @property
    def per_ready_pod(self) -> float:
        share = self.load / self._pods.ready if self._pods.ready else 0.0
        return min(share, self._most_per_pod)

    @property
    def next_event(self) -> float:
        return min(self._pods.next_turn, self._next_crash, self._next_reading, self._next_renewal)

    def advance(self, now: float) -> None:
        while (event := self.next_event) <= now:
            self._sum_until(event)
            if event == self._pods.next_turn or event == self._next_crash:
                self._turn(event)
            elif event == self._next_reading:
                assert self._sampler is not None
                self._held, self._next_renewal = self._totals, event + self._sampler.delay
                self._next_reading += self._sampler.interval
            else:
                assert self._sampler is not None and self._held is not None
                self._sampler.readings.append(self._held)
                self._next_renewal = math.inf
        self._sum_until(now)
        self._pods.advance(now)

    def of(self, cohort: Cohort) -> Counter:
        """The counter of each pod in the cohort: its CPU, or the load that it was given."""
        began, crashed, recovered = map(self._mark, (cohort.ready_at, cohort.crashed_at, cohort.recovered_at))
        warmup = min(self._workload.warmup, self._most_per_pod) if self._is_cpu else 0.0

        def counter(totals: Totals) -> float:
            served = max(min(totals.per_ready_pod, crashed) - began, 0) + max(totals.per_ready_pod - recovered, 0)
            return served + warmup * max(min(totals.time, cohort.ready_at) - cohort.running_at, 0)

        return counter

    def mark(self) -> None:
        """Call it when pods have been added, which may be ready at once."""
        if self._sampler is None:
            return
        if len(self._marks) > 3 * len(self._pods.cohorts) + _MOST_MARKS_TO_SPARE:
            turns = {
                turn for each in self._pods.cohorts for turn in (each.ready_at, each.crashed_at, each.recovered_at)
            }
            self._marks = {time: total for time, total in self._marks.items() if time in turns}
        self._marks[self._totals.time] = self._totals.per_ready_pod

    def _mark(self, time: float) -> float:
        # The first pods were ready before any sum began.
        return math.inf if time > self._pods.now else self._marks.get(time, 0.0)

    def _turn(self, now: float) -> None:
        self._pods.advance(now)
        if now == self._next_crash:
            assert self._workload.crash is not None
            self._pods.crash(self._workload.crash.share, self._workload.crash.seconds)
            self._next_crash = math.inf
        self.mark()

    def _sum_until(self, now: float) -> None:
        while self._next_step <= now:
            self._sum(self._next_step)
            self.load, self._next_step = next(self._steps)
        self._sum(now)

    def _sum(self, until: float) -> None:
        if self._sampler is None:
            return
        time, per_ready_pod, load, waiting = self._totals
        seconds = until - time
        if self._is_latency:
            waiting += self.load * seconds * latency(self.load, self._pods.ready, self._workload)
        self._totals = Totals(until, per_ready_pod + self.per_ready_pod * seconds, load + self.load * seconds, waiting)


def _steps(trace: Trace) -> Iterator[tuple[float, float]]:
    """Each load, and when it ends. The last never does."""
    for first in range(0, len(trace.times) - 1, _SAMPLES_AT_A_TIME):
        ends = trace.times[first + 1 : first + 1 + _SAMPLES_AT_A_TIME].tolist()
        yield from zip(trace.values[first : first + len(ends)].tolist(), ends, strict=True)
    yield float(trace.values[-1]), math.inf
