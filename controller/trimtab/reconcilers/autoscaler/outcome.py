"""How one reconcile of an Autoscaler ended."""

from dataclasses import dataclass

from trimtab.api.forecast import ForecastStatus
from trimtab.api.reasons import Reason
from trimtab.decide.agreement import Agreement
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change, History
from trimtab.decide.proposal import Proposal
from trimtab.reconcilers.autoscaler.shortfall import Shortfall
from trimtab.reconcilers.conditions import Problem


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
        """A metric that is only late has not failed."""
        failures = self.decision.failures if self.decision else []
        return failures and [each for each in failures if not each.is_late]

    def failure_reasons(self) -> list[Reason]:
        reasons = [each.failure_reason for each in self.failed_metrics if each.failure_reason]
        return [self.problem.reason, *reasons] if self.problem else reasons

    @property
    def history_to_store(self) -> History | None:
        history = self.history
        for intent in self.intents:
            history = history and history.with_change(intent)
        return history
