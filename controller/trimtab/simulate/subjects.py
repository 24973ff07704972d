"""The specs that the user names, made fit for a replay."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.manifests import ManifestError, NamedSpec, read_autoscalers
from trimtab.simulate import SimulationError
from trimtab.simulate.meter import check_replayable

MOST_SPECS = 32


@dataclass(frozen=True)
class Subject:
    label: str
    given: NamedSpec
    # With only the metric that the trace records, which has this index in the given spec.
    spec: AutoscalerSpec
    metric_index: int


def read_subjects(
    paths: Sequence[str], metric_number: int | None, period: int | None, idle_latency: float | None
) -> list[Subject]:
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
    return [_subject(*pair, metric_number, period, idle_latency) for pair in zip(_labels(found), found, strict=True)]


def _labels(found: Sequence[NamedSpec]) -> list[str]:
    """The first way of naming them that tells all apart."""
    names = [each.name for each in found]
    for labels in (names, [Path(each.manifest.source).name for each in found]):
        if max(Counter(labels).values()) == 1:
            return labels
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


def _subject(
    label: str, given: NamedSpec, metric_number: int | None, period: int | None, idle_latency: float | None
) -> Subject:
    fields, index = given.spec.to_json(), 0
    metrics = fields.get("metrics", [])
    try:
        if metric_number and len(metrics) > 1:
            if metric_number > len(metrics):
                raise SimulationError(f"--metric is {metric_number}, and the spec has {len(metrics)} metrics")
            index = metric_number - 1
            fields["metrics"] = [metrics[index]]
        if period:
            fields["syncPeriodSeconds"] = period
        spec = _checked(fields)
        check_replayable(spec, idle_latency)
    except SimulationError as error:
        raise SimulationError(f"{given.manifest.place()}: {given.manifest.title}: {error}") from None
    return Subject(label, given, spec, index)


def _checked(fields: dict[str, object]) -> AutoscalerSpec:
    try:
        return AutoscalerSpec.model_validate(fields)
    except ValueError:
        raise SimulationError("minReplicas is 0, and the metric named by --metric cannot wake the workload") from None
