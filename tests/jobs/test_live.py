"""JobScalers on the real API server. Unless a test runs the Job controller, their Jobs stay as they were created."""

import json

import pytest

from tests.jobs.objects import POD, is_finished, job_scaler, jobs_of
from tests.support.builders import cpu_metric, external_metric
from tests.support.reading import event_messages, scraped, wait_for_reason
from tests.support.waiting import consistently, eventually
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.tools.sandbox.client import RequestError

pytestmark = pytest.mark.xdist_group("jobs")
CREATIONS = r"POST \S*/jobs\?fieldV"


def names(api, scaler):
    return sorted(int(job["metadata"]["name"].rpartition("-")[2]) for job in jobs_of(api, scaler))


def settles_at(api, scaler, count):
    __tracebackhide__ = True
    eventually(lambda: [api.get(scaler)["status"][f"{each}Replicas"] for each in ("current", "desired")], [count] * 2)
    assert names(api, scaler) == list(range(1, count + 1))


def test_work_gets_its_jobs_once_and_nothing_done_to_the_job_scaler_ends_them(api, namespace, metrics, start, trimtab):
    metrics.set_external(namespace, "work", 10)
    scaler, controller = api.create(job_scaler(namespace, mode="Shadow")), start("--no-leader-election")
    wait_for_reason(api, scaler, "Ready", "Shadowing")
    assert (api.get(scaler)["status"]["desiredReplicas"], names(api, scaler)) == (10, [])

    api.patch(scaler, {"spec": {"mode": "Active"}})
    settles_at(api, scaler, 10)
    assert "Started 10 Jobs, up to work-10" in eventually(lambda: event_messages(api, scaler, "StartedJobs"))[0]
    assert [scraped(controller, f"trimtab_job_scaler_{name}") for name in ("ready", "unfinished_jobs")] == [1, 10]
    first = jobs_of(api, scaler)
    assert not any("ownerReferences" in job["metadata"] for job in first)

    metrics.set_external(namespace, "work", 30)
    wait_for_reason(api, scaler, "ScalingLimited", "TooManyReplicas")
    settles_at(api, scaler, 20)
    status, explained = trimtab("status").stdout, trimtab("explain", "work").stdout
    assert status.splitlines()[1].split()[:6] == ["work", "Jobs", "Active", "20", "0-20", "AtMax"]
    assert "20 unfinished, 20 of them not ready yet" in explained and "When a Job finishes" in explained

    api.patch(scaler, {"spec": {"jobTemplate": {"metadata": {"labels": {"edited": "yes"}}}, "mode": "Paused"}})
    wait_for_reason(api, scaler, "Ready", "Paused")
    api.delete(scaler)
    settles_at(api, api.create(job_scaler(namespace, maxReplicas=22)), 22)
    assert all(job in jobs_of(api, scaler) for job in first)


def test_no_lost_reply_late_watch_or_failover_creates_a_job_too_many(api, namespace, metrics, start):
    metrics.set_external(namespace, "work", 0)
    scaler = api.create(job_scaler(namespace, maxReplicas=100))
    leader, standby = start(), start()
    wait_for_reason(api, scaler, "Ready", "Autoscaling")
    for each in (leader, standby):
        each.proxy.fail(r"/jobs\?watch", hold="events")
    leader.proxy.fail(CREATIONS, 504, applied=True, times=2)
    leader.proxy.fail(CREATIONS, 500, times=2)
    metrics.set_external(namespace, "work", 12)
    settles_at(api, scaler, 12)

    assert leader.stop() == 0
    metrics.set_external(namespace, "work", 15)
    settles_at(api, scaler, 15)


