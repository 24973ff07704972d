import pkgutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import trimtab.cli
from trimtab.api.status import AutoscalerStatus
from trimtab.terminal import duration
from trimtab.tools.views.assessment import Assessment, Leadership
from trimtab.tools.views.costs import by_namespace, report_lines
from trimtab.tools.views.explanation import explanation_lines
from trimtab.tools.views.fleet import fleet_lines
from trimtab.tools.views.overrides import StoredOverride, override_lines

NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)


def at(seconds):
    return (NOW + timedelta(seconds=seconds)).isoformat()


def condition(kind, holds, reason, message="because"):
    return {"type": kind, "status": str(holds), "reason": reason, "message": message, "lastTransitionTime": at(-90)}


def step(stage, replicas=4, message="words", **fields):
    return {"stage": stage, "replicas": replicas, "message": message, **fields}


def assessed(*conditions, steps=(), decided=-3, generation=1, mode="Active", name="web", **fields):
    decision = {"time": at(decided), "summary": "the summary", "steps": list(steps) or [step("Bounds")]}
    status = {"observedGeneration": 1, "currentReplicas": 4, "desiredReplicas": 4, "conditions": conditions}
    return Assessment(
        {
            "metadata": {"name": name, "namespace": "shop", "generation": generation},
            "spec": {"scaleTargetRef": {"kind": "Deployment", "name": name}, "maxReplicas": 10, "mode": mode},
            "status": AutoscalerStatus.model_validate(status | {"decision": decision} | fields).to_json(),
        },
        NOW,
    )


def explained(assessment):
    return " ".join(" ".join(explanation_lines(assessment, 80)).split())


def shadow(*disagreements):
    counts = {"comparedSeconds": 3600, "agreedSeconds": 3599, "hpaChanges": 5, "agreedChanges": 4}
    return {"mode": "Shadow", "shadow": {"hpa": "old", "since": at(-3600), **counts, "disagreements": disagreements}}


ONGOING = {"since": at(-60), "hpaReplicas": 4, "trimtabReplicas": 9, "message": "the HPA stays at 4"}
ABSTAINING = {"state": "Abstaining", "reason": "TooLittleHistory", "message": "too little history"}
SHORT = {"pods": {"wanted": 12, "existing": 3, "ready": 0, "since": at(-200)}}
OVER_QUOTA = condition("ReplicasMissing", True, "QuotaExceeded", "wants 12")
FAILING = condition("Ready", False, "FailedGetExternalMetric", "queue failed")


@pytest.mark.parametrize(
    ("assessment", "state", "concern"),
    [
        (assessed(condition("Ready", True, "Autoscaling")), "OK", None),
        (assessed(currentReplicas=0, desiredReplicas=0), "Asleep", None),
        (assessed(observedGeneration=-1), "Unseen", "is Trimtab running"),
        (assessed(generation=3), "Behind", "generation 1 of the spec, which is now at 3"),
        (assessed(FAILING), "Failing", "not ready for 1m30s (FailedGetExternalMetric): queue failed"),
        (assessed(FAILING, condition("FallbackActive", True, "FallbackActivated")), "Fallback", "queue failed"),
        (assessed(condition("ScalingLimited", True, "TooManyReplicas")), "AtMax", "the summary"),
        (assessed(condition("ScalingLimited", True, "ScaleUpLimit")), "RateLimited", "the summary"),
        (assessed(condition("ScalingLimited", True, "TooFewReplicas")), "AtMin", None),
        (assessed(condition("AbleToScale", True, "ScaleDownStabilized")), "Waiting", None),
        (
            assessed(condition("Ready", True, "Paused"), condition("ScalingLimited", True, "TooManyReplicas")),
            "Paused",
            None,
        ),
        (assessed(condition("Ready", True, "ScalingDisabled")), "Disabled", "the summary"),
        (assessed(forecast=ABSTAINING | {"storageError": "forbidden"}), "OK", "is not saved: forbidden"),
        (assessed(forecast=ABSTAINING | {"backfillError": "HTTP 503"}), "OK", "past demand: HTTP 503"),
        (assessed(condition("Ready", False, "QuotaExceeded"), OVER_QUOTA, **SHORT), "Blocked", "wants 12, for 3m20s"),
        (assessed(condition("ReplicasMissing", True, "PodsStarting"), **SHORT), "Starting", "for 3m20s"),
        (assessed(condition("ReplicasMissing", True, "PodsCrashing"), **SHORT), "Degraded", "for 3m20s"),
        (assessed(condition("Ready", True, "Frozen")), "Frozen", None),
        (assessed(**shadow(ONGOING)), "Disagrees", "the HPA stays at 4"),
        (assessed(**shadow(ONGOING | {"until": at(-10)})), "OK", None),
    ],
)
def test_state_and_concern(assessment, state, concern):
    assert assessment.state == state
    assert concern in assessment.concerns[0] if concern else not assessment.concerns
    assert state in fleet_lines([assessment], 80, namespaces=False)[1].split()
    assert explained(assessment).startswith(f"shop/web: Deployment/web, {assessment.mode}, {state} ")


