from tests.differential.keda.values import State
from tests.support.builders import create_pod, pod


def state(name, selector="tier=front", **metadata):
    return State(name, "kubernetes-workload", {"podSelector": selector, "value": "1", **metadata})


async def states(place):
    api, namespace = place.cluster()

    def add(name, node, tier="front", **options):
        create_pod(api, pod(namespace, name, labels={"tier": tier}, spec={"nodeName": node}, **options))

    yield state("no pods")
    add("a", "node-1")
    add("b", "node-1", ready=False)
    add("unscheduled", "", phase="Pending", ready=None)
    add("leaving", "node-2", terminating=True)
    add("done", "node-3", phase="Succeeded")
    add("failed", "node-3", phase="Failed")
    add("other", "node-4", tier="back")
    yield state("every phase")
    yield state("by node", groupByNode="true")
    yield state("at the activation threshold", activationValue="4")
    yield state("a set of values", "tier in (front, back),!canary")
    yield state("another value", "tier,tier!=front")
