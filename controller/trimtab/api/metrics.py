"""`spec.metrics`: what to measure, and the value to hold it at."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr
from pydantic.alias_generators import to_camel

from trimtab.api.kinds import KINDS
from trimtab.api.label_selector import LabelSelector
from trimtab.api.metric_base import (
    AVERAGE_VALUE,
    HAS_AVERAGE,
    ONE_VALUE,
    SETTINGS,
    TYPE_NAMES_ITS_FIELD,
    FormulaInput,
    Metric,
    MetricName,
    MetricTarget,
    TargetType,
    WorkloadMetric,
)
from trimtab.api.model import Block, DnsLabel, Model, PathSegment, Rule, union_of
from trimtab.api.schedule import CronWindow

# With no quotes, square brackets or braces there is no string, list or map, and so no loop: each sign is one step.
_ARITHMETIC = r"^[-+*/()<>=!&|?:,._A-Za-z0-9 \t\r\n]+$"
# A name that is neither called nor part of a number such as 1e3.
NAME = r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()"
ApiVersion = Annotated[str, Field(max_length=317, pattern="^[^/]*(/[^/]*)?$")]


class FormulaMetric(WorkloadMetric):
    """A value that is computed from this spec's named metrics."""

    expression: Annotated[str, Field(max_length=1024, pattern=_ARITHMETIC)]
    """Arithmetic in CEL, such as max(queue, backup.orValue(0)) / 2. It fails when a metric in it fails, unless orValue
    gives that metric a default."""

    defaults_after_seconds: Annotated[int, Field(ge=0, le=7 * 24 * 3600)] | None = None
    """How long a metric must have failed before orValue gives its default. Until then the formula fails. Default: 0."""

    # By name, each a MetricSpec.
    _inputs: dict[str, Any] = PrivateAttr(default_factory=dict)

    rules = (
        Rule("target", "is required", "has(self.target)", lambda block: block.target is not None),
        TYPE_NAMES_ITS_FIELD,
        ONE_VALUE,
    )

    @property
    def names(self) -> list[str]:
        """Of the metrics in the expression, in order."""
        return [name for name in dict.fromkeys(re.findall(NAME, self.expression)) if name not in ("true", "false")]

    @property
    def inputs(self) -> Mapping[str, Any]:
        return self._inputs

    @property
    def is_per_pod(self) -> bool:
        return bool(self.inputs) and all(each.type in PER_POD_INPUT_TYPES for each in self.inputs.values())

    def fed_by(self, named: Mapping[str, Any]) -> Self:
        fed = self.model_copy()
        fed._inputs = {name: named[name] for name in self.names if name in named}
        return fed

    @property
    def label(self) -> str:
        text = " ".join(self.expression.split())
        return f"formula {text if len(text) <= 80 else text[:77] + '...'}"


class PerPodFormula(Metric):
    """How a decision sees a formula whose inputs are all per pod: as a per-pod metric."""

    expression: str
    formula: Annotated[FormulaMetric, Field(exclude=True)]

    @property
    def label(self) -> str:
        return self.formula.label


class CronMetric(WorkloadMetric):
    """A value that follows the clock. Unlike a schedule's floor it obeys behavior, and can feed a formula."""

    windows: Annotated[tuple[CronWindow, ...], Field(min_length=1, max_length=96)]
    """The value is the largest of those that are open, or else 0."""

    rules = (TYPE_NAMES_ITS_FIELD, ONE_VALUE)

    @property
    def label(self) -> str:
        return "cron"


class PodCountMetric(WorkloadMetric):
    """How many pods of this namespace have some labels. Those that have succeeded or failed do not count."""

    selector: LabelSelector
    """The pods. Leave the target's own out, or each replica asks for more."""
    count: Literal["Pods", "Nodes"] = "Pods"
    """Nodes counts the nodes that have at least one of the pods."""

    rules = (TYPE_NAMES_ITS_FIELD, ONE_VALUE)

    @property
    def label(self) -> str:
        return f"{'pods' if self.count == 'Pods' else 'nodes with pods'} {{{self.selector.text[:256]}}}"


class MetricIdentifier(Model):
    """A metric of a metrics API."""

    name: PathSegment
    """The metric's name. As with the HPA, an External metric is asked for in lower case."""
    selector: LabelSelector | None = None
    """Narrows the metric to some of its series."""

    @property
    def selector_text(self) -> str:
        return self.selector.text if self.selector else ""

    def __str__(self) -> str:
        labels = self.selector_text if len(self.selector_text) <= 256 else self.selector_text[:253] + "..."
        return f"{self.name}{{{labels}}}" if labels else self.name


class ObjectReference(Model):
    """An object in the Autoscaler's namespace."""

    api_version: ApiVersion | None = None
    """The object's API group and version. Only the group matters."""
    kind: PathSegment
    """The object's kind."""
    name: PathSegment
    """The object's name."""

    @property
    def group(self) -> str:
        return (self.api_version or "").rpartition("/")[0]

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


class ResourceMetric(Metric):
    """A resource that pods use, from metrics.k8s.io."""

    name: Annotated[str, Field(min_length=1, max_length=317)]
    """The resource: cpu or memory."""

    form_without_average = "Utilization"
    rules = (
        Rule(
            "target",
            "set exactly one of averageUtilization and averageValue",
            f"has(self.target.averageUtilization) != {HAS_AVERAGE}",
            lambda block: (block.target.average_utilization is None) != (block.target.average_value is None),
        ),
    )

    @property
    def label(self) -> str:
        return self.name


class ContainerResourceMetric(ResourceMetric):
    """A resource that one container of each pod uses, from metrics.k8s.io."""

    container: DnsLabel
    """The container or sidecar."""

    @property
    def label(self) -> str:
        return f"{self.name} of container {self.container}"


