"""Which objects are KEDA's to act on, and which are Trimtab's."""

import pytest

from tests.keda.playing import HELD, KedasLease, operator, scaler_of, with_metadata
from tests.simulation.objects import scaled_job, scaled_object, trigger
from tests.support.builders import condition, deployment, replicas

RELEASED = {"metadata": {"finalizers": None}}


def busy(world, name, namespace="shop", **metadata):
    """A workload at 1, and a ScaledObject that asks for 5."""
    world.metrics.set(namespace, name, 50)
    target = world.api.create(deployment(namespace, name))
    return target, world.api.create(with_metadata(scaled_object(namespace, name, trigger(namespace, name)), **metadata))


def events_of(world, given):
    uid = given["metadata"]["uid"]
    return [each["reason"] for each in world.api.list("/api/v1/events") if each["involvedObject"]["uid"] == uid]


@pytest.mark.parametrize("sign", ["its Deployment", "its finalizer on another object"])
def test_an_object_that_is_created_while_keda_restarts_is_only_shadowed(world, sign):
    lease = KedasLease(world)
    if sign == "its Deployment":
        world.api.create(operator())
    else:
        busy(world, "old", **HELD)
    world.start_controller()
    world.run(10)
    lease.is_held = False
    world.run(60)
    web, _ = busy(world, "web")
    idle, _ = busy(world, "idle")
    world.metrics.set("shop", "idle", 0)
    world.api.create(scaled_job("shop", "work", trigger("shop", "web")))
    world.run(400)
    assert (replicas(world.api, web), replicas(world.api, idle), world.api.list("/apis/batch/v1/jobs")) == (1, 1, [])


def test_an_object_that_keda_never_saw_is_taken_over_with_the_rest(world):
    KedasLease(world).is_held = False
    _, held = busy(world, "old", **HELD)
    web, _ = busy(world, "web")
    world.start_controller()
    world.run(60)
    world.api.patch(held, RELEASED)
    assert world.run_until(lambda: replicas(world.api, web) == 5) < 20


def test_the_lease_that_keda_left_behind_keeps_no_new_object_waiting(world):
    KedasLease(world).is_held = False
    world.start_controller()
    world.run(30)
    web, _ = busy(world, "web")
    assert world.run_until(lambda: replicas(world.api, web) == 5) < 20


def test_a_keda_that_cannot_start_takes_no_object_back(world):
    KedasLease(world).is_held = False
    stopped = world.api.create(operator(replicas=0))
    web, _ = busy(world, "web")
    world.start_controller()
    world.run(60)
    world.api.patch(stopped, {"spec": {"replicas": 1}})
    world.run(10)
    world.metrics.set("shop", "web", 80)
    assert world.run_until(lambda: replicas(world.api, web) == 8) < 20


def test_one_namespace_moves_and_goes_back_while_keda_runs_the_other(world):
    KedasLease(world)
    world.add_namespace("mail")
    running = world.api.create(operator("mail"))
    (web, given), (sender, _) = busy(world, "web", **HELD), busy(world, "sender", "mail")
    world.start_controller()
    world.run(60)
    assert replicas(world.api, web) == 1
    world.api.patch(given, RELEASED)
    world.run(60)
    assert (replicas(world.api, web), replicas(world.api, sender)) == (5, 1)
    assert condition(world.api, given, "Ready")["status"] == "True"

    world.api.patch(running, {"spec": operator("mail,shop")["spec"]})
    assert world.run_until(lambda: scaler_of(world, given)["spec"]["mode"] == "Shadow") < 3


def test_a_namespace_stays_kedas_until_the_pod_that_watches_it_has_gone(world):
    KedasLease(world)
    world.api.create(operator("mail"))
    pod = operator("mail,shop")["spec"]["template"]
    metadata = {"namespace": "keda", "name": "old", "labels": {"app": "keda-operator"}}
    old = world.api.create({"kind": "Pod", "metadata": metadata, "spec": pod["spec"]})
    web, _ = busy(world, "web")
    world.start_controller()
    world.run(60)
    assert replicas(world.api, web) == 1
    world.api.delete(old)
    assert world.run_until(lambda: replicas(world.api, web) == 5) < 20


def test_uninstalling_keda_hands_it_no_namespace_that_has_moved(world):
    lease, running = KedasLease(world), world.api.create(operator("mail"))
    _, given = busy(world, "web")
    world.start_controller()
    world.run(30)
    generation = scaler_of(world, given)["metadata"]["generation"]
    lease.is_held = False
    world.api.delete(running)
    world.run(30)
    assert scaler_of(world, given)["metadata"]["generation"] == generation


def test_scaling_events_appear_on_kedas_object_once_it_is_taken_over(world):
    _, given = busy(world, "web", **HELD)
    work = world.api.create(scaled_job("shop", "work", trigger("shop", "web")))
    world.metrics.fail("shop", "web", "error")
    world.start_controller()
    world.run(30)
    world.metrics.fail("shop", "web", None)
    world.run(40)
    assert events_of(world, given) == []
    world.api.patch(given, RELEASED)
    world.run(30)
    assert "SuccessfulRescale" in events_of(world, given)
    assert "StartedJobs" in events_of(world, work)
    assert "SuccessfulRescale" in events_of(world, scaler_of(world, given))


def test_an_object_whose_shared_login_is_deleted_does_not_claim_to_be_running(world):
    world.add_namespace("keda")
    world.api.create({"kind": "Secret", "metadata": {"namespace": "keda", "name": "token"}, "data": {"token": "eA=="}})
    login = world.api.create(
        {
            "kind": "ClusterTriggerAuthentication",
            "metadata": {"name": "shared", "annotations": {"trimtab.dev/addresses": "metrics.test"}},
            "spec": {"secretTargetRef": [{"parameter": "token", "name": "token", "key": "token"}]},
        }
    )
    shared = trigger("shop", "web") | {"authenticationRef": {"kind": login["kind"], "name": "shared"}}
    shared["metadata"]["authMode"] = "bearer"
    world.metrics.set("shop", "web", 10)
    world.api.create(deployment("shop"))
    given = world.api.create(scaled_object("shop", "web", shared))
    world.start_controller()
    world.run(30)
    assert condition(world.api, given, "Ready")["status"] == "True"
    world.api.delete(login)
    world.run(90)
    message = condition(world.api, given, "Ready")["message"]
    assert "ClusterTriggerAuthentication shared does not exist; its last good settings fail too" in message
