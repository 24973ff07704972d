"""A decision in words: its steps, and its cause in one line."""

import math
from collections.abc import Sequence

from trimtab.api.reasons import Reason
from trimtab.api.status import PodGroup, Step
from trimtab.decide.bounds import Bound, Bounds
from trimtab.decide.busy_pods import BusyPodsHold, RemovalOrder
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.idle import Phase
from trimtab.decide.pod_health import FailingPods
from trimtab.decide.proposal import Basis, Proposal
from trimtab.decide.storage import moment
from trimtab.decide.words import (
    amount_in_words,
    arithmetic,
    freeze_steps,
    override_step,
    pin_in_words,
    plural,
    policy_bound_in_words,
    policy_in_words,
    reading,
    waiting_time_verdict,
    with_freeze,
)

_MOST_NAMES = 3
_WHY_IDLE_PODS_STAY = {
    RemovalOrder.BY_COST: "the idle pods cannot be put ahead of one that is unready or has a lower deletion cost",
    RemovalOrder.BY_ORDINAL: "a StatefulSet removes its last pods first",
    RemovalOrder.ROLLOUT: "during a rollout there is no choosing which pods go",
    RemovalOrder.UNKNOWN: "there is no choosing which pods of this kind of workload go",
}
_POD_EXAMPLES = 3
# Counts that the value and the target alone do not explain.
_SURPRISING = (
    Basis.INACTIVE,
    Basis.NO_SAY,
    Basis.IDLE_MEMORY,
    Basis.NO_POD_READY,
    Basis.READY_PODS_BUSY,
    Basis.AGAINST_DIRECTION,
    Basis.DOUBTFUL_PODS,
    Basis.PREDATES_CHANGE,
)
_RATE_REASONS = (Reason.SCALE_UP_LIMIT, Reason.SCALE_DOWN_LIMIT)


def summary(decision: Decision) -> str:
    """Why the count is what it is."""
    return with_freeze(decision, _cause(decision))


def _cause(decision: Decision) -> str:
    match decision.settled_by:
        case SettledBy.PAUSED:
            return "spec.mode is Paused"
        case SettledBy.PINNED:
            return pin_in_words(decision) + _pace(decision)
        case SettledBy.DISABLED:
            return "someone else set the target to 0 replicas; scale it to 1 or more to resume"
        case SettledBy.OUT_OF_BOUNDS if decision.current < decision.bounds.floor.replicas:
            return f"{decision.current} is below {_floor(decision.bounds.floor)}{_pace(decision)}"
        case SettledBy.OUT_OF_BOUNDS:
            return f"{decision.current} is above {cap_in_words(decision.bounds.cap)}{_pace(decision)}"
        case SettledBy.HELD_BY_FAILURE if decision.desired > decision.current:
            return f"there is work, so it wakes, though {failure_in_words(decision.failures[0])}"
        case SettledBy.HELD_BY_FAILURE:
            return f"holding, because {failure_in_words(decision.failures[0])}"
        case SettledBy.ASLEEP:
            busy = decision.busy and decision.busy.holds
            return _asleep(decision) + (f"; {limit_in_words(decision)}" if busy else "")
    causes = [_largest(decision)]
    if decision.stabilized_by:
        causes.append(window_in_words(decision))
    if decision.limited_by is not Reason.DESIRED_WITHIN_RANGE:
        causes.append(limit_in_words(decision))
    if decision.busy and (decision.busy.overdue or decision.busy.leaving) and not decision.busy.holds:
        causes.append(busy_pods_in_words(decision.busy))
    return "; ".join(causes)


def _asleep(decision: Decision) -> str:
    assert decision.wakefulness and decision.spec.idle
    if decision.wakefulness.phase is Phase.KEPT_ASLEEP:
        return "there is work, but idle.wakes is false, so it stays asleep"
    if decision.wakefulness.phase is Phase.IN_DOUBT:
        return "there is no work, and a schedule cannot be read"
    if decision.current > decision.bounds.floor.replicas:
        return f"the wait for work is over, so it goes to sleep, at {_floor(decision.bounds.floor)}"
    return f"there is no work, so it sleeps, at {_floor(decision.bounds.floor)}"


def _pace(decision: Decision) -> str:
    """What slows the count's way back within the bounds, if anything does."""
    causes = [window_in_words(decision)] if decision.stabilized_by else []
    if decision.limited_by in (*_RATE_REASONS, Reason.PODS_BUSY):
        causes.append(limit_in_words(decision))
    return "".join(f"; {cause}" for cause in causes)


