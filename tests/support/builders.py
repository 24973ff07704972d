"""Builders for the objects that tests apply, and readers for what comes back."""

from functools import partial

from trimtab.tools.sandbox.manifests import as_hpa, autoscaler, cpu_metric, workload
from trimtab.tools.sandbox.pods import ago, container, create_pod, pod

__all__ = [
    "ago",
    "as_hpa",
    "autoscaler",
    "condition",
    "container",
    "cpu_metric",
    "create_pod",
    "deployment",
    "external_metric",
    "no_windows",
    "pod",
    "replicas",
    "workload",
]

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
