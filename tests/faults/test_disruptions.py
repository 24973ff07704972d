"""Metric sources, targets, clocks and namespaces that misbehave."""

from datetime import datetime, timedelta

from tests.support.builders import ago, autoscaler, deployment, external_metric, replicas
from tests.support.core import rules
from tests.support.custom_targets import widget, widget_crd
from tests.support.reading import scraped, wait_for_decisions, wait_for_reason
from tests.support.waiting import eventually
from tests.support.workers import Worker

# Loaded into the controller's interpreter: its wall clock is off by whatever a file says.
SHIFTED_CLOCK = """
import os, pathlib, time
real = time.time
time.time = lambda: real() + float(pathlib.Path(os.environ["CLOCK_SHIFT"]).read_text() or 0)
"""


def test_a_hung_metrics_api_beside_a_healthy_one(cluster, api, namespace, metrics, start):
    hung = [Worker(cluster, namespace, f"hung-{index}", count=5) for index in range(3)]
    hangs = [metrics.fail(namespace, "external", each.name, hang=True) for each in hung]
    healthy = Worker(cluster, namespace, "healthy")
    # With this timeout, a healthy Autoscaler that queued behind a hung one would never get there.
    patient = start("--metric-timeout=300", "--stuck-after=5", "--no-leader-election")
    for count in (3, 4):
        healthy.reach(count)
    api.patch(hung[0].autoscaler, {"spec": {"pinnedReplicas": 6}})
    eventually(hung[0].replicas, 6)
    assert patient.probe("/healthz") == 200
    patient.kill()

    controller = start("--metric-timeout=2")
    assert "no answer within 2 s" in wait_for_reason(api, hung[1].autoscaler, "Ready", "FailedGetExternalMetric")
    assert (controller.probe("/healthz"), controller.proxy.seen("^PATCH")) == (200, [])
    hangs[1].clear()
    hung[1].reach(2)


def test_a_targets_crd_is_removed_and_put_back(cluster, api, namespace, metrics, start):
    crd, other, controller = widget_crd(), Worker(cluster, namespace, "other"), start()
    cluster.install_crds([crd])
    target = api.create(widget(crd, namespace))
    metrics.set_external(namespace, "queue", 30)
    created = api.create(autoscaler(target, external_metric()))
    eventually(lambda: replicas(api, target), 3)

    api.delete(crd)
    wait_for_reason(api, created, "AbleToScale", "FailedGetScale")
    other.reach(4)
    eventually(
        lambda: not api.answers(f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{crd['metadata']['name']}")
    )
    cluster.install_crds([crd])
    api.create(widget(crd, namespace))
    eventually(controller.proxy.scale_writes, [3, 3])


def test_a_target_that_is_deleted_and_recreated_gets_a_whole_window(cluster, api, namespace, start):
    web, controller = Worker(cluster, namespace, down=rules(window=1800)), start()
    web.reach(2)
    api.delete(web.target)
    wait_for_reason(api, web.autoscaler, "AbleToScale", "FailedGetScale")
    api.create(deployment(namespace, replicas=8))
    wait_for_reason(api, web.autoscaler, "AbleToScale", "ScaleDownStabilized")
    web.reach(10)
    assert controller.proxy.scale_writes() == [10]


def test_a_jump_of_the_wall_clock_shortens_no_window_and_renews_no_budget(cluster, namespace, start, tmp_path):
    windowed = Worker(cluster, namespace, "windowed", count=7, load=1, down=rules(window=1800))
    budgeted = Worker(cluster, namespace, "budgeted", count=7, down=rules(("Pods", 1, 600)))
    (tmp_path / "sitecustomize.py").write_text(SHIFTED_CLOCK)
    shift = tmp_path / "shift"
    shift.write_text("-86400")
    controller = start(env={"PYTHONPATH": str(tmp_path), "CLOCK_SHIFT": str(shift)})
    budgeted.reach(6, load=1)

    def decided_near(seconds_ahead):
        decided = [datetime.fromisoformat(each.status()["history"]["decidedAt"]) for each in (windowed, budgeted)]
        return all(abs(moment - ago(-seconds_ahead)) < timedelta(minutes=5) for moment in decided)

    # First this node's clock alone, which was wrong to begin with; then the whole cluster's, forth and back.
    assert decided_near(0)
    shift.write_text("86400")
    wait_for_decisions(controller, 6)
    for seconds in (7200, -7200):
        controller.proxy.clock_shift = seconds
        for each in (windowed, budgeted):
            each.load(1, timestamp=ago(-seconds))
        eventually(lambda: decided_near(seconds))  # noqa: B023
        wait_for_decisions(controller, 6)
    assert [each.line for each in controller.proxy.seen("^PATCH") if "/windowed/" in each.line] == []
    assert controller.proxy.scale_writes("budgeted") == [6]
    budgeted.reach(9)


def test_a_namespace_goes_while_the_controller_is_down(cluster, api, namespace, start):
    doomed = cluster.create_namespace(f"{namespace}-doomed")
    gone, stays = Worker(cluster, doomed), Worker(cluster, namespace, "stays")
    first = start()
    gone.reach(3)
    assert first.stop() == 0

    with cluster.start_controller_manager(["namespace-controller"]):
        api.delete(f"/api/v1/namespaces/{doomed}")
        eventually(lambda: not api.answers(f"/api/v1/namespaces/{doomed}"))
    second = start()
    stays.reach(4)
    assert (scraped(second, "trimtab_autoscalers"), second.proxy.seen(doomed)) == (1, [])