def steps(decision: Decision) -> tuple[Step, ...]:
    return (*_steps_before_freeze(decision), *freeze_steps(decision))


def _steps_before_freeze(decision: Decision) -> tuple[Step, ...]:
    if decision.override and not decision.freeze:
        step = override_step(decision.override, decision.desired)
        return (step.model_copy(update={"message": f"ScalingOverride {decision.override.name}: {_cause(decision)}"}),)
    if decision.settled_by in (SettledBy.PAUSED, SettledBy.PINNED, SettledBy.DISABLED):
        return (Step(stage="Mode", replicas=decision.before_freeze, message=_cause(decision)),)
    metrics = tuple(_metric_step(proposal) for proposal in decision.proposals) + forecast_steps(decision)
    if decision.settled_by is SettledBy.OUT_OF_BOUNDS:
        return (*metrics, Step(stage="Bounds", replicas=decision.before_freeze, message=_cause(decision)))
    if decision.settled_by is SettledBy.HELD_BY_FAILURE:
        message = "while a metric fails, the others may add replicas but not remove any"
        return (*metrics, Step(stage="Largest", replicas=decision.before_freeze, message=message))
    if decision.settled_by is SettledBy.ASLEEP:
        asleep = Step(stage="Largest", replicas=decision.largest, message=_asleep(decision))
        return (*metrics, asleep, *_busy_pods_steps(decision))
    sleeps_at = decision.wakefulness and decision.wakefulness.sleeps_at
    return (
        *metrics,
        Step(
            stage="Largest",
            replicas=decision.largest,
            message=_largest(decision),
            until=moment(round(sleeps_at)) if sleeps_at else None,
            left_out=_failing_group(decision),
        ),
        Step(
            stage="Stabilize",
            replicas=decision.stabilized,
            message=window_in_words(decision),
            until=moment(round(decision.stabilized_until)) if decision.stabilized_until else None,
        ),
        _rate_step(decision),
        _bounds_step(decision),
        *_busy_pods_steps(decision),
    )


def proposal_in_words(proposal: Proposal) -> str:
    if proposal.basis is Basis.FALLBACK:
        return f"{proposal.metric.label} keeps failing, and its fallback asks for {proposal.replicas}"
    if proposal.basis is Basis.WAITING_TIME:
        return f"{reading(proposal)}: {waiting_time_verdict(proposal)}"
    if proposal.basis in _SURPRISING or proposal.usual_amount:
        return arithmetic(proposal)
    if _is_held_by_tolerance(proposal):
        return f"{reading(proposal)} is within tolerance, so it stays at {proposal.replicas}"
    return f"{reading(proposal)} asks for {proposal.replicas}"


def _is_held_by_tolerance(proposal: Proposal) -> bool:
    """Whether the value and the target alone would give another count."""
    if proposal.basis is not Basis.WITHIN_TOLERANCE or proposal.ratio is None or proposal.replicas is None:
        return False
    return math.ceil(round(proposal.ratio * proposal.replicas, 6)) != proposal.replicas


def failure_in_words(proposal: Proposal) -> str:
    return f"{proposal.metric.label} failed: {proposal.failure}"


def window_in_words(decision: Decision) -> str:
    if decision.stabilized_by is Reason.SCALE_UP_STABILIZED:
        return f"the {decision.spec.up.window} s scale-up window holds it at {decision.stabilized}"
    if decision.stabilized_by and (decision.stabilized or 0) > decision.current and decision.spec.rises_to_peak:
        return f"it rises to {decision.stabilized}, the peak of the last {decision.spec.down.window} s"
    if decision.stabilized_by is Reason.SCALE_DOWN_STABILIZED:
        return f"the {decision.spec.down.window} s scale-down window holds it at {decision.stabilized}"
    if decision.stabilized == decision.largest:
        return "no window holds it"
    if decision.bounds.error:
        return "a schedule cannot be read, so nothing is removed"
    return f"the count is on its way down to {cap_in_words(decision.bounds.cap)}"


def limit_in_words(decision: Decision) -> str:
    if decision.busy and decision.busy.holds:
        return busy_pods_in_words(decision.busy)
    if decision.limited_by is Reason.TOO_MANY_REPLICAS:
        return f"limited by {cap_in_words(decision.bounds.cap)}"
    if decision.limited_by is Reason.TOO_FEW_REPLICAS:
        return f"limited by {_floor(decision.bounds.floor)}"
    if decision.limited_by in _RATE_REASONS:
        return _rate(decision)
    return "within the bounds and rate policies"


