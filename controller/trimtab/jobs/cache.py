"""The Jobs of all JobScalers: those that the watch shows, those that it has yet to show, and those that have just gone.

A Job is tied to its JobScaler by a label and has no owner reference. So deleting the JobScaler, or its CRD, ends no
work, and one that is created again under the same name counts the Jobs that are still running.
"""

import asyncio
import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from trimtab.api import GROUP
from trimtab.api.job_scaler import LONGEST_METRIC_DELAY, JobTemplate
from trimtab.api.names import SCALER_LABEL
from trimtab.concurrency.work_queue import Key
from trimtab.decide.jobs import Job
from trimtab.kube.cache import Cache
from trimtab.kube.client import METADATA_ONLY, ApiError, Client, Guard
from trimtab.kube.discovery import Resource
from trimtab.kube.pods import PODS
from trimtab.kube.wire import Metadata, Object, Wire

JOBS = Resource("batch", "v1", "jobs", "Job")
TEMPLATE_LABEL = f"{GROUP}/job-template"
_ENDS = ("Complete", "Failed")
# A Job that the watch has not shown after this long is looked for in a listing.
_LONGEST_WATCH_LAG = 60
# The Job controller's stamps are whole seconds, on another machine's clock.
_STAMP_ERROR = 3
_JOB_NAME = "job-name"
_NAMES_IN_A_SELECTOR = 100
_PRUNE_INTERVAL = 60


class _Condition(Wire):
    type: str
    status: str
    last_transition_time: datetime | None = None
    reason: str = ""


class _Status(Wire):
    active: int = 0
    ready: int = 0
    succeeded: int = 0
    failed: int = 0
    conditions: list[_Condition] | None = None


class _Metadata(Metadata):
    creation_timestamp: datetime | None = None


class _WireJob(Object):
    metadata: _Metadata
    status: _Status = msgspec.field(default_factory=_Status)


class _List(Wire):
    items: list[_WireJob] | None = None


class _PodStatus(Wire):
    phase: str = ""
    conditions: list[_Condition] | None = None


class _WirePod(Object):
    status: _PodStatus = msgspec.field(default_factory=_PodStatus)


class _PodList(Wire):
    items: list[_WirePod] | None = None


class Record(NamedTuple):
    job: Job
    uid: str
    prefix: str
    longest_ready: float


@dataclass(slots=True)
class _Family:
    """The Jobs of one JobScaler, by name."""

    watched: dict[str, Record] = field(default_factory=dict)
    # Known to exist from a reply, and when that came, on the monotonic clock.
    expected: dict[str, tuple[Job, float]] = field(default_factory=dict)
    gone: dict[str, Job] = field(default_factory=dict)


def digest_of(template: JobTemplate) -> str:
    return hashlib.sha256(msgspec.json.encode(template.to_json(), order="sorted")).hexdigest()[:10]


