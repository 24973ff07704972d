"""Writes that hang, are refused or lose their replies, and leaders that end in the middle."""

import asyncio
import random
from contextlib import suppress
from itertools import pairwise

import pytest
from pytest import approx

from tests.autoscaler.rig import TIMEOUT, running, until
from tests.support.core import UNLIMITED, queue, rules, spec
from tests.support.fake_time import now, on_fake_time
from trimtab.kube.client import ApiError

FOUR_PER_HALF_HOUR = rules(("Pods", 4, 1800))


async def refuse(apply):
    raise ApiError(403, "denied by a webhook")


async def hang(apply):
    await asyncio.sleep(TIMEOUT)
    raise ApiError(0, "no answer")


def lose_one_reply(workload, lands_after):
    def land(apply):
        try:
            apply()
        except ApiError:
            workload.lost = True

    async def on_write(apply):
        workload.on_write = None
        asyncio.get_running_loop().call_later(lands_after, land, apply)
        await asyncio.sleep(0.1)
        raise ApiError(0, "the connection failed")

    workload.on_write = on_write


@pytest.mark.parametrize("lands_after", [0, 0.5, 0.76, 1.255, 1.265, 1.275, 30])
@pytest.mark.parametrize(("load", "count"), [(50, 14), (1, 6)])
@on_fake_time
async def test_a_lost_reply_and_a_lagging_watch_spend_the_budget_once(load, count, lands_after):
    async with running() as rig:
        web = rig.add(spec(queue(), up=FOUR_PER_HALF_HOUR, down=FOUR_PER_HALF_HOUR), 10, queue=load)
        web.watch_lag = 13
        lose_one_reply(web, lands_after)
        await until(600)
    assert web.counts == [count] == [change["toReplicas"] for change in web.status["recentChanges"]]
    assert [change["delta"] for change in web.status["history"]["changes"]] == [count - 10]
    assert "ReplicasOverwritten" not in dict(web.events)


@on_fake_time
async def test_a_write_that_never_lands_spends_no_budget_even_if_the_target_moves_on():
    async with running() as rig:
        web = rig.add(spec(queue(), up=FOUR_PER_HALF_HOUR), 10, queue=50)
        web.on_write = hang
        await until(5)
        web.on_write = None
        web.set_replicas(10)
        await until(60)
    assert web.changes == [(approx(11, abs=1), 14)]


@on_fake_time
async def test_refused_writes_back_off_to_a_minute():
    async with running() as rig:
        refused = [rig.add(spec(queue()), 2, f"web-{index}", queue=4) for index in range(10)]
        for each in refused:
            each.on_write = refuse
        await until(600)
        web = refused[0]
        assert "denied by a webhook" in web.condition("AbleToScale")["message"]
        web.on_write = None
        await until(661)
    gaps = [later - earlier for earlier, later in pairwise(refused[1].attempts)]
    assert gaps[:6] == approx([1, 2, 4, 8, 16, 32], abs=1) and gaps[6:] == approx([60] * len(gaps[6:]), abs=1)
    assert len([time for time, _ in refused[1].statuses if time > 300]) <= 2 * 6
    assert (web.counts, [reason for reason, _ in web.events]) == ([4], ["FailedRescale", "SuccessfulRescale"])


@on_fake_time
async def test_refused_scale_downs_delay_no_scale_up():
    async with running() as rig:
        web = rig.add(spec(queue(), down=UNLIMITED), 5, queue=1)
        web.on_write = refuse
        await until(131)
        web.on_write, rig.sources["queue"].value = None, 8
        await until(200)
    assert web.changes == [(approx(135, abs=0.1), 8)]


@on_fake_time
async def test_targets_that_hang_delay_no_other_namespace():
    async with running() as rig:
        hung = [rig.add(spec(queue()), 2, f"web-{index}", "hung", queue=4) for index in range(40)]
        for each in hung:
            each.on_write = hang
        await until(3)
        other = rig.add(spec(queue(name="other"), down=UNLIMITED), 5, other=1)
        await until(4)
        assert (other.counts, other.status["desiredReplicas"]) == ([1], 1)
        await until(120)
    assert {each.condition("AbleToScale")["reason"] for each in hung} == {"FailedUpdateScale"}


