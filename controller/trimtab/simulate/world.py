"""Load, pods and samples in a closed loop. Whatever sets the count is outside, so any autoscaler can be put to it."""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter

from trimtab.api.metrics import ContainerResourceMetric, Metric, ResourceMetric, WorkloadMetric
from trimtab.api.pod import Pod, Requests
from trimtab.decide.observation import Observation, Reading, Sample
from trimtab.simulate import SimulationError
from trimtab.simulate.counters import Counters
from trimtab.simulate.course import Course
from trimtab.simulate.meter import is_cpu, is_latency, latency, sampler_for, saturates
from trimtab.simulate.pods import Cohort, Pods
from trimtab.simulate.samplers import Prometheus, Rate
from trimtab.simulate.trace import Trace
from trimtab.simulate.workload import Workload

MOST_PODS = 10_000
# Utilization is a ratio, so the trace may have any unit. A large request keeps rounding out of that ratio.
_LARGE_REQUEST = 10**9
# For scheduling, and the start of a container whose image is at hand.
_SECONDS_PENDING = 3.0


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
        self._requests = self._requests_of(request_milli)
        self._pods = Pods(replicas, workload.startup, trace.start, _SECONDS_PENDING if self._sampler else math.inf)
        self._counters = Counters(block, trace, workload, self._pods, self._sampler)
        self._names = dict(enumerate(names))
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
    def next_event(self) -> float:
        """When pods or samples next change by themselves."""
        return self._counters.next_event

    def advance(self, now: float) -> None:
        self._counters.advance(now)

    def scale(self, replicas: int) -> None:
        self._pods.scale(replicas)
        self._counters.mark()

    def add_pod(self, name: str) -> None:
        self._names[self._pods.add(1).start] = name
        self._counters.mark()

    def remove_pod(self, name: str) -> None:
        self._pods.remove(next(serial for serial in self._pods.serials() if self._name(serial) == name))

    def course(self) -> Course:
        """What has happened, on the assumption that nothing else does until the trace ends."""
        return Course.of(self._trace, self._pods.counts, self._workload.capacity)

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
            self._rated = (state, list(self._pod_rates()))
        samples: dict[str, Sample] = {}
        for names, rate in self._rated[1]:
            samples.update(dict.fromkeys(names, self._sample(rate)))
        return samples

    def _whole_reading(self) -> Sample:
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

    def _pod_rates(self) -> Iterator[tuple[list[str], Rate]]:
        assert self._sampler is not None
        pods, first = self.pods, 0
        for cohort in self._pods.cohorts:
            members, first = pods[first : first + len(cohort.serials)], first + len(cohort.serials)
            # A program serves its own metrics only once it is up.
            born_at = cohort.running_at if self._is_cpu else cohort.ready_at
            if rate := self._sampler.rate(self._counters.of(cohort), born_at):
                yield [pod.name for pod in members], rate

    def _sample(self, rate: Rate) -> Sample:
        amount = self._milli(rate.per_second)
        if not isinstance(self._sampler, Prometheus):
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
