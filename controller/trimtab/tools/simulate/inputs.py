"""The options that `simulate` and `tune` share, turned into specs, a trace and a workload."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.behavior import DEFAULT_DOWN
from trimtab.api.kinds.prometheus import PrometheusMetric
from trimtab.api.metrics import PER_POD_TYPES, FormulaMetric, ResourceMetric
from trimtab.api.quantity import to_float
from trimtab.manifests.hpa import NamedSpec, is_hpa, read_autoscalers
from trimtab.manifests.manifest import ManifestError
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.csv_input.cells import CsvOptions
from trimtab.tools.simulate.csv_input.reader import read_csv
from trimtab.tools.simulate.csv_input.times import zone_named
from trimtab.tools.simulate.replay import Replay, period_of
from trimtab.tools.simulate.trace import Trace
from trimtab.tools.simulate.words import amount, duration
from trimtab.tools.simulate.workload import (
    Sampler,
    Sampling,
    Workload,
    check_replayable,
    is_latency,
    queueing_of,
    replayed_metric,
    sampler_for,
    saturates,
    target_load,
)

MOST_SPECS = 32
USUAL_STARTUP = 60.0


@dataclass(frozen=True)
class ReplayedSpec:
    label: str
    given: NamedSpec
    # With only the metric that the trace records, which has this index in the given spec.
    spec: AutoscalerSpec
    metric_index: int


@dataclass(frozen=True)
class ReplayInputs:
    subjects: list[ReplayedSpec]
    trace: Trace
    # The file's name or the query.
    origin: str
    workload: Workload
    remarks: list[str]


@dataclass(frozen=True)
class ReplayOptions:
    files: Sequence[str]
    # None where the user gave none.
    capacity: float | None
    startup: float | None
    request: float | None
    initial_replicas: int | None
    metric: int | None
    sync_period: int | None
    trace: Path | None
    column: str | None
    time_column: str | None
    time_zone: str | None
    date_order: str | None
    decimal: str | None
    encoding: str
    prometheus: str | None
    query: str | None
    last: float
    until: datetime | None
    step: float
    header: Sequence[str]
    warmup: float | None
    warmup_for: float | None
    sample_window: float | None
    cpu_from: Sampler
    no_cpu_limit: bool
    idle_latency: float | None = None


def load(options: ReplayOptions, outputs: Sequence[Path | None]) -> ReplayInputs:
    if options.capacity is None:
        raise SimulationError("pass --capacity: the load that one ready pod can serve, in the trace's unit")
    if (options.trace is None) == (options.prometheus is None):
        raise SimulationError("name the load with either --trace FILE or --prometheus URL")
    subjects = read_subjects(options.files, options.metric, options.sync_period, options.idle_latency)
    sources = [Path(subject.given.manifest.source) for subject in subjects]
    check_options(options, outputs, sources)
    remarks: list[str] = []
    trace, origin = from_file(options, remarks) if options.trace else _from_prometheus(options, subjects, remarks)
    return assembled(options, subjects, trace, origin, remarks)


def check_options(options: ReplayOptions, outputs: Sequence[Path | None], sources: Sequence[Path] = ()) -> None:
    if options.time_zone:
        zone_named(options.time_zone)
    _check_outputs([path for path in outputs if path], [*sources, *filter(None, [options.trace])])


def from_file(options: ReplayOptions, remarks: list[str]) -> tuple[Trace, str]:
    assert options.trace
    csv = CsvOptions(
        options.column, options.time_column, options.time_zone, options.date_order, options.decimal, options.encoding
    )
    return read_csv(options.trace, csv, remarks), options.trace.name


def assembled(
    options: ReplayOptions, subjects: list[ReplayedSpec], trace: Trace, origin: str, remarks: list[str]
) -> ReplayInputs:
    assert options.capacity
    workload = Workload(
        options.capacity,
        USUAL_STARTUP if options.startup is None else options.startup,
        options.request,
        options.initial_replicas,
        options.warmup or 0.0,
        options.idle_latency,
        Sampling(options.sample_window, options.cpu_from),
        throttled=not options.no_cpu_limit,
        queueing=next(filter(None, (queueing_of(each.spec) for each in subjects)), None),
        warmup_after_ready=options.warmup_for or 0.0,
    )
    remarks += [*about_trace(trace), *about_specs(subjects, workload)]
    return ReplayInputs(subjects, trace, origin, workload, remarks)


def read_subjects(
    paths: Sequence[str], metric_number: int | None, period: int | None, idle_latency: float | None
) -> list[ReplayedSpec]:
    found = []
    for path in paths:
        try:
            in_file = read_autoscalers([path])
        except ManifestError as error:
            raise SimulationError(str(error)) from None
        if not in_file:
            raise SimulationError(f"{path}: no Autoscaler or HPA is there; for a ScaledObject, run trimtab convert")
        found += in_file
    if len(found) > MOST_SPECS:
        raise SimulationError(f"{len(found):,} specs are given, and at most {MOST_SPECS} can be compared")
    return [replayed(*pair, metric_number, period, idle_latency) for pair in zip(_labels(found), found, strict=True)]


def _labels(found: Sequence[NamedSpec]) -> list[str]:
    """The first way of naming them that tells all apart."""
    names = [each.name for each in found]
    for labels in (names, [Path(each.manifest.source).name for each in found]):
        if max(Counter(labels).values()) == 1:
            return labels
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


def replayed(
    label: str, given: NamedSpec, metric_number: int | None, period: int | None, idle_latency: float | None
) -> ReplayedSpec:
    fields, metrics = given.spec.to_json(), given.spec.metrics or ()
    numbered = [index for index in _without_cron(fields) if metrics[index].block.target]
    index = numbered[0] if numbered else 0
    try:
        if metric_number and len(numbered) > 1:
            if metric_number > len(numbered):
                raise SimulationError(f"--metric is {metric_number}, and the spec has {len(numbered)} metrics")
            index = numbered[metric_number - 1]
            inputs = block.names if isinstance(block := metrics[index].block, FormulaMetric) else ()
            fields["metrics"] = [each.to_json() for each in metrics if each is metrics[index] or each.name in inputs]
        if period:
            fields["syncPeriodSeconds"] = period
        spec = _checked(fields)
        check_replayable(spec, idle_latency)
    except SimulationError as error:
        raise SimulationError(f"{given.manifest.place()}: {given.manifest.title}: {error}") from None
    return ReplayedSpec(label, given, spec, index)


def _without_cron(fields: dict[str, Any]) -> list[int]:
    """A trace has no values for a Cron metric, so each window becomes a floor. Returns the other metrics' places."""
    kept = {}
    for index, metric in enumerate(fields.get("metrics", [])):
        if "averageValue" not in metric.get("cron", {}).get("target", {}):
            kept[index] = metric
            continue
        for number, window in enumerate(metric["cron"]["windows"]):
            floor = math.ceil(window.pop("value") / to_float(metric["cron"]["target"]["averageValue"]))
            fields.setdefault("schedules", []).append(window | {"name": f"cron-{index}-{number}", "minReplicas": floor})
    fields["metrics"] = list(kept.values())
    if all(metric["type"] in PER_POD_TYPES for metric in kept.values()) and (idle := fields.pop("idle", None)):
        down = fields.setdefault("behavior", {}).setdefault("scaleDown", {})
        down["stabilizationWindowSeconds"] = idle.get("afterSeconds", DEFAULT_DOWN.window)
    return list(kept)


