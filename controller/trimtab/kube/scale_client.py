"""Reads and writes the scale subresource. Every Scale that passes, in either direction, is validated."""

from trimtab.api.scale import Scale, parse_scale
from trimtab.kube.client import METADATA_ONLY, ApiError, Client, Guard
from trimtab.kube.discovery import Resource


async def manager_of_replicas(client: Client, resource: Resource, namespace: str, name: str) -> str | None:
    """The field manager that last wrote the count, where the API server can tell."""
    path = resource.path(namespace, name)
    try:
        # A scale-up may be waiting for this, so it gets little time.
        reply = await client.look_up(resource.qualified_name, namespace, path, accept=METADATA_ONLY, patience=2)
        target = client.decode(reply)
    except ApiError:
        return None
    writers = [
        entry
        for entry in target["metadata"].get("managedFields") or ()
        if entry.get("subresource") == "scale" or "f:replicas" in entry.get("fieldsV1", {}).get("f:spec", {})
    ]
    return max(writers, key=lambda entry: entry.get("time", "")).get("manager") if writers else None


class ScaleClient:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def read(self, resource: Resource, namespace: str, name: str) -> Scale:
        kind, path = f"{resource.qualified_name}/scale", f"{resource.path(namespace, name)}/scale"
        return parse_scale(self._client.decode(await self._client.look_up(kind, namespace, path)))

    async def write(
        self, resource: Resource, decided_on: Scale, replicas: int, guard: Guard, *, dry_run: bool = False
    ) -> Scale:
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
        query = {"dryRun": "All"} if dry_run else None
        reply = await self._client.request("PATCH", path, query=query, body=patch, guard=guard)
        return parse_scale(self._client.decode(reply))
