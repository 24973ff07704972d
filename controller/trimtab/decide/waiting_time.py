"""startWithinSeconds: the fewest pods that keep up with a queue and start each of its jobs in time.

A queue tells how many jobs it holds and how many have finished. Their sum is how many have arrived, so a log of both
gives the arrivals, a pod's throughput and, as jobs start in order, each waiting job's age. The log is never stored.
"""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.decide.steady_load import PastValue
from trimtab.decide.workers import PodFinder, Workers

# Rates are taken over at least this long. It is a multiple of the 5 or 10 s at which some counters move.
_SHORTEST_SPAN = 20.0
_SPANS_KEPT, _ENTRIES_PER_SPAN, _SPANS_FOR_ARRIVALS = 15, 5, 3
# The finished jobs that make a first estimate, one that is fit to compare with another, and a good one.
_FEW_JOBS, _JOBS_TO_COMPARE, _ENOUGH_JOBS = 10, 60, 100
# Quick jobs are seldom caught running, so it is assumed that they took at least this many pod-seconds.
_LEAST_BUSY_SECONDS = 15.0
# Room for error: the share of the time that is planned with, and of the pods that arrivals may take.
_PLANNED_SHARE, _PLANNED_USE = 0.85, 0.95
# A pod gets at least this share of the time to catch up in, since no number of pods helps a job that is late already.
_CATCH_UP_SHARE = 0.1
_USUAL_START_UP, _LONGEST_START_UP, _START_UPS_COMPARED = 60.0, 900.0, 5
# A worker may take this long to load in a ready pod. It is given more time than has been seen, and that fades.
_LONGEST_LOADING, _LOADING_MARGIN, _LOADING_HALF_LIFE = 120.0, 2, 24 * 3600
# This many times the pods should change the throughput by more than this share.
_MORE_PODS, _SAME_THROUGHPUT = 1.5, 0.15
_SECONDS_BEFORE_PROBE = 120
# One low reading does not end a backlog. SQS's counts can be a minute out of date.
_SETTLING_SECONDS, _SETTLING_WITHOUT_COUNTER = 15, 60


class Progress(NamedTuple):
    """What a queue's reader adds to its sample."""

    # Counters of finished jobs, such as one for each worker. Only their rises count, so they may come and go.
    # None if the queue has none, so that only a fall of its value shows that jobs have finished.
    finished: Mapping[str, int] | None
    # How long the oldest waiting job has waited, if the queue says.
    oldest_seconds: float | None = None
    # Whether finished jobs stay in the value for some seconds, so that pods with time to spare look busy.
    lags: bool = False


class Fleet(NamedTuple):
    replicas: int
    ready: Sequence[Pod]
    starting: Sequence[Pod]
    # Failing pods take up replicas and do no work. Leaving ones do the reverse.
    failing: int = 0
    leaving: int = 0
    # For how long the oldest of the starting pods has been ready.
    loading_seconds: float = 0.0

    def without_missing_workers(self, workers: Workers, now: float) -> "Fleet":
        """Few workers have a readiness probe. So while jobs wait, a new pod is starting until its worker shows."""
        found, _ = PodFinder(self.ready).place(workers.busy | workers.idle | workers.silent)
        loading = {
            pod.name: pod
            for pod in self.ready
            if pod.name not in found and now - pod.ready_changed_at < _LONGEST_LOADING
        }
        if not (found and loading):
            return self
        return self._replace(
            ready=[pod for pod in self.ready if pod.name not in loading],
            starting=[*self.starting, *loading.values()],
            loading_seconds=max(now - pod.ready_changed_at for pod in loading.values()),
        )


class _Entry(NamedTuple):
    time: float
    # Sums since the log began. The last is in pod-seconds.
    arrived: float
    finished: float
    busy_seconds: float
    busy_pods: float
    waiting: float


class _Span(NamedTuple):
    seconds: float
    finished: float
    busy_seconds: float

    @property
    def throughput(self) -> float:
        return self.finished / self.seconds

    @property
    def pods(self) -> float:
        return self.busy_seconds / self.seconds


class Bottleneck(NamedTuple):
    """More pods finished no more jobs a second than fewer had."""

    fewer_pods: int
    pods: int
    throughput: float
    since: float


