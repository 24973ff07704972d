"""Against a stand-in, written from the reference of Cloud Monitoring's timeSeries.list."""

import json
import re
from datetime import UTC, datetime, timedelta

import jwt
import pytest

from tests.sources.kinds.stand_in import StandIn, from_zero_to_n_and_back
from tests.sources.kinds.support import connected, fails, google_key, rsa_key
from tests.sources.mock_prometheus import Answer, MockPrometheus
from tests.sources.queues.support import Example, refs
from trimtab.sources.interface import ForbiddenError, SecretError

UNDELIVERED, AGE = "num_undelivered_messages", "oldest_unacked_message_age"


class Monitoring(StandIn):
    def __init__(self):
        super().__init__()
        # (project, subscription, metric) -> {a sample's age in seconds: its value}
        self.samples = {}

    def answer(self, request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        claims = jwt.decode(token, rsa_key().public_key(), ["RS256"], audience="https://monitoring.googleapis.com/")
        if claims["iss"] != "reader@shop.example":
            return Answer({"error": {"message": "hunter2"}}, 403)
        wanted = dict(re.findall(r'([\w.]+) = "([^"]*)"', request.parameters["filter"]))
        project = re.fullmatch("/v3/projects/(.*)/timeSeries", request.path)[1]
        metric = wanted["metric.type"].removeprefix("pubsub.googleapis.com/subscription/")
        samples = self.samples.get((project, wanted["resource.labels.subscription_id"], metric), {})
        start, end = (datetime.fromisoformat(request.parameters[f"interval.{edge}Time"]) for edge in ("start", "end"))
        points = [
            {"interval": {"endTime": f"{moment:%Y-%m-%dT%H:%M:%SZ}"}, "value": {"int64Value": str(value)}}
            for age, value in sorted(samples.items())
            if start < (moment := datetime.now(UTC) - timedelta(seconds=age)) <= end
        ]
        return Answer({"timeSeries": [{"valueType": "INT64", "points": points}]} if points else {"unit": "1"})


@pytest.fixture
def monitoring():
    with Monitoring() as server:
        yield server


def pub_sub(server, key=None, **block):
    login = refs(serviceAccountKey="google")
    return connected("PubSub", {"google": key or google_key()}, url=server.url, googleLogin=login, **block)


def test_from_zero_to_n_and_back_holding_while_monitoring_fails(api, namespace, impatient_controller, monitoring):
    def set_backlog(count):
        monitoring.samples["shop", "jobs", UNDELIVERED] = {170: count, 230: 500}

    example = Example(api, namespace, "pubsub.yaml", {"key.json": google_key()}, url=monitoring.url)
    from_zero_to_n_and_back(example, monitoring, set_backlog)
    example.assert_nothing_leaked(impatient_controller)


async def test_the_latest_sample_counts_and_tells_its_age(monitoring):
    monitoring.samples = {("shop", "jobs", UNDELIVERED): {90: 7, 150: 9}, ("other", "jobs", AGE): {90: 40}}
    async with pub_sub(monitoring) as reader:
        reading = await reader.measure(subscription="jobs")
        assert reading.value == 7
        assert 90 <= datetime.now(UTC).timestamp() - reading.measured_at < 150
        elsewhere = await reader.read(
            subscription="projects/other/subscriptions/jobs", measure="OldestUnackedMessageAge"
        )
        assert elsewhere == 40


async def test_no_recent_sample_is_zero_only_on_request(monitoring):
    monitoring.samples["shop", "jobs", UNDELIVERED] = {400: 7}
    async with pub_sub(monitoring) as reader:
        await reader.check()
        with fails("no sample"):
            await reader.read(subscription="jobs")
        assert await reader.read(subscription="jobs", whenEmpty="Zero") == 0


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(b"<html>hunter2"), "not that of Cloud Monitoring"),
        (Answer({"executionErrors": [{"message": "hunter2"}]}), "incomplete"),
        (Answer({"error": "hunter2"}, 403), "roles/monitoring.viewer"),
    ],
)
async def test_a_bad_answer_is_never_zero(monitoring, answer, cause):
    monitoring.default = answer
    async with pub_sub(monitoring) as reader:
        with fails(cause):
            await reader.read(subscription="jobs", whenEmpty="Zero")


async def test_a_sources_project_is_the_only_one(monitoring):
    async with pub_sub(monitoring, project="shop") as reader:
        with fails("another project", ForbiddenError):
            await reader.read(subscription="projects/other/subscriptions/jobs")
    assert not monitoring.requests


async def test_a_key_names_no_address_file_or_program_for_us(monitoring, tmp_path):
    with MockPrometheus() as elsewhere:
        async with pub_sub(monitoring, google_key(token_uri=elsewhere.url)) as reader:
            await reader.check()
        program = {"executable": {"command": f"touch {tmp_path}/ran"}}
        for source in (program, {"url": elsewhere.url}):
            key = {"type": "external_account", "token_url": elsewhere.url, "credential_source": source, "x": "hunter2"}
            async with pub_sub(monitoring, json.dumps(key)) as reader:
                with fails("not the JSON key of a service account", SecretError):
                    await reader.check()
    assert not elsewhere.requests
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("key", ["hunter2", json.dumps({"client_email": "a", "private_key": "hunter2"})])
async def test_a_broken_key_is_not_repeated(monitoring, key):
    async with pub_sub(monitoring, key) as reader:
        with fails("not the JSON key", SecretError):
            await reader.check()


async def test_a_key_that_would_take_long_to_check_is_refused():
    secrets = {"key": google_key(private_key="A" * 3300)}
    login = {"serviceAccountKey": {"name": "login", "key": "key"}}
    async with connected("PubSub", secrets, url="http://127.0.0.1:1", googleLogin=login) as reader:
        with fails("more than 2,048 bits"):
            await reader.check()
