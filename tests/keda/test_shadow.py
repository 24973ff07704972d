"""Shadow beside a KEDA that does what the real one was recorded doing."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.differential.keda import recording
from tests.differential.keda.replay import _Replay
from tests.differential.keda.situations import SITUATIONS
from tests.differential.keda.world import NAME, Scale
from tests.keda.playing import HELD, scaler_of, with_metadata
from tests.simulation.objects import scaled_job, scaled_object, trigger
from tests.simulation.workloads import Habits
from tests.support.builders import as_hpa, autoscaler, deployment, external_metric
from trimtab.keda.overview import keda_lines, pair_up, shadow_lines
from trimtab.tools.views.assessment import Assessment

RECORDED = recording.load()


def through_behavior(window):
    """The steps to and from 0 obey `behavior`, and the cooldown is a scale-down window."""
    return {"idle": None, "behavior": {"scaleDown": {"stabilizationWindowSeconds": window}}}


BY_ITEM = {"strategy": None, "workInHand": "Included", "syncPeriodSeconds": 10}
# For each situation, settings under which Trimtab's counts are not KEDA's.
OTHER_RULES = {
    "up-window-bursts": through_behavior(30),
    "cooldown-1800": through_behavior(1800),
    "cooldown-30": through_behavior(300),
    "cron": through_behavior(300),
    "down-disabled": through_behavior(45),
    "cpu-idles-beside-queue": through_behavior(45),
    "cron-starts-on-other-days": {
        "metrics": [{"cron": {"windows": [{"start": "0 0 1 1 *", "end": "1 0 1 1 *", "value": 3}]}}]
    },
    "job-sum": BY_ITEM,
    "job-min-is-spare": BY_ITEM | {"minReplicas": 2},
    "job-drains": BY_ITEM | {"workInHand": "Excluded", "pickUpSeconds": 0, "metricDelaySeconds": 0},
    "job-second-wave": BY_ITEM,
    "job-never-ready": BY_ITEM | {"workInHand": "Excluded"},
    "job-custom-level": BY_ITEM,
    "job-cron": BY_ITEM | {"metricDelaySeconds": 0},
}

AGREEING = [*OTHER_RULES, "cpu", "polling-60", "job-eager-waiting"]


class BesideKeda(_Replay):
    """Gives the status of each situation's scaler."""

    def __init__(self, situations):
        super().__init__([replace(each, metadata=each.metadata | HELD) for each in situations])
        self._counts = {run: RECORDED[run.situation.name]["counts"][1:] for run in self._runs.values()}

    def _step(self, run):
        api, situation = self._world.api, run.situation
        is_job = situation.kind == "ScaledJob"
        if not (is_job or self._now()):
            api.create(
                as_hpa(autoscaler(deployment(run.namespace, NAME) | {"kind": situation.target_kind}, external_metric()))
            )
        while self._counts[run] and self._counts[run][0][0] <= self._now():
            _, count = self._counts[run].pop(0)
            for number in range(len(run.jobs), count) if is_job else ():
                metadata = {
                    "namespace": run.namespace,
                    "name": f"job{number}",
                    "labels": {"scaledjob.keda.sh/name": NAME},
                }
                api.create({"kind": "Job", "metadata": metadata, "spec": {}})
            if not is_job:
                run._events[self._now()] = Scale(count)
                self._send(run.step(self._now()))
        if self._now() < situation.seconds:
            self._send(run.step(self._now()))
        elif situation.name not in self._results:
            scaler = self._world.server.objects["JobScaler" if is_job else "Autoscaler"][run.namespace, NAME]
            self._results[situation.name] = Assessment(scaler, datetime.now(UTC))


def under(name, patch):
    return replace(SITUATIONS[name], metadata={"annotations": {"trimtab.dev/spec": json.dumps(patch)}})


@pytest.fixture(scope="module")
def under_other_rules():
    return BesideKeda([under(*each) for each in OTHER_RULES.items()]).run()


