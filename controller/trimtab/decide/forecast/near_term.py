"""The forecast that needs no history: where the last minutes are heading, and what pods at their CPU limit hide."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from trimtab.api.forecast import ForecastReason
from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.metrics import ContainerResourceMetric, MetricSpec, PodsMetric, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.decide.forecast.load import measures_load, share_of_a_replica
from trimtab.decide.forecast.outlook import Lead, Outlook
from trimtab.decide.observation import PodSamples, Reading, Sample
from trimtab.decide.per_pod import ServingSpan, steady_total
from trimtab.decide.pod_health import is_serving, was_ready
from trimtab.decide.proposal import Basis, Proposal, Situation, round_up
from trimtab.decide.timing import Timing

# The share of its limit at which a pod counts as throttled. Its use is uneven, so the mean stays a little below.
_AT_LIMIT = 0.9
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
# A rise is carried forward for at most this multiple of the time that it has been seen,
_TIMES_ITS_AGE = 4.0
# to at most this multiple of the present reading,
_TIMES_THE_READING = 1.5
# and this multiple of the lowest of late. Most rises end before that, and to overshoot a large count is dear.
_TIMES_THE_LOWEST = 5.0
# Within that, pods at their limit are taken to be offered this multiple of it.
_HIDDEN = 2.0
# Pods below this share of their target have room for a rise.
_BUSY = 0.8
_USUAL_WINDOW = 60.0
_ROUNDING = 0.01


class Level(NamedTuple):
    # In milli-units, over the `window` seconds (0 if unknown) up to `time`.
    total: float
    time: float
    window: float
    # Of a per-pod metric: how many pods shared the total at the window's end, and the CPU limit of each.
    pods: int = 0
    limit: float | None = None
    # Whether as many did throughout.
    same_pods: bool = True

    @property
    def is_at_limit(self) -> bool:
        """If so, the total is only the least that the demand can be."""
        return self.limit is not None and self.total >= _AT_LIMIT * self.limit * self.pods


def level_of(proposal: Proposal, reading: Reading, situation: Situation) -> Level | None:
    block, pods = proposal.metric.block, situation.seen.pods
    if proposal.failure or proposal.amount is None:
        return None
    if isinstance(block, WorkloadMetric):
        assert isinstance(reading, Sample)
        return Level(reading.amount, min(reading.time, situation.now), reading.window)
    assert isinstance(reading, Mapping) and isinstance(pods, Sequence)
    if isinstance(block, ResourceMetric):
        return _cpu_level(proposal, block, pods, reading, situation)
    # A new pod's rate covers only its own part of the window, so the sum is right.
    sample = next((each for pod in pods if isinstance(each := reading.get(pod.name), Sample)), None)
    assert sample is not None
    time = min(sample.time, situation.now)
    return Level(proposal.amount * proposal.sampled, time, sample.window, proposal.sampled)


def _cpu_level(
    proposal: Proposal, block: ResourceMetric, pods: Sequence[Pod], samples: PodSamples, situation: Situation
) -> Level | None:
    """A new pod's CPU includes its start-up. So it is taken to have borne as much as the others once it was ready."""
    left_out = {name for names in proposal.left_out.values() for name in names}
    settled = [pod for pod in pods if pod.name not in left_out and is_serving(pod)]
    used = [sample for pod in settled if isinstance(sample := samples[pod.name], Sample)]
    if not used:
        return None
    end, window = min(used[0].time, situation.now), used[0].window
    start = end - window
    # When pods began or ceased to serve within the window, and by how many.
    turns = [(each.time, each.delta) for each in situation.changes if each.delta < 0 and each.time > start]
    serving = 0
    for pod in pods:
        if pod.terminating or pod.finished:
            continue
        serving += (serves := is_serving(pod))
        if pod.ready_changed_at > start and (serves or was_ready(pod)):
            turns.append((pod.ready_changed_at, 1 if serves else -1))

    # The seconds of the window for which each number of pods served.
    spans, until = [], end
    for time, delta in sorted(turns, reverse=True):
        if time < end:
            spans.append(ServingSpan(max(serving, 1), until - time))
            until = time
        serving -= delta
    spans.append(ServingSpan(max(serving, 1), until - start if window else 1.0))
    container = block.container if isinstance(block, ContainerResourceMetric) else None
    usage, limit = sum(sample.amount for sample in used) / len(used), settled[-1].requests.cpu_limit(container)
    total = steady_total(usage, spans, limit or math.inf)
    return Level(total, end, window, spans[0][0], limit, min(spans)[0] == max(spans)[0])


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


