import asyncio

import pytest

from trimtab.api.pod import Requests
from trimtab.kube.quotas import Quotas

POD = Requests({"app": {"cpu": 500, "nvidia.com/gpu": 1000}}, cpu_limits={"app": 2000})


@pytest.mark.parametrize(
    ("resource", "used", "hard", "scopes", "is_full"),
    [
        ("requests.cpu", "3500m", "4", [], False),
        ("requests.cpu", "3600m", "4", [], True),
        ("limits.cpu", "3", "4", [], True),
        ("requests.nvidia.com/gpu", "2", "2", [], True),
        ("services", "2", "2", [], False),
        ("pods", "2", "2", ["BestEffort"], False),
    ],
)
async def test_a_quota_is_blamed_only_if_one_more_pod_cannot_fit(
    api, client, namespace, resource, used, hard, scopes, is_full
):
    metadata, spec = {"namespace": namespace, "name": "team"}, {"hard": {resource: hard}, "scopes": scopes}
    quota = api.create({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": spec})
    api.patch(quota, {"status": {"hard": {resource: hard}, "used": {resource: used}}}, "status")
    quotas = Quotas(client, [namespace])
    watching = asyncio.create_task(quotas.cache.run())
    await quotas.cache.settled()
    watching.cancel()
    refusal = f"exceeded quota: team, used: {resource}={used}, limited: {resource}={hard}"
    assert quotas.refusal(namespace, POD) == (refusal if is_full else None)
