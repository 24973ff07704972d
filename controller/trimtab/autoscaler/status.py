"""An outcome as the Autoscaler's status."""

from collections.abc import Sequence

from trimtab.api import INT32_MAX
from trimtab.api.day import FORMAT, Span, pack, unpack
from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.metrics import BLOCKS, ResourceMetric
from trimtab.api.pod import Pod, Requests
from trimtab.api.quantity import format_milli
from trimtab.api.status import (
    AutoscalerStatus,
    DecisionStatus,
    DrainingStatus,
    MetricReading,
    MetricStatus,
    MetricValue,
    PodsStatus,
    ScaleChange,
    StoredDay,
)
from trimtab.autoscaler.outcome import Outcome, conditions, problems
from trimtab.autoscaler.shortfall import Shortfall
from trimtab.autoscaler.store import Autoscaler, status_of
from trimtab.decide import narrate
from trimtab.decide.decision import Decision
from trimtab.decide.proposal import Proposal
from trimtab.decide.storage import moment, store

_LONGEST_WHY = 200
_NOT_OURS = "set by someone else"
RECENT_CHANGES = 8


def extended(
    stored: StoredDay | None,
    changes: Sequence[ScaleChange],
    listed: int,
    outcome: Outcome,
    requests: Requests | None,
    now: float,
) -> StoredDay | None:
    """`changes` are the recent ones, of which the first `listed` were in the status already."""
    before = unpack(stored.to_json() if stored else None)
    spans = list(before)
    cores, gpus = (requests.total("cpu") / 1000, requests.gpus()) if requests else _per_pod(spans)

    def span(time: float, replicas: int, why: str, pods: int, shares: Sequence[int] = (0, 0, 0, 0)) -> Span:
        start = max(int(time), spans[-1].start if spans else 0)
        asked = _times(pods, cores), _times(pods, gpus)
        return Span(start, replicas, replicas, replicas, int(bool(why)), why[:_LONGEST_WHY], pods, *asked, *shares)

    for change in changes[listed if before else 0 :]:
        spans.append(span(change.time.timestamp(), change.to_replicas, change.message, change.to_replicas))

    decision, faults = outcome.decision, [] if outcome.is_blocked else problems(outcome)
    fault = faults[0].message[:_LONGEST_WHY] if faults else ""
    if decision is None and fault and spans and not spans[-1].not_ready:
        spans.append(span(now, spans[-1].replicas, "", round(spans[-1].pods))._replace(why=fault, not_ready=1))
    # A decision that came before the last change has the count from before it.
    if decision and (outcome.rescaled or not changes or decision.time > changes[-1].time.timestamp() + 0.001):
        count, shortfall = decision.desired if outcome.rescaled else decision.current, outcome.shortfall
        pods = (min(shortfall.existing, count) if shortfall else count) + len(outcome.draining)
        shares = [int(each) for each in (outcome.is_at_cap, outcome.is_blocked, outcome.is_idle_at_floor, bool(fault))]
        latest = span(now, count, _NOT_OURS if spans and spans[-1].replicas != count else "", pods, shares)
        if not spans or latest.changes:
            spans.append(latest._replace(why=latest.why or fault))
        elif len(spans) > len(before):
            spans[-1] = latest._replace(start=spans[-1].start, changes=1, why=spans[-1].why)
        elif _priced(spans[-1], cores, gpus)[6:] != latest[6:]:
            spans.append(latest._replace(why=fault))

    spans = [_priced(each, cores, gpus) for each in spans]
    return stored if spans == before else StoredDay(format=FORMAT, spans=pack(spans, now))


def _times(pods: float, amount: float | None) -> float | None:
    return None if amount is None else round(pods * amount, 3)


def _priced(span: Span, cores: float | None, gpus: float | None) -> Span:
    """A workload that wakes from 0 has its status written before there is a pod to look at."""
    return span._replace(cores=_times(span.pods, cores), gpus=_times(span.pods, gpus)) if span.cores is None else span


def _per_pod(spans: Sequence[Span]) -> tuple[float | None, float | None]:
    for span in reversed(spans):
        if span.pods and span.cores is not None and span.gpus is not None:
            return span.cores / span.pods, span.gpus / span.pods
    return None, None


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
        "day": extended(previous.day, changes, len(previous.recent_changes or ()), outcome, requests, now),
        "pods": _pods_status(outcome.shortfall) if outcome.shortfall else None,
        "draining": _draining_status(outcome.draining) if outcome.draining else None,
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


def _draining_status(pods: Sequence[Pod]) -> DrainingStatus:
    until = moment(int(max(pod.drain.until for pod in pods if pod.drain)))
    return DrainingStatus(count=len(pods), examples=tuple(sorted(pod.name for pod in pods)[:3]), until=until)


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
