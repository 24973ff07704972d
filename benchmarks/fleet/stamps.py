"""Copies of objects that the API server has stored, ready to be put into etcd.

One object of each kind goes through the API server, which validates it and fills in its defaults. The others are its
stored bytes with other names and UIDs of the same length, so that protobuf's length prefixes stay right. Clients cannot
tell the difference, and 50,000 pods need no 100,000 requests.
"""

from dataclasses import dataclass

from benchmarks.fleet import etcd
from benchmarks.fleet.shapes import TEMPLATE_HASH, Shape
from benchmarks.fleet.workloads import TARGET_UTILIZATION, Workload, namespace_name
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
    "ScaledObject": "/registry/keda.sh/scaledobjects",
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
            (_uid("Deployment", MODEL.number), _uid("Deployment", workload.number)),
            (self.uid, _uid(self.kind, pod if self.kind == "Pod" else workload.number)),
        ):
            assert len(model) == len(actual)
            copy = copy.replace(model.encode(), actual.encode())
        return etcd.put(_key(self.kind, workload.namespace, self.name(workload, pod)), copy)

    def delete(self, workload: Workload, pod: int = 0) -> Object:
        return etcd.delete(_key(self.kind, workload.namespace, self.name(workload, pod)))


class Stamps:
    def __init__(
        self, api: Api, store: etcd.Etcd, shape: Shape, replicas: int, autoscaler_spec: Object, hpa_spec: Object
    ) -> None:
        self._api, self._store = api, store
        keys = set()

        def stamp(body: Object) -> Stamp:
            keys.add(_key(body["kind"], MODEL.namespace, body["metadata"]["name"]))
            return self.of(body)

        deployment = builders.workload("Deployment", MODEL.namespace, MODEL.name, replicas)
        deployment["spec"]["template"]["spec"] = shape.spec()
        metric = builders.cpu_metric(TARGET_UTILIZATION)
        autoscaler = builders.autoscaler(deployment, metric, maxReplicas=10 * replicas)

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

    def of(self, body: Object) -> Stamp:
        """From an object of the model workload, as it is stored now."""
        stored = self._store.get(_key(body["kind"], MODEL.namespace, body["metadata"]["name"]))
        return Stamp(body["apiVersion"], body["kind"], body["metadata"]["uid"], stored)

    def another(self, api_version: str, kind: str, spec: Object) -> Stamp:
        metadata = {"namespace": MODEL.namespace, "name": MODEL.name}
        self._store.apply([self.namespace.put(MODEL)])
        stamp = self.of(self._api.create({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}))
        self._store.apply([stamp.delete(MODEL), self.namespace.delete(MODEL)])
        return stamp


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
