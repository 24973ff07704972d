"""One metric's proposal in words."""

from trimtab.api.metrics import ResourceMetric, WorkloadMetric
from trimtab.decide.proposal import Basis, Proposal


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def reading(proposal: Proposal) -> str:
    """The value against its target, such as "cpu at 140% (target 70%)"."""
    block = proposal.metric.block
    if proposal.amount is None:
        return proposal.metric.label
    if proposal.utilization is not None:
        return f"{proposal.metric.label} at {proposal.utilization}% (target {block.goal.amount}%)"
    value, target = amount_in_words(proposal, proposal.amount), amount_in_words(proposal, block.goal.amount)
    if not isinstance(block, WorkloadMetric):
        return f"{proposal.metric.label} at {value} per pod (target {target})"
    goal = f"target {target}{' per pod' if block.goal.form == 'AverageValue' else ''}"
    if proposal.sample and proposal.sample.parts:
        parts = ", ".join(f"{amount_in_words(proposal, amount)} {name}" for name, amount in proposal.sample.parts)
        goal = f"{parts}; {goal}"
    return f"{proposal.metric.label} at {value} ({goal})"


def arithmetic(proposal: Proposal) -> str:
    if proposal.failure is None:
        note = f"; {proposal.sample.note}" if proposal.sample and proposal.sample.note else ""
        waived = "; no tolerance applies while a scale-up is under way" if proposal.finishes_scale_up else ""
        return f"{reading(proposal)}: {_working(proposal)}{waived}{note}"
    failed = f"{proposal.metric.label} failed: {proposal.failure}"
    if proposal.basis is Basis.FALLBACK:
        return f"{failed}; its fallback applies"
    return f"{failed}; it is too soon for its fallback" if proposal.fallback_at else failed


def _working(proposal: Proposal) -> str:
    block = proposal.metric.block
    match proposal.basis:
        case Basis.NO_SAY:
            return "nothing else needs a pod, and this metric does not keep the last one running"
        case Basis.IDLE_MEMORY:
            return "nothing else needs a pod, and idle pods keep their memory, so it is ignored"
        case Basis.NO_POD_READY:
            return "there is no work and no ready pod to measure, so this metric is ignored"
        case Basis.READY_PODS_BUSY:
            return f"the ready pods alone are above the target, so it stays {proposal.replicas}"
        case Basis.INACTIVE | Basis.ACTIVATED if proposal.sample and proposal.sample.active is not None:
            work = "work" if proposal.sample.active else "no work"
            return f"the source says that there is {work}, so it asks for {proposal.replicas}"
        case Basis.INACTIVE | Basis.ACTIVATED:
            assert isinstance(block, WorkloadMetric)
            side = "above" if proposal.basis is Basis.ACTIVATED else "not above"
            threshold = amount_in_words(proposal, block.activation_milli)
            return f"{side} the activation threshold of {threshold}, so it asks for {proposal.replicas}"
        case Basis.PARTITIONS:
            return f"a replica without a partition would be idle, so it asks for {proposal.replicas}, one for each"
        case Basis.TOTAL:
            assert proposal.amount is not None
            value, target = amount_in_words(proposal, proposal.amount), amount_in_words(proposal, block.goal.amount)
            return f"{value} / {target} rounds up to {proposal.replicas}"

    ratio = f"ratio {proposal.ratio:.4g}"
    if proposal.cautious_ratio is not None:
        assert proposal.ratio is not None
        assumed = f"if the pods without a usable sample are {'idle' if proposal.ratio > 1 else 'busy'}"
        if proposal.shared_overload:
            assumed = "with the load that the newly ready pods must be carrying"
        ratio += f" ({proposal.cautious_ratio:.4g} {assumed})"
    if proposal.basis is Basis.WITHIN_TOLERANCE:
        return f"{ratio} is within tolerance"
    if proposal.basis is Basis.DOUBTFUL_PODS:
        return f"{ratio} leaves the direction in doubt"
    assert proposal.multiplier is not None
    product = f"{ratio} x {plural(proposal.multiplier, 'pod')}"
    if proposal.basis is Basis.AGAINST_DIRECTION:
        return f"{product} would move against the metric, so it stays {proposal.replicas}"
    if proposal.basis is Basis.PREDATES_CHANGE:
        return f"{product}, the count before a change that this reading may predate, gives {proposal.replicas}"
    return f"{product} rounds up to {proposal.replicas}"


def amount_in_words(proposal: Proposal, milli: int) -> str:
    block = proposal.metric.block
    if isinstance(block, ResourceMetric) and block.name == "cpu":
        return f"{milli}m"
    if isinstance(block, ResourceMetric) and block.name == "memory":
        return f"{milli / 1000 / 2**20:.1f}".removesuffix(".0") + "Mi"
    return f"{milli / 1000:.12g}"
