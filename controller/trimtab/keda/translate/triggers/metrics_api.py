"""The metrics-api trigger."""

from urllib.parse import parse_qsl

from trimtab.keda.translate.logins import CREDENTIAL_NAME, Url, auth_modes, http_login, refuse_pod_identity
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, METADATA, Trigger
from trimtab.manifests.draft import Json

_NO_CREDENTIAL_IN_URL = "a MetricSource sends no credential in a URL; have the server take it in a header"


def metrics_api_metric(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    trigger.refuse({"aggregateFromKubeServiceEndpoints": "a metric asks one address, not each of a Service's pods"})
    trigger.ignore("aggregationType")
    url = Url(trigger, "url", trigger.text("url"))
    if any(CREDENTIAL_NAME.search(name) for name, _ in parse_qsl(str(url.query))):
        raise trigger.error("url", f"seems to hold a credential, and {_NO_CREDENTIAL_IN_URL}")
    modes = auth_modes(trigger)
    login = http_login(trigger, url, modes, [_api_key(trigger)] if "apiKey" in modes else [])
    # The path stays in the source, so that it opens one page of the server to Autoscalers' authors, and not all.
    block = {
        "sourceRef": source_ref(trigger, "HTTP", {"url": f"{url.origin}{url.path}", **login}),
        "path": f"?{url.query}" if url.query else None,
        trigger.choice("format", {"json": "json", "prometheus": "series"}, "json"): trigger.text("valueLocation"),
        **trigger.workload_target("targetValue", "activationTargetValue"),
    }
    return {"type": "HTTP", "http": block}


def _api_key(trigger: Trigger) -> Json:
    if trigger.words("method", METADATA, AUTH) == "query":
        raise trigger.error("method", _NO_CREDENTIAL_IN_URL)
    name = trigger.text("keyParamName", "X-API-KEY", METADATA, AUTH)
    return {"name": name, "valueFrom": trigger.required_credential("apiKey", METADATA, AUTH)}


TRIGGERS = {"metrics-api": metrics_api_metric}