@pytest.mark.parametrize(
    ("policy", "load", "recorded"),
    [(("Pods", 4, 15), 9, False), (("Pods", 4, 16), 9, True), (("Pods", 4, 15), 1, True)],
)
@on_fake_time
async def test_only_a_scale_up_under_short_policies_goes_unrecorded(policy, load, recorded):
    async with running() as rig:
        web = rig.add(spec(queue(), up=rules(policy), down=UNLIMITED), 5, queue=5)
        await until(2)
        rig.sources["queue"].value, rig.autoscalers.statuses_hang = load, True
        await until(60)
    assert web.counts == ([] if recorded else [9])


@pytest.mark.parametrize("watch_lag", [0, 13])
@on_fake_time
async def test_a_successor_makes_up_for_an_unrecorded_scale_up(watch_lag):
    async with running() as rig:
        climbing = rig.add(spec(queue(), up=rules(("Pods", 4, 15))), 5, "climbing", queue=5)
        spiked = rig.add(spec(queue(name="spike")), 5, "spiked", spike=5)
        await until(2)
        rig.sources["queue"].value, rig.sources["spike"].value, rig.autoscalers.statuses_hang = 13, 9, True
        before = [each.scale for each in (climbing, spiked)]
        climbing.watch_lag = spiked.watch_lag = watch_lag
        await until(6)
        await rig.crash()
        for each, old in zip((climbing, spiked), before, strict=True):
            each.cached = old if watch_lag else each.scale
        rig.sources["spike"].value, rig.autoscalers.statuses_hang = 5, False
        rig.start()
        await until(400)
    assert climbing.changes == [(approx(5, abs=0.1), 9), (approx(21, abs=1), 13)]
    assert spiked.changes == [(approx(5, abs=0.1), 9), (approx(315, abs=10), 5)]
    assert [change["toReplicas"] for change in climbing.status["recentChanges"]] == [9, 13]


@on_fake_time
async def test_a_successor_leaves_a_true_status_for_a_refresh():
    async with running() as rig:
        fleet = [rig.add(spec(queue()), 5, f"web-{index}", queue=5) for index in range(100)]
        await until(30)
        await rig.crash()
        rig.start()
        await until(31)
    assert sum(len(each.statuses) for each in fleet) <= 100 + 10


@on_fake_time
async def test_a_deposed_leader_takes_up_what_its_successor_stored():
    async with running() as rig:
        web = rig.add(spec(queue(), down=FOUR_PER_HALF_HOUR), 10, queue=10)
        await until(2)
        rig.leading = False
        history = web.status["history"]
        spent = {"time": history["decidedAt"], "fromReplicas": 10, "delta": -4, "certain": True}
        web.store(status=web.status | {"currentReplicas": 6, "history": history | {"changes": [spent]}})
        web.set_replicas(6, "trimtab")
        await until(60)
        rig.leading, rig.sources["queue"].value = True, 1
        await until(600)
    assert (web.changes, web.events, web.condition("ScalingLimited")["reason"]) == ([], [], "ScaleDownLimit")


@pytest.mark.parametrize("seed", range(24))
@on_fake_time
async def test_no_crash_lost_reply_or_lag_lets_the_count_move_faster_than_its_policies(seed):
    chance = random.Random(seed)
    up_period, down_period = chance.choice([15, 60]), chance.choice([15, 60])
    async with running() as rig:
        limited = spec(queue(), up=rules(("Pods", 2, up_period)), down=rules(("Pods", 2, down_period)))
        load = chance.choice([1, 100])
        web = rig.add(limited, 50, queue=load)
        while now() < 600:
            web.watch_lag = chance.choice([0, 0, 13])
            if chance.random() < 0.4:
                lose_one_reply(web, chance.choice([0, 0, 0.5]))
            # Often just as a write is made.
            web.attempted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(web.attempted.wait(), chance.uniform(1, 70))
            await asyncio.sleep(chance.choice([0, 0.012, 0.2, 3]))
            if chance.random() < 0.5:
                await rig.crash()
                await asyncio.sleep(chance.choice([0.5, 15]))
                rig.start()
    period = up_period if load > 50 else down_period
    assert len(web.changes) >= 4
    for (earlier, before), (later, after) in pairwise(web.changes):
        assert abs(after - before) <= 2 and later - earlier > period - 0.6


@on_fake_time
async def test_in_a_rush_one_status_reports_a_change_and_the_new_count():
    async with running() as rig:
        fleet = [rig.add(spec(queue()), 5, f"web-{index}", queue=5) for index in range(100)]
        await until(7)
        rig.sources["queue"].value = 9
        await until(17)
    assert {(each.status["currentReplicas"], len(each.status["recentChanges"])) for each in fleet} == {(9, 1)}
    assert sum(len(each.statuses) for each in fleet) <= 2 * 100 + 20
