"""What per-pod metrics may say once nothing that could wake the workload asks for a replica."""

from collections.abc import Mapping, Sequence

from trimtab.api.metrics import ResourceMetric, WorkloadMetric
from trimtab.decide.pod_health import Health, health_of
from trimtab.decide.proposal import Basis, Proposal, Situation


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
    found = {health_of(pod, situation) for pod in pods}
    return Health.READY not in found and not found.isdisjoint((Health.FAILING, Health.UNSCHEDULABLE))


def _is_memory_with_room(proposal: Proposal, situation: Situation) -> bool:
    block, ratio = proposal.metric.block, proposal.ratio
    is_memory = isinstance(block, ResourceMetric) and block.name == "memory"
    return is_memory and not proposal.failure and ratio is not None and ratio <= 1.0 + situation.spec.up.tolerance
