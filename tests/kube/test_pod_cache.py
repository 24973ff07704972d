import asyncio
import sys

from tests.support.builders import create_pod, pod, workload
from tests.support.waiting import eventually
from trimtab.api.selector import Selector
from trimtab.kube.pods import Pods


async def test_siblings_share_their_labels_and_owner_and_nothing_outlives_them(api, namespace, client):
    ours, other = (api.create(workload("ReplicaSet", namespace, name)) for name in ("ours", "other"))
    owners = {"a": ours, "b": ours, "c": other}
    made = [create_pod(api, pod(namespace, name, owner=owner)) for name, owner in owners.items()]
    pods = Pods(client, [namespace])
    running = asyncio.create_task(pods.cache.run())
    try:
        await pods.cache.settled()
        a, b, c = pods.matching(namespace, Selector())
        assert a.labels is b.labels is c.labels
        assert a.owner is b.owner
        assert (a.owner.name, c.owner.name) == ("ours", "other")

        labels, unheld = a.labels, object()
        del a, b, c
        for each in made:
            api.delete(each)
        await asyncio.to_thread(eventually, pods.counts, {})
        assert sys.getrefcount(labels) == sys.getrefcount(unheld)
    finally:
        running.cancel()
        await asyncio.wait([running])
