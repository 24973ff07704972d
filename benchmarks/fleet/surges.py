"""Doubles the load of a tenth of the fleet, and judges the Scale writes that follow."""

import math
import random
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from benchmarks.fleet.cluster import Loads
from benchmarks.fleet.plan import Plan
from benchmarks.fleet.samples import SCRAPE_INTERVAL
from benchmarks.fleet.scale_watch import Write
from benchmarks.fleet.workloads import REPLICAS, Workload

MOST_SURGES = 10


def tenths(workloads: Sequence[Workload], chance: random.Random, most: int | None = None) -> list[list[Workload]]:
    shuffled = chance.sample(workloads, len(workloads))
    return [shuffled[index::MOST_SURGES][:most] for index in range(MOST_SURGES)]


def surge(loads: Loads, workloads: Iterable[Workload], plan: Plan, chance: random.Random) -> dict[str, float]:
    """Return, by name, the moment from which each workload's doubled load is served. One at zero gets the same."""
    moments, now = {}, time.monotonic() + loads.notice
    if plan.surge_at_renewal:
        now = math.ceil(now / SCRAPE_INTERVAL) * SCRAPE_INTERVAL
    for workload in workloads:
        moments[workload.name] = now + (chance.uniform(0, SCRAPE_INTERVAL) if plan.surge_spread else 0)
        loads.set_load(workload, 2, moments[workload.name])
    return moments


@dataclass(frozen=True)
class Reactions:
    surged: int
    # Sorted, and without the workloads that did not react in time.
    seconds: list[float]
    wrong_writes: list[str]

    @classmethod
    def judge(
        cls, surged_at: Mapping[str, float], writes: Iterable[Write], timeout: float, replicas: int = REPLICAS
    ) -> Self:
        """A write is right if it follows its workload's surge and moves up toward twice the replicas."""
        first: dict[str, float] = {}
        wrong = []
        for write in writes:
            delay = write.time - surged_at.get(write.workload, math.inf)
            if delay >= 0 and write.before < write.after <= 2 * replicas:
                first.setdefault(write.workload, delay)
            else:
                wrong.append(f"{write.workload} from {write.before} to {write.after}")
        return cls(len(surged_at), sorted(delay for delay in first.values() if delay <= timeout), wrong)

    @property
    def missing(self) -> int:
        return self.surged - len(self.seconds)

    def percentile(self, percent: int) -> float | None:
        """By nearest rank among all that surged. None if that one did not react in time."""
        rank = math.ceil(self.surged * percent / 100)
        return self.seconds[rank - 1] if 0 < rank <= len(self.seconds) else None
