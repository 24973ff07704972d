"""The last few minutes of a metric's demand, and whether it is rising."""

import math
from bisect import bisect_right
from operator import attrgetter
from typing import NamedTuple

from trimtab.decide.forecast.level import Level

_KEPT_SECONDS = 600
# A rise is steady when it shows in two stretches in a row, of one of these lengths in seconds. A step shows in one.
_STRETCHES = (15, 30, 60, 120)
# In each stretch, demand must rise by this share plus this multiple of the share by which it falls in a usual minute.
_LEAST_RISE = 0.025
_TIMES_THE_UNREST = 6.0
_UNREST_MEMORY = 1800
# One great fall is not unrest.
_MOST_UNREST = 0.3
# The share by which the present must differ from what a long window shows, before that is taken for more than noise.
_LEAST_JUMP = 0.2
_time_of = attrgetter("time")


class Rise(NamedTuple):
    per_second: float
    # For how long it has been seen.
    seconds: float


class RecentLevels:
    def __init__(self) -> None:
        self._levels: list[Level] = []
        self._unrest = self._watched = 0.0

    @property
    def lowest(self) -> float:
        return min(level.total for level in self._levels)

    def note(self, level: Level) -> None:
        """The same sample again changes nothing."""
        levels = self._levels
        if levels and abs(level.time - levels[-1].time) > _KEPT_SECONDS / 2 + level.window:
            levels.clear()
        if levels and level.time < levels[-1].time + 2:
            return
        if levels:
            before, elapsed = self._before(level, 60) or levels[0], level.time - levels[-1].time
            fall = min(max(1 - level.total / before.total, 0), _MOST_UNREST) if before.total else 0
            self._watched = min(self._watched + elapsed, max(_UNREST_MEMORY, elapsed))
            self._unrest += (fall - self._unrest) * elapsed / self._watched
        levels.append(level)
        del levels[: max(bisect_right(levels, level.time - _KEPT_SECONDS, key=_time_of) - 1, 0)]

    def steady_rises(self, is_overloaded: bool) -> list[Rise]:
        rises, last = [], self._levels[-1]
        for stretch in _STRETCHES:
            middle = self._before(last, stretch)
            if middle and (later := self._slope(middle, last, is_overloaded)):
                first = self._before(middle, stretch)
                if first and (earlier := self._slope(first, middle, is_overloaded)):
                    rises.append(Rise(min(earlier, later), last.time - first.time))
        return rises

    def present(self) -> float:
        """The demand at the end of the last sample's window, where that is clearly above the window's mean."""
        last = self._levels[-1]
        if len(self._levels) < 2 or not last.window or not last.same_pods:
            return last.total
        previous = self._levels[-2]
        if last.time - previous.time > last.window / 2:
            # Windows that follow one another. The rise came at some time within the last, so it shows only in part.
            base, jump = previous.total, last.total - previous.total
            is_clear = last.window >= 30 and not previous.is_at_limit and jump > self._least(_LEAST_JUMP, base)
            return last.total + jump / 2 if is_clear and last.pods <= previous.pods else last.total
        # A sliding window. Its mean moves by the difference between what enters it and what leaves it.
        earlier = self._before(last, min(last.window / 3, 30))
        if earlier is None or last.pods > earlier.pods:
            return last.total
        base = min(level.total for level in self._levels if level.time >= last.time - last.window)
        jump = last.window * (last.total - earlier.total) / (last.time - earlier.time)
        return max(base + jump, last.total) if jump > self._least(_LEAST_JUMP, base) else last.total

    def _before(self, level: Level, seconds: float) -> Level | None:
        # Decisions come a little early or late.
        index = bisect_right(self._levels, level.time - seconds + 1, key=_time_of) - 1
        return self._levels[index] if index >= 0 else None

    def _slope(self, start: Level, end: Level, is_overloaded: bool) -> float:
        rise = end.total - start.total
        if end.pods > start.pods > 0 and not is_overloaded:
            # What added pods use while idle must not pass for demand, or the forecast would feed on its own replicas.
            rise = end.total - start.total * end.pods / start.pods
        is_real = not start.is_at_limit and rise > self._least(_LEAST_RISE, start.total)
        return rise / (end.time - start.time) if is_real else 0.0

    def _least(self, share: float, total: float) -> float:
        return (share + _TIMES_THE_UNREST * self._unrest) * total if total else math.inf
