"""Whole controllers on a model of a cluster, in this process and on a fake clock.

def test_scales_up():
    with World() as world:
        web = world.api.create(deployment("shop"))
        world.metrics.set("shop", "queue", 30)
        world.api.create(autoscaler(web, external_metric("queue", average_value="10")))
        world.start_controller()
        world.run(10)
        assert replicas(world.api, web) == 3
"""

import asyncio
import gc
import math
import random
import secrets
import socket
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import aiohttp
import structlog

from tests.simulation.api_server import Api, ApiServer, decode, timestamp
from tests.simulation.loop import BOOT, EPOCH, Loop, Process, current_process
from tests.simulation.metrics import Metrics
from tests.simulation.network import Network, Transport
from tests.simulation.workloads import Workloads
from trimtab.api.selector import Selector
from trimtab.kube import client as client_module
from trimtab.operator.controller import Controller
from trimtab.operator.settings import Settings
from trimtab.sources.metric_sources.keda_trust import KedaTrust

HOME = "trimtab-system"
# The command's defaults, with Jobs and KEDA's objects allowed everywhere.
SETTINGS = Settings(
    http_host="127.0.0.1",
    http_port=0,
    namespaces=(),
    job_namespaces=("*",),
    shard=Selector(),
    lease_name="trimtab",
    leader_election=True,
    sync_period=5,
    metric_timeout=10,
    max_metric_age=600,
    status_refreshes_per_second=5,
    stuck_after=90,
    keda=KedaTrust(("*",)),
)


class World:
    """While it is open, `time`, `random` and `secrets` are its own. Nothing happens except during `run`."""

    def __init__(self, seed=0):
        self.seed, self.loop = seed, Loop(self.fail)
        self._clock_offset = EPOCH - BOOT
        self.server = ApiServer(self.loop, self.clock)
        self.api = Api(self.server)
        self.network = Network(self.loop, self.server, self.clock)
        self.metrics = Metrics(self.loop, self.server, self.clock)
        self.workloads = Workloads(self.loop, self.server, self.metrics)
        # All that were ever started.
        self.replicas = []
        # The controllers' logs, and what else was noted, as lines.
        self.log = []
        # The lines of the log that are errors.
        self.errors = []
        self._failure, self._cleanup = None, ExitStack()
        self.metrics.listeners.append(self._on_metric)

    def __enter__(self):
        loop, names = self.loop, random.Random(self.seed)
        fakes = [
            (time, "monotonic", loop.time),
            (time, "time", self._wall_clock),
            # Work takes no time.
            *((time, name, lambda: 0.0) for name in ("process_time", "thread_time", "perf_counter")),
            (secrets, "token_hex", lambda length=32: names.randbytes(length).hex()),
            (socket, "gethostname", lambda: current_process().name),
            (client_module, "Transport", partial(Transport, self.network)),
            (aiohttp.ClientSession, "_request", staticmethod(self.metrics.answer)),
        ]
        for fake in fakes:
            self._cleanup.enter_context(patch.object(*fake))
        self._cleanup.callback(random.setstate, random.getstate())
        self._cleanup.callback(gc.set_threshold, *gc.get_threshold())
        self._cleanup.callback(structlog.configure, **structlog.get_config())
        structlog.configure(processors=[self._on_log], cache_logger_on_first_use=False)
        random.seed(self.seed)
        for namespace in (HOME, "shop"):
            self.add_namespace(namespace)
        return self

    def __exit__(self, error_type, error, _):
        with self._cleanup:
            if error:
                error.add_note("The end of the log:\n" + "\n".join(self.log[-40:]))
            for replica in self.replicas:
                replica.kill()
            self._run_loop(0.1)
            self.loop.close()

    @property
    def now(self):
        """Seconds since it began."""
        return self.loop.now - BOOT

    @property
    def running(self):
        return [replica for replica in self.replicas if replica.alive]

    @property
    def leader(self):
        return next((replica for replica in self.running if replica.leading()), None)

    def clock(self):
        """The cluster's time."""
        return self.loop.now + self._clock_offset

    def stamp(self, seconds_ahead=0):
        return timestamp(int(self.clock() + seconds_ahead))

    def jump_clock(self, seconds):
        self._clock_offset += seconds

    def add_namespace(self, name, **labels):
        return self.api.create({"kind": "Namespace", "metadata": {"name": name, "labels": labels}, "spec": {}})

    def start_controller(self, **settings):
        """The keywords are fields of Settings."""
        self.replicas.append(Replica(self, f"replica-{len(self.replicas) + 1}", replace(SETTINGS, **settings)))
        return self.replicas[-1]

    def run(self, seconds):
        """Raises what was given to `fail`, and fails if a controller ends by itself."""
        self._run_loop(seconds)
        if failure := self._failure:
            self._failure = None
            raise failure

    def run_until(self, condition, within=60, step=0.25):
        """The seconds that it took."""
        began = self.now
        while not condition():
            assert self.now - began < within, f"not so within {within} s"
            self.run(step)
        return self.now - began

    def note(self, text):
        process = current_process()
        self.log.append(f"{self.now:9.3f} {process.name if process else 'world':10} {text}")

    def fail(self, error):
        self._failure = self._failure or error
        self.loop.stop()

    def _run_loop(self, seconds):
        end = self.loop.later(seconds, self.loop.stop)
        try:
            self.loop.run_forever()
        finally:
            end.cancel()

    def _wall_clock(self):
        process = current_process()
        return self.loop.now + EPOCH - BOOT + (process.skew if process else 0.0)

    def _on_metric(self, namespace, name):
        network, hangs = self.network, self.metrics.hangs
        network.faults = [fault for fault in network.faults if fault.hits != hangs]
        if "hang" in self.metrics.failing.values():
            network.add_fault("lose request", math.inf, hangs)

    def _on_log(self, logger, level, fields):
        process, error = current_process(), fields.pop("exc_info", None)
        if not process or process.alive:
            details = " ".join(f"{name}={value}" for name, value in fields.items() if name != "event")
            if error:
                details += "\n" + "".join(traceback.format_exception(sys.exception() if error is True else error))
            self.note(f"{level}: {fields['event']} {details}")
            if level in ("error", "exception"):
                self.errors.append(self.log[-1])
        raise structlog.DropEvent


