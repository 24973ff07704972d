"""Reads the Leases that statuses name."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

from trimtab.cli.kubectl import Kubectl, KubectlError
from trimtab.fleetview.leadership import Leadership

# A leader renews its Lease every 2 s, and a standby takes a released one within as long.
_SECOND_LOOK_SECONDS = 3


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
