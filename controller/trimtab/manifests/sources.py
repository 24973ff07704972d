"""The MetricSources that converted objects need, their Secrets, and the rights to read those."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trimtab.api import API_VERSION
from trimtab.api.connection import CREDENTIALS_LABEL, secret_keys_in
from trimtab.api.metric_source import BLOCKS, MetricSourceSpec
from trimtab.manifests.validation import without_nulls

_RBAC = "rbac.authorization.k8s.io"


@dataclass(frozen=True)
class Source:
    namespace: str | None
    spec: MetricSourceSpec
    name_prefix: str = ""
    # The ClusterTriggerAuthentication that it logs in with, if any.
    shared_login: str | None = None
    # The namespace to which it lends the controller's cloud identity on that namespace's own request, if any.
    borrower: str | None = None

    @classmethod
    def of(
        cls,
        source_type: str,
        block: dict[str, Any],
        namespace: str | None,
        user: str | None,
        addresses: Sequence[str] = (),
        timeout: int | None = None,
    ) -> "Source":
        """For Autoscalers in the namespace `user`. Raises ValidationError."""
        field = MetricSourceSpec.model_fields[BLOCKS[source_type]].alias
        spec: dict[str, Any] = {
            "type": source_type,
            str(field): block,
            "allowedNamespaces": None if user == namespace else [user],
        }
        spec |= {"allowedAddresses": list(addresses) or None, "timeoutSeconds": timeout}
        return cls(namespace, MetricSourceSpec.model_validate(without_nulls(spec)))

    @cached_property
    def name(self) -> str:
        """From the content, so that the output of one run never replaces a different source from another."""
        digest = hashlib.sha256(json.dumps(self._written, sort_keys=True).encode()).hexdigest()
        return f"{self.name_prefix}{self.spec.type.lower()}-{digest[:10]}"

    def names_of(self, kind: str) -> list[str]:
        """The Secrets, or the ConfigMaps, that it reads."""
        return sorted({key.name for key in secret_keys_in(self.spec) if key.holder[0] == kind})

    def manifest(self) -> dict[str, Any]:
        return _object(API_VERSION, "MetricSource", self.namespace, self.name, spec=self._written)

    def objects(self, service_account: tuple[str, str]) -> list[dict[str, Any]]:
        source = self.manifest()
        rules = [
            {"apiGroups": [""], "resources": [f"{kind.lower()}s"], "resourceNames": names, "verbs": ["get"]}
            for kind in ("Secret", "ConfigMap")
            if (names := self.names_of(kind))
        ]
        if not rules:
            return [source]
        name = f"trimtab-{self.name}"
        subject = {"kind": "ServiceAccount", "namespace": service_account[0], "name": service_account[1]}
        role = {"apiGroup": _RBAC, "kind": "Role", "name": name}
        return [
            _object(f"{_RBAC}/v1", "Role", self.namespace, name, rules=rules),
            _object(f"{_RBAC}/v1", "RoleBinding", self.namespace, name, roleRef=role, subjects=[subject]),
            source,
        ]

    @cached_property
    def _written(self) -> dict[str, Any]:
        return self.spec.model_dump(mode="json", exclude_unset=True)


def secret(namespace: str | None, name: str, data: dict[str, str]) -> dict[str, Any]:
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in data.items()}
    made = _object("v1", "Secret", namespace, name, data=encoded)
    made["metadata"]["labels"] = {CREDENTIALS_LABEL: "true"}
    return made


def _object(api_version: str, kind: str, namespace: str | None, name: str, **content: Any) -> dict[str, Any]:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **content}