class PodsMetric(FormulaInput):
    """A value per pod, from custom.metrics.k8s.io."""

    metric: MetricIdentifier
    """The metric."""

    rules = (AVERAGE_VALUE,)

    @property
    def label(self) -> str:
        return f"pods metric {self.metric}"


class ObjectMetric(WorkloadMetric):
    """A value that describes one object, from custom.metrics.k8s.io."""

    described_object: ObjectReference
    """The object."""
    metric: MetricIdentifier
    """The metric."""

    rules = (TYPE_NAMES_ITS_FIELD,)

    def _form(self) -> TargetType:
        assert self.target
        return self.target.type

    @property
    def label(self) -> str:
        return f"metric {self.metric} of {self.described_object}"


class ExternalMetric(WorkloadMetric):
    """The sum of a metric's series, from external.metrics.k8s.io."""

    metric: MetricIdentifier
    """The metric."""

    rules = (ONE_VALUE,)

    @property
    def label(self) -> str:
        return f"external metric {self.metric}"


METRIC_BLOCKS = {
    "Resource": Block("resource", ResourceMetric),
    "ContainerResource": Block("container_resource", ContainerResourceMetric),
    "Pods": Block("pods", PodsMetric),
    "Object": Block("object", ObjectMetric),
    "External": Block("external", ExternalMetric),
    "Formula": Block("formula", FormulaMetric),
    "Cron": Block("cron", CronMetric),
    "PodCount": Block("pod_count", PodCountMetric),
    **{kind.type: Block(kind.name, kind.metric) for kind in KINDS.values()},
}
BLOCKS = {metric_type: block.attribute for metric_type, block in METRIC_BLOCKS.items()}
PER_POD_TYPES = tuple(name for name, block in METRIC_BLOCKS.items() if not issubclass(block.model, WorkloadMetric))


_INPUT_TYPES = [name for name, block in METRIC_BLOCKS.items() if issubclass(block.model, FormulaInput)]
PER_POD_INPUT_TYPES = tuple(name for name in _INPUT_TYPES if name in PER_POD_TYPES)
_MAY_LACK_TARGET = [BLOCKS[name] for name in _INPUT_TYPES if name != "Formula"]


def _target_or_name(attribute: str) -> Rule:
    field = to_camel(attribute)
    return Rule(
        f"{field}.target",
        "is required, unless the metric has a name and only feeds a formula",
        f"has(self.name) || !has(self.{field}) || has(self.{field}.target)",
        lambda metric: bool(metric.name or not (block := getattr(metric, attribute)) or block.target),
    )


@union_of(METRIC_BLOCKS)
class MetricSpec(Model):
    """One metric. Set type, and the block of that name."""

    type: str
    """Which block is set."""
    name: MetricName | None = None
    """Stands for the metric in status, events, labels and formulas."""

    rules = tuple(map(_target_or_name, _MAY_LACK_TARGET))

    @property
    def label(self) -> str:
        """The metric's name in messages."""
        return self.name or self.block.label

    @cached_property
    def block(self) -> Metric:
        block: Metric = getattr(self, BLOCKS[self.type])
        if isinstance(block, FormulaMetric) and block.is_per_pod:
            return PerPodFormula(target=block.target, expression=block.expression, formula=block)
        return block

    @cached_property
    def key(self) -> str:
        """Names what it measures, so that what is remembered of it survives reordering and a new target."""
        measured = self.block.model_dump_json(exclude={*SETTINGS, "start_within_seconds"}, exclude_none=True)
        return hashlib.sha256(measured.encode()).hexdigest()[:12]


def deciding(metrics: Sequence[MetricSpec]) -> tuple[MetricSpec, ...]:
    """The metrics that propose a count, each formula with the metrics that it names."""
    named = {metric.name: metric for metric in metrics if metric.name}

    def with_inputs(metric: MetricSpec) -> MetricSpec:
        if not isinstance(metric.block, FormulaMetric):
            return metric
        return MetricSpec.model_validate(
            {"type": metric.type, "name": metric.name, "formula": metric.block.fed_by(named)}
        )

    return tuple(with_inputs(metric) for metric in metrics if metric.block.target)


def _unused_inputs(metrics: Sequence[MetricSpec]) -> bool:
    used = {name for metric in metrics if isinstance(metric.block, FormulaMetric) for name in metric.block.names}
    return any(not metric.block.target and metric.name not in used for metric in metrics)


def _repeated_names(metrics: Sequence[MetricSpec]) -> bool:
    names = [metric.name for metric in metrics if metric.name]
    return len(set(names)) < len(names)


LACKS_TARGET = " || ".join(f"(has(m.{field}) && !has(m.{field}.target))" for field in map(to_camel, _MAY_LACK_TARGET))
# For a spec that has a field `metrics`.
METRICS_RULES = (
    Rule(
        "metrics",
        "no two may have the same name",
        "!has(self.metrics) || self.metrics.all(m, !has(m.name)"
        " || self.metrics.exists_one(other, has(other.name) && other.name == m.name))",
        lambda spec: not _repeated_names(spec.metrics or ()),
    ),
    Rule(
        "metrics",
        "a metric with no target must be named in a formula",
        f"!has(self.metrics) || self.metrics.all(m, !has(m.name) || !({LACKS_TARGET})"
        " || self.metrics.exists(f, has(f.formula) && f.formula.expression.indexOf(m.name) >= 0))",
        lambda spec: not _unused_inputs(spec.metrics or ()),
    ),
)

DEFAULT_METRIC = MetricSpec.model_validate(
    {
        "type": "Resource",
        "resource": ResourceMetric(name="cpu", target=MetricTarget(type="Utilization", average_utilization=80)),
    }
)
