"""A repeating load on the real control plane.

A PromQL query over `time()` has a past as soon as Prometheus starts, so the backfill finds three weeks of the pattern.
Five workloads have it a minute apart, so that one of them is always about to rise.
"""

import time

from tests.autoscaler.forecast.rig import empty_history
from tests.servers.prometheus import Exporter, PrometheusServer
from tests.sources.mock_prometheus import Answer, MockPrometheus, vector
from tests.sources.objects import metric_source, prometheus_metric, scaled
from tests.support.builders import autoscaler, cpu_metric, create_pod, deployment, pod, replicas
from tests.support.reading import wait_for_decisions
from tests.support.waiting import eventually

CYCLE, RISES = 300, range(5, 300, 60)
LEAD = 30


def query(rise):
    return f"5 + 50 * ((time() - {rise}) % {CYCLE} < bool 60)"


def only_the_present(rise):
    def answer(request):
        if request.path.endswith("query_range"):
            return Answer(b"", 503)
        return vector(5 + 50 * ((time.time() - rise) % CYCLE < 60))

    return answer


def test_a_workload_is_scaled_before_each_rise_also_after_a_restart(api, namespace, start_controller, tmp_path):
    def forecasts():
        return [api.get(autoscaler)["status"]["forecast"] for _, autoscaler in fleet.values()]

    def scaled_before_its_rise():
        """Every rise finds its replicas ready. Go on until one of them was seen to come from rest."""
        soonest = (int(time.time() + 5) // 60 + 2) * 60 + RISES[0]
        for rise in range(soonest, soonest + 180, 60):
            target, autoscaler = fleet[rise % CYCLE]
            counts = set()
            while time.time() < rise - LEAD and not (1 in counts and replicas(api, target) == 6):
                counts.add(replicas(api, target))
                time.sleep(0.5)
            assert replicas(api, target) == 6
            if 1 in counts:
                break
        assert 1 in counts
        assert time.time() < rise
        eventually(lambda: api.get(autoscaler)["status"]["recentChanges"][-1]["message"], lambda m: "forecast" in m)
        return rise, autoscaler

    with Exporter() as exporter, PrometheusServer(tmp_path, exporter) as prometheus:
        source = api.create(metric_source(namespace, prometheus.url))
        fleet = {
            rise: scaled(api, namespace, f"web-{rise}", prometheus_metric(query(rise)), forecast={"leadSeconds": LEAD})
            for rise in RISES
        }
        histories = [api.create(empty_history(autoscaler)) for _, autoscaler in fleet.values()]
        first = start_controller()
        eventually(lambda: {each["reason"] for each in forecasts()}, {"Predictable"}, timeout=120, interval=0.5)
        eventually(lambda: all(api.get(each)["spec"]["series"] for each in histories))
        rise, autoscaler = scaled_before_its_rise()
        changes = api.get(autoscaler)["status"]["recentChanges"]
        first.kill()

    # The successor's server has no past, so all that it knows comes from the DemandHistories.
    with MockPrometheus() as forgetful:
        forgetful.answers = {query(rise): only_the_present(rise) for rise in RISES}
        api.patch(source, {"spec": {"prometheus": {"url": forgetful.url}}})
        wait_for_decisions(start_controller(), 3 * len(fleet))
        eventually(lambda: {each["reason"] for each in forecasts()}, {"Predictable"}, interval=0.5)
        # With no scale-down window, only the forecast holds these replicas, even while its history is being read.
        assert api.get(autoscaler)["status"]["recentChanges"] == changes or time.time() > rise + 60
        later, _ = scaled_before_its_rise()
        assert later > rise


def test_with_no_history_it_sees_pods_at_their_limit(api, namespace, metrics, controller):
    web = api.create(deployment(namespace, replicas=2))
    for name in ("one", "two"):
        body = pod(namespace, name, "web", owner=web)
        body["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "1"}, "limits": {"cpu": "1"}}
        metrics.set_usage(create_pod(api, body), cpu="1")
    scaler = api.create(autoscaler(web, cpu_metric(50), forecast={}))
    status = eventually(lambda: api.get(scaler)["status"]["forecast"], lambda now: now["reason"] == "AtCpuLimit")
    assert (status["state"], status["replicas"]) == ("Acting", 8)
    eventually(lambda: replicas(api, web), lambda count: count > 4)
