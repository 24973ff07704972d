"""Which busy pods may go, and with what grace period. tests/simulation/test_workers.py has the closed loop."""

import pytest

from tests.decide.test_busy_pods import Workload, pod, web
from tests.support.core import AT_ONCE, NOW, first_decision, per_pod, queue, spec
from trimtab.api.pod import Drain
from trimtab.decide.busy_pods import with_marks
from trimtab.decide.draining import JobLengths
from trimtab.decide.observation import Sample
from trimtab.decide.workers import HeldJob, Shutdown, Workers

CELERY, BULLMQ, SIDEKIQ = Shutdown(is_built_in=True), Shutdown(), Shutdown(25, is_built_in=True)
HOURS_6 = 6 * 3600


def reading(value, shutdown, ages, idle=(), **fields):
    """`ages` has the seconds of each busy pod's jobs."""
    jobs = tuple(HeldJob(name, seconds) for name, each in ages.items() for seconds in each)
    workers = Workers(frozenset(ages), frozenset(idle), jobs=jobs, shutdown=shutdown, **fields)
    return Sample(1000 * value, NOW, workers=workers)


def everyone(count, seconds):
    return {f"web-{n}": [seconds] for n in range(count)}


def evictions(workload, *readings, steps=5, **seen):
    """Those of the first decision that lowers the count. None if there is no such decision."""
    for _ in range(steps):
        workload.step(*readings, **seen)
        if workload.decision.change:
            return dict(workload.decision.busy.evictions) if workload.decision.busy else {}
    return None


def test_idle_pods_go_first_and_then_those_with_least_to_do():
    ages = {"web-0": [5, 5], "web-1": [500], "web-2": [50]}
    found = evictions(Workload(web(4), ()), reading(2, CELERY, ages, idle={"web-3"}))
    assert list(found.items()) == [("web-0", HOURS_6), ("web-3", 900)]


def test_several_jobs_that_have_just_begun_are_less_to_do_than_one_long_job():
    ages = {"web-0": [1, 2, 1], "web-1": [40], "web-2": [30]}
    assert list(evictions(Workload(web(3), ()), reading(2, CELERY, ages))) == ["web-0"]


@pytest.mark.parametrize(
    ("seen_to_take", "out_of_sight", "goes"), [(600, False, "web-1"), (20, False, "web-0"), (600, True, "web-0")]
)
def test_the_pod_goes_whose_job_is_nearest_to_the_length_that_others_had(seen_to_take, out_of_sight, goes):
    workload, earlier = Workload(web(3), ()), {f"web-{n}": [seen_to_take] * 8 for n in range(3)}
    workload.step(reading(3, CELERY, earlier))
    if out_of_sight:
        workload.step(reading(3, CELERY, {}, silent=frozenset(earlier))._replace(time=workload.now))
    sample = reading(2, CELERY, {"web-0": [100], "web-1": [550], "web-2": [300]})._replace(time=workload.now)
    assert list(evictions(workload, sample)) == [goes]


def test_a_job_has_ended_when_its_worker_has_none_of_its_age():
    jobs = JobLengths().with_reading([HeldJob("a", 10), HeldJob("a", 30), HeldJob("b", 10), HeldJob("b")], 100)
    jobs = jobs.with_reading([HeldJob("a", 14.4), HeldJob("b", 2)], 105)
    assert jobs.lengths == (32.5, 12.5)
    assert jobs.with_reading([], 110).with_reading([], 115).lengths == (32.5, 12.5, 16.9, 4.5)


def test_celery_workers_that_cannot_be_asked_are_drained():
    assert len(evictions(Workload(web(4), ()), reading(1, CELERY, {}, roll_call=True))) == 3


@pytest.mark.parametrize("shutdown", [BULLMQ, SIDEKIQ, None])
def test_other_long_jobs_are_drained_only_on_request(shutdown):
    sample = reading(1, shutdown, everyone(2, 60))
    assert evictions(Workload(web(2), ()), sample, steps=200) is None
    asked = Workload(web(2), (), busyPods={"drain": "Always", "maxWaitSeconds": 600})
    assert evictions(asked, sample) == {"web-0": 600}


def test_a_model_server_drains_the_pod_with_fewest_requests():
    signal = {"name": "requests", **per_pod(100)}
    workload = Workload(web(3), (), signal, busyPods={"metric": "requests", "drain": "Always"})
    samples = {name: Sample(amount, NOW) for name, amount in {"web-0": 9000, "web-1": 2000, "web-2": 7000}.items()}
    assert evictions(workload, 2, samples) == {"web-1": HOURS_6}


@pytest.mark.parametrize(
    ("pods", "seen"),
    [
        (web(3, owner_kind="StatefulSet"), {}),
        (web(3), {"is_rolling_out": True}),
        (web(3), {"deletion_cost_refusal": "no right"}),
        (web(3), {"eviction_refusal": "no right"}),
    ],
)
def test_where_the_pods_that_go_cannot_be_chosen_or_evicted_none_is_drained(pods, seen):
    assert evictions(Workload(pods, ()), reading(1, CELERY, everyone(3, 60)), **seen) is None


