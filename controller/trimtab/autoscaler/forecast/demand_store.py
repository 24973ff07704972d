"""DemandHistories in the API server, and the deletion of those whose Autoscaler has not come back."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import structlog
from pydantic import ValidationError

from trimtab.api import API_VERSION, GROUP, VERSION
from trimtab.api.forecast import FORMAT, DemandHistorySpec, StoredSeries
from trimtab.autoscaler.store import AUTOSCALERS
from trimtab.decide.storage import moment
from trimtab.kube.client import METADATA_LIST, METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Subject
from trimtab.runtime.events import EventRecorder

DEMAND_HISTORIES = Resource(GROUP, VERSION, "demandhistories", "DemandHistory")
# The annotation that says when a history was last written.
SAVED_AT = f"{GROUP}/saved-at"
# The reason of the event for anything that is dropped.
DISCARDED = "DemandHistoryDiscarded"
KEPT_DAYS = 7
ORPHAN_SWEEP_SECONDS = 3600
log = structlog.get_logger()


# An Autoscaler's DemandHistory in the API server. It has the Autoscaler's name, and no owner: the garbage collector
# would delete it the moment that the Autoscaler is replaced, or restored with a new UID.


class StoreError(Exception):
    """What went wrong, and what to do about it."""


class Found(NamedTuple):
    series: Sequence[StoredSeries] = ()
    # How many more there were that do not parse.
    unreadable: int = 0
    # Whether it names an earlier Autoscaler, or has an Autoscaler for its owner, and so is best written soon.
    is_outdated: bool = False


class DemandStore:
    """Writes only over the version that it last read, so a history that was not read is never lost."""

    def __init__(self, client: Client, autoscaler: Subject) -> None:
        self._client, self._autoscaler = client, autoscaler
        self._path = DEMAND_HISTORIES.path(autoscaler.namespace, autoscaler.name)
        # As last read or written. None when there was no such object.
        self._metadata: dict[str, Any] | None = None

    @property
    def exists(self) -> bool:
        return self._metadata is not None

    async def read(self) -> Found:
        try:
            body = await self._client.get(self._path)
        except ApiError as error:
            if error.status != 404:
                raise StoreError(_explained("read", error)) from None
            self._metadata = None
            return Found()
        spec, metadata = body.get("spec") or {}, body["metadata"]
        if spec.get("format", FORMAT) > FORMAT:
            raise StoreError(
                f"its DemandHistory has format {spec['format']}, from a newer Trimtab; upgrade, or delete it"
            )
        self._remember(metadata)
        listed = [*spec.get("series", ()), *spec.get("formerSeries", ())]
        series = [parsed for each in listed if (parsed := _parse(each))]
        is_owned = any(map(_is_autoscaler, metadata.get("ownerReferences", ())))
        return Found(series, len(listed) - len(series), is_owned or spec.get("autoscalerUid") != self._autoscaler.uid)

    async def write(
        self, series: tuple[StoredSeries, ...], former_series: tuple[StoredSeries, ...], dry_run: bool = False
    ) -> bool:
        """False if the object is no longer as it was read."""
        autoscaler, kept = self._autoscaler, self._metadata or {}
        annotations = kept.get("annotations", {}) | {SAVED_AT: moment(int(self._client.clock.now())).isoformat()}
        spec = DemandHistorySpec(
            format=FORMAT, autoscaler_uid=autoscaler.uid, series=series, former_series=former_series or None
        )
        body = {
            "apiVersion": API_VERSION,
            "kind": DEMAND_HISTORIES.kind,
            "metadata": kept | {"name": autoscaler.name, "namespace": autoscaler.namespace, "annotations": annotations},
            "spec": spec.to_json(),
        }
        method, path = ("PUT", self._path) if kept else ("POST", DEMAND_HISTORIES.path(autoscaler.namespace))
        try:
            # Strict, or a CRD that is out of date would drop formerSeries in silence.
            query = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
            reply = await self._client.request(method, path, query=query, body=body, accept=METADATA_ONLY)
            if not dry_run:
                self._remember(self._client.decode(reply)["metadata"])
        except ApiError as error:
            if error.status == 409 or (error.status == 404 and kept):
                return False
            raise StoreError(_explained("write", error)) from None
        return True

    def _remember(self, metadata: dict[str, Any]) -> None:
        kept = ("resourceVersion", "labels", "annotations", "finalizers")
        owners = [each for each in metadata.get("ownerReferences", ()) if not _is_autoscaler(each)]
        self._metadata = {name: metadata[name] for name in kept if name in metadata} | {"ownerReferences": owners}


def _is_autoscaler(owner: dict[str, Any]) -> bool:
    return bool(owner["kind"] == "Autoscaler" and owner["apiVersion"].startswith(f"{GROUP}/"))


def _parse(series: object) -> StoredSeries | None:
    try:
        return StoredSeries.model_validate(series, extra="ignore")
    except ValidationError:
        return None


def _explained(verb: str, error: ApiError) -> str:
    resource = DEMAND_HISTORIES.qualified_name
    if error.status == 404:
        return f"the cluster has no {resource}; install the CRDs: kubectl apply -f crds/"
    advice = {
        400: "; update the CRDs: kubectl apply -f crds/",
        403: f"; the controller needs get, create and update on {resource}",
    }
    return f"cannot {verb} its DemandHistory: {error}{advice.get(error.status, '')}"


class OrphanSweeper:
    def __init__(self, client: Client, namespaces: Sequence[str], recorder: EventRecorder) -> None:
        self._client, self._namespaces, self._recorder = client, namespaces, recorder
        # By UID, those that had no Autoscaler at the last sweep. One sweep alone could fall within a replace.
        self._orphans: set[str] = set()

    async def sweep(self) -> None:
        now = self._client.clock.now()
        suspects, self._orphans = self._orphans, set()
        for namespace in self._namespaces or [""]:
            try:
                reply = await self._client.request("GET", DEMAND_HISTORIES.path(namespace), accept=METADATA_LIST)
                for item in self._client.decode(reply)["items"] or ():
                    metadata = item["metadata"]
                    if now - _last_used(metadata) > KEPT_DAYS * 86_400 and not await self._has_autoscaler(metadata):
                        self._orphans.add(metadata["uid"])
                        if metadata["uid"] in suspects:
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
