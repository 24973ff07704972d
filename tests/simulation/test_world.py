"""The world does what the simulation takes it to do."""

import pytest

from tests.simulation.metrics import HOST
from tests.simulation.objects import job_scaler, scaled_job, scaled_object, trigger
from tests.simulation.workloads import Habits, is_ready
from tests.simulation.world import World
from tests.support.builders import autoscaler, condition, cpu_metric, deployment, external_metric, replicas


@pytest.fixture
def world():
    with World() as world:
        yield world
        assert world.errors == []


def test_pods_start_slowly_and_share_the_cpu(world):
    world.workloads.habits["shop", "web"] = Habits(start_seconds=40)
    web = world.api.create(deployment("shop", replicas=2))
    world.api.create(autoscaler(web, cpu_metric(50)))
    world.metrics.set_cpu("shop", "web", 200)
    world.start_controller()
    world.run(39)
    assert [is_ready(pod) for pod in world.workloads.pods_of("shop", "web")] == [False, False]
    world.run(200)
    assert [is_ready(pod) for pod in world.workloads.pods_of("shop", "web")] == [True] * 4
    assert condition(world.api, autoscaler(web), "Ready")["status"] == "True"


def test_jobs_work_off_their_queue(world):
    world.workloads.habits["shop", "encode"] = Habits(queue="videos")
    world.api.create(job_scaler("shop", "encode", "videos", maxReplicas=3))
    world.metrics.set("shop", "videos", 7)
    world.start_controller()
    world.run(120)
    assert world.metrics.values["shop", "videos"] == 0
    assert len(world.api.list("/apis/batch/v1/jobs")) == 7


def test_kedas_objects_read_the_page_and_prometheus(world):
    web, api = (world.api.create(deployment("shop", name)) for name in ("web", "api"))
    prometheus = {"serverAddress": f"{HOST}/shop", "threshold": "10"}
    triggers = [{"type": "prometheus", "metadata": prometheus | {"query": query}} for query in ("calls", "videos")]
    world.api.create(scaled_object("shop", "web", trigger("shop", "visits")))
    served = world.api.create(scaled_object("shop", "api", *triggers))
    world.api.create(scaled_job("shop", "encode", trigger("shop", "videos", 1)))
    for name, value in {"visits": 30, "calls": 20, "videos": 2}.items():
        world.metrics.set("shop", name, value)
    world.start_controller()
    world.run(15)
    assert (replicas(world.api, web), replicas(world.api, api)) == (3, 2)
    assert len(world.api.list("/apis/batch/v1/jobs")) == 2
    world.metrics.set("shop", "calls", 40)
    world.run(60)
    assert replicas(world.api, api) == 4
    assert condition(world.api, served, "Ready")["status"] == "True"


@pytest.mark.parametrize(("signal", "soonest", "latest"), [("stop", 0, 3), ("kill", 13, 18), ("freeze", 13, 18)])
def test_the_standby_takes_over(world, signal, soonest, latest):
    web = world.api.create(deployment("shop"))
    world.api.create(autoscaler(web, external_metric("queue")))
    world.metrics.set("shop", "queue", 10)
    first = world.start_controller()
    world.run(1)
    second = world.start_controller()
    world.run(30)
    assert (world.leader, second.readiness_fault(), second.health_fault()) == (first, None, None)
    getattr(first, signal)()
    world.metrics.set("shop", "queue", 30)
    assert soonest <= world.run_until(lambda: replicas(world.api, web) == 3) <= latest
    assert world.leader is second
