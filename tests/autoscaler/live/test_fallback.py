"""Fallbacks on the running controller."""

import time
from datetime import datetime

from tests.sources.mock_prometheus import Answer, MockPrometheus, vector
from tests.sources.objects import events, metric_source, prometheus_metric, ready_says, scaled
from tests.support.builders import condition, external_metric, replicas
from tests.support.waiting import consistently, eventually


def fallback(seconds):
    return {"fallback": {"replicas": 5, "failureDurationSeconds": seconds}}


def test_scenario_15_a_fallback_waits_wakes_from_zero_and_only_adds(api, namespace, metrics, controller):
    metrics.set_external(namespace, "queue", 80)
    with MockPrometheus() as server:
        server.default = Answer(b"", 503)
        api.create(metric_source(namespace, server.url))
        due = prometheus_metric("q", **fallback(1))
        asleep, woken = scaled(api, namespace, "asleep", due, start=0, minReplicas=0)
        targets = [
            asleep,
            scaled(api, namespace, "early", prometheus_metric("q", **fallback(3600)))[0],
            scaled(api, namespace, "larger", due, start=7)[0],
            scaled(api, namespace, "outbid", due, external_metric())[0],
            scaled(api, namespace, "external", external_metric("absent", **fallback(1)))[0],
        ]

        def counts():
            return [replicas(api, target) for target in targets]

        eventually(counts, [5, 1, 7, 8, 5])
        eventually(lambda: condition(api, woken, "FallbackActive")["status"], "True")
        eventually(lambda: "FallbackActivated" in {event["reason"] for event in events(api, namespace)})
        consistently(counts, [5, 1, 7, 8, 5], seconds=2)

        server.default = vector(0)
        eventually(counts, [0, 1, 1, 8, 5])
        eventually(lambda: condition(api, woken, "FallbackActive"), {})


def test_the_age_of_a_failure_survives_a_restart(api, namespace, start_controller):
    """The fallback's own deadline, in the status, must not move; and it must then apply, from zero."""

    def deadline():
        (step,) = (step for step in api.get(scaler)["status"]["decision"]["steps"] if step["stage"] == "Metric")
        return datetime.fromisoformat(step["until"]).timestamp()

    def decided_at():
        return datetime.fromisoformat(api.get(scaler)["status"]["decision"]["time"]).timestamp()

    first = start_controller("--no-leader-election")
    metric = prometheus_metric("q", "absent", **fallback(3600))
    worker, scaler = scaled(api, namespace, "worker", metric, start=0, minReplicas=0)
    ready_says(api, scaler, "does not exist")
    failing_since = eventually(deadline) - 3600
    first.kill()

    eventually(lambda: time.time() > failing_since + 4)
    api.patch(scaler, {"spec": {"maxReplicas": 9}})
    start_controller("--no-leader-election")
    eventually(lambda: api.get(scaler)["status"]["observedGeneration"], 2)
    assert decided_at() > failing_since + 3
    assert abs(deadline() - 3600 - failing_since) <= 1
    assert replicas(api, worker) == 0

    api.patch(scaler, {"spec": {"metrics": [prometheus_metric("q", "absent", **fallback(4))]}})
    eventually(lambda: replicas(api, worker), 5)
