"""When overrides take hold and let go, with the real reconciler on a fake clock."""

import asyncio

import pytest
from pytest import approx

from tests.autoscaler.rig import Source, running, until
from tests.support.core import queue, rules, spec
from tests.support.fake_time import on_fake_time
from trimtab.decide.workers import Workers
from trimtab.kube.cache import NotReadyError


@on_fake_time
async def test_a_pin_waits_neither_for_a_tick_nor_for_a_slow_source_and_ends_on_time():
    async with running() as rig:
        web = rig.add(spec(queue(), syncPeriodSeconds=600, down=rules()), 5, queue=Source(5, latency=8))
        await until(0.1)
        rig.override("Pin", 100, name="web", replicas=12)
        await until(50)
        assert web.condition("Ready")["reason"] == "Pinned"
        await until(200)
    assert web.changes == [(approx(0.1, abs=0.1), 12), (approx(108, abs=1), 5)]


@pytest.mark.parametrize(
    ("latency", "restarts", "within", "marked"),
    [(0.01, False, 3, True), (0.01, True, 4, True), (2, False, 9, True), (60, False, 12, False)],
)
@on_fake_time
async def test_a_pin_that_removes_workers_marks_the_idle_ones_first(latency, restarts, within, marked):
    source = Source(3, workers=Workers(frozenset({"pod-1"}), frozenset({"pod-0", "pod-2"})))
    async with running() as rig:
        web = rig.add(spec(queue(), syncPeriodSeconds=600), 3, queue=source)
        await until(20)
        source.latency = latency
        if restarts:
            await rig.crash()
            rig.start()
        rig.override("Pin", 5000, name="web", replicas=1)
        await until(21.5)
        assert web.condition("Ready")["reason"] == "Pinned"
        await until(20 + within)
        assert (web.counts, set(rig.costs)) == ([1], {"pod-0", "pod-2"} if marked else set())
        await until(2000)
    assert max(source.reads) < 20 + within


@on_fake_time
async def test_a_pin_removes_pods_at_once_where_no_workers_were_seen():
    async with running() as rig:
        web = rig.add(spec(queue()), 3, queue=Source(3, latency=4))
        await until(21)
        rig.override("Pin", 100, name="web", replicas=1)
        await until(21.1)
    assert web.counts == [1]


@on_fake_time
async def test_a_steady_autoscaler_shows_a_freeze_at_once_and_its_window_begins_at_the_end():
    async with running() as rig:
        web = rig.add(spec(queue(), down=rules(window=60)), 10, queue=Source(10, sampled_at=rig.clock.now()))
        await until(101)
        rig.override("Freeze", 199)
        await until(102)
        assert web.condition("Ready")["reason"] == "Frozen"
        rig.sources["queue"].value = 2
        await until(302)
        assert web.condition("Ready")["reason"] == "Autoscaling"
        await until(400)
    assert web.changes == [(approx(358, abs=4), 2)]


@on_fake_time
async def test_a_freeze_stops_a_change_that_is_being_decided():
    async with running() as rig:
        web = rig.add(spec(queue()), 2, queue=Source(4, latency=0.5))
        await until(0.2)
        rig.override("Freeze", 100)
        await until(50)
        rig.release()
        await until(52)
    assert web.changes == [(approx(50.5, abs=0.1), 4)]


@on_fake_time
async def test_a_count_set_by_hand_during_a_freeze_stays_and_draws_no_warning():
    async with running() as rig:
        rig.override("Freeze", 1000)
        web = rig.add(spec(queue(), high=10), 5, queue=5)
        await until(20)
        web.set_replicas(30)
        await until(900)
    assert (web.changes, web.events) == ([], [])


@on_fake_time
async def test_only_an_override_in_the_controllers_namespace_reaches_beyond_its_own():
    async with running() as rig:
        rig.override("Freeze", 1000, allNamespaces=True)
        rig.override("Freeze", 1000, namespace="blog", name="other")
        rig.override("Freeze", 1000, namespace="trimtab-system", called="local")
        shop, blog = (rig.add(spec(queue()), 2, namespace=each, queue=4) for each in ("shop", "blog"))
        await until(20)
        rig.override("Freeze", 1000, namespace="trimtab-system", allNamespaces=True)
        rig.sources["queue"].value = 8
        await until(100)
    assert (shop.counts, blog.counts) == ([], [4])


@on_fake_time
async def test_a_successor_that_finds_a_pin_gone_comes_down_under_behavior():
    async with running() as rig:
        web = rig.add(spec(queue(), high=10, down=rules(("Pods", 10, 60), window=60)), 5, queue=10)
        rig.override("Pin", 100, name="web", replicas=30)
        await until(50)
        await rig.crash()
        await until(200)
        rig.start()
        await until(400)
    assert web.changes[1:] == [(approx(260, abs=6), 20), (approx(320, abs=11), 10)]


@on_fake_time
async def test_nothing_is_written_until_the_overrides_are_known():
    def still_listing(namespace):
        if asyncio.get_running_loop().time() < 30:
            raise NotReadyError

    async with running() as rig:
        rig.overrides.cache.check = still_listing
        web = rig.add(spec(queue()), 2, queue=4)
        await until(40)
    assert web.changes == [(approx(31, abs=1.1), 4)]
