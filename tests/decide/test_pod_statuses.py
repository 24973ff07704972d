"""Pods in the states that a real kubelet reports, from their JSON to what a decision makes of them."""

from datetime import UTC, datetime
from itertools import islice, takewhile

import pytest

from tests.decide.test_pod_records import container, record
from tests.support.core import AT_ONCE, NOW, cpu, first_decision, queue, spec, total
from trimtab.decide.observation import Observation, Sample
from trimtab.decide.pod_health import PodState, state_of, trouble_of
from trimtab.decide.proposal import Situation
from trimtab.tools.sandbox.pods import Crashing, life_of_a_pod, pod_status, rfc3339

BEGAN = datetime.fromtimestamp(NOW, UTC)
OUT_OF_MEMORY = Crashing(3, 137, "OOMKilled")


def stamp(seconds):
    return rfc3339(datetime.fromtimestamp(NOW + seconds, UTC))


def ended(start, end, code):
    times = {"startedAt": stamp(start), "finishedAt": stamp(end)}
    return {"terminated": times | {"exitCode": code, "reason": "Error" if code else "Completed"}}


def crash_loop(crashing, seconds, startup=20):
    """(seconds, Pod) for each status in that time."""
    life = takewhile(lambda step: step[0] <= seconds, life_of_a_pod(["app"], BEGAN, startup, crashing))
    return [(time, record(container(), **status)) for time, status in life]


def state(pod, seconds):
    return state_of(pod, Situation(NOW + seconds, spec(queue()), Observation(1)))


def after_a_retried_init_container(**fields):
    status = pod_status("Running", False, BEGAN, BEGAN, ["app"])
    retried = {"name": "setup", "restartCount": 1, "state": ended(25, 26, 0), "lastState": ended(12, 12, 1)}
    pod_spec = {"initContainers": [container("setup", **fields)]}
    return record(container(), pod_spec=pod_spec, initContainerStatuses=[retried], **status)


def being_created(*volumes):
    return record(container(), pod_spec={"volumes": volumes}, **pod_status("Pending", False, BEGAN, BEGAN, ["app"]))


@pytest.mark.parametrize("crashing", [Crashing(), OUT_OF_MEMORY], ids=["exits", "runs out of memory"])
def test_a_pod_is_failing_from_its_first_crash_on_even_while_it_is_ready(crashing):
    (_, created), (_, running), *loop = crash_loop(crashing, 1800)
    assert (state(created, 0), state(running, 20)) == (PodState.STARTING, PodState.READY)
    assert {pod.ready for _, pod in loop} == {"True", "False"}
    assert {state(pod, time) for time, pod in loop} == {PodState.FAILING}


@pytest.mark.parametrize(("runs_for", "recovers_after"), [(1, 60), (100, 200), (400, 600), (3600, 60)])
def test_a_pod_has_left_its_loop_once_it_clearly_outlasts_its_last_run(runs_for, recovers_after):
    runs = [(time, pod) for time, pod in crash_loop(Crashing(runs_for), 20_000) if pod.ready == "True"]
    time, pod = runs[3]
    assert state(pod, time + recovers_after - 1) is PodState.FAILING
    assert state(pod, time + recovers_after) is PodState.READY


@pytest.mark.parametrize(
    ("crashing", "words"),
    [
        (Crashing(exit_code=3), "container app exited with code 3"),
        (Crashing(1, 128, "StartError"), "container app exited with code 128, StartError"),
        (OUT_OF_MEMORY, "container app ran out of memory and was OOMKilled"),
    ],
)
def test_a_crash_is_named_in_the_same_words_throughout_its_loop(crashing, words):
    assert {trouble_of(pod, NOW + time) for time, pod in crash_loop(crashing, 300)[2:]} == {words}


def test_an_old_crash_is_not_blamed_for_a_loss_of_readiness():
    time, pod = crash_loop(Crashing(3600), 3700)[-1]
    assert (pod.restarted, trouble_of(pod._replace(ready="False"), NOW + time + 600)) == (True, "")


