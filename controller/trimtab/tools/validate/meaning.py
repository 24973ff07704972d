"""Faults that the API server lets through, such as a query that does not parse."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.util import find_spec
from itertools import permutations
from math import inf
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.autoscaler_policy import AutoscalerPolicySpec
from trimtab.api.forecast import Forecast
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.api.kinds import is_query
from trimtab.api.kinds.prometheus import PrometheusMetric
from trimtab.api.kinds.prometheus_pods import PrometheusPodsMetric
from trimtab.api.metrics import FormulaMetric
from trimtab.api.model import Model
from trimtab.api.schedule import CronWindow, Schedule
from trimtab.decide.schedules import ScheduleError, cron_window_at, window_at
from trimtab.extras import how_to_install
from trimtab.manifests.manifest import FieldPath, Manifest
from trimtab.manifests.validation import Findings
from trimtab.sources.languages.formula import check_formula
from trimtab.sources.languages.promql import promql_fault
from trimtab.sources.replies import ReadError

_Faults = Iterator[tuple[FieldPath, str]]
_WINDOWS_COMPARED = 100


def check_meaning(spec: Model, manifest: Manifest, findings: Findings, now: float, *, promql: bool) -> None:
    faults: list[tuple[FieldPath, str]] = []
    warnings: list[tuple[FieldPath, str]] = []
    schedules: dict[FieldPath, Schedule] = {}
    for path, part in _parts(spec, ("spec",)):
        if isinstance(part, Schedule):
            try:
                if window_at(part, now).until != inf:  # one that is over can do no harm
                    schedules[path] = part
            except ScheduleError as error:
                key, _, message = str(error).partition(": ")
                faults.append(((*path, key), message))
        elif isinstance(part, CronWindow):
            try:
                cron_window_at(part, now)
            except ScheduleError as error:
                key, _, message = str(error).partition(": ")
                faults.append(((*path, key), message))
        elif isinstance(part, Forecast) and part.time_zone and not _is_zone(part.time_zone):
            faults.append(((*path, "timeZone"), f"{part.time_zone!r} is not an IANA zone such as Europe/Berlin"))
        elif isinstance(part, PrometheusMetric | PrometheusPodsMetric):
            if promql and (fault := promql_fault(part.query)):
                faults.append(((*path, "query"), fault))
        elif isinstance(part, FormulaMetric):
            if find_spec("cel"):
                faults += _formula_faults(part, getattr(spec, "metrics", ()), (*path, "expression"))
            else:
                warnings.append((path, f"not checked without the extra formula; {how_to_install('formula')}"))
    if isinstance(spec, AutoscalerSpec | JobScalerSpec):
        faults += _crossed_bounds(spec, schedules)
    if isinstance(spec, AutoscalerPolicySpec):
        faults += _floors_above_the_policys_cap(spec, schedules)
    if isinstance(spec, JobScalerSpec):
        faults += _unknown_work_in_hand(spec)
    warnings += _crossed_schedules(schedules, now)
    findings.faults += [manifest.say(*fault) for fault in faults]
    findings.warnings += [manifest.say(*warning) for warning in warnings]


def _parts(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Model]]:
    """Every model within a value, with its path in the manifest."""
    if isinstance(value, Model):
        yield path, value
        for name, field in type(value).model_fields.items():
            yield from _parts(getattr(value, name), (*path, field.alias or name))
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _parts(item, (*path, index))


def _is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True


def _formula_faults(formula: FormulaMetric, metrics: Sequence[Any], path: FieldPath) -> _Faults:
    try:
        check_formula(formula.fed_by({metric.name: metric for metric in metrics if metric.name}))
    except ReadError as error:
        yield path, str(error)


def _unknown_work_in_hand(spec: JobScalerSpec) -> _Faults:
    if not (spec.work_in_hand or spec.strategy) and any(is_query(metric.type) for metric in spec.effective_metrics):
        message = "is required with a query: Included if it counts the items that Jobs are working on, or Excluded"
        yield ("spec", "workInHand"), message


def _crossed_bounds(spec: AutoscalerSpec | JobScalerSpec, schedules: dict[FieldPath, Schedule]) -> _Faults:
    for path, schedule in schedules.items():
        floor, cap = schedule.min_replicas, schedule.max_replicas
        if cap is None and floor is not None and floor > spec.max_replicas:
            problem = f"{floor} is above spec.maxReplicas, {spec.max_replicas}, and would never be reached"
            yield (*path, "minReplicas"), f"{problem}; give this schedule a maxReplicas too"
        if floor is None and cap is not None and cap < spec.min_replicas:
            problem = f"{cap} is below spec.minReplicas, {spec.min_replicas}, and would never be reached"
            yield (*path, "maxReplicas"), f"{problem}; give this schedule a minReplicas too"


def _floors_above_the_policys_cap(spec: AutoscalerPolicySpec, schedules: dict[FieldPath, Schedule]) -> _Faults:
    for path, schedule in schedules.items():
        if spec.max_replicas is not None and (floor := schedule.min_replicas or 0) > spec.max_replicas:
            yield (*path, "minReplicas"), f"{floor} is above spec.maxReplicas, {spec.max_replicas}, which always wins"


def _crossed_schedules(schedules: dict[FieldPath, Schedule], now: float) -> _Faults:
    """Only a warning, since a launch's floor may be meant to override a nightly cap."""
    reported = set()
    for (path, high), (_, low) in permutations(schedules.items(), 2):
        if path in reported or low.max_replicas is None or (high.min_replicas or 0) <= low.max_replicas:
            continue
        if (moment := _first_overlap(high, low, now)) is not None:
            reported.add(path)
            when = f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"
            problem = f"{high.min_replicas} is above the cap of schedule {low.name}, {low.max_replicas}"
            yield (*path, "minReplicas"), f"{problem}; both are open at {when}"


def _first_overlap(first: Schedule, second: Schedule, now: float) -> float | None:
    for _ in range(_WINDOWS_COMPARED):
        try:
            openings = [window.until for each in (first, second) if not (window := window_at(each, now)).is_open]
        except (ScheduleError, OverflowError, ValueError):  # the search has left the calendar
            return None
        if not openings:
            return now
        if (now := max(openings)) == inf:
            break
    return None
