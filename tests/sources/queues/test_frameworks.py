"""What a reading makes of each framework's real producers and workers, on a real Redis."""

import base64
import json
import signal
import time
from contextlib import ExitStack
from functools import partial

import psutil
import pytest
import redis

from benchmarks.workers.frameworks import RQ, BullMQ, Celery, Job, Sidekiq
from benchmarks.workers.processes import WorkerProcesses
from tests.servers.redis import RedisServer
from tests.sources.queues.support import FIRST_ACL, LOGIN, PASSWORD, USER, at_work, connected, documented_acl, soon
from tests.support.waiting import eventually

needs_node = pytest.mark.skipif(not BullMQ.installed, reason="BullMQ needs Node.js and npm")
needs_sidekiq = pytest.mark.skipif(not Sidekiq.installed, reason="Sidekiq is not installed")
each_framework = pytest.mark.parametrize(
    "kind", [Celery, RQ, pytest.param(BullMQ, marks=needs_node), pytest.param(Sidekiq, marks=needs_sidekiq)]
)


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path, "--user", USER, "on", f">{PASSWORD}", *documented_acl()) as server:
        yield server


@pytest.fixture
def admin(server):
    with redis.Redis.from_url(server.url) as admin:
        yield admin


@pytest.fixture
async def reader(server):
    async with connected("Redis", url=server.url, **LOGIN) as reader:
        yield reader


@pytest.fixture
def start(tmp_path):
    """Start a framework's workers, and wait until they are up."""
    with ExitStack() as stack:

        def start(framework, *pods):
            fleet = stack.enter_context(WorkerProcesses(framework, tmp_path / pods[0]))
            for pod in pods:
                fleet.start(pod)
            eventually(lambda: len(fleet.entries("up")), len(pods))
            return fleet

        yield start


def run_one(fleet, name="long"):
    """Have a worker run a job until its gate opens, and return that worker's pod."""
    fleet.framework.add(Job(name, gate=fleet.gate(name)))
    return eventually(lambda: [each.pod for each in fleet.entries("started") if each.job == name])[0]


@each_framework
async def test_waiting_jobs_count_at_every_priority_and_delayed_ones_once_they_are_due(server, reader, kind):
    framework = kind(server.url)
    framework.add(Job("next week", delay=604_800))
    assert await reader.read(**framework.queue) == 0
    framework.add(Job("urgent", urgent=True))
    assert await reader.read(**framework.queue) == 1
    framework.add(Job("a"), Job("b"), Job("soon", delay=1))
    await soon(lambda: reader.read(**framework.queue), 4)
    assert (await reader.measure(**framework.queue)).note is None


@each_framework
async def test_a_running_job_counts_and_its_pod_is_known(server, admin, reader, start, kind):
    fleet = start(kind(server.url), "web-1", "web-10")
    queue, pod = fleet.framework.queue, run_one(fleet)
    await soon(lambda: reader.parts(**queue), {"running": 1})
    await soon(lambda: at_work(reader, fleet), ({pod}, set()))
    plain = await reader.measure(**queue, framework="None")
    assert (plain.value, plain.includes_work_in_hand) == (0, False)
    assert (await reader.measure(**queue)).includes_work_in_hand
    await soon(lambda: reader.finished(**queue), 0)
    fleet.open("long")
    await soon(lambda: reader.read(**queue), 0)
    await soon(lambda: reader.finished(**queue), 1)
    if "lists" in queue:
        # The workers' counts include the jobs of their other queue.
        assert await reader.finished(list=queue["lists"][1]) is None
    await soon(lambda: at_work(reader, fleet), (set(), set()))
    assert admin.acl_log() == []
    assert admin.keys("*trimtab*") == []


@pytest.mark.parametrize("kind", [Celery, RQ])
def test_a_jobs_process_dies_with_its_pod_so_that_a_lost_job_would_be_seen(server, start, kind):
    fleet = start(kind(server.url), "web-1")
    worker = fleet.processes[run_one(fleet)]
    children = psutil.Process(worker.pid).children(recursive=True)
    assert children
    worker.kill()
    assert psutil.wait_procs(children, timeout=30)[1] == []


