"""One metric's history, its model, and when to fit that again."""

from collections.abc import Callable
from typing import NamedTuple

from trimtab.api.metrics import MetricSpec
from trimtab.decide.forecast.load import share_of_a_replica, total_of
from trimtab.decide.forecast.model import LIFETIME, MEMORY, DemandModel, Setting, fit
from trimtab.decide.forecast.series import HOUR, DemandSeries, Snapshot, decode, encode
from trimtab.decide.proposal import Proposal

# Pods above this share of their target are needed, whoever added them.
_BUSY = 0.95
# A fit is due when the history has grown by this share, within these limits in minutes.
_GROWTH = 1 / 8
_SHORTEST_BETWEEN_FITS, LONGEST_BETWEEN_FITS = 15, 6 * HOUR


# Keeps what added pods use while idle out of the demand. Else the forecast would add pods, see the total rise by their
# idle usage, learn that as load, and add more.


class Baseline(NamedTuple):
    """The fewest pods since they were last busy."""

    pods: int
    # The most that so many pods used in total.
    total: int
    # The least that a pod has used since, which is the most that it can use while idle.
    most_idle: float

    def net(self, total: int, pods: int) -> int:
        """The total, less any growth that the idle usage of further pods could account for."""
        return max(round(total - self.most_idle * (pods - self.pods)), min(total, self.total))


def baseline_after(before: Baseline | None, total: int, pods: int, share_of_a_replica: float) -> Baseline:
    usage = total / pods
    if before is None or pods < before.pods or usage >= _BUSY * share_of_a_replica:
        return Baseline(pods, total, usage)
    most = max(before.total, total) if pods == before.pods else before.total
    return Baseline(before.pods, most, min(before.most_idle, usage))


class Expectation(NamedTuple):
    peak: float
    # How much of the way there is due to the hourly, daily and weekly patterns.
    patterned_rise: float


class Fit(NamedTuple):
    """`run` shares nothing with the learner, so any thread may call it. `adopt` takes its result."""

    run: Callable[[], DemandModel | None]
    adopt: Callable[[DemandModel | None], None]


class Learner:
    """A minute's demand is the highest reading since the minute before, up to the first reading of its own.

    So a minute is final as soon as it begins, and one forecast serves all of its decisions.
    """

    def __init__(self, metric: MetricSpec, setting: Setting) -> None:
        self.metric, self.setting = metric, setting
        self.series = DemandSeries()
        self.model: DemandModel | None = None
        self._fresh = range(0)
        self._peak = 0
        self._baseline: Baseline | None = None
        self._memo: tuple[int, int, Expectation] | None = None

    def follow(self, metric: MetricSpec, setting: Setting) -> None:
        if setting != self.setting:
            self._fresh = range(0)
        if setting.since != self.setting.since:
            self._adopt(None)
        self.metric, self.setting = metric, setting

    def demand(self, proposal: Proposal) -> tuple[int, Baseline | None] | None:
        """What the metric reads in total, if anything, and the baseline that goes with it."""
        total = total_of(proposal)
        if total is None:
            return None
        if not proposal.sampled:
            return total, None
        baseline = baseline_after(self._baseline, total, proposal.sampled, share_of_a_replica(proposal))
        return baseline.net(total, proposal.sampled), baseline

    def learn(self, minute: int, total: int, baseline: Baseline | None) -> None:
        self._baseline = baseline
        if self._has(minute):
            self._peak = max(self._peak, total)
        else:
            self.series.put(minute, self._code(minute, total))
            self._peak = 0

    def remember(self, past: Snapshot, minute: int) -> None:
        if self.series.fill(past, minute) > _SHORTEST_BETWEEN_FITS:
            self._fresh = range(0)
        self._memo = None

    def model_for(self, minute: int) -> DemandModel | None:
        return self.model if self.model and 0 <= minute - self.model.first < LIFETIME else None

    def expect(self, model: DemandModel, minute: int, total: int) -> Expectation:
        code = self._code(minute, total)
        if self._memo is None or self._memo[:2] != (minute, code):
            codes = self.series.between(minute - MEMORY, minute + 1)
            codes[: max(self.setting.since - (minute - MEMORY), 0)] = 0
            codes[-1] = code
            self._memo = (minute, code, Expectation(*model.predict(decode(codes), minute)))
        return self._memo[2]

    def is_due(self, minute: int) -> bool:
        return minute not in self._fresh

    def start_fit(self, minute: int) -> Fit:
        past, setting = self.series.snapshot(minute, self.setting.since), self.setting
        wait = min(max(int(len(past.codes) * _GROWTH), _SHORTEST_BETWEEN_FITS), LONGEST_BETWEEN_FITS)
        self._fresh = range(minute, minute + wait)

        def adopt(model: DemandModel | None) -> None:
            if setting.since == self.setting.since:
                self._adopt(model)

        return Fit(lambda: fit(past, setting), adopt)

    def _adopt(self, model: DemandModel | None) -> None:
        self.model, self._memo = model, None

    def _has(self, minute: int) -> bool:
        return minute == self.series.end - 1 and self.series.latest != 0

    def _code(self, minute: int, total: int) -> int:
        if self._has(minute):
            return self.series.latest
        return encode(max(self._peak, total) if 0 <= minute - self.series.end < self.setting.stride else total)
