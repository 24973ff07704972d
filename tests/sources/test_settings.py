"""Settings from Secrets and ConfigMaps, short host names, and a connection's life as its Secrets are read again."""

import asyncio

import pytest
from pydantic import ValidationError

from tests.sources.live import opener, read
from tests.sources.mock_prometheus import Answer, MockPrometheus, vector
from tests.sources.objects import key, metric_source, prometheus_metric, ready_says, scaled, secret
from tests.support.builders import replicas
from tests.support.waiting import eventually
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.values_from import ValuesFromError, resolve
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.metric_sources.connection import UnavailableSecretError
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.client import RequestError
from trimtab.tools.sandbox.ports import LOOPBACK

TEXTS = {
    "host": "db\n",
    "port": "9",
    "brokers": "a:1, b:2",
    "how": "PLAIN",
    "no": "false",
    "login": "http://u:hunter2@a",
}
LOGIN = {"username": key("s", "u"), "password": key("s", "p")}


def value(field, *keys, **more):
    return {"field": field, "keys": [key("settings", each) for each in keys], **more}


def resolved(kind, *values, **block):
    spec = MetricSourceSpec.model_validate({"type": kind, kind.lower(): {"valuesFrom": values, **block}})
    return resolve(spec.block, lambda each: TEXTS[each.key])


def test_text_lists_switches_and_nested_settings_can_all_come_from_keys():
    source = resolved("Prometheus", value("url", "host", "port", format="http://{}:{}"), value("batchQueries", "no"))
    assert (source.url, source.batch_queries) == ("http://db:9", False)
    source = resolved("Kafka", value("bootstrapServers", "brokers"), value("sasl.mechanism", "how"), sasl=LOGIN)
    assert (source.bootstrap_servers, source.sasl.mechanism) == (("a:1", "b:2"), "PLAIN")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([value("url", "login")], "url: must be http:// or https://"),
        ([value("url", "host", format="http://{}"), value("nonesuch", "host")], "names nonesuch"),
        ([value("url", "host", format="http://{}"), value("bearerToken.name", "host")], "names bearerToken"),
        ([value("url", "host", format="http://{}"), value("batchQueries", "login")], "batchQueries"),
    ],
)
def test_what_a_key_gives_is_held_to_the_blocks_rules_and_is_never_repeated(values, cause):
    with pytest.raises(ValuesFromError, match=cause) as raised:
        resolved("Prometheus", *values)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ({"valuesFrom": [value("namespaceLabel", "host")]}, "url.*is required, here or in valuesFrom"),
        ({"valuesFrom": [value("url", "host", "port")]}, "needs one {} for each of keys"),
        ({"url": "http://u:p@a", "valuesFrom": [value("namespaceLabel", "host")]}, "credentials go in a Secret"),
    ],
)
def test_the_api_server_and_the_model_refuse_the_same(api, namespace, block, cause):
    body = metric_source(namespace, "") | {"spec": {"type": "Prometheus", "prometheus": block}}
    with pytest.raises(ValidationError, match=cause):
        MetricSourceSpec.model_validate(body["spec"])
    with pytest.raises(RequestError, match=cause):
        api.create(body)


@pytest.mark.xdist_group("metric-sources")
def test_an_address_comes_from_a_config_map_only_once_that_is_labelled(api, namespace, controller):
    with MockPrometheus() as server:
        server.default = vector(30)
        api.create(secret(namespace, "address", port=str(server.server_port)))
        metadata = {"namespace": namespace, "name": "address"}
        host = api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"host": LOOPBACK}})
        keys = [key("address", "host") | {"kind": "ConfigMap"}, key("address", "port")]
        block = {"valuesFrom": [{"field": "url", "keys": keys, "format": "http://{}:{}"}]}
        source = api.create(metric_source(namespace, "") | {"spec": {"type": "Prometheus", "prometheus": block}})
        target, _ = scaled(api, namespace, "web", prometheus_metric("q"))
        ready_says(api, source, "ConfigMap address does not exist, or lacks the label")
        api.patch(host, {"metadata": {"labels": {"trimtab.dev/credentials": "true"}}})
        eventually(lambda: replicas(api, target), 3)


@pytest.mark.parametrize(
    ("written", "dialled"),
    [
        ("http://prometheus:9090/a%2Fb", "http://prometheus.team.svc:9090/a%2Fb"),
        ("http://prometheus.monitoring:9090", None),
        ("http://localhost:9090", None),
        ("http://[::1]:9090", None),
    ],
)
def test_a_short_host_is_a_service_in_the_sources_namespace(written, dialled):
    assert Setup(10, namespace="team").url(written) == (dialled or written)


class Secrets:
    """Stands in for Credentials."""

    def __init__(self):
        self.outcome, self.asked = b"token", asyncio.Event()

    async def get(self, _namespace, keys):
        self.asked.set()
        if self.outcome is None:
            await asyncio.Event().wait()
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return dict.fromkeys(keys, self.outcome)


@pytest.mark.parametrize(
    ("outcome", "kept"),
    [(UnavailableSecretError("HTTP 500"), True), (None, True), (SecretError("lacks the label"), False)],
    ids=["the API server fails", "the API server hangs", "the Secret is withdrawn"],
)
async def test_a_connection_outlasts_a_passing_api_error_but_not_its_secret(outcome, kept):
    secrets = Secrets()
    with MockPrometheus() as server:
        server.answers["fails"] = Answer(b"", 500)
        async with opener() as open_source:
            source = open_source(server.url, credentials=secrets, bearerToken=key("login", "token"))
            # After a failure the Secret is read again.
            with pytest.raises(ReadError, match="HTTP 500"):
                await read(source, "fails")
            (connection,) = server.connections
            secrets.outcome = outcome
            secrets.asked.clear()
            await read(source, "meanwhile")
            await secrets.asked.wait()
            if kept:
                assert (await read(source, "later")).amount == 1000
                assert server.connections == {connection}
            else:
                with pytest.raises(ReadError, match="lacks the label"):
                    await read(source, "later")
