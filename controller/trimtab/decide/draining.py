"""Which busy pods a scale-down may remove without cutting a job off.

A worker that gets SIGTERM stops taking jobs and finishes those that it has. If they are short, the pod's own grace
period is enough. Otherwise the pod is drained: evicted with a longer one. That leaves nothing for Trimtab to finish.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from types import MappingProxyType
from typing import NamedTuple

from trimtab.api.autoscaler import DEFAULT_BUSY_PODS, AutoscalerSpec
from trimtab.api.pod import Pod
from trimtab.decide.observation import Observation, Sample
from trimtab.decide.timing import Timing
from trimtab.decide.workers import HeldJob, PodFinder, Workers

# The chart's admission policy allows no eviction with less.
LEAST_GRACE_SECONDS = 30
# An idle pod may take a job just before its SIGTERM. But one that ignores the signal stays for all of this time.
_IDLE_POD_GRACE_SECONDS = 900
# A job is short if it has been seen to take no more than this share of the time that it would get.
_SHORT_SHARE = 1 / 3
# Jobs count as short only after they have been watched for this long, or for the scale-down window if that is longer.
_LEAST_WATCH_SECONDS = 60
_LONG_JOB_MEMORY_SECONDS = 24 * 3600
# After a drain, the other pods take this long to pick up the new jobs, and the demand looks lower than it is.
_HANDOVER_SECONDS = 30
# Room for a preStop hook, and for a reading that lags.
_SECONDS_TO_HEED_SIGTERM = 120
_WORKER_START_SECONDS = 60
_JOB_LENGTHS_KEPT = 64
_NOT_KNOWN_TO_BE_SAFE = "if the workers finish their jobs after SIGTERM, busyPods.drain: Always lets them go sooner"


class JobLengths(NamedTuple):
    """How long jobs take, as told by those that are in one reading and gone from the next."""

    running: Sequence[HeldJob] = ()
    read_at: float = -math.inf
    lengths: tuple[float, ...] = ()

    def with_reading(self, running: Sequence[HeldJob], read_at: float) -> "JobLengths":
        if not (running or self.running) or read_at == self.read_at:
            return self
        gap, ended = read_at - self.read_at, []
        # A job is known by its worker and its age, give or take a second.
        found = {(job.worker, round(job.seconds or 0) + error) for job in running for error in (-1, 0, 1)}
        for worker, age in self.running:
            if age is not None and gap > 0 and (worker, round(age + gap)) not in found:
                ended.append(age + gap / 2)
        return JobLengths(running, read_at, (*self.lengths, *ended)[-_JOB_LENGTHS_KEPT:])

    def time_left(self, age: float) -> float:
        """The mean for the jobs that came this far. Where few did, one that has run for long is a long job."""
        return fmean([1 + age, *(length - age for length in self.lengths if length > age)])


class WorkHabits(NamedTuple):
    """What has been seen of a workload's jobs and workers. Only whether it has had a long job is stored."""

    watched_since: float = math.inf
    long_job_at: float = -math.inf
    # The name and the owner's UID of a pod that went on taking jobs while it drained.
    ignored_sigterm: tuple[str, str] | None = None
    # When each draining pod was first seen so. Its own timestamp would mislead after the cluster's clock has jumped.
    draining_since: Mapping[str, float] = MappingProxyType({})
    jobs: JobLengths = JobLengths()

    @property
    def has_long_jobs(self) -> bool:
        return self.long_job_at > -math.inf

    def shifted(self, seconds: float) -> "WorkHabits":
        draining_since = {name: time + seconds for name, time in self.draining_since.items()}
        jobs = self.jobs._replace(read_at=self.jobs.read_at + seconds)
        return WorkHabits(
            self.watched_since + seconds, self.long_job_at + seconds, self.ignored_sigterm, draining_since, jobs
        )


NO_HABITS = WorkHabits()


class PodsAtWork(NamedTuple):
    """What one queue, or the signal of spec.busyPods, says of the pods."""

    busy: set[str]
    doubtful: set[str]
    # By pod. The one with the least is likely to end first.
    load: Mapping[str, float]
    workers: Workers = Workers()


class Leeway(NamedTuple):
    """Of the pods at work, those that may go."""

    # Within their own grace period, and with an eviction that gives them a longer one.
    free: frozenset[str] = frozenset()
    drainable: frozenset[str] = frozenset()
    # Why no more may, if a person can do something about it, and when more may.
    obstacle: str | None = None
    widens_at: float = math.inf


