"""A reconcile's result as the JobScaler's status."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from pydantic import ValidationError

from trimtab.api.job_scaler import JobScalerStatus
from trimtab.api.reasons import ConditionType, Reason
from trimtab.api.status import DecisionStatus, ScaleChange
from trimtab.decide import narrate_jobs as narrate
from trimtab.decide.jobs import JobDecision
from trimtab.decide.observation import NO_ANSWER_YET
from trimtab.decide.storage import moment
from trimtab.decide.words import plural
from trimtab.kube.store import Body
from trimtab.runtime.conditions import Problem, Verdict, merged

_RECENT_CHANGES = 8
# The Job controller makes a pod within moments, unless something refuses it.
_LONGEST_WAIT_FOR_POD = 30
_ONLY_A_PERSON_CAN_FIX = (Reason.INVALID_SPEC, Reason.INVALID_SCHEDULE, Reason.INVALID_JOB_TEMPLATE)
_MODES = {"Active": Reason.AUTOSCALING, "Shadow": Reason.SHADOWING, "Paused": Reason.PAUSED}


def problems_of(decision: JobDecision) -> list[Problem]:
    found = [Problem(Reason.INVALID_SCHEDULE, decision.bounds.error)] if decision.bounds.error else []
    if decision.failures.retry_at is not None:
        found.append(Problem(Reason.JOBS_FAILING, narrate.failures_in_words(decision.failures)))
    if retrying := [job.name for job in decision.unfinished if job.failed_pods > 1 and job.ready_at is None]:
        message = f"the pods of {plural(len(retrying), 'Job')} keep failing; see kubectl logs job/{retrying[0]}"
        found.append(Problem(Reason.JOBS_FAILING, message))
    long_ago = decision.time - _LONGEST_WAIT_FOR_POD
    if podless := [job.name for job in decision.unfinished if not job.has_pod and job.created_at < long_ago]:
        advice = f"kubectl describe job {podless[0]} names the quota or policy that refuses it"
        found.append(Problem(Reason.JOBS_WITHOUT_PODS, f"{plural(len(podless), 'Job')} got no pod; {advice}"))
    for demand in decision.demands:
        if demand.failure not in (None, NO_ANSWER_YET.message):
            found.append(Problem(Reason.failed_metric(demand.metric.type), narrate.failure_in_words(demand)))
    return found


def parse(status: Body) -> JobScalerStatus:
    """Nothing in it is needed to decide, so one that cannot be read is replaced."""
    with suppress(ValidationError):
        return JobScalerStatus.model_validate(status, extra="ignore")
    return JobScalerStatus()


def render(
    previous: JobScalerStatus,
    generation: int,
    decision: JobDecision | None,
    problems: Sequence[Problem],
    started: int,
    last_job_number: int,
    now: float,
) -> Body:
    fields: dict[str, object] = {"observed_generation": generation, "last_job_number": last_job_number or None}
    verdicts = {ConditionType.READY: Verdict(False, *problems[0])} if problems else {}
    if stalled := next((problem for problem in problems if problem.reason in _ONLY_A_PERSON_CAN_FIX), None):
        verdicts[ConditionType.STALLED] = Verdict(True, *stalled)
    if decision:
        running, summary = len(decision.unfinished), narrate.summary(decision)
        verdicts.setdefault(ConditionType.READY, Verdict(True, _mode_of(decision), summary))
        verdicts[ConditionType.SCALING_LIMITED] = (
            Verdict(True, Reason.TOO_MANY_REPLICAS, narrate.cap_in_words(decision))
            if decision.allowed < decision.wanted
            else Verdict(False, Reason.DESIRED_WITHIN_RANGE, "within the bounds")
        )
        fields |= {
            "current_replicas": running,
            "desired_replicas": running + decision.starts,
            "frozen_replicas": decision.frozen_at,
            "starting_jobs": sum(job.ready_at is None for job in decision.unfinished),
            "decision": DecisionStatus(time=moment(int(now)), summary=summary, steps=narrate.steps(decision)),
        }
        if started:
            time = moment(round(now, 3))
            change = ScaleChange(time=time, from_replicas=running, to_replicas=running + started, message=summary)
            changes = (*(previous.recent_changes or ()), change)[-_RECENT_CHANGES:]
            fields |= {"recent_changes": changes, "last_scale_time": moment(int(now))}
    fields["conditions"] = merged(verdicts, previous.conditions or (), generation, moment(int(now)))
    return previous.model_copy(update=fields).to_json()


def _mode_of(decision: JobDecision) -> Reason:
    if decision.override:
        return Reason.PINNED if decision.override.action == "Pin" else Reason.FROZEN
    return _MODES[decision.spec.mode]


def headline(status: Body) -> Hashable:
    counts = ("observedGeneration", "currentReplicas", "desiredReplicas", "frozenReplicas", "lastJobNumber")
    conditions = ((each["type"], each["status"], each["reason"]) for each in status.get("conditions", ()))
    modes = (step["message"] for step in status.get("decision", {}).get("steps", ()) if step["stage"] == "Mode")
    return (*map(status.get, counts), *conditions, *modes)


def values(status: Body) -> object:
    return status.get("startingJobs"), status.get("conditions"), status.get("decision", {}).get("steps")
