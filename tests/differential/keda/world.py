"""What a situation is, and the load and workers that KEDA and Trimtab both meet in it. Times count from its start."""

import asyncio
import hashlib
import math
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.support.builders import pod, workload
from trimtab.tools.sandbox.pods import container, pod_status, rfc3339

NAME = "web"
# In place of a value: the source answers with an error, or Prometheus with no series.
FAILS, EMPTY = "fails", "empty"
NEVER = math.inf
_LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


class Level(NamedTuple):
    """A value that is set at each of these times, whatever runs."""

    steps: dict
    # Whether the pods share it, so that the source shows one pod's part.
    shared: bool = False
    # How long the source takes to answer.
    delay: float = 0


class Arrivals(NamedTuple):
    """Items that join a queue at these times, and that Jobs take from it."""

    steps: dict
    counts_work_in_hand: bool = False


class Workers(NamedTuple):
    """How a Job behaves. The times fall between polls that are 10 s apart."""

    startup: float = 3
    work: float = 42
    takes: int = 1
    # Whether it takes more until the queue is empty, and whether it waits for a first item.
    drains: bool = False
    waits: bool = False
    ready_after: float = 0
    fails: bool = False


class Edit(NamedTuple):
    """A merge patch to the object."""

    patch: dict


class Scale(NamedTuple):
    """Someone sets the workload's count."""

    replicas: int


class Delete(NamedTuple):
    """Someone deletes the object."""


