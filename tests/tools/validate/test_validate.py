"""`trimtab validate`, beside the real API server."""

import json
import re
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from tests.api.test_crds import ACCEPTED, LAUNCH, OFFICE, REFUSED, TARGET
from tests.support.core import cpu, queue
from trimtab.api import API_VERSION, crd
from trimtab.cli.validate import validate
from trimtab.tools.sandbox.client import RequestError
from trimtab.tools.validate import json_schemas

ROOT = Path(__file__).parents[3]
ONE = {"type": "AverageValue", "averageValue": "1"}
OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "1", "controller": True}
JOB = {"spec": {"template": {"spec": {"containers": [{"name": "a", "image": "a", "args": ["${HOME}"]}]}}}}
FUTURE = {"name": "launch", "from": "2099-03-02T09:00:00Z", "until": "2099-03-03T00:00:00Z"}
KEY = {"name": "login", "key": "key"}


def resource(kind, spec, metadata=None, version=API_VERSION):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "web"} | (metadata or {}), "spec": spec}


def autoscaler(metadata=None, **fields):
    return resource("Autoscaler", {"scaleTargetRef": TARGET, "maxReplicas": 10} | fields, metadata)


def job_scaler(**fields):
    return resource("JobScaler", {"jobTemplate": JOB, "maxReplicas": 10} | fields)


def policy(**fields):
    return resource("AutoscalerPolicy", {"namespaceSelector": {}} | fields)


def override(**fields):
    spec = {"action": "Freeze", "until": FUTURE["until"], "reason": "a test", "author": "a"}
    return resource("ScalingOverride", spec | fields)


def prometheus_source(**fields):
    return resource("MetricSource", {"type": "Prometheus", "prometheus": {"url": "http://127.0.0.1:1"} | fields})


def kafka_source(mechanism):
    sasl = {"mechanism": mechanism, "username": KEY, "password": KEY}
    return resource("MetricSource", {"type": "Kafka", "kafka": {"bootstrapServers": ["127.0.0.1:1"], "sasl": sasl}})


def query(text):
    return {"type": "Prometheus", "prometheus": {"sourceRef": {"name": "p"}, "query": text, "target": ONE}}


def formula(expression):
    inputs = [queue() | {"name": "a"}, queue() | {"name": "b"}, cpu(50) | {"name": "cpu"}]
    return autoscaler(metrics=[*inputs, {"type": "Formula", "formula": {"expression": expression, "target": ONE}}])


def scaled_object(*triggers, **fields):
    spec = {"scaleTargetRef": {"name": "web"}, "triggers": list(triggers)} | fields
    return resource("ScaledObject", spec, version="keda.sh/v1alpha1")


def cron(**fields):
    settings = {"timezone": "UTC", "start": "0 8 * * *", "end": "0 9 * * *", "desiredReplicas": "2"}
    return {"type": "cron", "metadata": settings | fields}


def keda_query(**fields):
    settings = {"serverAddress": "http://127.0.0.1:1", "query": "sum(up)", "threshold": "5"}
    return {"type": "prometheus", "name": "up", "metadata": settings | fields}


def run(*args, text=None):
    return CliRunner().invoke(validate, list(map(str, args)) or ["-"], input=text, catch_exceptions=False)


def check(*bodies):
    return run(text=yaml.safe_dump_all(bodies, sort_keys=False))


def submit(api, body):
    path = api.path(API_VERSION, body["kind"], "default")
    return api.create(body, path, dryRun="All", fieldValidation="Strict")


