"""Every file in deploy/examples, applied and seen to work. Only addresses, namespaces and long waits are changed."""

import re
import ssl
import textwrap
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import trustme
import urllib3
import yaml
from prometheus_client import Counter, Gauge

from tests.servers.prometheus import Exporter, PrometheusServer
from tests.sources.mock_prometheus import MockPrometheus, vector
from tests.sources.objects import ready_says, secret
from tests.support.builders import condition, create_pod, pod, replicas
from tests.support.clusters import fresh_namespace
from tests.support.waiting import consistently, eventually
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

pytestmark = pytest.mark.xdist_group("examples")
ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "deploy/examples"


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with Exporter() as exporter, PrometheusServer(tmp_path_factory.mktemp("examples"), exporter) as server:
        started, registry = time.monotonic(), exporter.registry
        requests = Gauge("http_requests_total", "Requests served", ["app"], registry=registry)
        requests.labels("web").set_function(lambda: 50_000 * (time.monotonic() - started))
        server.jobs = Gauge("jobs_pending", "Jobs that wait", ["queue"], registry=registry).labels("web")
        server.ingress = Counter("ingress_requests", "Requests at the ingress", ["host"], registry=registry)
        yield server


@pytest.fixture
def apply(api, namespace, controller):
    def apply(file, into=namespace, url=None):
        body = yaml.safe_load((EXAMPLES / file).read_text())
        body["metadata"]["namespace"] = into
        if url:
            body["spec"]["prometheus"]["url"] = url
        return api.apply(body, fieldValidation="Strict")

    return apply


@pytest.fixture
def web(apply):
    return apply("web.yaml")


def change_metric(api, scaler, **fields):
    (metric,) = scaler["spec"]["metrics"]
    api.patch(scaler, {"spec": {"metrics": [metric | {"prometheus": metric["prometheus"] | fields}]}})


def test_cpu_and_its_shadow(api, namespace, metrics, workloads, apply, web):
    api.patch(web, {"spec": {"replicas": 2}}, "scale")
    metrics.set_cpu_load(namespace, "web", 0.28)
    scaler = apply("shadow.yaml")
    eventually(lambda: api.get(scaler)["status"]["desiredReplicas"], 4)
    consistently(lambda: replicas(api, web), 2, seconds=1)
    apply("cpu.yaml")
    eventually(lambda: replicas(api, web), 4)


def test_prometheus(api, apply, web, prometheus):
    source = apply("prometheus-source.yaml", url=prometheus.url)
    apply("prometheus.yaml")
    eventually(lambda: replicas(api, web) > 2)
    eventually(lambda: condition(api, source, "Ready")["status"], "True")


def test_a_shared_source_with_a_login(api, cluster, apply, web):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(LOOPBACK).configure_cert(context)
    with MockPrometheus(context) as server, fresh_namespace(cluster) as home:
        server.default = vector(400)
        api.create(secret(home, "mimir", **{"token": "hunter2\n", "ca.crt": authority.cert_pem.bytes().decode()}))
        apply("shared-source.yaml", home, f"{server.url}/prometheus")
        scaler = apply("prometheus-shared.yaml")
        change_metric(api, scaler, sourceRef={"name": "mimir", "namespace": home})
        eventually(lambda: replicas(api, web), 4)
    sent = {(each.path, each.headers["Authorization"], each.headers["X-Scope-OrgID"]) for each in server.requests}
    assert sent == {("/prometheus/api/v1/query", "Bearer hunter2", "production")}


def test_scale_to_zero(api, apply, web, prometheus):
    prometheus.jobs.set(2)
    apply("prometheus-source.yaml", url=prometheus.url)
    scaler = apply("scale-to-zero.yaml")
    eventually(lambda: condition(api, scaler, "AbleToScale")["reason"], "ScaleDownStabilized")
    assert replicas(api, web) == 1
    api.patch(scaler, {"spec": {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 1}}}})
    eventually(lambda: replicas(api, web), 0)
    prometheus.jobs.set(25)
    eventually(lambda: replicas(api, web), 3)


