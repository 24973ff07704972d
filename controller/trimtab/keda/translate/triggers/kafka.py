"""The kafka and apache-kafka triggers."""

from trimtab.keda.translate.logins import aws_login, certificates, listed, oauth2, refuse_pod_identity, tls_is_on
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.keda.translate.values import Value
from trimtab.manifests.draft import Json

_SWITCHES = {
    "excludePersistentLag": "excludePersistentLag",
    "scaleToZeroOnInvalidOffset": "excludeUncommitted",
    "limitToPartitionsWithLag": "limitToPartitionsWithLag",
    "ensureEvenDistributionOfPartitions": "evenPartitions",
}
_MECHANISMS = {
    "none": "",
    "plaintext": "PLAIN",
    "scram_sha256": "SCRAM-SHA-256",
    "scram_sha512": "SCRAM-SHA-512",
    "aws_msk_iam": "IAM",
    "oauthbearer": "OAUTHBEARER",
}


def kafka_metric(trigger: Trigger) -> Json:
    # These tune KEDA's client.
    trigger.ignore("version", "fullMetadata")
    reset = trigger.choice("offsetResetPolicy", {"earliest": "Earliest", "latest": "Latest"}, "latest")
    if reset == "Latest" and not trigger.flag("scaleToZeroOnInvalidOffset"):
        trigger.remark(
            "offsetResetPolicy",
            "is latest, so partitions with no committed offset keep the lag at 1 or more, where KEDA adds 1 for each",
        )
    topics = [each.strip() for each in trigger.text("topic", "", METADATA, ENV).split(",") if each.strip()]
    partitions = "".join(trigger.text("partitionLimitation", "").split())
    if partitions and not topics:
        trigger.remark("partitionLimitation", "passed over, since without a topic KEDA does not use it either")
    if trigger.is_input:
        trigger.refuse({"ensureEvenDistributionOfPartitions": "needs a target, which a formula's trigger lacks"})
    block = {
        "sourceRef": source_ref(trigger, "Kafka", _source(trigger)),
        **({"topic": topics[0]} if len(topics) == 1 else {"topics": topics or None}),
        "partitions": partitions if partitions and topics else None,
        "group": trigger.text("consumerGroup", None, METADATA, ENV),
        "offsetReset": reset,
        # As in KEDA, where a new group can start from zero.
        "allowMissingGroup": True,
        "limitToPartitions": False if trigger.flag("allowIdleConsumers") else None,
        **{field: trigger.flag(key) or None for key, field in _SWITCHES.items()},
        **trigger.workload_target("lagThreshold", "activationLagThreshold", "10"),
    }
    return {"type": "Kafka", "kafka": block}


def _source(trigger: Trigger) -> Json:
    uses_tls = tls_is_on(trigger, METADATA, AUTH)
    tls = certificates(trigger, uses_tls=uses_tls)
    return {
        "bootstrapServers": listed(trigger.required("bootstrapServers", METADATA, ENV)),
        **_login(trigger),
        "tls": (tls or {}) if uses_tls else None,
    }


def _login(trigger: Trigger) -> Json:
    if (reference := trigger.unseen("sasl", METADATA, AUTH)) and trigger.value("username", AUTH):
        if trigger.value("oauthTokenEndpointUri", AUTH):
            trigger.remark("sasl", f"is taken to be oauthbearer; if {reference} says otherwise, add that to the input")
            return _oauth2(trigger)
        trigger.remark("sasl", f"is read from {reference}, which must say plaintext, scram_sha256 or scram_sha512")
        return _sasl(trigger, reference)
    mechanism = trigger.choice("sasl", _MECHANISMS, "none", METADATA, AUTH)
    if mechanism == "OAUTHBEARER":
        if trigger.words("saslTokenProvider", METADATA, AUTH) != "aws_msk_iam":
            return _oauth2(trigger)
        mechanism = "IAM"
    if mechanism == "IAM":
        return {"awsIam": aws_login(trigger)}
    return _sasl(trigger, mechanism) if mechanism else {}


def _oauth2(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    extensions = trigger.value("oauthExtensions", AUTH)
    login = oauth2(trigger, "oauthTokenEndpointUri", "username", "password")
    return {"oauth2": login, "oauthExtensions": extensions and listed(extensions)}


def _sasl(trigger: Trigger, mechanism: Value) -> Json:
    refuse_pod_identity(trigger)
    login = {field: trigger.required_credential(field) for field in ("username", "password")}
    return {"sasl": {"mechanism": mechanism, **login}}


TRIGGERS = {"kafka": kafka_metric, "apache-kafka": kafka_metric}