SOUND = [
    *(autoscaler(**fields) for fields in ACCEPTED if "schedules" not in fields),
    autoscaler(minReplicas=None, behavior=None, schedules=[OFFICE, LAUNCH]),
    autoscaler({"namespace": "", "creationTimestamp": None, "annotations": {"Example.com/Note": "{{ any }}"}}),
    autoscaler({"name": None, "generateName": "web-", "ownerReferences": [OWNER], "finalizers": ["example.com/a"]}),
    autoscaler() | {"status": {"currentReplicas": 3}},
    autoscaler(metrics=[query('sum by (a) (rate(x{b=~"c.*"}[1m] offset 5m)) # why\n or vector(0)')]),
    formula("ceil(a / (a - b)) + b.orValue(0)"),
    job_scaler(metrics=[query("sum(up)")], workInHand="Included"),
    prometheus_source(),
    kafka_source("PLAIN"),
    policy(maxReplicas=3, schedules=[OFFICE]),
    override(),
]
REFUSED_BY_BOTH = [
    *((field, autoscaler(**fields)) for field, fields in REFUSED),
    *(("name", autoscaler({"name": name})) for name in ("Web", "a_b", "a" * 254, 7, None, "")),
    *(("labels", autoscaler({"labels": bad})) for bad in ({"a": 1}, {"a": True}, {"a b": "c"}, {"a": "b c"}, ["a"])),
    ("labels", autoscaler({"labels": {"a": "b" * 64}})),
    ("labels", autoscaler({"labels": {"a" * 254 + "/b": "c"}})),
    *(("annotations", autoscaler({"annotations": bad})) for bad in ({"a": 1}, {"a/b/c": ""}, {"a": "b" * 2**18})),
    *(("finalizers", autoscaler({"finalizers": bad})) for bad in ("a", ["a b"], ["orphan", "foregroundDeletion"])),
    ("ownerReferences", autoscaler({"ownerReferences": [OWNER | {"uid": ""}]})),
    ("ownerReferences", autoscaler({"ownerReferences": [OWNER, OWNER | {"uid": "2"}]})),
    ("namespace", autoscaler({"namespace": 7})),
    ("lables", autoscaler({"lables": {}})),
    ("clusterName", autoscaler({"clusterName": "a"})),
    ("generation", autoscaler({"generation": "1"})),
    ("creationTimestamp", autoscaler({"creationTimestamp": "today"})),
    *(("maxReplicas", autoscaler(maxReplicas=bad)) for bad in ("10", 1.5, True, None, [10])),
    ("min_replicas", autoscaler(min_replicas=1)),
    ("minReplica", autoscaler(minReplica=None)),
    ("mode", autoscaler(mode=False)),
    ("metrics", autoscaler(metrics=queue())),
    ("metrics", autoscaler(metrics=[None])),
    ("averageValue", autoscaler(metrics=[queue("5\n")])),
    ("schedules[1].name", autoscaler(schedules=[OFFICE, OFFICE])),
    *(
        ("from", autoscaler(schedules=[LAUNCH | {"from": bad}]))
        for bad in ("2027-03-01 09:00:00Z", "2027-03-01T09:00Z", "2027-03-01T09:00:00+0100", "2027-03-01", "1", 1)
    ),
    ("spec", autoscaler() | {"spec": None}),
    ("spec", autoscaler() | {"spec": []}),
    ("metrics", autoscaler() | {"metrics": []}),
    ("replicas", autoscaler() | {"status": {"replicas": 1}}),
    ("apiVersion", autoscaler() | {"apiVersion": "trimtab.dev/v1"}),
    ("apiVersion", autoscaler() | {"apiVersion": "autoscaling/v2"}),
    ("apiVersion", autoscaler() | {"apiVersion": "trimtab.io/v1alpha1"}),
    ("metrics", job_scaler(metrics=[cpu(50)])),
    ("jobTemplate", job_scaler(jobTemplate={"spec": "a"})),
    ("url", prometheus_source(url="127.0.0.1:1")),
    ("batchQueries", prometheus_source(batchQueries="false")),
    ("headers[1].name", prometheus_source(headers=[{"name": "A", "value": "b"}] * 2)),
    ("mechanism", kafka_source("scram_sha512")),
    ("namespaceSelector", policy(namespaceSelector=None)),
    ("schedules[1].name", policy(schedules=[OFFICE, OFFICE])),
    ("replicas", override(action="Pin", name="web")),
    ("until", override(until="2099-03-03 00:00:00Z")),
]
UNSEEN_BY_THE_API_SERVER = [
    ("start: '0 25 * * *' is not a cron", autoscaler(schedules=[OFFICE | {"start": "0 25 * * *"}])),
    ("end: '0 0 30 2 *'", autoscaler(schedules=[OFFICE | {"end": "0 0 30 2 *"}])),
    ("timeZone: 'Europe/Berln'", autoscaler(schedules=[OFFICE | {"timeZone": "Europe/Berln"}])),
    ("timeZone: 'Europe'", job_scaler(schedules=[OFFICE | {"timeZone": "Europe"}])),
    ("forecast.timeZone: 'Mars'", autoscaler(forecast={"timeZone": "Mars"})),
    ("11 is above spec.maxReplicas, 10", autoscaler(schedules=[OFFICE | {"minReplicas": 11}])),
    ("0 is below spec.minReplicas, 1", autoscaler(schedules=[FUTURE | {"maxReplicas": 0}])),
    *(
        ("query: the query does not parse", autoscaler(metrics=[query(bad)]))
        for bad in ("sum(up", "rate(up)", "summ(up)", 'up{a=~"("}', "rate(up[$__interval])")
    ),
    ("timeZone: 'Mars'", policy(schedules=[OFFICE | {"timeZone": "Mars"}])),
    ("3 is above spec.maxReplicas, 2", policy(maxReplicas=2, schedules=[OFFICE])),
    ("gives a range", autoscaler(metrics=[query("(up[5m])")])),
    ("levels of brackets", autoscaler(metrics=[query("(" * 5000 + "1" + ")" * 5000)])),
    ("expression: the expression does not parse", formula("a +")),
    ("no metric has the name c", formula("a + c")),
    ("cpu is per pod", formula("a + cpu")),
    ("true or false", formula("a > b")),
    ("workInHand: is required", job_scaler(metrics=[query("sum(up)")])),
    ("unrendered", autoscaler(metrics=[query('up{a="${TEAM}"}')])),
]


