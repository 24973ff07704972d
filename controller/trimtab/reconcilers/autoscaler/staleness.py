"""How far a written status is behind the latest outcome. This is the one definition of "the status changed"."""

import zlib
from enum import Enum, auto
from typing import NamedTuple

from trimtab.decide.history import History
from trimtab.decide.storage import envelope_covers
from trimtab.reconcilers.autoscaler.outcome import Outcome


class Staleness(Enum):
    CURRENT = auto()
    # Only values differ, so it can wait for a refresh.
    VALUES = auto()
    # It would mislead a person or a successor, so it is written at once.
    NEWS = auto()


class Written(NamedTuple):
    """What a status was rendered from."""

    # The digest stands in for a headline that another process wrote.
    headline: tuple[object, ...] | str | None = None
    values: int | None = None
    history: History | None = None
    time: float = 0.0
    # Whether it says that replicas are missing.
    is_short: bool = False


def staleness(written: Written, outcome: Outcome) -> Staleness:
    if written.headline != headline(outcome):
        return Staleness.NEWS
    if written.is_short and outcome.shortfall is None:
        return Staleness.NEWS
    decision, history = outcome.decision, outcome.history_to_store
    if decision and history:
        if not (written.history and envelope_covers(written.history, history, decision.spec, decision.current)):
            return Staleness.NEWS
        # A running window saves its progress, so that frequent restarts cannot hold it for ever.
        if len(history.peaks) + len(history.troughs) > 2 and history.decided_at != written.history.decided_at:
            return Staleness.VALUES
    return Staleness.CURRENT if written.values == values(outcome) else Staleness.VALUES


def headline(outcome: Outcome) -> tuple[object, ...]:
    """The part of an outcome that a status must never be behind on."""
    head = (outcome.generation, outcome.problem and outcome.problem.reason, outcome.rescaled, outcome.intents)
    decision, agreement = outcome.decision, outcome.agreement
    if decision is None:
        return head
    return (
        *head,
        decision.settled_by,
        decision.current,
        decision.desired,
        decision.stabilized_by,
        decision.limited_by,
        decision.rival,
        decision.bounds,
        decision.override,
        decision.unfrozen is None,
        decision.policy and decision.policy.names,
        decision.busy and decision.busy.holds and (decision.busy.refusal, bool(decision.busy.overdue)),
        decision.failing_pods and decision.failing_pods.is_outage,
        outcome.forecast and outcome.forecast.headline,
        agreement and (agreement.hpa, agreement.changes, agreement.disagreements),
        *((each.metric.type, each.failure_reason, each.replicas) for each in decision.proposals if each.failure),
        *(index for index, each in enumerate(decision.proposals) if each.sample and each.sample.note),
        *((outcome.shortfall.reason,) if outcome.shortfall and outcome.shortfall.is_urgent else ()),
    )


def values(outcome: Outcome) -> int:
    proposals = outcome.decision.proposals if outcome.decision else ()
    read = (
        (each.amount, each.utilization, each.replicas, each.failure, each.sample and each.sample.parts)
        for each in proposals
    )
    busy = outcome.decision and outcome.decision.busy
    pods = busy and (*busy.busy, *busy.doubtful, *busy.overdue)
    return hash((outcome.problem, pods, outcome.agreement, outcome.forecast, outcome.shortfall, *read))


def digest(headline: tuple[object, ...]) -> str:
    """The same in every process, unlike `hash`."""
    return f"{zlib.crc32(repr(headline).encode()):08x}"
