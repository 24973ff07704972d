"""Load, pods and samples in a closed loop. Whatever sets the count is outside, so any autoscaler can be put to it."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from trimtab.api.kinds.sqs import SQSMetric
from trimtab.api.metric_base import Metric, WorkloadMetric
from trimtab.api.metrics import ContainerResourceMetric, ResourceMetric
from trimtab.api.pod import Pod, Requests
from trimtab.decide.observation import Observation, Reading, Sample
from trimtab.decide.proposal import HPA_PERIOD
from trimtab.decide.waiting_time import Progress
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.trace import Burn, Timeline, Trace
from trimtab.tools.simulate.workload import (
    Counter,
    MetricsServerSampler,
    PrometheusSampler,
    Rate,
    Totals,
    Workload,
    is_cpu,
    is_latency,
    latency,
    sampler_for,
    saturates,
)

# How long before a replay its first pods became ready.
_AGE_OF_FIRST_PODS = 3600.0
_SAMPLES_AT_A_TIME = 4096
_MOST_MARKS_TO_SPARE = 1000
MOST_PODS = 10_000
# Utilization is a ratio, so the trace may have any unit. A large request keeps rounding out of that ratio.
_LARGE_REQUEST = 10**9
# For scheduling, and the start of a container whose image is at hand.
_SECONDS_PENDING = 3.0


@dataclass(frozen=True, slots=True, eq=False)
class Cohort:
    """Pods that were created together, and have fared alike since."""

    serials: range
    created_at: float
    # When their containers start.
    running_at: float
    ready_at: float
    crashed_at: float = math.inf
    recovered_at: float = math.inf

    def is_ready(self, now: float) -> bool:
        return self.ready_at <= now and not self.crashed_at <= now < self.recovered_at

    def readiness_changed_at(self, now: float) -> float:
        turns = (self.recovered_at, self.crashed_at, self.ready_at)
        return next((turn for turn in turns if turn <= now), self.created_at)

    def next_turn(self, now: float) -> float:
        return min(turn for turn in (self.running_at, self.ready_at, self.recovered_at, math.inf) if turn > now)


class SimulatedPods:
    """As in a ReplicaSet, a scale-down takes unready pods first, and then the newest."""

    def __init__(self, replicas: int, startup: float, now: float, pending: float = math.inf) -> None:
        """A pod is Pending for the first `pending` seconds of its start-up."""
        self._startup, self._pending = startup, min(pending, startup)
        self._serial = 0
        self.now = now
        # Oldest first.
        self.cohorts: list[Cohort] = []
        # Those that are not ready.
        self._waiting: list[Cohort] = []
        self.replicas = self.ready = 0
        self.next_turn = math.inf
        # Rises whenever any pod changes.
        self.version = 0
        self.changed_at = now
        # Rows of time, replicas and ready pods, laid end to end.
        self.counts = array("d")
        self._create(replicas, now - _AGE_OF_FIRST_PODS - startup)

    def advance(self, now: float) -> None:
        while self.next_turn <= now:
            self.now = self.next_turn
            self._recount()
        self.now = now

    def scale(self, replicas: int) -> None:
        if replicas > self.replicas:
            self.add(replicas - self.replicas)
            return
        while self.replicas > replicas:
            cohort = (self._waiting or self.cohorts)[-1]
            self._keep(cohort, cohort.serials[: max(len(cohort.serials) - (self.replicas - replicas), 0)])
        self._recount()

    def add(self, count: int) -> range:
        return self._create(count, self.now)

    def remove(self, serial: int) -> None:
        cohort = next(each for each in self.cohorts if serial in each.serials)
        self._keep(cohort, range(cohort.serials.start, serial), range(serial + 1, cohort.serials.stop))
        self._recount()

    def crash(self, share: float, seconds: float) -> None:
        """The oldest of the ready pods crash, and are ready again after `seconds`."""
        left = math.ceil(self.ready * share)
        for cohort in [each for each in self.cohorts if each.is_ready(self.now)]:
            crashing = replace(cohort, serials=cohort.serials[:left])
            crashing = replace(crashing, crashed_at=self.now, recovered_at=self.now + seconds)
            self._swap(cohort, [crashing, replace(cohort, serials=cohort.serials[left:])])
            left -= len(crashing.serials)
        self._waiting = self.cohorts
        self._recount()

    def serials(self) -> Iterator[int]:
        return (serial for cohort in self.cohorts for serial in cohort.serials)

    def _create(self, count: int, time: float) -> range:
        serials = range(self._serial, self._serial + count)
        if count:
            cohort = Cohort(serials, time, time + self._pending, time + self._startup)
            self.cohorts.append(cohort)
            self._waiting.append(cohort)
        self._serial, self.replicas = serials.stop, self.replicas + count
        self._recount()
        return serials

    def _keep(self, cohort: Cohort, *parts: range) -> None:
        self.replicas -= len(cohort.serials) - sum(map(len, parts))
        self._swap(cohort, [replace(cohort, serials=part) for part in parts if part])

    def _swap(self, cohort: Cohort, successors: list[Cohort]) -> None:
        for cohorts in (self.cohorts, self._waiting):
            if cohorts and (cohorts[-1] is cohort or cohort in cohorts):
                index = len(cohorts) - 1 if cohorts[-1] is cohort else cohorts.index(cohort)
                cohorts[index : index + 1] = [each for each in successors if each.serials]

    def _recount(self) -> None:
        self._waiting = [cohort for cohort in self._waiting if not cohort.is_ready(self.now)]
        self.ready = self.replicas - sum(len(cohort.serials) for cohort in self._waiting)
        self.next_turn = min((cohort.next_turn(self.now) for cohort in self._waiting), default=math.inf)
        self.version, self.changed_at = self.version + 1, self.now
        if self.counts[-2:].tolist() != [self.replicas, self.ready]:
            self.counts.extend((self.now, self.replicas, self.ready))


class Counters:
    """Ready pods share the load equally. So one sum serves them all: a pod's counter is its rise while it was ready."""

    def __init__(
        self,
        block: Metric | None,
        trace: Trace,
        workload: Workload,
        pods: SimulatedPods,
        sampler: MetricsServerSampler | PrometheusSampler | None,
    ) -> None:
        self._workload, self._pods, self._sampler = workload, pods, sampler
        self._is_cpu, self._is_latency = is_cpu(block), is_latency(block)
        self.most_per_pod = workload.capacity if saturates(block, workload) else math.inf
        self._steps = _steps(trace)
        self.load, self.next_step = next(self._steps)
        # Of a queue: the jobs that wait and those that have started, up to that time.
        self.waiting, self.started, self._queued_until = 0.0, 0.0, trace.start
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
        return min(share, self.most_per_pod)

    @property
    def next_event(self) -> float:
        return min(self._pods.next_turn, self._next_crash, self._next_reading, self._next_renewal)

    @property
    def next_change(self) -> float:
        """When the load, the pods or the samples that are served next change."""
        renewal = min(self._next_renewal, self._next_reading + self._sampler.delay) if self._sampler else math.inf
        return min(self._pods.next_turn, self._next_crash, self.next_step, renewal)

    def advance(self, now: float) -> None:
        while (event := self.next_event) <= now:
            self._step_until(event)
            if event == self._pods.next_turn or event == self._next_crash:
                self._sum(event)
                self._turn(event)
            elif event == self._next_reading:
                assert self._sampler is not None
                self._sum(event)
                self._held, self._next_renewal = self._totals, event + self._sampler.delay
                self._next_reading += self._sampler.interval
            else:
                assert self._sampler is not None and self._held is not None
                self._sampler.readings.append(self._held)
                self._next_renewal = math.inf
        # Sums end only where something changes, so that their rounding does not depend on who looks, and when.
        self._step_until(now)
        self._pods.advance(now)
        if self._workload.queueing:
            self._sum(now)

    def sum_up(self) -> None:
        """Call it before pods are added or removed."""
        self._sum(self._pods.now)

    def of(self, cohort: Cohort) -> Counter:
        """The counter of each pod in the cohort: its CPU, or the load that it was given."""
        began, crashed, recovered = map(self._mark, (cohort.ready_at, cohort.crashed_at, cohort.recovered_at))
        warmup = min(self._workload.warmup, self.most_per_pod) if self._is_cpu else 0.0
        warm_at = cohort.ready_at + self._workload.warmup_after_ready

        def counter(totals: Totals) -> float:
            served = max(min(totals.per_ready_pod, crashed) - began, 0) + max(totals.per_ready_pod - recovered, 0)
            return served + warmup * max(min(totals.time, warm_at) - cohort.running_at, 0)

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

    def _step_until(self, now: float) -> None:
        while self.next_step <= now:
            self._sum(self.next_step)
            self.load, self.next_step = next(self._steps)

    def _sum(self, until: float) -> None:
        if self._workload.queueing and (seconds := until - self._queued_until) > 0:
            offered = self.waiting + self.load * seconds
            started = min(offered, self._pods.ready * self._workload.capacity * seconds)
            self.waiting, self.started, self._queued_until = offered - started, self.started + started, until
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


