"""Learns when metrics-server renews its samples, so that decisions can come just after that.

metrics-server scrapes all kubelets once in each `--metric-resolution`, and swaps in the new samples when the slowest
has answered. Their timestamps are the kubelets', and do not tell that moment. A client only sees that the samples
changed between two of its fetches. Laid over one another, an interval apart, these spans close in on the moment, and
a few extra fetches (probes) split what is left. `RhythmWatch` makes the fetches, and `Rhythm` does the arithmetic.
"""

import asyncio
import math
import statistics
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from trimtab.runtime.cadence import Renewals
from trimtab.sources.metrics_apis.fetch_plan import PodSelection

# So probes add at most a quarter to the requests that are made anyway.
_PROBES_PER_REQUEST = 0.25
_MOST_PROBES_SAVED = 12
# That of metrics-server's manifests, its built-in one, and the most common choice of those who change it.
_USUAL_INTERVALS = (15, 60, 30)
_SHORTEST_INTERVAL = 10
_REMEMBERED_RENEWALS = 12
_SURE_AFTER_RENEWALS = 6
# In seconds. Over a shorter time, a few random changes can look regular.
_SHORTEST_EVIDENCE = 60
# In seconds: how closely the moment is sought, and how far a slow or quick scrape may move it and still keep time.
_PRECISION = 0.3
_JITTER = 1.0
# By pod. Kubernetes writes every time in UTC and in whole seconds, so that the text sorts as the time does.
Timestamps = Mapping[str, str]
# In seconds. If the reference workload goes this long without a fetch, another takes its place.
_REFERENCE_OVERDUE = 8.0


class RhythmWatch:
    """Times are the event loop's. `probe` fetches one workload's samples, and returns none if that fails."""

    def __init__(self, probe: Callable[[PodSelection], Awaitable[Timestamps]]) -> None:
        self._probe, self._rhythm = probe, Rhythm()
        # The workload whose samples stand for all, and the last one whose probe came back empty.
        self._reference: PodSelection | None = None
        self._unsampled: PodSelection | None = None
        self._reference_fetched_at = self._sent = 0.0
        self._timestamps: Timestamps = {}
        self._timer: asyncio.TimerHandle | None = None
        self._probing: asyncio.Task[None] | None = None

    @property
    def renewals(self) -> Renewals | None:
        return self._rhythm.renewals

    def note(self, selections: Sequence[PodSelection], sent: float, timestamps: Callable[[str], Timestamps]) -> None:
        """Call with each reply to an ordinary request. `timestamps` gives those that it holds for a namespace."""
        self._rhythm.count_request()
        reference = next((selection for selection in selections if _same_pods(selection, self._reference)), None)
        if reference is None and (self._reference is None or sent - self._reference_fetched_at > _REFERENCE_OVERDUE):
            # Few pods make a cheap probe, but one alone sometimes keeps its timestamp through a renewal.
            reference = min(
                selections,
                key=lambda selection: (_same_pods(selection, self._unsampled), selection.pods < 2, selection.pods),
            )
        if reference:
            self._reference, self._reference_fetched_at = reference, sent
            self._compare(sent, timestamps(reference.namespace))
            self._plan_probe()

    def close(self) -> None:
        for pending in (self._timer, self._probing):
            if pending:
                pending.cancel()

    def _compare(self, sent: float, timestamps: Timestamps) -> None:
        if sent < self._sent or not timestamps:
            return
        pairs = [(self._timestamps[pod], taken) for pod, taken in timestamps.items() if pod in self._timestamps]
        self._sent, self._timestamps = sent, timestamps
        if any(new < old for old, new in pairs):
            # Another replica has answered, with a rhythm of its own. While they take turns, there is none to learn.
            self._rhythm = Rhythm()
        self._rhythm.observe(sent, asyncio.get_running_loop().time(), changed=any(new > old for old, new in pairs))

    def _plan_probe(self) -> None:
        loop = asyncio.get_running_loop()
        if self._timer:
            self._timer.cancel()
        if not self._probing and (at := self._rhythm.next_probe(loop.time())) is not None:
            self._timer = loop.call_at(at, self._start_probe)

    def _start_probe(self) -> None:
        if self._reference:
            self._rhythm.count_probe()
            self._probing = asyncio.create_task(self._run_probe(self._reference))

    async def _run_probe(self, reference: PodSelection) -> None:
        sent = asyncio.get_running_loop().time()
        try:
            timestamps = await self._probe(reference)
        finally:
            self._probing = None
        if timestamps:
            self._compare(sent, timestamps)
            self._plan_probe()
        else:
            self._reference, self._unsampled = None, reference


def _same_pods(selection: PodSelection, other: PodSelection | None) -> bool:
    return other is not None and (selection.namespace, selection.selector) == (other.namespace, other.selector)


class _Span(NamedTuple):
    """A renewal came later than `after`, and no later than `by`."""

    after: float
    by: float

    @property
    def width(self) -> float:
        return self.by - self.after

    @property
    def middle(self) -> float:
        return (self.after + self.by) / 2

    def places(self, interval: int) -> bool:
        """Whether it is short enough to say where in the interval renewals come."""
        return self.width < interval - _PRECISION / 2

    def shifted(self, seconds: float) -> "_Span":
        return _Span(self.after + seconds, self.by + seconds)


class _Fit(NamedTuple):
    interval: int
    beat: float
    # Oldest first: the spans that keep this time and are short enough to place it, moved onto one renewal.
    spans: list[_Span]
    # Renewals that came off the beat, and beats that had no renewal.
    misfits: int
    # How many of the latest renewals in a row came off the beat.
    latest_off_beat: int


