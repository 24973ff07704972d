"""Proposals of Resource, ContainerResource and Pods metrics."""

from collections.abc import Mapping

from trimtab.api.metrics import ContainerResourceMetric, Metric, MetricSpec, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.api.scale import Violation
from trimtab.decide.observation import Failure, Reading
from trimtab.decide.pod_groups import PodGroups, group_pods
from trimtab.decide.proposal import Basis, Proposal, Situation
from trimtab.decide.saturation import Established, total_usage
from trimtab.decide.tolerance import is_tolerated

_SET_ONE = "set one, or use an AverageValue target"


class _NoRequestError(Exception):
    pass


def propose_per_pod(metric: MetricSpec, reading: Reading, situation: Situation) -> Proposal:
    proposal = Proposal(metric)
    current, pods = situation.seen.replicas, situation.seen.pods
    if current == 0:
        return proposal.settle(Basis.NO_SAY, 0)
    if isinstance(pods, Violation | Failure):
        return proposal.fail(pods)
    if isinstance(reading, Failure):
        return proposal.fail(reading)
    assert isinstance(reading, Mapping)

    groups = group_pods(metric.block, pods, reading, situation)
    proposal.left_out = groups.left_out
    if not groups.sampled:
        return proposal.fail(groups.doubt or _nothing_to_go_on(groups))
    try:
        _calculate(proposal, groups, situation)
    except _NoRequestError as error:
        return proposal.fail(Failure(str(error)))

    assert proposal.replicas is not None
    # Bad or partial samples must not stop a scale-up. They do stop everything else.
    if groups.doubt and proposal.replicas <= current:
        return proposal.fail(groups.doubt)
    if proposal.replicas < current and groups.not_serving and _serving_pods_are_busy(proposal, groups, situation):
        return proposal.settle(Basis.READY_PODS_BUSY, current)
    if proposal.replicas == 1 and situation.spec.min_replicas == 0:
        return proposal.settle(Basis.NO_SAY, 0)
    return proposal


def _serving_pods_are_busy(proposal: Proposal, groups: PodGroups, situation: Situation) -> bool:
    """Whether the ready pods are above the target, and only those that take no traffic bring the mean below it."""
    serving = len(groups.sampled) - groups.not_serving
    if serving == 0 or groups.usage == 0:
        return False
    assert proposal.ratio is not None
    share = (groups.usage - groups.usage_not_serving) / groups.usage
    return proposal.ratio * share * len(groups.sampled) / serving > 1.0 + situation.spec.up.tolerance


def _nothing_to_go_on(groups: PodGroups) -> Failure:
    if groups.missing:
        return Failure("no ready pod has a sample; if that lasts, check that the metrics API covers these pods")
    if groups.unready:
        return Failure("every pod is pending or starting")
    return Failure("the target has no live pods")


def _calculate(proposal: Proposal, groups: PodGroups, situation: Situation) -> None:
    block, current = proposal.metric.block, situation.seen.replicas
    goal, sampled = block.goal, len(groups.sampled)
    requests = _requests(block, groups) if goal.form == "Utilization" else None

    def level(usage: int, pods: list[Pod]) -> int:
        return usage // len(pods) if requests is None else usage * 100 // sum(requests[pod.name] for pod in pods)

    first = level(groups.usage, groups.sampled)
    ratio = proposal.ratio = first / goal.amount
    proposal.amount = groups.usage // sampled
    proposal.utilization = None if requests is None else first
    if situation.spec.forecast:
        percent = 1.0 if requests is None else sum(requests[pod.name] for pod in groups.sampled) / sampled / 100
        proposal.sampled, proposal.usage_on_target = sampled, goal.amount * percent

    # Pods without a usable sample get the value that argues most against the change.
    doubtful = groups.missing + groups.unready if ratio > 1.0 else groups.missing if ratio < 1.0 else []
    cautious = ratio
    if doubtful:
        if ratio > 1.0:
            proposal.shared_overload = _overload_of_new_pods(block, groups)
            assumed = groups.partial_usage + proposal.shared_overload
        elif requests is None:
            assumed = goal.amount * len(doubtful)
        else:
            assumed = sum(requests[pod.name] * max(100, goal.amount) // 100 for pod in doubtful)
        cautious = proposal.cautious_ratio = level(groups.usage + assumed, groups.sampled + doubtful) / goal.amount

    if is_tolerated(cautious, proposal, situation, groups.previous_reading_start):
        proposal.settle(Basis.WITHIN_TOLERANCE, current)
    elif (cautious > 1.0) != (ratio > 1.0):
        proposal.settle(Basis.DOUBTFUL_PODS, current)
    else:
        situation.multiply(proposal, cautious, sampled + len(doubtful), groups.reading_start)


def _overload_of_new_pods(block: Metric, groups: PodGroups) -> int:
    """The CPU that newly ready pods use, beyond what the sampled pods show."""
    if not groups.newly_ready:
        return 0
    container = block.container if isinstance(block, ContainerResourceMetric) else None
    limits = [pod.requests.cpu_limit(container) for pod in groups.sampled]
    if None in limits:
        return 0
    older = Established(len(limits), groups.usage, sum(filter(None, limits)), groups.reading_start, groups.reading_end)
    return total_usage(older, groups.newly_ready) - groups.usage


def _requests(block: Metric, groups: PodGroups) -> dict[str, int]:
    assert isinstance(block, ResourceMetric)
    requests = {pod.name: _request(block, pod) for pod in (*groups.sampled, *groups.unready, *groups.missing)}
    total = sum(requests[pod.name] or 0 for pod in groups.sampled)
    if total == 0:
        raise _NoRequestError(f"the pods request 0 {block.name}; raise the request, or use an AverageValue target")
    # A pod that lacks the named container weighs as much as an average one, not nothing.
    average = total // len(groups.sampled)
    return {name: average if request is None else request for name, request in requests.items()}


def _request(block: ResourceMetric, pod: Pod) -> int | None:
    containers = pod.requests.containers
    if isinstance(block, ContainerResourceMetric):
        if block.container not in containers:
            return None
        containers = {block.container: containers[block.container]}
    elif pod.requests.pod_level is not None:
        if block.name not in pod.requests.pod_level:
            raise _NoRequestError(f"pod {pod.name} has no {block.name} request; {_SET_ONE}")
        return pod.requests.pod_level[block.name]

    total = 0
    for name, requested in containers.items():
        if block.name not in requested:
            raise _NoRequestError(f"container {name} of pod {pod.name} has no {block.name} request; {_SET_ONE}")
        total += requested[block.name]
    return total
