"""Served objects give the counts that the real KEDA gave, but for the differences that are listed here."""

import pytest

from tests.differential.keda import recording
from tests.differential.keda.replay import replay
from tests.differential.keda.situations import SITUATIONS

RECORDED = recording.load()
_HPA_PERIOD = 15
# For a request's way through the real parts, and the rounding of times to seconds.
_JITTER = 3
_AT_ONCE = 40
_BY_LENGTH = sorted(SITUATIONS.values(), key=lambda each: each.seconds)

# By cause, the situations that differ and the counts that Trimtab goes through in them.
DIFFERENCES = {
    "missing, failed or invalid data removes no replicas": {
        "fails-then-idle": [0, 4, 1, 0],
        "negative": [0, 1, 4],
        "empty-None-min-1": [0, 1, 4],
        "fallback-None-below": [0, 5, 6],
        "fallback-static-below": [0, 5, 6],
        "fallback-currentReplicasIfLower-below": [0, 5, 6],
        "seeded-object-28": [4, 0, 4, 3],
        "seeded-object-98": [0, 3, 2, 0],
    },
    "a Job that may have work in hand is not ended": {
        "job-rollout-default": [0, 3],
        "job-rollout-foreground": [0, 3],
        "job-rollout-default-warm": [0, 2],
        "job-rollout-foreground-warm": [0, 2],
        "job-deleted-at-work": [0, 3],
    },
    "an item that no Job will take gets one": {"job-default-list": [0, 4, 7, 9], "job-custom-list": [0, 4, 7, 9]},
    "KEDA supports no idle count but 0, and never settles on one": {"idle-1-min-2": [0, 1, 5, 2, 1]},
}
# Trimtab says that Jobs fail, and notices work between polls that are minutes apart. The cron window closes as
# the situation ends.
_OWN_CONDITIONS = {"job-failing": {"Ready"}, "polling-300-awake": {"Active"}, "cron-up-policy": {"Active"}}
# KEDA's own first write raises the generation, so that differs in value.
_KEDAS_OWN_MARKS = {
    "app.kubernetes.io/managed-by",
    "app.kubernetes.io/version",
    "scaledjob.keda.sh/job-excluded-labels",
    "scaledjob.keda.sh/generation",
}
_COUNTS = {name: counts for of_cause in DIFFERENCES.values() for name, counts in of_cause.items()}


def counts_between(counts, first, last):
    before = [counts[0][1], *(count for time, count in counts if time <= first)]
    return [before[-1], *(count for time, count in counts if first < time <= last)]


def seconds_apart(situation, kedas, ours):
    """Both only sample their input, so each count must be one that the other has at about that time."""
    ahead = behind_up = behind_down = _JITTER
    if situation.kind == "ScaledObject":
        poll = min(situation.spec.get("pollingInterval", 30), 60)
        behavior = situation.spec.get("advanced", {}).get("horizontalPodAutoscalerConfig", {}).get("behavior")
        # With no behavior, the HPA's first step is smaller.
        ahead += poll + _HPA_PERIOD * (1 if behavior else 2)
        # Each counts a window or a cooldown from its own last reading before it.
        behind_down += max(poll, _HPA_PERIOD)
        behind_up += _HPA_PERIOD if (behavior or {}).get("scaleUp", {}).get("stabilizationWindowSeconds") else 0

    def agree(second):
        (our,), (keda,) = (counts_between(each, second, second) for each in (ours, kedas))
        return (
            min(counts_between(kedas, second - behind_up, second + ahead)) <= our
            and our <= max(counts_between(kedas, second - behind_down, second + ahead))
            and min(counts_between(ours, second - ahead, second + behind_down)) <= keda
            and keda <= max(counts_between(ours, second - ahead, second + behind_up))
        )

    return [second for second in range(situation.seconds - ahead) if not agree(second)]


def faults_of(situation, kedas, ours):
    if apart := seconds_apart(situation, kedas["counts"], ours["counts"]):
        yield f"from {apart[0]} s: KEDA {kedas['counts']}, Trimtab {ours['counts']}"
    # KEDA may or may not have made one more poll in the last second, so its newest Jobs are not compared.
    late = sum(kedas.get("left", {}).values()) - kedas["counts"][-1][1]
    left = kedas.get("left", {}) | ({"Unfinished": kedas["left"]["Unfinished"] - late} if late > 0 else {})
    if {phase: count for phase, count in left.items() if count} != ours.get("left", {}):
        yield f"the Jobs that are left: KEDA {left}, Trimtab {ours['left']}"
    for marks in kedas.keys() & {"labels", "annotations", "podLabels"}:
        unmarked = kedas[marks].keys() - {key for key, value in ours[marks].items() if kedas[marks].get(key) == value}
        if lacking := unmarked - _KEDAS_OWN_MARKS:
            yield f"{marks} lack {lacking}"
        if extra := [key for key in ours[marks].keys() - kedas[marks].keys() if not key.startswith("trimtab.dev/")]:
            yield f"{marks} also have {extra}"
    compared = {"Ready", "Paused", "Fallback"} | ({"Active"} if situation.kind == "ScaledObject" else set())
    compared -= _OWN_CONDITIONS.get(situation.name, set())
    if compared.intersection(kedas.get("true", ())) != compared.intersection(ours.get("true", ())):
        yield f"the true conditions: KEDA {kedas['true']}, Trimtab {ours.get('true')}"
    # The first check of the MetricSource is one more.
    if situation.name in ("polling-300-asleep", "polling-default-asleep") and ours["queries"] > kedas["queries"] + 1:
        yield f"the source was asked {ours['queries']} times, and by KEDA {kedas['queries']}"


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, len(SITUATIONS), _AT_ONCE))
def test_served_objects_give_kedas_counts(first):
    faults = {}
    for name, ours in replay(_BY_LENGTH[first : first + _AT_ONCE]).items():
        found = list(faults_of(SITUATIONS[name], RECORDED[name], ours))
        if name in _COUNTS:
            is_as_listed = found and [count for _, count in ours["counts"]] == _COUNTS[name]
            found = [] if is_as_listed else [f"does not differ as listed: {ours['counts']}"]
        faults |= {name: found} if found else {}
    assert not faults, "\n".join(f"{name}: {found}" for name, found in faults.items())


def test_each_situation_is_recorded_as_it_now_is():
    assert len(SITUATIONS) >= 300
    assert [each.name for each in recording.outdated()] == []


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("up-window-bursts", [[0, 0]]),
        ("cooldown-1800", [[0, 0], [0, 8]]),
        ("cooldown-30", [[0, 0], [0, 8], [105, 1], [240, 0]]),
        ("wave", [[0, 0], [100, 4], [195, 1], [310, 0]]),
        ("wave", [[0, 0], [90, 4], [195, 1], [250, 0]]),
        ("job-sum", [[0, 0], [20, 4], [40, 10]]),
    ],
)
def test_the_comparison_notices_a_count_that_is_wrong_late_or_early(name, wrong):
    assert seconds_apart(SITUATIONS[name], RECORDED[name]["counts"], wrong)
