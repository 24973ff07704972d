"""The search for the cheapest spec within limits: it chooses on the first part of a trace, and checks on the rest."""

import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from pydantic.alias_generators import to_camel

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metric_base import Metric
from trimtab.api.metrics import BLOCKS, ResourceMetric
from trimtab.api.model import Model
from trimtab.decide.forecast.load import measures_load
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.replay import period_of, replay
from trimtab.tools.simulate.trace import ReplayScore, Trace
from trimtab.tools.simulate.words import significant
from trimtab.tools.simulate.workload import Workload, replayed_metric, saturates

_DOWN_WINDOWS = (60, 300, 900, 3600)
_UP_WINDOWS = (0, 60, 180)
_PERCENTS_OF_CAPACITY = range(4, 101, 2)
_LONGEST_LEAD = 3600
# A safer spec is offered if it costs at most this much more, and removes at least this much of either shortage.
_SMALL_EXTRA_COST = 0.05
_WORTHWHILE_CUT = 0.25
Fields = dict[str, Any]
_LONGEST_SURVEY_PERIOD = 60


class Family(NamedTuple):
    """The settings that the candidates of one bisection share: all but the target."""

    down_window: int
    up_window: int
    forecast: bool


class Candidate(NamedTuple):
    family: Family
    # A percentage of requests, or a quantity per pod.
    target: int | str


class SearchSpace:
    def __init__(self, spec: AutoscalerSpec, workload: Workload, time_zone: str | None) -> None:
        block = replayed_metric(spec)
        if block is None:
            raise SimulationError("the spec runs on schedules alone, so it has no target to tune")
        if spec.pinned_replicas is not None:
            raise SimulationError("pinnedReplicas overrides all that could be tuned; remove it")
        self.targets = _targets(block, workload, spec.up.tolerance)
        if not self.targets:
            raise SimulationError("no target fits; check --capacity, --request and the scale-up tolerance")
        self.families = [
            Family(down, spec.up.window, forecast)
            for forecast in ((False, True) if measures_load(spec.effective_metrics[0]) else (False,))
            for down in sorted({*_DOWN_WINDOWS, spec.down.window})
        ]
        self.up_windows = [window for window in _UP_WINDOWS if window != spec.up.window]
        lead = min(max(round(workload.startup), 1), _LONGEST_LEAD)
        zone = {"timeZone": time_zone} if time_zone else {}
        self._forecast = zone | spec.forecast.to_json() if spec.forecast else {"leadSeconds": lead} | zone

    def safer_than(self, settings: Candidate) -> list[Candidate]:
        """Its neighbours: the next two lower targets, and the next longer scale-down window."""
        family, target = settings
        lower = self.targets[: self.targets.index(target)][-2:]
        longer = [window for window in _DOWN_WINDOWS if window > family.down_window][:1]
        return [Candidate(family, each) for each in lower] + [
            Candidate(family._replace(down_window=window), target) for window in longer
        ]

    def applied(self, settings: Candidate, spec: AutoscalerSpec, metric_index: int = 0) -> dict[str, Any]:
        """The spec's fields with these settings."""
        fields, family = as_written(spec), settings.family
        fields["metrics"] = [as_written(metric) for metric in spec.effective_metrics]
        metric = fields["metrics"][metric_index]
        metric[to_camel(BLOCKS[metric["type"]])]["target"] = (
            {"type": "Utilization", "averageUtilization": settings.target}
            if isinstance(settings.target, int)
            else {"type": "AverageValue", "averageValue": settings.target}
        )
        behavior = fields.setdefault("behavior", {})
        behavior.setdefault("scaleDown", {})["stabilizationWindowSeconds"] = family.down_window
        if family.up_window != spec.up.window:
            behavior.setdefault("scaleUp", {})["stabilizationWindowSeconds"] = family.up_window
        fields.pop("forecast", None)
        return fields | ({"forecast": self._forecast} if family.forecast else {})


