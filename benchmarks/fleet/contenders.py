"""The autoscalers that are compared, and how to tell that each has started."""

from collections import Counter
from typing import Protocol

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.stamps import Stamp
from benchmarks.fleet.workloads import PERIOD
from tests.servers.controller import Controller
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER
from trimtab.tools.sandbox.processes import Process

BASELINE = "hpa-tuned"
_HPA_FLAGS = {
    BASELINE: (
        "--kube-api-qps=2000",
        "--kube-api-burst=4000",
        "--concurrent-horizontal-pod-autoscaler-syncs=50",
        f"--horizontal-pod-autoscaler-sync-period={PERIOD}s",
    ),
    "hpa-default": (),
}
NAMES = ("trimtab", *_HPA_FLAGS)


class Contender(Protocol):
    user: str
    stamp: Stamp

    def start(self) -> Process: ...

    def decided(self) -> int:
        """How many autoscalers have had a first decision."""

    def caught_up(self) -> bool:
        """Whether the status writes that follow a start are done."""


def contender(name: str, cluster: FleetCluster) -> Contender:
    return _Trimtab(cluster) if name == "trimtab" else _Hpa(cluster, _HPA_FLAGS[name])


def scrape(controller: Controller, *names: str) -> Counter[str]:
    """These series alone, each summed over its labels. Empty while the controller does not listen."""
    query = [("name[]", name) for name in names]
    try:
        response = urllib3.request("GET", f"{controller.url}/metrics", fields=query, timeout=30, retries=False)
    except urllib3.exceptions.HTTPError:
        return Counter()
    totals: Counter[str] = Counter()
    for family in text_string_to_metric_families(response.data.decode()):
        for sample in family.samples:
            totals[sample.name] += int(sample.value)
    return totals


class _Trimtab:
    user = "trimtab"

    def __init__(self, cluster: FleetCluster) -> None:
        self._cluster, self.stamp = cluster, cluster.stamps.autoscaler

    def start(self) -> Process:
        self._controller = Controller(self._cluster, *self._cluster.controller_flags, wait=False)
        return self._controller

    def decided(self) -> int:
        seen = scrape(self._controller, "trimtab_leader", "trimtab_autoscalers", "trimtab_autoscalers_undecided")
        # Only a leader counts its undecided.
        return seen["trimtab_autoscalers"] - seen["trimtab_autoscalers_undecided"] if seen["trimtab_leader"] else 0

    def caught_up(self) -> bool:
        backlog = scrape(self._controller, "trimtab_status_backlog").get("trimtab_status_backlog")
        return backlog == 0 and self._cluster.has_reported()


class _Hpa:
    user = "controller-manager"

    def __init__(self, cluster: FleetCluster, flags: tuple[str, ...]) -> None:
        self._cluster, self._flags, self.stamp = cluster, flags, cluster.stamps.hpa

    def start(self) -> Process:
        self._cluster.loads.served.clear()
        return self._cluster.start_controller_manager([HPA_CONTROLLER], *self._flags)

    def decided(self) -> int:
        # It asks for each workload's metric separately, just before it decides.
        return len(self._cluster.loads.served)

    def caught_up(self) -> bool:
        # It writes a status as part of each decision.
        return True
