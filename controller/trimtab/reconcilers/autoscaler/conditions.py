"""An outcome as conditions, with the HPA's types and reasons where it has them."""

from collections.abc import Sequence
from datetime import datetime

from trimtab.api.reasons import ConditionType, Reason
from trimtab.api.status import Condition
from trimtab.decide import narrate
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.proposal import Basis, Proposal
from trimtab.reconcilers.autoscaler.outcome import Outcome
from trimtab.reconcilers.conditions import Problem, Verdict, merged

_LASTING = (ConditionType.ABLE_TO_SCALE, ConditionType.SCALING_ACTIVE, ConditionType.SCALING_LIMITED)
_MODES = {SettledBy.PAUSED: Reason.PAUSED, SettledBy.PINNED: Reason.PINNED, SettledBy.DISABLED: Reason.SCALING_DISABLED}


def problems(outcome: Outcome) -> list[Problem]:
    """Everything that a person should put right, the gravest first."""
    found = [outcome.problem] if outcome.problem else []
    if decision := outcome.decision:
        if decision.bounds.error:
            found.append(Problem(Reason.INVALID_SCHEDULE, f"{decision.bounds.error}; no replicas are removed"))
        if decision.rival:
            found.append(_rival(decision))
        if decision.failing_pods and decision.failing_pods.is_outage:
            found.append(Problem(Reason.FAILING_PODS, narrate.failing_pods_in_words(decision.failing_pods)))
        found += map(_failure, outcome.failed_metrics)
    if outcome.shortfall and outcome.shortfall.needs_a_person:
        found.append(Problem(outcome.shortfall.reason, outcome.shortfall.message))
    return found


def readiness(outcome: Outcome) -> Verdict:
    if found := problems(outcome):
        return Verdict(False, *found[0])
    decision = outcome.decision
    assert decision is not None
    reason = Reason.SHADOWING if decision.spec.mode == "Shadow" else _MODES.get(decision.settled_by, Reason.AUTOSCALING)
    return Verdict(True, Reason.FROZEN if decision.freeze else reason, narrate.summary(decision))


def conditions(
    outcome: Outcome, scaled_to_zero: bool, previous: Sequence[Condition], now: datetime
) -> tuple[Condition, ...]:
    verdicts = _verdicts(outcome)
    if scaled_to_zero:
        verdicts[ConditionType.SCALED_TO_ZERO] = Verdict(True, Reason.SCALED_TO_ZERO, "Trimtab keeps the count at 0")
    # As with the HPA, one of its conditions that this reconcile did not reach keeps its value.
    return merged(verdicts, previous, outcome.generation, now, _LASTING)


def _verdicts(outcome: Outcome) -> dict[ConditionType, Verdict]:
    verdicts = {ConditionType.READY: readiness(outcome), ConditionType.ABLE_TO_SCALE: _able_to_scale(outcome)}
    for problem in problems(outcome):
        if problem.reason in (Reason.INVALID_SPEC, Reason.INVALID_SCHEDULE):
            verdicts[ConditionType.STALLED] = Verdict(True, *problem)
    if shortfall := outcome.shortfall:
        verdicts[ConditionType.REPLICAS_MISSING] = Verdict(True, shortfall.reason, shortfall.message)
    decision = outcome.decision
    if decision is None:
        return verdicts

    if decision.settled_by is not SettledBy.OUT_OF_BOUNDS:
        verdicts[ConditionType.SCALING_ACTIVE] = _scaling_active(decision)
    if decision.limited_by:
        limited = decision.limited_by is not Reason.DESIRED_WITHIN_RANGE
        verdicts[ConditionType.SCALING_LIMITED] = Verdict(
            limited, decision.limited_by, narrate.limit_in_words(decision)
        )
    if conflict := narrate.bounds_conflict_in_words(decision.bounds):
        verdicts[ConditionType.BOUNDS_CONFLICT] = Verdict(True, Reason.FLOOR_ABOVE_CAP, conflict)
    if fallback := fallback_in_words(decision):
        verdicts[ConditionType.FALLBACK_ACTIVE] = Verdict(True, Reason.FALLBACK_ACTIVATED, fallback)
    return verdicts


def fallback_in_words(decision: Decision) -> str:
    return "; ".join(narrate.proposal_in_words(each) for each in decision.proposals if each.basis is Basis.FALLBACK)


def _able_to_scale(outcome: Outcome) -> Verdict:
    if outcome.problem:
        return Verdict(False, *outcome.problem)
    decision = outcome.decision
    assert decision is not None
    if decision.rival:
        return Verdict(False, *_rival(decision))
    if outcome.rescaled:
        return Verdict(True, Reason.SUCCEEDED_RESCALE, f"scaled from {decision.current} to {decision.desired}")
    if decision.stabilized is None:
        return Verdict(True, Reason.SUCCEEDED_GET_SCALE, "the target's Scale was read")
    return Verdict(True, decision.stabilized_by or Reason.READY_FOR_NEW_SCALE, narrate.window_in_words(decision))


def _scaling_active(decision: Decision) -> Verdict:
    if decision.settled_by in _MODES:
        return Verdict(False, _MODES[decision.settled_by], narrate.summary(decision))
    if decision.settled_by is SettledBy.HELD_BY_FAILURE:
        return Verdict(False, *_failure(decision.failures[0]))
    if decision.largest_proposal is None:
        return Verdict(True, Reason.SCHEDULES_ONLY, "the count follows the schedules")
    reason = (
        Reason.FALLBACK_ACTIVATED if decision.largest_proposal.basis is Basis.FALLBACK else Reason.VALID_METRIC_FOUND
    )
    return Verdict(True, reason, narrate.proposal_in_words(decision.largest_proposal))


def _rival(decision: Decision) -> Problem:
    advice = "so this one writes nothing; delete one of them, or set spec.mode to Shadow"
    return Problem(Reason.RIVAL_AUTOSCALER, f"{decision.rival} scales the same target, {advice}")


def _failure(failed: Proposal) -> Problem:
    assert failed.failure_reason is not None
    return Problem(failed.failure_reason, narrate.failure_in_words(failed))
