"""One reconcile of one JobScaler, from top to bottom: observe, decide, start Jobs, tidy up, report.

Jobs are numbered, and the API server takes each name once. So a request that is repeated, by us or by a successor who
has not seen the first one's Job, creates nothing.
"""

import asyncio
import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.api.model import describe_errors
from trimtab.api.names import prefix_of
from trimtab.api.reasons import Reason
from trimtab.concurrency.work_queue import Backoff, Key
from trimtab.decide import narrate_jobs as narrate
from trimtab.decide.agreement import Agreement
from trimtab.decide.jobs import Failures, Job, JobDecision, decide_jobs
from trimtab.decide.policy import all_schedules, with_defaults
from trimtab.decide.schedules import next_change
from trimtab.decide.words import plural
from trimtab.jobs.cache import Jobs, Record, digest_of
from trimtab.jobs.status import JobReport, problems_of, render
from trimtab.kube.cache import NotReadyError
from trimtab.kube.client import ApiError, Guard, WriteWithheldError
from trimtab.kube.discovery import Resource
from trimtab.kube.store import Body, Store, Stored
from trimtab.runtime.cadence import Cadence, search_calendars
from trimtab.runtime.conditions import Problem
from trimtab.runtime.control_loop import ControlLoop, Due, ProblemError, Reconciler, Runtime
from trimtab.runtime.controls import Scope
from trimtab.runtime.readings import Readings, is_complete
from trimtab.runtime.write_gate import WRITES_PER_NAMESPACE, Urgency
from trimtab.sources.readers import Readers, Requester

JOB_SCALERS = Resource(GROUP, VERSION, "jobscalers", "JobScaler")
# Its spec, or what is wrong with that.
JobScaler = Stored[JobScalerSpec | str]
_AFTER_REFUSAL = Backoff(1, 60)
_MOST_DELETIONS_AT_ONCE = 16
# A timer may fire this much before its time.
_EARLY = 0.01
# KEDA's Jobs are one batch until none has come for this long, or the first is that old.
_END_OF_BATCH, _LONGEST_BATCH = 1, 10
_NOT_ALLOWED = (
    "the controller may not create Jobs in this namespace; add the namespace to the chart's jobs.namespaces,"
    " which sets --job-namespaces"
)


def parse_spec(body: Body, ours: bool) -> JobScalerSpec | str:
    try:
        return JobScalerSpec.model_validate(body.get("spec")) if ours else ""
    except ValidationError as error:
        return describe_errors(error, "spec")


@dataclass(slots=True)
class JobScalerState:
    """What lasts from one reconcile to the next, for one spec and one term as leader."""

    readings: Readings
    template: str
    last_number: int
    frozen_at: int | None
    # Whether the watch can be trusted to have the Jobs that we did not just create ourselves.
    is_caught_up: bool = False
    is_template_checked: bool = False
    # Of creations that failed. They are used first, because one that got no reply may still land.
    unused_numbers: list[int] = field(default_factory=list)
    refusal: Problem | None = None
    refusals: int = 0
    retry_at: float = 0.0
    # Under a strategy: when it next polls, and whether the last poll has yet to be acted on.
    polls_at: float = -math.inf
    is_polling: bool = False
    failures: Failures = field(default_factory=Failures)
    decision: JobDecision | None = None
    problems: Sequence[Problem] = ()
    # In Shadow mode, beside KEDA.
    agreement: Agreement | None = None
    last_compared: JobDecision | None = None

    @property
    def settled_number(self) -> int:
        """Whoever counts on from here uses the unused numbers again, and so cannot add to Jobs that land late."""
        return min(self.unused_numbers) - 1 if self.unused_numbers else self.last_number


