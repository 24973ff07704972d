"""Paused and pinned Autoscalers on the running controller, and how they resume."""

import pytest

from tests.sources.mock_prometheus import MockPrometheus, vector
from tests.sources.objects import metric_source, prometheus_metric, scaled
from tests.support.builders import condition, replicas
from tests.support.waiting import consistently, eventually

ONE_POD_AT_A_TIME = {"stabilizationWindowSeconds": 0, "policies": [{"type": "Pods", "value": 1, "periodSeconds": 900}]}


@pytest.fixture
def server(api, namespace):
    with MockPrometheus() as server:
        server.default = vector(20)
        api.create(metric_source(namespace, server.url))
        yield server


def test_paused_neither_reads_nor_writes_and_resumes_from_the_real_count(api, namespace, controller, server):
    behavior = {"scaleDown": ONE_POD_AT_A_TIME}
    web, scaler = scaled(api, namespace, "web", prometheus_metric("q"), start=2, behavior=behavior)
    eventually(lambda: condition(api, scaler, "Ready")["reason"], "Autoscaling")
    api.patch(scaler, {"spec": {"mode": "Paused"}})
    eventually(lambda: condition(api, scaler, "Ready")["reason"], "Paused")

    api.patch(web, {"spec": {"replicas": 8}}, "scale")
    eventually(lambda: api.get(scaler)["status"]["currentReplicas"], 8)
    consistently(lambda: (replicas(api, web), len(server.asked("q"))), (8, len(server.asked("q"))), seconds=2)

    api.patch(scaler, {"spec": {"mode": "Active"}})
    eventually(lambda: replicas(api, web), 7)
    consistently(lambda: replicas(api, web), 7, seconds=2)


def test_a_pin_applies_at_once_past_the_bounds_and_its_end_is_no_jump(api, namespace, controller, server):
    web, scaler = scaled(api, namespace, "web", prometheus_metric("q"), start=2, behavior={})
    for count in (15, 0, 8):
        api.patch(scaler, {"spec": {"pinnedReplicas": count}})
        eventually(lambda: replicas(api, web), count)
    eventually(lambda: condition(api, scaler, "Ready")["reason"], "Pinned")
    api.patch(web, {"spec": {"replicas": 3}}, "scale")
    eventually(lambda: replicas(api, web), 8)

    api.patch(scaler, {"spec": {"pinnedReplicas": None}})
    eventually(lambda: condition(api, scaler, "AbleToScale")["reason"], "ScaleDownStabilized")
    consistently(lambda: replicas(api, web), 8, seconds=2)
    api.patch(scaler, {"spec": {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}}}})
    eventually(lambda: replicas(api, web), 2)


@pytest.mark.parametrize("start", [5, 0])
def test_a_workload_that_was_pinned_at_zero_wakes_when_the_pin_goes(api, namespace, controller, server, start):
    web, scaler = scaled(api, namespace, "web", prometheus_metric("q"), start=start, pinnedReplicas=0)
    eventually(lambda: (replicas(api, web), condition(api, scaler, "Ready").get("reason")), (0, "Pinned"))
    api.patch(scaler, {"spec": {"pinnedReplicas": None}})
    eventually(lambda: replicas(api, web), 2)
