"""One metric's demand, minute by minute. Minutes count from the epoch, and amounts are milli-units."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Codes = NDArray[np.uint16]

HOUR, DAY, WEEK = 60, 24 * 60, 7 * 24 * 60
# Three earlier weeks, so that one odd week is outvoted.
KEPT_MINUTES = 3 * WEEK + DAY
# An amount takes 16 bits on a logarithmic scale, which is exact to 0.04%. Code 0 is a minute without a reading.
_CODES_PER_E = 1400
_LARGEST_CODE = 2**16 - 1
_AMOUNTS = np.concatenate(([np.nan], np.expm1(np.arange(_LARGEST_CODE) / _CODES_PER_E)))


def encode(amount: float) -> int:
    return min(1 + round(math.log1p(amount) * _CODES_PER_E), _LARGEST_CODE)


def decode(codes: Codes) -> Floats:
    """NaN where there was no reading."""
    return _AMOUNTS.take(codes)


class Snapshot(NamedTuple):
    first: int
    codes: Codes

    @classmethod
    def of(cls, first: int, amounts: Floats) -> "Snapshot":
        """From one amount per minute, or NaN."""
        codes = np.minimum(1 + np.rint(np.log1p(amounts) * _CODES_PER_E), _LARGEST_CODE)
        return cls(first, np.nan_to_num(codes).astype(np.uint16))

    @property
    def end(self) -> int:
        return self.first + len(self.codes)


class DemandSeries:
    """A ring that holds the latest `KEPT_MINUTES`."""

    __slots__ = ("_ring", "end")

    def __init__(self) -> None:
        self._ring: Codes = np.zeros(KEPT_MINUTES, np.uint16)
        # The minute after the latest one.
        self.end = 0

    @property
    def latest(self) -> int:
        return int(self._ring[(self.end - 1) % KEPT_MINUTES])

    def put(self, minute: int, code: int) -> None:
        """Make this the latest minute. If the clock was set back, what lay after it is dropped."""
        if minute != self.end:
            low, high = sorted((minute, self.end))
            self._ring.put(np.arange(low, min(high, low + KEPT_MINUTES)) % KEPT_MINUTES, 0)
        self._ring[minute % KEPT_MINUTES] = code
        self.end = minute + 1

    def between(self, first: int, end: int) -> Codes:
        """A copy of the minutes from `first` up to `end`."""
        start = first % KEPT_MINUTES
        codes = self._ring.take(np.arange(start, start + end - first), mode="wrap")
        codes[max(self.end - first, 0) :] = 0
        codes[: max(self.end - KEPT_MINUTES - first, 0)] = 0
        return codes

    def snapshot(self, now: int, since: int = 0) -> Snapshot:
        """A copy, from the first reading at or after `since` to the minute `now`."""
        first = now + 1 - KEPT_MINUTES
        codes = np.trim_zeros(self.between(min(max(first, since), now + 1), now + 1), "f")
        return Snapshot(now + 1 - len(codes), codes)

    def fill(self, past: Snapshot, now: int) -> int:
        """Take from `past` the minutes up to `now` that have no reading here, and count the readings gained."""
        end = min(past.end, now + 1)
        if end <= past.first:
            return 0
        if end > self.end:
            self.put(end - 1, 0)
        minutes = np.arange(max(past.first, self.end - KEPT_MINUTES), end)
        minutes = minutes[self._ring[minutes % KEPT_MINUTES] == 0]
        self._ring[minutes % KEPT_MINUTES] = gained = past.codes[minutes - past.first]
        return int(np.count_nonzero(gained))


def bridged(demand: Floats, longest: int | None = None) -> Floats:
    """Each gap takes the reading that ends it, so that a gap looks like calm and not like a jump."""
    missing = np.isnan(demand)
    if not missing.any():
        return demand
    positions = np.arange(len(demand))
    following = np.minimum.accumulate(np.where(missing, len(demand) - 1, positions)[::-1])[::-1]
    return demand[following if longest is None else np.where(following - positions < longest, following, positions)]
