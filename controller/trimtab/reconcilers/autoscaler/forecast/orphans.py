"""Deletes the DemandHistories whose Autoscaler has not come back."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import structlog

from trimtab.cluster.client import METADATA_LIST, METADATA_ONLY, ApiError, Client
from trimtab.cluster.events import EventRecorder, Subject
from trimtab.reconcilers.autoscaler.forecast.demand_store import DEMAND_HISTORIES, DISCARDED, SAVED_AT
from trimtab.reconcilers.autoscaler.store import AUTOSCALERS

KEPT_DAYS = 7
_SWEEP_INTERVAL = 3600
log = structlog.get_logger()


class OrphanSweeper:
    def __init__(
        self, client: Client, namespaces: Sequence[str], recorder: EventRecorder, leading: Callable[[], bool]
    ) -> None:
        self._client, self._namespaces, self._recorder, self._leading = client, namespaces, recorder, leading
        # By UID, those that had no Autoscaler at the last sweep. One sweep alone could fall within a replace.
        self._orphans: set[str] = set()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_INTERVAL)
            await self.sweep(self._client.clock.now())

    async def sweep(self, now: float) -> None:
        suspects, self._orphans = self._orphans, set()
        for namespace in (self._namespaces or [""]) if self._leading() else ():
            try:
                reply = await self._client.request("GET", DEMAND_HISTORIES.path(namespace), accept=METADATA_LIST)
                for item in self._client.decode(reply)["items"] or ():
                    metadata = item["metadata"]
                    if now - _last_used(metadata) > KEPT_DAYS * 86_400 and not await self._has_autoscaler(metadata):
                        self._orphans.add(metadata["uid"])
                        if metadata["uid"] in suspects and self._leading():
                            await self._delete(metadata)
            except ApiError as error:
                if error.status != 404:
                    log.warning("cannot delete unused DemandHistories", error=str(error))

    async def _has_autoscaler(self, metadata: dict[str, Any]) -> bool:
        """Asks the API server, since the Autoscaler may be another shard's, or not listed yet."""
        path = AUTOSCALERS.path(metadata["namespace"], metadata["name"])
        try:
            await self._client.request("GET", path, accept=METADATA_ONLY)
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        return True

    async def _delete(self, metadata: dict[str, Any]) -> None:
        namespace, name, uid = metadata["namespace"], metadata["name"], metadata["uid"]
        unchanged = {"preconditions": {"uid": uid, "resourceVersion": metadata["resourceVersion"]}}
        try:
            await self._client.request("DELETE", DEMAND_HISTORIES.path(namespace, name), body=unchanged)
        except ApiError as error:
            if error.status in (404, 409):
                return
            raise
        message = f"the history is deleted: there is no Autoscaler {name}, and none has used it for {KEPT_DAYS} days"
        self._recorder.warning(Subject(DEMAND_HISTORIES.kind, namespace, name, uid), DISCARDED, message)


def _last_used(metadata: dict[str, Any]) -> float:
    """A history that was just restored from an old backup counts as new."""
    times = [datetime.fromisoformat(metadata["creationTimestamp"]).timestamp()]
    with suppress(KeyError, ValueError):
        times.append(datetime.fromisoformat(metadata["annotations"][SAVED_AT]).timestamp())
    return max(times)
