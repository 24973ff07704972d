"""Waking and sleeping. tests/differential/keda holds the same rules to KEDA's."""

import pytest

from tests.support.core import DOWN, NOW, Run, cpu, first_decision, pods, queue, read_back, rules, spec, total
from trimtab.decide import narrate
from trimtab.decide.overrides import Override
from trimtab.decide.storage import stored_is_enough
from trimtab.decide.workers import Workers


def sleeper(*metrics, after=60, idle=(), **fields):
    return spec(*metrics or [queue()], **{"low": 0, "idle": {"afterSeconds": after, **dict(idle)}} | fields)


@pytest.mark.parametrize("idle", [None, {}])
@pytest.mark.parametrize("up", [rules(window=120), rules(("Percent", 10, 600), window=120)])
def test_the_first_pod_starts_at_once_whatever_the_scale_up_window(idle, up):
    run = Run(spec(queue(), low=0, up=up, idle=idle), 0)
    assert (run.hold(30, 0), run.step(3)) == (0, 1)


def test_time_asleep_does_not_count_against_the_scale_up_window():
    run = Run(sleeper(up=rules(window=120)), 0)
    assert (run.hold(200, 0), run.step(3)) == (0, 3)


def test_waking_uses_up_no_rate_policy():
    run = Run(sleeper(minActiveReplicas=3, up=rules(("Pods", 1, 60))), 0)
    run.hold(125, 9)
    assert run.changes == [(0, 4), (60, 5), (120, 6)]


def test_the_wait_for_sleep_delays_only_the_last_step():
    run = Run(sleeper(after=1800, down=rules(window=30)), 8)
    run.hold(10, 8)
    run.hold(2000, 0)
    assert run.changes == [(35, 1), (1805, 0)]


@pytest.mark.parametrize(
    "down", [rules(window=3600), rules(selectPolicy="Disabled"), rules(("Pods", 1, 600), window=99)]
)
def test_it_goes_to_sleep_in_one_step_whatever_the_behavior(down):
    run = Run(sleeper(down=down), 8)
    run.step(8)
    run.hold(100, 0)
    assert run.changes == [(60, 0)]


def test_per_pod_metrics_do_not_keep_it_awake():
    made, samples = pods(900, 900)
    decision = first_decision(sleeper(cpu(50), queue(), after=0), 2, samples, total(0), pods=made)
    assert (decision.desired, narrate.summary(decision)) == (
        0,
        "the wait for work is over, so it goes to sleep, at minReplicas 0",
    )


def test_a_busy_pod_keeps_it_awake():
    made, _ = pods({"owner_kind": "ReplicaSet"})
    reading = total(0)._replace(workers=Workers(busy=frozenset({"pod-0"})))
    decision = first_decision(sleeper(after=0), 1, reading, pods=made)
    assert decision.desired == 1
    assert "pod-0 has work in hand" in narrate.summary(decision)


def test_work_wakes_it_though_another_metric_fails():
    assert first_decision(sleeper(queue(), queue(name="b"), minActiveReplicas=3), 0, DOWN, total(1)).desired == 3


def test_time_in_which_a_metric_fails_does_not_count():
    run = Run(sleeper(), 1)
    run.step(1)
    run.hold(30, 0)
    run.hold(600, DOWN)
    run.hold(100, 0)
    assert run.changes == [(660, 0)]


def test_a_restart_keeps_the_wait_and_does_not_count_the_gap():
    run = Run(sleeper(), 1)
    run.step(1)
    run.hold(30, 0)
    run.restart(after=600)
    run.hold(100, 0)
    assert run.changes == [(660, 0)]


def test_a_workload_that_is_woken_by_hand_has_one_reading_s_time_to_get_work():
    run = Run(sleeper(idle={"syncPeriodSeconds": 30}), 0)
    run.hold(600, 0)
    run.replicas = 1
    run.hold(100, 0)
    assert run.changes == [(630, 0)]


def test_work_that_ends_a_stored_wait_is_stored_at_once():
    run = Run(sleeper(), 1)
    run.hold(30, 0)
    stored = read_back(run.history, run.now)
    run.step(0)
    assert stored_is_enough(stored, run.history, run.spec, 1)
    run.step(1)
    assert not stored_is_enough(stored, run.history, run.spec, 1)


def test_the_wait_starts_afresh_when_a_freeze_ends():
    run = Run(sleeper(), 1)
    run.hold(600, 0, override=Override("Freeze", "shop/sale", NOW + 600, "a sale", "ada"))
    run.hold(100, 0)
    assert run.changes == [(655, 0)]


@pytest.mark.parametrize(("mode", "desired"), [("Active", 0), ("Shadow", 3)])
def test_only_an_autoscaler_that_is_new_to_its_workload_skips_the_first_wait(mode, desired):
    assert first_decision(sleeper(idle={"initialDelaySeconds": 0}, mode=mode), 3, total(0)).desired == desired


@pytest.mark.parametrize("mode", ["Active", "Shadow"])
def test_a_first_wait_that_is_longer_than_the_others_holds_in_either_mode(mode):
    run = Run(sleeper(idle={"afterSeconds": 30, "initialDelaySeconds": 600}, mode=mode), 1)
    run.hold(600, 0)
    assert run.decision.desired == 1
    run.step(0)
    assert run.decision.desired == 0


@pytest.mark.parametrize(("load", "changes"), [(1, [(630, 1)]), (0, [(630, 1), (655, 0)])])
def test_a_running_autoscaler_that_gains_idle_keeps_its_replicas_for_a_whole_window(load, changes):
    run = Run(spec(queue(), low=0, down=rules(window=1800)), 8)
    run.hold(600, load)
    run.spec = sleeper(idle={"initialDelaySeconds": 0}, down=rules(window=30))
    run.restart()
    run.hold(100, load)
    assert run.changes == changes


@pytest.mark.parametrize(("rises", "most"), [(False, 5), (True, 20)])
def test_it_can_go_on_rising_to_a_peak_that_has_passed(rises, most):
    run = Run(spec(queue(), risesToPeak=rises), 1)
    run.step(20)
    assert (run.hold(200, 1), run.hold(200, 1)) == (most, 1)
