"""A ScaledObject to an Autoscaler."""

from trimtab.api.behavior import DEFAULT_DOWN, DEFAULT_UP, Behavior
from trimtab.keda.translate.formula import Formula
from trimtab.keda.translate.pause import convert_pauses
from trimtab.keda.translate.spec import HPA_PERIOD, Fallback, ScaledObjectSpec, check_version
from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.triggers import PER_POD, SCHEDULES, WHOLE_WORKLOAD, convert_triggers
from trimtab.manifests.draft import NO_BEHAVIOR, Draft, Json
from trimtab.manifests.validation import validated

_PATH = ("spec", "fallback")
_HOLDS = "a failed metric holds the count"
BEHAVIOR = ("spec", "advanced", "horizontalPodAutoscalerConfig", "behavior")
_LONGEST_PERIOD = 3600


def convert_fallback(fallback: Fallback, polling_interval: int, blocks: list[Json], draft: Draft) -> None:
    if not blocks:
        draft.remark(_PATH, "dropped; cpu, memory and cron triggers have no fallback")
    elif fallback.behavior == "currentReplicas":
        draft.remark(_PATH, f"needs no setting, since {_HOLDS}")
    elif fallback.behavior == "currentReplicasIfLower" or fallback.replicas == 0:
        draft.remark(_PATH, f"dropped; it could only remove replicas, and in Trimtab {_HOLDS}")
    else:
        # KEDA falls back on the first failure past the threshold, and counts its own polls as well as its HPA's.
        seconds = round(fallback.failure_threshold / (1 / HPA_PERIOD + 1 / polling_interval))
        for block in blocks:
            block["fallback"] = {"replicas": fallback.replicas, "failureDurationSeconds": seconds}
        message = f"more than {fallback.failure_threshold} failures in a row become {seconds} s of failure"
        if fallback.behavior != "currentReplicasIfHigher":
            message += f"; a count above {fallback.replicas} is then held, where KEDA would lower it"
        draft.remark(_PATH, message)


def min_replicas(spec: ScaledObjectSpec, draft: Draft) -> int:
    can_sleep = any(trigger.type not in PER_POD for trigger in spec.triggers)
    idle, least = spec.idle_replica_count, spec.min_replica_count
    if idle is not None and idle >= least:
        raise draft.manifest.error(("spec", "idleReplicaCount"), "must be less than minReplicaCount")
    if not can_sleep:
        if idle is not None:
            draft.remark(("spec", "idleReplicaCount"), "dropped; cpu and memory triggers never go idle")
        if least == 0:
            draft.remark(("spec", "minReplicaCount"), "0 becomes 1; cpu and memory alone never reach 0 in KEDA either")
        return max(least, 1)
    if idle is None:
        return least
    if idle:
        raise draft.manifest.error(("spec", "idleReplicaCount"), "must be 0, the only value that works in KEDA")
    return 0


def min_active_replicas(spec: ScaledObjectSpec, draft: Draft) -> int | None:
    return spec.min_replica_count if draft.spec["minReplicas"] == 0 and spec.min_replica_count > 1 else None


def convert_cooldown(spec: ScaledObjectSpec, draft: Draft) -> None:
    if draft.spec["minReplicas"] > 0:
        for key in ("cooldownPeriod", "initialCooldownPeriod"):
            if key in draft.manifest.get("spec"):
                draft.remark(("spec", key), "dropped; it only delays the step to 0, which this workload never takes")
        return

    behavior = spec.advanced.horizontal_pod_autoscaler_config.behavior or Behavior()
    up, down = DEFAULT_UP.overridden_by(behavior.scale_up), DEFAULT_DOWN.overridden_by(behavior.scale_down)
    # The longer of the two, so that no replica goes sooner than it did.
    window = max(down.window, spec.cooldown_period)
    if window > down.window:
        draft.spec["behavior"].setdefault("scaleDown", {})["stabilizationWindowSeconds"] = window
        draft.remark(
            ("spec", "cooldownPeriod"),
            f"becomes the scale-down window, so every step down now waits {window} s, not {down.window} s",
        )
    elif window > spec.cooldown_period:
        draft.remark(
            ("spec", "cooldownPeriod"),
            f"the step to 0 waits for the scale-down window, {window} s, not {spec.cooldown_period} s; to reach 0"
            " sooner, lower behavior.scaleDown.stabilizationWindowSeconds",
        )
    if spec.initial_cooldown_period > window:
        draft.remark(("spec", "initialCooldownPeriod"), f"dropped; a new Autoscaler holds its count for {window} s")
    if (down.policies, down.select_policy) != (DEFAULT_DOWN.policies, DEFAULT_DOWN.select_policy):
        draft.remark((*BEHAVIOR, "scaleDown"), "now also governs the way to 0, which KEDA takes in one step")
    if up.window or up.select_policy == "Disabled":
        draft.remark((*BEHAVIOR, "scaleUp"), "now also holds back the step from 0, which KEDA takes at once")
    if any(trigger.type in PER_POD for trigger in spec.triggers):
        draft.remark(
            ("spec", "triggers"),
            "while cpu needs 2 pods or more, or memory is above its target, the workload stays up; KEDA goes to 0"
            " regardless",
        )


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
        "minReplicas": min_replicas(spec, draft),
        "maxReplicas": spec.max_replica_count,
        "behavior": behavior.to_json() if behavior else {},
        "metrics": [],
        "schedules": [],
    }
    draft.spec["minActiveReplicas"] = min_active_replicas(spec, draft)
    # KEDA raises a workload that someone has set to 0, where the HPA leaves it.
    draft.spec["whenSetToZero"] = "Resume"
    if behavior is None and not draft.spec["behavior"] and any(each.type not in SCHEDULES for each in spec.triggers):
        draft.remark(BEHAVIOR, NO_BEHAVIOR)
    queries = _convert_triggers(spec, draft)
    convert_cooldown(spec, draft)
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
