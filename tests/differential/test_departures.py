"""Each departure in docs/reference/hpa-differences.md, with both answers. Pairs are (the HPA's, Trimtab's).

Most of a case's time is spent waiting, so all the selected cases run side by side on one cluster.
"""

import platform
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import pairwise

import pytest

from tests.differential.meddler import meddling
from tests.differential.twins import PATIENCE, Twins, answer_of, start_hpa, start_trimtab, wait_for_caches
from tests.servers.cluster import Cluster
from tests.support import waiting
from tests.support.builders import (
    ago,
    autoscaler,
    condition,
    container,
    cpu_metric,
    external_metric,
    no_windows,
    pod,
    workload,
)
from trimtab.tools.sandbox.client import RequestError

pytestmark = pytest.mark.xdist_group("departures")
eventually = partial(waiting.eventually, timeout=PATIENCE, interval=0.5)
QUEUE = external_metric(average_value="1")
LATENCY = external_metric(value="1")
REQUESTS_PER_POD = {
    "type": "Pods",
    "pods": {"metric": {"name": "requests"}, "target": {"type": "AverageValue", "averageValue": "1"}},
}
CRASHING = {"ready": False, "ready_age": 60}
AT_ONCE = {"behavior": no_windows(), "maxReplicas": 20}
FAILED = "FailedGetExternalMetric"
CASES = []


def case(function):
    CASES.append(function)
    return function


@pytest.fixture(scope="module")
def outcomes(request):
    selected = [item.callspec.params["shown"] for item in request.session.items if "outcomes" in item.fixturenames]
    with Cluster() as cluster, start_hpa(cluster, 1), start_trimtab(cluster, 1), ThreadPoolExecutor(len(CASES)) as pool:
        return {each: pool.submit(each, partial(Twins, cluster, f"case-{CASES.index(each)}")) for each in selected}


def limited(direction, kind, value, seconds):
    policies = [{"type": kind, "value": value, "periodSeconds": seconds}]
    return no_windows() | {direction: {"stabilizationWindowSeconds": 0, "policies": policies}}


def add_pods(twins, count, usage=None, prefix="web", **options):
    pods = [twins.add_pod(f"{prefix}-{index}", **options) for index in range(count)]
    for each in pods if usage else ():
        twins.metrics.set_usage(each, cpu=usage)
    return pods


def set_value(twins, value, **timing):
    twins.metrics.set_external(twins.namespace, "queue", value, **timing)


def start(twins, *metrics, **spec):
    """Autoscale, once both controllers know all the pods."""
    wait_for_caches(twins.cluster, f"{twins.namespace}-ready")
    twins.autoscale(*metrics, **AT_ONCE | spec)


def rest_at(twins, counts, **expected):
    """Wait until both have looked at these counts and kept them, with these fields in their answers."""

    def seen():
        answers = twins.answers_at_rest()
        fields = {name: tuple(getattr(answer, name) for answer in answers) for name in ("replicas", *expected)}
        return twins.counts(), fields

    eventually(seen, (counts, {"replicas": counts, **expected}))


def both_read(**current):
    return ((current,), (current,))


@case
def no_behavior_means_the_default_behavior(twins_at):
    twins = twins_at(2)
    set_value(twins, 50)
    with twins.recording_counts() as counts_until:
        twins.autoscale(QUEUE, maxReplicas=6)
        assert counts_until(6) == ([4, 6], [6])


@case
def the_count_does_not_grow_after_a_spike(twins_at):
    twins = twins_at(2)
    set_value(twins, 50)
    twins.autoscale(QUEUE, maxReplicas=6)
    rest_at(twins, (6, 6))
    set_value(twins, 0)
    rest_at(twins, (6, 6), readings=both_read(averageValue="0"))
    twins.autoscale(QUEUE, maxReplicas=50)
    rest_at(twins, (50, 6))


@case
def an_empty_behavior_is_no_departure_and_its_periods_expire(twins_at):
    twins = twins_at(2)
    set_value(twins, 20)
    with twins.recording_counts() as counts_until:
        twins.autoscale(QUEUE, maxReplicas=50, behavior={})
        assert counts_until(20) == ([6, 12, 20], [6, 12, 20])


@case
def the_edges_of_the_tolerance_are_no_departure(twins_at):
    twins = twins_at(10)
    twins.autoscale(QUEUE, **AT_ONCE)
    for value, average in (("9", "900m"), ("11", "1100m")):
        set_value(twins, value)
        rest_at(twins, (10, 10), readings=both_read(averageValue=average))
    set_value(twins, "11.01")
    rest_at(twins, (12, 12))