@dataclass
class JobReconciler(Reconciler):
    kind = "JobScaler"

    runtime: Runtime
    store: Store[JobScalerSpec | str]
    # None while the controller may create no Job at all.
    jobs: Jobs | None
    # The same by KEDA's label, for Shadow mode.
    kedas_jobs: Jobs | None
    readers: Readers
    cadence: Cadence
    max_metric_age: float
    states: dict[Key, JobScalerState] = field(default_factory=dict)
    reports: dict[Key, JobReport] = field(default_factory=dict)
    started: Counter[Key] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.loop = ControlLoop(self.runtime, self)
        self._by_prefix: dict[Key, Key] = {}
        self.store.listeners.append(self._on_job_scaler_change)
        self.store.status_listeners.append(self._on_status_change)
        for controls in (self.runtime.overrides, self.runtime.policies):
            controls.listeners.append(self._on_controls_change)
        if self.jobs:
            self.jobs.listeners.append(self._on_job_end)
        if self.kedas_jobs:
            self.kedas_jobs.start_listeners.append(self._on_kedas_job)

    def keys(self) -> Collection[Key]:
        return self.store.our_keys()

    def has(self, key: Key) -> bool:
        return self.store.get_ours(key) is not None

    async def reconcile(self, key: Key) -> Due:
        return await _Reconcile(self, key).run()

    def fail(self, key: Key, problem: Problem) -> Due:
        return _Reconcile(self, key).fail(problem)

    def status(self, key: Key) -> JobReport | None:
        return self.reports.get(key)

    def forget(self, key: Key) -> None:
        self._drop_state(key)
        self._by_prefix.pop(_family_of(key), None)
        self.reports.pop(key, None)
        self.started.pop(key, None)

    def begin_term(self) -> None:
        for key in list(self.states):
            self._drop_state(key)

    def _drop_state(self, key: Key) -> None:
        if state := self.states.pop(key, None):
            state.readings.cancel()

    def _on_job_scaler_change(self, key: Key, old: JobScaler | None, new: JobScaler | None) -> None:
        if not (new and new.ours):
            self.forget(key)
        elif old is not new:
            self._drop_state(key)
            self._by_prefix[_family_of(key)] = key
        self.loop.add(key)

    def _on_status_change(self, key: Key) -> None:
        """What we had yet to write may be older than what another leader has written."""
        if self.reports.pop(key, None):
            self.loop.add(key)

    def _on_controls_change(self, scope: Scope) -> None:
        for key in scope.among(self.states):
            self.loop.add(key)

    def _on_job_end(self, family: Key) -> None:
        """Its place is filled within a second. Jobs that end together share one decision."""
        if key := self._by_prefix.get(family):
            self.loop.add_at(key, math.ceil(asyncio.get_running_loop().time()))

    def _on_kedas_job(self, key: Key) -> None:
        """It is compared before it can have taken its work out of the metrics."""
        if key in self.states and self.states[key].agreement:
            self.loop.add_at(key, asyncio.get_running_loop().time() + _END_OF_BATCH)


def _family_of(key: Key) -> Key:
    return Key(key.namespace, prefix_of(key.name))


