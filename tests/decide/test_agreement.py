import pytest

from tests.support.core import DOWN, NOW, first_decision, queue, rules, spec, total
from trimtab.decide.agreement import KEPT_DISAGREEMENTS, Agreement, look_ahead
from trimtab.decide.observation import Observation

SHADOW = spec(queue(), mode="Shadow", high=20, down=rules())


def decided(replicas, value, second=0):
    reading = total(value, NOW + second) if isinstance(value, int) else value
    return first_decision(SHADOW, replicas, reading, now=NOW + second)


def ahead(replicas, value):
    reading = total(value, NOW) if isinstance(value, int) else value
    return look_ahead(SHADOW, Observation(replicas, [reading]), None, NOW, 5)


def watch(agreement, seconds, replicas, value, reasons=(), trouble=""):
    for _ in range(seconds // 5):
        decision = decided(replicas, value, agreement.compared + 5)
        agreement = agreement.after_decision(decision, 5, frozenset(reasons), trouble)
    return agreement


def test_an_hpa_that_is_only_later_agrees():
    agreement = watch(watch(Agreement("web", NOW), 40, 2, 5), 60, 5, 5)
    assert (agreement.to_status().agreed_seconds, agreement.disagreements) == (100, ())


@pytest.mark.parametrize(("value", "reason"), [(1, "ScaleDownStabilized"), (1, "ScaleDownLimit"), (9, "ScaleUpLimit")])
def test_an_hpa_that_waits_to_go_the_same_way_agrees_for_two_minutes(value, reason):
    agreement = watch(Agreement("web", NOW), 115, 5, value, [reason])
    assert agreement.disagreements == ()
    assert watch(agreement, 10, 5, value, [reason]).is_disagreeing


def test_time_with_a_failing_metric_is_not_counted_as_agreement():
    status = watch(watch(Agreement("web", NOW), 600, 5, DOWN), 20, 5, 5).to_status()
    assert (status.compared_seconds, status.agreed_seconds) == (20, 20)


def test_a_change_that_the_hpa_does_not_make_is_a_disagreement_for_as_long_as_it_lasts():
    agreement = watch(Agreement("web", NOW), 100, 2, 5, ["ScaleDownStabilized"], "missing request for cpu")
    assert agreement.is_disagreeing
    status = watch(agreement, 100, 2, 2).to_status()
    (found,) = status.disagreements
    assert (status.compared_seconds, status.agreed_seconds) == (200, 100)
    assert (found.since.timestamp(), found.until.timestamp(), found.trimtab_replicas) == (NOW, NOW + 105, 5)
    assert found.message.startswith("the HPA stays at 2 (missing request for cpu); for Trimtab, external metric queue")
    assert Agreement.from_status(status).to_status() == status


@pytest.mark.parametrize(
    ("earlier", "latest", "new_count", "agreed"),
    [
        *[(9, 9, 9, True), (5, 9, 9, True), (9, 5, 8, True), (1, 1, 3, True), (90, 90, 20, True)],
        *[(5, 5, 6, False), (4, 4, 2, False), (-2, -2, 20, False), (DOWN, DOWN, 1, False)],
    ],
)
def test_a_change_by_the_hpa_agrees_if_our_metrics_asked_for_as_much(earlier, latest, new_count, agreed):
    agreement = Agreement("web", NOW).after_change(decided(5, earlier), ahead(5, latest), decided(new_count, latest))
    assert (agreement.changes, agreement.agreed_changes, len(agreement.disagreements)) == (1, agreed, not agreed)


def test_only_the_last_few_disagreements_are_kept():
    agreement = Agreement("web", NOW)
    for _ in range(30):
        agreement = agreement.after_change(decided(5, 5), ahead(5, 5), decided(6, 5))
    assert (agreement.changes, len(agreement.disagreements)) == (30, KEPT_DISAGREEMENTS)
