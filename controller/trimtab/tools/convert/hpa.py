"""An HPA to an Autoscaler."""

from trimtab.api.metrics import ExternalMetric, MetricSpec
from trimtab.api.model import Model
from trimtab.manifests.draft import NO_BEHAVIOR, Draft
from trimtab.manifests.hpa import v2_spec
from trimtab.manifests.manifest import Manifest
from trimtab.manifests.validation import validated
from trimtab.tools.convert.adapter import Adapter, replace_with_queries

_ADAPTER_SETTINGS = "metric-config."
_DATADOG_METRIC = "datadogmetric@"


class _Metrics(Model):
    metrics: tuple[MetricSpec, ...] = ()


def convert_hpa(draft: Draft, adapter: Adapter) -> None:
    for key in draft.metadata.annotations:
        if key.startswith(_ADAPTER_SETTINGS):
            raise draft.manifest.error(
                ("metadata", "annotations", key),
                "kube-metrics-adapter reads these annotations from HPAs alone, so the metric would vanish with the"
                " HPA; replace it with a Prometheus metric",
            )
    draft.spec = v2_spec(draft.manifest)
    if "behavior" not in draft.spec:
        draft.remark(("spec", "behavior"), NO_BEHAVIOR)
    given = {"metrics": draft.spec.get("metrics")}
    metrics = validated(_Metrics, given, draft.manifest, ("spec",)).metrics
    for index, metric in enumerate(metrics):
        if isinstance(metric.block, ExternalMetric) and metric.block.metric.name.lower().startswith(_DATADOG_METRIC):
            draft.remark(
                ("spec", "metrics", index),
                "Datadog's Cluster Agent stops refreshing a DatadogMetric once no HPA names it; before you cut over,"
                ' annotate it with external-metrics.datadoghq.com/always-active: "true"',
            )
    replace_with_queries(metrics, draft, adapter)


def scaled_object_behind(hpa: Manifest) -> str | None:
    """The name of the ScaledObject for which KEDA made this HPA."""
    owners = hpa.get("metadata", "ownerReferences")
    for index in range(len(owners) if isinstance(owners, list) else 0):
        if hpa.get("metadata", "ownerReferences", index, "kind") == "ScaledObject":
            return str(owners[index].get("name"))
    # Tools that tidy a dump drop the owners, and keep the labels.
    name = hpa.get("metadata", "labels", "scaledobject.keda.sh/name")
    return None if name is None else str(name)
