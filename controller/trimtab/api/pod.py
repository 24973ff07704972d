"""A pod, as far as scaling is concerned. Times are seconds since the epoch, and amounts are milli-units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

_GPU = re.compile(r".+/gpu(\.shared)?|nvidia\.com/mig-.+|gpu\.intel\.com/(i915|xe)")


@dataclass(frozen=True, slots=True)
class Requests:
    """The requests and CPU limits that are in force. Pods that have the same ones share one of these."""

    # By container, sidecars included, then by resource.
    containers: Mapping[str, Mapping[str, int]]
    # The whole pod's, where it sets pod-level requests.
    pod_level: Mapping[str, int] | None = None
    # By container, for those that have one.
    cpu_limits: Mapping[str, int] = field(default_factory=dict)
    pod_level_cpu_limit: int | None = None

    def cpu_limit(self, container: str | None = None) -> int | None:
        """The most CPU that one container, or else the whole pod, can use. None if nothing limits it."""
        names = self.containers if container is None else (container,)
        limits = [] if self.pod_level_cpu_limit is None else [self.pod_level_cpu_limit]
        if names and all(name in self.cpu_limits for name in names):
            limits.append(sum(self.cpu_limits[name] for name in names))
        return min(limits, default=None)

    def total(self, resource: str) -> int:
        if self.pod_level and resource in self.pod_level:
            return self.pod_level[resource]
        return sum(amounts.get(resource, 0) for amounts in self.containers.values())

    def gpus(self) -> int:
        """Of any vendor, such as nvidia.com/gpu and gpu.intel.com/i915. A slice of one counts as one."""
        requested = (each for amounts in self.containers.values() for each in amounts.items())
        return sum(amount for name, amount in requested if _GPU.fullmatch(name)) // 1000


class Crash(NamedTuple):
    """The last time that one of a pod's containers ended when it should not have."""

    restarts: int
    # When it was started again. None while it is down.
    running_since: float | None
    # For how long it had run, and how it ended, in words. Both are lost once the node removes the dead container.
    ran_for: float = 0.0
    cause: str = ""


class Drain(NamedTuple):
    """A deletion that gives a pod more time than its own grace period."""

    since: float
    until: float


class Pod(NamedTuple):
    name: str
    requests: Requests
    phase: str = "Running"
    terminating: bool = False
    # When a node took the pod on. That is after scheduling, and before its images are pulled.
    started_at: float | None = None
    # The Ready condition's status, or None without one.
    ready: str | None = "True"
    ready_changed_at: float = 0.0
    created_at: float | None = None
    # The scheduler has found no node for it.
    unschedulable: bool = False
    # Whether a container has been restarted. An init container that has since completed does not count.
    restarted: bool = False
    # Whether a container is waiting on an error, such as an image that cannot be pulled.
    cannot_start: bool = False
    ip: str | None = None
    # The containers' named TCP ports.
    ports: Mapping[str, int] = MappingProxyType({})
    # Of its controller, such as a ReplicaSet.
    owner_kind: str = ""
    owner_uid: str = ""
    # The annotation by which a ReplicaSet chooses the pods to remove: the lowest go first.
    deletion_cost: int | None = None
    # In words: why it has no node, or what it waits for before it can start.
    obstacle: str = ""
    crash: Crash | None = None
    # Its spec's terminationGracePeriodSeconds.
    grace_seconds: int = 30
    drain: Drain | None = None

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")
