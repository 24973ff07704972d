"""Overrides and policies in words."""

from trimtab.api.status import Step
from trimtab.decide.bounds import Bound
from trimtab.decide.decision import Decision
from trimtab.decide.overrides import Override
from trimtab.decide.storage import moment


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
