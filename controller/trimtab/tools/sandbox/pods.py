"""Pod statuses, as a kubelet writes them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from trimtab.tools.sandbox.client import Object

# The pods of a workload named "web" are those labelled app=web.
WORKLOAD_LABEL = "app"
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
