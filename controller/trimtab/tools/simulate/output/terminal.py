"""Tables, remarks and progress on the terminal."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 5


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is text, and the others are figures. Never cut to the terminal's width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(what: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each further share of the work. Work that ends soon shows nothing."""
    live = sys.stderr.isatty()
    done, shown, due = 0.0, "", time.monotonic() + (1 if live else _SECONDS_BETWEEN_LINES)

    def advance(share: float) -> None:
        nonlocal done, shown, due
        done = min(done + share, 1.0)
        if time.monotonic() >= due:
            shown, due = f"{what}: {done:.0%}", time.monotonic() + (0.2 if live else _SECONDS_BETWEEN_LINES)
            print(shown, end="\r" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield advance
    finally:
        if live and shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
