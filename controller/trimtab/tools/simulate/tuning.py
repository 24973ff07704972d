"""What `trimtab tune` does."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from trimtab.api import API_VERSION
from trimtab.manifests.documents import to_yaml
from trimtab.tools.simulate import SimulationError, words
from trimtab.tools.simulate.inputs import ReplayedSpec, ReplayInputs, ReplayOptions, load
from trimtab.tools.simulate.replay import decision_times
from trimtab.tools.simulate.search import Candidate, Limits, Scores, Search, SearchSpace, Tuning, as_written, runner
from trimtab.tools.simulate.trace import ReplayScore
from trimtab.tools.simulate.words import amount, clock, duration, percent, progress, table, tell

_WIDTH, _HEIGHT = 64, 12
_MOST_JOBS = 8
_FEWEST_DECISIONS_FOR_A_POOL = 5000
_STALE_ANNOTATIONS = ("kubectl.kubernetes.io/last-applied-configuration", "autoscaling.alpha.kubernetes.io/")


class TuningGoal(NamedTuple):
    unserved: float
    # Time short, as a share of the trace or in seconds over all of it.
    share_short: float = math.inf
    seconds_short: float = math.inf

    def limits(self, part: float, of_seconds: float) -> Limits:
        """For a share of the trace."""
        return Limits(self.unserved, round(part * min(self.share_short * of_seconds, self.seconds_short), 6))


def run(options: ReplayOptions, goal: TuningGoal, holdout: float, jobs: int | None, report: Path | None) -> bool:
    """Whether a spec meets the limits on the fitted part, and so is printed."""
    inputs = load(options, [report])
    if len(inputs.subjects) > 1:
        names = ", ".join(subject.label for subject in inputs.subjects)
        raise SimulationError(f"tune takes one Autoscaler or HPA, and these are given: {names}")
    if inputs.workload.queueing:
        raise SimulationError("with startWithinSeconds there is no target to tune; compare specs with trimtab simulate")
    subject, trace = inputs.subjects[0], inputs.trace
    space = SearchSpace(subject.spec, inputs.workload, options.time_zone)
    split = trace.end - holdout * (trace.end - trace.start)
    if not trace.until(split).values.any():
        raise SimulationError("the part of the trace to fit on has no load; use a longer trace or a smaller --holdout")
    for remark in inputs.remarks:
        tell(f"Note: {remark}")

    limits, held_out_limits = (goal.limits(part, trace.end - trace.start) for part in (1 - holdout, holdout))
    short = len(decision_times(subject.spec, trace)) < _FEWEST_DECISIONS_FOR_A_POOL
    jobs = jobs or (1 if short else min(os.cpu_count() or 1, _MOST_JOBS))
    with runner(inputs.workload, split, jobs) as run_replays, progress("Tuning") as advance:
        tuning = Search(subject.spec, space, limits, run_replays, advance).tune(trace, split)

    sentences = [saving(tuning, limits), *verdict(tuning, inputs, split, limits, held_out_limits)]
    manifest = to_yaml(_manifest(subject, space, tuning, options.sync_period)) if tuning.found else ""
    _tell_result(inputs, tuning, goal.unserved, sentences)
    click.echo(manifest.encode(), nl=False)  # UTF-8, as kubectl reads it, whatever the locale
    if report:
        _write_report(report, inputs, tuning, goal.unserved, sentences, manifest)
    return tuning.found


def text_plot(points: Sequence[tuple[str, ReplayScore]], limit: float) -> str:
    """Each point is a character and a score. Later ones cover earlier ones."""
    top = max(limit, *(score.unserved for _, score in points)) or 0.01
    cheapest, dearest = (pick(score.replica_hours for _, score in points) for pick in (min, max))

    def row_of(share: float) -> int:
        return round((1 - share / top) * _HEIGHT)

    grid = [["-" if row == row_of(limit) else " "] * _WIDTH for row in range(_HEIGHT + 1)]
    for mark, score in points:
        column = round((score.replica_hours - cheapest) / (dearest - cheapest or 1) * (_WIDTH - 1))
        grid[row_of(score.unserved)][column] = mark

    labels = {row_of(share): percent(share) for share in (0, top, limit)}
    lines = [f"{labels.get(row, ''):>10} |{''.join(cells)}".rstrip() for row, cells in enumerate(grid)]
    left, right = amount(cheapest), amount(dearest)
    axis = f"{'':>12}{left}{'replica-hours'.center(_WIDTH - len(left) - len(right))}{right}"
    return "\n".join([f"{'unserved':>10}", *lines, f"{'':>10} +{'-' * _WIDTH}", axis])


def verdict(
    tuning: Tuning, inputs: ReplayInputs, split: float, limits: Limits, held_out_limits: Limits
) -> Iterator[str]:
    trace, (fitted, held_out) = inputs.trace, tuning.tuned
    best = _in_words(tuning.best) if tuning.best else "the given spec"
    yield (
        f"Fitted on the first {duration(split - trace.start)} with {len(tuning.trials)} replays. "
        f"The {duration(trace.end - split)} from {clock(split)} UTC are held out."
    )
    if len(periods := sorted({trial.period for trial in tuning.trials})) > 1:
        yield f"Most decided every {periods[-1]} s; the finalists and the table use the spec's {periods[0]} s."

    timed = math.isfinite(limits.seconds_short)
    and_time = f" and time short within {duration(limits.seconds_short)} on the fitted part" if timed else ""
    goal, noun = f"unserved load within {percent(limits.unserved)}{and_time}", "limits" if timed else "limit"
    if not tuning.found:
        yield f"Nothing that was tried keeps {goal}."
        yield f"The closest has {_shortage(fitted)}: {best}."
        yield _cause(inputs, split, "--max-unserved" if fitted.unserved > limits.unserved else "--max-time-short")
        return

    yield f"Cheapest with {goal}: {best}."
    if held_out_limits.met_by(held_out):
        yield f"It meets the {noun} on the held-out part too, with {_shortage(held_out)}."
    else:
        over = "--max-unserved" if held_out.unserved > limits.unserved else "--max-time-short"
        yield (
            f"It misses the {noun} on the held-out part, with {_shortage(held_out)}. "
            f"Use a longer trace, or a lower {over} as a margin."
        )
    before, after = (sum(part.seconds_short for part in scores) for scores in (tuning.given, tuning.tuned))
    if after > before:
        remedy = "" if timed else " --max-time-short limits that."
        yield f"Over the whole trace, time short rises from {duration(before)} to {duration(after)}.{remedy}"
    if tuning.safer:
        settings, (safer, _) = tuning.safer
        extra = percent(round(safer.replica_hours / fitted.replica_hours - 1, 3))
        yield f"Safer, for {extra} more replica-hours: {_in_words(settings)}. Its fitted part has {_shortage(safer)}."


def saving(tuning: Tuning, limits: Limits) -> str:
    """On the held-out part, since the search has not seen it."""
    given, tuned = tuning.given.held_out, tuning.tuned.held_out
    if not (tuning.found and tuning.best):
        return "The given spec is the cheapest that was found." if tuning.found else "No spec meets the limits."
    change = tuned.replica_hours - given.replica_hours
    share = f"{percent(round(abs(change) / given.replica_hours, 3))} " if given.replica_hours else ""
    hours = f"{words.score_cells(given)[0]} to {words.score_cells(tuned)[0]}"
    why = "The given spec misses the limits. " if change > 0 and not limits.met_by(tuning.given.fitted) else ""
    return (
        f"{why}The tuned spec takes {share}{'more' if change > 0 else 'fewer'} replica-hours on the held-out part "
        f"({hours}), and unserved load goes from {percent(given.unserved)} to {percent(tuned.unserved)}."
    )


def _shortage(score: ReplayScore) -> str:
    return f"{percent(score.unserved)} unserved and {duration(score.seconds_short)} short"


def _in_words(settings: Candidate) -> str:
    family, target = settings
    return (
        f"a target of {target}{'%' if isinstance(target, int) else ' per pod'}, "
        f"windows of {family.up_window} s up and {family.down_window} s down, "
        f"and {'a' if family.forecast else 'no'} forecast"
    )


def _cause(inputs: ReplayInputs, split: float, option: str) -> str:
    most, peak = inputs.subjects[0].spec.max_replicas, float(inputs.trace.until(split).values.max())
    if peak > most * inputs.workload.capacity:
        return f"The peak of {amount(peak)} is more than maxReplicas {most} can serve: raise that, or {option}."
    return f"Try a higher minReplicas, a schedule, looser scale-up policies or caps, or a higher {option}."


def _manifest(subject: ReplayedSpec, space: SearchSpace, tuning: Tuning, period: int | None) -> dict[str, Any]:
    given = subject.given
    spec = space.applied(tuning.best, given.spec, subject.metric_index) if tuning.best else as_written(given.spec)
    annotations = given.manifest.get("metadata", "annotations") or {}
    metadata = {
        "name": given.name,
        "namespace": given.namespace,
        "labels": given.manifest.get("metadata", "labels"),
        "annotations": {key: text for key, text in annotations.items() if not key.startswith(_STALE_ANNOTATIONS)},
    }
    return {
        "apiVersion": API_VERSION,
        "kind": "Autoscaler",
        "metadata": {key: value for key, value in metadata.items() if value},
        "spec": spec | ({"syncPeriodSeconds": period} if period else {}),
    }


def _named(tuning: Tuning) -> dict[str, Scores]:
    named = {"given": tuning.given}
    if tuning.best:
        named["tuned" if tuning.found else "closest"] = tuning.tuned
    if tuning.safer:
        named["safer"] = tuning.safer.scores
    return named


def _rows(tuning: Tuning) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (f"{name}, {part} part", words.score_cells(scores[index]))
        for index, part in enumerate(("fitted", "held-out"))
        for name, scores in _named(tuning).items()
    ]


def _scores_of(tuning: Tuning, limit: float, *, forecast: bool) -> list[ReplayScore]:
    """Leaves out the trials far above the limit, which would flatten the chart."""
    worst = max(5 * limit, tuning.given.fitted.unserved, 2 * tuning.tuned.fitted.unserved) or 1.0
    scores = [trial.score for trial in tuning.trials if trial.settings.family.forecast == forecast]
    return [score for score in scores if score.unserved <= worst]


def _tell_result(inputs: ReplayInputs, tuning: Tuning, limit: float, sentences: list[str]) -> None:
    named = _named(tuning)
    points = [("f", score) for score in _scores_of(tuning, limit, forecast=True)]
    points += [(".", score) for score in _scores_of(tuning, limit, forecast=False)]
    points += [(name[0].upper(), scores.fitted) for name, scores in named.items()]
    key = "   ".join([". reacting", "f with a forecast", *(f"{name[0].upper()} {name}" for name in named), "- limit"])
    rows = [("Spec", *words.SCORE_HEADINGS), *((name, *cells) for name, cells in _rows(tuning))]
    setting = "\n".join(words.setting(inputs.trace, inputs.workload))
    tell("\n\n".join([setting, f"{text_plot(points, limit)}\n{'':12}{key}", table(rows), "\n".join(sentences)]))


def _write_report(
    path: Path, inputs: ReplayInputs, tuning: Tuning, limit: float, verdict: list[str], manifest: str
) -> None:
    from trimtab.tools.simulate import pages  # matplotlib is slow to load

    pins = {name: scores.fitted for name, scores in _named(tuning).items()}
    reacting, forecasting = (_scores_of(tuning, limit, forecast=each) for each in (False, True))
    chart = pages.trade_off(reacting, forecasting, pins, limit)
    parts = {"verdict": verdict, "rows": _rows(tuning), "chart": chart, "manifest": manifest}
    pages.write_page(path, "tuning.html", inputs=inputs, notes=inputs.remarks, **parts)