def test_on_cpu_a_crash_is_not_blamed_on_the_metrics_api():
    for time, pod in crash_loop(Crashing(), 300)[2:]:
        (proposal,) = first_decision(spec(cpu(50)), 1, {}, pods=[pod], now=NOW + time).proposals
        assert "(web-1: container app exited with code 1" in proposal.failure


def test_a_healthy_pod_without_a_sample_is_still_blamed_on_the_metrics_api():
    _, pod = crash_loop(None, 60)[-1]
    (proposal,) = first_decision(spec(cpu(50)), 1, {}, pods=[pod], now=NOW + 60).proposals
    assert "check that the metrics API covers these pods" in proposal.failure


def test_a_pod_whose_init_container_failed_once_and_then_completed_is_starting():
    pod = after_a_retried_init_container()
    assert (state(pod, 40), pod.restarted, pod.crash) == (PodState.STARTING, False, None)


def test_a_sidecar_that_has_ended_has_crashed():
    assert state(after_a_retried_init_container(restartPolicy="Always"), 40) is PodState.FAILING


def test_an_init_container_that_keeps_failing_is_named():
    looping = {"name": "setup", "restartCount": 4, "lastState": ended(90, 91, 2)}
    looping["state"] = {"waiting": {"reason": "CrashLoopBackOff"}}
    pod = record(container(), pod_spec={"initContainers": [container("setup")]}, initContainerStatuses=[looping])
    assert (state(pod, 100), trouble_of(pod, NOW + 100)) == (PodState.FAILING, "container setup exited with code 2")


def test_a_pod_that_is_being_created_names_the_volumes_that_it_cannot_start_without():
    token = {"projected": {"sources": [{"serviceAccountToken": {}}, {"configMap": {"name": "kube-root-ca.crt"}}]}}
    needed = [
        {"secret": {"secretName": "tls"}},
        {"projected": {"sources": [{"configMap": {"name": "flags"}}]}},
        {"persistentVolumeClaim": {"claimName": "data"}},
    ]
    optional = {"secret": {"secretName": "extras", "optional": True}}
    assert being_created(token, optional, {"emptyDir": {}}).obstacle == ""
    assert being_created(token, optional, *needed).obstacle.endswith(
        "check Secret tls, ConfigMap flags, PersistentVolumeClaim data"
    )


def test_a_missing_secret_in_the_environment_is_named():
    waiting = {"reason": "CreateContainerConfigError", "message": 'secret "db" not found'}
    pod = record(container(), containerStatuses=[{"name": "app", "state": {"waiting": waiting}}])
    assert pod.obstacle == 'CreateContainerConfigError: secret "db" not found'


def test_a_pod_that_has_just_crashed_for_the_first_time_keeps_its_replica():
    healthy, (time, crashed) = crash_loop(None, 60)[-1][1], crash_loop(Crashing(), 60)[2]
    assert (
        first_decision(spec(queue(), behavior=AT_ONCE), 2, total(1), pods=[healthy, crashed], now=NOW + time).desired
        == 2
    )


def test_a_runtimes_overhead_is_no_part_of_a_pod_level_request():
    sized = {"resources": {"requests": {"cpu": "500m"}}, "overhead": {"cpu": "250m"}}
    pod = record(container(), pod_spec=sized, **pod_status("Running", True, BEGAN, BEGAN))
    made, now = [pod._replace(name=f"web-{index}") for index in range(4)], NOW + 3600
    samples = {each.name: Sample(450, now, 60) for each in made}
    assert first_decision(spec(cpu(60)), 4, samples, pods=made, now=now).desired == 6


def test_the_sandbox_backs_off_as_a_kubelet_does():
    life = life_of_a_pod(["app"], BEGAN, 0, Crashing(after_seconds=0))
    starts = (time for time, status in life if "running" in status["containerStatuses"][0]["state"])
    assert list(islice(starts, 9)) == [0, 1, 11, 31, 71, 151, 311, 611, 911]
