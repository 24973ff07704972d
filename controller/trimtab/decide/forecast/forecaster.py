"""One Autoscaler's forecast.

Pass it to `decide`, then show it the decision with `learn`, and run the fits that it asks for.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from statistics import median_high
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD, AutoscalerSpec
from trimtab.api.forecast import MOST_SERIES
from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.pod import Pod
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.learner import Expectation, Fit, Learner
from trimtab.decide.forecast.load import demand_key, measures_load, share_of_a_replica
from trimtab.decide.forecast.model import LEAST_HISTORY, Backtest, DemandModel, Reacting, Setting
from trimtab.decide.forecast.near_term import NearTerm, can_rise
from trimtab.decide.forecast.outlook import Lead, Outlook
from trimtab.decide.forecast.series import DAY, HOUR
from trimtab.decide.pod_health import is_serving
from trimtab.decide.proposal import Basis, Proposal, Situation, round_up

_USUAL_STARTUP = 180
# The newest pods run the present image.
_PODS_MEASURED = 9
# Kubernetes records only when readiness last changed. A pod that seems to have taken longer has lost it in between.
_LONGEST = 900.0
# The history and the fit are inexact by less than this, which must not round a full replica up to another.
_SLACK = 0.002
# A patterned rise under this share of the usual peak is noise, and wakes nothing.
_FAINT = 0.05
_NO_LOAD_METRIC = Outlook(
    "NoLoadMetric",
    "no metric measures load that it can learn; it needs CPU, or a whole-workload metric with an AverageValue target",
)
_TOO_LITTLE_HISTORY = Outlook(
    "TooLittleHistory",
    f"demand is not rising, and there is too little history for patterns, which need {LEAST_HISTORY // HOUR} hours",
)
# The start-up time is measured again after so many seconds, and taken up if it differs by this share. That costs a fit.
_MEASURE_EVERY, _CLEAR_CHANGE = 60, 0.15
# A learned forecast knows how this load's rises go on. It gives way only to this multiple of its count.
_CLEARLY_MORE = 1.25


def startup_of(pods: Sequence[Pod]) -> float | None:
    """The usual seconds from a pod's creation until it is ready, if any pod shows them."""
    starts = [
        (pod.created_at, seconds)
        for pod in pods
        if pod.created_at is not None and is_serving(pod) and not (pod.restarted or pod.terminating)
        if 0 <= (seconds := pod.ready_changed_at - pod.created_at) <= _LONGEST
    ]
    return median_high(seconds for _, seconds in nlargest(_PODS_MEASURED, starts)) if starts else None


def lead_for(spec: AutoscalerSpec, startup: float | None) -> Lead:
    assert spec.forecast
    if spec.forecast.lead_seconds:
        return Lead(spec.forecast.lead_seconds)
    if startup is None:
        seconds, origin = _USUAL_STARTUP, f"{_USUAL_STARTUP} s, as no pod shows how long a start takes"
    else:
        seconds, origin = max(round(startup), 1), f"the {startup:.0f} s that the newest pods took to start"
    window = spec.up.window
    return Lead(seconds + window, f"{origin}, plus the {window} s scale-up window" if window else origin)


