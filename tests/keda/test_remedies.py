"""Whatever a served object needs can be said on the object itself."""

import ast
import re

import pytest
import yaml

from tests.keda.playing import HELD, scaler_of, with_metadata
from tests.simulation.metrics import HOST
from tests.simulation.objects import scaled_job, scaled_object, trigger
from tests.support.builders import as_hpa, autoscaler, condition, deployment, external_metric, replicas
from tests.support.chart import ROOT
from trimtab.api.keda import REMEDIES
from trimtab.keda.validate import NearbyInputs, check_keda
from trimtab.manifests.draft import Options
from trimtab.manifests.manifest import Manifest
from trimtab.manifests.validation import Findings
from trimtab.tools.convert.conversion import convert

WEB = scaled_object("shop", "web", trigger("shop", "visits"), trigger("shop", "orders"))
WORK = scaled_job("shop", "work", trigger("shop", "items", 1))


def patched(body, text, **annotations):
    return with_metadata(body, annotations={"trimtab.dev/spec": text, **annotations})


def converted(body):
    result = convert([Manifest(body, "given.yaml")], Options())
    assert result.left_out == []
    return result.objects[-1]


def faults(body):
    manifest, findings = Manifest(body, "given.yaml"), Findings()
    check_keda(manifest, NearbyInputs([manifest]), findings, promql=True)
    return findings.faults


def test_the_example_in_the_guide_is_converted():
    [example] = re.findall(r"```yaml\n(metadata:.*?)```", (ROOT / "docs/guides/keda.md").read_text(), re.DOTALL)
    query = {"type": "prometheus", "metadata": {"serverAddress": HOST, "query": "up", "threshold": "1"}}
    given = scaled_object("shop", "web", trigger("shop", "visits"), query, minReplicaCount=1)
    plain, made = converted(given), converted(with_metadata(given, **yaml.safe_load(example)["metadata"]))
    plain["spec"]["metrics"][1]["prometheus"]["whenEmpty"] = "Zero"
    assert made == plain | {"spec": plain["spec"] | {"forecast": {}, "busyPods": {"maxWaitSeconds": 600}}}


def test_a_patch_removes_fields_and_adds_metrics_and_a_pause_wins():
    cpu = (
        '{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}}'
    )
    text = f'{{"whenSetToZero": null, "pinnedReplicas": 9, "metrics": [{{}}, {{}}, {cpu}]}}'
    spec = converted(patched(WEB, text, **{"autoscaling.keda.sh/paused-replicas": "2"}))["spec"]
    assert ("whenSetToZero" in spec, spec["pinnedReplicas"]) == (False, 2)
    assert [each["type"] for each in spec["metrics"]] == ["HTTP", "HTTP", "Resource"]


def test_a_scaled_jobs_patch_is_not_handed_down_to_its_jobs():
    made = converted(patched(WORK, "{strategy: null, workInHand: Excluded}"))
    assert (made["spec"]["workInHand"], "strategy" in made["spec"]) == ("Excluded", False)
    assert "trimtab.dev/spec" not in str(made)


@pytest.mark.parametrize(
    ("body", "text", "words"),
    [
        (WEB, "forcast: {}", "forcast: unknown field; did you mean forecast?"),
        (WEB, "maxReplicas: many", "maxReplicas: must be a whole number"),
        (WEB, "metrics: [{http: {whenEmpty: Nought}}]", "metrics[0].http.whenEmpty"),
        (WEB, "metrics: [{redis: {whenMissing: Zero}}]", "metrics[0]"),
        (WEB, "metrics: [null]", "metrics[0]"),
        (WEB, "metrics: {a: 1}", "metrics: must be a list"),
        (WEB, "mode: Active", "mode: follows who is in charge"),
        (WEB, "scaleTargetRef: {name: other}", "is the ScaledObject's own"),
        (WORK, "jobTemplate: {spec: {}}", "is the ScaledJob's jobTargetRef"),
        (WORK, "forecast: {}", "forecast: unknown field"),
        (WEB, "forecast: {", "not valid YAML"),
        (WEB, "forecast", "must be one mapping"),
        (WEB, "# nothing", "must be one mapping"),
        (WEB, "a: 1\n---\nb: 2", "must be one mapping"),
        (WEB, "a: " + "[" * 500, "nested over 100 levels"),
        (WEB, "#" * 20_000, "longer than 16,384 characters"),
        (WEB, "a: &a [1, 1]\nb: [*a, *a]", "alias"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else value["kind"],
)
def test_validate_names_a_fault_of_the_patch(body, text, words):
    found = "\n".join(faults(patched(body, text)))
    assert "trimtab.dev/spec" in found and words in found


def test_the_remedy_that_a_served_object_shows_can_be_applied_to_it(world):
    web = world.api.create(deployment("shop", replicas=3))
    query = {"type": "prometheus", "metadata": {"serverAddress": f"{HOST}/shop", "query": "absent", "threshold": "1"}}
    given = world.api.create(scaled_object("shop", "web", query, minReplicaCount=1))
    world.start_controller()
    world.run(30)
    assert "set whenEmpty: Zero (in the annotation trimtab.dev/spec)" in condition(world.api, given, "Ready")["message"]
    world.api.patch(given, patched({"metadata": {}}, "metrics: [{prometheus: {whenEmpty: Zero}}]"))
    world.run(330)
    assert (condition(world.api, given, "Ready")["status"], replicas(world.api, web)) == ("True", 1)

    world.api.patch(given, patched({"metadata": {}}, "forecast: {"))
    world.run(5)
    assert "its last good settings are still running" in condition(world.api, given, "Ready")["message"]
    assert scaler_of(world, given)["spec"]["metrics"][0]["prometheus"]["whenEmpty"] == "Zero"


def test_each_remedy_that_is_reworded_is_one_that_the_controller_gives():
    paths = [path for path in (ROOT / "controller").rglob("*.py") if path.name != "keda.py"]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    said = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    assert [advice for advice in REMEDIES if advice not in said] == []


@pytest.mark.parametrize(
    ("transfers", "name", "metadata", "is_taken"),
    [
        ("true", "web", {}, True),
        ("false", "web", {}, False),
        ("true", "other", {}, False),
        ("true", "web", HELD, False),
    ],
    ids=["as asked", "not asked", "another HPA is named", "beside KEDA"],
)
def test_an_hpa_is_taken_over_only_as_the_object_asks(world, transfers, name, metadata, is_taken):
    web = world.api.create(deployment("shop"))
    hpa = world.api.create(as_hpa(autoscaler(web, external_metric())))
    # It has the name that is asked for, and scales something else.
    world.api.create(as_hpa(autoscaler(deployment("shop", "other"), external_metric())))
    world.metrics.set("shop", "visits", 40)
    advanced = {"horizontalPodAutoscalerConfig": {"name": name}}
    given = scaled_object("shop", "web", trigger("shop", "visits"), advanced=advanced)
    world.api.create(
        with_metadata(given, annotations={"scaledobject.keda.sh/transfer-hpa-ownership": transfers}, **metadata)
    )
    world.start_controller()
    world.run(40)
    left = {each["metadata"]["name"] for each in world.api.list(hpa)}
    assert (left, replicas(world.api, web)) == (({"other"}, 4) if is_taken else ({"web", "other"}, 1))
