"""The generated CRDs, and what the API server makes of specs under them."""

from pathlib import Path

import pytest
from pydantic import ValidationError

from tests.support.core import cpu, ingress, per_pod, queue, rules
from trimtab.api import crd
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.model import describe_errors
from trimtab.tools.sandbox.client import RequestError

CRDS = Path(__file__).parents[2] / "crds"
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
OFFICE = {"name": "office", "start": "0 8 * * 1-5", "end": "0 19 * * 1-5", "minReplicas": 3}
LAUNCH = {"name": "launch", "from": "2027-03-01T09:00:00Z", "until": "2027-03-02T00:00:00+01:00", "maxReplicas": 9}
PROMETHEUS = {"type": "Prometheus", "prometheus": {"sourceRef": {"name": "p"}, "query": "up"}}


def with_target(metric, **target):
    (block,) = metric.keys() - {"type"}
    return {"metrics": [metric | {block: metric[block] | {"target": target}}]}


def selecting(**selector):
    return {"metrics": [queue(metric={"name": "queue", "selector": selector})]}


ACCEPTED = [
    {"metrics": [], "behavior": {}},
    {"scaleTargetRef": {"kind": "ReplicationController", "name": "web"}},
    {
        "behavior": {
            "scaleUp": {"tolerance": 0.05},
            "scaleDown": {"tolerance": "0", "stabilizationWindowSeconds": 604800},
        }
    },
    {
        "metrics": [
            queue(0.5),
            queue("1.5Gi", "Value"),
            queue(7),
            ingress("1e3", "Value"),
            per_pod(".5"),
            cpu(500, "app"),
        ]
    },
    # The HPA goes by the field that is set, whatever the type says.
    with_target(cpu(1), type="Value", averageValue="100m"),
    with_target(queue(), type="Value", averageValue="5"),
    with_target(ingress(1, "Value"), type="Value", value="5", averageValue="5"),
    with_target(PROMETHEUS, type="Value", value="5"),
    selecting(matchLabels={"example.com/queue": ""}, matchExpressions=[{"key": "a", "operator": "Exists"}]),
    {"minReplicas": 0, "metrics": [cpu(50), queue(activationThreshold=0, fallback={"replicas": 2})]},
    {"minReplicas": 0, "schedules": [OFFICE | {"timeZone": "America/Port-au-Prince"}, LAUNCH]},
]
REFUSED = [
    ("maxReplicas", {"minReplicas": 11}),
    ("maxReplicas", {"maxReplicas": 2**31}),
    ("minReplicas", {"minReplicas": 0}),
    ("minReplicas", {"minReplicas": 0, "metrics": [cpu(50)], "schedules": [LAUNCH]}),
    ("syncPeriodSeconds", {"syncPeriodSeconds": 0}),
    ("mode", {"mode": "paused"}),
    ("apiVersion", {"scaleTargetRef": TARGET | {"apiVersion": "apps"}}),
    ("apiVersion", {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}),
    ("name", {"scaleTargetRef": TARGET | {"name": "Web"}}),
    ("kind", {"scaleTargetRef": TARGET | {"kind": ".."}}),
    ("external", {"metrics": [{"type": "External"}]}),
    ("pods", {"metrics": [queue() | per_pod(1) | {"type": "External"}]}),
    ("name", {"metrics": [queue(name="a/b")]}),
    ("target", with_target(cpu(1), type="Utilization")),
    ("target", with_target(cpu(1), type="Utilization", averageUtilization=5, averageValue="1")),
    ("target", with_target(per_pod(1), type="Value", value="1")),
    ("target", with_target(ingress(1, "Value"), type="AverageValue", value="1")),
    ("target", with_target(ingress(1, "Value"), type="Utilization", averageUtilization=5)),
    ("target", with_target(queue(), type="Value", value="1", averageValue="1")),
    ("target", with_target(PROMETHEUS, type="Value", averageValue="1")),
    *[("averageValue", {"metrics": [queue(bad)]}) for bad in (0, "0.0", -1, "-1", "1K", "", True, [1], {})],
    ("matchLabels", selecting(matchLabels={"a b": "c"})),
    ("matchLabels", selecting(matchLabels={"a": "b,c=d"})),
    ("values", selecting(matchExpressions=[{"key": "a", "operator": "In"}])),
    ("values", selecting(matchExpressions=[{"key": "a", "operator": "Exists", "values": ["b"]}])),
    ("tolerance", {"behavior": {"scaleUp": {"tolerance": -0.1}}}),
    ("policies", {"behavior": {"scaleUp": {"policies": []}}}),
    ("periodSeconds", {"behavior": {"scaleUp": rules(("Pods", 1, 1801))}}),
    ("stabilizationWindowSeconds", {"behavior": {"scaleUp": rules(window=604801)}}),
    ("start", {"schedules": [OFFICE | {"start": "8am"}]}),
    ("start", {"schedules": [OFFICE | LAUNCH]}),
    ("start", {"schedules": [{"name": "s", "start": "0 8 * * *", "minReplicas": 1}]}),
    ("end", {"schedules": [OFFICE | {"end": OFFICE["start"]}]}),
    ("until", {"schedules": [LAUNCH | {"until": LAUNCH["from"]}]}),
    ("from", {"schedules": [LAUNCH | {"from": "2027-03-01T09:00:00"}]}),
    ("timeZone", {"schedules": [LAUNCH | {"timeZone": "UTC"}]}),
    ("timeZone", {"schedules": [OFFICE | {"timeZone": "../../etc/passwd"}]}),
    ("minReplicas", {"schedules": [{key: value for key, value in OFFICE.items() if key != "minReplicas"}]}),
    ("maxReplicas", {"schedules": [OFFICE | {"maxReplicas": 2}]}),
]


def submit(api, fields):
    spec = {"scaleTargetRef": TARGET, "maxReplicas": 10} | fields
    body = {"apiVersion": "trimtab.dev/v1alpha1", "kind": "Autoscaler", "metadata": {"name": "web"}, "spec": spec}
    return api.request("POST", "/apis/trimtab.dev/v1alpha1/namespaces/default/autoscalers?dryRun=All", body)


def test_the_files_in_crds_are_the_generated_ones():
    assert {path.name: path.read_text() for path in CRDS.iterdir()} == crd.files(), "run `make generate`"


def test_every_field_has_a_description():
    def undescribed(schema, path):
        for name, child in (schema.get("properties") or schema.get("items", {}).get("properties", {})).items():
            if not child.get("description") and f"{path}.{name}" != ".metadata":
                yield f"{path}.{name}"
            yield from undescribed(child, f"{path}.{name}")

    for definition in crd.definitions():
        assert list(undescribed(definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "")) == []


@pytest.mark.parametrize("fields", ACCEPTED)
def test_the_api_server_and_the_models_accept(api, fields):
    stored = submit(api, fields)
    assert AutoscalerSpec.model_validate(stored["spec"]).max_replicas == 10


@pytest.mark.parametrize(("field", "fields"), REFUSED)
def test_the_api_server_and_the_models_refuse_and_name_the_field(api, field, fields):
    with pytest.raises(RequestError, match=rf"spec[^ ]*\.{field}") as refusal:
        submit(api, fields)
    assert refusal.value.status == 422
    with pytest.raises(ValidationError) as error:
        AutoscalerSpec.model_validate({"scaleTargetRef": TARGET, "maxReplicas": 10} | fields)
    assert field in describe_errors(error.value, "spec")
