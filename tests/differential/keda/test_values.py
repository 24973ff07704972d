"""A converted trigger reads what the real KEDA read in the same state of the same server."""

import asyncio
import base64
from contextlib import aclosing, asynccontextmanager
from types import SimpleNamespace

import pytest

from tests.differential.keda import values
from tests.sources.kinds.closed_loop import live_source
from tests.sources.queues.support import soon
from tests.tools.convert.converting import Converted
from trimtab.api.metrics import MetricSpec
from trimtab.decide.observation import Failure
from trimtab.kube.client import Client, Login
from trimtab.kube.clock import Clock
from trimtab.kube.pods import Pods
from trimtab.sources.readers import Readers, Requester


class Secrets:
    def __init__(self, objects):
        self._data = {
            each["metadata"]["name"]: {key: text.encode() for key, text in each.get("stringData", {}).items()}
            | {key: base64.b64decode(text) for key, text in each.get("data", {}).items()}
            for each in objects
            if each["kind"] == "Secret"
        }

    async def get(self, _namespace, keys):
        return {each: self._data[each.name][each.key] for each in keys}


@asynccontextmanager
async def reader_of_pods(cluster, namespace):
    client = await Client.connect(Login(str(cluster.kubeconfig)))
    pods = Pods(client, [namespace])
    running = asyncio.create_task(pods.cache.run())
    try:
        await pods.cache.settled()
        yield Readers(None, None, SimpleNamespace(clock=Clock()), pods)
    finally:
        running.cancel()
        await asyncio.wait([running])
        await client.close()


@asynccontextmanager
async def reader_of(result, objects, fixture):
    """Gives a function that reads the converted metric."""
    (metric,) = map(MetricSpec.model_validate, result.spec["metrics"])
    if metric.type == "PodCount":
        async with reader_of_pods(fixture("cluster"), fixture("namespace")) as readers:
            yield metric, lambda: readers.read(Requester(fixture("namespace"), "web"), metric)
    else:
        async with live_source(result.one("MetricSource")["spec"], Secrets([*objects, *result.objects])) as live:
            yield metric, lambda: live.read(Requester("shop", "web"), metric.block)


async def assert_same(state, recorded, fixture):
    if recorded and state.unseen_by_keda:
        recorded = {"value": recorded["value"] + state.unseen_by_keda, "active": True}
    async with reader_of(Converted(*state.objects()), state.objects(), fixture) as (metric, read):

        async def answer():
            if isinstance(sample := await read(), Failure):
                return state.name, None
            is_active = sample.amount > metric.block.activation_milli if sample.active is None else sample.active
            return state.name, {"value": sample.amount / 1000, "active": is_active}

        await soon(answer, (state.name, recorded))


@pytest.mark.parametrize("name", values.NAMES)
async def test_a_trigger_reads_what_keda_read(name, tmp_path, request):
    fixture, recorded, seen = request.getfixturevalue, values.load(name), []
    place = values.Place(tmp_path, lambda: (fixture("api"), fixture("namespace")))
    async with aclosing(values.states_of(name, place)) as states:
        async for state in states:
            seen.append(state.name)
            await assert_same(state, recorded[state.name], fixture)
    assert seen == list(recorded)
