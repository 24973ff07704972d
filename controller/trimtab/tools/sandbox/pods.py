"""Hand-made pods, in any state that a kubelet could report."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from trimtab.tools.sandbox.client import Api, Object

# The pods of a workload named "web" are those labelled app=web.
WORKLOAD_LABEL = "app"
HOLD_FINALIZER = "sandbox.trimtab.dev/hold"
_LONGEST_BACK_OFF = 300


def ago(seconds: float) -> datetime:
    return datetime.now(UTC) - timedelta(seconds=seconds)


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def container(name: str = "app", cpu: str | None = "100m", memory: str | None = None, **fields: object) -> Object:
    """A container with these requests. No image is ever pulled."""
    requests = {resource: amount for resource, amount in (("cpu", cpu), ("memory", memory)) if amount is not None}
    return {"name": name, "image": "app", "resources": {"requests": requests}, **fields}


class Crashing(NamedTuple):
    """How a container ends each time that it is started."""

    after_seconds: float = 1
    exit_code: int = 1
    reason: str = "Error"


def pod_status(
    phase: str,
    ready: bool | str | None,
    started: datetime | None,
    ready_since: datetime,
    containers: Sequence[str] = (),
) -> Object:
    """With `containers`, it also has the state of each: being created while Pending, and running after that."""
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": rfc3339(ready_since)}
    conditions = [] if ready is None else [condition]
    status = {"phase": phase, "startTime": rfc3339(started) if started else None, "conditions": conditions}
    if not (containers and started and conditions and phase in ("Pending", "Running")):
        return status
    is_running, since = phase == "Running", {"lastTransitionTime": rfc3339(started)}
    conditions += [
        condition | {"type": "ContainersReady"},
        {"type": "PodReadyToStartContainers", "status": str(is_running), **since},
        *({"type": kind, "status": "True", **since} for kind in ("Initialized", "PodScheduled")),
    ]
    state = {"running": {"startedAt": rfc3339(started)}} if is_running else {"waiting": {"reason": "ContainerCreating"}}
    each = {"image": "app", "imageID": "", "ready": str(ready) == "True", "restartCount": 0, "state": state}
    return status | {"containerStatuses": [{"name": name, **each} for name in containers]}


def life_of_a_pod(
    containers: Sequence[str], began: datetime, startup_seconds: float, crashing: Crashing | None = None
) -> Iterator[tuple[float, Object]]:
    """The statuses that a kubelet writes, each with its seconds after `began`.

    With `crashing`, the first container loops for ever. It has no readiness probe, so it is ready whenever it runs.
    """

    def at(seconds: float) -> datetime:
        return began + timedelta(seconds=seconds)

    def running_pod(since: float, state: Object, last_state: Object, restarts: int) -> Object:
        status = pod_status("Running", "running" in state, began, at(since), containers)
        status["containerStatuses"][0] |= {"state": state, "lastState": last_state, "restartCount": restarts}
        return status

    if startup_seconds:
        yield 0, pod_status("Pending", False, began, began, containers)
    start, last_exit = startup_seconds, Object()
    for restarts in count():
        started = {"startedAt": rfc3339(at(start))}
        # During a long back-off the node removes the dead container, and with it the record of its exit.
        known_exit = last_exit if restarts < 6 else {}
        yield start, running_pod(start, {"running": started}, known_exit, restarts)
        if crashing is None:
            return
        end = start + crashing.after_seconds
        ending = {"finishedAt": rfc3339(at(end)), "exitCode": crashing.exit_code, "reason": crashing.reason}
        last_exit = {"terminated": started | ending}
        yield end, running_pod(end, last_exit, known_exit, restarts)
        if restarts:
            yield end + 1, running_pod(end, {"waiting": {"reason": "CrashLoopBackOff"}}, last_exit, restarts)
        start = end + (min(5 * 2**restarts, _LONGEST_BACK_OFF) if restarts else 1)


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
    started, containers = None if age is None else ago(age), list(containers or [container(cpu=cpu, memory=memory)])
    ready_since = started or ago(0) if ready_age is None else ago(ready_age)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"containers": containers, **(spec or {})},
        "status": pod_status(phase, ready, started, ready_since, [each["name"] for each in containers]),
    }


def create_pod(api: Api, body: Object) -> Object:
    """Create a pod that `pod` built, with its status, and return it as stored."""
    stored = api.patch(api.create(body), {"status": body["status"]}, "status")
    if HOLD_FINALIZER in body["metadata"].get("finalizers", ()):
        return api.delete(stored)
    return stored
