"""Against a real rabbitmq-server."""

import asyncio
import re
import signal
from contextlib import asynccontextmanager
from urllib.parse import quote

import aio_pika
import psutil
import pytest
import urllib3

from benchmarks.workers.frameworks import Celery, Job
from benchmarks.workers.processes import WorkerProcesses
from tests.servers.rabbitmq import RabbitMQServer
from tests.sources.objects import key, ready_says, scaled
from tests.sources.queues.support import (
    EXAMPLES,
    LOGIN,
    MUTUAL_TLS,
    PASSWORD,
    USER,
    Example,
    at_work,
    connected,
    exact_behavior,
    metric_spec,
    refs,
    server_files,
    soon,
    source_object,
)
from tests.support.builders import replicas
from tests.support.waiting import eventually
from trimtab.decide.workers import HeldJob, Workers
from trimtab.sources.kinds.rabbitmq import management
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

pytestmark = [pytest.mark.xdist_group("rabbitmq"), pytest.mark.timeout(900)]
VHOST = "team/a b"
both_protocols = pytest.mark.parametrize("protocol", ["http", "amqp"])


def manage(server, method, *path, **body):
    url = "/".join([server.http_url, "api", *(quote(part, safe="") for part in path)])
    headers = urllib3.make_headers(basic_auth=f"{server.user}:{server.password}")
    reply = urllib3.request(method, url, headers=headers, json=body or None, timeout=60)
    assert reply.status < 300, reply.data
    return reply.json() if reply.data else None


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory, amqps, https = tmp_path_factory.mktemp("rabbitmq"), free_port(), free_port()
    files = dict(zip(("cacertfile", "certfile", "keyfile"), server_files(directory), strict=True))
    tls = files | {"verify": "verify_peer", "fail_if_no_peer_cert": "true"}
    settings = {"listeners.ssl.1": f"{LOOPBACK}:{amqps}", "management.ssl.ip": LOOPBACK, "management.ssl.port": https}
    settings |= {
        f"{prefix}.{name}": value for prefix in ("ssl_options", "management.ssl") for name, value in tls.items()
    }
    with RabbitMQServer(directory, settings) as server:
        server.urls = {"http": server.http_url, "amqp": server.amqp_url}
        server.urls |= {"https": f"https://{LOOPBACK}:{https}", "amqps": f"amqps://{LOOPBACK}:{amqps}"}
        manage(server, "PUT", "users", USER, password=PASSWORD, tags="management")
        for vhost in (VHOST, "private"):
            manage(server, "PUT", "vhosts", vhost)
        for vhost in ("/", VHOST):
            manage(server, "PUT", "permissions", vhost, USER, configure="", write="", read="")
        yield server


def fill(server, queue, count, vhost="/", kind="classic"):
    manage(server, "PUT", "queues", vhost, queue, durable=True, arguments={"x-queue-type": kind})
    for _ in range(count):
        message = {
            "routing_key": queue,
            "payload": "x",
            "payload_encoding": "string",
            "properties": {"delivery_mode": 2},
        }
        manage(server, "POST", "exchanges", vhost, "amq.default", "publish", **message)


@asynccontextmanager
async def working_on(server, queue, count):
    """Hold that many messages, unacknowledged."""
    login = {"login": server.user, "password": server.password}
    async with await aio_pika.connect(host=LOOPBACK, port=server.amqp_port, **login) as connection:
        source = await (await connection.channel()).get_queue(queue)
        yield [await source.get(timeout=60) for _ in range(count)]


def beam(server):
    return next(each for each in psutil.Process(server.process.pid).children() if each.name().startswith("beam"))


