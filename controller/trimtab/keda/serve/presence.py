"""Whether KEDA's operator is running, as its Lease tells."""

import asyncio
from collections.abc import Callable
from datetime import datetime

import msgspec
import structlog

from trimtab.api.keda import KEDA_LEASE
from trimtab.kube.cache import NotReadyError
from trimtab.kube.client import ApiError, Client
from trimtab.kube.lease import LEASES
from trimtab.kube.wire import Wire

_INTERVAL = 2
log = structlog.get_logger()


class _Spec(Wire):
    holder_identity: str | None = None
    renew_time: datetime | None = None
    lease_duration_seconds: int = 0


class _Lease(Wire):
    spec: _Spec


class KedaPresence:
    """Only the operator's own namespace is looked at. Anywhere else, a tenant could stop all scaling with a Lease."""

    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._path = client, LEASES.path(namespace, KEDA_LEASE)
        self.listeners: list[Callable[[], None]] = []
        self._is_running: bool | None = None

    def is_running(self) -> bool:
        if self._is_running is None:
            raise NotReadyError("an answer on whether KEDA is running")
        return self._is_running

    async def run(self) -> None:
        while True:
            if (found := await self._look()) not in (None, self._is_running):
                log.info("KEDA is running, so its objects are only shadowed" if found else "KEDA is not running")
                self._is_running = found
                for listener in self.listeners:
                    listener()
            await asyncio.sleep(_INTERVAL)

    async def _look(self) -> bool | None:
        try:
            spec = msgspec.json.decode(await self._client.request("GET", self._path), type=_Lease).spec
        except ApiError as error:
            # Deleting KEDA's namespace takes our right to look with it.
            return False if error.status in (403, 404) else None
        if not (spec.holder_identity and spec.renew_time):
            return False
        return self._client.clock.now() < spec.renew_time.timestamp() + spec.lease_duration_seconds
