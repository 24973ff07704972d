"""The real reconciler, queue, gate and status writer, in process and on a fake clock.

Targets and sources are plain objects that a test sets. What the API server itself does is for tests/faults.
"""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.support.core import NOW, pods, total
from tests.support.fake_time import now
from trimtab.api.scale import Scale
from trimtab.api.selector import Selector
from trimtab.autoscaler.forecast.forecasts import Forecasts
from trimtab.autoscaler.observer import Observer, TargetPods
from trimtab.autoscaler.poller import Poller
from trimtab.autoscaler.reconciler import AutoscalerReconciler
from trimtab.autoscaler.store import AutoscalerStore
from trimtab.concurrency.work_queue import Key
from trimtab.decide.observation import Failure
from trimtab.decide.storage import moment
from trimtab.decide.workers import Workers
from trimtab.kube.client import ApiError
from trimtab.kube.discovery import Resource
from trimtab.kube.targets import TargetKey
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.control_loop import Runtime
from trimtab.runtime.controls import Overrides, Policies
from trimtab.runtime.write_gate import WriteGate
from trimtab.sources.metrics_apis.resource_metrics import ResourceMetrics

TIMEOUT = 10
_versions = itertools.count(1)


class Clock:
    offset = NOW

    def now(self):
        return now() + self.offset


@dataclass
class Source:
    value: float
    # Seconds until it answers. From TIMEOUT on, it fails instead.
    latency: float = 0.01
    # The time of its sample, where that stays the same from read to read.
    sampled_at: float | None = None
    reads: list = field(default_factory=list)
    workers: Workers | None = None


