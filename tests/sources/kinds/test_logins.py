"""Every issuer here is on loopback. The controller's identity is only ever asked for its headers, which go nowhere."""

import asyncio
import base64
from functools import partialmethod
from urllib.parse import unquote_plus

import jwt
import pytest
from azure.identity.aio import WorkloadIdentityCredential
from pydantic import ValidationError

from tests.sources.kinds.stand_in import StandIn
from tests.sources.kinds.support import connected, fails, google_key, rsa_key, setup_for, source_block
from tests.sources.mock_prometheus import Answer
from tests.sources.queues.support import PASSWORD, SECRETS, refs, server_context
from trimtab.api.logins import ManagedPrometheus
from trimtab.sources.interface import ForbiddenError, load
from trimtab.sources.kinds.prometheus import prometheus_login
from trimtab.sources.logins import azure
from trimtab.sources.logins.common import Expiring, Renewing
from trimtab.sources.replies import ReadError

CLIENT, TENANT = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
AZURE = {"url": "https://shop.westeurope.prometheus.monitor.azure.com", "azureIdentity": {}}
GOOGLE = {"url": "https://monitoring.googleapis.com/v1", "googleLogin": {"useControllerIdentity": True}}
AWS = {
    "url": "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1",
    "sigv4": {"region": "eu-west-1", "useControllerIdentity": True},
}


class Issuer(StandIn):
    reply = Answer({"access_token": "hunter2-token", "expires_in": "3600", "token_type": "Bearer"})

    def answer(self, request):
        return self.reply


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


def login_of(beside_controller=True, **block):
    server = ManagedPrometheus.model_validate(block)
    return prometheus_login(server, setup_for(server, beside_controller=beside_controller))


async def authorization(login):
    return (await login.headers("GET", "", b""))["Authorization"]


async def test_a_credential_is_renewed_early_and_outlasts_its_issuer():
    now, fetched, down = 0, [], False

    async def fetch():
        fetched.append(now)
        await asyncio.sleep(0)
        if down:
            raise ReadError("down")
        return Expiring(f"from {now}", 100)

    token = Renewing(fetch, lambda: now)
    assert await asyncio.gather(token.get(), token.get()) == ["from 0"] * 2
    for now, expected in ((49, "from 0"), (50, "from 50")):  # noqa: B007
        assert await token.get() == expected
    down = True
    for now in (100, 101, 149):  # noqa: B007
        assert await token.get() == "from 50"
    now = 150
    with fails("down"):
        await token.get()
    now, down = 155, False
    assert await token.get() == "from 155"
    assert fetched == [0, 50, 100, 149, 155]


@pytest.mark.parametrize("block", [AZURE, GOOGLE, AWS], ids=["azure", "google", "aws"])
def test_the_controllers_identity_serves_its_namespace_and_its_cloud_alone(block):
    assert login_of(**block)
    with fails("controller's namespace", ForbiddenError):
        login_of(beside_controller=False, **block)
    host = block["url"].split("/")[2]
    for url in (f"http://{host}", f"https://{host}.example", f"https://a.example/{host}", f"https://{host}:8443"):
        with fails("cloud's own addresses", ForbiddenError):
            login_of(**block | {"url": url})


@pytest.mark.parametrize(
    ("kind", "block", "elsewhere"),
    [
        ("AzureQueue", {"host": "shop.queue.core.windows.net", "azureIdentity": {}}, {"host": "shop.example"}),
        ("AzureServiceBus", {"host": "shop.servicebus.windows.net", "azureIdentity": {}}, {"host": "shop.example"}),
        ("AzureQueue", {"host": "shop.queue.core.windows.net", "azureIdentity": {}}, refs(connectionString="user")),
        ("PubSub", {"googleLogin": {"useControllerIdentity": True}}, {"url": "https://shop.example"}),
    ],
)
async def test_nor_does_a_queue_get_it_from_elsewhere_or_for_elsewhere(kind, block, elsewhere):
    source = source_block(kind, **block)
    with fails("controller's namespace", ForbiddenError):
        (await load(kind))(source, setup_for(source))
    with pytest.raises(ValidationError):
        source_block(kind, **block | elsewhere)


def test_a_server_has_one_login():
    for other in (refs(bearerToken="user"), {"sigv4": AWS["sigv4"]}, {"googleLogin": GOOGLE["googleLogin"]}):
        with pytest.raises(ValidationError, match="another login"):
            login_of(**AZURE, **other)


