"""Who set a workload's replicas."""

from trimtab.cluster.client import METADATA_ONLY, ApiError, Client
from trimtab.cluster.discovery import Resource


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
