"""An Autoscaler's last day, as a bounded list of spans. It needs no library, so that commands start quickly."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

FORMAT = 1
DAY = 86400
# Every watch event carries the packed text, and every controller keeps it for each Autoscaler.
MOST_CHARACTERS = 1600
MOST_SPANS = 64
_MOST_UNPACKED = 2**17


class Span(NamedTuple):
    """A time that lasts until the next span starts. One that was merged from several holds their means."""

    start: int
    # The count at its end, and the range that the count moved in.
    replicas: int
    low: int
    high: int
    # How often the count changed, at the start or later, and why it first reached `high`.
    changes: int
    why: str
    # The pods that existed, and what they requested together. None until a pod has been seen.
    pods: float
    cores: float | None
    gpus: float | None
    # Shares of the time.
    at_cap: float
    blocked: float
    idle: float
    # With `Ready` false for another reason than being blocked. If the count did not change, `why` has the reason.
    # Earlier releases know no such column, so it is stored only where it is not 0.
    not_ready: float = 0


def unpack(stored: Mapping[str, Any] | None) -> list[Span]:
    """Empty if there is nothing that this release can read."""
    if not stored or stored.get("format") != FORMAT:
        return []
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(stored["spans"]), _MOST_UNPACKED)
        spans = [Span(*each) for each in json.loads(text)]
    except (KeyError, TypeError, ValueError, zlib.error):
        return []
    return spans if all(map(_is_sound, spans)) else []


def pack(spans: Sequence[Span], now: float) -> str:
    """The last day of these. Where that is too long, spans are merged, which keeps every total."""
    kept = list(spans)
    while len(kept) > 1 and kept[1].start <= now - DAY:
        del kept[0]
    most = MOST_SPANS
    while True:
        while len(kept) > most:
            _merge_a_pair(kept, now)
        text = json.dumps([span if span.not_ready else span[:-1] for span in kept], separators=(",", ":"))
        packed = base64.b64encode(zlib.compress(text.encode())).decode()
        if len(packed) <= MOST_CHARACTERS or len(kept) <= 2:
            return packed
        most = max(min(len(kept) - 1, len(kept) * MOST_CHARACTERS // len(packed)), 2)


def with_lengths(spans: Sequence[Span], now: float) -> list[tuple[Span, float]]:
    """The spans of the last day, each with its seconds in that day."""
    ends = [*(span.start for span in spans[1:]), now]
    lengths = (max(min(end, now) - max(span.start, now - DAY), 0) for span, end in zip(spans, ends, strict=False))
    return [(span, length) for span, length, end in zip(spans, lengths, ends, strict=False) if end > now - DAY]


def _is_sound(span: Span) -> bool:
    numbers = (*span[:5], span.pods, span.cores or 0, span.gpus or 0, *span[-4:])
    return isinstance(span.why, str) and all(type(each) in (int, float) and 0 <= each < 2**37 for each in numbers)


def _merge_a_pair(spans: list[Span], now: float) -> None:
    """The pair that loses least: short, old, and close in count. The last span has no end yet, and stays."""

    def loss(index: int) -> float:
        first, second, end = spans[index], spans[index + 1], spans[index + 2].start
        low, high = min(first.low, second.low), max(first.high, second.high)
        return (end - first.start + 1) * (0.05 + (high - low) / max(high, 1)) / (max(now - end, 0) + 3600)

    index = min(range(len(spans) - 2), key=loss)
    first, second, end = spans[index], spans[index + 1], spans[index + 2].start
    share = (second.start - first.start) / max(end - first.start, 1)

    by_relevance = sorted((first, second), key=lambda span: (not span.changes, -span.high))

    def mean(one: float, other: float) -> float:
        return one if one == other else round(one * share + other * (1 - share), 3)

    def mean_if_known(one: float | None, other: float | None) -> float | None:
        return None if one is None or other is None else mean(one, other)

    spans[index : index + 2] = [
        Span(
            first.start,
            second.replicas,
            min(first.low, second.low),
            max(first.high, second.high),
            first.changes + second.changes,
            next((each.why for each in by_relevance if each.why), ""),
            mean(first.pods, second.pods),
            mean_if_known(first.cores, second.cores),
            mean_if_known(first.gpus, second.gpus),
            mean(first.at_cap, second.at_cap),
            mean(first.blocked, second.blocked),
            mean(first.idle, second.idle),
            mean(first.not_ready, second.not_ready),
        )
    ]
