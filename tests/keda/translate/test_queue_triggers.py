"""KEDA's triggers for queues, through `trimtab convert`."""

import pytest

from tests.tools.convert.converting import (
    Converted,
    authentication,
    dry_run,
    holder,
    scaled_object,
    secrets,
    target,
    trigger,
    uses_login,
)
from trimtab.api.keda import BOUND_ADDRESSES

METADATA = {
    "redis": {"address": "cache:6379", "listName": "jobs"},
    "redis-streams": {"address": "cache:6379", "stream": "jobs"},
    "rabbitmq": {"queueName": "jobs"},
    "kafka": {"bootstrapServers": "a:9092, b:9092", "topic": "jobs", "consumerGroup": "workers"},
    "aws-sqs-queue": {"queueURL": "jobs", "awsRegion": "eu-west-1"},
}
METADATA |= {
    "apache-kafka": METADATA["kafka"],
    "redis-sentinel": {"hosts": "a, b", "ports": "1, 2", "listName": "jobs"},
    "redis-cluster-streams": {"stream": "jobs"},
}
LOGIN = ("username", "password")
AWS_KEY = ("awsAccessKeyID", "awsSecretAccessKey")
KAFKA = {"topic": "jobs", "group": "workers", "allowMissingGroup": True}


def converted(kind, parameters, metadata, **spec):
    given = trigger(kind, uses_login(), **METADATA[kind] | metadata)
    return Converted(scaled_object(given, **spec), authentication(*parameters))


CACHE = {"url": "redis://cache:6379/0"}
PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "*.svc.cluster.local"]


def kept(field, *parameters, **more):
    return {"valuesFrom": [{"field": field, "keys": list(secrets(*parameters).values()), **more}]}


