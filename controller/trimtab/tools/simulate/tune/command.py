"""What `trimtab tune` does: for a file, for a running workload, or to rank many."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from trimtab.api import API_VERSION
from trimtab.manifests.documents import to_yaml
from trimtab.manifests.hpa import is_hpa
from trimtab.tools.kubectl import Kubectl
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.inputs import ReplayOptions, check_options, load
from trimtab.tools.simulate.replay import decision_times
from trimtab.tools.simulate.trace import ReplayScore
from trimtab.tools.simulate.tune.findings import Prospect, SearchReport, ranking
from trimtab.tools.simulate.tune.patch import patch_command
from trimtab.tools.simulate.tune.search import SURVEY_PERIOD, Bar, Course, Limits, Search, mapper
from trimtab.tools.simulate.tune.space import Margins, SearchSpace, as_written
from trimtab.tools.simulate.tune.subject import TunedObject
from trimtab.tools.simulate.words import progress, tell

USUAL_UNSERVED = 0.001
_MOST_JOBS = 8
_FEWEST_DECISIONS_FOR_A_POOL = 50_000
_STALE_ANNOTATIONS = ("kubectl.kubernetes.io/last-applied-configuration", "autoscaling.alpha.kubernetes.io/")


class TuningGoal(NamedTuple):
    unserved: float | None = None
    # Time short, as a share of the trace or in seconds over all of it.
    share_short: float = math.inf
    seconds_short: float = math.inf

    def limits(self, part: float, subject: TunedObject, given: ReplayScore) -> Limits:
        """For a share of the trace, in which the given spec has that score."""
        trace, unserved = subject.inputs.trace, self.unserved
        if unserved is None:
            # Load above a guess of the capacity may well have been served, so it is enough to do no worse.
            unserved = max(USUAL_UNSERVED, given.unserved if subject.guesses_capacity else 0)
        seconds = min(self.share_short * (trace.end - trace.start), self.seconds_short)
        return Limits(unserved, round(part * seconds, 6))


@dataclass(frozen=True)
class TuningOptions:
    replay: ReplayOptions
    goal: TuningGoal
    margins: Margins
    holdout: float
    jobs: int | None
    report: Path | None


def tune_file(options: TuningOptions) -> bool:
    """Whether a spec meets the limits on the fitted part, and so is printed."""
    given, inputs = options.replay, load(options.replay, [options.report])
    if len(inputs.subjects) > 1:
        names = ", ".join(subject.label for subject in inputs.subjects)
        raise SimulationError(f"tune takes one Autoscaler or HPA, and these are given: {names}")
    subject = TunedObject(inputs, inputs.subjects[0].given.manifest)
    subject = subject.with_usual_warmup(has_load=given.warmup is not None, has_time=given.warmup_for is not None)
    findings, space = _tune(subject, options)
    best, found, patch = findings.tuning.best, findings.tuning.found, ""
    manifest = to_yaml(_autoscaler(findings, space)) if found else ""
    click.echo(manifest.encode(), nl=False)  # UTF-8, as kubectl reads it, whatever the locale
    if found and best and is_hpa(subject.manifest) and best.family.forecast:
        tell("\nAn HPA has no forecast, so there is no patch for it. Apply the Autoscaler in its place.")
    elif found and best:
        patch = patch_command(subject, space, best, Kubectl())
        tell(f"\nTo change it in the cluster:\n{patch}")
    if options.report:
        findings.write_report(options.report, manifest, patch)
    return found


def tune_running(kubectl: Kubectl, kind: str | None, name: str, options: TuningOptions) -> bool:
    from trimtab.tools.simulate.tune.running import find_scalers, in_charge, inspect  # slow to load

    check_options(options.replay, [options.report])
    found, unread = find_scalers(kubectl, kind, name)
    if not found:
        where = f"namespace {kubectl.namespace}" if kubectl.namespace else "the context's namespace; name one with -n"
        missing = f"there is no {kind or 'Autoscaler, ScaledObject or HPA'} {name} in {where}"
        raise SimulationError("\n".join(unread or [missing]))
    manifest, *others = in_charge(found)
    if others:
        kinds = " or ".join(f"{each.kind.lower()}/{name}" for each in found)
        raise SimulationError(f"several objects have that name; write {kinds}")
    try:
        subject = inspect(kubectl, manifest, options.replay)
        findings, space = _tune(subject, options)
    except SimulationError as error:
        raise SimulationError(f"{manifest.title}: {error}") from None
    tuning, patch = findings.tuning, ""
    if tuning.found and tuning.best:
        patch = patch_command(subject, space, tuning.best, kubectl)
        tell("\nTo apply it:")
        click.echo(patch)
    if options.report:
        findings.write_report(options.report, "", patch)
    return tuning.found


def rank(kubectl: Kubectl, selector: str | None, options: TuningOptions) -> bool:
    """Whether any workload could be estimated, or there is none."""
    from trimtab.tools.simulate.tune.running import find_scalers, in_charge, inspect  # slow to load

    check_options(options.replay, [])
    found, left_out = find_scalers(kubectl, selector=selector)
    subjects, prospects, scalers = [], [], in_charge(found)
    with mapper(_jobs(options, is_small=len(scalers) < 3)) as run, progress("Ranking") as advance:
        for manifest in scalers:
            try:
                subjects.append(inspect(kubectl, manifest, options.replay))
            except SimulationError as error:
                left_out.append(f"{manifest.title}: {error}")
            advance(0.2 / len(scalers))
        for subject, result in zip(subjects, run(partial(_estimate, options), subjects), strict=True):
            if isinstance(result, Prospect):
                prospects.append(result)
            else:
                left_out.append(f"{subject.manifest.title}: {result}")
            advance(0.8 / len(subjects))
    if prospects:
        click.echo(ranking(prospects))
    _tell_about_ranking(kubectl, prospects, left_out)
    return bool(prospects) or not left_out


def _tell_about_ranking(kubectl: Kubectl, prospects: Sequence[Prospect], left_out: Sequence[str]) -> None:
    for each in left_out:
        tell(f"Left out: {each}")
    if prospects:
        tell("\nThese are estimates. For a checked result, with a forecast and a patch: trimtab tune NAME -n NAMESPACE")
    elif not left_out:
        where = "" if kubectl.all_namespaces else " in the namespace; -A looks in all"
        tell(f"Found no Autoscaler, ScaledObject or HPA{where}.")


def _tune(subject: TunedObject, options: TuningOptions) -> tuple[SearchReport, SearchSpace]:
    """Tells the findings too."""
    trace, spec = subject.inputs.trace, subject.replayed.spec
    space, course = _prepare(subject, options, trace.end - options.holdout * (trace.end - trace.start))
    is_small = len(decision_times(spec, trace)) < _FEWEST_DECISIONS_FOR_A_POOL
    with mapper(_jobs(options, is_small=is_small)) as run, progress("Tuning") as advance:
        first = 0.3 if spec.forecast else 0.08
        given = course.attempt(spec.to_json(), Bar(), lambda share: advance(first * share), to_the_end=True)
        limits = options.goal.limits(1 - options.holdout, subject, given.scores.fitted)
        search = Search(subject.base, space, course, limits, run, lambda share: advance((1 - first) * share))
        tuning = search.tune(given)
    held_out_limits = options.goal.limits(options.holdout, subject, given.scores.held_out)
    findings = SearchReport(subject, space, tuning, course.split, held_out_limits, options.replay.sync_period)
    tell(findings.text())
    return findings, space


def _estimate(options: TuningOptions, subject: TunedObject) -> Prospect | str:
    """Or why there is none."""
    try:
        space, course = _prepare(subject, options, subject.inputs.trace.end)
        spec = subject.replayed.spec
        coarse = {"syncPeriodSeconds": max(spec.sync_period_seconds or 0, SURVEY_PERIOD)}
        given = course.attempt(spec.to_json() | coarse, Bar(), to_the_end=False).fitted
        assert given
        limits = options.goal.limits(1, subject, given)
        best = Search(
            subject.base.model_copy(update={"sync_period_seconds": coarse["syncPeriodSeconds"]}), space, course, limits
        ).estimate()
    except SimulationError as error:
        return str(error)
    is_better = not space.holds_given or limits.rank(best.score) < limits.rank(given)
    tuned, hours = best.score if is_better else given, (course.split - course.trace.start) / 3600
    return Prospect(subject.manifest, given, tuned, hours, subject.cores, limits.met_by(tuned))


def _prepare(subject: TunedObject, options: TuningOptions, split: float) -> tuple[SearchSpace, Course]:
    inputs, zone = subject.inputs, options.replay.time_zone
    space = SearchSpace(subject.base, inputs.workload, options.margins, zone, may_forecast=subject.may_forecast)
    if not inputs.trace.until(split).values.any():
        raise SimulationError("the part of the trace to fit on has no load; use a longer trace or a smaller --holdout")
    return space, Course(inputs.trace, inputs.workload, split)


def _jobs(options: TuningOptions, *, is_small: bool) -> int:
    return options.jobs or (1 if is_small else min(os.cpu_count() or 1, _MOST_JOBS))


def _autoscaler(findings: SearchReport, space: SearchSpace) -> dict[str, Any]:
    replayed, best = findings.subject.replayed, findings.tuning.best
    given = replayed.given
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
        "spec": space.applied(best, given.spec, replayed.metric_index) if best else as_written(given.spec),
    }