class QueueLog(NamedTuple):
    entries: tuple[_Entry, ...] = ()
    counters: Mapping[str, int] = {}
    # These three outlast the entries that they were measured from, so that a burst after a quiet night finds them.
    per_pod: float | None = None
    # From a pod's creation until it is ready, and from then until its worker shows.
    start_up: float = _USUAL_START_UP
    loading: float = 0.0
    bottleneck: Bottleneck | None = None
    # When jobs were last seen to stand in line.
    behind_at: float = -math.inf
    # All that is kept of a queue without startWithinSeconds.
    values: tuple[PastValue, ...] = ()

    def without_times(self) -> "QueueLog":
        return QueueLog((), self.counters, self.per_pod, self.start_up, self.loading)


class EarlyRelease(NamedTuple):
    """The scale-down window guards against a dip in the load, and the end of a backlog is none."""

    # The window holds this many pods, and the others only for some seconds.
    lasting: int
    seconds: float


class Plan(NamedTuple):
    """Rates are in jobs a second."""

    replicas: int
    arrivals: float
    per_pod: float
    waiting: float
    oldest_seconds: float
    start_up: float
    starting: int
    to_keep_up: int
    to_clear: int
    # Set if it is what limits `replicas`.
    bottleneck: Bottleneck | None
    release: EarlyRelease | None = None


def logged(
    log: QueueLog, progress: Progress, jobs: float, time: float, slots: float, fleet: Fleet, limit: int
) -> QueueLog:
    """The log with one more reading. `jobs` are those waiting or in hand, and a pod runs `slots` of them at once."""
    entries, span = log.entries, _span_for(limit)
    if entries and time <= entries[-1].time:
        return log
    busy = min(len(fleet.ready) + fleet.leaving, jobs / slots)
    finished = busy_seconds = 0.0
    loading = log.loading
    if entries:
        last = entries[-1]
        loading *= 0.5 ** ((time - last.time) / _LOADING_HALF_LIFE)
        if progress.finished is None:
            finished = max(last.arrived - jobs, last.finished)
        else:
            rises = (max(count - log.counters.get(name, count), 0) for name, count in progress.finished.items())
            finished = last.finished + sum(rises)
        # Between readings that are far apart, every pod may have been busy.
        mean = (last.busy_pods + busy) / 2 if time - last.time <= 2 * span else max(last.busy_pods, len(fleet.ready))
        busy_seconds = last.busy_seconds + (time - last.time) * mean
        if len(entries) > 1 and last.time - entries[-2].time < span / _ENTRIES_PER_SPAN:
            entries = entries[:-1]
    entry = _Entry(time, finished + jobs, finished, busy_seconds, busy, max(jobs - busy * slots, 0))
    entries = (*entries[-_SPANS_KEPT * _ENTRIES_PER_SPAN :], entry)

    per_pod, is_behind = _per_pod(entries, span, log.per_pod), _standing(entries, span / 2) > 0
    has_counter = progress.finished is not None
    if (progress.lags or not has_counter) and not is_behind and per_pod and log.per_pod:
        per_pod = max(per_pod, log.per_pod)
    # Without a counter, more arrivals would look like a bottleneck.
    bottleneck = _bottleneck(entries, span, log.bottleneck) if is_behind and has_counter else None
    start_up, loading = _start_up(fleet.ready) or log.start_up, max(loading, _LOADING_MARGIN * fleet.loading_seconds)
    behind_at = time if is_behind else log.behind_at
    return QueueLog(entries, progress.finished or {}, per_pod, start_up, loading, bottleneck, behind_at)


