"""Finds numbers in a page of Prometheus's text format, or of JSON. Only what is asked for is parsed."""

import re
from collections.abc import AsyncIterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Raw, defstruct
from prometheus_client.parser import text_string_to_metric_families

from trimtab.api.kinds.http import JSON_STEP
from trimtab.api.quantity import QuantityError, to_float
from trimtab.concurrency.budgets import give_way, hold
from trimtab.sources.replies import ReadError, decode

# Of the lines that may be the series that is asked for.
MOST_BYTES_PARSED = 32 * 2**10
NOT_TEXT = "the page is not Prometheus text; check the path, and that it serves the text format"
_STARTS_AS_TEXT = re.compile(rb"\s*+(#|[A-Za-z_:][\w:]*+[ \t]*+(\{|(?i:[-+0-9.]|nan|inf))|\Z)")
_NOT_JSON = "the reply is not JSON; check the path"
_LONGEST_VALUE, _LONGEST_LINE, _LONGEST_DECODED_OBJECT = 1024, 8 * 2**10, 256 * 2**10
# What an item of a list takes while it is still text.
_RAW_BYTES = 64


class Matches(NamedTuple):
    values: list[float]
    is_counter: bool
    # Whether the page begins as Prometheus's text does.
    is_text: bool


async def find_series(page: AsyncIterable[bytes], name: str, labels: Mapping[str, str]) -> Matches:
    """The page is never held whole. A label that is asked to be empty may be absent."""
    pattern = re.compile(rb"\n[ \t]*+(%s[ \t{].*|# TYPE %s counter)" % ((name.encode(),) * 2))
    quoted = [_quoted(value) for value in labels.values() if value]
    kept: list[bytes] = []
    size, is_counter, start, unfinished = 0, False, b"", b"\n"

    def keep(text: bytes) -> None:
        nonlocal size, is_counter
        for line in pattern.findall(text):
            if line.startswith(b"#"):
                is_counter = True
            elif len(line) > MOST_BYTES_PARSED or all(value in line for value in quoted):
                kept.append(line)
                size += len(line)
        if size > MOST_BYTES_PARSED:
            raise ReadError(f"too many series match, over {MOST_BYTES_PARSED // 2**10} KiB of them; add labels")

    async for chunk in page:
        start += chunk[: 1024 - len(start)]
        text = unfinished + chunk
        end = text.rindex(b"\n")
        keep(text[:end])
        # A longer line is either another series or too long.
        unfinished = text[end : end + 2 * MOST_BYTES_PARSED]
    keep(unfinished)

    values = []
    for line in kept:
        await give_way()
        _, found, value = parse_sample(line.decode(errors="replace"))
        if all(found.get(label, "") == asked for label, asked in labels.items()):
            values.append(value)
    return Matches(values, is_counter, bool(_STARTS_AS_TEXT.match(start)))


def parse_sample(line: str) -> tuple[str, dict[str, str], float]:
    """Its name, labels and value."""
    if len(line) > _LONGEST_LINE:
        raise ReadError(f"a series is longer than {_LONGEST_LINE // 2**10} KiB")
    try:
        ((sample,),) = (family.samples for family in text_string_to_metric_families(line))
        return sample.name, sample.labels, float(sample.value)
    except (ValueError, IndexError, OverflowError):
        raise ReadError(NOT_TEXT) from None


def _quoted(value: str) -> bytes:
    escaped = value.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f'"{escaped}"'.encode()


async def find_in_json(page: bytes | bytearray, place: str) -> float | None:
    """None if the page has nothing there, or null."""
    node: Raw | None = decode(page, Raw, _NOT_JSON)
    for step in re.finditer(rf"{JSON_STEP}(?:\.|\Z)", place):
        node = node and await _follow(node, *step.groups())
    value = node and _short_value(node)
    if value is None:
        return None
    try:
        return float(value) if type(value) in (int, float) else to_float(value)  # type: ignore[arg-type]
    except (QuantityError, OverflowError):
        raise ReadError("what json points to is not a number") from None


async def _follow(node: Raw, field: str | None, wanted: str | None, length: str | None, key: str | None) -> Raw | None:
    await give_way()
    if memoryview(node)[0] != ord("["):
        return _member(node, key) if key else None
    items = decode(node, list[Raw], _NOT_JSON)
    await hold(_RAW_BYTES * len(items))
    if length:
        return Raw(str(len(items)).encode())
    if field and wanted:
        value = decode(wanted.encode(), object, "json compares with a value that is not JSON")
        for item in items:
            await give_way()
            if (member := _member(item, field)) and _short_value(member) == value:
                return item
    return items[int(key)] if key and key.isdecimal() and int(key) < len(items) else None


def _member(node: Raw, step: str) -> Raw | None:
    if memoryview(node)[0] != ord("{"):
        return None
    key = re.sub(r"\\(.)", r"\1", step)
    if len(node) <= _LONGEST_DECODED_OBJECT:
        return decode(node, dict[str, Raw], _NOT_JSON).get(key)
    if re.search(r'["\\\0-\x1f]', key):
        raise ReadError("a key with a quote or a backslash cannot be looked up in so large an object")
    member: Raw | None = decode(node, _only_member(key), _NOT_JSON).member
    return member


@lru_cache(maxsize=256)
def _only_member(key: str) -> Any:
    """The shape of an object whose other members are skipped."""
    return defstruct("Object", [("member", Raw, None)], rename={"member": key})


def _short_value(node: Raw) -> object:
    """A long one is no number, and nothing that a path compares with."""
    return decode(node, object, _NOT_JSON) if len(node) <= _LONGEST_VALUE else ...
