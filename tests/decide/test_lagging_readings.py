"""Readings that describe an earlier count: never behind the HPA, and never compounding faster."""

import pytest

from tests.support.core import AT_ONCE, NOW, UNLIMITED, Run, cpu, first_decision, per_pod, pods, queue, spec, total
from trimtab.api.pod import Requests
from trimtab.decide.narrate import steps

LIMITED = Requests({"app": {"cpu": 1000}}, cpu_limits={"app": 1000})


def starting(now):
    return {"phase": "Pending", "ready": None, "created_at": now}


@pytest.mark.parametrize("metric", [cpu(50), per_pod("500m")])
def test_new_pods_are_not_discounted_twice(metric):
    run = Run(spec(metric), 2)
    while run.now < NOW + 60:
        made, samples = pods(5000, 5000, *[starting(NOW)] * (run.replicas - 2))
        run.step(samples, pods=made)
    assert run.changes == [(0, 6), (15, 12), (30, 20)]


@pytest.mark.parametrize("window", [0, 60, 300])
@pytest.mark.parametrize("period", [1, 5, 15])
def test_a_value_compounds_at_the_hpas_pace_whatever_the_period_and_window(period, window):
    run = Run(spec(queue(1, "Value"), high=1000, behavior=AT_ONCE), 10, period=period)
    while run.now < NOW + 60:
        run.step(total(1.3, run.now, window))
    assert run.changes == [(0, 13), (15, 17), (30, 23), (45, 30)]


def test_a_value_counts_new_pods_no_sooner_than_the_hpa_would():
    """Pods take 20 s to start, so the HPA finds them ready at its second look."""
    run, born = Run(spec(queue(1, "Value"), behavior=AT_ONCE), 4), [NOW - 3600] * 4
    while run.now < NOW + 70:
        described = [
            {"created_at": at, "ready_changed_at": at + 20} if at + 20 <= run.now else starting(at) for at in born
        ]
        now = run.now
        born += [now] * (run.step(2, pods=pods(*described)[0]) - len(born))
    assert run.changes == [(0, 8), (30, 16), (60, 32)]


def test_a_rate_limited_scale_up_finishes_while_its_first_pods_start():
    run = Run(spec(queue(1, "Value")), 10)
    while run.now < NOW + 60:
        run.step(total(4, run.now, 120), pods=pods(*[None] * 10, *[starting(NOW)] * (run.replicas - 10))[0])
    assert run.changes == [(0, 20), (15, 40)]


def test_a_scale_down_is_not_multiplied_again_until_the_reading_has_passed_it():
    run = Run(spec(per_pod(1), behavior=AT_ONCE), 16)
    while run.now < NOW + 70:
        made, samples = pods(*[500] * run.replicas, now=run.now)
        run.step(samples, pods=made)
    assert run.changes == [(0, 8), (60, 4)]


def test_a_low_reading_just_after_a_scale_up_is_not_applied_to_the_old_count():
    run = Run(spec(queue(1, "Value"), behavior=AT_ONCE), 10)
    assert [run.step(2), run.step(0.8)] == [20, 16]


@pytest.mark.parametrize(
    ("added", "up", "desired"),
    [
        (starting(NOW), {}, 22),
        ({"created_at": NOW}, {}, 20),
        (starting(NOW) | {"unschedulable": True}, {}, 20),
        (starting(NOW), {"tolerance": "0.1"}, 20),
    ],
)
def test_the_default_tolerance_does_not_stop_a_scale_up_whose_pods_are_starting(added, up, desired):
    run = Run(spec(queue(), up=UNLIMITED | up), 10)
    run.step(20)
    assert run.step(21.5, pods=pods(*[None] * 10, *[added] * 10)[0]) == desired
    assert ("no tolerance applies" in steps(run.decision)[0].message) == (desired == 22)


@pytest.mark.parametrize(
    ("older", "newer", "ready_for", "requests", "desired"),
    [
        pytest.param(1000, 600, 35, LIMITED, 16, id="all are at the limit"),
        pytest.param(750, 750, 35, LIMITED, 8, id="the new pods brought relief, and used CPU to start"),
        pytest.param(850, 750, 35, LIMITED, 12, id="the new pods brought too little relief"),
        pytest.param(1000, 0, 35, LIMITED, 8, id="the new pods get no traffic"),
        pytest.param(1000, 1000, 8, LIMITED, 8, id="too soon to tell"),
        pytest.param(1000, 600, 35, Requests({"app": {"cpu": 1000}}), 8, id="there is no limit"),
    ],
)
def test_pods_that_stay_at_their_limit_show_that_the_new_ones_are_busy_too(older, newer, ready_for, requests, desired):
    new = {"usage": newer, "age": 100, "ready_changed_at": NOW - ready_for, "requests": requests}
    made, samples = pods(*[{"usage": older, "requests": requests}] * 4, *[new] * 4)
    decision = first_decision(spec(cpu(50), behavior=AT_ONCE), 8, samples, pods=made)
    assert decision.desired == desired
    if desired == 16:
        assert "(2 with the load that the newly ready pods must be carrying) x 8 pods" in steps(decision)[0].message


@pytest.mark.parametrize(("ready_for", "desired"), [(70, 8), (130, 7)])
@pytest.mark.parametrize("metric", [cpu(50), per_pod("500m")])
def test_the_default_tolerance_applies_again_after_the_new_pods_first_whole_sample(metric, ready_for, desired):
    run = Run(spec(metric), 5)
    made, samples = pods(*[700] * 5)
    assert run.step(samples, pods=made) == 7
    run.now += 20 + ready_for
    new = {"usage": 525, "created_at": NOW, "age": 20 + ready_for, "ready_changed_at": NOW + 20}
    made, samples = pods(*[525] * 5, *[new] * 2, now=run.now)
    assert run.step(samples, pods=made) == desired


def test_samples_from_before_the_new_pods_were_ready_prove_nothing_about_them():
    new = {"usage": 1000, "age": 100, "ready_changed_at": NOW - 20, "requests": LIMITED}
    made, samples = pods(*[{"usage": 1000, "requests": LIMITED, "sample_age": 18}] * 4, *[new] * 4)
    assert first_decision(spec(cpu(50), behavior=AT_ONCE), 8, samples, pods=made).desired == 8
