"""A task queue's backlog, and the tasks that its workers report in their heartbeats."""

import re
import time
from collections.abc import Sequence
from typing import Any

from trimtab.api.connection import Tls
from trimtab.api.kinds.temporal import TemporalMetric, TemporalSource, WorkerDeploymentVersion
from trimtab.concurrency.memo import Recent
from trimtab.decide.workers import MOST_WORKERS
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.network.grpc_channel import GrpcChannel, GrpcError, GrpcService, message_classes
from trimtab.sources.network.http_endpoint import header_value
from trimtab.sources.replies import ReadError, ReplyTooLargeError

_CAUSES = {
    "UNAVAILABLE": "the server is down or cannot be reached; check the address, and tls",
    "UNIMPLEMENTED": "the server is not Temporal's frontend, or lacks this call",
    "UNAUTHENTICATED": "the server refused the login",
    "PERMISSION_DENIED": "the server denied access; check the login, and that it may read the namespace",
    "NOT_FOUND": "the namespace or the version does not exist; a version does once one of its workers has run",
    "RESOURCE_EXHAUSTED": "the server is limiting our calls, or the reply is larger than 1 MiB",
    "UNKNOWN": "the server reported an error; see its log",
}
_SERVICE = GrpcService("temporal.api.workflowservice.v1.WorkflowService", _CAUSES, 2**20)
# Only the fields that we use.
_Wire = message_classes(
    Empty={},
    Named={1: "string name"},
    Seconds={1: "int64 seconds"},
    Version={1: "string build_id", 2: "string deployment_name"},
    Stats={1: "int64 backlog", 4: "float dispatch_rate"},
    Selection={1: "repeated string build_ids", 2: "bool unversioned", 3: "bool all_active"},
    QueueRequest={
        1: "string namespace",
        2: "Named task_queue",
        3: "int32 type",
        5: "bool by_version",
        6: "Selection versions",
        7: "repeated int32 types",
        8: "bool report_stats",
    },
    Queue={1: "repeated bytes pollers", 3: "repeated VersionEntry versions", 5: "Stats stats"},
    VersionEntry={2: "Types value"},
    Types={1: "repeated TypeEntry entries"},
    TypeEntry={2: "TypeInfo value"},
    TypeInfo={2: "Stats stats"},
    VersionRequest={1: "string namespace", 3: "Version version", 4: "bool report_stats"},
    VersionQueues={2: "repeated VersionQueue queues"},
    VersionQueue={1: "string name", 2: "int32 type", 3: "Stats stats"},
    WorkersRequest={1: "string namespace", 2: "int32 page_size", 3: "bytes page", 4: "string query"},
    Workers={1: "repeated Worker workers", 2: "bytes next_page"},
    Worker={1: "Heartbeat heartbeat"},
    Heartbeat={
        4: "string task_queue",
        5: "Version version",
        8: "int32 status",
        10: "Seconds time",
        11: "Seconds interval",
        12: "Slots workflows",
        13: "Slots activities",
        14: "Slots nexus",
        15: "Slots local_activities",
    },
    Slots={2: "int32 used"},
)
_TYPES = {"Workflow": 1, "Activity": 2, "Nexus": 3}
_SLOTS = {"Workflow": ("workflows", "local_activities"), "Activity": ("activities",), "Nexus": ("nexus",)}
_SHUT_DOWN, _PAGE_SIZE = 3, 250
# Workers report at least once a minute. The server keeps the last report of one that was killed for much longer.
_REPORT_SECONDS, _SILENT_SECONDS = 60, 150
# A worker that reports this often is as up to date as any reading.
_PROMPT_SECONDS = 5
_NO_BACKLOG = "the server does not tell the backlog; upgrade it"
_UNREPORTED = "a task was handed out lately, and may be running before its worker reports it"
_UNSEEN = "running tasks cannot be seen"


