"""Checks an object as the API server would, and then sends it to the checks of its kind."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, AwareDatetime, Field

from trimtab.api import API_VERSION, GROUP, crd
from trimtab.api.crd import Schema
from trimtab.api.model import DnsLabel, DnsSubdomain, Model, Rule
from trimtab.api.names import is_label_key, is_label_value
from trimtab.keda import validate as keda
from trimtab.manifests.manifest import FieldPath, Manifest, ManifestError
from trimtab.manifests.validation import Findings, refuse_placeholders, unknown_field, validated
from trimtab.tools.validate.meaning import check_meaning

_MOST_ANNOTATION_BYTES = 256 * 2**10
_MOST_OBJECT_BYTES = 3 * 2**19
_NAME_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_NOT_A_KEY = f"must be {_NAME_RULE}, after an optional prefix such as example.com/"
_Text = Annotated[str, Field(min_length=1)]
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)", re.IGNORECASE | re.ASCII)
_INTEGER_LIMIT = 2**63
# In a Job's command, ${NAME} is the shell's and not a template's.
_JOB_FIELDS = ("jobTemplate", "jobTargetRef")


class KindSchema(NamedTuple):
    spec: type[Model]
    schema: crd.Schema


@cache
def resources() -> dict[str, KindSchema]:
    """By kind. The model of a kind's spec is the class <Kind>Spec."""
    found = {}
    for definition in crd.definitions():
        kind, (version,) = definition["spec"]["names"]["kind"], definition["spec"]["versions"]
        found[kind] = KindSchema(getattr(crd, f"{kind}Spec"), version["schema"]["openAPIV3Schema"])
    return found


def _key(text: str) -> str:
    if not is_label_key(text):
        raise ValueError(_NOT_A_KEY)
    return text


def _label_value(text: str) -> str:
    if not is_label_value(text):
        raise ValueError(f"must be empty, or {_NAME_RULE}")
    return text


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


def validate(found: Iterable[Manifest | ManifestError], now: float, *, promql: bool = True) -> Findings:
    everything, findings = list(found), Findings()
    nearby = keda.NearbyInputs(each for each in everything if isinstance(each, Manifest))
    for each in everything:
        with findings.collecting():
            if isinstance(each, ManifestError):
                raise each
            if _belongs(each, GROUP, resources()):
                _check_common(each, resources(), findings)
                _check_ours(each, findings, now, promql=promql)
            elif _belongs(each, "keda.sh", keda.KINDS):
                _check_common(each, keda.KINDS, findings)
                keda.check_keda(each, nearby, findings, promql=promql)
            else:
                findings.passed_over += 1
    findings.faults = list(dict.fromkeys(findings.faults))
    return findings


def _belongs(manifest: Manifest, group: str, kinds: Collection[str]) -> bool:
    """Also with a mistaken group, which would otherwise pass as somebody else's resource."""
    if manifest.group == group:
        return True
    return manifest.kind in kinds and (
        "." not in manifest.group
        or manifest.group.startswith(group.partition(".")[0])
        or bool(get_close_matches(manifest.group[:80], [group], cutoff=0.8))
    )


def _check_common(manifest: Manifest, kinds: Collection[str], findings: Findings) -> None:
    findings.checked += 1
    if manifest.kind not in kinds:
        meant = get_close_matches(manifest.kind[:80], kinds, n=1)
        hint = f"did you mean {meant[0]}?" if meant else f"{manifest.group} has {', '.join(kinds)}"
        raise manifest.error(("kind",), f"unknown kind; {hint}")
    spec = manifest.get("spec")
    with findings.collecting():
        check_metadata(manifest)
    if not isinstance(spec, dict):
        raise manifest.error(("spec",), "is required" if spec is None else "must be a mapping")
    for key in spec:
        if key not in _JOB_FIELDS:
            refuse_placeholders(manifest, ("spec", key))


def _check_ours(manifest: Manifest, findings: Findings, now: float, *, promql: bool) -> None:
    if manifest.get("apiVersion") != API_VERSION:
        findings.faults.append(manifest.say(("apiVersion",), f"must be {API_VERSION}"))
    resource = resources()[manifest.kind]
    spec = validated(resource.spec, manifest.get("spec"), manifest, ("spec",))
    findings.faults += [manifest.say(*fault) for fault in structure_faults(manifest.body, resource.schema)]
    check_meaning(spec, manifest, findings, now, promql=promql)


def check_metadata(manifest: Manifest) -> None:
    for key in ("name", "namespace", "labels"):
        refuse_placeholders(manifest, ("metadata", key))
    body = manifest.body
    if len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")) > _MOST_OBJECT_BYTES:
        raise manifest.error((), "is larger than the 1.5 MiB that a cluster stores")
    if manifest.get("metadata", "namespace") == "":
        body = body | {"metadata": body["metadata"] | {"namespace": None}}
    validated(_Object, body, manifest, ())


def structure_faults(value: Any, schema: Schema, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, dict):
        yield from _field_faults(value, schema, path)
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from structure_faults(item, schema["items"], (*path, index))
        yield from _repeats(value, schema, path)
    elif path[0] == "status":
        return  # the API server drops a manifest's status, once it has checked the fields' names
    elif isinstance(value, str):
        if schema.get("format") == "date-time" and not _DATE_TIME.fullmatch(value):
            yield path, "must be a time such as 2027-03-01T09:00:00Z"
        elif value not in schema.get("enum", [value]):
            yield path, f"must be one of {', '.join(schema['enum'])}"
        elif "type" not in schema and "pattern" in schema and not re.fullmatch(schema["pattern"], value):
            yield path, "must be a quantity such as 5, 0.1, 250m or 1Gi"
    elif schema.get("type") == "integer" and isinstance(value, int) and abs(value) >= _INTEGER_LIMIT:
        yield path, "is too large"


def _field_faults(value: dict[str, Any], schema: Schema, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    fields = schema.get("properties")
    for name, child in value.items():
        if fields is None:
            yield from structure_faults(child, schema.get("additionalProperties", {}), (*path, name))
        elif name in fields:
            yield from structure_faults(child, fields[name], (*path, name))
        elif not schema.get("x-kubernetes-preserve-unknown-fields"):
            yield (*path, name), unknown_field(name, list(fields))


def _repeats(items: list[Any], schema: Schema, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if schema.get("x-kubernetes-list-type") not in ("map", "set") or path[0] == "status":
        return
    keys = schema.get("x-kubernetes-list-map-keys", [])
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        earlier = first.setdefault(repr([item.get(key) for key in keys] or item), index)
        if earlier != index:
            yield (*path, index, *keys[:1]), f"must be unique, and {path[-1]}[{earlier}] has it too"