async def test_azure_trades_the_pods_token_for_one_of_the_service(monkeypatch, tmp_path):
    with fails("no Azure identity"):
        await authorization(login_of(**AZURE))
    (tmp_path / "token").write_text("hunter2-pod")
    (tmp_path / "ca.pem").write_bytes(SECRETS["ca"])
    with Issuer(server_context()) as issuer:
        pod = {"CLIENT_ID": TENANT, "TENANT_ID": TENANT, "FEDERATED_TOKEN_FILE": tmp_path / "token"}
        for name, value in (pod | {"AUTHORITY_HOST": issuer.url}).items():
            monkeypatch.setenv(f"AZURE_{name}", str(value))
        # aiohttp read the system's authorities when it was imported.
        trusting = partialmethod(WorkloadIdentityCredential.__init__, connection_verify=str(tmp_path / "ca.pem"))
        monkeypatch.setattr(WorkloadIdentityCredential, "__init__", trusting)
        login = login_of(**AZURE | {"azureIdentity": {"clientId": CLIENT}})
        assert await authorization(login) == "Bearer hunter2-token"
        (request,) = issuer.requests
        assert request.path == f"/{TENANT}/oauth2/v2.0/token"
        assert [request.parameters[name] for name in ("client_id", "client_assertion", "scope")] == [
            CLIENT,
            "hunter2-pod",
            "https://prometheus.monitor.azure.com/.default",
        ]
        issuer.reply = Answer({"error": "invalid_client", "error_description": "hunter2"}, 401)
        with fails("federated credential"):
            await authorization(login_of(**AZURE))


async def test_google_gives_the_controller_a_token_that_only_reads_metrics(monkeypatch, tmp_path, issuer):
    with fails("no Google identity"):
        await authorization(login_of(**GOOGLE))
    (tmp_path / "key.json").write_text(google_key(token_uri=issuer.url))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
    login = login_of(**GOOGLE)
    assert (await authorization(login), await login.project()) == ("Bearer hunter2-token", "shop")
    assertion = issuer.requests[0].parameters["assertion"]
    claims = jwt.decode(assertion, rsa_key().public_key(), ["RS256"], options={"verify_aud": False})
    assert claims["scope"] == "https://www.googleapis.com/auth/monitoring.read"
    issuer.reply = Answer({"error": "invalid_grant", "error_description": "hunter2"}, 400)
    with fails("Google gave the controller no token"):
        await authorization(login_of(**GOOGLE))


def with_oauth2(issuer, service, **fields):
    login = {"tokenUrl": f"{issuer.url}/token/", "clientId": "trim:tab", **refs(clientSecret="password"), **fields}
    return connected("HTTP", url=service.url, oauth2=login)


async def test_one_oauth2_token_serves_many_requests():
    with Issuer(server_context()) as issuer, Issuer() as service:
        fields = {"scopes": ["a", "b"], "parameters": {"audience": "shop"}, "tls": refs(ca="ca")}
        async with with_oauth2(issuer, service, **fields) as reader:
            await asyncio.gather(*(reader.check() for _ in range(5)))
    assert [each.headers["Authorization"] for each in service.requests] == ["Bearer hunter2-token"] * 5
    (request,) = issuer.requests
    assert (request.method, request.path) == ("POST", "/token/")
    assert request.parameters == {"grant_type": "client_credentials", "scope": "a b", "audience": "shop"}
    basic = base64.b64decode(request.headers["Authorization"].removeprefix("Basic ")).decode()
    assert list(map(unquote_plus, basic.split(":"))) == ["trim:tab", PASSWORD]


async def test_an_issuer_that_wants_the_secret_in_the_form_gets_it_there(issuer):
    issuer.default = lambda request: (
        Issuer.reply if request.parameters.get("client_secret") == PASSWORD else Answer({}, 401)
    )
    with Issuer() as service:
        async with with_oauth2(issuer, service) as reader:
            await reader.check()
    assert service.requests[0].headers["Authorization"] == "Bearer hunter2-token"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Answer({"error": "hunter2"}, 400), "check clientId"),
        (Answer({"access_token": "hunter2\r\nHost: a"}), "no access token"),
        (Answer(b"<html>hunter2"), "no access token"),
        (Answer({}, 307, [("Location", "/")]), "redirects"),
    ],
)
async def test_without_a_token_nothing_is_sent(issuer, reply, cause):
    issuer.reply = reply
    with Issuer() as service:
        async with with_oauth2(issuer, service) as reader:
            with fails(f"oauth2.tokenUrl.*{cause}"):
                await reader.check()
    assert not service.requests


async def test_a_broker_gets_only_a_token_for_its_own_application_over_verified_tls(monkeypatch):
    asked = []

    async def token(identity, scope):
        asked.append((identity.client_id, scope))
        return Expiring("hunter2-token", 3600)

    monkeypatch.setattr(azure, "_token", token)
    login = {"azureIdentity": {"clientId": CLIENT}, "azureResource": "api://rabbitmq"}
    with Issuer(server_context()) as broker:
        block = {"url": broker.url, "tls": refs(ca="ca"), **login}
        async with connected("RabbitMQ", beside_controller=True, **block) as reader:
            await reader.check()
        with fails("controller's namespace", ForbiddenError):
            await connected("RabbitMQ", **block).__aenter__()
        with fails("must start with https://"):
            plain = {"url": broker.url.replace("https", "http")}
            await connected("RabbitMQ", plain, beside_controller=True, **refs(urlFrom="url"), **login).__aenter__()
    assert [each.headers["Authorization"] for each in broker.requests] == ["Bearer hunter2-token"]
    assert asked == [(CLIENT, "api://rabbitmq/.default")]
    for change in (
        {"azureResource": "https://management.azure.com"},
        {"azureResource": "api://AzureADTokenExchange"},
        {"azureIdentity": {}},
        {"tls": {"insecureSkipVerify": True}},
    ):
        with pytest.raises(ValidationError):
            source_block("RabbitMQ", **block | change)
