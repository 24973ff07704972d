"""Recorded load."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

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
