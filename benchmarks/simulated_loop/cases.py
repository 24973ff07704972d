"""Loads, pods and metrics to put an autoscaler to. The live benchmark runs the same cases."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.tools.simulate.trace import Floats, Timeline, Trace
from trimtab.tools.simulate.workload import Sampling, SimulatedCrash, Workload, replayed_metric
from trimtab.tools.simulate.world import World

Shape = Literal["spike", "ramp", "second wave", "fall"]
# "cpu" is metrics-server's, and "adapter cpu" is a rate() that prometheus-adapter serves in its place.
MetricKind = Literal["cpu", "adapter cpu", "pod rate", "total rate", "latency"]
WINDOWS = (15, 60, 300)

# Loads are requests a second. At this many, a pod uses the CPU that it requests.
REQUEST = 100.0
REQUEST_MILLICORES = 1000
IDLE_LATENCY = 0.1
_STEP = 5.0
# The seconds over which noise forgets itself.
_NOISE_MEMORY = 30.0


@dataclass(frozen=True)
class Case:
    shape: Shape = "spike"
    metric: MetricKind = "cpu"
    window: int = 60
    startup: float = 50
    # The CPU of a starting pod, and the most that a pod can serve, as multiples of its request.
    warmup: float = 0.0
    limit: float = 1.0
    # Whether that is a CPU limit. Otherwise an overloaded pod's CPU shows the whole load.
    throttled: bool = True
    # Percent of the request. Other metrics get the target that stands for the same load on a pod.
    target: int = 50
    # The pods that the load needs on target, at its lowest and highest.
    base: float = 2
    peak: float = 20
    # When the load first moves, how long a ramp or a fall takes, and how long a level lasts.
    onset: float = 30
    rise_seconds: float = 300
    hold_seconds: float = 600
    # The lull between two waves.
    lull_seconds: float = 120
    seconds: float = 600
    # The load's standard deviation, as a share of it.
    noise: float = 0.0
    crash: SimulatedCrash | None = None
    states_window: bool = False
    # When samples are renewed, in seconds from the start. Default: by the seed.
    first_renewal: float | None = None
    seed: int = 0

    def __str__(self) -> str:
        extras = {
            "warm-up": self.warmup,
            "no CPU limit": not self.throttled,
            f"limit {self.limit:g}x": self.limit != 1,
            f"noise {self.noise:.0%}": self.noise,
            "window stated": self.states_window,
            f"{self.crash.share if self.crash else 0:.0%} crash": self.crash,
        }
        what = f"{self.shape} {self.base:.0f}-{self.peak:.0f}, {self.metric} at {self.target}% over {self.window} s"
        return ", ".join([what, f"start-up {self.startup:.0f} s", *filter(extras.get, extras)])

    @property
    def load_on_target(self) -> float:
        return REQUEST * self.target / 100

    @property
    def initial(self) -> int:
        return math.ceil(self.peak if self.shape == "fall" else self.base)

    @property
    def spec(self) -> dict[str, Any]:
        """An HPA's spec, less its target. The maximum is far enough off to let an overshoot show."""
        average = {"type": "AverageValue", "averageValue": f"{self.load_on_target:g}"}
        utilization = {"type": "Utilization", "averageUtilization": self.target}
        milliseconds = round(1000 * IDLE_LATENCY / (1 - self.target / 100 / self.limit))
        value = {"type": "Value", "value": f"{milliseconds}m"}
        metric = {
            "pod rate": {"type": "Pods", "pods": {"metric": {"name": "requests"}, "target": average}},
            "total rate": {"type": "External", "external": {"metric": {"name": "requests"}, "target": average}},
            "latency": {"type": "External", "external": {"metric": {"name": "latency"}, "target": value}},
        }.get(self.metric, {"type": "Resource", "resource": {"name": "cpu", "target": utilization}})
        return {"minReplicas": 1, "maxReplicas": 4 * math.ceil(self.peak), "metrics": [metric]}

    def autoscaler(self, **fields: object) -> AutoscalerSpec:
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
        return AutoscalerSpec.model_validate({"scaleTargetRef": target} | self.spec | fields)

    @cached_property
    def workload(self) -> Workload:
        chance = random.Random(self.seed)
        phase, counter_age = chance.uniform(0, self.window), chance.uniform(0, 12)
        sampling = Sampling(
            self.window,
            "metrics-server" if self.metric == "cpu" else "prometheus",
            self.states_window,
            phase if self.first_renewal is None else self.first_renewal,
            counter_age,
        )
        capacity, warmup = self.limit * REQUEST, self.warmup * REQUEST
        return Workload(
            capacity, self.startup, REQUEST, self.initial, warmup, IDLE_LATENCY, sampling, self.crash, self.throttled
        )

    def trace(self, start: float) -> Trace:
        times, needed = self._needed
        return Trace(start + times, needed * self.load_on_target, start + self.seconds)

    def world(self, start: float, names: Sequence[str] = ()) -> World:
        block = replayed_metric(self.autoscaler())
        return World(block, self.trace(start), self.workload, self.initial, names, REQUEST_MILLICORES)

    @cached_property
    def _needed(self) -> tuple[Floats, Floats]:
        """The pods that the load needs on target, from each time on."""
        base, peak, rise, hold = self.base, self.peak, self.rise_seconds, self.hold_seconds
        first_wave = math.sqrt(base * peak)
        # Each leg is its length in seconds, and the level at its end.
        legs = {
            "spike": [(0, peak), (hold, peak), (0, base)],
            "ramp": [(rise, peak), (hold, peak), (0, base)],
            "second wave": [
                *[(0, first_wave), (hold / 2, first_wave), (0, base), (self.lull_seconds, base)],
                *[(0, peak), (hold, peak), (0, base)],
            ],
            "fall": [(rise, base)],
        }[self.shape]
        corners = self.onset + np.cumsum([0, *(seconds + 1e-6 for seconds, _ in legs)])
        levels = [peak if self.shape == "fall" else base, *(level for _, level in legs)]
        times = np.union1d(0, np.arange(self.onset % _STEP, self.seconds, _STEP))
        chance, kept = random.Random(f"noise {self.seed}"), math.exp(-_STEP / _NOISE_MEMORY)
        noise = [0.0]
        for _ in times[1:]:
            noise.append(kept * noise[-1] + chance.gauss(0, self.noise * math.sqrt(1 - kept**2)))
        return times, np.interp(times + 1e-3, corners, levels) * np.exp(noise)