@case
def a_rollouts_surge_is_not_copied_into_the_spec(twins_at):
    twins = twins_at(10)
    twins.report_replicas(11)
    set_value(twins, 10)
    start(twins, QUEUE)
    rest_at(twins, (11, 10))


@case
def an_overloaded_workload_with_unready_pods_does_not_shrink(twins_at):
    twins = twins_at(5)
    add_pods(twins, 5, ready=False)
    set_value(twins, 9)
    start(twins, LATENCY)
    rest_at(twins, (1, 5), active=("ValidMetricFound",) * 2)


@case
def crashing_pods_beside_overloaded_ones_remove_nothing(twins_at):
    twins = twins_at(20)
    add_pods(twins, 15, "1m", prefix="crashing", **CRASHING)
    add_pods(twins, 5, "100m")
    start(twins, cpu_metric(60))
    rest_at(twins, (9, 20), active=("ValidMetricFound",) * 2)
    verdict = condition(twins.api, twins.scalers[1], "Ready")
    assert (verdict["status"], verdict["reason"]) == ("False", "FailingPods")
    assert "15 of 20 pods are failing" in verdict["message"]


@case
def a_request_rate_of_zero_from_crashing_pods_removes_nothing(twins_at):
    twins = twins_at(20)
    add_pods(twins, 20, **CRASHING)
    set_value(twins, 0)
    start(twins, QUEUE)
    rest_at(twins, (1, 20), active=("ValidMetricFound",) * 2)


@case
def a_failing_pod_keeps_one_replica(twins_at):
    twins = twins_at(10)
    add_pods(twins, 1, prefix="crashing", **CRASHING)
    add_pods(twins, 9)
    set_value(twins, 3)
    start(twins, QUEUE)
    rest_at(twins, (3, 4))
    assert condition(twins.api, twins.scalers[1], "Ready")["status"] == "True"


@case
def an_empty_queue_puts_failing_workers_to_sleep(twins_at):
    twins = twins_at(4)
    add_pods(twins, 4, **CRASHING)
    set_value(twins, 0)
    start(twins, QUEUE, minReplicas=0)
    rest_at(twins, (0, 0))


@case
def pods_that_lost_readiness_multiply_a_high_value(twins_at):
    twins = twins_at(4)
    add_pods(twins, 4, **CRASHING)
    set_value(twins, 3)
    start(twins, LATENCY)
    rest_at(twins, (1, 12))


@case
def starting_pods_multiply_a_low_value(twins_at):
    twins = twins_at(20)
    add_pods(twins, 2)
    add_pods(twins, 18, prefix="new", phase="Pending", ready=None, age=None)
    set_value(twins, "0.85")
    start(twins, LATENCY)
    rest_at(twins, (2, 17))


@case
def starting_pods_do_not_hide_that_the_ready_ones_are_overloaded(twins_at):
    twins = twins_at(8)
    for each in add_pods(twins, 2):
        twins.metrics.set_custom(each, "requests", 2)
    for each in add_pods(twins, 6, prefix="new", ready=False, age=0):
        twins.metrics.set_custom(each, "requests", 0)
    start(twins, REQUESTS_PER_POD)
    rest_at(twins, (4, 8), active=("ValidMetricFound",) * 2)


@case
def a_sidecars_sample_does_not_stand_for_its_pod(twins_at):
    twins, both = twins_at(6), [container(), container("proxy", "10m")]
    for each in add_pods(twins, 2, containers=both):
        twins.metrics.set_usage(each, containers={"app": {"cpu": "100m"}, "proxy": {"cpu": "10m"}})
    for each in add_pods(twins, 4, prefix="crashed", containers=both, **CRASHING):
        twins.metrics.set_usage(each, containers={"proxy": {"cpu": "1m"}})
    start(twins, cpu_metric(60))
    rest_at(twins, (4, 6), active=("ValidMetricFound",) * 2)


@case
def a_debug_containers_usage_is_left_out(twins_at):
    twins = twins_at(2)
    for each in add_pods(twins, 2):
        twins.metrics.set_usage(each, containers={"app": {"cpu": "50m"}, "debugger": {"cpu": "100m"}})
    start(twins, cpu_metric(50))
    rest_at(twins, (6, 2), active=("ValidMetricFound",) * 2)


