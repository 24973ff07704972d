"""The search for the cheapest spec within limits: it chooses on the first part of a trace, and checks on the rest.

It surveys at a coarse period, and replays the finalists at the spec's own. A replay ends early once it has lost more
load than the limit allows, or has clearly cost more than the best so far.
"""

import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.tools.simulate.replay import Replayer, period_of
from trimtab.tools.simulate.trace import ReplayScore, Trace
from trimtab.tools.simulate.tune.space import Candidate, Family, Fields, SearchSpace
from trimtab.tools.simulate.workload import Workload

# A safer spec is offered if it costs at most this much more, and removes at least this much of either shortage.
_SMALL_EXTRA_COST = 0.05
_WORTHWHILE_CUT = 0.25
SURVEY_PERIOD = 60
# Up to this many seconds of load, no replay is worth cutting short.
_BRIEF = 6 * 3600
# A replay is looked at so many times on its way. Its cost is judged once it has seen two days, or a third of the load.
_CHECKPOINTS = 21
_JUDGED_AFTER = 2 * 86400
# How far the ratio of two replays' costs may move from the start to the end, and a ratio that is clear at any time.
_COST_NOISE, _FAR_DEARER = 0.03, 1.3
# A slower scale-up meets every surprise later, so it must save this much.
_SLOWER_SAVING = 0.05
# A forecast takes long to replay exactly. It must promise this saving, and has so many tries to keep the limits.
_FORECAST_SAVING, _FORECAST_TRIES = 0.03, 2
Progress = Callable[[float], None]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Bisection:
    """Finds the highest index that passes, if all below it do. From a guess, it first takes doubling steps."""

    def __init__(self, size: int, guess: int | None = None) -> None:
        self.highest_passed, self._lowest_failed = -1, size
        self._stride = size if guess is None else 1
        self.next: int | None = size // 2 if guess is None else guess

    @classmethod
    def from_the_top(cls, size: int, lowest: int) -> "Bisection":
        """Tries the highest index first, and none below `lowest`."""
        search = cls(size)
        search.highest_passed, search.next = lowest - 1, size - 1
        return search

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


@contextmanager
def mapper(jobs: int) -> Iterator[Mapper]:
    """A `map` that runs so many calls at a time."""
    if jobs == 1:
        yield map
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _end_with_the_parent)
    try:
        yield pool.map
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


class Bar(NamedTuple):
    """What a replay must stay within to be worth finishing."""

    limits: Limits = Limits(math.inf)
    # Replica-hours, up to each checkpoint.
    hours: Sequence[float] = (math.inf,) * _CHECKPOINTS


class Attempt(NamedTuple):
    """How far a replay got."""

    # Up to each checkpoint that it reached.
    hours: list[float]
    # None if it was dropped.
    fitted: ReplayScore | None = None
    held_out: ReplayScore | None = None
    is_too_dear: bool = False
    is_too_short: bool = False

    @property
    def scores(self) -> Scores:
        assert self.fitted and self.held_out
        return Scores(self.fitted, self.held_out)


@dataclass(frozen=True)
class Course:
    """The load that every candidate is put to."""

    trace: Trace
    workload: Workload
    # Where the held-out part begins.
    split: float

    def attempt(self, fields: Fields, bar: Bar, progress: Progress | None = None, *, to_the_end: bool) -> Attempt:
        start, fitted = self.trace.start, self.trace.until(self.split)
        replayer = Replayer(AutoscalerSpec.model_validate(fields), self.trace, self.workload, lambda *_: False)
        may_lose, hours = bar.limits.unserved * fitted.total * (1 + 1e-9), []
        for end, most_hours in zip(np.linspace(start, self.split, _CHECKPOINTS + 1)[1:], bar.hours, strict=True):
            replayer.run_until(float(end))
            if progress:
                progress(1 / _CHECKPOINTS)
            part = replayer.result()
            score = part.score()
            hours.append(score.replica_hours)
            is_judged = end - start >= min(_JUDGED_AFTER, (self.split - start) / 3)
            is_dear = score.replica_hours > most_hours * (1 if is_judged else _FAR_DEARER)
            is_short = score.unserved * part.trace.total > may_lose or score.seconds_short > bar.limits.seconds_short
            if is_dear or is_short:
                return Attempt(hours, is_too_dear=is_dear, is_too_short=is_short)
        if not to_the_end:
            return Attempt(hours, score)
        replayer.run_until(self.trace.end)
        return Attempt(hours, score, held_out=replayer.result().score(after=self.split))


