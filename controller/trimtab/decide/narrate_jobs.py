"""A decision about Jobs in words."""

from trimtab.api.status import Step
from trimtab.decide.bounds import Bound
from trimtab.decide.jobs import Demand, JobDecision, StrategyTally, counted_by_item
from trimtab.decide.observation import NO_ANSWER_YET
from trimtab.decide.storage import moment
from trimtab.decide.words import override_in_words, override_step, plural, policy_bound_in_words

_PAUSED = "paused: no Job is started, and running ones are left alone"


def summary(decision: JobDecision) -> str:
    if decision.spec.mode == "Paused":
        return _PAUSED
    if decision.spec.drain_until:
        return _draining(decision)
    if decision.override:
        return f"{override_in_words(decision.override)}; no Job is started beyond {decision.held} unfinished"
    parts = [_cause(decision)]
    if decision.allowed < decision.wanted:
        parts.append(cap_in_words(decision))
    if decision.starts < decision.allowed:
        parts.append("Jobs are failing, so they are started one at a time")
    return "; ".join(parts)


def steps(decision: JobDecision) -> tuple[Step, ...]:
    """Each count is of unfinished Jobs, with those that the step would start."""
    running, bounds = len(decision.unfinished), decision.bounds
    if decision.spec.mode == "Paused":
        return (Step(stage="Mode", replicas=running, message=_PAUSED),)
    if decision.spec.drain_until:
        return (Step(stage="Mode", replicas=running - len(decision.deletes), message=_draining(decision)),)
    by_item = counted_by_item(decision.spec, decision.demands)
    found = [
        Step(
            stage="Metric",
            replicas=None if each.failure else running + each.more if each in by_item else each.needed,
            has_work=None if each.failure else bool(each.needed),
            message=_arithmetic(each, by_item=each in by_item),
            failure=None if each.failure == NO_ANSWER_YET.message else each.failure,
        )
        for each in decision.demands
    ]
    if tally := decision.tally:
        found.append(Step(stage="Largest", replicas=running + tally.more, message=_strategy(decision, tally)))
    limits = f"{_bound(bounds.floor, 'minReplicas')} and {_bound(bounds.cap, 'maxReplicas')}"
    found.append(Step(stage="Bounds", replicas=running + decision.allowed, message=f"the bounds are {limits}"))
    if decision.override:
        found.append(override_step(decision.override, running + decision.starts))
    if (retry_at := decision.failures.retry_at) is not None and not decision.tally:
        until = moment(int(retry_at) + 1) if retry_at > decision.time else None
        message = failures_in_words(decision)
        found.append(Step(stage="RateLimit", replicas=running + decision.starts, message=message, until=until))
    return tuple(found)


def cap_in_words(decision: JobDecision) -> str:
    return f"limited by {_bound(decision.bounds.cap, 'maxReplicas')}"


def failure_in_words(demand: Demand) -> str:
    return f"{demand.metric.label} failed: {demand.failure}"


def failures_in_words(decision: JobDecision) -> str:
    failures = decision.failures
    assert failures.last
    latest = f"the latest is {failures.last.name}" + (f" ({failures.last.failure})" if failures.last.failure else "")
    remedy = "" if decision.tally else "; one is tried at a time until one works"
    return f"{failures.in_a_row} Jobs in a row failed at once; {latest}{remedy}"


def _cause(decision: JobDecision) -> str:
    if decision.tally and decision.tally.more == decision.wanted:
        values = [_arithmetic(each, by_item=False) for each in decision.demands if each.needed] or ["there is no work"]
        return "; ".join([*values, _strategy(decision, decision.tally)])
    counted = counted_by_item(decision.spec, decision.demands)
    largest = max(counted, key=lambda each: (each.more, not each.failure, each.needed), default=None)
    if largest and largest.more == decision.wanted:
        return _arithmetic(largest)
    return (
        f"{_bound(decision.bounds.floor, 'minReplicas')} keeps Jobs warm, and {len(decision.unfinished)} are unfinished"
    )


def _strategy(decision: JobDecision, tally: StrategyTally) -> str:
    strategy = decision.spec.strategy
    assert strategy
    counts = [f"{tally.needed} needed", f"{len(decision.unfinished)} unfinished"]
    counts += [f"{tally.pending} pending"] if strategy.counts_pending_jobs else []
    counts += [f"{strategy.spare_jobs} to keep spare"] if strategy.spare_jobs else []
    return f"with {', '.join(counts)}, the {strategy.type} strategy asks for {tally.more} more"


def _draining(decision: JobDecision) -> str:
    left = len(decision.unfinished) - len(decision.deletes)
    return f"draining: no Job is started, and {left} that may have work in hand are left to finish"


def _arithmetic(demand: Demand, *, by_item: bool = True) -> str:
    if demand.sample is None:
        return failure_in_words(demand)
    parts = "".join(f"{amount / 1000:.12g} {name}, " for name, amount in demand.sample.parts)
    value = f"{demand.sample.amount / 1000:.12g} ({parts}{demand.metric.block.goal.amount / 1000:.12g} per Job)"
    needs = f"{demand.metric.label} at {value} needs {plural(demand.needed, 'Job')}"
    if not (by_item and demand.needed and demand.covered):
        return needs
    which = "at work or starting" if demand.includes_work_in_hand else "starting, and yet to take an item"
    return f"{needs}; with {demand.covered} {which}, it asks for {demand.more} more"


def _bound(bound: Bound, field: str) -> str:
    if bound.policy:
        return policy_bound_in_words(bound, "floor" if field == "minReplicas" else "cap")
    return f"{field} {bound.replicas}" + (f" of schedule {bound.schedule}" if bound.schedule else "")
