"""Tells a target's pods from other workloads' pods that its selector happens to match."""

from collections.abc import Sequence
from enum import Enum, auto

import msgspec

from trimtab.api.pod import Pod
from trimtab.api.scale import Scale
from trimtab.concurrency.memo import Memo
from trimtab.kube.client import METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Discovery, Resource, UnknownKindError
from trimtab.kube.pods import PodRecord
from trimtab.kube.targets import is_built_in
from trimtab.kube.wire import Metadata, Object, OwnerReference

_LONGEST_CHAIN = 6


class _Kinship(Enum):
    OWN = auto()
    FOREIGN = auto()
    UNKNOWN = auto()


class Owners:
    def __init__(self, client: Client, discovery: Discovery) -> None:
        self._client, self._discovery = client, discovery
        self._metadata: Memo[str, Metadata | None] = Memo(keep=120, keep_error=5)

    async def split(self, records: Sequence[PodRecord], kind: Resource, target: Scale) -> tuple[list[Pod], list[str]]:
        """The pods that count, and the names of those proven to be another workload's."""
        kinships: dict[str, _Kinship] = {}
        for record in records:
            if record.owner and record.owner.uid not in kinships:
                kinships[record.owner.uid] = await self._kinship(record, record.owner, kind, target)
        foreign = {uid for uid, kinship in kinships.items() if kinship is _Kinship.FOREIGN}
        # An operator may run its pods through a workload that it does not own. So for a custom resource, a chain that
        # ends elsewhere proves something only beside one that ends at the target.
        if not foreign or not (is_built_in(kind) or _Kinship.OWN in kinships.values()):
            return [record.pod for record in records], []
        others = {record.pod.name for record in records if record.owner and record.owner.uid in foreign}
        return [record.pod for record in records if record.pod.name not in others], sorted(others)

    async def _kinship(self, record: PodRecord, owner: OwnerReference, kind: Resource, target: Scale) -> _Kinship:
        if owner.uid == target.uid:
            return _Kinship.OWN
        if is_built_in(kind):
            # Deployments own pods through ReplicaSets, and the other built-in kinds own theirs directly.
            if kind.kind != "Deployment" or owner.kind != "ReplicaSet":
                return _Kinship.FOREIGN
            # The name that a Deployment gives its ReplicaSets. It spares a request in the ordinary case.
            if ("pod-template-hash", owner.name.removeprefix(f"{target.name}-")) in record.labels:
                return _Kinship.OWN
        return await self._follow(owner, target, built_in=is_built_in(kind))

    async def _follow(self, owner: OwnerReference, target: Scale, *, built_in: bool) -> _Kinship:
        for _ in range(_LONGEST_CHAIN):
            metadata = await self._look_up(target.namespace, owner)
            if metadata is None:
                return _Kinship.UNKNOWN
            if any(reference.uid == target.uid for reference in metadata.owner_references or ()):
                return _Kinship.OWN
            if metadata.controller is None or built_in:
                return _Kinship.FOREIGN
            owner = metadata.controller
        return _Kinship.UNKNOWN

    async def _look_up(self, namespace: str, owner: OwnerReference) -> Metadata | None:
        try:
            return await self._metadata.get(owner.uid, lambda: self._fetch(namespace, owner))
        except ApiError:
            return None

    async def _fetch(self, namespace: str, owner: OwnerReference) -> Metadata | None:
        try:
            resource = await self._discovery.find(owner.api_version.rpartition("/")[0], owner.kind)
            path = resource.path(namespace, owner.name)
            reply = await self._client.look_up(resource.qualified_name, namespace, path, accept=METADATA_ONLY)
            metadata = msgspec.json.decode(reply, type=Object).metadata
        except (UnknownKindError, msgspec.DecodeError):
            return None
        except ApiError as error:
            if error.status in (403, 404):
                return None
            raise
        return metadata if metadata.uid == owner.uid else None
