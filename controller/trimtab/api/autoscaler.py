"""The Autoscaler's spec."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.behavior import DEFAULT_DOWN, DEFAULT_UP, Behavior, Direction
from trimtab.api.forecast import Forecast
from trimtab.api.metrics import (
    DEFAULT_METRIC,
    LACKS_TARGET,
    METRICS_RULES,
    PER_POD_TYPES,
    MetricSpec,
    ObjectReference,
    deciding,
)
from trimtab.api.model import Count, DnsSubdomain, Model, PositiveCount, Rule
from trimtab.api.quantity import Quantity
from trimtab.api.schedule import Schedules

Mode = Literal["Active", "Shadow", "Paused"]
DEFAULT_SYNC_PERIOD = 5
BOUNDS_IN_ORDER = Rule(
    "maxReplicas",
    "must not be less than minReplicas",
    "self.minReplicas <= self.maxReplicas",
    lambda spec: spec.min_replicas <= spec.max_replicas,
)


class BusyPods(Model):
    """A scale-down removes idle pods, and drains or waits for busy ones. Redis and RabbitMQ metrics tell them apart."""

    max_wait_seconds: Annotated[int, Field(ge=0, le=30 * 24 * 3600)] = 6 * 3600
    """How long a scale-down waits for a pod that stays busy, and how long a pod may drain. With 0, it does neither."""
    drain: Literal["WhereSafe", "Always", "Never"] = "WhereSafe"
    """Which busy pods get SIGTERM, and maxWaitSeconds to finish their work. WhereSafe: those of Celery and RQ; and
    jobs that are seen to be short hold no pod. Always: any. Never: a scale-down waits until a pod is idle."""
    metric: Annotated[str, Field(min_length=1, max_length=63)] | None = None
    """The name of a per-pod entry in metrics. A pod is busy while its value is above threshold, or missing."""
    threshold: Quantity | None = None
    """The highest value of metric at which a pod is idle. Default: 0. With minReplicas 0, it is also the highest total
    of a per-pod gauge at which the last pod may go. Default: anything below 1."""


DEFAULT_BUSY_PODS = BusyPods()


class TargetReference(ObjectReference):
    """A workload with a scale subresource, in the Autoscaler's namespace."""

    name: DnsSubdomain
    """The workload's name."""

    rules = (
        Rule(
            "apiVersion",
            "must name the target's API group, such as apps/v1",
            "self.kind == 'ReplicationController' || (has(self.apiVersion) && self.apiVersion.indexOf('/') > 0)",
            lambda target: target.kind == "ReplicationController" or bool(target.group),
        ),
    )


# A formula is per pod if its inputs are. If it is not, they can wake a workload as well.
_MAY_BE_PER_POD = [*PER_POD_TYPES, "Formula"]


def _can_wake(spec: "AutoscalerSpec") -> bool:
    return any(metric.type not in _MAY_BE_PER_POD for metric in spec.metrics or ()) or any(
        schedule.min_replicas for schedule in spec.schedules or ()
    )


def _busy_metric_exists(spec: "AutoscalerSpec") -> bool:
    name = spec.busy_pods and spec.busy_pods.metric
    named = (metric for metric in spec.metrics or () if metric.name == name)
    return not name or any(metric.type in _MAY_BE_PER_POD and metric.block.target for metric in named)


class Idle(Model):
    """When a workload sleeps, at minReplicas, and wakes, to minActiveReplicas. Neither step obeys behavior."""

    after_seconds: Count = 300
    """It sleeps once no whole-workload metric has been above its activation threshold for this long."""
    initial_delay_seconds: Count | None = None
    """In place of afterSeconds, for a new Autoscaler that has yet to see work."""
    sync_period_seconds: Annotated[int, Field(ge=1, le=3600)] | None = None
    """The time between readings while it sleeps. Default: the same as while it is awake."""
    sleeps: bool = True
    """False keeps a workload that is awake from going to sleep."""
    wakes: bool = True
    """False keeps a workload that sleeps from waking."""
    always_active: bool = False
    """True counts as work, whatever the metrics say."""


