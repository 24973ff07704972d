"""Comparing a Shadow decision with what the HPA does to the same target."""

from dataclasses import replace

from trimtab.cluster.hpas import Hpa
from trimtab.decide.agreement import Agreement
from trimtab.decide.core import decide
from trimtab.decide.decision import Decision
from trimtab.decide.observation import Observation
from trimtab.reconcilers.autoscaler.memory import Memory


def compare(
    memory: Memory, hpa: Hpa | None, seen: Observation, last: Decision | None, decision: Decision, period: float
) -> Agreement | None:
    """`memory` is what `decision` was made from, and `last` is the decision before it."""
    agreement = memory.agreement
    if hpa is None:
        return agreement.ended(decision.time) if agreement else None
    if agreement is None or agreement.hpa != hpa.name:
        agreement, last = Agreement(hpa.name, decision.time), None
    if last and last.current != decision.current:
        # As we would have decided had the count not moved.
        history = memory.history and replace(memory.history, changes=memory.history.changes[:-1])
        again, _ = decide(decision.spec, seen._replace(replicas=last.current), history, decision.time, period)
        agreement = agreement.after_change(decision.current, last, again)
    elapsed = min(max(decision.time - last.time, 0.0), 2 * period) if last else 0.0
    return agreement.after_decision(decision, elapsed, hpa.reasons, hpa.trouble)
