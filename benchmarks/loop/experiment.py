"""Runs every case at once, with one cluster for each sample window, since a cluster has one metrics-server."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.fleet.experiment import progress
from benchmarks.fleet.scale_watch import scale_writes
from benchmarks.loop.cluster import LoopCluster
from benchmarks.loop.twin import FORECAST, HPA, TRIMTAB, Twin
from benchmarks.simulated_loop.cases import Case, Outcome, score
from benchmarks.simulated_loop.contest import HPA_PHASES
from benchmarks.simulated_loop.hpa import PERIOD
from tests.servers.metrics import Request

_STEP_SECONDS = 0.1
# An HPA's cycles slip later by about twice this over a run.
_HPA_SLIP = 0.5
# HPAs are created from this second on, over one period. Each has its first cycle a period later.
_FIRST_HPA_AT = 3
_SECONDS_UNTIL_ALL_WORK = _FIRST_HPA_AT + 2 * PERIOD


@dataclass(frozen=True)
class TwinRun:
    case: Case
    contender: str
    outcome: Outcome
    # Seconds from the start, and the count that was set.
    counts: list[tuple[float, int]]

    @property
    def scaled_up(self) -> bool:
        return any(count > self.case.initial for _, count in self.counts)

    @property
    def reactions(self) -> list[float]:
        """From each of metrics-server's renewals that was followed by a scale-up, to the first such write."""
        if self.case.metric != "cpu":
            return []
        delays: dict[float, float] = {}
        for (_, before), (second, after) in pairwise(self.counts):
            if after > before:
                delays.setdefault(*divmod(second - self.case.workload.sampling.phase, self.case.window))
        return list(delays.values())


@dataclass(frozen=True)
class ClusterRun:
    kubernetes: str
    window: int
    twins: list[TwinRun]
    # To metrics.k8s.io once all autoscalers were at work, for each that reads it. Trimtab's two kinds share theirs.
    hpa_requests_per_minute: float
    trimtab_requests_per_minute: float
    # Whether the machine kept up: the seconds between each HPA's fetches, and how late pods were marked ready.
    hpa_periods: list[float]
    readiness_delays: list[float]


def run(cases: Sequence[Case]) -> list[ClusterRun]:
    by_window = {window: [c for c in cases if c.window == window] for window in sorted({c.window for c in cases})}
    clusters, stop = [LoopCluster(list(_twins(each))) for each in by_window.values()], threading.Event()
    with ExitStack() as stack:
        progress(f"starting {len(clusters)} control planes")
        for cluster in clusters:
            stack.enter_context(cluster)
        pool = stack.enter_context(ThreadPoolExecutor(len(clusters)))
        stack.callback(stop.set)
        list(pool.map(LoopCluster.prepare, clusters))
        progress(f"running {len(cases)} cases for {max(case.seconds for case in cases):g} s")
        runs = [pool.submit(_play, cluster, stop) for cluster in clusters]
        for finished in wait(runs, return_when=FIRST_EXCEPTION).done:
            finished.result()
        return [each.result() for each in runs]


def _twins(cases: Sequence[Case]) -> Iterator[Twin]:
    for index, case in enumerate(cases):
        yield Twin(f"case-{index}-trimtab", case, TRIMTAB)
        yield Twin(f"case-{index}-forecast", case, FORECAST)
        yield from (Twin(f"case-{index}-hpa-{phase}", case, HPA) for phase in range(HPA_PHASES))


def _created_after(twin: Twin) -> float:
    """An HPA's cycles keep the phase of its creation. A case's HPAs get theirs evenly between two new samples."""
    if twin.contender != HPA:
        return 0
    share = (int(twin.name.rpartition("-")[2]) + 0.5) / HPA_PHASES
    return (twin.case.workload.sampling.phase + share * PERIOD - _HPA_SLIP - _FIRST_HPA_AT) % PERIOD + _FIRST_HPA_AT


def _play(cluster: LoopCluster, stop: threading.Event) -> ClusterRun:
    twins = list(cluster.twins.values())
    start, monotonic_start = time.time(), time.monotonic()
    end, waiting = start + max(twin.case.seconds for twin in twins), deque(sorted(twins, key=_created_after))
    cluster.begin(start)
    with scale_writes(cluster.api, {twin.name: twin.case.initial for twin in twins}) as writes:
        while time.time() < end:
            if stop.wait(_STEP_SECONDS):
                raise InterruptedError
            while waiting and start + _created_after(waiting[0]) <= time.time():
                cluster.api.create(waiting.popleft().autoscaler)
            cluster.step()

    def twin_run(twin: Twin) -> TwinRun:
        counts = [(round(each.time - monotonic_start, 2), each.after) for each in writes if each.workload == twin.name]
        with cluster.lock:
            return TwinRun(twin.case, twin.contender, score(twin.case, twin.world), [(0, twin.case.initial), *counts])

    requests, warm = cluster.metrics.requests(), start + _SECONDS_UNTIL_ALL_WORK
    hpas, others = ([twin for twin in twins if (twin.contender == HPA) == is_hpa] for is_hpa in (True, False))

    def per_minute(user: str, readers: list[Twin]) -> float:
        count = sum(each.user == user and each.api == "resource" and warm <= each.time < end for each in requests)
        return 60 * count / (end - warm) / max(sum(twin.api == "resource" for twin in readers), 1)

    return ClusterRun(
        cluster.api.get("/version")["gitVersion"],
        twins[0].case.window,
        [twin_run(twin) for twin in twins],
        per_minute("controller-manager", hpas),
        per_minute("trimtab", others),
        [period for twin in hpas for period in _periods(requests, twin.name)],
        cluster.readiness_delays(),
    )


def _periods(requests: Sequence[Request], namespace: str) -> list[float]:
    times = [each.time for each in requests if each.namespace == namespace and each.user == "controller-manager"]
    return [later - earlier for earlier, later in pairwise(times)]
