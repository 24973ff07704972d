"""Modes, pins, bounds, schedules and zero."""

import pytest

from tests.support.core import AT_ONCE, DOWN, NOW, Run, at, cpu, first_decision, pods, queue, rules, spec
from trimtab.api.pod import Requests
from trimtab.decide.bounds import bounds_at
from trimtab.decide.narrate import bounds_conflict_in_words
from trimtab.decide.storage import moment


def between(first, last, name="event", **bounds):
    return {"name": name, "from": moment(NOW + first), "until": moment(NOW + last), **bounds}


@pytest.mark.parametrize("mode", ["Paused", "Shadow"])
def test_paused_and_shadow_never_write(mode):
    run = Run(spec(queue(), low=2, high=5, mode=mode, pinnedReplicas=3), 9)
    assert run.hold(30, *([] if mode == "Paused" else [50])) == 9


def test_a_rival_stops_every_write():
    assert Run(spec(queue(), high=5, pinnedReplicas=3), 9).step(rival="HorizontalPodAutoscaler web") == 9


@pytest.mark.parametrize(("replicas", "pin"), [(3, 40), (3, 0), (0, 2)])
def test_a_pin_applies_at_once_whatever_the_bounds(replicas, pin):
    assert Run(spec(queue(), high=5, pinnedReplicas=pin), replicas).step() == pin


@pytest.mark.parametrize("held", [{"mode": "Paused"}, {"mode": "Shadow"}, {"pinnedReplicas": 20}])
def test_resuming_starts_from_the_real_count(held):
    run = Run(spec(queue(), down=rules(("Pods", 1, 1800), window=300)), 2)
    run.hold(600, 2)
    resumed, run.spec, run.replicas = run.spec, spec(queue(), **held), 2 if "pinnedReplicas" in held else 20
    run.hold(600, *([2] if held.get("mode") == "Shadow" else []))
    run.spec, run.changes = resumed, []
    run.hold(400, 2)
    assert run.changes == [(1500, 19)]


@pytest.mark.parametrize(("replicas", "desired"), [(9, 5), (1, 2)])
def test_bounds_apply_at_once_without_metrics(replicas, desired):
    disabled = rules(selectPolicy="Disabled")
    assert Run(spec(queue(), low=2, high=5, up=disabled, down=disabled), replicas).step(DOWN) == desired


def test_someone_elses_zero_stays_unless_zero_is_allowed():
    assert Run(spec(queue()), 0).hold(30, 9) == 0
    assert Run(spec(queue(), low=0), 0).step(3) == 3


def test_our_own_zero_is_ours_to_leave_even_after_a_restart():
    run = Run(spec(queue(), low=0, behavior=AT_ONCE), 1)
    assert run.hold(30, 0) == 0
    run.restart()
    run.spec = spec(queue(), low=2)
    assert run.step(0) == 2
    run.step(0)
    run.replicas = 0
    assert run.step(9) == 0


@pytest.mark.parametrize("kept", [{"pinnedReplicas": 0}, {"low": 0}])
def test_a_zero_that_we_kept_is_ours_to_leave_whoever_set_it(kept):
    run = Run(spec(queue(), **kept), 0)
    run.step(*[0] * ("low" in kept))
    run.restart()
    run.spec = spec(queue(), low=2)
    assert run.step(0) == 2


@pytest.mark.parametrize("mode", ["Paused", "Shadow"])
def test_a_zero_that_we_only_watched_is_not_ours(mode):
    run = Run(spec(queue(), low=0, mode=mode), 0)
    run.step(*[0] * (mode == "Shadow"))
    run.spec = spec(queue(), low=2)
    assert run.step(9) == 0


def test_someone_elses_zero_is_raised_when_the_spec_says_so():
    assert Run(spec(queue(), low=2, whenSetToZero="Resume"), 0).step(0) == 2


@pytest.mark.parametrize(
    ("opens", "cpu_used", "memory_used", "desired"),
    [(60, 5, 300, 0), (60, 5, 540, 0), (60, 5, 900, 4), (60, 400, 300, 2), (0, 5, 300, 2)],
)
def test_the_memory_of_idle_pods_does_not_keep_a_workload_awake(opens, cpu_used, memory_used, desired):
    memory = {"type": "Resource", "resource": cpu(50)["resource"] | {"name": "memory"}}
    pod = {"requests": Requests({"app": {"cpu": 1000, "memory": 1000}})}
    (made, of_cpu), (_, of_memory) = (pods(*[pod | {"usage": used}] * 2) for used in (cpu_used, memory_used))
    autoscaler = spec(cpu(50), memory, low=0, behavior=AT_ONCE, schedules=[between(opens, 999, minReplicas=1)])
    assert first_decision(autoscaler, 2, of_cpu, of_memory, pods=made).desired == desired


@pytest.mark.parametrize(("replicas", "opens", "changes"), [(2, 100, [(400, 0), (1000, 2)]), (0, 0, [(1000, 2)])])
def test_a_schedule_with_a_range_of_its_own_goes_below_min_replicas(replicas, opens, changes):
    run = Run(spec(queue(), low=2, schedules=[between(opens, 1000, minReplicas=0, maxReplicas=0)]), replicas)
    run.hold(1500, 2)
    assert run.changes == changes


