"""The same jobs for two pools of each framework's workers: one scaled by default, and one on its list's length.

Time runs 30 times faster than in a cluster: the scale-down window of 5 minutes is 10 s. The grace period is 5 s
and not 1 s, because a worker's own shutdown is no faster here. Celery puts back the tasks that it holds only then.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.workers.frameworks import RQ, BullMQ, Celery, Framework, Job, Sidekiq
from benchmarks.workers.processes import PodRunner, WorkerProcesses
from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.servers.redis import RedisServer
from tests.support.builders import autoscaler
from trimtab.tools.sandbox.client import Object

WINDOW, GRACE, END = 10, 5, 125
# By the second at which they are added: a burst with two long jobs at its end, jobs with a priority, and a delayed one.
ARRIVALS = {
    0: [*(Job(f"burst-{n}", 2) for n in range(10)), Job("long-0", 20), Job("long-1", 30)],
    70: [Job(f"urgent-{n}", 1, urgent=True) for n in range(2)],
    75: [Job("delayed", 1, delay=25)],
}
FRAMEWORKS: dict[str, Callable[[str], Framework]] = {
    "Celery": Celery,
    "Celery, acks_late": partial(Celery, task_acks_late=True),
    "RQ": RQ,
    **({"BullMQ": BullMQ} if BullMQ.installed else {}),
    **({"Sidekiq": Sidekiq} if Sidekiq.installed else {}),
}
SCALINGS = {"default": {}, "list length": {"framework": "None"}}


def lost_jobs(directory: Path, names: list[str]) -> Iterator[str]:
    """The lines of a Markdown table."""
    with Cluster() as cluster, RedisServer(directory) as server, ExitStack() as stack:
        namespace = cluster.create_namespace("workers")
        cluster.kubelet.manage(namespace)
        cluster.start_controller_manager()
        stack.enter_context(Controller(cluster, "--sync-period=1"))
        pools = {}
        for n, (name, scaling) in enumerate((name, scaling) for name in names for scaling in SCALINGS):
            fleet = stack.enter_context(WorkerProcesses(FRAMEWORKS[name](f"{server.url}/{n}"), directory / str(n)))
            runner = stack.enter_context(PodRunner(cluster, namespace, f"pool{n}", fleet, GRACE))
            pools[name, scaling], bounds = (fleet, runner), {"minReplicas": 0, "maxReplicas": 3}
            scale(cluster, runner.create("Deployment", 0), fleet.framework, SCALINGS[scaling], 4, WINDOW, bounds)

        with ThreadPoolExecutor(len(pools)) as threads:
            list(threads.map(partial(_feed, time.monotonic()), (fleet.framework for fleet, _ in pools.values())))

        jobs = {job.name for batch in ARRIVALS.values() for job in batch}
        yield f"| Workers | Scaled by | Unfinished, of {len(jobs)} | Runs cut off | Pod starts | Worker-seconds |"
        yield "|---|---|--:|--:|--:|--:|"
        for (name, scaling), (fleet, runner) in pools.items():
            finished, running = fleet.entries("finished"), runner.running()
            done = {each[:2] for each in finished}
            cut_off = sum(each[:2] not in done and each.pod not in running for each in fleet.entries("started"))
            left = sorted(jobs - {each.job for each in finished})
            unfinished = f"{len(left)} ({', '.join(left)})" if left else "0"
            figures = f"{unfinished} | {cut_off} | {len(runner.started_at)} | {runner.worker_seconds():.0f}"
            yield f"| {name} | {scaling} | {figures} |"


def scale(
    cluster: Cluster, target: Object, framework: Framework, fields: Object, slots: int, window: int | None, spec: Object
) -> None:
    """`fields` go into the metric."""
    namespace, name = target["metadata"]["namespace"], target["metadata"]["name"]
    source = {"type": "Redis", "redis": {"url": framework.broker}}
    metadata = {"namespace": namespace, "name": name}
    cluster.api.create(
        {"apiVersion": "trimtab.dev/v1alpha1", "kind": "MetricSource", "metadata": metadata, "spec": source}
    )
    fields = {"target": {"type": "AverageValue", "averageValue": slots}, **framework.queue, **fields}
    metric = {"type": "Redis", "redis": {"sourceRef": {"name": name}, **fields}}
    behavior = {"scaleDown": {"stabilizationWindowSeconds": window}} if window else {}
    cluster.api.create(autoscaler(target, metric, behavior=behavior, **spec))


def _feed(start: float, framework: Framework) -> None:
    for second, jobs in {**ARRIVALS, END: []}.items():
        time.sleep(max(start + second - time.monotonic(), 0))
        if jobs:
            framework.add(*jobs)
