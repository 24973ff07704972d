"""Temporal, on a real development server with real workers."""

import signal
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import grpc
import pytest
from cryptography.hazmat.primitives import serialization as pem
from temporalio.api.workflowservice import v1 as api
from temporalio.common import PinnedVersioningOverride, VersioningBehavior, WorkerDeploymentVersion
from temporalio.worker import WorkerDeploymentConfig

from tests.servers.temporal import Orders, TemporalServer
from tests.sources.kinds.closed_loop import live_source, scaled_from_zero
from tests.sources.kinds.support import connected, fails, metric_block
from tests.sources.queues.support import AUTHORITY, MUTUAL_TLS, SECRETS, refs, soon, source_spec
from tests.tools.convert.converting import target
from trimtab.sources.interface import Requester
from trimtab.sources.kinds import temporal
from trimtab.tools.sandbox.ports import LOOPBACK

KIND = "Temporal"
pytestmark = pytest.mark.xdist_group("temporal")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with TemporalServer(tmp_path_factory.mktemp("temporal")) as server:
        yield server


async def parts(reader, **fields):
    return dict((await reader.measure(**fields)).parts)


async def test_from_zero_to_n_and_back_holding_while_tasks_run_and_while_the_server_hangs(server):
    orders = await Orders.on(server, "loop")
    async with (
        scaled_from_zero(KIND, {"address": server.address}, timeout=1, taskQueue="loop", **target("1")) as workers,
        connected(KIND, address=server.address) as reader,
    ):
        await workers.reaches(0)
        await orders.place(3)
        await workers.reaches(3)
        server.process.send_signal(signal.SIGSTOP)
        try:
            await workers.holds(3, "no answer")
        finally:
            server.process.send_signal(signal.SIGCONT)
        async with orders.worker(slots=3):
            await soon(lambda: parts(reader, taskQueue="loop"), {"waiting": 0, "running": 3})
            await workers.reaches(3)
            await orders.finish()
            await workers.reaches(0)


async def test_a_version_counts_its_own_tasks_of_the_types_asked_for(server):
    name = 'a "queue\\ or 1=1'
    orders, version = await Orders.on(server, name), WorkerDeploymentVersion("shop", "v1")
    config = WorkerDeploymentConfig(version, True, VersioningBehavior.PINNED)
    fields = {"taskQueue": name, "version": {"deploymentName": "shop", "buildId": "v1"}}
    async with connected(KIND, address=server.address) as reader:
        with fails("the version does not exist"):
            await reader.read(**fields)
        async with orders.worker(slots=2, deployment_config=config):
            await soon(lambda: reader.read(**fields), 0)
            await orders.place(activities=5, versioning_override=PinnedVersioningOverride(version))
            await soon(lambda: parts(reader, **fields), {"waiting": 3, "running": 2})
            assert await reader.read(**fields, includeRunning=False) == 3
            await soon(lambda: reader.read(**fields, taskTypes=["Workflow"]), 0)
            assert (await reader.measure(**fields, activationThreshold="10")).active
            with fails("check taskQueue"):
                await reader.read(**fields | {"taskQueue": "other"})
            await orders.finish()


async def test_workers_that_send_no_heartbeats_are_pointed_out(server):
    orders = await Orders.on(server, "silent", heartbeat_seconds=None)
    async with orders.worker(slots=1), connected(KIND, address=server.address) as reader:
        await orders.place(activities=3)
        await soon(lambda: reader.read(taskQueue="silent", taskTypes=["Activity"]), 2)
        measured = await reader.measure(taskQueue="silent")
        assert measured.note == "running tasks cannot be seen: no worker sends heartbeats"
        assert measured.includes_work_in_hand is False
        await orders.finish()


async def test_a_namespace_that_does_not_exist_is_not_zero(server):
    async with connected(KIND, address=server.address) as reader:
        await reader.check()
    async with connected(KIND, address=server.address, namespace="other") as reader:
        with fails("the namespace"):
            await reader.check()
        with fails("the namespace"):
            await reader.read(taskQueue="jobs")


async def test_the_address_must_be_allowed(server):
    async with live_source(source_spec(KIND, address=server.address) | {"allowedAddresses": ["127.0.0.2"]}) as live:
        failure = await live.read(Requester("shop", "web"), metric_block(KIND, taskQueue="jobs"))
    assert "the address is not in its allowedAddresses" in failure.message


class Frontend(api.WorkflowServiceServicer):
    """With Temporal's own messages, for what the development server cannot do: logins, old versions and faults."""

    def __init__(self):
        self.stats, self.workers, self.refusal, self.headers = {}, [], None, {}

    async def DescribeTaskQueue(self, request, context):
        self.headers = dict(context.invocation_metadata())
        return api.DescribeTaskQueueResponse(stats=self.stats)

    async def ListWorkers(self, request, context):
        if self.refusal:
            await context.abort(self.refusal, "hunter2")
        start = int(request.next_page_token or 0)
        end = start + request.page_size
        return api.ListWorkersResponse(
            workers_info=[{"worker_heartbeat": each} for each in self.workers[start:end]],
            next_page_token=b"%d" % end if end < len(self.workers) else b"",
        )