@case
def requests_are_those_in_force(twins_at):
    twins = twins_at(4)
    applied = {"name": "app", "image": "app", "imageID": "", "ready": True, "restartCount": 0}
    applied |= {"resources": {"requests": {"cpu": "1"}}}
    for each in add_pods(twins, 4, "900m", cpu="4"):
        twins.api.patch(each, {"status": {"containerStatuses": [applied]}}, "status")
    start(twins, cpu_metric(60))
    rest_at(twins, (2, 6))


@case
def a_runtimes_overhead_is_no_part_of_a_pod_level_request(twins_at):
    twins = twins_at(4)
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "in-a-vm"}}
    twins.api.apply(runtime | {"handler": "vm", "overhead": {"podFixed": {"cpu": "250m"}}})
    add_pods(twins, 4, "450m", spec={"runtimeClassName": "in-a-vm", "resources": {"requests": {"cpu": "500m"}}})
    start(twins, cpu_metric(60))
    rest_at(twins, (4, 6))


@case
def the_memory_of_idle_pods_does_not_keep_them(twins_at):
    twins = twins_at(2)
    for each in add_pods(twins, 2, memory="100Mi"):
        twins.metrics.set_usage(each, memory="30Mi")
    set_value(twins, 0)
    memory = {"type": "Resource", "resource": cpu_metric(50)["resource"] | {"name": "memory"}}
    start(twins, memory, QUEUE, minReplicas=0)
    rest_at(twins, (2, 0), active=("ValidMetricFound",) * 2)


@case
def a_metric_below_its_target_adds_nothing(twins_at):
    twins = twins_at(2)
    add_pods(twins, 4, "40m")
    start(twins, cpu_metric(50))
    rest_at(twins, (4, 2), active=("ValidMetricFound",) * 2)


@case
def a_metric_above_its_target_removes_nothing(twins_at):
    twins = twins_at(10)
    add_pods(twins, 2, "75m")
    start(twins, cpu_metric(50))
    rest_at(twins, (3, 10), active=("ValidMetricFound",) * 2)


@case
def a_negative_value_is_a_failure(twins_at):
    twins = twins_at(4)
    set_value(twins, -2)
    start(twins, QUEUE)
    rest_at(twins, (20, 4), active=("ValidMetricFound", FAILED))


@case
def a_stale_value_is_a_failure(twins_at):
    twins = twins_at(4)
    set_value(twins, 1, timestamp=ago(86400))
    start(twins, QUEUE)
    rest_at(twins, (1, 4), active=("ValidMetricFound", FAILED))


@case
def nan_infinite_and_empty_values_fail_on_both_sides(twins_at):
    twins = twins_at(4)
    set_value(twins, 4)
    start(twins, QUEUE)
    for value in ("NaN", "+Inf", []):
        rest_at(twins, (4, 4), active=("ValidMetricFound",) * 2)
        set_value(twins, value)
        rest_at(twins, (4, 4), active=(FAILED, FAILED))
        set_value(twins, 4)


@case
def a_huge_value_saturates(twins_at):
    twins = twins_at(4)
    add_pods(twins, 4)
    set_value(twins, "3G")
    start(twins, LATENCY)
    eventually(twins.counts, lambda counts: 4 not in counts)
    # Go leaves the overflow to the processor.
    rest_at(twins, (1 if platform.machine() in ("x86_64", "AMD64") else 20, 20))


@case
def the_status_at_zero_holds_no_garbage(twins_at):
    twins = twins_at(0)
    set_value(twins, 0)
    start(twins, QUEUE, minReplicas=0)
    garbage = "-9223372036854775808m" if platform.machine() in ("x86_64", "AMD64") else "0"
    rest_at(twins, (0, 0), readings=(({"averageValue": garbage},), ({"value": "0"},)))


@case
def a_failed_pod_without_a_request_blocks_nothing(twins_at):
    twins = twins_at(2)
    add_pods(twins, 2, "100m")
    twins.add_pod("migration", cpu=None, phase="Failed", ready=False)
    start(twins, cpu_metric(50))
    rest_at(twins, (2, 4), active=("FailedGetResourceMetric", "ValidMetricFound"))


@case
def a_succeeded_pod_does_not_count_as_busy(twins_at):
    twins = twins_at(2)
    add_pods(twins, 2, "10m")
    twins.add_pod("migration", phase="Succeeded", ready=False)
    start(twins, cpu_metric(50))
    rest_at(twins, (2, 1), active=("ValidMetricFound",) * 2)