def test_a_pod_whose_own_grace_period_is_long_enough_needs_no_eviction():
    assert evictions(Workload(web(2, grace_seconds=HOURS_6), ()), reading(1, CELERY, everyone(2, 60))) == {}


@pytest.mark.parametrize("fields", [{"pinnedReplicas": 1}, {"busyPods": {"maxWaitSeconds": 0}}])
def test_a_scale_down_that_waits_for_no_job_drains_no_pod(fields):
    assert evictions(Workload(web(3), (), **fields), reading(1, CELERY, everyone(3, 60))) == {}


def test_a_shadow_gives_the_count_that_draining_would_and_evicts_nothing():
    shadow = Workload(web(3), (), mode="Shadow")
    shadow.run(reading(1, CELERY, everyone(3, 60)))
    assert (shadow.decision.desired, shadow.decision.busy.evictions, shadow.writes) == (1, {}, 0)


@pytest.mark.parametrize(
    ("shutdown", "grace", "seconds", "left"),
    [(BULLMQ, 30, 9, 1), (BULLMQ, 30, 11, 3), (BULLMQ, 300, 90, 1), (SIDEKIQ, 300, 8, 1), (SIDEKIQ, 300, 9, 3)],
)
def test_jobs_are_short_if_a_minute_of_them_took_a_third_of_the_time_that_they_would_get(
    shutdown, grace, seconds, left
):
    workload, sample = Workload(web(3, grace_seconds=grace), ()), reading(1, shutdown, everyone(3, seconds))
    assert len(workload.run(sample, steps=59)) == 3
    assert workload.decision.busy.until == NOW + (60 if left == 1 else HOURS_6)
    assert len(workload.run(sample)) == left


@pytest.mark.parametrize("restarts", [False, True])
def test_one_long_job_is_remembered_for_a_day(restarts):
    workload, sample = Workload(web(2), (), busyPods={"maxWaitSeconds": 10**6}), reading(1, BULLMQ, everyone(2, 1))
    workload.step(reading(2, BULLMQ, everyone(2, 60)))
    if restarts:
        workload.restart()
    steps = (workload.step(sample._replace(time=workload.now), seconds=3600) for _ in range(27))
    assert [len(each) for each in steps].index(1) in (24, 25, 26)


def test_the_work_of_a_draining_pod_is_no_demand_on_the_others():
    pods = [pod("web-0"), pod("web-1", terminating=True, drain=Drain(NOW, NOW + 600))]
    sample = reading(4, CELERY, {"web-0": [1], "web-1": [9, 9, 9]})
    assert first_decision(spec(queue(), behavior=AT_ONCE), 1, sample, pods=pods).desired == 1


def test_with_remote_control_off_the_status_says_what_cannot_be_seen_and_what_is_held_counts():
    sample = reading(1, CELERY, {}, roll_call=True)._replace(parts=(("waiting", 0), ("running", 0), ("stranded", 5000)))
    (proposal,) = first_decision(spec(queue(), behavior=AT_ONCE), 2, sample, pods=web(2)).proposals
    assert (proposal.replicas, dict(proposal.sample.parts)) == (5, {"waiting": 0, "unacknowledged": 5000})
    assert "remote control is off" in proposal.sample.note
    (asleep,) = first_decision(spec(queue(), low=0), 0, sample).proposals
    assert (asleep.replicas, asleep.sample.note) == (1, None)


def test_with_no_wait_the_count_falls_although_the_idle_pod_keeps_changing():
    workload = Workload(web(8), (), busyPods={"maxWaitSeconds": 0})
    for turn in range(12):
        workload.busy = set(workload.names()) - {f"web-{turn % 8}"}
        workload.step(2)
    assert workload.replicas == 2


def test_a_rollout_whose_new_pods_cannot_be_made_removes_no_busy_pod():
    workload = Workload(web(8), [f"web-{n}" for n in range(6)])
    assert len(workload.run(6, is_rolling_out=True)) == 8
    assert "during a rollout" in workload.says()


@pytest.mark.parametrize(("worker", "left"), [("celery@web-7d9c-x2x4k", 3), ("celery@web-mail-7d9c-x2x4k", 1)])
def test_a_busy_pod_that_an_argo_rollouts_selector_leaves_out_is_kept(worker, left):
    target = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "web"}
    workload = Workload(web(3), (), scaleTargetRef=target)
    assert len(workload.run(reading(1, CELERY, {worker: [5]}, idle=workload.names()))) == left


@pytest.mark.parametrize("cost", [None, -(10**6), 10**6])
def test_a_mark_does_not_make_karpenter_take_its_node_for_empty(cost):
    (marked,) = with_marks([pod("web-0", deletion_cost=cost)], {"web-0"})
    assert -(2**27) < marked.deletion_cost < -(10**6)


@pytest.mark.parametrize(("terminating", "wanted"), [(False, 3), (True, 0)])
def test_celery_workers_that_stop_answering_are_not_taken_for_an_end_of_the_work(terminating, wanted):
    pods = web(3, terminating=terminating)
    sample = reading(0, CELERY, {}, silent=frozenset(each.name for each in pods), roll_call=True)
    (proposal,) = first_decision(spec(queue(), low=0, behavior=AT_ONCE), 3, sample, pods=pods).proposals
    assert proposal.replicas == wanted
