"""Autoscalers at rest cost no reconcile, and miss nothing by it."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest
from pytest import approx

from tests.autoscaler.rig import Source, running, until
from tests.support.core import NOW, UNLIMITED, cpu, queue, rules, spec
from tests.support.fake_time import on_fake_time


@on_fake_time
async def test_a_steady_namespace_is_polled_each_period_and_seldom_reconciled():
    async with running() as rig:
        for index in range(30):
            rig.add(spec(cpu(50)), 4, f"web-{index}")
        await until(60)
        requests, reconciled, polled = rig.usage.requests, rig.reconciler.decisions, rig.reconciler.poller.decisions
        await until(360)
    # One a period, and the probes for the rhythm.
    assert 60 <= rig.usage.requests - requests <= 80
    # A rest lasts one or two minutes.
    reconciled = rig.reconciler.decisions - reconciled
    assert 2 * 30 <= reconciled <= 5 * 30
    assert reconciled + rig.reconciler.poller.decisions - polled == 60 * 30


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
async def test_a_standby_polls_for_no_one():
    async with running() as rig:
        rig.add(spec(cpu(50)), 4)
        await until(21)
        rig.leading = False
        await until(40)
        requests = rig.usage.requests
        await until(200)
    assert rig.usage.requests == requests