@case
def terminating_pods_do_not_multiply_a_value(twins_at):
    twins = twins_at(2)
    add_pods(twins, 2)
    add_pods(twins, 2, prefix="old", terminating=True)
    set_value(twins, 2)
    start(twins, LATENCY)
    rest_at(twins, (8, 4))


@case
def another_workloads_pod_is_left_out(twins_at):
    twins = twins_at(2)
    add_pods(twins, 2, "50m")
    add_pods(twins, 1, "500m", prefix="batch", owner=twins.api.create(workload("StatefulSet", twins.namespace)))
    start(twins, cpu_metric(50))
    rest_at(twins, (12, 2), active=("ValidMetricFound",) * 2)


@case
def a_sample_of_an_unknown_pod_is_left_out(twins_at):
    twins = twins_at(2)
    for each in add_pods(twins, 2):
        twins.metrics.set_custom(each, "requests", 1)
    twins.metrics.set_custom(pod(twins.namespace, "gone"), "requests", 10)
    start(twins, REQUESTS_PER_POD)
    rest_at(twins, (8, 2), active=("ValidMetricFound",) * 2)


@case
def a_pod_without_the_named_container_has_no_sample(twins_at):
    twins = twins_at(2)
    add_pods(twins, 1, "200m")
    add_pods(twins, 1, "200m", prefix="old", containers=[container("legacy")])
    block = cpu_metric(50)["resource"] | {"container": "app"}
    start(twins, {"type": "ContainerResource", "containerResource": block})
    rest_at(twins, (8, 4))


@case
def an_outage_does_not_use_up_the_scale_down_window(twins_at):
    twins, window = twins_at(8), 15
    set_value(twins, 8)
    start(twins, QUEUE, behavior={"scaleDown": {"stabilizationWindowSeconds": window}})
    rest_at(twins, (8, 8), active=("ValidMetricFound",) * 2)
    set_value(twins, [])
    rest_at(twins, (8, 8), active=(FAILED, FAILED))
    time.sleep(window)  # the outage itself
    with twins.recording(twins.scalers, lambda scaler: answer_of(scaler)[:2]) as answers_until:
        set_value(twins, 1)
        answers = answers_until((1, "ReadyForNewScale"))
    assert [(8, "ScaleDownStabilized") in each for each in answers] == [False, True]


@case
def at_zero_an_idle_metric_does_not_hide_one_that_fails(twins_at):
    twins = twins_at(0)
    set_value(twins, 0)
    start(twins, QUEUE, external_metric("absent"), minReplicas=0)
    rest_at(twins, (0, 0), active=("ValidMetricFound", FAILED))


@case
def both_limit_a_scale_down_from_before_the_last_rise(twins_at):
    twins = twins_at(10)
    behavior = limited("scaleDown", "Pods", 1, 600) | {"scaleUp": limited("scaleUp", "Pods", 4, 1)["scaleUp"]}
    set_value(twins, 18)
    start(twins, QUEUE, behavior=behavior)
    rest_at(twins, (18, 18))
    set_value(twins, 1)
    rest_at(twins, (13, 13), limited=("ScaleDownLimit",) * 2)


@case
def a_percent_policy_can_leave_zero(twins_at):
    twins = twins_at(0)
    set_value(twins, 5)
    start(twins, QUEUE, minReplicas=0, behavior=limited("scaleUp", "Percent", 100, 1800))
    rest_at(twins, (0, 1), limited=("ScaleUpLimit",) * 2)


@case
def no_window_holds_back_the_first_pod(twins_at):
    twins = twins_at(0)
    set_value(twins, 5)
    start(twins, QUEUE, minReplicas=0, behavior={"scaleUp": {"stabilizationWindowSeconds": 3600}})
    rest_at(twins, (0, 1))


@case
def idle_cpu_does_not_keep_the_last_pod(twins_at):
    twins = twins_at(1)
    add_pods(twins, 1, "2m")
    set_value(twins, 0)
    start(twins, cpu_metric(50), QUEUE, minReplicas=0)
    rest_at(twins, (1, 0), active=("ValidMetricFound",) * 2)


@case
def a_metric_with_work_keeps_one_replica(twins_at):
    twins = twins_at(1)
    add_pods(twins, 1, ready=False)
    set_value(twins, "0.5")
    start(twins, LATENCY, minReplicas=0, behavior=no_windows() | {"scaleUp": {"selectPolicy": "Disabled"}})
    rest_at(twins, (0, 1), active=("ValidMetricFound",) * 2)


