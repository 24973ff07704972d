"""One reconcile of one JobScaler, from top to bottom: observe, decide, start Jobs, tidy up, report.

Jobs are numbered, and the API server takes each name once. So a request that is repeated, by us or by a successor who
has not seen the first one's Job, creates nothing.
"""

import asyncio
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import structlog
from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.api.model import describe_errors
from trimtab.api.names import prefix_of
from trimtab.api.reasons import Reason
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue
from trimtab.decide import narrate_jobs as narrate
from trimtab.decide.jobs import Failures, JobDecision, decide_jobs
from trimtab.decide.policy import all_schedules, with_defaults
from trimtab.decide.words import plural
from trimtab.jobs import status
from trimtab.jobs.cache import Jobs, Record, digest_of
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.client import ApiError
from trimtab.kube.clock import Clock
from trimtab.kube.discovery import Resource
from trimtab.kube.store import Body, Store, Stored
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.conditions import Problem
from trimtab.runtime.controls import Overrides, Policies, Scope
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.readings import Readings, is_complete
from trimtab.runtime.statuses import Statuses
from trimtab.runtime.write_gate import WRITES_PER_NAMESPACE, Urgency, WriteGate
from trimtab.sources.readers import Readers, Requester

JOB_SCALERS = Resource(GROUP, VERSION, "jobscalers", "JobScaler")
# Its spec, or what is wrong with that.
JobScaler = Stored[JobScalerSpec | str]
_WHILE_NOT_READY = Backoff(0.25, 2)
_AFTER_REFUSAL = Backoff(1, 60)
_MOST_DELETIONS_AT_ONCE = 16
_NOT_ALLOWED = (
    "the controller may not create Jobs in this namespace; add the namespace to the chart's jobs.namespaces,"
    " which sets --job-namespaces"
)
log = structlog.get_logger()


def parse_spec(body: Body, ours: bool) -> JobScalerSpec | str:
    try:
        return JobScalerSpec.model_validate(body.get("spec")) if ours else ""
    except ValidationError as error:
        return describe_errors(error, "spec")


@dataclass(slots=True)
class State:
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
    failures: Failures = field(default_factory=Failures)
    decision: JobDecision | None = None
    problems: Sequence[Problem] = ()


@dataclass
class JobReconciler:
    job_scalers: Store[JobScalerSpec | str]
    # None while the controller may create no Job at all.
    jobs: Jobs | None
    readers: Readers
    cadence: Cadence
    gate: WriteGate
    statuses: Statuses
    recorder: EventRecorder
    clock: Clock
    leading: Callable[[], bool]
    max_metric_age: float
    overrides: Overrides
    policies: Policies
    states: dict[Key, State] = field(default_factory=dict)
    started: Counter[Key] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.queue = WorkQueue(self._reconcile)
        self._by_prefix: dict[Key, Key] = {}

    def take_over(self) -> None:
        """Another leader may have started Jobs since we last did."""
        for job_scaler in self.job_scalers.ours():
            self._drop_state(job_scaler.key)
            self.queue.add(job_scaler.key)

    def on_job_scaler_change(self, key: Key, old: JobScaler | None, new: JobScaler | None) -> None:
        if old is not new:
            self._drop_state(key)
        if new and new.ours:
            self._by_prefix[_family_of(key)] = key
            self.queue.add(key)
        else:
            self._by_prefix.pop(_family_of(key), None)
            self.started.pop(key, None)
            self.queue.forget(key)
            self.statuses.forget(key)

    def on_controls_change(self, scope: Scope) -> None:
        for key in scope.among(self.states):
            self.queue.add(key)

    def on_job_end(self, family: Key) -> None:
        """Its place is filled within a second. Jobs that end together share one decision."""
        if key := self._by_prefix.get(family):
            self.queue.add_at(key, math.ceil(asyncio.get_running_loop().time()))

    def _drop_state(self, key: Key) -> None:
        if state := self.states.pop(key, None):
            state.readings.cancel()

    async def _reconcile(self, key: Key) -> None:
        job_scaler = self.job_scalers.get(key)
        if job_scaler and job_scaler.ours and self.leading():
            await _Reconcile(self, job_scaler).run()


