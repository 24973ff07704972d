"""Load over time: as it was recorded, and beside the pods of a replay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trimtab.tools.simulate import SimulationError

Floats = NDArray[np.float64]
LARGEST_LOAD = 1e18


@dataclass(frozen=True, eq=False)
class Trace:
    """The total load at rising times, in seconds since the epoch. Each value holds until the next, or the `end`."""

    times: Floats
    values: Floats
    end: float

    @classmethod
    def of(cls, times: Sequence[float] | Floats, values: Sequence[float] | Floats) -> Self:
        """The last value holds for the median time between samples."""
        at, load = np.asarray(times, dtype=np.float64), np.asarray(values, dtype=np.float64)
        if len(at) < 2:
            raise SimulationError(f"a trace needs at least 2 samples with a value, and this has {len(at)}")
        if len(at) != len(load) or not np.all(np.diff(at) > 0):
            raise SimulationError("a trace needs one value for each time, and times that rise")
        if not np.all((load >= 0) & (load <= LARGEST_LOAD)):
            raise SimulationError(f"a trace's values must be between 0 and {LARGEST_LOAD:g}")
        return cls(at, load, float(at[-1]) + _usual_step(at))

    @property
    def start(self) -> float:
        return float(self.times[0])

    @cached_property
    def step(self) -> float:
        return _usual_step(self.times) if len(self.times) > 1 else self.end - self.start

    @property
    def total(self) -> float:
        """The load, summed over the seconds."""
        return float(self.values @ np.diff(self.times, append=self.end))

    def at(self, times: Floats) -> Floats:
        return self.values[np.searchsorted(self.times, times, side="right") - 1]

    def until(self, end: float) -> "Trace":
        kept = np.searchsorted(self.times, end)
        return Trace(self.times[:kept], self.values[:kept], min(end, self.end))

    def gaps(self) -> Floats:
        """The lengths of the stretches in which samples are missing."""
        steps = np.diff(self.times)
        return steps[steps > 1.5 * self.step]


def _usual_step(times: Floats) -> float:
    return float(np.quantile(np.diff(times), 0.5, method="lower"))


class ReplayScore(NamedTuple):
    # Starting pods included.
    replica_hours: float
    # The share of all load that was above the ready pods' capacity, from 0 to 1.
    unserved: float
    seconds_short: float
    changes: int


class Burn(NamedTuple):
    """The part of a pod's capacity that goes to warming up, for some seconds after it is ready."""

    load: float
    seconds: float


@dataclass(frozen=True, eq=False)
class Timeline:
    """Stretches in which nothing moves. Stretch i lasts from edges[i] to edges[i + 1], so every sum is exact."""

    edges: Floats
    load: Floats
    replicas: Floats
    ready: Floats
    capacity: Floats
    change_times: Floats
    # With this, load waits in a queue, and is unserved only if it waits for longer.
    start_within: int | None = None

    @classmethod
    def of(
        cls,
        trace: Trace,
        counts: Sequence[float],
        capacity: float,
        start_within: int | None = None,
        burn: Burn | None = None,
    ) -> Self:
        """`counts` has rows of a time, and the replicas and ready pods from then on, laid end to end."""
        times, replicas, ready = np.array(counts, dtype=np.float64).reshape(-1, 3).T
        starts = np.union1d(trace.times, times[times < trace.end])
        if start_within:
            starts = np.union1d(starts, np.arange(trace.start, trace.end, max(start_within / 20, 5)))
        if burn and burn.seconds:
            starts = np.union1d(starts, times[times + burn.seconds < trace.end] + burn.seconds)
        latest = np.searchsorted(times, starts, side="right") - 1
        serving = ready[latest] * capacity
        if burn and burn.seconds:
            joined = np.cumsum(np.maximum(np.diff(ready, prepend=ready[0]), 0))
            warm = np.maximum(np.searchsorted(times + burn.seconds, starts, side="right") - 1, 0)
            serving -= np.minimum(joined[latest] - joined[warm], ready[latest]) * min(burn.load, capacity)
        edges, change_times = np.append(starts, trace.end), times[1:][np.diff(replicas) != 0]
        return cls(
            edges,
            trace.at(starts),
            replicas[latest],
            ready[latest],
            serving,
            change_times,
            start_within,
        )

    @cached_property
    def shortfall(self) -> Floats:
        if self.start_within:
            return np.where(self._is_late(self.start_within), self.load, 0.0)
        # Three pods of 0.7 serve a load of 2.1, though as floats they fall short of it.
        return np.where(self.load > self.capacity * (1 + 1e-12), self.load - self.capacity, 0.0)

    def _is_late(self, limit: int) -> NDArray[np.bool_]:
        """Whether the jobs that arrive in the middle of each stretch are still waiting `limit` seconds later."""
        seconds = np.diff(self.edges)
        arrived, room = (np.append(0.0, np.cumsum(rate * seconds)) for rate in (self.load, self.capacity))
        # Capacity that finds the queue empty is lost.
        started = room + np.minimum.accumulate(arrived - room)
        due = self.edges[:-1] + seconds / 2 + limit
        ahead = (arrived[:-1] + arrived[1:]) / 2
        return np.asarray((np.interp(due, self.edges, started) < ahead * (1 - 1e-9)) & (due <= self.edges[-1]))

    def score(self, after: float = -math.inf, until: float = math.inf) -> ReplayScore:
        seconds = np.diff(np.clip(self.edges, after, until))
        offered = float(np.sum(self.load * seconds))
        return ReplayScore(
            replica_hours=float(np.sum(self.replicas * seconds)) / 3600,
            unserved=float(np.sum(self.shortfall * seconds)) / offered if offered else 0.0,
            seconds_short=float(np.sum(seconds[self.shortfall > 0])),
            changes=int(np.count_nonzero((self.change_times >= after) & (self.change_times < until))),
        )