class Temporal:
    def __init__(self, source: TemporalSource, setup: Setup) -> None:
        tls = source.tls or (Tls() if source.api_key else None)
        self._channel = GrpcChannel(_SERVICE, source.address, tls, setup, source.server_name)
        self._namespace, self._headers = source.namespace, [("temporal-namespace", source.namespace)]
        if source.api_key:
            self._headers.append(("authorization", f"Bearer {header_value(source.api_key, setup)}"))
        # By metric, when its queue was last seen to hand out tasks.
        self._dispatched_at: Recent[float] = Recent(_REPORT_SECONDS)

    async def close(self) -> None:
        await self._channel.close()

    async def check(self) -> None:
        await self._call("DescribeNamespace", _Wire.Named(name=self._namespace), _Wire.Empty)

    async def read(self, metric: TemporalMetric) -> Measured:
        types = list(dict.fromkeys(metric.task_types or _TYPES))
        queues = await self._describe(metric, [_TYPES[each] for each in types])
        if not all(each.HasField("stats") for each in queues):
            raise ReadError(_NO_BACKLOG)
        waiting = sum(max(each.stats.backlog, 0) for each in queues)
        backlog = Measured(waiting, includes_work_in_hand=False)
        if metric.legacy_versions or not metric.include_running:
            return backlog
        if is_dispatching := any(each.stats.dispatch_rate > 0 for each in queues):
            self._dispatched_at.set(metric.measures, time.time(), time.monotonic())
        try:
            workers = await self._heartbeats(metric)
        except ReadError as error:
            lasts = isinstance(error, GrpcError) and error.status in ("UNIMPLEMENTED", "PERMISSION_DENIED")
            return backlog._replace(note=f"{_UNSEEN}: {error}", doubt=None if lasts else f"{_UNSEEN}: {error}")
        slots = [name for each in types for name in _SLOTS[each]]
        running = sum(max(getattr(worker, name).used, 0) for worker in workers for name in slots)
        may_run = self._may_run_unreported(workers, metric)
        if may_run and not (waiting or running):
            return Measured(1, note=_UNREPORTED, active=True, includes_work_in_hand=True)
        # Work in hand keeps a workload awake, whatever its activation threshold.
        active = running > 0 or may_run or None
        if not workers:
            is_polled = is_dispatching or any(getattr(each, "pollers", None) for each in queues)
            return backlog._replace(active=active, note=f"{_UNSEEN}: no worker sends heartbeats" if is_polled else None)
        parts = (("waiting", waiting), ("running", running))
        return Measured(waiting + running, parts=parts, active=active, includes_work_in_hand=True)

    def _may_run_unreported(self, workers: list[Any], metric: TemporalMetric) -> bool:
        """No report proves otherwise, since a worker that has just started is not even listed."""
        if workers and all(each.HasField("interval") and each.interval.seconds < _PROMPT_SECONDS for each in workers):
            return False
        return time.time() < (self._dispatched_at.get(metric.measures) or 0) + _REPORT_SECONDS

    async def _describe(self, metric: TemporalMetric, types: list[int]) -> Sequence[Any]:
        """The parts of the task queue that count, each with its `stats`."""
        if version := metric.version:
            request = _Wire.VersionRequest(namespace=self._namespace, version=_version(version), report_stats=True)
            reply = await self._call("DescribeWorkerDeploymentVersion", request, _Wire.VersionQueues)
            if not (named := [each for each in _few(reply.queues) if each.name == metric.task_queue]):
                raise ReadError("no worker of that version has polled the task queue; check taskQueue")
            return [each for each in named if each.type in types]
        fields = {"namespace": self._namespace, "task_queue": {"name": metric.task_queue}, "report_stats": True}
        if legacy := metric.legacy_versions:
            selection = _Wire.Selection(
                build_ids=filter(None, [legacy.build_id]), unversioned=legacy.unversioned, all_active=legacy.all_active
            )
            request = _Wire.QueueRequest(by_version=True, versions=selection, types=types, **fields)
            reply = await self._call("DescribeTaskQueue", request, _Wire.Queue)
            return [entry.value for each in _few(reply.versions) for entry in each.value.entries[: len(_TYPES)]]
        requests = (_Wire.QueueRequest(type=each, **fields) for each in types)
        return [await self._call("DescribeTaskQueue", request, _Wire.Queue) for request in requests]

    async def _heartbeats(self, metric: TemporalMetric) -> list[Any]:
        """The latest of each worker that is alive."""
        # The server's queries have no way to escape a character.
        query = f"TaskQueue = '{metric.task_queue}'" if re.fullmatch(r"[-\w .:/@]+", metric.task_queue) else ""
        request, found = _Wire.WorkersRequest(namespace=self._namespace, page_size=_PAGE_SIZE, query=query), []
        for _ in range(MOST_WORKERS // _PAGE_SIZE):
            reply = await self._call("ListWorkers", request, _Wire.Workers)
            found += [
                each
                for each in (worker.heartbeat for worker in _few(reply.workers))
                if each.status != _SHUT_DOWN and each.time.seconds > time.time() - _SILENT_SECONDS
                if each.task_queue == metric.task_queue
                if not metric.version or each.version == _version(metric.version)
            ]
            if not reply.next_page:
                return found
            request.page = reply.next_page
        raise ReplyTooLargeError(MOST_WORKERS, "workers")

    async def _call(self, method: str, request: Any, reply_type: Any) -> Any:
        return await self._channel.call(method, request, reply_type, self._headers)


connect = Temporal


def _version(version: WorkerDeploymentVersion) -> Any:
    return _Wire.Version(deployment_name=version.deployment_name, build_id=version.build_id)


def _few(items: Sequence[Any]) -> Sequence[Any]:
    if len(items) > MOST_WORKERS:
        raise ReplyTooLargeError(MOST_WORKERS, "workers or versions")
    return items
