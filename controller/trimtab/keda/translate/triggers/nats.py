"""The nats-jetstream trigger."""

from trimtab.keda.translate.logins import certificates
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, METADATA, Trigger
from trimtab.keda.translate.values import joined
from trimtab.manifests.draft import Json


def jet_stream_metric(trigger: Trigger) -> Json:
    uses_tls = trigger.flag("useHttps")
    address = trigger.required("natsServerMonitoringEndpoint", AUTH, METADATA)
    trigger.ignore("account")
    source = {
        "url": joined("https://" if uses_tls else "http://", address),
        "account": trigger.value("accountID", AUTH, METADATA) or trigger.required("account", AUTH, METADATA),
        "tls": certificates(trigger, uses_tls=uses_tls),
    }
    block = {
        "sourceRef": source_ref(trigger, "NATSJetStream", source),
        "stream": trigger.text("stream"),
        "consumer": trigger.text("consumer"),
        **trigger.workload_target("lagThreshold", "activationLagThreshold", "10"),
    }
    return {"type": "NATSJetStream", "natsJetStream": block}


TRIGGERS = {"nats-jetstream": jet_stream_metric}
