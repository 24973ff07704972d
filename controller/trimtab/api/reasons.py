"""The types and reasons of conditions and events. They are API: people alert on them."""

from enum import StrEnum

from trimtab.api.metrics import BLOCKS


class ConditionType(StrEnum):
    READY = "Ready"
    STALLED = "Stalled"
    ABLE_TO_SCALE = "AbleToScale"
    SCALING_ACTIVE = "ScalingActive"
    SCALING_LIMITED = "ScalingLimited"
    SCALED_TO_ZERO = "ScaledToZero"
    BOUNDS_CONFLICT = "BoundsConflict"
    FALLBACK_ACTIVE = "FallbackActive"
    OVERLOADED = "Overloaded"
    INSECURE = "Insecure"
    REPLICAS_MISSING = "ReplicasMissing"


class Reason(StrEnum):
    # Ready and Stalled
    AUTOSCALING = "Autoscaling"
    PAUSED = "Paused"
    PINNED = "Pinned"
    FROZEN = "Frozen"
    SHADOWING = "Shadowing"
    INVALID_SPEC = "InvalidSpec"
    INVALID_SCHEDULE = "InvalidSchedule"
    INTERNAL_ERROR = "InternalError"
    UNDECIDED = "Undecided"

    # AbleToScale
    SUCCEEDED_GET_SCALE = "SucceededGetScale"
    READY_FOR_NEW_SCALE = "ReadyForNewScale"
    SCALE_UP_STABILIZED = "ScaleUpStabilized"
    SCALE_DOWN_STABILIZED = "ScaleDownStabilized"
    SUCCEEDED_RESCALE = "SucceededRescale"
    FAILED_GET_SCALE = "FailedGetScale"
    FAILED_UPDATE_SCALE = "FailedUpdateScale"
    RIVAL_AUTOSCALER = "RivalAutoscaler"
    FAILED_WATCH = "FailedWatch"

    # ScalingActive
    VALID_METRIC_FOUND = "ValidMetricFound"
    SCHEDULES_ONLY = "SchedulesOnly"
    SCALING_DISABLED = "ScalingDisabled"
    INVALID_SELECTOR = "InvalidSelector"
    # One for each type of metric, such as FailedGetExternalMetric.
    _ignore_ = "metric_type block"
    for metric_type, block in BLOCKS.items():
        vars()[f"FAILED_GET_{block.upper()}_METRIC"] = f"FailedGet{metric_type}Metric"

    # ScalingLimited
    DESIRED_WITHIN_RANGE = "DesiredWithinRange"
    SCALE_UP_LIMIT = "ScaleUpLimit"
    SCALE_DOWN_LIMIT = "ScaleDownLimit"
    TOO_MANY_REPLICAS = "TooManyReplicas"
    TOO_FEW_REPLICAS = "TooFewReplicas"
    FAILING_PODS = "FailingPods"
    PODS_BUSY = "PodsBusy"

    # Conditions that are present only while they are true
    SCALED_TO_ZERO = "ScaledToZero"
    FLOOR_ABOVE_CAP = "FloorAboveCap"
    FALLBACK_ACTIVATED = "FallbackActivated"

    # ReplicasMissing
    QUOTA_EXCEEDED = "QuotaExceeded"
    PODS_REFUSED = "PodsRefused"
    PODS_NOT_CREATED = "PodsNotCreated"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE_NOT_PULLED = "ImageNotPulled"
    PODS_CRASHING = "PodsCrashing"
    PODS_NOT_READY = "PodsNotReady"
    PODS_STARTING = "PodsStarting"

    # Ready, of a MetricSource. InvalidSpec applies too
    REACHABLE = "Reachable"
    UNREACHABLE = "Unreachable"
    INVALID_SECRET = "InvalidSecret"
    MISSING_CLIENT = "MissingClient"
    # Overloaded, of a MetricSource
    REQUESTS_WAITING = "RequestsWaiting"
    # Insecure, of a MetricSource
    CERTIFICATE_NOT_VERIFIED = "CertificateNotVerified"

    # Of a JobScaler
    JOBS_NOT_ALLOWED = "JobsNotAllowed"
    INVALID_JOB_TEMPLATE = "InvalidJobTemplate"
    FAILED_CREATE_JOB = "FailedCreateJob"
    FAILED_DELETE_JOB = "FailedDeleteJob"
    JOBS_FAILING = "JobsFailing"
    JOBS_WITHOUT_PODS = "JobsWithoutPods"
    STARTED_JOBS = "StartedJobs"

    # Events alone
    SUCCESSFUL_RESCALE = "SuccessfulRescale"
    FAILED_RESCALE = "FailedRescale"
    REPLICAS_OVERWRITTEN = "ReplicasOverwritten"
    HISTORY_DISCARDED = "HistoryDiscarded"

    @classmethod
    def failed_metric(cls, metric_type: str) -> "Reason":
        return cls(f"FailedGet{metric_type}Metric")