@each_framework
async def test_waiting_jobs_have_not_finished_and_the_oldest_is_dated(server, admin, reader, kind):
    framework, began = kind(server.url), time.time()
    queue = framework.queue
    framework.add(Job("a"), Job("b"), Job("next week", delay=604_800))
    added = time.time()
    assert (await reader.measure(**queue)).progress is None
    asked, (finished, oldest, _) = time.time(), await reader.progress(**queue)
    assert sum(finished.values()) == 0
    assert oldest is None if kind is Celery else asked - added <= oldest <= time.time() - began
    assert admin.acl_log() == []


async def test_celerys_count_is_read_from_a_pickle_and_only_if_all_the_workers_queues_are_named(server, reader, start):
    framework = Celery(server.url, "--queues=celery,other", task_serializer="pickle", accept_content=["json", "pickle"])
    framework.add(Job("a"))
    run_one(start(framework, "web-1"))
    await soon(lambda: reader.finished(lists=["celery", "other"], framework="Celery"), 1)
    assert await reader.finished(list="celery") is None


@each_framework
async def test_a_login_with_only_the_rights_to_count_keys_works_and_is_told_what_it_misses(server, admin, kind):
    framework = kind(server.url)
    framework.add(Job("a"), Job("b"))
    admin.execute_command("ACL", "SETUSER", USER, "-@all", *FIRST_ACL)
    async with connected("Redis", url=server.url, **LOGIN) as reader:
        measured = await reader.measure(**framework.queue)
    assert (measured.value, measured.workers) == (2, None)
    assert "cannot all be seen: the login may not run " in measured.note


@each_framework
async def test_workers_that_were_seen_and_no_longer_can_be_are_in_doubt(server, admin, reader, start, kind):
    fleet = start(kind(server.url), "web-1")
    run_one(fleet)
    await soon(lambda: at_work(reader, fleet), ({"web-1"}, set()))
    admin.execute_command("ACL", "SETUSER", USER, "-@all", *FIRST_ACL)
    assert await at_work(reader, fleet) == (set(), {"web-1"})
    assert (await reader.measure(**fleet.framework.queue, framework="None")).workers is None


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (RQ, "default"),
        pytest.param(BullMQ, "jobs", marks=needs_node),
        pytest.param(Sidekiq, "default", marks=needs_sidekiq),
    ],
)
async def test_with_the_framework_named_a_queues_bare_name_will_do(server, reader, kind, name):
    kind(server.url).add(Job("a"))
    assert await reader.read(list=name) == 0
    assert await reader.read(list=name, framework=kind.__name__) == 1


async def test_celery_counts_what_it_has_prefetched_and_only_for_the_named_queue(server, reader, start):
    mail, video = (Celery(server.url, name=name, task_acks_late=True) for name in ("mail", "video"))
    fleet = start(Celery(server.url, "--queues=mail,video", task_acks_late=True), "web-1")
    mail.add(Job("a", gate=fleet.gate("a")), Job("b"), Job("later", delay=3600))
    await soon(lambda: reader.parts(list="mail"), {"running": 1, "waiting": 1})
    assert (await reader.measure(list="mail")).workers.prefetched == (1,)
    video.add(Job("c"))
    await soon(lambda: reader.parts(list="video"), {"waiting": 1})
    assert await reader.read(lists=["mail", "video"]) == 3

    fleet.processes["web-1"].kill()
    await soon(lambda: reader.parts(list="mail"), {"stranded": 2})
    assert await reader.read(list="mail") == 1
    assert await reader.read(list="other", framework="Celery") == 0


