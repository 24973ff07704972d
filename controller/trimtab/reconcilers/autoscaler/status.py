"""An outcome as the Autoscaler's status."""

from collections.abc import Sequence

from trimtab.api import INT32_MAX
from trimtab.api.metrics import BLOCKS, ResourceMetric, WorkloadMetric
from trimtab.api.pod import Requests
from trimtab.api.quantity import format_milli
from trimtab.api.status import (
    AutoscalerStatus,
    DecisionStatus,
    MetricReading,
    MetricStatus,
    MetricValue,
    PodsStatus,
    ScaleChange,
)
from trimtab.decide import narrate
from trimtab.decide.decision import Decision
from trimtab.decide.proposal import Proposal
from trimtab.decide.storage import moment, store
from trimtab.reconcilers.autoscaler import day
from trimtab.reconcilers.autoscaler.conditions import conditions
from trimtab.reconcilers.autoscaler.outcome import Outcome
from trimtab.reconcilers.autoscaler.shortfall import Shortfall
from trimtab.reconcilers.autoscaler.store import Autoscaler, status_of

RECENT_CHANGES = 8


def render(
    autoscaler: Autoscaler,
    outcome: Outcome,
    new_changes: Sequence[ScaleChange],
    requests: Requests | None,
    digest: str,
    now: float,
) -> AutoscalerStatus:
    """What the outcome does not speak of stays as it was."""
    previous, spec, history = status_of(autoscaler), autoscaler.spec.valid, outcome.history_to_store
    stored = store(history) if history else previous.history
    changes = list(dict.fromkeys((*(previous.recent_changes or ()), *new_changes)))
    fields: dict[str, object] = {
        "observed_generation": outcome.generation,
        "target": str(spec.scale_target_ref) if spec else previous.target,
        "conditions": conditions(
            outcome, bool(stored and stored.scaled_to_zero), previous.conditions or (), moment(int(now))
        ),
        "recent_changes": tuple(changes[-RECENT_CHANGES:]) or None,
        "last_scale_time": changes[-1].time.replace(microsecond=0) if changes else previous.last_scale_time,
        "day": day.extended(previous.day, changes, len(previous.recent_changes or ()), outcome, requests, now),
        "pods": _pods_status(outcome.shortfall) if outcome.shortfall else None,
        "history": stored,
        "digest": digest,
    }
    if decision := outcome.decision:
        fields |= {
            "current_replicas": decision.current,
            "desired_replicas": decision.desired,
            "shadow": outcome.agreement.to_status() if outcome.agreement else None,
            "forecast": outcome.forecast,
            "current_metrics": tuple(_metric_status(proposal, decision) for proposal in decision.proposals) or None,
            "decision": DecisionStatus(
                time=moment(int(decision.time)), summary=narrate.summary(decision), steps=narrate.steps(decision)
            ),
        }
    return previous.model_copy(update=fields)


def _pods_status(shortfall: Shortfall) -> PodsStatus:
    since = moment(int(shortfall.since))
    return PodsStatus(wanted=shortfall.wanted, existing=shortfall.existing, ready=shortfall.ready, since=since)


def _metric_status(proposal: Proposal, decision: Decision) -> MetricStatus:
    metric = proposal.metric
    if proposal.amount is None or proposal.failure:
        return MetricStatus(type=metric.type, name=metric.name)
    block = metric.block
    if not isinstance(block, WorkloadMetric):
        average = format_milli(proposal.amount, binary=isinstance(block, ResourceMetric) and block.name == "memory")
        utilization = None if proposal.utilization is None else min(proposal.utilization, INT32_MAX)
        current = MetricValue(average_value=average, average_utilization=utilization)
    elif block.goal.form == "AverageValue" and decision.current > 0:
        current = MetricValue(average_value=format_milli(-(-proposal.amount // decision.current)))
    else:
        current = MetricValue(value=format_milli(proposal.amount))
    identity = block.model_dump(
        mode="json", exclude_none=True, include={"name", "container", "metric", "described_object"}
    )
    reading = MetricReading.model_validate(identity | {"current": current})
    note = proposal.sample and proposal.sample.note
    return MetricStatus.model_validate(
        {"type": metric.type, "name": metric.name, "note": note, BLOCKS[metric.type]: reading}
    )
