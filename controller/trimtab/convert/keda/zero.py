"""The way to zero and back. KEDA takes those steps itself, outside `behavior`; to Trimtab zero is an ordinary count."""

from trimtab.api.behavior import DEFAULT_DOWN, DEFAULT_UP, Behavior
from trimtab.convert.draft import Draft
from trimtab.convert.keda.spec import ScaledObjectSpec
from trimtab.convert.keda.triggers import PER_POD

BEHAVIOR = ("spec", "advanced", "horizontalPodAutoscalerConfig", "behavior")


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