class _Guess(NamedTuple):
    total: float
    reason: ForecastReason
    assumption: str


def can_rise(metric: MetricSpec) -> bool:
    return measures_load(metric) or isinstance(metric.block, PodsMetric)


class NearTerm:
    """Of one metric."""

    def __init__(self) -> None:
        self._recent = RecentLevels()

    def outlook(self, proposal: Proposal, reading: Reading, situation: Situation, lead: Lead) -> Outlook | None:
        """None unless it asks for more than the metric does."""
        level = level_of(proposal, reading, situation)
        if level is None:
            return None
        self._recent.note(level)
        share, most = share_of_a_replica(proposal), 1 + situation.spec.up.tolerance
        if not proposal.replicas or proposal.basis is Basis.NO_SAY or level.total < _BUSY * share * level.pods:
            return None
        guess = self._guess(level, share, most, lead.seconds + situation.now - level.time, situation)
        if guess is None:
            return None
        current, needed = situation.seen.replicas, guess.total / share
        replicas = round_up(needed - _ROUNDING)
        if needed <= most * current:
            # Within tolerance it adds nothing. It does keep what it has asked for, which the metric may not yet need.
            replicas = min(replicas, current) if guess.total > level.total else 0
        replicas = min(replicas, proposal.partitions or replicas)
        if replicas <= proposal.replicas:
            return None
        return Outlook(guess.reason, guess.assumption, replicas, proposal, round(guess.total), lead)

    def _guess(self, level: Level, share: float, most: float, seconds_ahead: float, timing: Timing) -> _Guess | None:
        recent = self._recent
        present = level._replace(total=recent.present())
        if present.is_at_limit and level.limit and level.limit > most * share:
            least = level.limit * level.pods
            times = max(min(_HIDDEN, _TIMES_THE_LOWEST * recent.lowest / least), 1)
            offered = f"{times:.2g} times that" if times > 1 else "at least that"
            assumption = f"the pods are at their CPU limit, and it assumes that each ready one is offered {offered}"
            return _Guess(times * least, "AtCpuLimit", assumption)

        guesses = []
        if present.total > level.total:
            assumption = f"it assumes that a rise shows only in part in samples of {level.window:.0f} s"
            guesses.append(_Guess(present.total, "Rising", assumption))
        elif not level.same_pods:
            assumption = "it assumes that pods whose samples do not count yet are as busy as the others"
            guesses.append(_Guess(level.total, "Rising", assumption))
        # A sample tells of the middle of its window.
        seconds_ahead += (level.window or _USUAL_WINDOW) / 2
        for rise in recent.steady_rises(is_overloaded=level.total > most * share * level.pods):
            # The older the sample, the further it is carried.
            timing.expire_now()
            carried = level.total + rise.per_second * min(seconds_ahead, _TIMES_ITS_AGE * rise.seconds)
            total = min(carried, _TIMES_THE_READING * level.total, _TIMES_THE_LOWEST * recent.lowest)
            pace = 60 * rise.per_second / level.total
            assumption = f"it assumes that the rise of the last {rise.seconds:.0f} s, {pace:.0%} a minute, goes on"
            guesses.append(_Guess(total, "Rising", assumption))
        return max(guesses, key=lambda guess: guess.total, default=None)
