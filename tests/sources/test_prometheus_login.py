"""Headers, logins and TLS, with Secrets' values given directly."""

import base64
import ssl

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from pydantic import ValidationError

from tests.sources.live import opener, read
from tests.sources.mock_prometheus import Answer, MockPrometheus, vector
from tests.sources.objects import key
from trimtab.api.connection import Tls, secret_keys_in
from trimtab.api.kinds.prometheus import PrometheusSource
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.values_from import ValuesFromError, resolve
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK

AUTHORITY, STRANGER = trustme.CA(), trustme.CA()
CLIENT = AUTHORITY.issue_cert("trimtab")
INTERMEDIATE = AUTHORITY.create_child_ca()


def encrypted_key(form):
    private = serialization.load_pem_private_key(CLIENT.private_key_pem.bytes(), None)
    return private.private_bytes(serialization.Encoding.PEM, form, serialization.BestAvailableEncryption(b"hunter2"))


def with_many_rounds(pem):
    """The 2,048 rounds become 8 million. The salt before them gives up a byte, so that no length changes."""
    first, *body, last = pem.splitlines()
    der = base64.b64decode(b"".join(body))
    rounds = der.index(b"\x02\x02\x08\x00")
    size = 16 if der[rounds - 18 : rounds - 16] == b"\x04\x10" else 8
    der = der[: rounds - size - 1] + bytes([size - 1, *bytes(size - 1)]) + b"\x02\x03\x7f\0\0" + der[rounds + 4 :]
    return first + b"\n" + base64.encodebytes(der) + last


VALUES = {
    "pkcs8-key": encrypted_key(serialization.PrivateFormat.PKCS8),
    "older-key": encrypted_key(serialization.PrivateFormat.TraditionalOpenSSL),
    "costly-key": with_many_rounds(encrypted_key(serialization.PrivateFormat.PKCS8)),
    "ca": "# Autorité\n".encode() + AUTHORITY.cert_pem.bytes(),
    "intermediate": INTERMEDIATE.cert_pem.bytes(),
    "other-ca": STRANGER.cert_pem.bytes(),
    "cert": CLIENT.cert_chain_pems[0].bytes(),
    "key": CLIENT.private_key_pem.bytes(),
    "other-key": STRANGER.private_key_pem.bytes(),
    "token": b"hunter2\n",
    "user": b"ada\n",
    "password": " pä:ss \n".encode(),
    "two-lines": b"hunter2\r\nX-Other: 1",
    "colon": b"hunter2:x",
    "binary": b"\xff\xfe",
}


def ref(name):
    return key("login", name)


def tls(**keys):
    return {"tls": {field: ref(name) for field, name in keys.items()}}


def tls_server(host=LOOPBACK, *, wants_certificate=False, issuer=AUTHORITY):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert(host).configure_cert(context)
    if wants_certificate:
        AUTHORITY.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return MockPrometheus(context)


async def check(url, **block):
    source = PrometheusSource.model_validate({"url": url, **block})
    async with Prometheus(source, Setup(60, {each: VALUES[each.key] for each in secret_keys_in(source)})) as server:
        await server.check()


@pytest.mark.parametrize(
    ("block", "header", "value"),
    [
        ({}, "Authorization", None),
        ({"bearerToken": ref("token")}, "Authorization", "Bearer hunter2"),
        (
            {"basicAuth": {"username": ref("user"), "password": ref("password")}},
            "Authorization",
            "Basic " + base64.b64encode("ada: pä:ss ".encode()).decode(),
        ),
        ({"headers": [{"name": "X-Scope-OrgID", "value": "a|b"}]}, "X-Scope-OrgID", "a|b"),
        ({"headers": [{"name": "X-Api-Key", "valueFrom": ref("token")}]}, "X-Api-Key", "hunter2"),
    ],
)
async def test_a_login_arrives_as_its_header(block, header, value):
    with MockPrometheus() as server:
        await check(server.url, **block)
    assert [request.headers[header] for request in server.requests] == [value]


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ({"bearerToken": ref("two-lines")}, "key two-lines of Secret login must be one line"),
        ({"bearerToken": ref("binary")}, "printable ASCII"),
        ({"basicAuth": {"username": ref("colon"), "password": ref("token")}}, "has a colon"),
        (tls(ca="token"), "key token of Secret login is not a PEM certificate"),
        (tls(ca="binary"), "not a PEM certificate"),
        (tls(ca="ca", cert="cert", key="other-key"), "not a PEM certificate and its unencrypted key"),
        (tls(cert="cert", key="pkcs8-key"), "not a PEM certificate and its unencrypted key"),
        (tls(cert="cert", key="pkcs8-key", keyPassword="user"), "its key, encrypted with key user of Secret login"),
        (tls(cert="cert", key="costly-key", keyPassword="token"), "at most 100,000 rounds"),
        (tls(cert="cert", key="costly-key"), "at most 100,000 rounds"),
    ],
)
async def test_an_unusable_secret_is_named_and_nothing_is_sent(block, cause):
    with tls_server() as server, pytest.raises(SecretError, match=cause) as raised:
        await check(server.url, **block)
    assert "hunter2" not in str(raised.value)
    assert not server.requests


