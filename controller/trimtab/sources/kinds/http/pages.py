"""Finding one number in JSON or in Prometheus text. None means that the page is sound, and lacks it."""

import re
from typing import Any

import msgspec
from prometheus_client.parser import text_string_to_metric_families

from trimtab.api.quantity import QuantityError, to_float
from trimtab.sources.kinds.http import JSON_STEP
from trimtab.sources.replies import ReadError

_MOST_BYTES_PARSED = 32 * 2**10
_NOT_PROMETHEUS = "the reply is not Prometheus text; check the path"
_STARTS_AS_PROMETHEUS = re.compile(r"\s*(#|[A-Za-z_:][\w:]*+ *+(\{|(?i:[-+0-9.]|nan|inf))|\Z)")


def from_json(page: bytearray, place: str) -> float | None:
    try:
        node = msgspec.json.decode(page)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ReadError("the reply is not JSON; check the path") from None
    for step in re.finditer(rf"{JSON_STEP}(?:\.|\Z)", place):
        node = _follow(node, *step.groups())
    if node is None:
        return None
    if type(node) in (int, float):
        return float(node)
    try:
        return to_float(node)
    except QuantityError:
        raise ReadError("what json points to is not a number") from None


def _follow(node: Any, field: str | None, wanted: str | None, length: str | None, key: str | None) -> Any:
    if isinstance(node, dict):
        return node.get(_unescaped(key)) if key else None
    if not isinstance(node, list):
        return None
    if length:
        return len(node)
    if field and wanted:
        name, value = _unescaped(field), msgspec.json.decode(wanted)
        return next((item for item in node if isinstance(item, dict) and item.get(name) == value), None)
    return node[int(key)] if key and key.isdecimal() and int(key) < len(node) else None


def _unescaped(key: str) -> str:
    return re.sub(r"\\(.)", r"\1", key)


def from_prometheus_text(page: bytearray, series: str) -> float | None:
    text = page.decode(errors="replace")
    if not _STARTS_AS_PROMETHEUS.match(text):
        raise ReadError(_NOT_PROMETHEUS)
    ((name, wanted, _),) = _samples(f"{series} 0")
    # The parser is slow, so it gets only the lines that have the name and the labels' values.
    lines = re.findall(rf"\n({name}[{{ \t].*)", "\n" + re.sub(r"\n[ \t]+", "\n", text).lstrip())
    for quoted in set(re.findall(r'"(?:[^"\\]|\\.)*"', series)) - {'""'}:
        lines = [line for line in lines if quoted in line]
    if sum(map(len, lines)) > _MOST_BYTES_PARSED:
        raise ReadError("too many series match; add labels until one does")
    values = [
        value
        for _, labels, value in _samples("\n".join(lines))
        if all(labels.get(label, "") == asked for label, asked in wanted.items())
    ]
    if len(values) > 1:
        raise ReadError(f"{len(values)} series match; add labels until one does")
    return values[0] if values else None


def _samples(text: str) -> list[tuple[str, dict[str, str], float]]:
    try:
        families = list(text_string_to_metric_families(text))
    except (ValueError, IndexError):
        raise ReadError(_NOT_PROMETHEUS) from None
    return [(sample.name, sample.labels, sample.value) for family in families for sample in family.samples]
