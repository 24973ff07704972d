"""The JobScaler's spec and status."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field
from pydantic.alias_generators import to_camel

from trimtab.api.autoscaler import BOUNDS_IN_ORDER, Mode
from trimtab.api.keda import KEDA_JOB_LABEL
from trimtab.api.kinds import KINDS
from trimtab.api.metric_base import QueueMetric, WorkloadMetric
from trimtab.api.metrics import BLOCKS, METRICS_RULES, PER_POD_TYPES, MetricSpec, deciding
from trimtab.api.model import Count, Model, Rule
from trimtab.api.quantity import Quantity
from trimtab.api.schedule import Schedules
from trimtab.api.status import ATOMIC, Condition, DecisionStatus, ScaleChange, ShadowStatus

LONGEST_METRIC_DELAY = 600
_FIELDS = [to_camel(attribute) for metric_type, attribute in BLOCKS.items() if metric_type not in PER_POD_TYPES]
_QUEUE_FIELDS = [to_camel(kind.name) for kind in KINDS.values() if issubclass(kind.metric, QueueMetric)]
_Jobs = Annotated[int, Field(ge=0, le=10_000)]


def _no_metric(message: str, cel: str, is_wrong: Any, fields: list[str] = _FIELDS) -> Rule:
    """`cel` and `is_wrong` are about one block of a whole-workload metric, which `cel` calls {block}."""
    wrong = " || ".join(f"(has(m.{field}) && {cel.format(block=f'm.{field}')})" for field in fields)
    return Rule(
        "metrics",
        message,
        f"!has(self.metrics) || !self.metrics.exists(m, {wrong})",
        lambda spec: not any(isinstance(m.block, WorkloadMetric) and is_wrong(m.block) for m in spec.metrics or ()),
    )


class JobMetadata(Model):
    """Metadata for each Job."""

    labels: dict[str, str] | None = None
    """Its labels."""
    annotations: dict[str, str] | None = None
    """Its annotations."""


class JobTemplate(Model):
    """The Job to create. A change applies to new Jobs only."""

    metadata: JobMetadata | None = None
    """Metadata for each Job."""
    spec: dict[str, Any]
    """A batch/v1 JobSpec. The API server checks it, and the JobScaler's status names any field that it refuses."""


class JobStrategy(Model):
    """A fixed formula for the Jobs to start, applied once in each period. They are those of KEDA's ScaledJobs."""

    type: Literal["Default", "Accurate", "Eager", "Custom"] = "Default"
    """What is subtracted from the Jobs that the metrics need. Default: the unfinished Jobs. Accurate: the pending ones.
    Eager: none, but pending Jobs count twice against maxReplicas. Custom: deduction and unfinishedShare."""
    combine: Literal["Max", "Min", "Sum", "Average"] = "Max"
    """How the metrics that have work are combined. Max and Min follow the one with the most or the fewest items."""
    spare_jobs: _Jobs = 0
    """The Jobs to keep warm on top of those that the work needs."""
    max_needed: _Jobs | None = None
    """The most Jobs that the metrics may need, before anything is subtracted. Default: maxReplicas less spareJobs."""
    deduction: Annotated[int, Field(ge=-10_000, le=10_000)] | None = None
    """For Custom: a number of Jobs to subtract."""
    unfinished_share: Quantity | None = None
    """For Custom: the share of the unfinished Jobs to subtract, such as 0.5."""
    pending_pod_conditions: (
        Annotated[tuple[Annotated[str, Field(max_length=316)], ...], Field(max_length=32)] | None
    ) = None
    """A Job is pending until one of its pods has all these conditions. Default: until one of them runs."""

    @property
    def counts_pending_jobs(self) -> bool:
        return self.type in ("Accurate", "Eager")


