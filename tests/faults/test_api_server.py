"""An API server that is down, refuses, or loses its watches."""

import json
from itertools import pairwise

from tests.support.builders import autoscaler, cpu_metric, create_pod, deployment, no_windows, pod
from tests.support.chart import install_chart
from tests.support.core import rules
from tests.support.reading import scraped, wait_for_decisions, wait_for_reason
from tests.support.waiting import consistently, eventually
from tests.support.workers import Worker

GONE = json.dumps({"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}) + "\n"


def test_the_api_server_is_down_for_a_minute(private_cluster):
    cluster = private_cluster()
    controller = install_chart(cluster).start_controller("--sync-period=1", "--stuck-after=30")
    rising = Worker(cluster, "default", "rising")
    falling = Worker(cluster, "default", "falling", count=8, down=rules(window=45))
    falling.reach(8)

    cluster.stop_api_server()
    rising.load(6)
    falling.load(1)
    eventually(lambda: controller.probe("/readyz"), 503)
    consistently(lambda: controller.probe("/healthz"), 200, seconds=60, interval=1)
    cluster.start_api_server()

    rising.reach(6)
    wait_for_reason(cluster.api, falling.autoscaler, "AbleToScale", "ScaleDownStabilized")
    assert [cluster.api.get(each.target)["metadata"]["generation"] for each in (rising, falling)] == [2, 1]
    assert controller.probe("/healthz") == 200


def test_an_autoscaler_and_pods_deleted_during_a_watch_gap(cluster, api, namespace, metrics, start):
    deleted = Worker(cluster, namespace, "deleted")
    web = api.create(deployment(namespace, replicas=4))
    pods = [create_pod(api, pod(namespace, f"web-{index}")) for index in range(4)]
    for each in pods:
        metrics.set_usage(each, "50m")
    created = api.create(autoscaler(web, cpu_metric(50), behavior=no_windows()))
    controller = start()
    proxy = controller.proxy
    wait_for_reason(api, created, "Ready", "Autoscaling")

    gap = proxy.fail("watch=true", 503)
    proxy.cut_watches()
    eventually(lambda: all(any(f"/{kind}?" in each.line for each in gap.struck) for kind in ("pods", "autoscalers")))
    api.delete(deleted.autoscaler)
    # Seen through the old cache, two idle pods and two busy ones would be a reason to go down to 3.
    with metrics.lock:
        for each, usage in zip(pods, ("0", "0", "60m", "60m"), strict=True):
            metrics.set_usage(each, usage)
    for each in pods[:2]:
        api.delete(each)
    deleted.load(9)
    struck = len(gap.struck)
    eventually(lambda: len(gap.struck) > struck + 12)

    proxy.fail(r"/pods\?watch=true", 200, body=GONE, times=1)
    proxy.fail(r"/autoscalers\?watch=true", 200, body=GONE, times=2)
    gap.clear()
    eventually(lambda: api.get(created)["status"]["currentMetrics"][0]["resource"]["current"]["averageUtilization"], 60)
    eventually(lambda: scraped(controller, "trimtab_autoscalers"), 1)
    assert proxy.seen("^PATCH") == []


def test_passing_401s_429s_and_500s(cluster, namespace, start):
    web, controller = Worker(cluster, namespace), start()
    web.reach(2)
    for count, status in ((3, 401), (4, 429), (5, 500)):
        fault = controller.proxy.fail("", status, headers={"Retry-After": "2"} if status == 429 else {})
        controller.proxy.cut_watches()
        eventually(lambda: any("/autoscalers?" in each.line for each in fault.struck))  # noqa: B023
        web.load(count)
        eventually(lambda: len(fault.struck) > 15)  # noqa: B023
        fault.clear()
        web.reach(count)
    assert controller.proxy.scale_writes() == [3, 4, 5]


def test_retry_after_is_honoured(cluster, namespace, start):
    web, controller = Worker(cluster, namespace), start()
    throttled = [
        controller.proxy.fail(path, 429, headers={"Retry-After": "2"}, times=2) for path in ("/scale", "/external")
    ]
    web.reach(3)
    for fault in throttled:
        times = [
            exchange.time for exchange in controller.proxy.seen(fault.pattern) if exchange.time >= fault.struck[0].time
        ]
        assert all(later - earlier >= 2 for earlier, later in pairwise(times[:3]))


def test_a_failed_write_spends_the_budget_only_if_it_may_have_landed(cluster, api, namespace, start):
    workers = {
        name: Worker(cluster, namespace, name, up=rules(("Pods", 1, 1800))) for name in ("refused", "lost", "landed")
    }
    controller = start()
    refusal = controller.proxy.fail("/refused/scale", 403)
    controller.proxy.fail("/lost/scale", 500, times=2)
    controller.proxy.fail("/landed/scale", 500, applied=True, times=1)
    for worker in workers.values():
        worker.load(9)
    message = wait_for_reason(api, workers["refused"].autoscaler, "AbleToScale", "FailedUpdateScale")
    assert "check that the controller may get and patch deployments.apps/scale" in message
    refusal.clear()
    for worker in workers.values():
        worker.reach(3, load=9)
    wait_for_decisions(controller, 9)
    assert [controller.proxy.scale_writes(name) for name in workers] == [[3]] * 3
    for worker in workers.values():
        assert [change["toReplicas"] for change in worker.status()["recentChanges"]] == [3]


def test_nothing_is_written_that_could_not_be_recorded(cluster, api, namespace, start):
    web, controller = Worker(cluster, namespace, count=5), start()
    web.reach(5)
    # The record is under way when a person pauses the Autoscaler.
    held = controller.proxy.fail("PUT .*/web/status", hold="request")
    web.load(1)
    eventually(lambda: held.struck)
    api.patch(web.autoscaler, {"spec": {"mode": "Paused"}})
    held.clear()
    wait_for_reason(api, web.autoscaler, "Ready", "Paused")
    assert controller.proxy.seen("^PATCH") == []


def test_a_missing_right_is_a_condition_and_no_reason_to_restart(cluster, api, namespace, start):
    web, faults = Worker(cluster, namespace, load=4), []

    def forbid(proxy):
        faults.extend(proxy.fail(rf"/{kind}\?", 403) for kind in ("horizontalpodautoscalers", "pods"))

    controller = start("--stuck-after=5", before=forbid, wait=False)
    by_cpu = api.create(autoscaler(api.create(deployment(namespace, "by-cpu"))))
    assert "let the controller list and watch them" in wait_for_reason(api, web.autoscaler, "Ready", "FailedWatch")
    assert web.replicas() == 2
    faults[0].clear()
    web.reach(4)
    assert "cannot watch pods (HTTP 403" in wait_for_reason(api, by_cpu, "Ready", "FailedGetResourceMetric")
    assert controller.probe("/healthz") == 200


def test_health_fails_while_a_watch_is_stuck(cluster, namespace, start):
    web, controller = Worker(cluster, namespace), start("--stuck-after=5")
    stuck = controller.proxy.fail(r"/pods\?", hold="request")
    controller.proxy.cut_watches()
    eventually(lambda: controller.probe("/healthz"), 503)
    stuck.clear()
    eventually(lambda: controller.probe("/healthz"), 200)
    web.reach(3)


def test_when_kopfs_watch_is_stuck_a_new_spec_still_arrives_and_health_fails(cluster, api, namespace, start):
    web = Worker(cluster, namespace, count=5)
    # kopf's watch is the one with these parameters in this order.
    kopfs = r"/autoscalers\?watch=true&allowWatchBookmarks"
    controller = start("--stuck-after=5", before=lambda proxy: proxy.fail(kopfs, hold="request"))
    web.reach(5)
    api.patch(web.autoscaler, {"spec": {"minReplicas": 7}})
    eventually(web.replicas, 7)
    eventually(lambda: controller.probe("/healthz"), 503)


def test_a_rotated_token_is_picked_up(cluster, namespace, release, start):
    web, controller = Worker(cluster, namespace), start()
    web.reach(3)
    old = controller.proxy.exchanges[-1].authorization.split()[-1]
    (path,) = (path for path in cluster.directory.glob("kubeconfig-*") if old in path.read_text())
    path.write_text(path.read_text().replace(old, release.token()))
    controller.proxy.fail("", 401, token=old)
    controller.proxy.cut_watches()
    web.reach(4)
    assert not controller.proxy.seen("^PATCH")[-1].authorization.endswith(old)


def test_a_lost_reply_while_the_watch_lags_spends_the_budget_once(cluster, namespace, start):
    budget = rules(("Pods", 4, 1800))
    workers = [Worker(cluster, namespace, name, count=10, up=budget, down=budget, maxReplicas=50) for name in "ab"]
    controller = start()
    for worker in workers:
        worker.reach(10)
        controller.proxy.fail(rf"PATCH \S*/{worker.name}/scale", 504, applied=True, times=1)
    lag = controller.proxy.fail(r"/deployments\?watch", hold="events")
    workers[0].reach(14, load=50)
    workers[1].reach(6, load=1)
    wait_for_decisions(controller, 6)
    lag.clear()
    wait_for_decisions(controller, 6)
    assert [controller.proxy.scale_writes(name) for name in "ab"] == [[14], [6]]