def test_from_zero_to_n_and_back_holding_while_rabbitmq_is_down(api, namespace, start_impatient_controller, server):
    controller = start_impatient_controller()
    fill(server, "jobs", 0)
    example = Example(api, namespace, "rabbitmq.yaml", {"username": USER, "password": PASSWORD}, url=server.http_url)
    login = {field: key("rabbitmq", field) for field in ("username", "password")}
    amqp = api.create(source_object(namespace, "RabbitMQ", url=server.amqp_url, **login))
    metric = metric_spec("RabbitMQ", queue="jobs")
    worker, scaler = scaled(api, namespace, "amqp", metric, minReplicas=0, behavior=exact_behavior())
    example.reaches(0)
    example.source_is("Reachable")
    eventually(lambda: replicas(api, worker), 0)
    fill(server, "jobs", 35)
    example.reaches(4)
    eventually(lambda: replicas(api, worker), 4)

    server.kill()
    try:
        ready_says(api, scaler, "the connection was refused")
        example.holds(4, "the connection was refused")
        assert replicas(api, worker) == 4
    finally:
        server.start()
    manage(server, "DELETE", "queues", "/", "jobs", "contents")
    example.reaches(0)
    eventually(lambda: replicas(api, worker), 0)

    api.patch(amqp, {"spec": {"rabbitmq": {"username": login["password"]}}})
    ready_says(api, scaler, "refused the login")
    example.assert_nothing_leaked(controller)


@pytest.mark.parametrize("kind", ["classic", "quorum"])
async def test_only_the_management_api_shows_what_workers_hold(server, kind):
    queue = f"jobs-{kind}"
    fill(server, queue, 5, kind=kind)
    async with (
        connected("RabbitMQ", url=server.http_url, **LOGIN) as http,
        connected("RabbitMQ", url=server.amqp_url, **LOGIN) as amqp,
    ):
        await soon(lambda: amqp.read(queue=queue), 5)
        async with working_on(server, queue, 2) as held:
            await soon(lambda: http.read(queue=queue, includeUnacknowledged=False), 3)
            await soon(lambda: http.read(queue=queue), 5)
            await soon(lambda: amqp.read(queue=queue), 3)
            assert "cannot be counted over AMQP" in (await amqp.measure(queue=queue)).note
            assert (await amqp.measure(queue=queue, includeUnacknowledged=False)).note is None
            await held[0].ack()
            await soon(lambda: http.read(queue=queue), 4)


@both_protocols
async def test_a_missing_queue_fails_alone_and_is_not_created(server, protocol):
    queue = f"jobs/#{protocol} a+b"
    fill(server, queue, 2, VHOST)
    async with connected("RabbitMQ", url=server.urls[protocol], vhost=VHOST, **LOGIN) as reader:
        await reader.check()
        await soon(lambda: reader.read(queue=queue), 2)
        reads = [reader.read(queue=name) for name in ["jobs-typo", queue] * 8]
        results = await asyncio.gather(*reads, return_exceptions=True)
    assert all(isinstance(each, ReadError) and "does not exist" in str(each) for each in results[::2])
    assert results[1::2] == [2] * 8
    assert "jobs-typo" not in [each["name"] for each in manage(server, "GET", "queues")]


async def test_a_pattern_covers_every_queue_that_matches(server, monkeypatch):
    for queue, count in {"shard.1": 1, "shard.2": 2, "SHARD.3": 7, "other": 5, "trimtab.replies.shard.": 9}.items():
        fill(server, queue, count, kind="quorum" if count == 2 else "classic")
    fill(server, "shard.log", 3, kind="stream")
    fill(server, "shard.elsewhere", 5, VHOST)
    monkeypatch.setattr(management, "_QUEUES_PER_PAGE", 2)
    async with connected("RabbitMQ", url=server.http_url, **LOGIN) as reader, working_on(server, "SHARD.3", 4):

        async def read(regex=r"shard\.", includeUnacknowledged=True, **pattern):
            queues = {"regex": regex, **pattern}
            measured = await reader.measure(queues=queues, includeUnacknowledged=includeUnacknowledged)
            return measured.doubt or measured.value

        await soon(read, 10)
        await soon(lambda: read(includeUnacknowledged=False), 6)
        assert [await read(operation="Max"), await read(operation="Average"), await read(r"^shard\.[12]$")] == [7, 3, 3]
        assert "streams are left out" in (await reader.measure(queues={"regex": "shard"})).note
        assert await read("^typo", whenEmpty="Zero") == 0
        with pytest.raises(ReadError, match="no name matches"):
            await read("^typo")
        with pytest.raises(ReadError, match="regex"):
            await read("shard(", whenEmpty="Zero")
    for block, cause in [({"vhost": "private"}, "virtual host"), ({"url": server.amqp_url}, "cannot be listed")]:
        async with connected("RabbitMQ", **{"url": server.http_url, **LOGIN} | block) as reader:
            with pytest.raises(ReadError, match=cause):
                await reader.read(queues={"regex": ".*", "whenEmpty": "Zero"})


