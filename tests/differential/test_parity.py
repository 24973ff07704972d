"""Seeded situations give the same counts, reasons and readings under Kubernetes' HPA and under Trimtab.

DIFFERENTIAL_SEED=1000 runs another sample.
"""

import os
from collections import Counter

import pytest

from tests.differential.lockstep import compare, describe
from tests.differential.situations import FORMS, POD_STATES, SHAPES
from tests.differential.twins import start_hpa, start_trimtab
from tests.servers.cluster import Cluster

pytestmark = [pytest.mark.xdist_group("parity"), pytest.mark.timeout(900)]
FIRST_SEED = int(os.environ.get("DIFFERENTIAL_SEED", "0"))
SITUATIONS = 400


@pytest.fixture(scope="module")
def runs():
    with Cluster() as cluster, start_hpa(cluster, 2), start_trimtab(cluster, 2):
        return compare(cluster, range(FIRST_SEED, FIRST_SEED + SITUATIONS))


@pytest.fixture(scope="module")
def compared(runs):
    """The runs in which no step was excused."""
    return [run for run in runs if not any(result.excuse for result in run.results)]


def test_both_give_the_same_answers_or_the_count_is_that_of_a_listed_departure(runs):
    disagreements = [describe(run) for run in runs if run.results[-1].differs]
    assert not disagreements, "\n".join(disagreements)


def test_enough_situations_and_histories_are_compared(compared):
    assert len(compared) >= 300
    assert sum(len(run.results) > 1 for run in compared) >= 120


def test_the_sample_meets_the_departures_for_unready_pods(runs):
    met = (run.results[-1].excuse for run in runs)
    _assert_plenty(met, ("failing pods keep their replicas", "a Value target counts pods that are not ready"), 2)


def test_the_sample_covers_every_input(compared):
    situations = [run.situation for run in compared]
    steps = [step for situation in situations for step in situation.steps]
    _assert_plenty(((metric.type, metric.form) for each in situations for metric in each.metrics), FORMS, 20)
    _assert_plenty((each.shape for each in situations if each.steps[0].pods), SHAPES, 5)
    _assert_plenty((pod.state for step in steps for pod in step.pods), POD_STATES, 8)
    _assert_plenty((len(each.metrics) for each in situations), (1, 2, 3), 30)
    _assert_plenty((step.by_hand for step in steps), (True,), 15)


def test_the_sample_covers_every_outcome(compared):
    results = [result for run in compared for result in run.results]
    moves = [(result.step.replicas, result.hpa.replicas) for result in results]
    _assert_plenty(("up" if b > a else "down" if b < a else "hold" for a, b in moves), ("up", "down", "hold"), 80)
    _assert_plenty(("wake" if a == 0 else "sleep" for a, b in moves if (a == 0) != (b == 0)), ("wake", "sleep"), 3)
    _assert_plenty((result.hpa.able for result in results), ("ScaleUpStabilized", "ScaleDownStabilized"), 10)
    limits = ("ScaleUpLimit", "ScaleDownLimit", "TooManyReplicas", "TooFewReplicas")
    _assert_plenty((result.hpa.limited for result in results), limits, 10)
    failures = [f"FailedGet{kind}Metric" for kind, _ in FORMS]
    _assert_plenty((result.hpa.active for result in results), [*failures, "ScalingDisabled"], 2)
    assert sum(result.hpa.active in failures for result in results) >= 40


def _assert_plenty(seen, wanted, fewest):
    counts = Counter(seen)
    assert {each: counts[each] for each in wanted if counts[each] < fewest} == {}
