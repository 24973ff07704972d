"""A queue and the workers in one Deployment's pods, for the whole controller to scale. They check what it does."""

import math
from collections import Counter, deque
from random import Random
from types import SimpleNamespace

from tests.simulation.api_server import StatusError
from tests.simulation.workloads import Habits, is_ready
from tests.support.builders import autoscaler, deployment, replicas
from trimtab.decide.workers import HeldJob, Shutdown, Workers
from trimtab.sources.interface import Tally

CELERY, BULLMQ = Shutdown(is_built_in=True), Shutdown()
SLOTS, GRACE, WINDOW = 8, 30, 60


def short(random):
    return random.uniform(0.2, 5)


def mixed(random):
    return 90 if random.random() < 0.25 else short(random)


class Pool:
    """`load` is the mean number of running jobs. With `ignores_sigterm`, a worker takes jobs until it is killed."""

    def __init__(self, world, pods, load, length=mixed, shutdown=CELERY, **spec):
        self._world, self._random, self._length, self._shutdown = world, Random(world.seed), length, shutdown
        self._mean_length = sum(length(self._random) for _ in range(4000)) / 4000
        self.load, self.ignores_sigterm, self.most_disrupted = load, False, math.inf
        self._waiting, self._jobs, self._told = deque(), {}, set()
        self._last_seen_idle, self._last_started = {}, {}
        self.counts, self.cut_off, self.evicted, self.pods_with_jobs = Counter(), [], [], set()
        world.workloads.habits["shop", "web"] = Habits(start_seconds=10, ends_its_own_pods=True)
        world.server.listeners["Pod"].append(self._on_pod)
        world.server.check_eviction = self._check_eviction
        self.target = world.api.create(deployment("shop", replicas=pods))
        source = {"type": "Redis", "redis": {"url": "redis://redis.test"}}
        world.api.create({"kind": "MetricSource", "metadata": {"namespace": "shop", "name": "redis"}, "spec": source})
        target = {"type": "AverageValue", "averageValue": SLOTS}
        metric = {"type": "Redis", "redis": {"sourceRef": {"name": "redis"}, "list": "jobs", "target": target}}
        behavior = {"scaleDown": {"stabilizationWindowSeconds": WINDOW}}
        self.scaler = world.api.create(
            autoscaler(self.target, metric, **{"maxReplicas": 20, "behavior": behavior} | spec)
        )
        world.loop.later(10, self._arrive)

    def connect(self, source, setup):
        async def nothing():
            pass

        return SimpleNamespace(read=self._read, check=nothing, close=nothing)

    @property
    def replicas(self):
        return replicas(self._world.api, self.target)

    @property
    def status(self):
        return self._world.api.get(self.scaler)["status"]

    @property
    def leaving(self):
        return self._told & self._jobs.keys()

    @property
    def marked(self):
        return [pod for pod in self._world.workloads.pods_of("shop", "web") if pod["metadata"].get("annotations")]

    async def _read(self, metric):
        now = self._world.now
        jobs = tuple(HeldJob(pod, now - job.began) for pod, held in self._jobs.items() for job in held)
        busy = frozenset(job.worker for job in jobs)
        idle = frozenset(self._jobs) - busy
        self._last_seen_idle |= dict.fromkeys(idle, now)
        workers = Workers(busy, idle, jobs=jobs, shutdown=self._shutdown)
        finished = {"": self.counts["finished"]} if metric.start_within_seconds else None
        return Tally(waiting=len(self._waiting), running=len(jobs), workers=workers, finished=finished).measured()

    def burst(self, jobs):
        self._waiting.extend(self._length(self._random) for _ in range(jobs))
        self._dispatch()

    def _check_eviction(self, pod):
        if len(self.leaving) >= self.most_disrupted:
            raise StatusError(429, "Cannot evict pod as it would violate the pod's disruption budget.")
        self.evicted.append(pod["metadata"]["name"])

    def _arrive(self):
        if self.load:
            self._waiting.append(self._length(self._random))
            self.counts["added"] += 1
            self._dispatch()
        self._world.loop.later(self._random.uniform(0.5, 1.5) * self._mean_length / (self.load or 50), self._arrive)

    def _dispatch(self):
        while self._waiting:
            listening = (pod for pod in self._jobs if self.ignores_sigterm or pod not in self._told)
            if not (free := [pod for pod in listening if len(self._jobs[pod]) < SLOTS]):
                return
            # As Redis does: whoever has waited longest.
            pod = min(free, key=lambda each: self._last_started.get(each, 0))
            job = SimpleNamespace(began=self._world.now, number=self.counts["started"])
            self.counts["started"] += 1
            self._jobs[pod].append(job)
            self._last_started[pod] = job.began
            self.pods_with_jobs.add(pod)
            self._world.loop.later(self._waiting.popleft(), self._finish, pod, job)

    def _finish(self, pod, job):
        if pod in self._jobs:
            self._jobs[pod].remove(job)
            self.counts["finished"] += 1
            self._exit_if_done(pod)
            self._dispatch()

    def _on_pod(self, old, new):
        if new is None:
            return
        metadata, name = new["metadata"], new["metadata"]["name"]
        if "deletionTimestamp" not in metadata:
            if is_ready(new):
                self._jobs.setdefault(name, [])
                self._dispatch()
        elif name not in self._told:
            self._told.add(name)
            self._world.loop.later(0.1, self._exit_if_done, name)
            self._world.loop.later(metadata.get("deletionGracePeriodSeconds", GRACE), self._end, name, self._world.now)

    def _exit_if_done(self, pod):
        if pod in self._told and not self._jobs.get(pod) and not (self.ignores_sigterm and pod in self._jobs):
            self._end(pod)

    def _end(self, pod, told_at=None):
        for job in self._jobs.pop(pod, ()):
            since_idle = told_at - self._last_seen_idle.get(pod, -math.inf)
            self.cut_off.append(SimpleNamespace(pod=pod, began=job.began, seconds_since_seen_idle=since_idle))
        if body := self._world.server.objects["Pod"].get(("shop", pod)):
            self._world.server.commit("Pod", body, None)
