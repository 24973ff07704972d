"""One script of requests goes to the model and to the real kube-apiserver, and the answers must be the same.

They are compared in what a controller may rely on: versions by their order, and UIDs by their identity.
"""

import json

import pytest

from tests.simulation.api_server import StatusError
from tests.simulation.objects import job_scaler, override
from tests.simulation.world import World
from tests.support.builders import autoscaler, deployment, external_metric, pod
from trimtab.tools.sandbox.client import RequestError

OURS = "/apis/trimtab.dev/v1alpha1/namespaces/{}/"
PARTIAL = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


class Model:
    def __init__(self, world):
        self._world = world

    def send(self, method, path, body, query, metadata_only):
        try:
            return self._world.server.handle(method, path, query, body, metadata_only=metadata_only)
        except StatusError as error:
            return error.status, error.message

    def watch(self, path, query, metadata_only, meanwhile):
        events = []
        self._world.server.watch(path, query, events.append, metadata_only=metadata_only)
        meanwhile()
        self._world.run(int(query["timeoutSeconds"]) + 1)
        assert events.pop() is None
        return events


class Real:
    def __init__(self, api):
        self._api = api

    def send(self, method, path, body, query, metadata_only):
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
        if metadata_only:
            headers["Accept"] = PARTIAL.format("List" if "limit" in query else "")
        try:
            return self._api.send(method, path, body, headers, query).json()
        except RequestError as error:
            return error.status, error.message

    def watch(self, path, query, metadata_only, meanwhile):
        headers = {"Accept": PARTIAL.format("")} if metadata_only else {}
        reply = self._api.send("GET", path, None, headers, query | {"watch": "true"}, stream=True)
        meanwhile()
        return [json.loads(line) for line in reply.read().splitlines()]


class Script:
    """Sends requests, and keeps what matters of each answer."""

    def __init__(self, server, namespace):
        self._server, self.namespace, self.answers = server, namespace, []
        self._versions, self._uids = [], []

    def __call__(self, method, path, body=None, *, shows=(), metadata_only=False, **query):
        reply = self._server.send(method, path, body, query, metadata_only)
        if isinstance(reply, tuple):
            self.answers.append((method, path, reply[0], "already exists" in reply[1]))
        else:
            self.answers.append((method, path, "done" if method == "DELETE" else self._gist(reply, shows)))
        return reply

    def watch(self, path, since, *, seconds=1, metadata_only=False, meanwhile=lambda: None, **query):
        query |= {"resourceVersion": since, "timeoutSeconds": str(seconds)}
        events = self._server.watch(path, query, metadata_only, meanwhile)
        changes = [each for each in events if each["type"] not in ("BOOKMARK", "ERROR")]
        self.answers.append([(each["type"], self._gist(each["object"], ())) for each in changes])
        self.answers.append([each["object"]["code"] for each in events if each["type"] == "ERROR"])
        bookmarks = [version_of(each["object"]) for each in events if each["type"] == "BOOKMARK"]
        self.answers.append({int(version) > int(since) for version in bookmarks})

    def _gist(self, body, shows):
        if "items" in body:
            items = [self._gist(each | {"kind": None}, shows) for each in body["items"]]
            return body["kind"], items, bool(body["metadata"].get("continue"))
        metadata = body.get("metadata", {})
        return {
            "kind": body["kind"],
            "has a spec": "spec" in body,
            "is being deleted": "deletionTimestamp" in metadata,
            "uid": _rank(self._uids, metadata.get("uid")),
            "version": _rank(self._versions, int(metadata.get("resourceVersion", 0)), in_order=True),
            **{field: metadata.get(field) for field in ("name", "namespace", "generation", "finalizers")},
            "shows": [show(body) for show in shows],
        }


def _rank(seen, value, *, in_order=False):
    if value not in seen:
        seen.append(value)
    return (sorted(seen) if in_order else seen).index(value)


def version_of(body):
    return body["metadata"]["resourceVersion"]


def spec(body):
    return body["spec"]


def status(body):
    return body.get("status")


def labelled(body, **labels):
    return body | {"metadata": body["metadata"] | {"labels": labels}}