class Usage:
    """Stands where the client of metrics-server does. The pods of the first workload share `total` millicores."""

    def __init__(self, rig):
        self._rig, self.clock = rig, rig.clock
        self.total, self.resolution, self.hangs, self.requests = 2000, 15, False, 0

    def turn_to_read(self, slot, patience, what):
        return slot

    async def request(self, method, path, **_):
        self.requests += 1
        await asyncio.sleep(TIMEOUT if self.hangs else 0.01)
        if self.hangs:
            raise ApiError(0, "no answer")
        count = next(iter(self._rig.workloads.values())).scale.replicas
        sample = {
            "timestamp": moment(NOW + now() // self.resolution * self.resolution).isoformat(),
            "window": "1s",
            "containers": [{"name": "app", "usage": {"cpu": f"{self.total // count}m"}}],
        }
        # metrics-server stamps each item with the time of the request.
        metadata = {"creationTimestamp": moment(self.clock.now()).isoformat()}
        return json.dumps(
            {"items": [sample | {"metadata": metadata | {"name": f"pod-{n}"}} for n in range(count)]}
        ).encode()


class Workload:
    """An Autoscaler and its target."""

    def __init__(self, rig, key, spec, replicas):
        self._rig, self.key = rig, key
        self.target = TargetKey(key.namespace, "apps", "deployment", key.name)
        self.scale = self.cached = Scale(key.name, key.namespace, str(key), "1", replicas, Selector.parse("app=web"))
        self.manager, self.watch_lag = None, 0
        # Awaited in place of a write, with a function that applies it.
        self.on_write = None
        # When each write was sent; (time, count) of each that landed; and each status with its time.
        self.attempts, self.changes, self.statuses, self.events = [], [], [], []
        self.attempted = asyncio.Event()
        identity = {"uid": str(key), "generation": 0, "creationTimestamp": "2027-01-01T00:00:00Z"}
        self._body = {"metadata": key._asdict() | identity}
        self.apply(spec)

    def apply(self, spec):
        self._body["metadata"]["generation"] += 1
        body = spec.to_json()
        body["scaleTargetRef"]["name"] = self.key.name
        self.store(spec=body)

    def store(self, **parts):
        self._body |= parts
        self._body["metadata"]["resourceVersion"] = str(next(_versions))
        self._rig.autoscalers.deliver("MODIFIED", json.loads(json.dumps(self._body)))

    def set_replicas(self, replicas, manager="kubectl"):
        old, self.manager = self.scale, manager
        new = self.scale = Scale(old.name, old.namespace, old.uid, str(next(_versions) + 1), replicas, old.selector)
        asyncio.get_running_loop().call_later(self.watch_lag, self._watch_delivers, new)

    def _watch_delivers(self, scale):
        if int(scale.resource_version) > int(self.cached.resource_version):
            self.cached = scale
            self._rig.trigger(self.target, scale.replicas)

    @property
    def counts(self):
        return [count for _, count in self.changes]

    @property
    def status(self):
        return self._body["status"]

    def condition(self, name):
        return next((each for each in self.status["conditions"] if each["type"] == name), None)


class Rig:
    def __init__(self):
        self.workloads, self.sources, self.clock, self.leading = {}, {}, Clock(), True
        self.usage, self.hpa, self.cache_version = Usage(self), None, 0
        self.autoscalers, self.costs = _Store(self), _DeletionCosts()
        self.overrides = Overrides(SimpleNamespace(namespace="trimtab-system", clock=self.clock), ())
        self.policies = Policies(None, confined=False)
        for cache in (self.overrides.cache, self.policies.cache, self.policies.namespaces):
            cache.check = lambda namespace: None
        self._has_crashed = False
        self.start()

    def add(self, spec, replicas, name="web", namespace="shop", **values):
        """Keywords set the sources, by metric name."""
        self.sources |= {name: value if isinstance(value, Source) else Source(value) for name, value in values.items()}
        key = Key(namespace, name)
        self.workloads[key] = Workload(self, key, spec, replicas)
        return self.workloads[key]

    def override(self, action, seconds, namespace="shop", called="hold", **fields):
        """Create or replace a ScalingOverride."""
        until = moment(self.clock.now() + seconds).isoformat()
        spec = {"action": action, "until": until, "reason": "incident", "author": "ana", **fields}
        body = {"metadata": {"namespace": namespace, "name": called}, "spec": spec}
        self.overrides.cache.put(json.dumps(body), listed=False)

    def release(self, namespace="shop", called="hold"):
        self.overrides.cache.remove(namespace, called)

    def policy(self, name, **spec):
        self.policies.cache.put(json.dumps({"metadata": {"name": name}, "spec": spec}), listed=False)

    def label(self, namespace, **labels):
        self.policies.namespaces.put(json.dumps({"metadata": {"name": namespace, "labels": labels}}), listed=False)

    def start(self):
        term, store = lambda: int(self.leading), self.autoscalers
        hpas = SimpleNamespace(
            of=lambda target: self.hpa and SimpleNamespace(name=self.hpa),
            cache=SimpleNamespace(check=lambda namespace: None),
        )
        del store.listeners[1:], store.status_listeners[:], self.overrides.listeners[:], self.policies.listeners[:]
        recorder = SimpleNamespace(normal=self._record, warning=self._record)
        gate = WriteGate(term, self.overrides)
        self.runtime = Runtime(self.clock, term, gate, recorder, self.overrides, self.policies, 5, self._on_crash)
        self._resources = ResourceMetrics(self.usage, SimpleNamespace(counts=dict), TIMEOUT, cluster_wide=False)
        cadence = Cadence(5, store.ours_by_namespace, lambda: None)
        self.reconciler = AutoscalerReconciler(
            runtime=self.runtime,
            store=store,
            targets=_Targets(self.workloads),
            observer=_Observer(store, None, None, hpas, self.costs, 600, self.overrides, self.policies),
            readers=SimpleNamespace(read=self._read),
            forecasts=Forecasts(None),
            cadence=cadence,
            poller=Poller(self.runtime, self._resources, cadence, lambda namespace: self.cache_version),
        )
        (self.trigger,) = self.reconciler.targets.listeners
        self.runtime.start()

    async def crash(self):
        await self.runtime.stop()
        assert not self._has_crashed

    def _on_crash(self):
        self._has_crashed = True

    async def _read(self, requester, metric):
        if metric.type == "Resource":
            return await self._resources.read(
                requester.namespace, metric.block, requester.selector, len(requester.pods)
            )
        source = self.sources[metric.block.metric.name]
        source.reads.append(now())
        self.wake = requester.wake
        value, latency = source.value, source.latency
        await asyncio.sleep(min(latency, TIMEOUT))
        sample = total(value, source.sampled_at or self.clock.now())._replace(workers=source.workers)
        return sample if latency < TIMEOUT else Failure("no answer")

    def _record(self, subject, reason, message):
        self.workloads[subject.namespace, subject.name].events.append((reason, message))


@asynccontextmanager
async def running():
    rig = Rig()
    try:
        yield rig
    finally:
        await rig.crash()
    assert not rig.reconciler.errors["InternalError"]


async def until(time):
    await asyncio.sleep(time - now())


class _Store(AutoscalerStore):
    def __init__(self, rig):
        super().__init__(SimpleNamespace(restore_listeners=[]), (), Selector())
        self.synced.set()
        self._rig, self.statuses_hang = rig, False

    def check(self, stored):
        pass

    async def write_status(self, stored, status):
        await asyncio.sleep(3600 if self.statuses_hang else 0.01)
        if self.get(stored.key) is not stored:
            raise ApiError(409, "conflict")
        workload = self._rig.workloads[stored.key]
        workload.statuses.append((now(), status))
        self._being_written.add(stored.key)
        workload.store(status=status)
        self._being_written.clear()


class _Observer(Observer):
    def check(self, autoscaler):
        self.overrides.check(autoscaler.key.namespace)

    def watched(self, target, selector):
        return self.hpas.of(target)

    async def pods_of(self, resource, scale, last):
        made, costs = pods(*[{"owner_kind": "ReplicaSet"}] * scale.replicas)[0], self.pod_writes
        return TargetPods([pod._replace(deletion_cost=costs.get(pod.name)) for pod in made])


class _DeletionCosts(dict):
    def mark_refusal(self, scope):
        return None

    eviction_refusal = mark_refusal

    def with_evictions(self, key, pods):
        return pods

    async def mark(self, namespace, costs):
        self.update(costs)


@dataclass
class _Targets:
    workloads: dict
    listeners: list = field(default_factory=list)

    async def resolve(self, group, kind):
        return Resource("apps", "v1", "deployments", "Deployment")

    async def scale(self, resource, key, unwatched=None):
        return self.workloads[key.namespace, key.name].cached

    async def read(self, resource, key):
        await asyncio.sleep(0.01)
        workload = self.workloads[key.namespace, key.name]
        workload.cached = workload.scale
        return workload.scale

    def watched(self, resource, namespace, name):
        return self.workloads[namespace, name].cached

    def is_rolling_out(self, resource, scale):
        return False

    def check(self, resource, namespace):
        pass

    def is_watched(self, resource, namespace):
        return True

    async def manager_of_replicas(self, resource, scale):
        return self.workloads[scale.namespace, scale.name].manager

    async def rehearse(self, resource, decided_on, replicas, guard):
        guard()

    async def write(self, resource, decided_on, replicas, guard):
        guard()
        workload = self.workloads[decided_on.namespace, decided_on.name]

        def apply():
            if workload.scale.resource_version != decided_on.resource_version:
                raise ApiError(409, "conflict")
            workload.changes.append((now(), replicas))
            workload.set_replicas(replicas, "trimtab")

        workload.attempts.append(now())
        workload.attempted.set()
        await asyncio.sleep(0.01)
        await workload.on_write(apply) if workload.on_write else apply()
        workload.cached = workload.scale