class AutoscalerSpec(Model):
    """What to scale, on which metrics, and within which limits. An autoscaling/v2 HPA's spec is valid here."""

    scale_target_ref: TargetReference
    """The workload to scale: anything with a scale subresource, in this namespace."""
    min_replicas: Count = 1
    """The fewest replicas. 0 needs a whole-workload metric or a schedule that can wake the workload."""
    max_replicas: PositiveCount
    """The most replicas."""
    min_active_replicas: PositiveCount | None = None
    """With minReplicas 0 or idle: the fewest replicas while there is work. Default: 1."""
    idle: Idle | None = None
    """Sleep and wake by whether there is work. Without it, minReplicas is reached under behavior like any count."""
    when_set_to_zero: Literal["Stay", "Resume"] | None = None
    """If someone else sets the target to 0 and minReplicas is above 0: Stay there (the default), or Resume scaling."""
    metrics: Annotated[tuple[MetricSpec, ...], Field(max_length=32)] | None = None
    """Each metric proposes a count, and the largest wins. Default: CPU at 80%, unless there are schedules."""
    behavior: Behavior | None = None
    """Stabilization, rate limits and tolerance, per direction."""
    rises_to_peak: bool | None = None
    """Go on rising to the highest proposal in the scale-down window, as an HPA that has no behavior does."""
    busy_pods: BusyPods | None = None
    """How a scale-down treats pods that have work in hand."""
    mode: Mode = "Active"
    """Active scales the target. Shadow decides and never writes. Paused does neither."""
    pinned_replicas: Count | None = None
    """While Active, hold exactly this many replicas, whatever the metrics and bounds say."""
    sync_period_seconds: Annotated[int, Field(ge=1, le=3600)] | None = None
    """The time between decisions. Default: the controller's setting, 5."""
    schedules: Schedules | None = None
    """Floors and caps that apply at certain times."""
    forecast: Forecast | None = None
    """Have capacity ready for the demand that is expected. It only ever adds replicas."""

    rules = (
        BOUNDS_IN_ORDER,
        Rule(
            "minActiveReplicas",
            "needs minReplicas 0 or idle, and must not be more than maxReplicas",
            "!has(self.minActiveReplicas)"
            " || ((self.minReplicas == 0 || has(self.idle)) && self.minActiveReplicas <= self.maxReplicas)",
            lambda spec: (
                spec.min_active_replicas is None
                or (bool(spec.min_replicas == 0 or spec.idle) and spec.min_active_replicas <= spec.max_replicas)
            ),
        ),
        Rule(
            "idle",
            "needs a metric that is not per pod, to tell whether there is work",
            f"!has(self.idle) || (has(self.metrics) && self.metrics.exists(m, !(m.type in {list(PER_POD_TYPES)})))",
            lambda spec: not spec.idle or any(metric.type not in PER_POD_TYPES for metric in spec.metrics or ()),
        ),
        Rule(
            "minReplicas",
            "0 needs something that can wake the workload: a metric that is not per pod, or a schedule with a floor",
            "self.minReplicas > 0"
            f" || (has(self.metrics) && self.metrics.exists(m, !(m.type in {_MAY_BE_PER_POD})))"
            " || (has(self.schedules) && self.schedules.exists(s, has(s.minReplicas) && s.minReplicas > 0))",
            lambda spec: spec.min_replicas > 0 or _can_wake(spec),
        ),
        *METRICS_RULES,
        Rule(
            "busyPods",
            "its metric must be the name of a per-pod entry in metrics that has a target",
            "!has(self.busyPods) || !has(self.busyPods.metric) || (has(self.metrics) && self.metrics.exists(m,"
            f" has(m.name) && m.name == self.busyPods.metric && m.type in {_MAY_BE_PER_POD}"
            f" && !({LACKS_TARGET})))",
            _busy_metric_exists,
        ),
    )

    @cached_property
    def effective_metrics(self) -> tuple[MetricSpec, ...]:
        """Those that propose a count, which leaves out any that only feed a formula."""
        if self.metrics:
            return deciding(self.metrics)
        return () if self.schedules else (DEFAULT_METRIC,)

    @cached_property
    def up(self) -> Direction:
        return DEFAULT_UP.overridden_by(self.behavior.scale_up if self.behavior else None)

    @cached_property
    def down(self) -> Direction:
        return DEFAULT_DOWN.overridden_by(self.behavior.scale_down if self.behavior else None)
