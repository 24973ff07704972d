"""Pods and samples, against figures that can be worked out on paper."""

import json

import pytest

from tests.support.builders import cpu_metric, external_metric
from tests.tools.simulate.cases import START, changes, invoke, manifest, minutes, spec, write_csv, write_yaml
from tests.tools.simulate.test_replay import PER_POD, QUEUE, resource
from trimtab.cli.simulate import simulate
from trimtab.tools.simulate.replay import decision_times, replay
from trimtab.tools.simulate.workload import Sampling, SimulatedCrash, Workload, replayed_metric
from trimtab.tools.simulate.world import World

CORES = resource("cpu", "1")
LATENCY = external_metric(value="200m")


def world(metric, *loads, window=60, replicas=2, capacity=100, sampling=None, **workload):
    """Samples are renewed on the minute."""
    sampling = Sampling(window, **{"phase": 0, "counter_age": 0} | (sampling or {}))
    return World(
        replayed_metric(spec(metric)), minutes(*loads), Workload(capacity, sampling=sampling, **workload), replicas
    )


def read(world, second):
    """By pod: the amount in the trace's unit, when its window ends, and that window's length."""
    world.advance(START + second)
    return {name: (each.amount / 1000, each.time - START, each.window) for name, each in world.reading.items()}


def value(world, second):
    world.advance(START + second)
    return world.reading.amount / 1000


def test_metrics_server_renews_all_samples_at_once_from_counters_that_are_already_old():
    cpu = world(CORES, 2, 14, 14, 14, sampling={"counter_age": 10})
    assert read(cpu, 0)["pod-0"] == (1, -10, 60)
    assert read(cpu, 119)["pod-0"] == (1, 50, 60)
    assert read(cpu, 120) == dict.fromkeys(("pod-0", "pod-1"), (6, 110, 60))
    assert read(cpu, 180)["pod-0"] == (7, 170, 60)


@pytest.mark.parametrize(("added_at", "first_sample"), [(17, (1.5, 60, 40)), (50, None)])
def test_a_new_containers_window_runs_from_its_start_and_holds_its_warm_up(added_at, first_sample):
    cpu = world(CORES, 3, 3, 3, startup=23, warmup=2)
    cpu.advance(START + added_at)
    cpu.scale(3)
    assert read(cpu, 60).get("pod-2") == first_sample
    assert read(cpu, 180)["pod-2"] == (1, 180, 60)


@pytest.mark.parametrize(("throttled", "usage", "limit"), [(True, 4, 4000), (False, 10, None)])
def test_a_cpu_limit_hides_the_overload(throttled, usage, limit):
    cpu = world(CORES, 20, 20, capacity=4, throttled=throttled)
    assert read(cpu, 60)["pod-0"][0] == usage
    assert cpu.pods[0].requests.cpu_limit() == limit


def test_a_rate_takes_its_window_to_show_a_step_and_bears_the_time_of_the_query():
    rate = world(QUEUE, 10, *[29] * 9, window=300)
    assert [value(rate, second) for second in (60, 74, 75, 210, 345, 400)] == [10, 10, 11, 20, 29, 29]
    assert (rate.reading.time, rate.reading.window) == (START + 400, 0)


def test_a_new_pods_rate_needs_two_scrapes_and_reads_low_until_the_window_is_full():
    rate = world(PER_POD, *[30] * 9, window=300, startup=20)
    rate.scale(3)
    assert "pod-2" not in read(rate, 44)
    young = read(rate, 165)
    assert young["pod-2"][0] == pytest.approx(5)
    assert sum(amount for amount, _, _ in young.values()) == pytest.approx(30, rel=0.01)
    assert read(rate, 330)["pod-2"][0] == 10


@pytest.mark.parametrize("window", [0, 60])
def test_latency_rises_as_pods_near_their_capacity(window):
    latency = world(LATENCY, 0, 100, 160, 900, window=window, idle_latency=0.1)
    assert [value(latency, second) for second in (59, 119, 179, 239)] == pytest.approx([0.1, 0.2, 0.5, 1])


def test_crashed_pods_serve_nothing_and_go_first():
    cpu = world(CORES, *[8] * 5, replicas=4, crash=SimulatedCrash(60, 120, 0.5))
    assert [amount for amount, _, _ in read(cpu, 120).values()] == [0, 0, 4, 4]
    assert [(pod.ready, pod.restarted) for pod in cpu.pods] == [("False", True)] * 2 + [("True", False)] * 2
    cpu.scale(3)
    assert cpu.ready == 2
    assert [amount for amount, _, _ in read(cpu, 240).values()] == [2.667] * 3


def test_pods_can_be_added_and_removed_by_name():
    cpu = world(CORES, *[6] * 5, replicas=3, startup=30)
    cpu.add_pod("new")
    cpu.remove_pod("pod-1")
    assert [(pod.name, pod.phase) for pod in cpu.pods] == [
        ("pod-0", "Running"),
        ("pod-2", "Running"),
        ("new", "Pending"),
    ]
    assert read(cpu, 120) == dict.fromkeys(("pod-0", "pod-2", "new"), (2, 120, 60))


@pytest.mark.parametrize(("period", "times"), [(25, [0, 0.5, 10.5, 35.5, 60.5, 70.5, 95.5]), (100, [0, 10.5, 110.5])])
def test_decisions_come_just_after_metrics_server_renews_its_samples(period, times):
    scaler, workload = spec(CORES, syncPeriodSeconds=period), Workload(1, sampling=Sampling(60, phase=10))
    assert list(decision_times(scaler, minutes(1, 1), workload) - START) == pytest.approx(times)


def test_a_latency_target_is_replayed_from_the_load():
    done = replay(spec(LATENCY), minutes(100, 150, 150, 150), Workload(100, idle_latency=0.1))
    assert changes(done)[0] == (60, 4)


def test_the_command_shows_what_a_long_sample_window_loses(tmp_path):
    def run(metric, *options):
        scaler = write_yaml(tmp_path / "web.yaml", manifest(metric, syncPeriodSeconds=5))
        return invoke(simulate, scaler, "--trace", trace, "--capacity", "1", "-o", "json", *options)

    def unserved(*options):
        return json.loads(run(cpu_metric(50), *options).stdout)["results"][0]["unservedShare"]

    trace = write_csv(tmp_path / "load.csv", [1, 1, *[10] * 30])
    by_window = [unserved("--sample-window", window) for window in ("0", "15s", "1m", "5m")]
    assert by_window == sorted(set(by_window))
    assert unserved() == by_window[2] > unserved("--no-cpu-limit")
    assert "--sample-window" in run(cpu_metric(50)).stderr
    assert "from 10s to 1h" in run(cpu_metric(50), "--sample-window", "1s").stderr
    assert "--idle-latency" in run(LATENCY).stderr
    assert "has the metric's unit" in run(LATENCY, "--idle-latency", "100").stderr
    assert run(LATENCY, "--idle-latency", "100m").exit_code == 0
