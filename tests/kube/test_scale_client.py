from dataclasses import replace

import pytest

from tests.support.builders import deployment, replicas
from trimtab.api.scale import InvalidScaleError
from trimtab.kube.client import ApiError, unguarded
from trimtab.kube.discovery import Discovery
from trimtab.kube.scale_client import ScaleClient


async def test_a_write_needs_the_version_that_was_read(api, namespace, client):
    web, scales = api.create(deployment(namespace, replicas=3)), ScaleClient(client)
    kind = await Discovery(client).find("apps", "Deployment")
    read = await scales.read(kind, namespace, "web")
    assert (read.replicas, str(read.selector), read.uid) == (3, "app=web", web["metadata"]["uid"])
    assert (await scales.write(kind, read, 0, unguarded)).replicas == 0
    with pytest.raises(ApiError) as conflict:
        await scales.write(kind, read, 9, unguarded)
    assert (conflict.value.status, replicas(api, web)) == (409, 0)


async def test_an_invalid_scale_is_never_sent(api, namespace, client):
    api.create(deployment(namespace))
    scales, kind = ScaleClient(client), await Discovery(client).find("apps", "Deployment")
    read = await scales.read(kind, namespace, "web")
    with pytest.raises(InvalidScaleError, match=r"metadata\.resourceVersion: required; spec\.replicas: must be"):
        await scales.write(kind, replace(read, resource_version=""), 2**31, unguarded)
    assert "PATCH" not in {method for method, _ in client.requests}
