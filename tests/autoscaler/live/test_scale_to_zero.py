"""A real Prometheus, scraping a real exporter, drives a workload from zero and back."""

from prometheus_client import Gauge

from tests.servers.prometheus import Exporter, PrometheusServer
from tests.sources.objects import metric_source, prometheus_metric, ready_says, scaled
from tests.support.builders import condition, no_windows, replicas
from tests.support.waiting import consistently, eventually


def test_from_zero_to_n_and_back_holding_while_prometheus_is_dead(api, namespace, workloads, controller, tmp_path):
    with Exporter() as exporter, PrometheusServer(tmp_path, exporter) as prometheus:
        pending = Gauge("jobs_pending", "Jobs that wait", registry=exporter.registry)
        pending.set(5)
        source = api.create(metric_source(namespace, prometheus.url))
        behavior = no_windows()
        behavior["scaleDown"]["stabilizationWindowSeconds"] = 2
        metric = prometheus_metric("sum(jobs_pending)", activationThreshold="5")
        worker, scaler = scaled(api, namespace, "worker", metric, start=0, minReplicas=0, behavior=behavior)

        def reading():
            return api.get(scaler)["status"]["currentMetrics"][0]["prometheus"]["current"]

        eventually(lambda: "not above the activation" in api.get(scaler)["status"]["decision"]["steps"][0]["message"])
        assert replicas(api, worker) == 0
        pending.set(6)
        eventually(lambda: replicas(api, worker), 1)
        pending.set(40)
        eventually(lambda: api.get(worker)["status"]["readyReplicas"], 4)
        eventually(reading, {"averageValue": "10"})

        prometheus.kill()
        pending.set(0)
        assert ready_says(api, scaler, "the connection was refused")["reason"] == "FailedGetPrometheusMetric"
        consistently(lambda: replicas(api, worker), 4, seconds=5)
        eventually(lambda: condition(api, source, "Ready")["reason"], "Unreachable")
        assert replicas(api, worker) == 4

        prometheus.start()
        eventually(lambda: replicas(api, worker), 0)
        eventually(lambda: condition(api, scaler, "ScaledToZero")["status"], "True")
        eventually(lambda: condition(api, source, "Ready")["reason"], "Reachable")
        pending.set(20)
        eventually(lambda: replicas(api, worker), 2)
