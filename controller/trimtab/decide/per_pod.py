"""Proposals of Resource, ContainerResource and Pods metrics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from trimtab.api.metric_base import Metric
from trimtab.api.metrics import ContainerResourceMetric, MetricSpec, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.api.quantity import to_milli
from trimtab.api.scale import Violation
from trimtab.decide.observation import NO_ANSWER_YET, Failure, NotRead, PodSamples, Reading, Sample
from trimtab.decide.pod_health import PodState, is_loading, is_serving, is_young, state_of, trouble_of, was_ready
from trimtab.decide.proposal import HPA_PERIOD, Basis, LeftOut, Proposal, Situation
from trimtab.decide.tolerance import is_tolerated

# Up to this share of the pods may have unusable samples. They count as missing, and the rest can still scale down.
_TOLERATED_BAD_SHARE = 0.1
# From a pod becoming ready until traffic reaches it.
_ROUTING_DELAY = 5.0
# Over less of a window than this, a drop in usage is lost in the samples' noise.
_LEAST_SHARE = 0.1
_ALL_STARTING = Failure("every pod is pending or starting")
_SET_ONE = "set one, or use an AverageValue target"


@dataclass(slots=True)
class PodGroups:
    sampled: list[Pod] = field(default_factory=list)
    usage: int = 0
    # The earliest start and the earliest end of their samples.
    reading_start: float = math.inf
    reading_end: float = math.inf
    # The sampled pods that are not ready, and their part of `usage`.
    not_serving: int = 0
    usage_not_serving: int = 0

    unready: list[Pod] = field(default_factory=list)
    # The unready pods that do serve, but whose CPU sample began before they did.
    newly_ready: list[tuple[Pod, Sample]] = field(default_factory=list)
    missing: list[Pod] = field(default_factory=list)
    # What missing pods use at the least, from samples of some of their containers.
    partial_usage: int = 0

    left_out: dict[LeftOut, list[str]] = field(default_factory=dict)
    # Why these samples may add replicas but not remove any, if so.
    doubt: Failure | None = None

    @property
    def previous_reading_start(self) -> float:
        """Where a sample that ends as these begin would begin."""
        return self.reading_start - (self.reading_end - self.reading_start)

    def add_sampled(self, pod: Pod, usage: int, sample: Sample, situation: Situation) -> None:
        self.sampled.append(pod)
        self.usage += usage
        if sample.doubt:
            self.doubt = Failure(sample.doubt)
        # Most samples begin and end with an earlier one, and this runs for every pod of a fleet.
        if sample.time < self.reading_end:
            self.reading_end = sample.time
        if sample.time - (sample.window or HPA_PERIOD) < self.reading_start or sample.time > situation.now:
            self.reading_start = min(self.reading_start, situation.start_of(sample))
        if pod.ready != "True":
            self.not_serving += 1
            self.usage_not_serving += usage

    def leave_out(self, pod: Pod, why: LeftOut) -> None:
        self.left_out.setdefault(why, []).append(pod.name)
        if why is LeftOut.UNREADY:
            self.unready.append(pod)
        elif why in (LeftOut.MISSING, LeftOut.BAD_SAMPLE, LeftOut.PARTIAL_SAMPLE, LeftOut.NOT_READ):
            self.missing.append(pod)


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
        return _fail_for_want_of_samples(proposal, reading, pods, situation)
    assert isinstance(reading, Mapping)

    groups = group_pods(metric.block, pods, reading, situation)
    proposal.left_out = groups.left_out
    if not groups.sampled:
        cause = groups.doubt or _nothing_to_go_on(groups, situation)
        return _fail_for_want_of_samples(proposal, cause, pods, situation)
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
    if proposal.replicas == 1 and situation.spec.min_replicas == 0 and not _has_work(proposal, groups, situation):
        return proposal.settle(Basis.NO_SAY, 0)
    return proposal


def _fail_for_want_of_samples(
    proposal: Proposal, cause: Failure, pods: Sequence[Pod], situation: Situation
) -> Proposal:
    live = [pod for pod in pods if not (pod.terminating or pod.finished)]
    proposal.awaits_pods = cause is not NO_ANSWER_YET and bool(live) and all(is_loading(p, situation) for p in live)
    return proposal.fail(_ALL_STARTING if proposal.awaits_pods else cause)


def _has_work(proposal: Proposal, groups: PodGroups, situation: Situation) -> bool:
    """Even an idle pod uses CPU and memory, and probes make a small rate. But a gauge of 1 is a request or a job."""
    if isinstance(proposal.metric.block, ResourceMetric):
        return False
    threshold = situation.spec.busy_pods.threshold if situation.spec.busy_pods else None
    return groups.usage >= 1000 if threshold is None else groups.usage > to_milli(threshold)


def _serving_pods_are_busy(proposal: Proposal, groups: PodGroups, situation: Situation) -> bool:
    """Whether the ready pods are above the target, and only those that take no traffic bring the mean below it."""
    serving = len(groups.sampled) - groups.not_serving
    if serving == 0 or groups.usage == 0:
        return False
    assert proposal.ratio is not None
    share = (groups.usage - groups.usage_not_serving) / groups.usage
    return proposal.ratio * share * len(groups.sampled) / serving > 1.0 + situation.spec.up.tolerance


def _nothing_to_go_on(groups: PodGroups, situation: Situation) -> Failure:
    states = [(pod, state_of(pod, situation)) for pod in (*groups.missing, *groups.unready)]
    failing = [pod for pod, state in states if state is PodState.FAILING]
    if failing and all(state is not PodState.READY for _, state in states):
        first = min(failing, key=lambda pod: pod.name)
        trouble = trouble_of(first, situation.now)
        return Failure(f"the pods are failing, so none has a sample ({first.name}{trouble and ': '}{trouble})")
    if any(state is PodState.READY for _, state in states) and groups.missing:
        return Failure("no ready pod has a sample; if that lasts, check that the metrics API covers these pods")
    if states:
        return _ALL_STARTING
    return Failure("the target has no live pods")


def _calculate(proposal: Proposal, groups: PodGroups, situation: Situation) -> None:
    block, current = proposal.metric.block, situation.seen.replicas
    goal, sampled = block.goal, len(groups.sampled)
    requests, requested = _requests(block, groups) if goal.form == "Utilization" else (None, 0)
    first = groups.usage // sampled if requests is None else groups.usage * 100 // requested
    ratio = proposal.ratio = first / goal.amount
    proposal.amount = groups.usage // sampled
    proposal.utilization = None if requests is None else first
    if situation.spec.forecast:
        percent = 1.0 if requests is None else requested / sampled / 100
        proposal.sampled, proposal.usage_on_target = sampled, goal.amount * percent

    # Pods without a usable sample get the value that argues most against the change.
    doubtful = groups.missing + groups.unready if ratio > 1.0 else groups.missing if ratio < 1.0 else []
    cautious = ratio
    if doubtful:
        if ratio > 1.0:
            proposal.shared_overload = _overload_of_new_pods(block, groups)
            assumed = groups.partial_usage + proposal.shared_overload
            # Pods that were not read are like those that were, which were chosen at random.
            not_read = len(groups.left_out.get(LeftOut.NOT_READ, ()))
            assumed += groups.usage * not_read // (sampled + len(groups.missing) - not_read)
        elif requests is None:
            assumed = goal.amount * len(doubtful)
        else:
            assumed = sum(requests[pod.name] * max(100, goal.amount) // 100 for pod in doubtful)
        if requests is None:
            level = (groups.usage + assumed) // (sampled + len(doubtful))
        else:
            level = (groups.usage + assumed) * 100 // (requested + sum(requests[pod.name] for pod in doubtful))
        cautious = proposal.cautious_ratio = level / goal.amount

    if is_tolerated(cautious, proposal, situation, groups.previous_reading_start):
        proposal.settle(Basis.WITHIN_TOLERANCE, current)
    elif (cautious > 1.0) != (ratio > 1.0):
        proposal.settle(Basis.DOUBTFUL_PODS, current)
    else:
        situation.multiply(proposal, cautious, sampled + len(doubtful), groups.reading_start)


def group_pods(block: Metric, pods: Sequence[Pod], samples: PodSamples, situation: Situation) -> PodGroups:
    is_cpu = isinstance(block, ResourceMetric) and block.name == "cpu"
    is_whole_pod = not isinstance(block, ContainerResourceMetric)
    groups, faults, partial = PodGroups(), [], []
    if situation.seen.foreign_pods:
        groups.left_out[LeftOut.FOREIGN] = list(situation.seen.foreign_pods)

    # The last sample that was taken whole, and its pod's requests. In a replay, most pods share them.
    known: Sample | None = None
    known_requests = None
    for pod in pods:
        sample = samples.get(pod.name)
        if (
            sample is known
            and known
            and pod.requests is known_requests
            and is_serving(pod)
            and not (pod.terminating or (is_cpu and _is_starting(pod, known, situation)))
        ):
            groups.sampled.append(pod)
            groups.usage += known.amount
        elif pod.terminating:
            groups.leave_out(pod, LeftOut.TERMINATING)
        elif pod.finished:
            groups.leave_out(pod, LeftOut.FINISHED)
        elif pod.phase == "Pending" or (is_cpu and isinstance(sample, Sample) and _is_starting(pod, sample, situation)):
            groups.leave_out(pod, LeftOut.UNREADY)
            if is_serving(pod) and isinstance(sample, Sample) and not situation.fault_of(sample):
                groups.newly_ready.append((pod, sample))
        elif sample is None or (isinstance(sample, Failure) and is_loading(pod, situation)):
            groups.leave_out(pod, LeftOut.MISSING)
        elif isinstance(sample, NotRead):
            groups.leave_out(pod, LeftOut.NOT_READ)
            faults.append(Failure(sample.message))
        elif fault := sample if isinstance(sample, Failure) else situation.fault_of(sample):
            groups.leave_out(pod, LeftOut.BAD_SAMPLE)
            faults.append(Failure(f"pod {pod.name}: {fault.message}"))
        else:
            assert isinstance(sample, Sample)
            if not (is_whole_pod and sample.containers) or sample.containers.keys() == pod.requests.containers.keys():
                groups.add_sampled(pod, sample.amount, sample, situation)
                known, known_requests = sample, pod.requests
            elif _unsampled_containers(pod, sample):
                partial.append((pod, sample))
            else:
                groups.add_sampled(pod, _usage(block, pod, sample), sample, situation)

    if partial:
        _add_partial(groups, block, partial, situation)
    if len(faults) > _TOLERATED_BAD_SHARE * (len(groups.sampled) + len(groups.missing)):
        groups.doubt = faults[0]
    return groups


def _add_partial(groups: PodGroups, block: Metric, partial: list[tuple[Pod, Sample]], situation: Situation) -> None:
    """Such pods count as missing. With no whole sample at all, the ready ones are measured by what they do show."""
    is_all_there_is = not groups.sampled
    if is_all_there_is:
        pod, sample = partial[0]
        groups.doubt = Failure(
            f"container {_unsampled_containers(pod, sample)[0]} of pod {pod.name} has no sample;"
            " if that lasts, use a ContainerResource metric"
        )
    for pod, sample in partial:
        covered = {name: each for name, each in pod.requests.containers.items() if name in (sample.containers or ())}
        if is_all_there_is and covered and is_serving(pod):
            part = pod._replace(requests=replace(pod.requests, containers=covered))
            groups.add_sampled(part, _usage(block, pod, sample), sample, situation)
        else:
            groups.leave_out(pod, LeftOut.PARTIAL_SAMPLE)
            groups.partial_usage += _usage(block, pod, sample)


def _unsampled_containers(pod: Pod, sample: Sample) -> list[str]:
    return [name for name in pod.requests.containers if name not in (sample.containers or ())]


def _usage(block: Metric, pod: Pod, sample: Sample) -> int:
    """The usage that the pod's requests are for. They do not cover a debug container, for example."""
    if block.goal.form != "Utilization" or pod.requests.pod_level is not None or not sample.containers:
        return sample.amount
    return sum(amount for name, amount in sample.containers.items() if name in pod.requests.containers)


