"""A tenant slows only itself, whatever its webhooks, schedules and metrics do."""

from datetime import datetime
from itertools import pairwise

import pytest

from tests.support.builders import ago, condition, external_metric
from tests.support.clusters import fresh_namespace
from tests.support.core import rules
from tests.support.reading import scraped, wait_for_reason
from tests.support.waiting import eventually
from tests.support.webhook import scale_webhook
from tests.support.workers import Worker


@pytest.fixture
def neighbour(cluster):
    with fresh_namespace(cluster) as name:
        yield name


def test_a_webhook_that_hangs_holds_up_no_other_namespace(cluster, api, namespace, neighbour, start):
    with scale_webhook(cluster, neighbour, hang=True) as asked:
        hung = [Worker(cluster, neighbour, f"hung-{index}", load=4) for index in range(40)]
        web = Worker(cluster, namespace, count=5)
        start()
        eventually(lambda: len(asked) >= 8)
        for count in (4, 3):
            web.reach(count)
        assert len({name for _, name in asked}) < len(hung), "it waited until each had had its turn"
        first = next(each for each in hung if each.name == asked[0][1])
        assert "no answer within 10 s" in wait_for_reason(api, first.autoscaler, "AbleToScale", "FailedUpdateScale")


def test_writes_that_a_webhook_refuses_back_off(cluster, api, namespace, start):
    with scale_webhook(cluster, namespace, hang=False) as asked:
        web = Worker(cluster, namespace, load=4)
        start()
        eventually(lambda: len(asked) >= 5)
        assert "not today" in wait_for_reason(api, web.autoscaler, "AbleToScale", "FailedUpdateScale")
    gaps = [later - earlier for (earlier, _), (later, _) in pairwise(asked[:5])]
    assert all(gap >= least for gap, least in zip(gaps, (1, 2, 4, 8), strict=True))
    api.patch(web.autoscaler, {"spec": {"maxReplicas": 9}})
    web.reach(4)


def test_schedules_that_never_fire_stall_their_own_autoscalers_alone(cluster, api, namespace, neighbour, start):
    never = [{"name": f"s{n}", "start": "0 0 */31 * 1#5", "end": "0 1 * * *", "minReplicas": 2} for n in range(64)]
    stalled = [Worker(cluster, neighbour, f"never-{index}", schedules=never) for index in range(8)]
    web, controller = Worker(cluster, namespace), start("--stuck-after=10")
    for each in stalled:
        assert "never fires" in wait_for_reason(api, each.autoscaler, "Stalled", "InvalidSchedule")
    for count in (3, 4):
        web.reach(count)
    assert (controller.probe("/healthz"), condition(api, web.autoscaler, "Stalled")) == (200, {})


def test_a_schedule_opens_and_closes_between_two_periods(cluster, api, namespace, start):
    web = Worker(cluster, namespace, syncPeriodSeconds=3600)
    start()
    web.reach(2)
    window = {"name": "launch", "from": ago(-5).isoformat(), "until": ago(-15).isoformat(), "minReplicas": 7}
    api.patch(web.autoscaler, {"spec": {"schedules": [window]}})
    changes = eventually(lambda: web.status()["recentChanges"], lambda changes: len(changes) == 2)
    assert [change["toReplicas"] for change in changes] == [7, 2]
    assert datetime.fromisoformat(changes[0]["time"]) >= datetime.fromisoformat(window["from"]).replace(microsecond=0)


def test_a_metric_that_hangs_holds_up_no_scale_up_and_shows_as_overdue(cluster, api, namespace, metrics, start):
    web = Worker(cluster, namespace, up=rules(("Pods", 100, 1), window=5))
    both = [*web.autoscaler["spec"]["metrics"], external_metric("hung")]
    api.patch(web.autoscaler, {"spec": {"metrics": both}})
    metrics.set_external(namespace, "hung", 1)
    metrics.fail(namespace, "external", "hung", hang=True)
    silent = Worker(cluster, namespace, "hung")
    web.load(9)
    # With this timeout, a decision that waited for both metrics would never be made.
    controller = start("--metric-timeout=300")
    eventually(web.replicas, 9)
    eventually(lambda: scraped(controller, "trimtab_autoscaler_overdue_seconds", autoscaler=silent.name))
    assert scraped(controller, "trimtab_autoscalers_overdue") >= 1
