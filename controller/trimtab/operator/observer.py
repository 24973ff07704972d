"""Gathers what a decision sees: the Scale, the pods, the readings and any rival."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import WorkloadMetric
from trimtab.api.pod import Pod
from trimtab.api.scale import Scale, Violation
from trimtab.cluster.cache import NotReadyError, UnavailableError
from trimtab.cluster.discovery import Resource
from trimtab.cluster.hpas import Hpas
from trimtab.cluster.owners import Owners
from trimtab.cluster.pods import Pods
from trimtab.cluster.targets import TargetKey, Targets
from trimtab.decide.core import reads_metrics
from trimtab.decide.observation import Failure, Observation, Reading
from trimtab.operator.census import Census
from trimtab.operator.fleet import Fleet
from trimtab.operator.tracked import Tracked
from trimtab.sources.readers import Asker, Readers


class Measurement(NamedTuple):
    """The slow part of an observation. It stays good when the count changes under it."""

    resource: Resource
    target: TargetKey
    scale: Scale
    pods: Sequence[Pod] | Violation | Failure = ()
    foreign_pods: Sequence[str] = ()
    readings: Sequence[Reading] = ()


@dataclass
class Observer:
    fleet: Fleet
    census: Census
    targets: Targets
    pods: Pods
    owners: Owners
    hpas: Hpas
    readers: Readers
    max_metric_age: float

    async def measure(self, tracked: Tracked, spec: AutoscalerSpec) -> Measurement:
        self.census.check(tracked)
        target = TargetKey.of(tracked.namespace, spec.scale_target_ref)
        resource = await self.targets.resolve(target.group, spec.scale_target_ref.kind)
        scale = await self.targets.scale(resource, target)
        metrics = spec.effective_metrics if reads_metrics(spec) else ()

        pods: Sequence[Pod] | Violation | Failure = ()
        foreign: Sequence[str] = ()
        if any(not isinstance(each.block, WorkloadMetric) or each.block.goal.form == "Value" for each in metrics):
            pods, foreign = await self._pods_of(resource, scale)
        known = () if isinstance(pods, Violation | Failure) else pods
        selector = None if isinstance(scale.selector, Violation) or not known else scale.selector
        reads = [
            self.readers.read(Asker(tracked.namespace, tracked.name, selector, known), metric) for metric in metrics
        ]
        readings = [await reads[0]] if len(reads) == 1 else await asyncio.gather(*reads)
        return Measurement(resource, target, scale, pods, foreign, readings)

    async def latest_scale(self, measured: Measurement) -> Scale:
        """The Scale may have moved while the metrics were read."""
        return await self.targets.scale(measured.resource, measured.target, unwatched=measured.scale)

    def observe(self, tracked: Tracked, measured: Measurement, scale: Scale) -> Observation:
        if (scale.uid, scale.selector) != (measured.scale.uid, measured.scale.selector):
            raise NotReadyError
        return Observation(
            replicas=scale.replicas,
            readings=measured.readings,
            pods=measured.pods,
            foreign_pods=measured.foreign_pods,
            target_uid=scale.uid,
            rival=self._rival(tracked, measured.target) if tracked.active else None,
            max_age=self.max_metric_age,
        )

    def _rival(self, tracked: Tracked, target: TargetKey) -> str | None:
        self.census.check(tracked)
        self.hpas.cache.check(tracked.namespace)
        if hpa := self.hpas.of(target):
            return f"HorizontalPodAutoscaler {hpa.name}"
        elder = self.fleet.elder_of(tracked)
        return f"Autoscaler {elder.name}" if elder else None

    async def _pods_of(
        self, resource: Resource, scale: Scale
    ) -> tuple[Sequence[Pod] | Violation | Failure, Sequence[str]]:
        if isinstance(scale.selector, Violation):
            return scale.selector, ()
        try:
            self.pods.cache.check(scale.namespace)
        except UnavailableError as error:
            return Failure(str(error)), ()
        return await self.owners.split(self.pods.matching(scale.namespace, scale.selector), resource, scale)
