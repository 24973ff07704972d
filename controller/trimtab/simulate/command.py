"""What `trimtab simulate` does."""

import json
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from trimtab.decide import narrate
from trimtab.decide.decision import Decision
from trimtab.simulate import SimulationError, caveats
from trimtab.simulate.inputs import Inputs, Options, load
from trimtab.simulate.output import words
from trimtab.simulate.output.terminal import progress, table, tell
from trimtab.simulate.output.timeline import write_timeline
from trimtab.simulate.replay import Replay, replay


def run(options: Options, score_after: float, timeline: Path | None, report: Path | None, as_json: bool) -> None:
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
    afterthoughts = [caveat for label, done in replays.items() for caveat in caveats.about_result(label, done)]
    for remark in afterthoughts:
        tell(f"Note: {remark}")
    notes = inputs.remarks + afterthoughts
    print(_as_json(replays, after, notes) if as_json else _as_text(inputs, replays, after), flush=True)

    if timeline:
        write_timeline(timeline, replays, reasons)
    if report:
        from trimtab.simulate.output.report import write_report  # matplotlib is slow to load

        write_report(report, inputs, replays, after, notes)


def _replay_all(inputs: Inputs, keep: Callable[[str, Decision, bool], bool]) -> dict[str, Replay]:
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


def _as_text(inputs: Inputs, replays: Mapping[str, Replay], after: float) -> str:
    lines = words.setting(inputs.trace, inputs.workload)
    if after > inputs.trace.start:
        lines.append(f"Scored from {words.clock(after)} UTC.")
    rows = [(label, *words.score_cells(done.score(after))) for label, done in replays.items()]
    return "\n".join([*lines, "", table([("Autoscaler", *words.SCORE_HEADINGS), *rows])])


def _as_json(replays: Mapping[str, Replay], after: float, notes: list[str]) -> str:
    keys = ("replicaHours", "unservedShare", "secondsShort", "changes")
    results = [{"name": label} | dict(zip(keys, done.score(after), strict=True)) for label, done in replays.items()]
    return json.dumps({"results": results, "notes": notes}, indent=2)
