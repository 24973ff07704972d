"""What the forecast does before it has any history, in the closed loop."""

from dataclasses import replace

import pytest

from benchmarks.simulated_loop.cases import Case
from benchmarks.simulated_loop.contest import START, trimtab_course
from tests.autoscaler.forecast.rig import MONDAY, Rig, forecasting
from tests.support.core import per_pod, pods, queue, rules
from trimtab.api.pod import Pod, Requests
from trimtab.decide import narrate
from trimtab.decide.forecast.forecaster import lead_for, startup_of
from trimtab.decide.observation import Observation
from trimtab.tools.simulate.replay import replay

LOAD_METRICS = ("cpu", "adapter cpu", "pod rate", "total rate")


def led_by_forecast(case, **fields):
    done = replay(case.autoscaler(**{"forecast": {}} | fields), case.trace(START), case.workload)
    return [decision for decision in done.decisions if decision.change and decision.led_by_forecast]


def explained(decision):
    return next(step.message for step in narrate.steps(decision) if step.stage == "Forecast")


def started(created_at, seconds, **fields):
    return Pod("web", Requests({}), created_at=created_at, ready_changed_at=created_at + seconds, **fields)


@pytest.mark.parametrize(
    ("running", "startup"),
    [
        ([started(0, 40), started(0, 50), started(0, 600)], 50),
        ([started(0, 200)] * 20 + [started(1000, 30)] * 5, 30),
        ([started(0, 40), started(9, 86_400), started(9, 5, ready="False"), started(9, 500, restarted=True)], 40),
        ([started(0, 5, phase="Pending"), Pod("old", Requests({}))], None),
    ],
)
def test_the_start_up_is_that_of_the_newest_pods_that_started_well(running, startup):
    assert startup_of(running) == startup


@pytest.mark.parametrize(
    ("fields", "startup", "seconds"),
    [({}, 40, 40), ({}, None, 180), ({"forecast": {"leadSeconds": 9}}, 40, 9), ({"up": rules(window=60)}, 40, 100)],
)
def test_the_lead_is_the_start_up_unless_the_spec_sets_one(fields, startup, seconds):
    assert lead_for(forecasting(**fields), startup).seconds == seconds


@pytest.mark.parametrize("metric", LOAD_METRICS)
def test_a_steady_rise_is_carried_forward_and_explain_says_so(metric):
    case = Case("ramp", metric, window=15, startup=90, base=5, peak=20, onset=10, throttled=False)
    first = next(each for each in led_by_forecast(case) if "it assumes that the rise of the last" in explained(each))
    reactive, ahead = (trimtab_course(case, forecast) for forecast in (False, True))
    assert first.time < START + 60
    assert "the 90 s that the newest pods took to start" in explained(first)
    assert ahead.score(until=START + 120).replica_hours > 1.1 * reactive.score(until=START + 120).replica_hours


def test_pods_at_their_cpu_limit_are_taken_to_hide_more():
    case = Case("spike", window=15, base=4, peak=16)
    first = next(each for each in led_by_forecast(case) if each.outlook.reason == "AtCpuLimit")
    # Four pods at twice their target ask for 8.
    assert first.outlook.replicas == 16
    assert "offered 2 times that" in explained(first)
    assert "AtCpuLimit" not in [each.outlook.reason for each in led_by_forecast(replace(case, throttled=False))]


def test_what_it_has_asked_for_stays_even_with_no_scale_down_window():
    case = Case("ramp", "total rate", window=15, base=10, peak=30, seconds=300)
    spec = case.autoscaler(forecast={}, behavior={"scaleDown": {"stabilizationWindowSeconds": 0}})
    counts = replay(spec, case.trace(START), case.workload).timeline.replicas
    assert list(counts) == sorted(counts)


def test_a_step_in_an_exact_reading_is_no_trend():
    rig = Rig(forecasting(), lambda time: 20 if time < MONDAY + 300 else 60, period=5)
    assert set(rig.run(900)) == {2, 6}


@pytest.mark.parametrize("metric", LOAD_METRICS)
@pytest.mark.parametrize("window", [15, 60, 300])
def test_noise_does_not_ratchet_the_count_up(metric, window):
    case = Case("spike", metric, window, startup=90, warmup=1, base=10, peak=10, seconds=7200, noise=0.1, seed=window)
    reactive, ahead = (trimtab_course(case, forecast) for forecast in (False, True))
    assert ahead.score().replica_hours <= 1.2 * reactive.score().replica_hours
    assert ahead.replicas.max() <= 1.4 * reactive.replicas.max()


def test_what_every_pod_reads_whatever_their_number_is_no_rise():
    class EveryPodOnTarget(Rig):
        def observe(self):
            # Someone else adds pods for two minutes.
            self.replicas += self.now < MONDAY + 120
            running, samples = pods(*[10_000] * self.replicas, now=self.now)
            return Observation(self.replicas, [samples], running)

    assert EveryPodOnTarget(forecasting(per_pod(10)), None, period=15).run(1800)[-1] == 2 + 8


def test_a_rise_under_the_activation_threshold_wakes_nothing():
    rig = Rig(
        forecasting(queue(1, activationThreshold="50"), low=0), lambda time: 10 + (time - MONDAY) / 10, replicas=0
    )
    assert set(rig.run(360)) == {0}
