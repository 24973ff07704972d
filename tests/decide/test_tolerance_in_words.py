import pytest

from tests.support.core import first_decision, queue, spec, total
from trimtab.decide import narrate


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (120, "is within tolerance, so it stays at 13"),
        (140, "is within tolerance, so it stays at 13"),
        (125, "asks for 13"),
    ],
)
def test_a_count_that_only_the_tolerance_explains_says_so(value, words):
    decision = first_decision(spec(queue(10)), 13, total(value))
    assert narrate.summary(decision) == f"external metric queue at {value} (target 10 per pod) {words}"
