"""What a decision sees of the cluster: the target's Scale, its pods, and any rival, override or policy."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.api.scale import Scale, Violation
from trimtab.api.selector import Selector
from trimtab.autoscaler.pod_writes import PodWrites
from trimtab.autoscaler.store import Autoscaler, AutoscalerStore
from trimtab.concurrency.work_queue import Key
from trimtab.decide.observation import Failure, Observation, Reading
from trimtab.decide.overrides import Override
from trimtab.kube.cache import UnavailableError
from trimtab.kube.discovery import Resource
from trimtab.kube.hpas import Hpas
from trimtab.kube.owners import Owners
from trimtab.kube.pods import Pods
from trimtab.kube.targets import TargetKey
from trimtab.runtime.controls import Overrides, Policies
from trimtab.sources.interface import Requester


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
    pod_writes: PodWrites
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
        self,
        autoscaler: Autoscaler,
        scale: Scale,
        pods: TargetPods,
        readings: Sequence[Reading],
        *,
        is_rolling_out: bool,
    ) -> Observation:
        if autoscaler.spec.active:
            self.overrides.check(autoscaler.key.namespace)
            self.policies.check(autoscaler.key.namespace)
        key, own = autoscaler.key, pods.own
        return Observation(
            replicas=scale.replicas,
            readings=readings,
            pods=own if isinstance(own, Violation | Failure) else self.pod_writes.with_evictions(key, own),
            foreign_pods=pods.foreign,
            target_uid=scale.uid,
            rival=self._rival_of(autoscaler),
            max_age=self.max_metric_age,
            deletion_cost_refusal=self.pod_writes.mark_refusal(key.namespace),
            eviction_refusal=self.pod_writes.eviction_refusal(key),
            is_rolling_out=is_rolling_out,
            override=self.override_of(autoscaler),
            policy=self.policies.of(autoscaler.key.namespace),
        )

    def check(self, autoscaler: Autoscaler) -> None:
        """Raise if any cache that an observation may draw on is out of date."""
        self.autoscalers.check(autoscaler)
        for cache in (self.pods.cache, self.hpas.cache, self.overrides, self.policies):
            cache.check(autoscaler.key.namespace)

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
