"""One spec on one trace, decision by decision."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD, AutoscalerSpec
from trimtab.api.metric_base import WorkloadMetric
from trimtab.decide.bounds import bounds_at
from trimtab.decide.core import decide
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.forecast.outlook import Outlook
from trimtab.decide.history import History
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
_BATCH = 2000
# The controller learns when metrics-server renews its samples, and decides this soon after.
_AFTER_A_RENEWAL = 0.5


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
    keep: Callable[[Decision, bool], bool] = lambda decision, is_short: True,
) -> Replay:
    """Replay the spec as if it were Active. `progress` is told each further share of the work that is done.

    `keep` is offered each decision that changed the count, or that a new rule limited while capacity was short, with
    whether it was short. A long trace has millions of decisions, so the others are dropped.
    """
    spec = as_active(spec)
    check_replayable(spec, workload.idle_latency)
    period, ticks = period_of(spec), decision_times(spec, trace, workload)
    world = World(replayed_metric(spec), trace, workload, _initial_replicas(spec, trace, workload))
    forecaster = Forecaster(spec) if spec.forecast else None
    history: History | None = None
    kept: list[Decision] = []
    last_limits, forecast_led = None, 0

    for first in range(0, len(ticks), _BATCH):
        batch = ticks[first : first + _BATCH]
        for now in batch.tolist():
            world.advance(now)
            decision, history = decide(spec, world.observe(), history, now, period, forecaster)
            if forecaster:
                forecaster.learn(decision)
                forecaster.fit_if_due(now)
                forecast_led += decision.led_by_forecast
            limits = _limiting_rules(decision) if world.load > world.ready * workload.capacity else None
            if change := decision.change:
                history = history.with_change(change)
                world.scale(decision.desired)
            if (change or (limits and limits != last_limits)) and keep(decision, limits is not None):
                kept.append(decision)
            last_limits = limits
        progress(len(batch) / len(ticks))

    world.advance(trace.end)
    return Replay(spec, workload, trace, world.timeline(), kept, forecast_led, decision.outlook)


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
