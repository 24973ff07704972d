"""Failing pods are not falling demand, and a few of them do not keep a workload large."""

import pytest

from tests.support.core import AT_ONCE, NOW, Run, cpu, first_decision, per_pod, pods, queue, spec, total
from trimtab.api.pod import Requests
from trimtab.decide.narrate import steps, summary
from trimtab.decide.observation import Failure, Sample

CRASHING = {"usage": 5, "ready": "False", "ready_changed_at": NOW - 60}
WARMING_UP = {"ready": "False", "age": 20}
NO_NODE = {"phase": "Pending", "ready": None, "started_at": None, "unschedulable": True, "created_at": NOW - 60}
FAILING = {
    "crashing": CRASHING,
    "without a sample": CRASHING | {"usage": None},
    "young, and ready before": CRASHING | {"age": 200},
    "crashing from the start": {"usage": 5, "ready": "False", "age": 20, "restarted": True},
    "never ready": {"usage": 5, "ready": "False"},
    "on a lost node": CRASHING | {"ready": "Unknown", "sample_age": 700},
    "without its image": {"phase": "Pending", "ready": "False", "cannot_start": True},
    "up between two crashes": {"usage": 5, "restarted": True, "ready_changed_at": NOW - 5},
}
EACH_FAILURE = pytest.mark.parametrize("failing", FAILING.values(), ids=FAILING)
WITH_PROXY = Requests({"app": {"cpu": 1000}, "proxy": {"cpu": 100}})


def decided(metric, described, value=None, **options):
    made, samples = pods(*described)
    reading = samples if value is None else total(value)
    return first_decision(spec(metric, behavior=AT_ONCE, high=200, **options), len(made), reading, pods=made)


@EACH_FAILURE
@pytest.mark.parametrize("metric", [cpu(60), per_pod("600m")])
def test_failing_pods_beside_overloaded_ones_remove_nothing(metric, failing):
    assert decided(metric, [failing] * 15 + [1000] * 5).desired == 20


@EACH_FAILURE
@pytest.mark.parametrize(
    ("metric", "value"), [(cpu(60), None), (per_pod("600m"), None), (queue(), 0), (queue(1, "Value"), 0.01)]
)
def test_when_all_pods_fail_their_silence_removes_nothing(metric, value, failing):
    assert decided(metric, [failing] * 20, value).desired == 20


@pytest.mark.parametrize("ready", [0, 2])
@pytest.mark.parametrize(("unready", "desired"), [(CRASHING, (20, 20)), (WARMING_UP, (20, 17))])
def test_a_value_just_under_its_target_is_not_multiplied_by_the_few_ready_pods(unready, ready, desired):
    described = [None] * ready + [unready] * (20 - ready)
    assert decided(queue(1, "Value"), described, 0.85).desired == desired[bool(ready)]


@pytest.mark.parametrize(("unready", "desired"), [(CRASHING, 12), (WARMING_UP, 4), (FAILING["never ready"], 4)])
def test_pods_that_lost_readiness_multiply_a_high_value_and_those_that_never_served_do_not(unready, desired):
    assert decided(queue(1, "Value"), [unready] * 4, 3).desired == desired


def test_starting_pods_do_not_hide_that_the_ready_ones_are_overloaded():
    assert decided(per_pod("600m"), [WARMING_UP | {"usage": 0}] * 15 + [1000] * 5).desired == 20


@EACH_FAILURE
@pytest.mark.parametrize(("metric", "value"), [(cpu(50), None), (queue(), 10), (queue(1, "Value"), 0.1)])
def test_one_broken_pod_in_a_hundred_does_not_block_a_scale_down(metric, value, failing):
    assert 11 <= decided(metric, [failing] + [55] * 99, value).desired <= 13


@pytest.mark.parametrize(("metric", "value"), [(cpu(50), None), (queue(), 2), (queue(1, "Value"), 0.5)])
def test_unschedulable_pods_do_not_block_a_scale_down(metric, value):
    assert decided(metric, [NO_NODE] * 16 + [250] * 4, value).desired == 2


