"""Kubernetes events, sent in the background."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import structlog
from pydantic.alias_generators import to_camel

from trimtab.api.keda import in_kedas_terms
from trimtab.concurrency.work_queue import Key, WorkQueue
from trimtab.kube.client import METADATA_ONLY, Client, unguarded
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Subject
from trimtab.runtime.write_gate import Urgency, WriteGate

EVENTS = Resource("", "v1", "events", "Event")
_QUIET_SECONDS = 120
_MOST_WAITING_PER_OBJECT = 16
_MAX_MESSAGE = 1024
log = structlog.get_logger()


class _Event(NamedTuple):
    subject: Subject
    type: Literal["Normal", "Warning"]
    reason: str
    message: str


class EventRecorder:
    """Each event is also the log's one line about it."""

    def __init__(self, client: Client, gate: WriteGate) -> None:
        self._client, self._gate = client, gate
        self._waiting: dict[Key, deque[tuple[_Event, float]]] = {}
        self._queue = WorkQueue(self._send_all_about, most_active=16, per_namespace=1)
        self._warned_at: dict[_Event, float] = {}
        # Each may give the KEDA object that a subject was made from, which then gets the event too.
        self.origins: list[Callable[[Subject], Subject | None]] = []

    def normal(self, subject: Subject, reason: str, message: str) -> None:
        log.info(message, reason=str(reason), **_names(subject))
        self._add(_Event(subject, "Normal", reason, message))

    def warning(self, subject: Subject, reason: str, message: str) -> None:
        """A repeat of a recent warning is dropped."""
        event, now = _Event(subject, "Warning", reason, message), time.monotonic()
        while self._warned_at and now - self._warned_at[oldest := next(iter(self._warned_at))] > _QUIET_SECONDS:
            del self._warned_at[oldest]
        if event not in self._warned_at:
            self._warned_at[event] = now
            log.warning(message, reason=str(reason), **_names(subject))
            self._add(event)

    async def run(self) -> None:
        await self._queue.run()

    async def flush(self) -> None:
        """Send what still waits once `run` has stopped."""
        await asyncio.gather(*map(self._send_all_about, list(self._waiting)))

    def _add(self, event: _Event) -> None:
        key = Key(event.subject.namespace, event.subject.name)
        waiting = self._waiting.setdefault(key, deque(maxlen=_MOST_WAITING_PER_OBJECT))
        now, origins = self._client.clock.now(), filter(None, (each(event.subject) for each in self.origins))
        waiting.append((event, now))
        # An event is named after its time.
        waiting.extend(
            (event._replace(subject=origin, message=in_kedas_terms(event.message)), now + 1e-6) for origin in origins
        )
        self._queue.add(key)

    async def _send_all_about(self, key: Key) -> None:
        while self._waiting.get(key):
            async with self._gate.slot(Urgency.EVENT, key.namespace):
                await self._send(*self._waiting[key].popleft())
        self._waiting.pop(key, None)

    async def _send(self, event: _Event, at: float) -> None:
        stamp = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        body = {
            "metadata": {"name": f"{event.subject.name[:230].rstrip('.-')}.{int(at * 1e9):x}"},
            "involvedObject": {to_camel(field): value for field, value in event.subject._asdict().items()},
            "type": event.type,
            "reason": event.reason,
            "message": event.message[:_MAX_MESSAGE],
            "source": {"component": "trimtab"},
            "reportingComponent": "trimtab",
            "firstTimestamp": stamp,
            "lastTimestamp": stamp,
            "count": 1,
        }
        try:
            # What a leader did is worth telling after it has lost the Lease.
            path = EVENTS.path(event.subject.namespace)
            await self._client.request("POST", path, body=body, accept=METADATA_ONLY, guard=unguarded)
        except Exception as error:
            log.warning("cannot post an event", error=str(error), **_names(event.subject))


def _names(subject: Subject) -> dict[str, str]:
    return {subject.kind.lower(): f"{subject.namespace}/{subject.name}"}