def _checked(fields: dict[str, object]) -> AutoscalerSpec:
    try:
        return AutoscalerSpec.model_validate(fields)
    except ValueError:
        raise SimulationError("minReplicas is 0, and the metric named by --metric cannot wake the workload") from None


def about_trace(trace: Trace) -> Iterator[str]:
    if len(trace.values) >= 100 and np.mean(np.diff(trace.values) > 0) > 0.95:
        yield "the values hardly ever stop rising; if they are a counter's, export its rate instead"
    if len(gaps := trace.gaps()):
        yield (
            f"the last value is held through gaps in the trace: {len(gaps):,}, "
            f"the longest with {duration(gaps.max())} between samples"
        )


def about_specs(subjects: Sequence[ReplayedSpec], workload: Workload) -> Iterator[str]:
    if workload.queueing:
        yield (
            "for startWithinSeconds, the trace is taken as the jobs that arrive in a second, and --capacity as those"
            f" that a pod finishes; a job is unserved if it waits more than {duration(workload.queueing.start_within)}"
        )
    for subject in subjects:
        yield from (f"{subject.label}: {caveat}" for caveat in _about_spec(subject, workload))
    blocks = [replayed_metric(subject.spec) for subject in subjects]
    with_units = sorted({block.label for block in blocks if block and block.goal.form == "AverageValue"})
    if len(with_units) > 1:
        yield f"the one trace stands for different metrics, which must share its unit: {'; '.join(with_units)}"


