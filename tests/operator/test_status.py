"""What an Autoscaler tells the people who read it."""

import json
from pathlib import Path

import pytest
import yaml

from tests.support.builders import autoscaler, condition, deployment, external_metric, no_windows, replicas
from tests.support.reading import event_messages, scraped, wait_for_decisions, wait_for_reason
from tests.support.waiting import eventually
from trimtab.api.status import AutoscalerStatus

pytestmark = pytest.mark.xdist_group("operator")
STORED = Path(__file__).with_name("stored")


def test_a_change_shows_in_the_status_the_events_and_kubectl(cluster, api, namespace, metrics, controller):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 50)
    created = api.create(autoscaler(web, external_metric(), maxReplicas=4))
    assert created["status"] == {"observedGeneration": -1}
    status = eventually(lambda: api.get(created)["status"], lambda status: status["currentReplicas"] == 4)

    cause = "external metric queue at 50 (target 10 per pod) asks for 5; limited by maxReplicas 4"
    assert {each["type"]: (each["status"], each["reason"]) for each in status["conditions"]} == {
        "Ready": ("True", "Autoscaling"),
        "AbleToScale": ("True", "ReadyForNewScale"),
        "ScalingActive": ("True", "ValidMetricFound"),
        "ScalingLimited": ("True", "TooManyReplicas"),
    }
    assert status["currentMetrics"][0]["external"] == {
        "metric": {"name": "queue"},
        "current": {"averageValue": "12500m"},
    }
    assert [step["replicas"] for step in status["decision"]["steps"]] == [5, 5, 5, 5, 4]
    assert [(c["fromReplicas"], c["toReplicas"], c["message"]) for c in status["recentChanges"]] == [(1, 4, cause)]
    assert status["lastScaleTime"][:19] == status["recentChanges"][0]["time"][:19]
    eventually(lambda: event_messages(api, created, "SuccessfulRescale"), [f"New size: 4 (was 1); reason: {cause}"])
    row = cluster.kubectl("get", "tta", "-n", namespace, "--no-headers").stdout.split()
    assert row[:8] == ["web", "Deployment/web", "1", "4", "4", "4", "True", "Autoscaling"]


def test_a_steady_autoscaler_is_left_alone_and_a_new_value_is_shown(api, namespace, metrics, controller):
    metrics.set_external(namespace, "queue", 20)
    created = api.create(autoscaler(api.create(deployment(namespace, replicas=2)), external_metric()))
    wait_for_reason(api, created, "Ready", "Autoscaling")
    before = api.get(created)
    wait_for_decisions(controller)
    assert api.get(created) == before
    assert not {"finalizers", "annotations"} & before["metadata"].keys()

    metrics.set_external(namespace, "queue", 21)
    eventually(
        lambda: api.get(created)["status"]["currentMetrics"][0]["external"]["current"], {"averageValue": "10500m"}
    )
    since = [
        [each["lastTransitionTime"] for each in seen["status"]["conditions"]] for seen in (before, api.get(created))
    ]
    assert since[0] == since[1]


def test_at_zero_the_value_is_shown_whole(api, namespace, metrics, controller):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 3)
    metric = external_metric(activationThreshold="5")
    created = api.create(autoscaler(web, metric, minReplicas=0, behavior=no_windows()))
    status = eventually(lambda: api.get(created)["status"], lambda status: status["currentReplicas"] == 0)
    assert status["currentMetrics"][0]["external"]["current"] == {"value": "3"}
    assert condition(api, created, "ScaledToZero")["status"] == "True"
    metrics.set_external(namespace, "queue", 6)
    eventually(lambda: condition(api, created, "ScaledToZero"), {})


def test_series_come_and_go_with_their_autoscaler(api, namespace, metrics, controller):
    metrics.set_external(namespace, "queue", 50)
    created = api.create(autoscaler(api.create(deployment(namespace)), external_metric(), maxReplicas=4))

    def series(name, **labels):
        return scraped(controller, f"trimtab_autoscaler_{name}", namespace=namespace, autoscaler="web", **labels)

    eventually(lambda: series("current_replicas"), 4)
    assert (series("metric_value"), series("metric_target"), series("limited", reason="TooManyReplicas")) == (
        12.5,
        10,
        1,
    )
    api.delete(created)
    eventually(lambda: namespace not in controller.metrics_text())


def test_the_log_has_one_json_line_for_a_change(api, namespace, metrics, start_controller):
    controller = start_controller(env={"TRIMTAB_LOG_FORMAT": "json"})
    metrics.set_external(namespace, "queue", 30)
    created = api.create(autoscaler(api.create(deployment(namespace)), external_metric()))
    eventually(lambda: api.get(created)["status"]["currentReplicas"], 3)
    wait_for_decisions(controller)
    (line,) = (line for line in map(json.loads, controller.log.splitlines()) if "autoscaler" in line)
    assert (line["autoscaler"], line["reason"]) == (f"{namespace}/web", "SuccessfulRescale")


def test_what_an_earlier_release_stored_opens_whole(api, namespace, metrics, start_controller):
    """In each sample, a window or a policy holds the count against what the metric asks for."""
    samples = [sample for path in STORED.glob("*.yaml") for sample in yaml.safe_load_all(path.read_text())]
    targets = []
    for stored in samples:
        spec, status = stored["spec"], stored["status"]
        targets.append(api.create(deployment(namespace, spec["scaleTargetRef"]["name"], status["currentReplicas"])))
        stored["metadata"]["namespace"], status["history"]["targetUid"] = namespace, targets[-1]["metadata"]["uid"]
        created = api.patch(api.create(stored), {"status": status}, "status")
        assert (created["spec"], created["status"]) == (spec, status)
        assert AutoscalerStatus.model_validate(created["status"]).to_json() == status
        external = spec["metrics"][0]["external"]
        load = status["decision"]["steps"][0]["replicas"] * int(external["target"]["averageValue"])
        metrics.set_external(namespace, external["metric"]["name"], load)

    wait_for_decisions(start_controller(), 3 * len(samples))
    for stored, target in zip(samples, targets, strict=True):
        status = eventually(lambda: api.get(stored)["status"], lambda status: "digest" in status)  # noqa: B023
        assert replicas(api, target) == stored["status"]["currentReplicas"]
        assert event_messages(api, stored, "HistoryDiscarded") == []
        assert status.get("recentChanges") == stored["status"].get("recentChanges")
