"""KEDA's scalingModifiers."""

import pytest

from tests.tools.convert.converting import Converted, cpu, cron, dry_run, prometheus, scaled_object, target

DEFAULTS = {"failureThreshold": 3, "replicas": 6, "behavior": "scalingModifiers"}


def converted(formula, *more, fallback=None, **modifiers):
    inputs = [prometheus({"name": name}, query=name, threshold="") for name in "ab"]
    advanced = {"scalingModifiers": {"formula": formula, "target": "2", **modifiers}}
    return Converted(scaled_object(*inputs, *more, advanced=advanced, fallback=fallback))


def test_triggers_become_inputs_and_the_formula_gets_the_target_and_the_fallback(api):
    result = converted(
        "(a + b)/2", cpu(), cron(), activationTarget="1", fallback={"failureThreshold": 3, "replicas": 6}
    )
    *inputs, resource, _ = result.spec["metrics"]
    assert [(each["name"], each["prometheus"].keys() & {"target", "fallback"}) for each in inputs] == [
        ("a", set()),
        ("b", set()),
    ]
    assert resource["type"] == "Resource"
    fallback = {"replicas": 6, "failureDurationSeconds": 30}
    assert result.metric == {"expression": "(a + b) / 2", **target("2", "1"), "fallback": fallback}
    assert "triggers[3]: dropped; the formula does not use it" in result.stderr
    dry_run(api, result)


def test_a_formula_may_read_a_cron_trigger(api):
    result = converted("a * day", cron({"name": "day"}))
    window = {"timeZone": "UTC", "start": "0 8 * * *", "end": "0 18 * * *", "value": 3}
    assert result.spec["metrics"][1] == {"name": "day", "type": "Cron", "cron": {"windows": [window]}}
    dry_run(api, result)


@pytest.mark.parametrize(
    ("formula", "expression"),
    [
        ("a - (b - 1) - -a * .5", "a - (b - 1) - -a * 0.5"),
        ("a / (b * 1_000) + 1e2", "a / (b * 1000) + 100"),
        ("a > 2 and not (b < 1 or a == 3) ? a + b : 1", "a > 2 && !(b < 1 || a == 3) ? a + b : 1"),
        ("a < 2 ? a + b >= 2 ? 5 : 10 : 0", "a < 2 ? (a + b >= 2 ? 5 : 10) : 0"),
        ("2 * float(a > 1 ? a : b) // why\n", "2 * (a > 1 ? a : b)"),
        ("max(a, min([b, 3]), ceil(abs(a)))", "max(a, min(b, 3), ceil(abs(a)))"),
        ("1 / mean([a, b])", "1 / ((a + b) / 2)"),
        ("count([a, b], {# > 1}) > 1 ? 5 : 0", "(a > 1 ? 1 : 0) + (b > 1 ? 1 : 0) > 1 ? 5 : 0"),
        ("a ?? b ?? 8", "a.orValue(b.orValue(8))"),
        ("2 * a ?? 1 + b", "2 * a.orValue(1) + b"),
    ],
)
def test_a_formula_keeps_its_meaning(formula, expression):
    assert converted(formula, fallback=DEFAULTS).metric["expression"] == expression


def test_a_default_that_keda_never_uses_does_not_turn_a_failure_into_0():
    result = converted("(a ?? 0) + b")
    assert result.metric["expression"] == "a + b"
    assert "its defaults are dropped" in result.stderr


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("a % 2", "'%' at character 3 cannot be translated"),
        ("a ** 2", "'**' at character 3"),
        ("let x = a; x", "'let' at character 1"),
        ("median(a, b)", "the function median cannot be translated"),
        ("a + c", "no trigger that a formula can read is named c"),
        ("a > 1", "a > 1 is a condition, where a number is needed"),
        ("(a + b) ?? 1", "?? can be translated only after a trigger's name"),
        ("a +", "ends too soon"),
        ("a + and", "'and' at character 5 cannot be translated"),
        ("(" * 500 + "a", "is nested more than 50 deep"),
        ("a+" * 600 + "a", "is longer than 1024 characters"),
    ],
)
def test_what_cannot_be_translated_is_named(formula, reason):
    refusal = converted(formula, cron({"name": "day"}), fallback=DEFAULTS).refusal
    assert f"scalingModifiers.formula: {reason}" in refusal
