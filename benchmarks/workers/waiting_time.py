"""startWithinSeconds with real workers: `python -m benchmarks.workers.waiting_time [FRAMEWORK...]`.

Time is real. All pools run at once, on a burst, then a ramp, then jobs that grow longer. The first framework also has a
pool for each fixed target.
"""

import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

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
FIXED_TARGETS = (4, 8, 16)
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


def _run(cluster: Cluster, name: str, target: int | None, fleet: WorkerProcesses, runner: PodRunner) -> str:
    slots, began = SETUPS[name].slots, time.time() + 10
    fields = {} if target else {"startWithinSeconds": LIMIT}
    scale(cluster, runner.target, fleet.framework, fields, slots * (target or 1), WINDOW, {"maxReplicas": MOST_PODS})
    jobs, seconds_before = _jobs(began, slots), runner.worker_seconds()
    # Some producers take their jobs as one argument, whose length is limited.
    for first in range(0, len(jobs), 1000):
        fleet.framework.add(*jobs[first : first + 1000])
    cost = runner.worker_seconds() - seconds_before
    wrong, waits = outcome(fleet, jobs, 2 * LIMIT)
    scaling = f"{slots * target} jobs a pod" if target else f"`startWithinSeconds: {LIMIT}`"
    in_time = sum(wait <= LIMIT for wait in waits) / len(jobs)
    return f"| {name} | {scaling} | {in_time:.1%} | {max(waits):.0f} | {cost:,.0f} | {wrong} of {len(jobs):,} |"


def main(names: list[str]) -> None:
    print("| Workers | Scaled by | Started in time | Longest wait, s | Worker-seconds | Jobs not run exactly once |")
    print("|---|---|--:|--:|--:|--:|")
    with ExitStack() as stack:
        directory, cluster = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(Cluster())
        cluster.start_controller_manager()
        namespace, pools = cluster.create_namespace("workers"), []
        cluster.kubelet.manage(namespace, START_UP)
        server = stack.enter_context(RedisServer(directory, "--appendonly", "no"))
        stack.enter_context(Controller(cluster))
        scalings = [*((name, None) for name in names), *((names[0], target) for target in FIXED_TARGETS)]
        for n, (name, target) in enumerate(scalings):
            framework = SETUPS[name].framework(f"{server.url}/{n}")
            fleet = stack.enter_context(WorkerProcesses(framework, directory / str(n)))
            runner = stack.enter_context(PodRunner(cluster, namespace, f"pool{n}", fleet, GRACE))
            runner.create("Deployment", 1)
            pools.append((name, target, fleet, runner))
        wait_for("the workers", lambda: all(fleet.entries("up") for _, _, fleet, _ in pools), 300)
        with ThreadPoolExecutor(len(pools)) as threads:
            print(*threads.map(lambda pool: _run(cluster, *pool), pools), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ["BullMQ", "Celery", "RQ", "Sidekiq"])
