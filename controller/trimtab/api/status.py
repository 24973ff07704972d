"""The Autoscaler's status. Every later release must be able to read `status.history` as it is stored here."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from trimtab.api.forecast import ForecastStatus
from trimtab.api.metrics import BLOCKS
from trimtab.api.model import Count, M, Model, extended

FORMAT = 1
# One owner writes these whole. Saying so keeps managedFields, which every watch event carries, short.
ATOMIC = Field(json_schema_extra={"x-kubernetes-map-type": "atomic"})
Transition = Literal["Wake", "Rise", "Fall", "Sleep"]
Stage = Literal["Mode", "Metric", "Forecast", "Largest", "Stabilize", "RateLimit", "Bounds", "BusyPods"]


class Disagreement(Model):
    """A time when Trimtab would have had another count than the HPA."""

    since: AwareDatetime
    """When it began."""
    until: AwareDatetime | None = None
    """When it ended. Absent while it lasts; equal to since for one change that Trimtab would not have made."""
    hpa_replicas: Count
    """The count under the HPA."""
    trimtab_replicas: Count
    """The count that Trimtab asked for."""
    message: str
    """What each of them did, and why."""


class ShadowStatus(Model):
    """The comparison with an HPA, or with KEDA. A difference in time of under a minute counts as agreement."""

    hpa: str
    """The name of the HPA, or of the ScaledJob."""
    since: AwareDatetime
    """When the comparison began."""
    compared_seconds: int = 0
    """For how long both were deciding."""
    agreed_seconds: int = 0
    """For how much of that time they agreed."""
    hpa_changes: int = 0
    """The changes of the count in that time."""
    agreed_changes: int = 0
    """Those that Trimtab would have made too."""
    disagreements: tuple[Disagreement, ...] = ()
    """The last few disagreements, oldest first."""
    seen: tuple[Transition, ...] = ()
    """The kinds of change that have been compared. Wake and Sleep are the steps from and to having no work."""


class StoredProposal(Model):
    """A proposal that is still inside a stabilization window."""

    replicas: Count
    """The count that was proposed."""
    time: AwareDatetime
    """When it starts to age."""


class StoredChange(Model):
    """A change that counts against the rate policies."""

    time: AwareDatetime
    """When it was made."""
    from_replicas: Count
    """The count before."""
    delta: int
    """The replicas added, or removed if negative."""
    certain: bool
    """False when the write's fate is unknown. Such a change counts only where it tightens a limit."""


class StoredFailure(Model):
    """A metric with a fallback that is failing."""

    metric: str
    """A digest of what the metric measures."""
    since: AwareDatetime
    """When the unbroken run of failures began."""


class StoredCap(Model):
    """The upper bound, kept to tell a cap that the clock lowered from one that a person lowered."""

    replicas: Count
    """The cap that applied."""
    allowance: Count
    """The count that may remain while behavior brings it down to the cap."""


class StoredHistory(Model):
    """What a successor needs in order to keep the windows and rate limits."""

    format: int
    """The version of this structure."""
    target_uid: str
    """The workload that this is about."""
    acting: bool
    """Whether the metrics were in charge of the count."""
    scaled_to_zero: bool = False
    """Whether the count of 0 is one that Trimtab wrote."""
    after_override: bool | None = None
    """Whether a freeze or a pin left the count where it is, so that behavior brings it back within the bounds."""
    decided_at: AwareDatetime
    """The time of the latest decision in this record. Unobserved time after it does not count toward a window."""
    peaks: Annotated[tuple[StoredProposal, ...], Field(max_length=64)] = ()
    """The highest proposals in the scale-down window, rounded up. The last one stands until it is rewritten."""
    troughs: Annotated[tuple[StoredProposal, ...], Field(max_length=64)] = ()
    """The lowest proposals in the scale-up window, rounded down. The last one stands until it is rewritten."""
    changes: Annotated[tuple[StoredChange, ...], Field(max_length=256)] = ()
    """Recent changes, oldest first."""
    failures: Annotated[tuple[StoredFailure, ...], Field(max_length=64)] = ()
    """Metrics with a fallback that are failing."""
    known_queues: Annotated[tuple[str, ...], Field(max_length=64)] | None = None
    """Digests of the metrics whose workers have been seen. If such a metric shows none, every pod may be busy."""
    follows_idle: bool | None = None
    """Whether the spec had idle."""
    idle_since: AwareDatetime | None = None
    """With idle: since when there has been no work."""
    has_long_jobs: bool | None = None
    """Whether a job has lately been seen to take more than a third of the pods' grace period."""
    cap: StoredCap
    """The upper bound."""


class Condition(Model):
    """One aspect of the resource's state."""

    type: str
    """The aspect."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, in one CamelCase word."""
    message: str
    """Why, and what to do about it."""
    last_transition_time: AwareDatetime
    """When status last flipped."""
    observed_generation: int | None = None
    """The generation of the spec that this is about."""


class MetricValue(Model):
    """A metric's value, in the form of its target."""

    value: str | None = None
    """The value as a whole."""
    average_value: str | None = None
    """The value per pod."""
    average_utilization: int | None = None
    """The usage as a percentage of the requests."""