async def test_queues_that_cannot_be_measured_say_why(server):
    odd = "jobs?a=%2F&ü"
    fill(server, odd, 1)
    fill(server, "jobs-log", 0, kind="stream")
    async with connected("RabbitMQ", url=server.http_url, **LOGIN) as reader:
        await soon(lambda: reader.read(queue=odd), 1)
        with pytest.raises(ReadError, match="is a stream"):
            await reader.read(queue="jobs-log")
    async with connected("RabbitMQ", url=server.amqp_url, **LOGIN) as reader:
        with pytest.raises(ReadError, match="use the management API"):
            await reader.read(queue=odd)


@both_protocols
async def test_logins_and_tls(server, protocol, caplog):
    plain, secure = server.urls[protocol], server.urls[f"{protocol}s"]
    async with connected("RabbitMQ", url=secure, tls=MUTUAL_TLS, **LOGIN) as reader:
        await reader.check()
    unverified = refs(cert="cert", key="key") | {"insecureSkipVerify": True}
    async with connected("RabbitMQ", url=secure, tls=unverified, **LOGIN) as reader:
        await reader.check()
    maybe_tls = {"tls": {"insecureSkipVerify": True}, **refs(urlFrom="url"), **LOGIN}
    async with connected("RabbitMQ", {"url": plain.encode()}, **maybe_tls) as reader:
        await reader.check()
    for block, cause in [
        ({"url": plain, **refs(password="wrong")}, "refused the login"),
        ({"url": plain, "vhost": "private"}, "virtual host"),
        ({"url": plain, "vhost": "typo"}, "virtual host"),
        ({"url": secure}, "certificate is not trusted"),
        ({"url": secure, "tls": refs(ca="ca")}, "client certificate"),
    ]:
        with pytest.raises(ReadError, match=cause):
            async with connected("RabbitMQ", **(LOGIN | block)) as reader:
                await reader.check()
    assert not [each for each in caplog.records if each.name.startswith(("aiormq", "aio_pika"))]


@both_protocols
async def test_the_whole_address_can_come_from_a_secret(server, protocol):
    queue = f"jobs-from-{protocol}"
    fill(server, queue, 3, VHOST)
    url = server.urls[protocol].replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@") + f"/{quote(VHOST, safe='')}\n"
    async with connected("RabbitMQ", {"url": url.encode()}, **refs(urlFrom="url")) as reader:
        await soon(lambda: reader.read(queue=queue), 3)


async def test_amqp_shares_one_connection_replaces_a_hung_one_and_leaves_none(server):
    def connections():
        return [
            each for each in psutil.Process().net_connections() if each.raddr and each.raddr.port == server.amqp_port
        ]

    async def count():
        return len(connections())

    fill(server, "jobs-hung", 1)
    async with connected("RabbitMQ", url=server.amqp_url, **LOGIN) as reader:
        await soon(lambda: reader.read(queue="jobs-hung"), 1)
        assert await asyncio.gather(*(reader.read(queue="jobs-hung") for _ in range(8))) == [1] * 8
        (first,) = connections()
        beam(server).send_signal(signal.SIGSTOP)
        try:
            bystander = asyncio.create_task(reader.read(queue="jobs-hung"))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(reader.read(queue="jobs-hung"), 0.3)
            with pytest.raises(ReadError, match="broke"):
                await asyncio.wait_for(bystander, 60)
            await soon(count, 0)
        finally:
            beam(server).send_signal(signal.SIGCONT)
        assert await reader.read(queue="jobs-hung") == 1
        assert [each.laddr != first.laddr for each in connections()] == [True]
    await soon(count, 0)


