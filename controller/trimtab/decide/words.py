"""Words that Autoscalers and JobScalers share: for a metric's proposal, an override and a policy."""

from trimtab.api.metric_base import QueueMetric, WorkloadMetric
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
        working = f"{_chance_peak(proposal)}{_working(proposal)}"
        return f"{reading(proposal)}: {working}{waived}{_waiting_time_unused(proposal)}{note}"
    failed = f"{proposal.metric.label} failed: {proposal.failure}"
    if proposal.basis is Basis.FALLBACK:
        return f"{failed}; its fallback applies"
    return f"{failed}; it is too soon for its fallback" if proposal.fallback_at else failed


def _chance_peak(proposal: Proposal) -> str:
    if proposal.usual_amount is None:
        return ""
    return f"beside the recent values that is a chance peak, which counts as {proposal.usual_amount / 1000:g}; "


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
        case Basis.WAITING_TIME:
            return f"{_plan_in_words(proposal)}; {waiting_time_verdict(proposal)}"
        case Basis.TOTAL:
            assert proposal.amount is not None
            amount = proposal.usual_amount or proposal.amount
            value, target = amount_in_words(proposal, amount), amount_in_words(proposal, block.goal.amount)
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


def waiting_time_verdict(proposal: Proposal) -> str:
    block, plan = proposal.metric.block, proposal.plan
    assert plan and isinstance(block, QueueMetric)
    if found := plan.bottleneck:
        return (
            f"it asks for only {plan.replicas}, and jobs may start late: {found.pods} pods finish no more than"
            f" {found.fewer_pods} did, {_rate(found.throughput)}, so look for a rate limit or a full database"
        )
    return f"it asks for {plan.replicas} to start jobs within {block.start_within_seconds} s"


def _plan_in_words(proposal: Proposal) -> str:
    plan = proposal.plan
    assert plan
    words = (
        f"jobs arrive at {_rate(plan.arrivals)} and a busy pod finishes {_rate(plan.per_pod)},"
        f" so keeping up with room to spare takes {plural(plan.to_keep_up, 'pod')}"
    )
    if plan.to_clear:
        starting = f" and {plan.starting} starting" if plan.starting else ""
        words += (
            f"; the {plan.waiting:.0f} that have waited up to {plan.oldest_seconds:.0f} s take {plan.to_clear},"
            f" with {plan.start_up:.0f} s for a pod to start{starting}"
        )
    if plan.release and plan.release.lasting < plan.replicas:
        words += f"; those beyond {plan.release.lasting} stay until the backlog is gone"
    return words


def _waiting_time_unused(proposal: Proposal) -> str:
    """Why startWithinSeconds did not lower the count."""
    block = proposal.metric.block
    if not (isinstance(block, QueueMetric) and block.start_within_seconds and proposal.replicas):
        return ""
    if proposal.plan:
        return "" if proposal.basis is Basis.WAITING_TIME else f"; no fewer will do: {_plan_in_words(proposal)}"
    if proposal.sample and proposal.sample.progress:
        return "; startWithinSeconds applies once a pod's throughput has been measured"
    return "; startWithinSeconds does not apply, since the queue's finished jobs cannot be counted"


def _rate(per_second: float) -> str:
    return f"{per_second:.0f}/s" if per_second >= 100 else f"{per_second:.3g}/s"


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