@case
def an_idle_value_metric_needs_no_pods(twins_at):
    twins = twins_at(1)
    set_value(twins, 0)
    start(twins, LATENCY, minReplicas=0)
    rest_at(twins, (1, 0), active=(FAILED, "ValidMetricFound"))


@case
def a_value_metric_with_only_finished_pods_is_a_failure(twins_at):
    twins = twins_at(2)
    add_pods(twins, 2, phase="Failed", ready=False)
    set_value(twins, "0.5")
    start(twins, LATENCY)
    rest_at(twins, (1, 2), active=("ValidMetricFound", FAILED))


@case
def a_conflict_is_decided_again(twins_at):
    twins = twins_at(4)
    set_value(twins, 8)
    with meddling(twins.cluster, twins, replicas=15) as untouched:
        start(twins, QUEUE, behavior={"scaleDown": {"selectPolicy": "Disabled"}})
        rest_at(twins, (8, 15))
        assert not untouched


@case
def what_cannot_work_is_refused_when_applied(twins_at):
    twins = twins_at(2)
    mismatched = {
        "describedObject": {"apiVersion": "v1", "kind": "Namespace", "name": twins.namespace},
        "metric": {"name": "requests"},
        "target": {"type": "Value", "averageValue": "1"},
    }
    bad_selector = {"name": "queue", "selector": {"matchExpressions": [{"key": "lane", "operator": "In"}]}}
    twins.metrics.set_custom(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": twins.namespace}}, "requests", 9
    )
    set_value(twins, 9)
    for metric, field in (
        ({"type": "Object", "object": mismatched}, "spec.metrics[0].object.target"),
        (external_metric(metric=bad_selector), "spec.metrics[0].external.metric.selector.matchExpressions[0].values"),
    ):
        hpa, ours = twins.manifests(metric)
        with pytest.raises(RequestError) as refusal:
            twins.api.create(ours)
        assert refusal.value.status == 422
        assert field in refusal.value.message
        twins.api.create(hpa)
        eventually(lambda hpa=hpa: answer_of(twins.api.get(hpa)).active, f"FailedGet{metric['type']}Metric")
        twins.api.delete(hpa)


@case
def new_pods_share_the_load_of_those_that_stay_at_their_limit(twins_at):
    twins = twins_at(8)
    limited_cpu = {
        "containers": [container() | {"resources": {"requests": {"cpu": "100m"}, "limits": {"cpu": "100m"}}}]
    }
    older = add_pods(twins, 4, **limited_cpu)
    for each in older + add_pods(twins, 4, prefix="new", age=40, ready_age=35, **limited_cpu):
        twins.metrics.set_usage(each, cpu="100m", timestamp=ago(0), window=60)
    start(twins, cpu_metric(50))
    rest_at(twins, (8, 16), active=("ValidMetricFound",) * 2)


@case
def a_scale_up_that_is_under_way_goes_all_the_way(twins_at):
    twins = twins_at(10)
    set_value(twins, 20)
    start(twins, QUEUE, maxReplicas=50)
    rest_at(twins, (20, 20))
    twins.report_replicas(20)
    add_pods(twins, 10, phase="Pending", ready=None, age=None)
    wait_for_caches(twins.cluster, f"{twins.namespace}-grown")
    set_value(twins, "21.5")
    rest_at(twins, (20, 22), readings=(({"averageValue": "1075m"},), ({"averageValue": "978m"},)))


@case
def a_reading_from_before_a_scale_down_is_not_multiplied_again(twins_at):
    twins, taken = twins_at(10), ago(1)
    pods = add_pods(twins, 10)
    set_value(twins, "0.5", timestamp=taken)
    start(twins, LATENCY)
    rest_at(twins, (5, 5))
    for each in pods[5:]:
        twins.api.delete(each)
    wait_for_caches(twins.cluster, f"{twins.namespace}-shrunk")
    set_value(twins, "0.49", timestamp=taken)
    rest_at(twins, (3, 5), readings=both_read(value="490m"))


