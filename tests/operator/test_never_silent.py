"""The whole controller, in process: what once stopped it, or left it saying Ready while it did nothing."""

import json

import pytest

from tests.simulation.objects import job_scaler, override, policy, scaled_job, scaled_object, trigger
from tests.simulation.workloads import Habits
from tests.simulation.world import HOME, World
from tests.support.builders import autoscaler, condition, cpu_metric, deployment, external_metric, no_windows, replicas
from trimtab.autoscaler import poller, reconciler, store
from trimtab.kube import cache, hpas
from trimtab.kube.store import LARGE_SPEC_BYTES_PER_NAMESPACE
from trimtab.operator import telemetry

JOBS = "/apis/batch/v1/jobs"


@pytest.fixture
def world():
    with World() as world:
        yield world


def worker(world, name="web", load=2, namespace="shop", **spec):
    """A Deployment of 2 with one replica for each unit of load, and its Autoscaler."""
    target = world.api.create(deployment(namespace, name, 2))
    world.metrics.set(namespace, name, load)
    metric = external_metric(name, average_value="1")
    return target, world.api.create(autoscaler(target, metric, **{"behavior": no_windows()} | spec))


def readiness(world, scaler):
    ready = condition(world.api, scaler, "Ready")
    return ready["status"], ready["reason"], ready["message"]


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("delay", [0, 0.5, 1, 1.5, 1.9])
@pytest.mark.parametrize("seconds", [9, 10.2, 11.5, 14])
def test_every_scaler_is_decided_after_a_stall_of_the_api_server(world, delay, seconds):
    web, _ = worker(world)
    world.api.create(job_scaler("shop", "encode", "videos"))
    world.metrics.set("shop", "videos", 0)
    world.start_controller(sync_period=1)
    world.run(10 + delay)
    world.network.add_fault("stall", seconds)
    world.run(seconds + 5)
    world.metrics.set("shop", "web", 5)
    world.metrics.set("shop", "videos", 2)
    world.run(3)
    assert (replicas(world.api, web), len(world.api.list(JOBS))) == (5, 2)


def test_a_short_schedule_applies_between_two_long_periods(world):
    web = world.api.create(deployment("shop", replicas=2))
    world.metrics.set_cpu("shop", "web", 100)
    world.start_controller()
    world.run(130)
    launch = {"name": "launch", "from": world.stamp(25), "until": world.stamp(85), "minReplicas": 7}
    created = world.api.create(autoscaler(web, cpu_metric(50), syncPeriodSeconds=600, schedules=[launch]))
    world.run(2)
    # A second reconcile, on the same sample.
    world.leader.controller.autoscalers.loop.add(reconciler.Key("shop", created["metadata"]["name"]))
    assert world.run_until(lambda: replicas(world.api, web) == 7) == pytest.approx(23, abs=1.1)


def test_jobs_that_came_and_went_unseen_hold_no_place_under_the_cap(world):
    world.workloads.habits["shop", "encode"] = Habits(queue="videos", work_seconds=2)
    world.api.create(job_scaler("shop", "encode", "videos", maxReplicas=4, job={"ttlSecondsAfterFinished": 0}))
    world.metrics.set("shop", "videos", 0)
    world.start_controller()
    world.run(3)
    world.network.silence_watches(15, lambda request: request.path.endswith("/jobs"))
    world.metrics.set("shop", "videos", 4)
    world.run(14)
    assert (world.metrics.values["shop", "videos"], world.api.list(JOBS)) == (0, [])
    world.server.compact()
    world.metrics.set("shop", "videos", 50)
    world.run_until(lambda: len(world.api.list(JOBS)) == 4, within=30)


@pytest.mark.parametrize("leader_election", [True, False])
def test_after_a_restore_a_freeze_holds_and_new_and_edited_autoscalers_are_seen(world, leader_election):
    (frozen, _), (edited, editable) = worker(world), worker(world, "edited")
    world.start_controller(leader_election=leader_election)
    world.run(10)
    snapshot = world.server.snapshot()
    world.api.patch(editable, {"spec": {"minReplicas": 3}})
    for count in range(200):
        world.api.patch(frozen, {"metadata": {"labels": {"count": str(count)}}})
    world.run(60)
    world.server.restore(snapshot)
    world.api.create(override("shop", "Freeze", world.stamp(3600), name="web"))
    world.api.patch(editable, {"spec": {"minReplicas": 4}})
    world.metrics.set("shop", "web", 9)
    new, _ = worker(world, "new", load=6)
    world.run(15)
    assert [replicas(world.api, each) for each in (frozen, edited, new)] == [2, 4, 6]
    world.run(200)
    assert (world.leader.health_fault(), world.errors) == (None, [])


