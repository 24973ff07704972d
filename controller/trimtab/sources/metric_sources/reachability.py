"""Checks each MetricSource, and keeps its Ready condition. No query waits for this, or heeds it."""

import asyncio
import math
from dataclasses import dataclass
from typing import NamedTuple

import structlog

from trimtab.api import API_VERSION
from trimtab.api.connection import skips_verification
from trimtab.api.metric_source import MetricSourceStatus
from trimtab.api.reasons import ConditionType, Reason
from trimtab.concurrency.work_queue import Key
from trimtab.decide.storage import moment
from trimtab.kube.client import Client
from trimtab.runtime.conditions import Problem, Verdict, merged
from trimtab.runtime.control_loop import ControlLoop, Due, Reconciler, Runtime
from trimtab.runtime.status_writer import Staleness
from trimtab.sources.interface import ForbiddenError, MissingClientError, SecretError
from trimtab.sources.metric_sources.registry import METRIC_SOURCES, MetricSources, SourceRecord
from trimtab.sources.replies import ReadError

_INTERVAL = 30
# A source that is being read needs no check until a reading fails, and may not want one more request.
_LONGEST_PERIOD = 3600
# While the source is down, or once a reader has failed or had to wait.
_INTERVAL_IN_TROUBLE = 5
_OVERLOADED = (
    "readings wait more than 5 s for their turn, so decisions come less often; make the queries or the server faster,"
    " or raise maxConcurrentRequests if it can take more"
)
_INSECURE = (
    "any certificate is accepted, so whoever can intercept the connection gets the login and chooses the values; give"
    " the authority as ca, in place of insecureSkipVerify or a trigger's unsafeSsl"
)
log = structlog.get_logger()


class _Finding(NamedTuple):
    reason: Reason
    message: str
    overloaded: bool = False


@dataclass
class _Check:
    """The latest check of one version of a source.

    Several shards may each lead and check one source, and they may disagree for good. So each writes when its own
    finding changes, and never because another has written a different one.
    """

    client: Client
    sources: MetricSources
    key: Key
    identity: tuple[str, int]
    finding: _Finding
    checked_at: float
    reported: _Finding | None = None
    written_at: float = 0.0

    @property
    def staleness(self) -> Staleness:
        record = self.sources.cache.get(*self.key)
        if not (record and record.identity == self.identity):
            return Staleness.CURRENT
        is_there = record.status.conditions and record.status.observed_generation == record.generation
        return Staleness.CURRENT if is_there and self.finding == self.reported else Staleness.NEWS

    async def write(self) -> None:
        record, finding = self.sources.cache.get(*self.key), self.finding
        if not (record and record.identity == self.identity):
            return
        if (status := _status(record, finding, self.client.clock.now())) != record.status:
            metadata = self.key._asdict() | {"resourceVersion": record.resource_version}
            body = {"apiVersion": API_VERSION, "kind": METRIC_SOURCES.kind, "metadata": metadata}
            path = f"{METRIC_SOURCES.path(*self.key)}/status"
            await self.client.request("PUT", path, body=body | {"status": status.to_json()})
            log.info("metric source checked", metric_source=str(self.key), **finding._asdict())
        self.reported = finding


class Reachability(Reconciler):
    kind = METRIC_SOURCES.kind

    def __init__(self, runtime: Runtime, client: Client, sources: MetricSources) -> None:
        self._client, self._sources, self._time = client, sources, asyncio.get_running_loop().time
        self._checks: dict[Key, _Check] = {}
        sources.listeners.append(ControlLoop(runtime, self).add)

    def keys(self) -> list[Key]:
        return [Key(namespace, name) for namespace, name, _ in self._sources.cache.items()]

    def has(self, key: Key) -> bool:
        return self._sources.cache.get(*key) is not None

    def status(self, key: Key) -> _Check | None:
        return self._checks.get(key)

    def forget(self, key: Key) -> None:
        self._checks.pop(key, None)

    def begin_term(self) -> None:
        self._checks.clear()

    async def reconcile(self, key: Key) -> Due:
        self._sources.cache.check(key.namespace)
        record = self._sources.cache.records[key.namespace][key.name]
        if self._is_due(key, record):
            self._note(key, record, await self._check(key, record))
        return self._next_look()

    def fail(self, key: Key, problem: Problem) -> Due:
        # That we cannot watch the sources says nothing about this one.
        if problem.reason is not Reason.FAILED_WATCH:
            self._note(key, self._sources.cache.records[key.namespace][key.name], _Finding(*problem))
        return self._next_look()

    def _next_look(self) -> Due:
        return Due(math.ceil(self._time()) + _INTERVAL_IN_TROUBLE)

    def _is_due(self, key: Key, record: SourceRecord) -> bool:
        last = self._checks.get(key)
        if not (last and last.identity == record.identity and last.finding.reason is Reason.REACHABLE):
            return True
        source = self._sources.live(*key)
        has_changed = source.failed_at > last.checked_at or source.calls.overloaded != last.finding.overloaded
        return has_changed or self._time() >= max(last.checked_at + _INTERVAL, source.read_at + _LONGEST_PERIOD)

    async def _check(self, key: Key, record: SourceRecord) -> _Finding:
        if isinstance(record.spec, str):
            return _Finding(Reason.INVALID_SPEC, record.spec)
        source = self._sources.live(*key)
        try:
            await source.check()
        except ForbiddenError as error:
            return _Finding(Reason.INVALID_SPEC, str(error))
        except MissingClientError as error:
            return _Finding(Reason.MISSING_CLIENT, str(error))
        except ReadError as error:
            return _Finding(Reason.INVALID_SECRET if isinstance(error, SecretError) else Reason.UNREACHABLE, str(error))
        return _Finding(Reason.REACHABLE, "the server answers", source.calls.overloaded)

    def _note(self, key: Key, record: SourceRecord, finding: _Finding) -> None:
        last = self._checks.get(key)
        if last and last.identity == record.identity:
            last.finding, last.checked_at = finding, self._time()
        else:
            self._checks[key] = _Check(self._client, self._sources, key, record.identity, finding, self._time())


def _status(record: SourceRecord, finding: _Finding, now: float) -> MetricSourceStatus:
    verdicts = {ConditionType.READY: Verdict(finding.reason is Reason.REACHABLE, finding.reason, finding.message)}
    if finding.overloaded:
        verdicts[ConditionType.OVERLOADED] = Verdict(True, Reason.REQUESTS_WAITING, _OVERLOADED)
    if skips_verification(record.spec):
        verdicts[ConditionType.INSECURE] = Verdict(True, Reason.CERTIFICATE_NOT_VERIFIED, _INSECURE)
    conditions = merged(verdicts, record.status.conditions or (), record.generation, moment(int(now)))
    return MetricSourceStatus(observed_generation=record.generation, conditions=conditions)
