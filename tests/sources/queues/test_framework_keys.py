"""What a reading makes of keys that the workers at hand cannot be made to write, on a real Redis."""

import asyncio
import json
import socket
import time
from contextlib import ExitStack

import pytest
import redis

from tests.servers.redis import RedisServer
from tests.sources.queues.support import LOGIN, PASSWORD, USER, connected, documented_acl, soon
from trimtab.decide.workers import MOST_WORKERS, HeldJob
from trimtab.sources.replies import ReadError

CAPSULES = {"default": {"concurrency": 3, "mode": "strict", "weights": {"default": 0}}}
SIDEKIQ_INFO = {
    "6 to 8.0.7": {"concurrency": 3, "queues": ["default"]},
    "8.1.2": {"capsules": CAPSULES, "queues": ["default"]},
    "9": {"capsules": CAPSULES},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), "--user", USER, "on", f">{PASSWORD}", *documented_acl()) as one:
        yield one


@pytest.fixture
def admin(server):
    with redis.Redis.from_url(server.url) as admin:
        admin.flushall()
        yield admin
        assert admin.acl_log() == []


@pytest.fixture
async def reader(server):
    async with connected("Redis", url=server.url, **LOGIN) as reader:
        yield reader


@pytest.fixture
def client(server):
    """Sends commands from a loopback address of its own, and reads no reply."""
    with ExitStack() as stack:

        def client(ip, *commands):
            connection = stack.enter_context(socket.create_connection((server.host, server.port), 60, (ip, 0)))
            connection.sendall("".join(f"{command}\r\n" for command in commands).encode())

        yield client


def sidekiq_process(admin, host, info, running=0):
    now = time.time()
    admin.sadd("processes", host)
    admin.hset(host, mapping={"info": json.dumps({"hostname": host, **info}), "busy": running, "beat": now})
    for thread in range(running):
        admin.hset(f"{host}:work", thread, json.dumps({"queue": "default", "payload": "{}", "run_at": now - 7}))


@pytest.mark.parametrize("release", SIDEKIQ_INFO)
async def test_sidekiqs_running_jobs_count_in_every_release(admin, reader, release):
    sidekiq_process(admin, "web-1", SIDEKIQ_INFO[release], running=3)
    measured = await reader.measure(list="queue:default")
    assert (measured.value, measured.workers.busy, measured.note) == (3, {"web-1"}, None)
    assert measured.workers.jobs == (HeldJob("web-1", pytest.approx(7)),) * 3
    assert await reader.read(list="queue:other") == 0


@pytest.mark.parametrize("info", [{}, {"capsules": [1]}, {"concurrency": 3}, {"hostname": None}])
async def test_a_sidekiq_process_that_cannot_be_decoded_is_doubt_and_never_0(admin, reader, info):
    sidekiq_process(admin, "web-1", info, running=3)
    measured = await reader.measure(list="queue:default")
    assert (measured.value, measured.workers.doubt) == (1, True)
    assert "cannot be read" in measured.note


async def test_a_sidekiq_process_that_has_died_casts_no_doubt(admin, reader):
    admin.sadd("processes", "gone")
    measured = await reader.measure(list="queue:default")
    assert (measured.value, measured.workers.all_idle) == (0, True)


@pytest.mark.parametrize("fetch", ["BLMOVE queue:default mine RIGHT LEFT 0", "BRPOPLPUSH queue:default mine 0"])
async def test_a_sidekiq_process_with_a_reliable_fetcher_is_seen_to_be_idle(admin, reader, client, fetch):
    sidekiq_process(admin, "web-1", SIDEKIQ_INFO["9"])
    for _ in range(3):
        client("127.0.0.2", fetch)

    async def idle():
        workers = await reader.workers(list="queue:default")
        return workers.all_idle and workers.idle

    await soon(idle, {"127.0.0.2"})


async def test_a_paused_sidekiq_queue_asks_for_no_worker(admin, reader):
    admin.sadd("queues", "default", "mail")
    admin.sadd("paused", "default")
    for name in ("default", "mail"):
        admin.rpush(f"queue:{name}", "{}", "{}")
    admin.zadd("schedule", {'{"queue": "default"}': 1})
    assert await reader.read(list="queue:default") == 0
    assert await reader.read(lists=["queue:default", "queue:mail"]) == 2


