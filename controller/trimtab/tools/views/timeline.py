"""An Autoscaler's last day, drawn and listed."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from trimtab.api.day import DAY, Span, with_lengths
from trimtab.terminal import duration

_BARS = "_▁▂▃▄▅▆▇█"
_COLUMNS = 48


def peaks(spans: Sequence[Span], start: float, end: float, columns: int = _COLUMNS) -> list[int | None]:
    """The highest count in each of some equal parts of the time. None before the record begins."""
    step, ends = (end - start) / columns, [*(span.start for span in spans[1:]), float("inf")]
    edges = [start + step * column for column in range(columns)]
    return [
        max(
            (s.high for s, until in zip(spans, ends, strict=False) if s.start <= at + step and until >= at),
            default=None,
        )
        for at in edges
    ]


def timeline(spans: Sequence[Span], now: datetime) -> Iterator[tuple[str, str]]:
    """A chart, and then the newest span first. Each entry is a lead and a text."""
    end = now.timestamp()
    shown = with_lengths(spans, end)
    if not any(span.changes or _states(span) for span, _ in shown):
        return
    start = min(max(spans[0].start, end - DAY), end - 60)
    highest = max(span.high for span, _ in shown)
    levels = (None if peak is None else -(-peak * 8 // max(highest, 1)) for peak in peaks(spans, start, end))
    yield "  ", "".join("." if level is None else _BARS[min(level, 8)] for level in levels) + f"  peak {highest}"
    yield "  ", f"{duration(end - start)} ago".ljust(_COLUMNS - 3) + "now"

    first = len(spans) - len(shown)
    rows = []
    for index, (span, length) in enumerate(shown, first):
        before = spans[index - 1].replicas if index else None
        move = f"{before} -> {span.replicas}" if span.changes and before is not None else f"{span.replicas}"
        words = [span.why] if span.why else []
        if span.changes > 1:
            many = f"{span.changes} changes in {duration(length)}, between {span.low} and {span.high}"
            words = [many, f"at the top: {span.why}"]
        words += [f"{state} for {duration(share * length)}" for state, share in _states(span)]
        when = f"{datetime.fromtimestamp(span.start, UTC):%H:%M:%S}Z"
        rows.append((when, f"{duration(end - span.start)} ago", move, "; ".join(words) or "steady"))
    age_width, move_width = (max(len(row[column]) for row in rows) for column in (1, 2))
    for when, age, move, text in reversed(rows):
        yield f"  {when}  {age:<{age_width}}  {move:<{move_width}}  ", text


def _states(span: Span) -> list[tuple[str, float]]:
    shares = (
        ("at the cap", span.at_cap),
        ("blocked", span.blocked),
        ("idle at the floor", span.idle),
        ("not ready", span.not_ready),
    )
    return [(state, share) for state, share in shares if share]
