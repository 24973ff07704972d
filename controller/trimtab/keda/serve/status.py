"""The status of a ScaledObject or a ScaledJob, in the fields and the reasons that KEDA's readers know."""

from datetime import UTC, datetime

from trimtab.api.keda import NOT_SERVED_REASON
from trimtab.keda.serve.objects import Json, KedaConditions, KedaObject, Scaler
from trimtab.keda.translate.pause import is_paused

# What KEDA kept there about its HPA, which would now mislead.
_GONE_WITH_THE_HPA = dict.fromkeys(("hpaName", "health", "triggersActivity", "externalMetricNames"))


def status_patch(
    keda: KedaObject, scaler: Scaler | None, fault: str | None, original_replicas: int | None, now: float
) -> Json:
    """The fields that are out of date. None are until the scaler has been acted on, or cannot be made."""
    keda_conditions, before = scaler and scaler.keda_conditions, keda.status
    if not (keda_conditions or fault):
        return {}
    manifest, kind = keda.definition.manifest(), keda.definition.kind
    is_active, paused = bool(keda_conditions and keda_conditions.is_active), is_paused(keda.definition.annotations)
    listed = manifest.get("spec", "triggers")
    triggers = [("spec", "triggers", index) for index in range(len(listed) if isinstance(listed, list) else 0)]
    conditions = [
        _readiness(kind, keda_conditions, fault, has_scaler=scaler is not None),
        _condition("Active", is_active, "ScalerActive" if is_active else "ScalerNotActive"),
        _condition("Paused", paused, f"{kind}Paused" if paused else f"{kind}Unpaused"),
    ]
    status: Json = _GONE_WITH_THE_HPA | {
        "conditions": conditions,
        "triggersTypes": _joined([manifest.get(*each, "type") for each in triggers]),
        "authenticationsTypes": _joined([manifest.get(*each, "authenticationRef", "name") for each in triggers]),
    }
    was_active = any((each.get("type"), each.get("status")) == ("Active", "True") for each in _conditions_in(before))
    if is_active != was_active:
        status["lastActiveTime"] = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    if kind == "ScaledObject":
        fallback = keda_conditions and keda_conditions.fallback
        reason = "FallbackExists" if fallback else "NoFallbackFound"
        conditions.insert(2, _condition("Fallback", bool(fallback), reason, fallback))
        status |= {"originalReplicaCount": original_replicas} | (_target_fields(scaler.spec) if scaler else {})
    return {field: value for field, value in status.items() if before.get(field) != value}


def _readiness(kind: str, keda_conditions: KedaConditions | None, fault: str | None, *, has_scaler: bool) -> Json:
    if fault:
        still = "; its last good settings are still running" if has_scaler else ""
        if keda_conditions and keda_conditions.failure:
            still = f"; its last good settings fail too: {keda_conditions.failure[1]}"
        return _condition("Ready", False, NOT_SERVED_REASON, fault + still)
    if keda_conditions and keda_conditions.failure:
        return _condition("Ready", False, *keda_conditions.failure)
    return _condition("Ready", True, f"{kind}Ready", "served by Trimtab; `trimtab explain` gives each decision")


def _target_fields(spec: Json) -> Json:
    target = spec["scaleTargetRef"]
    return {
        "scaleTargetKind": f"{target['apiVersion']}.{target['kind']}",
        "pausedReplicaCount": spec.get("pinnedReplicas"),
    }


def _condition(kind: str, holds: bool, reason: str, message: str | None = None) -> Json:
    return {"type": kind, "status": str(holds), "reason": reason} | ({"message": message} if message else {})


def _conditions_in(status: Json) -> list[Json]:
    found = status.get("conditions")
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _joined(names: list[object]) -> str:
    return ",".join(dict.fromkeys(name for name in names if isinstance(name, str)))
