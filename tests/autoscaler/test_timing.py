"""When decisions are made, beside slow metrics, schedules and bad neighbours."""

import asyncio
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from pytest import approx

from tests.autoscaler.rig import TIMEOUT, Source, running, until
from tests.support.core import NOW, UNLIMITED, queue, rules, spec
from tests.support.fake_time import on_fake_time
from trimtab.autoscaler import reconciler
from trimtab.decide import schedules

HUNG = float("inf")
FAST = ("Pods", 100, 1)


@on_fake_time
async def test_a_metric_that_hangs_does_not_stretch_the_scale_up_window():
    async with running() as rig:
        both = spec(queue(), queue(name="hung"), up=rules(FAST, window=60))
        web = rig.add(both, 2, queue=9, hung=Source(1, HUNG))
        await until(200)
    # The window begins after a second of waiting for the hung metric, and the tick after its end may wait as long.
    assert web.changes == [(approx(64, abs=3), 9)]
    assert web.condition("Ready")["reason"] == "FailedGetExternalMetric"


@on_fake_time
async def test_a_metric_that_begins_to_hang_delays_a_scale_up_by_a_second_and_stops_a_scale_down():
    async with running() as rig:
        both = spec(queue(), queue(name="other"), up=UNLIMITED, down=UNLIMITED)
        web = rig.add(both, 5, queue=5, other=1)
        await until(12)
        rig.sources["other"].latency, rig.sources["queue"].value = HUNG, 1
        await until(17)
        rig.sources["queue"].value = 9
        await until(22)
        assert web.condition("Ready")["status"] == "True"
        rig.sources["queue"].value = 1
        await until(100)
    assert web.changes == [(approx(20.5, abs=0.6), 9)]


@pytest.mark.parametrize("latencies", [(2,), (7,), (3, 7), (7, 9.5), (0.01, 9)])
@on_fake_time
async def test_slow_metrics_keep_their_window_their_period_and_a_clean_status(latencies):
    async with running() as rig:
        sources = {f"q{index}": Source(2, latency) for index, latency in enumerate(latencies)}
        web = rig.add(spec(*(queue(name=name) for name in sources), down=rules(window=120)), 8, **sources)
        await until(300)
    ((time, count),) = web.changes
    assert (count, 120 <= time <= 120 + 3 * TIMEOUT) == (2, True)
    assert all(later - earlier > 4.99 for each in sources.values() for earlier, later in pairwise(each.reads))
    assert [reason for reason, _ in web.events] == ["SuccessfulRescale"]


@on_fake_time
async def test_a_first_answer_that_is_only_late_starts_no_fallback():
    async with running() as rig:
        fallback = {"replicas": 50, "failureDurationSeconds": 0}
        web = rig.add(spec(queue(fallback=fallback), up=UNLIMITED), 2, queue=Source(3, 8))
        await until(30)
    assert web.counts == [3]


@pytest.mark.parametrize("latency", [0.01, HUNG])
@pytest.mark.parametrize("recurs", [False, True])
@on_fake_time
async def test_a_short_schedule_acts_when_it_opens_whatever_the_period(recurs, latency):
    opens, closes = (datetime.fromtimestamp(NOW + seconds, UTC) for seconds in (120, 180))
    times = {"from": opens, "until": closes}
    if recurs:
        times = {"start": f"{opens.minute} * * * *", "end": f"{closes.minute} * * * *"}
    async with running() as rig:
        schedule = {"name": "launch", "minReplicas": 7, **times}
        web = rig.add(spec(queue(), schedules=[schedule], syncPeriodSeconds=600), 1, queue=Source(1, latency))
        await until(500)
    assert web.changes == [(approx(121, abs=1), 7)]


@on_fake_time
async def test_schedules_that_never_fire_stall_their_own_autoscalers_and_are_searched_once(monkeypatch):
    searches, search = [], schedules._Cron._search
    monkeypatch.setattr(schedules._Cron, "_search", lambda cron, now: searches.append(cron) or search(cron, now))
    async with running() as rig:
        never = [
            {"name": f"s{n}", "start": f"{n % 8} 0 */31 * 1#5", "end": "0 1 * * *", "minReplicas": 2} for n in range(64)
        ]
        stalled = [rig.add(spec(queue(), schedules=never), 1, f"never-{n}", "careless", queue=1) for n in range(8)]
        other = rig.add(spec(queue(name="other")), 1, other=3)
        await until(20)
    assert {each.condition("Stalled")["reason"] for each in stalled} == {"InvalidSchedule"}
    assert (other.condition("Stalled"), other.changes, len(searches)) == (None, [(approx(0, abs=0.5), 3)], 8)


