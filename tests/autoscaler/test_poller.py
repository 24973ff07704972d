"""Autoscalers at rest cost no reconcile, and miss nothing by it."""

import json
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from pytest import approx

from tests.autoscaler.rig import Source, running, until
from tests.support.core import NOW, UNLIMITED, cpu, queue, rules, spec
from tests.support.fake_time import now, on_fake_time
from trimtab.api.pod import Pod, Requests
from trimtab.autoscaler import poller
from trimtab.autoscaler.observer import TargetPods
from trimtab.decide.core import decide
from trimtab.decide.observation import Failure
from trimtab.decide.workers import Workers
from trimtab.kube.cache import UnavailableError
from trimtab.sources.metrics_apis.resource_metrics import PodMetricsReply


def shown(workload):
    return workload.status["currentMetrics"][0]["external"]["current"]["averageValue"]


@on_fake_time
async def test_a_steady_namespace_is_polled_each_period_and_seldom_reconciled():
    async with running() as rig:
        for index in range(30):
            rig.add(spec(cpu(50)), 4, f"web-{index}")
        await until(60)
        requests, reconciled, polled = rig.usage.requests, rig.reconciler.decisions, rig.reconciler.poller.decisions
        await until(1260)
    # One a period, and the probes for the rhythm.
    assert 240 <= rig.usage.requests - requests <= 320
    # A rest lasts from four to eight minutes.
    reconciled = rig.reconciler.decisions - reconciled
    assert 2 * 30 <= reconciled <= 5 * 30
    assert reconciled + rig.reconciler.poller.decisions - polled == 240 * 30


@on_fake_time
async def test_a_change_of_one_workload_leaves_its_neighbours_at_rest():
    async with running() as rig:
        web, *_ = (rig.add(spec(cpu(50)), 4, f"web-{index}") for index in range(30))
        await until(21)
        reconciled, rig.cache_version = rig.reconciler.decisions, 1
        web.set_replicas(5)
        await until(31)
        assert web.counts == [4]
        assert rig.reconciler.decisions - reconciled < 10


@on_fake_time
async def test_samples_that_leave_the_count_alone_still_reach_the_status():
    async with running() as rig:
        web = rig.add(spec(cpu(50)), 4)
        await until(21)
        rig.usage.total, reconciled = 2120, rig.reconciler.decisions
        await until(45)
        assert "cpu at 53%" in web.condition("Ready")["message"]
        assert rig.reconciler.decisions == reconciled


@on_fake_time
async def test_a_resting_autoscaler_follows_new_samples_within_a_period_and_keeps_its_whole_window():
    async with running() as rig:
        rig.usage.resolution = 60
        web = rig.add(spec(cpu(50), up=UNLIMITED, down=rules(window=100)), 4)
        await until(101)
        rig.usage.total = 4000
        await until(241)
        rig.usage.total = 1000
        await until(500)
    assert web.changes == [(approx(105, abs=0.1), 8), (approx(342, abs=3), 2)]


@pytest.mark.parametrize("hangs", [False, True])
@on_fake_time
async def test_a_schedule_wakes_a_resting_autoscaler_on_time(hangs):
    opens, closes = (datetime.fromtimestamp(NOW + seconds, UTC) for seconds in (47, 900))
    async with running() as rig:
        rig.usage.resolution = 600
        web = rig.add(
            spec(cpu(50), schedules=[{"name": "launch", "from": opens, "until": closes, "minReplicas": 7}]), 4
        )
        await until(42)
        rig.usage.hangs = hangs
        await until(60)
    assert web.changes == [(approx(47.7, abs=0.7), 7)]


@on_fake_time
async def test_a_change_in_the_namespace_or_a_failure_ends_the_rest():
    async with running() as rig:
        rig.usage.resolution = 600
        web = rig.add(spec(cpu(50)), 4)
        await until(21)
        rig.hpa, rig.cache_version = "native", 1
        await until(26)
        assert web.condition("Ready")["reason"] == "RivalAutoscaler"
        rig.hpa, rig.cache_version = None, 2
        await until(41)
        rig.usage.hangs = True
        await until(56)
        assert web.condition("Ready")["reason"] == "FailedGetResourceMetric"


@pytest.mark.parametrize("latency", [0.01, 2, 7])
@on_fake_time
async def test_one_query_rests_too_and_is_asked_once_at_a_time(latency):
    async with running() as rig:
        web = rig.add(spec(queue(), low=0, up=UNLIMITED, down=rules(window=60)), 4, queue=Source(4, latency))
        await until(21)
        reconciled = rig.reconciler.decisions
        await until(61)
        assert rig.reconciler.decisions == reconciled
        rig.sources["queue"].value = 9
        await until(121)
        rig.sources["queue"].value = 0
        await until(300)
    reads = rig.sources["queue"].reads
    assert min(later - earlier for earlier, later in pairwise(reads)) >= latency
    (rose_at, _), (fell_at, _) = web.changes
    assert web.counts == [9, 0]
    assert rose_at <= 71 + latency
    assert 175 <= fell_at <= 195 + latency