def watch_work(habits: WorkHabits, queues: Sequence[Workers], seen: Observation, timing: Timing) -> WorkHabits:
    if not isinstance(pods := seen.pods, Sequence):
        return habits
    now, long_job_at, ignored = timing.now, habits.long_job_at, habits.ignored_sigterm
    if habits.has_long_jobs and timing.has_reached(long_job_at + _LONG_JOB_MEMORY_SECONDS):
        long_job_at = -math.inf
    watched_since = habits.watched_since
    grace = min((pod.grace_seconds for pod in pods), default=LEAST_GRACE_SECONDS)
    draining = {pod.name: habits.draining_since.get(pod.name, now) for pod in pods if pod.drain and not pod.finished}
    if draining:
        timing.expire_now()
    read_at = min([now, *(each.time for each in seen.readings if isinstance(each, Sample))])
    running: list[HeldJob] = []
    for workers in queues:
        if workers.shutdown and (ages := [job.seconds for job in workers.jobs if job.seconds is not None]):
            timing.expire_now()
            watched_since = min(watched_since, now)
            running += workers.jobs
            if max(ages) > _SHORT_SHARE * min(grace, workers.shutdown.seconds):
                long_job_at = now
        ignored = _taking_jobs_after_sigterm(workers, pods, draining, read_at) or ignored
    jobs = habits.jobs
    if any(workers.silent or workers.doubt for workers in queues):
        # A job that is out of sight has not ended.
        jobs = jobs._replace(running=())
    return WorkHabits(watched_since, long_job_at, ignored, draining, jobs.with_reading(running, read_at))


def _taking_jobs_after_sigterm(
    workers: Workers, pods: Sequence[Pod], draining_since: Mapping[str, float], read_at: float
) -> tuple[str, str] | None:
    """As when a shell is the container's first process, and passes no signal on."""
    told_at = {name: since + _SECONDS_TO_HEED_SIGTERM for name, since in draining_since.items()}
    late = {pod.name: pod for pod in pods if read_at > told_at.get(pod.name, math.inf)}
    if not late:
        return None
    finder = PodFinder(list(late.values()))
    # An idle worker would have exited.
    names = finder.place(workers.idle)[0] - finder.place(workers.busy | workers.silent)[0]
    for job in workers.jobs:
        if job.seconds is not None:
            names.update(name for name in finder.pods_of(job.worker) if read_at - job.seconds > told_at[name])
    return (min(names), late[min(names)].owner_uid) if names else None


def load_by_pod(workers: Workers, pods: Sequence[Pod], jobs: JobLengths) -> dict[str, float]:
    """The seconds of work that each pod is likely to have left."""
    load, finder = defaultdict[str, float](float), PodFinder(pods)
    for job in workers.jobs:
        for name in finder.pods_of(job.worker):
            load[name] += jobs.time_left(job.seconds or 0.0)
    return dict(load)


def _drain_seconds(spec: AutoscalerSpec) -> int:
    return max((spec.busy_pods or DEFAULT_BUSY_PODS).max_wait_seconds, LEAST_GRACE_SECONDS)


def grace_periods(spec: AutoscalerSpec, going: Sequence[Pod], at_work: Collection[str]) -> dict[str, int]:
    """For the pods that need more than their own. Idle ones come last, to save a disruption budget for the rest."""
    longest = _drain_seconds(spec)
    periods = (
        (pod, longest if pod.name in at_work else min(longest, _IDLE_POD_GRACE_SECONDS))
        for pod in sorted(going, key=lambda pod: (pod.name not in at_work, pod.name))
    )
    return {pod.name: seconds for pod, seconds in periods if pod.phase == "Running" and seconds > pod.grace_seconds}


