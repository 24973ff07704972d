"""Twice the pods that a steady stream of jobs needs, so that none stays idle. How soon do they go, and at what loss?

Time is real, and all pools run at once. A framework has four: two kinds of job, by default and on the list's length.
"""

import os
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.workers.frameworks import RQ, BullMQ, Celery, Framework, Job, Sidekiq
from benchmarks.workers.lost_jobs import SCALINGS, scale
from benchmarks.workers.processes import PodRunner, WorkerProcesses
from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.servers.redis import RedisServer
from trimtab.tools.sandbox.processes import wait_for

PODS, NEED = 6, 3
# The share of the needed pods' slots that is in use.
USE = 0.75
START_UP, GRACE, LONG_JOB, WINDOW = 10, 30, 45, 60
# Before the Autoscalers exist, and after their window.
_WARM_UP, _MEASURED = 45, 120
_LONGEST_END = 90


class Setup(NamedTuple):
    framework: Callable[[str], Framework]
    slots: int
    # What its long jobs need in busyPods.
    drain: str = "WhereSafe"


SETUPS = {
    "Celery": Setup(lambda url: Celery(url, "--concurrency=4"), 4),
    "RQ": Setup(RQ, 1),
    "BullMQ": Setup(lambda url: BullMQ(url, concurrency=4, named=True), 4, "Always"),
    "Sidekiq": Setup(lambda url: Sidekiq(url, "--concurrency=4", "--timeout=600"), 4, "Always"),
}
# One job in this many is long.
LOADS = {"short": 0, "mixed": 10}


class _Pool(NamedTuple):
    label: str
    fleet: WorkerProcesses
    runner: PodRunner
    setup: Setup
    load: str
    scaling: str


def steady_load(directory: Path, names: list[str]) -> Iterator[str]:
    """The lines of a Markdown table."""
    yield (
        f"| Workers | Jobs | Scaled by | Pods a minute after the window, for a need of {NEED} | Worker-seconds / ideal"
        " | Jobs not run exactly once | 99% started within, s |"
    )
    yield "|---|---|---|--:|--:|--:|--:|"
    with Cluster() as cluster, ExitStack() as stack:
        cluster.start_controller_manager()
        stack.enter_context(Controller(cluster))
        pools = [pool for name in names for pool in _start(stack, cluster, directory / name, name)]
        with ThreadPoolExecutor(len(pools)) as threads:
            yield from threads.map(lambda pool: _run(cluster, pool), pools)


def _start(stack: ExitStack, cluster: Cluster, directory: Path, name: str) -> list[_Pool]:
    namespace, setup, pools = cluster.create_namespace(name.lower()), SETUPS[name], []
    cluster.kubelet.manage(namespace)
    directory.mkdir()
    server = stack.enter_context(RedisServer(directory, "--appendonly", "no"))
    # In a cluster Redis takes no worker's core to answer it. An RQ worker that loses its core then takes 60 s to exit.
    os.sched_setscheduler(server.process.pid, os.SCHED_BATCH, os.sched_param(0))
    for n, (load, scaling) in enumerate(product(LOADS, SCALINGS)):
        fleet = stack.enter_context(WorkerProcesses(setup.framework(f"{server.url}/{n}"), directory / str(n)))
        runner = stack.enter_context(PodRunner(cluster, namespace, f"pool{n}", fleet, GRACE))
        runner.create("Deployment", PODS)
        pools.append(_Pool(f"| {name} | {load} | {scaling} |", fleet, runner, setup, load, scaling))
    wait_for("the workers", lambda: all(len(each.fleet.entries("up")) == PODS for each in pools), 300)
    cluster.kubelet.manage(namespace, START_UP)
    return pools


def _run(cluster: Cluster, pool: _Pool) -> str:
    began, fleet, runner = time.time() + 5, pool.fleet, pool.runner
    window_ends = began + _WARM_UP + WINDOW
    jobs = _jobs(began, window_ends + _MEASURED, pool.setup.slots, LOADS[pool.load])
    with ThreadPoolExecutor(1) as producer:
        added = producer.submit(fleet.framework.add, *jobs)
        _sleep_until(began + _WARM_UP)
        drain = pool.setup.drain if LOADS[pool.load] and pool.scaling == "default" else "WhereSafe"
        bounds = {"minReplicas": 1, "maxReplicas": 2 * PODS, "busyPods": {"drain": drain}}
        scale(cluster, runner.target, fleet.framework, SCALINGS[pool.scaling], pool.setup.slots, WINDOW, bounds)
        _sleep_until(window_ends)
        seconds_before = runner.worker_seconds()
        _sleep_until(window_ends + 60)
        pods = len(runner.running())
        _sleep_until(window_ends + _MEASURED)
        cost = (runner.worker_seconds() - seconds_before) / (NEED * _MEASURED)
        added.result()
    wrong, waits = outcome(fleet, jobs, _LONGEST_END)
    slow = statistics.quantiles(waits, n=100, method="inclusive")[-1]
    return f"{pool.label} {pods} | {cost:.2f} | {wrong} of {len(jobs)} | {slow:.1f} |"


def outcome(fleet: WorkerProcesses, jobs: list[Job], patience: float) -> tuple[int, list[float]]:
    """How many jobs did not run exactly once, and how long each waited, once all have ended or patience has."""
    deadline = time.time() + patience
    while len(set(fleet.jobs("finished"))) < len(jobs) and time.time() < deadline:
        time.sleep(1)
    starts, ends = Counter(fleet.jobs("started")), Counter(fleet.jobs("finished"))
    wrong = sum((starts[job.name], ends[job.name]) != (1, 1) for job in jobs)
    started_at = {each.job: each.time for each in reversed(fleet.entries("started"))}
    return wrong, [started_at.get(job.name, time.time()) - job.at for job in jobs]


def _jobs(began: float, ends: float, slots: int, long_every: int) -> list[Job]:
    """Evenly spaced. The short ones take from 0.2 to 5 s."""
    chance, mean = random.Random(0), 2.6
    if long_every:
        mean += (LONG_JOB - mean) / long_every
    spacing = mean / (USE * NEED * slots)
    return [
        Job(f"job-{n}", LONG_JOB if long_every and n % long_every == 0 else round(chance.uniform(0.2, 5), 2), at=at)
        for n in range(int((ends - began) / spacing))
        for at in [round(began + n * spacing, 2)]
    ]


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.time(), 0))
