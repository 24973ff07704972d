"""Runs situations under the whole controller, on the model of the API server and the fake clock."""

import asyncio
from unittest.mock import AsyncMock, patch

from yarl import URL

from tests.differential.keda.world import NAME, Run
from tests.simulation.api_server import encode
from tests.simulation.metrics import HOST
from tests.simulation.network import LATENCY, Response
from tests.simulation.world import World
from trimtab.sources.interface import Measured
from trimtab.sources.kinds import redis

_REDIS = "redis.test:6379"
# KEDA's polls count from an object's creation. So that Trimtab's fall at the same times, the objects are made just
# before a time on the loop's clock that is a whole number of every period.
_START = 1199.8
_WARM_UP = 2
# As in the recording, it is then a few seconds after a whole minute.
_SECONDS_PAST = 3


class _Replay:
    def __init__(self, situations):
        self._world = world = World()
        self._runs = {f"s{index}": Run(each, f"s{index}") for index, each in enumerate(situations)}
        self._results = {}
        world.loop.now = _START - _WARM_UP
        world.jump_clock(_SECONDS_PAST - _WARM_UP - world.clock() % 60)
        world.metrics.answer = self._answer
        world.server.aggregated["/apis/metrics.k8s.io/v1beta1"] = self._pod_metrics
        # Each Run takes the place of the model's own workloads.
        world.server.listeners["Pod"] = []
        for kind in ("Deployment", "StatefulSet", "Job"):
            world.server.listeners[kind] = [self._on_change]

    def run(self):
        with self._world as world, patch.multiple(redis.Redis, read=self._read_list, check=AsyncMock()):
            for run in self._runs.values():
                self._send(run.prepare(_REDIS))
            world.start_controller()
            world.run(_WARM_UP)
            for run in self._runs.values():
                world.api.create(run.situation.manifest(run.namespace, world.clock(), HOST, _REDIS))
            while len(self._results) < len(self._runs):
                for run in self._runs.values():
                    self._step(run)
                world.run(1)
            assert not world.errors
        return self._results

    def _now(self):
        return round(self._world.loop.now - _START, 3)

    def _step(self, run):
        situation = run.situation
        if self._now() < situation.seconds:
            self._send(run.step(self._now()))
        elif situation.name not in self._results:
            found = self._world.server.objects[situation.kind].get((run.namespace, NAME), {})
            self._results[situation.name] = run.result(found.get("status", {}).get("conditions"))

    def _send(self, requests):
        for method, path, body in requests:
            self._world.server.handle(method, path, body=body)

    def _on_change(self, old, new):
        body = new or old
        self._runs[body["metadata"]["namespace"]].saw(body, self._now(), is_gone=new is None)

    async def _answer(self, _method, url, **_options):
        await asyncio.sleep(2 * LATENCY)
        _, namespace, source, *prometheus = URL(url).path.split("/")
        status, body = await self._runs[namespace].answer(source, self._now, prometheus=prometheus)
        return Response(status, {}, encode(body))

    async def _read_list(self, metric):
        namespace, _, source = metric.list.partition("/")
        return Measured(self._runs[namespace].value(source, self._now()), includes_work_in_hand=False)

    def _pod_metrics(self, route, _query):
        stamps = {"timestamp": self._world.stamp(), "window": "1s"}
        items = [
            {
                "metadata": {"name": name, "namespace": run.namespace, "labels": {"app": NAME}},
                "containers": [{"name": "app", "usage": usage}],
                **stamps,
            }
            for run in self._runs.values()
            if route.namespace in ("", run.namespace)
            for name, usage in run.usage(self._now()).items()
        ]
        return {"items": items}


def replay(situations):
    """By name, what a recording has of each. They share one controller, which costs less than one each."""
    return _Replay(situations).run()
