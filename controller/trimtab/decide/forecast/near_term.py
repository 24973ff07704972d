"""The forecast that needs no history: where the last minutes are heading, and what pods at their CPU limit hide."""

from typing import NamedTuple

from trimtab.api.forecast import ForecastReason
from trimtab.api.metrics import MetricSpec, PodsMetric
from trimtab.decide.forecast.level import Level, level_of
from trimtab.decide.forecast.load import measures_load, share_of_a_replica
from trimtab.decide.forecast.outlook import Lead, Outlook
from trimtab.decide.forecast.rise import RecentLevels
from trimtab.decide.observation import Reading
from trimtab.decide.proposal import Basis, Proposal, Situation, round_up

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
        guess = self._guess(level, share, most, lead.seconds + situation.now - level.time)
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

    def _guess(self, level: Level, share: float, most: float, seconds_ahead: float) -> _Guess | None:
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
            carried = level.total + rise.per_second * min(seconds_ahead, _TIMES_ITS_AGE * rise.seconds)
            total = min(carried, _TIMES_THE_READING * level.total, _TIMES_THE_LOWEST * recent.lowest)
            pace = 60 * rise.per_second / level.total
            assumption = f"it assumes that the rise of the last {rise.seconds:.0f} s, {pace:.0%} a minute, goes on"
            guesses.append(_Guess(total, "Rising", assumption))
        return max(guesses, key=lambda guess: guess.total, default=None)