class _Reconcile:
    def __init__(self, shared: JobReconciler, key: Key) -> None:
        job_scaler, runtime = shared.store.get(key), shared.runtime
        assert job_scaler
        self._shared, self._runtime, self._job_scaler, self._key = shared, runtime, job_scaler, key
        self._family, self._time = _family_of(key), asyncio.get_running_loop().time
        self._spec = spec = None if isinstance(job_scaler.spec, str) else job_scaler.spec
        paced = spec and with_defaults(spec, runtime.policies.of(key.namespace), shared.cadence.period(None))
        self._period, self._next_tick = (
            shared.cadence.period(paced),
            shared.cadence.next_tick(key.namespace, paced, self._time()),
        )
        self._requeue = partial(shared.loop.add, key)
        if key not in shared.states:
            readings = Readings(spec.effective_metrics if spec and spec.mode != "Paused" else (), self._requeue)
            last, template = self._job_report.latest, digest_of(spec.job_template) if spec else ""
            shared.states[key] = JobScalerState(readings, template, last.last_job_number or 0, last.frozen_replicas)
            if last.shadow and spec and last.shadow.hpa == spec.shadowed_scaled_job:
                shared.states[key].agreement = Agreement.from_status(last.shadow)
        self._state, self._override = shared.states[key], runtime.overrides.of(key)

    @property
    def _job_report(self) -> JobReport:
        reports = self._shared.reports
        return reports.get(self._key) or reports.setdefault(self._key, JobReport(self._shared.store, self._key))

    async def run(self) -> Due:
        spec, jobs = self._spec, self._shared.jobs
        if spec is None:
            raise ProblemError(Reason.INVALID_SPEC, self._job_scaler.refusal or str(self._job_scaler.spec))
        if not (jobs and jobs.cache.covers(self._key.namespace)):
            raise ProblemError(Reason.JOBS_NOT_ALLOWED, _NOT_ALLOWED)
        if (scaled_job := spec.shadowed_scaled_job) and self._shared.kedas_jobs:
            jobs, self._family = self._shared.kedas_jobs, Key(self._key.namespace, scaled_job)
            if ages := [self._runtime.clock.now() - job.created_at for job in self._kedas_batch(jobs)]:
                if min(ages) + _EARLY < _END_OF_BATCH and max(ages) < _LONGEST_BATCH:
                    return Due(self._time() + _END_OF_BATCH - min(ages))
                self._state.is_polling = True
        if spec.strategy and not self._may_poll(spec):
            self._report(self._state.decision, self._state.refusal)
            return Due(self._next_tick)
        return await self._run_jobs(spec, jobs)

    def _may_poll(self, spec: JobScalerSpec) -> bool:
        """A strategy may start more Jobs each time that it is applied, so that is once in each period."""
        state, now = self._state, self._time()
        # The period may have shrunk, as when a policy is lifted.
        state.polls_at = min(state.polls_at, now + self._period + _EARLY)
        if now + _EARLY >= state.polls_at:
            state.polls_at = (state.polls_at if now < state.polls_at + self._period else now) + self._period
            state.is_polling = True
        self._next_tick = state.polls_at
        is_held = (self._override and self._override.stops_rises) or (state.decision and state.decision.override)
        return state.is_polling or state.decision is None or bool(is_held or spec.drain_until)

    def fail(self, problem: Problem) -> Due:
        self._report(None, problem)
        return Due(self._next_tick)

    async def _run_jobs(self, spec: JobScalerSpec, jobs: Jobs) -> Due:
        shared, runtime, state, namespace = self._shared, self._runtime, self._state, self._key.namespace
        may_write = spec.mode == "Active" and self._time() >= state.retry_at
        if may_write and not state.is_template_checked:
            await self._check_template(spec, jobs)
            may_write = state.is_template_checked
        schedules = all_schedules(spec.schedules, runtime.policies.of(namespace))
        await search_calendars(namespace, schedules, runtime.clock.now())
        read = partial(shared.readers.read, Requester(*self._key, wake=self._requeue))
        readings = await state.readings.collect(read, self._next_tick)
        if spec.strategy and not (is_complete(readings) or self._override):
            return Due(self._next_tick, "its metrics to answer")

        async def decide(without: Sequence[Job] = ()) -> JobDecision:
            pending = max(await self._count_pending(spec, jobs) - len(without), 0)
            left_out = {job.name for job in without}
            shared.store.check(self._job_scaler)
            jobs.cache.check(namespace)
            runtime.overrides.check(namespace)
            runtime.policies.check(namespace)
            self._override = runtime.overrides.of(self._key)
            return decide_jobs(
                spec,
                readings,
                [job for job in jobs.of(self._family) if job.name not in left_out],
                state.template,
                state.failures,
                runtime.clock.now(),
                shared.max_metric_age,
                override=self._override,
                frozen_at=state.frozen_at,
                policy=runtime.policies.of(namespace),
                pending=pending,
            )

        decision = await decide()
        # A Job that we expect and the watch never shows would hold a place under the cap.
        if jobs.watch_is_behind(self._family) or (
            may_write and (decision.starts or decision.deletes) and not state.is_caught_up
        ):
            try:
                await jobs.catch_up(self._family)
            except ApiError as error:
                message = f"{error}; its Jobs cannot be counted, so none is started"
                raise ProblemError(Reason.FAILED_WATCH, message) from None
            state.is_caught_up, decision = True, await decide()
        if spec.shadowed_scaled_job and is_complete(readings):
            batch = self._kedas_batch(jobs)
            self._compare(spec.shadowed_scaled_job, decision, len(batch), await decide(batch) if batch else decision)
        state.failures, state.frozen_at = decision.failures, decision.frozen_at
        started = await self._start_jobs(spec, jobs, decision) if may_write and decision.starts else 0
        state.is_polling = False
        for job in decision.deletes if spec.mode == "Active" else ():
            if (record := jobs.record_of(self._family, job)) and not self._is_outdated():
                await self._delete(jobs, record, runtime.gate.guard_count(self._key, -1, self._override))
        if not decision.starts and state.is_template_checked:
            state.refusal, state.refusals = None, 0
        is_decided = started or decision.override or is_complete(readings)
        if is_decided:
            self._report(decision, state.refusal, started)
        if spec.mode == "Active":
            await self._delete_old_jobs(spec, jobs)
        moments = [next_change(schedules, decision.time), decision.failures.retry_at]
        moments += [decision.override.until] if decision.override else []
        tick = (
            min(self._next_tick, state.retry_at) if state.refusal and state.retry_at > self._time() else self._next_tick
        )
        soonest = min((moment for moment in moments if moment and moment > decision.time), default=math.inf)
        return Due(tick, None if is_decided else "its metrics to answer").or_sooner(soonest, runtime.clock)

    def _kedas_batch(self, jobs: Jobs) -> list[Job]:
        """The Jobs that KEDA has started since the last comparison."""
        last = self._state.last_compared
        return [job for job in jobs.of(self._family) if job.created_at > last.time] if last else []

    def _compare(self, scaled_job: str, decision: JobDecision, started: int, without_them: JobDecision) -> None:
        state = self._state
        agreement, last = state.agreement or Agreement(scaled_job, decision.time), state.last_compared or decision
        elapsed = min(decision.time - last.time, 2 * self._period)
        if started:
            agreement = agreement.after_jobs(started, last, without_them, elapsed)
        else:
            agreement = agreement.after_job_decision(decision, elapsed, self._period)
        state.agreement, state.last_compared = agreement, decision

    async def _count_pending(self, spec: JobScalerSpec, jobs: Jobs) -> int:
        if not (spec.strategy and spec.strategy.counts_pending_jobs):
            return 0
        try:
            return await jobs.count_pending(self._family, spec.strategy.pending_pod_conditions or ())
        except ApiError as error:
            message = f"{error}; its pending Jobs cannot be counted, so none is started"
            raise ProblemError(Reason.FAILED_WATCH, message) from None

    async def _check_template(self, spec: JobScalerSpec, jobs: Jobs) -> None:
        """A mistake shows when it is made, and not when the first work arrives."""
        try:
            async with self._runtime.gate.slot(Urgency.SCALE_UP, self._key.namespace):
                await jobs.try_creating(self._family, spec.job_template, self._state.template)
        except WriteWithheldError:
            raise
        except ApiError as error:
            if error.status in (400, 422):
                return self._note_refusal(error)
        self._state.is_template_checked, self._state.refusal = True, None
        return None

    async def _start_jobs(self, spec: JobScalerSpec, jobs: Jobs, decision: JobDecision) -> int:
        state, started, errors = self._state, list[int](), list[ApiError]()
        numbers = itertools.islice(self._free_numbers(jobs), decision.starts)
        # Under a freeze, the Jobs that start only take the places of those that have ended.
        change = len(decision.unfinished) + decision.starts - (decision.frozen_at or 0)
        guard = self._runtime.gate.guard_count(self._key, max(change, 0), self._override)

        async def create_some() -> None:
            for number in numbers:
                state.unused_numbers.append(number)
                async with self._runtime.gate.slot(Urgency.SCALE_UP, self._key.namespace):
                    if errors or self._is_outdated():
                        return
                    try:
                        await jobs.create(
                            self._family, f"{self._family.name}-{number}", spec.job_template, state.template, guard
                        )
                    except ApiError as error:
                        errors.append(error)
                        return
                state.unused_numbers.remove(number)
                started.append(number)

        await asyncio.gather(*(create_some() for _ in range(min(decision.starts, WRITES_PER_NAMESPACE))))
        if started:
            self._shared.started[self._key] += len(started)
            message = f"Started {plural(len(started), 'Job')}, up to {self._family.name}-{max(started)}"
            why = narrate.summary(decision)
            self._runtime.recorder.normal(self._job_scaler.subject, Reason.STARTED_JOBS, f"{message}; reason: {why}")
        taken = [error for error in errors if error.status == 409 and "already exists" in str(error)]
        # Such a name, or a reply that was lost, may stand for a Job that we have not counted.
        state.is_caught_up = not taken and all(error.refused for error in errors)
        if taken:
            state.unused_numbers.clear()
        if taken or any(isinstance(error, WriteWithheldError) for error in errors):
            if started:
                self._report(decision, state.refusal, len(started))
            raise NotReadyError("a count of its Jobs") if taken else errors[0]
        if errors:
            self._note_refusal(errors[0])
        else:
            state.refusal, state.refusals = None, 0
        return len(started)

    def _free_numbers(self, jobs: Jobs) -> Iterator[int]:
        state = self._state
        suffixes = (job.name.rpartition("-")[2] for job in jobs.of(self._family))
        used = {int(suffix) for suffix in suffixes if suffix.isdecimal() and len(suffix) < 10}
        state.last_number = max([state.last_number, *used])
        state.unused_numbers = sorted(set(state.unused_numbers) - used)
        for number in tuple(state.unused_numbers):
            state.unused_numbers.remove(number)
            yield number
        while True:
            state.last_number += 1
            yield state.last_number

    def _note_refusal(self, error: ApiError) -> None:
        state = self._state
        state.refusals += 1
        state.retry_at = self._time() + _AFTER_REFUSAL.after(state.refusals)
        if error.status in (400, 422):
            state.refusal = Problem(Reason.INVALID_JOB_TEMPLATE, f"the API server refuses spec.jobTemplate: {error}")
        else:
            state.refusal = Problem(Reason.FAILED_CREATE_JOB, f"cannot create a Job: {error}")

    async def _delete_old_jobs(self, spec: JobScalerSpec, jobs: Jobs) -> None:
        newest_first = sorted(jobs.finished(self._family), key=lambda record: record.job.ended_at or 0, reverse=True)
        limits = {"Complete": spec.successful_jobs_history_limit, "Failed": spec.failed_jobs_history_limit}
        old = [
            record
            for end, limit in limits.items()
            for record in [each for each in newest_first if each.job.end == end][limit:]
        ]
        # The next decision must not wait for this.
        deadline = self._time() + 1
        for batch in itertools.zip_longest(*[iter(old)] * _MOST_DELETIONS_AT_ONCE):
            if self._time() > deadline or self._is_outdated():
                return
            await asyncio.gather(*(self._delete(jobs, record) for record in batch if record))

    async def _delete(self, jobs: Jobs, record: Record, guard: Guard | None = None) -> None:
        try:
            async with self._runtime.gate.slot(Urgency.SCALE_DOWN, self._key.namespace):
                await jobs.delete(self._family, record, guard)
        except WriteWithheldError:
            pass
        except ApiError as error:
            self._runtime.recorder.warning(self._job_scaler.subject, Reason.FAILED_DELETE_JOB, f"HTTP {error.status}")

    def _report(self, decision: JobDecision | None, problem: Problem | None, started: int = 0) -> None:
        if self._is_outdated():
            return
        state, job_scaler, report = self._state, self._job_scaler, self._job_report
        problems = [*([problem] if problem else ()), *(problems_of(decision) if decision else ())]
        for each in problems:
            if each.reason not in (known.reason for known in state.problems):
                self._runtime.recorder.warning(job_scaler.subject, *each)
        state.decision, state.problems, now = decision, problems, self._runtime.clock.now()
        number = state.settled_number
        report.update(
            render(report.latest, job_scaler.generation, decision, problems, started, number, now, state.agreement)
        )

    def _is_outdated(self) -> bool:
        """Whether the JobScaler has changed or gone under this reconcile."""
        return self._shared.states.get(self._key) is not self._state
