"""KEDA's objects and the scalers that are made from them, as the caches keep them."""

from typing import Any, NamedTuple

import msgspec

from trimtab.api.keda import KEDA_FINALIZER, KEDA_GROUP, KEDA_VERSION, in_kedas_terms
from trimtab.concurrency.work_queue import Key
from trimtab.kube.discovery import Resource
from trimtab.kube.limits import MAX_SPEC_BYTES, TOO_LARGE
from trimtab.kube.wire import Metadata, Object, Subject, Wire, WireCondition
from trimtab.manifests.manifest import Manifest

Json = dict[str, Any]
KEDA_API_VERSION = f"{KEDA_GROUP}/{KEDA_VERSION}"
SCALED_OBJECTS = Resource(KEDA_GROUP, KEDA_VERSION, "scaledobjects", "ScaledObject")
SCALED_JOBS = Resource(KEDA_GROUP, KEDA_VERSION, "scaledjobs", "ScaledJob")
AUTHENTICATIONS = Resource(KEDA_GROUP, KEDA_VERSION, "triggerauthentications", "TriggerAuthentication")
CLUSTER_AUTHENTICATIONS = Resource(
    KEDA_GROUP, KEDA_VERSION, "clustertriggerauthentications", "ClusterTriggerAuthentication", namespaced=False
)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class FullMetadata(Metadata):
    annotations: dict[str, str] | None = None
    finalizers: list[str] | None = None


class WireKeda(Object):
    metadata: FullMetadata
    kind: str = ""
    spec: msgspec.Raw = msgspec.Raw(b"{}")
    status: Json = {}  # noqa: RUF012  msgspec copies it


class Definition(NamedTuple):
    """All of a KEDA object that bears on what it becomes."""

    kind: str
    key: Key
    uid: str
    labels: dict[str, str]
    annotations: dict[str, str]
    # JSON is a fraction of the size of a dictionary.
    spec_json: bytes
    is_held_by_keda: bool
    is_being_deleted: bool
    generation: int = 1

    @property
    def subject(self) -> Subject:
        return Subject(self.kind, *self.key, self.uid, KEDA_API_VERSION)

    @property
    def hpa_name(self) -> str:
        """Of the HPA that KEDA makes for a ScaledObject."""
        name = self.manifest().get("spec", "advanced", "horizontalPodAutoscalerConfig", "name")
        return name if name and isinstance(name, str) else f"keda-hpa-{self.key.name}"

    def manifest(self) -> Manifest:
        place = {"namespace": self.key.namespace} if self.key.namespace else {}
        metadata: Json = {"name": self.key.name, **place, "labels": self.labels, "annotations": self.annotations}
        metadata["generation"] = self.generation
        spec = msgspec.json.decode(self.spec_json)
        return Manifest({"apiVersion": KEDA_API_VERSION, "kind": self.kind, "metadata": metadata, "spec": spec}, "")


class KedaObject(NamedTuple):
    definition: Definition
    resource_version: str
    status_json: bytes

    @property
    def status(self) -> Json:
        status: Json = msgspec.json.decode(self.status_json)
        return status


def slim_keda(wire: WireKeda, _previous: KedaObject | None) -> KedaObject:
    metadata = wire.metadata
    definition = Definition(
        wire.kind,
        Key(metadata.namespace, metadata.name),
        metadata.uid,
        metadata.labels or {},
        {key: text for key, text in (metadata.annotations or {}).items() if key != _LAST_APPLIED},
        bytes(wire.spec) if len(wire.spec) <= MAX_SPEC_BYTES else TOO_LARGE,
        KEDA_FINALIZER in (metadata.finalizers or ()),
        metadata.deletion_timestamp is not None,
        metadata.generation,
    )
    return KedaObject(definition, metadata.resource_version, msgspec.json.encode(wire.status))


class _Step(Wire):
    stage: str
    replicas: int | None = None
    has_work: bool | None = None
    failure: str | None = None


class _Decision(Wire):
    steps: tuple[_Step, ...] = ()


class _Status(Wire):
    observed_generation: int = -1
    conditions: tuple[WireCondition, ...] = ()
    current_replicas: int | None = None
    decision: _Decision = msgspec.field(default_factory=_Decision)


class _Idle(Wire):
    always_active: bool = False


class _Spec(Wire):
    idle: _Idle | None = None
    drain_until: str | None = None
    strategy: Json | None = None


class WireScaler(Object):
    metadata: FullMetadata
    spec: msgspec.Raw
    status: _Status = msgspec.field(default_factory=_Status)


class KedaConditions(NamedTuple):
    """What KEDA's conditions say of a scaler."""

    failure: tuple[str, str] | None
    is_active: bool
    fallback: str | None


class Scaler(NamedTuple):
    uid: str
    generation: int
    labels: dict[str, str]
    annotations: dict[str, str]
    owner_uid: str | None
    spec_json: bytes
    # The namespace, if it is not its own, and the name of each MetricSource that it reads.
    sources: frozenset[tuple[str | None, str]]
    # None until its present spec has been acted on.
    keda_conditions: KedaConditions | None
    # Of a JobScaler that drains: whether its last Job has gone.
    is_drained: bool = False

    @property
    def spec(self) -> Json:
        spec: Json = msgspec.json.decode(self.spec_json)
        return spec


def slim_scaler(wire: WireScaler, previous: Scaler | None) -> Scaler:
    metadata, status, spec = wire.metadata, wire.status, msgspec.json.decode(wire.spec, type=_Spec)
    is_current = status.observed_generation == metadata.generation
    return Scaler(
        metadata.uid,
        metadata.generation,
        metadata.labels or {},
        metadata.annotations or {},
        metadata.controller.uid if metadata.controller else None,
        bytes(wire.spec),
        previous.sources if previous and previous.spec_json == bytes(wire.spec) else _sources_in(wire.spec),
        _keda_conditions(status, spec) if is_current else None,
        is_current and spec.drain_until is not None and status.current_replicas == 0,
    )


def _sources_in(spec: msgspec.Raw) -> frozenset[tuple[str | None, str]]:
    blocks = (block for metric in msgspec.json.decode(spec).get("metrics", ()) for block in metric.values())
    references = (block["sourceRef"] for block in blocks if isinstance(block, dict) and "sourceRef" in block)
    return frozenset((each.get("namespace"), each["name"]) for each in references)


def _keda_conditions(status: _Status, spec: _Spec) -> KedaConditions:
    conditions = {(each.type, each.status): each for each in status.conditions}
    failing, missing = conditions.get(("Ready", "False")), conditions.get(("ReplicasMissing", "True"))
    # To KEDA's readers Ready is about the triggers. Pods that fail show on the workload.
    if failing and (failing.reason == "FailingPods" or (missing and missing.reason == failing.reason)):
        failing = None
    fallback = conditions.get(("FallbackActive", "True"))
    metrics = [step for step in status.decision.steps if step.stage == "Metric"]
    # Nor does a metric fail once its fallback stands in for it.
    if failing and failing.reason.endswith("Metric") and fallback and all(s.has_work for s in metrics if s.failure):
        failing = None
    # To KEDA, cpu and memory are active only when they are the only triggers, and a ScaledJob with spares always is.
    is_always_active = (
        spec.idle.always_active if spec.idle else bool(spec.strategy.get("spareJobs")) if spec.strategy else True
    )
    return KedaConditions(
        (failing.reason, in_kedas_terms(failing.message)) if failing else None,
        bool(metrics) and (is_always_active or any(step.has_work for step in metrics)),
        fallback.message if fallback else None,
    )
