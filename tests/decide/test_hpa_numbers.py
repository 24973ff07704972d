"""Numbers that the HPA gives. They come from the unit tests of Kubernetes' controller (Apache-2.0)."""

import pytest

from tests.support.core import NOW, cpu, first_decision, ingress, per_pod, pods, queue, rules, spec, total
from trimtab.decide.core import decide
from trimtab.decide.history import Change, History, PastProposal
from trimtab.decide.observation import Observation, Sample


def unready(usage=None, **more):
    return {"usage": usage, "ready": "False", **more}


FAILED, LEAVING, PENDING = unready(phase="Failed"), unready(terminating=True), unready(phase="Pending")
UNEQUAL = [{"usage": usage, "request": request} for usage, request in ((2020, 1800), (2060, 2000), (2040, 2200))]


@pytest.mark.parametrize(
    ("target", "replicas", "described", "proposal", "utilization", "mean"),
    [
        (30, 3, [600, 1000, 1400], 5, 50, 1000),
        (30, 3, [unready(600), 1000, 1400], 4, 60, 1200),
        (30, 3, [{"usage": 600, "age": 0}, 1000, 1400], 4, 60, 1200),
        (30, 3, [800, unready(1000), unready(1400)], 3, 40, 800),
        (30, 2, [1000, 1400, FAILED, FAILED], 4, 60, 1200),
        (30, 2, [1000, 1400, LEAVING, LEAVING], 4, 60, 1200),
        (50, 5, [200, 600, 1000, 500, 500], 3, 28, 560),
        (50, 5, [200, 600, 1000, unready(500), unready(500)], 2, 30, 600),
        (50, 5, [200, *[PENDING] * 4], 1, 10, 200),
        (100, 3, UNEQUAL, 3, 102, 2040),
        (100, 4, [8000, 19000, 6000, 14000], 24, 587, 11750),
        (100, 4, [800, 190, None, None], 3, 24, 495),
        (100, 2, [3800, None], 2, 190, 3800),
        (50, 3, [unready(200), 900, None], 3, 45, 900),
        (50, 3, [unready(200), 4000, None], 4, 200, 4000),
        (50, 4, [unready(200), 200, 200, None], 3, 10, 200),
        (100, 1, [None], None, None, None),
        (100, 1, [{"usage": 400, "request": None}], None, None, None),
    ],
)
def test_cpu_utilization(target, replicas, described, proposal, utilization, mean):
    made, samples = pods(*described, request=2000)
    strays = {"gone-1": Sample(6400, NOW), "gone-2": Sample(4000, NOW)}
    (result,) = first_decision(spec(cpu(target)), replicas, samples | strays, pods=made).proposals
    assert (result.replicas, result.utilization, result.amount) == (proposal, utilization, mean)


@pytest.mark.parametrize(
    ("target", "described", "proposal", "mean"),
    [
        (15, [20000, 10000, 30000], 4, 20000),
        (15, [unready(50000, age=0), 15000, unready(30000, age=0)], 7, 31666),
        (20, [20000, 21000, 21000], 3, 20666),
    ],
)
def test_pods_metric(target, described, proposal, mean):
    made, samples = pods(*described)
    (result,) = first_decision(spec(per_pod(target)), 3, samples, pods=made).proposals
    assert (result.replicas, result.amount) == (proposal, mean)


@pytest.mark.parametrize(
    ("metric", "replicas", "ready", "value", "proposal"),
    [
        (ingress(10, "Value"), 3, 1, 50, 5),
        (ingress(5, "AverageValue"), 3, 3, 20, 4),
        (ingress(5, "AverageValue"), 4, 4, 20.166, 4),
        # The HPA goes down to 2 here. A metric above its target never removes replicas.
        (queue("4400m", "Value"), 3, 1, 8.6, 3),
        (queue("14334m", "Value"), 5, 5, 8.6, 3),
        (queue("2867m"), 5, 5, 8.6, 3),
    ],
)
def test_whole_workload_metric(metric, replicas, ready, value, proposal):
    made, _ = pods(*[None] * ready, *[unready()] * (replicas - ready))
    assert first_decision(spec(metric), replicas, total(value), pods=made).largest == proposal


