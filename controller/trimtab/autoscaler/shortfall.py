"""How far a target's pods have followed its count, and what is in the way. Pure."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from trimtab.api.pod import Pod, Requests
from trimtab.api.reasons import Reason
from trimtab.decide.pod_health import LONGEST_START, START_UP_PERIOD, crashing_until, is_serving, trouble_of, was_ready
from trimtab.decide.storage import moment
from trimtab.decide.words import plural

# For how many seconds each cause is part of an ordinary scale-up, and not worth a status write. The gravest is first.
_PATIENCE = {
    Reason.IMAGE_NOT_PULLED: 30.0,
    Reason.PODS_CRASHING: 30.0,
    Reason.UNSCHEDULABLE: 60.0,
    Reason.PODS_NOT_READY: 120.0,
    Reason.PODS_STARTING: 120.0,
}
# The kubelet waits 10 s before the second restart and 20 s before the third.
_RESTARTS_IN_PATIENCE = 3
_IMAGE_ERRORS = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable")
_QUOTA = re.compile(r"(?:exceeded|failed) quota: ([^,:\s]+)[,:] ?(.*)", re.DOTALL)
# A few pods that fail or start slowly are the workload's own affair. Capacity that cannot be had is not.
_OF_SINGLE_PODS = (Reason.PODS_CRASHING, Reason.PODS_NOT_READY)


class Shortfall(NamedTuple):
    wanted: int
    existing: int
    ready: int
    reason: Reason
    cause: str
    since: float

    @property
    def message(self) -> str:
        verb = "exists" if self.existing == 1 else "exist"
        return f"wants {self.wanted}, {self.existing} {verb}, {self.ready} ready: {self.cause}"

    @property
    def needs_a_person(self) -> bool:
        if self.reason in _OF_SINGLE_PODS:
            return 2 * self.ready <= self.wanted
        return self.reason is not Reason.PODS_STARTING

    @property
    def explains_other_problems(self) -> bool:
        """Pods that cannot run also fail the metrics that they report."""
        return self.reason in (Reason.PODS_CRASHING, Reason.IMAGE_NOT_PULLED)

    @property
    def is_urgent(self) -> bool:
        """The others have no known cause. A whole fleet can have them at once, so they wait for a refresh."""
        return self.needs_a_person and self.reason is not Reason.PODS_NOT_CREATED


class _Unready(NamedTuple):
    """The pods that are not ready for one reason, and one of them to name."""

    reason: Reason
    size: int
    since: float
    example: str
    trouble: str


class PodCount(NamedTuple):
    wanted: int
    existing: int
    ready: int
    # Of one of the pods, or of the last that was seen.
    requests: Requests | None = None
    unready: tuple[_Unready, ...] = ()
    # Since when fewer pods exist than are wanted.
    missing_since: float | None = None
    # When a pod will have got over its crash, so that the same pods give another count.
    expires_at: float = math.inf
    draining: tuple[Pod, ...] = ()

    def shortfall(self, refusal: str | None, now: float, *, was_short: bool = False) -> Shortfall | None:
        """`refusal` is why the API server takes no more pods. None while this may be an ordinary scale-up."""
        found = self._cause(refusal, now, was_short) if self.ready < self.wanted else None
        return Shortfall(self.wanted, self.existing, self.ready, *found) if found else None

    def holds_until(self, now: float) -> float:
        """When the same pods, with the same refusal, may next give another shortfall."""
        moments = [each.since + wait for each in self.unready for wait in (_PATIENCE[each.reason], LONGEST_START)]
        if self.missing_since is not None:
            moments.append(self.missing_since + START_UP_PERIOD)
        return min([self.expires_at, *(each for each in moments if each > now)])

    def _cause(self, refusal: str | None, now: float, was_short: bool) -> tuple[Reason, str, float] | None:
        if refusal and self.missing_since is not None:
            if quota := _QUOTA.search(refusal):
                words = f"ResourceQuota {quota[1]} allows no more pods ({quota[2]})"
                return Reason.QUOTA_EXCEEDED, words, self.missing_since
            return Reason.PODS_REFUSED, f"new pods are refused: {refusal}", self.missing_since
        for group in self.unready:
            reason, since = group.reason, group.since
            # Once a shortfall has been told, it does not seem to end while the pods that end it are starting.
            if now >= since + _PATIENCE[reason] or (was_short and reason is Reason.PODS_STARTING):
                stuck = reason is Reason.PODS_STARTING and now >= since + LONGEST_START
                return Reason.PODS_NOT_READY if stuck else reason, _in_words(group), since
        if self.missing_since is not None and not self.unready and now >= self.missing_since + START_UP_PERIOD:
            words = f"nothing has created the other {self.wanted - self.existing}; see the target's events"
            return Reason.PODS_NOT_CREATED, words, self.missing_since
        return None


def count_pods(wanted: int, pods: Sequence[Pod], last: PodCount | None, now: float) -> PodCount:
    living = [pod for pod in pods if not (pod.terminating or pod.finished)]
    unready = [pod for pod in living if not is_serving(pod) or (pod.crash and now < crashing_until(pod))]
    requests = living[-1].requests if living else last.requests if last else None
    missing_since = None
    if len(living) < wanted:
        missing_since = last.missing_since if last and last.missing_since is not None else now
    groups = _grouped(unready, last.unready if last else (), now) if unready else ()
    expires_at = min((until for pod in unready if (until := crashing_until(pod)) > now), default=math.inf)
    draining = tuple(pod for pod in pods if pod.drain and not pod.finished)
    ready = len(living) - len(unready)
    return PodCount(wanted, len(living), ready, requests, groups, missing_since, expires_at, draining)


def _grouped(pods: Sequence[Pod], earlier: Sequence[_Unready], now: float) -> tuple[_Unready, ...]:
    groups: dict[Reason, list[Pod]] = {reason: [] for reason in _PATIENCE}
    for pod in pods:
        groups[_reason_of(pod, now)].append(pod)

    def since(pod: Pod) -> float:
        # The time that a pod took to start, as for its image, is no part of the patience with its first crash.
        if pod.crash and not pod.restarted:
            return now
        return pod.ready_changed_at or pod.created_at or now

    def summed_up(reason: Reason, group: list[Pod]) -> _Unready:
        oldest = min(group, key=since)
        if reason is not Reason.PODS_CRASHING:
            return _Unready(reason, len(group), since(oldest), oldest.name, trouble_of(oldest, now))
        # Each restart changes the pod's readiness, and may wipe its last exit. That must not change what is said.
        example = min(group, key=lambda pod: pod.name)
        before = next((each for each in earlier if each.reason is reason), None)
        began = min(since(oldest), before.since if before else math.inf)
        if any(pod.crash and pod.crash.restarts >= _RESTARTS_IN_PATIENCE for pod in group):
            began = min(began, now - _PATIENCE[reason])
        trouble = trouble_of(example, now) or (before.trouble if before and before.example == example.name else "")
        return _Unready(reason, len(group), began, example.name, trouble)

    return tuple(summed_up(reason, group) for reason, group in groups.items() if group)


def _reason_of(pod: Pod, now: float) -> Reason:
    if pod.unschedulable:
        return Reason.UNSCHEDULABLE
    if pod.obstacle.startswith(_IMAGE_ERRORS):
        return Reason.IMAGE_NOT_PULLED
    if pod.cannot_start or now < crashing_until(pod):
        return Reason.PODS_CRASHING
    return Reason.PODS_NOT_READY if pod.phase != "Pending" and was_ready(pod) else Reason.PODS_STARTING


def _in_words(group: _Unready) -> str:
    reason, size, since, example, trouble = group
    are = "is" if size == 1 else "are"
    state = {
        Reason.IMAGE_NOT_PULLED: "cannot pull an image",
        Reason.PODS_CRASHING: f"{are} crashing or cannot start",
        Reason.UNSCHEDULABLE: f"{are} unschedulable",
        Reason.PODS_NOT_READY: f"{are} no longer ready",
        Reason.PODS_STARTING: f"{are} still starting, since {moment(int(since)):%Y-%m-%d %H:%M:%S}Z",
    }[reason]
    return f"{plural(size, 'pod')} {state} ({example}{trouble and ': '}{trouble})"
