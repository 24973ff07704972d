"""Every metric's proposal: from its reading, from its fallback, or from an answer that came late."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from trimtab.api.kinds.redis import RedisMetric
from trimtab.api.metric_base import QueueMetric, WorkloadMetric
from trimtab.api.metrics import FormulaMetric, MetricSpec, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.api.reasons import Reason
from trimtab.api.scale import Violation
from trimtab.decide.decision import Decision
from trimtab.decide.draining import demand_on
from trimtab.decide.history import Change
from trimtab.decide.observation import Failure, Reading, Sample
from trimtab.decide.per_pod import propose_per_pod
from trimtab.decide.pod_health import PodState, is_serving, is_young, state_of, was_ready
from trimtab.decide.proposal import HPA_PERIOD, Basis, Proposal, Situation, round_up
from trimtab.decide.steady_load import PastValue, stuck_jobs, usual_jobs, with_value
from trimtab.decide.tolerance import is_tolerated
from trimtab.decide.waiting_time import Fleet, QueueLog, logged, plan, release_once_measured


def propose(
    situation: Situation,
    failing_since: Mapping[str, float],
    early_rises: Mapping[str, Change],
    queue_logs: Mapping[str, QueueLog],
) -> tuple[list[Proposal], dict[str, float]]:
    """The proposals in the spec's order, and since when each metric with a fallback has been failing."""
    proposals, still_failing = [], {}
    for metric, given in zip(situation.spec.effective_metrics, situation.seen.readings, strict=True):
        block, reading = metric.block, given
        propose_one = propose_whole_workload if isinstance(block, WorkloadMetric) else propose_per_pod
        if isinstance(block, FormulaMetric) and block.defaults_after_seconds and _lacks_an_input(reading):
            situation.expire_now()
            since = still_failing[metric.key] = failing_since.get(metric.key, situation.now)
            if isinstance(reading, Sample) and situation.is_within(block.defaults_after_seconds, since):
                reading = Failure("an input has failed, and it is too soon for its default")
        proposal = propose_one(metric, reading, situation)
        if early_rises and (rise := early_rises.get(metric.key)):
            situation.expire_now()
            earlier = propose_one(metric, reading, _as_it_was_before(rise, situation))
            if (earlier.replicas or 0) > max(proposal.replicas or 0, situation.seen.replicas):
                proposal = earlier
        if isinstance(block, QueueMetric) and block.start_within_seconds:
            _aim_at_waiting_time(proposal, reading, block.start_within_seconds, queue_logs.get(metric.key), situation)
        elif isinstance(block, RedisMetric):
            _pass_over_chance_peak(proposal, queue_logs.get(metric.key), situation)
        proposals.append(proposal)
        if not proposal.failure:
            continue
        # Each period's failure is counted.
        situation.expire_now()
        if isinstance(block, WorkloadMetric) and (fallback := block.fallback):
            since = still_failing[metric.key] = failing_since.get(metric.key, situation.now)
            proposal.fallback_at = since + fallback.failure_duration_seconds
            if situation.has_reached(proposal.fallback_at):
                proposal.settle(Basis.FALLBACK, fallback.replicas).has_work = True
    return proposals, still_failing


def _lacks_an_input(reading: Reading) -> bool:
    return not isinstance(reading, Sample) or reading.uses_default


def propose_whole_workload(metric: MetricSpec, reading: Reading, situation: Situation) -> Proposal:
    proposal = _follow_reading(metric, reading, situation)
    if isinstance(reading, Sample) and reading.doubt and (proposal.replicas or 0) <= situation.seen.replicas:
        return Proposal(metric).fail(Failure(proposal.failure or reading.doubt))
    return proposal


def _follow_reading(metric: MetricSpec, reading: Reading, situation: Situation) -> Proposal:
    proposal, block = Proposal(metric), metric.block
    assert isinstance(block, WorkloadMetric)
    if isinstance(reading, Failure):
        return proposal.fail(reading)
    assert isinstance(reading, Sample)
    if fault := situation.fault_of(reading):
        return proposal.fail(fault)

    if reading.workers and isinstance(situation.seen.pods, Sequence):
        reading = demand_on(situation.seen.pods, reading, situation)
    proposal.amount, proposal.partitions, proposal.sample = reading.amount, reading.partitions, reading
    if reading.changes_at and reading.changes_at > situation.now:
        situation.act_at(reading.changes_at)
    # With `idle`, work decides only whether the workload is awake, and the value decides the count.
    may_sleep = situation.spec.min_replicas == 0 and not situation.spec.idle
    has_work = proposal.has_work = reading.amount > block.activation_milli if reading.active is None else reading.active
    if may_sleep and not has_work:
        return proposal.settle(Basis.INACTIVE, 0)
    if block.goal.form == "Value":
        _follow_value(proposal, reading, situation)
    else:
        _follow_average(proposal, reading, situation)
    if reading.partitions and proposal.replicas and proposal.replicas > reading.partitions:
        return proposal.settle(Basis.PARTITIONS, reading.partitions)
    if may_sleep and proposal.replicas == 0:
        return proposal.settle(Basis.ACTIVATED, 1)
    return proposal


