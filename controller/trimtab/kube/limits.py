"""Limits on what tenants store. The API server accepts objects far deeper and larger than we can safely decode."""

import asyncio
import re

MAX_SPEC_DEPTH = 64
MAX_SPEC_BYTES = 256 * 2**10
MAX_SPEC_VALUES = 10_000
# Stands in the place of a spec that is over the limit.
TOO_LARGE = b'{"tooLarge":true}'
# Deep enough that a spec which was cut is still seen to be over its own limit.
_MAX_REPLY_DEPTH = 100
_LARGEST_ON_THE_LOOP = 64 * 2**10
_AS_PARENTHESES = bytes.maketrans(b"[{]}", b"(())")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|([\[{])|([\]}])')


def spec_refusal(spec_json: bytes) -> str | None:
    if spec_json == TOO_LARGE or len(spec_json) > MAX_SPEC_BYTES:
        return f"spec is larger than {MAX_SPEC_BYTES // 2**10} KiB; move scripts and data to a ConfigMap"
    if spec_json.count(b",") >= MAX_SPEC_VALUES:
        return f"spec has more than {MAX_SPEC_VALUES:,} values, counted by its commas"
    if _is_deeper(spec_json, MAX_SPEC_DEPTH):
        return f"spec is nested more than {MAX_SPEC_DEPTH} levels deep"
    return None


async def without_deep_nesting(reply: bytes | bytearray) -> bytes | bytearray:
    """JSON with null in the place of whatever lies too deep. Else one object would make a whole list unreadable."""
    return await asyncio.to_thread(_cut, reply) if len(reply) > _LARGEST_ON_THE_LOOP else _cut(reply)


def _is_deeper(json: bytes | bytearray, limit: int) -> bool:
    if json.count(b"{") + json.count(b"[") <= limit:
        return False
    structure = json.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_AS_PARENTHESES, _NOT_STRUCTURE)
    brackets = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    # Each pass takes away the innermost level.
    while brackets and limit:
        brackets, limit = brackets.replace(b"()", b""), limit - 1
    return bool(brackets)


def _cut(json: bytes | bytearray) -> bytes | bytearray:
    if not _is_deeper(json, _MAX_REPLY_DEPTH):
        return json
    kept, start, depth = bytearray(), 0, 0
    for token in _TOKEN.finditer(json):
        opens, closes = token.groups()
        if opens and depth == _MAX_REPLY_DEPTH:
            kept += json[start : token.start()] + b"null"
        depth += bool(opens) - bool(closes)
        if closes and depth == _MAX_REPLY_DEPTH:
            start = token.end()
    return kept + json[start:]
