"""The PodCount metric, and KEDA's kubernetes-workload trigger."""

import math

import pytest

from tests.simulation.objects import scaled_job, scaled_object
from tests.simulation.world import World
from tests.support.builders import autoscaler, condition, create_pod, deployment, no_windows, pod, replicas
from tests.support.waiting import eventually
from tests.tools.convert import converting
from tests.tools.convert.converting import Converted, target, trigger

FRONT = {"matchLabels": {"tier": "front"}}


def pod_count(**fields):
    return {"type": "PodCount", "podCount": {"selector": FRONT, **target("1"), **fields}}


def workload_trigger(fields=(), **metadata):
    return trigger("kubernetes-workload", fields, **{"podSelector": "tier=front", "value": "1"} | metadata)


def front(namespace, name, node=None, **options):
    return pod(namespace, name, "front", labels={"tier": "front"}, spec={"nodeName": node} if node else {}, **options)


@pytest.fixture
def world():
    with World() as world:
        yield world
        assert world.errors == []


def test_a_workload_follows_its_own_namespaces_unfinished_pods_or_their_nodes(cluster, api, namespace, controller):
    by_pods, by_nodes = (api.create(deployment(namespace, name, 0)) for name in ("by-pods", "by-nodes"))
    api.create(autoscaler(by_pods, pod_count(), minReplicas=0, behavior=no_windows()))
    api.create(autoscaler(by_nodes, pod_count(count="Nodes"), minReplicas=0, behavior=no_windows()))
    create_pod(api, front(cluster.create_namespace(f"{namespace}-other"), "foreign", "node-3"))
    create_pod(api, pod(namespace, "other-labels", "back", spec={"nodeName": "node-3"}))
    counted = [front(namespace, name, node) for name, node in (("a", "node-1"), ("b", "node-1"), ("c", "node-2"))]
    counted.append(front(namespace, "unscheduled", phase="Pending", ready=None))
    made = [create_pod(api, each) for each in counted]
    eventually(lambda: (replicas(api, by_pods), replicas(api, by_nodes)), (4, 2))

    for each, phase in zip(made, ["Succeeded", "Failed"] * 2, strict=True):
        api.patch(each, {"status": {"phase": phase}}, "status")
    eventually(lambda: (replicas(api, by_pods), replicas(api, by_nodes)), (0, 0))


def test_a_scaled_object_wakes_holds_while_pods_cannot_be_watched_and_sleeps_again(world):
    web = world.api.create(deployment("shop", "web", 0))
    given = world.api.create(scaled_object("shop", "web", workload_trigger(), minReplicaCount=0, cooldownPeriod=30))
    world.start_controller()
    world.run(30)
    assert replicas(world.api, web) == 0
    made = [world.api.create(front("shop", name)) for name in "abc"]
    world.run_until(lambda: replicas(world.api, web) == 3, within=30)

    world.network.add_fault(500, math.inf, lambda request: request.path.endswith("/pods"))
    world.run(700)
    for each in made:
        world.api.delete(each)
    world.run(700)
    assert replicas(world.api, web) == 3
    assert "cannot watch pods" in condition(world.api, given, "Ready")["message"]

    world.network.faults.clear()
    world.run_until(lambda: replicas(world.api, web) == 0, within=400, step=5)


def test_a_scaled_job_starts_a_job_for_each_pod(world):
    world.api.create(scaled_job("shop", "work", workload_trigger()))
    for name in "abc":
        world.api.create(front("shop", name))
    world.start_controller()
    world.run_until(lambda: len(world.api.list("/apis/batch/v1/jobs")) == 3)


def test_the_trigger_needs_no_source_and_keeps_every_term_of_its_selector():
    given = workload_trigger(
        {"useCachedMetrics": True},
        podSelector="tier=front,tier==web,zone in (b, a),track!=canary,team,!paused",
        value="0.5",
        activationValue="2",
        groupByNode="true",
    )
    result = Converted(converting.scaled_object(given))
    expressions = [
        {"key": "paused", "operator": "DoesNotExist"},
        {"key": "team", "operator": "Exists"},
        {"key": "tier", "operator": "In", "values": ["web"]},
        {"key": "track", "operator": "NotIn", "values": ["canary"]},
        {"key": "zone", "operator": "In", "values": ["a", "b"]},
    ]
    selector = FRONT | {"matchExpressions": expressions}
    assert result.metric == {"selector": selector, "count": "Nodes", **target("0.5", "2")}
    assert result.all("MetricSource") == []


@pytest.mark.parametrize(("selector", "cause"), [("", "is required"), ("a=(", "expected a term"), ("a>1", "compare")])
def test_a_selector_that_cannot_be_converted_is_named(selector, cause):
    refusal = Converted(converting.scaled_object(workload_trigger(podSelector=selector))).refusal
    assert "podSelector" in refusal
    assert cause in refusal
