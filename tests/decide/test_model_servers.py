"""Pods that take minutes to load, and whose gauges count the requests that they have in hand."""

import pytest
from pydantic import ValidationError

from tests.support.core import AT_ONCE, NOW, cpu, first_decision, per_pod, pods, queue, spec, total
from trimtab.autoscaler.outcome import Outcome, problems
from trimtab.decide.observation import Failure, Sample
from trimtab.sources.languages.formula import check_formula, read_per_pod_formula
from trimtab.sources.replies import ReadError

REFUSED = Failure("the connection was refused")
GAUGES = [{"name": name, "type": "PodScrape", "podScrape": {"port": 1, "gauge": name}} for name in ("run", "wait")]


def formula(expression="run + wait", **fields):
    target = {"type": "AverageValue", "averageValue": 16}
    return {"name": "all", "type": "Formula", "formula": {"expression": expression, "target": target, **fields}}


def loading(seconds, **fields):
    return {"ready": "False", "age": seconds, **fields}


def reasons(decision):
    return [problem.reason for problem in problems(Outcome(1, decision))]


@pytest.mark.parametrize(
    ("metric", "usage", "fields", "left"),
    [
        (per_pod(16), 12_000, {}, 1),
        (per_pod(16), 1000, {}, 1),
        (per_pod(16), 200, {}, 0),
        (per_pod(16), 0, {}, 0),
        (per_pod(16), 2000, {"busyPods": {"threshold": 2}}, 0),
        (cpu(500), 2000, {}, 0),
    ],
)
def test_work_in_hand_keeps_the_last_pod(metric, usage, fields, left):
    made, samples = pods(usage)
    scaler = spec(queue(), metric, low=0, behavior=AT_ONCE, **fields)
    assert first_decision(scaler, 1, total(0), samples, pods=made).desired == left


@pytest.mark.parametrize("seconds", [10, 600])
@pytest.mark.parametrize("reading", [REFUSED, {"pod-0": REFUSED}, {}])
def test_a_model_that_is_loading_is_no_failure_and_keeps_its_pod(seconds, reading):
    made, _ = pods(loading(seconds), loading(seconds))
    decision = first_decision(spec(per_pod(16), behavior=AT_ONCE), 2, reading, pods=made)
    assert (decision.desired, reasons(decision)) == (2, [])


@pytest.mark.parametrize("pod", [loading(1000), loading(60, restarted=True), {"age": 60}])
def test_a_pod_that_is_stuck_or_crashing_or_ready_and_silent_is_a_failure(pod):
    decision = first_decision(spec(per_pod(16)), 1, REFUSED, pods=pods(pod)[0])
    assert "FailedGetPodsMetric" in reasons(decision)


def test_a_pod_that_is_loading_does_not_fail_the_metric_of_the_others():
    made, samples = pods(30_000, loading(600))
    decision = first_decision(spec(per_pod(16), behavior=AT_ONCE), 2, samples | {"pod-1": REFUSED}, pods=made)
    assert (decision.desired, reasons(decision)) == (2, [])


async def summed(scaler, **readings):
    async def read(metric):
        reading = readings[metric.name]
        return reading if reading is REFUSED else {f"pod-{n}": Sample(1000 * v, NOW) for n, v in enumerate(reading)}

    return await read_per_pod_formula(scaler.effective_metrics[0].block.formula, read)


async def test_running_and_waiting_requests_are_one_metric():
    scaler = spec(*GAUGES, formula(), behavior=AT_ONCE)
    samples = await summed(scaler, run=[16], wait=[40])
    assert first_decision(scaler, 1, samples, pods=pods(None)[0]).desired == 4


async def test_a_pod_that_lacks_one_input_has_no_value_and_none_is_removed():
    scaler = spec(*GAUGES, formula(), behavior=AT_ONCE)
    samples = await summed(scaler, run=[1, 1], wait=[0])
    assert samples["pod-1"] == Failure("its input wait failed: the pod has no sample")
    assert first_decision(scaler, 2, samples, pods=pods(None, None)[0]).desired == 2
    with pytest.raises(ReadError, match="its input wait failed: the connection was refused"):
        await summed(scaler, run=[1], wait=REFUSED)
    lenient = spec(*GAUGES, formula("run + wait.orValue(2)"))
    assert (await summed(lenient, run=[1], wait=REFUSED))["pod-0"].amount == 3000


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        (formula("run + wait + jobs"), "every other input must be a per-pod gauge"),
        (formula(target={"type": "Value", "value": 1}), "takes an AverageValue"),
        (formula(fallback={"replicas": 1}), "no activationThreshold or fallback"),
    ],
)
def test_a_per_pod_formula_refuses_what_only_a_whole_workload_has(metric, cause):
    with pytest.raises(ReadError, match=cause):
        check_formula(spec(metric, *GAUGES, queue() | {"name": "jobs"}).effective_metrics[0].formula)


@pytest.mark.parametrize(
    ("fields", "cause"), [({"low": 0}, "can wake the workload"), ({"busyPods": {"metric": "run"}}, "has a target")]
)
def test_a_per_pod_formula_wakes_nothing_and_its_inputs_are_no_signal(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        spec(*GAUGES, formula(), **fields)
