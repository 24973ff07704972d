"""Against a real redis-server."""

import asyncio
import signal
import time

import pytest
import redis

from tests.servers.redis import RedisServer
from tests.sources.mock_prometheus import MockPrometheus
from tests.sources.objects import ready_says, scaled
from tests.sources.queues.support import (
    FIRST_ACL,
    LOGIN,
    MUTUAL_TLS,
    PASSWORD,
    USER,
    Example,
    connected,
    metric_spec,
    refs,
    server_files,
    source_object,
)
from tests.support.builders import replicas
from tests.support.waiting import eventually
from trimtab.decide.workers import HeldJob, Workers
from trimtab.sources.kinds.redis import MOST_COUNTED_ENTRIES
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

pytestmark = pytest.mark.xdist_group("redis")
READER = [
    "--user",
    USER,
    "on",
    f">{PASSWORD}",
    "~jobs*",
    *FIRST_ACL,
]


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path, *READER) as server:
        yield server


@pytest.fixture
def admin(server):
    with redis.Redis(LOOPBACK, server.port) as admin:
        yield admin


@pytest.fixture
async def reader(server):
    async with connected("Redis", url=server.url, **LOGIN) as reader:
        yield reader


def add(admin, count):
    pipeline = admin.pipeline()
    for _ in range(count):
        pipeline.xadd("jobs", {"job": "x"})
    return pipeline.execute()


def test_from_zero_to_n_and_back_holding_while_redis_is_down(api, namespace, start_impatient_controller, server, admin):
    controller = start_impatient_controller()
    example = Example(api, namespace, "redis.yaml", {"username": USER, "password": PASSWORD}, url=server.url)
    example.reaches(0)
    example.source_is("Reachable")
    admin.rpush("jobs", *range(35))
    example.reaches(4)
    example.says("list jobs at 35")
    eventually(
        lambda: api.get(example.scaler)["status"]["currentMetrics"][0]["redis"]["current"], {"averageValue": "8750m"}
    )

    server.kill()
    example.holds(4, "the connection was refused")
    server.start()
    admin.lpop("jobs", 35)
    example.reaches(0)
    example.assert_nothing_leaked(controller)

    def connections():
        return [each for each in admin.client_list() if each["user"] == USER]

    assert connections()
    api.delete(example.source)
    eventually(connections, [])


def test_a_hung_server_delays_nobody_else(api, namespace, start_controller, server, admin, tmp_path_factory):
    start_controller("--metric-timeout", "300")
    with RedisServer(tmp_path_factory.mktemp("hung")) as hung:
        hung.process.send_signal(signal.SIGSTOP)
        api.create(source_object(namespace, "Redis", "hung", url=hung.url))
        api.create(source_object(namespace, "Redis", url=server.url))
        stuck, scaler = scaled(api, namespace, "stuck", metric_spec("Redis", "hung", list="jobs"), start=3)
        worker, _ = scaled(api, namespace, "worker", metric_spec("Redis", list="jobs"))
        for count in (2, 4):
            admin.rpush("jobs", *range(20))
            eventually(lambda: replicas(api, worker), count)
        assert replicas(api, stuck) == 3
        hung.process.send_signal(signal.SIGCONT)
        eventually(lambda: replicas(api, stuck), 1)
    ready_says(api, scaler, "the connection was refused")


async def test_a_list_is_read_from_the_urls_database_and_a_missing_one_is_empty(server, reader):
    name = "jobs \r\nFLUSHALL\r\n*ü"
    with redis.Redis(LOOPBACK, server.port, db=3) as admin:
        admin.rpush(name, 1, 2)
    assert await reader.read(list=name) == 0
    async with connected("Redis", url=f"{server.url}/3", **LOGIN) as third:
        assert await third.read(list=name) == 2