@on_fake_time
async def test_a_decision_that_can_never_be_repeated_is_still_made_once_a_period():
    async with running() as rig:
        # What a sample from the future means changes with every moment, as a forecast does.
        source = Source(0.5, sampled_at=NOW + 1000)
        rig.add(spec(queue(1, "Value"), low=4, down=rules()), 4, queue=source)
        await until(60)
    assert len(source.reads) <= 13


@on_fake_time
async def test_a_value_that_is_only_newer_is_not_decided_on_again(monkeypatch):
    decided = []
    monkeypatch.setattr(poller, "decide", lambda *arguments: decided.append(now()) or decide(*arguments))
    async with running() as rig:
        web = rig.add(spec(queue()), 4, queue=Source(4))
        await until(101)
        assert not decided
        rig.sources["queue"].value = 4.2
        await until(200)
    assert decided == [approx(105, abs=0.1)]
    assert shown(web) == "1050m"


def test_a_pod_that_leaves_a_shared_reply_changes_only_its_own_workloads_digest():
    def reply(**usage):
        containers = {name: [{"name": "app", "usage": {"cpu": amount}}] for name, amount in usage.items()}
        items = [{"metadata": {"name": name}, "containers": each} for name, each in containers.items()]
        return PodMetricsReply(json.dumps({"items": items}).encode(), "shop", NOW)

    ours = [Pod("a", Requests({})), Pod("b", Requests({}))]
    same, *others = [reply(a="1", b="1"), reply(a="1", b="2", c="1"), reply(a="1", c="1")]
    digest = reply(a="1", b="1", c="1").digest_for("shop", ours)
    assert same.digest_for("shop", ours) == digest
    assert digest not in [each.digest_for("shop", ours) for each in others]


@on_fake_time
async def test_a_window_runs_and_is_stored_with_no_reconcile_until_its_end():
    async with running() as rig:
        web = rig.add(spec(queue(), down=rules(window=200)), 4, queue=Source(2))
        await until(21)
        reconciled = rig.reconciler.decisions
        await until(181)
        assert rig.reconciler.decisions == reconciled
        assert datetime.fromisoformat(web.status["history"]["decidedAt"]).timestamp() > NOW + 170
        await until(300)
    assert web.changes == [(approx(202.5, abs=3), 2)]


@on_fake_time
async def test_a_queue_that_tells_of_its_workers_rests_until_pods_are_to_go():
    async with running() as rig:
        source = Source(4, workers=Workers(frozenset({"pod-3"}), frozenset({"pod-0", "pod-1", "pod-2"})))
        web = rig.add(spec(queue(), down=rules(window=30)), 4, queue=source)
        await until(21)
        reconciled = rig.reconciler.decisions
        await until(101)
        assert rig.reconciler.decisions == reconciled
        source.value = 1
        await until(150)
    assert web.counts == [1]
    assert rig.costs.keys() == {"pod-0", "pod-1", "pod-2"}


@on_fake_time
async def test_a_watch_that_has_gone_quiet_shows_within_a_minute_and_a_period():
    def check(namespace):
        raise UnavailableError("cannot watch scalingoverrides")

    async with running() as rig:
        web = rig.add(spec(cpu(50)), 4)
        await until(61)
        rig.overrides.check = check
        await until(126)
        assert web.condition("Ready")["reason"] == "FailedWatch"


@on_fake_time
async def test_a_count_that_is_held_for_unseen_pods_falls_as_soon_as_they_are_seen(monkeypatch):
    async def unseen(*_):
        return TargetPods(Failure("cannot watch pods"))

    async with running() as rig:
        with monkeypatch.context() as patch:
            patch.setattr("tests.autoscaler.rig._Observer.pods_of", unseen)
            web = rig.add(spec(queue(), down=rules(window=0)), 8, queue=Source(1))
            await until(21)
            assert web.counts == []
        await until(27)
        assert web.counts == [1]


@on_fake_time
async def test_in_a_fleet_a_value_that_has_moved_far_is_written_ahead_of_those_that_have_hardly_moved():
    async with running() as rig:
        for index in range(200):
            rig.add(spec(queue(), down=rules()), 4, f"web-{index}", queue=Source(4))
        far = rig.add(spec(queue(name="far"), low=4, down=rules()), 4, "far", far=Source(2))
        await until(21)
        rig.sources["queue"].value = 4.1
        await until(31)
        rig.sources["far"].value = 1
        await until(38)
        assert shown(far) == "250m"
        assert sum(at > 21 for each in rig.workloads.values() for at, _ in each.statuses) < 40
        await until(140)
        assert {shown(each) for each in rig.workloads.values()} == {"250m", "1025m"}


@on_fake_time
async def test_a_standby_polls_for_no_one():
    async with running() as rig:
        rig.add(spec(cpu(50)), 4)
        await until(21)
        rig.leading = False
        await until(40)
        requests = rig.usage.requests
        await until(200)
    assert rig.usage.requests == requests