class JobScalerSpec(Model):
    """Which Job to start, for which work, and how many at once."""

    job_template: JobTemplate
    """The Job to create. A change applies to new Jobs only."""
    metrics: Annotated[tuple[MetricSpec, ...], Field(max_length=16)] | None = None
    """The work. Each target's averageValue is the items that one Job takes. The metric that asks for most wins."""
    min_replicas: _Jobs = 0
    """The Jobs to keep warm, even when there is no work."""
    max_replicas: Annotated[int, Field(ge=1, le=10_000)]
    """The most unfinished Jobs at once."""
    strategy: JobStrategy | None = None
    """A fixed formula for the Jobs to start. Default: one for each item that no Job has or will take."""
    work_in_hand: Literal["Included", "Excluded"] | None = None
    """Whether a query's value includes the items that Jobs are working on. Queues need no such hint."""
    metric_delay_seconds: Annotated[int, Field(ge=0, le=LONGEST_METRIC_DELAY // 2)] = 30
    """How far a query's value can be behind, such as Prometheus's scrape interval. It does not apply to queues."""
    pick_up_seconds: Annotated[int, Field(ge=0, le=LONGEST_METRIC_DELAY // 2)] = 10
    """How long a Job takes to pick up its item, once its pod is ready."""
    schedules: Schedules | None = None
    """Other values of minReplicas and maxReplicas at certain times."""
    mode: Mode = "Active"
    """Active starts Jobs. Shadow decides and starts none. Paused does neither. Running Jobs are always left alone."""
    drain_until: AwareDatetime | None = None
    """Winds it down. No Job starts, and the warm ones are deleted once the metrics show that they have no work in hand,
    or else at this time."""
    sync_period_seconds: Annotated[int, Field(ge=1, le=3600)] | None = None
    """The time between decisions. Default: the controller's setting, 5."""
    successful_jobs_history_limit: _Jobs = 100
    """How many completed Jobs to keep."""
    failed_jobs_history_limit: _Jobs = 100
    """How many failed Jobs to keep."""

    rules = (
        BOUNDS_IN_ORDER,
        Rule(
            "metrics",
            "must count work for the whole workload, not per pod",
            f"!has(self.metrics) || self.metrics.all(m, !(m.type in {list(PER_POD_TYPES)}))",
            lambda spec: not any(metric.type in PER_POD_TYPES for metric in spec.metrics or ()),
        ),
        _no_metric(
            "a target must be an AverageValue: the items that one Job takes",
            "has({block}.target) && !has(dyn({block}.target).averageValue)",
            lambda block: block.target and block.target.average_value is None,
        ),
        _no_metric(
            "a fallback is not allowed: a metric that fails starts no Job",
            "has({block}.fallback)",
            lambda block: block.fallback,
        ),
        _no_metric(
            "startWithinSeconds is not allowed: each item gets its Job at once",
            "has({block}.startWithinSeconds)",
            lambda block: isinstance(block, QueueMetric) and block.start_within_seconds,
            _QUEUE_FIELDS,
        ),
        *METRICS_RULES,
    )

    @property
    def warm_jobs(self) -> int:
        """How many it keeps while there is no work."""
        return max(self.min_replicas, self.strategy.spare_jobs if self.strategy else 0)

    @property
    def shadowed_scaled_job(self) -> str | None:
        labels = self.job_template.metadata and self.job_template.metadata.labels
        return labels.get(KEDA_JOB_LABEL) if labels and self.mode == "Shadow" else None

    @cached_property
    def effective_metrics(self) -> tuple[MetricSpec, ...]:
        return deciding(self.metrics or ())


class JobScalerStatus(Model):
    """What the controller saw, decided and did."""

    observed_generation: int = -1
    """The generation of the spec that this status is about."""
    lease: str | None = None
    """The Lease of the controller that wrote this, as namespace/name."""
    current_replicas: Count | None = None
    """The unfinished Jobs when the decision was made."""
    desired_replicas: Count | None = None
    """That number, plus the Jobs that it decided to start."""
    starting_jobs: Count | None = None
    """The unfinished Jobs whose pods are not ready yet."""
    frozen_replicas: Count | None = None
    """During a freeze: the unfinished Jobs when it began, which is the most that there may be."""
    last_scale_time: AwareDatetime | None = None
    """When Trimtab last started Jobs."""
    last_job_number: Count | None = None
    """The number in the name of the latest Job."""
    conditions: tuple[Condition, ...] | None = None
    """Ready and ScalingLimited, and Stalled while it applies."""
    decision: Annotated[DecisionStatus | None, ATOMIC] = None
    """The latest decision, step by step."""
    recent_changes: tuple[ScaleChange, ...] | None = None
    """The last few times that Jobs were started, oldest first."""
    shadow: Annotated[ShadowStatus | None, ATOMIC] = None
    """In Shadow mode: the comparison with the ScaledJob that the template's label scaledjob.keda.sh/name names."""
