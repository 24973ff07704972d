"""Names are resolved by a stub, and a connection to anything but this machine's loopback fails the test unsent."""

import asyncio
import socket
import ssl
from dataclasses import replace

import grpc
import pytest
import trustme

from tests.sources.live import dependencies
from tests.sources.mock_prometheus import MockPrometheus
from trimtab.api.addresses import Addresses
from trimtab.api.connection import SecretKey, Tls
from trimtab.api.kinds import KINDS
from trimtab.api.metric_source import BLOCKS, MetricSourceSpec
from trimtab.sources.interface import Setup
from trimtab.sources.metric_sources.live_source import LiveSource
from trimtab.sources.network.address_guard import AddressGuard
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK

HOST = "queue.invalid"
LINK_LOCAL = "169.254.0.9"


def key(name):
    return {"name": "login", "key": name}


BLOCKS_AT_HOST = {
    "Prometheus": {"url": f"http://{HOST}"},
    "HTTP": {"url": f"https://{HOST}"},
    "Redis": {"url": f"redis://{HOST}"},
    "RabbitMQ": {"url": f"amqp://{HOST}", "username": key("text"), "password": key("text")},
    "Kafka": {"bootstrapServers": [f"{HOST}:9092"]},
    "SQS": {"region": "eu-west-1", "url": f"http://{HOST}", "accessKey": {"id": key("text"), "secret": key("text")}},
    "SQL": {"engine": "PostgreSQL", "host": HOST, "username": "reader"},
    "ExternalScaler": {"address": f"{HOST}:9090"},
    "AzureQueue": {"connectionString": key("storage")},
    "AzureServiceBus": {"connectionString": key("bus")},
    "PubSub": {"url": f"http://{HOST}", "project": "shop-project", "googleLogin": {"serviceAccountKey": key("text")}},
    "NATSJetStream": {"url": f"http://{HOST}:8222"},
    "Temporal": {"address": f"{HOST}:7233"},
    "MongoDB": {"url": f"mongodb://{HOST}", "database": "shop"},
    "CloudWatch": {
        "region": "eu-west-1",
        "url": f"http://{HOST}",
        "accessKey": {"id": key("text"), "secret": key("text")},
    },
    "Datadog": {"url": f"https://{HOST}", "apiKey": key("text"), "appKey": key("text")},
    "GitHubRunner": {"url": f"https://{HOST}", "owner": "shop", "token": key("text")},
    "AzurePipelines": {"url": f"https://{HOST}/shop", "token": key("text")},
    "SeleniumGrid": {"url": f"http://{HOST}/graphql"},
}
SECRETS = {
    "text": b"dummy",
    "storage": f"QueueEndpoint=https://{HOST};AccountName=a;AccountKey=ZHVtbXk=".encode(),
    "bus": f"Endpoint=sb://{HOST}/;SharedAccessKeyName=a;SharedAccessKey=dummy".encode(),
}


class DummyCredentials:
    async def get(self, namespace, keys):
        return {each: SECRETS[each.key] for each in keys}


@pytest.fixture
def names(monkeypatch):
    """By name, the addresses of each look-up in turn. The last entry repeats."""
    known, strays, connect = {}, [], socket.socket.connect

    def look_up(host, port, *_, **__):
        turns = known.get(host, [[host]])
        ips = turns.pop(0) if len(turns) > 1 else turns[0]
        return [(socket.AF_INET6 if ":" in ip else socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip, port)) for ip in ips]

    def stray(*target):
        strays.append(target)
        raise ConnectionRefusedError

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket.socket, "connect", lambda it, to: connect(it, to) if to[0] == LOOPBACK else stray(to))
    monkeypatch.setattr(grpc.aio, "insecure_channel", stray)
    yield known
    assert strays == []


async def check(source_type, block, **fields):
    shared = replace(dependencies(5, DummyCredentials()), tenant_limits=())
    name = MetricSourceSpec.model_fields[BLOCKS[source_type]].alias
    source = LiveSource.of(
        "shop", "s", MetricSourceSpec.model_validate({"type": source_type, name: block, **fields}), shared
    )
    try:
        await source.check()
    finally:
        source.close()
        await shared.closer.finish()


