"""Which metrics measure load, and the total demand that one of them reads."""

import hashlib

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.metrics import MetricSpec, ResourceMetric
from trimtab.decide.proposal import LeftOut, Proposal


def measures_load(metric: MetricSpec) -> bool:
    """Memory and ratios do not: replicas that the forecast added would change them, and so feed the forecast."""
    block = metric.block
    if isinstance(block, WorkloadMetric):
        return block.goal.form == "AverageValue"
    return isinstance(block, ResourceMetric) and block.name == "cpu"


def demand_key(spec: AutoscalerSpec, metric: MetricSpec) -> str:
    """Names what is measured. A new target value keeps the history; a new query, or other pods, start another."""
    target = spec.scale_target_ref
    pods = "" if isinstance(metric.block, WorkloadMetric) else f"{target.group}/{target}"
    return hashlib.sha256(f"{metric.type} {metric.key} {pods}".encode()).hexdigest()[:12]


def total_of(proposal: Proposal) -> int | None:
    if proposal.amount is None or proposal.failure:
        return None
    if isinstance(proposal.metric.block, WorkloadMetric):
        return proposal.amount
    # A total that lacks most of the pods would be learned as a lull.
    if len(proposal.left_out.get(LeftOut.MISSING, ())) > proposal.sampled:
        return None
    return proposal.amount * proposal.sampled


def share_of_a_replica(proposal: Proposal) -> float:
    """The demand that puts one replica on target."""
    return proposal.usage_on_target or proposal.metric.block.goal.amount
