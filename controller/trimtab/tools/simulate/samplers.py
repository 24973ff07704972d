"""How metrics-server and Prometheus turn counters into samples."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

# A counter's value at one of the sampler's readings.
Counter = Callable[["Totals"], float]

# metrics-server takes a container this old, and no younger, as having started with a counter of 0.
_YOUNGEST_CONTAINER = 10.0
_SCRAPE_INTERVAL = 15.0


class Totals(NamedTuple):
    """The workload's counters at one time. Each is a sum over the seconds since the replay began."""

    time: float
    # The load on a pod that has been ready throughout.
    per_ready_pod: float
    load: float
    # The load, weighted by the latency that it met.
    waiting: float


class Rate(NamedTuple):
    per_second: float
    # When the span that it covers ends, and its length.
    time: float
    window: float


class MetricsServer:
    """Renews every sample at one instant, as the rise of a counter between its last two readings."""

    def __init__(self, window: float, counter_age: float) -> None:
        self.interval = self.window = window
        # From a reading of the counters until it is served.
        self.delay = min(counter_age, window / 2)
        self.readings: deque[Totals] = deque(maxlen=2)

    def rate(self, counter: Counter, born_at: float) -> Rate | None:
        before, last = self.readings
        age = last.time - born_at
        if born_at < before.time:
            return Rate((counter(last) - counter(before)) / self.window, last.time, self.window)
        return Rate(counter(last) / age, last.time, age) if age >= _YOUNGEST_CONTAINER else None


class Prometheus:
    """rate() over a window, as it reads midway between two scrapes."""

    delay = 0.0

    def __init__(self, window: float) -> None:
        self.window = window
        scrapes = max(round(window / _SCRAPE_INTERVAL), 3)
        self.interval = window / scrapes
        self.readings: deque[Totals] = deque(maxlen=scrapes)

    def rate(self, counter: Counter, born_at: float) -> Rate | None:
        first, last = self.readings[0], self.readings[-1]
        is_new = first.time < born_at
        if is_new:
            first = next((each for each in self.readings if each.time >= born_at), last)
        span, rise = last.time - first.time, counter(last) - counter(first)
        if not span:
            return None
        if not is_new or not rise:
            return Rate(rise / span, last.time, self.window)
        # A series that began within the window is spread over all of it, so a new pod reads low. It is taken to have
        # begun half a scrape before its first point, or when it would have been 0 if that is later.
        before = min(self.interval / 2, span * counter(first) / rise)
        return Rate(rise / span * (before + span + self.interval / 2) / self.window, last.time, self.window)