@on_fake_time
async def test_a_wake_up_during_a_reconcile_is_not_lost():
    async with running() as rig:
        web = rig.add(spec(queue(), syncPeriodSeconds=3600), 1, queue=Source(1, 0.5))
        await until(0.2)
        rig.sources["queue"].value = 4
        rig.wake()
        await until(10)
    assert web.changes == [(approx(1, abs=0.1), 4)]


@on_fake_time
async def test_a_new_spec_does_not_wait_for_a_read_of_the_old_one():
    async with running() as rig:
        web = rig.add(spec(queue()), 1, queue=Source(1, HUNG), other=3)
        await until(2)
        web.apply(spec(queue(name="other")))
        await until(30)
    assert (web.changes, web.events[0][0]) == ([(approx(2, abs=0.1), 3)], "SuccessfulRescale")


@on_fake_time
async def test_a_limited_scale_up_takes_each_step_as_its_policy_allows_it():
    async with running() as rig:
        web = rig.add(spec(queue(), up=rules(("Pods", 1, 16))), 1, queue=4)
        await until(100)
    assert web.changes == [(approx(time, abs=0.6), count) for time, count in ((0, 2), (16, 3), (32, 4))]


@on_fake_time
async def test_a_writer_that_keeps_resetting_the_count_is_not_fought_at_full_speed():
    async with running() as rig:
        web = rig.add(spec(queue(), up=UNLIMITED, syncPeriodSeconds=3600), 5, queue=5)
        for _ in range(200):
            await asyncio.sleep(0.1)
            if web.scale.replicas == 5:
                web.set_replicas(2, "argocd")
        await until(40)
    assert (web.scale.replicas, 4 <= len(web.changes) <= 10) == (5, True)
    assert any("(field manager argocd) changed replicas from 5 to 2" in message for _, message in web.events)


@on_fake_time
async def test_unchanged_inputs_are_not_decided_again_and_the_window_still_counts_from_the_last_of_them(monkeypatch):
    decided, decide = [], reconciler.decide
    monkeypatch.setattr(reconciler, "decide", lambda *inputs: decided.append(inputs) or decide(*inputs))
    async with running() as rig:
        web = rig.add(spec(queue(), down=rules(window=60)), 5, queue=Source(5, sampled_at=NOW))
        await until(202)
        periods = rig.reconciler.decisions + rig.reconciler.poller.decisions
        # Once at first, and once at the end of each rest, which lasts a minute or two.
        assert (len(decided) <= 4, periods, len(web.statuses)) == (True, 41, 1)
        rig.sources["queue"].value = 2
        await until(400)
    assert web.changes == [(approx(262, abs=3), 2)]


@on_fake_time
async def test_a_sample_that_never_changes_is_found_stale_on_time():
    async with running() as rig:
        web = rig.add(spec(queue()), 5, queue=Source(5, sampled_at=NOW))
        await until(700)
    assert web.statuses[-1][0] == approx(602, abs=4)
    assert "stale" in web.condition("Ready")["message"]


@pytest.mark.parametrize(
    "up", [rules(), rules(tolerance="0.1"), rules(window=20)], ids=["plain", "tolerance", "window"]
)
@pytest.mark.parametrize("latency", [0.01, 1.5, 8])
@pytest.mark.parametrize(
    ("start", "quick", "slow", "count"), [(0, 0.5, 1.04, 2), (20, 30, 32, 32), (20, 30, 21.5, 30), (20, 20, 21.5, 20)]
)
@on_fake_time
async def test_the_count_does_not_depend_on_which_metric_answers_first(start, quick, slow, count, latency, up):
    async with running() as rig:
        both = spec(queue(name="quick"), queue(name="slow"), low=0, up=up)
        web = rig.add(both, start, quick=quick, slow=Source(slow, latency))
        await until(120)
    assert web.scale.replicas == count