class Trial(NamedTuple):
    """A replay that covered the fitted part."""

    # None for the given spec.
    settings: Candidate | None
    score: ReplayScore
    attempt: Attempt


class SaferChoice(NamedTuple):
    settings: Candidate
    scores: Scores


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    # How many replays were begun, and the periods of the survey and of the finalists.
    replays: int
    periods: tuple[int, int]
    # The cheapest within the limits, or else the closest to them. None where that is the given spec.
    best: Candidate | None
    given: Scores
    tuned: Scores
    # Whether the tuned spec meets the limits on the fitted part.
    found: bool
    safer: SaferChoice | None
    limits: Limits


class Search:
    def __init__(
        self,
        base: AutoscalerSpec,
        space: SearchSpace,
        course: Course,
        limits: Limits,
        run: Mapper = map,
        progress: Progress = lambda share: None,
    ) -> None:
        """Candidates are `base` with other settings. `progress` is told each further share of the work."""
        self._base, self._space, self._course, self._limits = base, space, course, limits
        self._run, self._progress = run, progress
        self._is_brief = course.split - course.trace.start <= _BRIEF
        self._exact = period_of(base)
        coarse = min(round(course.trace.step), SURVEY_PERIOD) if self._is_brief else SURVEY_PERIOD
        self._coarse = max(self._exact, coarse)
        # By period, and then by settings.
        self._attempts: dict[int, dict[Candidate | None, Attempt]] = {self._coarse: {}, self._exact: {}}

    def tune(self, given: Attempt) -> Tuning:
        """`given` is the given spec's replay, to the end."""
        exact, may_forecast = self._exact, self._space.may_forecast
        reacting = self._survey(0.25 if may_forecast else 0.55)
        forecasting = self._survey_forecasts(reacting, 0.3) if may_forecast else None
        if self._space.holds_given:
            self._attempts[exact][None] = given
        if not (forecasting and self._confirm_forecast(forecasting)) or self._is_brief:
            self._find_targets({reacting.family: self._from(reacting)}, exact, 0.25)
        best = self._best(self._trials(exact))
        found = self._limits.met_by(best.score)
        safer = self._safer_than(best) if found else None
        self._progress(1)
        trials = [each for period in self._attempts for each in self._trials(period) if each.settings]
        replays = sum(settings is not None for attempts in self._attempts.values() for settings in attempts)
        scores = given.scores, best.attempt.scores
        return Tuning(trials, replays, (self._coarse, exact), best.settings, *scores, found, safer, self._limits)

    def estimate(self) -> Trial:
        """The survey's leader, with no forecast and no check."""
        self._survey(1)
        return self._best(self._trials(self._coarse))

    def _survey(self, share: float) -> Candidate:
        # The longest window is the likeliest to meet the limits, and so to set a cost that others must beat.
        *others, first = self._space.families
        self._find_targets({first: Bisection.from_the_top(len(self._space.targets), 0)}, self._coarse, 0.5 * share)
        self._find_targets({each: self._from(self._leader()) for each in others}, self._coarse, 0.25 * share)
        for window in self._space.up_windows:
            leader, own = self._leader(), self._base.up.window
            # A window that holds no earlier decision is the same as none.
            if window == 0 or window > self._coarse:
                searches = {leader.family._replace(up_window=window): self._from(leader)}
                self._find_targets(searches, self._coarse, 0.12 * share, -_SLOWER_SAVING if window > own else 0.0)
        return self._leader()

    def _survey_forecasts(self, reacting: Candidate, share: float) -> Candidate | None:
        """The best with a forecast, if that beats reacting."""
        # A forecast knows when load will come back, which is what a long window is for.
        shortest = min(self._space.families)
        families = self._space.families if self._is_brief else [shortest]
        # It only adds replicas, so it saves only with a higher target, or else a shorter window.
        size, lowest = len(self._space.targets), self._space.targets.index(reacting.target)
        searches = {each._replace(forecast=True): Bisection.from_the_top(size, lowest) for each in families}
        self._find_targets(searches, self._coarse, share, margin=-_FORECAST_SAVING)
        return leader if (leader := self._leader()).family.forecast else None

    def _confirm_forecast(self, settings: Candidate) -> bool:
        """Whether it, or a slightly lower target, keeps the limits at the spec's own period."""
        targets = self._space.targets
        for target in targets[targets.index(settings.target) :: -1][:_FORECAST_TRIES]:
            (attempt,) = self._try([Candidate(settings.family, target)], self._exact, 0.0, 0.35)
            if attempt.is_too_dear or (attempt.fitted and self._limits.met_by(attempt.fitted)):
                return not attempt.is_too_dear
        return False

    def _safer_than(self, best: Trial) -> SaferChoice | None:
        """Bisection skips most settings beside the best, and a safer choice is most likely among them."""
        settings = best.settings
        if settings and best.score.seconds_short and (self._is_brief or not settings.family.forecast):
            self._try(self._space.safer_than(settings), self._exact, _SMALL_EXTRA_COST, 0.15)
        trials = self._trials(self._exact)
        if not (safer := [each for each in trials if each.settings and is_safer_for_little(each.score, best.score)]):
            return None
        chosen = self._best(safer)
        assert chosen.settings
        return SaferChoice(chosen.settings, chosen.attempt.scores)

    def _find_targets(
        self, searches: Mapping[Family, Bisection], period: int, share: float, margin: float = 0.0
    ) -> None:
        """For each family, close in on the highest target that stays within the limits."""
        targets = self._space.targets
        while due := [Candidate(family, targets[b.next]) for family, b in searches.items() if b.next is not None]:
            for settings, attempt in zip(due, self._try(due, period, margin, share / 3), strict=True):
                is_met = attempt.fitted is not None and self._limits.met_by(attempt.fitted)
                # Only a higher target is cheaper, and only a lower one serves more.
                searches[settings.family].tell(is_met or attempt.is_too_dear)
                if attempt.is_too_dear and attempt.is_too_short:
                    searches[settings.family].next = None
            share *= 2 / 3
        self._progress(share)

    def _from(self, guess: Candidate) -> Bisection:
        return Bisection(len(self._space.targets), self._space.targets.index(guess.target))

    def _try(self, due: Sequence[Candidate], period: int, margin: float, share: float) -> list[Attempt]:
        """Each is dropped if it costs more than the best so far, by that margin."""
        known, bar = self._attempts[period], self._bar(due[0] if due else None, period, margin)
        fresh = [each for each in due if each not in known or known[each].is_too_dear]
        specs = [self._space.applied(each, self._base) | {"syncPeriodSeconds": period} for each in fresh]
        attempt = partial(self._course.attempt, bar=bar, to_the_end=period == self._exact)
        if len(specs) == 1:
            # In this process, which can then tell how far it is.
            known[fresh[0]] = attempt(specs[0], progress=lambda part: self._progress(part * share))
            self._progress(share * (1 - len(known[fresh[0]].hours) / _CHECKPOINTS))
        else:
            known.update(zip(fresh, self._run(attempt, specs), strict=True))
            self._progress(share)
        return [known[each] for each in due]

    def _bar(self, settings: Candidate | None, period: int, margin: float) -> Bar:
        limits, hours, trials = self._limits, np.full(_CHECKPOINTS, math.inf), self._trials(period)
        best = self._best(trials) if trials else None
        if best and limits.met_by(best.score):
            if not self._is_brief:
                # Until the end, there is time to make up for a dear start.
                hours = np.multiply(best.attempt.hours, 1 + margin + np.linspace(_COST_NOISE, 0, _CHECKPOINTS))
            # One that has got to the end is kept, unless it had to save something.
            hours[-1] = best.score.replica_hours * (1 + margin) if margin < 0 else math.inf
        elif best:
            limits = Limits(max(best.score.unserved, limits.unserved))
        elif settings and settings.target == self._space.targets[0]:
            # If nothing meets the limits, the lowest target shows by how much.
            limits = Limits(math.inf)
        return Bar(Limits(math.inf) if self._is_brief else limits, hours.tolist())

    def _trials(self, period: int) -> list[Trial]:
        return [Trial(settings, each.fitted, each) for settings, each in self._attempts[period].items() if each.fitted]

    def _leader(self) -> Candidate:
        settings = self._best(self._trials(self._coarse)).settings
        assert settings
        return settings

    def _best(self, trials: Iterable[Trial]) -> Trial:
        def rank(trial: Trial) -> tuple[object, ...]:
            # Of two with the same score: the given spec, then one without a forecast, then one with its window.
            family = trial.settings and trial.settings.family
            change = (family.forecast, abs(family.down_window - self._base.down.window)) if family else ()
            return self._limits.rank(trial.score), change

        return min(trials, key=rank)
