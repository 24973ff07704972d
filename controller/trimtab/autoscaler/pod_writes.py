"""The two things that Trimtab does to a pod: it marks it to go first, and it evicts it with a longer grace period."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from itertools import islice

from trimtab.api.pod import Drain, Pod
from trimtab.concurrency.fair_limit import FairLimit
from trimtab.concurrency.work_queue import Key
from trimtab.kube.client import ApiError, Client, Guard, WriteWithheldError

ANNOTATION = "controller.kubernetes.io/pod-deletion-cost"
# The next decision asks for the rest.
_MOST_MARKS_AT_ONCE = 20
_MAY_NOT_MARK = "the controller may not set their deletion cost (the chart's rbac.podDeletionCost)"
_MAY_NOT_EVICT = "the controller may not evict pods (the chart's rbac.podEviction)"
_BUDGET = "a PodDisruptionBudget allows no more evictions for now"
_REFUSAL_SECONDS, _NO_RIGHT_SECONDS, _BUDGET_SECONDS = 60, 600, 10
# The pods that have been evicted so far get replacements, so the count must follow soon.
_EVICTION_TIMEOUT = 3
# Longer than the watch of pods can lag.
_EVICTION_MEMORY_SECONDS = 120


class PodWrites:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._limit = FairLimit(total=16, per_tenant=4)
        # Why the last write was refused, and when to try again. Marks go by namespace, and evictions by Autoscaler.
        self._refusals: dict[str | Key, tuple[str, float]] = {}
        # By Autoscaler: the pods that it has evicted, and when to forget them.
        self._evicted: dict[Key, tuple[dict[str, Drain], float]] = {}

    def mark_refusal(self, namespace: str) -> str | None:
        return self._refusal(namespace)

    def eviction_refusal(self, key: Key) -> str | None:
        return self._refusal(key)

    def with_evictions(self, key: Key, pods: Sequence[Pod]) -> Sequence[Pod]:
        """The pods as the watch will show them, once it has caught up with our evictions."""
        drains, until = self._evicted.get(key, ({}, 0.0))
        if not drains or time.monotonic() > until:
            return pods
        unseen = drains.keys() & {pod.name for pod in pods if not pod.terminating}
        return [pod._replace(terminating=True, drain=drains[pod.name]) if pod.name in unseen else pod for pod in pods]

    async def mark(self, namespace: str, costs: Mapping[str, int | None]) -> None:
        """A write that fails needs no retry here: decisions go by the costs that the pods are seen to have."""
        await asyncio.gather(*(self._mark(namespace, *each) for each in islice(costs.items(), _MOST_MARKS_AT_ONCE)))

    async def evict(self, key: Key, grace_periods: Mapping[str, int], guard: Guard) -> bool:
        """Whether all of them were evicted. One at a time, since a disruption budget takes each in turn."""
        for done, (pod, grace_seconds) in enumerate(grace_periods.items()):
            path, options = f"/api/v1/namespaces/{key.namespace}/pods/{pod}", {"gracePeriodSeconds": grace_seconds}
            body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}, "deleteOptions": options}
            try:
                await self._client.request(
                    "POST", f"{path}/eviction", body=body, guard=guard, timeout=_EVICTION_TIMEOUT
                )
            except WriteWithheldError:
                raise
            except ApiError as error:
                if error.status != 404:
                    self._refuse(key, *_why_not_evicted(error, has_made_progress=done > 0))
                    return False
            self._note_eviction(key, pod, grace_seconds)
        return True

    async def _mark(self, namespace: str, pod: str, cost: int | None) -> None:
        patch = {"metadata": {"annotations": {ANNOTATION: None if cost is None else str(cost)}}}
        try:
            async with self._limit.slot(namespace):
                await self._client.request("PATCH", f"/api/v1/namespaces/{namespace}/pods/{pod}", body=patch)
        except ApiError as error:
            # The others pass by themselves: the pod is gone or has changed, or the API server is busy.
            if error.refused and error.status not in (404, 409, 429):
                reason = _MAY_NOT_MARK if "cannot patch" in str(error) else f"the API server refused ({error})"
                self._refuse(namespace, reason, _REFUSAL_SECONDS)

    def _note_eviction(self, key: Key, pod: str, grace_seconds: int) -> None:
        now, began = time.monotonic(), self._client.clock.now()
        self._evicted = {each: entry for each, entry in self._evicted.items() if entry[1] > now}
        drains = self._evicted.get(key, ({}, 0.0))[0]
        recent = {name: each for name, each in drains.items() if each.since > began - _EVICTION_MEMORY_SECONDS}
        self._evicted[key] = recent | {pod: Drain(began, began + grace_seconds)}, now + _EVICTION_MEMORY_SECONDS

    def _refuse(self, scope: str | Key, reason: str, seconds: float) -> None:
        now = time.monotonic()
        self._refusals = {each: entry for each, entry in self._refusals.items() if entry[1] > now}
        self._refusals[scope] = reason[:300], now + seconds

    def _refusal(self, scope: str | Key) -> str | None:
        entry = self._refusals.get(scope) if self._refusals else None
        return entry[0] if entry and time.monotonic() < entry[1] else None


def _why_not_evicted(error: ApiError, has_made_progress: bool) -> tuple[str, float]:
    """With the seconds until the next try."""
    if "disruption budget" in str(error):
        return _BUDGET, _BUDGET_SECONDS if has_made_progress else _REFUSAL_SECONDS
    if "cannot create" in str(error):
        return _MAY_NOT_EVICT, _NO_RIGHT_SECONDS
    return f"an eviction failed ({error})", _REFUSAL_SECONDS
