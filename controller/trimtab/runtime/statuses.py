"""Writes the statuses of a resource that keeps no history in them, so that any leader's latest word will do."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import msgspec
import structlog

from trimtab.concurrency.work_queue import Key
from trimtab.kube.client import ApiError
from trimtab.kube.store import Body, Store, Stored
from trimtab.runtime.status_queue import StatusQueue
from trimtab.runtime.write_gate import Urgency, WriteGate

log = structlog.get_logger()


class _Pending(NamedTuple):
    uid: str
    status: Body
    urgency: Urgency


class Statuses:
    """`headline` gives the part of a status that must never be out of date, and `values` all that is worth a write."""

    def __init__(
        self,
        store: Store[Any],
        gate: WriteGate,
        leading: Callable[[], bool],
        refreshes_per_second: float,
        headline: Callable[[Body], Hashable],
        values: Callable[[Body], object],
    ) -> None:
        self._store, self._gate, self._leading = store, gate, leading
        self._headline, self._values = headline, values
        self.queue = StatusQueue(self._write, refreshes_per_second)
        self._pending: dict[Key, _Pending] = {}
        self._written_at: dict[Key, float] = {}

    def latest(self, stored: Stored[Any]) -> Body:
        """The status as it is about to be."""
        pending = self._pending.get(stored.key)
        return pending.status if pending else self._stored_status(stored.key)

    def update(self, stored: Stored[Any], status: Body) -> None:
        key, written = stored.key, self._stored_status(stored.key)
        if self._headline(status) != self._headline(written):
            self._pending[key] = _Pending(stored.uid, status, Urgency.STATUS)
            self.queue.add_news(key)
        elif key in self._pending or self._values(status) != self._values(written):
            self._pending[key] = _Pending(stored.uid, status, Urgency.REFRESH)
            self.queue.add_refresh(key, self._written_at.get(key, 0.0))

    def forget(self, key: Key) -> None:
        self._pending.pop(key, None)
        self._written_at.pop(key, None)
        self.queue.forget(key)

    async def flush(self) -> None:
        await asyncio.gather(
            *(self._write(key) for key, each in self._pending.items() if each.urgency is Urgency.STATUS)
        )

    def _stored_status(self, key: Key) -> Body:
        stored = self._store.get(key)
        status: Body = msgspec.json.decode(stored.status_json) if stored else {}
        return status

    async def _write(self, key: Key) -> bool:
        if key not in self._pending:
            return True
        async with self._gate.slot(self._pending[key].urgency, key.namespace):
            stored, pending = self._store.get(key), self._pending.get(key)
            if stored and pending and stored.uid == pending.uid and stored.ours and self._leading():
                try:
                    await self._store.write_status(stored, pending.status)
                except ApiError as error:
                    if error.status not in (404, 409):
                        log.warning("cannot write the status", error=str(error), **{stored.kind.lower(): str(key)})
                    return False
        if pending and self._pending.get(key) is pending:
            del self._pending[key]
            self._written_at[key] = asyncio.get_running_loop().time()
        return True
