"""An Autoscaler's DemandHistory in the API server."""

from collections.abc import Sequence

import structlog
from pydantic import ValidationError

from trimtab.api import API_VERSION, GROUP, VERSION
from trimtab.api.demand_history import FORMAT, DemandHistorySpec, StoredSeries
from trimtab.cluster.client import METADATA_ONLY, ApiError, Client
from trimtab.cluster.discovery import Resource
from trimtab.cluster.events import Subject

DEMAND_HISTORIES = Resource(GROUP, VERSION, "demandhistories", "DemandHistory")
log = structlog.get_logger()


class StoreError(Exception):
    """What went wrong, and what to do about it."""


class DemandStore:
    """Writes only over the version that it last read, so a history that was not read is never lost."""

    def __init__(self, client: Client, owner: Subject) -> None:
        self._client, self._owner = client, owner
        self._path = DEMAND_HISTORIES.path(owner.namespace, owner.name)
        # As last read or written. None when there was no such object.
        self._metadata: dict[str, object] | None = None

    async def read(self) -> Sequence[StoredSeries]:
        """What this very Autoscaler stored. Anything else under its name counts as nothing, and will be replaced."""
        try:
            body = await self._client.get(self._path)
        except ApiError as error:
            if error.status != 404:
                raise StoreError(_explained("read", error)) from None
            self._metadata = None
            return ()
        spec = body.get("spec") or {}
        if spec.get("autoscalerUid") != self._owner.uid:
            spec = None
        elif spec.get("format", FORMAT) > FORMAT:
            raise StoreError(
                f"its DemandHistory has format {spec['format']}, from a newer Trimtab; upgrade, or delete it"
            )
        self._remember(body["metadata"])
        try:
            return DemandHistorySpec.model_validate(spec, extra="ignore").series if spec else ()
        except ValidationError:
            log.warning("the DemandHistory is unreadable", autoscaler=f"{self._owner.namespace}/{self._owner.name}")
            return ()

    async def write(self, series: Sequence[StoredSeries]) -> bool:
        """False if the object is no longer as it was read."""
        owner = self._owner
        reference = {"apiVersion": API_VERSION, "kind": owner.kind, "name": owner.name, "uid": owner.uid}
        identity = {"name": owner.name, "namespace": owner.namespace}
        body = {
            "apiVersion": API_VERSION,
            "kind": DEMAND_HISTORIES.kind,
            "metadata": (self._metadata or {}) | identity | {"ownerReferences": [reference | {"controller": True}]},
            "spec": DemandHistorySpec(format=FORMAT, autoscaler_uid=owner.uid, series=tuple(series)).to_json(),
        }
        method, path = ("PUT", self._path) if self._metadata else ("POST", DEMAND_HISTORIES.path(owner.namespace))
        try:
            reply = await self._client.request(method, path, body=body, accept=METADATA_ONLY)
            self._remember(self._client.decode(reply)["metadata"])
        except ApiError as error:
            if error.status == 409 or (error.status == 404 and self._metadata):
                return False
            raise StoreError(_explained("write", error)) from None
        return True

    def _remember(self, metadata: dict[str, object]) -> None:
        kept = ("resourceVersion", "labels", "annotations", "finalizers")
        self._metadata = {name: metadata[name] for name in kept if name in metadata}


def _explained(verb: str, error: ApiError) -> str:
    resource = DEMAND_HISTORIES.qualified_name
    if error.status == 404:
        return f"the cluster has no {resource}; install the CRDs: kubectl apply -f crds/"
    advice = f"; the controller needs get, create and update on {resource}" if error.status == 403 else ""
    return f"cannot {verb} its DemandHistory: {error}{advice}"
