"""An HPA of any version, or an Autoscaler, to a checked AutoscalerSpec."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import RootModel

from trimtab.api import API_VERSION, GROUP, VERSION
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.behavior import Behavior
from trimtab.api.label_selector import LabelSelector
from trimtab.api.metrics import ObjectReference
from trimtab.api.model import Model, PositiveCount, one_block_per_type
from trimtab.api.quantity import PositiveQuantity, Quantity
from trimtab.manifests.documents import json_documents
from trimtab.manifests.files import read_manifests
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.validation import checked_metadata, validated, without_nulls

Json = dict[str, Any]
_BLOCKS = {
    "Resource": "resource",
    "ContainerResource": "container_resource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}
ROUND_TRIP_PREFIX = "autoscaling.alpha.kubernetes.io/"
_METRICS, _BEHAVIOR = f"{ROUND_TRIP_PREFIX}metrics", f"{ROUND_TRIP_PREFIX}behavior"
_ANNOTATIONS = ("metadata", "annotations")


@dataclass(frozen=True)
class NamedSpec:
    name: str
    namespace: str | None
    spec: AutoscalerSpec
    manifest: Manifest


def read_autoscalers(paths: Iterable[str | Path]) -> list[NamedSpec]:
    """Every HPA and Autoscaler, passing over other kinds. The first fault is raised."""
    found = []
    for manifest in read_manifests(paths):
        if isinstance(manifest, ManifestError):
            raise manifest
        if is_hpa(manifest) or is_autoscaler(manifest):
            found.append(named_spec(manifest))
    return found


def is_hpa(manifest: Manifest) -> bool:
    return manifest.kind == "HorizontalPodAutoscaler"


def is_autoscaler(manifest: Manifest) -> bool:
    return (manifest.group, manifest.kind) == (GROUP, "Autoscaler")


def named_spec(manifest: Manifest) -> NamedSpec:
    if is_hpa(manifest):
        given = v2_spec(manifest)
    elif manifest.version == VERSION:
        checked_metadata(manifest)
        given = manifest.body["spec"]
    else:
        raise manifest.error(("apiVersion",), f"must be {API_VERSION}")
    return NamedSpec(manifest.name, manifest.namespace, validated(AutoscalerSpec, given, manifest, ("spec",)), manifest)


def v2_spec(manifest: Manifest) -> Json:
    """Only the field names are checked here, against the HPA's own version. AutoscalerSpec checks the values."""
    annotations = checked_metadata(manifest).annotations
    given = manifest.body["spec"]
    spec = dict(given)
    match manifest.version:
        case "v2" | "v2beta2":
            validated(_V2, given, manifest, ("spec",))
        case "v2beta1":
            old = validated(_V2Beta1, given, manifest, ("spec",))
            spec["metrics"] = [metric.as_v2() for metric in old.metrics] or None
        case "v1":
            validated(_V1, given, manifest, ("spec",))
            metrics = _annotated_metrics(manifest) if _METRICS in annotations else []
            if cpu := spec.pop("targetCPUUtilizationPercentage", None):
                target = {"type": "Utilization", "averageUtilization": cpu}
                metrics.append({"type": "Resource", "resource": {"name": "cpu", "target": target}})
            spec["metrics"] = metrics or None
        case _:
            raise manifest.error(("apiVersion",), "must be autoscaling/v1, v2beta1, v2beta2 or v2")
    if manifest.version in ("v1", "v2beta1") and _BEHAVIOR in annotations:
        behavior = _lower_initials(_annotation(manifest, _BEHAVIOR))
        spec["behavior"] = validated(Behavior, behavior, manifest, (*_ANNOTATIONS, _BEHAVIOR)).to_json() or None
    result: Json = without_nulls(spec)
    return result


def _target(utilization: int | None = None, average: object = None, value: object = None) -> Json:
    if utilization is not None:
        return {"type": "Utilization", "averageUtilization": utilization, "averageValue": average}
    if value is not None:
        return {"type": "Value", "value": value, "averageValue": average}
    return {"type": "AverageValue", "averageValue": average}


def _metric(name: str, selector: LabelSelector | None) -> Json:
    return {"name": name, "selector": selector.to_json() if selector else None}


class _Resource(Model):
    name: str
    container: str | None = None
    target_average_utilization: PositiveCount | None = None
    target_average_value: PositiveQuantity | None = None

    def as_v2(self) -> Json:
        target = _target(self.target_average_utilization, self.target_average_value)
        return {"name": self.name, "container": self.container, "target": target}


class _Pods(Model):
    metric_name: str
    selector: LabelSelector | None = None
    target_average_value: PositiveQuantity

    def as_v2(self) -> Json:
        return {
            "metric": _metric(self.metric_name, self.selector),
            "target": _target(average=self.target_average_value),
        }


class _Object(Model):
    target: ObjectReference
    metric_name: str
    selector: LabelSelector | None = None
    target_value: Quantity | None = None
    average_value: PositiveQuantity | None = None

    def as_v2(self) -> Json:
        # This version requires targetValue, and ignores it when averageValue is set.
        value = self.target_value if self.average_value is None else None
        return {
            "describedObject": self.target.to_json(),
            "metric": _metric(self.metric_name, self.selector),
            "target": _target(average=self.average_value, value=value),
        }


class _External(Model):
    metric_name: str
    metric_selector: LabelSelector | None = None
    target_value: PositiveQuantity | None = None
    target_average_value: PositiveQuantity | None = None

    def as_v2(self) -> Json:
        target = _target(average=self.target_average_value, value=self.target_value)
        return {"metric": _metric(self.metric_name, self.metric_selector), "target": target}


class OldMetric(Model):
    type: str
    resource: _Resource | None = None
    container_resource: _Resource | None = None
    pods: _Pods | None = None
    object: _Object | None = None
    external: _External | None = None

    rules = one_block_per_type(_BLOCKS)

    def as_v2(self) -> Json:
        if self.type not in _BLOCKS:
            return {"type": self.type}
        return {"type": self.type, self.type[0].lower() + self.type[1:]: getattr(self, _BLOCKS[self.type]).as_v2()}


class _Common(Model):
    scale_target_ref: Any
    min_replicas: Any = None
    max_replicas: Any


class _V1(_Common):
    targetCPUUtilizationPercentage: PositiveCount | None = None


class _V2Beta1(_Common):
    metrics: tuple[OldMetric, ...] = ()


class _V2(_Common):
    metrics: Any = None
    behavior: Any = None


def _annotated_metrics(manifest: Manifest) -> list[Json]:
    given = _annotation(manifest, _METRICS)
    metrics = validated(RootModel[tuple[OldMetric, ...]], given, manifest, (*_ANNOTATIONS, _METRICS))
    return [metric.as_v2() for metric in metrics.root]


def _annotation(manifest: Manifest, key: str) -> Any:
    documents = json_documents(manifest.get(*_ANNOTATIONS, key))
    if not documents or len(documents) > 1:
        raise manifest.error((*_ANNOTATIONS, key), "is not valid JSON")
    return documents[0][0]


def _lower_initials(value: Any) -> Any:
    """The API server writes this annotation with Go's field names: ScaleUp, not scaleUp."""
    return json.loads(json.dumps(value), object_hook=lambda old: {key[:1].lower() + key[1:]: old[key] for key in old})
