"""The few rules of a CRD that its model does not hold, or holds less strictly than the API server."""

import re
from collections.abc import Iterator
from typing import Any

from trimtab.api.crd import Schema
from trimtab.manifests.manifest import FieldPath
from trimtab.manifests.validation import unknown_field

_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)", re.IGNORECASE | re.ASCII)
_INTEGER_LIMIT = 2**63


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
