"""The API server's rules for all of an object but its spec."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, Field

from trimtab.api.model import DnsLabel, DnsSubdomain, Model, Rule
from trimtab.api.names import is_label_key, is_label_value
from trimtab.manifests.manifest import Manifest
from trimtab.manifests.validation import refuse_placeholders, validated

_MOST_ANNOTATION_BYTES = 256 * 2**10
_MOST_OBJECT_BYTES = 3 * 2**19
_NAME_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_NOT_A_KEY = f"must be {_NAME_RULE}, after an optional prefix such as example.com/"


def _key(text: str) -> str:
    if not is_label_key(text):
        raise ValueError(_NOT_A_KEY)
    return text


def _label_value(text: str) -> str:
    if not is_label_value(text):
        raise ValueError(f"must be empty, or {_NAME_RULE}")
    return text


_Text = Annotated[str, Field(min_length=1)]
_Key = Annotated[str, AfterValidator(_key)]
_AnnotationKey = Annotated[str, AfterValidator(lambda text: _key(text.lower()) and text)]


class _Owner(Model):
    api_version: Annotated[str, Field(pattern="^([^/]*/)?[^/]+$")]
    kind: _Text
    name: _Text
    uid: _Text
    controller: bool = False
    block_owner_deletion: bool = False


class _Metadata(Model):
    name: DnsSubdomain | None = None
    generate_name: Annotated[str, Field(max_length=253, pattern="^[a-z0-9]([-a-z0-9.]*[-a-z0-9])?$")] | None = None
    namespace: DnsLabel | None = None
    labels: dict[_Key, Annotated[str, AfterValidator(_label_value)]] = Field(default_factory=dict)
    annotations: dict[_AnnotationKey, str] = Field(default_factory=dict)
    finalizers: tuple[_Key, ...] = ()
    owner_references: tuple[_Owner, ...] = ()
    creation_timestamp: AwareDatetime | None = None
    deletion_timestamp: AwareDatetime | None = None
    deletion_grace_period_seconds: int | None = None
    generation: int | None = None
    managed_fields: tuple[dict[str, Any], ...] = ()
    resource_version: str | None = None
    self_link: str | None = None
    uid: str | None = None

    rules = (
        Rule("name", "is required", "", lambda meta: bool(meta.name or meta.generate_name)),
        Rule(
            "annotations",
            "may hold at most 256 KiB",
            "",
            lambda meta: sum(len((k + v).encode()) for k, v in meta.annotations.items()) <= _MOST_ANNOTATION_BYTES,
        ),
        Rule(
            "ownerReferences",
            "only one may be the controller",
            "",
            lambda meta: sum(owner.controller for owner in meta.owner_references) <= 1,
        ),
        Rule(
            "finalizers",
            "orphan and foregroundDeletion exclude each other",
            "",
            lambda meta: not {"orphan", "foregroundDeletion"} <= set(meta.finalizers),
        ),
    )


class _Object(Model):
    api_version: str
    kind: str
    metadata: _Metadata
    spec: Any
    status: Any = None


def check_metadata(manifest: Manifest) -> None:
    for key in ("name", "namespace", "labels"):
        refuse_placeholders(manifest, ("metadata", key))
    body = manifest.body
    if len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")) > _MOST_OBJECT_BYTES:
        raise manifest.error((), "is larger than the 1.5 MiB that a cluster stores")
    if manifest.get("metadata", "namespace") == "":
        body = body | {"metadata": body["metadata"] | {"namespace": None}}
    validated(_Object, body, manifest, ())