def test_it_accepts_what_the_api_server_accepts(api):
    for body in SOUND:
        submit(api, body)
        assert (result := check(body)).exit_code == 0, result.output


def test_it_refuses_what_the_api_server_refuses_and_names_the_place(api):
    missed = []
    for field, body in REFUSED_BY_BOTH:
        with pytest.raises(RequestError) as refusal:
            submit(api, body)
            pytest.fail(f"the API server accepts {body}")
        assert refusal.value.status in (400, 422), refusal.value
        result = check(body)
        if result.exit_code != 1 or not re.search(rf"^stdin:\d+: .*{re.escape(field)}", result.stdout, re.MULTILINE):
            missed.append((field, str(refusal.value), result.output))
    assert missed == []


def test_it_refuses_what_the_api_server_cannot_see(api):
    for words, body in UNSEEN_BY_THE_API_SERVER:
        submit(api, body)
        result = check(body)
        assert (result.exit_code, words in result.stdout) == (1, True), (words, result.output)


@pytest.mark.parametrize("kind", [each["spec"]["names"]["kind"] for each in crd.definitions()])
def test_it_knows_every_resource(kind):
    assert "spec.bogus: unknown field" in check(resource(kind, {"bogus": 1})).stdout
    assert f"did you mean {kind}?" in check(resource(kind[:-1], {})).stdout


