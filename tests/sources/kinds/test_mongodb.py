"""MongoDB, on real servers."""

import asyncio
import signal
import struct
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from urllib.parse import quote

import bson
import dns.asyncresolver
import dns.rdata
import dns.resolver
import pytest
from cryptography import x509

from tests.servers.mongodb import MongoServer
from tests.sources.kinds.closed_loop import live_source, scaled_from_zero
from tests.sources.kinds.support import certificate, connected, fails, metric_block
from tests.sources.queues.support import LOGIN, MUTUAL_TLS, PASSWORD, SECRETS, USER, refs, soon, source_spec
from tests.support.waiting import eventually
from trimtab.sources.interface import Requester
from trimtab.sources.kinds import mongodb
from trimtab.sources.kinds.mongodb.address import looked_up, parse
from trimtab.tools.sandbox.ports import LOOPBACK

KIND, ADMIN = "MongoDB", {"username": "admin", "password": "admin"}
QUEUED = {"collection": "jobs", "query": '{"state": "queued"}'}
THREE = {"collection": "three", "query": "{}"}
OID = "0123456789abcdef01234567"
pytestmark = pytest.mark.xdist_group("mongodb")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It needs a login, and takes connections with or without TLS."""
    directory = tmp_path_factory.mktemp("mongodb")
    (directory / "server.pem").write_bytes(certificate())
    (directory / "ca.pem").write_bytes(SECRETS["ca"])
    tls = ("--tlsMode=allowTLS", "--tlsCertificateKeyFile=server.pem", "--tlsCAFile=ca.pem")
    flags = ("--auth", "--tlsAllowConnectionsWithoutCertificates", "--setParameter=enableTestCommands=1")
    with MongoServer(directory, *tls, *flags) as server:
        with server.client() as first:
            first.admin.command("createUser", "admin", pwd="admin", roles=["root"])
        with server.client(**ADMIN) as admin:
            reads = [{"role": "read", "db": "shop"}]
            admin.shop.command("createUser", USER, pwd=PASSWORD, roles=reads)
            admin.admin.command("createUser", "older", pwd=PASSWORD, roles=reads, mechanisms=["SCRAM-SHA-1"])
            subject = x509.load_pem_x509_certificate(SECRETS["cert"]).subject.rfc4514_string()
            admin["$external"].command("createUser", subject, roles=reads)
            admin.shop.create_collection("jobs")
            dated = {"_id": bson.ObjectId(OID), "at": datetime(2020, 1, 1, tzinfo=UTC), "name": "ab"}
            admin.shop.three.insert_many([dated, {"name": "ac", "n": 2}, {"name": "hunter2", "n": 2**40}])
        server.source = {"url": f"mongodb://{server.address}/shop", **LOGIN}
        yield server


@pytest.fixture
def admin(server):
    with server.client(**ADMIN) as client:
        yield client


@pytest.fixture
async def reader(server):
    async with connected(KIND, **server.source) as reader:
        yield reader


async def test_from_zero_to_n_and_back_holding_while_the_server_is_down(server, admin):
    async with scaled_from_zero(KIND, server.source, **QUEUED) as workers:
        await workers.reaches(0)
        admin.shop.jobs.insert_many([{"state": state} for state in ("queued", "done") for _ in range(25)])
        await workers.reaches(3)
        server.kill()
        await workers.holds(3, "the connection was refused")
        await asyncio.to_thread(server.start)
        await workers.reaches(3)
        admin.shop.jobs.update_many({}, {"$set": {"state": "done"}})
        await workers.reaches(0)


async def test_queries_are_in_extended_json(reader):
    counts = {
        "{}": 3,
        f'{{"_id": {{"$oid": "{OID}"}}}}': 1,
        '{"at": {"$lt": {"$date": "2021-01-01T00:00:00Z"}}}': 1,
        '{"n": {"$gte": {"$numberLong": "3"}}}': 1,
        '{"name": {"$regex": "^A", "$options": "i", "$ne": "ab"}}': 1,
        '{"$expr": {"$lt": ["$at", "$$NOW"]}, "n": {"$type": "number"}}': 2,
        '{"name": "$where"}': 0,
    }
    assert {query: await reader.read(collection="three", query=query) for query in counts} == counts


async def test_bad_queries_fail_in_our_own_words_and_cost_no_new_login(reader, admin):
    causes = {
        '{"$where": "true"}': "may not run JavaScript",
        '{"$or": [{"$expr": {"\\u0024function": {"body": "", "args": [], "lang": "js"}}}]}': "may not run JavaScript",
        '{"n": {"$gt": 1}, "n": {"$lt": 3}}': "a key twice",
        "{state: 1}": "not JSON, at character 2",
        '[{"$out": "jobs"}]': "must be an object",
        '{"_id": {"$oid": "hunter2"}}': "not valid Extended JSON",
        "[" * 9000: "nested too deeply",
        '{"n": {"$hunter2": 1}}': "an operator or a value",
        '{"$expr": {"$toInt": "$name"}}': "refused the query",
    }
    await reader.check()
    logins = admin.admin.command("serverStatus")["security"]["authentication"]["mechanisms"]
    for query, cause in causes.items():
        with fails(cause):
            await reader.read(collection="three", query=query)
    assert await reader.read(**THREE) == 3
    assert admin.admin.command("serverStatus")["security"]["authentication"]["mechanisms"] == logins


async def test_a_password_that_was_changed_is_soon_noticed(server, admin, monkeypatch):
    admin.shop.command("createUser", "hunter2-wrong", pwd=PASSWORD, roles=["read"])
    async with connected(KIND, **server.source | refs(username="wrong")) as reader:
        await reader.check()
        admin.shop.command("updateUser", "hunter2-wrong", pwd="new")
        await reader.check()
        monkeypatch.setattr(mongodb, "LONGEST_LIFE", 0)
        with fails("refused the login"):
            await reader.check()


async def test_a_missing_collection_is_zero_only_if_the_metric_says_so(reader):
    with fails("the collection does not exist"):
        await reader.read(collection="jbos", query="{}")
    measured = await reader.measure(collection="jbos", query="{}", whenMissing="Zero")
    assert (measured.value, measured.note) == (0, "the collection does not exist")


async def test_the_server_is_given_a_time_limit(server, admin):
    async with connected(KIND, **server.source) as reader:
        await reader.check()
        # It strikes only commands that have a limit.
        admin.admin.command("configureFailPoint", "maxTimeAlwaysTimeOut", mode="alwaysOn")
        try:
            with fails("the server ended it"):
                await reader.read(**THREE)
        finally:
            admin.admin.command("configureFailPoint", "maxTimeAlwaysTimeOut", mode="off")


@pytest.mark.parametrize(
    ("text", "fields", "cause"),
    [
        ("{user}:{password}@{address}/shop?tlsCAFile=/none&w=majority", {}, None),
        ("{user}:{password}@{address}/?authSource=shop&authMechanism=SCRAM-SHA-1", {"database": "shop"}, None),
        ("older:{password}@{address}", {"database": "shop"}, None),
        ("{user}:hunter2@{address}/shop?ssl=true", {"tls": refs(ca="ca"), **refs(password="password")}, None),
        ("{address}/shop?authMechanism=MONGODB-X509", {"tls": MUTUAL_TLS}, None),
        ("{user}:hunter2@{address}/shop", {}, "refused the login"),
        ("{address}/shop", {}, "may not read"),
        ("{user}:{password}@{address}/shop", {"database": "other"}, "may not read"),
        ("{user}:{password}@{address}/shop?tls=true&tlsInsecure=true", {}, "certificate is not trusted"),
        ("{user}:{password}@{address}/shop?replicaSet=rs", {}, "not in the replica set"),
        ("{user}:{password}@{address}/shop?authMechanism=MONGODB-AWS", {}, "an authMechanism other than"),
        ("{user}:hunter2@a@{address}/shop", {}, "percent-encoded"),
        ("%2Fnone%2Fhunter2.sock/shop", {}, "not a name or an IP address"),
        ("{address}", {}, "names no database"),
    ],
)
async def test_connection_strings(server, text, fields, cause):
    text = "mongodb://" + text.format(user=USER, password=quote(PASSWORD, safe=""), address=server.address)

    async def read():
        async with connected(KIND, {"string": text}, **refs(connectionString="string"), **fields) as reader:
            return await reader.read(**THREE)

    if cause:
        with fails(cause):
            await read()
    else:
        assert await read() == 3


async def test_a_replica_sets_primary_is_followed_but_only_to_allowed_addresses(tmp_path):
    with (
        MongoServer(tmp_path / "a", "--replSet=rs") as first,
        MongoServer(tmp_path / "b", "--replSet=rs", host="127.0.0.2") as second,
        first.client() as a,
        second.client() as b,
    ):
        members = [{"_id": n, "host": each.address} for n, each in enumerate((first, second))]
        # Alone, it is the primary at once.
        a.admin.command("replSetInitiate", {"_id": "rs", "members": members[:1]})
        eventually(lambda: a.admin.command("hello")["isWritablePrimary"], True)
        a.shop.three.insert_many([{}, {}, {}])
        a.admin.command("replSetReconfig", {"_id": "rs", "version": 9, "members": members}, force=True)
        eventually(lambda: b.admin.command("hello").get("primary") and b.admin.command("hello")["secondary"], True)
        url = f"mongodb://{second.address}/shop?replicaSet=rs"

        async with live_source(source_spec(KIND, url=url) | {"allowedAddresses": [second.host]}) as live:
            failure = await live.read(Requester("shop", "web"), metric_block(KIND, **THREE))
        assert "the address is not in its allowedAddresses" in failure.message
        async with connected(KIND, url=f"{url}&directConnection=true") as reader:
            await soon(lambda: reader.read(**THREE), 3)
        async with connected(KIND, url=url) as reader:
            assert await reader.read(**THREE) == 3
            eventually(lambda: b.admin.command("replSetStepUp", check=False)["ok"], 1)
            eventually(lambda: b.admin.command("hello")["isWritablePrimary"], True)
            b.shop.three.insert_one({})
            await soon(lambda: reader.read(**THREE), 4)
        first.process.send_signal(signal.SIGSTOP)
        async with connected(KIND, url=f"mongodb://{first.address},{second.address}/shop") as reader:
            assert await reader.read(**THREE) == 4
        first.process.send_signal(signal.SIGCONT)


async def test_dns_gives_an_srv_address_its_servers_but_none_outside_its_domain(monkeypatch):
    records = {"_mongodb._tcp.db.shop.test": ["0 0 27018 A.shop.test."]}

    async def resolve(name, record_type):
        if name not in records:
            raise dns.resolver.NXDOMAIN
        return [dns.rdata.from_text("IN", record_type, text) for text in records[name]]

    monkeypatch.setattr(dns.asyncresolver, "resolve", resolve)
    given = parse("mongodb+srv://db.shop.test/shop")
    found = await looked_up(given)
    assert (found.hosts, found.login_database, found.uses_tls) == ((("a.shop.test", 27018),), "shop", True)
    records["db.shop.test"] = ['"authSource=admin&tls=false"']
    found = await looked_up(given)
    assert (found.login_database, found.uses_tls) == ("admin", True)
    records["_mongodb._tcp.db.shop.test"].append("0 0 27017 a.eshop.test.")
    with fails("outside the domain"):
        await looked_up(given)
    with fails("lists no servers"):
        await looked_up(parse("mongodb+srv://other.shop.test"))


@asynccontextmanager
async def answering(reply):
    """A server that gives `reply(command)`, as a document or as bytes."""

    async def serve(reader, writer):
        while header := await reader.read(21):
            answer = reply(bson.decode(await reader.readexactly(int.from_bytes(header[:4], "little") - 21)))
            if isinstance(answer, dict):
                body = bson.encode({"ok": 1, "ismaster": True} | answer)
                answer = struct.pack("<iiiiIB", 21 + len(body), 1, 1, 2013, 0, 0) + body
            writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, LOOPBACK, 0) as server:
        yield f"mongodb://{LOOPBACK}:{server.sockets[0].getsockname()[1]}/shop"


@pytest.mark.parametrize(
    ("reply", "login", "cause"),
    [
        (lambda _: b"HTTP/1.1 400 hunter2 is no request\r\n\r\n", {}, "not MongoDB's"),
        (lambda _: {"padding": "x" * 2**16}, {}, "larger than 64 KiB"),
        (lambda _: {}, {}, "not MongoDB's"),
        (lambda _: {"cursor": {"firstBatch": [{"count": "hunter2"}]}}, {}, "not MongoDB's"),
        (lambda _: {"ismaster": False}, {}, "has no primary"),
        (lambda _: {"done": True}, LOGIN, "did not prove"),
    ],
)
async def test_a_reply_that_proves_nothing_is_not_zero(reply, login, cause):
    async with answering(reply) as url, connected(KIND, url=url, **login) as reader:
        with fails(cause):
            await reader.read(**THREE)


@pytest.mark.parametrize(("rounds", "is_computed"), [(15_000, True), (100_001, False)])
async def test_a_server_cannot_make_a_login_costly(rounds, is_computed):
    commands = set()

    def reply(command):
        commands.update(command)
        nonce = command.get("payload", b"").partition(b",r=")[2]
        return {"conversationId": 1, "payload": b"r=%sx,s=%s,i=%d" % (nonce, b"A" * 24, rounds)}

    async with answering(reply) as url, connected(KIND, url=url, **LOGIN) as reader:
        with fails("did not prove"):
            await reader.check()
    assert ("saslContinue" in commands) == is_computed
