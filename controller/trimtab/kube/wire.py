"""The parts of Kubernetes objects that every reader needs. Fields that are not named are skipped unparsed."""

from typing import NamedTuple

import msgspec

from trimtab.api import API_VERSION


class Wire(msgspec.Struct, rename="camel", gc=False):
    pass


class OwnerReference(msgspec.Struct, rename="camel", gc=False, frozen=True):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool | None = None


class Metadata(Wire):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    deletion_timestamp: str | None = None
    labels: dict[str, str] | None = None
    owner_references: tuple[OwnerReference, ...] | None = None

    @property
    def controller(self) -> OwnerReference | None:
        return next((owner for owner in self.owner_references or () if owner.controller), None)


class Object(Wire):
    metadata: Metadata


class WireCondition(Wire):
    type: str
    status: str
    reason: str = ""
    message: str = ""


class Subject(NamedTuple):
    """The object that an event is about."""

    kind: str
    namespace: str
    name: str
    uid: str
    api_version: str = API_VERSION


def is_newer(version: str, than: str) -> bool:
    """Compares two resourceVersions of one resource. They are decimal integers of any length."""
    return (len(version), version) > (len(than), than)