# Two loads that were also run beside the real HPA and metrics-server. Discounting new pods twice loses both.
REPORTED = (
    Case("spike", startup=50, peak=20, throttled=False),
    Case("ramp", startup=40, peak=45, rise_seconds=300, throttled=False),
)


def seeded_case(seed: int) -> Case:
    """Every 60 seeds in a row have each shape, metric and window together once. The rest is left to chance."""
    chance = random.Random(f"case {seed}")
    shape, metric, window = get_args(Shape)[seed % 4], get_args(MetricKind)[seed % 5], WINDOWS[seed % 3]
    base = chance.uniform(2, 8)
    onset, rise, hold, lull = (chance.uniform(*span) for span in ((60, 180), (120, 600), (240, 720), (60, 480)))
    moving = {"spike": hold, "ramp": rise + hold, "second wave": 1.5 * hold + lull, "fall": rise}[shape]
    crash = SimulatedCrash(
        onset + chance.uniform(0, moving), chance.uniform(60, 420), chance.choice((0.25, 0.5, 0.75, 1.0))
    )
    return Case(
        shape,
        metric,
        window,
        startup=chance.uniform(20, 180),
        warmup=chance.choice((0.0, 1.0)) if "cpu" in metric else 0.0,
        limit=chance.choice((1.0, 1.0, 2.0)),
        target=chance.choice((50, 50, 70)),
        base=base,
        peak=min(base * 2.5 * 6 ** chance.random(), 60),
        onset=onset,
        rise_seconds=rise,
        hold_seconds=hold,
        lull_seconds=lull,
        # Long enough for the way down to count: the sample window, the scale-down window, and two minutes.
        seconds=onset + moving + window + 420,
        noise=chance.choice((0.0, 0.03, 0.1)),
        crash=crash if chance.random() < 0.15 else None,
        states_window=chance.random() < 0.33 and "cpu" not in metric,
        throttled=chance.random() < 0.6 or "cpu" not in metric,
        seed=seed,
    )


class Outcome(NamedTuple):
    # The share of all load that was above the ready pods' capacity.
    unserved: float
    replica_seconds: float
    # The highest count, over the most that the load ever needed on target.
    overshoot: float


def score(case: Case, world: World) -> Outcome:
    return outcome_of(case, world.timeline())


def outcome_of(case: Case, timeline: Timeline) -> Outcome:
    total, needed = timeline.score(), math.ceil(round(timeline.load.max() / case.load_on_target, 6))
    return Outcome(total.unserved, total.replica_hours * 3600, float(timeline.replicas.max()) / needed)
