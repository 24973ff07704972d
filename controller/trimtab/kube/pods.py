"""All pods, indexed by label, each reduced to the few facts that a decision needs."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec

from trimtab.api.pod import Crash, Drain, Pod, Requests
from trimtab.api.quantity import QuantityError, to_milli
from trimtab.api.selector import Selector
from trimtab.kube.cache import Cache
from trimtab.kube.client import Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Metadata, Object, OwnerReference, Wire

Labels = tuple[tuple[str, str], ...]
_LONGEST_OBSTACLE = 200
_IN_EVERY_NAMESPACE = "kube-root-ca.crt"
PODS = Resource("", "v1", "pods", "Pod")


class _Resources(Wire):
    requests: dict[str, str] | None = None
    limits: dict[str, str] | None = None


class _Port(Wire):
    container_port: int = 0
    name: str | None = None
    protocol: str = "TCP"


class _Container(Wire):
    name: str
    resources: _Resources | None = None
    restart_policy: str | None = None
    ports: list[_Port] | None = None


class _Spec(Wire):
    containers: list[_Container]
    init_containers: list[_Container] | None = None
    resources: _Resources | None = None


class _WholeSpec(_Spec):
    # Decoded only for a pod that may be waiting for one.
    volumes: msgspec.Raw = msgspec.Raw(b"null")
    termination_grace_period_seconds: int = 30
    node_name: str = ""


class _VolumeSource(Wire):
    name: str = ""
    secret_name: str = ""
    claim_name: str = ""
    optional: bool | None = None


class _Projection(Wire):
    secret: _VolumeSource | None = None
    config_map: _VolumeSource | None = None


class _Projected(Wire):
    sources: list[_Projection] | None = None


class _Volume(_Projection):
    persistent_volume_claim: _VolumeSource | None = None
    projected: _Projected | None = None


class _Condition(Wire):
    type: str
    status: str
    last_transition_time: str | None = None
    message: str | None = None


class _Waiting(Wire):
    reason: str = ""
    message: str = ""


class _Run(Wire):
    started_at: str | None = None
    finished_at: str | None = None
    exit_code: int = 0
    reason: str = ""


class _State(Wire):
    waiting: _Waiting | None = None
    running: _Run | None = None
    terminated: _Run | None = None


_NO_RUN = _Run()


class _ContainerStatus(Wire):
    name: str
    state: _State = msgspec.field(default_factory=_State)
    last_state: _State = msgspec.field(default_factory=_State)
    restart_count: int = 0
    resources: _Resources | None = None


class _Status(Wire):
    phase: str = "Pending"
    start_time: str | None = None
    conditions: list[_Condition] | None = None
    pod_ip: str | None = msgspec.field(default=None, name="podIP")
    container_statuses: list[_ContainerStatus] | None = None
    init_container_statuses: list[_ContainerStatus] | None = None
    resources: _Resources | None = None


class _Shape(Wire):
    """All that a pod's requests and ports depend on. Its JSON is the key under which pods share them."""

    spec: _Spec
    # What the kubelet has applied. It differs from the spec while an in-place resize is pending or infeasible.
    applied: dict[str, _Resources]
    applied_to_pod: _Resources | None


class _Annotations(Wire):
    deletion_cost: str | None = msgspec.field(default=None, name="controller.kubernetes.io/pod-deletion-cost")


class _Metadata(Metadata):
    annotations: _Annotations | None = None
    creation_timestamp: str | None = None
    deletion_grace_period_seconds: int = 0


class WirePod(Object):
    metadata: _Metadata
    spec: _WholeSpec
    status: _Status = msgspec.field(default_factory=_Status)


class PodRecord(NamedTuple):
    pod: Pod
    labels: Labels
    owner: OwnerReference | None
    # Empty until it is scheduled.
    node: str