def test_a_lease_from_a_backup_does_not_make_two_leaders(world):
    first = world.start_controller()
    world.run(5)
    second, snapshot = world.start_controller(), world.server.snapshot()
    world.run(5)
    first.freeze()
    world.run_until(second.leading)
    first.thaw()
    world.run(10)
    world.server.restore(snapshot)
    for _ in range(400):
        world.run(0.05)
        assert not (first.leading() and second.leading())
    assert world.leader


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ({"deep": nested(70)}, "nested more than 64"),
        ({"deep": nested(300)}, "nested"),
        ({"x": "x" * 2**19}, "256 KiB"),
        ({"x": [{}] * 10_000}, "10,000 values"),
    ],
)
@pytest.mark.parametrize("job_namespaces", [(), ("*",)])
def test_a_spec_past_a_limit_is_refused_on_its_own_object(world, job, cause, job_namespaces):
    refused = [world.api.create(job_scaler("shop", "encode", "videos", job=job))]
    refused.append(world.api.create(scaled_object("shop", "served", trigger("shop", "videos"), advanced=job)))
    if job_namespaces:
        refused.append(world.api.create(scaled_job("shop", "batch", trigger("shop", "videos"), jobTargetRef=job)))
    web, _ = worker(world, load=5)
    world.start_controller(job_namespaces=job_namespaces)
    world.run(10)
    for each in refused:
        status, _, message = readiness(world, each)
        assert (status, cause in message) == ("False", True), message
    assert (replicas(world.api, web), world.errors) == (5, [])


def test_the_large_specs_of_a_namespace_share_a_limit(world):
    world.add_namespace("other")
    size, job = 200_000, {"script": "x" * 200_000}
    fitting = LARGE_SPEC_BYTES_PER_NAMESPACE // size
    world.start_controller()
    world.run(1)
    fleet = []
    for namespace in ("shop",) * (fitting + 1) + ("other",):
        world.metrics.set(namespace, "videos", 0)
        fleet.append(world.api.create(job_scaler(namespace, f"encode-{len(fleet)}", "videos", job=job)))
    world.run(3)
    assert [readiness(world, each)[0] for each in fleet] == ["True"] * fitting + ["False", "True"]
    assert "add up to more than 4 MiB" in readiness(world, fleet[-2])[2]
    world.api.delete(fleet[0])
    world.run(3)
    assert readiness(world, fleet[-2])[0] == "True"


def test_a_page_that_is_too_large_is_asked_for_in_parts(world, monkeypatch):
    monkeypatch.setattr(cache, "PAGE_BYTES", 20_000)
    world.api.create(deployment("shop", "many", replicas=100))
    web, _ = worker(world, load=5)
    world.run(1)
    replica = world.start_controller()
    world.run(5)
    assert (replicas(world.api, web), replica.readiness_fault()) == (5, None)


def test_an_object_that_cannot_be_taken_in_puts_only_its_namespace_in_doubt(world, monkeypatch):
    world.add_namespace("other")
    (doubted, scaler), (other, _) = worker(world, load=5), worker(world, load=5, namespace="other")
    monkeypatch.setattr(hpas, "_slim", lambda wire, previous: 1 / 0)
    hpa = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"namespace": "shop"}}
    hpa["metadata"]["name"] = "odd"
    hpa = world.api.create(hpa | {"spec": {"scaleTargetRef": {"kind": "Deployment", "name": "odd"}}})
    world.start_controller()
    world.run(10)
    assert [replicas(world.api, each) for each in (doubted, other)] == [2, 5]
    assert "cannot read odd, one of the horizontalpodautoscalers" in readiness(world, scaler)[2]
    world.api.delete(hpa)
    world.run(10)
    assert replicas(world.api, doubted) == 5


def test_a_spec_that_breaks_our_parser_is_refused_on_its_own_object(world, monkeypatch):
    validate = store._validate
    monkeypatch.setattr(store, "_validate", lambda spec: 1 / 0 if spec["maxReplicas"] == 13 else validate(spec))
    (_, odd), (web, _) = worker(world, "odd", maxReplicas=13), worker(world, load=5)
    world.start_controller()
    world.run(10)
    assert (readiness(world, odd)[:2], replicas(world.api, web)) == (("False", "InvalidSpec"), 5)


