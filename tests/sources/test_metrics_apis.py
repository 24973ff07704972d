"""The three metrics APIs: what we ask, and what bad answers do."""

import json

import pytest

from tests.servers.controller import Controller
from tests.support.builders import (
    ago,
    autoscaler,
    condition,
    cpu_metric,
    create_pod,
    deployment,
    external_metric,
    no_windows,
    pod,
    replicas,
)
from tests.support.core import ingress, per_pod
from tests.support.reading import event_messages, wait_for_reason
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("metrics-apis")


def items(*entries):
    return {"body": json.dumps({"items": entries})}


BAD_ANSWERS = {
    "forbidden": ({"status": 403}, "let the controller get and list external.metrics.k8s.io"),
    "unknown": ({"status": 404}, "check that a metrics adapter is installed and serves this metric"),
    "unavailable": ({"status": 503}, "kubectl get apiservices"),
    "html": ({"body": "<html>secret</html>"}, "malformed reply"),
    "binary": ({"body": b'{"items":[{"value":"\xff"}]}'}, "malformed reply"),
    "nested": ({"body": '{"items":[{"value":' + "[" * 100_000}, "malformed reply"),
    "shapeless": ({"body": '{"kind":"Status"}'}, "malformed reply"),
    "empty": (items(), "has no values"),
    "valueless": (items({}), "missing or not a finite number"),
    "nan": (items({"value": "NaN"}), "missing or not a finite number"),
    "suffix": (items({"value": "m"}), "missing or not a finite number"),
    "negative": (items({"value": "5"}, {"value": "-1"}), "negative"),
    "stale": (items({"value": "1"}, {"value": "1", "timestamp": "2020-01-01T00:00:00Z"}), "stale"),
    "undated": (items({"value": "1", "timestamp": "yesterday"}), "timestamp is malformed"),
}


def test_a_bad_answer_holds_its_autoscaler_and_disturbs_no_other(api, namespace, metrics, controller):
    held = {}
    for name, (fault, _) in BAD_ANSWERS.items():
        metrics.fail(namespace, "external", name, **fault)
        target = api.create(deployment(namespace, name, 5))
        held[name] = target, api.create(autoscaler(target, external_metric(name), behavior=no_windows()))
    healthy = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 30)
    api.create(autoscaler(healthy, external_metric()))

    eventually(lambda: replicas(api, healthy), 3)
    for name, (target, created) in held.items():
        message = wait_for_reason(api, created, "ScalingActive", "FailedGetExternalMetric")
        assert BAD_ANSWERS[name][1] in message
        assert "secret" not in message
        assert replicas(api, target) == 5
    assert len(eventually(lambda: event_messages(api, held["empty"][1], "FailedGetExternalMetric"))) == 1


@pytest.mark.parametrize("bad", [{"cpu": "lots"}, {"cpu": "-5m"}, {"cpu": "1m", "timestamp": ago(3600)}])
def test_one_pods_bad_sample_spoils_only_its_own_workload(api, namespace, metrics, controller, bad):
    spoilt, healthy = (api.create(deployment(namespace, name, 2)) for name in ("spoilt", "healthy"))
    metrics.set_usage(create_pod(api, pod(namespace, "spoilt-0", "spoilt")), **bad)
    for name, workload in (("spoilt-1", "spoilt"), ("healthy-0", "healthy"), ("healthy-1", "healthy")):
        metrics.set_usage(create_pod(api, pod(namespace, name, workload)), "1m")
    created = api.create(autoscaler(spoilt, cpu_metric(200), behavior=no_windows()))
    api.create(autoscaler(healthy, cpu_metric(200), behavior=no_windows()))
    eventually(lambda: replicas(api, healthy), 1)
    eventually(lambda: "pod spoilt-0" in condition(api, created, "ScalingActive")["message"])
    assert replicas(api, spoilt) == 2


def test_names_and_selectors_travel_as_data(api, namespace, metrics, controller):
    name, web = "pubsub.example.com|Queue depth?x=1#y", api.create(deployment(namespace))
    metrics.set_external(namespace, name.lower(), [({"q": "a"}, 20), ({"q": "b"}, 10), ({"q": "c"}, 50)])
    selector = {"matchExpressions": [{"key": "q", "operator": "In", "values": ["b", "a"]}]}
    api.create(autoscaler(web, external_metric(metric={"name": name, "selector": selector})))
    eventually(lambda: replicas(api, web), 3)
    assert metrics.requests(namespace, "external")[-1].query == {"labelSelector": "q in (a,b)"}


def test_an_absent_api_says_what_to_install_and_either_custom_version_serves(private_cluster):
    cluster = private_cluster()
    api, metrics = cluster.api, cluster.metrics
    for service in api.list("/apis/apiregistration.k8s.io/v1/apiservices"):
        if service["metadata"]["name"].endswith("metrics.k8s.io"):
            api.delete(service)
    Controller(cluster, "--sync-period=1")
    created = {}
    for name, metric in (("cpu", cpu_metric()), ("pods", per_pod(10)), ("object", ingress(10, "AverageValue"))):
        target = api.create(deployment("default", name))
        metrics.set_custom(create_pod(api, pod("default", f"{name}-0", name)), "rps", 30)
        created[name] = target, api.create(autoscaler(target, metric))
    described = {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": "web", "namespace": "default"},
    }
    metrics.set_custom(described, "rps", 40)
    eventually(
        lambda: "check that metrics-server is installed" in condition(api, created["cpu"][1], "Ready")["message"]
    )
    eventually(lambda: "install a metrics adapter" in condition(api, created["pods"][1], "Ready")["message"])

    cluster.metrics_server.register("custom", ("v1beta1",))
    eventually(lambda: [replicas(api, created[name][0]) for name in ("pods", "object")], [3, 4])
    cluster.metrics_server.register("custom", ("v1beta2",))
    metrics.set_custom(described, "rps", 50)
    eventually(lambda: replicas(api, created["object"][0]), 5)
    assert "/v1beta2/" in metrics.requests("default", "custom")[-1].path
