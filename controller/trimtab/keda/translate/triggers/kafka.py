"""The kafka and apache-kafka triggers."""

from trimtab.keda.translate.logins import aws_login, certificates, listed, refuse_pod_identity, tls_is_on
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.keda.translate.values import Value
from trimtab.manifests.draft import Json

_DROPPED = {
    "excludePersistentLag": "the lag of a partition that is stuck counts, and keeps replicas",
    "scaleToZeroOnInvalidOffset": "a partition with no committed offset can keep the workload awake",
    "limitToPartitionsWithLag": "the limit is the number of all partitions",
    "ensureEvenDistributionOfPartitions": "the count need not divide the partitions evenly",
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
    if trigger.text("partitionLimitation", ""):
        raise trigger.error("partitionLimitation", "a metric covers every partition of its topic")
    trigger.drop(_DROPPED)
    # These tune KEDA's client.
    trigger.ignore("version", "fullMetadata")
    reset = trigger.choice("offsetResetPolicy", {"earliest": "Earliest", "latest": "Latest"}, "latest")
    if reset == "Latest":
        trigger.remark(
            "offsetResetPolicy",
            "is latest, so partitions with no committed offset keep the lag at 1 or more, where KEDA adds 1 for each",
        )
    topic = trigger.text("topic", "", METADATA, ENV)
    if "," in topic:
        raise trigger.error("topic", "must be one topic; without it, the lag is that of all the group's topics")
    block = {
        "sourceRef": source_ref(trigger, "Kafka", _source(trigger)),
        "topic": topic or None,
        "group": trigger.text("consumerGroup", None, METADATA, ENV),
        "offsetReset": reset,
        # As in KEDA, where a new group can start from zero.
        "allowMissingGroup": True,
        "limitToPartitions": False if trigger.flag("allowIdleConsumers") else None,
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
        trigger.remark("sasl", f"is read from {reference}, which must say plaintext, scram_sha256 or scram_sha512")
        return _sasl(trigger, reference)
    mechanism = trigger.choice("sasl", _MECHANISMS, "none", METADATA, AUTH)
    if mechanism == "OAUTHBEARER":
        if trigger.words("saslTokenProvider", METADATA, AUTH) != "aws_msk_iam":
            raise trigger.error("sasl", "oauthbearer can be converted only with saslTokenProvider: aws_msk_iam")
        mechanism = "IAM"
    if mechanism == "IAM":
        return {"awsIam": aws_login(trigger)}
    return _sasl(trigger, mechanism) if mechanism else {}


def _sasl(trigger: Trigger, mechanism: Value) -> Json:
    refuse_pod_identity(trigger)
    login = {field: trigger.required_credential(field) for field in ("username", "password")}
    return {"sasl": {"mechanism": mechanism, **login}}


TRIGGERS = {"kafka": kafka_metric, "apache-kafka": kafka_metric}
