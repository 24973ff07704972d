"""startWithinSeconds with real workers: `python -m benchmarks.workers.waiting_time [FRAMEWORK...]`.

Time is real. All pools run at once, on a burst, then a ramp, then jobs that grow longer. The first framework also has a
pool for each fixed target, and all of its pools again with the default scale-down window.
"""

import random
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.workers.frameworks import Job
from benchmarks.workers.lost_jobs import scale
from benchmarks.workers.processes import PodRunner, WorkerProcesses
from benchmarks.workers.steady_load import GRACE, SETUPS, START_UP, WINDOW, outcome
from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.servers.redis import RedisServer
from trimtab.tools.sandbox.processes import wait_for

LIMIT, SECONDS, MOST_PODS = 60, 420, 12
# In jobs for each of a pod's slots.
FIXED_TARGETS = (4, 8, 12, 16)
# The pools with the default window begin later, so that the machine need not start all workers at once.
_STAGGER = 45
_BURST_AT, _RAMP_FROM, _LONGER_FROM = 60, 180, 300


def _jobs(began: float, slots: int) -> list[Job]:
    chance, moment = random.Random(0), 0.0
    times = [float(_BURST_AT)] * 150 * slots
    while moment < SECONDS:
        rising = min(max(moment - _RAMP_FROM, 0) / (_LONGER_FROM - _RAMP_FROM), 1)
        moment += chance.expovariate(slots * (0.4 + 0.4 * rising))
        times.append(moment)
    return [
        Job(str(n), round(chance.uniform(0.5, 1.5) * (5 if at > _LONGER_FROM else 0.7), 2), at=round(began + at, 1))
        for n, at in enumerate(sorted(times))
    ]


class _Scaling(NamedTuple):
    name: str
    # None for startWithinSeconds, and for the default window.
    target: int | None
    window: int | None


class _Row(NamedTuple):
    scaling: _Scaling
    in_time: float
    cost: float
    line: str


def _run(cluster: Cluster, scaling: _Scaling, fleet: WorkerProcesses, runner: PodRunner) -> _Row:
    name, target, window = scaling
    time.sleep(0 if window else _STAGGER)
    slots, began = SETUPS[name].slots, time.time() + 10
    fields = {} if target else {"startWithinSeconds": LIMIT}
    scale(cluster, runner.target, fleet.framework, fields, slots * (target or 1), window, {"maxReplicas": MOST_PODS})
    jobs, seconds_before = _jobs(began, slots), runner.worker_seconds()
    # Some producers take their jobs as one argument, whose length is limited.
    for first in range(0, len(jobs), 1000):
        fleet.framework.add(*jobs[first : first + 1000])
    cost = runner.worker_seconds() - seconds_before
    wrong, waits = outcome(fleet, jobs, 2 * LIMIT)
    scaled_by = f"{slots * target} jobs a pod" if target else f"`startWithinSeconds: {LIMIT}`"
    in_time = sum(wait <= LIMIT for wait in waits) / len(jobs)
    figures = f"{in_time:.1%} | {max(waits):.0f} | {cost:,.0f} | {wrong} of {len(jobs):,}"
    return _Row(scaling, in_time, cost, f"| {name} | {window or 'default'} | {scaled_by} | {figures} |")


def _ratios(rows: list[_Row], name: str) -> Iterator[str]:
    slots = SETUPS[name].slots
    work = sum(job.seconds for job in _jobs(0, slots)) / slots
    for window in (WINDOW, None):
        ours, *fixed = (row for row in rows if (row.scaling.name, row.scaling.window) == (name, window))
        if costs := [row.cost for row in fixed if row.in_time >= min(ours.in_time, 0.99)]:
            yield (
                f"{name}, window {window or 'default'}: {ours.cost / min(costs):.2f} times the best fixed target."
                f" The work itself, {work:.0f} worker-seconds, is {work / min(costs):.2f} times."
            )


def main(names: list[str]) -> None:
    print(
        "| Workers | Scale-down window, s | Scaled by | Started in time | Longest wait, s | Worker-seconds"
        " | Jobs not run exactly once |\n|---|--:|---|--:|--:|--:|--:|"
    )
    with ExitStack() as stack:
        directory, cluster = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(Cluster())
        cluster.start_controller_manager()
        namespace, pools = cluster.create_namespace("workers"), []
        cluster.kubelet.manage(namespace, START_UP)
        server = stack.enter_context(RedisServer(directory, "--appendonly", "no"))
        stack.enter_context(Controller(cluster))
        scalings = [_Scaling(name, None, WINDOW) for name in names]
        scalings += [_Scaling(names[0], target, WINDOW) for target in FIXED_TARGETS]
        # A longer window keeps more pods, so a higher target may do.
        scalings += [_Scaling(names[0], target, None) for target in (None, *FIXED_TARGETS, 20)]
        for n, scaling in enumerate(scalings):
            framework = SETUPS[scaling.name].framework(f"{server.url}/{n}")
            fleet = stack.enter_context(WorkerProcesses(framework, directory / str(n)))
            runner = stack.enter_context(PodRunner(cluster, namespace, f"pool{n}", fleet, GRACE))
            runner.create("Deployment", 1)
            pools.append((scaling, fleet, runner))
        wait_for("the workers", lambda: all(fleet.entries("up") for _, fleet, _ in pools), 300)
        with ThreadPoolExecutor(len(pools)) as threads:
            rows = list(threads.map(lambda pool: _run(cluster, *pool), pools))
        print(*(row.line for row in rows), "", *_ratios(rows, names[0]), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ["BullMQ", "Celery", "RQ", "Sidekiq"])
