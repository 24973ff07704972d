import json

import pytest

from tests.tools.convert.converting import SAMPLES, TARGET, Converted, hpa, scaled_object

SELECTOR = {"matchLabels": {"queue": "a"}}
SERVICE = {"apiVersion": "v1", "kind": "Service", "name": "front"}
# Each metric as autoscaling/v2beta1 spells it, and as autoscaling/v2 does.
METRICS = [
    (
        "Resource",
        {"name": "cpu", "targetAverageUtilization": 60},
        {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 60}},
    ),
    (
        "ContainerResource",
        {"name": "memory", "container": "app", "targetAverageValue": "1Gi"},
        {"name": "memory", "container": "app", "target": {"type": "AverageValue", "averageValue": "1Gi"}},
    ),
    (
        "Pods",
        {"metricName": "m", "selector": SELECTOR, "targetAverageValue": "500m"},
        {"metric": {"name": "m", "selector": SELECTOR}, "target": {"type": "AverageValue", "averageValue": "500m"}},
    ),
    (
        "Object",
        {"target": SERVICE, "metricName": "m", "targetValue": 7},
        {"describedObject": SERVICE, "metric": {"name": "m"}, "target": {"type": "Value", "value": 7}},
    ),
    (
        "Object",
        {"target": SERVICE, "metricName": "m", "targetValue": "0", "averageValue": "3"},
        {"describedObject": SERVICE, "metric": {"name": "m"}, "target": {"type": "AverageValue", "averageValue": "3"}},
    ),
    (
        "External",
        {"metricName": "m", "metricSelector": SELECTOR, "targetValue": "9"},
        {"metric": {"name": "m", "selector": SELECTOR}, "target": {"type": "Value", "value": "9"}},
    ),
    (
        "External",
        {"metricName": "m", "targetAverageValue": "9"},
        {"metric": {"name": "m"}, "target": {"type": "AverageValue", "averageValue": "9"}},
    ),
]


@pytest.mark.parametrize(("kind", "old", "new"), METRICS)
def test_each_version_gives_the_same_metric(kind, old, new):
    old, new = ([{"type": kind, kind[0].lower() + kind[1:]: block}] for block in (old, new))
    annotations = {"annotations": {"autoscaling.alpha.kubernetes.io/metrics": json.dumps(old)}}
    for given in (hpa("v1", annotations), hpa("v2beta1", metrics=old), hpa("v2beta2", metrics=new), hpa(metrics=new)):
        assert Converted(given).spec == {"scaleTargetRef": TARGET, "maxReplicas": 10, "metrics": new}


def test_v1_keeps_cpu_beside_what_its_annotations_hold():
    cart = Converted(args=[SAMPLES / "hpas.yaml"]).objects[0]
    assert [metric["resource"]["name"] for metric in cart["spec"]["metrics"]] == ["memory", "cpu"]
    policies = [{"type": "Pods", "value": 1, "periodSeconds": 30}]
    assert cart["spec"]["behavior"] == {
        "scaleDown": {"stabilizationWindowSeconds": 60, "selectPolicy": "Min", "policies": policies}
    }
    assert cart["metadata"]["annotations"] == {"example.com/owner": "Zoë"}


def test_a_broken_annotation_is_not_taken_for_no_metrics():
    broken = hpa("v1", {"annotations": {"autoscaling.alpha.kubernetes.io/metrics": "[{"}})
    assert "metrics: is not valid JSON" in Converted(broken).refusal


def test_a_dump_loses_its_noise_and_the_claims_of_deployment_tools():
    metadata = {
        "namespace": "shop",
        "uid": "1",
        "resourceVersion": "2",
        "creationTimestamp": None,
        "managedFields": [{"manager": "helm"}],
        "labels": {"team": "a", "argocd.argoproj.io/instance": "shop"},
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}", "note": "{{ kept }}"},
        "ownerReferences": [{"kind": "Gateway", "name": "edge"}],
    }
    result = Converted(hpa(metadata=metadata) | {"status": {"currentReplicas": 3}}, args=["-n", "other"])
    kept = {"name": "web", "namespace": "shop", "labels": {"team": "a"}, "annotations": {"note": "{{ kept }}"}}
    assert result.one()["metadata"] == kept
    assert "status" not in result.one()
    assert "dropped argocd.argoproj.io/instance" in result.stderr
    assert "Gateway edge owns this object" in result.stderr


