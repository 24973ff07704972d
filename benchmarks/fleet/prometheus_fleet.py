"""A fleet that is scaled on a Prometheus query for each workload, with every other workload at zero."""

from typing import Self

import urllib3
from aiohttp import web

from benchmarks.fleet import backlogs
from benchmarks.fleet.backlogs import BacklogExporter, Backlogs
from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.stamps import MODEL
from benchmarks.fleet.workloads import Workload, at_zero
from tests.servers.metrics import Metrics, Selector
from tests.servers.metrics_server import MetricsServer
from tests.servers.prometheus import PrometheusServer
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.pods import ago, rfc3339
from trimtab.tools.sandbox.processes import wait_for


class PrometheusFleet(FleetCluster):
    loads: Backlogs

    def __init__(self, *, audited: bool = True) -> None:
        spec = {"minReplicas": 0, "metrics": [backlogs.prometheus_metric(MODEL)]}
        super().__init__(audited=audited, autoscaler_spec=spec)
        self._hpa_spec = spec | {"metrics": [backlogs.external_metric(MODEL)]}
        self.loads = Backlogs()

    def __enter__(self) -> Self:
        super().__enter__()
        with self._cleanup as cleanup:
            exporter = cleanup.enter_context(BacklogExporter(self.loads))
            self._prometheus = cleanup.enter_context(PrometheusServer(self.directory, exporter))
            self.api.create(_metric_source(self._prometheus.url))
            self._cleanup = cleanup.pop_all()
        return self

    @property
    def servers(self) -> dict[str, int]:
        return super().servers | {"Prometheus": self._prometheus.process.pid}

    def wait_for_loads(self) -> None:
        def scraped() -> bool:
            query = {"query": f"sum({backlogs.GAUGE})"}
            reply = urllib3.request("GET", f"{self._prometheus.url}/api/v1/query", fields=query, timeout=30).json()
            return [float(series["value"][1]) for series in reply["data"]["result"]] == [self.loads.total()]

        wait_for("Prometheus to scrape the fleet", scraped)

    def _serve_metrics_api(self) -> None:
        self._cleanup.enter_context(_Adapter(self, self.loads)).register("external")

    def _new_workload(self, namespace: int) -> Workload:
        workload = super()._new_workload(namespace)
        if at_zero(workload.number):
            workload.pods = []
        return workload


class _Adapter(MetricsServer):
    """Gives the HPA the gauges without asking Prometheus, as an adapter that costs nothing would."""

    def __init__(self, plane: ControlPlane, loads: Backlogs) -> None:
        super().__init__(plane, Metrics(PodWatch(plane.api)))
        self._loads = loads

    async def _answer(self, _api: object, _reply: object, request: web.Request) -> web.Response:
        names = Selector(request.query.get("labelSelector", "")).required_values(backlogs.LABEL) or ()
        sample = {"metricName": backlogs.GAUGE, "timestamp": rfc3339(ago(0))}
        items = [sample | {"value": f"{self._loads.serve(name):g}"} for name in names]
        kind = {"apiVersion": "external.metrics.k8s.io/v1beta1", "kind": "ExternalMetricValueList"}
        return web.json_response({**kind, "metadata": {}, "items": items})


def _metric_source(url: str) -> Object:
    return {
        "apiVersion": "trimtab.dev/v1alpha1",
        "kind": "MetricSource",
        "metadata": backlogs.SOURCE,
        "spec": {"type": "Prometheus", "allowedNamespaces": ["*"], "prometheus": {"url": url}},
    }
