"""How one reconcile of an Autoscaler ended, and the conditions and events that say so, in the HPA's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from trimtab.api.forecast import ForecastStatus
from trimtab.api.pod import Pod
from trimtab.api.reasons import ConditionType, Reason
from trimtab.api.status import Condition
from trimtab.autoscaler.shortfall import Shortfall
from trimtab.decide import narrate
from trimtab.decide.agreement import Agreement
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.history import Change, History
from trimtab.decide.proposal import Basis, Proposal
from trimtab.kube.client import FIELD_MANAGER
from trimtab.kube.wire import Subject
from trimtab.runtime.conditions import Problem, Verdict, merged
from trimtab.runtime.events import EventRecorder

_LASTING = (ConditionType.ABLE_TO_SCALE, ConditionType.SCALING_ACTIVE, ConditionType.SCALING_LIMITED)
_MODES = {SettledBy.PAUSED: Reason.PAUSED, SettledBy.PINNED: Reason.PINNED, SettledBy.DISABLED: Reason.SCALING_DISABLED}


@dataclass(slots=True)
class Outcome:
    generation: int
    decision: Decision | None = None
    # What kept us from deciding, or from making the change that was decided.
    problem: Problem | None = None
    rescaled: bool = False
    agreement: Agreement | None = None
    forecast: ForecastStatus | None = None
    # None while the history in the status has yet to be taken up.
    history: History | None = None
    # Changes that may land, and are not in the history.
    intents: tuple[Change, ...] = ()
    draining: tuple[Pod, ...] = ()
    # Set by the Report, since it can change between decisions.
    shortfall: Shortfall | None = None

    @property
    def is_at_cap(self) -> bool:
        return self.decision is not None and self.decision.limited_by is Reason.TOO_MANY_REPLICAS

    @property
    def is_blocked(self) -> bool:
        """Whether replicas that were asked for cannot be had."""
        if self.problem and self.problem.reason is Reason.FAILED_UPDATE_SCALE:
            return self.decision is not None and self.decision.desired > self.decision.current
        return self.shortfall is not None and self.shortfall.needs_a_person

    @property
    def is_idle_at_floor(self) -> bool:
        """Whether only the floor keeps the replicas. Most metrics never ask for 0, so one that is half idle counts."""
        decision = self.decision
        if (
            decision is None
            or decision.largest_proposal is None
            or not 0 < decision.desired == decision.bounds.floor.replicas
        ):
            return False
        ratios = (each.ratio for each in decision.proposals)
        is_half_idle = decision.current == 1 and all(ratio is not None and ratio < 0.5 for ratio in ratios)
        return is_half_idle or decision.limited_by is Reason.TOO_FEW_REPLICAS

    @property
    def failed_metrics(self) -> list[Proposal]:
        """A metric that is only late, or whose pods are all still starting, has not failed."""
        failures = self.decision.failures if self.decision else []
        return failures and [each for each in failures if not (each.is_late or each.awaits_pods)]

    def failure_reasons(self) -> list[Reason]:
        reasons = [each.failure_reason for each in self.failed_metrics if each.failure_reason]
        return [self.problem.reason, *reasons] if self.problem else reasons

    @property
    def history_to_store(self) -> History | None:
        history = self.history
        for intent in self.intents:
            history = history and history.with_change(intent)
        return history


def problems(outcome: Outcome) -> list[Problem]:
    """Everything that a person should put right, the gravest first."""
    found = [outcome.problem] if outcome.problem else []
    decision, shortfall = outcome.decision, outcome.shortfall
    if decision and decision.bounds.error:
        found.append(Problem(Reason.INVALID_SCHEDULE, f"{decision.bounds.error}; no replicas are removed"))
    if decision and decision.rival:
        found.append(_rival(decision))
    before_symptoms = len(found)
    if decision:
        if decision.failing_pods and decision.failing_pods.is_outage:
            found.append(Problem(Reason.FAILING_PODS, narrate.failing_pods_in_words(decision.failing_pods)))
        found += map(_failure, outcome.failed_metrics)
    if shortfall and shortfall.needs_a_person:
        place = before_symptoms if shortfall.explains_other_problems else len(found)
        found.insert(place, Problem(shortfall.reason, shortfall.message))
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
    if decision.settled_by is SettledBy.ASLEEP:
        return Verdict(True, Reason.VALID_METRIC_FOUND, narrate.summary(decision))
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


def record_change(recorder: EventRecorder, subject: Subject, before: int, after: int, why: str) -> None:
    recorder.normal(subject, Reason.SUCCESSFUL_RESCALE, f"New size: {after} (was {before}); reason: {why}")


def record_new_problems(recorder: EventRecorder, subject: Subject, before: Outcome | None, outcome: Outcome) -> None:
    found = problems(outcome)
    if not found:
        return
    known = {problem.reason for problem in problems(before)} if before else set()
    for reason, message in found:
        if reason not in known:
            recorder.warning(
                subject, Reason.FAILED_RESCALE if reason is Reason.FAILED_UPDATE_SCALE else reason, message
            )

    fallback = fallback_in_words(outcome.decision) if outcome.decision else ""
    if fallback and not (before and before.decision and fallback_in_words(before.decision)):
        recorder.warning(subject, Reason.FALLBACK_ACTIVATED, fallback)


def record_overwrite(recorder: EventRecorder, subject: Subject, manager: str | None, before: int, after: int) -> None:
    writer = "another writer" if manager in (None, FIELD_MANAGER) else f"another writer (field manager {manager})"
    advice = "if it keeps doing so, remove replicas from the manifest that it applies"
    recorder.warning(
        subject, Reason.REPLICAS_OVERWRITTEN, f"{writer} changed replicas from {before} to {after}; {advice}"
    )
