"""The objects around the one being converted: its authentications, its workload, and what those refer to."""

import base64
import binascii
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from trimtab.manifests.manifest import Manifest, ManifestError

_CONTENT = ("spec", "data", "stringData")


class ObjectKey(NamedTuple):
    group: str
    kind: str
    namespace: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Inputs:
    def __init__(self, manifests: Iterable[Manifest], default_namespace: str | None) -> None:
        # A caller that can reach a cluster fetches these, and converts again.
        self.missing: set[ObjectKey] = set()
        self._default_namespace = default_namespace
        self._by_kind: defaultdict[str, list[Manifest]] = defaultdict(list)
        self._by_name: defaultdict[tuple[str, str], list[Manifest]] = defaultdict(list)
        for manifest in manifests:
            self._by_kind[manifest.kind].append(manifest)
            self._by_name[manifest.kind, manifest.name].append(manifest)

    def all(self, kind: str) -> list[Manifest]:
        return self._by_kind[kind]

    def lacks(self, key: ObjectKey) -> str:
        """What to say of an object that `find` did not find."""
        return f"{key} is not in the input; convert the two together"

    def namespace_of(self, manifest: Manifest) -> str | None:
        return manifest.namespace or self._default_namespace

    def find(self, key: ObjectKey, *, cluster_scoped: bool = False) -> Manifest | None:
        found = self._by_name[key.kind, key.name]
        if not cluster_scoped:
            here = [each for each in found if self.namespace_of(each) == key.namespace]
            # An object with no namespace gets one when it is applied, presumably that of its fellows.
            found = here or [each for each in found if None in (self.namespace_of(each), key.namespace)]
        if not found:
            self.missing.add(key)
            return None
        for other in found[1:]:
            if any(other.get(part) != found[0].get(part) for part in _CONTENT):
                raise ManifestError(f"{key} differs between {found[0].place()} and {other.place()}")
        return found[0]


def has_key(holder: Manifest, key: str) -> bool:
    """Of a Secret or a ConfigMap."""
    return any(holder.get(part, key) is not None for part in ("stringData", "data"))


def value_of(holder: Manifest, key: str) -> str:
    """Of a Secret or a ConfigMap. A key that is absent reads as empty, as it does to KEDA."""
    if holder.kind == "ConfigMap":
        return str(holder.get("data", key) or "")
    if (plain := holder.get("stringData", key)) is not None:
        return str(plain)
    try:
        return base64.b64decode(str(holder.get("data", key) or "")).decode()
    except (binascii.Error, ValueError):
        raise holder.error(("data", key), "is not text in base64") from None
