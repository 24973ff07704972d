"""The spec of an HPA of any version, as autoscaling/v2 spells it."""

import json
from typing import Any

from pydantic import RootModel

from trimtab.api.behavior import Behavior
from trimtab.api.model import Model, PositiveCount
from trimtab.manifests.envelope import checked_metadata
from trimtab.manifests.json_documents import json_documents
from trimtab.manifests.manifest import Manifest
from trimtab.manifests.old_metrics import Json, OldMetric
from trimtab.manifests.validation import validated, without_nulls

ROUND_TRIP_PREFIX = "autoscaling.alpha.kubernetes.io/"
_METRICS, _BEHAVIOR = f"{ROUND_TRIP_PREFIX}metrics", f"{ROUND_TRIP_PREFIX}behavior"
_ANNOTATIONS = ("metadata", "annotations")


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