def leeway_of(
    spec: AutoscalerSpec,
    seen: Observation,
    reports: Collection[PodsAtWork],
    habits: WorkHabits,
    now: float,
    *,
    may_drain: bool,
) -> Leeway:
    """A pod may go only if everything that has it at work allows that."""
    mode, pods = (spec.busy_pods or DEFAULT_BUSY_PODS).drain, seen.pods
    if mode == "Never":
        return Leeway()
    assert isinstance(pods, Sequence)
    short_from = math.inf
    if not habits.has_long_jobs:
        short_from = habits.watched_since + max(spec.down.window, _LEAST_WATCH_SECONDS)
    at_work: set[str] = set()
    untimed: set[str] = set()
    unsafe: set[str] = set()
    for busy, doubtful, _, workers in reports:
        at_work |= busy | doubtful
        if workers.shutdown is None or any(job.seconds is None for job in workers.jobs):
            untimed |= busy | doubtful
        elif workers.roll_call:
            untimed |= doubtful
        if not (mode == "Always" or (workers.shutdown and workers.shutdown.finishes_every_job)):
            unsafe |= busy | doubtful

    ignored = habits.ignored_sigterm
    if ignored and any(pod.owner_uid == ignored[1] for pod in pods):
        cause = "see that the worker is its container's first process, as with exec in a script"
        return Leeway(obstacle=f"pod {ignored[0]} went on taking jobs after SIGTERM, so no more are drained; {cause}")
    at_work &= {pod.name for pod in pods if not pod.terminating}
    short, safe = at_work - untimed, at_work - unsafe
    free = {pod.name for pod in pods if pod.name in safe and pod.grace_seconds >= _drain_seconds(spec)}
    free |= short if now >= short_from else set()
    widens_at = short_from if short and now < short_from else math.inf

    drains = [pod.drain for pod in pods if pod.drain and not pod.finished]
    handed_over_at = max((each.since for each in drains), default=-math.inf) + _HANDOVER_SECONDS - spec.down.window
    obstacle = None
    if not may_drain:
        return Leeway(frozenset(free), widens_at=widens_at)
    if safe and seen.eviction_refusal:
        obstacle = f"busy pods cannot be drained: {seen.eviction_refusal}"
    elif safe and len(drains) >= spec.max_replicas:
        obstacle = "as many pods as maxReplicas are still draining"
    elif safe and now < handed_over_at and spec.down.window < _HANDOVER_SECONDS:
        obstacle = "other pods have only just begun to drain"
        return Leeway(frozenset(free - safe), obstacle=obstacle, widens_at=min(widens_at, handed_over_at))
    if obstacle:
        return Leeway(frozenset(free), obstacle=obstacle, widens_at=widens_at)
    if widens_at == math.inf and at_work - safe - free and any(each.workers.shutdown for each in reports):
        obstacle = _NOT_KNOWN_TO_BE_SAFE
    return Leeway(frozenset(free), frozenset(safe), obstacle, widens_at)


def demand_on(pods: Sequence[Pod], sample: Sample, timing: Timing) -> Sample:
    """A queue's value, as far as it is for the pods that stay to serve."""
    workers, parts = sample.workers, dict(sample.parts)
    assert workers
    if workers.roll_call and workers.silent:
        # Overloaded workers stop answering. That must not read as an end of the work.
        finder = PodFinder([pod for pod in pods if not pod.terminating and not pod.finished])
        if unheard := len(finder.place(workers.silent - {job.worker for job in workers.jobs})[0]):
            note = "each pod whose worker does not answer counts as one job"
            sample = _noted(sample, note, amount=sample.amount + 1000 * unheard)
    if draining := [pod for pod in pods if pod.drain]:
        finder = PodFinder(draining)
        if theirs := sum(bool(finder.pods_of(job.worker)) for job in workers.jobs):
            least = 1000 if parts.get("stranded") or parts.get("delayed") else 0
            amount = min(max(sample.amount - 1000 * theirs, least), sample.amount)
            return _noted(sample, f"draining pods have {theirs} of the jobs, which do not count", amount=amount)
    elif workers.roll_call and not (workers.busy or workers.idle or workers.silent):
        ready = (pod for pod in pods if pod.ready == "True" and not pod.terminating)
        if any(timing.has_reached(pod.ready_changed_at + _WORKER_START_SECONDS) for pod in ready):
            # The tasks that no worker has listed are then with these, and not with a worker that died.
            held, _ = parts.pop("stranded", 0), parts.pop("running", 0)
            amount = max(sample.amount, sum(parts.get(name, 0) for name in ("waiting", "due")) + held)
            note = "no worker answers, as when remote control is off, so the tasks that are running cannot be counted"
            return _noted(sample, note, amount=amount, parts=(*parts.items(), ("unacknowledged", held)))
    return sample


def _noted(sample: Sample, note: str, *, amount: int, parts: tuple[tuple[str, int], ...] | None = None) -> Sample:
    return sample._replace(
        amount=amount, parts=parts or sample.parts, note="; ".join(filter(None, (sample.note, note)))
    )
