import pytest

from tests.tools.convert.converting import Converted, cpu, dry_run, from_secret, prometheus, scaled_object, trigger

QUEUE = trigger("redis", address="localhost:9", listName="jobs", listLength="1", passwordFromEnv="PASSWORD")
CONTAINER = {
    "name": "work",
    "image": "work",
    "command": ["sh", "-c", "work ${PASSWORD}"],
    "env": [from_secret("PASSWORD", "login", "p")],
}


def scaled_job(*triggers, metadata=(), container=CONTAINER, **spec):
    job = {"backoffLimit": 2, "template": {"spec": {"containers": [container]}}}
    return {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledJob",
        "metadata": {"name": "web", **dict(metadata)},
        "spec": {"jobTargetRef": job, "triggers": list(triggers or [QUEUE]), **spec},
    }


def test_a_scaled_job_becomes_a_job_scaler_with_its_own_templates_environment(api):
    annotations = {"scaledjob.keda.sh/job-excluded-labels": "own", "autoscaling.keda.sh/paused": "true"}
    metadata = {"labels": {"team": "a", "own": "b"}, "annotations": annotations}
    result = Converted(scaled_job(metadata=metadata, pollingInterval=10, failedJobsHistoryLimit=0))
    spec = result.one("JobScaler")["spec"]
    named = {"scaledjob.keda.sh/name": "web"}
    labels = {"app.kubernetes.io/name": "web", "app.kubernetes.io/part-of": "web", **named, "team": "a"}
    pod = {"metadata": {"labels": named}, "spec": {"containers": [CONTAINER], "restartPolicy": "OnFailure"}}
    assert spec.pop("jobTemplate") == {
        "metadata": {"labels": labels, "annotations": {"scaledjob.keda.sh/generation": "1"}},
        "spec": {"backoffLimit": 2, "template": pod},
    }
    assert spec.pop("metrics")[0]["redis"]["target"] == {"type": "AverageValue", "averageValue": "1"}
    bounds = {"maxReplicas": 100, "strategy": {"type": "Default"}}
    assert spec == {**bounds, "mode": "Paused", "syncPeriodSeconds": 10, "failedJobsHistoryLimit": 0}
    assert result.source["password"] == {"name": "login", "key": "p"}
    dry_run(api, Converted(scaled_job(prometheus(), QUEUE), args=["--shadow"]))


@pytest.mark.parametrize(
    ("given", "strategy", "most"),
    [
        (
            {"strategy": "accurate", "pendingPodConditions": ["Ready"]},
            {"type": "Accurate", "pendingPodConditions": ["Ready"]},
            10,
        ),
        ({"strategy": "eager", "multipleScalersCalculation": "avg"}, {"type": "Eager", "combine": "Average"}, 10),
        ({"strategy": "custom", "customScalingQueueLengthDeduction": 1}, {"type": "Default"}, 10),
        (
            {"strategy": "custom", "customScalingQueueLengthDeduction": 1, "customScalingRunningJobPercentage": "0.5"},
            {"type": "Custom", "maxNeeded": 8, "deduction": 1, "unfinishedShare": "0.5"},
            24,
        ),
    ],
)
def test_the_strategy_and_the_spare_minimum_are_kept(api, given, strategy, most):
    result = Converted(scaled_job(prometheus(), scalingStrategy=given, minReplicaCount=2, maxReplicaCount=10))
    spec = result.one("JobScaler")["spec"]
    assert (spec["strategy"], spec["maxReplicas"]) == (strategy | {"spareJobs": 2}, most)
    dry_run(api, result)


def test_a_scaled_job_and_a_scaled_object_may_share_a_name_and_keep_their_own_logins():
    queues = [trigger("redis", address="localhost:9", listName="jobs", password=each) for each in "ab"]
    result = Converted(scaled_job(queues[0]), scaled_object(queues[1]))
    assert result.status == 0
    assert len({each["metadata"]["name"] for each in result.all("Secret")}) == 2


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (scaled_job(jobTargetRef={"template": {"metadata": {"labels": []}, "spec": {"containers": []}}}), "labels"),
        (scaled_job(cpu()), "must count work for the whole workload"),
        (scaled_job(container=CONTAINER | {"image": "${IMAGE}"}), "image: this is an unrendered template"),
        (scaled_job(prometheus(query="${QUERY}")), "query: this is an unrendered template"),
        (scaled_job(jobTargetRef={}), "containers: is required"),
    ],
)
def test_what_cannot_be_converted_is_left_out_with_the_reason(given, reason):
    assert reason in Converted(given).refusal
