"""A real Temporal development server on loopback, and real workers for it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowHandle
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

# With one partition and no caches, counts are exact at once.
_SETTINGS = (
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
    'matching.TaskQueueInfoByBuildIdTTL="0s"',
)


class TemporalServer(Server):
    """Has the namespace `default`, and keeps its data in memory."""

    def __init__(self, directory: Path, *settings: str) -> None:
        self._directory, self._port = directory, free_port()
        self.address = f"{LOOPBACK}:{self._port}"
        self._settings = [f"--dynamic-config-value={each}" for each in (*_SETTINGS, *settings)]

    def start(self) -> None:
        log_path = self._directory / "temporal.log"
        log_path.unlink(missing_ok=True)
        command = [binary("temporal"), "server", "start-dev", "--headless", f"--ip={LOOPBACK}", f"--port={self._port}"]
        self.process = Process([*command, *self._settings], log_path, {"TEMPORAL_VERSION_CHECK_DISABLED": "1"})
        self.process.wait_until(lambda: "Temporal Server:" in self.process.log)


@workflow.defn
class Order:
    @workflow.run
    async def run(self, count: int) -> None:
        limit = timedelta(hours=1)
        await asyncio.gather(*(workflow.execute_activity("pack", start_to_close_timeout=limit) for _ in range(count)))


class Orders:
    """Workflows on one task queue, whose activities run until `finish`."""

    def __init__(self, client: Client, task_queue: str) -> None:
        self.client, self.task_queue, self._handles, self._may_finish = client, task_queue, [], asyncio.Event()

    @classmethod
    async def on(cls, server: TemporalServer, task_queue: str, heartbeat_seconds: int | None = 1) -> "Orders":
        interval = heartbeat_seconds and timedelta(seconds=heartbeat_seconds)
        runtime = Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=interval)
        return cls(await Client.connect(server.address, runtime=runtime), task_queue)

    async def place(self, workflows: int = 1, activities: int = 1, **options: object) -> None:
        for _ in range(workflows):
            self._handles.append(await self._start(activities, **options))

    async def _start(self, activities: int, **options: object) -> WorkflowHandle:
        name = f"{self.task_queue}-{len(self._handles)}"
        async with asyncio.timeout(60):
            while True:
                try:
                    return await self.client.start_workflow(
                        Order.run, activities, id=name, task_queue=self.task_queue, **options
                    )
                except RPCError as error:
                    # A version takes workflows only once its worker has polled for them.
                    if error.status != RPCStatusCode.FAILED_PRECONDITION:
                        raise
                await asyncio.sleep(0.1)

    async def finish(self) -> None:
        self._may_finish.set()
        await asyncio.gather(*(each.result() for each in self._handles))

    @activity.defn(name="pack")
    async def _pack(self) -> None:
        await self._may_finish.wait()

    @asynccontextmanager
    async def worker(self, slots: int, **options: object) -> AsyncIterator[None]:
        async with Worker(
            self.client,
            task_queue=self.task_queue,
            workflows=[Order],
            activities=[self._pack],
            max_concurrent_activities=slots,
            workflow_runner=UnsandboxedWorkflowRunner(),
            debug_mode=True,  # a busy machine is no deadlock
            **options,
        ):
            yield
