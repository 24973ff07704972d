"""The forecast's place in a decision."""

import subprocess
import sys

import numpy as np
import pytest

from tests.autoscaler.forecast.rig import DAY, HOUR, MINUTE, MONDAY, CpuRig, Rig, bursts, forecasting, noisy
from tests.support.core import DOWN, cpu, ingress, per_pod, queue, rules, total
from trimtab.decide import narrate
from trimtab.decide.core import decide
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.observation import Observation

HOURLY = bursts(HOUR, 0, 10 * MINUTE)
MEMORY = {"type": "Resource", "resource": cpu(70)["resource"] | {"name": "memory"}}


def before_the_rise(autoscaler=None):
    return Rig(autoscaler or forecasting(), HOURLY, MONDAY - 3 * MINUTE, 8 * HOUR)


def without_forecast(autoscaler):
    return autoscaler.model_copy(update={"forecast": None})


@pytest.mark.parametrize(
    ("metric", "is_load"),
    [
        (cpu(70), True),
        (cpu(70, "app"), True),
        (queue(10), True),
        (ingress(10, "AverageValue"), True),
        (MEMORY, False),
        (per_pod(10), False),
        (queue(10, "Value"), False),
        (ingress(10, "Value"), False),
    ],
)
def test_only_metrics_that_measure_load_are_learned(metric, is_load):
    assert len(Forecaster(forecasting(metric)).learners) == is_load


def test_it_is_a_step_of_the_decision_and_names_itself_as_the_cause():
    rig = before_the_rise()
    assert rig.step() == 10
    steps = narrate.steps(rig.decision)
    assert [(step.stage, step.replicas) for step in steps[:3]] == [("Metric", 2), ("Forecast", 10), ("Largest", 10)]
    assert "better than reacting" in steps[1].message
    assert narrate.summary(rig.decision).startswith("external metric queue, forecast to total up to ")


@pytest.mark.parametrize(
    ("autoscaler", "words"),
    [
        (forecasting(), "too little history"),
        (forecasting(queue(10, "Value")), "no metric measures load"),
        (forecasting(forecast={"timeZone": "Europe/Atlantis"}), "not an IANA zone"),
        (forecasting(forecast={"timeZone": "Europe"}), "not an IANA zone"),
    ],
)
def test_it_says_why_it_abstains(autoscaler, words):
    rig = Rig(autoscaler, lambda time: 10, replicas=1)
    assert rig.step() == 1
    step = narrate.steps(rig.decision)[1]
    assert (step.stage, step.replicas) == ("Forecast", None)
    assert words in step.message


@pytest.mark.parametrize(
    ("fields", "replicas"), [({"high": 7}, 7), ({"up": rules(("Pods", 1, 60))}, 3), ({"mode": "Shadow"}, 2)]
)
def test_it_obeys_bounds_policies_and_mode(fields, replicas):
    assert before_the_rise(forecasting(**fields)).step() == replicas


@pytest.mark.parametrize(
    ("current", "readings", "desired"),
    [(30, (DOWN, 20), 30), (30, (20, DOWN), 30), (2, (DOWN, DOWN), 2), (2, (20, DOWN), 10)],
)
def test_beside_a_failed_metric_it_may_add_replicas_and_never_removes_any(current, readings, desired):
    rig = before_the_rise(forecasting(queue(10), queue(10, name="other")))
    seen = Observation(current, [each if each is DOWN else total(each, rig.now) for each in readings])
    assert decide(rig.spec, seen, None, rig.now, 60, rig.forecaster)[0].desired == desired


def test_it_never_asks_for_fewer_than_the_metrics_do():
    rig = Rig(forecasting(window=300), noisy(HOURLY, 0.5), known=DAY)
    for _ in range(300):
        rig.step()
        assert rig.decision.largest == max(rig.decision.proposals[0].replicas, rig.decision.outlook.replicas)


def test_an_edit_keeps_the_history_of_what_is_still_measured():
    rig = before_the_rise()
    rig.spec = forecasting(queue(5))
    rig.forecaster.follow(rig.spec, 60)
    assert rig.step() == 20
    rig.spec = forecasting(queue(5, name="other"))
    rig.forecaster.follow(rig.spec, 60)
    assert (rig.step(), rig.decision.outlook.reason) == (4, "TooLittleHistory")


def test_cpu_history_is_of_one_workload():
    other = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "other"}
    ours, theirs = (Forecaster(forecasting(cpu(70), **fields)) for fields in ({}, {"scaleTargetRef": other}))
    assert ours.learners.keys().isdisjoint(theirs.learners)


@pytest.mark.parametrize("parting", [7 * HOUR + 20, 8 * HOUR - 2 * MINUTE])
def test_no_decision_depends_on_later_samples(parting):
    load = noisy(HOURLY, 0.2)

    def outlooks(later):
        rig = Rig(forecasting(), lambda time: load(time) if time < MONDAY + parting else later, period=20)
        return [(rig.step(), rig.decision.outlook.amount) for _ in range((parting + 10 * MINUTE) // 20)]

    calm, wild = outlooks(0), outlooks(5000)
    assert calm[: parting // 20] == wild[: parting // 20]
    assert calm[parting // 20 - 1][1] > 0
    assert calm[parting // 20] != wild[parting // 20]


@pytest.mark.parametrize("idle", [0, 250, 400])
@pytest.mark.slow
def test_idle_usage_does_not_ratchet_the_count_up(idle):
    autoscaler = forecasting(cpu(50), window=300)
    load = noisy(bursts(HOUR, 0, 20 * MINUTE, low=2 * (500 - idle), high=8 * (500 - idle)), 0.1)

    def halves_of_days(autoscaler):
        rig = CpuRig(autoscaler, load)
        rig.idle = idle
        return [np.mean(rig.run(DAY / 2)) for _ in range(6)]

    reactive, forecast = halves_of_days(without_forecast(autoscaler)), halves_of_days(autoscaler)
    assert max(forecast) <= 2 * np.mean(reactive)
    assert np.mean(forecast[-2:]) <= 1.1 * np.mean(forecast[2:4])


def test_idle_usage_does_not_keep_a_workload_from_zero():
    rig = CpuRig(forecasting(cpu(50), queue(10), low=0), noisy(bursts(HOUR, 0, 55 * MINUTE, 1000, 5000), 0.3), known=0)
    rig.idle = 200
    rig.run(8 * HOUR + 10 * MINUTE)
    assert rig.replicas > 5
    rig.load = lambda time: 0
    assert rig.run(10 * MINUTE)[-1] == 0


def test_the_controller_loads_no_numpy_until_a_forecast_is_asked_for():
    check = "import sys, trimtab.cli.run, trimtab.operator.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
