"""Follows a count through to running pods. It tells the status and changes no decision."""

from dataclasses import dataclass

from trimtab.api.scale import Scale, Violation
from trimtab.autoscaler.observer import NO_PODS, Observer, TargetPods
from trimtab.autoscaler.shortfall import Shortfall, count_pods
from trimtab.autoscaler.state import State
from trimtab.autoscaler.status_writer import StatusWriter
from trimtab.autoscaler.store import Autoscaler
from trimtab.decide.observation import Failure
from trimtab.kube.cache import NotReadyError
from trimtab.kube.clock import Clock
from trimtab.kube.discovery import Resource
from trimtab.kube.targets import Targets
from trimtab.runtime.events import EventRecorder


@dataclass
class Follower:
    observer: Observer
    targets: Targets
    statuses: StatusWriter
    recorder: EventRecorder
    clock: Clock

    async def follow(
        self, autoscaler: Autoscaler, state: State, resource: Resource, scale: Scale, pods: TargetPods
    ) -> None:
        report = state.report
        if pods is NO_PODS:
            try:
                pods = await self.observer.pods_of(resource, scale, report.counted)
            except NotReadyError:  # a pin or a schedule must not wait for pods that it has no use for
                return None
        pod_count = report.pod_count
        if pod_count is None or pods is not report.counted or scale.replicas != pod_count.wanted:
            if isinstance(pods.own, Violation | Failure):
                report.note_pod_count(pods, None)
                return self._tell(autoscaler, state, None)
            pod_count = count_pods(scale.replicas, pods.own, pod_count or report.inherited_count, self.clock.now())
            report.note_pod_count(pods, pod_count)
        elif pod_count.ready >= pod_count.wanted:
            return None
        now, refusal = self.clock.now(), None
        if pod_count.missing_since is not None:
            refusal = self.targets.pod_refusal(resource, scale, pod_count.requests, now - pod_count.missing_since)
        return self._tell(autoscaler, state, pod_count.shortfall(refusal, now, was_short=report.written.is_short))

    def _tell(self, autoscaler: Autoscaler, state: State, shortfall: Shortfall | None) -> None:
        before = state.report.shortfall
        if shortfall == before:
            return
        state.report.note_shortfall(shortfall)
        if (
            shortfall
            and shortfall.is_urgent
            and not (before and before.is_urgent and before.reason is shortfall.reason)
        ):
            self.recorder.warning(autoscaler.subject, shortfall.reason, shortfall.message)
        # The decision that follows may be skipped as a repeat, and then reports nothing.
        self.statuses.queue_if_stale(autoscaler.key, state)