CASES = [
    (
        "rabbitmq",
        ("host",),
        {"useRegex": "true", "operation": "avg", "pageSize": "5", "mode": "ExpectedQueueConsumptionTime", "value": "9"},
        secrets(urlFrom="host"),
        {"queues": {"regex": "jobs", "operation": "Average", "whenEmpty": "Zero"}}
        | {"measure": "ConsumptionTime", **target("9")},
    ),
    (
        "rabbitmq",
        ("oauthTokenURI", "clientID", "clientSecret"),
        {"host": "https://mq", "mode": "PublishedToDeliveredRatio", "value": "1.2"},
        {
            "url": "https://mq",
            "oauth2": secrets("clientSecret"),
            "valuesFrom": [
                *kept("oauth2.tokenUrl", "oauthTokenURI")["valuesFrom"],
                *kept("oauth2.clientId", "clientID")["valuesFrom"],
            ],
        },
        {"queue": "jobs", "measure": "PublishToDeliverRatio", **target("1.2")},
    ),
    (
        "apache-kafka",
        (),
        {"topic": "a, b", "partitionLimitation": "1 - 3, 8", "scaleToZeroOnInvalidOffset": "true"}
        | {"excludePersistentLag": "true", "ensureEvenDistributionOfPartitions": "true"},
        {"bootstrapServers": ["a:9092", "b:9092"]},
        {"topics": ["a", "b"], "partitions": "1-3,8", "group": "workers", "allowMissingGroup": True}
        | {"excludeUncommitted": True, "excludePersistentLag": True, "evenPartitions": True}
        | {"offsetReset": "Latest", **target("10")},
    ),
    (
        "kafka",
        (*LOGIN, "oauthTokenEndpointUri", "oauthExtensions"),
        {"sasl": "oauthbearer", "limitToPartitionsWithLag": "true"},
        {
            "bootstrapServers": ["a:9092", "b:9092"],
            "oauth2": secrets(clientSecret="password"),
            "valuesFrom": [
                *kept("oauth2.tokenUrl", "oauthTokenEndpointUri")["valuesFrom"],
                *kept("oauth2.clientId", "username")["valuesFrom"],
                *kept("oauthExtensions", "oauthExtensions")["valuesFrom"],
            ],
        },
        {**KAFKA, "offsetReset": "Latest", "limitToPartitionsWithLag": True, **target("10")},
    ),
    (
        "kafka",
        (*LOGIN, "sasl", "tls"),
        {},
        {
            "bootstrapServers": ["a:9092", "b:9092"],
            "sasl": secrets(*LOGIN),
            "tls": {},
            **kept("sasl.mechanism", "sasl"),
        },
        {**KAFKA, "offsetReset": "Latest", **target("10")},
    ),
    (
        "redis",
        ("host", "port"),
        {"address": "", "enableTLS": "true"},
        kept("url", "host", "port", format="rediss://{}:{}/0"),
        {"list": "jobs", **target("5")},
    ),
    (
        "redis-sentinel",
        ("password", "sentinelPassword"),
        {"sentinelMaster": "main", "databaseIndex": "3"},
        {
            "sentinel": {"addresses": ["a:1", "b:2"], "masterName": "main", "database": 3}
            | secrets(password="sentinelPassword"),
            "allowedHosts": PRIVATE,
            **secrets("password"),
        },
        {"list": "jobs", **target("5")},
    ),
    (
        "redis-cluster-streams",
        ("addresses",),
        {"enableTLS": "true"},
        {"cluster": {}, "allowedHosts": PRIVATE, "tls": {}, **kept("cluster.addresses", "addresses")},
        {"stream": "jobs", "whenMissing": "Zero", **target("5")},
    ),
    (
        "kafka",
        (),
        {"topic": ""},
        {"bootstrapServers": ["a:9092", "b:9092"]},
        {"group": "workers", "allowMissingGroup": True, "offsetReset": "Latest", **target("10")},
    ),
    (
        "rabbitmq",
        LOGIN,
        {"host": "amqp://mq/v?heartbeat=30", "unsafeSsl": "true"},
        {"url": "amqp://mq", "vhost": "v", **secrets(*LOGIN)},
        {"queue": "jobs", **target("20")},
    ),
    (
        "rabbitmq",
        ("host", "cert", "key", "keyPassword"),
        {"unsafeSsl": "true"},
        {**secrets(urlFrom="host"), "tls": secrets("cert", "key", "keyPassword") | {"insecureSkipVerify": True}},
        {"queue": "jobs", **target("20")},
    ),
    ("redis", ("username",), {}, CACHE, {"list": "jobs", **target("5")}),
    ("redis", (), {}, CACHE, {"list": "jobs", **target("5")}),
    (
        "redis",
        (*LOGIN, "ca"),
        {
            "address": "",
            "host": "h",
            "port": "1",
            "databaseIndex": "2",
            "enableTLS": "true",
            "listLength": "7",
            "activationListLength": "3",
        },
        {"url": "rediss://h:1/2", **secrets(*LOGIN), "tls": {**secrets("ca"), "keepSystemAuthorities": True}},
        {"list": "jobs", **target("7", "3")},
    ),
    ("redis-streams", (), {"streamLength": "9"}, CACHE, {"stream": "jobs", "whenMissing": "Zero", **target("9")}),
    (
        "redis-streams",
        (),
        {"consumerGroup": "g", "pendingEntriesCount": "8"},
        CACHE,
        {"stream": "jobs", "group": "g", **target("8")},
    ),
    (
        "redis-streams",
        (),
        {"consumerGroup": "g", "pendingEntriesCount": "8", "lagCount": "6", "activationLagCount": "1"},
        CACHE,
        {"stream": "jobs", "group": "g", "whenMissing": "Zero", **target("6", "1")},
    ),
    ("rabbitmq", ("host",), {}, secrets(urlFrom="host"), {"queue": "jobs", **target("20")}),
    (
        "rabbitmq",
        LOGIN,
        {"host": "amqp://u:hunter2@mq:5672/a%2Fb", "queueLength": "5", "useRegex": "false"},
        {"url": "amqp://mq:5672", "vhost": "a/b", **secrets(*LOGIN)},
        {"queue": "jobs", **target("5")},
    ),
    (
        "rabbitmq",
        (*LOGIN, "cert", "key"),
        {
            "host": "https://mq/prefix/",
            "vhostName": "v",
            "mode": "QueueLength",
            "value": "2.5",
            "excludeUnacknowledged": "true",
        },
        {"url": "https://mq/prefix", "vhost": "v", **secrets(*LOGIN), "tls": secrets("cert", "key")},
        {"queue": "jobs", "includeUnacknowledged": False, **target("2.5")},
    ),
    (
        "apache-kafka",
        (),
        {},
        {"bootstrapServers": ["a:9092", "b:9092"]},
        {**KAFKA, "offsetReset": "Latest", **target("10")},
    ),
    (
        "kafka",
        (*LOGIN, "sasl", "tls"),
        {
            "sasl": "scram_sha512",
            "tls": "enable",
            "offsetResetPolicy": "earliest",
            "allowIdleConsumers": "true",
            "lagThreshold": "50",
        },
        {
            "bootstrapServers": ["a:9092", "b:9092"],
            "sasl": {"mechanism": "SCRAM-SHA-512", **secrets(*LOGIN)},
            "tls": {},
        },
        {**KAFKA, "offsetReset": "Earliest", "limitToPartitions": False, **target("50")},
    ),
    (
        "aws-sqs-queue",
        AWS_KEY,
        {
            "queueURL": "https://sqs.example/012345678901/jobs.fifo",
            "scaleOnInFlight": "false",
            "scaleOnDelayed": "true",
        },
        {
            "region": "eu-west-1",
            "account": "012345678901",
            "accessKey": secrets(id=AWS_KEY[0], secret=AWS_KEY[1]),
        },
        {"queue": "jobs.fifo", "includeInFlight": False, "includeDelayed": True, **target("5")},
    ),
]


