"""The recording rules that give KEDA's and the HPA's series, run by promtool on what the controller exports."""

import re

import pytest

from tests.deploy.prometheus import check_with_promtool, needs_promtool, selector
from tests.deploy.rendering import only, render
from tests.keda.playing import HELD, with_metadata
from tests.simulation.objects import scaled_job, scaled_object, trigger
from tests.support.builders import autoscaler, deployment, external_metric
from tests.support.chart import ROOT
from trimtab.operator.telemetry import registry

JOB, ON = "trimtab-system/trimtab", {"enabled": True}
HPA = "kube_horizontalpodautoscaler"
# For each query, the values by the one label that it keeps.
EXPECTED = {
    ("keda_scaler_metrics_value{job='keda-operator', namespace='shop'}", "scaledObject"): {"web": 90, "work": 0},
    ("keda_scaler_active{exported_namespace='shop', scaler='HTTP', triggerIndex='0'}", "scaledObject"): {
        "web": 1,
        "blind": 0,
        "work": 0,
    },
    ("keda_scaler_active", "type"): {"scaledobject": 1, "scaledjob": 0},
    ("keda_scaled_object_paused", "scaledObject"): {"web": 0, "blind": 0, "paused": 1, "grid": 0},
    ("delta(keda_scaler_detail_errors_total[2m])", "scaledObject"): {"web": 0, "blind": 2, "work": 0},
    ("delta(keda_scaled_object_errors_total[2m])", "scaledObject"): {"web": 0, "blind": 2, "grid": 2},
    ("keda_scaled_job_errors_total", "scaledJob"): {"work": 0},
    ("keda_resource_registered_total", "type"): {"scaled_object": 4, "scaled_job": 1},
    (f"{HPA}_spec_max_replicas{{job='kube-state-metrics', namespace='shop'}}", "horizontalpodautoscaler"): {
        "keda-hpa-web": 4,
        "mine": 100,
        "keda-hpa-paused": 100,
        "own": 7,
    },
    (f"{HPA}_status_current_replicas == {HPA}_spec_max_replicas", "horizontalpodautoscaler"): {"keda-hpa-web": 4},
    (f"{HPA}_status_desired_replicas == {HPA}_spec_min_replicas", "horizontalpodautoscaler"): {"own": 2},
    (f"{HPA}_status_target_metric / {HPA}_spec_target_metric", "horizontalpodautoscaler"): {
        "keda-hpa-web": 2.25,
        "own": 1,
    },
    (f"{HPA}_status_condition{{condition='ScalingLimited', status='true'}} == 1", "horizontalpodautoscaler"): {
        "keda-hpa-web": 1
    },
    (f"{HPA}_status_condition{{condition='ScalingActive', status='false'}} == 1", "horizontalpodautoscaler"): {
        "mine": 1
    },
}


def exported(world):
    for name, value in {"visits": 90, "items": 0, "queue": 20}.items():
        world.metrics.set("shop", name, value)
    targets = {
        name: world.api.create(deployment("shop", name)) for name in ("web", "blind", "paused", "held", "own", "new")
    }
    visits, mine = trigger("shop", "visits"), {"horizontalPodAutoscalerConfig": {"name": "mine"}}
    for body in (
        scaled_object("shop", "web", visits, maxReplicaCount=4),
        scaled_object("shop", "blind", trigger("shop", "absent"), advanced=mine),
        with_metadata(scaled_object("shop", "paused", visits), annotations={"autoscaling.keda.sh/paused": "true"}),
        with_metadata(scaled_object("shop", "held", visits), **HELD),
        scaled_object("shop", "grid", {"type": "solr"}),
        with_metadata(scaled_object("shop", "kedas-grid", {"type": "solr"}), **HELD),
        scaled_job("shop", "work", trigger("shop", "items")),
        autoscaler(targets["own"], external_metric(), minReplicas=2, maxReplicas=7),
        # Its HPA is still there.
        autoscaler(targets["new"], external_metric(), mode="Shadow"),
    ):
        world.api.create(body)
    replica = world.start_controller()
    world.run(60)
    families = replica._as_if_running(lambda: list(registry(replica.controller).collect()))
    return [sample for family in families for sample in family.samples if sample.name.startswith("trimtab_")]


@needs_promtool
@pytest.mark.parametrize("scraped", [{}, {"namespace": "trimtab-system"}], ids=["labels honoured", "labels overridden"])
def test_the_recorded_series_answer_the_usual_queries_through_a_failover(world, tmp_path, scraped):
    groups = only(render({"prometheusRule": ON | {"kedaSeries": ON, "hpaSeries": ON}}), "PrometheusRule")["spec"][
        "groups"
    ][1:]
    given = [
        {
            "series": selector(each.name, each.labels | scraped | {"job": JOB, "pod": pod}),
            "values": values.format(each.value * 1),
        }
        for each in exported(world)
        for pod, values in (("old", "{0}+0x3"), ("new", "_ _ _ {0}+0x3"))
    ]
    real = selector(f"{HPA}_metadata_generation", {"namespace": "shop", "horizontalpodautoscaler": "new"})
    checks = [
        {
            "expr": f"sum by ({label}) ({query})",
            "eval_time": "4m",
            "exp_samples": [{"labels": selector("", {label: name}), "value": value} for name, value in values.items()],
        }
        for (query, label), values in EXPECTED.items()
    ]
    test = {"interval": "1m", "input_series": [*given, {"series": real, "values": "1+0x6"}], "promql_expr_test": checks}
    check_with_promtool(tmp_path, groups, test)

    recorded = {rule["record"] for group in groups for rule in group["rules"] if ":" not in rule["record"]}
    assert recorded == set(re.findall(rf"`((?:keda|{HPA})_\w+)`", (ROOT / "docs/guides/keda.md").read_text()))
