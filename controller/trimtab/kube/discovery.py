"""From a group and a kind to the API path of its objects."""

from typing import NamedTuple, TypeVar

import msgspec

from trimtab.concurrency.memo import Memo
from trimtab.kube.client import ApiError, Client, segment

T = TypeVar("T")


class Resource(NamedTuple):
    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool = True
    scalable: bool = False

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        path = _root(self.group, self.version)
        if namespace and self.namespaced:
            path += f"/namespaces/{segment(namespace)}"
        return f"{path}/{self.plural}/{segment(name)}" if name else f"{path}/{self.plural}"

    @property
    def qualified_name(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


class UnknownKindError(Exception):
    pass


class _Version(msgspec.Struct):
    version: str


class _Group(msgspec.Struct, rename="camel"):
    versions: list[_Version]
    preferred_version: _Version | None = None


class _Entry(msgspec.Struct):
    name: str
    kind: str = ""
    namespaced: bool = True


class _Entries(msgspec.Struct):
    resources: list[_Entry] | None = None


class Discovery:
    """Asks only about the groups in use, so that a broken aggregated API elsewhere does no harm."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._kinds: Memo[tuple[str, str], Resource] = Memo(keep=30, keep_error=2)
        self._versions: Memo[str, list[str]] = Memo(keep=2, keep_error=2)
        self._last_found: dict[tuple[str, str], Resource] = {}

    async def find(self, group: str, kind: str) -> Resource:
        """As with the HPA, the version asked for plays no part, and the kind may be in lower case."""
        key = (group, kind.lower())
        if key in self._last_found:
            # A whole fleet may be asking, so it does not wait while the answer is checked again.
            self._kinds.start(key, lambda: self._refresh(key, kind))
            return self._last_found[key]
        return await self._kinds.get(key, lambda: self._refresh(key, kind))

    async def versions(self, group: str) -> list[str]:
        """The group's versions, the preferred one first. Empty if it is not installed."""
        return await self._versions.get(group, lambda: self._fetch_versions(group)) if group else ["v1"]

    async def _refresh(self, key: tuple[str, str], kind: str) -> Resource:
        try:
            self._last_found[key] = await self._search(key[0], kind)
        except UnknownKindError:
            self._last_found.pop(key, None)
            raise
        except ApiError:
            if key not in self._last_found:
                raise
        return self._last_found[key]

    async def _search(self, group: str, kind: str) -> Resource:
        for version in await self.versions(group):
            listed = await self._get(_root(group, version), _Entries)
            entries = (listed.resources if listed else None) or []
            for entry in entries:
                if "/" not in entry.name and entry.kind.lower() == kind.lower():
                    scalable = any(other.name == f"{entry.name}/scale" for other in entries)
                    return Resource(group, version, entry.name, entry.kind, entry.namespaced, scalable)
        where = f"the API group {group}" if group else "the core API group"
        raise UnknownKindError(
            f"the cluster has no kind {kind} in {where}; check kind and apiVersion, or install its CRD"
        )

    async def _fetch_versions(self, group: str) -> list[str]:
        found = await self._get(f"/apis/{segment(group)}", _Group)
        if found is None:
            return []
        preferred = [found.preferred_version] if found.preferred_version else []
        return list(dict.fromkeys(each.version for each in preferred + found.versions))

    async def _get(self, path: str, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode(await self._client.request("GET", path, aggregated=True), type=shape)
        except msgspec.DecodeError:
            raise ApiError(0, f"the discovery reply for {path} is malformed") from None
        except ApiError as error:
            if error.status == 404:
                return None
            raise


def _root(group: str, version: str) -> str:
    return f"/apis/{segment(group)}/{segment(version)}" if group else f"/api/{version}"
