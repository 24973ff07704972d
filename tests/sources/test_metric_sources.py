"""MetricSources on the running controller: who may ask, with which Secrets, and what comes of bad answers."""

import asyncio
import json

import pytest

from tests.sources.mock_prometheus import CHECK_QUERY, HANG, Answer, MockPrometheus, result, vector
from tests.sources.objects import events, key, metric_source, prometheus_metric, ready_says, scaled, secret
from tests.sources.queues.support import server_context
from tests.support.builders import condition, replicas
from tests.support.clusters import fresh_namespace
from tests.support.waiting import consistently, eventually
from trimtab.api.metrics import MetricSpec
from trimtab.sources.metric_sources.registry import MetricSources
from trimtab.sources.replies import ReadError

pytestmark = pytest.mark.xdist_group("metric-sources")


@pytest.fixture
def server():
    with MockPrometheus() as server:
        yield server


@pytest.fixture
def tenant(cluster):
    with fresh_namespace(cluster) as name:
        yield name


def test_no_data_is_not_zero(api, namespace, controller, server):
    bad = {
        "empty": (vector(), "the result is empty"),
        "nan": (vector("NaN"), "NaN"),
        "error": (Answer({"messages": 0}, 500), "HTTP 500"),
    }
    server.answers = {name: answer for name, (answer, _) in bad.items()}
    api.create(metric_source(namespace, server.url))
    bounds = {"start": 40, "minReplicas": 2, "maxReplicas": 50}
    held = {name: scaled(api, namespace, name, prometheus_metric(name), **bounds) for name in bad}
    opted_in, _ = scaled(api, namespace, "opted-in", prometheus_metric("empty", whenEmpty="Zero"), **bounds)

    eventually(lambda: replicas(api, opted_in), 2)
    for name, (_, scaler) in held.items():
        ready_says(api, scaler, bad[name][1])
        active = condition(api, scaler, "ScalingActive")
        assert (active["status"], active["reason"]) == ("False", "FailedGetPrometheusMetric")
    consistently(lambda: [replicas(api, target) for target, _ in held.values()], [40, 40, 40], seconds=2)


def test_a_source_that_skips_verification_says_so_for_as_long_as_it_does(api, namespace, controller):
    with MockPrometheus(server_context()) as server:
        source = api.create(metric_source(namespace, server.url, tls={"insecureSkipVerify": True}))
        eventually(lambda: condition(api, source, "Ready")["reason"], "Reachable")
        assert condition(api, source, "Insecure")["reason"] == "CertificateNotVerified"
        api.patch(source, {"spec": {"prometheus": {"tls": None}}})
        eventually(lambda: condition(api, source, "Ready")["reason"], "Unreachable")
        assert [each["type"] for each in api.get(source)["status"]["conditions"]] == ["Ready"]


def test_a_namespace_that_is_not_allowed_causes_no_request(api, namespace, tenant, controller, server):
    server.default = vector(30)
    source = api.create(metric_source(namespace, server.url, allowed=["someone-else"]))
    target, refused = scaled(api, tenant, "refused", prometheus_metric("theirs", home=namespace))
    _, guessing = scaled(api, tenant, "guessing", prometheus_metric("theirs", "absent", home=namespace))
    owner, _ = scaled(api, namespace, "owner", prometheus_metric("ours"))

    eventually(lambda: replicas(api, owner), 3)
    message = ready_says(api, refused, f"does not exist, or its allowedNamespaces lacks {tenant}")["message"]
    assert ready_says(api, guessing, "does not exist")["message"] == message.replace("/prometheus", "/absent")
    consistently(lambda: server.asked("theirs"), [], seconds=2)

    api.patch(source, {"spec": {"allowedNamespaces": [tenant]}})
    eventually(lambda: replicas(api, target), 3)
    api.patch(source, {"spec": {"allowedNamespaces": None}})
    ready_says(api, refused, "does not exist")
    consistently(lambda: len(server.asked("theirs")), len(server.asked("theirs")), seconds=2)


def test_credentials_and_replies_go_nowhere_else(api, namespace, controller, server):
    def echo(request):
        return f"confidential {request.headers['Authorization']}"

    with MockPrometheus() as elsewhere:
        server.answers = {
            "redirect": Answer(b"", 307, [("Location", f"{elsewhere.url}/confidential")]),
            "warning": lambda request: vector(1, warnings=[echo(request)]),
            "garbage": lambda request: echo(request).encode() + b"\r\n\r\n",
        }
        server.default = lambda request: Answer({"status": "error", "errorType": echo(request)}, 500)
        api.create(secret(namespace, "login", token="hunter2"))
        source = api.create(metric_source(namespace, server.url, bearerToken=key("login", "token")))
        causes = {"redirect": "not followed", "warning": "partial", "garbage": "not HTTP", "error": "HTTP 500"}
        scalers = {name: scaled(api, namespace, name, prometheus_metric(name))[1] for name in causes}
        for name, cause in causes.items():
            ready_says(api, scalers[name], cause)
        ready_says(api, source, "HTTP 500")
        eventually(lambda: {event["involvedObject"]["name"] for event in events(api, namespace)}, set(causes))
        assert not elsewhere.requests

    assert server.asked("error")[0].headers["Authorization"] == "Bearer hunter2"
    public = json.dumps([api.list(scalers["error"]), api.get(source), events(api, namespace)])
    public += controller.log + controller.metrics_text()
    assert "hunter2" not in public
    assert "confidential" not in public


