"""The aws-cloudwatch trigger."""

from trimtab.api.rationed import MONITORING_PERIOD
from trimtab.keda.translate.hosted import period, stand_in_value, whole_number
from trimtab.keda.translate.logins import aws_login
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json

_OF_ONE_METRIC = ("namespace", "metricName", "dimensionName", "dimensionValue", "metricStat", "metricUnit")


def cloud_watch_metric(trigger: Trigger) -> Json:
    login, endpoint = aws_login(trigger), trigger.text("awsEndpoint", "").rstrip("/")
    is_usual = endpoint == f"https://monitoring.{login['region']}.amazonaws.com"
    source = {"url": endpoint if endpoint and not is_usual else None, **login, **period(trigger, MONITORING_PERIOD)}
    expression, resolution = trigger.text("expression", ""), trigger.count("metricStatPeriod", "300")
    trigger.ignore("minMetricValue", *_OF_ONE_METRIC * bool(expression))
    fills_in = trigger.flag("ignoreNullValues", default=True)
    block = {
        "sourceRef": source_ref(trigger, "CloudWatch", source),
        **({"expression": expression} if expression else {"metric": _statistic(trigger)}),
        "account": trigger.text("awsAccountId", "") or None,
        "resolutionSeconds": resolution,
        "windowSeconds": max(whole_number(trigger, "metricCollectionTime", 300), resolution),
        "delaySeconds": whole_number(trigger, "metricEndTimeOffset", 0) or None,
        "valueWhenEmpty": stand_in_value(trigger, "minMetricValue") if fills_in else None,
        **trigger.workload_target("targetMetricValue", "activationTargetMetricValue"),
    }
    return {"type": "CloudWatch", "cloudWatch": block}


def _statistic(trigger: Trigger) -> Json:
    names, values = ([each.strip() for each in trigger.text(key).split(";")] for key in _OF_ONE_METRIC[2:4])
    if len(names) != len(values):
        raise trigger.error("dimensionValue", "must have one value for each name in dimensionName, with ; between them")
    return {
        "namespace": trigger.text("namespace"),
        "name": trigger.text("metricName"),
        "dimensions": dict(zip(names, values, strict=True)),
        "statistic": trigger.text("metricStat", "") or None,
        "unit": trigger.text("metricUnit", "") or None,
    }


TRIGGERS = {"aws-cloudwatch": cloud_watch_metric}