async def test_a_groups_backlog_is_its_unread_and_unacknowledged_entries(admin, reader):
    entries = add(admin, 10)
    admin.xgroup_create("jobs", "workers", "0")
    admin.xgroup_create("jobs", "late", "$")
    assert await reader.read(stream="jobs", group="workers") == 10
    admin.xreadgroup("workers", "one", {"jobs": ">"}, count=6)
    assert await reader.read(stream="jobs", group="workers") == 10
    admin.xack("jobs", "workers", *entries[:4])
    assert await reader.read(stream="jobs", group="workers") == 6
    assert await reader.read(stream="jobs", group="late") == 0
    assert await reader.read(stream="jobs") == 10


@pytest.mark.parametrize(
    ("unread", "value"), [(3, 3), (250, 250), (600, 600), (MOST_COUNTED_ENTRIES + 1, MOST_COUNTED_ENTRIES + 6)]
)
async def test_entries_are_counted_when_redis_does_not_know_the_lag(admin, reader, unread, value):
    entries = add(admin, 5 + unread + 1)
    admin.xgroup_create("jobs", "workers", entries[4])
    admin.xdel("jobs", entries[-2])
    assert admin.xinfo_groups("jobs")[0]["lag"] is None
    assert await reader.read(stream="jobs", group="workers") == value


async def test_entries_that_were_trimmed_unread_do_not_count(admin, reader):
    add(admin, 10)
    admin.xgroup_create("jobs", "workers", "0")
    admin.xreadgroup("workers", "one", {"jobs": ">"}, count=1, noack=True)
    admin.xtrim("jobs", 3, approximate=False)
    assert await reader.read(stream="jobs", group="workers") == 3


async def test_what_is_missing_or_forbidden_is_a_failure(admin, reader):
    add(admin, 1)
    for fields, cause in [
        ({"stream": "jobs-typo"}, "the stream does not exist"),
        ({"stream": "jobs-typo", "group": "workers"}, "the stream does not exist"),
        ({"stream": "jobs", "group": "workers"}, "no such consumer group"),
        ({"list": "jobs"}, "holds another type"),
        ({"list": "private"}, "ACL denies"),
    ]:
        with pytest.raises(ReadError, match=cause):
            await reader.read(**fields)


async def test_a_cancelled_read_leaves_its_answer_to_no_other(server, admin, reader):
    admin.rpush("jobs", 1)
    await reader.check()
    server.process.send_signal(signal.SIGSTOP)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(reader.read(list="jobs-none"), 0.3)
    server.process.send_signal(signal.SIGCONT)
    assert await reader.read(list="jobs") == 1


async def test_logins_and_tls(tmp_path):
    port, (ca, cert, key) = free_port(), server_files(tmp_path)
    tls = ["--tls-port", str(port), "--tls-ca-cert-file", ca, "--tls-cert-file", cert, "--tls-key-file", key]
    with RedisServer(tmp_path, "--requirepass", PASSWORD, *tls) as server, MockPrometheus() as web:
        password, secure = refs(password="password"), f"rediss://{LOOPBACK}:{port}"
        async with connected("Redis", url=secure, tls=MUTUAL_TLS, **password) as reader:
            assert await reader.read(list="jobs") == 0
        for block, cause in [
            ({"url": server.url}, "refused the login"),
            ({"url": server.url, **refs(password="wrong")}, "refused the login"),
            ({"url": server.url, **refs(password="binary")}, "key binary of Secret login is not UTF-8"),
            ({"url": f"{server.url}/99", **password}, "no database"),
            ({"url": secure, **password}, "certificate is not trusted"),
            ({"url": secure, "tls": refs(ca="ca"), **password}, "client certificate"),
            ({"url": web.url.replace("http", "redis")}, "check the (url's scheme and )?port"),
        ]:
            with pytest.raises(ReadError, match=cause):
                async with connected("Redis", **block) as reader:
                    await reader.check()