class Forecaster:
    def __init__(self, spec: AutoscalerSpec, period: float | None = None) -> None:
        # By what they measure. Metrics that differ only in their target share one.
        self.learners: dict[str, Learner] = {}
        self._near_terms: dict[str, NearTerm] = {}
        self._startup: float | None = None
        self._measured_at = -math.inf
        self.follow(spec, period)

    def follow(self, spec: AutoscalerSpec, period: float | None = None) -> None:
        """Take up an edited spec. What was learned of the metrics that stay is kept."""
        earlier, self.learners = self.learners, {}
        self.spec, self._period, self._lead = spec, period, lead_for(spec, self._startup)
        keys = {at: demand_key(spec, metric) for at, metric in enumerate(spec.effective_metrics) if can_rise(metric)}
        self._near_terms = {key: self._near_terms.get(key) or NearTerm() for key in keys.values()}
        self._near_by_position = [(position, self._near_terms[key]) for position, key in keys.items()]
        self._by_position: list[tuple[int, Learner]] = []
        self._idle = _NO_LOAD_METRIC
        try:
            setting = _setting(spec, self._lead, period or spec.sync_period_seconds or DEFAULT_SYNC_PERIOD)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            self._idle = Outlook("UnknownTimeZone", "forecast.timeZone is not an IANA zone such as Europe/Berlin")
            return
        for position, metric in enumerate(spec.effective_metrics):
            key = demand_key(spec, metric)
            if measures_load(metric) and (key in self.learners or len(self.learners) < MOST_SERIES):
                learner = self.learners.get(key) or earlier.get(key) or Learner(metric, setting)
                learner.follow(metric, setting)
                self.learners[key] = learner
                self._by_position.append((position, learner))

    def outlook(self, proposals: Sequence[Proposal], situation: Situation) -> Outlook:
        self._measure_startup(situation)
        minute, lead, readings = int(situation.now // 60), self._lead, situation.seen.readings
        situation.expire_at(situation.now if self.wants_fit(situation.now) else 60 * (minute + 1))
        asleep = self.spec.min_replicas == 0 and not any(each.has_work for each in proposals)
        outlooks = [_outlook(each, proposals[at], minute, asleep, lead) for at, each in self._by_position]
        learned = max((each.replicas or 0 for each in outlooks), default=0)
        for position, near_term in self._near_by_position:
            outlook = near_term.outlook(proposals[position], readings[position], situation, lead)
            if outlook and not asleep and (outlook.replicas or 0) > _CLEARLY_MORE * learned:
                outlooks.append(outlook)
        return max(outlooks, key=lambda each: -1 if each.replicas is None else each.replicas, default=self._idle)

    def learn(self, decision: Decision) -> bool:
        """Take in the demand that the decision saw, and tell whether it saw any."""
        saw = False
        for position, learner in self._by_position if decision.proposals else ():
            if demand := learner.demand(decision.proposals[position]):
                learner.learn(int(decision.time // 60), *demand)
                saw = True
        return saw

    def wants_fit(self, now: float) -> bool:
        return any(learner.is_due(int(now // 60)) for learner in self.learners.values())

    def fits(self, now: float) -> Iterator[Fit]:
        minute = int(now // 60)
        return (learner.start_fit(minute) for learner in tuple(self.learners.values()) if learner.is_due(minute))

    def fit_if_due(self, now: float) -> None:
        """Fit here and now. The controller runs the same fits in a thread."""
        for fit in self.fits(now):
            fit.adopt(fit.run())

    def _measure_startup(self, situation: Situation) -> None:
        pods = situation.seen.pods
        if abs(situation.now - self._measured_at) < _MEASURE_EVERY:
            situation.expire_at(self._measured_at + _MEASURE_EVERY)
            return
        if not pods or not isinstance(pods, Sequence):
            return
        self._measured_at, known = situation.now, self._startup
        situation.expire_at(situation.now + _MEASURE_EVERY)
        startup = startup_of(pods)
        if startup is not None and (known is None or abs(startup - known) > _CLEAR_CHANGE * known):
            self._startup = startup
            self.follow(self.spec, self._period)


def _setting(spec: AutoscalerSpec, lead: Lead, period: float) -> Setting:
    assert spec.forecast
    return Setting(
        # A forecast must last until the next is made: a minute, or one period if that is longer.
        horizon=math.ceil((lead.seconds + max(period, 60)) / 60),
        stride=math.ceil(period / 60) + 2,
        zone=ZoneInfo(spec.forecast.time_zone or "UTC"),
        reacting=Reacting(spec.up.tolerance, spec.down.tolerance, min(max(round(spec.down.window / 60), 1), HOUR)),
        since=math.ceil(spec.forecast.learn_from.timestamp() / 60) if spec.forecast.learn_from else 0,
    )


def _is_whole(proposal: Proposal) -> bool:
    return isinstance(proposal.metric.block, WorkloadMetric)


def _outlook(learner: Learner, proposal: Proposal, minute: int, asleep: bool, lead: Lead) -> Outlook:
    model = learner.model_for(minute)
    if model is None:
        return _TOO_LITTLE_HISTORY
    if not model.score.is_good:
        return Outlook("NoBetterThanReacting", _verdict(model.score))
    if (demand := learner.demand(proposal)) is None:
        return Outlook("NoReading", f"{proposal.metric.block.label} has no reading to start from")
    if proposal.basis is Basis.NO_SAY or (asleep and not _is_whole(proposal)):
        return Outlook("NoReading", "the workload may go to 0, and what idle pods use is no load")

    total, _ = demand
    expected = learner.expect(model, minute, total)
    if proposal.basis is Basis.INACTIVE and not _wakes(proposal, model, expected):
        return Outlook("Predictable", _verdict(model.score), 0, proposal, total, lead)
    replicas = round_up(expected.peak * (1 - _SLACK) / share_of_a_replica(proposal))
    replicas = min(replicas, proposal.partitions or replicas)
    return Outlook("Predictable", _verdict(model.score), replicas, proposal, round(expected.peak), lead)


def _wakes(proposal: Proposal, model: DemandModel, expected: Expectation) -> bool:
    """Only a pattern wakes a workload. A margin for noise would never let it sleep."""
    block, rise = proposal.metric.block, expected.patterned_rise
    assert isinstance(block, WorkloadMetric) and proposal.amount is not None
    return rise > max(block.activation_milli - proposal.amount, _FAINT * model.ceiling)


@lru_cache(maxsize=256)
def _verdict(score: Backtest) -> str:
    span = f"{score.minutes / DAY:.0f} days" if score.minutes >= 2 * DAY else f"{score.minutes / HOUR:.1f} hours"
    if score.is_good:
        return f"over the last {span} it did {score.over_reacting:.0%} better than reacting"
    if score.beats_reacting:
        return f"over the last {span} it did no better than reacting with a lower target"
    return f"over the last {span} it did no better than reacting"
