"""Roles against moto, which checks signatures and rights; other signatures against AWS's published algorithm."""

import base64
import hashlib
import hmac
import json
import re
import socket
import struct
import sys
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import boto3
import pytest
import urllib3

from tests.sources.kinds.stand_in import StandIn
from tests.sources.kinds.support import NO_CLOUD, connected, fails, setup_for
from tests.sources.mock_prometheus import Answer, MockPrometheus
from tests.sources.queues import mock_kafka
from tests.sources.queues.support import refs
from trimtab.api.logins import AwsLogin
from trimtab.sources.interface import ForbiddenError, Requester
from trimtab.sources.logins.aws import KafkaToken
from trimtab.sources.logins.aws_keys import AwsKeys
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

REGION = "eu-west-1"
ROLE = "arn:aws:iam::123456789012:role/reader"
KEY = {"region": REGION, "accessKey": refs(id="id", secret="secret")}
DUMMY = {"id": "AKIADUMMY", "secret": "hunter2"}
ASSUMED = """<{action}Response><{action}Result><Credentials><AccessKeyId>ASIA{number}</AccessKeyId>
<SecretAccessKey>hunter2</SecretAccessKey><SessionToken>hunter2-session</SessionToken>
<Expiration>{expiration}</Expiration></Credentials></{action}Result></{action}Response>"""


class Sts(StandIn):
    expiration = "2100-01-01T00:00:00Z"

    def answer(self, request):
        action, number = request.parameters["Action"], len(self.requests)
        return Answer(ASSUMED.format(action=action, number=number, expiration=self.expiration).encode())


@pytest.fixture(autouse=True)
def sts(_no_cloud, monkeypatch):
    """For every test, so that none can reach AWS's own."""
    with Sts() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", server.url)
        yield server


def policy(action, **fields):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, **fields}]})


def check_logins_from_now_on(moto):
    urllib3.request("POST", f"{moto}/moto-api/reset-auth", body=b"0", headers={"Content-Type": "text/plain"})


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


