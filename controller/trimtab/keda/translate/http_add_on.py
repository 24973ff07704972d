"""An HTTPScaledObject, by way of the ScaledObject that KEDA's HTTP add-on makes from it."""

from typing import Any

from trimtab.api.model import Count, Model, PositiveCount
from trimtab.keda.translate.scaled_object import convert_spec
from trimtab.keda.translate.spec import HPA_PERIOD, ScaledObjectSpec, ScaleTarget
from trimtab.manifests.draft import Draft, Remark
from trimtab.manifests.validation import validated

_SKIP = "httpscaledobject.keda.sh/skip-scaledobject-creation"
_OWN_NAMES = {"cooldownPeriod": ("spec", "scaledownPeriod"), "initialCooldownPeriod": ("spec", "initialCooldownPeriod")}


class _Target(ScaleTarget):
    service: Any = None
    port: Any = None
    port_name: Any = None


class _Replicas(Model):
    min: Count | None = None
    max: PositiveCount | None = None


class _Spec(Model):
    scale_target_ref: _Target
    replicas: _Replicas = _Replicas()
    scaledown_period: Count | None = None
    initial_cooldown_period: Count | None = None
    # The add-on goes on reading these from the HTTPScaledObject.
    host: Any = None
    hosts: Any = None
    path_prefixes: Any = None
    headers: Any = None
    cold_start_timeout_failover_ref: Any = None
    target_pending_requests: Any = None
    scaling_metric: Any = None
    timeouts: Any = None


def convert_http_scaled_object(draft: Draft) -> None:
    manifest = draft.manifest
    given = validated(_Spec, manifest.get("spec"), manifest, ("spec",))
    address = f"keda-add-ons-http-external-scaler.{draft.options.keda_namespace}:9090"
    metadata = {"scalerAddress": address, "httpScaledObject": draft.metadata.name}
    spec = {
        "scaleTargetRef": given.scale_target_ref.model_dump(include={"api_version", "kind", "name"}),
        "pollingInterval": HPA_PERIOD,
        "cooldownPeriod": given.scaledown_period,
        "initialCooldownPeriod": given.initial_cooldown_period,
        "minReplicaCount": given.replicas.min,
        "maxReplicaCount": given.replicas.max,
        "triggers": [{"type": "external-push", "metadata": metadata}],
    }
    convert_spec(validated(ScaledObjectSpec, spec, manifest, ("spec",)), draft)
    draft.remarks[:] = [
        Remark(manifest, _OWN_NAMES.get(str(path[1]), ("spec",)), message) for _, path, message in draft.remarks
    ]
    draft.absorbed.add(_SKIP)
    draft.remark(
        (),
        f"keep this object and the HTTP add-on, which holds and counts the requests; its scaler is taken to be at"
        f' {address} (--keda-namespace). To cut over, annotate this object with {_SKIP}: "true"; KEDA then puts the'
        " count back to what it first found, and Trimtab goes on from there",
    )
