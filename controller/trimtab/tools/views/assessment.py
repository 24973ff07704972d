"""How one Autoscaler or JobScaler is doing, judged from the object as the API server gives it.

The JSON is read directly: the models would cost a third of a second, and refuse what a newer controller adds.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cached_property, partial
from typing import NamedTuple

from trimtab.api import GROUP, LEASE_FAULT
from trimtab.api.day import Span, unpack
from trimtab.api.keda import MADE_FOR_KEDA, NOT_SERVED, in_kedas_terms
from trimtab.terminal import clock, duration, moment, printable
from trimtab.tools.kubectl import Json as Json
from trimtab.tools.kubectl import Kubectl, KubectlError, MissingCrdError

CANNOT_TELL = "Either nothing has changed since or there is no leader. The Lease that would tell cannot be read."
# A status is rewritten only when something in it changes, so its age matters only where the Lease cannot be read.
OLD_AFTER_SECONDS = 600
_IDLE_STATES = {"Paused": "Paused", "Frozen": "Frozen", "Pinned": "Pinned", "ScalingDisabled": "Disabled"}
_LIMITS = {
    "TooManyReplicas": "AtMax",
    "ScaleUpLimit": "RateLimited",
    "ScaleDownLimit": "RateLimited",
    "TooFewReplicas": "AtMin",
}
# A leader renews its Lease every 2 s, and a standby takes a released one within as long.
_SECOND_LOOK_SECONDS = 3
SCALERS = ("autoscalers", "jobscalers")


# How one Autoscaler or JobScaler is doing, judged from the object as the API server gives it. The JSON is read
# directly: the models would cost a third of a second, and refuse what a newer controller adds.


class Leadership(NamedTuple):
    # As namespace/name.
    lease: str
    # None if the Lease cannot be read.
    is_led: bool | None
    renewed_at: datetime | None = None
    # What its holder says keeps it from scaling.
    fault: str | None = None

    @classmethod
    def of(cls, lease: str, body: Json, now: datetime) -> "Leadership":
        """`body` is empty for a Lease that does not exist. One that was renewed in the future proves nothing."""
        spec = body.get("spec") or {}
        if not spec.get("renewTime"):
            return cls(lease, is_led=False)
        renewed_at = moment(spec["renewTime"])
        is_fresh = -1 <= (now - renewed_at).total_seconds() <= spec.get("leaseDurationSeconds", 0)
        fault = ((body.get("metadata") or {}).get("annotations") or {}).get(LEASE_FAULT)
        is_held = is_fresh and bool(spec.get("holderIdentity"))
        return cls(lease, is_held and not fault, renewed_at, fault if is_held else None)


def no_leader_in_words(found: Iterable[Leadership | None], now: datetime) -> list[str]:
    """A paragraph for each Lease that nobody holds, or whose holder is stuck."""
    paragraphs = []
    for lease, _, renewed_at, fault in sorted({each for each in found if each and each.is_led is False}):
        last = f"was last renewed at {clock(renewed_at, now)}" if renewed_at else "is held by nobody"
        last = f"is held by a controller that is stuck ({printable(fault)})" if fault else last
        paragraphs.append(
            f"NO LEADER: Lease {lease} {last}. What is marked NoLeader is not being scaled, and its status shows"
            f" the past. Check the controller's pods in namespace {lease.partition('/')[0]}."
        )
    return paragraphs


@dataclass(frozen=True)
class Assessment:
    autoscaler: Json
    now: datetime
    # None if the status names no Lease.
    leadership: Leadership | None = None

    @property
    def metadata(self) -> Json:
        return self.autoscaler.get("metadata") or {}

    @property
    def name(self) -> str:
        return str(self.autoscaler["metadata"]["name"])

    @property
    def namespace(self) -> str:
        return str(self.autoscaler["metadata"]["namespace"])

    @property
    def spec(self) -> Json:
        return self.autoscaler.get("spec") or {}

    @property
    def status(self) -> Json:
        return self.autoscaler.get("status") or {}

    @property
    def mode(self) -> str:
        return str(self.spec.get("mode", "Active"))

    @property
    def is_job_scaler(self) -> bool:
        return self.autoscaler.get("kind") == "JobScaler"

    @property
    def is_made_for_keda(self) -> bool:
        return MADE_FOR_KEDA in (self.metadata.get("labels") or {})

    @property
    def not_served(self) -> str | None:
        """Why the KEDA object that it was made from cannot be used as it is now."""
        fault: str | None = (self.metadata.get("annotations") or {}).get(NOT_SERVED)
        return fault

    @property
    def has_rival(self) -> bool:
        return (self.condition("Ready", "False") or {}).get("reason") == "RivalAutoscaler"

    @property
    def target(self) -> str:
        if self.is_job_scaler:
            return "Jobs"
        reference = self.spec.get("scaleTargetRef", {})
        return f"{reference.get('kind')}/{reference.get('name')}"

    @property
    def steps(self) -> list[Json]:
        return self.status.get("decision", {}).get("steps") or []

    @property
    def override_step(self) -> Json | None:
        """The step of the freeze or pin that holds it."""
        return next((step for step in self.steps if step["stage"] == "Mode" and "until" in step), None)

    @property
    def scales_freely(self) -> bool:
        """Whether a controller that is at work says that nothing holds this Autoscaler."""
        is_led = bool(self.leadership and self.leadership.is_led)
        reason = (self.condition("Ready", "True") or {}).get("reason")
        return is_led and not self.is_job_scaler and reason == "Autoscaling"

    @property
    def decided_at(self) -> datetime | None:
        return moment(self.status["decision"]["time"]) if "decision" in self.status else None

    @property
    def shadow(self) -> Json | None:
        return self.status.get("shadow") if self.mode == "Shadow" else None

    def condition(self, kind: str, status: str) -> Json | None:
        conditions: list[Json] = self.status.get("conditions", [])
        return next((each for each in conditions if (each["type"], each["status"]) == (kind, status)), None)

    @property
    def lag(self) -> str | None:
        """Why the status is not about the present spec."""
        seen, generation = self.status.get("observedGeneration", -1), self.autoscaler["metadata"].get("generation", 0)
        if seen < 0:
            return "no controller has looked at it yet; is Trimtab running, and watching this namespace?"
        if seen < generation:
            return f"the status is about generation {seen} of the spec, which is now at {generation}"
        return None

    @property
    def has_no_leader(self) -> bool:
        return self.leadership is not None and self.leadership.is_led is False

    @property
    def is_old(self) -> bool:
        """Whether there is reason to doubt that the status is being kept."""
        if self.leadership is None or self.leadership.is_led is not None:
            return self.has_no_leader
        limit = max(OLD_AFTER_SECONDS, 3 * self.spec.get("syncPeriodSeconds", 0))
        return self.mode != "Paused" and self.decided_at is not None and self._since(self.decided_at) > limit

    @cached_property
    def day(self) -> list[Span]:
        return unpack(self.status.get("day"))

    @property
    def missing_replicas(self) -> str | None:
        """How far the pods are behind the count, why, and for how long."""
        missing, pods = self.condition("ReplicasMissing", "True"), self.status.get("pods")
        if not (missing and pods):
            return None
        return f"{missing['message']}, for {duration(self._since(moment(pods['since'])))}"

    @property
    def metric_failure(self) -> str | None:
        """Why a metric cannot be read, without its name: the same for all who share a source that is down."""
        failing = self.condition("Ready", "False")
        if failing and failing["reason"].startswith("FailedGet") and failing["reason"].endswith("Metric"):
            return next((self._for_its_owner(step["failure"]) for step in self.steps if "failure" in step), None)
        return None

    @property
    def failing_since(self) -> datetime:
        failing = self.condition("Ready", "False")
        return moment(failing["lastTransitionTime"]) if failing else self.now

    @property
    def _failing(self) -> Json | None:
        """The Ready condition, if it is False for another reason than missing replicas."""
        failing, missing = self.condition("Ready", "False"), self.condition("ReplicasMissing", "True")
        return None if failing and missing and failing["reason"] == missing["reason"] else failing

    @property
    def ongoing_disagreement(self) -> Json | None:
        latest: list[Json] = (self.shadow or {}).get("disagreements", [])[-1:]
        return latest[0] if latest and "until" not in latest[0] else None

    @cached_property
    def state(self) -> str:
        """One word: the gravest thing that applies."""
        if self.has_no_leader:
            return "NoLeader"
        if self.lag:
            return "Behind" if self.status.get("observedGeneration", -1) >= 0 else "Unseen"
        if self._failing:
            return "Fallback" if self.condition("FallbackActive", "True") else "Failing"
        if self.condition("Ready", "False"):
            return "Blocked"
        return "Outdated" if self.not_served else self._state_when_ready()

    def _state_when_ready(self) -> str:
        if (ready := self.condition("Ready", "True")) and ready["reason"] in _IDLE_STATES:
            return _IDLE_STATES[ready["reason"]]
        if missing := self.condition("ReplicasMissing", "True"):
            return "Starting" if missing["reason"] == "PodsStarting" else "Degraded"
        if self.ongoing_disagreement:
            return "Disagrees"
        if limited := self.condition("ScalingLimited", "True"):
            return _LIMITS.get(limited["reason"], "Limited")
        if (able := self.condition("AbleToScale", "True")) and able["reason"].endswith("Stabilized"):
            return "Waiting"
        return "Asleep" if self.status.get("currentReplicas") == self.status.get("desiredReplicas") == 0 else "OK"

    @property
    def is_problem(self) -> bool:
        """Whether it needs a person. Pods that are starting, or finishing their work, and a rate limit do not."""
        limit = (self.condition("ScalingLimited", "True") or {}).get("reason")
        passes = self.state in ("Starting", "RateLimited") or (self.state, limit) == ("Limited", "PodsBusy")
        # Each of those is one concern.
        return self.has_no_leader or len(self.concerns) > int(passes)

    @cached_property
    def concerns(self) -> list[str]:
        """What a person may have to act on."""
        return [*filter(None, [self.lag]), *self._failures(), *self._other_concerns()]

    @property
    def concerns_beside_failure(self) -> list[str]:
        return [*filter(None, [self.lag]), *self._other_concerns()]

    def _failures(self) -> list[str]:
        found = []
        if failing := self._failing:
            since = duration(self._since(self.failing_since))
            found.append(f"not ready for {since} ({failing['reason']}): {self._for_its_owner(failing['message'])}")
        if fallback := self.condition("FallbackActive", "True"):
            found.append(fallback["message"])
        return found

    def _other_concerns(self) -> list[str]:
        found = [self.missing_replicas] if self.missing_replicas else []
        if self.not_served:
            effect = "and the last good settings fail too" if self._failing else "so the last good settings are running"
            found.append(f"its KEDA object cannot be used, {effect}: {self.not_served}")
        if conflict := self.condition("BoundsConflict", "True"):
            found.append(conflict["message"])
        if self.state in ("AtMax", "RateLimited", "Limited", "Disabled") and "decision" in self.status:
            found.append(self.status["decision"]["summary"])
        if disagreement := self.ongoing_disagreement:
            found.append(disagreement["message"])
        if error := self.status.get("forecast", {}).get("storageError"):
            found.append(f"the forecast's history is not saved: {error}")
        if error := self.status.get("forecast", {}).get("backfillError"):
            found.append(f"the forecast could not read past demand: {error}")
        return found

    @property
    def agreement(self) -> str | None:
        """The share of the time, or if that is less of the changes, in which Shadow agreed. 100% means always."""
        shadow = self.shadow or {}
        if not shadow.get("comparedSeconds"):
            return None
        pairs = (("agreedSeconds", "comparedSeconds"), ("agreedChanges", "hpaChanges"))
        return f"{min(100 * shadow.get(part, 0) // shadow[whole] for part, whole in pairs if shadow.get(whole))}%"

    @property
    def rival_in_words(self) -> str:
        """What Shadow compares it with."""
        return "KEDA" if self.is_job_scaler or self.is_made_for_keda else "the HPA"

    def to_json(self) -> Json:
        """The verdicts, and the status without the controller's notes to itself."""
        return {
            "namespace": self.namespace,
            "name": self.name,
            "target": self.target,
            "mode": self.mode,
            "minReplicas": self.spec.get("minReplicas", 1),
            "maxReplicas": self.spec.get("maxReplicas"),
            "state": self.state,
            "concerns": no_leader_in_words([self.leadership], self.now) + self.concerns,
            "problem": self.is_problem,
            "old": self.is_old,
            "status": {key: value for key, value in self.status.items() if key not in ("history", "day")},
        }

    def _for_its_owner(self, message: str) -> str:
        return in_kedas_terms(message) if self.is_made_for_keda else message

    def _since(self, time: datetime) -> float:
        return (self.now - time).total_seconds()


