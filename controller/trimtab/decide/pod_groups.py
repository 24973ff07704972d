"""Sorts a target's pods by what their samples are good for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from trimtab.api.metrics import ContainerResourceMetric, Metric, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.decide.observation import Failure, PodSamples, Sample
from trimtab.decide.pod_health import is_serving, is_young, was_ready
from trimtab.decide.proposal import HPA_PERIOD, LeftOut, Situation

# Up to this share of the pods may have unusable samples. They count as missing, and the rest can still scale down.
_TOLERATED_BAD_SHARE = 0.1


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
        elif why in (LeftOut.MISSING, LeftOut.BAD_SAMPLE, LeftOut.PARTIAL_SAMPLE):
            self.missing.append(pod)


def group_pods(block: Metric, pods: Sequence[Pod], samples: PodSamples, situation: Situation) -> PodGroups:
    is_cpu = isinstance(block, ResourceMetric) and block.name == "cpu"
    is_whole_pod = not isinstance(block, ContainerResourceMetric)
    groups, faults, partial = PodGroups(), [], []
    if situation.seen.foreign_pods:
        groups.left_out[LeftOut.FOREIGN] = list(situation.seen.foreign_pods)

    for pod in pods:
        sample = samples.get(pod.name)
        if pod.terminating:
            groups.leave_out(pod, LeftOut.TERMINATING)
        elif pod.finished:
            groups.leave_out(pod, LeftOut.FINISHED)
        elif pod.phase == "Pending" or (is_cpu and isinstance(sample, Sample) and _is_starting(pod, sample, situation)):
            groups.leave_out(pod, LeftOut.UNREADY)
            if is_serving(pod) and isinstance(sample, Sample) and not situation.fault_of(sample):
                groups.newly_ready.append((pod, sample))
        elif sample is None:
            groups.leave_out(pod, LeftOut.MISSING)
        elif fault := sample if isinstance(sample, Failure) else situation.fault_of(sample):
            groups.leave_out(pod, LeftOut.BAD_SAMPLE)
            faults.append(Failure(f"pod {pod.name}: {fault.message}"))
        else:
            assert isinstance(sample, Sample)
            if not (is_whole_pod and sample.containers) or sample.containers.keys() == pod.requests.containers.keys():
                groups.add_sampled(pod, sample.amount, sample, situation)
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
