"""Writes the marks that put idle pods first in a scale-down, and takes them off again."""

import asyncio
import time
from collections.abc import Mapping
from itertools import islice

from trimtab.cluster.client import ApiError, Client
from trimtab.runtime.fair_limit import FairLimit

ANNOTATION = "controller.kubernetes.io/pod-deletion-cost"
# The next decision asks for the rest.
_MOST_PODS_AT_ONCE = 20
_NO_RIGHT = "the controller may not set their deletion cost (the chart's rbac.podDeletionCost)"
_REFUSAL_SECONDS = 60


class DeletionCosts:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._limit = FairLimit(total=16, per_tenant=4)
        # By namespace: why the last write was refused, and when to try again.
        self._refusals: dict[str, tuple[str, float]] = {}

    def refusal(self, namespace: str) -> str | None:
        reason, until = self._refusals.get(namespace, (None, 0.0))
        if time.monotonic() < until:
            return reason
        self._refusals.pop(namespace, None)
        return None

    async def write(self, namespace: str, costs: Mapping[str, int | None]) -> None:
        """A write that fails needs no retry here: decisions go by the costs that the pods are seen to have."""
        await asyncio.gather(*(self._write(namespace, *each) for each in islice(costs.items(), _MOST_PODS_AT_ONCE)))

    async def _write(self, namespace: str, pod: str, cost: int | None) -> None:
        patch = {"metadata": {"annotations": {ANNOTATION: None if cost is None else str(cost)}}}
        try:
            async with self._limit.slot(namespace):
                await self._client.request("PATCH", f"/api/v1/namespaces/{namespace}/pods/{pod}", body=patch)
        except ApiError as error:
            # The others pass by themselves: the pod is gone or has changed, or the API server is busy.
            if error.refused and error.status not in (404, 409, 429):
                reason = _NO_RIGHT if "cannot patch" in str(error) else f"the API server refused ({error})"[:300]
                self._refusals[namespace] = reason, time.monotonic() + _REFUSAL_SECONDS
