"""The metrics-api trigger."""

from urllib.parse import parse_qsl

from trimtab.keda.translate.logins import (
    CREDENTIAL_NAME,
    Url,
    auth_modes,
    header,
    http_login,
    refuse_pod_identity,
    shown_or_kept,
)
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, METADATA, Trigger
from trimtab.manifests.draft import Json


def metrics_api_metric(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    trigger.refuse({"aggregateFromKubeServiceEndpoints": "a metric asks one address, not each of a Service's pods"})
    trigger.ignore("aggregationType")
    url = Url(trigger, "url", trigger.text("url"))
    modes, headers, parameters = auth_modes(trigger), [], []
    query, pairs = url.query, parse_qsl(str(url.query), keep_blank_values=True)
    if any(CREDENTIAL_NAME.search(name) for name, _ in pairs):
        query, parameters = "", [header(name, value, "parameter") for name, value in pairs]
    if "apiKey" in modes:
        in_query = trigger.words("method", METADATA, AUTH) == "query"
        given = trigger.value("keyParamName", METADATA, AUTH) or ("api_key" if in_query else "X-API-KEY")
        name = shown_or_kept(trigger, "keyParamName", given)
        key: Json = {"valueFrom": trigger.required_credential("apiKey", METADATA, AUTH)}
        if in_query:
            parameters.append({"name" if isinstance(name, str) else "nameFrom": name} | key)
        else:
            headers.append({"name": name} | key)
    login = http_login(trigger, url, modes, headers) | {"queryParameters": parameters or None}
    # The path stays in the source, so that it opens one page of the server to Autoscalers' authors, and not all.
    block = {
        "sourceRef": source_ref(trigger, "HTTP", {"url": f"{url.origin}{url.path}", **login}),
        "path": f"?{query}" if query else None,
        trigger.choice("format", {"json": "json", "prometheus": "series"}, "json"): trigger.text("valueLocation"),
        **trigger.workload_target("targetValue", "activationTargetValue"),
    }
    return {"type": "HTTP", "http": block}


TRIGGERS = {"metrics-api": metrics_api_metric}