@pytest.mark.parametrize(("kind", "parameters", "metadata", "source", "block"), CASES)
def test_a_trigger_becomes_a_metric_and_its_source(kind, parameters, metadata, source, block):
    result = converted(kind, parameters, metadata)
    (metric,), made = result.spec["metrics"], result.one("MetricSource")
    field = metric["type"].lower()
    assert made["spec"] == {"type": metric["type"], field: source}
    assert metric[field] == {"sourceRef": {"name": made["metadata"]["name"]}, **block}
    assert "hunter2" not in result.stdout + result.stderr


def test_the_api_server_accepts_what_is_written(api):
    for kind, parameters, metadata, *_ in CASES:
        dry_run(api, converted(kind, parameters, metadata, fallback={"failureThreshold": 3, "replicas": 2}))


def test_kafkas_switches_are_read_from_a_secret_and_nothing_else_is():
    words = [holder("Secret", "sasl-secret", k="scram_sha256"), holder("Secret", "tls-secret", k="enable\n")]
    given = (scaled_object(trigger("kafka", uses_login(), **METADATA["kafka"])), authentication(*LOGIN, "sasl", "tls"))
    result = Converted(*given, *words, holder("Secret", "password-secret", k="hunter2"))
    assert (result.source["sasl"], result.source["tls"]) == ({"mechanism": "SCRAM-SHA-256", **secrets(*LOGIN)}, {})
    assert "hunter2" not in result.stdout + result.stderr
    assert "hunter2" not in Converted(*given, holder("Secret", "tls-secret", k="hunter2")).refusal


def test_a_message_rate_does_not_let_the_workload_sleep_on_a_backlog():
    metadata = {"mode": "MessageRate", "value": "40", "activationValue": "2"}
    waiting, rate = (each["rabbitmq"] for each in converted("rabbitmq", ("host",), metadata).spec["metrics"])
    assert rate == waiting | {"measure": "PublishRate", **target("40", "2")}
    assert waiting == {"sourceRef": rate["sourceRef"], "queue": "jobs", **target("1T", "2")}
    assert len(converted("rabbitmq", ("host",), metadata, minReplicaCount=1).spec["metrics"]) == 1


