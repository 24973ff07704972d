"""The time of one decision. Rules ask about it here, and so the decision learns for how long it holds."""

import math
from dataclasses import dataclass, field


@dataclass(slots=True)
class Timing:
    now: float
    # These two become the Decision's fields of the same names.
    holds_until: float = field(default=math.inf, init=False)
    acts_at: float = field(default=math.inf, init=False)
    needs_each_period: bool = field(default=False, init=False)

    def has_reached(self, moment: float) -> bool:
        if self.now >= moment:
            return True
        self.expire_at(moment)
        return False

    def is_within(self, seconds: float, since: float) -> bool:
        """Whether less than `seconds` have passed."""
        if self.now - since >= seconds:
            return False
        self.expire_at(since + seconds)
        return True

    def expire_at(self, moment: float) -> None:
        """From then on, the same spec and observation may give another decision."""
        self.holds_until = min(self.holds_until, moment)

    def expire_now(self) -> None:
        """For a rule that has work to do at every period, even if nothing has changed."""
        self.holds_until = self.now

    def keep_attending(self) -> None:
        """For a rule whose work at every period leaves the decision as it is. A replay may skip those periods."""
        self.needs_each_period = True

    def act_at(self, moment: float) -> None:
        """Decide again then, without waiting for the next period."""
        self.acts_at = min(self.acts_at, moment)
        self.expire_at(moment)
