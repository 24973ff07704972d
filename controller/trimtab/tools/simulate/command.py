"""What `trimtab simulate` does."""

import csv
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from trimtab.decide import narrate
from trimtab.decide.decision import Decision
from trimtab.tools.simulate import SimulationError, words
from trimtab.tools.simulate.inputs import ReplayInputs, ReplayOptions, about_result, load
from trimtab.tools.simulate.replay import Replay, decision_times, replay
from trimtab.tools.simulate.words import progress, table, tell

COLUMNS = ("timestamp", "demand", "replicas", "ready", "capacity", "unserved", "autoscaler", "reason")


def run(options: ReplayOptions, score_after: float, timeline: Path | None, report: Path | None, as_json: bool) -> None:
    inputs = load(options, [timeline, report])
    after = inputs.trace.start + score_after
    if after >= inputs.trace.end:
        length = words.duration(inputs.trace.end - inputs.trace.start)
        raise SimulationError(f"--score-after leaves nothing to score: the trace lasts {length}")
    for remark in inputs.remarks:
        tell(f"Note: {remark}")

    reasons: dict[str, dict[float, str]] = {subject.label: {} for subject in inputs.subjects}

    def keep(label: str, decision: Decision, is_short: bool) -> bool:
        if timeline:
            reasons[label][decision.time] = sys.intern(narrate.summary(decision))
        return is_short and report is not None

    replays = _replay_all(inputs, keep)
    afterthoughts = [caveat for label, done in replays.items() for caveat in about_result(label, done)]
    for remark in afterthoughts:
        tell(f"Note: {remark}")
    notes = inputs.remarks + afterthoughts
    print(_as_json(replays, after, notes) if as_json else _as_text(inputs, replays, after), flush=True)

    if timeline:
        write_timeline(timeline, replays, reasons)
    if report:
        from trimtab.tools.simulate.pages import write_report  # matplotlib is slow to load

        write_report(report, inputs, replays, after, notes)


def _replay_all(inputs: ReplayInputs, keep: Callable[[str, Decision, bool], bool]) -> dict[str, Replay]:
    replays, count = {}, len(inputs.subjects)
    with progress("Replaying") as advance:
        for subject in inputs.subjects:
            try:
                done = replay(
                    subject.spec,
                    inputs.trace,
                    inputs.workload,
                    lambda share: advance(share / count),
                    partial(keep, subject.label),
                )
            except SimulationError as error:
                raise SimulationError(f"{subject.label}: {error}") from None
            replays[subject.label] = done
    return replays


def _as_text(inputs: ReplayInputs, replays: Mapping[str, Replay], after: float) -> str:
    lines = words.setting(inputs.trace, inputs.workload)
    if after > inputs.trace.start:
        lines.append(f"Scored from {words.clock(after)} UTC.")
    rows = [(label, *words.score_cells(done.score(after))) for label, done in replays.items()]
    return "\n".join([*lines, "", table([("Autoscaler", *words.SCORE_HEADINGS), *rows])])


def _as_json(replays: Mapping[str, Replay], after: float, notes: list[str]) -> str:
    keys = ("replicaHours", "unservedShare", "secondsShort", "changes")
    results = [{"name": label} | dict(zip(keys, done.score(after), strict=True)) for label, done in replays.items()]
    return json.dumps({"results": results, "notes": notes}, indent=2)


def write_timeline(path: Path, replays: Mapping[str, Replay], reasons: Mapping[str, Mapping[float, str]]) -> None:
    """`reasons` has, for each replay, the summaries of its decisions of note by their time."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for label, done in replays.items():
            writer.writerows(_rows(_as_cell_text(label), done, reasons[label]))


def _rows(label: str, done: Replay, reasons: Mapping[float, str]) -> Iterator[list[str]]:
    timeline, times = done.timeline, decision_times(done.spec, done.trace, done.workload)
    figures = np.column_stack([timeline.load, timeline.replicas, timeline.ready, timeline.capacity, timeline.shortfall])
    stretch, cells = -1, []
    for time, index in zip(map(float, times), np.searchsorted(timeline.edges, times, side="right") - 1, strict=True):
        if index != stretch:
            stretch, cells = index, [f"{figure:.12g}" for figure in figures[index].tolist()]
        stamp = datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
        yield [stamp, *cells, label, _as_cell_text(reasons.get(time, ""))]


def _as_cell_text(text: str) -> str:
    """On one line, and never a formula to a spreadsheet."""
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
