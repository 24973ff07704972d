"""Hand-made pods, in any state that a kubelet could report."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from trimtab.tools.sandbox.client import Api, Object

# The pods of a workload named "web" are those labelled app=web.
WORKLOAD_LABEL = "app"
HOLD_FINALIZER = "sandbox.trimtab.dev/hold"


def ago(seconds: float) -> datetime:
    return datetime.now(UTC) - timedelta(seconds=seconds)


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def container(name: str = "app", cpu: str | None = "100m", memory: str | None = None, **fields: object) -> Object:
    """A container with these requests. No image is ever pulled."""
    requests = {resource: amount for resource, amount in (("cpu", cpu), ("memory", memory)) if amount is not None}
    return {"name": name, "image": "app", "resources": {"requests": requests}, **fields}


def pod_status(phase: str, ready: bool | str | None, started: datetime | None, ready_since: datetime) -> Object:
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": rfc3339(ready_since)}
    return {
        "phase": phase,
        "startTime": rfc3339(started) if started else None,
        "conditions": [] if ready is None else [condition],
    }


def owner_reference(owner: Object) -> Object:
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "controller": True}


def pod(
    namespace: str,
    name: str,
    workload: str = "web",
    *,
    labels: Mapping[str, str] | None = None,
    cpu: str | None = "100m",
    memory: str | None = None,
    containers: Sequence[Object] | None = None,
    spec: Object | None = None,
    phase: str = "Running",
    ready: bool | str | None = True,
    age: float | None = 3600,
    ready_age: float | None = None,
    owner: Object | None = None,
    terminating: bool = False,
) -> Object:
    """Build a pod for `create_pod`; by default one that has been Running and Ready for an hour.

    `cpu` and `memory` are the requests of its one container, unless `containers` is given; `spec` adds to its spec.
    `age` is the seconds since it started (None: no start time), and `ready_age` those since its Ready condition last
    changed (default: `age`). `ready` is True, False, "Unknown", or None for no condition.
    """
    metadata: Object = {"namespace": namespace, "name": name, "labels": {WORKLOAD_LABEL: workload, **(labels or {})}}
    if owner:
        metadata["ownerReferences"] = [owner_reference(owner)]
    if terminating:
        metadata["finalizers"] = [HOLD_FINALIZER]
    started = None if age is None else ago(age)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"containers": list(containers or [container(cpu=cpu, memory=memory)]), **(spec or {})},
        "status": pod_status(phase, ready, started, started or ago(0) if ready_age is None else ago(ready_age)),
    }


def create_pod(api: Api, body: Object) -> Object:
    """Create a pod that `pod` built, with its status, and return it as stored."""
    stored = api.patch(api.create(body), {"status": body["status"]}, "status")
    if HOLD_FINALIZER in body["metadata"].get("finalizers", ()):
        return api.delete(stored)
    return stored