class Jobs:
    """Keys here are a namespace and a value of the label."""

    def __init__(self, client: Client, namespaces: Sequence[str], label: str = SCALER_LABEL) -> None:
        self._client, self._clock, self._label = client, client.clock, label
        # Told of each Job that ends, and of each that appears.
        self.listeners: list[Callable[[Key], None]] = []
        self.start_listeners: list[Callable[[Key], None]] = []
        self.cache = Cache(client, JOBS, namespaces, _WireJob, self._slim, self._reindex, label_selector=label)
        self._families: dict[Key, _Family] = {}

    def of(self, key: Key) -> list[Job]:
        family = self._families.get(key) or _Family()
        known = family.gone | {name: job for name, (job, _) in family.expected.items()}
        return list((known | {name: record.job for name, record in family.watched.items()}).values())

    def record_of(self, key: Key, job: Job) -> Record | None:
        return (self._families.get(key) or _Family()).watched.get(job.name)

    async def count_pending(self, key: Key, conditions: Sequence[str]) -> int:
        """The unfinished Jobs that have no pod with all these conditions, or else none that has begun to run."""
        unsure = [job.name for job in self.of(key) if job.end is None and (conditions or job.ready_at is None)]
        started = set()
        for first in range(0, len(unsure), _NAMES_IN_A_SELECTOR):
            names = ",".join(unsure[first : first + _NAMES_IN_A_SELECTOR])
            query = {"labelSelector": f"{_JOB_NAME} in ({names})", "resourceVersion": "0"}
            reply = await self._client.request("GET", PODS.path(key.namespace), query=query, timeout=30)
            for pod in msgspec.json.decode(reply, type=_PodList).items or ():
                held = {each.type for each in pod.status.conditions or () if each.status == "True"}
                if held.issuperset(conditions) if conditions else pod.status.phase in ("Running", "Succeeded"):
                    started.add((pod.metadata.labels or {}).get(_JOB_NAME))
        return sum(name not in started for name in unsure)

    def finished(self, key: Key) -> list[Record]:
        """Those that still exist."""
        family = self._families.get(key) or _Family()
        return [record for name, record in family.watched.items() if record.job.end and name not in family.gone]

    def watch_is_behind(self, key: Key) -> bool:
        """Whether a Job that we expect is late, or was missing from a listing."""
        family = self._families.get(key) or _Family()
        long_ago = max(time.monotonic() - _LONGEST_WATCH_LAG, self.cache.listed_at(key.namespace))
        return any(since < long_ago for _, since in family.expected.values())

    async def catch_up(self, key: Key) -> None:
        """Ask the API server which Jobs there are, whatever the watch says."""
        query = {"labelSelector": f"{SCALER_LABEL}={key.name}"}
        reply = await self._client.request("GET", JOBS.path(key.namespace), query=query, timeout=30)
        self._families.get(key, _Family()).expected.clear()
        for wire in msgspec.json.decode(reply, type=_List).items or ():
            self._expect(key, self._slim(wire, None).job)

    async def create(self, key: Key, name: str, template: JobTemplate, digest: str, guard: Guard) -> None:
        asked_at = self._clock.now()
        await self._post(key, name, template, digest, {}, guard)
        self._expect(key, Job(name, asked_at, digest))

    async def try_creating(self, key: Key, template: JobTemplate, digest: str) -> None:
        """Have the API server check the template, and our right to create it."""
        await self._post(key, f"{key.name}-0", template, digest, {"dryRun": "All"}, None)

    async def delete(self, key: Key, record: Record, guard: Guard | None) -> None:
        """Deleting a Job that has not ended lowers the count, and so needs a guard."""
        options = {"propagationPolicy": "Background", "preconditions": {"uid": record.uid}}
        try:
            await self._client.request("DELETE", JOBS.path(key.namespace, record.job.name), body=options, guard=guard)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
        self._families.setdefault(key, _Family()).gone.setdefault(record.job.name, record.job)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.cache.run())
            while True:
                await asyncio.sleep(_PRUNE_INTERVAL)
                self._prune()

    def _prune(self) -> None:
        """Forget the Jobs that are gone, once no reading can be about them."""
        long_ago, expected_long_ago = (now - LONGEST_METRIC_DELAY for now in (self._clock.now(), time.monotonic()))
        for key, family in list(self._families.items()):
            family.gone = {name: job for name, job in family.gone.items() if (job.ended_at or 0) > long_ago}
            if not (
                family.watched or family.gone or any(since > expected_long_ago for _, since in family.expected.values())
            ):
                del self._families[key]

    async def _post(
        self, key: Key, name: str, template: JobTemplate, digest: str, query: dict[str, str], guard: Guard | None
    ) -> None:
        body: dict[str, Any] = template.to_json()
        metadata = body.get("metadata", {})
        labels = metadata.get("labels", {}) | {SCALER_LABEL: key.name, TEMPLATE_LABEL: digest}
        body |= {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata | {"name": name, "labels": labels}}
        # Without it, a misspelt field of the template would be dropped in silence.
        query |= {"fieldValidation": "Strict"}
        await self._client.request(
            "POST", JOBS.path(key.namespace), query=query, body=body, accept=METADATA_ONLY, guard=guard
        )

    def _expect(self, key: Key, job: Job) -> None:
        family = self._families.setdefault(key, _Family())
        if job.name not in family.watched and job.name not in family.gone:
            family.expected[job.name] = job, time.monotonic()

    def _slim(self, wire: _WireJob, _previous: Record | None) -> Record:
        """A Job's status does not say when its pod turned ready, so that is the time at which we saw it."""
        metadata, status, now = wire.metadata, wire.status, self._clock.now()
        labels, known = metadata.labels or {}, self.cache.get(metadata.namespace, metadata.name)
        before = known if known and known.uid == metadata.uid else None
        ends = [each for each in status.conditions or () if each.type in _ENDS and each.status == "True"]
        # After a restore, a Job that had ended is unfinished again.
        if before and before.job.end and ends:
            return before._replace(prefix=labels[self._label])
        was_ready_at = before.job.ready_at if before else None
        longest_ready = max(before.longest_ready if before else 0.0, now - (was_ready_at or now))
        job = Job(
            metadata.name,
            before.job.created_at if before else _no_later_than(now, metadata.creation_timestamp),
            labels.get(TEMPLATE_LABEL, ""),
            has_pod=bool(status.active or status.succeeded or status.failed or (before and before.job.has_pod)),
            failed_pods=status.failed,
            ready_at=(was_ready_at or now) if status.ready else None,
        )
        for condition in ends:
            ended_at = now if before else _no_later_than(now, condition.last_transition_time)
            job = job._replace(ready_at=ended_at - longest_ready, ended_at=ended_at, end="Complete")
            if condition.type == "Failed":
                job = job._replace(end="Failed", failure=condition.reason)
        return Record(job, metadata.uid, labels[self._label], longest_ready)

    def _reindex(self, namespace: str, name: str, old: Record | None, new: Record | None) -> None:
        if old:
            family = self._families[Key(namespace, old.prefix)]
            del family.watched[name]
            if new is None:
                ended = old.job if old.job.end else old.job._replace(ended_at=self._clock.now(), end="Deleted")
                family.gone[name] = ended
        if new:
            family = self._families.setdefault(Key(namespace, new.prefix), _Family())
            family.watched[name] = new
            family.expected.pop(name, None)
            for listener in () if old else self.start_listeners:
                listener(Key(namespace, new.prefix))
        if old and not old.job.end and (new is None or new.job.end):
            for listener in self.listeners:
                listener(Key(namespace, old.prefix))


def _no_later_than(now: float, stamp: datetime | None) -> float:
    return min(now, stamp.timestamp() + _STAMP_ERROR) if stamp else now