def test_a_preview_wakes_on_its_first_request_which_rate_misses(api, apply, web, prometheus):
    def answer(query):
        reply = urllib3.request("GET", f"{prometheus.url}/api/v1/query", fields={"query": query}).json()
        return [float(series["value"][1]) for series in reply["data"]["result"]]

    api.patch(web, {"spec": {"replicas": 0}}, "scale")
    eventually(lambda: answer("up"), [1])
    apply("prometheus-source.yaml", url=prometheus.url)
    scaler = apply("preview.yaml")
    eventually(lambda: condition(api, scaler, "ScalingActive")["status"], "True")
    assert replicas(api, web) == 0

    requests = prometheus.ingress.labels("pr-123.example.com")
    requests.inc()
    eventually(lambda: replicas(api, web), 1)
    eventually(lambda: answer("sum(rate(ingress_requests_total[5m]))"), [0])

    # With short waits: it sleeps again, and one more request on the old counter wakes it too.
    change_metric(api, scaler, query=scaler["spec"]["metrics"][0]["prometheus"]["query"].replace("5m", "10s"))
    api.patch(scaler, {"spec": {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 1}}}})
    eventually(lambda: replicas(api, web), 0)
    api.patch(scaler, {"spec": {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 1800}}}})
    requests.inc()
    eventually(lambda: replicas(api, web), 1)


def test_a_model_server_follows_running_and_waiting_requests(api, namespace, apply, web):
    with Exporter() as server:
        running, waiting = (
            Gauge(f"vllm:num_requests_{state}", state, registry=server.registry) for state in ("running", "waiting")
        )
        running.set(48)
        scaler = apply("model-server.yaml")
        port = int(server.address.rpartition(":")[2])
        metrics = scaler["spec"]["metrics"]
        for gauge in metrics[:2]:
            gauge["podScrape"]["port"] = port
        api.patch(scaler, {"spec": {"metrics": metrics}})
        body = pod(namespace, "web-0")
        body["status"]["podIP"] = LOOPBACK
        create_pod(api, body)
        eventually(lambda: replicas(api, web), 3)
        waiting.set(25)
        eventually(lambda: replicas(api, web), 5)


def test_fallback(api, apply, web):
    api.patch(web, {"spec": {"replicas": 3}}, "scale")
    apply("prometheus-source.yaml", url=f"http://{LOOPBACK}:{free_port()}")
    scaler = apply("fallback.yaml")
    ready_says(api, scaler, "the connection was refused")
    assert replicas(api, web) == 3
    change_metric(api, scaler, fallback={"failureDurationSeconds": 1, "replicas": 6})
    eventually(lambda: replicas(api, web), 6)


def test_a_forecast_with_no_past_leaves_the_count_to_the_metric(api, apply, web, prometheus):
    apply("prometheus-source.yaml", url=prometheus.url)
    scaler = apply("forecast.yaml")
    eventually(lambda: replicas(api, web) > 2)
    eventually(lambda: api.get(scaler)["status"]["forecast"]["state"], "Abstaining")


def test_office_hours(api, apply, web):
    def expected():
        now = datetime.now(ZoneInfo("Europe/Berlin"))
        return 5 if now.weekday() < 5 and 8 <= now.hour < 19 else 2

    before = expected()
    scaler = apply("office-hours.yaml")
    eventually(lambda: replicas(api, web) in (before, expected()))
    eventually(lambda: condition(api, scaler, "ScalingActive")["reason"], "SchedulesOnly")


def test_launch_day(api, apply, web):
    scaler, now = apply("launch-day.yaml"), datetime.now(UTC)
    today = {"from": (now - timedelta(hours=1)).isoformat(), "until": (now + timedelta(hours=1)).isoformat()}
    api.patch(scaler, {"spec": {"schedules": [scaler["spec"]["schedules"][0] | today]}})
    eventually(lambda: replicas(api, web), 25)


def test_paused_then_pinned(api, apply, web):
    scaler = apply("paused.yaml")
    eventually(lambda: condition(api, scaler, "Ready")["reason"], "Paused")
    assert replicas(api, web) == 1
    apply("pinned.yaml")
    eventually(lambda: replicas(api, web), 4)


def test_every_example_is_applied_by_a_test_and_has_a_recipe():
    names = {path.name for path in EXAMPLES.glob("*.yaml")}
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    assert names <= set(re.findall(r'(?:apply\(|Example\(\s*api, namespace, |EXAMPLES / )"([^"]+)"', tests))
    assert names == set(
        re.findall(r"\.\./deploy/examples/([^)]+\.yaml)", (ROOT / "docs/guides/recipes.md").read_text())
    )


def test_the_recipes_yaml_is_taken_from_the_examples():
    examples = "".join(path.read_text() for path in EXAMPLES.glob("*.yaml"))
    snippets = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/guides/recipes.md").read_text(), re.DOTALL)
    assert snippets
    assert [snippet for snippet in snippets if textwrap.indent(snippet, "  ") not in examples] == []
