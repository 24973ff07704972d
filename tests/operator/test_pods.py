"""Which pods count."""

import pytest

from tests.support.builders import (
    autoscaler,
    cpu_metric,
    create_pod,
    deployment,
    no_windows,
    owner_reference,
    pod,
    replicas,
    workload,
)
from tests.support.custom_targets import widget, widget_crd
from tests.support.reading import wait_for_reason
from tests.support.waiting import eventually

pytestmark = [pytest.mark.usefixtures("controller"), pytest.mark.xdist_group("operator")]


def owned(body, owner):
    return body | {"metadata": body["metadata"] | {"ownerReferences": [owner_reference(owner)]}}


def metric_step(api, created):
    return eventually(lambda: api.get(created)["status"]["decision"]["steps"][0], lambda step: "replicas" in step)


def test_other_workloads_pods_are_left_out(api, namespace, metrics):
    web, other = api.create(deployment(namespace, replicas=2)), api.create(deployment(namespace, "web-canary"))
    own_set = api.create(owned(workload("ReplicaSet", namespace, "adopted"), web))
    other_set = api.create(owned(workload("ReplicaSet", namespace, "web-canary-abc"), other))
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "batch", "uid": "1"}}
    for name, owner, request, usage in [
        ("own-0", own_set, "200m", "10m"),
        ("own-1", own_set, "200m", "10m"),
        ("canary", other_set, "600m", "1200m"),
        ("batch", job, None, "900m"),
    ]:
        body = pod(namespace, name, cpu=request, owner=owner, labels={"pod-template-hash": "abc"})
        metrics.set_usage(create_pod(api, body), usage)

    created = api.create(autoscaler(web, cpu_metric(80), minReplicas=2))
    step = eventually(lambda: metric_step(api, created), lambda step: step["leftOut"][0]["count"] == 2)
    assert step["message"].startswith("cpu at 5% (target 80%)")
    assert step["leftOut"] == [{"why": "of another workload", "count": 2, "examples": ["batch", "canary"]}]
    assert replicas(api, web) == 2


def test_ownerless_pods_and_those_of_a_lost_owner_stay(api, namespace, metrics):
    web = api.create(deployment(namespace, replicas=2))
    lost = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "gone", "uid": "1"}}
    for name, owner in (("bare", None), ("orphan", lost)):
        metrics.set_usage(create_pod(api, pod(namespace, name, owner=owner)), "100m")
    api.create(autoscaler(web, cpu_metric(50)))
    eventually(lambda: replicas(api, web), 4)


@pytest.mark.parametrize("set_is_owned", [True, False])
def test_a_custom_resource_may_run_its_pods_through_a_statefulset(cluster, api, namespace, metrics, set_is_owned):
    crd = widget_crd()
    cluster.install_crds([crd])
    target, body = api.create(widget(crd, namespace)), workload("StatefulSet", namespace)
    members = api.create(owned(body, target) if set_is_owned else body)
    metrics.set_usage(create_pod(api, pod(namespace, "web-0", owner=members)), "150m")
    if set_is_owned:
        stranger = api.create(workload("StatefulSet", namespace, "stranger"))
        metrics.set_usage(create_pod(api, pod(namespace, "stranger-0", owner=stranger)), "900m")
    api.create(autoscaler(target, cpu_metric(50), behavior=no_windows()))
    assert eventually(lambda: replicas(api, target), lambda count: count != 1) == 3


def test_a_pod_with_absurd_values_harms_only_its_own_workload(api, namespace, metrics):
    odd = create_pod(api, pod(namespace, "odd-0", "odd", cpu="1" + "0" * 70 + "1"))
    api.patch(odd, {"status": {"startTime": "0000-06-01T00:00:00Z"}}, "status")
    metrics.set_usage(odd, "1m")
    created = api.create(autoscaler(api.create(deployment(namespace, "odd"))))
    web = api.create(deployment(namespace))
    metrics.set_usage(create_pod(api, pod(namespace, "web-0")), "100m")
    api.create(autoscaler(web, cpu_metric(50)))
    eventually(lambda: replicas(api, web), 2)
    wait_for_reason(api, created, "Ready", "FailedGetResourceMetric")


def test_a_pod_that_is_relabelled_or_deleted_stops_counting(api, namespace, metrics):
    web = api.create(deployment(namespace, replicas=3))
    made = [create_pod(api, pod(namespace, f"web-{index}")) for index in range(3)]
    for each, usage in zip(made, ("10m", "20m", "90m"), strict=True):
        metrics.set_usage(each, usage)
    created = api.create(autoscaler(web, cpu_metric(100)))

    def utilization():
        return api.get(created)["status"]["currentMetrics"][0]["resource"]["current"]["averageUtilization"]

    eventually(utilization, 40)
    api.patch(made[2], {"metadata": {"labels": {"app": "quarantine"}}})
    eventually(utilization, 15)
    api.delete(made[1])
    eventually(utilization, 10)
