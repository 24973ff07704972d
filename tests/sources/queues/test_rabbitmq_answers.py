"""What a healthy, recent RabbitMQ cannot be made to say, and addresses in Secrets."""

import pytest

from tests.sources.mock_prometheus import Answer
from tests.sources.mock_prometheus import MockPrometheus as MockServer
from tests.sources.queues.support import LOGIN, connected, metric_spec, refs
from trimtab.api.kinds.rabbitmq import RabbitMQMetric, RabbitMQSource
from trimtab.api.metrics import MetricSpec
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.kinds.rabbitmq import RabbitMQ, measure
from trimtab.sources.kinds.rabbitmq.broker import Address, Counts, Flow, address_of
from trimtab.sources.replies import ReadError

COUNTS = {"messages_ready": 3, "messages_unacknowledged": 4}


async def test_a_server_without_live_totals_is_asked_for_its_statistics():
    with MockServer() as server:
        server.default = lambda request: Answer({"state": "live"} if "disable_stats" in request.parameters else COUNTS)
        async with connected("RabbitMQ", url=f"{server.url}/rabbit/", **LOGIN) as reader:
            assert await reader.read(queue="../users?x", framework="None") == 7
    assert {request.path for request in server.requests} == {"/rabbit/api/queues/%2F/..%2Fusers%3Fx"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer({"state": "running"}), "no counts for the queue yet"),
        (Answer({"messages_ready": 0}), "no counts for the queue yet"),
        (Answer(COUNTS | {"state": "down"}), "state is down"),
        (Answer(COUNTS | {"state": "minority"}), "state is minority"),
        (Answer(COUNTS | {"messages_ready": -1}), "not that of RabbitMQ"),
        (Answer(COUNTS | {"messages_ready": "hunter2"}), "not that of RabbitMQ"),
        (Answer(b"<html>hunter2"), "not that of RabbitMQ"),
        (Answer(b"hunter2", 500), "HTTP 500"),
    ],
)
async def test_an_answer_without_sound_counts_is_a_failure(answer, cause):
    with MockServer() as server:
        server.default = answer
        async with connected("RabbitMQ", url=server.url, **LOGIN) as reader:
            with pytest.raises(ReadError, match=cause) as raised:
                await reader.read(queue="jobs")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("status", [400, 404, 503])
@pytest.mark.parametrize("framework", ["Celery", None])
@pytest.mark.parametrize(("consumers", "value"), [(2, 32), (None, 31)])
async def test_a_server_that_takes_no_question_still_asks_for_celery_workers_and_removes_none(
    status, framework, consumers, value
):
    """The queue has no exchange of its own, so only the workers could tell whether it is theirs."""
    answers = {
        "/api/queues/%2F/mail": Answer({"messages_ready": 30, "messages_unacknowledged": 0, "consumers": consumers}),
        "/api/exchanges/%2F/mail": Answer({}, 404),
        "/api/exchanges/%2F/celery.pidbox": Answer({}),
    }
    with MockServer() as server:
        server.default = lambda request: answers.get(request.path, Answer(b"", status))
        async with connected("RabbitMQ", url=server.url, **LOGIN) as reader:
            for _ in range(2):
                measured = await reader.measure(queue="mail", framework=framework)
                assert (measured.value, measured.workers.doubt) == (value, True)


@pytest.mark.parametrize(
    ("kind", "flow", "expected"),
    [
        ("PublishToDeliverRatio", Flow(0, 0, 1, 30.0, 20.0), (1.5, None, False)),
        ("PublishToDeliverRatio", Flow(9, 0, 0, 0.0, 0.0), (0, None, False)),
        ("PublishToDeliverRatio", Flow(9, 0, 0, 5.0, 0.0), (2, True, False)),
        ("PublishToDeliverRatio", Flow(9, 1, 1, 5.0, 0.0), (2, True, True)),
        ("ConsumptionTime", Flow(90, 10, 1, 30.0, 20.0), (5.5, None, False)),
        ("ConsumptionTime", Flow(0, 0, 1, 0.0, 20.0), (0, None, False)),
        ("ConsumptionTime", Flow(0, 0, 1, 0.0, 0.0), (2, True, False)),
        ("ConsumptionTime", Flow(90, 10, 10, 0.0, 0.0), (2, True, True)),
    ],
)
def test_no_delivery_counts_as_work_and_removes_no_busy_consumer(kind, flow, expected):
    metric = MetricSpec.model_validate(metric_spec("RabbitMQ", queue="jobs", measure=kind, activationThreshold="2"))
    measured = measure(metric.block, [flow])
    assert (measured.value, measured.active, bool(measured.doubt)) == expected


