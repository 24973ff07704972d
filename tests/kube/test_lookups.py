import asyncio

import pytest

from tests.support.builders import deployment
from tests.support.waiting import eventually
from trimtab.kube.client import MOST_LOOKUPS_PER_NAMESPACE, ApiError
from trimtab.kube.discovery import Discovery
from trimtab.kube.scale_client import ScaleClient, manager_of_replicas


async def test_a_fleets_reads_queue_by_kind_and_namespace(api, namespace, proxy, client):
    api.apply(deployment(namespace, replicas=3), fieldManager="argocd-controller")
    kind, scales = await Discovery(client).find("apps", "Deployment"), ScaleClient(client)
    hung = proxy.fail("/web/scale", hold="request")
    reads = asyncio.gather(*(scales.read(kind, namespace, "web") for _ in range(100)))
    await asyncio.to_thread(eventually, lambda: len(hung.struck) >= MOST_LOOKUPS_PER_NAMESPACE)

    assert await manager_of_replicas(client, kind, namespace, "web") == "argocd-controller"
    with pytest.raises(ApiError, match=r"too slow to answer all our requests for deployments\.apps/scale"):
        await client.look_up("deployments.apps/scale", namespace, kind.path(namespace, "web"), patience=0.1)
    assert (len(hung.struck), client.requests["GET", 0]) == (MOST_LOOKUPS_PER_NAMESPACE, 1)
    with pytest.raises(ApiError, match="not found"):
        await scales.read(kind, "default", "another")
    hung.clear()
    assert [scale.replicas for scale in await reads] == [3] * 100