class Replica(Process):
    """One process of the controller. `kill`, `freeze` and `thaw` are as their signals."""

    def __init__(self, world, name, settings):
        super().__init__(world.loop, name)
        self._world, self.settings = world, settings
        self.client = self.controller = None
        self._stopping = asyncio.Event()
        self.spawn(self._main()).add_done_callback(self._on_end)

    def leading(self):
        return self.alive and self.controller is not None and self.controller.leading()

    def health_fault(self):
        return self.controller and self._as_if_running(self.controller.health_fault)

    def readiness_fault(self):
        return self._as_if_running(self.controller.readiness_fault) if self.controller else "starting"

    def stop(self):
        """As SIGTERM."""
        self._stopping.set()

    async def _main(self):
        self.client = client_module.Client(SimpleNamespace(host="https://cluster.test"), None, HOME)
        self.controller = controller = Controller(self.client, self.settings, self._on_crash)
        controller.start()
        async with asyncio.TaskGroup() as group:
            feeders = [
                group.create_task(_feed(self._world.network, self.client, store, namespace))
                for store in controller.stores
                for namespace in self.settings.namespaces or [None]
            ]
            await self._stopping.wait()
            for feeder in feeders:
                feeder.cancel()
        await controller.stop()

    def _as_if_running(self, function):
        before = asyncio._get_running_loop()
        asyncio._set_running_loop(self.loop)
        try:
            return function()
        finally:
            asyncio._set_running_loop(before)

    def _on_crash(self):
        if self.alive:
            self._world.fail(AssertionError(f"{self.name} ended by itself"))

    def _on_end(self, main):
        if not main.cancelled() and main.exception() and self.alive:
            self._world.fail(main.exception())
        self.kill()


async def _feed(network, client, store, namespace):
    """In kopf's place, with its weaknesses: a listing tells of no deletions, and only a 410 brings one about."""
    path, version, deadline = store.resource.path(namespace), None, None

    def list_again():
        """As the controller's session for kopf does after a restore."""
        nonlocal version
        version = None
        with suppress(RuntimeError):
            deadline.reschedule(0)

    client.restore_listeners.append(list_again)
    while True:
        try:
            async with asyncio.timeout(40) as deadline:
                if version is None:
                    listing = decode(await (await _accepted(network.send("GET", path, {}))).read())
                    for body in listing["items"]:
                        store.deliver(None, body)
                    version = listing["metadata"]["resourceVersion"]
                query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": "30"}
                async with await _accepted(network.send("GET", path, query | {"resourceVersion": version})) as events:
                    async for line in events:
                        event = decode(line)
                        version = event["object"].get("metadata", {}).get("resourceVersion")
                        if event["type"] not in ("ERROR", "BOOKMARK"):
                            store.deliver(event["type"], event["object"])
            if version is None:
                await asyncio.sleep(1)
        except (TimeoutError, aiohttp.ClientError):
            await asyncio.sleep(2)


async def _accepted(reply):
    if (response := await reply).status != 200:
        raise aiohttp.ClientError
    return response
