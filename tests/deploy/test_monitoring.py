"""A real Prometheus, set up as the ServiceMonitor says, scrapes the real controller."""

import json
import re

import pytest

from tests.deploy.prometheus import prometheus
from tests.deploy.rendering import only, render
from tests.deploy.scaling import assert_scales, autoscaled, demand
from tests.support.builders import autoscaler, create_pod, deployment, external_metric, pod
from tests.support.chart import ROOT
from tests.support.waiting import eventually

ON = {"enabled": True}
JOB = "trimtab-system/trimtab"


def scrape_config(objects, address, openshift):
    """What the Prometheus Operator makes of the ServiceMonitor, with one pod discovered at `address`."""
    monitor, service = only(objects, "ServiceMonitor")["spec"], only(objects, "Service")
    pod_labels = only(objects, "Deployment")["spec"]["template"]["metadata"]["labels"]
    [endpoint] = monitor["endpoints"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod_labels.items()
    assert [port["name"] for port in service["spec"]["ports"]] == [endpoint["port"]]

    discovered = {"__meta_kubernetes_pod_label_" + re.sub(r"\W", "_", key): value for key, value in pod_labels.items()}
    return {
        "job_name": "serviceMonitor",
        "honor_labels": endpoint["honorLabels"] and not openshift,
        "static_configs": [{"targets": [address], "labels": discovered | {"namespace": "trimtab-system"}}],
        "relabel_configs": [
            {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in step.items()}
            for step in endpoint["relabelings"]
        ],
    }


def dashboard_queries(objects, namespace):
    """Each panel's queries and each variable's series, as Grafana would send them."""
    [text] = only(objects, "ConfigMap")["data"].values()
    for variable, value in {"job": JOB, "namespace": namespace, "autoscaler": "web", "__rate_interval": "1m"}.items():
        text = text.replace(f"${variable}", value)
    dashboard = json.loads(text)
    panels = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]
    variables = [each["query"] for each in dashboard["templating"]["list"] if each["type"] == "query"]
    return panels + [re.sub(r"label_values\((.*), (\w+)\)", r"count by (\2) (\1)", query) for query in variables]


@pytest.mark.parametrize("openshift", [False, True], ids=["labels honoured", "labels overridden"])
def test_rules_and_dashboard_work_on_what_the_controller_exports(
    cluster, api, namespace, start_controller, tmp_path, openshift
):
    objects = render({"serviceMonitor": ON, "prometheusRule": ON, "dashboard": ON})
    [group] = only(objects, "PrometheusRule")["spec"]["groups"]
    controller = start_controller(f"--keda-namespaces={namespace}")
    web = autoscaled(cluster, namespace)
    assert_scales(cluster, web, 10)
    demand(cluster, web, 50)
    api.create(autoscaler(api.create(deployment(namespace, "blind")), external_metric("absent")))
    api.create(autoscaler(deployment(namespace, "orphan"), external_metric("web")))
    create_pod(api, pod(namespace, "stuck", "stuck", ready=False))
    api.create(autoscaler(api.create(deployment(namespace, "stuck", 2)), external_metric("web"), pinnedReplicas=2))

    with prometheus(
        tmp_path, scrape_config(objects, controller.url.removeprefix("http://"), openshift), [group]
    ) as ask:

        def alerts():
            found = (alert["labels"] for alert in ask("alerts")["alerts"])
            # How late the loop is, and the share of failed requests, depend on the machine.
            certain = (each for each in found if "autoscaler" in each or each["alertname"] == "TrimtabNoLeader")
            return {(each["alertname"], each.get("autoscaler_namespace"), each.get("autoscaler")) for each in certain}

        expected = {"AtMaxReplicas": "web", "MetricFailing": "blind", "AutoscalerNotReady": "orphan"}
        expected["ReplicasBlocked"] = "stuck"
        eventually(alerts, {(f"Trimtab{alert}", namespace, name) for alert, name in expected.items()})
        for alert in ask("alerts")["alerts"]:
            if "autoscaler" in alert["labels"]:
                assert namespace in alert["annotations"]["description"]
                assert alert["labels"]["namespace"] == ("trimtab-system" if openshift else namespace)
            if alert["labels"]["alertname"] == "TrimtabReplicasBlocked":
                assert "/stuck, 2 wanted, 1 existing, 0 ready: PodsNotReady." in alert["annotations"]["description"]
        eventually(
            lambda: [rule["health"] for rule in ask("rules")["groups"][0]["rules"]], ["ok"] * len(group["rules"])
        )

        queries = dashboard_queries(objects, namespace)
        eventually(lambda: [query for query in queries if not ask("query", query=query)["result"]], [], interval=1)

        def metric_names(text):
            return set(re.findall(r"\b(?:trimtab|process)_[a-z_]+", text))

        # Some have no series while all is well.
        declared = re.findall(r"^# TYPE (\S+)", controller.metrics_text(), re.MULTILINE)
        exported = {*ask("label/__name__/values"), *declared}
        assert metric_names(" ".join(queries + [rule["expr"] for rule in group["rules"]])) <= exported
        manual = (ROOT / "docs/reference/monitoring.md").read_text()
        assert {name for name in exported if name.startswith("trimtab_")} <= metric_names(manual) <= exported
        runbook = (ROOT / "docs/guides/operations.md").read_text()
        assert [rule["alert"] for rule in group["rules"] if f"`{rule['alert']}`" not in runbook] == []

        controller.stop()
        eventually(alerts, {("TrimtabNoLeader", None, None)})