def _aim_at_waiting_time(
    proposal: Proposal, sample: Reading, limit: int, log: QueueLog | None, situation: Situation
) -> None:
    """Lowers the plain target's count to what starts the jobs in time, where that can be measured."""
    # Each period's reading is logged.
    situation.expire_now()
    proposal.queue_log, pods = log, situation.seen.pods
    if proposal.failure or not (isinstance(sample, Sample) and sample.progress and isinstance(pods, Sequence)):
        return
    by_state: dict[PodState, list[Pod]] = {state: [] for state in PodState}
    for pod in pods:
        by_state[state_of(pod, situation)].append(pod)
    leaving = sum(pod.phase == "Running" for pod in by_state[PodState.GONE])
    ready, starting, failing = (by_state[each] for each in (PodState.READY, PodState.STARTING, PodState.FAILING))
    fleet = Fleet(situation.seen.replicas, ready, starting, len(failing), leaving)
    jobs, slots = sample.amount / 1000, proposal.metric.block.goal.amount / 1000
    if sample.workers and jobs > slots * len(fleet.ready):
        fleet = fleet.without_missing_workers(sample.workers, sample.time)
    log = proposal.queue_log = logged(log or QueueLog(), sample.progress, jobs, sample.time, slots, fleet, limit)
    if proposal.replicas and not sample.doubt:
        rules = situation.spec.behavior and situation.spec.behavior.scale_down
        sets_window = bool(rules and rules.stabilization_window_seconds is not None)
        proposal.plan = plan(log, sample.progress, fleet, limit, situation.now, may_release=not sets_window)
        if proposal.plan:
            proposal.release = proposal.plan.release
        elif not sets_window:
            proposal.release = release_once_measured(log, sample.progress, limit)
        if proposal.plan and proposal.plan.replicas < proposal.replicas:
            proposal.settle(Basis.WAITING_TIME, proposal.plan.replicas)


def _pass_over_chance_peak(proposal: Proposal, log: QueueLog | None, situation: Situation) -> None:
    """It never asks for fewer than the jobs in the list alone would, which is KEDA's count."""
    sample = proposal.sample
    if not (sample and sample.workers and sample.workers.shutdown) or proposal.metric.block.goal.form == "Value":
        return
    # Each period's reading is logged.
    situation.expire_now()
    stuck, parts = stuck_jobs(sample.workers.prefetched), dict(sample.parts)
    waiting = max((parts.get("waiting", 0) + parts.get("due", 0)) / 1000 - stuck, 0)
    value = PastValue(sample.time, max(sample.amount / 1000 - stuck, 0), waiting)
    values = with_value(log.values if log else (), value)
    proposal.queue_log, usual = QueueLog(values=values), usual_jobs(values)
    if usual is None or proposal.basis not in (Basis.TOTAL, Basis.WITHIN_TOLERANCE):
        return
    amount = 100 * round(10 * max(usual, waiting))
    calm = _follow_average(replace(proposal), sample._replace(amount=amount), situation)
    if 0 < (calm.replicas or 0) < (proposal.replicas or 0):
        proposal.settle(calm.basis, calm.replicas).usual_amount = amount
        proposal.ratio, proposal.finishes_scale_up = calm.ratio, calm.finishes_scale_up


def _follow_average(proposal: Proposal, sample: Sample, situation: Situation) -> Proposal:
    current, target = situation.seen.replicas, float(proposal.metric.block.goal.amount)
    if situation.spec.idle and proposal.has_work:
        # The tolerance applies to the count that it wakes to.
        current = max(current, situation.spec.min_active_replicas or 1)
    if current > 0:
        proposal.ratio = float(sample.amount) / (target * current)
        if is_tolerated(proposal.ratio, proposal, situation):
            return proposal.settle(Basis.WITHIN_TOLERANCE, current)
    return proposal.settle(Basis.TOTAL, round_up(float(sample.amount) / target))