def cap_in_words(cap: Bound) -> str:
    if cap.policy:
        return policy_bound_in_words(cap, "cap")
    return f"the cap of {cap.replicas} in schedule {cap.schedule}" if cap.schedule else f"maxReplicas {cap.replicas}"


def bounds_conflict_in_words(bounds: Bounds) -> str | None:
    """A floor and a cap that cannot both hold, and the remedy."""
    if cap := bounds.overridden_cap:
        remedy = "" if bounds.floor.schedule else "; to go below minReplicas, set that schedule's minReplicas too"
        return f"the floor of {bounds.floor.replicas} overrides {cap_in_words(cap)}{remedy}"
    if floor := bounds.unreachable_floor:
        return (
            f"spec.maxReplicas cuts short {_floor(floor)};"
            f" set maxReplicas to {floor.replicas} or more, in that schedule or in the spec"
        )
    return None


def failing_pods_in_words(hold: FailingPods) -> str:
    if hold.unknown:
        return f"the pods may be failing unseen, so no replica is removed: {hold.unknown}"
    count = len(hold.names)
    if hold.holds_all:
        verb = "is" if count == 1 else "are"
        return f"{count} of {plural(hold.out_of, 'pod')} {verb} failing or not ready, so no replica is removed"
    keep = "keeps its replica" if count == 1 else "keep their replicas"
    return f"{plural(count, 'failing pod')} {keep}, which makes {hold.replicas}"


def _failing_group(decision: Decision) -> tuple[PodGroup, ...] | None:
    names = decision.failing_pods.names if decision.failing_pods else ()
    return (_pod_group("failing or not ready", names),) if names else None


def _pod_group(why: str, names: Sequence[str]) -> PodGroup:
    return PodGroup(why=why, count=len(names), examples=tuple(sorted(names)[:_POD_EXAMPLES]))


def _floor(floor: Bound) -> str:
    if floor.policy:
        return policy_bound_in_words(floor, "floor")
    if floor.schedule:
        return f"the floor of {floor.replicas} in schedule {floor.schedule}"
    return f"minReplicas {floor.replicas}"


def _largest(decision: Decision) -> str:
    if decision.largest_proposal is None:
        return f"with no metrics, the count follows {_floor(decision.bounds.floor)}"
    causes = [forecast_in_words(decision) if decision.led_by_forecast else proposal_in_words(decision.largest_proposal)]
    if decision.raised_to_min_active:
        causes.append(f"minActiveReplicas is {decision.spec.min_active_replicas or 1}")
    if decision.wakefulness and decision.wakefulness.sleeps_at:
        causes.append("with no work, it is waiting to sleep")
    if decision.failing_pods:
        causes.append(failing_pods_in_words(decision.failing_pods))
    return "; ".join(causes)


def _rate(decision: Decision) -> str:
    assert decision.rate is not None and decision.stabilized is not None
    direction = "scale-up" if decision.stabilized > decision.current else "scale-down"
    policy = decision.rate.policy
    if policy is None:
        return f"{direction} is disabled by selectPolicy"
    amount = plural(policy.value, "pod") if policy.type == "Pods" else f"{policy.value}%"
    allowed = max(decision.rate.replicas, 0)
    return f"the {direction} policy of {amount} per {policy.period_seconds} s allows {allowed}"


def _metric_step(proposal: Proposal) -> Step:
    waiting = proposal.fallback_at if proposal.basis is Basis.FAILED else None
    groups = tuple(_pod_group(why.value, names) for why, names in proposal.left_out.items())
    return Step(
        stage="Metric",
        replicas=proposal.replicas,
        has_work=proposal.has_work,
        message=arithmetic(proposal),
        failure=None if proposal.is_late else proposal.failure,
        until=moment(round(waiting)) if waiting else None,
        left_out=groups or None,
    )


def _rate_step(decision: Decision) -> Step:
    rate, stabilized = decision.rate, decision.stabilized
    if rate is None or stabilized is None:
        return Step(stage="RateLimit", replicas=stabilized, message="no change to limit")
    replicas = min(stabilized, rate.replicas) if stabilized > decision.current else max(stabilized, rate.replicas)
    until = rate.until if decision.limited_by in _RATE_REASONS else None
    return Step(
        stage="RateLimit", replicas=replicas, message=_rate(decision), until=moment(round(until)) if until else None
    )


