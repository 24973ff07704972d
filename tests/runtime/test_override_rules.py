"""Freezes and pins in the pure core."""

import random

import pytest

from tests.jobs.objects import job_scaler
from tests.support.core import DOWN, NOW, Run, queue, rules, spec
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.decide import narrate
from trimtab.decide.jobs import Failures, Job, decide_jobs
from trimtab.decide.observation import Sample
from trimtab.decide.overrides import Override, in_force

SLOWLY = {"up": rules(("Pods", 2, 30)), "down": rules(("Pods", 3, 30), window=60)}
FREEZE = Override("Freeze", "shop/freeze", NOW + 3600, "incident", "ana")
NO_SCALE_DOWN = FREEZE._replace(action="FreezeScaleDown")


def pin(replicas, **fields):
    return FREEZE._replace(action="Pin", replicas=replicas, **fields)


def changes_after_release(run, seconds, *values):
    run.start, run.changes = run.now, []
    run.hold(seconds, *values)
    return run.changes


@pytest.mark.parametrize(
    ("override", "fields", "load", "count"),
    [
        (FREEZE, {}, 50, 10),
        (FREEZE, {}, 1, 10),
        (FREEZE, {"high": 5}, 10, 10),
        (FREEZE, {"low": 20}, 10, 10),
        (FREEZE, {"pinnedReplicas": 3}, 10, 10),
        (NO_SCALE_DOWN, {}, 50, 50),
        (NO_SCALE_DOWN, {}, 1, 10),
        (NO_SCALE_DOWN, {"high": 5}, 50, 10),
        (NO_SCALE_DOWN, {"low": 20}, 1, 20),
        (NO_SCALE_DOWN, {"pinnedReplicas": 3}, 10, 10),
        (NO_SCALE_DOWN, {"pinnedReplicas": 30}, 10, 30),
        (pin(200), {}, DOWN, 200),
        (pin(0), {}, 50, 0),
        (pin(7), {"pinnedReplicas": 3}, 10, 7),
        (pin(7), {"mode": "Paused"}, 10, 10),
        (pin(7), {"mode": "Shadow"}, 10, 10),
    ],
)
def test_the_count_under_an_override(override, fields, load, count):
    run = Run(spec(queue(), **fields), 10)
    assert run.hold(600, load, override=override) == count
    assert narrate.steps(run.decision)[-1].replicas == run.decision.desired


def test_a_shadow_goes_on_deciding_as_the_hpa_does():
    run = Run(spec(queue(), mode="Shadow"), 10)
    run.step(20, override=FREEZE)
    assert (run.decision.desired, run.decision.override) == (20, None)


def test_a_freeze_says_what_it_holds_back():
    run = Run(spec(queue()), 10)
    run.step(20, override=FREEZE)
    expected = "frozen by ana until 2027-01-15 09:00:00 UTC (incident); it would otherwise go to 20: "
    assert narrate.summary(run.decision).startswith(expected)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("override", "fields", "load", "changes"),
    [
        (FREEZE, {}, 4, [(55, 7), (85, 4)]),
        (NO_SCALE_DOWN, {}, 4, [(55, 7), (85, 4)]),
        (FREEZE, {}, 14, [(0, 12), (30, 14)]),
        (FREEZE, {"high": 4}, 50, [(55, 7), (85, 4)]),
        (FREEZE, {"low": 14}, 1, [(0, 12), (30, 14)]),
        (pin(16), {"high": 10}, 50, [(60, 13), (90, 10)]),
        (pin(1), {"low": 6}, DOWN, [(0, 3), (30, 5), (60, 6)]),
        (pin(0), {"low": 3}, 1, [(0, 2), (30, 3)]),
    ],
)
def test_an_override_ends_under_behavior(override, fields, load, changes, restart):
    run = Run(spec(queue(), **SLOWLY, **fields), 10)
    run.hold(600, load, override=override)
    if restart:
        run.restart()
    made = changes_after_release(run, 300, load)
    assert [count for _, count in made] == [count for _, count in changes]
    assert all(0 <= time - due <= 5 for (time, _), (due, _) in zip(made, changes, strict=True))


def test_a_short_pin_leaves_no_budget_for_a_jump_back():
    run = Run(spec(queue(), down=rules(("Pods", 3, 300))), 10)
    run.step(10, override=pin(50))
    assert run.hold(200, 10) == 47


@pytest.mark.parametrize(("override", "count"), [(pin(15), 13), (FREEZE, 10), (NO_SCALE_DOWN, 10)])
def test_a_rise_before_an_override_leaves_no_budget_either(override, count):
    run = Run(spec(queue(), down=rules(("Pods", 2, 600))), 1)
    assert run.hold(60, 12) == 12
    run.hold(60, 1, override=override)
    assert run.hold(200, 1) == count


def test_once_back_within_the_bounds_they_act_at_once_again():
    run = Run(spec(queue(), low=3, **SLOWLY), 10)
    run.step(1, override=pin(1))
    run.hold(100, 1)
    run.spec = spec(queue(), low=30, **SLOWLY)
    assert run.step(1) == 30


@pytest.mark.parametrize("seed", range(20))
def test_without_a_pin_no_step_is_larger_than_behavior_allows(seed):
    rng = random.Random(seed)
    run = Run(spec(queue(), low=5, high=20, **SLOWLY), 10)
    for _ in range(30):
        override = rng.choice([None, None, FREEZE, NO_SCALE_DOWN, pin(rng.randrange(40))])
        load = rng.choice([DOWN, *range(0, 60, 7)])
        for _ in range(rng.randrange(1, 15)):
            if run.history and rng.random() < 0.1:
                run.restart()
            before = run.replicas
            step = run.step(load, override=override) - before
            if override is FREEZE:
                assert step == 0
            elif override is NO_SCALE_DOWN:
                assert step >= 0
            elif override is None:
                # As with the HPA, a change in the other direction within the period widens a policy by its own size.
                assert -5 <= step <= 5


def test_the_newest_pin_comes_first_and_then_the_strictest_freeze():
    old, new = pin(5, created=1), pin(3, created=2, until=NOW + 60)
    longer = NO_SCALE_DOWN._replace(until=NOW + 9000)
    assert in_force([new, old, FREEZE, longer], NOW) is new
    assert in_force([new, old, FREEZE], NOW + 60) is old
    assert in_force([FREEZE, longer], NOW) is FREEZE
    assert in_force([FREEZE, longer], NOW + 3600) is longer
    assert in_force([FREEZE], NOW + 3600) is None


@pytest.mark.parametrize(
    ("override", "frozen_at", "work", "starts"),
    [
        (FREEZE, None, 50, 0),
        (FREEZE, 6, 50, 2),
        (FREEZE, 6, 0, 0),
        (NO_SCALE_DOWN, None, 50, 16),
        (pin(30), None, 0, 26),
        (pin(0), None, 50, 0),
    ],
)
def test_the_jobs_started_beside_four_unfinished_ones(override, frozen_at, work, starts):
    scaler = JobScalerSpec.model_validate(job_scaler("shop", queue())["spec"])
    reading, jobs = Sample(work * 1000, NOW, includes_work_in_hand=True), [Job("job", NOW - 60)] * 4
    decision = decide_jobs(scaler, [reading], jobs, "", Failures(), NOW, override=override, frozen_at=frozen_at)
    assert decision.starts == starts