def plan(log: QueueLog, progress: Progress, fleet: Fleet, limit: int, now: float, *, may_release: bool) -> Plan | None:
    """None until enough has been measured. With `may_release`, a backlog's pods need not outlast it."""
    entries, per_pod, span = log.entries, log.per_pod, _span_for(limit)
    if not per_pod or entries[-1].time - entries[0].time < span:
        return None
    arrivals, start_up = _arrivals(entries, span), log.start_up + log.loading
    standing = _standing(entries, span / 2)
    to_keep_up = math.ceil((arrivals / _PLANNED_USE + standing / limit) / per_pod)
    if not (standing or progress.lags):
        # The pods that are at work are needed, even if a counter has missed their jobs.
        to_keep_up = max(to_keep_up, math.ceil(min(next(_spans_back(entries, span)).pods, entries[-1].busy_pods)))

    # A pod that is overdue is not about to be ready.
    ages = (now - (pod.created_at or now) for pod in fleet.starting)
    ready_in = [0.0] * len(fleet.ready) + sorted(min(abs(start_up - age), start_up) for age in ages)
    backlog = _backlog(entries, progress.oldest_seconds, limit, now)
    to_clear = max(
        (_pods_for(jobs / per_pod, _PLANNED_SHARE * limit - age, ready_in, start_up, limit) for jobs, age in backlog),
        default=0,
    )
    replicas, bottleneck = max(to_keep_up, to_clear, 1), log.bottleneck
    oldest, release = backlog[0][1] if backlog else 0.0, None
    is_in_time = _starts_in_time(log, limit) and oldest <= limit
    if may_release and is_in_time and (to_clear > to_keep_up or now - log.behind_at < span):
        # With fewer spans, the arrivals may be the burst itself.
        steady_arrivals = arrivals if entries[-1].time - entries[0].time >= _SPANS_FOR_ARRIVALS * span else 0
        lasting = max(math.ceil(steady_arrivals / _PLANNED_USE / per_pod), 1) + fleet.failing
        release = EarlyRelease(lasting, _settling_seconds(progress))
        if standing or to_clear > to_keep_up:
            # More pods finish the backlog sooner, for the same pod-seconds.
            replicas = max(replicas, min(len(ready_in), fleet.replicas - fleet.failing))
    if bottleneck:
        # Jobs that grew longer just as pods were added look the same. One more step tells the two apart.
        most = math.ceil(bottleneck.pods * (_MORE_PODS if now >= bottleneck.since + _SECONDS_BEFORE_PROBE else 1))
        replicas, bottleneck = min(replicas, most), bottleneck if most < replicas else None
    return Plan(
        replicas + fleet.failing,
        arrivals,
        per_pod,
        entries[-1].waiting,
        oldest,
        start_up,
        len(fleet.starting),
        to_keep_up,
        to_clear,
        bottleneck,
        release,
    )


def release_once_measured(log: QueueLog, progress: Progress, limit: int) -> EarlyRelease | None:
    """The plain target stands in for the first span, as after a failover. What it adds need not outlast that."""
    left = _span_for(limit) - (log.entries[-1].time - log.entries[0].time)
    return EarlyRelease(1, left + _settling_seconds(progress)) if left > 0 and _starts_in_time(log, limit) else None


def _starts_in_time(log: QueueLog, limit: int) -> bool:
    """Where new pods come too late for a burst, those that there are had better stay for the next one."""
    return 2 * log.start_up <= limit


def _settling_seconds(progress: Progress) -> float:
    return _SETTLING_WITHOUT_COUNTER if progress.finished is None else _SETTLING_SECONDS


def _span_for(limit: int) -> float:
    return max(_SHORTEST_SPAN, limit / 10)


def _spans_back(entries: Sequence[_Entry], shortest: float) -> Iterator[_Span]:
    """Ever longer ones, all up to the last entry. Readings come a little early or late."""
    last = entries[-1]
    for first in reversed(entries):
        if (seconds := last.time - first.time) >= 0.9 * shortest:
            yield _Span(seconds, last.finished - first.finished, last.busy_seconds - first.busy_seconds)


def _per_pod(entries: Sequence[_Entry], shortest: float, known: float | None) -> float | None:
    """What a busy pod finishes in a second, from the shortest span that has enough jobs."""
    most, finished, rate = math.inf, 0.0, 0.0
    for _, finished, busy_seconds in _spans_back(entries, shortest):
        rate = finished / max(busy_seconds, _LEAST_BUSY_SECONDS)
        if finished >= _ENOUGH_JOBS and busy_seconds >= _LEAST_BUSY_SECONDS:
            return min(rate, most)
        # If jobs have just grown longer, few have finished, and a longer span would hide that.
        if busy_seconds:
            most = min(most, (finished + math.sqrt(finished) + 1) / busy_seconds)
    if known is None:
        return min(rate, most) if finished >= _FEW_JOBS else None
    return min(max(known, rate), most)


