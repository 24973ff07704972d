"""How one Autoscaler or JobScaler is doing, judged from the object as the API server gives it.

The JSON is read directly: the models would cost a third of a second, and refuse what a newer controller adds.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from trimtab.fleetview.text import duration

Json = dict[str, Any]

# A status is rewritten only when something in it changes, so its age alone proves no fault.
OLD_AFTER_SECONDS = 600
_IDLE_STATES = {"Paused": "Paused", "Pinned": "Pinned", "ScalingDisabled": "Disabled"}
_LIMITS = {
    "TooManyReplicas": "AtMax",
    "ScaleUpLimit": "RateLimited",
    "ScaleDownLimit": "RateLimited",
    "TooFewReplicas": "AtMin",
}


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text.upper())


@dataclass(frozen=True)
class Assessment:
    autoscaler: Json
    now: datetime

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
    def target(self) -> str:
        if self.is_job_scaler:
            return "Jobs"
        reference = self.spec.get("scaleTargetRef", {})
        return f"{reference.get('kind')}/{reference.get('name')}"

    @property
    def steps(self) -> list[Json]:
        return self.status.get("decision", {}).get("steps") or []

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
    def is_old(self) -> bool:
        limit = max(OLD_AFTER_SECONDS, 3 * self.spec.get("syncPeriodSeconds", 0))
        return self.mode != "Paused" and self.decided_at is not None and self._since(self.decided_at) > limit

    @property
    def ongoing_disagreement(self) -> Json | None:
        latest: list[Json] = (self.shadow or {}).get("disagreements", [])[-1:]
        return latest[0] if latest and "until" not in latest[0] else None

    @cached_property
    def state(self) -> str:
        """One word: the gravest thing that applies."""
        if self.lag:
            return "Behind" if self.status.get("observedGeneration", -1) >= 0 else "Unseen"
        if self.condition("Ready", "False"):
            return "Fallback" if self.condition("FallbackActive", "True") else "Failing"
        if (ready := self.condition("Ready", "True")) and ready["reason"] in _IDLE_STATES:
            return _IDLE_STATES[ready["reason"]]
        if self.ongoing_disagreement:
            return "Disagrees"
        if limited := self.condition("ScalingLimited", "True"):
            return _LIMITS.get(limited["reason"], "Limited")
        if (able := self.condition("AbleToScale", "True")) and able["reason"].endswith("Stabilized"):
            return "Waiting"
        return "OK"

    @cached_property
    def concerns(self) -> list[str]:
        """What a person may have to act on."""
        found = [self.lag] if self.lag else []
        if failing := self.condition("Ready", "False"):
            since = duration(self._since(moment(failing["lastTransitionTime"])))
            found.append(f"not ready for {since} ({failing['reason']}): {failing['message']}")
        found += [
            each["message"] for kind in ("FallbackActive", "BoundsConflict") if (each := self.condition(kind, "True"))
        ]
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
        """The share of the time that Shadow agreed with the HPA. Rounded down, so that 100% means always."""
        if not self.shadow or not self.shadow.get("comparedSeconds"):
            return None
        return f"{100 * self.shadow.get('agreedSeconds', 0) // self.shadow['comparedSeconds']}%"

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
            "concerns": self.concerns,
            "old": self.is_old,
            "status": {key: value for key, value in self.status.items() if key != "history"},
        }

    def _since(self, time: datetime) -> float:
        return (self.now - time).total_seconds()