def slim_pod(wire: WirePod) -> PodRecord:
    metadata, status, owner = wire.metadata, wire.status, wire.metadata.controller
    conditions = {condition.type: condition for condition in status.conditions or ()}
    ready, scheduled = conditions.get("Ready"), conditions.get("PodScheduled")
    containers = [*(status.container_statuses or ()), *(status.init_container_statuses or ())]
    applied = {container.name: container.resources for container in containers if container.resources}
    spec = _Spec(
        containers=wire.spec.containers, init_containers=wire.spec.init_containers, resources=wire.spec.resources
    )
    requests, ports = _shared(msgspec.json.encode(_Shape(spec, applied, status.resources)))
    unschedulable = scheduled is not None and scheduled.status == "False"
    waiting = next(filter(None, map(_error_waited_on, containers)), None)
    crashed = _crashed_containers(containers, spec)
    # Of a container that is down, or else of the one that started last.
    crash = max(map(_crash_of, crashed), key=lambda each: each.running_since or math.inf) if crashed else None
    obstacle = ""
    if scheduled and unschedulable:
        obstacle = scheduled.message or ""
    elif waiting and not (crash and crash.cause and waiting.reason == "CrashLoopBackOff"):
        obstacle = f"{waiting.reason}: {waiting.message}".removesuffix(": ")
    elif status.phase == "Pending" and (sandbox := conditions.get("PodReadyToStartContainers")):
        obstacle = "" if sandbox.status == "True" else _volumes_in_words(wire.spec)
    pod = Pod(
        name=metadata.name,
        requests=requests,
        phase=sys.intern(status.phase),
        terminating=metadata.deletion_timestamp is not None,
        started_at=_seconds(status.start_time),
        ready=sys.intern(ready.status) if ready else None,
        ready_changed_at=_seconds(ready.last_transition_time if ready else None) or 0.0,
        created_at=_seconds(metadata.creation_timestamp),
        unschedulable=unschedulable,
        restarted=any(container.restart_count for container in crashed),
        cannot_start=waiting is not None,
        ip=status.pod_ip or None,
        ports=ports,
        owner_kind=sys.intern(owner.kind) if owner else "",
        owner_uid=sys.intern(owner.uid) if owner else "",
        deletion_cost=_deletion_cost(metadata.annotations),
        obstacle=sys.intern(obstacle[:_LONGEST_OBSTACLE]),
        crash=crash,
        grace_seconds=wire.spec.termination_grace_period_seconds,
        drain=_drain(wire) if metadata.deletion_timestamp else None,
    )
    labels = sorted((sys.intern(key), sys.intern(value)) for key, value in (metadata.labels or {}).items())
    return PodRecord(pod, tuple(labels), owner, sys.intern(wire.spec.node_name))


def _drain(wire: WirePod) -> Drain | None:
    given, until = wire.metadata.deletion_grace_period_seconds, _seconds(wire.metadata.deletion_timestamp)
    return Drain(until - given, until) if until and given > wire.spec.termination_grace_period_seconds else None


def _deletion_cost(annotations: _Annotations | None) -> int | None:
    try:
        return int(annotations.deletion_cost) if annotations and annotations.deletion_cost else None
    except ValueError:
        return None


def _error_waited_on(container: _ContainerStatus) -> _Waiting | None:
    waiting = container.state.waiting
    return waiting if waiting and waiting.reason not in ("", "ContainerCreating", "PodInitializing") else None


def _crashed_containers(containers: list[_ContainerStatus], spec: _Spec) -> list[_ContainerStatus]:
    """Those that have been restarted or have just failed, but for init containers that went on to complete."""
    crashed = [each for each in containers if each.restart_count or (each.state.terminated or _NO_RUN).exit_code]
    if not crashed:
        return crashed
    run_once = {each.name for each in spec.init_containers or () if each.restart_policy != "Always"}
    completed = {each.name for each in crashed if (end := each.state.terminated) and end.exit_code == 0}
    return [each for each in crashed if not (each.name in run_once and each.name in completed)]


def _crash_of(container: _ContainerStatus) -> Crash:
    running, end = container.state.running, container.state.terminated or container.last_state.terminated
    crash = Crash(container.restart_count, _seconds(running.started_at) if running else None)
    if end is None:
        return crash
    how = "ran out of memory and was OOMKilled" if end.reason == "OOMKilled" else f"exited with code {end.exit_code}"
    if end.reason not in ("", "Error", "Completed", "OOMKilled"):
        how += f", {end.reason}"
    began, ended = _seconds(end.started_at), _seconds(end.finished_at)
    cause = sys.intern(f"container {container.name} {how}"[:_LONGEST_OBSTACLE])
    return crash._replace(ran_for=ended - began if began and ended else 0.0, cause=cause)


def _volumes_in_words(spec: _WholeSpec) -> str:
    """A pod's status is the same whether a volume is missing or an image is being pulled. Only its events differ."""
    volumes = msgspec.json.decode(spec.volumes, type=list[_Volume] | None) or []
    projected = [each for volume in volumes if volume.projected for each in volume.projected.sources or ()]
    sources = [("Secret", each.secret) for each in (*volumes, *projected)]
    sources += [("ConfigMap", each.config_map) for each in (*volumes, *projected)]
    sources += [("PersistentVolumeClaim", each.persistent_volume_claim) for each in volumes]
    names = [
        f"{kind} {source.secret_name or source.claim_name or source.name}"
        for kind, source in sources
        if source and not source.optional and source.name != _IN_EVERY_NAMESPACE
    ]
    return f"it waits for its image, its network or a volume; check {', '.join(names)}" if names else ""


@lru_cache(maxsize=1024)  # so that equal times share one float
def _seconds(text: str | None) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp() if text else None
    except ValueError:  # Go has a year 0
        return None


@lru_cache(maxsize=1024)
def _shared(shape_json: bytes) -> tuple[Requests, Mapping[str, int]]:
    shape = msgspec.json.decode(shape_json, type=_Shape)
    sidecars = [container for container in shape.spec.init_containers or () if container.restart_policy == "Always"]
    running = shape.spec.containers + sidecars
    ports = [port for container in running for port in container.ports or () if port.protocol == "TCP"]
    # Where two containers use one name, the first has it, as for a Service.
    return _requests(shape, running), {port.name: port.container_port for port in reversed(ports) if port.name}


