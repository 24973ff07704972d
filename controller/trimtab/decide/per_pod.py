"""Proposals of Resource, ContainerResource and Pods metrics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from trimtab.api.metrics import ContainerResourceMetric, Metric, MetricSpec, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.api.scale import Violation
from trimtab.decide.observation import Failure, PodSamples, Reading, Sample
from trimtab.decide.pod_health import is_serving, is_young, was_ready
from trimtab.decide.proposal import Basis, LeftOut, Proposal, Situation
from trimtab.decide.saturation import Established, least_total_usage
from trimtab.decide.tolerance import is_tolerated

# Up to this share of the pods may have unusable samples. They count as missing, and the rest can still scale down.
_TOLERATED_BAD_SHARE = 0.1
_SET_ONE = "set one, or use an AverageValue target"


class _NoRequestError(Exception):
    pass


@dataclass(slots=True)
class _Groups:
    # The earliest start and the earliest end of the usable samples.
    reading_start: float
    reading_end: float = math.inf
    sampled: list[Pod] = field(default_factory=list)
    usage: int = 0
    # The sampled pods that are not ready, and their part of `usage`.
    not_serving: int = 0
    usage_not_serving: int = 0
    unready: list[Pod] = field(default_factory=list)
    # The unready pods that do serve, but whose CPU sample began before they did.
    newly_ready: list[tuple[Pod, Sample]] = field(default_factory=list)
    missing: list[Pod] = field(default_factory=list)
    # The missing pods that have a sample of some of their containers.
    partial: list[tuple[Pod, Sample]] = field(default_factory=list)
    bad_samples: list[Failure] = field(default_factory=list)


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

    groups = _group(proposal, pods, reading, situation)
    has_many_bad = len(groups.bad_samples) > _TOLERATED_BAD_SHARE * (len(groups.sampled) + len(groups.missing))
    doubt = groups.bad_samples[0] if has_many_bad else None
    if not groups.sampled:
        doubt = _use_partial_samples(proposal, groups, situation) or doubt
    if not groups.sampled:
        return proposal.fail(doubt or _nothing_to_go_on(groups))
    try:
        _calculate(proposal, groups, situation)
    except _NoRequestError as error:
        return proposal.fail(Failure(str(error)))

    assert proposal.replicas is not None
    # Bad or partial samples must not stop a scale-up. They do stop everything else.
    if doubt and proposal.replicas <= current:
        return proposal.fail(doubt)
    if proposal.replicas < current and groups.not_serving and _serving_pods_are_busy(proposal, groups, situation):
        return proposal.settle(Basis.READY_PODS_BUSY, current)
    if proposal.replicas == 1 and situation.spec.min_replicas == 0:
        return proposal.settle(Basis.NO_SAY, 0)
    return proposal


def _group(proposal: Proposal, pods: Sequence[Pod], samples: PodSamples, situation: Situation) -> _Groups:
    block = proposal.metric.block
    is_cpu = isinstance(block, ResourceMetric) and block.name == "cpu"
    is_whole_pod = not isinstance(block, ContainerResourceMetric)
    groups = _Groups(reading_start=situation.now)
    if situation.seen.foreign_pods:
        proposal.left_out[LeftOut.FOREIGN] = list(situation.seen.foreign_pods)

    for pod in pods:
        sample = samples.get(pod.name)
        if pod.terminating:
            why = LeftOut.TERMINATING
        elif pod.finished:
            why = LeftOut.FINISHED
        elif pod.phase == "Pending" or (is_cpu and isinstance(sample, Sample) and _is_starting(pod, sample, situation)):
            why = LeftOut.UNREADY
            groups.unready.append(pod)
            if is_serving(pod) and isinstance(sample, Sample) and not situation.fault_of(sample):
                groups.newly_ready.append((pod, sample))
        elif sample is None:
            why = LeftOut.MISSING
            groups.missing.append(pod)
        elif fault := sample if isinstance(sample, Failure) else situation.fault_of(sample):
            why = LeftOut.BAD_SAMPLE
            groups.missing.append(pod)
            groups.bad_samples.append(Failure(f"pod {pod.name}: {fault.message}"))
        else:
            assert isinstance(sample, Sample)
            usage: int | None = sample.amount
            if is_whole_pod and sample.containers and sample.containers.keys() != pod.requests.containers.keys():
                usage = None if _unsampled_containers(pod, sample) else _usage(block, pod, sample)
            if usage is not None:
                _add_sample(groups, pod, usage, sample, situation)
                continue
            why = LeftOut.PARTIAL_SAMPLE
            groups.missing.append(pod)
            groups.partial.append((pod, sample))
        proposal.left_out.setdefault(why, []).append(pod.name)
    return groups


def _add_sample(groups: _Groups, pod: Pod, usage: int, sample: Sample, situation: Situation) -> None:
    groups.sampled.append(pod)
    groups.usage += usage
    groups.reading_start = min(groups.reading_start, situation.start_of(sample))
    groups.reading_end = min(groups.reading_end, sample.time)
    if pod.ready != "True":
        groups.not_serving += 1
        groups.usage_not_serving += usage


def _unsampled_containers(pod: Pod, sample: Sample) -> list[str]:
    return [name for name in pod.requests.containers if name not in (sample.containers or ())]


def _usage(block: Metric, pod: Pod, sample: Sample) -> int:
    """The usage that the pod's requests are for. They do not cover a debug container, for example."""
    if block.goal.form != "Utilization" or pod.requests.pod_level is not None or not sample.containers:
        return sample.amount
    return sum(amount for name, amount in sample.containers.items() if name in pod.requests.containers)