async def test_a_role_reads_a_queue_that_the_key_alone_may_not(tmp_path, monkeypatch):
    port = free_port()
    url, command = f"http://{LOOPBACK}:{port}", [sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", str(port)]
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", url)
    with Process(command, tmp_path / "moto.log", NO_CLOUD) as moto:
        moto.wait_until(lambda: listens(port))
        iam, sqs = (boto3.Session(*DUMMY.values()).client(name, REGION, endpoint_url=url) for name in ("iam", "sqs"))
        sqs.send_message(QueueUrl=sqs.create_queue(QueueName="jobs")["QueueUrl"], MessageBody="x")
        user = iam.create_user(UserName="app")["User"]["Arn"]
        iam.put_user_policy(UserName="app", PolicyName="a", PolicyDocument=policy("sts:AssumeRole", Resource="*"))
        iam.create_role(RoleName="reader", AssumeRolePolicyDocument=policy("sts:AssumeRole", Principal={"AWS": user}))
        iam.put_role_policy(RoleName="reader", PolicyName="a", PolicyDocument=policy("sqs:Get*", Resource="*"))
        made = iam.create_access_key(UserName="app")["AccessKey"]
        key = {"id": made["AccessKeyId"], "secret": made["SecretAccessKey"]}
        check_logins_from_now_on(url)

        async with connected("SQS", key, url=url, **KEY) as reader:
            with fails("denied|refused"):
                await reader.read(queue="jobs")
        async with connected("SQS", key, url=url, roleArn=ROLE, **KEY) as reader:
            assert await reader.read(queue="jobs") == 1
        async with connected("SQS", key | {"secret": "hunter2"}, url=url, roleArn=ROLE, **KEY) as reader:
            with fails("AWS refused the role"):
                await reader.check()


@pytest.mark.parametrize(
    ("expiration", "used"), [("2100-01-01T00:00:00Z", ["ASIA1", "ASIA1"]), ("2000-01-01T00:00:00Z", ["ASIA1", "ASIA2"])]
)
async def test_a_queue_is_asked_with_the_roles_latest_keys(sts, expiration, used):
    sts.expiration = expiration
    with MockPrometheus() as sqs:
        sqs.default = Answer({"QueueUrl": "jobs"})
        async with connected("SQS", DUMMY, url=sqs.url, roleArn=ROLE, externalId="shop", **KEY) as reader:
            await reader.check()
            await reader.check()
    assert [re.search("Credential=([^/]+)", each.headers["Authorization"])[1] for each in sqs.requests] == used
    assert sts.requests[0].parameters["ExternalId"] == "shop"


async def test_a_huge_reply_from_sqs_is_cut_off():
    with MockPrometheus() as sqs:
        sqs.default = Answer({"QueueUrl": "x" * 2**21})
        async with connected("SQS", DUMMY, url=sqs.url, **KEY) as reader:
            with fails("larger than 64 KiB"):
                await reader.check()


async def test_a_role_can_trust_the_controllers_service_account(sts, monkeypatch, tmp_path):
    login = AwsLogin(region=REGION, use_controller_identity=True, role_arn=ROLE, web_identity=True)
    with fails("controller's namespace", ForbiddenError):
        AwsKeys(login, setup_for(login))
    with fails("no AWS identity"):
        await AwsKeys(login, setup_for(login, beside_controller=True)).get()
    (tmp_path / "token").write_text("hunter2-pod")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    assert (await AwsKeys(login, setup_for(login, beside_controller=True)).get()).access_key == "ASIA1"
    (request,) = sts.requests
    assert (request.parameters["RoleArn"], request.parameters["WebIdentityToken"]) == (ROLE, "hunter2-pod")
    assert "Authorization" not in request.headers


def signature(method, path, query, headers, body, service, time):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    lines = [f"{name}:{value}" for name, value in headers.items()]
    request = [
        method,
        path,
        urlencode(sorted(query.items()), quote_via=quote),
        *lines,
        "",
        ";".join(headers),
        digest(body),
    ]
    scope, key = [time[:8], REGION, service, "aws4_request"], b"AWS4hunter2"
    for part in [*scope, "\n".join(["AWS4-HMAC-SHA256", time, "/".join(scope), digest("\n".join(request))])]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("query", ['sum(a{b=~"c+ é/*"}) + 1', f'a{{b="{"c " * 2000}"}}'], ids=["get", "post"])
async def test_a_query_is_signed_as_it_arrives(query):
    with MockPrometheus() as server:
        url = f"{server.url}/workspaces/ws-1"
        async with connected("Prometheus", DUMMY, url=url, sigv4=KEY | {"roleArn": ROLE}) as reader:
            assert await reader.read(Requester("shop", "web"), query=query) == 1
    ((method, path, parameters, headers, body),) = server.requests
    names, sent = re.search("SignedHeaders=(.*), Signature=(.*)", headers["Authorization"]).groups()
    assert names == "host;x-amz-date;x-amz-security-token"
    in_url = parameters if method == "GET" else {}
    signed = {name: headers[name] for name in names.split(";")}
    assert sent == signature(method, path, in_url, signed, body, "aps", headers["X-Amz-Date"])


class MskVisit(mock_kafka._Visit):
    """Admits a client whose token is a signed request to connect."""

    def _log_in(self):
        assert self._next(mock_kafka.SASL_HANDSHAKE)[2:] == b"OAUTHBEARER"
        self._answer(struct.pack(">hih", 0, 1, 11) + b"OAUTHBEARER")
        token = re.search(rb"auth=Bearer ([-\w]+)", self._next(mock_kafka.SASL_AUTHENTICATE))[1]
        url = urlsplit(base64.urlsafe_b64decode(token + b"==").decode())
        query = dict(parse_qsl(url.query))
        assert (url.netloc, query["Action"]) == (f"kafka.{REGION}.amazonaws.com", "kafka-cluster:Connect")
        assert query.pop("User-Agent")
        sent = query.pop("X-Amz-Signature")
        expected = signature("GET", "/", query, {"host": url.netloc}, "", "kafka-cluster", query["X-Amz-Date"])
        return self._conclude(sent == expected, "")


async def test_kafka_is_read_with_an_iam_login(sts):
    with mock_kafka.MockKafka(1) as kafka:
        kafka.create("jobs", 1)
        kafka.produce("jobs", 500)
        kafka.commit("jobs", "workers", 100)
        with mock_kafka.Gate(kafka, "OAUTHBEARER") as gate:
            gate.RequestHandlerClass = MskVisit
            block = {"bootstrapServers": [gate.address], "tls": refs(ca="ca")}
            async with connected("Kafka", DUMMY, awsIam=KEY, **block) as reader:
                assert await reader.read(topic="jobs", group="workers") == 400
            async with connected("Kafka", DUMMY | {"secret": "wrong"}, awsIam=KEY, **block) as reader:
                with fails("refused the login"):
                    await reader.check()
            sts.default = Answer(b"<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", 403)
            async with connected("Kafka", DUMMY, awsIam=KEY | {"roleArn": ROLE}, **block) as reader:
                with fails("AWS refused the role"):
                    await reader.check()


def test_the_controllers_identity_goes_only_to_msks_brokers():
    login = AwsLogin(region=REGION, use_controller_identity=True)
    setup, broker = setup_for(login, beside_controller=True), f"b-1.shop.abc.c2.kafka.{REGION}.amazonaws.com:9098"
    assert KafkaToken(login, [broker], setup)
    for other in ("kafka:9098", f"kafka.{REGION}.elb.amazonaws.com:9098", broker.replace(":", ".example:")):
        with fails("cloud's own addresses", ForbiddenError):
            KafkaToken(login, [broker, other], setup)