async def test_celery_with_a_key_prefix_a_separator_and_an_exchange_of_its_own(server, reader, start):
    options = {"global_keyprefix": "shop:", "sep": ":", "priority_steps": list(range(10))}
    colons = Celery(server.url, broker_transport_options=options)
    colons.add(Job("urgent", urgent=True))
    assert await reader.read(list="shop:celery") == 1
    run_one(start(colons, "web-1"))
    await soon(lambda: reader.parts(list="shop:celery"), {"running": 1})

    routed = Celery(server.url, name="mail", task_default_exchange="tasks", task_default_routing_key="task.mail")
    run_one(start(routed, "mail-1"))
    await soon(lambda: reader.parts(list="mail"), {"running": 1})


async def test_a_silent_celery_worker_is_in_doubt_but_holds_no_other_queue(server, start):
    fleet = start(Celery(server.url, "--pool=solo"), "web-1", "web-2")
    others = start(Celery(server.url, name="mail"), "mail-1")
    async with connected("Redis", timeout=6, url=server.url, **LOGIN) as reader:
        await soon(lambda: at_work(reader, fleet), (set(), set()))
        pod = run_one(fleet)
        await soon(lambda: at_work(reader, fleet), (set(), {pod}))
        assert "does not answer" in (await reader.measure(list="celery")).note
        await soon(lambda: at_work(reader, others), (set(), set()))
    async with connected("Redis", timeout=6, url=server.url, **LOGIN) as restarted:
        await soon(lambda: at_work(restarted, fleet), (set(), {pod}))


async def test_a_celery_worker_that_answers_in_pickle_is_read(server, reader, start):
    fleet = start(Celery(server.url, task_serializer="pickle", accept_content=["pickle", "json"]), "web-1")
    await soon(lambda: at_work(reader, fleet), (set(), set()))
    run_one(fleet)
    await soon(lambda: reader.parts(list="celery"), {"running": 1})
    assert await at_work(reader, fleet) == ({"web-1"}, set())


async def test_celery_workers_with_separators_of_their_own_answer_and_log_no_error(server, reader, start):
    options = {name: {"sep": sep} for name, sep in {"mail": "|", "video": ":"}.items()}
    fleets = [start(Celery(server.url, name=name, broker_transport_options=options[name]), name) for name in options]
    for fleet in fleets:
        await soon(partial(at_work, reader, fleet), (set(), set()))
        assert "ERROR/" not in next(iter(fleet.processes.values())).log


@pytest.mark.parametrize(("separator", "by_hand"), [(":", True), ("|", False)])
@pytest.mark.parametrize("framework", [{}, {"framework": "Celery"}])
async def test_celery_tasks_at_a_priority_wake_a_workload(server, reader, separator, by_hand, framework):
    options = {"sep": separator, "priority_steps": list(range(10))}
    routing = {"task_default_exchange": "tasks", "task_default_routing_key": "task.mail"} if by_hand else {}
    Celery(server.url, name="mail", broker_transport_options=options, **routing).add(*[Job("a", urgent=True)] * 10)
    assert await reader.read(list="mail", **framework) == 10


async def test_another_programs_list_is_not_taken_for_a_celery_priority(admin, reader):
    admin.rpush("mail:5", "a", "b")
    admin.hset("mail:1", "to", "someone")
    assert await reader.read(list="mail") == await reader.read(list="mail", framework="Celery") == 0


async def test_a_server_that_is_out_of_memory_still_asks_for_celery_workers_and_removes_none(server, admin, reader):
    Celery(server.url).add(Job("a"), Job("b"))
    admin.config_set("maxmemory", 1)
    measured = await reader.measure(list="celery")
    assert (measured.value, measured.workers.doubt) == (2, True)


async def test_a_metrics_text_never_reaches_celerys_workers(admin, reader):
    name = 'mail", "method": "shutdown'
    with admin.pubsub(ignore_subscribe_messages=True) as listener:
        listener.psubscribe("*")
        listener.get_message(timeout=60)
        await reader.read(list=name, framework="Celery")
        message = listener.get_message(timeout=60)
    assert message["channel"] == b"/0.celery.pidbox"
    question = json.loads(base64.b64decode(json.loads(message["data"])["body"]))
    assert question["method"] == "active_queues"
    assert "mail" not in str(question)


