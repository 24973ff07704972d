"""Serves a stand-in on loopback, or to whole controllers on the fake clock."""

import asyncio
import base64
import json
from unittest.mock import patch
from urllib.parse import parse_qsl

import aiohttp
from multidict import CIMultiDict
from pydantic.alias_generators import to_camel

from tests.simulation.network import Response
from tests.simulation.objects import job_scaler
from tests.simulation.world import World
from tests.sources.mock_prometheus import MockPrometheus, Request
from tests.support.builders import autoscaler, condition, deployment, no_windows, replicas
from trimtab.api.kinds import KINDS

URL = "http://service.test"
LATENCY = 0.2


def on_loopback(service, tls=None):
    server = MockPrometheus(tls)
    server.default = service
    return server


class HostedWorld(World):
    """Every request for URL goes to `service`, and no other goes anywhere."""

    service = None

    def __enter__(self):
        super().__enter__()

        async def request(session, method, url, data=None, headers=None, **options):
            assert str(url.origin()) == URL
            await asyncio.sleep(LATENCY)
            sent = CIMultiDict(session.headers, Host=url.host)
            sent.update(headers or {})
            asked = dict(parse_qsl(url.raw_query_string))
            body, status, headers = self.service(Request(method, url.path, asked, sent, (data or b"").decode()))
            return Response(
                status, CIMultiDict(headers), body if isinstance(body, bytes) else json.dumps(body).encode()
            )

        self._cleanup.enter_context(patch.object(aiohttp.ClientSession, "_request", request))
        return self

    def finish(self, work):
        """Runs a coroutine to its end."""
        task = self.loop.create_task(work)
        self.run_until(task.done, within=10_000, step=60)
        return task.result()

    def add_secret(self, namespace="shop", **values):
        metadata = {"namespace": namespace, "name": "login", "labels": {"trimtab.dev/credentials": "true"}}
        data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
        self.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})

    def add_source(self, kind, **block):
        spec = {"type": kind, to_camel(KINDS[kind].name): block}
        metadata = {"namespace": "shop", "name": "source"}
        return self.api.create(
            {"apiVersion": "trimtab.dev/v1alpha1", "kind": "MetricSource", "metadata": metadata, "spec": spec}
        )

    def add_job_scaler(self, metric):
        body = job_scaler("shop", "runner", "", metrics=[metric])
        del body["spec"]["workInHand"]
        return self.api.create(body)

    def jobs(self):
        return self.api.list("/apis/batch/v1/jobs")

    def takes_a_workload_from_zero_to_n_and_back(self, source, metric, set_load):
        __tracebackhide__ = True
        web = self.api.create(deployment("shop"))
        spec = {"minReplicas": 0, "idle": {"afterSeconds": 30}, "behavior": no_windows()}
        scaler = self.api.create(autoscaler(web, metric, **spec))
        set_load(0)
        self.start_controller()
        self.run_until(lambda: replicas(self.api, web) == 0, within=120)
        assert condition(self.api, source, "Ready")["reason"] == "Reachable"
        set_load(3)
        self.run_until(lambda: replicas(self.api, web) == 3, within=100)
        self.service.down = True
        set_load(0)
        self.run(400)
        ready = condition(self.api, scaler, "Ready")
        assert (replicas(self.api, web), ready["reason"]) == (3, f"FailedGet{metric['type']}Metric")
        assert "HTTP 503" in ready["message"]
        assert condition(self.api, source, "Ready")["reason"] == "Unreachable"
        assert "hunter2" not in str([self.api.get(scaler), self.api.get(source)])
        self.service.down = False
        self.run_until(lambda: replicas(self.api, web) == 0, within=120)

    def starts_one_job_for_each_item(self, set_load):
        """Of a scaler that exists. `set_load` takes the items that wait, and those that are running."""
        __tracebackhide__ = True
        habits = self.workloads.habits["shop", "runner"]
        habits.start_seconds, habits.work_seconds = 40, 400
        set_load(0, 0)
        self.start_controller()
        self.run(60)
        assert not self.jobs()
        set_load(3, 0)
        self.run_until(lambda: len(self.jobs()) == 3, within=32)
        self.run(42)
        set_load(0, 3)
        self.run(60)
        assert len(self.jobs()) == 3
        set_load(2, 3)
        self.run_until(lambda: len(self.jobs()) == 5, within=32)
        self.run(42)
        self.service.down = True
        set_load(4, 5)
        self.run(90)
        assert len(self.jobs()) == 5
        self.service.down = False
        set_load(0, 0)
        self.run(400)
        assert [job["status"].get("succeeded") for job in self.jobs()] == [1] * 5


def metric(kind, **block):
    """With a target of 1."""
    common = {"sourceRef": {"name": "source"}, "target": {"type": "AverageValue", "averageValue": "1"}}
    return {"type": kind, to_camel(KINDS[kind].name): common | block}


def keda_login(namespace="shop", **keys):
    """A TriggerAuthentication, whose parameters are keys of the Secret login."""
    references = [{"parameter": parameter, "name": "login", "key": key} for parameter, key in keys.items()]
    return {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "TriggerAuthentication",
        "metadata": {"namespace": namespace, "name": "login"},
        "spec": {"secretTargetRef": references},
    }


def keda_trigger(kind, **metadata):
    return {"type": kind, "metadata": metadata, "authenticationRef": {"name": "login"}}
