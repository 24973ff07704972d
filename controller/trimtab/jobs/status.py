"""A reconcile's result as the JobScaler's status."""

import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from pydantic import ValidationError

from trimtab.api.job_scaler import JobScalerStatus
from trimtab.api.reasons import ConditionType, Reason
from trimtab.api.status import DecisionStatus, ScaleChange
from trimtab.concurrency.work_queue import Key
from trimtab.decide import narrate_jobs as narrate
from trimtab.decide.agreement import Agreement
from trimtab.decide.jobs import JobDecision
from trimtab.decide.observation import NO_ANSWER_YET
from trimtab.decide.storage import moment
from trimtab.decide.words import plural
from trimtab.kube.store import Body, Store
from trimtab.runtime.conditions import Problem, Verdict, merged
from trimtab.runtime.status_writer import Staleness

_RECENT_CHANGES = 8
# The Job controller makes a pod within moments, unless something refuses it.
_LONGEST_WAIT_FOR_POD = 30
_ONLY_A_PERSON_CAN_FIX = (Reason.INVALID_SPEC, Reason.INVALID_SCHEDULE, Reason.INVALID_JOB_TEMPLATE)
_MODES = {"Active": Reason.AUTOSCALING, "Shadow": Reason.SHADOWING, "Paused": Reason.PAUSED}


def problems_of(decision: JobDecision) -> list[Problem]:
    found = [Problem(Reason.INVALID_SCHEDULE, decision.bounds.error)] if decision.bounds.error else []
    if decision.failures.retry_at is not None:
        found.append(Problem(Reason.JOBS_FAILING, narrate.failures_in_words(decision)))
    if retrying := [job.name for job in decision.unfinished if job.failed_pods > 1 and job.ready_at is None]:
        message = f"the pods of {plural(len(retrying), 'Job')} keep failing; see kubectl logs job/{retrying[0]}"
        found.append(Problem(Reason.JOBS_FAILING, message))
    long_ago = decision.time - _LONGEST_WAIT_FOR_POD
    if podless := [job.name for job in decision.unfinished if not job.has_pod and job.created_at < long_ago]:
        advice = f"kubectl describe job {podless[0]} names the quota or policy that refuses it"
        found.append(Problem(Reason.JOBS_WITHOUT_PODS, f"{plural(len(podless), 'Job')} got no pod; {advice}"))
    for demand in decision.demands:
        # A value that may be too low can start Jobs, but cannot show that none is needed.
        failure = demand.sample.doubt if demand.sample and not demand.more else demand.failure
        if failure not in (None, NO_ANSWER_YET.message):
            words = narrate.failure_in_words(demand._replace(failure=failure))
            found.append(Problem(Reason.failed_metric(demand.metric.type), words))
    return found


class JobReport:
    """What a JobScaler has to say in its status. That holds no history, so any leader's latest word will do."""

    def __init__(self, job_scalers: Store[Any], key: Key) -> None:
        self._job_scalers, self._key = job_scalers, key
        self._unwritten: Body | None = None
        self.staleness, self.written_at = Staleness.CURRENT, 0.0

    @property
    def latest(self) -> JobScalerStatus:
        """The status as it is about to be. Nothing in it is needed to decide, so an unreadable one is replaced."""
        with suppress(ValidationError):
            return JobScalerStatus.model_validate(self._unwritten or self._stored(), extra="ignore")
        return JobScalerStatus()

    def update(self, status: Body) -> None:
        stored = self._stored()
        if _news(status) != _news(stored):
            self._unwritten, self.staleness = status, Staleness.NEWS
        elif self._unwritten or _values(status) != _values(stored):
            self._unwritten, self.staleness = status, Staleness.VALUES

    async def write(self) -> None:
        job_scaler, status = self._job_scalers.get_ours(self._key), self._unwritten
        if job_scaler and status:
            await self._job_scalers.write_status(job_scaler, status)
            self.written_at = time.monotonic()
            if self._unwritten is status:
                self._unwritten, self.staleness = None, Staleness.CURRENT

    def _stored(self) -> Body:
        job_scaler = self._job_scalers.get(self._key)
        status: Body = msgspec.json.decode(job_scaler.status_json) if job_scaler else {}
        return status


def render(
    previous: JobScalerStatus,
    generation: int,
    decision: JobDecision | None,
    problems: Sequence[Problem],
    started: int,
    last_job_number: int,
    now: float,
    agreement: Agreement | None = None,
) -> Body:
    fields: dict[str, object] = {"observed_generation": generation, "last_job_number": last_job_number or None}
    fields["shadow"] = agreement and agreement.to_status()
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
            at = moment(round(now, 3))
            change = ScaleChange(time=at, from_replicas=running, to_replicas=running + started, message=summary)
            changes = (*(previous.recent_changes or ()), change)[-_RECENT_CHANGES:]
            fields |= {"recent_changes": changes, "last_scale_time": moment(int(now))}
    fields["conditions"] = merged(verdicts, previous.conditions or (), generation, moment(int(now)))
    return previous.model_copy(update=fields).to_json()


def _mode_of(decision: JobDecision) -> Reason:
    if decision.override:
        return Reason.PINNED if decision.override.action == "Pin" else Reason.FROZEN
    return _MODES[decision.spec.mode]


def _news(status: Body) -> Hashable:
    counts = ("observedGeneration", "currentReplicas", "desiredReplicas", "frozenReplicas", "lastJobNumber")
    conditions = ((each["type"], each["status"], each["reason"]) for each in status.get("conditions", ()))
    modes = (step["message"] for step in status.get("decision", {}).get("steps", ()) if step["stage"] == "Mode")
    compared = (str(status.get("shadow", {}).get(field)) for field in ("hpaChanges", "disagreements"))
    return (*map(status.get, counts), *conditions, *modes, *compared)


def _values(status: Body) -> object:
    return (
        status.get("startingJobs"),
        status.get("conditions"),
        status.get("shadow"),
        status.get("decision", {}).get("steps"),
    )
