"""NATS JetStream, on real servers."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
from aiohttp import web

from tests.servers.nats import NatsServer, nats_cluster, work_on
from tests.sources.kinds.closed_loop import live_source, scaled_from_zero
from tests.sources.kinds.support import connected, fails, metric_block
from tests.sources.queues.support import refs, server_files, soon, source_spec
from trimtab.sources.interface import Requester
from trimtab.sources.kinds.nats_jet_stream import JetStream
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

KIND = "NATSJetStream"
pytestmark = pytest.mark.xdist_group("nats")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with NatsServer(tmp_path_factory.mktemp("nats")) as server:
        yield server


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with nats_cluster(tmp_path_factory.mktemp("nats")) as servers:
        yield servers


async def test_from_zero_to_n_and_back_holding_while_the_server_is_down(server):
    async with scaled_from_zero(KIND, {"url": server.url}, stream="jobs", consumer="workers") as workers:
        async with work_on(server, "jobs") as work:
            await workers.reaches(0)
            await work.publish(25)
            await workers.reaches(3)
        server.process.stop()
        await workers.holds(3, "the connection was refused")
        server.start()
        async with work_on(server, "jobs") as work:
            await work.take(25)
            await workers.reaches(3)
            await work.acknowledge()
            await workers.reaches(0)


async def test_what_does_not_exist_is_not_zero(server):
    async with work_on(server, "known"), connected(KIND, url=server.url) as reader:
        assert await reader.read(stream="known", consumer="workers") == 0
        for stream, consumer in (("known", "other"), ("other", "workers")):
            with fails("the consumer does not exist"):
                await reader.read(stream=stream, consumer=consumer)
    async with connected(KIND, url=server.url, account="other&acc=$G") as reader:
        with fails("check the account"):
            await reader.read(stream="known", consumer="workers")


async def test_the_metrics_of_one_account_share_a_request(server, monkeypatch):
    asked, ask = [], HttpEndpoint.ask
    monkeypatch.setattr(HttpEndpoint, "ask", lambda *arguments: asked.append(arguments[1]) or ask(*arguments))
    async with work_on(server, "a") as a, work_on(server, "b") as b, connected(KIND, url=server.url) as reader:
        await b.publish(2)
        assert await asyncio.gather(reader.read(**a.fields), reader.read(**b.fields)) == [0, 2]
    assert asked.count(f"{server.url}/jsz") == 1


async def test_accounts_are_kept_apart_and_the_certificate_is_verified(tmp_path):
    _, cert, key = server_files(tmp_path)
    accounts = {name: {"jetstream": True, "users": [{"user": name, "password": name}]} for name in ("shop", "bank")}
    with NatsServer(tmp_path, accounts=accounts) as server:
        for name, count in (("shop", 1), ("bank", 2)):
            async with work_on(server, "jobs", user=name, password=name) as work:
                await work.publish(count)
        server.process.stop()
    with NatsServer(tmp_path, accounts=accounts, tls={"cert_file": cert, "key_file": key}) as server:
        for name, count in (("shop", 1), ("bank", 2)):
            async with connected(KIND, url=server.url, account=name, tls=refs(ca="ca")) as reader:
                assert await reader.read(**work.fields) == count
        async with connected(KIND, url=server.url, account="shop") as reader:
            with fails("certificate is not trusted"):
                await reader.check()


@pytest.mark.parametrize("replicas", [1, 3])
async def test_every_server_of_a_cluster_leads_to_the_leaders_count(servers, replicas):
    async with work_on(servers[0], f"copies{replicas}", replicas) as work:
        await work.publish(7)
        await work.take(2)
        for each in servers:
            async with connected(KIND, url=each.url) as reader:
                assert (await reader.measure(**work.fields)).parts == (("waiting", 5), ("unacknowledged", 2))


async def test_a_server_that_the_cluster_names_must_be_allowed_too(servers):
    async with work_on(servers[0], "guarded", 3) as work:
        leader = await work.leader()
    follower = next(each for each in servers if each.name != leader)
    async with live_source(source_spec(KIND, url=follower.url) | {"allowedAddresses": [follower.host]}) as live:
        failure = await live.read(Requester("shop", "web"), metric_block(KIND, **work.fields))
    assert "the address is not in its allowedAddresses" in failure.message


async def test_a_leader_that_steps_down_does_not_lose_the_messages_in_hand(servers, monkeypatch):
    monkeypatch.setattr(JetStream, "lag", 0)
    async with work_on(servers[0], "handover", 3) as work:
        await work.publish(2)
        await work.take(2)
        name = await work.leader()
        async with connected(KIND, url=next(each.url for each in servers if each.name == name)) as reader:
            handover, values = asyncio.create_task(work.change_leader()), []
            while not (handover.done() and values):
                with suppress(ReadError):
                    values.append(await reader.read(**work.fields))
            await handover
    assert set(values) == {2}


async def test_a_leader_that_is_lost_never_gives_a_lower_count(servers, monkeypatch):
    monkeypatch.setattr(JetStream, "lag", 0)
    async with work_on(servers[0], "failover", 3) as work:
        await work.publish(7)
        name = await work.leader()
    (leader,), (follower, _) = ([each for each in servers if (each.name == name) == leads] for leads in (True, False))
    async with connected(KIND, url=follower.url) as reader:

        async def read():
            value = await reader.read(**work.fields)
            assert value == 7
            return value

        await read()
        leader.process.stop()
        await soon(read, 7)
    leader.start()


@asynccontextmanager
async def pages(jsz, varz):
    """For replies that real servers on loopback cannot be made to give."""

    async def answer(request):
        return web.json_response(jsz if request.path == "/jsz" else varz)

    runner, port = web.ServerRunner(web.Server(answer)), free_port()
    await runner.setup()
    await web.TCPSite(runner, LOOPBACK, port).start()
    try:
        yield port
    finally:
        await runner.cleanup()


def jsz(**consumer):
    consumer = {"name": "c", "num_pending": 0, "num_ack_pending": 0, "cluster": {"leader": "a"}} | consumer
    account = {"id": "$G", "name": "$G", "stream_detail": [{"name": "s", "consumer_detail": [consumer]}]}
    return {"server_id": "1", "meta_cluster": {}, "account_details": [account]}


VARZ = {"server_id": "1", "server_name": "a"}


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (jsz(), VARZ | {"server_id": "2"}, "leads"),
        (jsz(cluster={}), VARZ, "leads"),
        (jsz(cluster={}) | {"meta_cluster": None}, VARZ | {"cluster": {"cluster_port": 6222}}, "leads"),
        (jsz(num_pending=None), VARZ, "not from NATS"),
        (jsz(), VARZ | {"connect_urls": [f"{LOOPBACK}:1"] * 33}, "more than 32 servers"),
        ({"server_id": "1", "disabled": True}, VARZ, "does not run JetStream"),
        ({"hunter2": 1}, VARZ, "not from NATS"),
    ],
    ids=["another server's name", "no leader", "starting", "no count", "many servers", "no JetStream", "not NATS"],
)
async def test_a_reply_that_proves_nothing_is_not_zero(first, second, cause):
    async with pages(first, second) as port, connected(KIND, url=f"http://{LOOPBACK}:{port}") as reader:
        with fails(cause):
            await reader.read(stream="s", consumer="c")


async def test_servers_that_advertise_nothing_are_found_by_their_routes(monkeypatch):
    routes = ["nats-0.nats-headless:6222", "nats-1.nats-headless.nats.svc:6222", "127.0.0.2:6222", "[::1]:6222", "a/b"]
    asked, ask = set(), HttpEndpoint.ask
    async with pages(jsz(cluster={"leader": "b"}), VARZ | {"cluster": {"urls": routes}}) as port:

        def ask_loopback(endpoint, url, parameters):
            origin, _, page = url.rpartition("/")
            asked.add(origin.removeprefix("http://").removesuffix(":8222"))
            return ask(endpoint, f"http://{LOOPBACK}:{port}/{page}", parameters)

        monkeypatch.setattr(HttpEndpoint, "ask", ask_loopback)
        async with connected(KIND, url="http://nats.test:8222") as reader:
            with fails("no server leads"):
                await reader.read(stream="s", consumer="c")
    under_the_url = {"nats.test", "nats-0.nats.test", "nats-1.nats.test"}
    assert asked == under_the_url | {"nats-1.nats-headless.nats.svc", "127.0.0.2", "[::1]"}
