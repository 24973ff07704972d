"""How many Jobs to start: tables, and a closed loop in which pods start slowly and the metric lags."""

import random

import pytest

from tests.jobs.objects import job_scaler
from tests.support.core import DOWN, NOW, queue
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.decide import narrate_jobs as narrate
from trimtab.decide.jobs import Failures, Job, decide_jobs
from trimtab.decide.observation import Sample
from trimtab.decide.storage import moment

STARTING = Job("starting", NOW - 180)
JUST_READY = Job("just-ready", NOW - 60, ready_at=NOW - 3)
WORKING = Job("working", NOW - 600, ready_at=NOW - 500)
JUST_DONE = WORKING._replace(name="just-done", ended_at=NOW - 5, end="Complete")


def spec(*metrics, **fields):
    return JobScalerSpec.model_validate(job_scaler("shop", *(metrics or [queue()]), **fields)["spec"])


def items(count, included, time=NOW, **fields):
    return Sample(count * 1000, time, includes_work_in_hand=included, **fields)


def decide(scaler, jobs, *readings, failures=None, now=NOW):
    return decide_jobs(scaler, readings, jobs, "", failures or Failures(), now)


@pytest.mark.parametrize(
    ("reading", "jobs", "fields", "starts"),
    [
        (items(10, True), [], {}, 10),
        (items(10, True), [STARTING] * 10, {}, 0),
        (items(10, False), [STARTING] * 10, {}, 0),
        (items(10, True), [WORKING] * 4, {}, 6),
        (items(10, False), [WORKING] * 4, {}, 10),
        (items(10, False), [JUST_READY] * 4, {}, 6),
        (items(10, False), [JUST_READY] * 4, {"pickUpSeconds": 2}, 10),
        (items(10, True), [JUST_DONE] * 4, {}, 10),
        pytest.param(items(10, True, NOW - 6), [JUST_DONE] * 4, {}, 6, id="read before they ended"),
        pytest.param(items(10, None), [JUST_DONE] * 4, {"workInHand": "Included"}, 6, id="a query lags"),
        (items(10, None), [WORKING] * 4, {"workInHand": "Excluded"}, 10),
        pytest.param(items(10, False), [WORKING] * 4, {"workInHand": "Included"}, 10, id="the source knows best"),
        pytest.param(items(10, None), [], {}, 0, id="nobody says what is counted"),
        (items(100, False), [WORKING] * 15, {}, 5),
        (items(100, False), [WORKING] * 25, {}, 0),
        (items(100, True, partitions=6), [WORKING] * 4, {}, 2),
        (items(0, True), [WORKING], {"minReplicas": 3}, 2),
        (DOWN, [], {}, 0),
        (DOWN, [], {"minReplicas": 1}, 1),
        pytest.param(items(10, True, NOW - 601), [], {}, 0, id="stale"),
        (items(10, True), [], {"mode": "Paused", "minReplicas": 2}, 0),
        (
            items(10, True),
            [],
            {"schedules": [{"name": "a", "start": "0 0 1 1 *", "end": "0 0 31 12 *", "maxReplicas": 3}]},
            3,
        ),
    ],
)
def test_the_jobs_to_start(reading, jobs, fields, starts):
    assert decide(spec(**fields), jobs, reading).starts == starts


@pytest.mark.parametrize(("count", "starts"), [(2, 0), (3, 1), (5, 1), (6, 2)])
def test_a_job_may_take_several_items_and_a_few_may_wait(count, starts):
    assert decide(spec(queue(5, activationThreshold=2)), [], items(count, True)).starts == starts


@pytest.mark.parametrize(
    ("strategy", "reading", "starts"),
    [
        pytest.param({}, items(3, None), 0, id="a query has only the formula"),
        pytest.param({}, items(3, False), 3, id="a queue's items are not left waiting"),
        pytest.param({"spareJobs": 2}, items(3, True), 1, id="spares are on top"),
        pytest.param({"type": "Custom", "unfinishedShare": "0.5", "maxNeeded": 6}, items(50, False), 4, id="one batch"),
        pytest.param(
            {"type": "Custom", "deduction": 9, "maxNeeded": 6}, items(50, False), 2, id="items within the most"
        ),
    ],
)
def test_the_jobs_that_a_strategy_starts_beside_four_at_work(strategy, reading, starts):
    assert decide(spec(strategy=strategy), [WORKING] * 4, reading).starts == starts


def test_a_strategy_explains_itself():
    decision = decide(spec(queue(5), strategy={"spareJobs": 1}), [WORKING], items(12, None))
    assert narrate.summary(decision) == (
        "external metric queue at 12 (5 per Job) needs 3 Jobs;"
        " with 3 needed, 1 unfinished, 1 to keep spare, the Default strategy asks for 3 more"
    )