def _follow_value(proposal: Proposal, sample: Sample, situation: Situation) -> Proposal:
    current, pods = situation.seen.replicas, situation.seen.pods
    ratio = proposal.ratio = float(sample.amount) / float(proposal.metric.block.goal.amount)
    if current == 0:
        return proposal.settle(Basis.TOTAL, round_up(ratio))
    if situation.within_tolerance(ratio):
        return proposal.settle(Basis.WITHIN_TOLERANCE, current)
    if isinstance(pods, Violation | Failure):
        return proposal.fail(pods)
    live = [pod for pod in pods if not pod.terminating and not pod.finished]
    if not live:
        return proposal.fail(Failure("the target has no live pods"))
    start = situation.start_of(sample)
    # The same value, read later, tells of newer pods.
    situation.keep_attending()
    if ratio > 1.0:
        counted = sum(_bears_the_load(pod, start, situation) for pod in live)
    else:
        # Failing pods keep their replicas at a later stage.
        counted = sum(state_of(pod, situation) in (PodState.READY, PodState.STARTING) for pod in live)
    return situation.multiply(proposal, ratio, counted, start)


def _bears_the_load(pod: Pod, reading_start: float, situation: Situation) -> bool:
    """Whether a value above its target shows that this pod is not enough. A pod that is warming up has yet to help."""
    if not is_serving(pod):
        # Overload is a common reason for a pod to lose readiness.
        return pod.phase == "Running" and was_ready(pod) and not is_young(pod, situation)
    if pod.created_at is None or pod.ready_changed_at <= reading_start:
        return True
    # The HPA first counts a pod that it added a whole number of its periods later. Any sooner would compound faster.
    added_at = max((c.time for c in situation.changes if c.delta > 0 and c.time < pod.created_at + 1), default=None)
    if added_at is None:
        return True
    return situation.has_reached(added_at + math.ceil((pod.ready_changed_at - added_at) / HPA_PERIOD) * HPA_PERIOD)


def has_no_work(proposals: Sequence[Proposal]) -> bool:
    """Whether every whole-workload metric is idle. One that can wake a workload does not depend on its pods."""
    return all(each.basis is Basis.INACTIVE for each in proposals if isinstance(each.metric.block, WorkloadMetric))


def let_sleep(proposals: Sequence[Proposal], situation: Situation) -> None:
    """Withdraw the proposals that would keep a workload with no work from reaching 0."""
    for proposal, reading in zip(proposals, situation.seen.readings, strict=True):
        if proposal.failure and isinstance(reading, Mapping) and _only_failing_pods(situation):
            proposal.failure = proposal.failure_reason = None
            proposal.settle(Basis.NO_POD_READY, 0)

    # Idle pods hold their memory, so only a shortage of it is a sign of work.
    awake = [proposal for proposal in proposals if proposal.replicas != 0]
    if all(_is_memory_with_room(proposal, situation) for proposal in awake):
        for proposal in awake:
            proposal.settle(Basis.IDLE_MEMORY, 0)


def _only_failing_pods(situation: Situation) -> bool:
    pods = situation.seen.pods
    if not isinstance(pods, Sequence):
        return False
    found = {state_of(pod, situation) for pod in pods}
    return PodState.READY not in found and not found.isdisjoint((PodState.FAILING, PodState.UNSCHEDULABLE))


def _is_memory_with_room(proposal: Proposal, situation: Situation) -> bool:
    block, ratio = proposal.metric.block, proposal.ratio
    is_memory = isinstance(block, ResourceMetric) and block.name == "memory"
    return is_memory and not proposal.failure and ratio is not None and ratio <= 1.0 + situation.spec.up.tolerance


def _as_it_was_before(rise: Change, situation: Situation) -> Situation:
    """Keeps the count independent of the order in which metrics answer.

    A quick metric may raise the count while a slow one is still being read. Set against the new count, the slow one
    could fall within tolerance, or find no pods, and ask for less than it would have. So it is judged both ways.
    """
    pods = situation.seen.pods
    if isinstance(pods, Sequence):
        pods = [pod for pod in pods if not rise.precedes(pod)]
    seen = situation.seen._replace(replicas=rise.before, pods=pods)
    return replace(situation, seen=seen, changes=[each for each in situation.changes if each.time < rise.time])


def rises_before_answer(early_rises: Mapping[str, Change], decision: Decision) -> Mapping[str, Change]:
    """The next `History.early_rises`.

    An entry lasts until its metric has answered, and no window or write stands between that answer and the count.
    """
    rise = decision.change if decision.desired > decision.current else None
    if not (rise or early_rises):
        return early_rises
    late = {each.metric.key for each in decision.proposals if each.is_late}
    if rise and decision.stabilized_by is Reason.SCALE_UP_STABILIZED and not (rise.before or decision.spec.idle):
        # The first pod went ahead of the window, which must not bring any metric within tolerance either.
        late = {each.metric.key for each in decision.proposals}
    if rise:
        return dict.fromkeys(late, rise) | dict(early_rises)
    if decision.stabilized_by is Reason.SCALE_UP_STABILIZED:
        return early_rises
    return {key: each for key, each in early_rises.items() if key in late}
