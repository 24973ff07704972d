"""startWithinSeconds: its arithmetic, and its closed loop on a model of a queue."""

import math

import pytest

from benchmarks.queue_model import LOADS, PERIOD, SLOTS, Load, random_load, run, spec_for
from tests.sources.queues.support import metric_spec
from tests.support.core import AT_ONCE, DOWN, NOW, Run, pods, queue, spec, total
from trimtab.decide import narrate
from trimtab.decide.waiting_time import Progress

LIMIT = 120
AIMED = spec_for(limit=LIMIT)
STARTING = {"ready": "False", "age": 0, "created_at": NOW + 60}


def measured(*others, backlog=0, ready=5, oldest=None, limit=100):
    """For a minute, the pods keep up with 50 jobs a second, and then the backlog comes. They took 25 s to start."""
    metric = metric_spec("Redis", list="jobs", startWithinSeconds=limit)
    scaler = Run(spec(metric, high=10_000, behavior=AT_ONCE), ready + len(others))
    fleet, _ = pods(*[{"created_at": NOW - 3625}] * ready, *others)
    for second in range(0, 61, 5):
        scaler.replicas = len(fleet)
        sample = total(10 * ready + (backlog if second == 60 else 0), scaler.now)
        scaler.step(sample._replace(progress=Progress({"": 50 * second}, oldest)), pods=fleet)
    return scaler


def words(scaler):
    return narrate.steps(scaler.decision)[0].message


def burst(scaler, finished, **fields):
    return total(4050, scaler.now)._replace(progress=Progress(finished), **fields)


def test_a_backlog_gets_the_pods_that_clear_it_in_time_and_explain_shows_the_arithmetic():
    # 8,000 jobs are 800 pod-seconds. In the 80 s that are planned with, five pods do 400, and a new one does 55.
    scaler = measured(backlog=8000)
    assert scaler.replicas == 5 + math.ceil(400 / 55)
    assert words(scaler) == (
        "list jobs at 8050 (target 10 per pod): jobs arrive at 50/s and a busy pod finishes 10/s, so keeping up with"
        " room to spare takes 6 pods; the 8000 that have waited up to 5 s take 13, with 25 s for a pod to start;"
        " it asks for 13 to start jobs within 100 s"
    )
    assert narrate.summary(scaler.decision).endswith("(target 10 per pod): it asks for 13 to start jobs within 100 s")


def test_starting_pods_count_and_failing_ones_are_made_up_for():
    assert measured(*[STARTING] * 8, backlog=8000).replicas == 13
    assert measured(*[{"ready": "False", "restarted": True}] * 2, backlog=8000).replicas == 15


def test_the_queues_own_word_on_its_oldest_job_counts_where_it_is_worse():
    assert measured(backlog=8000, oldest=1).replicas == 13
    assert measured(backlog=8000, oldest=35).replicas == 5 + math.ceil((800 - 5 * 50) / 25)


def test_it_never_asks_for_more_than_the_plain_target():
    scaler = measured()
    assert (scaler.decision.proposals[0].plan.replicas, scaler.replicas) == (6, 5)


def test_after_a_restart_the_plain_target_applies_until_it_has_measured_again():
    scaler = measured()
    scaler.restart()
    assert scaler.step(burst(scaler, {"": 3250})) == 405
    assert words(scaler).endswith("startWithinSeconds applies once a pod's throughput has been measured")


def test_a_queue_whose_finished_jobs_cannot_be_counted_gets_the_plain_target_and_says_so():
    scaler = measured()
    assert scaler.step(4050) == 405
    assert words(scaler).endswith("the queue's finished jobs cannot be counted")


def test_a_value_in_doubt_gets_the_plain_target():
    scaler = measured()
    assert scaler.step(burst(scaler, {"": 3250}, doubt="a part is missing")) == 405


def test_what_was_measured_outlasts_a_failed_reading():
    scaler = measured()
    assert scaler.step(DOWN) == 5
    assert scaler.step(burst(scaler, {"": 3500})) < 20


@pytest.mark.parametrize("finished", [{"": 0}, {"new": 10**9}], ids=["is reset", "is new"])
def test_a_counter_that_jumps_makes_pods_seem_no_quicker(finished):
    scaler = measured()
    scaler.step(burst(scaler, finished))
    assert scaler.decision.proposals[0].plan.per_pod < 10


def test_busy_pods_stay_when_their_counters_stand_still():
    scaler = measured()
    for _ in range(100):
        assert scaler.step(total(50, scaler.now)._replace(progress=Progress({}))) == 5
    assert len(scaler.decision.proposals[0].queue_log.entries) < 80


def bottlenecks(result):
    return [each for each in result.decisions if (plan := each.proposals[0].plan) and plan.bottleneck]


@pytest.mark.parametrize("load", [*LOADS.values(), *map(random_load, range(200, 204))])
def test_jobs_start_in_time_on_no_more_pods_than_the_plain_target_asks_for(load):
    result = run(AIMED, load)
    assert result.share_within(LIMIT) >= 0.99
    for each in result.decisions:
        assert each.largest <= max(math.ceil(each.proposals[0].amount / 1000 / SLOTS), each.current)


def test_bursts_of_quick_jobs_take_a_fraction_of_the_worker_seconds_of_a_fixed_target():
    load = LOADS["bursts of quick jobs"]
    assert run(AIMED, load).worker_seconds < run(spec_for(48), load).worker_seconds / 4


@pytest.mark.parametrize("lags", [False, True])
def test_a_counter_that_moves_in_steps_neither_delays_jobs_nor_ratchets_the_count_up(lags):
    # Work for 3 pods.
    result = run(AIMED, Load(lambda _: 12, lambda _: 1, {600: 2000}, counter_period=10, lags=lags))
    assert result.share_within(LIMIT) >= 0.99
    assert result.decisions[-1].desired <= 5