def read_scalers(
    kubectl: Kubectl, name: str | None = None, selector: str | None = None, resources: Sequence[str] = SCALERS
) -> list[Assessment]:
    return assess(kubectl, scalers_among(kubectl.get_ours(resources, name, selector), by_name=bool(name)))


def scalers_among(listed: Sequence[list[Json] | KubectlError], *, by_name: bool = False) -> list[Json]:
    """Only the first resource must be readable. For the others the CRD, or the right, may be missing."""
    first, found = listed[0], [each for items in listed if isinstance(items, list) for each in items]
    if not isinstance(first, KubectlError) or (by_name and found):
        return found
    if isinstance(first, MissingCrdError):
        raise KubectlError("this cluster has no Autoscaler resource; install Trimtab, or check --context")
    raise first


def assess(kubectl: Kubectl, scalers: Sequence[Json]) -> list[Assessment]:
    named = [(each.get("status") or {}).get("lease", "") for each in scalers]
    with ThreadPoolExecutor() as pool:
        leases = {each.lease: each for each in pool.map(partial(_leadership, kubectl), set(filter(None, named)))}
    now = datetime.now(UTC)
    return [Assessment(each, now, leases.get(lease)) for each, lease in zip(scalers, named, strict=True)]


def _leadership(kubectl: Kubectl, lease: str) -> Leadership:
    namespace, _, name = lease.partition("/")

    def look() -> Leadership:
        try:
            body = kubectl.get_path("coordination.k8s.io/v1", namespace, "leases", name)
        except KubectlError:
            return Leadership(lease, is_led=None)
        return Leadership.of(lease, body, datetime.now(UTC))

    first = look()
    if first.is_led is not False or first.fault:
        return first
    # This machine's clock may be wrong, but a Lease that moves has a holder.
    time.sleep(_SECOND_LOOK_SECONDS)
    second = look()
    return second._replace(is_led=True) if second.renewed_at not in (None, first.renewed_at) else second


def no_such_scaler(kubectl: Kubectl, name: str) -> KubectlError:
    """Suggests the scaler of the workload of that name, a similar name, or another namespace."""

    def hints() -> Iterator[str]:
        with suppress(KubectlError):
            here = scalers_among(kubectl.get_ours(SCALERS))
            of_target = [each for each in here if each["spec"].get("scaleTargetRef", {}).get("name") == name]
            yield from (f"did you mean {each['metadata']['name']}?" for each in of_target)
            everywhere = replace(kubectl, namespace=None, all_namespaces=True)
            with suppress(KubectlError):
                for each in everywhere.get_by_field(f"autoscalers.{GROUP}", f"metadata.name={name}")["items"]:
                    yield f"did you mean -n {each['metadata']['namespace']}?"
            for close in get_close_matches(name, [each["metadata"]["name"] for each in here]):
                yield f"did you mean {close}?"

    hint = next(hints(), "check -n and --context")
    return KubectlError(f"this namespace has no Autoscaler or JobScaler named {name}; {hint}")
