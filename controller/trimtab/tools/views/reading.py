"""Reads the scalers from a cluster, and the Leases that their statuses name."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

from trimtab.api import GROUP
from trimtab.tools.kubectl import Kubectl, KubectlError, UnknownKindError
from trimtab.tools.views.assessment import Assessment, Json, Leadership

# A leader renews its Lease every 2 s, and a standby takes a released one within as long.
_SECOND_LOOK_SECONDS = 3

SCALERS = ("autoscalers", "jobscalers")


def read_scalers(
    kubectl: Kubectl, name: str | None = None, selector: str | None = None, resources: Sequence[str] = SCALERS
) -> list[Assessment]:
    """A resource that cannot be read is passed over if another can: its CRD, or the right to it, may be missing."""

    def read(resource: str) -> list[Json] | KubectlError:
        try:
            found = kubectl.get(f"{resource}.{GROUP}", name, selector)
        except UnknownKindError:
            return KubectlError("this cluster has no Autoscaler resource; install Trimtab, or check --context")
        except KubectlError as error:
            return error
        items: list[Json] = found.get("items", [found])
        return items

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(read, resources)
    more = [each for found in others if isinstance(found, list) for each in found]
    # A list that lacks the first kind would look whole, and mislead.
    if isinstance(first, KubectlError) and not (name and more):
        raise first
    scalers = [*(first if isinstance(first, list) else ()), *more]
    named = [(each.get("status") or {}).get("lease", "") for each in scalers]
    leases, now = read_leases(kubectl, filter(None, named)), datetime.now(UTC)
    return [Assessment(each, now, leases.get(lease)) for each, lease in zip(scalers, named, strict=True)]


def read_leases(kubectl: Kubectl, leases: Iterable[str]) -> dict[str, Leadership]:
    def look(lease: str) -> Leadership:
        namespace, _, name = lease.partition("/")
        there = replace(kubectl, namespace=namespace, all_namespaces=False)
        try:
            return Leadership.of(lease, there.get_existing("leases.coordination.k8s.io", [name]), datetime.now(UTC))
        except KubectlError:
            return Leadership(lease, is_led=None)

    def judge(lease: str) -> Leadership:
        first = look(lease)
        if first.is_led is not False:
            return first
        # This machine's clock may be wrong, but a Lease that moves has a holder.
        time.sleep(_SECOND_LOOK_SECONDS)
        second = look(lease)
        return second._replace(is_led=True) if second.renewed_at not in (None, first.renewed_at) else second

    with ThreadPoolExecutor() as pool:
        return {each.lease: each for each in pool.map(judge, set(leases))}
