"""A metric that answers after another has raised the count."""

import pytest

from tests.support.core import NOW, UNLIMITED, Run, cpu, pods, queue, spec
from trimtab.decide.observation import NO_ANSWER_YET

NEW = {"phase": "Pending", "ready": None, "created_at": NOW}


def raised_before_the_answer(slow_metric, start, quick):
    run = Run(spec(queue(), slow_metric, low=0, up=UNLIMITED | {"tolerance": "0.1"}), start, period=2)
    assert run.step(quick, NO_ANSWER_YET) == quick
    return run


def test_a_late_value_wakes_the_workload_to_its_own_count_before_any_pod_is_ready():
    run = raised_before_the_answer(queue(10, "Value", "slow"), 0, 1)
    assert run.step(1, 30, pods=pods(NEW)[0]) == 3


def test_late_cpu_is_not_diluted_by_the_pods_that_another_metric_added():
    run = raised_before_the_answer(cpu(50), 20, 30)
    made, samples = pods(*[800] * 20, *[NEW] * 10)
    assert run.step(30, samples, pods=made) == 32


@pytest.mark.parametrize("waits", [0, 3])
def test_only_the_late_answer_is_judged_by_the_earlier_count(waits):
    run = raised_before_the_answer(queue(name="slow"), 20, 30)
    for _ in range(waits):
        run.step(30, NO_ANSWER_YET)
    assert run.hold(4, 30, 32) == 32
    assert run.hold(10, 30, 34) == 32
