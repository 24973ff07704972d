"""A replay skips the periods whose decision it knows already. That may change no count and no time."""

from random import Random

import pytest

from tests.decide.test_properties import random_rules
from tests.support.builders import cpu_metric, external_metric
from tests.support.core import spec as spec_with_rules
from tests.tools.simulate.cases import START, minutes, spec
from tests.tools.simulate.test_replay import PER_POD, QUEUE
from trimtab.decide.core import decide
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.tools.simulate import replay as replay_module
from trimtab.tools.simulate.replay import decision_times, period_of, replay
from trimtab.tools.simulate.trace import Trace
from trimtab.tools.simulate.workload import Sampling, SimulatedCrash, Workload, replayed_metric
from trimtab.tools.simulate.world import World


def at_every_period(scaler, trace, workload):
    """The changes, and in how many decisions the forecast led."""
    world, history = World(replayed_metric(scaler), trace, workload, workload.initial_replicas), None
    forecaster, changes, led = scaler.forecast and Forecaster(scaler), [], 0
    for now in decision_times(scaler, trace, workload).tolist():
        world.advance(now)
        decision, history = decide(scaler, world.observe(), history, now, period_of(scaler), forecaster)
        if forecaster:
            forecaster.learn(decision)
            forecaster.fit_if_due(now)
            led += decision.led_by_forecast
        if change := decision.change:
            history = history.with_change(change)
            world.scale(decision.desired)
            changes.append(change)
    return changes, led


def skipping(scaler, trace, workload):
    done = replay(scaler, trace, workload)
    return [each.change for each in done.decisions if each.change], done.forecast_led


def random_case(random):
    metric = random.choice([QUEUE, QUEUE, cpu_metric(60), cpu_metric(60), PER_POD, external_metric(value="2")])
    fields = {"syncPeriodSeconds": random.choice([5, 5, 7, 15])}
    low = random.randint(0, 1) if metric is QUEUE else random.randint(1, 2)
    if low == 0 and random.random() < 0.6:
        fields |= {"idle": {"afterSeconds": random.choice([40, 300])}, "minActiveReplicas": 2}
    if random.random() < 0.3:
        bounds = random.choice([{"minReplicas": 6}, {"maxReplicas": 3}])
        fields["schedules"] = [{"name": "often", "start": "*/17 * * * *", "end": "6-59/17 * * * *", **bounds}]
    if random.random() < 0.3:
        fields["forecast"] = {}
    if random.random() < 0.7:
        fields |= {"up": random_rules(random), "down": random_rules(random)}
    scaler = spec_with_rules(metric, low=low, high=15, risesToPeak=random.random() < 0.2, **fields)

    times, loads = [START], [40.0]
    while times[-1] < START + 2400:
        times.append(times[-1] + random.choice([13, 60, 60, 60, 400]))
        drifted = loads[-1] * random.uniform(0.85, 1.25)
        loads.append(random.choice([drifted, drifted, drifted, loads[-1], 0, random.uniform(0, 150)]))
    sampling = Sampling(random.choice([None, None, 0, 15, 120]), random.choice(["metrics-server"] * 2 + ["prometheus"]))
    workload = Workload(
        capacity=16,
        startup=random.choice([0, 20, 95, 400]),
        initial_replicas=4,
        warmup=random.choice([0, 8]),
        warmup_after_ready=random.choice([0, 70]),
        idle_latency=1,
        sampling=sampling,
        crash=random.choice([None, None, SimulatedCrash(random.uniform(0, 2000), 90, 0.5)]),
    )
    return scaler, Trace.of(times, loads), workload


@pytest.mark.parametrize("seed", range(4))
def test_skipping_changes_no_count_and_no_time(seed):
    random, changes = Random(seed), 0
    for _ in range(15):
        case = random_case(random)
        expected = at_every_period(*case)
        assert skipping(*case) == expected
        changes += len(expected[0])
    assert changes > 50


@pytest.mark.parametrize("metric", [QUEUE, cpu_metric(60)])
def test_skipping_changes_nothing_that_a_forecast_learns(metric):
    random = Random(0)
    trace = minutes(*(load * random.uniform(0.95, 1.05) for load in ([20] * 50 + [70] * 10) * 7))
    workload = Workload(16, 120, initial_replicas=2, sampling=Sampling(None))
    case = spec(metric, forecast={}, syncPeriodSeconds=15), trace, workload
    assert skipping(*case) == at_every_period(*case)
    assert replay(*case).last_outlook.reason == "Predictable"


@pytest.mark.parametrize("metric", [QUEUE, cpu_metric(60)])
def test_a_noisy_load_takes_under_two_decisions_a_sample(metric, monkeypatch):
    made, random = [], Random(0)
    monkeypatch.setattr(replay_module, "decide", lambda *args: made.append(args) or decide(*args))
    trace = minutes(*(random.uniform(100, 200) for _ in range(200)))
    replay(spec(metric, syncPeriodSeconds=5), trace, Workload(16, 120, sampling=Sampling(None)))
    assert 200 <= len(made) < 400
