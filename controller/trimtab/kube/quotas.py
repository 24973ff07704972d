"""ResourceQuotas, for the kinds of workload that do not say why their pods are refused."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from trimtab.api.pod import Requests
from trimtab.api.quantity import QuantityError, to_milli
from trimtab.kube.cache import Cache
from trimtab.kube.client import Client
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import Object, Wire

QUOTAS = Resource("", "v1", "resourcequotas", "ResourceQuota")
# In a namespace whose quota names one of these, every pod must ask for some.
_NEEDED_BY_EVERY_POD = ("cpu", "memory")


class _Spec(Wire):
    scopes: list[str] | None = None
    scope_selector: dict[str, Any] | None = None


class _Status(Wire):
    hard: dict[str, str] | None = None
    used: dict[str, str] | None = None


class _WireQuota(Object):
    spec: _Spec = msgspec.field(default_factory=_Spec)
    status: _Status = msgspec.field(default_factory=_Status)


class _Limit(NamedTuple):
    resource: str
    used: str
    hard: str


class Quotas:
    def __init__(self, client: Client, namespaces: Sequence[str]) -> None:
        self.cache = Cache(client, QUOTAS, namespaces, _WireQuota, _slim)

    def refusal(self, namespace: str, requests: Requests | None) -> str | None:
        """The quota that has no room for one more pod, in the API server's words."""
        for name, limits in sorted(self.cache.records.get(namespace, {}).items()):
            for resource, used, hard in limits:
                with suppress(QuantityError):
                    need = _least_need(resource, requests)
                    if need and to_milli(used) + need > to_milli(hard):
                        return f"exceeded quota: {name}, used: {resource}={used}, limited: {resource}={hard}"
        return None


def _slim(wire: _WireQuota, _previous: tuple[_Limit, ...] | None) -> tuple[_Limit, ...]:
    # A quota with a scope may be about other pods.
    if wire.spec.scopes or wire.spec.scope_selector:
        return ()
    used = wire.status.used or {}
    return tuple(_Limit(name, used.get(name, "0"), hard) for name, hard in (wire.status.hard or {}).items())


def _least_need(resource: str, requests: Requests | None) -> int:
    """What one more pod certainly takes of a quota's resource, in milli-units."""
    if resource in ("pods", "count/pods"):
        return 1000
    name = resource.removeprefix("requests.").removeprefix("limits.")
    if requests is None:
        return int(name in _NEEDED_BY_EVERY_POD)
    # A limit is never below the request.
    return (requests.cpu_limit() if resource == "limits.cpu" else None) or requests.total(name)
