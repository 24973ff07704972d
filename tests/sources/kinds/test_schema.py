"""The API server and the models accept and refuse the same blocks."""

import pytest
from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from tests.sources.kinds.support import metric_block, source_block
from tests.sources.objects import key
from tests.sources.queues.support import TARGET, refs
from trimtab.api.kinds import KINDS
from trimtab.api.values_from import ValuesFromError, resolve
from trimtab.tools.sandbox.client import RequestError

URL = {"url": "https://service.example"}
STRING = refs(connectionString="string")
OAUTH2 = {"tokenUrl": "https://login.example/token?a=b", "clientId": "trimtab", **refs(clientSecret="secret")}
AWS = {"region": "eu-west-1", "useControllerIdentity": True}
ROLE = {"roleArn": "arn:aws:iam::123456789012:role/team/reader"}
KAFKA = {"bootstrapServers": ["kafka:9098"], "awsIam": AWS}
GOOGLE = {"googleLogin": {"useControllerIdentity": True}}


def values_from(*fields):
    return {"valuesFrom": [{"field": field, "keys": [key("login", field)]} for field in fields]}


SOURCES = [
    (True, "SQL", {"engine": "MySQL", "host": "db", "username": "app"}),
    (True, "SQL", {"engine": "MySQL", **values_from("host", "port", "username")}),
    (False, "SQL", {"engine": "MySQL", "host": "db"}),
    (False, "SQL", {"engine": "MySQL", "host": "/run/mysql.sock", "username": "app"}),
    (True, "HTTP", URL | {"oauth2": OAUTH2}),
    (True, "HTTP", URL | {"oauth2": refs(clientSecret="secret"), **values_from("oauth2.tokenUrl", "oauth2.clientId")}),
    (False, "HTTP", URL | {"oauth2": refs(clientSecret="secret")}),
    (False, "HTTP", URL | {"oauth2": OAUTH2 | {"tokenUrl": "https://user:password@login.example"}}),
    (False, "HTTP", URL | {"oauth2": OAUTH2, **refs(bearerToken="token")}),
    (False, "HTTP", URL | {"oauth2": OAUTH2, "headers": [{"name": "authorization", **refs(valueFrom="token")}]}),
    (True, "Prometheus", URL | {"azureIdentity": {}}),
    (False, "Prometheus", URL | {"azureIdentity": {}, "sigv4": AWS}),
    (False, "Prometheus", URL | {"googleLogin": {}}),
    (True, "SQS", AWS | ROLE | {"webIdentity": True}),
    (False, "SQS", AWS | ROLE | {"webIdentity": True, "externalId": "shop"}),
    (True, "Kafka", KAFKA | {"tls": {}}),
    (False, "Kafka", KAFKA),
    (True, "AzureQueue", {"host": "shop.queue.core.windows.net", "azureIdentity": {}}),
    (False, "AzureQueue", {"host": "shop.queue.core.windows.net"}),
    (False, "AzureServiceBus", STRING | {"azureIdentity": {}}),
    (False, "AzureServiceBus", {}),
    (True, "PubSub", GOOGLE),
    (False, "PubSub", GOOGLE | URL),
    (False, "ExternalScaler", {"address": "unix:/run/scaler"}),
    (False, "ExternalScaler", {"address": "scaler:9090", "metadata": [{"name": "a"}]}),
    (True, "NATSJetStream", URL),
    (False, "NATSJetStream", {"url": "nats://nats:4222"}),
    (True, "Temporal", {"address": "temporal:7233", "namespace": "shop.a1", "tls": {}}),
    (False, "Temporal", {"address": "temporal:7233", "namespace": "a\nb"}),
    (False, "Temporal", {"address": "temporal:7233", "tls": {"insecureSkipVerify": True}}),
    (True, "MongoDB", {"url": "mongodb+srv://db.example/shop?appName=a"}),
    (False, "MongoDB", {"url": "mongodb://user:password@db"}),
    (False, "MongoDB", STRING | {"url": "mongodb://db"}),
]
METRICS = [
    (True, "MongoDB", {"collection": "jobs", "query": "{}"}),
    (False, "MongoDB", {"collection": "a\0b", "query": "{}"}),
    (False, "Temporal", {"taskQueue": "a", "version": {"deploymentName": "a", "buildId": "1"}, "legacyVersions": {}}),
    (True, "HTTP", {"path": "/a/%2F?b=../c", "json": r'a\.b.#(c=="d e").0'}),
    (True, "HTTP", {"series": r'a:b{c="d\"", e = "",}'}),
    (False, "HTTP", {}),
    (False, "HTTP", {"json": "a", "series": "a"}),
    (False, "HTTP", {"json": "a.*|@reverse"}),
    (False, "HTTP", {"series": 'a{b=~"c"}'}),
    (False, "HTTP", {"path": "/a/.%2E/b", "json": "a"}),
    (True, "AzureServiceBus", {"queue": "team/jobs"}),
    (False, "AzureServiceBus", {"queue": "../jobs"}),
    (False, "AzureServiceBus", {"topic": "orders"}),
    (False, "AzureServiceBus", {"queue": "jobs", "topic": "orders", "subscription": "billing"}),
    (False, "AzureQueue", {"queue": "jobs/messages"}),
    (False, "PubSub", {"subscription": 'a" OR "b'}),
]


def accepted(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except RequestError as error:
        assert error.status == 422
        return False
    except ValidationError:
        return False
    return True


def union(kind, block):
    return {"type": kind, to_camel(KINDS[kind].name): block}


def server_accepts(api, namespace, kind, spec):
    body = {"apiVersion": "trimtab.dev/v1alpha1", "kind": kind, "metadata": {"namespace": namespace, "name": "a"}}
    return accepted(api.apply, body | {"spec": spec}, dryRun="All", fieldValidation="Strict")


def test_sources(api, namespace):
    for valid, kind, block in SOURCES:
        assert accepted(source_block, kind, **block) == valid, block
        assert server_accepts(api, namespace, "MetricSource", union(kind, block)) == valid, block


def test_metrics(api, namespace):
    scaler = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 3}
    for valid, kind, block in METRICS:
        metric = union(kind, {"sourceRef": {"name": "source"}, "target": TARGET, **block})
        assert accepted(metric_block, kind, **block) == valid, block
        assert server_accepts(api, namespace, "Autoscaler", scaler | {"metrics": [metric]}) == valid, block


@pytest.mark.parametrize(
    ("kind", "block", "text"),
    [
        ("AzureQueue", {"azureIdentity": {}, **values_from("host")}, "elsewhere.example"),
        ("AzureServiceBus", {"azureIdentity": {}, **values_from("host")}, "elsewhere.example"),
        ("PubSub", GOOGLE | values_from("url"), "https://elsewhere.example"),
        ("SQS", AWS | values_from("url"), "https://elsewhere.example"),
    ],
)
def test_a_secret_cannot_send_the_controllers_identity_elsewhere(kind, block, text):
    with pytest.raises(ValuesFromError):
        resolve(source_block(kind, **block), lambda _: text)


def test_a_port_may_come_from_a_secret():
    block = source_block("SQL", engine="MySQL", **STRING, **values_from("port"))
    assert resolve(block, lambda _: "3307\n").port == 3307
