"""JSON to plain values: one object, or several in a row as jq prints them."""

import json
import re
from typing import Any

from trimtab.manifests.scalars import number
from trimtab.manifests.yaml_loader import MAX_DEPTH

_NOT_SPACE = re.compile(r"\S")


def json_documents(text: str) -> list[tuple[Any, int]] | None:
    """Each value with its line, or None if the text is not sound JSON. The YAML reader then names the fault."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates, parse_float=number)
    documents, position, line = [], 0, 1
    try:
        while start := _NOT_SPACE.search(text, position):
            line += text.count("\n", position, start.start())
            value, position = decoder.raw_decode(text, start.start())
            if not isinstance(value, dict | list) or _too_deep(value, MAX_DEPTH):
                return None
            documents.append((value, line))
            line += text.count("\n", start.start(), position)
    except (ValueError, RecursionError):
        return None
    return documents


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("duplicate key")
    return mapping


def _too_deep(value: dict[str, Any] | list[Any], room: int) -> bool:
    children = value.values() if isinstance(value, dict) else value
    return room <= 0 or any(_too_deep(child, room - 1) for child in children if isinstance(child, dict | list))
