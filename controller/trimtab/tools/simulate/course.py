"""Load and pods over a whole replay, and what they add up to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from trimtab.tools.simulate.trace import Floats, Trace


class Score(NamedTuple):
    # Starting pods included.
    replica_hours: float
    # The share of all load that was above the ready pods' capacity, from 0 to 1.
    unserved: float
    seconds_short: float
    changes: int


@dataclass(frozen=True, eq=False)
class Course:
    """Stretches in which nothing moves. Stretch i lasts from edges[i] to edges[i + 1], so every sum is exact."""

    edges: Floats
    load: Floats
    replicas: Floats
    ready: Floats
    capacity: Floats
    change_times: Floats

    @classmethod
    def of(cls, trace: Trace, counts: Sequence[float], capacity: float) -> Self:
        """`counts` has rows of a time, and the replicas and ready pods from then on, laid end to end."""
        times, replicas, ready = np.array(counts, dtype=np.float64).reshape(-1, 3).T
        starts = np.union1d(trace.times, times[times < trace.end])
        latest = np.searchsorted(times, starts, side="right") - 1
        edges, change_times = np.append(starts, trace.end), times[1:][np.diff(replicas) != 0]
        return cls(edges, trace.at(starts), replicas[latest], ready[latest], ready[latest] * capacity, change_times)

    @cached_property
    def shortfall(self) -> Floats:
        # Three pods of 0.7 serve a load of 2.1, though as floats they fall short of it.
        return np.where(self.load > self.capacity * (1 + 1e-12), self.load - self.capacity, 0.0)

    def score(self, after: float = -math.inf, until: float = math.inf) -> Score:
        seconds = np.diff(np.clip(self.edges, after, until))
        offered = float(np.sum(self.load * seconds))
        return Score(
            replica_hours=float(np.sum(self.replicas * seconds)) / 3600,
            unserved=float(np.sum(self.shortfall * seconds)) / offered if offered else 0.0,
            seconds_short=float(np.sum(seconds[self.shortfall > 0])),
            changes=int(np.count_nonzero((self.change_times >= after) & (self.change_times < until))),
        )