def test_the_fleet():
    fleet = [assessed(desiredReplicas=8), assessed(name="mailer", decided=-7200, **shadow())]
    assert fleet_lines(fleet, 70, namespaces=True) == [
        "NAMESPACE  NAME    MODE    REPLICAS  RANGE  STATE  AGREES",
        "shop       web     Active  4->8      1-10   OK     -",
        "shop       mailer  Shadow  4         1-10   OK     80%",
        "",
        "shop/mailer",
        "  - would not have made 1 of the HPA's changes (5 in all)",
    ]
    assert "Deployment/mailer" in fleet_lines(fleet, 120, namespaces=True)[2]


def test_problems_come_first_and_can_be_listed_alone():
    passing = [
        assessed(condition("ScalingLimited", True, "ScaleUpLimit"), name="rising"),
        assessed(condition("ScalingLimited", True, "PodsBusy"), name="busy"),
        assessed(condition("ReplicasMissing", True, "PodsStarting"), name="starting", **SHORT),
    ]
    fleet = [assessed(name="calm"), *passing, assessed(FAILING, name="blind")]
    lines = fleet_lines(fleet, 200, namespaces=False)
    assert [line.split()[0] for line in lines[1:6]] == ["blind", "calm", "rising", "busy", "starting"]
    assert lines[-1] == "1 of 5 needs attention. --problems leaves out the rest."
    lines = fleet_lines(fleet, 200, namespaces=False, only_problems=True)
    assert [line.split()[0] for line in lines if line] == ["NAME", "blind", "blind", "-", "1"]
    lines = fleet_lines(passing, 200, namespaces=False, only_problems=True, notices=["a freeze"])
    assert lines == ["a freeze", "", "No problems in 3 scalers."]


def test_a_freeze_that_the_user_may_not_list_is_taken_from_the_statuses():
    fleet = [assessed(name=name, steps=[step("Mode", message="frozen by ana", until=at(60))]) for name in "ab"]
    assert override_lines([], fleet) == ["frozen by ana"]
    listed = StoredOverride("shop", "x", {"action": "Freeze", "until": at(60), "author": "ana", "reason": "why"})
    assert override_lines([listed], fleet) == [str(listed)]


def test_an_explanation_has_the_pods_the_holds_and_the_changes():
    unready = {"why": "unready", "count": 5, "examples": ["a", "b"]}
    steps = [step("Metric", None, leftOut=[unready]), step("Stabilize", until=at(200)), step("Bounds", until=at(86400))]
    changes = [{"time": at(-n * 60), "fromReplicas": n, "toReplicas": 4, "message": "load"} for n in (9, 2)]
    text = explained(assessed(steps=steps, recentChanges=changes))
    assert "Metric - words left out 5 pods (unready): a, b and 3 more" in text
    assert "At 12:03:20Z (in 3m20s), the window lets go" in text
    assert "At 2027-03-02 12:00:00Z (in 1d), the schedule" in text
    assert text.endswith("Recent changes 2m ago 2 -> 4 load 9m ago 9 -> 4 load")


def test_an_explanation_has_the_disagreements():
    text = explained(assessed(desiredReplicas=9, **shadow(ONGOING | {"since": at(-900), "until": at(-600)}, ONGOING)))
    assert "4; would set 9, but Shadow never writes" in text
    assert "agreed for 99% of 1h Changes would have made 4 of its 5 - 1m ago, and still: HPA 4, Trimtab 9" in text
    assert "15m ago, for 5m: HPA 4" in text


def test_a_missed_deadline_is_pointed_out():
    assert "The status has not caught up" in explained(assessed(steps=[step("Stabilize", until=at(-3000))]))


def led(assessment, is_led, lease="system/trimtab"):
    return replace(assessment, leadership=Leadership(lease, is_led, NOW - timedelta(seconds=100)))


@pytest.mark.parametrize(("is_led", "marked"), [(True, False), (None, True)])
def test_an_old_status_is_marked_only_where_the_lease_cannot_be_read(is_led, marked):
    old = led(assessed(decided=-7200), is_led)
    assert ("That is old" in explained(old)) == marked
    assert ("2h*" in fleet_lines([old], 200, namespaces=False)[1]) == marked