def test_a_missing_behavior_gets_one_remark_for_all():
    result = Converted(hpa(), hpa(metadata={"name": "b"}), hpa(metadata={"name": "c"}, behavior={}))
    assert result.stderr.count("spec.behavior: not set") == 1
    assert "and likewise b\n" in result.stderr


def test_a_removed_api_group_is_replaced():
    result = Converted(hpa(scaleTargetRef=TARGET | {"apiVersion": "extensions/v1beta1"}))
    assert result.spec["scaleTargetRef"] == TARGET
    assert "set to apps/v1" in result.stderr


def test_metrics_that_exist_only_for_an_hpa_are_refused():
    annotated = hpa(metadata={"annotations": {"metric-config.pods.depth.json-path/port": "80"}})
    assert "kube-metrics-adapter" in Converted(annotated).refusal


@pytest.mark.parametrize(
    "mark",
    [{"ownerReferences": [{"kind": "ScaledObject", "name": "web"}]}, {"labels": {"scaledobject.keda.sh/name": "web"}}],
)
def test_kedas_own_hpa_is_never_converted(mark):
    made = hpa(metadata={"name": "keda-hpa-web", **mark})
    assert Converted(made, scaled_object()).one()["metadata"]["name"] == "web"
    assert "convert its ScaledObject, web" in Converted(made).refusal


def test_one_name_gives_one_autoscaler():
    assert Converted(hpa(), hpa("v2beta2")).spec["maxReplicas"] == 10
    clash = Converted(hpa(), scaled_object())
    assert (clash.status, [each["kind"] for each in clash.objects]) == (1, ["Autoscaler"])
    assert "HorizontalPodAutoscaler at stdin:1 has this name too" in clash.stderr


def test_a_shared_target_gets_a_remark():
    assert "has the same target" in Converted(hpa(), hpa(metadata={"name": "b"})).stderr


def test_the_rest_converts_and_the_status_tells():
    job = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledJob", "metadata": {"name": "batch"}}
    result = Converted(job, hpa(), {"apiVersion": "v1", "kind": "Service"})
    assert (result.status, len(result.objects)) == (1, 1)
    assert result.stderr.endswith("Converted 1, left out 1.\nPassed over: 1 Service.\n")
    assert "Found no" in Converted("").refusal


@pytest.mark.parametrize("args", [["-A"], ["--cluster", "x.yaml"], ["--service-account", "x"], ["-n", "A_"]])
def test_options_that_make_no_sense(args):
    assert Converted(args=args).status == 2


def test_a_note_about_many_objects_counts_them():
    result = Converted(*(hpa(metadata={"name": f"web-{index}"}) for index in range(1200)))
    assert "and likewise 1,199 others, such as web-1, web-2, web-3\n" in result.stderr
    assert len(result.stderr) < 1000


def test_annotations_are_printed_as_typed():
    assert "owner: Zoë 東京\n" in Converted(hpa(metadata={"annotations": {"owner": "Zoë 東京"}})).stdout


def test_a_datadog_metric_gets_a_note_on_keeping_it_active():
    block = {"metric": {"name": "datadogmetric@shop:hits"}, "target": {"type": "Value", "value": "5"}}
    result = Converted(hpa(metrics=[{"type": "External", "external": block}]))
    assert result.metric == block
    assert "external-metrics.datadoghq.com/always-active" in result.stderr


@pytest.mark.parametrize("given", [hpa(), scaled_object()])
def test_an_autoscaler_that_a_canary_names_gets_a_note(given):
    def canary(name):
        spec = {"autoscalerRef": {"kind": given["kind"], "name": name}}
        return {"apiVersion": "flagger.app/v1beta1", "kind": "Canary", "metadata": {"name": "c"}, "spec": spec}

    assert f"Flagger's Canary c names this {given['kind']}" in Converted(given, canary("web")).stderr
    assert "Flagger" not in Converted(given, canary("other")).stderr
