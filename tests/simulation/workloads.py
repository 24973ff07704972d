"""The rest of Kubernetes: pods that follow their workloads, Jobs that run, and the garbage collector.

Each step works from what is stored, so it carries on from a restore.
"""

from collections import defaultdict
from dataclasses import dataclass

from tests.simulation.api_server import key_of, kinds, merged

_REACTION = 0.05
_TERMINATION = 2
_TEMPLATE_HASH = "5d8f7"


@dataclass
class Habits:
    """Of the pods of one workload, or of the Jobs whose names differ only after the last dash."""

    start_seconds: float = 3
    # Pods that start while this is set never turn ready, and Jobs that end fail.
    crashes: bool = False
    # Of a Job: the metric from which it takes one item, and how long it works on that. With no item it ends at once.
    queue: str | None = None
    work_seconds: float = 20
    # Whether the test itself removes a pod that is terminating.
    ends_its_own_pods: bool = False


class Workloads:
    def __init__(self, loop, server, metrics):
        self._loop, self._server, self._metrics = loop, server, metrics
        # By namespace and name.
        self.habits = defaultdict(Habits)
        self._due, self._items_in_hand = set(), {}
        for kind in kinds():
            server.listeners[kind].append(self._collect_garbage)
        for kind in ("Deployment", "StatefulSet"):
            server.listeners[kind].append(self._on_workload)
        server.listeners["Pod"].append(self._on_pod)
        server.listeners["Job"].append(self._on_job)

    def pods_of(self, namespace, name):
        """Oldest first, and without those that are terminating."""
        return [
            pod
            for (home, _), pod in self._server.objects["Pod"].items()
            if home == namespace and _workload_of(pod)[2] == name and "deletionTimestamp" not in pod["metadata"]
        ]

    def crash(self, namespace, name, count):
        """Those pods try to start again, as their habits allow."""
        for pod in self.pods_of(namespace, name)[:count]:
            self._set_pod_status(pod, ready=False, crashed=True)

    def _soon(self, seconds, step, kind, key, uid=None):
        """`step` gets the object as it then is, if it still exists."""

        def run():
            self._due.discard((step, kind, key, uid))
            if (body := self._server.objects[kind].get(key)) and uid in (None, body["metadata"]["uid"]):
                step(body)

        if (step, kind, key, uid) not in self._due:
            self._due.add((step, kind, key, uid))
            self._loop.later(seconds, run)

    def _next(self, seconds, step, body):
        self._soon(seconds, step, body["kind"], key_of(body), body["metadata"]["uid"])

    def _change(self, body, patch):
        if (new := merged(body, patch)) != body:
            self._server.commit(body["kind"], body, new)

    def _remove(self, body):
        self._server.commit(body["kind"], body, None)

    def _collect_garbage(self, old, new):
        if new is None and old["kind"] not in ("Pod", "Event"):
            self._loop.later(_REACTION, self._remove_dependents, old)

    def _remove_dependents(self, owner):
        if self._server.objects[owner["kind"]].get(key_of(owner), {}).get("metadata", {}).get("uid") != _uid(owner):
            everything = [body for objects in self._server.objects.values() for body in objects.values()]
            for body in everything:
                if any(each["uid"] == _uid(owner) for each in body["metadata"].get("ownerReferences", ())):
                    self._remove(body)

    # Deployments and StatefulSets

    def _on_workload(self, old, new):
        if new and not (old and old["metadata"]["generation"] == new["metadata"]["generation"]):
            self._soon(_REACTION, self._follow, new["kind"], key_of(new))

    def _on_pod(self, old, new):
        kind, *key = _workload_of(new or old)
        if kind:
            self._soon(_REACTION, self._follow, kind, tuple(key))
            if new and "deletionTimestamp" in new["metadata"]:
                if not self.habits[tuple(key)].ends_its_own_pods:
                    self._next(_TERMINATION, self._remove, new)
            elif new and not is_ready(new):
                self._next(self.habits[tuple(key)].start_seconds, self._start, new)

    def _follow(self, workload):
        pods, wanted = self.pods_of(*key_of(workload)), workload["spec"]["replicas"]
        pods.sort(key=lambda pod: (not is_ready(pod), -_deletion_cost(pod)))
        for pod in pods[wanted:]:
            self._change(pod, {"metadata": {"deletionTimestamp": self._server.stamp()}})
        for _ in range(wanted - len(pods)):
            self._add_pod(workload)
        status = {"replicas": wanted, "updatedReplicas": wanted, "readyReplicas": sum(map(is_ready, pods[:wanted]))}
        self._change(workload, {"status": status})

    def _add_pod(self, workload):
        (namespace, name), template = key_of(workload), workload["spec"]["template"]
        labels = template["metadata"]["labels"]
        owner = {"apiVersion": "apps/v1", "kind": workload["kind"], "name": name, "uid": _uid(workload)}
        owners = [owner | {"controller": True}]
        if workload["kind"] == "Deployment":
            # There is no ReplicaSet. The second reference is for the garbage collector.
            labels = labels | {"pod-template-hash": _TEMPLATE_HASH}
            replica_set = {"kind": "ReplicaSet", "name": f"{name}-{_TEMPLATE_HASH}", "uid": f"{_uid(workload)}-set"}
            owners = [owners[0] | replica_set, owner]
        metadata = {"name": f"{name}-{self._server.version}", "labels": labels, "ownerReferences": owners}
        body = {"metadata": metadata, "spec": template["spec"]}
        pod = self._server.handle("POST", f"/api/v1/namespaces/{namespace}/pods", {"dryRun": "All"}, body)
        self._server.commit("Pod", None, pod | {"status": self._pod_status(pod, ready=False, crashed=False)})

    def _start(self, pod):
        if self.habits[_workload_of(pod)[1:]].crashes:
            self._next(10, self._start, pod)
            if not pod["status"]["containerStatuses"][0]["restartCount"]:
                self._set_pod_status(pod, ready=False, crashed=True)
        else:
            self._set_pod_status(pod, ready=True, crashed=False)

    def _set_pod_status(self, pod, *, ready, crashed):
        self._server.commit("Pod", pod, pod | {"status": self._pod_status(pod, ready=ready, crashed=crashed)})

    def _pod_status(self, pod, *, ready, crashed):
        before, now = pod.get("status", {}), self._server.stamp()
        restarts = crashed + sum(each["restartCount"] for each in before.get("containerStatuses", ()))
        state = {"waiting": {"reason": "CrashLoopBackOff"}} if crashed else {"running": {}}
        return {
            "phase": "Running",
            "startTime": before.get("startTime", now),
            "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": now}],
            "containerStatuses": [
                {"name": pod["spec"]["containers"][0]["name"], "restartCount": restarts, "state": state}
            ],
        }

    # Jobs, which get no pod objects

    def _on_job(self, old, new):
        if new is None or is_finished(new):
            if (item := self._items_in_hand.pop(_uid(new or old), None)) is not None:
                self._metrics.end_item(*item, done=bool(new and new["status"].get("succeeded")))
            if new and "ttlSecondsAfterFinished" in new["spec"]:
                self._next(new["spec"]["ttlSecondsAfterFinished"], self._remove, new)
        elif not new.get("status", {}).get("active"):
            self._next(_REACTION, self._give_job_a_pod, new)
        elif not new["status"].get("ready"):
            self._next(self._habits_of_job(new).start_seconds, self._start_job, new)
        else:
            habits, namespace = self._habits_of_job(new), key_of(new)[0]
            if (
                habits.queue
                and _uid(new) not in self._items_in_hand
                and self._metrics.take_item(namespace, habits.queue)
            ):
                self._items_in_hand[_uid(new)] = namespace, habits.queue
            has_work = not habits.queue or _uid(new) in self._items_in_hand
            self._next(habits.work_seconds if has_work else 1, self._end_job, new)

    def _habits_of_job(self, job):
        namespace, name = key_of(job)
        return self.habits[namespace, name.rpartition("-")[0]]

    def _give_job_a_pod(self, job):
        self._change(job, {"status": {"active": 1, "ready": 0}})

    def _start_job(self, job):
        if not is_finished(job):
            self._change(job, {"status": {"ready": 1}})

    def _end_job(self, job):
        end, count = ("Failed", "failed") if self._habits_of_job(job).crashes else ("Complete", "succeeded")
        condition = {"type": end, "status": "True", "lastTransitionTime": self._server.stamp()}
        self._change(job, {"status": {"active": None, "ready": 0, count: 1, "conditions": [condition]}})


def is_ready(pod):
    return any(each["status"] == "True" for each in pod.get("status", {}).get("conditions", ()))


def is_finished(job):
    return bool(job.get("status", {}).get("conditions"))


def _uid(body):
    return body["metadata"]["uid"]


def _deletion_cost(pod):
    return int(pod["metadata"].get("annotations", {}).get("controller.kubernetes.io/pod-deletion-cost", 0))


def _workload_of(pod):
    """Its kind, namespace and name."""
    owner = pod["metadata"].get("ownerReferences", [{}])[-1]
    return owner.get("kind"), pod["metadata"]["namespace"], owner.get("name")
