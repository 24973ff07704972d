"""Against moto, in this process. It checks each request's signature and rights."""

import asyncio
import json
import time
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from moto import settings
from moto.cloudwatch.models import cloudwatch_backends
from moto.core import DEFAULT_ACCOUNT_ID
from moto.iam.models import iam_backends
from moto.server import create_backend_app

from tests.sources.hosted.services import Service
from tests.sources.hosted.support import URL, metric, on_loopback
from tests.sources.kinds.support import connected, fails
from tests.sources.mock_prometheus import Answer
from tests.sources.queues.support import refs
from trimtab.sources.interface import ForbiddenError

REGION = "eu-west-1"
LOGIN = {"region": REGION, "accessKey": refs(id="id", secret="secret")}


class Moto(Service):
    def __init__(self):
        super().__init__()
        self._client, self.bodies = create_backend_app("cloudwatch").test_client(), []
        self._metrics, self._iam = (
            cloudwatch_backends[DEFAULT_ACCOUNT_ID][REGION],
            iam_backends[DEFAULT_ACCOUNT_ID]["aws"],
        )
        # moto names the right after the endpoint, where AWS has cloudwatch:GetMetricData.
        self.key = self.new_key("monitoring:GetMetricData")

    def new_key(self, action):
        name, statement = f"user-{len(self._iam.users)}", {"Effect": "Allow", "Action": action, "Resource": "*"}
        self._iam.create_user(REGION, name)
        self._iam.put_user_policy(name, "own", json.dumps({"Version": "2012-10-17", "Statement": [statement]}))
        key = self._iam.create_access_key(name)
        return {"id": key.access_key_id, "secret": key.secret_access_key}

    def put(self, value, ago, lane="mail"):
        point = {"MetricName": "Backlog", "Dimensions": [{"Name": "Lane", "Value": lane}], "Value": value}
        at = datetime.fromtimestamp(time.time() - ago, UTC).replace(tzinfo=None)
        self._metrics.put_metric_data("Shop", [point | {"Timestamp": at, "Unit": "Count"}])

    def clear(self):
        self._metrics.metric_data.clear()

    def answer(self, request):
        self.bodies.append(json.loads(request.body))
        where = f"http://{request.headers['Host']}"
        reply = self._client.post(
            request.path, base_url=where, headers=list(request.headers.items()), data=request.body
        )
        return Answer(reply.data, reply.status_code)


@pytest.fixture
def moto():
    with patch.object(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0), on_loopback(service := Moto()) as server:
        service.url, service.server = server.url, server
        yield service
        service.clear()


def backlog(lane="mail", **more):
    return {"metric": {"namespace": "Shop", "name": "Backlog", "dimensions": {"Lane": lane}, **more}}


def cloud_watch_at(url, key):
    return connected("CloudWatch", key, url=url, **LOGIN)


def test_a_workload_goes_from_zero_to_n_and_back_and_holds_while_cloudwatch_is_down(moto, world):
    def set_load(load):
        moto.clear()
        for minutes in range(-5, 2):
            moto.put(load, 60 * minutes)
        moto.put(load, -420)

    world.service = moto
    world.add_secret(**moto.key)
    source = world.add_source("CloudWatch", url=URL, **LOGIN)
    world.takes_a_workload_from_zero_to_n_and_back(source, metric("CloudWatch", **backlog()), set_load)


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        (backlog(), 6),
        (backlog(statistic="Sum", unit="Count"), 12),
        (backlog() | {"delaySeconds": 120}, 1),
        (backlog("sms") | {"valueWhenEmpty": "0.5"}, 0.5),
    ],
)
def test_the_value_is_the_latest_complete_point(moto, world, fields, value):
    world.service = moto
    world.run(30)
    for each, ago in ((1, 180), (4, 60), (8, 60), (100, 10)):
        moto.put(each, ago)

    async def read():
        async with cloud_watch_at(URL, moto.key) as reader:
            return await reader.read(**fields)

    assert world.finish(read()) == value


async def test_no_point_is_not_zero(moto):
    async with cloud_watch_at(moto.url, moto.key) as reader:
        await reader.check()
        with fails("there is no data"):
            await reader.read(**backlog())


async def test_a_wrong_key_and_a_missing_right_are_told_apart(moto):
    for key, cause in (
        (moto.key | {"secret": "hunter2"}, "refused the login"),
        (moto.new_key("sqs:*"), "allow cloudwatch:GetMetricData"),
    ):
        async with cloud_watch_at(moto.url, key) as reader:
            with fails(cause):
                await reader.check()


@pytest.mark.parametrize(("status", "cause"), [("Forbidden", "denied"), ("InternalError", "incomplete")])
async def test_a_result_that_failed_is_not_taken_for_an_empty_one(moto, status, cause):
    moto.server.default = Answer({"MetricDataResults": [{"Id": "q0", "StatusCode": status, "Values": []}]})
    async with cloud_watch_at(moto.url, moto.key) as reader:
        with fails(cause):
            await reader.read(**backlog(), valueWhenEmpty=0)


async def test_a_result_that_is_left_for_the_next_page_is_not_taken_for_an_empty_one(moto):
    moto.server.default = Answer({"MetricDataResults": [], "NextToken": "more"})
    async with cloud_watch_at(moto.url, moto.key) as reader:
        with fails("incomplete"):
            await reader.read(expression="1", valueWhenEmpty=0)


async def test_of_an_expressions_series_the_first_counts(moto):
    moto.server.default = Answer({"MetricDataResults": [{"Id": "q0", "Values": [n, 1]} for n in (7, 9)]})
    expression = 'SELECT MAX(Backlog) FROM "Shop" GROUP BY Lane'
    async with cloud_watch_at(moto.url, moto.key) as reader:
        assert await reader.read(expression=expression, account="123456789012") == 7
    (sent,) = json.loads(moto.server.requests[0].body)["MetricDataQueries"]
    assert sent == {"Id": "q0", "Expression": expression, "Period": 60, "AccountId": "123456789012"}


def test_metrics_share_a_request_each_period_and_expressions_go_alone(moto, world):
    world.service = moto
    for lane in range(5):
        moto.put(lane, 60, str(lane))
    blocks = [*(backlog(str(lane)) for lane in range(5)), {"expression": "1", "valueWhenEmpty": 0}]

    async def read_every_five_seconds():
        async with cloud_watch_at(URL, moto.key) as reader:
            for _ in range(18):
                reads = asyncio.gather(*(reader.read(**block) for block in blocks), return_exceptions=True)
                values, _ = await asyncio.gather(reads, asyncio.sleep(5))
            return values

    assert world.finish(read_every_five_seconds())[:5] == [0, 1, 2, 3, 4]
    assert [len(body["MetricDataQueries"]) for body in moto.bodies] == [1] * 6 + [5, 1] * 2


async def test_the_controllers_identity_serves_only_its_own_namespace():
    with fails("in the controller's namespace", ForbiddenError):
        async with connected("CloudWatch", region=REGION, useControllerIdentity=True):
            pass
