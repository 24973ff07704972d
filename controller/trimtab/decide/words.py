"""Words that Autoscalers and JobScalers share: for a metric's proposal, an override and a policy."""

from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.metrics import ResourceMetric
from trimtab.api.status import Step
from trimtab.decide.bounds import Bound
from trimtab.decide.decision import Decision
from trimtab.decide.overrides import Override
from trimtab.decide.proposal import Basis, Proposal
from trimtab.decide.storage import moment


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


def override_in_words(override: Override) -> str:
    verbs = {"Freeze": "frozen", "FreezeScaleDown": "scale-down frozen", "Pin": f"pinned at {override.replicas}"}
    until = f"{moment(override.until):%Y-%m-%d %H:%M:%S} UTC"
    return f"{verbs[override.action]} by {override.author} until {until} ({override.reason})"


def pin_in_words(decision: Decision) -> str:
    override = decision.override
    is_override = override and override.action == "Pin"
    words = override_in_words(override) if override and is_override else f"spec.pinnedReplicas is {decision.pin}"
    cap = decision.policy and decision.policy.cap
    if cap and cap.replicas < (decision.pin or 0):
        return f"{words}; limited by {policy_bound_in_words(cap, 'cap')}"
    return words


def with_freeze(decision: Decision, summary: str) -> str:
    """`summary` is the cause of the count that there would be without a freeze."""
    if not decision.freeze:
        return summary
    otherwise = "" if decision.unfrozen is None else f"it would otherwise go to {decision.unfrozen}: "
    return f"{override_in_words(decision.freeze)}; {otherwise}{summary}"


def freeze_steps(decision: Decision) -> tuple[Step, ...]:
    return (override_step(decision.freeze, decision.desired),) if decision.freeze else ()


def override_step(override: Override, replicas: int) -> Step:
    message = f"ScalingOverride {override.name}: {override_in_words(override)}"
    return Step(stage="Mode", replicas=replicas, message=message, until=moment(override.until))


def policy_bound_in_words(bound: Bound, which: str) -> str:
    schedule = f"schedule {bound.schedule} of " if bound.schedule else ""
    return f"the {which} of {bound.replicas} in {schedule}AutoscalerPolicy {bound.policy}"


def policy_in_words(decision: Decision) -> str:
    """To follow the bounds. A policy can set the pace without setting a bound."""
    return f"; under AutoscalerPolicy {', '.join(decision.policy.names)}" if decision.policy else ""