def _use_partial_samples(proposal: Proposal, groups: _Groups, situation: Situation) -> Failure | None:
    """With no whole sample, measure the ready pods by the containers that have one. Returns what is then in doubt."""
    doubt, used = None, set()
    for pod, sample in groups.partial:
        covered = {name: each for name, each in pod.requests.containers.items() if name in (sample.containers or ())}
        doubt = doubt or Failure(
            f"container {_unsampled_containers(pod, sample)[0]} of pod {pod.name} has no sample;"
            " if that lasts, use a ContainerResource metric"
        )
        if covered and is_serving(pod):
            part = pod._replace(requests=replace(pod.requests, containers=covered))
            _add_sample(groups, part, _usage(proposal.metric.block, pod, sample), sample, situation)
            used.add(pod.name)
    groups.missing = [pod for pod in groups.missing if pod.name not in used]
    groups.partial = [(pod, sample) for pod, sample in groups.partial if pod.name not in used]
    if used:
        del proposal.left_out[LeftOut.PARTIAL_SAMPLE]
        if groups.partial:
            proposal.left_out[LeftOut.PARTIAL_SAMPLE] = [pod.name for pod, _ in groups.partial]
    return doubt


def _is_starting(pod: Pod, sample: Sample, situation: Situation) -> bool:
    """Whether the pod's CPU may still be that of its start-up."""
    if pod.ready is None or pod.started_at is None:
        return True
    if pod.ready == "False":
        return not was_ready(pod) or is_young(pod, situation)
    return sample.time < pod.ready_changed_at + sample.window and is_young(pod, situation)


def _serving_pods_are_busy(proposal: Proposal, groups: _Groups, situation: Situation) -> bool:
    """Whether the ready pods are above the target, and only those that take no traffic bring the mean below it."""
    serving = len(groups.sampled) - groups.not_serving
    if serving == 0 or groups.usage == 0:
        return False
    assert proposal.ratio is not None
    share = (groups.usage - groups.usage_not_serving) / groups.usage
    return proposal.ratio * share * len(groups.sampled) / serving > 1.0 + situation.spec.up.tolerance


def _nothing_to_go_on(groups: _Groups) -> Failure:
    if groups.missing:
        return Failure("no ready pod has a sample; if that lasts, check that the metrics API covers these pods")
    if groups.unready:
        return Failure("every pod is pending or starting")
    return Failure("the target has no live pods")


def _calculate(proposal: Proposal, groups: _Groups, situation: Situation) -> None:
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
            assumed = sum(_usage(block, pod, sample) for pod, sample in groups.partial)
            proposal.shared_overload = _overload_of_new_pods(block, groups)
            assumed += proposal.shared_overload
        elif requests is None:
            assumed = goal.amount * len(doubtful)
        else:
            assumed = sum(requests[pod.name] * max(100, goal.amount) // 100 for pod in doubtful)
        cautious = proposal.cautious_ratio = level(groups.usage + assumed, groups.sampled + doubtful) / goal.amount

    if is_tolerated(cautious, proposal, situation):
        proposal.settle(Basis.WITHIN_TOLERANCE, current)
    elif (cautious > 1.0) != (ratio > 1.0):
        proposal.settle(Basis.DOUBTFUL_PODS, current)
    else:
        situation.multiply(proposal, cautious, sampled + len(doubtful), groups.reading_start)


def _overload_of_new_pods(block: Metric, groups: _Groups) -> int:
    """The CPU that newly ready pods are certain to use, beyond what the sampled pods show."""
    if not groups.newly_ready:
        return 0
    container = block.container if isinstance(block, ContainerResourceMetric) else None
    limits = [pod.requests.cpu_limit(container) for pod in groups.sampled]
    if None in limits:
        return 0
    older = Established(len(limits), groups.usage, sum(filter(None, limits)), groups.reading_start, groups.reading_end)
    return least_total_usage(older, groups.newly_ready) - groups.usage


def _requests(block: Metric, groups: _Groups) -> dict[str, int]:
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
