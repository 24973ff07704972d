"""What a steady cycle of the real controller asks of the API server, from the audit log."""

from collections import Counter
from types import SimpleNamespace

import pytest

from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.contenders import scrape
from tests.servers.controller import Controller
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("request-counts")

CYCLES = 6
POD_METRICS = "list pods.metrics.k8s.io"


@pytest.fixture(scope="module")
def steady():
    """Two ordinary namespaces, 30 with one workload each, and one of 500 pods with a single Autoscaler."""
    with FleetCluster(jitter=False) as cluster:
        ordinary = cluster.add([0, 1] * 25)
        small = cluster.add(range(100, 130))
        lone, *unscaled = cluster.add([2] * 100)
        scaled = [*ordinary, *small, lone]
        cluster.put(cluster.stamps.autoscaler, scaled)
        # So that no refresh from the start-up is still waiting for its turn.
        controller = Controller(cluster, "--sync-period=1", "--status-refresh-rate=1000")

        def ready():
            statuses = [each["status"] for each in cluster.api.list("/apis/trimtab.dev/v1alpha1/autoscalers")]
            return sum("current" in status["currentMetrics"][0]["resource"] for status in statuses)

        def ticks():
            return scrape(controller, "trimtab_decisions_total")["trimtab_decisions_total"] / len(scaled)

        def await_cycles(count):
            goal = ticks() + count
            eventually(ticks, lambda seen: seen >= goal, timeout=180)

        def status_writes_in_two_cycles():
            mark = cluster.audit.mark()
            await_cycles(2)
            requests = cluster.audit.between(mark, cluster.audit.mark(), "trimtab")
            return sum(request.kind == "update autoscalers/status" for request in requests)

        eventually(ready, len(scaled), timeout=180)
        # A first status that was under way during a decision is followed by a refresh.
        eventually(status_writes_in_two_cycles, 0)
        cluster.samples.served.clear()
        first_tick, first_mark = ticks(), cluster.audit.mark()
        await_cycles(CYCLES)
        last_mark, last_tick = cluster.audit.mark(), ticks()
        controller.kill()
        requests = cluster.audit.between(first_mark, last_mark, "trimtab")
    return SimpleNamespace(
        kinds=Counter(request.kind for request in requests),
        fetches=Counter(request.namespace for request in requests if request.kind == POD_METRICS),
        # Either end of the count can fall inside a cycle.
        most_cycles=last_tick - first_tick + 2,
        served=cluster.samples.served,
        ordinary=ordinary,
        small=small,
        lone=lone,
        unscaled=unscaled,
    )


def test_a_namespace_takes_one_metrics_request_a_cycle(steady):
    for namespace in {workload.namespace for workload in steady.ordinary}:
        assert 0 < steady.fetches[namespace] <= steady.most_cycles
    assert {workload.name for workload in steady.ordinary} <= steady.served


def test_no_scale_is_read_and_no_status_written_while_nothing_changes(steady):
    renewals = {kind for kind in steady.kinds if kind.endswith(" leases") or kind.startswith("watch ")}
    assert steady.kinds.keys() - renewals == {POD_METRICS}


def test_many_small_namespaces_share_one_request(steady):
    assert 0 < steady.fetches[None] <= steady.most_cycles
    assert not steady.fetches.keys() & {workload.namespace for workload in steady.small}
    assert {workload.name for workload in steady.small} <= steady.served


def test_a_huge_namespace_is_not_fetched_for_one_autoscaler(steady):
    assert steady.lone.name in steady.served
    assert not steady.served & {workload.name for workload in steady.unscaled}
