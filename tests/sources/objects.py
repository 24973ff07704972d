"""Builders for MetricSources and what goes with them."""

from tests.support.builders import autoscaler, condition, deployment, no_windows
from tests.support.waiting import eventually


def metric_source(namespace, url, name="prometheus", *, allowed=None, **block):
    spec = {"type": "Prometheus", "prometheus": {"url": url, **block}}
    return {
        "apiVersion": "trimtab.dev/v1alpha1",
        "kind": "MetricSource",
        "metadata": {"namespace": namespace, "name": name},
        "spec": spec | ({"allowedNamespaces": allowed} if allowed else {}),
    }


def prometheus_metric(query, source="prometheus", home=None, **fields):
    """With a target of 10 per pod."""
    reference = {"name": source} | ({"namespace": home} if home else {})
    target = {"type": "AverageValue", "averageValue": "10"}
    return {"type": "Prometheus", "prometheus": {"sourceRef": reference, "query": query, "target": target, **fields}}


def secret(namespace, name, *, label="true", **data):
    labels = {"trimtab.dev/credentials": label} if label else {}
    metadata = {"namespace": namespace, "name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


def key(name, key):
    return {"name": name, "key": key}


def scaled(api, namespace, name, *metrics, start=1, **spec):
    """Create a Deployment, and an Autoscaler that moves it with no delay unless `behavior` is given. Return both."""
    target = api.create(deployment(namespace, name, start))
    return target, api.create(autoscaler(target, *metrics, **{"behavior": no_windows(), **spec}))


def ready_says(api, resource, words):
    """Wait until the Ready condition's message has these words, and return the condition."""
    __tracebackhide__ = True
    return eventually(lambda: condition(api, resource, "Ready"), lambda ready: words in ready["message"])


def events(api, namespace):
    return api.list(api.path("v1", "Event", namespace))


def formula(expression, **fields):
    """With a target of 10 per pod."""
    target = {"type": "AverageValue", "averageValue": "10"}
    return {"type": "Formula", "formula": {"expression": expression, "target": target, **fields}}


def formula_input(name):
    """A Prometheus metric with no target, whose query is its name."""
    return {"type": "Prometheus", "name": name, "prometheus": {"sourceRef": {"name": "prometheus"}, "query": name}}
