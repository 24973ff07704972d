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
    assert spec.pop("jobTemplate") == {
        "metadata": {"labels": {"team": "a"}},
        "spec": {"backoffLimit": 2, "template": {"spec": {"containers": [CONTAINER], "restartPolicy": "OnFailure"}}},
    }
    assert spec.pop("metrics")[0]["redis"]["target"] == {"type": "AverageValue", "averageValue": "1"}
    bounds = {"minReplicas": 0, "maxReplicas": 100}
    assert spec == {**bounds, "mode": "Paused", "syncPeriodSeconds": 10, "failedJobsHistoryLimit": 0}
    assert result.source["password"] == {"name": "login", "key": "p"}
    dry_run(api, Converted(scaled_job(prometheus(), QUEUE), args=["--shadow"]))


@pytest.mark.parametrize(
    ("strategy", "in_hand"),
    [("default", "Included"), ("custom", "Included"), ("accurate", "Excluded"), ("eager", "Excluded")],
)
def test_the_strategy_tells_what_a_query_counts(strategy, in_hand):
    result = Converted(scaled_job(prometheus(), scalingStrategy={"strategy": strategy}))
    assert result.one("JobScaler")["spec"]["workInHand"] == in_hand
    assert f"under {strategy}, KEDA" in result.stderr


def test_a_scaled_job_and_a_scaled_object_may_share_a_name_and_keep_their_own_logins():
    queues = [trigger("redis", address="localhost:9", listName="jobs", password=each) for each in "ab"]
    result = Converted(scaled_job(queues[0]), scaled_object(queues[1]))
    assert result.status == 0
    assert len({each["metadata"]["name"] for each in result.all("Secret")}) == 2


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (scaled_job(QUEUE, prometheus(), scalingStrategy={"multipleScalersCalculation": "min"}), "in a Formula"),
        (scaled_job(cpu()), "must count work for the whole workload"),
        (scaled_job(container=CONTAINER | {"image": "${IMAGE}"}), "image: this is an unrendered template"),
        (scaled_job(prometheus(query="${QUERY}")), "query: this is an unrendered template"),
        (scaled_job(jobTargetRef={}), "containers: is required"),
    ],
)
def test_what_cannot_be_converted_is_left_out_with_the_reason(given, reason):
    assert reason in Converted(given).refusal