@case
def a_hidden_lag_compounds_no_faster_than_the_hpas_default_period(twins_at):
    """Four steps, which is a minute of the HPA at its default period, give 30. Ours decides every second."""
    twins, pods = twins_at(10), 0
    set_value(twins, "1.3", window=0)
    for count, following in pairwise((10, 13, 17, 23, 30)):
        twins.detach()
        eventually(lambda: all(answer.able == "FailedGetScale" for answer in twins.answers()))
        add_pods(twins, count - pods, prefix=f"of-{count}")
        pods = count
        wait_for_caches(twins.cluster, f"{twins.namespace}-{count}")
        twins.autoscale(LATENCY, maxReplicas=200, behavior=no_windows())
        rest_at(twins, (following, following))
    changes = twins.api.get(twins.scalers[1])["status"]["recentChanges"]
    assert [change["toReplicas"] for change in changes] == [13, 17, 23, 30]
    times = [datetime.fromisoformat(change["time"]).timestamp() for change in changes]
    assert min(round(later - earlier) for earlier, later in pairwise(times)) >= 15


@case
def someone_elses_zero_stays_unless_min_replicas_is_zero(twins_at):
    twins = twins_at(0)
    set_value(twins, 5)
    start(twins, QUEUE)
    rest_at(twins, (0, 0), active=("ScalingDisabled",) * 2)
    twins.autoscale(QUEUE, minReplicas=0, **AT_ONCE)
    rest_at(twins, (5, 5))


@case
def our_own_zero_is_ours_to_leave(twins_at):
    twins = twins_at(2)
    set_value(twins, 0)
    start(twins, QUEUE, minReplicas=0)
    rest_at(twins, (0, 0))
    assert [condition(twins.api, each, "ScaledToZero").get("status") for each in twins.scalers] == [None, "True"]
    twins.autoscale(QUEUE, minReplicas=2, **AT_ONCE)
    rest_at(twins, (0, 2), active=("ScalingDisabled", "ValidMetricFound"))


@case
def an_hpa_on_the_same_target_is_left_alone(twins_at):
    twins = twins_at(2)
    set_value(twins, 4)
    twins.autoscale(QUEUE, **AT_ONCE)
    rest_at(twins, (4, 4))
    wait_for_caches(twins.cluster, f"{twins.namespace}-ready")
    ours = twins.api.create(autoscaler(twins.targets[0], external_metric(average_value="0.5"), **AT_ONCE))
    verdict = eventually(lambda: condition(twins.api, ours, "AbleToScale"))
    assert (verdict["status"], verdict["reason"]) == ("False", "RivalAutoscaler")
    assert "HorizontalPodAutoscaler hpa" in verdict["message"]
    set_value(twins, 6)
    rest_at(twins, (6, 6))
    status = eventually(lambda: twins.api.get(ours)["status"], lambda status: status["desiredReplicas"] == 12)
    assert "lastScaleTime" not in status


@case
def of_two_on_one_target_the_older_carries_on(twins_at):
    twins = twins_at(2)
    add_pods(twins, 2)
    set_value(twins, 2)
    start(twins, QUEUE)
    rest_at(twins, (2, 2))
    younger = [twins.api.create(each) for each in twins.manifests(QUEUE, name="younger", **AT_ONCE)]
    eventually(lambda: answer_of(twins.api.get(younger[0])).active, "AmbiguousSelector")
    eventually(lambda: answer_of(twins.api.get(younger[1])).able, "RivalAutoscaler")
    assert "Autoscaler trimtab" in condition(twins.api, younger[1], "AbleToScale")["message"]
    rest_at(twins, (2, 2), active=("AmbiguousSelector", "ValidMetricFound"))
    set_value(twins, 6)
    rest_at(twins, (2, 6), active=("AmbiguousSelector", "ValidMetricFound"))


@pytest.mark.parametrize("shown", CASES)
def test_departure(outcomes, shown):
    outcomes[shown].result()


def test_a_restart_does_not_renew_the_rate_budget(private_cluster):
    cluster = private_cluster()
    twins = Twins(cluster, "restart", 2)
    set_value(twins, 20)
    twins.autoscale(QUEUE, behavior=limited("scaleUp", "Pods", 2, 1800))
    with start_hpa(cluster, 1), start_trimtab(cluster, 1):
        rest_at(twins, (4, 4), limited=("ScaleUpLimit",) * 2)
    set_value(twins, 40)
    with start_hpa(cluster, 1), start_trimtab(cluster, 1):
        eventually(lambda: twins.answers()[1].readings, ({"averageValue": "10"},))
        rest_at(twins, (6, 4), limited=("ScaleUpLimit",) * 2)
