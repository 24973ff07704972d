"""One case run by each autoscaler, and the figures that compare them."""

import random
from collections.abc import Sequence
from functools import cache
from statistics import fmean, geometric_mean
from typing import NamedTuple

import numpy as np

from benchmarks.simulated_loop.cases import REQUEST_MILLICORES, Case, Outcome, outcome_of
from benchmarks.simulated_loop.hpa import PERIOD, Hpa
from trimtab.tools.simulate.replay import replay
from trimtab.tools.simulate.trace import Timeline

START = 1_800_000_000.0
# Whether an HPA looks just before a new sample or just after is luck, so its figures are the mean of several phases.
HPA_PHASES = 3
# Added to both shares of unserved load, so that a ratio of next to nothing and nothing is neither a win nor a loss.
NEGLIGIBLE = 0.001


def hpa_course(case: Case, phase: float) -> Timeline:
    world, hpa = case.world(START), Hpa(case.spec, REQUEST_MILLICORES)
    for now in np.arange(START + phase, START + case.seconds, PERIOD).tolist():
        world.advance(now)
        desired = hpa.cycle(world.replicas, world.pods, world.reading, now)
        if desired != world.replicas:
            world.scale(desired)
    world.advance(START + case.seconds)
    return world.timeline()


@cache
def hpa_timelines(case: Case) -> list[Timeline]:
    first = random.Random(f"phase {case.seed}").random()
    return [hpa_course(case, (first + index) * PERIOD / HPA_PHASES) for index in range(HPA_PHASES)]


def trimtab_course(case: Case, forecast: bool = False) -> Timeline:
    spec = case.autoscaler(forecast={}) if forecast else case.autoscaler()
    return replay(spec, case.trace(START), case.workload).timeline


class Result(NamedTuple):
    case: Case
    hpa: Outcome
    trimtab: Outcome

    @property
    def unserved(self) -> float:
        return (self.trimtab.unserved + NEGLIGIBLE) / (self.hpa.unserved + NEGLIGIBLE)

    @property
    def cost(self) -> float:
        return self.trimtab.replica_seconds / self.hpa.replica_seconds

    @property
    def is_contested(self) -> bool:
        """Whether either left load unserved."""
        return bool(self.trimtab.unserved or self.hpa.unserved)


def run(case: Case, forecast: bool = False) -> Result:
    theirs = [outcome_of(case, timeline) for timeline in hpa_timelines(case)]
    mean = Outcome(*map(fmean, zip(*theirs, strict=True)))
    return Result(case, mean, outcome_of(case, trimtab_course(case, forecast)))


class Summary(NamedTuple):
    """Ratios are Trimtab's over the HPA's, and means are geometric."""

    cases: int
    # The mean is over the cases in which either left load unserved.
    unserved: float
    worst_unserved: float
    cost: float
    worst_cost: float
    hpa_overshoot: float
    overshoot: float

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Summary":
        return cls(
            len(results),
            geometric_mean([each.unserved for each in results if each.is_contested] or [1.0]),
            max(each.unserved for each in results),
            geometric_mean(each.cost for each in results),
            max(each.cost for each in results),
            geometric_mean(each.hpa.overshoot for each in results),
            geometric_mean(each.trimtab.overshoot for each in results),
        )