@pytest.mark.parametrize(
    ("replicas", "up", "down", "past", "proposal", "stabilized"),
    [
        (6, 0, 300, {600: 10, 540: 9, 120: 5, 60: 4}, 3, 5),
        (3, 0, 300, {120: 1, 60: 2}, 3, 3),
        (100, 0, 180, {600: 10, 540: 9, 120: 5, 60: 4}, 3, 5),
        (1, 300, 0, {6000: 10, 180: 9, 120: 5, 60: 6}, 100, 5),
        (100, 300, 0, {120: 1, 60: 2}, 3, 3),
        (1, 0, 300, {120: 4, 60: 5}, 3, 3),
    ],
)
def test_stabilization(replicas, up, down, past, proposal, stabilized):
    autoscaler = spec(queue(), up=rules(window=up, tolerance=0), down=rules(window=down, tolerance=0))
    ancient = (PastProposal(1, 0),)
    history = History("", NOW - max(past), 100, 100, acting=True, peaks=ancient, troughs=ancient)
    for age, value in [*past.items(), (0, proposal)]:
        seen = Observation(replicas, [total(value, NOW - age)])
        decision, history = decide(autoscaler, seen, history, NOW - age, period=6000)
    assert decision.stabilized == stabilized


GROWN, SHRUNK, HALVED = (1, 5, 9), (-2, -4, -6), (-10, -10, -10)


@pytest.mark.parametrize(
    ("replicas", "wanted", "bounds", "policies", "deltas", "desired", "reason"),
    [
        (10, 50, (1, 1000), [], (), 20, "ScaleUpLimit"),
        (100, 1000, (100, 150), [], (), 150, "TooManyReplicas"),
        (3, 1, (2, 8), [], (), 2, "TooFewReplicas"),
        (3, 1000, (1, 2000), [("Percent", 1, 60)], (), 4, "ScaleUpLimit"),
        (10, 500, (1, 1000), [("Pods", 100, 60), ("Percent", 100, 60)], (), 110, "ScaleUpLimit"),
        (100, 2, (1, 1000), [("Pods", 20, 60), ("Percent", 1, 60)], (), 80, "ScaleDownLimit"),
        (100, 500, (1, 1000), [("Pods", 5, 120)], GROWN, 100, "ScaleUpLimit"),
        (100, 500, (1, 1000), [("Pods", 150, 120)], GROWN, 235, "ScaleUpLimit"),
        (100, 500, (1, 1000), [("Percent", 200, 120)], GROWN, 255, "ScaleUpLimit"),
        (100, 0, (1, 1000), [("Percent", 50, 120)], SHRUNK, 56, "ScaleDownLimit"),
        (100, 0, (1, 1000), [("Percent", 10, 120)], HALVED, 100, "ScaleDownLimit"),
        (10, 5, (1, 1000), [("Percent", 1000, 120)], HALVED, 5, "DesiredWithinRange"),
    ],
)
def test_rate_policies(replicas, wanted, bounds, policies, deltas, desired, reason):
    autoscaler = spec(queue(), low=bounds[0], high=bounds[1], up=rules(*policies), down=rules(*policies))
    changes = tuple(Change(NOW - age, replicas, delta) for age, delta in zip((100, 60, 20), deltas, strict=False))
    history = History("", NOW, bounds[1], bounds[1], changes=changes)
    decision, _ = decide(autoscaler, Observation(replicas, [total(wanted)]), history, NOW)
    assert (decision.desired, decision.limited_by) == (desired, reason)


@pytest.mark.parametrize(("value", "replicas"), [(8.99, 9), (9, 10), (11, 10), (11.01, 12)])
def test_both_edges_of_the_tolerance_are_inside(value, replicas):
    assert first_decision(spec(queue()), 10, total(value)).largest == replicas


def test_doubles_round_as_the_hpas_do():
    made, samples = pods(*[1240] * 15)
    assert first_decision(spec(cpu(60)), 15, samples, pods=made).largest == 32
    assert first_decision(spec(queue(), up=rules(("Percent", 10, 60))), 50, total(90)).desired == 56
    assert first_decision(spec(queue(), down=rules(("Percent", 80, 60))), 10, total(0)).desired == 1
    assert first_decision(spec(queue(), down=rules(tolerance="0.7")), 10, total(3)).largest == 10
