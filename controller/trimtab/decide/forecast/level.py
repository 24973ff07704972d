"""The total demand in one reading, and how it stands to the pods that serve it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trimtab.api.metrics import ContainerResourceMetric, ResourceMetric, WorkloadMetric
from trimtab.api.pod import Pod
from trimtab.decide.observation import PodSamples, Reading, Sample
from trimtab.decide.pod_health import is_serving, was_ready
from trimtab.decide.proposal import Proposal, Situation
from trimtab.decide.saturation import Span, steady_total

# The share of its limit at which a pod counts as throttled. Its use is uneven, so the mean stays a little below.
_AT_LIMIT = 0.9


class Level(NamedTuple):
    # In milli-units, over the `window` seconds (0 if unknown) up to `time`.
    total: float
    time: float
    window: float
    # Of a per-pod metric: how many pods shared the total at the window's end, and the CPU limit of each.
    pods: int = 0
    limit: float | None = None
    # Whether as many did throughout.
    same_pods: bool = True

    @property
    def is_at_limit(self) -> bool:
        """If so, the total is only the least that the demand can be."""
        return self.limit is not None and self.total >= _AT_LIMIT * self.limit * self.pods


def level_of(proposal: Proposal, reading: Reading, situation: Situation) -> Level | None:
    block, pods = proposal.metric.block, situation.seen.pods
    if proposal.failure or proposal.amount is None:
        return None
    if isinstance(block, WorkloadMetric):
        assert isinstance(reading, Sample)
        return Level(reading.amount, min(reading.time, situation.now), reading.window)
    assert isinstance(reading, Mapping) and isinstance(pods, Sequence)
    if isinstance(block, ResourceMetric):
        return _cpu_level(proposal, block, pods, reading, situation)
    # A new pod's rate covers only its own part of the window, so the sum is right.
    sample = next((each for pod in pods if isinstance(each := reading.get(pod.name), Sample)), None)
    assert sample is not None
    time = min(sample.time, situation.now)
    return Level(proposal.amount * proposal.sampled, time, sample.window, proposal.sampled)


def _cpu_level(
    proposal: Proposal, block: ResourceMetric, pods: Sequence[Pod], samples: PodSamples, situation: Situation
) -> Level | None:
    """A new pod's CPU includes its start-up. So it is taken to have borne as much as the others once it was ready."""
    left_out = {name for names in proposal.left_out.values() for name in names}
    settled = [pod for pod in pods if pod.name not in left_out and is_serving(pod)]
    used = [sample for pod in settled if isinstance(sample := samples[pod.name], Sample)]
    if not used:
        return None
    end, window = min(used[0].time, situation.now), used[0].window
    start = end - window
    # When pods began or ceased to serve within the window, and by how many.
    turns = [(each.time, each.delta) for each in situation.changes if each.delta < 0 and each.time > start]
    serving = 0
    for pod in pods:
        if pod.terminating or pod.finished:
            continue
        serving += (serves := is_serving(pod))
        if pod.ready_changed_at > start and (serves or was_ready(pod)):
            turns.append((pod.ready_changed_at, 1 if serves else -1))

    # The seconds of the window for which each number of pods served.
    spans, until = [], end
    for time, delta in sorted(turns, reverse=True):
        if time < end:
            spans.append(Span(max(serving, 1), until - time))
            until = time
        serving -= delta
    spans.append(Span(max(serving, 1), until - start if window else 1.0))
    container = block.container if isinstance(block, ContainerResourceMetric) else None
    usage, limit = sum(sample.amount for sample in used) / len(used), settled[-1].requests.cpu_limit(container)
    total = steady_total(usage, spans, limit or math.inf)
    return Level(total, end, window, spans[0][0], limit, min(spans)[0] == max(spans)[0])
