"""How one reconcile of an Autoscaler ended."""

from dataclasses import dataclass

from trimtab.api.forecast import ForecastStatus
from trimtab.api.reasons import Reason
from trimtab.decide.agreement import Agreement
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change, History
from trimtab.decide.proposal import Proposal
from trimtab.reconcilers.conditions import Problem
from trimtab.reconcilers.readings import NO_ANSWER_YET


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

    @property
    def failed_metrics(self) -> list[Proposal]:
        """A metric that is only late has not failed."""
        failures = self.decision.failures if self.decision else []
        return failures and [each for each in failures if each.failure != NO_ANSWER_YET.message]

    def failure_reasons(self) -> list[Reason]:
        reasons = [each.failure_reason for each in self.failed_metrics if each.failure_reason]
        return [self.problem.reason, *reasons] if self.problem else reasons

    @property
    def history_to_store(self) -> History | None:
        history = self.history
        for intent in self.intents:
            history = history and history.with_change(intent)
        return history