@pytest.mark.parametrize(
    ("items", "count", "doubt"),
    [
        ([COUNTS | {"name": "b", "state": "down"}], 2, "1 of the 2 queues are down"),
        ([{"name": "b"}], 2, "no statistics yet"),
        ([], 2, "came or went"),
    ],
)
async def test_a_part_of_the_matching_queues_can_only_add_replicas(items, count, doubt):
    with MockServer() as server:
        server.default = Answer({"items": [COUNTS | {"name": "a"}, *items], "filtered_count": count})
        async with connected("RabbitMQ", url=server.url, **LOGIN) as reader:
            measured = await reader.measure(queues={"regex": ".", "whenEmpty": "Zero"})
            assert measured.value == 7
            assert doubt in measured.doubt
            server.default = Answer({"items": items, "filtered_count": 1})
            with pytest.raises(ReadError):
                await reader.measure(queues={"regex": ".", "whenEmpty": "Zero"})
            server.default = Answer({"items": items, "filtered_count": 5001})
            with pytest.raises(ReadError, match="more than 5,000 queues match"):
                await reader.measure(queues={"regex": "."})


async def test_an_oauth2_token_logs_in_to_the_management_api():
    with MockServer() as server, MockServer() as issuer:
        server.default, issuer.default = Answer(COUNTS), Answer({"access_token": "hunter2"})
        oauth2 = {"tokenUrl": issuer.url, "clientId": "me", **refs(clientSecret="password")}
        async with connected("RabbitMQ", {"url": server.url.encode()}, **refs(urlFrom="url"), oauth2=oauth2) as reader:
            assert await reader.read(queue="jobs", framework="None", includeUnacknowledged=False) == 3
    assert [each.headers["Authorization"] for each in server.requests] == ["Bearer hunter2"]


async def test_a_redirect_is_not_followed():
    with MockServer() as server, MockServer() as elsewhere:
        server.default = Answer(COUNTS, 307, [("Location", elsewhere.url)])
        async with connected("RabbitMQ", url=server.url, **LOGIN) as reader:
            with pytest.raises(ReadError, match="redirects are not followed"):
                await reader.read(queue="jobs")
    assert not elsewhere.requests


def address(url, **block):
    source = RabbitMQSource.model_validate(refs(urlFrom="url") | block)
    return address_of(source, Setup(1, {source.url_from: url.encode(), source.username: b"ada", source.password: b"x"}))


@pytest.mark.parametrize(
    ("url", "block", "expected"),
    [
        ("amqp://u:p@mq:5672", {}, ("amqp://mq:5672", "/", "u", "p")),
        ("amqp://u:p@mq/\n", {}, ("amqp://mq", "/", "u", "p")),
        ("amqp://u:p@mq//", {}, ("amqp://mq", "/", "u", "p")),
        ("amqps://u:p%40s@[::1]/%2F", {}, ("amqps://[::1]", "/", "u", "p@s")),
        ("https://u:p@mq/team", {}, ("https://mq", "team", "u", "p")),
        ("https://u:p@mq/rabbitmq/team", {}, ("https://mq/rabbitmq", "team", "u", "p")),
        ("https://u:p@mq/a/b/%2F", {}, ("https://mq/a/b", "/", "u", "p")),
        ("https://u:p@mq/rabbitmq//", {}, ("https://mq/rabbitmq", "/", "u", "p")),
        ("amqp://u:p@mq:5672/team?heartbeat=30", {}, ("amqp://mq:5672", "team", "u", "p")),
        ("amqps://u:p@mq/?keyfile=key.pem", {}, ("amqps://mq", "/", "u", "p")),
        ("http://u:p@mq/team", {"vhost": "other", **LOGIN}, ("http://mq", "other", "ada", "x")),
    ],
)
def test_an_address_in_a_secret(url, block, expected):
    assert address(url, **block) == Address(*expected)


@pytest.mark.parametrize(
    ("url", "block"),
    [
        ("hunter2", {}),
        ("amqp://hunter2", {}),
        ("redis://u:hunter2@mq", {}),
        ("amqp://u:hunter2@mq:port", {}),
        ("amqp://u:hunter2@[mq", {}),
        ("amqp://u:hunter2@mq/prefix/vhost", {}),
        ("amqp://u:1?hunter2@mq", LOGIN),
        ("http://u:hunter2@mq/%2E%2E", {}),
        ("amqp://u:hunter2@mq", {"tls": {}}),
    ],
)
def test_an_unusable_address_in_a_secret_is_refused_and_not_repeated(url, block):
    with pytest.raises(SecretError, match="key url of Secret login") as raised:
        address(url, **block)
    assert "hunter2" not in str(raised.value)


async def test_a_celery_queue_is_known_before_the_statistics_show_its_first_worker():
    class Broker:
        async def counts(self, queue, with_consumers):
            return Counts(0, 0, 0, 5)

        async def has_exchange(self, name):
            return True

    source = RabbitMQSource.model_validate({"url": "http://localhost:9", **LOGIN})
    reader = RabbitMQ(source, Setup(1, dict.fromkeys((source.username, source.password), b"dummy")))
    await reader.close()
    reader._broker = Broker()
    metric = {"sourceRef": {"name": "rabbitmq"}, "queue": "celery", "target": {"type": "Value", "value": 1}}
    # Every ready pod must then answer for itself, or it is not removed.
    assert (await reader.read(RabbitMQMetric.model_validate(metric))).workers.roll_call