def _bounds_step(decision: Decision) -> Step:
    floor, cap = decision.bounds.floor, decision.bounds.cap
    if decision.limited_by in (Reason.TOO_FEW_REPLICAS, Reason.TOO_MANY_REPLICAS):
        message = limit_in_words(decision)
    else:
        message = f"the bounds are {_floor(floor)} and {cap_in_words(cap)}"
    message += "" if cap.policy else policy_in_words(decision)
    until = cap.until if decision.limited_by is Reason.TOO_MANY_REPLICAS else None
    replicas = decision.busy.wanted if decision.busy and decision.unfrozen is None else decision.before_freeze
    if replicas == floor.replicas:
        until = floor.until
    return Step(stage="Bounds", replicas=replicas, message=message, until=moment(until) if until else None)


def _busy_pods_steps(decision: Decision) -> tuple[Step, ...]:
    busy = decision.busy
    if not (busy and (busy.holds or busy.order)):
        return ()
    until = moment(round(busy.until)) if busy.holds and busy.until else None
    return (Step(stage="BusyPods", replicas=busy.replicas, message=busy_pods_in_words(busy), until=until),)


def busy_pods_in_words(hold: BusyPodsHold) -> str:
    if hold.order is None and hold.look_again:
        return "the workers are being asked who is idle, so that idle pods go first"
    if hold.order is None:
        return "workers are busy and the target's pods are not known, so none is removed"
    causes = []
    if hold.busy:
        causes.append(f"{_pods(hold.busy, 'has', 'have')} work in hand")
    if hold.doubtful:
        causes.append(f"{_pods(hold.doubtful, 'is', 'are')} not known to be idle")
    if hold.overdue:
        causes.append(f"{_pods(hold.overdue, 'has', 'have')} used up busyPods.maxWaitSeconds")
    if hold.leaving:
        causes.append(f"{_pods(hold.leaving, 'is to finish its', 'are to finish their')} work after SIGTERM")
    words = ", and ".join(causes)
    if not hold.holds:
        return words if hold.overdue or hold.leaving else f"{words}, so idle pods go first"
    words += f", which holds it at {hold.replicas}"
    if hold.look_again:
        words += f" while {'the pods that go are marked' if hold.leaving else 'idle pods are marked to go first'}"
    if hold.obstacle or hold.look_again:
        return "; ".join(filter(None, (words, hold.obstacle)))
    if not hold.idle_left:
        return words
    if hold.order is RemovalOrder.BY_COST and hold.refusal:
        return f"{words}; idle pods cannot be marked to go first: {hold.refusal}"
    return f"{words}; {_WHY_IDLE_PODS_STAY[hold.order]}"


def _pods(names: Sequence[str], one: str, several: str) -> str:
    if len(names) == 1:
        return f"pod {names[0]} {one}"
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return f"pods {', '.join(names[:_MOST_NAMES])}{more} {several}"


def forecast_in_words(decision: Decision) -> str:
    outlook = decision.outlook
    assert outlook
    if outlook.proposal is None or outlook.lead is None:
        return f"the forecast from before the controller's restart asks for {outlook.replicas}"
    total = amount_in_words(outlook.proposal, outlook.amount)
    if outlook.proposal.utilization is not None:
        request = outlook.proposal.usage_on_target * 100 / outlook.proposal.metric.block.goal.amount
        total = f"{outlook.amount / request:.1f} pods' requests"
    label = outlook.proposal.metric.block.label
    asked = f"{outlook.replicas}{', one for each partition' if outlook.replicas == outlook.proposal.partitions else ''}"
    return f"{label}, forecast to total up to {total} within {outlook.lead.seconds} s, asks for {asked}"


def forecast_steps(decision: Decision) -> tuple[Step, ...]:
    outlook = decision.outlook
    if outlook is None:
        return ()
    if outlook.replicas is None:
        return (Step(stage="Forecast", message=f"the forecast abstains: {outlook.grounds}"),)
    message = f"{forecast_in_words(decision)}; {outlook.grounds}"
    if outlook.lead and outlook.lead.origin:
        message += f"; it looks ahead by {outlook.lead.origin}"
    return (Step(stage="Forecast", replicas=outlook.replicas, message=message),)