@pytest.mark.parametrize(
    ("reading", "unfinished", "seconds_left", "deleted"),
    [
        (items(0, True), 2, 60, 2),
        (items(1, True), 2, 60, 0),
        (DOWN, 2, 60, 0),
        pytest.param(items(0, False), 2, 60, 0, id="the metric hides work in hand"),
        (items(0, False), 2, 0, 2),
        pytest.param(items(0, True), 3, 0, 0, id="one was started for work"),
    ],
)
def test_draining_starts_nothing_and_deletes_only_warm_jobs(reading, unfinished, seconds_left, deleted):
    scaler = spec(minReplicas=2, drainUntil=moment(NOW + seconds_left))
    decision = decide(scaler, [WORKING] * unfinished, reading)
    assert (decision.starts, len(decision.deletes)) == (0, deleted)


def test_the_largest_metric_wins_beside_one_that_fails():
    decision = decide(spec(queue(), queue(name="b"), queue(name="c")), [STARTING], DOWN, items(3, True), items(7, True))
    assert narrate.summary(decision) == (
        "external metric c at 7 (1 per Job) needs 7 Jobs; with 1 at work or starting, it asks for 6 more"
    )
    assert [step.replicas for step in narrate.steps(decision)] == [None, 3, 7, 7]


def test_jobs_that_fail_at_once_are_tried_singly_and_ever_less_often_until_one_works():
    jobs, failures, created = [], None, []
    for second in range(700):
        now = NOW + second
        end = "Failed" if second < 600 else "Complete"
        jobs = [job._replace(ended_at=now, end=end) if job.end is None else job for job in jobs]
        decision = decide(spec(), jobs, items(10, False, now), failures=failures, now=now)
        failures, jobs = (
            decision.failures,
            jobs[-30:] + [Job(f"{second}-{n}", now + 0.1) for n in range(decision.starts)],
        )
        created += [(second, decision.starts)] * bool(decision.starts)
    waits = [(0, 10), (6, 1), (17, 1), (38, 1), (79, 1), (160, 1), (281, 1), (402, 1), (523, 1), (644, 1), (645, 10)]
    assert created[:11] == waits


@pytest.mark.parametrize(
    ("between", "template", "backs_off"),
    [
        (None, "", True),
        (Job("fine", NOW - 9, ended_at=NOW - 2.5, end="Complete"), "", False),
        (Job("long", NOW - 99, ready_at=NOW - 90, ended_at=NOW - 2.5, end="Failed"), "", False),
        (WORKING, "", True),
        (None, "edited", False),
    ],
)
def test_only_an_unbroken_run_of_early_failures_of_the_present_template_backs_off(between, template, backs_off):
    failed = [Job(f"failed-{n}", NOW - 10, ended_at=NOW - n, end="Failed") for n in range(1, 5)]
    decision = decide_jobs(spec(), [items(10, False)], failed + [between] * bool(between), template, Failures(), NOW)
    assert decision.starts == (0 if backs_off else 10)


@pytest.mark.parametrize("seed", range(60))
def test_in_the_closed_loop_each_item_gets_one_job(seed):
    chance = random.Random(seed)
    included, lag, cap = chance.random() < 0.5, chance.choice([0, 25]), chance.choice([5, 50])
    scaler = spec(maxReplicas=cap, **({"workInHand": "Included" if included else "Excluded"} if lag else {}))
    startup, work = chance.choice([2, 180]), chance.choice([1, 120])
    arrivals = {0: 10} | {chance.randrange(1, 400): chance.randint(1, 8) for _ in range(4)}
    jobs, takes, ends, waiting, values, idle, failures = {}, {}, {}, 0, [], 0, None
    for second in range(5000):
        now, waiting = NOW + second, waiting + arrivals.get(second, 0)
        for name in [name for name, time in takes.items() if time - 3 <= second]:
            if jobs[name].ready_at is None:
                jobs[name] = jobs[name]._replace(ready_at=now)
            if takes[name] == second:
                del takes[name]
                idle, waiting, ends[name] = idle + (not waiting), max(waiting - 1, 0), second + chance.randint(1, work)
        for name in [name for name, time in ends.items() if time == second]:
            del ends[name]
            jobs[name] = jobs[name]._replace(ended_at=now, end="Complete")
        values.append(waiting + len(ends) * included)
        if second % 5 == 0:
            reading = items(values[max(second - lag, 0)], None if lag else included, now)
            decision = decide(scaler, list(jobs.values()), reading, failures=failures, now=now)
            for name in range(len(jobs), len(jobs) + decision.starts):
                jobs[name], takes[name] = Job(str(name), now), second + chance.randint(startup + 3, 2 * startup + 3)
            failures = decision.failures
            assert len(takes) + len(ends) <= cap
        if second > 500 and not (waiting or takes or ends):
            break
    assert (waiting, idle, len(jobs)) == (0, 0, sum(arrivals.values()))
