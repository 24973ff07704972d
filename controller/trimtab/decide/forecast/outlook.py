"""What a forecast contributes to a decision."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from trimtab.api.forecast import ForecastReason
from trimtab.decide.proposal import Proposal, Situation


class Lead(NamedTuple):
    seconds: int
    # Where it comes from, in words. Empty if the spec sets it.
    origin: str = ""


class Outlook(NamedTuple):
    reason: ForecastReason
    # The grounds for acting or abstaining, in words.
    grounds: str
    # None when it abstains.
    replicas: int | None = None
    # The metric that gave the count, and the total in milli-units that the count is for. A count that is
    # carried over a restart has neither.
    proposal: Proposal | None = None
    amount: int = 0
    lead: Lead | None = None


class Foresight(Protocol):
    def outlook(self, proposals: Sequence[Proposal], situation: Situation) -> Outlook:
        """The count for the demand ahead, given what the metrics read now. To ask twice changes nothing."""