@pytest.mark.parametrize("on_cpu", [False, True])
def test_an_error_in_the_decision_of_a_resting_autoscaler_shows_on_it_alone(world, monkeypatch, on_cpu):
    metric = cpu_metric(50) if on_cpu else external_metric("web", average_value="1")
    (_, broken), (other, _) = worker(world, maxReplicas=13, metrics=[metric]), worker(world, "other")
    world.metrics.set_cpu("shop", "web", 100)
    world.start_controller()
    world.run(400)
    world.run_until(lambda: ("shop", "web") in world.leader.controller.autoscalers.poller._group_of)
    decide = reconciler.decide
    for module in (poller, reconciler):
        monkeypatch.setattr(
            module, "decide", lambda spec, *rest: 1 / 0 if spec.max_replicas == 13 else decide(spec, *rest)
        )
    # A value that stays the same is not decided on again.
    world.metrics.set("shop", "web", 0.99)
    world.metrics.set("shop", "other", 5)
    world.run(20)
    assert (readiness(world, broken)[:2], replicas(world.api, other)) == (("False", "InternalError"), 5)
    assert len(world.errors) == 1


@pytest.mark.parametrize("action", ["Freeze", "FreezeScaleDown"])
def test_an_original_count_is_restored_only_after_a_freeze(world, action):
    web = world.api.create(deployment("shop", replicas=1))
    world.metrics.set("shop", "visits", 40)
    restoring = {"restoreToOriginalReplicaCount": True}
    served = world.api.create(scaled_object("shop", "web", trigger("shop", "visits"), advanced=restoring))
    world.start_controller()
    world.run(30)
    world.api.create(override(HOME, action, world.stamp(300), allNamespaces=True))
    world.run(1)
    world.api.delete(served)
    world.run(290)
    assert replicas(world.api, web) == 4
    assert any("the count goes back to 1 when ScalingOverride" in line for line in world.log)
    world.run(20)
    assert (replicas(world.api, web), world.api.list("/apis/trimtab.dev/v1alpha1/autoscalers")) == (1, [])


def test_a_period_that_a_policy_lengthens_is_not_overdue(world):
    world.api.create(policy("slow", minSyncPeriodSeconds=300))
    worker(world), worker(world, "shadow", mode="Shadow")
    metrics = telemetry.registry
    replica = world.start_controller()
    for _ in range(60):
        world.run(20)
        assert metrics(replica.controller).get_sample_value("trimtab_autoscalers_overdue") == 0
    assert len(world.metrics.reads) < 20


@pytest.mark.parametrize("wiped", [None, {"conditions": None}])
def test_a_status_that_someone_wipes_is_written_again_at_once(world, wiped):
    world.metrics.set("shop", "videos", 0)
    scalers = (
        worker(world, syncPeriodSeconds=600)[1],
        world.api.create(job_scaler("shop", "encode", "videos", syncPeriodSeconds=600)),
    )
    world.start_controller()
    world.run(30)
    for each in scalers:
        world.api.patch(each, {"status": wiped}, "status")
        assert not condition(world.api, each, "Ready")
    world.run(1)
    assert [readiness(world, each)[0] for each in scalers] == ["True", "True"]


def test_a_read_that_never_ends_takes_ready_away(world):
    _, scaler = worker(world)
    world.start_controller(metric_timeout=100_000)
    world.run(30)
    world.metrics.fail("shop", "web", "hang")
    world.run(95)
    assert readiness(world, scaler) == (
        "False",
        "Undecided",
        "no decision for over 60 s: it is waiting for an answer for external metric web",
    )


def test_a_leader_that_decides_nothing_fails_its_liveness_and_says_so_in_the_lease(world):
    worker(world, mode="Shadow")
    replica, lease = world.start_controller(), f"/apis/coordination.k8s.io/v1/namespaces/{HOME}/leases"
    world.run(10)
    queue = replica.controller.autoscalers.loop.queue
    queue.add = lambda key: None
    world.run(120)
    assert replica.health_fault() == "Autoscaler: 1 overdue, and not queued"
    assert world.api.list(lease)[0]["metadata"]["annotations"] == {"trimtab.dev/fault": replica.health_fault()}
    del queue.add
    world.run(20)
    assert (replica.health_fault(), world.api.list(lease)[0]["metadata"].get("annotations") or {}) == (None, {})


def test_a_write_that_was_told_to_wait_does_not_cross_a_freeze_that_came_meanwhile(world):
    web, _ = worker(world)
    world.start_controller()
    world.run(9.5)
    world.network.add_fault(429, 4, lambda request: request.path.endswith("/scale"))
    world.metrics.set("shop", "web", 5)
    world.run(2)
    world.api.create(override("shop", "Freeze", world.stamp(3600)))
    world.run(30)
    assert replicas(world.api, web) == 2
