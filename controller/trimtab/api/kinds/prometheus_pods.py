"""A value for each pod, from a Prometheus source."""

from trimtab.api.kind import Kind
from trimtab.api.kinds.prometheus import LabelName, Query, query_in_words
from trimtab.api.metric_base import AVERAGE_VALUE, FormulaInput, FromSource


class PrometheusPodsMetric(FromSource, FormulaInput):
    """A value per pod, from a PromQL query. Its MetricSource has the type Prometheus."""

    query: Query
    """An instant query that gives one series for each pod. Series of pods that are not the target's are ignored."""
    pod_label: LabelName = "pod"
    """The label that holds the pod's name."""

    rules = (AVERAGE_VALUE,)

    @property
    def label(self) -> str:
        return query_in_words(self.query)


KIND = Kind(__name__, "PrometheusPods", PrometheusPodsMetric, None, manual="prometheus.md", reads_from="Prometheus")
