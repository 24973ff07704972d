"""Reads and writes the scale subresource. Every Scale that passes, in either direction, is validated."""

from trimtab.api.scale import Scale, parse_scale
from trimtab.cluster.client import Client
from trimtab.cluster.discovery import Resource


class ScaleClient:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def read(self, resource: Resource, namespace: str, name: str) -> Scale:
        kind, path = f"{resource.qualified_name}/scale", f"{resource.path(namespace, name)}/scale"
        return parse_scale(self._client.decode(await self._client.look_up(kind, namespace, path)))

    async def write(self, resource: Resource, decided_on: Scale, replicas: int) -> Scale:
        """Fails with a conflict if the target has changed since `decided_on` was read."""
        patch = {
            "metadata": {
                "name": decided_on.name,
                "namespace": decided_on.namespace,
                "resourceVersion": decided_on.resource_version,
            },
            "spec": {"replicas": replicas},
        }
        parse_scale(patch)
        path = f"{resource.path(decided_on.namespace, decided_on.name)}/scale"
        return parse_scale(self._client.decode(await self._client.request("PATCH", path, body=patch)))