def test_a_shard_without_a_leader_comes_first_and_promises_nothing():
    orphan = led(assessed(steps=[step("Stabilize", until=at(200))]), False, "system/trimtab-shard-a")
    lines = fleet_lines([orphan, led(assessed(name="mail"), True)], 300, namespaces=False, notices=["a freeze"])
    lead = "NO LEADER: Lease system/trimtab-shard-a was last renewed at 11:58:20Z (1m40s ago)."
    assert lines[0].startswith(lead) and lines[2] == "a freeze"
    assert [line.split()[-2:] for line in lines[5:7]] == [["NoLeader", "3s"], ["OK", "-"]]
    assert explained(orphan).startswith(lead)
    assert explained(orphan).endswith("When it will change Not until a controller leads again.")


def test_a_leader_that_is_stuck_is_no_leader():
    annotations = {"trimtab.dev/fault": "the decision loop is stuck"}
    spec = {"holderIdentity": "a", "renewTime": at(-1), "leaseDurationSeconds": 15}
    leadership = Leadership.of("system/trimtab", {"metadata": {"annotations": annotations}, "spec": spec}, NOW)
    lines = fleet_lines([replace(assessed(), leadership=leadership)], 300, namespaces=False)
    assert lines[0].startswith(
        "NO LEADER: Lease system/trimtab is held by a controller that is stuck (the decision loop"
    )
    assert "NoLeader" in lines[3].split()


@pytest.mark.parametrize(
    ("holder", "renewed", "is_led"), [("a", -3, True), ("a", -16, False), (None, -3, False), ("a", 600, False)]
)
def test_a_lease_is_led_while_it_is_held_and_fresh(holder, renewed, is_led):
    body = {"spec": {"holderIdentity": holder, "renewTime": at(renewed), "leaseDurationSeconds": 15}}
    assert Leadership.of("system/trimtab", body, NOW).is_led is is_led


def test_one_outage_is_one_paragraph():
    def blind(name, cause="MetricSource shop/main: connection refused"):
        failing = condition("Ready", False, "FailedGetRedisMetric", f"list {name} failed: {cause}")
        return assessed(failing, name=name, steps=[step("Metric", None, failure=cause)])

    lines = fleet_lines([*(blind(f"w{n}") for n in range(12)), blind("typo", "no such list")], 200, namespaces=False)
    assert lines[14:] == [
        "",
        "12 cannot read a metric, for up to 1m30s: w0, w1, w2, w3, w4, w5, w6, w7, w8, w9 and 2 more",
        "  - MetricSource shop/main: connection refused",
        "  - none of them scales down meanwhile",
        "",
        "typo",
        "  - not ready for 1m30s (FailedGetRedisMetric): list typo failed: no such list",
    ]


def test_failures_in_statuses_of_an_older_controller_are_listed_one_by_one():
    lines = fleet_lines([assessed(FAILING, name=name) for name in "ab"], 200, namespaces=False)
    assert lines.count("  - not ready for 1m30s (FailedGetExternalMetric): queue failed") == 2


def test_a_step_of_a_newer_controller_is_shown():
    assessment = assessed()
    assessment.steps.append(step("Budget", 3, "the quota allows 3", until=at(60), unheardOf=1))
    assert "Budget 3 the quota allows 3, until 12:01:00Z (in 1m)" in explained(assessment)


def test_text_from_the_cluster_is_shown_and_never_obeyed():
    text = "\x1b[2J\x9b\r\u202e[bold]\n" + "x" * 300
    assessment = assessed(condition("Ready", False, text, text), steps=[step("Metric", message=text)])
    for lines in (explanation_lines(assessment, 80), fleet_lines([assessment], 80, namespaces=True)):
        assert all(line.isprintable() and len(line) <= 80 for line in lines)
        assert r"\x1b[2J\x9b\r\u202e[bold]" in "".join(lines)


def test_durations():
    assert list(map(duration, (-5, 59.9, 60, 3661, 90000))) == ["0s", "59s", "1m", "1h1m", "1d1h"]


def test_the_command_line_loads_no_heavy_library():
    heavy = "{'kopf', 'kubernetes', 'aiohttp', 'pydantic', 'numpy', 'yaml', 'rich'}"
    modules = ", ".join(f"trimtab.cli.{each.name}" for each in pkgutil.iter_modules(trimtab.cli.__path__))
    code = f"import sys, {modules}; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_draining_pods_show_in_the_table_the_explanation_and_the_report():
    it = assessed(draining={"count": 4, "examples": ["web-a", "web-b", "web-c"], "until": at(600)})
    assert "4 +4 draining" in "\n".join(fleet_lines([it], 120, namespaces=False))
    assert "Draining web-a, web-b, web-c and 1 more; each ends with its work, and is killed by 12:10:00Z" in explained(
        it
    )
    assert "Pods that are draining count until they end: shop/web (4)" in report_lines(by_namespace([it]))
