"""Sentinel and Cluster, on real servers."""

import itertools
from contextlib import ExitStack, suppress

import pytest
import redis

from benchmarks.workers.frameworks import RQ, Job
from tests.servers.redis import RedisServer, SentinelServer, form_cluster
from tests.sources.queues.support import LOGIN, PASSWORD, USER, connected, documented_acl, refs, soon
from tests.support.waiting import eventually
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

ELSEWHERE = "127.0.0.2"


@pytest.fixture
def start(tmp_path_factory):
    with ExitStack() as stack:

        def start(*flags, kind=RedisServer, **options):
            reader = ("--user", USER, "on", f">{PASSWORD}", *documented_acl()) if kind is RedisServer else ()
            server = stack.enter_context(kind(tmp_path_factory.mktemp("redis"), *flags, *reader, **options))
            server.admin = stack.enter_context(redis.Redis(server.host, server.port))
            return server

        yield start


@pytest.fixture
def nodes(start):
    flags = ("--cluster-enabled", "yes", "--cluster-require-full-coverage", "no")
    nodes = [start(*flags, "--cluster-port", str(free_port()), host=host) for host in (LOOPBACK, LOOPBACK, ELSEWHERE)]
    form_cluster(nodes)
    return nodes


def key_on(node):
    keys = (f"jobs-{n}" for n in itertools.count())
    while True:
        with suppress(redis.exceptions.MovedError):
            node.admin.exists(key := next(keys))
            return key


async def test_the_primary_is_followed_through_a_failover(start):
    primary = start("--repl-diskless-sync-delay", "0")
    replica = start("--replicaof", primary.host, str(primary.port))
    RQ(f"{primary.url}/2").add(Job("a"), Job("b"), Job("c"))
    eventually(lambda: replica.admin.info("keyspace").get("db2"))
    sentinel = start("main", primary, kind=SentinelServer)
    eventually(lambda: [each["master-link-status"] for each in sentinel.admin.sentinel_slaves("main")], ["ok"])
    addresses = [f"{LOOPBACK}:{free_port()}", sentinel.address]
    async with connected(
        "Redis", sentinel={"addresses": addresses, "masterName": "main", "database": 2}, **LOGIN
    ) as it:
        await it.check()
        assert await it.read(list="rq:queue:default") == 3
        primary.kill()
        with pytest.raises(ReadError):
            await it.read(list="rq:queue:default")
        await soon(lambda: it.read(list="rq:queue:default"), 3)
        RQ(f"{replica.url}/2").add(Job("d"))
        assert await it.read(list="rq:queue:default") == 4


async def test_a_sentinel_sends_the_login_only_where_the_source_allows(start):
    primary = start(host=ELSEWHERE)
    primary.admin.rpush("jobs", 1)
    server = start("mymaster", primary, kind=SentinelServer)
    server.admin.execute_command("ACL", "SETUSER", "default", "resetpass", f">{PASSWORD}")
    sentinel = {"addresses": [server.address], **refs(password="password")}
    for block, cause in [
        ({"sentinel": sentinel}, f"at {ELSEWHERE}, which is not in the source's allowedHosts"),
        ({"sentinel": sentinel, "allowedHosts": ["127.0.1.0/24", "*.0.2.example"]}, "allowedHosts"),
        ({"sentinel": sentinel | {"masterName": "typo"}}, "check sentinel.masterName"),
        ({"sentinel": sentinel | refs(password="wrong")}, "a Sentinel refused the login"),
        ({"sentinel": {"addresses": [primary.address]}}, "check that it is a Sentinel"),
    ]:
        async with connected("Redis", **block, **LOGIN) as reader:
            with pytest.raises(ReadError, match=cause):
                await reader.read(list="jobs")
            assert USER not in [each["user"] for each in primary.admin.client_list()]
    async with connected("Redis", sentinel=sentinel, allowedHosts=["127.0.0.0/30"], **LOGIN) as reader:
        assert await reader.read(list="jobs") == 1


async def test_a_clusters_keys_are_summed_over_the_nodes_that_the_source_allows(nodes):
    keys = [key_on(node) for node in nodes]
    for count, (node, key) in enumerate(zip(nodes, keys, strict=True), 1):
        node.admin.rpush(key, *range(count))
    cluster = {"addresses": [f"{LOOPBACK}:{free_port()}", nodes[0].address]}
    async with connected("Redis", cluster=cluster, **LOGIN) as reader:
        await reader.check()
        assert await reader.read(lists=keys[:2], framework="None") == 3
        with pytest.raises(ReadError, match="allowedHosts"):
            await reader.read(lists=keys)
        assert USER not in [each["user"] for each in nodes[2].admin.client_list()]
    async with connected("Redis", timeout=6, cluster=cluster, allowedHosts=[ELSEWHERE], **LOGIN) as reader:
        assert await reader.read(lists=keys) == 6
        nodes[1].admin.xadd(f"{{{keys[1]}}}:events", {"a": 1})
        nodes[1].admin.xgroup_create(f"{{{keys[1]}}}:events", "workers", "0")
        assert await reader.read(stream=f"{{{keys[1]}}}:events", group="workers") == 1
        nodes[2].kill()
        with pytest.raises(ReadError, match="cannot be reached"):
            await reader.read(lists=keys)


async def test_a_key_is_followed_while_its_slot_moves_and_after(nodes):
    old, new, _ = nodes
    key = key_on(old)
    slot, ids = redis.crc.key_slot(key.encode()), [each.admin.execute_command("CLUSTER MYID") for each in nodes]
    old.admin.rpush(key, 1, 2)
    async with connected("Redis", cluster={"addresses": [old.address]}, **LOGIN) as reader:
        assert await reader.read(list=key, framework="None") == 2
        new.admin.execute_command("CLUSTER SETSLOT", slot, "IMPORTING", ids[0])
        old.admin.execute_command("CLUSTER SETSLOT", slot, "MIGRATING", ids[1])
        old.admin.migrate(new.host, new.port, key, 0, 60_000)
        assert await reader.read(list=key, framework="None") == 2
        for node in (new, old):
            node.admin.execute_command("CLUSTER SETSLOT", slot, "NODE", ids[1])
        assert await reader.read(list=key, framework="None") == 2
