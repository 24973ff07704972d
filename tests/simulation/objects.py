"""Builders for what the builders in tests/support lack. Other keyword arguments go into the spec."""

from tests.simulation.metrics import DATADOG, HOST
from tests.support.builders import external_metric

_JOB = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": "work"}]}}}
# For how long an answer of Datadog's is used.
DATADOG_PERIOD = 15


def _object(kind, namespace, name, spec, api_version="trimtab.dev/v1alpha1"):
    place = {"namespace": namespace} if namespace else {}
    return {"apiVersion": api_version, "kind": kind, "metadata": {**place, "name": name}, "spec": spec}


def job_scaler(namespace, name, queue, *, job=(), **spec):
    """One Job for each item of that External metric."""
    defaults = {"maxReplicas": 10, "workInHand": "Included", "metricDelaySeconds": 0}
    work = {"metrics": [external_metric(queue, average_value="1")], "jobTemplate": {"spec": _JOB | dict(job)}}
    return _object("JobScaler", namespace, name, defaults | work | spec)


def datadog_source(namespace):
    """With its Secret. All have one login."""
    keys = {field: {"name": "datadog", "key": "key"} for field in ("apiKey", "appKey")}
    spec = {"type": "Datadog", "datadog": {"url": DATADOG, "periodSeconds": DATADOG_PERIOD, **keys}}
    metadata = {"namespace": namespace, "name": "datadog", "labels": {"trimtab.dev/credentials": "true"}}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"key": "a2V5"}}
    return secret, _object("MetricSource", namespace, "datadog", spec)


def datadog_metric(namespace, name, *, average_value):
    target = {"type": "AverageValue", "averageValue": average_value}
    block = {"sourceRef": {"name": "datadog"}, "query": f"{namespace}.{name}{{*}}", "target": target}
    return {"type": "Datadog", "datadog": block}


def trigger(namespace, metric, target=10):
    metadata = {"url": f"{HOST}/{namespace}/{metric}", "valueLocation": "value", "targetValue": str(target)}
    return {"type": "metrics-api", "metadata": metadata}


def scaled_object(namespace, name, *triggers, **spec):
    spec = {"scaleTargetRef": {"name": name}, "triggers": list(triggers)} | spec
    return _object("ScaledObject", namespace, name, spec, "keda.sh/v1alpha1")


def scaled_job(namespace, name, *triggers, **spec):
    spec = {"jobTargetRef": _JOB, "triggers": list(triggers)} | spec
    return _object("ScaledJob", namespace, name, spec, "keda.sh/v1alpha1")


def override(namespace, action, until, *, called="hold", **spec):
    spec = {"action": action, "until": until, "reason": "an incident", "author": "on call"} | spec
    return _object("ScalingOverride", namespace, called, spec)


def policy(name, labels=(), **spec):
    return _object("AutoscalerPolicy", None, name, {"namespaceSelector": {"matchLabels": dict(labels)}} | spec)
