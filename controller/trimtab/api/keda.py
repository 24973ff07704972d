"""The names by which KEDA's objects, and what Trimtab makes from them, are known."""

from trimtab.api import GROUP

KEDA_GROUP = "keda.sh"
KEDA_VERSION = "v1alpha1"
# KEDA puts this on each object that it acts on.
KEDA_FINALIZER = "finalizer.keda.sh"
KEDA_LEASE = "operator.keda.sh"

# A label on every object that Trimtab makes from one of KEDA's.
MADE_FOR_KEDA = f"{GROUP}/made-for-keda"
# An annotation on a scaler that runs on its last good settings: why the latest cannot be used.
NOT_SERVED = f"{GROUP}/not-served"
# The reason of the event and of the condition that say the same.
NOT_SERVED_REASON = "NotServed"
# An administrator's annotation on a ClusterTriggerAuthentication: where its credentials may be sent.
BOUND_ADDRESSES = f"{GROUP}/addresses"
