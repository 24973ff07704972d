"""The replay, against figures that can be worked out on paper."""

import math
import random
from dataclasses import replace

import pytest

from tests.support.builders import cpu_metric, external_metric, no_windows
from tests.tools.simulate.cases import START, changes, minutes, spec
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.episodes import worst_episodes
from trimtab.tools.simulate.replay import replay
from trimtab.tools.simulate.trace import Trace
from trimtab.tools.simulate.workload import Sampling, Workload
from trimtab.tools.simulate.world import SimulatedPods

QUEUE = external_metric(average_value="10")
PER_POD = {
    "type": "Pods",
    "pods": {"metric": {"name": "rps"}, "target": {"type": "AverageValue", "averageValue": "10"}},
}


def resource(name, average, container=None):
    block = {"name": name, "target": {"type": "AverageValue", "averageValue": average}}
    if container:
        return {"type": "ContainerResource", "containerResource": block | {"container": container}}
    return {"type": "Resource", "resource": block}


def test_a_step_up_and_down():
    done = replay(spec(QUEUE), minutes(20, 20, *[40] * 5, *[20] * 8), Workload(10, startup=150))
    # The last high reading is at 360 s, and the window is 300 s.
    assert changes(done) == [(120, 4), (660, 2)]
    assert done.score() == pytest.approx(((2 * 900 + 2 * 540) / 3600, 20 * 150 / (400 * 60), 150, 2))


def test_a_score_covers_only_the_time_asked_for():
    done = replay(spec(QUEUE), minutes(20, 20, *[40] * 5, *[20] * 8), Workload(10, startup=150))
    assert done.score(after=START + 210, until=START + 300) == pytest.approx((4 * 90 / 3600, 1 / 3, 60, 0))


def test_a_spike_between_two_decisions_is_unserved_though_never_seen():
    trace = Trace.of([START, START + 10, START + 20, START + 110], [20, 50, 20, 20])
    done = replay(spec(QUEUE), trace, Workload(10))
    assert done.score()[1:] == pytest.approx((30 * 10 / (20 * 120 + 30 * 10), 10, 0))


def test_a_value_holds_through_a_gap_longer_than_a_reading_may_age():
    trace = Trace.of([START, START + 60, START + 7200, START + 7260], [40, 10, 10, 10])
    assert changes(replay(spec(QUEUE), trace, Workload(10))) == [(300, 1)]


@pytest.mark.parametrize(("period", "times"), [(60, [60, 120, 180]), (None, [60, 75, 90])])
def test_decisions_come_at_the_sync_period(period, times):
    done = replay(spec(QUEUE, syncPeriodSeconds=period), minutes(40, *[320] * 4), Workload(10))
    assert changes(done) == list(zip(times, [8, 16, 32], strict=True))


@pytest.mark.parametrize(
    ("metric", "unit", "workload"),
    [
        (PER_POD, 1, Workload(12, 120)),
        (cpu_metric(50), 1, Workload(100, 120, request=20)),
        (cpu_metric(50), 1e-6, Workload(1e-4, 120, request=2e-5)),
        (resource("cpu", "250m"), 0.025, Workload(1, 120)),
        (resource("cpu", "250m", container="proxy"), 0.025, Workload(1, 120)),
        (resource("memory", "10Mi"), 2**20, Workload(2**24, 120)),
    ],
)
def test_per_pod_metrics_share_the_total_and_do_not_order_starting_pods_twice(metric, unit, workload):
    trace = minutes(*(load * unit for load in [20, *[60] * 5, *[30] * 7]))
    assert changes(replay(spec(metric), trace, workload)) == [(60, 6), (600, 3)]


def test_pods_at_their_cpu_limit_hide_the_excess():
    done = replay(spec(cpu_metric(50)), minutes(1, *[10] * 12), Workload(1, startup=120))
    assert changes(done) == [(60, 4), (180, 8), (300, 16), (420, 20)]


def test_a_pod_that_burns_cpu_after_it_is_ready_serves_that_much_less():
    workload = Workload(10, startup=60, warmup=6, warmup_after_ready=90, throttled=False)
    done = replay(spec(cpu_metric(100), maxReplicas=3), minutes(20, *[30] * 6), workload)
    assert done.score()[1:3] == pytest.approx(((10 * 60 + 6 * 90) / (200 * 60), 150))


def test_cpu_that_is_burnt_after_readiness_shows_in_the_samples_and_asks_for_more_pods():
    trace, scaler = minutes(20, *[40] * 9), spec(cpu_metric(50))
    cold = Workload(10, startup=30, warmup=5, sampling=Sampling(15), throttled=False)
    assert replay(scaler, trace, cold).timeline.replicas.max() == 8
    assert replay(scaler, trace, replace(cold, warmup_after_ready=180)).timeline.replicas.max() > 10


def test_a_load_equal_to_capacity_is_served():
    assert replay(spec(external_metric(average_value="0.7")), minutes(2.1, 2.1), Workload(0.7)).score()[1:] == (0, 0, 0)


def test_to_zero_and_back():
    scaler = spec(external_metric(activationThreshold="2"), minReplicas=0)
    done = replay(scaler, minutes(2, 0, 5, 5, *[0] * 8), Workload(10, startup=90))
    assert changes(done) == [(120, 1), (480, 0)]
    assert done.score() == pytest.approx((0.1, (2 * 60 + 5 * 90) / (12 * 60), 150, 2))


