"""Faults of the controller that seeds have found, each cut down to its cause."""

import pytest

from tests.simulation.objects import job_scaler, override, policy, scaled_job, trigger
from tests.simulation.workloads import Habits, is_finished
from tests.simulation.world import World
from tests.support.builders import autoscaler, condition, deployment, external_metric, replicas

JOBS = "/apis/batch/v1/jobs"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/trimtab-system/leases/trimtab"


@pytest.fixture
def world():
    with World() as world:
        yield world
        assert world.errors == []


def creates_a_job(request):
    return request.method == "POST" and request.route.plural == "jobs" and "dryRun" not in request.query


def test_jobs_that_land_late_stay_within_the_cap_across_an_edit(world):
    scaler = world.api.create(job_scaler("shop", "encode", "videos", maxReplicas=4))
    world.metrics.set("shop", "videos", 9)
    world.network.add_fault("stall", 40, creates_a_job)
    world.start_controller()
    world.run(15)
    world.api.patch(scaler, {"spec": {"pickUpSeconds": 11}})
    world.run(30)
    assert len(world.api.list(JOBS)) == 4


def test_a_standby_waits_out_a_lease_that_was_taken_and_deleted_unseen(world):
    first = world.start_controller()
    world.run(0.5)
    second = world.start_controller()
    world.run(0.5)
    third = world.start_controller()
    world.run(10)
    third.freeze()
    first.stop()
    world.run(20)
    assert world.leader is second
    world.api.delete(LEASE)
    third.thaw()
    for _ in range(100):
        world.run(0.2)
        assert (second.leading(), third.leading()) == (True, False)


def test_jobs_that_a_restore_has_made_unfinished_again_count_against_the_cap(world):
    world.workloads.habits["shop", "encode"] = Habits(work_seconds=40)
    world.api.create(job_scaler("shop", "encode", "videos", maxReplicas=2))
    world.metrics.set("shop", "videos", 9)
    world.start_controller()
    world.run(10)
    snapshot = world.server.snapshot()
    world.run_until(lambda: len(world.api.list(JOBS)) == 4)
    world.server.restore(snapshot)
    world.run(30)
    assert [is_finished(job) for job in world.api.list(JOBS)] == [False, False]


@pytest.mark.parametrize("connections", ["are refused", "go dead"])
def test_a_restore_is_not_hidden_by_what_others_have_written_since(world, connections):
    web = world.api.create(deployment("shop"))
    world.api.create(autoscaler(web, external_metric("queue", average_value="1")))
    world.metrics.set("shop", "queue", 1)
    world.start_controller()
    world.run(10)
    snapshot = world.server.snapshot()
    world.api.create(override("shop", "Pin", world.stamp(600), name="web", replicas=1))
    world.run(1)
    world.network.add_fault("refuse", 15)
    if connections == "go dead":
        world.network.silence_watches(1)
    world.server.restore(snapshot)
    for number in range(50):
        world.api.create(deployment("shop", f"other-{number}", 0))
    world.api.patch(world.api.get(LEASE), {"spec": {"holderIdentity": "another"}})
    world.metrics.set("shop", "queue", 3)
    world.run_until(lambda: replicas(world.api, web) == 3, within=90)


def test_a_status_from_before_a_restore_that_lands_after_it_is_replaced(world):
    web = world.api.create(deployment("shop"))
    scaler = world.api.create(autoscaler(web, external_metric("queue", average_value="1")))
    world.metrics.set("shop", "queue", 1)
    world.start_controller()
    world.run(10)
    snapshot = world.server.snapshot()
    world.network.add_fault("stall", 9, lambda request: request.path.endswith("/status"))
    world.api.create(override("shop", "Freeze", world.stamp(600), name="web"))
    world.run(3)
    world.server.restore(snapshot)
    world.run(20)
    assert condition(world.api, scaler, "Ready")["reason"] == "Autoscaling"


def test_a_pin_made_while_a_watch_was_down_does_not_wait_for_a_long_period(world):
    web = world.api.create(deployment("shop"))
    scaler = world.api.create(autoscaler(web, external_metric("queue"), syncPeriodSeconds=3600))
    world.metrics.set("shop", "queue", 10)
    world.start_controller()
    world.run(10)
    world.network.add_fault(503, 40, lambda request: request.route.plural == "horizontalpodautoscalers")
    world.server.end_watches()
    world.run(30)
    world.api.create(override("shop", "Pin", world.stamp(600), name="web", replicas=7))
    world.run(5)
    assert condition(world.api, scaler, "Ready")["reason"] == "FailedWatch"
    world.run_until(lambda: replicas(world.api, web) == 7, within=25)


def test_a_scaled_job_polls_at_its_own_pace_again_once_a_policy_is_lifted(world):
    slow = world.api.create(policy("slow", minSyncPeriodSeconds=3600))
    world.api.create(scaled_job("shop", "encode", trigger("shop", "videos", 1), pollingInterval=15))
    world.metrics.set("shop", "videos", 0)
    world.start_controller()
    world.run(30)
    world.metrics.set("shop", "videos", 2)
    world.api.delete(slow)
    world.run_until(lambda: len(world.api.list(JOBS)) == 2, within=16)


@pytest.mark.parametrize("plural", ["scalingoverrides", "autoscalerpolicies", "namespaces"])
def test_a_freeze_or_a_cap_holds_while_a_new_api_server_forbids_its_watch(world, plural):
    web = world.api.create(deployment("shop", replicas=2))
    world.api.create(autoscaler(web, external_metric("queue")))
    world.metrics.set("shop", "queue", 50)
    freeze = override("shop", "Freeze", world.stamp(600))
    limit = world.api.create(freeze if plural == "scalingoverrides" else policy("cap", maxReplicas=2))
    world.network.add_fault(403, 10, lambda request: request.route.plural == plural)
    world.start_controller()
    world.run(30)
    assert replicas(world.api, web) == 2
    world.api.delete(limit)
    world.run_until(lambda: replicas(world.api, web) > 2, within=6)