def _arrivals(entries: Sequence[_Entry], span: float) -> float:
    """The median of the last three spans, so that one burst is a backlog and not also a rate."""
    ends = [entries[-1]]
    for entry in reversed(entries):
        if len(ends) <= _SPANS_FOR_ARRIVALS and ends[-1].time - entry.time >= 0.9 * span:
            ends.append(entry)
    rates = [(last.arrived - first.arrived) / (last.time - first.time) for last, first in pairwise(ends)]
    return max(statistics.median_high(rates), 0.0)


def _standing(entries: Sequence[_Entry], seconds: float) -> float:
    """The jobs that have waited at least that long."""
    last = entries[-1]
    then = next((each for each in reversed(entries) if last.time - each.time >= seconds), entries[0])
    return max(min(then.arrived - last.arrived, 0) + last.waiting, 0)


def _backlog(entries: Sequence[_Entry], oldest: float | None, limit: int, now: float) -> list[tuple[float, float]]:
    """From the front of the queue: a number of waiting jobs, and how long the last of them may have waited."""
    last = entries[-1]
    # Those that were there before the log began may have used much of their time.
    since = [entries[0].time - (limit / 2 if oldest is None else 0), *(each.time for each in entries)]
    # A counter that lags makes the arrivals seem to go back.
    arrived = reversed(list(accumulate((each.arrived for each in reversed(entries)), min)))
    counts = (total - last.arrived + last.waiting for total in arrived)
    backlog = [(jobs, now - time) for jobs, time in zip(counts, since, strict=False) if jobs >= 1]
    # The queue's own word counts where it is worse, as when urgent jobs overtake the others.
    older_by = max(oldest - backlog[0][1], 0) if oldest and backlog else 0
    return [(jobs, age + older_by) for jobs, age in backlog]


def _pods_for(work: float, seconds: float, ready_in: Sequence[float], start_up: float, limit: int) -> int:
    """The fewest pods that do `work` pod-seconds within `seconds`. Those that there are come first."""
    least = _CATCH_UP_SHARE * limit
    for count, wait in enumerate(ready_in, 1):
        work -= max(seconds - wait, least)
        if work <= 0:
            return count
    return len(ready_in) + math.ceil(work / max(seconds - start_up, least))


def _start_up(ready: Sequence[Pod]) -> float | None:
    """The slowest of the newest pods'. A pod that has lost its readiness since no longer shows its own."""
    starts = sorted((pod.created_at, pod.ready_changed_at) for pod in ready if pod.created_at and not pod.restarted)
    seconds = [max(ready_at - at, 1.0) for at, ready_at in starts if ready_at - at <= _LONGEST_START_UP]
    return max(seconds[-_START_UPS_COMPARED:], default=None)


def _bottleneck(entries: Sequence[_Entry], shortest: float, known: Bottleneck | None) -> Bottleneck | None:
    def span_until(end: int) -> _Span | None:
        return next((each for each in _spans_back(entries[:end], shortest) if each.finished >= _JOBS_TO_COMPARE), None)

    def is_same(throughput: float, other: float, times: int = 1) -> bool:
        return abs(throughput - other) <= times * _SAME_THROUGHPUT * other

    # Only while jobs wait does the throughput show what the pods can do.
    entries = entries[max((n for n, each in enumerate(entries) if not each.waiting), default=-1) + 1 :]
    if not entries or not (recent := span_until(len(entries))):
        return None
    if known and is_same(recent.throughput, known.throughput, 2):
        return known
    for end in range(len(entries) - 1, 0, -1):
        if entries[end - 1].time > entries[-1].time - recent.seconds or not (earlier := span_until(end)):
            continue
        # They have finished more since those fewer pods did, so it is the jobs that have changed.
        if earlier.throughput > recent.throughput and not is_same(earlier.throughput, recent.throughput, 2):
            return None
        if 0 < earlier.pods * _MORE_PODS <= recent.pods:
            found = Bottleneck(round(earlier.pods), round(recent.pods), recent.throughput, entries[-1].time)
            return found if is_same(recent.throughput, earlier.throughput) else None
    return None
