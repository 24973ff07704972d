"""Against moto's server, with keys of its own making. No test lets a client look for an identity or reach AWS."""

import json
import signal
import socket
import sys
from contextlib import closing

import boto3
import pytest
import urllib3
from aiobotocore.session import AioSession
from botocore.exceptions import ClientError

from tests.sources.mock_prometheus import Answer
from tests.sources.mock_prometheus import MockPrometheus as MockServer
from tests.sources.objects import ready_says, scaled
from tests.sources.queues.conftest import NO_CLOUD
from tests.sources.queues.support import Example, connected, metric_spec, refs, source_object
from tests.support.builders import replicas
from tests.support.clusters import fresh_namespace
from trimtab.api.kinds.sqs import SQSSource
from trimtab.decide.waiting_time import Progress
from trimtab.sources.interface import ForbiddenError, Setup
from trimtab.sources.kinds.sqs import client_options, refusal
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

pytestmark = pytest.mark.xdist_group("sqs")
REGION = "eu-west-1"
DUMMY = {"id": b"AKIADUMMY\n", "secret": b"hunter2\n", "token": b"hunter2-token\n"}


class Moto:
    """Checks each request's signature and rights."""

    def __init__(self, process, url):
        self.process, self.url = process, url
        iam = self._client("iam", {"id": b"dummy", "secret": b"dummy"})
        admin = _new_user(iam, "admin", "sqs:*")
        self.key = _new_user(iam, "reader", ["sqs:GetQueueUrl", "sqs:GetQueueAttributes"])
        urllib3.request(
            "POST", f"{url}/moto-api/reset-auth", body=b"0", headers={"Content-Type": "text/plain"}, timeout=60
        )
        self.sqs = self._client("sqs", admin)

    def _client(self, service, key):
        login = {"aws_access_key_id": key["id"].decode(), "aws_secret_access_key": key["secret"].decode()}
        return boto3.Session(**login, region_name=REGION).client(service, endpoint_url=self.url)

    def fill(self, queue, count, **options):
        url = self.sqs.create_queue(QueueName=queue)["QueueUrl"]
        for _ in range(count):
            self.sqs.send_message(QueueUrl=url, MessageBody="x", **options)
        return url


def _new_user(iam, name, actions):
    iam.create_user(UserName=name)
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]}
    iam.put_user_policy(UserName=name, PolicyName="sqs", PolicyDocument=json.dumps(policy))
    key = iam.create_access_key(UserName=name)["AccessKey"]
    return {"id": key["AccessKeyId"].encode(), "secret": key["SecretAccessKey"].encode()}


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    port = free_port()

    def listens():
        with closing(socket.socket()) as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    command = [sys.executable, "-m", "moto.server", "--host", LOOPBACK, "--port", str(port)]
    with Process(command, tmp_path_factory.mktemp("moto") / "moto.log", NO_CLOUD) as process:
        process.wait_until(listens)
        yield Moto(process, f"http://{LOOPBACK}:{port}")


def sqs_at(url, key=DUMMY, **block):
    token = {"sessionToken": "token"} if "token" in key else {}
    return connected("SQS", key, url=url, region=REGION, accessKey=refs(id="id", secret="secret", **token), **block)


def test_from_zero_to_n_and_back_holding_while_sqs_hangs(api, namespace, start_impatient_controller, moto):
    controller = start_impatient_controller()
    url, login = moto.fill("jobs", 0), {name: value.decode() for name, value in moto.key.items()}
    example = Example(api, namespace, "sqs.yaml", login, url=moto.url)
    example.reaches(0)
    example.source_is("Reachable")
    for added, count in ((23, 3), (8, 4)):
        moto.fill("jobs", added)
        example.reaches(count)

    moto.process.send_signal(signal.SIGSTOP)
    try:
        example.holds(4, "no answer within 3 s")
    finally:
        moto.process.send_signal(signal.SIGCONT)
    moto.sqs.purge_queue(QueueUrl=url)
    example.reaches(0)
    example.assert_nothing_leaked(controller)
    assert not any(value in controller.log for value in login.values())


async def test_visible_and_in_flight_messages_count_and_delayed_ones_on_request(moto):
    url = moto.fill("counted", 5)
    moto.fill("counted", 1, DelaySeconds=900)
    moto.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=2, VisibilityTimeout=900)
    async with sqs_at(moto.url, moto.key) as reader:
        assert await reader.read(queue="counted") == 5
        assert await reader.read(queue="counted", includeInFlight=False) == 3
        assert await reader.read(queue="counted", includeDelayed=True) == 6
        assert (await reader.measure(queue="counted", startWithinSeconds=60)).progress == Progress(finished=None)


async def test_a_missing_queue_is_a_failure_until_it_is_there(moto):
    async with sqs_at(moto.url, moto.key) as reader:
        await reader.check()
        for count in (1, 2):
            with pytest.raises(ReadError, match="the queue does not exist"):
                await reader.read(queue="comes-and-goes")
            url = moto.fill("comes-and-goes", count)
            assert await reader.read(queue="comes-and-goes") == count
            moto.sqs.delete_queue(QueueUrl=url)


