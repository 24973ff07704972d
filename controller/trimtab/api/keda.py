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


def watched_namespaces(deployments: Iterable[dict[str, Any]], pods: Iterable[dict[str, Any]]) -> frozenset[str]:
    """Those of KEDA's operator, or "*". A pod keeps the old ones until it is replaced."""
    live = [each for each in pods if each.get("status", {}).get("phase") not in ("Succeeded", "Failed")]
    found: set[str] = set()
    for pod in (*(each["spec"]["template"] for each in deployments), *live):
        variables = (each for container in pod["spec"]["containers"] for each in container.get("env", ()))
        listed = next((each.get("value", "") for each in variables if each["name"] == "WATCH_NAMESPACE"), "")
        found.update(each.strip() for each in (listed.strip('"') or "*").split(","))
    return frozenset(found)
