"""One contender's turn: start, settle, a steady phase, then the surges."""

import os
import random
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from benchmarks.fleet.background import in_background
from benchmarks.fleet.backlog_fleets import KedaFleet, PrometheusFleet, RedisFleet, SqlFleet
from benchmarks.fleet.churn import Churn
from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.contenders import contender
from benchmarks.fleet.plan import Plan
from benchmarks.fleet.samples import SCRAPE_INTERVAL
from benchmarks.fleet.scale_watch import Write, scale_writes
from benchmarks.fleet.shapes import REALISTIC
from benchmarks.fleet.surges import Reactions, surge, tenths
from benchmarks.fleet.usage import CpuReading, peak_mib, resident_mib
from benchmarks.fleet.workloads import PERIOD
from trimtab.tools.sandbox.processes import Process

CONTENDER = "contender"
_POLL_SECONDS = 0.5
_FLEETS: dict[str, Callable[..., FleetCluster]] = {
    "churn": partial(FleetCluster, REALISTIC),
    "prometheus": PrometheusFleet,
    "redis": RedisFleet,
    "sql": SqlFleet,
    "keda": KedaFleet,
}


@dataclass(frozen=True)
class Phase:
    seconds: float
    # Of the contender, the servers, the harness and the whole host.
    cores: dict[str, float]
    requests: dict[str, int]

    @property
    def requests_per_second(self) -> float:
        return sum(self.requests.values()) / self.seconds

    @property
    def cpu_seconds(self) -> float:
        return self.cores[CONTENDER] * self.seconds


@dataclass(frozen=True)
class Result:
    # None if some were still undecided at the timeout.
    all_decided_seconds: float | None
    # Whether the start's work was over when the steady phase began.
    settled: bool
    start: Phase
    steady: Phase
    surges: Phase
    whole_run: Phase
    resident_mib: float
    peak_mib: float
    reactions: Reactions


def progress(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


@contextmanager
def fleet(plan: Plan, *, audited: bool = True) -> Iterator[FleetCluster]:
    progress("starting the control plane")
    with _FLEETS.get(plan.variant, FleetCluster)(replicas=plan.replicas, seed=plan.seed, audited=audited) as cluster:
        if plan.with_statuses:
            cluster.give_statuses()
        progress(f"making {plan.workloads} workloads in {plan.namespaces} namespaces")
        cluster.add(number % plan.namespaces for number in range(plan.workloads))
        cluster.wait_for_loads()
        yield cluster


def churning(cluster: FleetCluster, plan: Plan) -> AbstractContextManager[None]:
    if plan.variant != "churn":
        return nullcontext()
    return in_background(Churn(cluster, plan.pod_lifetime, plan.seed).run)


def take_turn(cluster: FleetCluster, plan: Plan, name: str, run: int = 0) -> Result:
    """Every contender finds the same fleet, with new autoscalers, and in one run the same surges."""
    player = contender(name, cluster)
    cluster.put(player.stamp, cluster.workloads)
    pids = cluster.servers | {"harness": os.getpid()}
    chance = random.Random(plan.seed + run)

    def mark() -> tuple[CpuReading, int]:
        return CpuReading.take(pids), cluster.audit.mark()

    def phase(first: tuple[CpuReading, int], last: tuple[CpuReading, int]) -> Phase:
        requests = Counter(request.kind for request in cluster.audit.between(first[1], last[1], player.user))
        return Phase(last[0].time - first[0].time, last[0].cores_since(first[0]), dict(requests.most_common()))

    with scale_writes(cluster.api, cluster.usual_replicas) as writes, churning(cluster, plan):
        progress(f"{name}: starting")
        began = mark()
        with player.start() as process:
            pids[CONTENDER] = process.pid
            # To answer, Trimtab looks at every Autoscaler.
            pause = max(_POLL_SECONDS, plan.workloads / 20_000)
            all_decided = _wait(
                process, began[0].time + plan.start_timeout, lambda: player.decided() == len(cluster.workloads), pause
            )
            started = mark()
            progress(f"{name}: {player.decided()} decided, settling")
            settled = all_decided and _wait(process, time.monotonic() + plan.start_timeout, player.caught_up, pause)
            # The random part keeps the surges out of step with the contender's start.
            _wait(process, time.monotonic() + plan.settle + chance.uniform(0, PERIOD))

            progress(f"{name}: steady")
            steady_from = mark()
            _wait(process, time.monotonic() + plan.steady)
            steady_until, resident = mark(), resident_mib(process.pid)

            progress(f"{name}: surges")
            surged_at = _run_surges(cluster, plan, process, writes, chance)
            ended, peak = mark(), peak_mib(process.pid)

    if (name, run) != (plan.contenders[-1], plan.runs - 1):
        cluster.forget_leader()
        cluster.delete_all(player.stamp)
        cluster.reset_loads(cluster.workloads)
        scaled = {write.workload for write in writes}
        cluster.reset_replicas([workload for workload in cluster.workloads if workload.name in scaled])
    return Result(
        all_decided_seconds=started[0].time - began[0].time if all_decided else None,
        settled=settled,
        start=phase(began, started),
        steady=phase(steady_from, steady_until),
        surges=phase(steady_until, ended),
        whole_run=phase(began, ended),
        resident_mib=resident,
        peak_mib=peak,
        reactions=Reactions.judge(surged_at, writes, plan.reaction_timeout, plan.replicas),
    )


def _run_surges(
    cluster: FleetCluster, plan: Plan, process: Process, writes: deque[Write], chance: random.Random
) -> dict[str, float]:
    surged_at: dict[str, float] = {}

    def answered() -> bool:
        return surged_at.keys() <= {write.workload for write in writes.copy()}

    first = time.monotonic()
    for index, tenth in enumerate(tenths(cluster.workloads, chance, plan.surge_size)[: plan.surges]):
        if index:
            # A slow contender gets the next surge before it has answered the last, which bounds the run's length.
            _wait(process, max(surged_at.values()) + SCRAPE_INTERVAL, answered)
        if index and not plan.surge_at_renewal:
            # The surges are evenly spaced within the period, so that a lucky phase is balanced by an unlucky one.
            time.sleep((first + index * PERIOD / plan.surges - time.monotonic()) % PERIOD)
        surged_at |= surge(cluster.loads, tenth, plan, chance)
    _wait(process, max(surged_at.values()) + plan.reaction_timeout, answered)
    return surged_at


def _wait(
    process: Process, deadline: float, done: Callable[[], bool] = lambda: False, pause: float = _POLL_SECONDS
) -> bool:
    while not done():
        process.check_running()
        if (remaining := deadline - time.monotonic()) <= 0:
            return False
        time.sleep(min(remaining, pause))
    return True