async def test_an_rq_worker_in_a_state_that_is_not_known_is_in_doubt(admin, reader):
    admin.sadd("rq:workers:default", "rq:worker:a")
    admin.hset("rq:worker:a", mapping={"hostname": "web-1", "state": "pondering"})
    assert (await reader.workers(list="rq:queue:default")).silent == {"web-1"}


def bullmq_queue(admin, running, seconds=0.1, **meta):
    admin.hset("bull:jobs:meta", mapping={"version": 1, **meta})
    admin.rpush("bull:jobs:wait", *range(1000, 1200))
    for job in range(running):
        admin.rpush("bull:jobs:active", job)
        admin.set(f"bull:jobs:{job}:lock", f"worker:{job}")
        admin.hset(f"bull:jobs:{job}", "processedOn", int(1000 * (time.time() - seconds)))


@pytest.mark.parametrize(
    ("running", "seconds", "meta", "value"),
    [
        (0, 0, {"concurrency": 2}, 2),
        (2, 1, {"concurrency": 2}, 2),
        (5, 1, {"concurrency": 2}, 5),
        (2, 1, {"concurrency": 500}, 202),
        (2, 1, {"concurrency": "nan"}, 202),
        (0, 0, {"max": 10, "duration": 60_000}, 10),
        (3, 1, {"max": 10, "duration": 60_000}, 10),
        (20, 150, {"max": 10, "duration": 60_000}, 30),
    ],
)
async def test_a_bullmq_queue_with_a_limit_asks_for_what_can_run(admin, reader, running, seconds, meta, value):
    bullmq_queue(admin, running, seconds, **meta)
    measured = await reader.measure(list="bull:jobs:wait")
    assert measured.value == value
    assert ("only the jobs that can run" in (measured.note or "")) == (value < 200)


async def test_a_bullmq_workers_own_rate_limit_shows_once_a_worker_is_left_without_a_job(admin, reader, client):
    bullmq_queue(admin, running=3)
    admin.set("bull:jobs:limiter", 3)
    client("127.0.0.2", "CLIENT SETNAME bull:am9icw==")
    assert await reader.read(list="bull:jobs:wait") == 203
    client("127.0.0.3", "CLIENT SETNAME bull:am9icw==")
    await soon(lambda: reader.read(list="bull:jobs:wait"), 6)
    admin.delete("bull:jobs:limiter")
    assert await reader.read(list="bull:jobs:wait") == 6


async def test_a_reply_too_large_to_read_is_doubt_and_the_waiting_jobs_still_count(admin, reader):
    admin.zadd("retry", {json.dumps({"args": [n, "x" * 2**20]}): n for n in range(5)})
    admin.rpush("queue:default", *["{}"] * 7)
    measured = await reader.measure(list="queue:default")
    assert (measured.value, measured.workers.doubt) == (7, True)
    assert "the reply to ZRANGEBYSCORE is too large" in measured.note


async def test_more_workers_than_are_read_are_in_doubt(admin, reader):
    admin.sadd("rq:workers:default", *range(MOST_WORKERS + 1))
    assert (await reader.workers(list="rq:queue:default")).doubt


@pytest.mark.parametrize(
    ("kind", "scheme", "reply", "cause"),
    [
        ("Redis", "redis", b"$4000000000\r\n", "larger than 4 MiB"),
        ("Redis", "redis", b"*1000000000\r\n" + b":1\r\n" * 200_000, "larger than 4 MiB"),
        ("Redis", "redis", b"*1\r\n" * 100_000, "not Redis's"),
        ("RabbitMQ", "amqp", b"\x01\x00\x00\xf0\x00\x00\x00", "larger than 4 MiB"),
    ],
    ids=["one string", "many numbers", "deep arrays", "one frame"],
)
async def test_a_reply_without_end_is_refused_and_shares_the_loop(kind, scheme, reply, cause):
    async def serve(stream, writer):
        await stream.read(1)
        writer.write(reply)
        await asyncio.gather(stream.read(), return_exceptions=True)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as mock:
        url, turns = f"{scheme}://127.0.0.1:{mock.sockets[0].getsockname()[1]}", 0
        async with connected(kind, url=url, **LOGIN) as reader:
            check = asyncio.create_task(reader.check())
            while not check.done():
                turns += 1
                await asyncio.sleep(0)
            with pytest.raises(ReadError, match=cause):
                await check
    assert turns >= reply.count(b":1") // 1000