def test_only_labelled_secrets_of_the_sources_namespace_are_sent(api, namespace, tenant, controller, server):
    api.create(secret(namespace, "unlabelled", label=None, token="hunter2"))
    api.create(secret(namespace, "declined", label="false", token="hunter2"))
    api.create(secret(namespace, "keyless", other="hunter2"))
    # Beside the Autoscaler, not beside the source.
    api.create(secret(tenant, "foreign", token="hunter2"))
    causes = dict.fromkeys(("unlabelled", "declined", "foreign"), "does not exist, or lacks the label")
    for name, cause in (causes | {"keyless": "key token of Secret keyless is missing"}).items():
        source = api.create(metric_source(namespace, server.url, name, allowed=["*"], bearerToken=key(name, "token")))
        _, scaler = scaled(api, tenant, name, prometheus_metric("q", name, home=namespace))
        assert ready_says(api, source, cause)["reason"] == "InvalidSecret"
        ready_says(api, scaler, cause)
    assert not server.requests

    api.create(metric_source(namespace, server.url, "anonymous"))
    request = eventually(lambda: server.requests[0])
    assert {name.lower() for name in request.headers} == {"host", "user-agent", "accept", "accept-encoding"}


def test_a_rotated_secret_is_picked_up_and_a_withdrawn_one_is_dropped(api, namespace, controller, server):
    def last_token(name):
        return server.asked(name)[-1].headers["Authorization"].removeprefix("Bearer ")

    # This server refuses the old token. For the other two nothing fails, so only the regular look can notice.
    accepted = {"Bearer old": vector(20)}
    server.answers["revoked"] = lambda request: accepted.get(request.headers["Authorization"], Answer(b"", 401))
    logins, workloads = {}, {}
    for name in ("revoked", "rotated", "withdrawn"):
        logins[name] = api.create(secret(namespace, name, token="old"))
        api.create(metric_source(namespace, server.url, name, bearerToken=key(name, "token")))
        workloads[name] = scaled(api, namespace, name, prometheus_metric(name, name))
    eventually(lambda: [last_token(name) for name in logins], ["old"] * 3)

    accepted = {"Bearer new": vector(50)}
    api.patch(logins["revoked"], {"stringData": {"token": "new"}})
    api.patch(logins["rotated"], {"stringData": {"token": "new"}})
    api.patch(logins["withdrawn"], {"metadata": {"labels": None}})
    eventually(lambda: replicas(api, workloads["revoked"][0]), 5)
    eventually(lambda: last_token("rotated"), "new")
    ready_says(api, workloads["withdrawn"][1], "lacks the label")


def test_status_follows_reachability_and_never_gates_a_query(api, namespace, controller, server):
    server.answers = {CHECK_QUERY: Answer(b"", 503), "q": vector(40)}
    source = api.create(metric_source(namespace, server.url))
    ready = ready_says(api, source, "HTTP 503")
    assert (ready["status"], ready["reason"]) == ("False", "Unreachable")
    target, _ = scaled(api, namespace, "web", prometheus_metric("q"))
    eventually(lambda: replicas(api, target), 4)

    del server.answers[CHECK_QUERY]
    eventually(lambda: condition(api, source, "Ready")["status"], "True")
    api.patch(source, {"spec": {"allowedNamespaces": ["*"]}})
    eventually(lambda: api.get(source)["status"]["observedGeneration"], 2)


def test_connections_close_when_the_source_changes_or_goes(api, namespace, controller, server):
    source = api.create(metric_source(namespace, server.url))
    target, scaler = scaled(api, namespace, "web", prometheus_metric("q"))
    eventually(lambda: server.asked("q") and server.connections)
    with MockPrometheus() as successor:
        successor.default = vector(30)
        api.patch(source, {"spec": {"prometheus": {"url": successor.url}}})
        eventually(lambda: replicas(api, target), 3)
        eventually(lambda: len(server.connections), 0)
        api.delete(source)
        ready_says(api, scaler, f"MetricSource {namespace}/prometheus does not exist")
        eventually(lambda: len(successor.connections), 0)
    assert replicas(api, target) == 3


def test_a_hung_source_delays_only_its_readers(api, namespace, start_controller, server):
    controller = start_controller("--metric-timeout=300")
    with MockPrometheus() as hung:
        hung.default = HANG
        api.create(metric_source(namespace, hung.url, "hung"))
        api.create(metric_source(namespace, server.url))
        for n in range(20):
            scaled(api, namespace, f"stuck-{n}", prometheus_metric(f"q{n}", "hung"))
        eventually(lambda: len(hung.requests) >= 16)
        target, _ = scaled(api, namespace, "web", prometheus_metric("q"))
        for count in (2, 3):
            server.default = vector(count * 10)
            eventually(lambda: replicas(api, target), count)
        assert controller.probe("/healthz") == 200


async def test_a_range_query_has_the_same_login_and_access_rule(api, client, namespace, server):
    server.default = result("matrix", [{"metric": {}, "values": [[0, "1"], [60, "2.5"]]}])
    api.create(secret(namespace, "login", token="hunter2"))
    api.create(metric_source(namespace, server.url, bearerToken=key("login", "token")))
    metric = MetricSpec.model_validate(prometheus_metric("q", home=namespace)).block
    sources = MetricSources(client, [namespace], 60)
    running = asyncio.create_task(sources.run())
    try:
        await sources.cache.settled()
        assert await sources.query_range(namespace, metric, 0, 60, 60) == [(0, 1), (60, 2.5)]
        with pytest.raises(ReadError, match="allowedNamespaces lacks other"):
            await sources.query_range("other", metric, 0, 60, 60)
    finally:
        running.cancel()
        await asyncio.wait([running])
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer hunter2"]
