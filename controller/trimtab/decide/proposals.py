"""Every metric's proposal, with fallbacks for those that keep failing."""

from collections.abc import Mapping

from trimtab.api.metrics import WorkloadMetric
from trimtab.decide import late_answers
from trimtab.decide.history import Change
from trimtab.decide.per_pod import propose_per_pod
from trimtab.decide.proposal import Basis, Proposal, Situation
from trimtab.decide.whole_workload import propose_whole_workload


def propose(
    situation: Situation, failing_since: Mapping[str, float], overtaken: Mapping[str, Change]
) -> tuple[list[Proposal], dict[str, float]]:
    """The proposals in the spec's order, and since when each metric with a fallback has been failing."""
    proposals, still_failing = [], {}
    for metric, reading in zip(situation.spec.effective_metrics, situation.seen.readings, strict=True):
        block = metric.block
        propose_one = propose_whole_workload if isinstance(block, WorkloadMetric) else propose_per_pod
        proposal = propose_one(metric, reading, situation)
        if overtaken and (rise := overtaken.get(metric.key)):
            earlier = propose_one(metric, reading, late_answers.before(rise, situation))
            if (earlier.replicas or 0) > max(proposal.replicas or 0, situation.seen.replicas):
                proposal, situation.expires_at = earlier, situation.now
        proposals.append(proposal)
        if proposal.failure and isinstance(block, WorkloadMetric) and (fallback := block.fallback):
            since = still_failing[metric.key] = failing_since.get(metric.key, situation.now)
            proposal.fallback_at = since + fallback.failure_duration_seconds
            if situation.has_reached(proposal.fallback_at):
                proposal.settle(Basis.FALLBACK, fallback.replicas)
    return proposals, still_failing