def as_written(model: Model) -> dict[str, Any]:
    """Without the defaults that its author left out."""
    return model.model_dump(mode="json", exclude_none=True, exclude_unset=True)


def _targets(block: Metric, workload: Workload, tolerance: float) -> list[int | str]:
    """In rising order. A CPU target must leave room: pods at their limit have to exceed it by the tolerance."""
    throttled = saturates(block, workload)
    shares = [each / 100 for each in _PERCENTS_OF_CAPACITY if not throttled or each * (1 + tolerance) < 98]
    loads = workload.capacity * np.array(shares)
    if block.goal.form == "Utilization":
        percents = np.unique(np.floor(np.round(100 * loads / workload.full_utilization, 6)))
        return [int(percent) for percent in percents if 1 <= percent < 2**31]
    if isinstance(block, ResourceMetric) and block.name == "cpu":
        return [f"{milli:.0f}m" for milli in np.unique(np.round(loads * 1000)) if milli]
    return list(dict.fromkeys(significant(load, 3) for load in np.round(loads, 3) if load))


class Bisection:
    """Finds the highest index that passes, if all below it do. From a guess, it first takes doubling steps."""

    def __init__(self, size: int, guess: int | None = None) -> None:
        self.highest_passed, self._lowest_failed = -1, size
        self._stride = size if guess is None else 1
        self.next: int | None = size // 2 if guess is None else guess

    def tell(self, passed: bool) -> None:
        assert self.next is not None
        if passed:
            self.highest_passed = self.next
        else:
            self._lowest_failed = self.next
        low, high = self.highest_passed, self._lowest_failed
        middle = (low + high) // 2
        if high - low < 2:
            self.next = None
        else:
            self.next = min(low + self._stride, middle) if passed else max(high - self._stride, middle)
        self._stride *= 2


class Limits(NamedTuple):
    """For one part of a trace."""

    unserved: float
    seconds_short: float = math.inf

    def met_by(self, score: ReplayScore) -> bool:
        return score.unserved <= self.unserved and score.seconds_short <= self.seconds_short

    def rank(self, score: ReplayScore) -> tuple[float, ...]:
        """Lower is better: nearer to the limits first, and then cheaper."""
        excess = max(score.unserved - self.unserved, 0), max(score.seconds_short - self.seconds_short, 0)
        return *excess, score.replica_hours, score.unserved, score.changes


def is_safer_for_little(score: ReplayScore, than: ReplayScore) -> bool:
    pairs = [(score.unserved, than.unserved), (score.seconds_short, than.seconds_short)]
    return (
        score.replica_hours <= than.replica_hours * (1 + _SMALL_EXTRA_COST)
        and all(new <= old for new, old in pairs)
        and any(new < old * (1 - _WORTHWHILE_CUT) for new, old in pairs)
    )


class Scores(NamedTuple):
    fitted: ReplayScore
    held_out: ReplayScore


Runner = Callable[[Sequence[Fields], Trace], Iterator[Scores]]


@contextmanager
def runner(workload: Workload, split: float, jobs: int) -> Iterator[Runner]:
    if jobs == 1:
        yield lambda specs, trace: map(partial(_scores, trace, workload, split), specs)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _end_with_the_parent)
    try:
        yield lambda specs, trace: pool.map(partial(_scores, trace, workload, split), specs)
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_the_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    # With the default handler, Ctrl-C ends the workers without a traceback from each.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _scores(trace: Trace, workload: Workload, split: float, fields: Fields) -> Scores:
    done = replay(AutoscalerSpec.model_validate(fields), trace, workload)
    return Scores(done.score(until=split), done.score(after=split))


class Trial(NamedTuple):
    settings: Candidate
    period: int
    score: ReplayScore


class SaferChoice(NamedTuple):
    settings: Candidate
    scores: Scores


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    # The cheapest within the limits, or else the closest to them. None where that is the given spec.
    best: Candidate | None
    given: Scores
    tuned: Scores
    # Whether the tuned spec meets the limits on the fitted part.
    found: bool
    safer: SaferChoice | None


