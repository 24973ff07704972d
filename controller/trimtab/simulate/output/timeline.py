"""A row for each decision, as CSV."""

import csv
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from trimtab.simulate.replay import Replay, decision_times

COLUMNS = ("timestamp", "demand", "replicas", "ready", "capacity", "unserved", "autoscaler", "reason")


def write_timeline(path: Path, replays: Mapping[str, Replay], reasons: Mapping[str, Mapping[float, str]]) -> None:
    """`reasons` has, for each replay, the summaries of its decisions of note by their time."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for label, done in replays.items():
            writer.writerows(_rows(_as_text(label), done, reasons[label]))


def _rows(label: str, done: Replay, reasons: Mapping[float, str]) -> Iterator[list[str]]:
    course, times = done.course, decision_times(done.spec, done.trace, done.workload)
    figures = np.column_stack([course.load, course.replicas, course.ready, course.capacity, course.shortfall])
    stretch, cells = -1, []
    for time, index in zip(map(float, times), np.searchsorted(course.edges, times, side="right") - 1, strict=True):
        if index != stretch:
            stretch, cells = index, [f"{figure:.12g}" for figure in figures[index].tolist()]
        stamp = datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
        yield [stamp, *cells, label, _as_text(reasons.get(time, ""))]


def _as_text(text: str) -> str:
    """On one line, and never a formula to a spreadsheet."""
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
