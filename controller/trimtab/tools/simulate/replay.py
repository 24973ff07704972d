"""One spec on one trace, decision by decision."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD, AutoscalerSpec
from trimtab.api.metric_base import WorkloadMetric
from trimtab.decide.bounds import bounds_at
from trimtab.decide.core import carry_on, decide
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.forecast.outlook import Outlook
from trimtab.decide.history import History
from trimtab.decide.proposal import Situation
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.trace import Floats, ReplayScore, Timeline, Trace
from trimtab.tools.simulate.workload import (
    MetricsServerSampler,
    Workload,
    check_replayable,
    replayed_metric,
    sampler_for,
    target_load,
)
from trimtab.tools.simulate.world import World

MOST_DECISIONS = 20_000_000
_PARTS = 100
# The controller learns when metrics-server renews its samples, and decides this soon after.
_AFTER_A_RENEWAL = 0.5
Keep = Callable[[Decision, bool], bool]


@dataclass(frozen=True, eq=False)
class Replay:
    spec: AutoscalerSpec
    workload: Workload
    trace: Trace
    timeline: Timeline
    # Those that `keep` chose.
    decisions: list[Decision]
    # In how many decisions the forecast asked for more than the metric, and what it said last.
    forecast_led: int
    last_outlook: Outlook | None

    def score(self, after: float = -math.inf, until: float = math.inf) -> ReplayScore:
        return self.timeline.score(after, until)


def replay(
    spec: AutoscalerSpec,
    trace: Trace,
    workload: Workload,
    progress: Callable[[float], None] = lambda share: None,
    keep: Keep = lambda decision, is_short: True,
) -> Replay:
    """`progress` is told each further share of the work that is done."""
    replayer = Replayer(spec, trace, workload, keep)
    for end in np.linspace(trace.start, trace.end, _PARTS + 1)[1:].tolist():
        replayer.run_until(end)
        progress(1 / _PARTS)
    return replayer.result()


class Replayer:
    """Replays a spec as if it were Active. A period is skipped if its decision is known to repeat the last one.

    `keep` is offered each decision that changed the count, or that a new rule limited while capacity was short, with
    whether it was short. A long trace has millions of decisions, so the others are dropped.
    """

    def __init__(self, spec: AutoscalerSpec, trace: Trace, workload: Workload, keep: Keep) -> None:
        spec = as_active(spec)
        check_replayable(spec, workload.idle_latency)
        self._spec, self._trace, self._workload, self._keep = spec, trace, workload, keep
        self._period = period_of(spec)
        self._ticks = array("d", decision_times(spec, trace, workload).tobytes())
        self._world = World(replayed_metric(spec), trace, workload, _initial_replicas(spec, trace, workload))
        self._forecaster = Forecaster(spec) if spec.forecast else None
        self._index, self._end = 0, trace.start
        # The last decision that was made, the history that it left, and the state of the world that it saw.
        self._last: tuple[Decision, History, object] | None = None
        self._outlook: Outlook | None = None
        self._limits: tuple[object, ...] | None = None
        self._kept: list[Decision] = []
        self._forecast_led = 0

    def run_until(self, end: float) -> None:
        ticks, world, forecaster = self._ticks, self._world, self._forecaster
        stop = bisect_left(ticks, end)
        while self._index < stop:
            now = ticks[self._index]
            world.advance(now)
            decision = self._repeated(now) or self._decide(now)
            self._index += 1
            if forecaster:
                forecaster.learn(decision)
                forecaster.fit_if_due(now)
                self._forecast_led += decision.led_by_forecast
            self._act_on(decision)
            if forecaster and world.stamps_with_the_present:
                continue
            due = bisect_left(ticks, min(decision.repeats_until, world.next_change), self._index)
            if forecaster and due > self._index:
                # They all lie in one minute, and so teach it no more than one of them does.
                forecaster.learn(decision)
                self._forecast_led += decision.led_by_forecast * (due - self._index)
            self._index = due
        world.advance(end)
        self._end = end

    def result(self) -> Replay:
        """Of the part that has been run."""
        trace, timeline = self._trace.until(self._end), self._world.timeline(self._end)
        return Replay(self._spec, self._workload, trace, timeline, self._kept, self._forecast_led, self._outlook)

    def _repeated(self, now: float) -> Decision | None:
        if self._last is None:
            return None
        decision, history, state = self._last
        if now >= decision.repeats_until or self._world.state != state:
            return None
        if self._forecaster and decision.outlook and self._world.stamps_with_the_present:
            # To a forecast, the same value at a later time is news.
            situation = Situation(now, self._spec, self._world.observe(), history.changes)
            self._outlook = self._forecaster.outlook(decision.proposals, situation)
            if self._outlook.replicas != decision.outlook.replicas:
                return None
        return replace(decision, time=now, outlook=self._outlook)

    def _decide(self, now: float) -> Decision:
        history = self._last and carry_on(self._last[0], self._last[1], self._ticks[self._index - 1])
        decision, history = decide(self._spec, self._world.observe(), history, now, self._period, self._forecaster)
        if change := decision.change:
            history = history.with_change(change)
        self._last, self._outlook = (decision, history, self._world.state), decision.outlook
        return decision

    def _act_on(self, decision: Decision) -> None:
        world = self._world
        limits = _limiting_rules(decision) if world.load > world.capacity else None
        if change := decision.change:
            world.scale(decision.desired)
        if (change or (limits and limits != self._limits)) and self._keep(decision, limits is not None):
            self._kept.append(decision)
        self._limits = limits


def as_active(spec: AutoscalerSpec) -> AutoscalerSpec:
    if spec.mode == "Active":
        return spec
    return AutoscalerSpec.model_validate(spec.to_json() | {"mode": "Active", "pinnedReplicas": None})


def period_of(spec: AutoscalerSpec) -> int:
    return spec.sync_period_seconds or DEFAULT_SYNC_PERIOD


def decision_times(spec: AutoscalerSpec, trace: Trace, workload: Workload | None = None) -> Floats:
    period = period_of(spec)
    count = math.ceil((trace.end - trace.start) / period)
    if count > MOST_DECISIONS:
        raise SimulationError(
            f"{(trace.end - trace.start) / 86400:,.0f} days at a period of {period} s are {count:,} decisions, and the "
            f"limit is {MOST_DECISIONS:,}; check the trace's first and last time, or set a longer syncPeriodSeconds"
        )
    sampler = workload and sampler_for(replayed_metric(spec), workload.sampling)
    if workload is None or not isinstance(sampler, MetricsServerSampler):
        return trace.start + period * np.arange(count, dtype=np.float64)
    # The period counts from just after a renewal: from each one, if it is the shorter of the two.
    cycle = max(sampler.interval, period)
    first = trace.start + workload.sampling.phase % sampler.interval + _AFTER_A_RENEWAL - 2 * cycle
    times = np.add.outer(np.arange(first, trace.end, cycle), np.arange(0, cycle, period)).ravel()
    return np.append(trace.start, times[(times > trace.start) & (times < trace.end)])


def _limiting_rules(decision: Decision) -> tuple[object, ...]:
    return (
        decision.settled_by,
        decision.stabilized_by,
        decision.limited_by,
        decision.largest_proposal and decision.largest_proposal.basis,
    )


def _initial_replicas(spec: AutoscalerSpec, trace: Trace, workload: Workload) -> int:
    bounds = bounds_at(spec, trace.start)
    if bounds.error:
        raise SimulationError(bounds.error)
    if workload.initial_replicas is not None:
        return workload.initial_replicas
    if spec.pinned_replicas is not None:
        return spec.pinned_replicas
    block, load = replayed_metric(spec), float(trace.values[0])
    asleep = spec.min_replicas == 0 and isinstance(block, WorkloadMetric) and load * 1000 <= block.activation_milli
    wanted = 0 if block is None or asleep else math.ceil(round(load / target_load(block, workload), 9))
    return min(max(wanted, bounds.floor.replicas), bounds.cap.replicas)