class World:
    """Call `advance` first, with times that only rise. It begins at the trace's start, after a long steady load."""

    def __init__(
        self,
        block: Metric | None,
        trace: Trace,
        workload: Workload,
        replicas: int,
        names: Sequence[str] = (),
        request_milli: int = _LARGE_REQUEST,
    ) -> None:
        """`names` are those of the first pods, and `request_milli` is what a pod requests for a Utilization target."""
        self._block, self._trace, self._workload = block, trace, workload
        self._is_cpu, self._per_pod = is_cpu(block), block is not None and not isinstance(block, WorkloadMetric)
        relative = block is not None and block.goal.form == "Utilization"
        self._milli_per_unit = request_milli / workload.full_utilization if relative else 1000
        self._sampler = sampler_for(block, workload.sampling)
        self.stamps_with_the_present = not isinstance(self._sampler, MetricsServerSampler)
        self._requests = self._requests_of(request_milli)
        self._pods = SimulatedPods(
            replicas, workload.startup, trace.start, _SECONDS_PENDING if self._sampler else math.inf
        )
        self._counters = Counters(block, trace, workload, self._pods, self._sampler)
        self._names = dict(enumerate(names))
        # For how long after the pods change a reading that bears the time of its query can tell of that change.
        self._settling = 0.0
        if workload.queueing:
            self._settling = math.inf
        elif (self._per_pod or is_latency(block)) and self.stamps_with_the_present:
            self._settling = 2 * max(self._sampler.window if self._sampler else 0.0, HPA_PERIOD) + 1
        self._listed: tuple[int, list[Pod], dict[Cohort, tuple[object, list[Pod]]]] = (-1, [], {})
        self._rated: tuple[object, list[tuple[list[str], Rate]]] = (None, [])

    @property
    def now(self) -> float:
        return self._pods.now

    @property
    def load(self) -> float:
        return self._counters.load

    @property
    def replicas(self) -> int:
        return self._pods.replicas

    @property
    def ready(self) -> int:
        return self._pods.ready

    @property
    def capacity(self) -> float:
        return self._pods.ready * self._workload.capacity

    @property
    def next_event(self) -> float:
        """When pods or samples next change by themselves."""
        return self._counters.next_event

    @property
    def next_change(self) -> float:
        """Before then, the load and `state` stay as they are, unless the count is changed."""
        return self._counters.next_change if self._is_settled else self.now

    @property
    def state(self) -> object:
        """While it stays equal, observations differ only in ways that no decision can tell."""
        if not self._is_settled:
            return self.now
        return self._pods.version, self._sampler.readings[-1].time if self._sampler else self._counters.load

    @property
    def _is_settled(self) -> bool:
        return self._pods.now - self._pods.changed_at >= self._settling

    def advance(self, now: float) -> None:
        self._counters.advance(now)

    def scale(self, replicas: int) -> None:
        self._counters.sum_up()
        self._pods.scale(replicas)
        self._counters.mark()

    def add_pod(self, name: str) -> None:
        self._counters.sum_up()
        self._names[self._pods.add(1).start] = name
        self._counters.mark()

    def remove_pod(self, name: str) -> None:
        self._counters.sum_up()
        self._pods.remove(next(serial for serial in self._pods.serials() if self._name(serial) == name))

    def timeline(self, end: float = math.inf) -> Timeline:
        """What has happened, on the assumption that nothing else does until `end` or the trace's."""
        queueing, trace = self._workload.queueing, self._trace.until(end)
        burn = Burn(self._workload.warmup, self._workload.warmup_after_ready) if self._is_cpu else None
        return Timeline.of(trace, self._pods.counts, self._workload.capacity, queueing and queueing.start_within, burn)

    def observe(self) -> Observation:
        if self._block is None:
            return Observation(self.replicas)
        needs_pods = self._per_pod or is_latency(self._block)
        return Observation(
            self.replicas, (self.reading,), self.pods if needs_pods or self.replicas <= MOST_PODS else ()
        )

    @property
    def pods(self) -> list[Pod]:
        version, pods, earlier = self._listed
        if version == self._pods.version:
            return pods
        if self.replicas > MOST_PODS:
            raise SimulationError(
                f"the replay reached {self.replicas:,} pods, and this metric is replayed with at most {MOST_PODS:,}; "
                "check that the trace and --capacity have the same unit"
            )
        pods, by_cohort, now = [], {}, self.now
        for cohort in self._pods.cohorts:
            state = (cohort.running_at <= now, cohort.ready_at <= now, cohort.recovered_at <= now)
            known = earlier.get(cohort)
            by_cohort[cohort] = known = known if known and known[0] == state else (state, self._pods_of(cohort))
            pods += known[1]
        self._listed = (self._pods.version, pods, by_cohort)
        return pods

    @property
    def reading(self) -> Reading:
        """What the metric's API serves now."""
        if not self._per_pod:
            return self._whole_reading()
        if self._sampler is None:
            share = Sample(self._milli(self._counters.per_ready_pod), self.now)
            return {pod.name: share for pod in self.pods if pod.ready == "True"}
        state = (self._sampler.readings[-1].time, self._pods.version)
        if self._rated[0] != state:
            self._rated = (state, self._pod_rates())
        samples: dict[str, Sample] = {}
        for names, rate in self._rated[1]:
            samples.update(dict.fromkeys(names, self._sample(rate)))
        return samples

    def _whole_reading(self) -> Sample:
        if queueing := self._workload.queueing:
            queued = self._counters.waiting
            busy = self.ready if queued else min(self.load / self._workload.capacity, self.ready)
            # SQS cannot count the jobs that have finished.
            progress = Progress(None if isinstance(self._block, SQSMetric) else {"": int(self._counters.started)})
            return Sample(self._milli(queued + busy * queueing.slots), self.now, progress=progress)
        of_latency = is_latency(self._block)
        if self._sampler is None:
            value = latency(self.load, self.ready, self._workload) if of_latency else self.load
            return Sample(self._milli(value), self.now)
        rate = self._sampler.rate(attrgetter("load"), -math.inf)
        assert rate is not None
        if of_latency:
            waiting = self._sampler.rate(attrgetter("waiting"), -math.inf)
            assert waiting is not None
            idle = latency(0, 0, self._workload)
            rate = rate._replace(per_second=waiting.per_second / rate.per_second if rate.per_second else idle)
        return self._sample(rate)

    def _pod_rates(self) -> list[tuple[list[str], Rate]]:
        assert self._sampler is not None
        names, cohorts, rated = [pod.name for pod in self.pods], self._pods.cohorts, []
        # The oldest pods have served throughout the window, and so have one rate.
        settled_by, settled, first = self._sampler.readings[0].time - self._workload.warmup_after_ready, 0, 0
        for cohort in cohorts:
            if cohort.ready_at >= settled_by or cohort.crashed_at < math.inf:
                break
            settled, first = settled + 1, first + len(cohort.serials)
        if settled and (rate := self._sampler.rate(attrgetter("per_ready_pod"), -math.inf)):
            rated.append((names[:first], rate))
        for cohort in cohorts[settled:]:
            members, first = names[first : first + len(cohort.serials)], first + len(cohort.serials)
            # A program serves its own metrics only once it is up.
            born_at = cohort.running_at if self._is_cpu else cohort.ready_at
            if rate := self._sampler.rate(self._counters.of(cohort), born_at):
                rated.append((members, rate))
        return rated

    def _sample(self, rate: Rate) -> Sample:
        # A pod that serves while it warms up is held to its limit too.
        amount = self._milli(min(rate.per_second, self._counters.most_per_pod))
        if not isinstance(self._sampler, PrometheusSampler):
            return Sample(amount, rate.time, rate.window)
        # The answer to a query bears the time of the query.
        return Sample(amount, self.now, rate.window if self._is_cpu or self._workload.sampling.states_window else 0.0)

    def _pods_of(self, cohort: Cohort) -> list[Pod]:
        pod = Pod("", self._requests, phase="Pending", ready=None, created_at=cohort.created_at)
        if cohort.running_at <= self.now:
            pod = pod._replace(
                phase="Running",
                started_at=cohort.created_at,
                ready=str(cohort.is_ready(self.now)),
                ready_changed_at=cohort.readiness_changed_at(self.now),
                restarted=cohort.crashed_at <= self.now,
            )
        rest = pod[1:]
        return [Pod._make((self._name(serial), *rest)) for serial in cohort.serials]

    def _name(self, serial: int) -> str:
        return self._names.get(serial) or f"pod-{serial}"

    def _requests_of(self, request_milli: int) -> Requests:
        block = self._block
        if not isinstance(block, ResourceMetric):
            return Requests({})
        container = block.container if isinstance(block, ContainerResourceMetric) else "app"
        limits = {container: self._milli(self._workload.capacity)} if saturates(block, self._workload) else {}
        return Requests({container: {block.name: request_milli}}, cpu_limits=limits)

    def _milli(self, load: float) -> int:
        # Up, as Kubernetes rounds, but not for the error of a float. Differences of counters have the larger one.
        return math.ceil(load * self._milli_per_unit * (1 - (1e-8 if self._sampler else 1e-15)))
