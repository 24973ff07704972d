"""A ScaledObject to an Autoscaler."""

from bisect import bisect_left

from trimtab.keda.translate.formula import Formula
from trimtab.keda.translate.pause import convert_pauses
from trimtab.keda.translate.spec import HPA_PERIOD, LONGEST_PERIOD, ScaledObjectSpec, check_version
from trimtab.keda.translate.spec_annotation import apply_spec_annotation
from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.triggers import FROM_SOURCES, PER_POD, convert_triggers
from trimtab.manifests.draft import Draft, Json
from trimtab.manifests.validation import validated

_LONGEST_FAILURE = 7 * 24 * 3600


def convert_scaled_object(draft: Draft) -> None:
    manifest = draft.manifest
    check_version(manifest)
    convert_spec(validated(ScaledObjectSpec, manifest.get("spec"), manifest, ("spec",)), draft)


def convert_spec(spec: ScaledObjectSpec, draft: Draft) -> None:
    target, behavior = spec.scale_target_ref, spec.advanced.horizontal_pod_autoscaler_config.behavior
    draft.spec = {
        "scaleTargetRef": {
            "apiVersion": target.api_version or "apps/v1",
            "kind": target.kind or "Deployment",
            "name": target.name,
        },
        **_bounds(spec, is_served=draft.options.unattended),
        # KEDA raises a workload that someone has set to 0, where the HPA leaves it.
        "whenSetToZero": "Resume",
        "behavior": (behavior and behavior.to_json()) or None,
        "risesToPeak": behavior is None or None,
        "metrics": [],
    }
    # While the workload is awake KEDA's HPA reads each trigger every 15 s, whatever pollingInterval says.
    if "polling_interval" in spec.model_fields_set and any(each.type in FROM_SOURCES for each in spec.triggers):
        # A period that does not divide the HPA's would make some steps later than its own.
        periods = (period for period in (HPA_PERIOD, 5, 3, 1) if period <= spec.polling_interval)
        draft.spec["syncPeriodSeconds"] = next(periods)
    _convert_fallback(spec, _convert_triggers(spec, draft), draft)
    if spec.advanced.restore_to_original_replica_count:
        draft.instruct(
            ("spec", "advanced", "restoreToOriginalReplicaCount"),
            "dropped; deleting an Autoscaler leaves the count as it is. Turn this off before you delete the"
            " ScaledObject, or KEDA resets the count during the cut-over",
        )
    apply_spec_annotation(draft)
    convert_pauses(draft)


def _bounds(spec: ScaledObjectSpec, *, is_served: bool) -> Json:
    awake = max(spec.min_replica_count, 1)
    asleep = spec.min_replica_count if spec.idle_replica_count is None else spec.idle_replica_count
    # To KEDA, cpu and memory triggers are always active if they are the only ones.
    # A served object that cannot sleep still keeps track of work, for the day that its minimum is lowered.
    if (asleep == awake and not is_served) or all(trigger.type in PER_POD for trigger in spec.triggers):
        return {"minReplicas": awake, "maxReplicas": spec.max_replica_count}
    is_polled = not asleep and any(trigger.type in FROM_SOURCES for trigger in spec.triggers)
    return {
        "minReplicas": asleep,
        "maxReplicas": spec.max_replica_count,
        "minActiveReplicas": awake if awake > max(asleep, 1) else None,
        "idle": {
            "afterSeconds": spec.cooldown_period,
            "initialDelaySeconds": spec.initial_cooldown_period,
            "syncPeriodSeconds": min(spec.polling_interval, LONGEST_PERIOD) if is_polled else None,
        },
    }


def _convert_triggers(spec: ScaledObjectSpec, draft: Draft) -> list[Json]:
    """Returns the blocks of the metrics that can have a fallback."""
    container = spec.scale_target_ref.env_source_container_name
    triggers = [Trigger(each, index, draft, container) for index, each in enumerate(spec.triggers)]
    formula = Formula.of(spec, draft)
    if formula is None:
        return convert_triggers(triggers, cache_seconds=min(spec.polling_interval, LONGEST_PERIOD))
    for trigger in triggers:
        trigger.is_input = trigger.spec.type not in PER_POD and trigger.spec.name in formula.inputs
        if not trigger.is_input and trigger.spec.type not in PER_POD:
            trigger.remark(None, "dropped; the formula does not use it, so it has no effect in KEDA either")
    used = [each for each in triggers if each.is_input or each.spec.type in PER_POD]
    convert_triggers(used, cache_seconds=min(spec.polling_interval, LONGEST_PERIOD))
    draft.spec["metrics"].append({"type": "Formula", "formula": formula.block})
    return [formula.block]


def _convert_fallback(spec: ScaledObjectSpec, blocks: list[Json], draft: Draft) -> None:
    fallback, modifiers, path = spec.fallback, spec.advanced.scaling_modifiers, ("spec", "fallback")
    if fallback is None:
        return None
    if not blocks:
        return draft.remark(path, "dropped; cpu, memory and cron triggers have no fallback")
    if modifiers.formula and not modifiers.target.isdecimal():
        return draft.remark(path, "dropped; KEDA too uses it only if the formula's target is a whole number")
    # KEDA falls back on the first failure past the threshold, and counts its own polls as well as its HPA's.
    # This is the soonest that it gets there.
    seconds = bisect_left(
        range(_LONGEST_FAILURE),
        fallback.failure_threshold - 1,
        key=lambda time: time // HPA_PERIOD + time // spec.polling_interval,
    )
    replicas = 0 if fallback.behavior in ("currentReplicas", "currentReplicasIfLower") else fallback.replicas
    for block in blocks:
        if ".orValue" in block.get("expression", ""):
            block["defaultsAfterSeconds"] = seconds
        # Any fallback of a trigger's own wakes the workload.
        if replicas or not modifiers.formula:
            block["fallback"] = {"replicas": max(replicas, 1), "failureDurationSeconds": seconds}
    if fallback.behavior not in ("currentReplicas", "currentReplicasIfHigher"):
        draft.remark(path, f"a count above {fallback.replicas} is held while a metric fails, where KEDA would lower it")
    return None
