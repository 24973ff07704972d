"""A ScaledObject's spec, with KEDA's defaults."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.behavior import Behavior
from trimtab.api.metric_base import TargetType
from trimtab.api.model import Count, DnsSubdomain, Model, PositiveCount, Rule
from trimtab.manifests.manifest import Manifest

# KEDA leaves every count above 1 to an HPA, which asks for the metrics this often.
HPA_PERIOD = 15
LONGEST_PERIOD = 3600


def check_version(manifest: Manifest) -> None:
    if manifest.get("apiVersion") != "keda.sh/v1alpha1":
        raise manifest.error(("apiVersion",), "must be keda.sh/v1alpha1, that of KEDA 2")


class ScaleTarget(Model):
    api_version: str | None = None
    kind: str | None = None
    name: DnsSubdomain
    env_source_container_name: str | None = None


class AuthenticationRef(Model):
    name: str
    kind: Literal["TriggerAuthentication", "ClusterTriggerAuthentication"] = "TriggerAuthentication"


class TriggerSpec(Model):
    type: str
    name: str | None = None
    metadata: dict[str, str] = Field(default_factory=dict, max_length=100)
    metric_type: TargetType | None = None
    authentication_ref: AuthenticationRef | None = None
    use_cached_metrics: bool = False


class KedaFallback(Model):
    failure_threshold: Count
    replicas: Count
    behavior: Literal[
        "static", "currentReplicas", "currentReplicasIfHigher", "currentReplicasIfLower", "scalingModifiers"
    ] = "static"


class HpaConfig(Model):
    name: str | None = None
    behavior: Behavior | None = None


class ScalingModifiers(Model):
    formula: str = ""
    target: str = ""
    activation_target: str = ""
    metric_type: Literal["", "AverageValue", "Value"] = ""


class Advanced(Model):
    horizontal_pod_autoscaler_config: HpaConfig = HpaConfig()
    restore_to_original_replica_count: bool = False
    scaling_modifiers: ScalingModifiers = ScalingModifiers()


class ScaledObjectSpec(Model):
    scale_target_ref: ScaleTarget
    polling_interval: PositiveCount = 30
    initial_cooldown_period: Count = 0
    cooldown_period: Count = 300
    idle_replica_count: Count | None = None
    min_replica_count: Count = 0
    max_replica_count: PositiveCount = 100
    advanced: Advanced = Advanced()
    triggers: Annotated[tuple[TriggerSpec, ...], Field(max_length=96)]
    fallback: KedaFallback | None = None

    rules = (
        Rule("triggers", "must not be empty", "", lambda spec: bool(spec.triggers)),
        Rule(
            "maxReplicaCount",
            "must not be less than minReplicaCount",
            "",
            lambda spec: spec.min_replica_count <= spec.max_replica_count,
        ),
        Rule(
            "idleReplicaCount",
            "must be less than minReplicaCount",
            "",
            lambda spec: spec.idle_replica_count is None or spec.idle_replica_count < spec.min_replica_count,
        ),
    )
