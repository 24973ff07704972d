"""Words for a terminal. Text from a cluster or a file reaches it only through `printable`."""

import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime

_EARLIEST, _LATEST = datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def printable(text: object) -> str:
    """One line that a terminal shows as it is: escapes, controls and direction marks are spelt out."""
    return "".join(
        each if each.isprintable() else " " if each in "\n\t" else each.encode("unicode_escape").decode()
        for each in str(text)
    )


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def wrapped(lead: str, text: str, width: int) -> list[str]:
    """`text` after `lead`, and its further lines under its first."""
    lead = printable(lead)
    lines = textwrap.wrap(printable(text), max(width - len(lead), 20), break_on_hyphens=False) or [""]
    return [(lead + lines[0]).rstrip(), *(" " * len(lead) + line for line in lines[1:])]


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def moment(text: str) -> datetime:
    """A time that the API server accepted. It also accepts the year 0, and offsets that leave the calendar."""
    try:
        return datetime.fromisoformat(text.upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        return _LATEST if text.startswith("9999") else _EARLIEST


def duration(seconds: float) -> str:
    """In the two largest units, such as 45s, 3m20s or 2d4h."""
    whole = max(int(seconds), 0)
    for large, large_size, small, small_size in (("d", 86400, "h", 3600), ("h", 3600, "m", 60), ("m", 60, "s", 1)):
        if whole >= large_size:
            rest = whole % large_size // small_size
            return f"{whole // large_size}{large}" + (f"{rest}{small}" if rest else "")
    return f"{whole}s"


def relative(moment: datetime, now: datetime) -> str:
    ahead = (moment - now).total_seconds()
    return f"in {duration(ahead)}" if ahead >= 1 else f"{duration(-ahead)} ago"


def clock(moment: datetime, now: datetime) -> str:
    """The time in UTC, as in the cluster's logs and events, and how far off it is."""
    moment = moment.astimezone(UTC)
    day = "" if moment.date() == now.astimezone(UTC).date() else f"{moment:%Y-%m-%d} "
    return f"{day}{moment:%H:%M:%S}Z ({relative(moment, now)})"