class Rhythm:
    def __init__(self) -> None:
        # None while no rhythm is known.
        self.renewals: Renewals | None = None
        self._spans: deque[_Span] = deque(maxlen=_REMEMBERED_RENEWALS)
        self._fit: _Fit | None = None
        self._fetched_at = -math.inf
        self._probes_saved = 0.0

    def count_request(self) -> None:
        self._probes_saved = min(self._probes_saved + _PROBES_PER_REQUEST, _MOST_PROBES_SAVED)

    def count_probe(self) -> None:
        self._probes_saved -= 1

    def observe(self, sent: float, received: float, *, changed: bool) -> None:
        """Take in a fetch, and whether its samples were newer than those of the fetch before it."""
        if changed and self._fetched_at > -math.inf:
            self._add(_Span(self._fetched_at, received))
        self._fetched_at = sent
        if known := self._fit:
            again = _fit(self._spans, sent, known.interval, known.beat)
            if not changed and again.misfits == known.misfits:
                return
            # One slow scrape is off the beat too. Two mean that metrics-server has restarted, or another one answers.
            broken = again.latest_off_beat >= 2 or again.misfits > _most_misfits(self._spans)
            if broken and len(known.spans) >= _SURE_AFTER_RENEWALS:
                while len(self._spans) > again.latest_off_beat:
                    self._spans.popleft()
        if known or changed:
            self._fit = _best_fit(self._spans, sent)
            self.renewals = self._fit and _renewals(self._fit)

    def next_probe(self, now: float) -> float | None:
        """When an extra fetch would tell the most. Ask again after each observation."""
        if self._fit is None or self._probes_saved < 1:
            return None
        interval, renewed = self._fit.interval, self._spans[-1].by
        sought = _recent_overlap(self._fit.spans) if self._fit.spans else _Span(renewed, renewed + interval)
        # The first beat that has not yet had its renewal, and whose last useful moment is still to come.
        earliest = max(now, self._fetched_at + _PRECISION / 2, renewed + 2 * _JITTER)
        sought = sought.shifted(math.ceil((earliest + _PRECISION - sought.by) / interval) * interval)
        start = max(sought.after, self._fetched_at)
        step = max((sought.by - start) / (int(self._probes_saved) + 1), _PRECISION)
        # Once the moment is known, a probe just before it shows whether it has moved earlier.
        return max(min(start + step, sought.by - _PRECISION), earliest)

    def _add(self, span: _Span) -> None:
        # Fetches that are a whole interval apart place nothing, and must not crowd out the spans that do.
        if self._fit and not (span.places(self._fit.interval) or self._spans[-1].places(self._fit.interval)):
            span = _Span(self._spans.pop().after, span.by)
        self._spans.append(span)


def _renewals(fit: _Fit) -> Renewals | None:
    if len(fit.spans) < max(2, _SHORTEST_EVIDENCE / fit.interval):
        return None
    too_early, renewed = max(span.after for span in fit.spans), min(span.by for span in fit.spans)
    if renewed - too_early > _JITTER - _PRECISION:
        return None
    # Scrapes vary, so aim behind the slowest: a fetch that is a little early loses a whole period.
    return Renewals(max(renewed, too_early) + _PRECISION, fit.interval)


def _recent_overlap(spans: Sequence[_Span]) -> _Span:
    """What the latest spans have in common, as far back as they have anything in common."""
    overlap = spans[-1]
    for span in reversed(spans):
        narrower = _Span(max(overlap.after, span.after), min(overlap.by, span.by))
        if narrower.width <= 0:
            break
        overlap = narrower
    return overlap


def _best_fit(spans: Sequence[_Span], until: float) -> _Fit | None:
    """The first of the fits with the fewest misfits, unless even that has too many."""
    best, most_misfits = None, _most_misfits(spans)
    for interval in _likely_intervals(spans):
        for span in islice(reversed(spans), 4):
            for beat in (span.middle, span.by, span.after):
                fit = _fit(spans, until, interval, beat)
                if fit.misfits == 0:
                    return fit
                if fit.misfits <= most_misfits:
                    best, most_misfits = fit, fit.misfits - 1
    return best


def _most_misfits(spans: Sequence[_Span]) -> int:
    return max(len(spans) - 2, 0) // 3


def _likely_intervals(spans: Sequence[_Span]) -> Iterator[int]:
    """Whole seconds, the roundest first."""
    yield from _USUAL_INTERVALS
    if len(spans) > 1:
        gap = round(statistics.median(later.by - earlier.by for earlier, later in pairwise(spans)))
        nearby = range(max(gap - 5, _SHORTEST_INTERVAL), gap + 6)
        yield from sorted(nearby, key=lambda interval: (interval % 5 != 0, abs(interval - gap)))


def _fit(spans: Sequence[_Span], until: float, interval: int, beat: float) -> _Fit:
    """How well a renewal at `beat` and every `interval` around it explains all that was seen up to `until`."""

    def beats(after: float, by: float) -> range:
        return range(math.ceil((after - beat) / interval), math.floor((by - beat) / interval) + 1)

    explained: set[int] = set()
    placed, off_beat, latest_off_beat = [], 0, 0
    for span in spans:
        if own := [number for number in beats(span.after - _JITTER, span.by + _JITTER) if number not in explained]:
            latest_off_beat = 0
            nearest = min(max(round((span.middle - beat) / interval), own[0]), own[-1])
            explained.update(beats(span.after, span.by), [nearest])
            if span.places(interval):
                placed.append(span.shifted(-nearest * interval))
        else:
            off_beat, latest_off_beat = off_beat + 1, latest_off_beat + 1
    due = beats(spans[0].by, until - _JITTER)
    silent = len(due) - sum(number in due for number in explained)
    return _Fit(interval, beat, placed, off_beat + silent, latest_off_beat)
