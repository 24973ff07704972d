"""The options that `simulate` and `tune` share, turned into specs, a trace and a workload."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trimtab.simulate import SimulationError, caveats
from trimtab.simulate.csv_input.cells import CsvOptions
from trimtab.simulate.csv_input.reader import read_csv
from trimtab.simulate.csv_input.times import zone_named
from trimtab.simulate.meter import replayed_metric
from trimtab.simulate.output.words import duration
from trimtab.simulate.subjects import Subject, read_subjects
from trimtab.simulate.trace import Trace
from trimtab.simulate.workload import Sampler, Sampling, Workload
from trimtab.sources.kinds.prometheus import PrometheusMetric


@dataclass(frozen=True)
class Inputs:
    subjects: list[Subject]
    trace: Trace
    # The file's name or the query.
    origin: str
    workload: Workload
    remarks: list[str]


@dataclass(frozen=True)
class Options:
    files: Sequence[str]
    capacity: float
    startup: float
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
    sample_window: float | None
    cpu_from: Sampler
    no_cpu_limit: bool
    idle_latency: float | None = None


def load(options: Options, outputs: Sequence[Path | None]) -> Inputs:
    if (options.trace is None) == (options.prometheus is None):
        raise SimulationError("name the load with either --trace FILE or --prometheus URL")
    if options.time_zone:
        zone_named(options.time_zone)
    subjects = read_subjects(options.files, options.metric, options.sync_period, options.idle_latency)
    sources = [Path(subject.given.manifest.source) for subject in subjects]
    _check_outputs([path for path in outputs if path], [*sources, *filter(None, [options.trace])])

    remarks: list[str] = []
    if options.trace:
        csv = CsvOptions(
            options.column,
            options.time_column,
            options.time_zone,
            options.date_order,
            options.decimal,
            options.encoding,
        )
        trace, origin = read_csv(options.trace, csv, remarks), options.trace.name
    else:
        trace, origin = _from_prometheus(options, subjects, remarks)
    workload = Workload(
        options.capacity,
        options.startup,
        options.request,
        options.initial_replicas,
        options.warmup or 0.0,
        options.idle_latency,
        Sampling(options.sample_window, options.cpu_from),
        throttled=not options.no_cpu_limit,
    )
    remarks += [*caveats.about_trace(trace), *caveats.about_specs(subjects, workload)]
    return Inputs(subjects, trace, origin, workload, remarks)


def _from_prometheus(options: Options, subjects: Sequence[Subject], remarks: list[str]) -> tuple[Trace, str]:
    from trimtab.simulate.prometheus_trace import RangeQuery, query_trace  # aiohttp is slow to load

    assert options.prometheus is not None
    blocks = [block for each in subjects if isinstance(block := replayed_metric(each.spec), PrometheusMetric)]
    queries = {options.query} if options.query else {block.query for block in blocks}
    if len(queries) != 1:
        raise SimulationError("the specs do not name one Prometheus query; pass --query with one for the total load")
    (query,) = queries
    empty_is_zero = {block.when_empty for block in blocks if block.query == query} == {"Zero"}

    step = max(round(options.step), 1)
    end = int(time.time()) // step * step
    if until := options.until:
        zone = zone_named(options.time_zone) if options.time_zone else UTC
        end = int(until.replace(tzinfo=until.tzinfo or zone).timestamp())
    start = end - round(options.last)
    trace = query_trace(RangeQuery(options.prometheus, query, start, end - 1, step, empty_is_zero, options.header))
    if trace.end - trace.start < options.last - 2 * step:
        remarks.append(f"the query has values for {duration(trace.end - trace.start)} of the {duration(options.last)}")
    return trace, query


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
