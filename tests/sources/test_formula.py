"""Formulas: their arithmetic, their failures, and their place in a spec."""

import pytest
from pydantic import ValidationError

from tests.sources.objects import formula, formula_input, prometheus_metric
from tests.support.core import cpu
from trimtab.api.metrics import MetricSpec, deciding
from trimtab.decide.observation import Failure, Sample
from trimtab.decide.workers import Workers
from trimtab.sources.languages.formula import read_formula
from trimtab.sources.replies import ReadError

NOW = 1000
READINGS = {
    "a": Sample(3000, 990),
    "b": Sample(500, 995),
    "zero": Sample(0, NOW),
    "max": Sample(7000, NOW),
    "down": Failure("no answer"),
    "negative": Sample(-1000, NOW),
    "mail": Sample(1000, NOW, workers=Workers(frozenset({"web-1"}))),
    "video": Sample(1000, NOW, workers=Workers(frozenset({"web-2"}))),
}


async def evaluate(expression):
    metrics = [formula(expression), *map(formula_input, READINGS), cpu(50) | {"name": "cpu"}]

    async def read(metric):
        return READINGS[metric.name]

    return await read_formula(deciding([MetricSpec.model_validate(each) for each in metrics])[0].block, read, NOW)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(a + b) / 2", 1.75),
        ("a * (1 / 2)", 1.5),
        ("a*1e3 - .5", 2999.5),
        ("a >= 3 && !(b == 0) ? a : 0", 3),
        ("a<=2||false?1:b", 0.5),
        ("max(a, b, 4) + min(a,\n b)", 4.5),
        ("max(max, 1)", 7),
        ("ceil(b) + floor(b) + round(b) + abs(-a)", 5),
        ("a.orValue(9)", 3),
        ("down.orValue(9) + a", 12),
        ("down.orValue(b.orValue(8))", 0.5),
        ("a.orValue(down)", 3),
        ("negative.orValue(2)", 2),
    ],
)
async def test_a_formula_is_arithmetic_in_doubles(expression, value):
    assert (await evaluate(expression)).amount == value * 1000


async def test_the_busy_workers_of_its_queues_are_the_formulas_too():
    told = (await evaluate("mail + 2 * video + a")).workers_by_input
    assert {name: workers.busy for name, workers in told} == {"mail": {"web-1"}, "video": {"web-2"}}
    assert not (await evaluate("a + b")).tells_of_workers


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("a + down", "its input down failed: no answer"),
        ("a > 0 ? a : down", "its input down failed"),
        ("down.orValue(1) + down", "its input down failed"),
        ("down.orValue(negative)", "failed"),
        ("a + negative", "its input negative failed: the value is negative"),
        ("a / zero", "infinite"),
        ("max(1, zero / zero)", "NaN"),
        ("ceil(a / zero)", "cannot take|infinite"),
        ("b - a", "negative"),
        ("a > 1", "true or false"),
        ("a + true", "mixes numbers with conditions"),
        ("a +", "does not parse"),
        ("a ?? 0", "does not parse"),
        ("a b", "does not parse"),
        ("a + 1e999", "too large"),
        ("a // 2", "has //"),
        ("sqrt(a)", "has sqrt"),
        ("(a + b).orValue(0)", "NAME.orValue"),
        ("a + typo", "no metric has the name typo"),
        ("a + cpu", "cpu is per pod"),
        ("5", "names no metric"),
        ("(" * 33 + "a" + ")" * 33, "32 levels"),
    ],
)
async def test_a_formula_fails_with_its_cause(expression, cause):
    with pytest.raises(ReadError, match=cause):
        await evaluate(expression)


@pytest.mark.parametrize(
    "expression", ["+".join("a" * 500), "-" * 1000 + "a", "a>9?1:" * 170 + "a", "max(1," * 32 + "a" + ")" * 32], ids=len
)
async def test_the_longest_expressions_give_a_value_or_are_refused_and_never_crash(expression):
    try:
        assert (await evaluate(expression)).amount in (3000, 1_500_000)
    except ReadError as error:
        assert "does not parse" in str(error)


async def test_a_result_is_as_old_as_its_oldest_input_and_shows_its_parts_and_defaults():
    sample = await evaluate("a + b + down.orValue(0)")
    assert (sample.time, sample.parts) == (990, (("a", 3000), ("b", 500)))
    assert sample.note == "down has failed, so its default applies"
    assert (await evaluate("down.orValue(4)")).time == NOW


@pytest.mark.parametrize("expression", ["[1].map(x, x)", "a + size('b')", "a" + " " * 1024])
def test_nothing_that_could_loop_is_admitted(expression):
    with pytest.raises(ValidationError, match="expression"):
        MetricSpec.model_validate(formula(expression))


def test_only_metrics_with_a_target_propose_a_count():
    metrics = [formula_input("a"), prometheus_metric("b") | {"name": "b"}, formula("a + b") | {"name": "both"}]
    found = deciding([MetricSpec.model_validate(each) for each in metrics])
    assert [each.name for each in found] == ["b", "both"]
    assert list(found[1].block.inputs) == ["a", "b"]
