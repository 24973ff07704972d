"""Copies of objects that the API server has stored, ready to be put into etcd.

One object of each kind goes through the API server, which validates it and fills in its defaults. The others are its
stored bytes with other names and UIDs of the same length, so that protobuf's length prefixes stay right. Clients cannot
tell the difference, and 50,000 pods need no 100,000 requests.
"""

from dataclasses import dataclass

from benchmarks.fleet import etcd
from benchmarks.fleet.shapes import TEMPLATE_HASH, Shape
from benchmarks.fleet.workloads import REPLICAS, TARGET_UTILIZATION, Workload, namespace_name
from tests.support import builders
from trimtab.tools.sandbox.client import Api, Object

_MODEL_POD = 99_999_999
MODEL = Workload(namespace_name(9_999_999), 9_999_999, [_MODEL_POD])
_FOLDERS = {
    "Namespace": "/registry/namespaces",
    "Deployment": "/registry/deployments",
    "ReplicaSet": "/registry/replicasets",
    "Pod": "/registry/pods",
    "Event": "/registry/events",
    "HorizontalPodAutoscaler": "/registry/horizontalpodautoscalers",
    "Autoscaler": "/registry/trimtab.dev/autoscalers",
}


@dataclass(frozen=True)
class Stamp:
    api_version: str
    kind: str
    uid: str
    stored: bytes

    @property
    def folder(self) -> str:
        return _FOLDERS[self.kind]

    def name(self, workload: Workload, pod: int = 0) -> str:
        if self.kind == "Namespace":
            return workload.namespace
        return workload.pod_name(pod) if self.kind == "Pod" else workload.name

    def put(self, workload: Workload, pod: int = 0) -> Object:
        copy = self.stored
        for model, actual in (
            (MODEL.pod_name(_MODEL_POD), workload.pod_name(pod)),
            (MODEL.name, workload.name),
            (MODEL.namespace, workload.namespace),
            (_uid("ReplicaSet", MODEL.number), _uid("ReplicaSet", workload.number)),
            (self.uid, _uid(self.kind, pod if self.kind == "Pod" else workload.number)),
        ):
            assert len(model) == len(actual)
            copy = copy.replace(model.encode(), actual.encode())
        return etcd.put(_key(self.kind, workload.namespace, self.name(workload, pod)), copy)

    def delete(self, workload: Workload, pod: int = 0) -> Object:
        return etcd.delete(_key(self.kind, workload.namespace, self.name(workload, pod)))


class Stamps:
    def __init__(self, api: Api, store: etcd.Etcd, shape: Shape, autoscaler_spec: Object, hpa_spec: Object) -> None:
        keys = set()

        def stamp(body: Object) -> Stamp:
            key = _key(body["kind"], MODEL.namespace, body["metadata"]["name"])
            keys.add(key)
            return Stamp(body["apiVersion"], body["kind"], body["metadata"]["uid"], store.get(key))

        deployment = builders.workload("Deployment", MODEL.namespace, MODEL.name, REPLICAS)
        deployment["spec"]["template"]["spec"] = shape.spec()
        metric = builders.cpu_metric(TARGET_UTILIZATION)
        autoscaler = builders.autoscaler(deployment, metric, maxReplicas=10 * REPLICAS)

        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": MODEL.namespace}}
        self.namespace = stamp(api.create(namespace))
        self.deployment = stamp(api.create(deployment))
        self.deployment_at_zero = stamp(api.patch(deployment, {"spec": {"replicas": 0}}))
        self.autoscaler = stamp(api.create(autoscaler | {"spec": autoscaler["spec"] | autoscaler_spec}))
        self.hpa = stamp(api.create(builders.as_hpa(autoscaler) | {"spec": autoscaler["spec"] | hpa_spec}))
        pod = api.create(_pod(shape))
        self.pending_pod = stamp(pod)
        self.running_pod = stamp(api.patch(pod, {"status": shape.running_status()}, "status"))
        # A pod on a node stays until its kubelet confirms the end.
        self.terminating_pod = stamp(api.delete(pod))
        store.apply(map(etcd.delete, keys))


def delete_events(namespace: str) -> Object:
    return etcd.delete_under(f"{_FOLDERS['Event']}/{namespace}")


def _pod(shape: Shape) -> Object:
    owner = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": f"{MODEL.name}-{TEMPLATE_HASH}",
        "uid": _uid("ReplicaSet", MODEL.number),
        "controller": True,
    }
    metadata = {
        "namespace": MODEL.namespace,
        "name": MODEL.pod_name(_MODEL_POD),
        "labels": shape.labels(MODEL.name),
        "annotations": shape.annotations(),
        "ownerReferences": [owner],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": shape.spec() | {"nodeName": "node"}}


def _key(kind: str, namespace: str, name: str) -> str:
    return f"{_FOLDERS[kind]}/{name}" if kind == "Namespace" else f"{_FOLDERS[kind]}/{namespace}/{name}"


def _uid(kind: str, number: int) -> str:
    return f"{list(_FOLDERS).index(kind):08x}-0000-4000-8000-{number:012x}"
