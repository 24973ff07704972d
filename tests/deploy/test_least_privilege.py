"""The API server's audit log, against the chart's roles: the controller uses all of them and lacks nothing."""

import json

import yaml

from tests.deploy.rendering import of_kind, render
from tests.deploy.scaling import FAST
from tests.jobs.objects import job_scaler
from tests.support.builders import (
    autoscaler,
    cpu_metric,
    create_pod,
    external_metric,
    no_windows,
    pod,
    replicas,
    workload,
)
from tests.support.chart import install_chart
from tests.support.custom_targets import widget, widget_crd
from tests.support.waiting import eventually
from trimtab.api import API_VERSION
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

ACCOUNT = "system:serviceaccount:trimtab-system:trimtab"
BUILT_IN = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
WATCHED, UNWATCHED = widget_crd(), widget_crd()
VALUES = FAST | {"rbac": {"watchedKinds": [{"apiGroup": WATCHED["spec"]["group"], "resources": ["widgets"]}]}}
# Asked for only after a conflict or a gap in a watch.
AFTER_A_FAULT = {("trimtab.dev", "autoscalers", "get"), ("trimtab.dev", "jobscalers", "get")}
# Used only for queue workers, and tested with them.
FOR_BUSY_PODS = {("", "pods", "patch"), ("", "pods/eviction", "create")}
# Used only after an hour or a week, and tested with the forecast.
FOR_DEMAND_HISTORIES = {("trimtab.dev", "demandhistories", verb) for verb in ("list", "create", "delete")}


def granted():
    objects = render(VALUES)
    roles = of_kind(objects, "Role") + of_kind(objects, "ClusterRole")
    bound = {each["roleRef"]["name"] for each in objects if "roleRef" in each}
    return {
        (group, resource, verb)
        for role in roles
        if role["metadata"]["name"] in bound
        for rule in role["rules"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def requests(audit_log, decision):
    found = set()
    # What follows the last newline is still being written.
    for event in map(json.loads, audit_log.read_text().split("\n")[:-1]):
        if (about := event.get("objectRef")) and event["annotations"]["authorization.k8s.io/decision"] == decision:
            resource = "/".join(filter(None, (about["resource"], about.get("subresource"))))
            found.add((about.get("apiGroup", ""), resource, event["verb"]))
    return found


def covers(right, request):
    group, resource, verb = request
    resources = ("*", resource, f"*/{resource.partition('/')[2]}")
    return right[0] in ("*", group) and right[1] in resources and right[2] == verb


def create_targets(cluster):
    """One of each kind, asked for 2 replicas. The custom kinds' pods belong to the others, so owners are looked up."""
    api = cluster.api
    cluster.install_crds([UNWATCHED, WATCHED])
    targets = [api.create(workload(kind, "default", kind.lower())) for kind in BUILT_IN]
    for name, definition in {"unwatched": UNWATCHED, "watched": WATCHED}.items():
        targets.append(api.create(widget(definition, "default", name, selector="app=custom")))
    for owner in [*targets[: len(BUILT_IN)], targets[-1]]:
        owned = create_pod(api, pod("default", owner["metadata"]["name"], "custom", owner=owner))
        cluster.metrics.set_usage(owned, cpu="1m")
        cluster.metrics.set_custom(owned, "sessions", 0)

    cluster.metrics.set_external("default", "queue", 20)
    per_pod = {"metric": {"name": "sessions"}, "target": {"type": "AverageValue", "averageValue": "1"}}
    for target in targets:
        more = [] if target["kind"] in BUILT_IN else [cpu_metric(), {"type": "Pods", "pods": per_pod}]
        api.create(autoscaler(target, external_metric(), *more, behavior=no_windows(), forecast={}))
    # An earlier Autoscaler's history is taken over.
    left_behind = {"metadata": {"name": "deployment"}, "spec": {"format": 1, "autoscalerUid": "earlier", "series": []}}
    api.create({"apiVersion": API_VERSION, "kind": "DemandHistory", **left_behind})
    return targets


def create_source_with_a_login(api):
    metadata = {"namespace": "trimtab-system", "name": "login", "labels": {"trimtab.dev/credentials": "true"}}
    api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"token": "dummy"}})
    address = {"url": f"http://{LOOPBACK}:{free_port()}"}
    api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": address})
    block = {
        "valuesFrom": [{"field": "url", "keys": [{"kind": "ConfigMap", "name": "login", "key": "url"}]}],
        "bearerToken": {"name": "login", "key": "token"},
    }
    spec = {"type": "Prometheus", "prometheus": block}
    api.create({"apiVersion": API_VERSION, "kind": "MetricSource", "metadata": metadata, "spec": spec})


def test_the_controller_uses_every_right_and_lacks_none(private_cluster, tmp_path):
    policy, audit_log = tmp_path / "policy.yaml", tmp_path / "audit.log"
    rule = {"level": "Metadata", "users": [ACCOUNT], "omitStages": ["RequestReceived"]}
    policy.write_text(yaml.safe_dump({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]}))
    cluster = private_cluster(api_server_flags=[f"--audit-policy-file={policy}", f"--audit-log-path={audit_log}"])
    release = install_chart(cluster, VALUES)
    targets = create_targets(cluster)
    create_source_with_a_login(cluster.api)
    cluster.api.create(job_scaler("default"))
    ended = {"action": "Freeze", "until": "2000-01-01T00:00:00Z", "reason": "over", "author": "ana"}
    metadata = {"namespace": "default", "name": "ended"}
    cluster.api.create({"apiVersion": API_VERSION, "kind": "ScalingOverride", "metadata": metadata, "spec": ended})
    everywhere = {"metadata": {"name": "everywhere"}, "spec": {"namespaceSelector": {}, "maxReplicas": 100}}
    cluster.api.create({"apiVersion": API_VERSION, "kind": "AutoscalerPolicy", **everywhere})
    release.start_controller()

    eventually(lambda: [replicas(cluster.api, target) for target in targets], [2] * len(targets))
    rights = granted() - AFTER_A_FAULT - FOR_BUSY_PODS - FOR_DEMAND_HISTORIES

    def unused():
        made = requests(audit_log, "allow")
        return {right for right in rights if not any(covers(right, request) for request in made)}

    eventually(unused, set(), interval=0.5)
    assert requests(audit_log, "forbid") == {(UNWATCHED["spec"]["group"], "widgets", "list")}
