"""A ScaledJob to a JobScaler."""

import copy
import math
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from trimtab.api.keda import KEDA_JOB_LABEL
from trimtab.api.kinds import is_query
from trimtab.api.model import Count, Model, PositiveCount
from trimtab.keda.translate.environment import JOB_POD_SPEC
from trimtab.keda.translate.pause import convert_pauses
from trimtab.keda.translate.spec import LONGEST_PERIOD, TriggerSpec, check_version
from trimtab.keda.translate.spec_annotation import apply_spec_annotation
from trimtab.keda.translate.trigger import Trigger, plain_number
from trimtab.keda.translate.triggers import convert_triggers
from trimtab.manifests.draft import Draft, Json
from trimtab.manifests.validation import refuse_placeholders, validated

# Should KEDA come back, it deletes the Jobs on which this is not the ScaledJob's present generation.
_GENERATION = "scaledjob.keda.sh/generation"
_EXCLUDED_LABELS = "scaledjob.keda.sh/job-excluded-labels"
_POD_METADATA = ("spec", "jobTargetRef", "template", "metadata")
_LONGEST_LABEL = 63
_DEFAULT_MAX, _MOST_JOBS = 100, 10_000
_COMBINATIONS = {"min": "Min", "avg": "Average", "sum": "Sum"}


class _Strategy(Model):
    strategy: str = "default"
    multiple_scalers_calculation: Literal["", "max", "min", "avg", "sum"] = "max"
    custom_scaling_queue_length_deduction: int | None = None
    custom_scaling_running_job_percentage: str = ""
    pending_pod_conditions: tuple[str, ...] = ()


class _PodMetadata(Model, extra="ignore"):
    labels: dict[str, str] | None = None


class _Rollout(Model):
    strategy: str = ""
    propagation_policy: Any = None


class ScaledJobSpec(Model):
    job_target_ref: dict[str, Any]
    triggers: Annotated[tuple[TriggerSpec, ...], Field(max_length=96)]
    polling_interval: PositiveCount = 30
    successful_jobs_history_limit: Count | None = None
    failed_jobs_history_limit: Count | None = None
    env_source_container_name: str | None = None
    min_replica_count: Count = 0
    max_replica_count: PositiveCount | None = None
    scaling_strategy: _Strategy = _Strategy()
    rollout: _Rollout = _Rollout()
    rollout_strategy: str = ""


def convert_scaled_job(draft: Draft) -> None:
    check_version(draft.manifest)
    spec = validated(ScaledJobSpec, draft.manifest.get("spec"), draft.manifest, ("spec",))
    if not spec.triggers:
        raise draft.manifest.error(("spec", "triggers"), "must not be empty")
    draft.spec = {
        "syncPeriodSeconds": min(spec.polling_interval, LONGEST_PERIOD),
        "successfulJobsHistoryLimit": spec.successful_jobs_history_limit,
        "failedJobsHistoryLimit": spec.failed_jobs_history_limit,
        "metrics": [],
        "jobTemplate": {"metadata": _job_metadata(draft), "spec": _job_spec(spec, draft)},
    }
    _convert_strategy(spec, draft)
    container = spec.env_source_container_name
    triggers = [Trigger(each, index, draft, container) for index, each in enumerate(spec.triggers)]
    convert_triggers(triggers, apart=draft.spec["strategy"]["combine"] is not None)
    # KEDA's default strategy suits only such a query. This tells when warm Jobs are idle, and changes no count.
    if draft.spec["strategy"]["type"] == "Default" and any(is_query(each["type"]) for each in draft.spec["metrics"]):
        draft.spec["workInHand"] = "Included"
    if "gradual" not in (spec.rollout.strategy, spec.rollout_strategy):
        draft.remark(("spec", "rollout"), "editing the template now leaves running Jobs alone, where KEDA deletes them")
    draft.instruct(
        (),
        "a JobScaler needs its namespace in the chart's jobs.namespaces. Deleting a ScaledJob deletes its Jobs, so to"
        " cut over, pause it and let those finish first",
    )
    apply_spec_annotation(draft)
    convert_pauses(draft)


def _job_metadata(draft: Draft) -> Json:
    """KEDA hands a ScaledJob's labels and annotations down to its Jobs."""
    excluded = draft.metadata.annotations.get(_EXCLUDED_LABELS, "").split(",")
    labels = {key: value for key, value in (draft.labels or {}).items() if key not in excluded}
    named = _name_labels(draft, "app.kubernetes.io/name", "app.kubernetes.io/part-of", KEDA_JOB_LABEL)
    generation = {_GENERATION: str(draft.manifest.get("metadata", "generation") or 1)}
    return {"labels": named | labels, "annotations": generation | (draft.annotations or {})}


def _name_labels(draft: Draft, *keys: str) -> dict[str, str]:
    return dict.fromkeys(keys if len(draft.metadata.name) <= _LONGEST_LABEL else (), draft.metadata.name)


def _job_spec(spec: ScaledJobSpec, draft: Draft) -> Json:
    containers = draft.manifest.get(*JOB_POD_SPEC, "containers")
    if not isinstance(containers, list):
        raise draft.manifest.error((*JOB_POD_SPEC, "containers"), "is required")
    for index in range(len(containers)):
        refuse_placeholders(draft.manifest, (*JOB_POD_SPEC, "containers", index, "image"))
    job = copy.deepcopy(spec.job_target_ref)
    # KEDA's default. A pod's own, Always, is refused in a Job.
    job["template"]["spec"].setdefault("restartPolicy", "OnFailure")
    labels = validated(_PodMetadata, job["template"].get("metadata") or {}, draft.manifest, _POD_METADATA).labels
    job["template"]["metadata"] = (job["template"].get("metadata") or {}) | {
        "labels": (labels or {}) | _name_labels(draft, KEDA_JOB_LABEL)
    }
    return job


def _convert_strategy(spec: ScaledJobSpec, draft: Draft) -> None:
    given, spares, most = spec.scaling_strategy, spec.min_replica_count, spec.max_replica_count
    # The spares count against a maximum that is set, unless they exceed it.
    if most is None:
        needed = _DEFAULT_MAX
    else:
        needed, spares = (most, most) if spares > most else (most - spares, spares)
    strategy = draft.spec["strategy"] = {
        "type": given.strategy.title() if given.strategy in ("accurate", "eager") else "Default",
        "combine": _COMBINATIONS.get(given.multiple_scalers_calculation),
        "spareJobs": spares or None,
        "pendingPodConditions": list(given.pending_pod_conditions) or None,
    }
    draft.spec["maxReplicas"] = min(needed + spares, _MOST_JOBS)
    if given.strategy != "custom":
        return
    path, share = ("spec", "scalingStrategy"), plain_number(given.custom_scaling_running_job_percentage)
    if share is None:
        draft.remark(path, "customScalingRunningJobPercentage is not a number, so KEDA too uses its default strategy")
        return
    deduction = given.custom_scaling_queue_length_deduction or 0
    strategy |= {"type": "Custom", "maxNeeded": needed, "deduction": deduction or None, "unfinishedShare": f"{share:f}"}
    # KEDA starts another batch for as long as this many are not yet unfinished.
    stops_at = math.ceil(Decimal(max(needed - deduction, 0)) / share) if share else _MOST_JOBS
    draft.spec["maxReplicas"] = min(max(stops_at + needed + spares, 1), _MOST_JOBS)
    total = draft.spec["maxReplicas"]
    draft.remark(path, f"under custom, KEDA's maximum limits each batch and not the total, so maxReplicas is {total}")