@dataclass(frozen=True)
class Situation:
    name: str
    kind: str
    # Its triggers name their inputs, and `manifest` gives them addresses.
    spec: dict
    inputs: dict
    seconds: int
    metadata: dict = field(default_factory=dict)
    replicas: int = 0
    target_kind: str = "Deployment"
    events: dict = field(default_factory=dict)
    workers: Workers = field(default_factory=Workers)

    @property
    def digest(self):
        """Tells a recording that was made of another version of it."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:8]

    def manifest(self, namespace, start, http, redis):
        triggers = [_addressed(each, namespace, start, http, redis) for each in self.spec["triggers"]]
        metadata = {"namespace": namespace, "name": NAME, **self.metadata}
        spec = self.spec | {"triggers": triggers}
        return {"apiVersion": "keda.sh/v1alpha1", "kind": self.kind, "metadata": metadata, "spec": spec}


def _app(redis):
    return container(cpu="100m", memory="100Mi", env=[{"name": "REDIS", "value": redis}])


def _addressed(trigger, namespace, start, http, redis):
    settings = dict(trigger["metadata"])
    source = settings.pop("input", None)
    match trigger["type"]:
        case "metrics-api":
            settings |= {"url": f"{http}/{namespace}/{source}", "valueLocation": "value"}
        case "prometheus":
            settings |= {"serverAddress": f"{http}/{namespace}/{source}", "query": f"sum({source})"}
        case "redis":
            settings |= {"listName": f"{namespace}/{source}"} | (
                {} if "addressFromEnv" in settings else {"address": redis}
            )
        case "cron":
            zone = UTC if settings["timezone"] == "UTC" else ZoneInfo(settings["timezone"])
            settings |= {key: _cron(start, zone, *settings[key]) for key in ("start", "end")}
    return trigger | {"metadata": settings}


def _cron(start, zone, minutes, days_later=None):
    """That many whole minutes after the start: every day, or on one day of the week."""
    moment = datetime.fromtimestamp(start + 60 * minutes, zone)
    weekday = "*" if days_later is None else (moment.isoweekday() + days_later) % 7
    return f"{moment.minute} {moment.hour} * * {weekday}"


@dataclass
class Job:
    created_at: float
    # Pending, Running, Complete, Failed or Deleted.
    phase: str = "Pending"
    is_ready: bool = False
    in_hand: int = 0
    busy_until: float | None = None

    @property
    def is_unfinished(self):
        return self.phase in ("Pending", "Running")


class Run:
    """One situation in one namespace. It stands in for the workload and Job controllers and the kubelet, so that pods
    start on time. Whoever drives it tells it what the API server shows, and sends the requests that it yields."""

    def __init__(self, situation, namespace, *, with_pods=True):
        self.situation, self.namespace, self._with_pods = situation, namespace, with_pods
        self.replicas, self.jobs, self.queries = situation.replicas, {}, 0
        self.counts = [[0, situation.replicas]]
        self.path = f"/apis/keda.sh/v1alpha1/namespaces/{namespace}/{situation.kind.lower()}s/{NAME}"
        self._target = f"/apis/apps/v1/namespaces/{namespace}/{situation.target_kind.lower()}s/{NAME}"
        self._pods = f"/api/v1/namespaces/{namespace}/pods"
        self._events, self._first_job, self._shown_replicas, self._shown_jobs = dict(situation.events), None, 0, {}
        self._queue = next((each for each in situation.inputs.values() if isinstance(each, Arrivals)), None)
        self._taken = 0

    def prepare(self, redis):
        yield "POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}}
        if self.situation.kind == "ScaledObject":
            body = workload(self.situation.target_kind, self.namespace, NAME, self.replicas, containers=[_app(redis)])
            yield "POST", self._target.rpartition("/")[0], body
            yield from self._show_pods()

    def step(self, now):
        for due in [each for each in self._events if each <= now]:
            match self._events.pop(due):
                case Edit(patch):
                    yield "PATCH", self.path, patch
                case Scale(replicas):
                    yield "PATCH", self._target, {"spec": {"replicas": replicas}}
                case Delete():
                    yield "DELETE", self.path, None
        yield from self._show_pods()
        for name, job in list(self.jobs.items()):
            if job.is_unfinished:
                self._work(job, now)
                yield from self._show_job(name, job)

    def saw(self, body, now, *, is_gone=False):
        """The workload, or a Job."""
        name = body["metadata"]["name"]
        if body["kind"] != "Job":
            self.replicas = body["spec"]["replicas"]
        elif is_gone:
            self.jobs[name].phase = "Deleted"
        elif name not in self.jobs:
            self.jobs[name], self._first_job = Job(now), self._first_job or body
        count = len(self.jobs) if body["kind"] == "Job" else self.replicas
        if count != self.counts[-1][1] and now < self.situation.seconds:
            if len(self.jobs) > 1 and now - self.counts[-1][0] < 3:
                self.counts[-1][1] = count
            else:
                self.counts.append([round(now), count])

    def result(self, conditions):
        found = {"counts": self.counts, "queries": self.queries}
        if self.situation.kind == "ScaledJob":
            phases = Counter("Unfinished" if job.is_unfinished else job.phase for job in self.jobs.values())
            found["left"] = {phase: count for phase, count in sorted(phases.items()) if phase != "Deleted"}
        if self._first_job and (self.situation.metadata or self.situation.name == "job-defaults"):
            of_pods = self._first_job["spec"]["template"]["metadata"]["labels"]
            found["labels"] = self._first_job["metadata"]["labels"]
            found["annotations"] = self._first_job["metadata"].get("annotations", {})
            found["podLabels"] = {k: v for k, v in of_pods.items() if not k.endswith(("controller-uid", "job-name"))}
        if conditions:
            found["true"] = sorted(each["type"] for each in conditions if each["status"] == "True")
        return found

    async def answer(self, source, now, *, prometheus):
        """The status and the JSON with which a source answers."""
        self.queries += 1
        await asyncio.sleep(getattr(self.situation.inputs[source], "delay", 0))
        value = self.value(source, now())
        if value == FAILS:
            return 500, {}
        series = [] if value == EMPTY else [{"metric": {}, "value": [time.time(), str(value)]}]
        vector = {"status": "success", "data": {"resultType": "vector", "result": series}}
        return 200, vector if prometheus else {"value": value}

    def usage(self, now):
        """Of each pod, by its name."""
        cpu, memory = (self.value(name, now) if name in self.situation.inputs else 0 for name in ("cpu", "memory"))
        return {f"{NAME}-{index}": {"cpu": f"{cpu}m", "memory": f"{memory}Mi"} for index in range(self.replicas)}

    def _show_pods(self):
        before, self._shown_replicas = self._shown_replicas, self.replicas
        now = self._shown_replicas
        if before != now:
            yield "PATCH", f"{self._target}/status", {"status": {"replicas": now}}
        for index in range(now, before) if self._with_pods else ():
            yield "DELETE", f"{self._pods}/{NAME}-{index}", {"gracePeriodSeconds": 0}
        for index in range(before, now) if self._with_pods else ():
            body = pod(self.namespace, f"{NAME}-{index}", NAME, containers=[_app("")])
            body["status"] = pod_status("Running", True, _LONG_AGO, _LONG_AGO)
            yield "POST", self._pods, body
            yield "PATCH", f"{self._pods}/{NAME}-{index}/status", {"status": body["status"]}

    def _show_job(self, name, job):
        before, self._shown_jobs[name] = self._shown_jobs.get(name), (job.phase, job.is_ready)
        if before == self._shown_jobs[name]:
            return
        if self._with_pods and job.is_unfinished:
            if before is None:
                yield "POST", self._pods, pod(self.namespace, name, labels={"job-name": name})
            states = {"PodScheduled": True, "Ready": job.is_ready}
            conditions = [{"type": kind, "status": str(holds)} for kind, holds in states.items()]
            yield "PATCH", f"{self._pods}/{name}/status", {"status": {"phase": job.phase, "conditions": conditions}}
        status = {"startTime": rfc3339(_LONG_AGO), "active": int(job.is_unfinished), "ready": int(job.is_ready)}
        if not job.is_unfinished:
            kinds = ("SuccessCriteriaMet", "Complete") if job.phase == "Complete" else ("FailureTarget", "Failed")
            status["conditions"] = [{"type": kind, "status": "True"} for kind in kinds]
            status |= {"completionTime": status["startTime"]} if job.phase == "Complete" else {}
        yield "PATCH", f"/apis/batch/v1/namespaces/{self.namespace}/jobs/{name}/status", {"status": status}

    def value(self, name, now):
        source = self.situation.inputs[name]
        if isinstance(source, Arrivals):
            in_hand = sum(job.in_hand for job in self.jobs.values() if job.is_unfinished)
            return self._waiting(now) + (in_hand if source.counts_work_in_hand else 0)
        value = source.steps[max(due for due in source.steps if due <= max(now, 0))]
        return round(value / max(self.replicas, 1), 3) if source.shared and not isinstance(value, str) else value

    def _waiting(self, now):
        return sum(items for due, items in self._queue.steps.items() if due <= now) - self._taken

    def _work(self, job, now):
        workers = self.situation.workers
        running_for = now - job.created_at - workers.startup
        if running_for < 0:
            return
        job.phase, job.is_ready = "Running", running_for >= workers.ready_after
        is_fresh = job.busy_until is None
        if not is_fresh and now < job.busy_until:
            return
        job.in_hand = 0
        if is_fresh or workers.drains:
            job.in_hand = min(workers.takes, self._waiting(now)) if self._queue else int(not workers.waits)
            self._taken += job.in_hand
        if job.in_hand:
            job.busy_until = now + workers.work
        elif not (is_fresh and workers.waits):
            job.phase, job.is_ready = "Failed" if workers.fails else "Complete", False
