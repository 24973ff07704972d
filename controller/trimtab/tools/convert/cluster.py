"""`trimtab convert --cluster`: reads the autoscalers, and then whatever their conversion turns out to need."""

from collections import defaultdict
from contextlib import suppress

from trimtab.api.names import is_dns_subdomain
from trimtab.manifests.draft import Options, Remark
from trimtab.manifests.files import objects_in
from trimtab.manifests.inputs import ObjectKey
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.tools.convert.conversion import ConversionResult, convert
from trimtab.tools.kubectl import Kubectl, KubectlError, MissingCrdError

_KEDA = ("scaledobjects.keda.sh", "scaledjobs.keda.sh")
_NAMES_AT_ONCE = 200


def convert_cluster(
    kubectl: Kubectl, selector: str | None, adapter_namespace: str | None, options: Options
) -> ConversionResult:
    found = list(objects_in(kubectl.get("horizontalpodautoscalers.v2.autoscaling", selector=selector), "cluster"))
    for resource in _KEDA:
        try:
            with suppress(MissingCrdError):
                found += objects_in(kubectl.get(resource, selector=selector), "cluster")
        except KubectlError as error:
            found.append(ManifestError(f"cluster: {resource} could not be read: {error.message}"))
    # These only bring a note, which is no reason to demand the right to list them.
    with suppress(KubectlError):
        found += objects_in(kubectl.get("canaries.flagger.app"), "cluster")
    if adapter_namespace:
        beside_adapter = kubectl.in_namespace(adapter_namespace)
        found += objects_in(beside_adapter.get("deployments.apps,configmaps"), "cluster")

    asked: set[ObjectKey] = set()
    unread: list[Remark] = []
    while wanted := (result := convert(found, options)).missing - asked:
        asked |= wanted
        found += _fetch(kubectl, wanted, unread)
    result.remarks += unread
    result.other_kinds.clear()
    return result


def _fetch(kubectl: Kubectl, keys: set[ObjectKey], unread: list[Remark]) -> list[Manifest | ManifestError]:
    """By name, since many users may get a Secret or a cluster-wide object and not list them."""
    groups: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    for key in sorted(keys, key=repr):
        if is_dns_subdomain(key.name):
            groups[f"{key.kind}.{key.group}".rstrip("."), key.namespace].append(key.name)
    found: list[Manifest | ManifestError] = []
    for (resource, namespace), names in groups.items():
        there = kubectl.in_namespace(namespace)
        try:
            for start in range(0, len(names), _NAMES_AT_ONCE):
                found += objects_in(there.get_existing(resource, names[start : start + _NAMES_AT_ONCE]), "cluster")
        except KubectlError as error:
            unread.append(Remark(Manifest({}, "cluster"), (), f"{resource} could not be read: {error.message}"))
    return found