def _requests(shape: _Shape, running: list[_Container]) -> Requests:
    requests, cpu_limits = {}, {}
    for container in running:
        requests[container.name], limits = _in_force(container.resources, shape.applied.get(container.name))
        if limits.get("cpu"):
            cpu_limits[container.name] = limits["cpu"]
    pod_level, limits = _in_force(shape.spec.resources, shape.applied_to_pod)
    return Requests(requests, _whole_pod(shape.spec, requests, pod_level), cpu_limits, limits.get("cpu") or None)


def _whole_pod(
    spec: _Spec, running: Mapping[str, Mapping[str, int]], pod_level: dict[str, int]
) -> dict[str, int] | None:
    if not any(name in ("cpu", "memory") or name.startswith("hugepages-") for name in pod_level):
        return None
    # A resource with no pod-level request counts as it does for the scheduler: at its peak, init containers included.
    peak = _sum(running.values())
    started: list[Mapping[str, int]] = []
    for container in spec.init_containers or ():
        own = running.get(container.name) or _amounts(container.resources.requests if container.resources else None)
        for name, amount in _sum([*started, own]).items():
            peak[name] = max(peak.get(name, 0), amount)
        if container.restart_policy == "Always":
            started.append(own)
    # A RuntimeClass's overhead is left out, since no sample includes what it is for.
    return peak | pod_level


def _in_force(wanted: _Resources | None, applied: _Resources | None) -> tuple[dict[str, int], dict[str, int]]:
    """The requests and the limits that the spec names, at the amounts that the kubelet reports, where it does."""
    wanted, applied = wanted or _Resources(), applied or _Resources()

    def merged(spec: dict[str, str] | None, status: dict[str, str] | None) -> dict[str, int]:
        return _amounts({name: (status or {}).get(name, amount) for name, amount in (spec or {}).items()})

    return merged(wanted.requests, applied.requests), merged(wanted.limits, applied.limits)


def _amounts(quantities: Mapping[str, str] | None) -> dict[str, int]:
    amounts = {}
    for name, amount in (quantities or {}).items():
        # The API server takes a request of any length. One that we cannot read counts as missing, for its pod alone.
        with suppress(QuantityError):
            amounts[name] = to_milli(amount)
    return amounts


def _sum(parts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    total: dict[str, int] = {}
    for part in parts:
        for name, amount in part.items():
            total[name] = total.get(name, 0) + amount
    return total


class _Siblings:
    """The pods of one namespace that have the same labels. A selector is tried once for all of them."""

    __slots__ = ("labels", "pods")

    def __init__(self, labels: Labels) -> None:
        self.labels = dict(labels)
        self.pods: dict[str, PodRecord] = {}


class _Namespace:
    def __init__(self) -> None:
        self.groups: dict[Labels, _Siblings] = {}
        self.by_label: dict[tuple[str, str], dict[_Siblings, None]] = {}

    def add(self, record: PodRecord) -> None:
        group = self.groups.get(record.labels)
        if group is None:
            group = self.groups[record.labels] = _Siblings(record.labels)
            for label in record.labels:
                self.by_label.setdefault(label, {})[group] = None
        group.pods[record.pod.name] = record

    def remove(self, record: PodRecord) -> None:
        group = self.groups[record.labels]
        del group.pods[record.pod.name]
        if not group.pods:
            del self.groups[record.labels]
            for label in record.labels:
                del self.by_label[label][group]
                if not self.by_label[label]:
                    del self.by_label[label]


class Pods:
    def __init__(self, client: Client, namespaces: Sequence[str]) -> None:
        self.cache = Cache(client, PODS, namespaces, WirePod, self._slim, self._reindex)
        self._namespaces: dict[str, _Namespace] = {}

    def matching(self, namespace: str, selector: Selector) -> list[PodRecord]:
        index = self._namespaces.get(namespace)
        if index is None:
            return []
        narrowed = [
            index.by_label.get((requirement.key, requirement.values[0]), {})
            for requirement in selector.requirements
            if requirement.operator == "in" and len(requirement.values) == 1
        ]
        groups = min(narrowed, key=len) if narrowed else index.groups.values()
        return [record for group in groups if selector.matches(group.labels) for record in group.pods.values()]

    def counts(self) -> dict[str, int]:
        """Pods by namespace."""
        return {namespace: len(named) for namespace, named in self.cache.records.items()}

    def _slim(self, wire: WirePod, _previous: PodRecord | None) -> PodRecord:
        """The pods of a workload keep one copy of their labels and owner, which goes with the last of them."""
        record, index = slim_pod(wire), self._namespaces.get(wire.metadata.namespace)
        group = index.groups.get(record.labels) if index else None
        if group is None:
            return record
        sibling = next(iter(group.pods.values()))
        owner = sibling.owner if sibling.owner == record.owner else record.owner
        return PodRecord(record.pod, sibling.labels, owner, record.node)

    def _reindex(self, namespace: str, _name: str, old: PodRecord | None, new: PodRecord | None) -> None:
        index = self._namespaces.get(namespace) or self._namespaces.setdefault(namespace, _Namespace())
        if old is not None:
            index.remove(old)
        if new is not None:
            index.add(new)
        elif not index.groups:
            del self._namespaces[namespace]
