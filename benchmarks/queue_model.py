"""startWithinSeconds beside fixed jobs-per-pod targets, on a model of a queue: `python -m benchmarks.queue_model`.

The decisions are the controller's own. The jobs and pods are simulated, one by one and from a seed.
"""

import heapq
import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random
from types import MappingProxyType
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.pod import Pod, Requests
from trimtab.decide.core import decide
from trimtab.decide.decision import Decision
from trimtab.decide.observation import Observation, Sample
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import Workers

SLOTS, PERIOD, SECONDS, MOST_PODS = 4, 5, 1800, 100
_EPOCH = 1_800_000_000
_REQUESTS = Requests({})


class Load(NamedTuple):
    # By the time: jobs a second, and the mean length of those that arrive then.
    rate: Callable[[float], float]
    length: Callable[[float], float]
    # Jobs that come all at once, by their time.
    bursts: Mapping[int, int] = MappingProxyType({})
    # By the time: the most jobs that may start in a second, however many pods there are.
    rate_limit: Callable[[float], float] = lambda _: math.inf
    # How often the count of finished jobs moves, and whether they stay in the value until then, as in Kafka.
    counter_period: int = PERIOD
    lags: bool = False
    # How long a worker takes to load once its pod is ready.
    loading: float = 0.0
    # Whether the queue counts finished jobs at all. SQS does not, and its value may be some seconds old.
    has_counter: bool = True
    value_age: int = 0


LOADS = {
    "bursts of quick jobs": Load(lambda _: 2, lambda _: 0.1, {300: 6000, 800: 10_000, 1300: 4000}),
    "bursts of 1 s jobs": Load(lambda _: 1, lambda _: 1, {400: 2000, 1100: 1200}),
    "a ramp up and down": Load(lambda t: 1 + 19 * max(1 - abs(t - 900) / 700, 0), lambda _: 2),
    "jobs grow 5 times longer": Load(lambda _: 3, lambda t: 10 if 600 < t < 1200 else 2),
}
LARGE_BURSTS = {
    "50,000 jobs of 50 ms": Load(lambda _: 2, lambda _: 0.05, {600: 50_000}),
    "4,000 jobs that 5 pods clear in 90 s": Load(lambda _: 2, lambda _: 0.45, {600: 4000}),
}
FIXED_TARGETS = (4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 96, 112, 128, 144, 160, 192, 224, 256)


def random_load(seed: int) -> Load:
    """A wave, with bursts and a change in job length."""
    random = Random(seed)
    length, wave, change = 10 ** random.uniform(-0.5, 1), random.uniform(100, 400), random.uniform(400, 1400)
    rate, factor = random.uniform(1, 4) * SLOTS / length, random.choice([0.3, 1, 3])
    bursts = {random.randrange(200, 1500): int(random.uniform(100, 600) * SLOTS / length) for _ in range(2)}
    return Load(
        lambda t: rate * (1 - 0.7 * math.cos(t / wave)), lambda t: length * (factor if t > change else 1), bursts
    )


@dataclass
class _Pod:
    pod: Pod
    ready_at: float
    busy_until: float = 0.0


@dataclass
class Result:
    waits: list[float] = field(default_factory=list)
    worker_seconds: float = 0.0
    decisions: list[Decision] = field(default_factory=list)

    def share_within(self, seconds: float) -> float:
        return sum(wait <= seconds for wait in self.waits) / len(self.waits)


def spec_for(per_pod: int = SLOTS, limit: int | None = None, window: int | None = None) -> AutoscalerSpec:
    target = {"type": "AverageValue", "averageValue": per_pod}
    block = {"sourceRef": {"name": "redis"}, "list": "jobs", "target": target, "startWithinSeconds": limit}
    return AutoscalerSpec.model_validate(
        {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "worker"},
            "maxReplicas": MOST_PODS,
            "metrics": [{"type": "Redis", "redis": block}],
            "behavior": {"scaleDown": {"stabilizationWindowSeconds": window}},
        }
    )


def _jobs(load: Load, random: Random) -> deque[tuple[float, float]]:
    """Each one's arrival and length."""
    times = [float(time) for time, count in load.bursts.items() for _ in range(count)]
    time = 0.0
    while (time := time + random.expovariate(load.rate(time))) < SECONDS:
        times.append(time)
    return deque((time, load.length(time) * random.gammavariate(2, 0.5)) for time in sorted(times))


