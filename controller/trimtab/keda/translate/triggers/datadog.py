"""The datadog trigger."""

from trimtab.api.rationed import MONITORING_PERIOD
from trimtab.keda.translate.hosted import period, stand_in_value, whole_number
from trimtab.keda.translate.logins import certificates, refuse_pod_identity
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, Trigger
from trimtab.keda.translate.values import joined
from trimtab.manifests.draft import Json

_COMBINATIONS = {"max": "Max", "average": "Average"}


def datadog_metric(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    trigger.ignore("hpaMetricName", "type")
    if trigger.text("type", "").lower() == "global":
        trigger.remark("type", "dropped; KEDA 2.20 too goes by metricType alone, so set that to Value")
    asks_agent = trigger.flag("useClusterAgentProxy")
    source, block = _through_agent(trigger) if asks_agent else _direct(trigger)
    target = "targetValue" if trigger.text("targetValue", "") else "queryValue"
    block = {
        "sourceRef": source_ref(trigger, "Datadog", source | period(trigger, MONITORING_PERIOD)),
        **block,
        "valueWhenEmpty": stand_in_value(trigger, "metricUnavailableValue"),
        **trigger.workload_target(target, "activationTargetValue" if asks_agent else "activationQueryValue"),
    }
    return {"type": "Datadog", "datadog": block}


def _direct(trigger: Trigger) -> tuple[Json, Json]:
    source = {
        "url": joined("https://api.", trigger.value("datadogSite", AUTH) or "datadoghq.com"),
        "apiKey": trigger.required_credential("apiKey"),
        "appKey": trigger.required_credential("appKey"),
    }
    combines = trigger.text("queryAggregator", "")
    return source, {
        "query": trigger.text("query"),
        "combine": trigger.choice("queryAggregator", _COMBINATIONS, "") if combines else None,
        "windowSeconds": whole_number(trigger, "age", 90),
        "delaySeconds": whole_number(trigger, "timeWindowOffset", 0) or None,
        "skipPoints": whole_number(trigger, "lastAvailablePointOffset", 0) or None,
    }


def _through_agent(trigger: Trigger) -> tuple[Json, Json]:
    service, namespace = (trigger.required(key, AUTH) for key in ("datadogMetricsService", "datadogNamespace"))
    port = trigger.value("datadogMetricsServicePort", AUTH) or "8443"
    source = {
        "url": joined("https://", service, ".", namespace, ":", port),
        # bearer is the only mode, so its Secret need not be read.
        "bearerToken": trigger.required_credential("token") if trigger.value("authMode", AUTH) else None,
        "tls": certificates(trigger, uses_tls=True, unsafe_in=AUTH),
    }
    return source, {"datadogMetric": f"{trigger.text('datadogMetricNamespace')}/{trigger.text('datadogMetricName')}"}


TRIGGERS = {"datadog": datadog_metric}
