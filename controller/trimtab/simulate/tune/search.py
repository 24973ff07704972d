"""Choose on the first part of a trace, and check the choice on the rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.simulate.course import Score
from trimtab.simulate.replay import period_of
from trimtab.simulate.trace import Trace
from trimtab.simulate.tune.bracket import Bracket
from trimtab.simulate.tune.limits import Limits, is_safer_for_little
from trimtab.simulate.tune.runner import Runner, Scores
from trimtab.simulate.tune.settings import Family, Settings, Space

_LONGEST_SURVEY_PERIOD = 60


class Trial(NamedTuple):
    settings: Settings
    period: int
    score: Score


class Offer(NamedTuple):
    settings: Settings
    scores: Scores


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    # The cheapest within the limits, or else the closest to them. None where that is the given spec.
    best: Settings | None
    given: Scores
    tuned: Scores
    # Whether the tuned spec meets the limits on the fitted part.
    found: bool
    safer: Offer | None


@dataclass
class Search:
    spec: AutoscalerSpec
    space: Space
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
            offer = Offer(settings, next(self.run([self.space.applied(settings, self.spec)], trace)))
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

    def _try(self, due: Sequence[Settings], trace: Trace, period: int) -> Iterator[Trial]:
        specs = [self.space.applied(settings, self.spec) | {"syncPeriodSeconds": period} for settings in due]
        for settings, scores in zip(due, self.run(specs, trace), strict=True):
            yield Trial(settings, period, scores.fitted)

    def _find_targets(self, guesses: Mapping[Family, Settings | None], trace: Trace, period: int, share: float) -> None:
        """For each family, close in on the highest target that stays within the limits."""
        targets = self.space.targets
        brackets = {
            family: Bracket(len(targets), targets.index(guess.target) if guess else None)
            for family, guess in guesses.items()
        }
        share_each = share / len(brackets) / (3 if any(guesses.values()) else len(targets).bit_length())
        while due := [Settings(family, targets[b.next]) for family, b in brackets.items() if b.next is not None]:
            for trial in self._try(due, trace, period):
                self._trials.append(trial)
                brackets[trial.settings.family].tell(self.limits.met_by(trial.score))
                self.progress(min(share_each, share))
                share = max(share - share_each, 0.0)
        self.progress(share)

    def _best(self, trials: Iterable[Trial]) -> Settings:
        # Of two with the same score, the one without a forecast is simpler.
        return min(trials, key=lambda trial: (self.limits.rank(trial.score), trial.settings.family.forecast)).settings