@dataclass
class Search:
    spec: AutoscalerSpec
    space: SearchSpace
    limits: Limits
    run: Runner
    # Called with the estimated share of the work that each step completes.
    progress: Callable[[float], None] = lambda share: None
    _trials: list[Trial] = field(default_factory=list)

    def tune(self, trace: Trace, split: float) -> Tuning:
        fitted, period = trace.until(split), period_of(self.spec)
        # Deciding more often than the trace has samples is slow and changes little, so only the finalists do.
        survey_period = max(period, min(round(trace.step), _LONGEST_SURVEY_PERIOD))
        shares = (0.7, 0.15, 0.0, 0.15) if survey_period == period else (0.35, 0.1, 0.2, 0.35)

        self._find_targets(dict.fromkeys(self.space.families), fitted, survey_period, shares[0])
        leader = self._best(self._trials)
        others = {leader.family._replace(up_window=window): leader for window in self.space.up_windows}
        self._find_targets(others, fitted, survey_period, shares[1])
        if survey_period != period:
            kinds = {trial.settings.family.forecast for trial in self._trials}
            finalists = [self._best(t for t in self._trials if t.settings.family.forecast == kind) for kind in kinds]
            self._find_targets({each.family: each for each in finalists}, fitted, period, shares[2])
        self._try_neighbours(fitted, period, shares[3] / 2)

        exact = [trial for trial in self._trials if trial.period == period]
        best = self._best(exact)
        given, tuned = self.run([self.spec.to_json(), self.space.applied(best, self.spec)], trace)
        self.progress(shares[3] / 2)
        improved = self.limits.rank(tuned.fitted) < self.limits.rank(given.fitted)
        chosen = tuned if improved else given
        found = self.limits.met_by(chosen.fitted)
        offer = None
        if found and (safer := [trial for trial in exact if is_safer_for_little(trial.score, chosen.fitted)]):
            settings = self._best(safer)
            offer = SaferChoice(settings, next(self.run([self.space.applied(settings, self.spec)], trace)))
        return Tuning(self._trials, best if improved else None, given, chosen, found, offer)

    def _try_neighbours(self, trace: Trace, period: int, share: float) -> None:
        """Bisection skips most settings beside the best, and a safer choice is most likely among them."""
        tried = {trial.settings: trial for trial in self._trials if trial.period == period}
        best = self._best(tried.values())
        if tried[best].score.seconds_short:
            self._trials += self._try(
                [each for each in self.space.safer_than(best) if each not in tried], trace, period
            )
        self.progress(share)

    def _try(self, due: Sequence[Candidate], trace: Trace, period: int) -> Iterator[Trial]:
        specs = [self.space.applied(settings, self.spec) | {"syncPeriodSeconds": period} for settings in due]
        for settings, scores in zip(due, self.run(specs, trace), strict=True):
            yield Trial(settings, period, scores.fitted)

    def _find_targets(
        self, guesses: Mapping[Family, Candidate | None], trace: Trace, period: int, share: float
    ) -> None:
        """For each family, close in on the highest target that stays within the limits."""
        targets = self.space.targets
        searches = {
            family: Bisection(len(targets), targets.index(guess.target) if guess else None)
            for family, guess in guesses.items()
        }
        share_each = share / len(searches) / (3 if any(guesses.values()) else len(targets).bit_length())
        while due := [Candidate(family, targets[b.next]) for family, b in searches.items() if b.next is not None]:
            for trial in self._try(due, trace, period):
                self._trials.append(trial)
                searches[trial.settings.family].tell(self.limits.met_by(trial.score))
                self.progress(min(share_each, share))
                share = max(share - share_each, 0.0)
        self.progress(share)

    def _best(self, trials: Iterable[Trial]) -> Candidate:
        # Of two with the same score, the one without a forecast is simpler.
        return min(trials, key=lambda trial: (self.limits.rank(trial.score), trial.settings.family.forecast)).settings
