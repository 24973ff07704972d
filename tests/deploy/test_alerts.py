"""Each alert, on made-up history. A real Prometheus scrapes it in one go, as samples with past timestamps."""

import threading
import time
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.autoscaler.rig import running, until
from tests.autoscaler.test_crash_loops import play
from tests.decide.test_pod_records import container, record
from tests.decide.test_pod_statuses import BEGAN, being_created, crash_loop, ended, stamp
from tests.deploy.prometheus import check_with_promtool, needs_promtool, prometheus, selector
from tests.deploy.rendering import only, render
from tests.support.chart import ROOT
from tests.support.core import cpu, spec
from tests.support.fake_time import on_fake_time
from tests.support.waiting import eventually
from trimtab.api.reasons import Reason
from trimtab.operator.telemetry import _AutoscalerMetrics
from trimtab.tools.sandbox.pods import Crashing, pod_status
from trimtab.tools.sandbox.ports import LOOPBACK

MINUTES = 40
JOB = "trimtab-system/trimtab"


def steady(value):
    return lambda minute: value


def for_the_last(minutes, value, before):
    return lambda minute: value if minute >= MINUTES - minutes else before


def series(name, value_at, /, **labels):
    return f"trimtab_{name}", {"job": JOB} | labels, value_at


def of(autoscaler, name, value_at, **labels):
    return series(f"autoscaler_{name}", value_at, namespace="shop", autoscaler=autoscaler, **labels)


def capped(autoscaler, minutes, floor):
    return [
        of(autoscaler, "limited", for_the_last(minutes, 1, None), reason="TooManyReplicas"),
        of(autoscaler, "min_replicas", steady(floor)),
        of(autoscaler, "max_replicas", steady(10)),
    ]


