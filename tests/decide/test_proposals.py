import pytest

from tests.support.core import (
    AT_ONCE,
    DOWN,
    NOW,
    Run,
    cpu,
    first_decision,
    pods,
    queue,
    rules,
    spec,
    total,
)
from trimtab.api.pod import Requests
from trimtab.api.scale import Violation
from trimtab.decide.observation import Failure, Sample


def decision_on(metric, replicas, *described, **options):
    made, samples = pods(*described)
    return first_decision(spec(metric, behavior=AT_ONCE, **options), replicas, samples, pods=made)


@pytest.mark.parametrize(("replicas", "described"), [(2, [400] * 4), (10, [750] * 2)])
def test_a_metric_never_moves_the_count_against_itself(replicas, described):
    assert decision_on(cpu(50), replicas, *described).desired == replicas


def test_unready_pods_under_an_overloaded_value_target_are_not_removed():
    made, _ = pods(*[{"ready": "False"}] * 5)
    assert first_decision(spec(queue(1, "Value"), behavior=AT_ONCE), 5, total(9), pods=made).desired == 5


def test_a_pod_without_the_named_container_weighs_as_much_as_the_others():
    other = {"container": "other"}
    assert decision_on(cpu(50, "app"), 2, 2000, other).desired == 4
    assert decision_on(cpu(50, "app"), 10, 100, 100, *[other] * 8).desired == 10


def test_pod_level_requests_replace_the_containers():
    whole = {"usage": 2000, "requests": Requests({"app": {}}, pod_level={"cpu": 2000})}
    assert decision_on(cpu(50), 1, whole).desired == 2


@pytest.mark.parametrize("bad", [Sample(-1, NOW), Sample(0, NOW - 601), Failure("malformed")])
@pytest.mark.parametrize(("usage", "desired", "fails"), [(0, 4, True), (2000, 12, False)])
def test_one_bad_sample_lets_the_other_pods_add_but_not_remove(bad, usage, desired, fails):
    made, samples = pods(*[usage] * 4)
    decision = first_decision(spec(cpu(50), behavior=AT_ONCE), 4, samples | {"pod-0": bad}, pods=made)
    assert (decision.desired, bool(decision.failures)) == (desired, fails)


@pytest.mark.parametrize(
    ("described", "message"),
    [
        ([], "the target has no live pods"),
        ([{"phase": "Pending"}], "every pod is pending or starting"),
        ([None], "no ready pod has a sample"),
        ([{"usage": 5, "request": None}], "container app of pod pod-0 has no cpu request"),
        ([{"usage": 5, "request": 0}], "the pods request 0 cpu"),
    ],
)
def test_a_per_pod_failure_names_its_cause(described, message):
    decision = decision_on(cpu(50), 3, *described)
    assert decision.desired == 3
    assert message in decision.failures[0].failure


def test_only_metrics_that_look_at_pods_need_a_selector():
    none = Violation("status.selector", "required")
    assert first_decision(spec(queue()), 2, total(5), pods=none).desired == 5
    for metric, reading in ((cpu(50), {}), (queue(1, "Value"), total(5))):
        assert first_decision(spec(metric), 2, reading, pods=none).failures[0].failure_reason == "InvalidSelector"


@pytest.mark.parametrize(
    ("low", "replicas", "value", "desired"), [(0, 4, 50, 0), (0, 0, 50, 0), (0, 0, 51, 1), (0, 1, 51, 1), (1, 4, 50, 1)]
)
@pytest.mark.parametrize("form", ["Value", "AverageValue"])
def test_the_activation_threshold_beats_the_target(form, low, replicas, value, desired):
    run = Run(spec(queue(1000, form, activationThreshold="50"), low=low, behavior=AT_ONCE), replicas)
    assert run.step(value) == desired


@pytest.mark.parametrize(("replicas", "usage", "desired"), [(1, 10, 0), (1, 500, 0), (1, 900, 2), (0, None, 0)])
def test_per_pod_metrics_have_no_say_between_one_and_zero(replicas, usage, desired):
    made, samples = pods(*[usage] * replicas)
    decision = first_decision(spec(cpu(50), queue(), low=0, behavior=AT_ONCE), replicas, samples, total(0), pods=made)
    assert (decision.desired, decision.failures) == (desired, [])


@pytest.mark.parametrize(("active", "value", "desired"), [(True, 0, 1), (False, 30, 0), (True, 30, 3)])
def test_a_source_may_say_itself_whether_there_is_work(active, value, desired):
    reading = total(value)._replace(active=active)
    assert first_decision(spec(queue(10), low=0, behavior=AT_ONCE), 2, reading).desired == desired


@pytest.mark.parametrize(("replicas", "value", "desired"), [(0, 1, 3), (5, 1, 3), (3, 5, 5), (3, 0, 0)])
def test_min_active_replicas_is_the_floor_while_there_is_work(replicas, value, desired):
    assert Run(spec(queue(), low=0, minActiveReplicas=3, behavior=AT_ONCE), replicas).step(value) == desired


def test_a_fallback_never_removes_replicas():
    run = Run(spec(queue(fallback={"replicas": 2, "failureDurationSeconds": 0}), behavior=AT_ONCE), 9)
    assert run.hold(60, DOWN) == 9


def test_one_good_reading_restarts_the_wait_for_a_fallback():
    run = Run(spec(queue(fallback={"replicas": 5})), 1)
    run.hold(170, DOWN)
    run.step(1)
    assert run.hold(170, DOWN) == 1


def test_a_failures_age_survives_a_restart_and_a_reordering():
    failing, healthy = queue(fallback={"replicas": 5}), queue(name="other")
    run = Run(spec(failing, healthy, down=rules()), 1)
    run.hold(100, DOWN, 1)
    run.restart(after=20)
    run.spec = spec(healthy, failing)
    run.hold(200, 1, DOWN)
    assert run.changes == [(180, 5)]
