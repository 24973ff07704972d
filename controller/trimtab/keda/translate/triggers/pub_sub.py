"""The gcp-pubsub trigger."""

from trimtab.keda.translate.logins import google_login
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import ENV, METADATA, Trigger
from trimtab.manifests.draft import Json

_MEASURES = {"SubscriptionSize": "", "NumUndeliveredMessages": "", "OldestUnackedMessageAge": "OldestUnackedMessageAge"}
_LATEST = "the metric is the latest sample"


def pub_sub_metric(trigger: Trigger) -> Json:
    if trigger.value("topicName", METADATA, ENV):
        raise trigger.error("topicName", "a metric reads a subscription's backlog, and none of a topic's figures")
    trigger.drop({"aggregation": _LATEST, "timeHorizon": _LATEST})
    if (login := google_login(trigger)) is None:
        raise trigger.error("authenticationRef", "needs podIdentity gcp, or the parameter GoogleApplicationCredentials")
    # subscriptionSize is the spelling from before mode and value.
    target = "subscriptionSize" if trigger.text("subscriptionSize", "") else "value"
    block = {
        "sourceRef": source_ref(trigger, "PubSub", {"googleLogin": login}),
        "subscription": trigger.text("subscriptionName", None, METADATA, ENV),
        "measure": trigger.choice("mode", _MEASURES, "SubscriptionSize") or None,
        "whenEmpty": _when_empty(trigger),
        **trigger.workload_target(target, "activationValue", "10"),
    }
    return {"type": "PubSub", "pubSub": block}


def _when_empty(trigger: Trigger) -> str | None:
    if not trigger.text("valueIfNull", ""):
        return None
    if not trigger.number("valueIfNull"):
        return "Zero"
    trigger.remark("valueIfNull", "dropped; with no samples the metric fails, which holds the count")
    return None


TRIGGERS = {"gcp-pubsub": pub_sub_metric}