class MetricReading(Model):
    """Which metric this is, as in the spec, and its value."""

    name: str | None = None
    """The resource."""
    container: str | None = None
    """The container."""
    metric: dict[str, object] | None = None
    """The metric's name and selector."""
    described_object: dict[str, object] | None = None
    """The object that the metric describes."""
    current: MetricValue
    """The value."""


def _with_a_reading_per_type(model: type[M]) -> type[M]:
    fields = {
        attribute: (MetricReading | None, Field(None, description=f"A metric of type {metric_type}."))
        for metric_type, attribute in BLOCKS.items()
    }
    return extended(model, fields, ())


@_with_a_reading_per_type
class MetricStatus(Model):
    """The latest value of one metric. A metric that failed has only its type."""

    type: str
    """The metric's type, which names the block that is set."""
    name: str | None = None
    """The metric's name, if the spec gives it one."""
    note: str | None = None
    """What the source says of the value, such as a part of the work that it cannot see."""


class PodGroup(Model):
    """Pods whose samples were not used, for one reason."""

    why: str
    """The reason."""
    count: int
    """How many pods."""
    examples: tuple[str, ...]
    """The names of the first few."""


class Step(Model):
    """One step of a decision."""

    stage: Stage
    """The stage. There is one Metric step per metric, in the spec's order."""
    replicas: int | None = None
    """The count after this step. Absent when a metric proposes none."""
    has_work: bool | None = None
    """Of a whole-workload metric: whether it is above its activation threshold, or its fallback applies."""
    message: str
    """The step's arithmetic or rule, in words."""
    failure: str | None = None
    """Why the metric cannot be read. It is the same for all metrics that one outage affects."""
    until: AwareDatetime | None = None
    """When the window, policy or schedule that is holding the count next allows a change."""
    left_out: tuple[PodGroup, ...] | None = None
    """Pods that match the selector and whose samples were not used."""


class DecisionStatus(Model):
    """A decision, step by step."""

    time: AwareDatetime
    """When it was made. Later decisions with the same outcome are not all written down."""
    summary: str
    """The cause of the count, in one line."""
    steps: tuple[Step, ...]
    """The steps, in order."""


class ScaleChange(Model):
    """A change that Trimtab made."""

    time: AwareDatetime
    """When."""
    from_replicas: Count
    """The count before."""
    to_replicas: Count
    """The count after."""
    message: str
    """Why."""


class PodsStatus(Model):
    """How far the pods are behind the count. The ReplicasMissing condition says why."""

    wanted: Count
    """The target's spec.replicas."""
    existing: Count
    """Its pods, less those that are terminating or finished."""
    ready: Count
    """Those of them that are ready."""
    since: AwareDatetime
    """When the cause began."""


class DrainingStatus(Model):
    """Pods that are no longer in the count, and are finishing their work."""

    count: Count
    """How many."""
    examples: tuple[str, ...]
    """The names of the first few."""
    until: AwareDatetime
    """When the last of them is killed, if it has not finished by then."""


class StoredDay(Model):
    """The last day's counts and their causes, for `trimtab explain` and `trimtab report`."""

    format: int
    """The version of this layout."""
    spans: str
    """A JSON list of spans, compressed with zlib, in base64."""


class AutoscalerStatus(Model):
    """What the controller saw, decided and did."""

    # Tools that judge health call an object with no status healthy. The default makes them wait for the controller.
    observed_generation: int = -1
    """The generation of the spec that this status is about."""
    target: str | None = None
    """The target, as Kind/name."""
    current_replicas: Count | None = None
    """The target's spec.replicas when the decision was made."""
    desired_replicas: Count | None = None
    """The count that was decided on."""
    pods: Annotated[PodsStatus | None, ATOMIC] = None
    """Present only while the pods have not followed the count."""
    draining: Annotated[DrainingStatus | None, ATOMIC] = None
    """Present only while pods are draining."""
    last_scale_time: AwareDatetime | None = None
    """When Trimtab last changed the count."""
    current_metrics: tuple[MetricStatus, ...] | None = None
    """The latest value of each metric, in the spec's order."""
    conditions: tuple[Condition, ...] | None = None
    """Ready, the HPA's AbleToScale, ScalingActive and ScalingLimited, and others while they apply."""
    decision: Annotated[DecisionStatus | None, ATOMIC] = None
    """The latest decision, step by step."""
    forecast: Annotated[ForecastStatus | None, ATOMIC] = None
    """Whether the forecast acts or abstains, and why."""
    recent_changes: tuple[ScaleChange, ...] | None = None
    """The last few changes, oldest first."""
    day: Annotated[StoredDay | None, ATOMIC] = None
    """The last day, packed."""
    shadow: Annotated[ShadowStatus | None, ATOMIC] = None
    """In Shadow mode, the comparison with the HPA that scales the same target."""
    lease: str | None = None
    """The Lease of the controller that wrote this, as namespace/name."""
    digest: str | None = None
    """A hash of the status, by which a new leader sees that it need not write it again."""
    history: Annotated[StoredHistory | None, ATOMIC] = None
    """What a successor needs in order to keep the windows and rate limits."""
