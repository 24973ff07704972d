"""A framework's queue under steady load: the count follows the jobs that it usually has, and not each chance peak.

With 2 short jobs running on average, some reading in every window finds 4. They end before a new pod could start.
"""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_KEPT_SECONDS, _LEAST_SECONDS, _LEAST_SPACING = 120, 30, 2
# A value that has fallen this often in so many seconds shows that jobs keep ending.
_LEAST_FALLS, _FALLS_WITHIN = 2, 60
# Chance explains this many standard deviations, but no line of jobs that grows, or lasts for the HPA's period.
_CHANCE, _LASTING_SECONDS = 2, 15
_PLANNED_USE = 0.9


class PastValue(NamedTuple):
    time: float
    jobs: float
    waiting: float


def stuck_jobs(prefetched: Sequence[int]) -> float:
    """A prefetched job waits for its own worker. The more workers have none, the less it shows a lack of pods."""
    return sum(prefetched) * min(2 * prefetched.count(0) / len(prefetched), 1) if prefetched else 0


def with_value(past: tuple[PastValue, ...], value: PastValue) -> tuple[PastValue, ...]:
    kept = [each for each in past if 0 < value.time - each.time <= _KEPT_SECONDS]
    if len(kept) > 1 and kept[-1].time - kept[-2].time < _LEAST_SPACING:
        kept.pop()
    return (*kept, value)


def usual_jobs(past: Sequence[PastValue]) -> float | None:
    """The jobs to have room for, once the load has been seen to come and go."""
    now, jobs, waiting = past[-1]
    falls = sum(later.jobs < earlier.jobs for earlier, later in pairwise(past) if now - earlier.time <= _FALLS_WITHIN)
    if falls < _LEAST_FALLS or now - past[0].time < _LEAST_SECONDS:
        return None
    # Readings come a little early or late.
    has_lasted = all(each.waiting for each in past if now - each.time < _LASTING_SECONDS + 1)
    if has_lasted or waiting > past[-2].waiting > 0:
        return jobs
    mean = statistics.fmean(each.jobs for each in past)
    # Only short jobs come and go between readings. Their count's variance is at most its mean.
    variance = statistics.fmean((later.jobs - earlier.jobs) ** 2 / 2 for earlier, later in pairwise(past[:-1]))
    swing = math.sqrt(min(variance, mean))
    # The mean swings too, and the scale-down window holds pods for its highest value.
    typical = mean - swing / math.sqrt(len(past)) / 2
    return max(mean, typical / _PLANNED_USE, jobs - _CHANCE * swing)