HISTORY = [
    series("leader", lambda minute: minute < MINUTES - 1, shard="default", instance="old"),
    series("leader", for_the_last(0, 1, 0), shard="default", instance="new"),
    series("leader", for_the_last(5, 0, 1), shard="leaderless"),
    series("leader", steady(1), shard="gone", job="another/release"),
    series("loop_lag_seconds", for_the_last(8, 20, 0), shard="slow"),
    series("loop_lag_seconds", for_the_last(2, 20, 0), shard="briefly-slow"),
    series("autoscalers_undecided", steady(3), shard="stuck"),
    series("autoscalers_undecided", for_the_last(2, 500, 0), shard="starting"),
    series("api_requests_total", lambda minute: 30 * minute, shard="refused", code="200"),
    series("api_requests_total", lambda minute: 30 * minute, shard="refused", code="403"),
    series("api_requests_total", lambda minute: 30 * minute, shard="contended", code="200"),
    series("api_requests_total", lambda minute: 30 * minute, shard="contended", code="409"),
    series("api_requests_total", lambda minute: minute, shard="contended", code="500"),
    of("blind", "metric_failing", lambda minute: 1 if minute < MINUTES - 3 else None, instance="old"),
    of("blind", "metric_failing", for_the_last(3, 1, None), instance="new"),
    of("blind", "ready", steady(0)),
    of("blinking", "metric_failing", for_the_last(3, 1, 0)),
    of("blinking", "ready", for_the_last(3, 0, 1)),
    of("orphan", "ready", for_the_last(12, 0, 1)),
    of("over-quota", "blocked_replicas", for_the_last(12, 9, None), reason="QuotaExceeded"),
    of("over-quota", "ready", for_the_last(12, 0, 1)),
    of("awaiting-a-node", "blocked_replicas", for_the_last(3, 2, None), reason="Unschedulable"),
    of("waiting", "overdue_seconds", for_the_last(4, 90, None)),
    of("a-little-late", "overdue_seconds", for_the_last(4, 20, None)),
    series("job_scaler_ready", for_the_last(12, 0, 1), job_scaler="encode"),
    series("job_scaler_ready", for_the_last(3, 0, 1), job_scaler="resize"),
    series("keda_not_served", for_the_last(12, 1, None), name="grid"),
    series("keda_not_served", for_the_last(3, 1, None), name="mended"),
    of("elsewhere", "ready", steady(0), job="another/release"),
    *capped("starved", 20, floor=1),
    *capped("peaking", 5, floor=1),
    *capped("fixed", 20, floor=10),
    of("flapping", "current_replicas", lambda minute: 4 + 3 * (minute // 3 % 2)),
    of("one-spike", "current_replicas", lambda minute: 30 - abs(minute - 25)),
]
FIRING = {
    ("TrimtabNoLeader", "leaderless"),
    ("TrimtabNoLeader", "gone"),
    ("TrimtabLoopLate", "slow"),
    ("TrimtabAutoscalersUndecided", "stuck"),
    ("TrimtabAutoscalerOverdue", "waiting"),
    ("TrimtabApiRequestsFailing", "refused"),
    ("TrimtabMetricFailing", "blind"),
    ("TrimtabReplicasBlocked", "over-quota"),
    ("TrimtabAutoscalerNotReady", "orphan"),
    ("TrimtabJobScalerNotReady", "encode"),
    ("TrimtabKedaObjectNotServed", "grid"),
    ("TrimtabAtMaxReplicas", "starved"),
    ("TrimtabFlapping", "flapping"),
}


def exposition(end):
    for minute in range(MINUTES + 1):
        for name, labels, value_at in HISTORY:
            if (value := value_at(minute)) is not None:
                yield f"{selector(name, labels)} {int(value)} {(end - 60 * (MINUTES - minute)) * 1000}\n"


@contextmanager
def prometheus_with(tmp_path, lines):
    class Exporter(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write("".join(lines).encode())

    with HTTPServer((LOOPBACK, 0), Exporter) as exporter:
        threading.Thread(target=exporter.serve_forever, daemon=True).start()
        targets = [{"targets": [f"{LOOPBACK}:{exporter.server_port}"]}]
        with prometheus(tmp_path, {"job_name": "history", "honor_labels": True, "static_configs": targets}) as ask:
            yield ask
        exporter.shutdown()


def firing_at(end, ask, rules):
    """Each alert, with its labels, whose expression has held for all of its `for`."""
    for rule in rules:
        seconds = 60 * int(rule.get("for", "0m").removesuffix("m"))
        for found in ask("query_range", query=rule["expr"], start=end - seconds, end=end, step=60)["result"]:
            if len(found["values"]) == seconds // 60 + 1:
                yield rule["alert"], found["metric"] | rule["labels"]


def test_alerts_fire_on_lasting_trouble_alone(tmp_path):
    objects = render({"prometheusRule": {"enabled": True}, "shards": ["leaderless", "gone"]})
    [group] = only(objects, "PrometheusRule")["spec"]["groups"]
    end = int(time.time()) // 60 * 60
    with prometheus_with(tmp_path, list(exposition(end))) as ask:
        eventually(lambda: ask("query", query="trimtab_leader", time=end)["result"])
        firing = {
            (alert, next(labels[key] for key in ("autoscaler", "job_scaler", "name", "shard") if key in labels))
            for alert, labels in firing_at(end, ask, group["rules"])
        }

    assert firing == FIRING
    assert {alert for alert, _ in FIRING} == {rule["alert"] for rule in group["rules"]}


# A crash loop with no readiness probe, as a real kubelet reported it, in seconds. For each run of the container: when
# it began and ended, when the kubelet called it ready, and when it told of the end. One run was too short to be seen.
RUNS = [
    (37, 37, 38, 39),
    (42, 42, 43, 45),
    (61, 62, None, 63),
    (103, 103, 104, 105),
    (151, 152, 152, 157),
    (248, 249, 248, 249),
    (451, 451, 468, 486),
    (763, 763, 765, 768),
    (1072, 1072, 1072, 1073),
]
# Before these restarts, the node had removed the dead container and the record of its exit.
EXIT_FORGOTTEN = (6, 7)


def recorded_crash_loop():
    """(seconds, Pod) for each status."""

    def pod(since, restarts, state, last_state):
        status = pod_status("Running", "running" in state, BEGAN, BEGAN + timedelta(seconds=since), ["app"])
        status["containerStatuses"][0] |= {"state": state, "lastState": last_state, "restartCount": restarts}
        return record(container(), **status)

    yield 0, being_created()
    last_exit = {}
    for restarts, (start, end, seen_ready, seen_ended) in enumerate(RUNS):
        known_exit, last_exit = {} if restarts in EXIT_FORGOTTEN else last_exit, ended(start, end, 1)
        if seen_ready:
            yield seen_ready, pod(seen_ready, restarts, {"running": {"startedAt": stamp(start)}}, known_exit)
            unready = seen_ended
        yield seen_ended, pod(unready, restarts, last_exit, known_exit)
        if restarts:
            yield seen_ended + 1, pod(unready, restarts, {"waiting": {"reason": "CrashLoopBackOff"}}, last_exit)


def series_exported(life, seconds):
    """What a scrape in each second finds while the target's one pod goes through `life`, as promtool's input."""
    scrapes = []

    @on_fake_time
    async def run():
        async with running() as rig:
            rig.add(spec(cpu(50)), 1)
            play(rig, life)
            for second in range(seconds + 1):
                await until(second)
                samples = (each for family in _AutoscalerMetrics(rig.reconciler).collect() for each in family.samples)
                scrapes.append({selector(each.name, each.labels | {"job": JOB}): float(each.value) for each in samples})

    run()
    return [
        {"series": name, "values": " ".join(str(scrape.get(name, "stale")) for scrape in scrapes)}
        for name in set().union(*scrapes)
    ]


@needs_promtool
@pytest.mark.parametrize("life", [recorded_crash_loop(), crash_loop(Crashing(6), 1200)], ids=["recorded", "sandbox's"])
def test_a_crash_loop_with_no_readiness_probe_raises_its_alert_and_keeps_it_up(tmp_path, life):
    groups = only(render({"prometheusRule": {"enabled": True}}), "PrometheusRule")["spec"]["groups"]
    firing = 'sum by (autoscaler, reason) (ALERTS{alertname="TrimtabReplicasBlocked", alertstate="firing"})'
    alert = {"labels": '{autoscaler="web", reason="PodsCrashing"}', "value": 1}
    checks = [{"expr": firing, "eval_time": "5m", "exp_samples": []}]
    checks += [{"expr": firing, "eval_time": f"{second}s", "exp_samples": [alert]} for second in range(420, 1201, 5)]
    test = {"interval": "1s", "input_series": series_exported(life, 1200), "promql_expr_test": checks}
    check_with_promtool(tmp_path, groups, test, evaluation_interval="5s")


def test_alerts_can_be_labelled_and_left_out():
    values = {"enabled": True, "alertLabels": {"severity": "page"}, "disabled": ["TrimtabFlapping"]}
    [group] = only(render({"prometheusRule": values}), "PrometheusRule")["spec"]["groups"]
    assert {rule["alert"] for rule in group["rules"]} == {alert for alert, _ in FIRING} - {"TrimtabFlapping"}
    assert {rule["labels"]["severity"] for rule in group["rules"]} == {"page"}


def test_the_operations_page_has_every_reason():
    page = (ROOT / "docs/guides/operations.md").read_text()
    assert [reason for reason in Reason if f"`{reason}`" not in page] == []