def test_what_keeps_jobs_from_starting_is_in_the_status(api, namespace, metrics, start):
    typo = {"spec": {"template": POD, "backofLimit": 1}}
    no_image = {"spec": {"template": {"spec": POD["spec"] | {"containers": [{"name": "work"}]}}}}
    cases = {
        "typo": ({"jobTemplate": typo}, "InvalidJobTemplate", 'unknown field "spec.backofLimit"'),
        "no-image": (
            {"jobTemplate": no_image},
            "InvalidJobTemplate",
            "spec.template.spec.containers[0].image: Required",
        ),
        "blind": ({}, "FailedGetExternalMetric", "external metric blind failed"),
        "unsure": ({"workInHand": None}, "FailedGetExternalMetric", "set spec.workInHand"),
        "quota": ({}, "FailedCreateJob", "exceeded quota: jobs"),
    }
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"namespace": namespace, "name": "jobs"}}
    quota = api.create(quota | {"spec": {"hard": {"count/jobs.batch": "2"}}})
    api.patch(quota, {"status": {"hard": {"count/jobs.batch": "2"}, "used": {"count/jobs.batch": "0"}}}, "status")
    for name, value in {"typo": 0, "no-image": 0, "unsure": 5, "quota": 5}.items():
        metrics.set_external(namespace, name, value)
    scalers = {name: api.create(job_scaler(namespace, name=name, **fields)) for name, (fields, *_) in cases.items()}
    controller = start("--no-leader-election")
    for name, (_, reason, words) in cases.items():
        assert words in wait_for_reason(api, scalers[name], "Ready", reason)
    wait_for_reason(api, scalers["typo"], "Stalled", "InvalidJobTemplate")
    assert [len(jobs_of(api, each)) for each in scalers.values()] == [0, 0, 0, 0, 2]

    def tries():
        return sorted({round(each.time) for each in controller.proxy.seen(CREATIONS)})

    eventually(tries, lambda seconds: seconds[-1] - seconds[-2] >= 4)
    api.delete(quota)
    settles_at(api, scalers["quota"], 5)


def test_jobs_that_fail_at_once_back_off_and_only_the_latest_are_kept(api, namespace, metrics, start, job_controller):
    metrics.set_external(namespace, "work", 5)
    scaler, pods = api.create(job_scaler(namespace, failedJobsHistoryLimit=2)), api.path("v1", "Pod", namespace)
    start("--no-leader-election")

    def fail_pods():
        for pod in api.list(pods, fieldSelector="status.phase=Pending"):
            api.patch(f"{pods}/{pod['metadata']['name']}/status", {"status": {"phase": "Failed"}})
        return api.get(scaler)["status"]

    eventually(fail_pods, lambda status: status["conditions"][0]["reason"] == "JobsFailing")
    assert "BackoffLimitExceeded" in wait_for_reason(api, scaler, "Ready", "JobsFailing")
    eventually(
        fail_pods,
        lambda status: [status["recentChanges"][-1][each] for each in ("fromReplicas", "toReplicas")] == [0, 1],
    )
    eventually(lambda: sum(map(is_finished, jobs_of(api, scaler))), 2)


def test_jobs_are_off_unless_asked_for(api, namespace, metrics, controller):
    metrics.set_external(namespace, "work", 5)
    scaler = api.create(job_scaler(namespace, minReplicas=1))
    assert "jobs.namespaces" in wait_for_reason(api, scaler, "Ready", "JobsNotAllowed")
    consistently(lambda: names(api, scaler), [], seconds=2)


def test_whoever_may_not_create_jobs_may_not_write_a_job_scaler(cluster, api, namespace, release):
    def grant(user, resources):
        cluster.kubectl("create", "role", user, "-n", namespace, "--verb=*", f"--resource={resources}")
        cluster.kubectl("create", "rolebinding", user, "-n", namespace, f"--role={user}", f"--user={user}")

    def apply_as(user, **fields):
        body = json.dumps(job_scaler(namespace, **fields))
        return cluster.kubectl("apply", "-f", "-", f"--as={user}", stdin=body, check=False).stderr

    grant("scaler-only", "jobscalers.trimtab.dev")
    grant("both", "jobscalers.trimtab.dev,jobs.batch")
    eventually(lambda: apply_as("both"), "")
    limits = iter(range(21, 1000))
    eventually(lambda: "only someone who may create Jobs" in apply_as("scaler-only", maxReplicas=next(limits)))
    assert "only someone who may create Jobs" in apply_as("scaler-only", name="another")
    assert apply_as("both", maxReplicas=5) == ""


@pytest.mark.parametrize(
    ("metric", "fields", "words"),
    [
        (cpu_metric(), {}, "not per pod"),
        (external_metric(value="5"), {}, "must be an AverageValue"),
        (external_metric(fallback={"replicas": 2}), {}, "a metric that fails starts no Job"),
        (external_metric(), {"minReplicas": 21}, "must not be less than minReplicas"),
    ],
)
def test_a_spec_that_cannot_work_is_refused_here_and_by_the_api_server(api, namespace, metric, fields, words):
    body = job_scaler(namespace, metric, **fields)
    with pytest.raises(RequestError, match=words):
        api.create(body)
    with pytest.raises(ValueError, match=words):
        JobScalerSpec.model_validate(body["spec"])