def _is_starting(pod: Pod, sample: Sample, situation: Situation) -> bool:
    """Whether the pod's CPU may still be that of its start-up."""
    if pod.ready is None or pod.started_at is None:
        return True
    if pod.ready == "False":
        return not was_ready(pod) or is_young(pod, situation)
    return sample.time < pod.ready_changed_at + sample.window and is_young(pod, situation)


def _requests(block: Metric, groups: PodGroups) -> tuple[dict[str, int], int]:
    """Each pod's request, and the total of the sampled pods'."""
    assert isinstance(block, ResourceMetric)
    requests, lacking, previous, request = {}, [], None, None
    for pod in (*groups.sampled, *groups.unready, *groups.missing):
        # The pods of one template share one Requests.
        if pod.requests is not previous:
            previous, request = pod.requests, _request(block, pod)
        requests[pod.name] = request or 0
        if request is None:
            lacking.append(pod.name)
    total = sum([requests[pod.name] for pod in groups.sampled])
    if total == 0:
        raise _NoRequestError(f"the pods request 0 {block.name}; raise the request, or use an AverageValue target")
    if not lacking:
        return requests, total
    # A pod that lacks the named container weighs as much as an average one, not nothing.
    requests |= dict.fromkeys(lacking, total // len(groups.sampled))
    return requests, sum(requests[pod.name] for pod in groups.sampled)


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


# A CPU limit hides part of the load, so a scale-up takes several steps. A new pod's first sample includes its start-up,
# and the HPA takes that pod for idle until a whole sample window has passed, which delays each step. The rest of this
# file works out what the new pods carry from how much they took off the older ones.


class SampledPods(NamedTuple):
    """The pods whose samples are usable."""

    pods: int
    # Totals.
    usage: int
    limit: int
    # The earliest start and the earliest end of their samples.
    start: float
    end: float


class ServingSpan(NamedTuple):
    """A part of a sample's window, in which that many pods served."""

    pods: int
    seconds: float


def _overload_of_new_pods(block: Metric, groups: PodGroups) -> int:
    """The CPU that newly ready pods use, beyond what the sampled pods show."""
    if not groups.newly_ready:
        return 0
    container = block.container if isinstance(block, ContainerResourceMetric) else None
    limits = [pod.requests.cpu_limit(container) for pod in groups.sampled]
    if None in limits:
        return 0
    older = SampledPods(len(limits), groups.usage, sum(filter(None, limits)), groups.reading_start, groups.reading_end)
    return total_usage(older, groups.newly_ready) - groups.usage


def total_usage(older: SampledPods, newly_ready: Sequence[tuple[Pod, Sample]]) -> int:
    """The CPU that the older and the newly ready pods use together."""
    latest = older.end - _LEAST_SHARE * (older.end - older.start)
    joined = [(at, sample) for pod, sample in newly_ready if (at := pod.ready_changed_at + _ROUTING_DELAY) <= latest]
    edges = [older.start, *sorted(max(at, older.start) for at, _ in joined), older.end]
    spans = [ServingSpan(older.pods + n, end - start) for n, (start, end) in enumerate(pairwise(edges))]
    each = steady_total(older.usage / older.pods, spans, older.limit / older.pods) / spans[-1].pods
    # A pod that gets no traffic, as with long-lived connections, shows that in its own sample.
    own = (sample.amount * sample.window / max(sample.time - at, 1.0) for at, sample in joined)
    return max(older.usage, int(each * older.pods + sum(min(each, usage) for usage in own)))


def steady_total(usage: float, spans: Sequence[ServingSpan], limit: float) -> float:
    """The steady total that gives each pod this mean usage. While pods were too few, they used only their limit."""
    spans = sorted(span for span in spans if span.seconds > 0)
    used = min(usage, limit) * sum(seconds for _, seconds in spans)
    for index, (pods, seconds) in enumerate(spans):
        total = used / sum(length / count for count, length in spans[index:])
        if total <= limit * pods or index == len(spans) - 1:
            break
        used -= limit * seconds
    return min(total, limit * spans[-1].pods)