async def test_consumers_that_hold_messages_are_busy_to_a_login_that_may_see_their_channels(server):
    fill(server, "jobs-held", 1)
    manage(server, "PUT", "users", "monitor", password=PASSWORD, tags="monitoring")
    manage(server, "PUT", "permissions", "/", "monitor", configure="", write="", read="")
    login = {"login": server.user, "password": server.password}
    async with (
        await aio_pika.connect(host=LOOPBACK, port=server.amqp_port, **login) as connection,
        connected("RabbitMQ", url=server.http_url, **LOGIN) as plain,
        connected("RabbitMQ", {"user": b"monitor"}, url=server.http_url, **LOGIN) as monitor,
    ):
        for pod in ("web-1", "web-2"):
            queue = await (await connection.channel()).get_queue("jobs-held")
            await queue.consume(asyncio.Queue().put, consumer_tag=pod)

        async def workers():
            return (await monitor.measure(queue="jobs-held")).workers

        busy, idle = f"{LOOPBACK} web-1", f"{LOOPBACK} web-2"
        await soon(workers, Workers({busy}, {idle}, jobs=(HeldJob(busy),)))
        measured = await plain.measure(queue="jobs-held")
    assert (measured.value, measured.workers) == (1, None)
    assert "monitoring tag" in measured.note


async def test_rates_come_from_the_management_api(server):
    fill(server, "jobs-rate", 0)
    async with connected("RabbitMQ", url=server.http_url, **LOGIN) as reader:
        await soon(lambda: reader.read(queue="jobs-rate", measure="PublishRate"), 0)

        async def is_rising():
            fill(server, "jobs-rate", 1)
            return await reader.read(queue="jobs-rate", measure="PublishRate") > 0

        await soon(is_rising, True)
        assert await reader.read(queue="jobs-rate", measure="DeliverRate") == 0
        assert (await reader.measure(queue="jobs-rate", measure="ConsumptionTime")).active

        async def is_falling_behind():
            fill(server, "jobs-rate", 4)
            taken = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
            manage(server, "POST", "queues", "/", "jobs-rate", "get", **taken)
            ratio = await reader.read(queue="jobs-rate", measure="PublishToDeliverRatio")
            return ratio > 1 and await reader.read(queues={"regex": "^jobs-rate$"}, measure="ConsumptionTime") > 0

        await soon(is_falling_behind, True)
    async with connected("RabbitMQ", url=server.amqp_url, **LOGIN) as reader:
        with pytest.raises(ReadError, match="use the management API"):
            await reader.read(queue="jobs-rate", measure="PublishRate")


async def test_acknowledged_messages_have_finished_which_amqp_cannot_tell(server):
    fill(server, "progress", 5)
    async with working_on(server, "progress", 3) as messages:
        for message in messages[:2]:
            await message.ack()
        async with connected("RabbitMQ", url=server.http_url, **LOGIN) as reader:
            await soon(lambda: reader.finished(queue="progress"), 2)
            assert (await reader.measure(queue="progress")).progress is None
    async with connected("RabbitMQ", url=server.amqp_url, **LOGIN) as reader:
        assert await reader.progress(queue="progress") is None


def celery_in(server, vhost):
    manage(server, "PUT", "vhosts", vhost)
    manage(server, "PUT", "permissions", vhost, server.user, configure=".*", write=".*", read=".*")
    return Celery(f"{server.amqp_url.replace('//', f'//{server.user}:{server.password}@')}/{vhost}")


def allow(server, vhost, *, asking):
    """With the manual's permissions, or with those that reading counts takes."""
    ours = re.search("ours='(.*)'", (EXAMPLES.parents[1] / "docs/guides/workers.md").read_text())[1] if asking else ""
    rights = {"configure": f"^({ours})$", "write": f"^({ours})$", "read": f"^({ours}|celery)$"}
    manage(server, "PUT", "permissions", vhost, USER, **rights)