@asynccontextmanager
async def stand_in(credentials=None):
    server, frontend, address = grpc.aio.server(), Frontend(), f"{LOOPBACK}:0"
    api.add_WorkflowServiceServicer_to_server(frontend, server)
    port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    frontend.address = f"{LOOPBACK}:{port}"
    await server.start()
    try:
        yield frontend
    finally:
        await server.stop(None)


def heartbeat(at, running=0, **fields):
    fields["task_queue"] = "jobs"
    return {
        "heartbeat_time": {"seconds": int(at)},
        "activity_task_slots_info": {"current_used_slots": running},
    } | fields


JOBS = {"taskQueue": "jobs", "taskTypes": ["Activity"]}


@pytest.mark.parametrize(
    ("workers", "expected"),
    [
        ([], [0, 1, 1, 0]),
        ([heartbeat(1040, elapsed_since_last_heartbeat={"seconds": 60})], [0, 1, 1, 0]),
        ([heartbeat(1040, elapsed_since_last_heartbeat={"seconds": 1})], [0, 0, 0, 0]),
    ],
    ids=["none listed yet", "an idle one that reports each minute", "one that reports each second"],
)
async def test_a_task_that_was_handed_out_counts_until_any_worker_would_have_reported_it(
    monkeypatch, workers, expected
):
    async with stand_in() as frontend, connected(KIND, address=frontend.address) as reader:
        frontend.workers, values = workers, []
        for now, rate in ((1001, 0), (1010, 0.1), (1069, 0), (1071, 0)):
            monkeypatch.setattr(temporal, "time", SimpleNamespace(time=now.__float__, monotonic=now.__float__))
            frontend.stats = {"tasks_dispatch_rate": rate}
            values.append(await reader.read(**JOBS))
    assert values == expected


async def test_every_page_of_workers_counts_but_not_those_that_have_gone():
    async with stand_in() as frontend, connected(KIND, address=frontend.address) as reader:
        now = time.time()
        frontend.workers = [heartbeat(now - 200, 7), heartbeat(now, 7, status=3), *[heartbeat(now - 90, 1)] * 600]
        assert await reader.read(**JOBS) == 600
        frontend.workers *= 4
        assert "more than 2,000 workers" in (await reader.measure(**JOBS)).doubt


@pytest.mark.parametrize(("status", "doubts"), [("UNIMPLEMENTED", False), ("RESOURCE_EXHAUSTED", True)])
async def test_the_backlog_counts_without_the_workers_and_a_passing_fault_removes_nothing(status, doubts):
    async with stand_in() as frontend, connected(KIND, address=frontend.address) as reader:
        frontend.stats, frontend.refusal = {"approximate_backlog_count": 4}, grpc.StatusCode[status]
        measured = await reader.measure(**JOBS)
    assert (measured.value, bool(measured.doubt)) == (4, doubts)
    assert "running tasks cannot be seen" in measured.note
    assert "hunter2" not in str(measured)


async def test_a_server_that_gives_no_backlog_is_not_zero():
    async with stand_in() as frontend, connected(KIND, address=frontend.address) as reader:
        frontend.stats = None
        with fails("does not tell the backlog"):
            await reader.read(**JOBS)


async def test_an_api_key_goes_only_to_a_verified_server_with_a_client_key_that_may_be_encrypted():
    issued = AUTHORITY.issue_cert("temporal.test")
    pair = (issued.private_key_pem.bytes(), issued.cert_chain_pems[0].bytes())
    login = {"namespace": "shop", **refs(apiKey="wrong")}
    async with stand_in() as plain, stand_in(grpc.ssl_server_credentials([pair], SECRETS["ca"], True)) as frontend:
        for source in ({"address": plain.address}, {"address": frontend.address, "tls": MUTUAL_TLS}):
            async with connected(KIND, **source, **login) as reader:
                with fails("cannot be reached"):
                    await reader.read(**JOBS)
        assert plain.headers == frontend.headers == {}
        locked = pem.load_pem_private_key(SECRETS["key"], None).private_bytes(
            pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.BestAvailableEncryption(SECRETS["wrong"])
        )
        source["tls"] = MUTUAL_TLS | refs(key="locked", keyPassword="wrong")
        async with connected(
            KIND, {"locked": locked.decode()}, **source, **login, serverName="temporal.test"
        ) as reader:
            assert await reader.read(**JOBS) == 0
    assert frontend.headers.items() >= {("authorization", "Bearer hunter2-wrong"), ("temporal-namespace", "shop")}
