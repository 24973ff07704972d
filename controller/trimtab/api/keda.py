"""The names by which KEDA's objects, and what Trimtab makes from them, are known."""

from collections.abc import Iterable
from typing import Any

from trimtab.api import GROUP

KEDA_GROUP = "keda.sh"
KEDA_VERSION = "v1alpha1"
# KEDA puts this on each object that it acts on.
KEDA_FINALIZER = "finalizer.keda.sh"
KEDA_LEASE = "operator.keda.sh"
# Selects its operator's Deployment and pods.
KEDA_OPERATOR = "app=keda-operator"
# Its label on a Job: the name of the ScaledJob.
KEDA_JOB_LABEL = "scaledjob.keda.sh/name"

# A label on every object that Trimtab makes from one of KEDA's.
MADE_FOR_KEDA = f"{GROUP}/made-for-keda"
# An annotation on a scaler that runs on its last good settings: why the latest cannot be used.
NOT_SERVED = f"{GROUP}/not-served"
# The reason of the event and of the condition that say the same.
NOT_SERVED_REASON = "NotServed"
# An administrator's annotation on a ClusterTriggerAuthentication: where its credentials may be sent.
BOUND_ADDRESSES = f"{GROUP}/addresses"
# A user's annotation on a ScaledObject or ScaledJob: a patch to the spec that it becomes.
SPEC_ANNOTATION = f"{GROUP}/spec"

_BY_ANNOTATION = f"(in the annotation {SPEC_ANNOTATION})"
# What a scaler's or a MetricSource's owner is told, and what the owner of a KEDA object can do instead.
REMEDIES = {
    **{
        advice: f"{advice} {_BY_ANNOTATION}"
        for advice in ("set whenEmpty: Zero", "set whenMissing: Zero", "set metricName", "set value: Raw")
    },
    "set spec.workInHand": f"set workInHand {_BY_ANNOTATION}",
    "or set spec.mode to Shadow": "or have the ScaledObject take over the HPA by transfer-hpa-ownership",
    "spec.jobTemplate": "spec.jobTargetRef",
    "for a stream, set stream": "for a stream, use a redis-streams trigger",
    "set cluster in place of url": "use a redis-cluster trigger",
    "the source's allowedHosts": "a private address range; have the server announce its pod's address",
    "set topic and subscription in place of queue": "set topicName and subscriptionName in place of queueName",
    "set project": "give the subscription as projects/PROJECT/subscriptions/NAME",
    "set database": "set dbName",
    "check tls.ca": "check the authentication's parameter ca,",
    "add it to the MetricSource's allowedFunctions": "log in through a TriggerAuthentication of this namespace",
    "its allowedAddresses": f"the ClusterTriggerAuthentication's annotation {BOUND_ADDRESSES}",
}


def in_kedas_terms(message: str) -> str:
    """With remedies that apply to a KEDA object. An edit of what was made from it would be undone."""
    for advice, instead in REMEDIES.items():
        message = message.replace(advice, instead)
    return message


def watched_namespaces(deployments: Iterable[dict[str, Any]], pods: Iterable[dict[str, Any]]) -> frozenset[str]:
    """Those of KEDA's operator, or "*". A pod keeps the old ones until it is replaced."""
    live = [each for each in pods if each.get("status", {}).get("phase") not in ("Succeeded", "Failed")]
    found: set[str] = set()
    for pod in (*(each["spec"]["template"] for each in deployments), *live):
        variables = (each for container in pod["spec"]["containers"] for each in container.get("env", ()))
        listed = next((each.get("value", "") for each in variables if each["name"] == "WATCH_NAMESPACE"), "")
        found.update(each.strip() for each in (listed.strip('"') or "*").split(","))
    return frozenset(found)
