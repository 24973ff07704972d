"""The API server and the models accept and refuse the same sources and metrics."""

import json

import pytest
from pydantic import ValidationError

from tests.sources.queues.support import LOGIN, metric_spec, refs, source_object
from tests.sources.test_metric_source_schema import assert_both_refuse
from tests.support.builders import autoscaler, deployment
from trimtab.api import crd
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.metrics import MetricSpec
from trimtab.tools.sandbox.client import RequestError

AWS_KEY = {"accessKey": refs(id="id", secret="secret")}
OWN_IDENTITY = {"useControllerIdentity": True}
REGION = {"region": "eu-west-1"}


@pytest.mark.parametrize(
    ("kind", "block"),
    [
        ("Redis", {"url": "redis://cache"}),
        ("Redis", {"url": "rediss://[::1]:6380/15", "tls": {}, **LOGIN}),
        ("RabbitMQ", {"url": "https://mq/prefix", "vhost": "/", "tls": {}, **LOGIN}),
        ("RabbitMQ", {"url": "amqp://mq:5672/", "vhost": "...", **LOGIN}),
        ("RabbitMQ", {"tls": {}, **refs(urlFrom="url")}),
        ("Kafka", {"bootstrapServers": ["a.b:9092", "[::1]:9092"], "tls": {}, "sasl": {"mechanism": "PLAIN", **LOGIN}}),
        ("Redis", {"cluster": {"addresses": ["a:1"]}, "tls": {}, "allowedHosts": ["*.a.svc", "fc00::/7", "b"]}),
        ("Redis", {"sentinel": {"addresses": ["a:1"], "masterName": "main", "database": 2, **LOGIN}}),
        ("SQS", {"region": "us-gov-west-1", "account": "123456789012", **OWN_IDENTITY}),
        ("SQS", {"url": "http://elasticmq:9324", "useControllerIdentity": False, **REGION, **AWS_KEY}),
    ],
)
def test_both_accept_a_source(api, kind, block):
    body = source_object("default", kind, **block)
    stored = api.create(body, dryRun="All", fieldValidation="Strict")
    assert MetricSourceSpec.model_validate(body["spec"]).to_json() == stored["spec"]


@pytest.mark.parametrize(
    ("kind", "block", "field"),
    [
        ("Redis", {"url": "redis://:hunter2@cache"}, "url"),
        ("Redis", {"url": "redis://cache/jobs"}, "url"),
        ("Redis", {"url": "redis://cache?ssl_keyfile=key.pem"}, "url"),
        ("Redis", {"url": "unix:///redis.sock"}, "url"),
        ("Redis", {"url": "redis://cache", "tls": {}}, "tls"),
        ("Redis", {"url": "redis://cache", **refs(username="user")}, "password"),
        ("Redis", {}, "url"),
        ("Redis", {"url": "redis://cache", "cluster": {"addresses": ["a:1"]}}, "url"),
        ("Redis", {"url": "redis://cache", "allowedHosts": ["10.0.0.0/8"]}, "allowedHosts"),
        ("Redis", {"cluster": {"addresses": ["a:1"]}, "allowedHosts": ["*"]}, "allowedHosts"),
        ("Redis", {"sentinel": {"masterName": "main"}}, "addresses"),
        ("RabbitMQ", LOGIN, "url"),
        ("RabbitMQ", {"url": "amqp://mq", **LOGIN, **refs(urlFrom="url")}, "url"),
        ("RabbitMQ", {"url": "amqp://u:hunter2@mq", **LOGIN}, "url"),
        ("RabbitMQ", {"url": "amqp://mq/team", **LOGIN}, "url"),
        ("RabbitMQ", {"url": "amqp://mq"}, "password"),
        ("RabbitMQ", {"url": "http://mq", "tls": {}, **LOGIN}, "tls"),
        ("RabbitMQ", {"url": "http://mq", "vhost": "..", **LOGIN}, "vhost"),
        ("Kafka", {"bootstrapServers": []}, "bootstrapServers"),
        ("Kafka", {"bootstrapServers": ["kafka"]}, "bootstrapServers"),
        ("Kafka", {"bootstrapServers": ["a:1,b:2"]}, "bootstrapServers"),
        ("Kafka", {"bootstrapServers": ["a:1"], "sasl": {"mechanism": "GSSAPI", **LOGIN}}, "mechanism"),
        ("SQS", REGION, "accessKey"),
        ("SQS", REGION | AWS_KEY | OWN_IDENTITY, "accessKey"),
        ("SQS", {"url": "https://elsewhere.example", **REGION, **OWN_IDENTITY}, "url"),
        ("SQS", {"region": "elsewhere.example/", **OWN_IDENTITY}, "region"),
        ("SQS", {"region": "s3-us-west-2", **OWN_IDENTITY}, "region"),
    ],
)
def test_both_refuse_a_source(api, kind, block, field):
    assert_both_refuse(api, source_object("default", kind, **block), field)