def test_every_kind_of_source_is_tried():
    assert BLOCKS_AT_HOST.keys() == {kind.type for kind in KINDS.values() if kind.source}


@pytest.mark.parametrize("source_type", BLOCKS_AT_HOST)
async def test_no_kind_calls_a_name_that_resolves_to_a_link_local_address(names, source_type):
    names[HOST] = [[LINK_LOCAL]]
    with pytest.raises(ReadError, match="link-local"):
        await check(source_type, BLOCKS_AT_HOST[source_type])


@pytest.mark.parametrize("source_type", ["Prometheus", "SQS"])
async def test_nor_one_that_is_written_as_a_number(names, source_type):
    names["169.254.9"] = [[LINK_LOCAL]]
    with pytest.raises(ReadError, match="link-local"):
        await check(source_type, BLOCKS_AT_HOST[source_type] | {"url": "http://169.254.9"})


@pytest.mark.parametrize(
    "ips",
    [
        ["fe80::1"],
        ["::ffff:169.254.0.9"],
        ["64:ff9b::a9fe:9"],
        ["fd00:ec2::254"],
        ["100.100.100.200"],
        ["168.63.129.16"],
        ["10.0.0.1", LINK_LOCAL],
    ],
)
async def test_other_forms_and_other_clouds_are_refused(names, ips):
    names[HOST] = [ips]
    with pytest.raises(ReadError, match="never called"):
        await AddressGuard([]).ips_of(HOST, 80)


async def test_the_address_that_was_checked_is_the_one_that_is_dialled(names):
    names[HOST] = [[LOOPBACK], [LINK_LOCAL]]
    with MockPrometheus() as server:
        await check("Prometheus", {"url": f"http://{HOST}:{server.server_port}"})
        assert server.requests[0].headers["Host"].startswith(HOST)


@pytest.mark.parametrize(
    ("entries", "host", "port", "allowed"),
    [
        (["redis.data.svc"], "Redis.Data.svc.", 1, ["10.0.0.1", "192.168.0.1"]),
        (["redis.data.svc:6379"], "redis.data.svc", 6380, None),
        (["*.data.svc"], "redis.data.svc", 1, ["10.0.0.1", "192.168.0.1"]),
        (["*.data.svc"], "redis.mydata.svc", 1, None),
        (["10.0.0.0/8"], "redis.data.svc", 1, ["10.0.0.1"]),
        (["172.16.0.0/12", "other.svc"], "redis.data.svc", 1, None),
    ],
)
async def test_a_list_narrows_the_addresses(names, entries, host, port, allowed):
    names[host] = [["192.168.0.1", "10.0.0.1"]]
    guard = AddressGuard([("the list", Addresses.parse(entries))])
    if allowed:
        assert await guard.ips_of(host, port) == allowed
    else:
        with pytest.raises(ReadError, match="not in the list"):
            await guard.ips_of(host, port)


async def test_a_short_name_in_the_list_means_the_service_as_it_does_in_the_url(names):
    names["prometheus.shop.svc"] = [[LOOPBACK]]
    with MockPrometheus() as server:
        await check("Prometheus", {"url": f"http://prometheus:{server.server_port}"}, allowedAddresses=["prometheus"])
        assert server.requests


async def test_a_certificate_must_be_for_the_name_although_an_ip_address_is_dialled():
    authority, theirs = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(theirs)
    setup = Setup(5, {SecretKey(**key("ca")): authority.cert_pem.bytes()})

    async def dial(name):
        context = ssl_context(Tls(ca=SecretKey(**key("ca"))), setup, name)
        _, writer = await asyncio.open_connection(*server.sockets[0].getsockname(), ssl=context)
        writer.close()

    async with await asyncio.start_server(lambda _, writer: writer.close(), LOOPBACK, ssl=theirs) as server:
        await dial(HOST)
        with pytest.raises(ssl.SSLCertVerificationError):
            await dial("other.invalid")
