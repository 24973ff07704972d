"""Checks each MetricSource, and keeps its Ready condition. No query waits for this, or heeds it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import structlog

from trimtab.api import API_VERSION
from trimtab.api.metric_source import MetricSourceStatus
from trimtab.api.reasons import ConditionType, Reason
from trimtab.api.status import Condition
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.client import ApiError, Client
from trimtab.runtime.write_gate import Urgency, WriteGate
from trimtab.sources.interface import ForbiddenError, MissingClientError, SecretError
from trimtab.sources.metric_sources.registry import METRIC_SOURCES, MetricSources, SourceRecord
from trimtab.sources.replies import ReadError

_TICK = 0.5
_INTERVAL = 30
_INTERVAL_IN_TROUBLE = 5
_OVERLOADED = (
    "readings wait more than 5 s for their turn, so decisions come less often; make the queries or the server faster,"
    " or raise maxConcurrentRequests if it can take more"
)
log = structlog.get_logger()


class _Verdict(NamedTuple):
    reason: Reason
    message: str
    overloaded: bool = False


class Reachability:
    """Several shards may each lead and check one source, and they may disagree for good.

    So each writes when its own verdict changes, and never because another has written a different one.
    """

    def __init__(self, client: Client, sources: MetricSources, gate: WriteGate, leading: Callable[[], bool]) -> None:
        self._client, self._sources, self._gate, self._leading = client, sources, gate, leading

    async def run(self) -> None:
        followers: dict[tuple[str, str, tuple[str, int]], asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                records = self._sources.cache.items() if self._leading() else ()
                wanted = {(namespace, name, record.identity) for namespace, name, record in records}
                for key in followers.keys() - wanted:
                    followers.pop(key).cancel()
                for key in wanted - followers.keys():
                    followers[key] = group.create_task(self._follow(*key))
                await asyncio.sleep(_TICK)

    async def _follow(self, namespace: str, name: str, identity: tuple[str, int]) -> None:
        reported: _Verdict | None = None
        refusal = None
        while True:
            try:
                verdict = await self._check(namespace, name, self._record(namespace, name, identity))
                record = self._record(namespace, name, identity)
                if verdict != reported or record.status.observed_generation != record.generation:
                    await self._write(namespace, name, record, verdict)
                    reported, refusal = verdict, None
            except (NotReadyError, UnavailableError):
                await asyncio.sleep(_TICK)
                continue
            except ApiError as error:
                if error.status not in (409, refusal):
                    log.warning("cannot write status", metric_source=f"{namespace}/{name}", error=str(error))
                refusal = error.status
                await asyncio.sleep(_INTERVAL if refusal == 403 else _INTERVAL_IN_TROUBLE)
                continue
            await self._wait_until_due(namespace, name, identity, verdict)

    def _record(self, namespace: str, name: str, identity: tuple[str, int]) -> SourceRecord:
        self._sources.cache.check(namespace)
        record = self._sources.cache.get(namespace, name)
        if record is None or record.identity != identity:
            raise NotReadyError
        return record

    async def _check(self, namespace: str, name: str, record: SourceRecord) -> _Verdict:
        if isinstance(record.spec, str):
            return _Verdict(Reason.INVALID_SPEC, record.spec)
        source = self._sources.live(namespace, name)
        try:
            await source.check()
        except ForbiddenError as error:
            return _Verdict(Reason.INVALID_SPEC, str(error))
        except MissingClientError as error:
            return _Verdict(Reason.MISSING_CLIENT, str(error))
        except ReadError as error:
            return _Verdict(Reason.INVALID_SECRET if isinstance(error, SecretError) else Reason.UNREACHABLE, str(error))
        return _Verdict(Reason.REACHABLE, "the server answers", source.calls.overloaded)

    async def _wait_until_due(self, namespace: str, name: str, identity: tuple[str, int], verdict: _Verdict) -> None:
        """Sooner while the source is down, or once a reader has failed or had to wait."""
        checked_at = asyncio.get_running_loop().time()
        with suppress(NotReadyError, UnavailableError):
            for _ in range(_INTERVAL // _INTERVAL_IN_TROUBLE):
                await asyncio.sleep(_INTERVAL_IN_TROUBLE)
                self._record(namespace, name, identity)
                if verdict.reason is not Reason.REACHABLE:
                    return
                source = self._sources.live(namespace, name)
                if source.failed_at > checked_at or source.calls.overloaded != verdict.overloaded:
                    return

    async def _write(self, namespace: str, name: str, record: SourceRecord, verdict: _Verdict) -> None:
        now = datetime.fromtimestamp(int(self._client.clock.now()), UTC)
        status = _status(record, verdict, now)
        if status == record.status:
            return
        body = {
            "apiVersion": API_VERSION,
            "kind": METRIC_SOURCES.kind,
            "metadata": {"namespace": namespace, "name": name, "resourceVersion": record.resource_version},
            "status": status.to_json(),
        }
        async with self._gate.slot(Urgency.STATUS, namespace):
            if not self._leading():
                raise NotReadyError
            await self._client.request("PUT", f"{METRIC_SOURCES.path(namespace, name)}/status", body=body)
        log.info("metric source checked", metric_source=f"{namespace}/{name}", **verdict._asdict())


def _status(record: SourceRecord, verdict: _Verdict, now: datetime) -> MetricSourceStatus:
    def condition(kind: ConditionType, holds: bool, reason: Reason, message: str) -> Condition:
        before = next((each for each in record.status.conditions or () if each.type == kind), None)
        return Condition(
            type=kind.value,
            status="True" if holds else "False",
            reason=reason.value,
            message=message,
            last_transition_time=before.last_transition_time if before and (before.status == "True") == holds else now,
            observed_generation=record.generation,
        )

    conditions = [condition(ConditionType.READY, verdict.reason is Reason.REACHABLE, verdict.reason, verdict.message)]
    if verdict.overloaded:
        conditions.append(condition(ConditionType.OVERLOADED, True, Reason.REQUESTS_WAITING, _OVERLOADED))
    return MetricSourceStatus(observed_generation=record.generation, conditions=tuple(conditions))
