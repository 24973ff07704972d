"""`python -m benchmarks.jobs`: how soon a burst of work has its Jobs, beside kubectl creating the same Jobs."""

import json
import time
from collections.abc import Callable
from typing import Any

import click

from benchmarks.fleet.usage import hardware
from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from trimtab.api import API_VERSION

_POD = {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": "registry.example.com/work"}]}}


def _job_scaler(most: int) -> dict[str, Any]:
    metric = {"metric": {"name": "items"}, "target": {"type": "AverageValue", "averageValue": "1"}}
    spec = {
        "maxReplicas": most,
        "workInHand": "Included",
        "metrics": [{"type": "External", "external": metric}],
        "jobTemplate": {"spec": {"template": _POD}},
    }
    metadata = {"namespace": "trimtab", "name": "work"}
    return {"apiVersion": API_VERSION, "kind": "JobScaler", "metadata": metadata, "spec": spec}


def _seconds_until(done: Callable[[], bool], began: float) -> float:
    while not done():
        if time.monotonic() > began + 120:
            raise click.ClickException("gave up after 2 minutes")
        time.sleep(0.25)
    return time.monotonic() - began


@click.command()
@click.option("--jobs", default=500, type=click.IntRange(1, 10_000), show_default=True)
def main(jobs: int) -> None:
    """The real Job controller runs, and the work arrives just after a decision, which is the worst moment."""
    with Cluster() as cluster:
        api, results = cluster.api, {}
        cluster.start_controller_manager(["job"], "--kube-api-qps=2000", "--kube-api-burst=4000")

        def finish(name: str, began: float) -> None:
            def all_exist(api_version: str, kind: str) -> bool:
                page = api.get(api.path(api_version, kind, name), limit=1)
                return bool(len(page["items"]) + page["metadata"].get("remainingItemCount", 0) >= jobs)

            created = _seconds_until(lambda: all_exist("batch/v1", "Job"), began)
            results[name] = created, _seconds_until(lambda: all_exist("v1", "Pod"), began)

        cluster.create_namespace("trimtab")
        cluster.metrics.set_external("trimtab", "items", 0)
        scaler = api.create(_job_scaler(jobs))
        with Controller(cluster, "--job-namespaces=trimtab"):
            _seconds_until(lambda: "decision" in api.get(scaler)["status"], time.monotonic())
            # Decisions fall on multiples of the period.
            time.sleep(5.2 - time.monotonic() % 5)
            cluster.metrics.set_external("trimtab", "items", jobs)
            finish("trimtab", time.monotonic())

        cluster.create_namespace("kubectl")
        job = {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": _POD}}
        listed = [job | {"metadata": {"name": f"work-{number}"}} for number in range(jobs)]
        began = time.monotonic()
        body = json.dumps({"apiVersion": "v1", "kind": "List", "items": listed})
        cluster.kubectl("create", "-n", "kubectl", "-f", "-", stdin=body)
        finish("kubectl", began)

    click.echo(f"{hardware()}\n\n| {jobs} Jobs | All created, s | All have pods, s |\n|---|--:|--:|")
    for name, (created, with_pods) in results.items():
        click.echo(f"| {name} | {created:.1f} | {with_pods:.1f} |")
    ratios = (f"{ours / theirs:.2f}" for ours, theirs in zip(results["trimtab"], results["kubectl"], strict=True))
    click.echo(f"| Ratio | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
