"""A ScaledObject to an Autoscaler."""

from trimtab.convert.draft import NO_BEHAVIOR, Draft, Json
from trimtab.convert.keda import zero
from trimtab.convert.keda.fallback import convert_fallback
from trimtab.convert.keda.formula import Formula
from trimtab.convert.keda.pause import convert_pauses
from trimtab.convert.keda.spec import HPA_PERIOD, ScaledObjectSpec, check_version
from trimtab.convert.keda.trigger import Trigger
from trimtab.convert.keda.triggers import PER_POD, SCHEDULES, WHOLE_WORKLOAD, convert_triggers
from trimtab.manifests.validation import validated

_LONGEST_PERIOD = 3600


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
        "minReplicas": zero.min_replicas(spec, draft),
        "maxReplicas": spec.max_replica_count,
        "behavior": behavior.to_json() if behavior else {},
        "metrics": [],
        "schedules": [],
    }
    draft.spec["minActiveReplicas"] = zero.min_active_replicas(spec, draft)
    # KEDA raises a workload that someone has set to 0, where the HPA leaves it.
    draft.spec["whenSetToZero"] = "Resume"
    if behavior is None and not draft.spec["behavior"] and any(each.type not in SCHEDULES for each in spec.triggers):
        draft.remark(zero.BEHAVIOR, NO_BEHAVIOR)
    queries = _convert_triggers(spec, draft)
    zero.convert_cooldown(spec, draft)
    if spec.fallback:
        convert_fallback(spec.fallback, spec.polling_interval, queries, draft)
    _convert_polling(spec, draft)
    if spec.advanced.restore_to_original_replica_count:
        draft.remark(
            ("spec", "advanced", "restoreToOriginalReplicaCount"),
            "dropped; deleting an Autoscaler leaves the count as it is. Turn this off before you delete the"
            " ScaledObject, or KEDA resets the count during the cut-over",
        )
    for key in ("behavior", "metrics", "schedules"):
        draft.spec[key] = draft.spec[key] or None
    convert_pauses(draft)


def _convert_triggers(spec: ScaledObjectSpec, draft: Draft) -> list[Json]:
    """Returns the blocks of the metrics that can have a fallback."""
    container = spec.scale_target_ref.env_source_container_name
    triggers = [Trigger(each, index, draft, container) for index, each in enumerate(spec.triggers)]
    formula = Formula.of(spec, draft)
    if formula is None:
        return convert_triggers(triggers)
    for trigger in triggers:
        trigger.is_input = trigger.spec.type not in PER_POD and trigger.spec.name in formula.inputs
        if not trigger.is_input and trigger.spec.type not in PER_POD:
            trigger.remark(None, "dropped; the formula does not use it, so it has no effect in KEDA either")
    convert_triggers([each for each in triggers if each.is_input or each.spec.type in PER_POD])
    draft.spec["metrics"].append({"type": "Formula", "formula": formula.block})
    return [formula.block]


def _convert_polling(spec: ScaledObjectSpec, draft: Draft) -> None:
    """KEDA's HPA reads a trigger every 15 s whatever pollingInterval says, unless its values are cached."""
    polled = [trigger for trigger in spec.triggers if trigger.type in WHOLE_WORKLOAD]
    cached = [trigger for trigger in polled if trigger.use_cached_metrics]
    if "polling_interval" not in spec.model_fields_set and not cached:
        return
    path = ("spec", "pollingInterval")
    if not polled:
        draft.remark(path, "dropped; there is no source to poll")
        return
    all_cached = len(cached) == len(polled) and not any(trigger.type in PER_POD for trigger in spec.triggers)
    period = min(spec.polling_interval, _LONGEST_PERIOD if all_cached else HPA_PERIOD)
    draft.spec["syncPeriodSeconds"] = period
    if period != spec.polling_interval:
        draft.remark(path, f"becomes syncPeriodSeconds: {period}, since one period covers every metric and decision")