def test_workers_that_load_after_their_pods_are_ready_are_no_bottleneck_and_are_allowed_for():
    result = run(spec_for(limit=60, window=60), Load(lambda _: 2, lambda _: 0.7, {300: 600, 900: 600}, loading=30), 10)
    assert bottlenecks(result) == []
    # Only the first burst could not know of it.
    assert max(result.waits[-2500:]) < 60


def test_behind_a_rate_limit_it_stops_adding_pods_says_why_and_goes_on_when_the_limit_lifts():
    load = Load(lambda t: 4 if t < 300 else 14, lambda _: 1, rate_limit=lambda t: 10 if t < 1200 else math.inf)
    result = run(AIMED, load)
    assert max(each.desired for each in result.decisions[: 1200 // PERIOD]) <= 10
    assert "pods finish no more than" in narrate.summary(result.decisions[1100 // PERIOD])
    assert bottlenecks(result)[-1].time - result.decisions[0].time < 1230
    assert max(result.waits[-5000:]) < LIMIT


@pytest.mark.slow
def test_jobs_that_grow_longer_as_pods_are_added_are_not_taken_for_a_rate_limit_for_long():
    # The load rises at 300 s, and the jobs grow longer by as much at about the time that the new pods are ready.
    for change in (320, 340, 360):
        result = run(AIMED, Load(lambda t: 10 if t < 300 else 25, lambda t, change=change: 1 if t < change else 2.5))
        assert len(bottlenecks(result)) * PERIOD <= 200
        assert max(result.waits[-20_000:]) < LIMIT


ONE_BURST = Load(lambda _: 1, lambda _: 1, {400: 2000})


def count_at(result, second):
    return result.decisions[second // PERIOD].desired


def test_a_backlogs_pods_all_stay_until_it_is_gone_and_no_longer():
    result = run(AIMED, ONE_BURST)
    counts = [each.desired for each in result.decisions[400 // PERIOD : 490 // PERIOD]]
    assert counts == sorted(counts)
    assert (counts[-1] > 5, count_at(result, 540)) == (True, 1)
    assert "those beyond 1 stay until the backlog is gone" in narrate.steps(result.decisions[430 // PERIOD])[0].message


@pytest.mark.parametrize(
    ("spec", "start_up"), [(spec_for(limit=LIMIT, window=300), 30), (AIMED, 70)], ids=["is set", "start-up is slow"]
)
def test_a_backlogs_pods_stay_for_the_window_if_it(spec, start_up):
    assert count_at(run(spec, ONE_BURST, start_up), 690) > 5


EARLY_BURST = Load(lambda _: 2, lambda _: 0.1, {5: 4000})


def test_what_the_plain_target_adds_before_the_first_measurement_does_not_stay_for_the_window():
    result = run(AIMED, EARLY_BURST)
    assert count_at(result, 15) >= 5
    assert (count_at(result, 90), result.share_within(LIMIT)) == (1, 1)


@pytest.mark.parametrize("spec", [spec_for(limit=LIMIT, window=300), spec_for(limit=20), spec_for(limit=86400)])
def test_it_stays_for_the_window_and_no_longer_if_that_is_set_or_pods_are_slow_or_measuring_takes_longer(spec):
    result = run(spec, EARLY_BURST)
    assert count_at(result, 290) >= 5 > count_at(result, 420)


def test_the_window_still_holds_the_pods_of_a_load_that_dips():
    result = run(AIMED, Load(lambda t: 0.1 if 600 < t < 800 else 30, lambda _: 1, {500: 2000}))
    assert count_at(result, 790) >= 8


def test_a_backlogs_pods_stay_through_one_low_reading_and_for_what_another_metric_asked():
    metric = metric_spec("Redis", list="jobs", startWithinSeconds=100)
    scaler, finished = Run(spec(metric, queue(1), high=100), 5), 0

    def hold(seconds, jobs, other=0):
        nonlocal finished
        for _ in range(seconds // 5):
            finished += 5 * min(jobs, 10 * scaler.replicas)
            fleet, _ = pods(*[{"created_at": NOW - 3625}] * scaler.replicas)
            scaler.step(total(jobs, scaler.now)._replace(progress=Progress({"": finished})), other, pods=fleet)
        return scaler.replicas

    hold(60, 50)
    for jobs in range(12_000, 9000, -500):
        most = hold(5, jobs, other=10)
    assert most > 10
    assert hold(5, 0) == most
    assert hold(60, 50) == 10


@pytest.mark.parametrize("value_age", [0, 20])
@pytest.mark.parametrize("load", [*LOADS.values(), Load(lambda t: 10 if t < 600 else 60, lambda _: 1, {300: 3000})])
def test_without_a_counter_jobs_start_in_time_and_rising_arrivals_are_no_bottleneck(load, value_age):
    result = run(AIMED, load._replace(has_counter=False, value_age=value_age))
    assert (result.share_within(LIMIT) >= 0.99, bottlenecks(result)) == (True, [])


def test_without_a_counter_bursts_still_take_a_fraction_of_the_plain_targets_pods():
    load = LOADS["bursts of quick jobs"]._replace(has_counter=False)
    assert run(AIMED, load).worker_seconds < run(spec_for(), load).worker_seconds / 4


def test_jobs_that_grow_longer_after_more_pods_have_helped_are_no_bottleneck():
    result = run(spec_for(limit=LIMIT, window=60), random_load(402))
    assert (bottlenecks(result), result.share_within(LIMIT)) == ([], 1)