def run(spec: AutoscalerSpec, load: Load, start_up: float = 30, seed: int = 0) -> Result:
    """A pod takes up to 20% more or less than `start_up`. One that is removed finishes its jobs, and is paid for."""
    random, result, history = Random(seed), Result(), None
    jobs, pods, leaving = _jobs(load, random), list[_Pod](), list[_Pod]()
    # Each slot with the time from which it is free, and the times at which the running jobs end.
    free: list[tuple[float, int]] = []
    ends: list[float] = []
    made: list[_Pod] = []
    next_start, finished, values = 0.0, 0, deque[int](maxlen=1 + load.value_age // PERIOD)

    def add_pod(now: float) -> None:
        ready_at, at = now + start_up * random.uniform(0.8, 1.2), _EPOCH + now
        pod = Pod(f"pod-{len(made)}", _REQUESTS, started_at=at, created_at=at, ready_changed_at=_EPOCH + ready_at)
        for _ in range(SLOTS):
            heapq.heappush(free, (ready_at + load.loading, len(made)))
        made.append(_Pod(pod, ready_at))
        pods.append(made[-1])

    for _ in range(math.ceil(load.rate(0) * load.length(0) / SLOTS)):
        add_pod(-3600)
    for now in range(0, SECONDS, PERIOD):
        while jobs and (start := max(jobs[0][0], free[0][0], next_start)) <= now:
            (arrival, length), number = jobs.popleft(), free[0][1]
            heapq.heapreplace(free, (start + length, number))
            heapq.heappush(ends, start + length)
            made[number].busy_until = max(made[number].busy_until, start + length)
            result.waits.append(start - arrival)
            next_start = start + 1 / load.rate_limit(start)
        while ends and ends[0] <= now:
            heapq.heappop(ends)
        if now % load.counter_period == 0:
            finished = len(result.waits) - len(ends)
        waiting = next((n for n, (arrival, _) in enumerate(jobs) if arrival > now), len(jobs))
        leaving = [each for each in leaving if each.busy_until > now]
        seen = [
            each.pod if each.ready_at <= now else each.pod._replace(ready="False", ready_changed_at=0) for each in pods
        ]
        seen += [each.pod._replace(terminating=True) for each in leaving]
        value = waiting + (len(result.waits) - finished if load.lags else len(ends))
        values.append(value)
        progress = Progress({"": finished} if load.has_counter else None, lags=load.lags)
        sample = Sample(1000 * values[0], _EPOCH + now, progress=progress)
        if load.loading:
            loaded = frozenset(each.pod.name for each in pods if each.ready_at + load.loading <= now)
            sample = sample._replace(workers=Workers(idle=loaded))
        decision, history = decide(spec, Observation(len(pods), [sample], seen), history, _EPOCH + now, PERIOD)
        result.decisions.append(decision)
        if change := decision.change:
            history = history.with_change(change)
            leaving += pods[decision.desired :]
            del pods[decision.desired :]
            staying = {id(each) for each in pods}
            free[:] = sorted(slot for slot in free if id(made[slot[1]]) in staying)
            for _ in range(change.delta):
                add_pod(now)
        result.worker_seconds += PERIOD * (len(pods) + len(leaving))
    result.waits += [SECONDS - arrival for arrival, _ in jobs]
    return result


def compare(loads: list[Load], limit: int, start_up: float, window: int | None) -> str:
    """A table's row. A fixed target does as well if, on each load, it starts 99% in time or as many as we do."""
    ours = [run(spec_for(limit=limit, window=window), load, start_up) for load in loads]
    shares, cost = [each.share_within(limit) for each in ours], sum(each.worker_seconds for each in ours)
    fixed, misses = dict[int, float](), 0
    for per_pod in FIXED_TARGETS:
        theirs = [run(spec_for(per_pod, window=window), load, start_up) for load in loads]
        pairs = zip(theirs, shares, strict=True)
        if not fixed or all(each.share_within(limit) >= min(share, 0.99) for each, share in pairs):
            fixed[per_pod], misses = sum(each.worker_seconds for each in theirs), 0
        elif (misses := misses + 1) == 2:
            break
    best = min(fixed, key=fixed.__getitem__)
    # No autoscaler can pay for less than the work itself.
    work = sum(length for load in loads for _, length in _jobs(load, Random(0))) / SLOTS
    setting = f"{limit} | {start_up} | {window or 'default'}"
    theirs_in_words = f"{best} | {fixed[best]:,.0f} | {cost / fixed[best]:.2f} | {work / fixed[best]:.2f}"
    return f"{setting} | {min(shares):.1%} | {cost:,.0f} | {theirs_in_words} |"


def main() -> None:
    print(
        "| Loads | Limit, s | Start-up, s | Scale-down window, s | In time, on the worst load | Worker-seconds"
        " | Best fixed target | Its worker-seconds | Ratio | Lowest possible |\n|---" + "|--:" * 9 + "|"
    )
    sets = {
        "Chosen": list(LOADS.values()),
        "Random": [random_load(seed) for seed in range(300, 308)],
        "More random": [random_load(seed) for seed in range(400, 408)],
        "Fresh": [random_load(seed) for seed in range(700, 708)],
    }
    for name, loads in sets.items():
        for setting in ((120, 30, None), (120, 30, 300), (120, 30, 60), (300, 90, None), (300, 90, 300)):
            print(f"| {name} | {compare(loads, *setting)}", flush=True)
    print("\n| Load | Scaled by | Most pods | In time | Worker-seconds |\n|---|---|--:|--:|--:|")
    for name, load in LARGE_BURSTS.items():
        for scaling, spec, counts in (
            ("`startWithinSeconds: 120`", spec_for(limit=120), True),
            ("The same, as on SQS", spec_for(limit=120), False),
            ("48 jobs a pod", spec_for(48), True),
        ):
            result = run(spec, load._replace(has_counter=counts))
            most, in_time = max(each.desired for each in result.decisions), result.share_within(120)
            print(f"| {name} | {scaling} | {most} | {in_time:.1%} | {result.worker_seconds:,.0f} |")


if __name__ == "__main__":
    main()
