"""How a MetricSource that was made from one of KEDA's triggers is treated differently."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from trimtab.api.addresses import Addresses
from trimtab.api.keda import MADE_FOR_KEDA
from trimtab.api.metric_source import covers


@dataclass(frozen=True)
class KedaTrust:
    # Where KEDA's objects are served.
    namespaces: Collection[str] = ()
    # Where the Secrets of ClusterTriggerAuthentications are.
    operator_namespace: str = "keda"
    # Whose triggers may log in with the controller's cloud identity.
    identity_namespaces: Collection[str] = ()
    # What any trigger may call. None for anything.
    addresses: Addresses | None = None

    def serves(self, namespace: str) -> bool:
        return covers(self.namespaces, namespace)

    def disowns(self, namespace: str, labels: Mapping[str, str]) -> bool:
        """A scaler that no longer follows the object that it was made from must not go on acting."""
        return MADE_FOR_KEDA in labels and not self.serves(namespace)

    def lends_identity_to(self, namespace: str) -> bool:
        return covers(self.identity_namespaces, namespace)

    def needs_no_label_in(self, namespace: str) -> bool:
        """As under KEDA, a trigger may name any Secret there."""
        return self.serves(namespace) or (bool(self.namespaces) and namespace == self.operator_namespace)
