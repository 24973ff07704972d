"""The API server and the model accept and refuse the same MetricSources."""

import pytest
from pydantic import ValidationError

from tests.sources.objects import key, metric_source
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.model import describe_errors
from trimtab.tools.sandbox.client import RequestError

KEY = key("login", "token")
BASIC = {"username": KEY, "password": KEY}


def source(url="https://prometheus", **fields):
    return metric_source("default", url, **fields)


def header(name, **value):
    return {"headers": [{"name": name, **value}]}


ACCEPTED = [
    source("http://prometheus.monitoring:9090"),
    source("http://[::1]:65535/"),
    source("https://mimir.example.com./select/0:1/prometheus"),
    source(allowed=["*"]),
    source(allowed=["a", "b-c"], bearerToken=KEY, tls={"ca": KEY}),
    source(basicAuth=BASIC, tls={"cert": KEY, "key": KEY}, **header("X-Scope-OrgID", value="a|b")),
    source(**header("Authorization", valueFrom=KEY)),
]
BAD_URLS = [
    "",
    "prometheus:9090",
    "ftp://prometheus",
    "http://",
    "http://ada:hunter2@prometheus",
    "http://prometheus/?token=hunter2",
    "http://prometheus/#x",
    "http://prometheus:65536",
    "http://prometheus/a b",
    "http://prometheus\n",
]
REFUSED = [
    *((source(url), "url") for url in BAD_URLS),
    (source() | {"spec": {"type": "Prometheus"}}, "prometheus"),
    (source(allowed=["team-*"]), "allowedNamespaces"),
    (source("http://prometheus", tls={"ca": KEY}), "tls"),
    (source(tls={"cert": KEY}), "key"),
    (source(bearerToken=KEY, basicAuth=BASIC), "bearerToken"),
    (source(bearerToken=KEY, **header("authorization", valueFrom=KEY)), "bearerToken"),
    (source(**header("Authorization", value="Bearer hunter2")), "value"),
    (source(**header("X-A")), "value"),
    (source(**header("X-A", value="1", valueFrom=KEY)), "value"),
    (source(**header("X-A", value="1\r\nX-B: 2")), "value"),
    (source(**header("X A", value="1")), "name"),
    (source(**header("Content-Length", value="1")), "name"),
]
SCENARIO_26 = [
    (source(bearerTokenFile="token"), "bearerTokenFile"),
    (source(tls={"caFile": "ca.crt"}), "caFile"),
    (source("file:///token"), "url"),
    (source(bearerToken=KEY | {"namespace": "other"}), "namespace"),
    (source(bearerToken=key("../../other/secrets/login", "token")), "name"),
]


@pytest.mark.parametrize("body", ACCEPTED)
def test_both_accept(api, body):
    stored = api.create(body, dryRun="All", fieldValidation="Strict")
    assert MetricSourceSpec.model_validate(body["spec"]).to_json() == stored["spec"]


def assert_both_refuse(api, body, field):
    with pytest.raises(RequestError, match=rf"spec\S*\.{field}"):
        api.create(body, dryRun="All", fieldValidation="Strict")
    with pytest.raises(ValidationError) as raised:
        MetricSourceSpec.model_validate(body["spec"])
    assert field in describe_errors(raised.value, "spec")


@pytest.mark.parametrize(("body", "field"), REFUSED)
def test_both_refuse_and_name_the_field(api, body, field):
    assert_both_refuse(api, body, field)


@pytest.mark.parametrize(("body", "field"), SCENARIO_26)
def test_no_field_names_a_file_or_another_namespaces_secret(api, body, field):
    assert_both_refuse(api, body, field)