@pytest.mark.parametrize(("waited", "desired"), [(899, 20), (900, 1)])
def test_with_no_pod_serving_unschedulable_pods_wait_a_while_for_nodes(waited, desired):
    assert decided(queue(), [NO_NODE | {"created_at": NOW - waited}] * 20, 0).desired == desired


@EACH_FAILURE
def test_an_empty_queue_puts_failing_workers_to_sleep(failing):
    made, samples = pods(*[failing] * 4)
    autoscaler = spec(cpu(50), queue(), low=0, behavior=AT_ONCE)
    assert first_decision(autoscaler, 4, samples, total(0), pods=made).desired == 0
    assert first_decision(autoscaler, 4, samples, total(1), pods=made).desired == 4


def test_the_scale_down_window_starts_when_the_pods_have_recovered():
    run = Run(spec(queue()), 20)
    run.hold(1000, 0, pods=pods(*[CRASHING] * 20)[0])
    run.hold(400, 0)
    assert run.changes == [(1295, 1)]


def test_a_total_removes_nothing_while_the_pods_cannot_be_seen():
    decision = first_decision(spec(queue(), behavior=AT_ONCE), 20, total(0), pods=Failure("the watch is down"))
    assert decision.desired == 20
    assert summary(decision).endswith("no replica is removed: the watch is down")


def test_the_explanation_names_the_failing_pods():
    outage = decided(cpu(60), [CRASHING] * 15 + [1000] * 5)
    assert summary(outage) == (
        "cpu at 25% (target 60%): the ready pods alone are above the target, so it stays 20;"
        " 15 of 20 pods are failing or not ready, so no replica is removed"
    )
    (group,) = steps(outage)[1].left_out
    assert (group.why, group.count, group.examples[0]) == ("failing or not ready", 15, "pod-0")
    assert summary(decided(queue(), [CRASHING] + [None] * 99, 10)).endswith(
        "asks for 10; 1 failing pod keeps its replica, which makes 11"
    )


@pytest.mark.parametrize(
    ("described", "is_outage"),
    [([CRASHING] * 10 + [None] * 10, True), ([CRASHING] * 9 + [None] * 11, False), ([WARMING_UP] * 20, False)],
)
def test_it_is_an_outage_when_half_of_the_pods_fail(described, is_outage):
    assert decided(queue(), described, 1).failing_pods.is_outage == is_outage
    on_target = decided(queue(), described, 20)
    assert (on_target.desired, on_target.failing_pods is not None) == (20, is_outage)


def with_containers(metric, *usages, ready="True"):
    """Pods with an app and a proxy, and samples of the containers given."""
    made, _ = pods(*[{"requests": WITH_PROXY, "ready": "True" if "app" in each else ready} for each in usages])
    samples = {
        pod.name: Sample(sum(usage.values()), NOW, 60, containers=usage)
        for pod, usage in zip(made, usages, strict=True)
    }
    made = [pod._replace(ready_changed_at=NOW - 60) for pod in made]
    return first_decision(spec(metric, behavior=AT_ONCE), len(made), samples, pods=made)


@pytest.mark.parametrize("ready", ["True", "False"])
def test_a_sidecars_sample_does_not_stand_for_its_whole_pod(ready):
    decision = with_containers(cpu(60), *[{"proxy": 5}] * 4, *[{"app": 1000, "proxy": 100}] * 2, ready=ready)
    assert (decision.desired, decision.proposals[0].utilization) == (6, 100)


def test_partial_samples_still_count_toward_a_scale_up():
    assert with_containers(cpu(50), {"app": 1000, "proxy": 100}, *[{"app": 1100}] * 3).desired == 8


@pytest.mark.parametrize(("usage", "desired"), [(1000, 8), (100, 4)])
def test_with_only_partial_samples_the_sampled_containers_may_add_replicas_but_not_remove_any(usage, desired):
    decision = with_containers(cpu(50), *[{"app": usage}] * 4)
    assert decision.desired == desired
    assert ("container proxy of pod pod-0 has no sample" in summary(decision)) == (desired == 4)


def test_a_debug_containers_usage_is_not_set_against_the_other_containers_requests():
    assert with_containers(cpu(50), *[{"app": 500, "proxy": 50, "debugger": 2000}] * 4).desired == 4
