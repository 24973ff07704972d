"""A listing may take longer than the API server keeps its events."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.support.builders import create_pod, pod
from tests.support.waiting import eventually
from trimtab.kube.cache import Cache, NotReadyError
from trimtab.kube.pods import PODS
from trimtab.kube.wire import Object

PAGES, WATCHES = "continue=", "watch="


@asynccontextmanager
async def paged_cache(client, namespace, monkeypatch):
    """A cache of each pod's version, with pages of two."""
    monkeypatch.setattr("trimtab.kube.cache._FIRST_PAGE", 2)
    cache = Cache(client, PODS, [namespace], Object, lambda wire, _: wire.metadata.resource_version)
    running = asyncio.create_task(cache.run())
    try:
        yield cache
    finally:
        running.cancel()
        await asyncio.wait([running])


def version(made):
    return made["metadata"]["resourceVersion"]


async def until(read, expected):
    await asyncio.to_thread(eventually, read, expected)


async def test_changes_during_a_listing_are_followed_and_its_later_pages_do_not_undo_them(
    api, namespace, client, proxy, monkeypatch
):
    pods = {name: create_pod(api, pod(namespace, name)) for name in "abcde"}
    later_pages = proxy.fail(PAGES, hold="request")
    async with paged_cache(client, namespace, monkeypatch) as cache:
        await until(lambda: bool(later_pages.struck), True)
        for name in "ac":
            api.delete(pods.pop(name))
        for name in "bd":
            pods[name] = api.patch(pods[name], {"metadata": {"labels": {"edited": "yes"}}})
        pods["f"] = create_pod(api, pod(namespace, "f"))
        await until(lambda: cache.get(namespace, "f"), version(pods["f"]))
        with pytest.raises(NotReadyError):
            cache.check(namespace)

        later_pages.clear()
        await cache.settled()
        cache.check(namespace)
        assert cache.records[namespace] == {name: version(each) for name, each in pods.items()}
        assert int(proxy.seen(WATCHES)[-1].line.split("resourceVersion=")[1].split("&")[0]) >= int(version(pods["f"]))


async def test_a_watch_that_fails_during_a_listing_loses_no_change(api, namespace, client, proxy, monkeypatch):
    pods = {name: create_pod(api, pod(namespace, name)) for name in "abc"}
    later_pages, first_watch = proxy.fail(PAGES, hold="request"), proxy.fail(WATCHES, 500, times=1)
    async with paged_cache(client, namespace, monkeypatch) as cache:
        await until(lambda: bool(later_pages.struck and first_watch.struck), True)
        api.delete(pods.pop("c"))
        later_pages.clear()
        await until(lambda: cache.is_live and sorted(cache.records[namespace]), ["a", "b"])
        assert len(proxy.seen(PAGES)) == 1


async def test_a_listing_of_one_page_needs_only_one_watch(api, namespace, client, proxy, monkeypatch):
    create_pod(api, pod(namespace, "a"))
    async with paged_cache(client, namespace, monkeypatch) as cache:
        await cache.settled()
        assert len(proxy.seen(WATCHES)) == 1
