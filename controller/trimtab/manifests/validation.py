"""Checks part of a manifest against a model, as strictly as the API server would, and says where each fault is."""

import difflib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from trimtab.api.label_selector import LabelValue
from trimtab.api.model import DnsLabel, DnsSubdomain, Model
from trimtab.api.names import DNS_LABEL, DNS_SUBDOMAIN, LABEL_KEY
from trimtab.manifests.manifest import UNRENDERED, FieldPath, Manifest, ManifestError

_MAX_FAULTS = 10
# PromQL's label_replace takes ${1} and ${name}, so only capitals are taken for a shell variable.
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}|\$\{[A-Z_][A-Z0-9_]*(:?[-=][^{}]*)?\}")
_FIELDS_OF_OTHER_VERSIONS = {
    "targetCPUUtilizationPercentage": "only autoscaling/v1 has it; here it is a Resource entry in metrics",
    "targetAverageUtilization": "only v2beta1 has it; write target: {type: Utilization, averageUtilization: N}",
    "targetAverageValue": "only v2beta1 has it; write target: {type: AverageValue, averageValue: N}",
    "targetValue": "only v2beta1 has it; write target: {type: Value, value: N}",
    "metricName": "only v2beta1 has it; write metric: {name: NAME}",
    "metricSelector": "only v2beta1 has it; write metric: {selector: ...}",
    "behavior": "it belongs in the spec of autoscaling/v2",
    "metrics": "it belongs in the spec of autoscaling/v2",
}
_EXPECTED = {
    "missing": "is required",
    "int_type": "must be a whole number, without quotes",
    "string_type": "must be text; put it in quotes",
    "bool_type": "must be true or false, without quotes",
    "model_type": "must be a mapping",
    "dict_type": "must be a mapping",
    "tuple_type": "must be a list",
}
_NAME_RULES = {
    DNS_LABEL: "must be lower-case letters, digits and '-', with a letter or digit at each end",
    DNS_SUBDOMAIN: "must be lower-case letters, digits, '-' and '.', with a letter or digit at each end",
}


@dataclass
class Findings:
    """Each line starts with its place. Only faults fail the check."""

    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    checked: int = 0
    passed_over: int = 0

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Notes an error's faults, so that the checks after it still run."""
        try:
            yield
        except ManifestError as error:
            self.faults += str(error).splitlines()


M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], value: Any, manifest: Manifest, path: FieldPath) -> M:
    """`value` is what the manifest has at `path`, or was made from that."""
    try:
        text = json.dumps(without_nulls(value))
        return model.model_validate_json(text, strict=True, by_name=False)
    except ValidationError as error:
        faults = error.errors()
        # A misspelt field is also a missing one, and the spelling is the cause.
        misspelt = {fault["loc"][:-1] for fault in faults if fault["type"] == "extra_forbidden"}
        faults = [fault for fault in faults if fault["type"] != "missing" or fault["loc"][:-1] not in misspelt]
        lines = [manifest.say((*path, *fault["loc"]), _describe(fault, model)) for fault in faults[:_MAX_FAULTS]]
        raise ManifestError("\n".join(lines)) from None


def without_nulls(value: Any) -> Any:
    """To Kubernetes, a null field is an absent one."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def refuse_placeholders(manifest: Manifest, path: FieldPath) -> None:
    """A template inside quotes is valid YAML, so the parser does not catch it."""
    value = manifest.get(*path)
    if isinstance(value, str) and _PLACEHOLDER.search(value):
        raise manifest.error(path, UNRENDERED)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            refuse_placeholders(manifest, (*path, key))


def unknown_field(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name[:80], known, n=1, cutoff=0.7)
    return f"unknown field; did you mean {close[0]}?" if close else "unknown field"


def _describe(fault: ErrorDetails, model: type[BaseModel]) -> str:
    if fault["type"] == "extra_forbidden":
        *parents, name = map(str, fault["loc"])
        if name in _FIELDS_OF_OTHER_VERSIONS:
            return f"unknown field; {_FIELDS_OF_OTHER_VERSIONS[name]}"
        fields = _fields(model)
        for parent in parents:
            fields = _fields(fields[parent]) if parent in fields else fields
        return unknown_field(name, list(fields))
    name_rule = _NAME_RULES.get(fault.get("ctx", {}).get("pattern", ""))
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return name_rule or _EXPECTED.get(fault["type"], message)


def _fields(annotation: Any) -> dict[str, Any]:
    """The fields, as a manifest spells them, of the model that an annotation holds."""
    if hasattr(annotation, "model_fields"):
        return {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    return {name: kind for argument in get_args(annotation) for name, kind in _fields(argument).items()}


class ManifestMetadata(Model):
    name: DnsSubdomain
    namespace: DnsLabel | None = None
    labels: dict[Annotated[str, Field(pattern=LABEL_KEY)], LabelValue] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    owner_references: tuple[dict[str, Any], ...] = ()
    finalizers: Any = None
    cluster_name: Any = None
    creation_timestamp: Any = None
    deletion_grace_period_seconds: Any = None
    deletion_timestamp: Any = None
    generate_name: Any = None
    generation: Any = None
    managed_fields: Any = None
    resource_version: Any = None
    self_link: Any = None
    uid: Any = None


class _Envelope(Model):
    api_version: str
    kind: str
    metadata: ManifestMetadata
    spec: dict[str, Any]
    status: Any = None


def checked_metadata(manifest: Manifest) -> ManifestMetadata:
    """Checks all of the object but the fields of its spec."""
    for path in (("metadata", "name"), ("metadata", "namespace"), ("metadata", "labels"), ("spec",)):
        refuse_placeholders(manifest, path)
    body = manifest.body
    if manifest.get("metadata", "namespace") == "":
        body = body | {"metadata": body["metadata"] | {"namespace": None}}
    return validated(_Envelope, body, manifest, ()).metadata