def _family_of(key: Key) -> Key:
    return Key(key.namespace, prefix_of(key.name))


class _Reconcile:
    def __init__(self, shared: JobReconciler, job_scaler: JobScaler) -> None:
        self._shared, self._job_scaler, self._key = shared, job_scaler, job_scaler.key
        self._family, self._loop = _family_of(self._key), asyncio.get_running_loop()
        self._spec = spec = None if isinstance(job_scaler.spec, str) else job_scaler.spec
        paced = spec and with_defaults(spec, shared.policies.of(self._key.namespace), shared.cadence.period(None))
        self._next_tick = shared.cadence.next_tick(self._key.namespace, paced, self._loop.time())
        self._requeue = partial(shared.queue.add, self._key)
        if self._key not in shared.states:
            readings = Readings(spec.effective_metrics if spec and spec.mode != "Paused" else (), self._requeue)
            last, template = (
                status.parse(shared.statuses.latest(job_scaler)),
                digest_of(spec.job_template) if spec else "",
            )
            shared.states[self._key] = State(readings, template, last.last_job_number or 0, last.frozen_replicas)
        self._state = shared.states[self._key]
        self._override = shared.overrides.of(self._key)

    async def run(self) -> None:
        shared, spec = self._shared, self._spec
        shared.queue.add_at(self._key, self._next_tick)
        try:
            if spec is None:
                self._report(None, Problem(Reason.INVALID_SPEC, str(self._job_scaler.spec)))
            elif not (shared.jobs and shared.jobs.cache.covers(self._key.namespace)):
                self._report(None, Problem(Reason.JOBS_NOT_ALLOWED, _NOT_ALLOWED))
            else:
                await self._run_jobs(spec, shared.jobs)
        except NotReadyError:
            return shared.queue.add_after_failure(self._key, _WHILE_NOT_READY)
        except (UnavailableError, ApiError) as error:
            self._report(None, Problem(Reason.FAILED_WATCH, f"{error}; its Jobs cannot be counted, so none is started"))
        except Exception as error:
            problem = Problem(Reason.INTERNAL_ERROR, f"{type(error).__name__}; the controller's log has the details")
            if problem not in self._state.problems:
                log.exception("cannot decide", jobscaler=str(self._key))
            self._report(None, problem)
        return shared.queue.reset_backoff(self._key)

    async def _run_jobs(self, spec: JobScalerSpec, jobs: Jobs) -> None:
        shared, state, namespace = self._shared, self._state, self._key.namespace
        may_write = spec.mode == "Active" and self._loop.time() >= state.retry_at
        if may_write and not state.is_template_checked:
            await self._check_template(spec, jobs)
            may_write = state.is_template_checked
        if schedules := all_schedules(spec.schedules, shared.policies.of(namespace)):
            self._requeue_at(await shared.cadence.next_schedule_change(namespace, schedules, shared.clock.now()))
        read = partial(shared.readers.read, Requester(*self._key, wake=self._requeue))
        readings = await state.readings.collect(read, self._next_tick)

        def decide() -> JobDecision:
            shared.job_scalers.check(self._job_scaler)
            jobs.cache.check(namespace)
            shared.overrides.check(namespace)
            shared.policies.check(namespace)
            known, now, self._override = jobs.of(self._family), shared.clock.now(), shared.overrides.of(self._key)
            return decide_jobs(
                spec,
                readings,
                known,
                state.template,
                state.failures,
                now,
                shared.max_metric_age,
                override=self._override,
                frozen_at=state.frozen_at,
                policy=shared.policies.of(namespace),
            )

        decision = decide()
        if may_write and decision.starts and (not state.is_caught_up or jobs.watch_is_behind(self._family)):
            await jobs.catch_up(self._family)
            state.is_caught_up, decision = True, decide()
        state.failures, state.frozen_at = decision.failures, decision.frozen_at
        started = await self._start_jobs(spec, jobs, decision) if may_write and decision.starts else 0
        if not decision.starts and state.is_template_checked:
            state.refusal, state.refusals = None, 0
        if started or decision.override or is_complete(readings):
            self._report(decision, state.refusal, started)
        self._requeue_at(decision.failures.retry_at or math.inf)
        if decision.override:
            self._requeue_at(decision.override.until)
        if state.refusal:
            shared.queue.add_at(self._key, state.retry_at)
        if spec.mode == "Active":
            await self._delete_old_jobs(spec, jobs)

    async def _check_template(self, spec: JobScalerSpec, jobs: Jobs) -> None:
        """A mistake shows when it is made, and not when the first work arrives."""
        try:
            async with self._shared.gate.slot(Urgency.SCALE_UP, self._key.namespace):
                await jobs.try_creating(self._family, spec.job_template, self._state.template)
        except ApiError as error:
            if error.status in (400, 422):
                return self._note_refusal(error)
        self._state.is_template_checked, self._state.refusal = True, None
        return None

    async def _start_jobs(self, spec: JobScalerSpec, jobs: Jobs, decision: JobDecision) -> int:
        state, started, errors = self._state, list[int](), list[ApiError]()
        numbers = itertools.islice(self._free_numbers(jobs), decision.starts)

        async def create_some() -> None:
            for number in numbers:
                state.unused_numbers.append(number)
                async with self._shared.gate.slot(Urgency.SCALE_UP, self._key.namespace):
                    if errors or not self._is_in_charge() or self._shared.overrides.of(self._key) != self._override:
                        return
                    try:
                        await jobs.create(
                            self._family, f"{self._family.name}-{number}", spec.job_template, state.template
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
            self._shared.recorder.normal(self._job_scaler.subject, Reason.STARTED_JOBS, f"{message}; reason: {why}")
        taken = [error for error in errors if error.status == 409 and "already exists" in str(error)]
        # Such a name, or a reply that was lost, may stand for a Job that we have not counted.
        state.is_caught_up = not taken and all(error.refused for error in errors)
        if taken:
            state.unused_numbers.clear()
            self._shared.queue.add(self._key)
        elif errors:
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
        state.retry_at = self._loop.time() + _AFTER_REFUSAL.after(state.refusals)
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
        deadline = self._loop.time() + 1
        for batch in itertools.zip_longest(*[iter(old)] * _MOST_DELETIONS_AT_ONCE):
            if self._loop.time() > deadline or not self._is_in_charge():
                return
            await asyncio.gather(*(self._delete(jobs, record) for record in batch if record))

    async def _delete(self, jobs: Jobs, record: Record) -> None:
        try:
            async with self._shared.gate.slot(Urgency.SCALE_DOWN, self._key.namespace):
                await jobs.delete(self._family, record)
        except ApiError as error:
            self._shared.recorder.warning(self._job_scaler.subject, Reason.FAILED_DELETE_JOB, f"HTTP {error.status}")

    def _report(self, decision: JobDecision | None, problem: Problem | None, started: int = 0) -> None:
        shared, state, job_scaler = self._shared, self._state, self._job_scaler
        if not self._is_in_charge():
            return
        problems = [*([problem] if problem else ()), *(status.problems_of(decision) if decision else ())]
        for each in problems:
            if each.reason not in (known.reason for known in state.problems):
                shared.recorder.warning(job_scaler.subject, *each)
        state.decision, state.problems = decision, problems
        previous, now = status.parse(shared.statuses.latest(job_scaler)), shared.clock.now()
        rendered = status.render(previous, job_scaler.generation, decision, problems, started, state.last_number, now)
        shared.statuses.update(job_scaler, rendered)

    def _requeue_at(self, cluster_time: float) -> None:
        if (wait := cluster_time - self._shared.clock.now()) > 0:
            self._shared.queue.add_at(self._key, self._loop.time() + wait + 0.01)

    def _is_in_charge(self) -> bool:
        return self._shared.states.get(self._key) is self._state and self._shared.leading()
