"""Where KEDA's operator is at work, and where it is only away for a moment."""

import asyncio
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import msgspec
import structlog

from trimtab.api.keda import KEDA_LEASE, KEDA_OPERATOR, watched_namespaces
from trimtab.api.metric_source import ALL_NAMESPACES, covers
from trimtab.keda.serve.objects import Json, KedaObject
from trimtab.kube.cache import NotReadyError
from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.lease import LEASES
from trimtab.kube.wire import Wire

_INTERVAL = 2
_OPERATORS = (Resource("apps", "v1", "deployments", "Deployment"), Resource("", "v1", "pods", "Pod"))
log = structlog.get_logger()


class _Spec(Wire):
    holder_identity: str | None = None
    renew_time: datetime | None = None
    lease_duration_seconds: int = 0


class _Lease(Wire):
    spec: _Spec


class _Operator(NamedTuple):
    has_lease: bool
    is_running: bool
    is_installed: bool
    # Whether its Deployment asks for a pod.
    is_wanted: bool
    namespaces: frozenset[str]


class KedaPresence:
    """Only the operator's own namespace is looked at. Anywhere else, a tenant could stop all scaling with a Lease."""

    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace = client, namespace
        self.listeners: list[Callable[[], None]] = []
        self._operator: _Operator | None = None
        # By namespace, the objects that have KEDA's finalizer.
        self._held: Counter[str] = Counter()

    def runs_in(self, namespace: str) -> bool:
        if self._operator is None:
            raise NotReadyError("an answer on whether KEDA is running")
        return self._operator.is_running and covers(self._operator.namespaces, namespace)

    def claims(self, keda: KedaObject) -> bool:
        """Whether the object is KEDA's to act on. Its finalizer stays while KEDA restarts."""
        namespace = keda.definition.key.namespace
        if self.runs_in(namespace) or keda.definition.is_held_by_keda:
            return True
        # An object with no status is one that neither has acted on. A KEDA that cannot start takes no other from us.
        operator = self._operator
        if not (operator and keda.status_json == b"{}" and covers(operator.namespaces, namespace)):
            return False
        holds_others = any(covers(operator.namespaces, each) for each in self._held)
        return operator.is_wanted or (operator.has_lease and holds_others)

    def note_change(self, namespace: str, old: KedaObject | None, new: KedaObject | None) -> None:
        was_held, is_held = (bool(each and each.definition.is_held_by_keda) for each in (old, new))
        if was_held == is_held:
            return
        self._held[namespace] += is_held - was_held
        if not self._held[namespace]:
            del self._held[namespace]
            if not (self._operator and any(covers(self._operator.namespaces, each) for each in self._held)):
                self._announce()

    async def run(self) -> None:
        found: _Operator | None
        while True:
            try:
                found = await self._look(self._operator)
            except ApiError:
                found = self._operator
            if found and found != self._operator:
                words = (
                    "KEDA is running, so its objects are only shadowed" if found.is_running else "KEDA is not running"
                )
                log.info(words, watches=",".join(sorted(found.namespaces)))
                self._operator = found
                self._announce()
            await asyncio.sleep(_INTERVAL)

    def _announce(self) -> None:
        for listener in self.listeners:
            listener()

    async def _look(self, last: _Operator | None) -> _Operator:
        reply = await self._get(LEASES.path(self._namespace, KEDA_LEASE), {})
        spec = msgspec.json.decode(reply, type=_Lease).spec if reply else _Spec()
        ends_at = spec.renew_time.timestamp() + spec.lease_duration_seconds if spec.renew_time else 0
        is_running = bool(spec.holder_identity) and self._client.clock.now() < ends_at
        deployments: list[Json] = []
        pods: list[Json] = []
        if is_running or last is None or last.is_installed:
            deployments, pods = [await self._operators(resource) for resource in _OPERATORS]
        # The Lease outlives an uninstall by some seconds, in which KEDA gains no namespace.
        known = last.namespaces if last else frozenset([ALL_NAMESPACES])
        is_wanted = any(each["spec"].get("replicas") for each in deployments)
        namespaces = watched_namespaces(deployments, pods) or known
        return _Operator(bool(reply), is_running, bool(deployments), is_wanted, namespaces)

    async def _operators(self, resource: Resource) -> list[Json]:
        query = {"labelSelector": KEDA_OPERATOR, "resourceVersion": "0"}
        reply = await self._get(resource.path(self._namespace), query)
        return (reply and self._client.decode(reply)["items"]) or []

    async def _get(self, path: str, query: dict[str, str]) -> bytes | bytearray:
        try:
            return await self._client.request("GET", path, query=query)
        except ApiError as error:
            # Deleting KEDA's namespace takes our right to look with it.
            if error.status in (403, 404):
                return b""
            raise
