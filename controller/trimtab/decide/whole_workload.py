"""Proposals of metrics that have one value for the whole workload."""

import math

from trimtab.api.metrics import MetricSpec, WorkloadMetric
from trimtab.api.pod import Pod
from trimtab.api.scale import Violation
from trimtab.decide.observation import Failure, Reading, Sample
from trimtab.decide.pod_health import Health, health_of, is_serving, is_young, was_ready
from trimtab.decide.proposal import HPA_PERIOD, Basis, Proposal, Situation, round_up
from trimtab.decide.tolerance import is_tolerated


def propose_whole_workload(metric: MetricSpec, reading: Reading, situation: Situation) -> Proposal:
    proposal, block = Proposal(metric), metric.block
    assert isinstance(block, WorkloadMetric)
    if isinstance(reading, Failure):
        return proposal.fail(reading)
    assert isinstance(reading, Sample)
    if fault := situation.fault_of(reading):
        return proposal.fail(fault)

    proposal.amount, proposal.partitions, proposal.sample = reading.amount, reading.partitions, reading
    may_sleep = situation.spec.min_replicas == 0
    has_work = reading.amount > block.activation_milli if reading.active is None else reading.active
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


def _follow_average(proposal: Proposal, sample: Sample, situation: Situation) -> Proposal:
    current, target = situation.seen.replicas, float(proposal.metric.block.goal.amount)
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
    if ratio > 1.0:
        counted = sum(_bears_the_load(pod, start, situation) for pod in live)
    else:
        # Failing pods keep their replicas at a later stage.
        counted = sum(health_of(pod, situation) in (Health.READY, Health.STARTING) for pod in live)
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
