"""A decision about Jobs in words."""

from trimtab.api.status import Step
from trimtab.decide.bounds import Bound
from trimtab.decide.jobs import Demand, Failures, JobDecision
from trimtab.decide.observation import NO_ANSWER_YET
from trimtab.decide.storage import moment
from trimtab.decide.words import override_in_words, override_step, plural, policy_bound_in_words

_PAUSED = "paused: no Job is started, and running ones are left alone"


def summary(decision: JobDecision) -> str:
    if decision.spec.mode == "Paused":
        return _PAUSED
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
    found = [
        Step(
            stage="Metric",
            replicas=None if each.failure else running + each.more,
            message=_arithmetic(each),
            failure=None if each.failure == NO_ANSWER_YET.message else each.failure,
        )
        for each in decision.demands
    ]
    limits = f"{_bound(bounds.floor, 'minReplicas')} and {_bound(bounds.cap, 'maxReplicas')}"
    found.append(Step(stage="Bounds", replicas=running + decision.allowed, message=f"the bounds are {limits}"))
    if decision.override:
        found.append(override_step(decision.override, running + decision.starts))
    if (retry_at := decision.failures.retry_at) is not None:
        until = moment(int(retry_at) + 1) if retry_at > decision.time else None
        message = failures_in_words(decision.failures)
        found.append(Step(stage="RateLimit", replicas=running + decision.starts, message=message, until=until))
    return tuple(found)


def cap_in_words(decision: JobDecision) -> str:
    return f"limited by {_bound(decision.bounds.cap, 'maxReplicas')}"


def failure_in_words(demand: Demand) -> str:
    return f"{demand.metric.label} failed: {demand.failure}"


def failures_in_words(failures: Failures) -> str:
    assert failures.last
    latest = f"the latest is {failures.last.name}" + (f" ({failures.last.failure})" if failures.last.failure else "")
    return f"{failures.in_a_row} Jobs in a row failed at once; {latest}; one is tried at a time until one works"


def _cause(decision: JobDecision) -> str:
    largest = max(decision.demands, key=lambda each: (each.more, not each.failure, each.needed), default=None)
    if largest and largest.more == decision.wanted:
        return _arithmetic(largest)
    return (
        f"{_bound(decision.bounds.floor, 'minReplicas')} keeps Jobs warm, and {len(decision.unfinished)} are unfinished"
    )


def _arithmetic(demand: Demand) -> str:
    if demand.sample is None:
        return failure_in_words(demand)
    parts = "".join(f"{amount / 1000:.12g} {name}, " for name, amount in demand.sample.parts)
    value = f"{demand.sample.amount / 1000:.12g} ({parts}{demand.metric.block.goal.amount / 1000:.12g} per Job)"
    needs = f"{demand.metric.label} at {value} needs {plural(demand.needed, 'Job')}"
    if not (demand.needed and demand.covered):
        return needs
    which = "at work or starting" if demand.includes_work_in_hand else "starting, and yet to take an item"
    return f"{needs}; with {demand.covered} {which}, it asks for {demand.more} more"


def _bound(bound: Bound, field: str) -> str:
    if bound.policy:
        return policy_bound_in_words(bound, "floor" if field == "minReplicas" else "cap")
    return f"{field} {bound.replicas}" + (f" of schedule {bound.schedule}" if bound.schedule else "")
