"""Builders for the objects that tests apply, and readers for what comes back."""

from collections.abc import Sequence
from functools import partial

from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL, ago, container, pod_status

HOLD_FINALIZER = "sandbox.trimtab.dev/hold"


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


def owner_reference(owner):
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "controller": True}


def pod(
    namespace,
    name,
    workload="web",
    *,
    labels=None,
    cpu="100m",
    memory=None,
    containers=None,
    spec=None,
    phase="Running",
    ready=True,
    age=3600,
    ready_age=None,
    owner=None,
    terminating=False,
):
    """Build a pod for `create_pod`; by default one that has been Running and Ready for an hour.

    `cpu` and `memory` are the requests of its one container, unless `containers` is given; `spec` adds to its spec.
    `age` is the seconds since it started (None: no start time), and `ready_age` those since its Ready condition last
    changed (default: `age`). `ready` is True, False, "Unknown", or None for no condition.
    """
    metadata = {"namespace": namespace, "name": name, "labels": {WORKLOAD_LABEL: workload, **(labels or {})}}
    if owner:
        metadata["ownerReferences"] = [owner_reference(owner)]
    if terminating:
        metadata["finalizers"] = [HOLD_FINALIZER]
    started, containers = None if age is None else ago(age), list(containers or [container(cpu=cpu, memory=memory)])
    ready_since = started or ago(0) if ready_age is None else ago(ready_age)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"containers": containers, **(spec or {})},
        "status": pod_status(phase, ready, started, ready_since, [each["name"] for each in containers]),
    }


def create_pod(api, body):
    """Create a pod that `pod` built, with its status, and return it as stored."""
    stored = api.patch(api.create(body), {"status": body["status"]}, "status")
    if HOLD_FINALIZER in body["metadata"].get("finalizers", ()):
        return api.delete(stored)
    return stored
