"""A ScaledJob to a JobScaler."""

import copy
from typing import Annotated, Any, Literal

from pydantic import Field

from trimtab.api.model import Count, Model, PositiveCount
from trimtab.keda.translate.environment import JOB_POD_SPEC
from trimtab.keda.translate.pause import convert_pauses
from trimtab.keda.translate.spec import TriggerSpec, check_version
from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.triggers import WHOLE_WORKLOAD, convert_triggers
from trimtab.manifests.draft import Draft, Json
from trimtab.manifests.validation import refuse_placeholders, validated

_STRATEGY = ("spec", "scalingStrategy")
_EXCLUDED_LABELS = "scaledjob.keda.sh/job-excluded-labels"
_LONGEST_PERIOD = 3600
# The metrics that are a user's own query, of which Trimtab cannot know what they count.
_QUERIES = ("Prometheus", "SQL", "HTTP", "ExternalScaler")
_ONE_WAY = "Trimtab starts a Job for each item that no running or starting Job has or will take"
_DIFFERENCES = {
    "default": "KEDA subtracts all running Jobs, and so starts fewer if the backlog leaves out their items",
    "accurate": "KEDA subtracts only pending Jobs, and so starts more if the backlog includes running Jobs' items",
    "eager": "KEDA starts more while Jobs are still starting",
    "custom": "KEDA's deduction and percentage are dropped",
}


class _Strategy(Model):
    strategy: str = "default"
    multiple_scalers_calculation: Literal["", "max", "min", "avg", "sum"] = "max"
    custom_scaling_queue_length_deduction: Any = None
    custom_scaling_running_job_percentage: Any = None
    pending_pod_conditions: Any = None


class _Rollout(Model):
    strategy: str = ""
    propagation_policy: Any = None


class ScaledJobSpec(Model):
    job_target_ref: dict[str, Any]
    triggers: Annotated[tuple[TriggerSpec, ...], Field(max_length=96)]
    polling_interval: PositiveCount | None = None
    successful_jobs_history_limit: Count | None = None
    failed_jobs_history_limit: Count | None = None
    env_source_container_name: str | None = None
    min_replica_count: Count = 0
    max_replica_count: PositiveCount = 100
    scaling_strategy: _Strategy = _Strategy()
    rollout: _Rollout = _Rollout()
    rollout_strategy: str = ""


def convert_scaled_job(draft: Draft) -> None:
    check_version(draft.manifest)
    spec = validated(ScaledJobSpec, draft.manifest.get("spec"), draft.manifest, ("spec",))
    if not spec.triggers:
        raise draft.manifest.error(("spec", "triggers"), "must not be empty")
    draft.spec = {
        "minReplicas": min(spec.min_replica_count, spec.max_replica_count),
        "maxReplicas": spec.max_replica_count,
        "syncPeriodSeconds": spec.polling_interval and min(spec.polling_interval, _LONGEST_PERIOD),
        "successfulJobsHistoryLimit": spec.successful_jobs_history_limit,
        "failedJobsHistoryLimit": spec.failed_jobs_history_limit,
        "metrics": [],
        "schedules": [],
    }
    draft.spec["jobTemplate"] = {"metadata": _job_metadata(draft), "spec": _job_spec(spec, draft)}
    container = spec.env_source_container_name
    convert_triggers([Trigger(each, index, draft, container) for index, each in enumerate(spec.triggers)])
    _convert_strategy(spec, draft)
    if "gradual" not in (spec.rollout.strategy, spec.rollout_strategy):
        draft.remark(("spec", "rollout"), "editing the template now leaves running Jobs alone, where KEDA deletes them")
    draft.remark(
        (),
        "a JobScaler needs its namespace in the chart's jobs.namespaces. Deleting a ScaledJob deletes its Jobs, so to"
        " cut over, pause it and let those finish first",
    )
    for key in ("metrics", "schedules"):
        draft.spec[key] = draft.spec[key] or None
    convert_pauses(draft)


def _job_metadata(draft: Draft) -> Json | None:
    """KEDA hands a ScaledJob's labels and annotations down to its Jobs."""
    excluded = draft.metadata.annotations.get(_EXCLUDED_LABELS, "").split(",")
    labels = {key: value for key, value in (draft.labels or {}).items() if key not in excluded}
    return {"labels": labels or None, "annotations": draft.annotations} if labels or draft.annotations else None


def _job_spec(spec: ScaledJobSpec, draft: Draft) -> Json:
    containers = draft.manifest.get(*JOB_POD_SPEC, "containers")
    if not isinstance(containers, list):
        raise draft.manifest.error((*JOB_POD_SPEC, "containers"), "is required")
    for index in range(len(containers)):
        refuse_placeholders(draft.manifest, (*JOB_POD_SPEC, "containers", index, "image"))
    job = copy.deepcopy(spec.job_target_ref)
    # KEDA's default. A pod's own, Always, is refused in a Job.
    job["template"]["spec"].setdefault("restartPolicy", "OnFailure")
    return job


def _convert_strategy(spec: ScaledJobSpec, draft: Draft) -> None:
    given = spec.scaling_strategy
    if sum(each.type in WHOLE_WORKLOAD for each in spec.triggers) > 1:
        path = (*_STRATEGY, "multipleScalersCalculation")
        if given.multiple_scalers_calculation in ("min", "avg"):
            raise draft.manifest.error(path, "the metric that asks for most Jobs wins; combine them in a Formula")
        if given.multiple_scalers_calculation == "sum":
            draft.remark(path, "dropped; the metric that asks for most wins, so fewer Jobs may run at once")
    strategy = given.strategy if given.strategy in _DIFFERENCES else "default"
    draft.remark(_STRATEGY, f"{_ONE_WAY}; under {strategy}, {_DIFFERENCES[strategy]}")
    if any(metric["type"] in _QUERIES for metric in draft.spec["metrics"]):
        in_hand = draft.spec["workInHand"] = "Excluded" if strategy in ("accurate", "eager") else "Included"
        draft.remark(
            _STRATEGY,
            f"becomes workInHand: {in_hand}, which says whether the query counts the items of running Jobs; check that",
        )