def custom_resources(ask):
    path, whole = OURS.format(ask.namespace) + "autoscalers", (spec, status)
    body = autoscaler(deployment(ask.namespace), external_metric(fallback={"replicas": 2}))
    del body["spec"]["minReplicas"]
    ask("POST", path, body, shows=whole, dryRun="All")
    ask("GET", f"{path}/web")
    first = ask("POST", path, body | {"status": {"currentReplicas": 9}}, shows=whole)
    ask("POST", path, body)
    report = {"spec": first["spec"] | {"maxReplicas": 99}, "status": {"currentReplicas": 3}}
    second = ask("PUT", f"{path}/web/status", first | report, shows=whole)
    ask("PUT", f"{path}/web/status", first | report)
    ask("PUT", f"{path}/web/status", second | {"metadata": second["metadata"] | {"uid": "another"}})
    ask("PUT", f"{path}/web/status", second, metadata_only=True)
    ask("PATCH", f"{path}/web/status", {"metadata": {"resourceVersion": version_of(first)}, "status": {"lease": "a"}})
    ask("PATCH", f"{path}/web/status", {"status": {"currentReplicas": None, "lease": "a"}}, shows=whole)
    ask("PATCH", f"{path}/web", {"metadata": {"labels": {"tier": "a"}}, "status": {"lease": "b"}}, shows=whole)
    ask("PATCH", f"{path}/web", {"spec": {"maxReplicas": 5, "minReplicas": None}}, shows=whole)
    ask("PUT", f"{path}/web", first)
    latest = ask("GET", f"{path}/web", metadata_only=True)
    body["metadata"] |= {"resourceVersion": version_of(latest), "finalizers": ["example.com/hold"]}
    ask("PUT", f"{path}/web", body, shows=whole)
    ask("DELETE", f"{path}/web", {"preconditions": {"uid": "another"}})
    ask("DELETE", f"{path}/web", {"preconditions": {"resourceVersion": version_of(first)}})
    ask("DELETE", f"{path}/web", {"preconditions": {"uid": first["metadata"]["uid"]}})
    ask("GET", f"{path}/web")
    ask("PATCH", f"{path}/web", {"metadata": {"finalizers": None}}, shows=())
    ask("GET", f"{path}/web")
    ask("PUT", f"{path}/web/status", second)
    ask("DELETE", f"{path}/web")
    ask("POST", OURS.format(ask.namespace) + "jobscalers", job_scaler(ask.namespace, "encode", "videos"), shows=whole)


def scales(ask):
    def manager(body):
        entries = body["metadata"]["managedFields"]
        return [each["manager"] for each in entries if "f:replicas" in each["fieldsV1"].get("f:spec", {})]

    def change(version, replicas):
        body = {"metadata": {"resourceVersion": version}, "spec": {"replicas": replicas}}
        return ask("PATCH", f"{path}/web/scale", body, shows=(spec, status), fieldManager="trimtab")

    path = f"/apis/apps/v1/namespaces/{ask.namespace}/deployments"
    ask("GET", f"{path}/web/scale")
    first = ask("POST", path, deployment(ask.namespace, replicas=2), shows=[manager], fieldManager="argocd")
    ask("GET", f"{path}/web/scale", shows=(spec, status))
    second = change(version_of(first), 5)
    change(version_of(second), 5)
    change(version_of(first), 6)
    ask("GET", f"{path}/web", shows=[manager], metadata_only=True)
    third = ask("PATCH", f"{path}/web/status", {"status": {"replicas": 5}})
    change(version_of(second), 0)
    change(version_of(third), 0)
    ask("GET", f"{path}/web", shows=[lambda body: body["spec"]["replicas"]])


def leases(ask):
    path = f"/apis/coordination.k8s.io/v1/namespaces/{ask.namespace}/leases"
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "trimtab"}}
    ask("GET", f"{path}/trimtab")
    first = ask("POST", path, lease | {"spec": {"holderIdentity": "a"}}, shows=[spec])
    ask("POST", path, lease | {"spec": {"holderIdentity": "b"}})
    ask("PUT", f"{path}/trimtab", first | {"spec": {"holderIdentity": "b"}}, shows=[spec])
    ask("PUT", f"{path}/trimtab", first | {"spec": {"holderIdentity": "a", "leaseTransitions": 1}})