@both_protocols
async def test_celerys_workers_are_asked_for_their_tasks(server, protocol, tmp_path):
    vhost = f"celery-{protocol}"
    celery = celery_in(server, vhost)
    allow(server, vhost, asking=False)
    source = {"url": server.urls[protocol], "vhost": vhost, **LOGIN}
    fill(server, "plain", 2, vhost)
    with WorkerProcesses(celery, tmp_path) as fleet:
        for pod in ("web-1", "web-2"):
            fleet.start(pod)
        eventually(lambda: len(fleet.entries("up")), 2)
        celery.add(Job("long", gate=fleet.gate("long")))
        (started,) = eventually(lambda: fleet.entries("started"))

        async with connected("RabbitMQ", **source) as reader:

            async def note():
                return (await reader.measure(queue="celery")).note

            await soon(
                note, "running Celery tasks cannot be seen: the login may not send control messages to the workers"
            )

        allow(server, vhost, asking=True)
        async with connected("RabbitMQ", **source) as reader:
            await soon(lambda: reader.parts(queue="celery"), {"running": 1})
            await soon(lambda: at_work(reader, fleet), ({started.pod}, set()))
            await soon(lambda: reader.read(queue="celery", framework="None"), 0)
            await soon(lambda: reader.read(queue="plain"), 2)

            idle = ({"web-1", "web-2"} - {started.pod}).pop()
            fleet.processes[idle].send_signal(signal.SIGSTOP)
            await soon(lambda: at_work(reader, fleet), ({started.pod}, {idle}))
            fleet.processes[idle].send_signal(signal.SIGCONT)

            celery.add(Job("a", delay=3600), Job("b", delay=3600))
            fleet.open("long")
            await soon(lambda: reader.parts(queue="celery"), {"delayed": 2})
            assert await reader.read(queue="celery") == 1
            await soon(lambda: reader.finished(queue="celery"), 1)
            await soon(lambda: at_work(reader, fleet), (set(), set()))


@both_protocols
async def test_a_busy_celery_pod_is_kept_whatever_becomes_of_a_question(server, protocol, tmp_path):
    vhost = f"upsets-{protocol}"
    celery = celery_in(server, vhost)
    allow(server, vhost, asking=True)
    source = {"url": server.urls[protocol], "vhost": vhost, **LOGIN}
    busy, in_doubt = ({"web-1"}, set()), (set(), {"web-1"})
    with WorkerProcesses(celery, tmp_path) as fleet:
        fleet.start("web-1")
        celery.add(Job("long", gate=fleet.gate("long")))
        eventually(lambda: fleet.entries("started"))
        async with connected("RabbitMQ", **source) as reader:
            await soon(lambda: at_work(reader, fleet), busy)

            # The queue of a worker that is leaving rejects a question in the same way, but only for an instant.
            full = {"x-max-length": 0, "x-overflow": "reject-publish"}
            manage(server, "PUT", "queues", vhost, "leaving", durable=True, arguments=full)
            manage(server, "POST", "bindings", vhost, "e", "celery.pidbox", "q", "leaving", routing_key="")
            assert await at_work(reader, fleet) in (busy, in_doubt)
            await soon(lambda: at_work(reader, fleet), busy)
            manage(server, "DELETE", "queues", vhost, "leaving")

            allow(server, vhost, asking=False)
            # A channel remembers its permissions for a while.
            manage(server, "DELETE", "connections", "username", USER)

            async def is_refused():
                return "may not send control messages" in ((await reader.measure(queue="celery")).note or "")

            await soon(is_refused, True)
            assert await at_work(reader, fleet) == in_doubt

        # As after a restart of the server, until a worker is back.
        allow(server, vhost, asking=True)
        manage(server, "DELETE", "exchanges", vhost, "celery.pidbox")
        async with connected("RabbitMQ", **source) as reader:
            assert (await reader.measure(queue="celery", framework="Celery")).workers.doubt


def test_the_server_listens_on_loopback_alone(server):
    listening = [each.laddr.ip for each in beam(server).net_connections() if each.status == "LISTEN"]
    assert set(listening) == {LOOPBACK}
