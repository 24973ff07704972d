"""Faults that people have reported in other autoscalers. Those that need a cluster are in tests/operator."""

import pytest

from tests.support.core import DOWN, NOW, Run, at, cpu, first_decision, per_pod, pods, queue, rules, spec, total
from trimtab.decide.bounds import bounds_at
from trimtab.decide.observation import Sample


def proposal(metric, replicas, *described, **options):
    made, samples = pods(*described)
    return first_decision(spec(metric, **options), replicas, samples, pods=made).largest


def test_rollout_surge_does_not_feed_back():
    assert proposal(cpu(50), 100, *[500] * 125, high=1000) == 100
    assert first_decision(spec(queue(), high=1000), 100, total(100), pods=pods(*[None] * 125)[0]).largest == 100


def test_an_idle_rollout_does_not_scale_up():
    assert proposal(cpu(50), 2, 100, 100, None) == 2


def test_pending_pods_do_not_multiply_the_count():
    assert proposal(cpu(50), 10, 1500, *[{"phase": "Pending"}] * 9) == 10


def test_start_up_cpu_is_not_load():
    assert proposal(cpu(50), 4, 500, 500, 500, {"usage": 10_000, "age": 20, "ready": "False"}) == 4


@pytest.mark.parametrize("gone", [{"phase": "Succeeded"}, {"phase": "Failed", "request": None}, {"terminating": True}])
def test_finished_pods_do_not_pin_the_count(gone):
    assert proposal(cpu(50), 4, *[1000] * 4, *[gone] * 6) == 8


def test_zero_load_keeps_the_minimum():
    run = Run(spec(cpu(50), low=15, down=rules()), 15)
    made, samples = pods(*[0] * 15)
    run.hold(300, samples, pods=made)
    assert run.changes == []


@pytest.mark.parametrize("form", ["Value", "AverageValue"])
@pytest.mark.parametrize("lag", [214_748_365, 10**90])
def test_a_huge_value_saturates(form, lag):
    run = Run(spec(queue("0.1", form), high=50, down=rules()), 50)
    assert run.step(Sample(lag * 1000, NOW)) == 50
    assert run.decision.limited_by == "TooManyReplicas"


def test_an_average_over_zero_replicas_divides_by_nothing():
    assert first_decision(spec(queue(10), low=0), 0, total(30)).desired == 3


def test_tolerance_can_be_taken_away():
    assert first_decision(spec(queue(4)), 10, total(41)).desired == 10
    assert first_decision(spec(queue(4), up={"tolerance": 0}), 10, total(41)).desired == 11


@pytest.mark.parametrize(("usage", "desired"), [(100, 3), (800, 5)])
def test_one_of_two_metrics_fails(usage, desired):
    made, samples = pods(*[usage] * 3)
    assert first_decision(spec(cpu(50), queue(), down=rules()), 3, samples, DOWN, pods=made).desired == desired


def test_samples_of_deleted_pods_do_not_count():
    made, samples = pods(200_000, 200_000)
    deleted = {f"deleted-{index}": Sample(0, NOW) for index in range(8)}
    assert first_decision(spec(per_pod(100)), 2, samples | deleted, pods=made).largest == 4


def test_an_old_sample_is_a_failure():
    decision = first_decision(spec(queue(), down=rules()), 10, total(1, NOW - 601))
    assert (decision.desired, decision.failures[0].failure) == (10, "the value is stale: more than 600 s old")


def test_a_fallback_does_not_undercut_a_healthy_metric():
    run = Run(spec(queue(name="cpu"), queue(fallback={"replicas": 5, "failureDurationSeconds": 0}), down=rules()), 8)
    assert run.step(12, DOWN) == 12


@pytest.mark.parametrize(("start", "fallback"), [(1, 5), (0, 1)])
def test_a_fallback_waits_its_time_and_works_from_zero(start, fallback):
    run = Run(spec(queue(fallback={"replicas": fallback}), low=0), start)
    run.hold(400, DOWN)
    assert run.changes == [(180, fallback)]


def test_a_restart_keeps_the_count_and_the_rate_budget():
    run = Run(spec(queue(), down=rules(("Pods", 1, 600))), 7)
    run.hold(60, 1)
    run.restart()
    run.hold(600, 1)
    assert run.changes == [(0, 6), (600, 5)]


def test_the_down_window_causes_no_scale_up():
    run = Run(spec(queue(), up=rules(window=300), down=rules(window=300)), 2, period=60)
    assert [run.step(3), run.step(1)] == [2, 2]


def test_a_rate_limit_counts_from_the_start_of_its_period():
    run = Run(spec(queue(), down=rules(("Pods", 2, 300))), 4, period=60)
    assert [run.step(8), run.step(1)] == [8, 2]


def test_a_climb_of_many_steps_is_not_undone_at_once_under_a_slow_scale_down_policy():
    run = Run(spec(queue(), down=rules(("Pods", 1, 600))), 1, period=15)
    assert [run.step(20), run.step(20), run.step(20), run.step(1), run.step(1)] == [5, 10, 20, 9, 9]


def test_the_way_to_zero_obeys_the_policy():
    run = Run(spec(queue(), low=0, down=rules(("Pods", 2, 60))), 7)
    run.hold(400, 0)
    assert run.changes == [(0, 5), (60, 3), (120, 1), (180, 0)]


def test_a_new_autoscaler_waits_a_window_before_zero():
    run = Run(spec(queue(), low=0), 1)
    run.hold(400, 0)
    assert run.changes == [(300, 0)]


def open_minutes(start, end, zone, first, hours):
    autoscaler = spec(low=0, schedules=[{"name": "s", "start": start, "end": end, "timeZone": zone, "minReplicas": 3}])
    minutes = (at(first) + 60 * minute for minute in range(60 * hours))
    return [minute for minute in minutes if bounds_at(autoscaler, minute).floor.replicas == 3]


def minutes_between(first, last):
    return list(range(int(at(first)), int(at(last)), 60))


def test_a_weekday_window_does_not_leak_into_the_weekend():
    friday_to_sunday = open_minutes("30 6 * * 1-5", "10 22 * * *", "Europe/Prague", "2027-01-08T00:00+01:00", 72)
    assert friday_to_sunday == minutes_between("2027-01-08T06:30+01:00", "2027-01-08T22:10+01:00")


def test_a_start_in_the_skipped_hour_opens_when_the_clock_jumps():
    found = open_minutes("30 2 * * *", "0 5 * * *", "America/New_York", "2026-03-08T00:00Z", 24)
    assert found == minutes_between("2026-03-08T07:00Z", "2026-03-08T09:00Z")


def test_a_start_in_the_repeated_hour_opens_once():
    found = open_minutes("30 1 * * *", "0 5 * * *", "America/New_York", "2026-11-01T00:00Z", 24)
    assert found == minutes_between("2026-11-01T05:30Z", "2026-11-01T10:00Z")


def test_an_end_in_the_repeated_hour_closes_once():
    found = open_minutes("0 22 * * *", "30 1 * * *", "America/New_York", "2026-11-01T00:00Z", 24)
    assert found == minutes_between("2026-11-01T02:00Z", "2026-11-01T05:30Z")
