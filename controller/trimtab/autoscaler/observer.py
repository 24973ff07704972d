"""What a decision sees of the cluster: the target's Scale, its pods, and any rival, override or policy."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.api.scale import Scale, Violation
from trimtab.api.selector import Selector
from trimtab.autoscaler.store import Autoscaler, AutoscalerStore
from trimtab.concurrency.fair_limit import FairLimit
from trimtab.concurrency.work_queue import Key
from trimtab.decide.observation import Failure, Observation, Reading
from trimtab.decide.overrides import Override
from trimtab.kube.cache import UnavailableError
from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.hpas import Hpas
from trimtab.kube.owners import Owners
from trimtab.kube.pods import Pods
from trimtab.kube.targets import TargetKey
from trimtab.runtime.controls import Overrides, Policies
from trimtab.sources.interface import Requester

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


class TargetPods(NamedTuple):
    # Or why they are not known.
    own: Sequence[Pod] | Violation | Failure = ()
    # The names of other workloads' pods that the selector matches.
    foreign: Sequence[str] = ()
    # What they were worked out from. While that stays the same, so do they.
    source: tuple[object, ...] = ()


NO_PODS = TargetPods()


@dataclass
class Observer:
    autoscalers: AutoscalerStore
    pods: Pods
    owners: Owners
    hpas: Hpas
    deletion_costs: DeletionCosts
    max_metric_age: float
    overrides: Overrides
    policies: Policies

    async def pods_of(self, resource: Resource, scale: Scale, last: TargetPods) -> TargetPods:
        if isinstance(scale.selector, Violation):
            return TargetPods(scale.selector)
        try:
            self.pods.cache.check(scale.namespace)
        except UnavailableError as error:
            return TargetPods(Failure(str(error)))
        # The minute is for the pods' owners, which are looked up and not watched.
        source = (self.pods.cache.version(scale.namespace), scale.uid, scale.selector, time.monotonic() // 60)
        if source == last.source:
            return last
        records = self.pods.matching(scale.namespace, scale.selector)
        return TargetPods(*await self.owners.split(records, resource, scale), source)

    def observation(
        self, autoscaler: Autoscaler, scale: Scale, pods: TargetPods, readings: Sequence[Reading]
    ) -> Observation:
        if autoscaler.spec.active:
            self.overrides.check(autoscaler.key.namespace)
            self.policies.check(autoscaler.key.namespace)
        return Observation(
            replicas=scale.replicas,
            readings=readings,
            pods=pods.own,
            foreign_pods=pods.foreign,
            target_uid=scale.uid,
            rival=self._rival_of(autoscaler),
            max_age=self.max_metric_age,
            deletion_cost_refusal=self.deletion_costs.refusal(autoscaler.key.namespace),
            override=self.override_of(autoscaler),
            policy=self.policies.of(autoscaler.key.namespace),
        )

    def watched(self, target: TargetKey, selector: Selector) -> object:
        """What the caches hold about a target's pods and rivals. While that stays equal, so does its observation."""
        is_contested = len(self.autoscalers.targeting(target)) > 1
        return self.pods.matching(target.namespace, selector), self.hpas.of(target), is_contested and object()

    def override_of(self, autoscaler: Autoscaler) -> Override | None:
        return self.overrides.of(autoscaler.key) if autoscaler.spec.active else None

    def _rival_of(self, autoscaler: Autoscaler) -> str | None:
        """Another autoscaler that has the right to this one's target. Raises if one cannot be ruled out."""
        if not autoscaler.spec.active:
            return None
        self.autoscalers.check(autoscaler)
        self.hpas.cache.check(autoscaler.key.namespace)
        if hpa := self.hpas.of(autoscaler.spec.target):
            return f"HorizontalPodAutoscaler {hpa.name}"
        elder = self.autoscalers.elder_of(autoscaler)
        return f"Autoscaler {elder.name}" if elder else None


def requester_of(key: Key, scale: Scale, pods: TargetPods, wake: Callable[[], None]) -> Requester:
    if isinstance(pods.own, Violation | Failure) or isinstance(scale.selector, Violation) or not pods.own:
        return Requester(*key, wake=wake)
    return Requester(*key, scale.selector, pods.own, wake)
