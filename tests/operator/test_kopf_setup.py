"""Which events of a watch reach kopf."""

import json
from types import SimpleNamespace

from tests.support.builders import autoscaler, deployment
from trimtab.api.selector import Selector
from trimtab.autoscaler.store import AUTOSCALERS
from trimtab.concurrency.work_queue import Key
from trimtab.kube.store import Store
from trimtab.operator import kopf_setup
from trimtab.operator.kopf_setup import _Events

KEY = Key("shop", "web")


def body(version, generation=1, **status):
    metadata = KEY._asdict() | {"uid": "1", "creationTimestamp": "2030-01-01T00:00:00Z", "generation": generation}
    return {"metadata": metadata | {"resourceVersion": str(version)}, "spec": {}, "status": status}


async def passed_on(store, *events):
    async def chunks():
        for kind, each in events:
            yield json.dumps({"type": kind, "object": each}).encode() + b"\n"

    lines = _Events(SimpleNamespace(iter_any=chunks), store, True).iter_chunked(1)
    seen = [json.loads(line) async for line in lines]
    return [(each["type"], each["object"]["metadata"]["resourceVersion"]) for each in seen]


def store_with(request):
    client = SimpleNamespace(restore_listeners=[], lease=None, request=request, decode=json.loads)
    store = Store(client, AUTOSCALERS, (), Selector(), lambda body, ours: None)
    store.deliver(None, body(1))
    return store


async def test_kopf_gets_only_the_version_of_an_echo_and_all_of_any_other_event():
    async def request(*_, **__):
        return json.dumps(body(2))

    store = store_with(request)
    await store.write_status(store.get(KEY), {"target": "ours"})
    echo = ("MODIFIED", body(2, target="ours"))
    assert await passed_on(store, echo) == [("BOOKMARK", "2")]
    others = [("MODIFIED", body(3, target="theirs")), ("MODIFIED", body(4, generation=2)), ("DELETED", body(5))]
    assert await passed_on(store, echo, *others) == [("MODIFIED", "3"), ("MODIFIED", "4"), ("DELETED", "5")]


async def test_a_status_that_another_writes_while_ours_is_under_way_is_noticed():
    async def request(*_, **__):
        events = [("MODIFIED", body(2, target="ours")), ("MODIFIED", body(3, target="theirs"))]
        assert await passed_on(store, *events) == [("BOOKMARK", "3")]
        return json.dumps(body(2))

    store, told = store_with(request), []
    store.status_listeners.append(told.append)
    await store.write_status(store.get(KEY), {"target": "ours"})
    assert told == [KEY]
    assert json.loads(store.get(KEY).status_json) == {"target": "theirs"}


async def test_a_listing_reaches_the_store_whole_as_its_pages_grow_and_are_too_large(
    api, client, namespace, monkeypatch
):
    monkeypatch.setattr(kopf_setup, "_FIRST_PAGE", 1)
    monkeypatch.setattr(kopf_setup, "PAGE_BYTES", 100)
    for number in range(24):
        api.create(autoscaler(deployment(namespace, f"web-{number}")))
    store, listed, position = Store(client, AUTOSCALERS, (), Selector(), lambda body, ours: None), [], {}
    async with kopf_setup.kopf_session(client, [store]).aiohttp_session as session:
        while not listed or position["continue"]:
            async with session.get(client.configuration.host + AUTOSCALERS.path(namespace), params=position) as reply:
                page = await reply.json()
            listed.append(len(store.our_keys()))
            position = {"continue": page["metadata"].get("continue")}
            assert page["items"] == []
    # From 20 on it asks for two, gets too much, and asks again for one.
    assert listed == [*range(1, 21), 20, 21, 21, 22, 22, 23, 23, 24]