@pytest.mark.parametrize(
    ("kind", "fields", "fault"),
    [
        ("Redis", {}, "exactly one of list, lists and stream"),
        ("Redis", {"list": "a", "stream": "b"}, "exactly one of list, lists and stream"),
        ("Redis", {"list": "a", "group": "b"}, "needs stream"),
        ("Redis", {"list": "a", "target": {"type": "Utilization", "averageUtilization": 50}}, "target"),
        ("Redis", {"list": "a", "lists": ["b"]}, "exactly one of list, lists and stream"),
        ("Redis", {"list": "a", "whenMissing": "Zero"}, "needs stream"),
        ("Redis", {"stream": "a", "framework": "Celery"}, "needs list or lists"),
        ("Redis", {"stream": "a", "startWithinSeconds": 60}, "a stream with group"),
        ("Redis", {"list": "a", "framework": "None", "startWithinSeconds": 60}, "a framework's queue"),
        ("Redis", {"list": "a", "startWithinSeconds": 60, "target": {"type": "Value", "value": 1}}, "averageValue"),
        ("RabbitMQ", {"queue": "a", "startWithinSeconds": 60, "measure": "PublishRate"}, "a count of messages"),
        ("RabbitMQ", {"queue": "a", "startWithinSeconds": 60, "includeUnacknowledged": False}, "unacknowledged"),
        ("Kafka", {"group": "a", "startWithinSeconds": 5}, "startWithinSeconds"),
        ("SQS", {"queue": "a", "startWithinSeconds": 60, "includeInFlight": False}, "needs includeInFlight"),
        ("SQS", {"queue": "a", "startWithinSeconds": 60, "includeDelayed": True}, "includeDelayed"),
        ("RabbitMQ", {"queue": ""}, "queue"),
        ("RabbitMQ", {"queue": ".."}, "queue"),
        ("RabbitMQ", {"queue": "a", "vhost": "other"}, "vhost"),
        ("Kafka", {"topic": "a b", "group": "c"}, "topic"),
        ("Kafka", {"topic": "a"}, "group"),
        ("SQS", {"queue": "https://elsewhere.example/1/jobs"}, "queue"),
    ],
)
def test_both_refuse_a_metric(api, kind, fields, fault):
    metric = metric_spec(kind, **fields)
    with pytest.raises(RequestError, match=fault):
        api.create(autoscaler(deployment("default"), metric), dryRun="All", fieldValidation="Strict")
    with pytest.raises(ValidationError, match=fault):
        MetricSpec.model_validate(metric)


@pytest.mark.parametrize(
    ("kind", "field"), [("Redis", "list"), ("RabbitMQ", "queue"), ("Kafka", "group"), ("SQS", "queue")]
)
def test_an_autoscaler_may_aim_at_a_waiting_time_and_a_job_scaler_may_not(api, kind, field):
    metric = metric_spec(kind, **{field: "jobs"}, startWithinSeconds=60)
    body = autoscaler(deployment("default"), metric)
    api.create(body, dryRun="All", fieldValidation="Strict")
    assert MetricSpec.model_validate(metric).block.start_within_seconds == 60
    jobs = {"jobTemplate": {"spec": {}}, "maxReplicas": 5, "metrics": [metric]}
    with pytest.raises(RequestError, match="startWithinSeconds is not allowed"):
        api.create(body | {"kind": "JobScaler", "spec": jobs}, dryRun="All")
    with pytest.raises(ValidationError, match="startWithinSeconds is not allowed"):
        JobScalerSpec.model_validate(jobs)


def test_each_definition_fits_the_annotation_that_client_side_apply_keeps():
    assert max(len(json.dumps(each)) for each in crd.definitions()) < 256 * 1024