async def test_a_private_authority_is_trusted_only_when_named():
    with tls_server() as server:
        for block in ({}, tls(ca="other-ca"), tls(cert="cert", key="key")):
            with pytest.raises(ReadError, match="certificate is not trusted"):
                await check(server.url, **block)
        assert not server.requests
        await check(server.url, **tls(ca="ca"))
        assert len(server.requests) == 1


async def test_a_bundle_with_only_an_intermediate_is_trusted_for_what_that_has_issued():
    with tls_server(issuer=INTERMEDIATE) as server:
        await check(server.url, **tls(ca="intermediate"))
    with tls_server() as server, pytest.raises(ReadError, match="not trusted"):
        await check(server.url, **tls(ca="intermediate"))


def test_certificates_are_verified_without_the_strict_checks_that_older_authorities_fail():
    context = ssl_context(Tls(), Setup(60))
    assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)
    assert not context.verify_flags & ssl.VERIFY_X509_STRICT


async def test_a_ca_replaces_the_systems_authorities_unless_told_to_keep_them(monkeypatch, tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "system.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    both = {"ca": ref("other-ca"), "keepSystemAuthorities": True}
    with tls_server() as public, tls_server(issuer=STRANGER) as private:
        await check(public.url, tls=both)
        await check(private.url, tls=both)
        with pytest.raises(ReadError, match="not trusted"):
            await check(public.url, **tls(ca="other-ca"))


async def test_a_certificate_for_another_host_is_refused():
    with tls_server("other.example") as server, pytest.raises(ReadError, match="mismatch"):
        await check(server.url, **tls(ca="ca"))


async def test_https_to_a_plain_port_is_named():
    with (
        MockPrometheus() as server,
        pytest.raises(ReadError, match=r"TLS handshake failed \((wrong version number|record layer failure)\)"),
    ):
        await check(server.url.replace("http:", "https:"))


async def test_mutual_tls():
    with tls_server(wants_certificate=True) as server:
        with pytest.raises(ReadError, match="client certificate"):
            await check(server.url, **tls(ca="ca"))
        await check(server.url, **tls(ca="ca", cert="cert", key="key"))
        assert len(server.requests) == 1


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_a_redirect_from_https_to_http_is_not_followed(status):
    with tls_server() as server, MockPrometheus() as elsewhere:
        server.default = Answer(vector(1).body, status, [("Location", f"{elsewhere.url}/api/v1/query")])
        with pytest.raises(ReadError, match=f"HTTP {status}: redirects are not followed"):
            await check(server.url, bearerToken=ref("token"), **tls(ca="ca"))
    assert not elsewhere.requests


@pytest.mark.parametrize("encrypted", ["pkcs8-key", "older-key"])
async def test_an_encrypted_key_is_opened_with_its_password(encrypted):
    with tls_server(wants_certificate=True) as server:
        await check(server.url, **tls(ca="ca", cert="cert", key=encrypted, keyPassword="token"))
        assert len(server.requests) == 1


async def test_verification_is_skipped_only_for_the_source_that_says_so():
    kept_alive = ssl_context(Tls(insecure_skip_verify=True), Setup(60))
    with tls_server("other.example", issuer=STRANGER) as server:
        await check(server.url, tls={"insecureSkipVerify": True})
        with pytest.raises(ReadError, match="not trusted"):
            await check(server.url, tls={"insecureSkipVerify": False})
        assert len(server.requests) == 1
    assert kept_alive.verify_mode == ssl.CERT_NONE


async def test_each_reading_from_an_unverified_server_says_so():
    with tls_server() as server:
        async with opener() as open_source:
            source = open_source(server.url, tls={"insecureSkipVerify": True})
            assert (await read(source)).note == "the server's certificate is not verified"


def prometheus_block(**block):
    spec = {"type": "Prometheus", "prometheus": {"url": "https://localhost", **block}}
    return MetricSourceSpec.model_validate(spec).block


@pytest.mark.parametrize(
    "login",
    [
        {"azureIdentity": {}},
        {"googleLogin": {"useControllerIdentity": True}},
        {"sigv4": {"region": "eu-west-1", "useControllerIdentity": True}},
    ],
)
def test_the_controllers_identity_needs_a_verified_server(login):
    with pytest.raises(ValidationError, match="insecureSkipVerify with the controller's identity"):
        prometheus_block(tls={"insecureSkipVerify": True}, **login)


def test_a_secret_cannot_turn_verification_off():
    block = prometheus_block(valuesFrom=[{"field": "tls.insecureSkipVerify", "keys": [ref("token")]}])
    with pytest.raises(ValuesFromError, match="insecureSkipVerify"):
        resolve(block, lambda _: "true")
