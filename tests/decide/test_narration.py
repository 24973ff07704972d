from tests.support.core import DOWN, NOW, Run, cpu, first_decision, pods, queue, rules, spec, total
from trimtab.decide.narrate import steps, summary


def test_a_cpu_decision_shows_its_arithmetic_and_the_pods_left_out():
    made, samples = pods(1500, 1500, None, {"phase": "Pending"}, {"terminating": True})
    decision = first_decision(spec(cpu(50), high=5), 4, samples, pods=made, foreign_pods=["batch-1"])
    metric, *rest = steps(decision)
    assert metric.message == (
        "cpu at 150% (target 50%): ratio 3 (1.5 if the pods without a usable sample are idle) x 4 pods rounds up to 6"
    )
    assert {group.why: group.examples for group in metric.left_out} == {
        "of another workload": ("batch-1",),
        "without a sample": ("pod-2",),
        "pending or starting": ("pod-3",),
        "terminating": ("pod-4",),
    }
    assert [(step.stage, step.replicas) for step in rest] == [
        ("Largest", 6),
        ("Stabilize", 6),
        ("RateLimit", 6),
        ("Bounds", 5),
    ]
    assert summary(decision) == "cpu at 150% (target 50%) asks for 6; limited by maxReplicas 5"


def test_a_window_and_a_policy_say_when_they_let_go():
    run = Run(spec(queue(), down=rules(("Pods", 1, 60), window=100)), 8)
    run.hold(50, 2)
    assert steps(run.decision)[2].until.timestamp() == NOW + 100
    run.hold(70, 2)
    assert steps(run.decision)[3].until.timestamp() == NOW + 160
    assert summary(run.decision).endswith("the scale-down policy of 1 pod per 60 s allows 7")
    run.hold(45, 2)
    assert run.changes == [(100, 7), (160, 6)]


def test_a_count_that_the_target_does_not_explain_comes_with_its_rule():
    decision = first_decision(spec(queue(10, activationThreshold=5), low=0), 0, total(5))
    assert summary(decision).endswith("(target 10 per pod): not above the activation threshold of 5, so it asks for 0")


def test_a_failure_says_when_its_fallback_is_due():
    decision = first_decision(spec(queue(fallback={"replicas": 4})), 2, DOWN)
    assert summary(decision) == "holding, because external metric queue failed: the source is down"
    assert steps(decision)[0].until.timestamp() == NOW + 180
    assert steps(decision)[0].failure == "the source is down"
