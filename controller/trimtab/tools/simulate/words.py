"""Figures as people read them, and tables and progress on the terminal."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np

from trimtab.terminal import printable
from trimtab.tools.simulate.trace import ReplayScore, Trace
from trimtab.tools.simulate.workload import Workload

SCORE_HEADINGS = ("Replica-hours", "Load unserved", "Time short", "Changes")
_SECONDS_BETWEEN_LINES = 5


def score_cells(score: ReplayScore) -> tuple[str, ...]:
    hours = f"{score.replica_hours:,.{1 if score.replica_hours >= 10 else 2}f}"
    return hours, percent(score.unserved), duration(score.seconds_short), f"{score.changes:,}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else significant(value, 4)


def percent(share: float) -> str:
    return f"{significant(share * 100, 3)}%"


def whole_percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def significant(value: float, digits: int) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def duration(seconds: float) -> str:
    """In its two largest units, such as 3h 20m."""
    rest, parts = round(seconds), list[str]()
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or f"{significant(seconds, 2)}s"


def clock(time: float, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(time, UTC).strftime(pattern)


def setting(trace: Trace, workload: Workload) -> list[str]:
    """What was replayed, so that a misread trace or a wrong unit shows."""
    request = f", requests {amount(workload.request)}" if workload.request else ""
    return [
        f"{duration(trace.end - trace.start)} from {clock(trace.start)} UTC, {len(trace.times):,} samples "
        f"{duration(trace.step)} apart. The load's median is {amount(float(np.median(trace.values)))} "
        f"and its peak {amount(trace.values.max())}.",
        f"A pod serves {amount(workload.capacity)}{request} and takes {duration(workload.startup)} to start.",
    ]


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is text, and the others are figures. Never cut to the terminal's width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([printable(row[0]).ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def tell(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def progress(what: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each further share of the work. Work that ends soon shows nothing."""
    live = sys.stderr.isatty()
    began = time.monotonic()
    done, shown, due = 0.0, "", began + (1 if live else _SECONDS_BETWEEN_LINES)

    def advance(share: float) -> None:
        nonlocal done, shown, due
        done = min(done + share, 1.0)
        if (now := time.monotonic()) >= due:
            left = (now - began) * (1 - done) / done if done else 0.0
            estimate = f", about {duration(math.ceil(left / 5) * 5)} left" if left >= 1 else ""
            shown = f"{what}: {done:.0%}{estimate}".ljust(len(shown) if live else 0)
            due = now + (0.2 if live else _SECONDS_BETWEEN_LINES)
            print(shown, end="\r" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield advance
    finally:
        if live and shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