async def test_a_clusters_redirect_is_not_followed():
    visits = []

    async def redirect(incoming, outgoing):
        while line := await incoming.readline():
            if line.startswith(b"*"):
                outgoing.write(f"-MOVED 1 {LOOPBACK}:{elsewhere.sockets[0].getsockname()[1]}\r\n".encode())
        outgoing.close()

    async with (
        await asyncio.start_server(lambda *streams: visits.append(streams), LOOPBACK) as elsewhere,
        await asyncio.start_server(redirect, LOOPBACK) as node,
        connected("Redis", url=f"redis://{LOOPBACK}:{node.sockets[0].getsockname()[1]}") as reader,
    ):
        with pytest.raises(ReadError, match="Redis Cluster"):
            await reader.read(list="jobs")
    assert not visits


async def test_sets_sorted_sets_and_hashes_have_a_size_and_keys_can_be_summed(server, admin, reader):
    admin.zadd("jobs-zset", {str(n): n for n in range(25)})
    admin.sadd("jobs-set", *range(3))
    admin.hset("jobs-hash", mapping={"a": 1, "b": 2})
    for name in ("jobs-a", "jobs-b"):
        admin.rpush(name, *range(40))
    assert await reader.read(lists=["jobs-a", "jobs-b", "jobs-a", "jobs-none"]) == 80
    with pytest.raises(ReadError, match="ACL denies ZCARD"):
        await reader.read(list="jobs-zset")
    async with connected("Redis", url=server.url) as everything:
        assert [await everything.read(list=f"jobs-{kind}") for kind in ("zset", "set", "hash")] == [25, 3, 2]
        assert (await everything.measure(list="jobs-a")).note.startswith("running jobs cannot be seen")
        assert (await everything.measure(list="jobs-a", framework="None")).note is None


async def test_entries_that_were_deleted_and_never_acknowledged_do_not_count(admin, reader):
    entries = add(admin, 300)
    admin.xgroup_create("jobs", "workers", "0")
    admin.xreadgroup("workers", "one", {"jobs": ">"})
    admin.xdel("jobs", *entries[:-2])
    assert await reader.read(stream="jobs", group="workers") == 2
    admin.xdel("jobs", *entries)
    measured = await reader.measure(stream="jobs", group="workers")
    assert (measured.value, measured.workers) == (0, Workers())


async def test_a_stream_that_is_yet_to_be_made_can_read_as_empty(admin, reader):
    assert await reader.read(stream="jobs", group="workers", whenMissing="Zero") == 0
    add(admin, 3)
    assert await reader.read(stream="jobs", group="workers", whenMissing="Zero") == 3


async def test_a_group_has_finished_what_it_acknowledged_and_an_id_dates_the_oldest_unread_entry(admin, reader):
    jobs, added = {"stream": "jobs", "group": "workers"}, int(time.time()) - 100
    entries = [admin.xadd("jobs", {"n": n}, id=f"{added + 10 * n}000-0") for n in range(5)]
    admin.xgroup_create("jobs", "workers", "0")
    assert await reader.finished(**jobs) == 0
    admin.xreadgroup("workers", "one", {"jobs": ">"}, count=3)
    admin.xack("jobs", "workers", *entries[:2])
    finished, oldest, _ = await reader.progress(**jobs)
    assert finished == {"jobs": 2}
    assert 70 <= oldest <= time.time() - added - 30
    assert (await reader.measure(**jobs)).progress is None


async def test_a_streams_consumers_with_pending_entries_are_busy(server, admin, reader):
    add(admin, 1)
    admin.xgroup_create("jobs", "workers", "0")
    admin.xgroup_createconsumer("jobs", "workers", "web-2")
    admin.xreadgroup("workers", "web-1", {"jobs": ">"})
    assert "may not run XINFO CONSUMERS" in (await reader.measure(stream="jobs", group="workers")).note
    admin.execute_command("ACL", "SETUSER", USER, "+xinfo|consumers")
    workers = (await reader.measure(stream="jobs", group="workers")).workers
    assert workers == Workers({"web-1"}, {"web-2"}, jobs=(HeldJob("web-1"),))