@pytest.mark.parametrize(("first", "last", "warns"), [(0, 60, True), (600, 660, True), (-120, -60, False)])
def test_a_floor_above_max_replicas_is_reported_until_it_is_past(first, last, warns):
    bounds = bounds_at(spec(high=20, schedules=[between(first, last, minReplicas=25)]), NOW)
    warning = (
        "spec.maxReplicas cuts short the floor of 25 in schedule event;"
        " set maxReplicas to 25 or more, in that schedule or in the spec"
    )
    assert bounds_conflict_in_words(bounds) == (warning if warns else None)


def test_a_floor_applies_at_once_and_its_end_obeys_behavior():
    run = Run(spec(queue(), down=rules(("Pods", 4, 60), window=300), schedules=[between(100, 1000, minReplicas=10)]), 2)
    run.hold(2000, 2)
    assert run.changes == [(100, 10), (1300, 6), (1360, 2)]


def test_an_autoscaler_runs_on_schedules_alone():
    run = Run(spec(low=0, schedules=[between(500, 1000, minReplicas=3)]), 0)
    run.hold(2000)
    assert run.changes == [(500, 3), (1300, 0)]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_cap_that_the_clock_lowers_obeys_behavior(restarts):
    launch = between(0, 1000, maxReplicas=200)
    run = Run(spec(queue(), high=50, down=rules(("Pods", 60, 60), window=300), schedules=[launch]), 150)
    for _ in range(40):
        run.hold(50, 150)
        if restarts:
            run.restart()
    (first, step), (second, end) = run.changes
    assert (step, end, second - first) == (90, 50, 60)
    assert first == (1300 if restarts else 1295)
    assert run.decision.limited_by == "TooManyReplicas"


def test_a_lowered_cap_removes_nothing_while_a_metric_fails():
    run = Run(spec(queue(), queue(name="b"), behavior=AT_ONCE, schedules=[between(100, 999, maxReplicas=5)]), 20)
    assert run.hold(500, 20, DOWN) == 20


def test_a_cap_that_a_person_lowers_applies_at_once():
    run = Run(spec(queue(), schedules=[between(0, 1000, maxReplicas=200)]), 150)
    run.hold(100, 150)
    run.spec = spec(queue(), schedules=[between(0, 1000, maxReplicas=120)])
    assert run.step(150) == 120


@pytest.mark.parametrize(
    ("schedules", "floor", "cap", "crossed"),
    [
        ([{"minReplicas": 10}, {"minReplicas": 20}], 20, 50, False),
        ([{"maxReplicas": 10}, {"maxReplicas": 200}], 2, 10, False),
        ([{"minReplicas": 80}], 50, 50, False),
        ([{"minReplicas": 80}, {"maxReplicas": 200}], 50, 200, False),
        ([{"minReplicas": 80, "maxReplicas": 200}], 80, 200, False),
        ([{"minReplicas": 20}, {"maxReplicas": 10}], 20, 20, True),
        ([{"maxReplicas": 0}], 2, 2, True),
        ([{"minReplicas": 0}], 2, 50, False),
        ([{"minReplicas": 0, "maxReplicas": 10}], 2, 10, False),
        ([{"minReplicas": 0, "maxReplicas": 1}], 0, 1, False),
        ([{"minReplicas": 0, "maxReplicas": 0}, {"minReplicas": 1}], 1, 1, True),
    ],
)
def test_overlapping_schedules(schedules, floor, cap, crossed):
    listed = [between(0, 60, f"s{index}", **bounds) for index, bounds in enumerate(schedules)]
    bounds = bounds_at(spec(low=2, high=50, schedules=listed), NOW)
    assert (bounds.floor.replicas, bounds.cap.replicas, bounds.overridden_cap is not None) == (floor, cap, crossed)


@pytest.mark.parametrize(
    ("moment_text", "floor"),
    [("2027-01-08T21:59:59Z", 1), ("2027-01-08T22:00Z", 4), ("2027-01-09T05:59:59Z", 4), ("2027-01-09T06:00Z", 1)],
)
def test_a_window_across_midnight(moment_text, floor):
    night = {"name": "night", "start": "0 22 * * FRI", "end": "0 6 * * *", "minReplicas": 4}
    assert bounds_at(spec(schedules=[night]), at(moment_text)).floor.replicas == floor


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"timeZone": "Europe/Berlim"}, "spec.schedules[0].timeZone: 'Europe/Berlim' is not an IANA zone"),
        ({"timeZone": "Europe"}, "spec.schedules[0].timeZone"),
        ({"start": "0 25 * * *"}, "spec.schedules[0].start: '0 25 * * *' is not a cron expression (bad hour)"),
        ({"end": "0 0 30 2 *"}, "spec.schedules[0].end"),
        ({"end": "00 08 * * *"}, "spec.schedules[0].end: names the same times as start"),
    ],
)
def test_a_schedule_that_cannot_be_read_lets_replicas_be_added_but_not_removed(fields, cause):
    schedule = {"name": "s", "start": "0 8 * * *", "end": "0 9 * * *", "minReplicas": 5} | fields
    run = Run(spec(queue(), high=20, behavior=AT_ONCE, schedules=[schedule]), 8)
    assert [run.hold(60, 1), run.step(12)] == [8, 12]
    run.replicas = 30
    assert run.hold(60, 1) == 30
    assert cause in run.decision.bounds.error
