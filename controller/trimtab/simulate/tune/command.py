"""What `trimtab tune` does."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import click

from trimtab.api import API_VERSION
from trimtab.manifests.output import to_yaml
from trimtab.simulate import SimulationError
from trimtab.simulate.course import Score
from trimtab.simulate.inputs import Inputs, Options, load
from trimtab.simulate.output import words
from trimtab.simulate.output.terminal import progress, table, tell
from trimtab.simulate.replay import decision_times
from trimtab.simulate.subjects import Subject
from trimtab.simulate.tune.limits import Limits
from trimtab.simulate.tune.runner import Scores, runner
from trimtab.simulate.tune.search import Search, Tuning
from trimtab.simulate.tune.settings import Space, as_written
from trimtab.simulate.tune.text_plot import text_plot
from trimtab.simulate.tune.verdict import verdict

_MOST_JOBS = 8
_FEWEST_DECISIONS_FOR_A_POOL = 5000
_STALE_ANNOTATIONS = ("kubectl.kubernetes.io/last-applied-configuration", "autoscaling.alpha.kubernetes.io/")


class Goal(NamedTuple):
    unserved: float
    # Time short, as a share of the trace or in seconds over all of it.
    share_short: float = math.inf
    seconds_short: float = math.inf

    def limits(self, part: float, of_seconds: float) -> Limits:
        """For a share of the trace."""
        return Limits(self.unserved, round(part * min(self.share_short * of_seconds, self.seconds_short), 6))


def run(options: Options, goal: Goal, holdout: float, jobs: int | None, report: Path | None) -> bool:
    """Whether a spec meets the limits on the fitted part, and so is printed."""
    inputs = load(options, [report])
    if len(inputs.subjects) > 1:
        names = ", ".join(subject.label for subject in inputs.subjects)
        raise SimulationError(f"tune takes one Autoscaler or HPA, and these are given: {names}")
    subject, trace = inputs.subjects[0], inputs.trace
    space = Space(subject.spec, inputs.workload, options.time_zone)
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

    sentences = list(verdict(tuning, inputs, split, limits, held_out_limits))
    manifest = to_yaml(_manifest(subject, space, tuning, options.sync_period)) if tuning.found else ""
    _tell_result(inputs, tuning, goal.unserved, sentences)
    click.echo(manifest.encode(), nl=False)  # UTF-8, as kubectl reads it, whatever the locale
    if report:
        _write_report(report, inputs, tuning, goal.unserved, sentences, manifest)
    return tuning.found


def _manifest(subject: Subject, space: Space, tuning: Tuning, period: int | None) -> dict[str, Any]:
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


def _scores_of(tuning: Tuning, limit: float, *, forecast: bool) -> list[Score]:
    """Leaves out the trials far above the limit, which would flatten the chart."""
    worst = max(5 * limit, tuning.given.fitted.unserved, 2 * tuning.tuned.fitted.unserved) or 1.0
    scores = [trial.score for trial in tuning.trials if trial.settings.family.forecast == forecast]
    return [score for score in scores if score.unserved <= worst]


def _tell_result(inputs: Inputs, tuning: Tuning, limit: float, sentences: list[str]) -> None:
    named = _named(tuning)
    points = [("f", score) for score in _scores_of(tuning, limit, forecast=True)]
    points += [(".", score) for score in _scores_of(tuning, limit, forecast=False)]
    points += [(name[0].upper(), scores.fitted) for name, scores in named.items()]
    key = "   ".join([". reacting", "f with a forecast", *(f"{name[0].upper()} {name}" for name in named), "- limit"])
    rows = [("Spec", *words.SCORE_HEADINGS), *((name, *cells) for name, cells in _rows(tuning))]
    setting = "\n".join(words.setting(inputs.trace, inputs.workload))
    tell("\n\n".join([setting, f"{text_plot(points, limit)}\n{'':12}{key}", table(rows), "\n".join(sentences)]))


def _write_report(path: Path, inputs: Inputs, tuning: Tuning, limit: float, verdict: list[str], manifest: str) -> None:
    from trimtab.simulate.output import charts, report  # matplotlib is slow to load

    pins = {name: scores.fitted for name, scores in _named(tuning).items()}
    reacting, forecasting = (_scores_of(tuning, limit, forecast=each) for each in (False, True))
    chart = charts.trade_off(reacting, forecasting, pins, limit)
    parts = {"verdict": verdict, "rows": _rows(tuning), "chart": chart, "manifest": manifest}
    report.write_page(path, "tuning.html", inputs=inputs, notes=inputs.remarks, **parts)
