"""Our resources, and the Kubernetes value types that they use."""

GROUP = "trimtab.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
INT32_MAX = 2**31 - 1
# An annotation of the Lease: what keeps its holder from scaling.
LEASE_FAULT = f"{GROUP}/fault"
