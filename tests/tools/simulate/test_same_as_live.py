"""Given the same readings, the controller on a real control plane makes the replay's changes, for the same reasons."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from tests.support.builders import autoscaler, cpu_metric, deployment, external_metric
from tests.support.waiting import consistently, eventually
from tests.tools.simulate.cases import START
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.decide.narrate import summary
from trimtab.tools.simulate.replay import replay
from trimtab.tools.simulate.trace import Trace
from trimtab.tools.simulate.workload import Workload

POLICY_SECONDS = 2
# The replay's time for each load. The live test moves on as soon as the count has settled.
PLATEAU = 60


def rules(pods, window=0):
    policy = {"type": "Pods", "value": pods, "periodSeconds": POLICY_SECONDS}
    return {"stabilizationWindowSeconds": window, "policies": [policy]}


class Case(NamedTuple):
    name: str
    metric: dict
    spec: dict
    loads: list
    # Written out, so that the two cannot agree on doing nothing.
    counts: list


CASES = [
    Case(
        "policies",
        external_metric("policies"),
        {"behavior": {"scaleUp": rules(3), "scaleDown": rules(4, window=3)}},
        [20, 21, 500, 10],
        [5, 8, 10, 6, 2, 1],
    ),
    Case(
        "zero",
        external_metric("zero", activationThreshold="3"),
        {"minReplicas": 0, "behavior": {"scaleUp": rules(9), "scaleDown": rules(9, window=3)}},
        [20, 3, 4, 45],
        [0, 1, 5],
    ),
    Case(
        "cpu",
        cpu_metric(50),
        {"behavior": {"scaleUp": rules(9), "scaleDown": rules(9, window=3)}},
        [0.1, 0.25, 0.26, 0.05],
        [5, 1],
    ),
]


def test_the_replay_and_the_controller_agree(api, namespace, metrics, workloads, controller):
    def compare(case):
        target = deployment(namespace, case.name, replicas=2, cpu="100m")
        manifest = autoscaler(target, case.metric, syncPeriodSeconds=1, **case.spec)
        trace = Trace.of([START + PLATEAU * index for index in range(len(case.loads))], case.loads)
        done = replay(AutoscalerSpec.model_validate(manifest["spec"]), trace, Workload(1000, startup=1, request=0.1))
        replayed = [decision for decision in done.decisions if decision.change]
        assert [decision.desired for decision in replayed] == case.counts

        def live():
            return api.get(manifest).get("status", {}).get("recentChanges", [])

        def live_changes():
            return [(change["fromReplicas"], change["toReplicas"], change["message"]) for change in live()]

        def ready():
            return api.get(target).get("status", {}).get("readyReplicas", 0)

        api.create(target)
        eventually(ready, 2)
        for plateau_end, load in zip(trace.times + PLATEAU, case.loads, strict=True):
            if case.metric["type"] == "Resource":
                metrics.set_cpu_load(namespace, case.name, load)
            else:
                metrics.set_external(namespace, case.name, load)
            api.apply(manifest)
            so_far = [(each.current, each.desired, summary(each)) for each in replayed if each.time < plateau_end]
            eventually(live_changes, so_far, interval=0.3)
            eventually(ready, so_far[-1][1] if so_far else 2)
            # Long enough for the policies to forget the last change, as they have in the replay.
            consistently(live_changes, so_far, seconds=POLICY_SECONDS + 1, interval=0.3)

        # A busy machine may make the controller later than the replay, but nothing may make it sooner.
        times = [datetime.fromisoformat(change["time"]).timestamp() for change in live()]
        for (earlier, later), (first, second) in zip(pairwise(times), pairwise(replayed), strict=True):
            if first.time // PLATEAU == second.time // PLATEAU:
                assert later - earlier >= second.time - first.time - 0.01

    with ThreadPoolExecutor(len(CASES)) as pool:
        list(pool.map(compare, CASES))
