"""How long scaling stops when the leader goes: Trimtab beside kube-controller-manager, both with default settings."""

import random
import signal
import time
from collections.abc import Callable

import click

from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.support.builders import as_hpa, autoscaler, workload
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER
from trimtab.tools.sandbox.processes import Process, wait_for

SIGNALS = (signal.SIGTERM, signal.SIGKILL)
METRIC = {"metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "1"}}


def start_hpa(cluster: Cluster) -> Process:
    flags = [f"--kubeconfig={cluster.kubeconfig}", f"--controllers={HPA_CONTROLLER}", "--secure-port=0"]
    manager = cluster.spawn("kube-controller-manager", [cluster.programs["kube-controller-manager"], *flags])
    manager.wait_until(lambda: "acquire leader lease" in manager.log)
    return manager


def longest_gaps(cluster: Cluster, name: str, start: Callable[[Cluster], Process], rounds: int) -> list[float]:
    """For each signal, the longest time from sending it to the successor's first Scale write."""
    namespace = cluster.create_namespace(name)
    target = cluster.api.create(workload("Deployment", namespace))
    manifest = autoscaler(target, {"type": "External", "external": METRIC}, maxReplicas=1000)
    manifest["spec"]["behavior"] = {"scaleUp": {"tolerance": "0"}}
    created = cluster.api.create(as_hpa(manifest) if name == "hpa" else manifest)

    def add_a_replica() -> None:
        wanted = cluster.api.get(target)["spec"]["replicas"] + 1
        cluster.metrics.set_external(namespace, "queue", wanted)
        wait_for("a Scale write", lambda: cluster.api.get(target)["spec"]["replicas"] == wanted, timeout=120)

    leader, gaps = start(cluster), dict.fromkeys(SIGNALS, 0.0)
    add_a_replica()
    for number in SIGNALS * rounds:
        standby = start(cluster)
        # Long enough to be warm, and at any point of the leader's renewals.
        time.sleep(random.uniform(6, 8))
        sent = time.monotonic()
        leader.send_signal(number)
        leader.wait()
        add_a_replica()
        gaps[number], leader = max(gaps[number], time.monotonic() - sent), standby
    leader.stop()
    cluster.api.delete(created)
    return list(gaps.values())


@click.command(help=__doc__)
@click.option("--rounds", default=3, type=click.IntRange(1, 100), show_default=True)
def main(rounds: int) -> None:
    with Cluster() as cluster:
        ours = longest_gaps(cluster, "trimtab", Controller, rounds)
        theirs = longest_gaps(cluster, "hpa", start_hpa, rounds)
    click.echo(f"| Longest of {rounds}, s | Trimtab | HPA | Ratio |\n| --- | --: | --: | --: |")
    for number, our_gap, their_gap in zip(SIGNALS, ours, theirs, strict=True):
        click.echo(f"| {number.name} | {our_gap:.1f} | {their_gap:.1f} | {our_gap / their_gap:.2f} |")


if __name__ == "__main__":
    main()