def test_schedules_follow_the_traces_clock():
    office = {
        "name": "office",
        "timeZone": "Europe/Berlin",
        "start": "10 1 * * 1",
        "end": "30 1 * * 1",
        "minReplicas": 7,
    }
    assert changes(replay(spec(schedules=[office]), minutes(*[5] * 60), Workload(10))) == [(600, 7), (2100, 1)]


@pytest.mark.parametrize("mode", ["Shadow", "Paused"])
def test_every_mode_is_replayed_as_active(mode):
    assert changes(replay(spec(QUEUE, mode=mode, pinnedReplicas=9), minutes(20, 40), Workload(10))) == [(60, 4)]


def test_the_newest_pods_go_first():
    pods = SimulatedPods(2, startup=100, now=0)
    for now, count in [(0, 5), (10, 9), (20, 4)]:
        pods.advance(now)
        pods.scale(count)
    pods.advance(1000)
    assert pods.counts[-6:].tolist() == [20, 4, 2, 100, 4, 4]


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_a_count_second_by_second(seed):
    chance = random.Random(seed)
    times = sorted(chance.sample(range(START, START + 3000), 60))
    trace, startup = Trace.of(times, [chance.randrange(200) for _ in times]), chance.randrange(200)
    done = replay(spec(QUEUE, behavior=no_windows(), syncPeriodSeconds=17), trace, Workload(11, startup))
    scaled, loads = dict(changes(done)), dict(zip(times, trace.values, strict=True))

    ready_at, load, pod_seconds, offered, lost = [-math.inf] * int(done.decisions[0].current), 0, 0, 0, []
    for now in range(times[0], int(trace.end)):
        count, load = scaled.get(now - times[0], len(ready_at)), loads.get(now, load)
        ready_at = (ready_at + [now + startup] * count)[:count]
        pod_seconds, offered = pod_seconds + count, offered + load
        lost.append(max(load - 11 * sum(time <= now for time in ready_at), 0))
    expected = (pod_seconds / 3600, sum(lost) / offered, sum(map(bool, lost)), len(scaled))
    assert done.score() == pytest.approx(expected)


def test_a_forecast_has_pods_ready_for_a_rise_that_repeats_and_never_sees_ahead():
    loads = ([20] * 50 + [100] * 10) * 30
    plain, ahead = (
        replay(spec(QUEUE, forecast=forecast), minutes(*loads), Workload(12, 180)) for forecast in (None, {})
    )
    later = START + 20 * 3600
    assert ahead.score(later).unserved < plain.score(later).unserved / 2

    other_ending = replay(ahead.spec, minutes(*loads[:-600], *[500] * 600), ahead.workload)
    shared = [[each for each in changes(done) if each[0] < 20 * 3600] for done in (ahead, other_ending)]
    assert shared[0] == shared[1]


@pytest.mark.parametrize(
    ("scaler", "trace", "cause"),
    [
        (spec(QUEUE, cpu_metric()), minutes(1, 1), r"--metric N \(1: external metric queue; 2: cpu\)"),
        (spec(external_metric(value="5")), minutes(1, 1), "has a Value target"),
        (spec(QUEUE, syncPeriodSeconds=1), Trace.of([0, START], [1, 1]), "the limit is 20,000,000"),
        (spec(PER_POD, maxReplicas=10**9), minutes(1e9, 1e9), "at most 10,000"),
        (
            spec(
                schedules=[
                    {"name": "a", "start": "0 8 * * *", "end": "0 9 * * *", "timeZone": "Mars", "minReplicas": 2}
                ]
            ),
            minutes(1, 1),
            "'Mars' is not an IANA zone",
        ),
    ],
)
def test_what_cannot_be_replayed_is_refused(scaler, trace, cause):
    with pytest.raises(SimulationError, match=cause):
        replay(scaler, trace, Workload(10))


@pytest.mark.parametrize(
    ("scaler", "startup", "cause"),
    [
        (spec(QUEUE), 120, "new pods were still starting"),
        (spec(QUEUE, maxReplicas=3), 0, "the count was at maxReplicas 3"),
        (spec(QUEUE, syncPeriodSeconds=300), 0, "the next decision was not due yet"),
        (spec(QUEUE, behavior={"scaleUp": {"stabilizationWindowSeconds": 180}}), 0, "the 180 s scale-up window held"),
        (spec(QUEUE, behavior={"scaleUp": {"selectPolicy": "Disabled"}}), 0, "the scale-up policies allowed no more"),
        (spec(QUEUE, behavior={"scaleUp": {"tolerance": "5"}}), 0, "within tolerance"),
        (spec(QUEUE, pinnedReplicas=2), 0, "pinnedReplicas is 2"),
        (spec(cpu_metric(80)), 0, "pods at their CPU limit"),
    ],
)
def test_an_episode_names_its_cause(scaler, startup, cause):
    (episode,) = worst_episodes(replay(scaler, minutes(20, *[60] * 6), Workload(10, startup)), 5, START)
    assert episode.start == START + 60
    assert [(cause in words, share) for words, share in episode.causes] == [(True, 1)]


def test_episodes_are_ranked_and_their_causes_weighed_by_the_load_lost():
    trace = minutes(20, 30, *[20] * 10, 60, 60, 20)
    episodes = worst_episodes(replay(spec(QUEUE, maxReplicas=5), trace, Workload(10, 60)), 5, START)
    assert [(each.start - START, each.end - START, each.share) for each in episodes] == [
        (720, 840, 5 / 6),
        (60, 120, 1 / 6),
    ]
    assert episodes[0].causes == [("new pods were still starting", 0.6), ("the count was at maxReplicas 5", 0.4)]
