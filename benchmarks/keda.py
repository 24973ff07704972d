"""`python -m benchmarks.keda`: how soon a fleet of ScaledObjects is Ready, beside how soon it can be created at all."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click

from benchmarks.fleet.usage import hardware
from scripts.render_deploy import CHART
from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.servers.prometheus import Exporter, PrometheusServer
from tests.support.builders import workload
from trimtab.tools.sandbox.processes import wait_for

_NAMESPACES = 20
_PATH = "/apis/keda.sh/v1alpha1/scaledobjects"
_HOME = "trimtab-system"


def _scaled_object(namespace: str, number: int, prometheus_url: str) -> dict[str, Any]:
    metadata = {"serverAddress": prometheus_url, "query": f"vector(10 - {number} / 1e6)", "threshold": "10"}
    spec = {"scaleTargetRef": {"name": f"web-{number}"}, "triggers": [{"type": "prometheus", "metadata": metadata}]}
    metadata = {"namespace": namespace, "name": f"web-{number}"}
    return {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": metadata, "spec": spec}


def _seconds_until_ready(cluster: Cluster, count: int, began: float) -> float:
    ready = set()
    watch = cluster.api.send("GET", _PATH, query={"watch": "true", "timeoutSeconds": "300"}, stream=True)
    for line in watch:
        body = json.loads(line)["object"]
        conditions = body.get("status", {}).get("conditions", ())
        if any((each["type"], each["status"]) == ("Ready", "True") for each in conditions):
            ready.add(body["metadata"]["uid"])
        if len(ready) == count:
            watch.close()
            return time.monotonic() - began
    raise click.ClickException(f"only {len(ready)} were Ready after 5 minutes")


@click.command()
@click.option("--objects", default=1000, type=click.IntRange(1, 10_000), show_default=True)
def main(objects: int) -> None:
    """Each has a Deployment and a query of its own on one real Prometheus. Trimtab runs as the chart's account."""
    with Cluster(crds=False) as cluster, ThreadPoolExecutor(8) as pool:
        values = ("--set=keda.crds=true", "--set=keda.namespaces={*}")
        cluster.run("helm", "install", "trimtab", CHART, "-n", _HOME, "--create-namespace", *values)
        namespaces = [cluster.create_namespace(f"team-{number}") for number in range(_NAMESPACES)]
        places = [(namespaces[number % _NAMESPACES], number) for number in range(objects)]
        list(pool.map(cluster.api.create, (workload("Deployment", where, f"web-{n}") for where, n in places)))
        kubeconfig = cluster.write_kubeconfig(cluster.service_account_token(_HOME, "trimtab"), _HOME)
        flags = ("--keda-namespaces=*", f"--keda-operator-namespace={_HOME}")
        folder = cluster.new_file("prometheus")
        folder.mkdir()
        with (
            Exporter() as exporter,
            PrometheusServer(folder, exporter) as prometheus,
            Controller(cluster, *flags, kubeconfig=kubeconfig),
        ):
            # The first use of a CRD starts its storage, and the controller looks again for one that was not ready.
            wait_for("the API server to serve the new CRD", lambda: cluster.api.answers(_PATH))
            time.sleep(5)
            began = time.monotonic()
            ready = pool.submit(_seconds_until_ready, cluster, objects, began)
            list(pool.map(cluster.api.create, (_scaled_object(*place, prometheus.url) for place in places)))
            created, all_ready = time.monotonic() - began, ready.result()

    click.echo(f"{hardware()}\n\n| ScaledObjects | All created, s | All Ready, s | Ratio |\n|--:|--:|--:|--:|")
    click.echo(f"| {objects} | {created:.1f} | {all_ready:.1f} | {all_ready / created:.1f} |")


if __name__ == "__main__":
    main()
