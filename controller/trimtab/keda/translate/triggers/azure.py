"""The azure-servicebus and azure-queue triggers."""

from trimtab.api.rationed import QUEUE_PERIOD
from trimtab.keda.translate.hosted import period
from trimtab.keda.translate.logins import azure_identity, refuse_pod_identity
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.manifests.draft import Json

_DOMAINS = {
    "AzurePublicCloud": "windows.net",
    "AzureUSGovernmentCloud": "usgovcloudapi.net",
    "AzureChinaCloud": "chinacloudapi.cn",
}


def service_bus_metric(trigger: Trigger) -> Json:
    topic = trigger.text("topicName", "") or None
    if topic and trigger.text("queueName", ""):
        raise trigger.error("topicName", "cannot be set with queueName")
    field = "subscription" if topic else "queue"
    pattern = trigger.queue_pattern(f"{field}Name")
    entity = {"topic": topic, **({"queues": pattern} if pattern else {field: trigger.text(f"{field}Name")})}
    source = _source(trigger, "namespace", "servicebus") | period(trigger, QUEUE_PERIOD)
    block = {
        "sourceRef": source_ref(trigger, "AzureServiceBus", source),
        **entity,
        **trigger.workload_target("messageCount", "activationMessageCount", "5"),
    }
    return {"type": "AzureServiceBus", "azureServiceBus": block}


def azure_queue_metric(trigger: Trigger) -> Json:
    counts_all = trigger.choice("queueLengthStrategy", {"all": True, "visibleonly": False}, "all")
    block = {
        "sourceRef": source_ref(trigger, "AzureQueue", _source(trigger, "accountName", "queue.core")),
        "queue": trigger.text("queueName"),
        "includeInFlight": None if counts_all else False,
        **trigger.workload_target("queueLength", "activationQueueLength", "5"),
    }
    return {"type": "AzureQueue", "azureQueue": block}


def _source(trigger: Trigger, name_key: str, service: str) -> Json:
    identity = azure_identity(trigger)
    if identity is None:
        refuse_pod_identity(trigger)
        # The connection string says these.
        trigger.ignore(name_key, "cloud", "endpointSuffix")
        return {"connectionString": trigger.required_credential("connection", AUTH, METADATA, ENV)}
    return {"host": f"{trigger.text(name_key)}.{_suffix(trigger, service)}", "azureIdentity": identity}


def _suffix(trigger: Trigger, service: str) -> str:
    cloud = trigger.text("cloud", "AzurePublicCloud").lower()
    if cloud == "private":
        return trigger.text("endpointSuffix")
    for name, domain in _DOMAINS.items():
        if name.lower() == cloud:
            return f"{service}.{domain}"
    raise trigger.error("cloud", f"must be one of {', '.join(_DOMAINS)} or Private")


TRIGGERS = {"azure-servicebus": service_bus_metric, "azure-queue": azure_queue_metric}