def test_it_gives_the_file_and_line_of_every_fault(tmp_path):
    example = (ROOT / "deploy/examples/office-hours.yaml").read_text()
    text = f"{example}---\na: [\n---\n{example.replace('Berlin', 'Berln').replace('name: web', 'name: Web', 1)}"
    (path := tmp_path / "a.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    lines = text.splitlines()
    result = run(tmp_path)
    _, name, zone = result.stdout.splitlines()
    assert name.startswith(f"{path}:{lines.index('  name: Web') + 1}: Autoscaler Web: metadata.name: must be lower")
    assert zone.startswith(f"{path}:{lines.index('    timeZone: Europe/Berln') + 1}: ")
    assert (result.exit_code, result.stderr) == (1, "Checked 2 objects: 3 faults.\n")


def test_a_line_break_in_a_name_is_one_fault():
    assert len(check(autoscaler({"name": "a\nb"})).stdout.splitlines()) == 1


def test_schedules_that_cross_are_a_warning_only_if_they_overlap():
    night = {"name": "night", "start": "0 19 * * *", "end": "0 8 * * *", "maxReplicas": 2}
    assert check(autoscaler(schedules=[OFFICE, night])).stdout == ""
    result = check(autoscaler(schedules=[FUTURE | {"minReplicas": 5}, night]))
    assert (result.exit_code, "both are open at 2099-03-02 19:00 UTC" in result.stdout) == (0, True)


def test_another_dialect_of_promql_can_be_skipped():
    assert run("--skip-promql", "-", text=json.dumps(autoscaler(metrics=[query("rate(up)")]))).exit_code == 0


def test_empty_input_fails_and_other_kinds_pass(tmp_path):
    assert run(text="").exit_code == run(tmp_path / "absent.yaml").exit_code == 1
    assert check(resource("Autoscaler", {}, version="compute.example.com/v1")).exit_code == 0


def test_the_examples_pass():
    assert run(ROOT / "deploy/examples").stdout == ""


@pytest.mark.parametrize(
    ("words", "body"),
    [
        ("metadata.start", scaled_object(cron(start="0 25 * * *"))),
        ("metadata.timezone", scaled_object(cron(timezone="Mars"))),
        ("desiredReplicas: must be text", scaled_object(cron(desiredReplicas=2))),
        ("metadata.threshold", scaled_object(keda_query(threshold="many"))),
        ("does not parse", scaled_object(keda_query(query="sum(") | {"authenticationRef": {"name": "elsewhere"}})),
        ("did you mean prometheus", scaled_object(keda_query() | {"type": "promethues"})),
        ("maxReplicaCount", scaled_object(cron(), minReplicaCount=5, maxReplicaCount=2)),
        ("did you mean minReplicaCount", scaled_object(cron(), minReplicasCount=5)),
        ("formula", scaled_object(keda_query(), advanced={"scalingModifiers": {"formula": "up +", "target": "1"}})),
        ("labels", scaled_object(cron()) | {"metadata": {"name": "web", "labels": {"a": 1}}}),
        ("jobTargetRef: is required", resource("ScaledJob", {"triggers": [cron()]}, version="keda.sh/v1alpha1")),
        ("secretTargetRef", resource("TriggerAuthentication", {"secretTargetRef": [KEY]}, version="keda.sh/v1alpha1")),
    ],
)
def test_it_refuses_kedas_objects_that_cannot_work(words, body):
    result = check(body)
    assert (result.exit_code, words in result.stdout) == (1, True), result.output


def test_kedas_objects_that_may_be_sound_pass():
    job = resource("ScaledJob", {"jobTargetRef": JOB["spec"], "triggers": [cron()]}, version="keda.sh/v1alpha1")
    assert check(scaled_object(cron(), keda_query()), job).output == "Checked 2 objects: no faults.\n"
    for trigger in ({"type": "solr"}, keda_query(authModes="bearer") | {"authenticationRef": {"name": "a"}}):
        result = check(scaled_object(trigger))
        assert (result.exit_code, "(warning)" in result.stdout) == (0, True), result.output


def test_each_environments_folder_has_its_own_login(tmp_path):
    for name in ("staging", "production"):
        (folder := tmp_path / name).mkdir()
        token = {"secretTargetRef": [{"parameter": "bearerToken", "name": name, "key": "token"}]}
        trigger = keda_query(authModes="bearer") | {"authenticationRef": {"name": "web"}}
        (folder / "a.json").write_text(json.dumps(scaled_object(trigger)))
        (folder / "b.json").write_text(json.dumps(resource("TriggerAuthentication", token, version="keda.sh/v1alpha1")))
    assert run(tmp_path).output == "Checked 4 objects: no faults.\n"


def test_the_json_schemas_are_the_generated_ones():
    folder = ROOT / "schemas"
    written = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.json")}
    assert written == json_schemas.files(), "run `make generate`"
    for text in written.values():
        assert set(re.findall('"#/definitions/([^"]+)"', text)) == set(json.loads(text)["definitions"])
