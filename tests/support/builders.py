"""Builders for the objects that tests apply, and readers for what comes back."""

from collections.abc import Sequence
from functools import partial

from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL, ago, container, create_pod, pod  # noqa: F401 - for the tests


def workload(
    kind: str,
    namespace: str,
    name: str = "web",
    replicas: int = 1,
    *,
    cpu: str | None = "100m",
    containers: Sequence[Object] | None = None,
    **spec: object,
) -> Object:
    """A Deployment, StatefulSet, ReplicaSet or ReplicationController whose pods are labelled app=NAME."""
    labels = {WORKLOAD_LABEL: name}
    core = kind == "ReplicationController"
    template = {"metadata": {"labels": labels}, "spec": {"containers": list(containers or [container(cpu=cpu)])}}
    return {
        "apiVersion": "v1" if core else "apps/v1",
        "kind": kind,
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"replicas": replicas, "selector": labels if core else {"matchLabels": labels}, "template": template}
        | spec,
    }


def autoscaler(target: Object, *metrics: Object, name: str | None = None, **spec: object) -> Object:
    """An Autoscaler for 1 to 10 replicas, by default named after its target."""
    metadata = target["metadata"]
    reference = {"apiVersion": target["apiVersion"], "kind": target["kind"], "name": metadata["name"]}
    return {
        "apiVersion": "trimtab.dev/v1alpha1",
        "kind": "Autoscaler",
        "metadata": {"namespace": metadata["namespace"], "name": name or metadata["name"]},
        "spec": {"scaleTargetRef": reference, "minReplicas": 1, "maxReplicas": 10}
        | ({"metrics": list(metrics)} if metrics else {})
        | spec,
    }


def as_hpa(autoscaler: Object) -> Object:
    return {**autoscaler, "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"}


def cpu_metric(utilization: int = 50) -> Object:
    target = {"type": "Utilization", "averageUtilization": utilization}
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


deployment = partial(workload, "Deployment")


def external_metric(name="queue", *, average_value="10", value=None, **fields):
    """With `value`, a Value target. Other keyword arguments go into the `external` block."""
    target = {"type": "Value", "value": value} if value else {"type": "AverageValue", "averageValue": average_value}
    return {"type": "External", "external": {"metric": {"name": name}, "target": target, **fields}}


def no_windows():
    """A `behavior` that follows the metrics at once, in both directions."""
    rules = {"stabilizationWindowSeconds": 0, "policies": [{"type": "Pods", "value": 1000, "periodSeconds": 1}]}
    return {"scaleUp": dict(rules), "scaleDown": dict(rules)}


def replicas(api, target):
    return api.get(target, "scale")["spec"].get("replicas", 0)


def condition(api, target, condition_type):
    """The stored object's condition of that type, or an empty dictionary."""
    conditions = api.get(target).get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == condition_type), {})