@pytest.fixture(scope="module")
def as_served():
    return BesideKeda([SITUATIONS[name] for name in AGREEING]).run()


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHER_RULES)
def test_shadow_flags_rules_that_give_other_counts_than_kedas(under_other_rules, name):
    scaler = under_other_rules[name]
    assert not scaler.not_served
    assert scaler.shadow["disagreements"] and scaler.agreement != "100%"


@pytest.mark.slow
@pytest.mark.parametrize("name", AGREEING)
def test_shadow_agrees_where_the_counts_are_kedas(as_served, name):
    scaler = as_served[name]
    assert (scaler.shadow["disagreements"], scaler.agreement) == ([], "100%")
    assert scaler.shadow["hpaChanges"] > 0


def overview(world, *objects):
    scalers = [Assessment(scaler_of(world, each), datetime.now(UTC)) for each in objects]
    pairs = pair_up(objects, scalers, ())
    return [" ".join(line.split()) for line in (*keda_lines(pairs, 200), *shadow_lines(pairs, 200))]


def test_each_object_is_listed_with_its_departures_and_what_has_not_been_seen(world):
    web = world.api.create(deployment("shop", replicas=0))
    world.api.create(as_hpa(autoscaler(web, external_metric())))
    world.metrics.set("shop", "visits", 0)
    given = [
        scaled_object("shop", "web", trigger("shop", "visits")),
        scaled_object("shop", "api", trigger("shop", "visits"), minReplicaCount=2),
        scaled_job("shop", "work", trigger("shop", "visits")),
    ]
    given = [world.api.create(with_metadata(each, **HELD)) for each in given]
    world.start_controller()
    world.run(40)
    assert "ScaledObject shop/web wake,rise,fall,sleep doubt" in overview(world, *given)
    world.metrics.set("shop", "visits", 10)
    world.api.patch(web, {"spec": {"replicas": 1}})
    world.run(10)
    assert overview(world, *given)[2:] == [
        "IN SHADOW NOT YET SEEN DEPARTURES",
        "ScaledObject shop/web rise,fall,sleep doubt",
        "ScaledObject shop/api rise,fall doubt",
        "ScaledJob shop/work wake,rise busy",
        "doubt: missing, failed or invalid data removes no replicas, and nor do failing pods",
        "busy: a pod or Job that may have work in hand is not ended",
    ]


def test_a_scaled_job_in_shadow_counts_kedas_running_jobs_and_keeps_its_comparison_over_a_restart(world):
    world.metrics.set("shop", "items", 3)
    given = world.api.create(with_metadata(scaled_job("shop", "work", trigger("shop", "items", 1)), **HELD))
    world.workloads.habits["shop", "work"] = Habits(work_seconds=9999)
    for name in ("work-a", "work-b"):
        metadata = {"namespace": "shop", "name": name, "labels": {"scaledjob.keda.sh/name": "work"}}
        world.api.create({"kind": "Job", "metadata": metadata, "spec": {}})
    first = world.start_controller()
    world.run(130)
    status = scaler_of(world, given)["status"]
    assert (status["currentReplicas"], status["desiredReplicas"]) == (2, 3)
    assert "of which 1 fail or disagree with KEDA" in overview(world, given)[1]
    first.stop()
    world.start_controller()
    world.run(40)
    assert scaler_of(world, given)["status"]["shadow"]["disagreements"] == status["shadow"]["disagreements"]
    assert len(world.api.list("/apis/batch/v1/jobs")) == 2


def test_a_fall_just_after_shadow_begins_is_not_held_against_it(world):
    web = world.api.create(deployment("shop", replicas=8))
    world.api.create(as_hpa(autoscaler(web, external_metric())))
    world.metrics.set("shop", "visits", 0)
    given = world.api.create(with_metadata(scaled_object("shop", "web", trigger("shop", "visits")), **HELD))
    world.start_controller()
    for count in (1, 0):
        world.run(20)
        world.api.patch(web, {"spec": {"replicas": count}})
    world.run(20)
    shadow = scaler_of(world, given)["status"]["shadow"]
    assert (shadow["agreedChanges"], shadow["seen"]) == (2, ["Fall", "Sleep"])
