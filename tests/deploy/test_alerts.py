"""Each alert, on made-up history. A real Prometheus scrapes it in one go, as samples with past timestamps."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.autoscaler.rig import running, until
from tests.autoscaler.test_crash_loops import play
from tests.decide.test_pod_statuses import crash_loop
from tests.deploy.prometheus import prometheus
from tests.deploy.rendering import only, render
from tests.support.chart import ROOT
from tests.support.core import cpu, spec
from tests.support.fake_time import on_fake_time
from tests.support.waiting import eventually
from trimtab.api.reasons import Reason
from trimtab.operator.telemetry import _AutoscalerMetrics
from trimtab.tools.sandbox.pods import Crashing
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
                label_text = ",".join(f'{key}="{text}"' for key, text in labels.items())
                yield f"{name}{{{label_text}}} {int(value)} {(end - 60 * (MINUTES - minute)) * 1000}\n"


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


def firing_at(end, ask, rules, step=60):
    """Each alert, with its labels, whose expression has held for all of its `for`."""
    for rule in rules:
        seconds = 60 * int(rule.get("for", "0m").removesuffix("m"))
        for found in ask("query_range", query=rule["expr"], start=end - seconds, end=end, step=step)["result"]:
            if len(found["values"]) == seconds // step + 1:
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


def scrapes_of_a_crash_loop(start, seconds, step):
    """What the controller exports while its target's pod crashes, and is ready for a moment at each restart."""
    scrapes = []

    @on_fake_time
    async def run():
        async with running() as rig:
            rig.add(spec(cpu(50)), 1)
            play(rig, crash_loop(Crashing(6), seconds))
            for second in range(step, seconds + 1, step):
                await until(second)
                families = _AutoscalerMetrics(rig.reconciler).collect()
                scrapes.append({(s.name, *s.labels.items()): s.value for each in families for s in each.samples})

    run()
    # Samples that bear a time get no staleness markers, so a series that is absent is given a 0.
    for key in sorted(set().union(*scrapes)):
        labels = ",".join(f'{name}="{text}"' for name, text in (("job", JOB), *key[1:]))
        for index, scrape in enumerate(scrapes, 1):
            yield f"{key[0]}{{{labels}}} {float(scrape.get(key, 0))} {(start + index * step) * 1000}\n"


def test_a_crash_loop_with_no_readiness_probe_raises_its_alert_and_keeps_it_up(tmp_path):
    [group] = only(render({"prometheusRule": {"enabled": True}}), "PrometheusRule")["spec"]["groups"]
    rules = [rule for rule in group["rules"] if rule["alert"] == "TrimtabReplicasBlocked"]
    start = int(time.time()) - 1200
    with prometheus_with(tmp_path, list(scrapes_of_a_crash_loop(start, 1200, step=5))) as ask:
        eventually(lambda: ask("query", query="trimtab_autoscaler_ready", time=start + 1200)["result"])
        for minute in range(7, 21):
            firing = firing_at(start + 60 * minute, ask, rules, step=5)
            assert [(labels["autoscaler"], labels["reason"]) for _, labels in firing] == [("web", "PodsCrashing")]


def test_alerts_can_be_labelled_and_left_out():
    values = {"enabled": True, "alertLabels": {"severity": "page"}, "disabled": ["TrimtabFlapping"]}
    [group] = only(render({"prometheusRule": values}), "PrometheusRule")["spec"]["groups"]
    assert {rule["alert"] for rule in group["rules"]} == {alert for alert, _ in FIRING} - {"TrimtabFlapping"}
    assert {rule["labels"]["severity"] for rule in group["rules"]} == {"page"}


def test_the_operations_page_has_every_reason():
    page = (ROOT / "docs/guides/operations.md").read_text()
    assert [reason for reason in Reason if f"`{reason}`" not in page] == []
