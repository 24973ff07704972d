"""The prometheus trigger."""

from trimtab.keda.translate.logins import (
    Url,
    auth_modes,
    aws_login,
    azure_identity,
    google_login,
    has_aws_login,
    header,
    http_login,
    refuse_pod_identity,
)
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json


def prometheus_metric(trigger: Trigger) -> Json:
    block = {
        "sourceRef": source_ref(trigger, "Prometheus", _source(trigger)),
        "query": trigger.text("query"),
        **trigger.workload_target("threshold", "activationThreshold"),
        "whenEmpty": _when_empty(trigger),
    }
    return {"type": "Prometheus", "prometheus": block}


def _when_empty(trigger: Trigger) -> str | None:
    if not trigger.flag("ignoreNullValues", default=True):
        return None
    # A workload that sleeps often has no series while it is idle, and could then never reach 0.
    if trigger.text("ignoreNullValues", "") or trigger.can_sleep:
        trigger.remark(
            "ignoreNullValues",
            "is true, so an empty result counts as 0 (whenEmpty: Zero), and a lost series can remove replicas;"
            " Fail is safer. NaN and infinity, which KEDA also reads as 0, hold the count",
        )
        return "Zero"
    trigger.remark(
        "ignoreNullValues",
        "is not set, so an empty result, NaN or infinity holds the count, where KEDA reads 0 and removes replicas;"
        " if the query is empty whenever there is no load, set whenEmpty: Zero",
    )
    return None


def _source(trigger: Trigger) -> Json:
    url = Url(trigger, "serverAddress", trigger.text("serverAddress").rstrip("/"))
    if url.query:
        raise trigger.error("serverAddress", "must have no query; use queryParameters")
    headers = _pairs(trigger, "customHeaders")
    if tenant := trigger.text("cortexOrgID", ""):
        headers["X-Scope-OrgID"] = tenant
    modes = auth_modes(trigger) - {"apiKey"}
    source = {
        "url": f"{url.origin}{url.path}",
        "queryParameters": _parameters(trigger) or None,
        **http_login(trigger, url, modes, [header(name, value) for name, value in headers.items()]),
    }
    cloud = {} if modes else _cloud_login(trigger)
    if cloud and trigger.login.identity:
        trigger.remark(
            "serverAddress",
            "must be the cloud's own managed Prometheus, since the controller's identity goes nowhere else; behind a"
            " proxy the metric fails, and holds the count",
        )
    return source | cloud


def _pairs(trigger: Trigger, key: str) -> dict[str, str]:
    pairs = {}
    for entry in filter(None, trigger.text(key, "").split(",")):
        name, has_value, value = (part.strip() for part in entry.partition("="))
        if not has_value:
            raise trigger.error(key, "must be NAME=VALUE, separated by commas")
        pairs[name] = value
    return pairs


def _parameters(trigger: Trigger) -> list[Json]:
    parameters = _pairs(trigger, "queryParameters")
    if namespace := trigger.text("namespace", ""):
        parameters = {"namespace": namespace} | parameters
    return [header(name, value, "parameter") for name, value in parameters.items()]


def _cloud_login(trigger: Trigger) -> Json:
    if has_aws_login(trigger):
        return {"sigv4": aws_login(trigger)}
    if google := google_login(trigger):
        return {"googleLogin": google}
    if (azure := azure_identity(trigger)) is not None:
        trigger.drop(dict.fromkeys(("cloud", "azureManagedPrometheusResourceURL"), "the address says which cloud"))
        return {"azureIdentity": azure}
    refuse_pod_identity(trigger)
    if trigger.login.parameters.keys() - {"ca"}:
        trigger.remark("authenticationRef", "its login is dropped; without authModes, KEDA does not use it either")
    return {}


TRIGGERS = {"prometheus": prometheus_metric}
