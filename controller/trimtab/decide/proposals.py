"""Every metric's proposal, with fallbacks for those that keep failing."""

from collections.abc import Mapping

from trimtab.api.metrics import WorkloadMetric
from trimtab.decide.per_pod import propose_per_pod
from trimtab.decide.proposal import Basis, Proposal, Situation
from trimtab.decide.whole_workload import propose_whole_workload


def propose(situation: Situation, failing_since: Mapping[str, float]) -> tuple[list[Proposal], dict[str, float]]:
    """The proposals in the spec's order, and since when each metric with a fallback has been failing."""
    proposals, still_failing = [], {}
    for metric, reading in zip(situation.spec.effective_metrics, situation.seen.readings, strict=True):
        if not isinstance(metric.block, WorkloadMetric):
            proposals.append(propose_per_pod(metric, reading, situation))
            continue
        proposal = propose_whole_workload(metric, reading, situation)
        proposals.append(proposal)
        if proposal.failure and (fallback := metric.block.fallback):
            since = still_failing[metric.key] = failing_since.get(metric.key, situation.now)
            proposal.fallback_at = since + fallback.failure_duration_seconds
            if situation.has_reached(proposal.fallback_at):
                proposal.settle(Basis.FALLBACK, fallback.replicas)
    return proposals, still_failing
