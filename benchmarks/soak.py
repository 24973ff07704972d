"""`python -m benchmarks.soak`: Trimtab's memory while all that it watches is created and deleted."""

import itertools
import random
import signal
import statistics
import time
from collections import Counter, deque
from collections.abc import Sequence

import click

from benchmarks.fleet.churn import Churn
from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.contenders import scrape
from benchmarks.fleet.scale_watch import Write, scale_writes
from benchmarks.fleet.shapes import REALISTIC
from benchmarks.fleet.usage import hardware, peak_mib, resident_mib
from benchmarks.fleet.workloads import REPLICAS, Workload
from tests.servers.controller import Controller
from trimtab.tools.sandbox.processes import SandboxError

_WORKLOADS_PER_NAMESPACE = 10
_POD_LIFETIME = 300
_ROWS = 30
# Short enough for workloads to scale down within their lives.
_SPEC = {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 20}}}


class Turnover:
    """In each step the oldest workload makes way for one with a new name, a load moves, and pods follow replicas."""

    def __init__(self, cluster: FleetCluster, workloads: int, seed: int) -> None:
        self._cluster = cluster
        self._random = random.Random(seed)
        self._namespaces = (number // _WORKLOADS_PER_NAMESPACE for number in itertools.count())
        self._churn = Churn(cluster, _POD_LIFETIME, seed)
        self._counts: Counter[str] = Counter()
        self._add(workloads)

    def counts(self) -> Counter[str]:
        replaced = self._churn.replaced
        return self._counts + Counter({"pods created": replaced, "pods deleted": replaced})

    def step(self, writes: deque[Write]) -> None:
        cluster = self._cluster
        self._churn.finish()
        by_name = {workload.name: workload for workload in cluster.workloads}
        while writes:
            write = writes.popleft()
            self._counts["scale-ups" if write.after > write.before else "scale-downs"] += 1
            if write.workload in by_name:
                self._resize(by_name[write.workload], write.after)

        oldest = cluster.workloads[0]
        cluster.remove(oldest)
        [newest] = self._add(1)
        self._counts.update(
            {
                "Autoscalers and Deployments replaced": 1,
                "namespaces deleted": int(cluster.workloads[0].namespace != oldest.namespace),
                "namespaces created": int(cluster.workloads[-2].namespace != newest.namespace),
                "pods created": REPLICAS,
                "pods deleted": len(oldest.pods),
                "loads moved": 1,
            }
        )
        cluster.samples.set_load(self._random.choice(cluster.workloads), self._random.uniform(0.3, 2), time.monotonic())
        self._churn.begin()

    def _add(self, count: int) -> list[Workload]:
        added = self._cluster.add(itertools.islice(self._namespaces, count))
        self._cluster.put(self._cluster.stamps.autoscaler, added)
        return added

    def _resize(self, workload: Workload, replicas: int) -> None:
        cluster, stamp = self._cluster, self._cluster.stamps.running_pod
        kept, surplus = workload.pods[:replicas], workload.pods[replicas:]
        new = cluster.new_pods(replicas - len(kept))
        cluster.store.apply(
            [stamp.put(workload, pod) for pod in new] + [stamp.delete(workload, pod) for pod in surplus]
        )
        cluster.samples.set_pods(workload, kept + new)
        self._counts.update({"pods created": len(new), "pods deleted": len(surplus)})


def slope(readings: Sequence[tuple[float, float]], warm_up: float) -> float:
    """MiB per hour, by least squares over the (minute, MiB) readings after the warm-up."""
    minutes, mib = zip(*(reading for reading in readings if reading[0] >= warm_up), strict=True)
    return 60 * statistics.linear_regression(minutes, mib).slope


@click.command(context_settings={"show_default": True})
@click.option("--minutes", default=30.0, type=click.FloatRange(0.1, 10_000), help="The first third is the warm-up.")
@click.option("--workloads", default=100, type=click.IntRange(10, 10_000), help="One is replaced each second.")
@click.option("--seed", default=1)
def main(minutes: float, workloads: int, seed: int) -> None:
    """Follow Trimtab's memory while Autoscalers, Deployments, pods and namespaces come and go."""
    try:
        with FleetCluster(REALISTIC, seed=seed, audited=False, autoscaler_spec=_SPEC) as cluster:
            _soak(cluster, Turnover(cluster, workloads, seed), minutes)
    except SandboxError as error:
        raise click.ClickException(str(error)) from None


def _soak(cluster: FleetCluster, turnover: Turnover, minutes: float) -> None:
    click.echo(f"{len(cluster.workloads)} workloads for {minutes:g} minutes. {hardware()}.\n")
    click.echo("| Minute | Resident MiB | Autoscalers |\n| --: | --: | --: |")
    readings: list[tuple[float, float]] = []
    warm_up, next_row = minutes / 3, 0.0
    with scale_writes(cluster.api) as writes, Controller(cluster) as controller:
        began = time.monotonic()
        # A slope takes two readings after the warm-up, however slow the steps are.
        while len(readings) < 2 or readings[-2][0] < warm_up or readings[-1][0] < minutes:
            turnover.step(writes)
            time.sleep((began - time.monotonic()) % 1)
            controller.check_running()
            minute, mib = (time.monotonic() - began) / 60, resident_mib(controller.pid)
            readings.append((minute, mib))
            if minute >= next_row:
                next_row += minutes / _ROWS
                tracked = scrape(controller, "trimtab_autoscalers")["trimtab_autoscalers"]
                click.echo(f"| {minute:.1f} | {mib:.1f} | {tracked} |")
        totals = scrape(controller, "trimtab_decisions_total", "trimtab_errors_total")
        peak = peak_mib(controller.pid)

    click.echo(f"\nSlope after minute {warm_up:.1f}: {slope(readings, warm_up):+.2f} MiB/hour. Peak: {peak:.1f} MiB.\n")
    counts = {
        **dict(sorted(turnover.counts().items())),
        "decisions": totals["trimtab_decisions_total"],
        "errors that Trimtab counted": totals["trimtab_errors_total"],
    }
    for what, count in counts.items():
        click.echo(f"- {what}: {count:,}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that etcd's data is deleted
    main()
