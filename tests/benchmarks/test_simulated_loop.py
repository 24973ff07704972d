"""Trimtab beside a model of the HPA, in the closed loop."""

from functools import cache

import pytest

from benchmarks.simulated_loop.cases import REPORTED, Case, seeded_case
from benchmarks.simulated_loop.contest import START, Summary, run
from benchmarks.simulated_loop.hpa import PERIOD, Hpa
from trimtab.api.pod import Pod, Requests
from trimtab.decide.core import decide
from trimtab.decide.observation import Observation, Sample

# The forecast's settings were chosen on the seeds from 1000.
CASES = [seeded_case(seed) for seed in range(300)]
# The cases that miss the aim of 1.05, each with its present ratio. In 93 and 201 a share of the ready pods crashes, and
# Trimtab has more ready by then. In 286 the second wave comes just after the scale-down window has ended.
MISSES = {93: 1.06, 201: 1.13, 286: 1.21}
NOW = 10_000.0


@cache
def results(forecast):
    return [run(case, forecast) for case in CASES]


def hpa(metric="cpu", **fields):
    return Hpa(Case(metric=metric, peak=100, **fields).spec, 1000)


@pytest.mark.parametrize(
    ("target", "ready", "starting", "missing", "count"),
    [
        (60, [1240] * 15, 0, 0, 30),
        (60, [1000] * 15, 0, 0, 25),
        (50, [550] * 4, 0, 0, 4),
        (50, [1000] * 4, 4, 0, 8),
        (50, [1500] * 4, 4, 0, 12),
        (50, [100] * 8, 0, 2, 6),
        (50, [], 3, 0, 3),
    ],
)
def test_the_model_of_the_hpa_treats_doubtful_pods_as_the_hpa_does(target, ready, starting, missing, count):
    pods = [Pod(f"ready-{n}", Requests({}), started_at=0.0) for n in range(len(ready) + missing)]
    samples = {pod.name: Sample(usage, NOW, 15) for pod, usage in zip(pods, ready, strict=False)}
    for n in range(starting):
        pods.append(Pod(f"new-{n}", Requests({}), started_at=NOW - 20, ready_changed_at=NOW - 5))
        samples[f"new-{n}"] = Sample(2000, NOW, 15)
    model = hpa(target=target)
    model.cycle(len(pods), pods, samples, NOW - 301)
    assert model.cycle(len(pods), pods, samples, NOW) == count


def test_the_model_of_the_hpa_keeps_growing_after_a_spike_and_holds_for_five_minutes():
    model, counts = hpa("total rate"), [2]
    for cycle, needed in enumerate([50] + [1] * 20):
        counts.append(model.cycle(counts[-1], [], Sample(50_000 * needed, NOW), NOW + cycle * PERIOD))
    assert counts == [2, 4, 8, 16, 32, *[50] * 16, 1]


@pytest.mark.parametrize("case", REPORTED, ids=str)
def test_lagging_samples_do_not_put_it_behind_the_hpa(case):
    assert run(case).unserved <= 1


@pytest.mark.slow
def test_with_an_hpas_spec_no_case_is_behind_but_the_known_misses():
    over = [each for each in results(forecast=False) if each.unserved > MISSES.get(each.case.seed, 1.05)]
    assert {each.case.seed: each.unserved for each in over} == {}


@pytest.mark.slow
def test_with_an_hpas_spec_it_serves_more_at_little_more_cost():
    summary = Summary.of(results(forecast=False))
    assert summary.unserved <= 0.9
    assert summary.cost <= 1.1


@pytest.mark.parametrize("ratio", [1.2, 1.5, 3])
@pytest.mark.parametrize("startup", [1, 8, 20, 50])
@pytest.mark.parametrize("window", [0, 60, 300])
def test_a_value_that_lags_never_compounds_faster_than_under_the_hpa(ratio, startup, window):
    """The value has yet to show any of the pods that were added."""
    case = Case(metric="latency", startup=startup, base=8, peak=250)
    spec, model, history = case.autoscaler(), Hpa(case.spec, 1000), None
    ours, theirs = case.world(START), case.world(START)
    for second in range(0, 180, 5):
        now = START + second
        reading = Sample(round(200 * ratio), now, window)
        if second % 15 == 0:
            theirs.advance(START + second / 15 * PERIOD)
            theirs.scale(model.cycle(theirs.replicas, theirs.pods, reading, theirs.now))
        ours.advance(now)
        decision, history = decide(spec, Observation(ours.replicas, [reading], ours.pods), history, now)
        if decision.change:
            history = history.with_change(decision.change)
            ours.scale(decision.desired)
        assert 8 < ours.replicas <= theirs.replicas


@pytest.mark.slow
def test_with_a_forecast_it_is_ahead_from_the_first_minute():
    summary = Summary.of(results(forecast=True))
    assert summary.unserved <= 0.65
    assert summary.cost <= 1.2
