"""What the blocks of all metrics share. A kind of source builds its own block on these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from trimtab.api.model import DnsLabel, DnsSubdomain, Model, PositiveCount, Rule
from trimtab.api.quantity import PositiveQuantity, Quantity, to_milli

TargetType = Literal["Utilization", "Value", "AverageValue"]
MetricName = Annotated[str, Field(max_length=63, pattern="^[A-Za-z][-_A-Za-z0-9]*$")]

# CEL has no type for a quantity field, and sees it only through dyn().
_HAS_VALUE = "has(dyn(self.target).value)"
HAS_AVERAGE = "has(dyn(self.target).averageValue)"
TYPE_NAMES_ITS_FIELD = Rule(
    "target",
    "type must be Value with value set, or AverageValue with averageValue set",
    "!has(self.target) || "
    f"(self.target.type == 'Value' && {_HAS_VALUE}) || (self.target.type == 'AverageValue' && {HAS_AVERAGE})",
    lambda block: (
        block.target is None
        or {"Value": block.target.value, "AverageValue": block.target.average_value}.get(block.target.type) is not None
    ),
)
ONE_VALUE = Rule(
    "target",
    "set exactly one of value and averageValue",
    f"!has(self.target) || {_HAS_VALUE} != {HAS_AVERAGE}",
    lambda block: block.target is None or (block.target.value is None) != (block.target.average_value is None),
)

AVERAGE_VALUE = Rule(
    "target",
    "averageValue is required",
    f"!has(self.target) || {HAS_AVERAGE}",
    lambda block: block.target is None or block.target.average_value is not None,
)
# The fields of a block that have no bearing on what it measures.
SETTINGS = {"target", "activation_threshold", "fallback", "cache_seconds"}


class MetricTarget(Model):
    """The value to hold the metric at."""

    type: TargetType
    """Which of the three fields is meant."""
    value: PositiveQuantity | None = None
    """The target for the metric as a whole, as a quantity such as 100 or 250m."""
    average_value: PositiveQuantity | None = None
    """The target per pod, as a quantity such as 100 or 250m."""
    average_utilization: PositiveCount | None = None
    """The target per pod, as a percentage of the pods' resource requests."""


class Fallback(Model):
    """A count to ask for while the metric keeps failing."""

    replicas: PositiveCount
    """The count. It can add replicas, and never removes any."""
    failure_duration_seconds: Annotated[int, Field(ge=0, le=7 * 24 * 3600)] = 180
    """How long the metric must have failed without a break."""


class SourceReference(Model):
    """A MetricSource."""

    name: DnsSubdomain
    """The MetricSource's name."""
    namespace: DnsLabel | None = None
    """Its namespace. Default: the Autoscaler's."""


@dataclass(frozen=True, slots=True)
class Goal:
    """The target that applies: a percentage for Utilization, else milli-units."""

    form: TargetType
    amount: int


class Metric(Model):
    """What all blocks of a metric share."""

    target: MetricTarget
    """The value to hold the metric at."""

    # Where `target.type` and the field that is set disagree, the HPA goes by the field.
    form_without_average: ClassVar[TargetType] = "Value"

    @cached_property
    def goal(self) -> Goal:
        form = self._form()
        if form == "Utilization":
            assert self.target.average_utilization is not None
            return Goal(form, self.target.average_utilization)
        return Goal(form, to_milli(self.target.value if form == "Value" else self.target.average_value))

    @cached_property
    def measures(self) -> str:
        """Equal for blocks that ask their source the same thing."""
        return self.model_dump_json(exclude={"source_ref", *(() if self.reading_uses_thresholds else SETTINGS)})

    @property
    def reading_uses_thresholds(self) -> bool:
        """Whether the source works the target or the activation threshold into what it reads."""
        return False

    def _form(self) -> TargetType:
        return self.form_without_average if self.target.average_value is None else "AverageValue"

    @property
    def label(self) -> str:
        """The metric's name in messages."""
        raise NotImplementedError


class FormulaInput(Metric):
    """A metric that a formula may name."""

    # A decision sees only metrics that have one.
    target: MetricTarget | None = None  # type: ignore[assignment]
    """The value to hold the metric at. Leave it out of a named metric that only feeds a formula."""


class WorkloadMetric(FormulaInput):
    """One value for the whole workload. It exists without pods, so it can wake a workload from zero."""

    activation_threshold: Quantity | None = None
    """Only a value above this is work, which wakes a workload and keeps it from sleeping. Default: 0."""
    fallback: Fallback | None = None
    """A count to ask for while this metric keeps failing."""

    @cached_property
    def activation_milli(self) -> int:
        return to_milli(self.activation_threshold or 0)


class FromSource(Model):
    """A metric that is read straight from the system that a MetricSource describes."""

    source_ref: SourceReference
    """The MetricSource to ask."""


class SourcedMetric(FromSource, WorkloadMetric):
    """One value for the whole workload, from a MetricSource."""

    cache_seconds: Annotated[int, Field(ge=1, le=3600)] | None = None
    """Use each value for this long before the source is asked again. Default: ask at every decision."""

    rules: ClassVar[tuple[Rule, ...]] = (TYPE_NAMES_ITS_FIELD, ONE_VALUE)


class QueueMetric(SourcedMetric):
    """The jobs in a queue whose throughput can be measured."""

    start_within_seconds: Annotated[int, Field(ge=10, le=24 * 3600)] | None = None
    """How long a job may wait. The metric then asks for the fewest pods that start jobs in time, and never for more
    than its target would. Set target.averageValue to the jobs that one pod runs at once."""

    rules: ClassVar[tuple[Rule, ...]] = (
        *SourcedMetric.rules,
        Rule(
            "startWithinSeconds",
            "needs a target with averageValue: the jobs that one pod runs at once",
            f"!has(self.startWithinSeconds) || (has(self.target) && {HAS_AVERAGE})",
            lambda block: not block.start_within_seconds or bool(block.target and block.target.average_value),
        ),
    )