def test_azures_token_goes_only_to_a_broker_that_an_administrator_has_chosen(api):
    shared, client = "ClusterTriggerAuthentication", "00000000-0000-0000-0000-000000000001"
    bound = {"annotations": {BOUND_ADDRESSES: "mq.example:443"}}

    def with_login(kind=shared, metadata=bound, host="https://mq.example", **spec):
        spec = {"podIdentity": {"provider": "azure-workload", "identityId": client}} | spec
        login = authentication("workloadIdentityResource", kind=kind, metadata=metadata, **spec)
        given = scaled_object(trigger("rabbitmq", uses_login(kind), queueName="jobs", host=host))
        return Converted(given, login, args=["-n", "shop"])

    source = with_login().one("MetricSource")
    assert (source["metadata"]["namespace"], source["spec"]["allowedAddresses"]) == (
        "trimtab-system",
        ["mq.example:443"],
    )
    assert source["spec"]["rabbitmq"]["azureIdentity"] == {"clientId": client}
    dry_run(api, with_login())
    for change in (
        {"kind": "TriggerAuthentication"},
        {"metadata": {}},
        {"podIdentity": {"provider": "azure-workload"}},
    ):
        assert "needs a ClusterTriggerAuthentication" in with_login(**change).refusal
    assert "no env" in with_login(env=[{"parameter": "ca", "name": "CA"}]).refusal
    assert "starts with https://" in with_login(host="http://mq.example").refusal


def test_as_in_keda_partitions_are_chosen_only_with_a_topic():
    result = converted("kafka", (), {"topic": "", "partitionLimitation": "1"})
    assert "partitions" not in result.metric
    assert "partitionLimitation: passed over" in result.stderr


@pytest.mark.parametrize(
    ("kind", "parameters", "metadata", "reason"),
    [
        ("redis", (), {"passwordFromEnv": "PASSWORD"}, "passwordFromEnv: Deployment web is not in the input"),
        ("redis", (), {"address": ":hunter2@cache:6379"}, "gives no valid MetricSource"),
        ("redis-sentinel", (), {"ports": "1"}, "ports: must be as many as the hosts"),
        ("rabbitmq", LOGIN, {"host": "amqp://u:1/hunter2@mq"}, "must be scheme://"),
        ("rabbitmq", ("host", "workloadIdentityResource"), {}, "needs a ClusterTriggerAuthentication"),
        ("rabbitmq", LOGIN, {}, "host: is required"),
        ("rabbitmq", ("host",), {"mode": "Ratio", "value": "1"}, "must be one of QueueLength"),
        ("rabbitmq", LOGIN, {"host": "amqp://mq", "useRegex": "true"}, "useRegex: needs the management API"),
        ("kafka", (), {"partitionLimitation": "0-"}, "partitions: String should match"),
        ("kafka", ("sasl",), {}, "sasl: is in key k of Secret sasl-secret, and Secret sasl-secret is not in the input"),
        ("kafka", (), {"sasl": "gssapi"}, "sasl: must be one of none, plaintext"),
        ("kafka", (), {"sasl": "plaintext"}, "needs the parameter username"),
        ("aws-sqs-queue", (), {"identityOwner": "operator"}, "give it with -n"),
        ("aws-sqs-queue", AWS_KEY, {"queueURL": "https://sqs.example/jobs"}, "must be a queue's name"),
    ],
)
def test_what_cannot_be_converted_is_left_out_with_the_reason(kind, parameters, metadata, reason):
    refusal = converted(kind, parameters, metadata).refusal
    assert reason in refusal
    assert "hunter2" not in refusal
