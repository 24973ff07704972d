"""Conditions, as every resource of ours keeps them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from trimtab.api.reasons import ConditionType, Reason
from trimtab.api.status import Condition

_MAX_MESSAGE = 2000


class Problem(NamedTuple):
    """Something that a person should put right."""

    reason: Reason
    message: str


class Verdict(NamedTuple):
    holds: bool
    reason: Reason
    message: str


def merged(
    verdicts: Mapping[ConditionType, Verdict],
    previous: Sequence[Condition],
    generation: int,
    now: datetime,
    lasting: Collection[ConditionType] = (),
) -> tuple[Condition, ...]:
    """A condition with no verdict is dropped, unless it is one of the `lasting` ones."""
    before = {condition.type: condition for condition in previous}
    result = []
    for kind in ConditionType:
        old, verdict = before.get(kind), verdicts.get(kind)
        if verdict:
            unchanged = old is not None and (old.status == "True") == verdict.holds
            result.append(
                Condition(
                    type=kind.value,
                    status="True" if verdict.holds else "False",
                    reason=verdict.reason.value,
                    message=verdict.message[:_MAX_MESSAGE],
                    last_transition_time=old.last_transition_time if old and unchanged else now,
                    observed_generation=generation,
                )
            )
        elif old and kind in lasting:
            result.append(old)
    return tuple(result)