def about_result(label: str, done: Replay) -> Iterator[str]:
    most = done.spec.max_replicas
    if done.trace.values.min() > most * done.workload.capacity:
        yield f"{label}: the load is never within reach of {most} pods; check that --capacity has the trace's unit"
    if saturates(replayed_metric(done.spec), done.workload) and done.score().unserved:
        yield (
            f"{label}: an overloaded pod shows no more CPU than its capacity, so a large rise is met in several steps"
            + ("" if done.workload.request else "; if pods may use more than they request, pass --request")
        )
    outlook = done.last_outlook
    if done.spec.forecast and not done.forecast_led:
        yield f"{label}: the forecast never set the count" + (f"; at the end, {outlook.grounds}" if outlook else "")


def _about_spec(subject: ReplayedSpec, workload: Workload) -> Iterator[str]:
    spec, block = subject.spec, replayed_metric(subject.spec)
    if is_hpa(subject.given.manifest):
        yield f"the HPA's spec is replayed as Trimtab would run it, with a decision every {period_of(spec)} s"
    if spec.mode != "Active":
        yield f"its mode is {spec.mode}, and it is replayed as if Active"
    elif spec.pinned_replicas is not None:
        yield f"pinnedReplicas holds it at {spec.pinned_replicas}, whatever the load"
    if workload.initial_replicas == 0 and spec.min_replicas > 0:
        yield "a target that starts at 0 replicas stays there, unless minReplicas is 0"
    if any(metric.type == "Cron" for metric in subject.given.spec.effective_metrics):
        yield "each window of a Cron metric is replayed as a schedule's floor, which applies at once"
    if block is None:
        return
    if sum(metric.type != "Cron" for metric in subject.given.spec.effective_metrics) > 1:
        yield f"only {block.label} is replayed; the other metrics could add replicas"
    if isinstance(block, ResourceMetric) and block.name == "memory":
        yield "memory is replayed as a total that spreads over the pods, which few programs' memory does"
    if workload.sampling.window is None and (sampler := sampler_for(block, workload.sampling)):
        yield f"CPU samples are taken to cover {duration(sampler.window)}; if yours do not, pass --sample-window"
    if is_latency(block):
        yield "latency is replayed as that of a single queue, which rises steeply as the pods near their capacity"
    target = target_load(block, workload)
    against = f"its target is {amount(target)} per pod, and a pod serves {amount(workload.capacity)}"
    if saturates(block, workload) and target * (1 + spec.up.tolerance) >= workload.capacity:
        yield (
            f"{against}, so even a pod at its limit is within tolerance and CPU never adds replicas; "
            "if pods may use more than they request, pass --request"
        )
    elif target > workload.capacity:
        yield f"{against}, so pods are overloaded even on target; check the unit of --capacity"
    elif target < workload.capacity / 50:
        yield f"{against}, so pods are nearly idle on target; check the unit of --capacity"


def _from_prometheus(options: ReplayOptions, subjects: Sequence[ReplayedSpec], remarks: list[str]) -> tuple[Trace, str]:
    from trimtab.tools.simulate.prometheus_trace import query_trace, server_at  # aiohttp is slow to load

    assert options.prometheus is not None
    blocks = [block for each in subjects if isinstance(block := replayed_metric(each.spec), PrometheusMetric)]
    queries = {options.query} if options.query else {block.query for block in blocks}
    if len(queries) != 1:
        raise SimulationError("the specs do not name one Prometheus query; pass --query with one for the total load")
    (query,) = queries
    empty_is_zero = {block.when_empty for block in blocks if block.query == query} == {"Zero"}
    server = partial(server_at, options.prometheus, options.header)
    trace = query_trace(server, query, times_asked(options), empty_is_zero=empty_is_zero)
    remarks += about_length(trace, options)
    return trace, query


def times_asked(options: ReplayOptions) -> range:
    step = max(round(options.step), 1)
    end = int(time.time()) // step * step
    if until := options.until:
        zone = zone_named(options.time_zone) if options.time_zone else UTC
        end = int(until.replace(tzinfo=until.tzinfo or zone).timestamp())
    return range(end - round(options.last), end, step)


def about_length(trace: Trace, options: ReplayOptions, what: str = "the query") -> Iterator[str]:
    if trace.end - trace.start < options.last - 2 * trace.step:
        yield f"{what} has values for {duration(trace.end - trace.start)} of the {duration(options.last)}"


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Before the work, so that none is lost to a slip."""
    for index, path in enumerate(outputs):
        if any(_is_same_file(path, other) for other in inputs):
            raise SimulationError(f"{path} is an input, and would be overwritten; name another file")
        if any(_is_same_file(path, other) for other in outputs[:index]):
            raise SimulationError(f"{path} is named for two outputs; give each a file of its own")
        if not path.parent.is_dir():
            raise SimulationError(f"{path} cannot be written: there is no folder {path.parent}")


def _is_same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
