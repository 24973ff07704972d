"""Windows, rate budgets and restarts."""

import pytest

from tests.support.core import DOWN, NOW, Run, queue, rules, spec
from trimtab.api.status import AutoscalerStatus, StoredHistory
from trimtab.decide.history import Change
from trimtab.decide.storage import STORED_PROPOSALS, CorruptHistoryError, restore, salvage, store


def test_a_spike_that_is_over_adds_no_more_replicas():
    run = Run(spec(queue()), 2)
    run.step(50)
    run.hold(400, 1)
    assert run.changes == [(0, 6), (300, 1)]


@pytest.mark.parametrize("outage", [(DOWN, DOWN), (1, DOWN), (8, DOWN)])
def test_time_without_a_good_reading_does_not_count_toward_the_down_window(outage):
    run = Run(spec(queue(), queue(name="other")), 8)
    run.hold(100, 8, 1)
    run.hold(1000, *outage)
    run.hold(400, 1, 1)
    assert run.changes == [(1395, 1)]


def test_a_metric_that_fails_now_and_then_only_slows_the_down_window():
    run = Run(spec(queue()), 8)
    for _ in range(70):
        run.step(1)
        run.step(DOWN)
    assert run.changes == [(600, 1)]


def test_a_scale_down_policy_counts_from_before_the_last_rise():
    run = Run(spec(queue(), up=rules(("Pods", 4, 1)), down=rules(("Pods", 1, 600))), 10)
    assert [run.step(14), run.step(18), run.step(1)] == [14, 18, 13]


def test_a_scale_up_policy_counts_every_fall_in_its_period():
    run = Run(spec(queue(), up=rules(("Pods", 1, 600)), down=rules(("Pods", 4, 1))), 18)
    assert [run.step(14), run.step(10), run.step(30)] == [14, 10, 19]


def test_a_percent_policy_can_leave_zero():
    assert Run(spec(queue(), low=0, up=rules(("Percent", 100, 15))), 0).step(9) == 1


@pytest.mark.parametrize(("select", "desired"), [("Max", 20), ("Min", 12), ("Disabled", 10)])
def test_select_policy(select, desired):
    up = rules(("Pods", 2, 60), ("Percent", 100, 60), selectPolicy=select)
    assert Run(spec(queue(), up=up), 10).step(50) == desired


@pytest.mark.parametrize(("delta", "wanted", "desired"), [(2, 50, 10), (-2, 50, 12), (-2, 1, 10), (2, 1, 8)])
def test_a_change_of_unknown_fate_counts_only_where_it_tightens(delta, wanted, desired):
    run = Run(spec(queue(), up=rules(("Pods", 2, 60)), down=rules(("Pods", 2, 60))), 10)
    run.step(10)
    run.history = run.history.with_change(Change(NOW, 10, delta, certain=False))
    assert run.step(wanted) == desired


def test_downtime_does_not_count_toward_either_window():
    for value, expected in ((1, 1), (12, 12)):
        run = Run(spec(queue(), up=rules(window=300)), 8)
        run.hold(100, value)
        run.restart(after=1000)
        run.hold(400, value)
        assert run.changes == [(1300, expected)]


def test_frequent_restarts_do_not_put_off_a_scale_down_for_ever():
    run = Run(spec(queue()), 8)
    for _ in range(40):
        run.hold(10, 1)
        run.restart(after=20)
    assert run.replicas == 1


def test_a_history_that_is_stored_again_before_any_decision_keeps_its_window():
    run = Run(spec(queue()), 8)
    run.hold(100, 1)
    for _ in range(2):
        run.restart(after=500)
    assert run.hold(190, 1) == 8
    assert run.hold(25, 1) == 1


def test_a_history_from_a_clock_that_ran_ahead_keeps_its_ages():
    run = Run(spec(queue()), 8)
    run.hold(100, 1)
    run.restart(after=-86400)
    assert run.hold(200, 1) == 8
    assert run.hold(15, 1) == 1


def test_a_jump_of_the_clock_neither_shortens_a_window_nor_renews_a_budget():
    run = Run(spec(queue(), down=rules(("Pods", 1, 200), window=100)), 8)
    run.hold(150, 1)
    run.history, run.now = run.history.shifted(86400), run.now + 86400
    run.hold(200, 1)
    assert run.changes == [(100, 7), (86400 + 300, 6)]


def test_a_new_target_of_the_same_name_starts_afresh():
    run = Run(spec(queue()), 2)
    run.hold(600, 2, target_uid="old")
    run.replicas = 9
    assert run.hold(300, 2, target_uid="new") == 9


@pytest.mark.slow
def test_the_stored_history_stays_small_under_a_week_long_window():
    run = Run(spec(queue(), high=5000, down=rules(window=7 * 86400, tolerance=0)), 3000)
    for value in range(3000, 2000, -1):
        run.step(value, pods=())
    stored = store(run.history)
    assert len(stored.peaks) == STORED_PROPOSALS
    assert (stored.peaks[0].replicas, stored.peaks[-1].replicas) == (3000, 2001)


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 2},
        {"peaks": []},
        {"peaks": [{"replicas": 1, "time": "2020-01-01T00:00:00Z"}, {"replicas": 5, "time": "2020-01-01T00:00:01Z"}]},
        {"changes": [{"time": "2020-01-01T00:00:00Z", "fromReplicas": 1, "delta": -9, "certain": True}]},
        {"changes": [{"time": "2999-01-01T00:00:00Z", "fromReplicas": 1, "delta": 9, "certain": True}]},
    ],
)
def test_a_corrupt_history_is_refused(damage):
    run = Run(spec(queue()), 8)
    run.step(1)
    with pytest.raises(CorruptHistoryError):
        restore(StoredHistory.model_validate(store(run.history).to_json() | damage), NOW)


def test_a_salvaged_history_keeps_the_rate_budget_of_the_recent_changes():
    run = Run(spec(queue(), down=rules(("Pods", 1, 600))), 7)
    change = {"time": "2027-01-15T07:59:00Z", "fromReplicas": 8, "toReplicas": 7, "message": ""}
    run.history = salvage(AutoscalerStatus.model_validate({"recentChanges": [change]}), run.spec, "", NOW)
    run.hold(600, 1)
    assert run.changes == [(540, 6)]