@needs_node
async def test_bullmq_workers_with_room_for_more_are_told_apart_by_name(server, reader, start):
    unnamed = start(BullMQ(server.url, concurrency=5), "web-1", "web-2")
    run_one(unnamed)
    await soon(lambda: at_work(reader, unnamed), (set(), {"web-1", "web-2"}))
    assert "name: os.hostname()" in (await reader.measure(**unnamed.framework.queue)).note
    unnamed.open("long")
    for process in unnamed.processes.values():
        process.stop()

    named = start(BullMQ(server.url, concurrency=5, named=True), "web-3", "web-4")
    pod = run_one(named)
    await soon(lambda: at_work(reader, named), ({pod}, set()))


@needs_node
async def test_bullmq_jobs_of_a_dead_worker_ask_for_one_which_runs_them_again(server, admin, reader, start):
    framework = BullMQ(server.url, concurrency=3, lockDuration=2000, stalledInterval=500)
    dead = start(framework, "web-1")
    for name in "abc":
        run_one(dead, name)
    dead.processes["web-1"].send_signal(signal.SIGKILL)
    await soon(lambda: reader.parts(**framework.queue), {"stranded": 3})
    assert await reader.read(**framework.queue) == 1
    for name in "abc":
        dead.open(name)
    heir = start(framework, "web-2")
    await soon(lambda: reader.read(**framework.queue), 0)
    assert heir.jobs("finished") == ["a", "b", "c"]


@needs_node
async def test_a_paused_bullmq_queue_asks_for_no_worker(server, admin, reader):
    BullMQ(server.url).add(Job("a"), Job("b", urgent=True))
    admin.hset("bull:jobs:meta", "paused", 1)
    assert await reader.read(list="bull:jobs:wait") == 0


async def test_an_rq_job_of_a_dead_worker_asks_for_one_which_runs_it_again(server, admin, reader, start):
    dead = start(RQ(server.url), "web-1")
    run_one(dead)
    dead.processes["web-1"].kill()
    # RQ gives a worker 90 s to show that it is alive.
    admin.zadd("rq:wip:default", dict.fromkeys(admin.zrange("rq:wip:default", 0, -1), time.time() - 5))
    assert await reader.parts(list="rq:queue:default") == {"stranded": 1}
    dead.open("long")
    heir = start(dead.framework, "web-2")
    eventually(lambda: heir.jobs("finished"), ["long"])
    await soon(lambda: reader.read(list="rq:queue:default"), 0)


@needs_sidekiq
async def test_sidekiq_counts_only_the_named_queue_and_doubts_a_pod_before_its_heartbeat(server, reader, start):
    framework = Sidekiq(server.url)
    framework.add(Job("due", delay=1, urgent=True))
    await soon(lambda: reader.parts(list="queue:high"), {"due": 1})
    assert await reader.read(list="queue:default") == 0
    fleet = start(framework, "web-1")
    await soon(lambda: at_work(reader, fleet), (set(), set()))
    run_one(fleet)
    assert set.union(*await at_work(reader, fleet)) == {"web-1"}
    await soon(lambda: reader.parts(list="queue:default"), {"running": 1})
    await soon(lambda: reader.parts(list="queue:high"), {"waiting": 1})


@each_framework
async def test_a_reading_fetches_no_more_from_a_long_queue_than_from_a_short_one(server, admin, reader, kind):
    framework = kind(server.url)
    framework.add(Job("a"))
    key = framework.queue.get("list") or framework.queue["lists"][-1]
    job, fetched = admin.lindex(key, 0), []
    for count in (1000, 100_000):
        admin.rpush(key, *[job] * (count - admin.llen(key)))
        assert await reader.read(**framework.queue) == count
        admin.config_resetstat()
        await reader.read(**framework.queue)
        stats = admin.info("stats")
        fetched.append((stats["total_commands_processed"], stats["total_net_output_bytes"] // 100))
    assert fetched[0][0] == fetched[1][0]
    assert fetched[1][1] <= fetched[0][1] + 1
