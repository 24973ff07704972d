from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.servers.metrics import Selector
from tests.support.builders import (
    as_hpa,
    autoscaler,
    cpu_metric,
    create_pod,
    deployment,
    external_metric,
    no_windows,
    pod,
    replicas,
)
from tests.support.waiting import eventually
from trimtab.tools.sandbox.client import RequestError


def external_path(namespace, metric):
    return f"/apis/external.metrics.k8s.io/v1beta1/namespaces/{namespace}/{metric}"


def test_the_real_hpa_scales_from_each_api(api, namespace, metrics, workloads, real_hpa):
    names = ["cpu", "pods", "object", "external"]
    targets = {name: api.create(deployment(namespace, name)) for name in names}
    [only_pod] = eventually(lambda: api.list(api.path("v1", "Pod", namespace), labelSelector="app=pods"))
    metrics.set_cpu_load(namespace, "cpu", 0.1)
    metrics.set_custom(only_pod, "sessions", 30)
    metrics.set_custom(targets["object"], "hits", 40)
    metrics.set_external(namespace, "queue", [20, 30])

    ten_each = {"type": "AverageValue", "averageValue": "10"}
    described = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "object"}
    specs = [
        cpu_metric(50),
        {"type": "Pods", "pods": {"metric": {"name": "sessions"}, "target": ten_each}},
        {"type": "Object", "object": {"describedObject": described, "metric": {"name": "hits"}, "target": ten_each}},
        external_metric("queue"),
    ]
    for name, spec in zip(names, specs, strict=True):
        api.create(as_hpa(autoscaler(targets[name], spec, behavior=no_windows())))

    eventually(lambda: [replicas(api, target) for target in targets.values()], [2, 3, 4, 5])
    assert "controller-manager" in {request.user for request in metrics.requests(namespace, "custom")}


def test_kubectl_top_shows_a_load_spread_over_the_ready_pods(cluster, api, namespace, metrics):
    for name, ready in (("a", True), ("b", True), ("c", False)):
        create_pod(api, pod(namespace, name, ready=ready))
    metrics.set_cpu_load(namespace, "web", 0.5)
    eventually(
        lambda: cluster.kubectl("top", "pods", "-n", namespace, "--no-headers", check=False).stdout.split(),
        ["a", "250m", "64Mi", "b", "250m", "64Mi"],
    )


def test_pod_lists_honour_selectors_and_carry_the_given_times(api, namespace, metrics):
    metrics.set_usage(pod(namespace, "a"), "1", timestamp=datetime(2026, 1, 2, tzinfo=UTC), window=15.5)
    metrics.set_usage(pod(namespace, "b", "other"), "2")
    everywhere, here = "/apis/metrics.k8s.io/v1beta1/pods", f"metadata.namespace={namespace}"

    [a] = api.list(everywhere, fieldSelector=here, labelSelector="app in (web,api)")
    assert (a["timestamp"], a["window"]) == ("2026-01-02T00:00:00Z", "15.5s")
    [b] = api.list(everywhere, fieldSelector=f"{here},metadata.name!=a")
    assert b["containers"] == [{"name": "app", "usage": {"cpu": "2"}}]
    with pytest.raises(RequestError, match="not a known field selector"):
        api.list(everywhere, fieldSelector="status.phase=Running")


def test_the_custom_api_can_be_served_in_one_version(cluster, api, namespace, metrics):
    metrics.set_custom(pod(namespace, "a"), "sessions", 7, window=30)
    path = f"/apis/custom.metrics.k8s.io/{{}}/namespaces/{namespace}/pods/*/sessions"
    assert api.list(path.format("v1beta2"))[0]["windowSeconds"] == 30
    try:
        cluster.metrics_server.register("custom", ["v1beta1"])
        assert api.list(path.format("v1beta1"))[0]["window"] == 30
        assert not api.answers(path.format("v1beta2"))
    finally:
        cluster.metrics_server.register("custom", ["v1beta1", "v1beta2"])


def test_faults_strike_only_what_they_name_until_cleared(api, namespace, metrics):
    for metric in ("refused", "garbled", "hung", "healthy"):
        metrics.set_external(namespace, metric, 1)
    metrics.fail(namespace, "external", "refused", status=403)
    metrics.fail(namespace, metric="garbled", body="{")
    hang = metrics.fail(namespace, metric="hung", hang=True)

    with ThreadPoolExecutor() as pool:
        hung = pool.submit(api.list, external_path(namespace, "hung"))
        eventually(lambda: [request.metric for request in metrics.requests(namespace, "external")], ["hung"])
        with pytest.raises(RequestError, match="403 injected fault"):
            api.get(external_path(namespace, "refused"))
        assert api.text(external_path(namespace, "garbled")) == "{"
        assert api.list(external_path(namespace, "healthy"))[0]["value"] == "1"
        assert not hung.done()
        hang.clear()
        assert hung.result()[0]["value"] == "1"


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("", True),
        ("a=1,b==2", True),
        ("a=2", False),
        ("a!=1", False),
        ("c!=1", True),
        ("a in (0, 1),b notin (3,4),c notin (1)", True),
        ("c in (1)", False),
        ("a,!c", True),
        ("!a", False),
    ],
)
def test_selectors(text, matches):
    assert Selector(text).matches({"a": "1", "b": "2"}) is matches