async def test_a_bad_key_is_refused(moto):
    for key in (moto.key | {"secret": b"hunter2"}, moto.key | {"id": b"AKIADUMMY"}):
        async with sqs_at(moto.url, key) as reader:
            with pytest.raises(ReadError, match="refused the login"):
                await reader.check()


async def test_a_denial_proves_the_login_and_names_the_rights():
    with MockServer() as server:
        server.default = Answer({"__type": "com.amazon.coral.service#AccessDeniedException"}, 403)
        async with sqs_at(server.url) as reader:
            await reader.check()
            with pytest.raises(ReadError, match="allow sqs:GetQueueUrl"):
                await reader.read(queue="jobs")


async def test_neither_a_queues_url_nor_a_redirect_nor_the_environment_moves_a_request(monkeypatch):
    with MockServer() as server, MockServer() as elsewhere:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SQS", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, elsewhere.url)
        counts = {"ApproximateNumberOfMessages": "3", "ApproximateNumberOfMessagesNotVisible": "4"}
        server.default = Answer({"QueueUrl": f"{elsewhere.url}/1/jobs", "Attributes": counts})
        async with sqs_at(server.url, account="123456789012") as reader:
            assert [await reader.read(queue="jobs") for _ in range(2)] == [7, 7]
            server.default = Answer({}, 307, [("Location", elsewhere.url)])
            with pytest.raises(ReadError, match="redirects are not followed"):
                await reader.read(queue="jobs")
    assert not elsewhere.requests
    assert [each.headers["X-Amz-Target"] for each in server.requests] == [
        "AmazonSQS.GetQueueUrl",
        *["AmazonSQS.GetQueueAttributes"] * 3,
    ]
    assert {each.headers["X-Amz-Security-Token"] for each in server.requests} == {"hunter2-token"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer({"QueueUrl": "jobs", "Attributes": {"ApproximateNumberOfMessages": "3"}}), "not that of SQS"),
        (Answer(b"<html>hunter2"), "not that of SQS"),
        (Answer({"__type": "com.amazonaws.sqs#RequestThrottled", "message": "hunter2"}, 403), "limiting"),
        (Answer({"__type": "hunter2", "message": "hunter2"}, 500), "HTTP 500"),
    ],
)
async def test_a_bad_answer_is_a_failure_in_our_words(answer, cause):
    with MockServer() as server:
        server.default = answer
        async with sqs_at(server.url) as reader:
            with pytest.raises(ReadError, match=cause) as raised:
                await reader.read(queue="jobs")
    assert "hunter2" not in str(raised.value)


async def test_a_closed_port_is_named():
    async with sqs_at(f"http://{LOOPBACK}:{free_port()}") as reader:
        with pytest.raises(ReadError, match="the connection was refused"):
            await reader.check()


def test_a_role_that_is_denied_is_not_taken_for_a_queue_that_is():
    denied = ClientError({"Error": {"Code": "AccessDenied"}}, "AssumeRoleWithWebIdentity")
    assert "trust policy" in str(refusal(denied))


def test_the_controllers_identity_needs_the_controllers_namespace():
    source = SQSSource(region=REGION, use_controller_identity=True)
    with pytest.raises(ForbiddenError):
        client_options(source, Setup(1))
    assert set(client_options(source, Setup(1, beside_controller=True))) == {"region_name", "config"}


@pytest.mark.parametrize(
    ("region", "host"), [(REGION, "sqs.eu-west-1.amazonaws.com"), ("cn-north-1", "sqs.cn-north-1.amazonaws.com.cn")]
)
async def test_the_controllers_identity_is_for_the_regions_own_endpoint(monkeypatch, region, host):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{free_port()}")
    options = client_options(SQSSource(region=region, use_controller_identity=True), Setup(1, beside_controller=True))
    # This client has a dummy key, and sends nothing.
    async with AioSession().create_client("sqs", aws_access_key_id="x", aws_secret_access_key="x", **options) as client:
        assert client.meta.endpoint_url == f"https://{host}"


def test_another_namespace_is_refused_the_controllers_identity(api, cluster, start_impatient_controller):
    # Were the rule broken, the client would stop at this profile, before any search or request.
    start_impatient_controller({"AWS_PROFILE": "does-not-exist"})
    with fresh_namespace(cluster) as tenant:
        source = api.create(source_object(tenant, "SQS", region=REGION, useControllerIdentity=True))
        worker, scaler = scaled(api, tenant, "worker", metric_spec("SQS", queue="jobs"), start=3)
        assert (
            ready_says(api, source, "only for a MetricSource in the controller's namespace")["reason"] == "InvalidSpec"
        )
        ready_says(api, scaler, "only for a MetricSource in the controller's namespace")
        assert replicas(api, worker) == 3