def jobs(ask):
    path = f"/apis/batch/v1/namespaces/{ask.namespace}/jobs"
    job = {"apiVersion": "batch/v1", "kind": "Job", **job_scaler("", "", "")["spec"]["jobTemplate"]}
    ask("POST", path, job | {"metadata": {"name": "a-1"}}, metadata_only=True, dryRun="All")
    first = ask("POST", path, job | {"metadata": {"name": "a-1", "labels": {"scaler": "a"}}}, metadata_only=True)
    ask("POST", path, job | {"metadata": {"name": "a-1"}}, dryRun="All")
    ask("POST", path, job | {"metadata": {"name": "b-1", "labels": {"other": "b"}}})
    ask("GET", path, labelSelector="scaler")
    for uid in ("another", first["metadata"]["uid"]):
        ask("DELETE", f"{path}/a-1", {"propagationPolicy": "Background", "preconditions": {"uid": uid}})
    ask("POST", path, job | {"metadata": {"name": "a-1"}})


def evictions(ask):
    def evict(seconds):
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web-1"}}
        ask("POST", f"{path}/web-1/eviction", body | {"deleteOptions": {"gracePeriodSeconds": seconds}})

    path = f"/api/v1/namespaces/{ask.namespace}/pods"
    evict(600)
    ask("POST", path, pod(ask.namespace, "web-1", spec={"nodeName": "node-1"}))
    for seconds in (600, 900):
        evict(seconds)
        ask("GET", f"{path}/web-1", shows=[lambda body: body["metadata"]["deletionGracePeriodSeconds"]])
    ask("DELETE", f"{path}/web-1", {"gracePeriodSeconds": 0})


def lists_and_watches(ask):
    def delete(names):
        for name in names:
            ask("DELETE", f"{path}/{name}")

    path = OURS.format(ask.namespace) + "scalingoverrides"
    since = version_of(ask("GET", path))
    for name in "cabed":
        freeze = override(ask.namespace, "Freeze", "2099-01-01T00:00:00Z", called=name)
        ask("POST", path, labelled(freeze, team="x" if name in "ab" else "y"))
    page = ask("GET", path, limit="3", metadata_only=True)
    ask("DELETE", f"{path}/e")
    # The later pages are of the listing as it was at the first.
    last = ask("GET", path, limit="3", **{"continue": page["metadata"]["continue"]})
    ask.answers.append(version_of(last) == version_of(page))
    ask("GET", path, labelSelector="team in (x,z)")
    ask("PATCH", f"{path}/a", {"metadata": {"labels": {"team": "y"}}})
    ask("PATCH", f"{path}/c", {"metadata": {"labels": {"team": "x"}}})
    latest = ask("PATCH", f"{path}/b", {"spec": {"reason": "another"}})
    ask.watch(path, since)
    ask.watch(path, version_of(page), labelSelector="team=x", metadata_only=True)
    ask.watch(path, "1")
    bookmarks = {"seconds": 4, "allowWatchBookmarks": "true"}
    ask.watch(path, version_of(latest), labelSelector="team=z", meanwhile=lambda: delete("a"), **bookmarks)
    # As a client does after etcd was restored.
    ask.watch(path, str(int(version_of(latest)) + 1_000_000), meanwhile=lambda: delete("bcd"), **bookmarks)


def discovery(ask):
    def deployments(body):
        named = {each["name"]: (each["kind"], each["namespaced"]) for each in body["resources"]}
        return named["deployments"], named["deployments/scale"]

    ask("GET", "/apis/apps", shows=[lambda body: body["preferredVersion"]["version"]])
    ask("GET", "/apis/apps/v1", shows=[deployments])
    ask("GET", "/apis/example.com")
    ask("GET", "/apis/example.com/v1/things")
    ask("GET", f"/api/v1/namespaces/{ask.namespace}", shows=[lambda body: body["metadata"]["labels"]])


@pytest.mark.parametrize("script", [custom_resources, scales, leases, jobs, evictions, lists_and_watches, discovery])
def test_the_model_answers_as_the_real_api_server_does(api, namespace, script):
    real = Script(Real(api), namespace)
    script(real)
    with World() as world:
        world.add_namespace(namespace)
        # As the real one has, since it started.
        world.server.compact()
        model = Script(Model(world), namespace)
        script(model)
    for modelled, answered in zip(model.answers, real.answers, strict=True):
        assert modelled == answered
