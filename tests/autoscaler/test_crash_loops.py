"""The statuses that a kubelet writes for pods that cannot run, from their JSON to the Autoscaler's own status."""

import asyncio
from itertools import groupby

import pytest

from tests.autoscaler.rig import running, until
from tests.autoscaler.test_missing_replicas import World
from tests.decide.test_pod_records import container, record
from tests.decide.test_pod_statuses import OUT_OF_MEMORY, after_a_retried_init_container, being_created, crash_loop
from tests.support.core import NOW, cpu, queue, spec
from tests.support.fake_time import on_fake_time
from trimtab.autoscaler.observer import TargetPods
from trimtab.autoscaler.shortfall import count_pods
from trimtab.tools.sandbox.pods import Crashing


def play(rig, life):
    """The target has one pod, which goes through these (seconds, Pod). No CPU sample is ever of it."""
    world = World(rig)
    for time, pod in life:
        asyncio.get_running_loop().call_at(time, setattr, world, "pods", TargetPods([pod]))


def ready_conditions(workload, since):
    statuses = (status for time, status in workload.statuses if time >= since)
    found = (each for status in (*statuses, workload.status) for each in status["conditions"])
    return {(each["reason"], each["message"]) for each in found if each["type"] == "Ready"}


@pytest.mark.parametrize("metric", [queue(), cpu(50)], ids=["queue", "cpu"])
@pytest.mark.parametrize(
    ("crashing", "cause"),
    [(Crashing(6), "exited with code 1"), (OUT_OF_MEMORY, "ran out of memory and was OOMKilled")],
)
@on_fake_time
async def test_a_crash_loop_is_one_steady_problem_and_comes_before_what_it_causes(metric, crashing, cause):
    async with running() as rig:
        web = rig.add(spec(metric), 1, queue=1)
        play(rig, crash_loop(crashing, 1200))
        await until(1200)
    message = f"wants 1, 1 exists, 0 ready: 1 pod is crashing or cannot start (web-1: container app {cause})"
    assert ready_conditions(web, since=80) == {("PodsCrashing", message)}
    assert [reason for reason, _ in web.events].count("PodsCrashing") == 1


@on_fake_time
async def test_a_slow_start_whose_first_run_was_never_seen_ready_does_not_make_the_problem_come_and_go():
    created, _, (crashed_at, crashed), (restarted_at, restarted), *loop = crash_loop(Crashing(12), 300, startup=60)
    never_ready = crashed._replace(ready_changed_at=NOW)
    async with running() as rig:
        web = rig.add(spec(queue()), 1, queue=1)
        play(rig, [created, (crashed_at, never_ready), (restarted_at + 5, restarted), *loop])
        await until(300)
    reasons = (each["reason"] for _, status in web.statuses for each in status["conditions"] if each["type"] == "Ready")
    assert [reason for reason, _ in groupby(reasons)] == ["Autoscaling", "PodsCrashing"]


@on_fake_time
async def test_a_crash_loop_is_over_a_minute_after_the_container_stays_up():
    life = crash_loop(Crashing(), 400)
    life = life[: max(index for index, (_, pod) in enumerate(life) if pod.ready == "True") + 1]
    async with running() as rig:
        web = rig.add(spec(queue()), 1, queue=1)
        play(rig, life)
        await until(life[-1][0] + 55)
        assert web.condition("Ready")["reason"] == "PodsCrashing"
        await until(life[-1][0] + 70)
        assert (web.condition("Ready")["status"], web.condition("ReplicasMissing")) == ("True", None)


def told_after(seconds, pod):
    return count_pods(1, [pod], None, NOW + seconds).shortfall(None, NOW + seconds)


def test_a_successor_tells_of_a_long_crash_loop_at_once():
    assert all(told_after(time, pod).reason == "PodsCrashing" for time, pod in crash_loop(Crashing(), 1200)[-9:])


def test_a_pod_whose_init_container_was_retried_is_still_starting():
    assert told_after(119, after_a_retried_init_container()) is None
    assert told_after(120, after_a_retried_init_container()).reason == "PodsStarting"


def test_a_secret_that_a_pod_waits_for_is_named():
    assert "check Secret tls" in told_after(120, being_created({"secret": {"secretName": "tls"}})).message


def test_an_image_error_keeps_its_reason_and_its_message():
    waiting = {"reason": "ErrImageNeverPull", "message": "shop:7 is not present"}
    pod = record(container(), containerStatuses=[{"name": "app", "state": {"waiting": waiting}}])
    assert told_after(30, pod).reason == "ImageNotPulled"
    assert told_after(30, pod).message.endswith("(web-1: ErrImageNeverPull: shop:7 is not present)")
