"""How much shortage a spec may have, and which of two specs is better."""

import math
from typing import NamedTuple

from trimtab.simulate.course import Score

# A safer spec is offered if it costs at most this much more, and removes at least this much of either shortage.
_SMALL_EXTRA_COST = 0.05
_WORTHWHILE_CUT = 0.25


class Limits(NamedTuple):
    """For one part of a trace."""

    unserved: float
    seconds_short: float = math.inf

    def met_by(self, score: Score) -> bool:
        return score.unserved <= self.unserved and score.seconds_short <= self.seconds_short

    def rank(self, score: Score) -> tuple[float, ...]:
        """Lower is better: nearer to the limits first, and then cheaper."""
        excess = max(score.unserved - self.unserved, 0), max(score.seconds_short - self.seconds_short, 0)
        return *excess, score.replica_hours, score.unserved, score.changes


def is_safer_for_little(score: Score, than: Score) -> bool:
    pairs = [(score.unserved, than.unserved), (score.seconds_short, than.seconds_short)]
    return (
        score.replica_hours <= than.replica_hours * (1 + _SMALL_EXTRA_COST)
        and all(new <= old for new, old in pairs)
        and any(new < old * (1 - _WORTHWHILE_CUT) for new, old in pairs)
    )
