"""Fleets that are scaled on each workload's backlog, with every other workload at zero."""

from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Self

import urllib3
import yaml
from aiohttp import web

from benchmarks.fleet import backlogs, etcd
from benchmarks.fleet.background import in_background
from benchmarks.fleet.backlogs import BacklogExporter, Backlogs, StoredBacklogs
from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.queues import JobTable, RqQueues, redis_metric, sql_metric
from benchmarks.fleet.stamps import MODEL, Stamp
from benchmarks.fleet.workloads import PERIOD, Workload, at_zero
from scripts.render_deploy import CHART
from tests.servers.metrics import Metrics, Selector
from tests.servers.metrics_server import MetricsServer
from tests.servers.postgresql import PostgreSQLServer
from tests.servers.prometheus import PrometheusServer
from tests.servers.redis import RedisServer
from trimtab.api.connection import CREDENTIALS_LABEL
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.pods import ago, rfc3339
from trimtab.tools.sandbox.ports import LOOPBACK
from trimtab.tools.sandbox.processes import wait_for


class _BacklogFleet(FleetCluster, ABC):
    loads: Backlogs

    def __init__(self, metric: Object, loads: type[Backlogs], **options: Any) -> None:
        spec = {"minReplicas": 0, "metrics": [metric]}
        super().__init__(autoscaler_spec=spec, **options)
        self._hpa_spec = spec | {"metrics": [backlogs.external_metric(MODEL)]}
        self.loads = loads(self.replicas)
        self._source_pids: dict[str, int] = {}

    def __enter__(self) -> Self:
        super().__enter__()
        with self._cleanup as cleanup:
            self._start_source(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    @property
    def servers(self) -> dict[str, int]:
        return super().servers | self._source_pids

    @abstractmethod
    def _start_source(self, cleanup: ExitStack) -> None: ...

    def _create_metric_source(self, **spec: object) -> None:
        kind = {"apiVersion": "trimtab.dev/v1alpha1", "kind": "MetricSource"}
        self.api.create(kind | {"metadata": backlogs.SOURCE, "spec": {"allowedNamespaces": ["*"], **spec}})

    def _serve_metrics_api(self) -> None:
        self._cleanup.enter_context(_Adapter(self, self.loads)).register("external")

    def _new_workload(self, namespace: int) -> Workload:
        workload = super()._new_workload(namespace)
        if at_zero(workload.number):
            workload.pods = []
        return workload


class PrometheusFleet(_BacklogFleet):
    def __init__(self, **options: Any) -> None:
        super().__init__(backlogs.prometheus_metric(MODEL), Backlogs, **options)

    def wait_for_loads(self) -> None:
        def scraped() -> bool:
            query = {"query": f"sum({backlogs.GAUGE})"}
            reply = urllib3.request("GET", f"{self._prometheus.url}/api/v1/query", fields=query, timeout=30).json()
            return [float(series["value"][1]) for series in reply["data"]["result"]] == [self.loads.total()]

        wait_for("Prometheus to scrape the fleet", scraped)

    def _start_source(self, cleanup: ExitStack) -> None:
        exporter = cleanup.enter_context(BacklogExporter(self.loads))
        self._prometheus = cleanup.enter_context(PrometheusServer(self.directory, exporter))
        self._source_pids["Prometheus"] = self._prometheus.process.pid
        self._point_at_prometheus()

    def _point_at_prometheus(self) -> None:
        self._create_metric_source(type="Prometheus", prometheus={"url": self._prometheus.url})


class KedaFleet(PrometheusFleet):
    """Trimtab is given ScaledObjects, and makes the Autoscalers and MetricSources itself."""

    controller_flags = ("--keda-namespaces=*",)

    def has_reported(self) -> bool:
        statuses = (each.get("status", {}) for each in self.api.list("/apis/keda.sh/v1alpha1/scaledobjects"))
        conditions = (condition for status in statuses for condition in status.get("conditions", ()))
        return sum((each["type"], each["status"]) == ("Ready", "True") for each in conditions) == len(self.workloads)

    def delete_all(self, stamp: Stamp) -> None:
        super().delete_all(stamp)
        self.store.apply([etcd.delete_under("/registry/trimtab.dev")])

    def _point_at_prometheus(self) -> None:
        crds = self.run("helm", "template", CHART, "--set=keda.crds=true", "--show-only=templates/keda-crds.yaml")
        self.install_crds(filter(None, yaml.safe_load_all(crds.stdout)))
        spec = {
            "scaleTargetRef": {"name": MODEL.name},
            "pollingInterval": PERIOD,
            "maxReplicaCount": 10 * self.replicas,
            "triggers": [backlogs.prometheus_trigger(MODEL, self._prometheus.url)],
        }
        self.stamps.autoscaler = self.stamps.another("keda.sh/v1alpha1", "ScaledObject", spec)


class _StoredFleet(_BacklogFleet):
    loads: StoredBacklogs

    def wait_for_loads(self) -> None:
        wait_for("the jobs to be stored", self.loads.is_written)


class RedisFleet(_StoredFleet):
    def __init__(self, **options: Any) -> None:
        super().__init__(redis_metric(MODEL), StoredBacklogs, **options)

    def _start_source(self, cleanup: ExitStack) -> None:
        server = cleanup.enter_context(RedisServer(self.directory, "--appendonly", "no"))
        self._source_pids["Redis"] = server.process.pid
        cleanup.enter_context(in_background(partial(self.loads.keep_writing, RqQueues(server).store)))
        self._create_metric_source(type="Redis", redis={"url": server.url})


class SqlFleet(_StoredFleet):
    def __init__(self, **options: Any) -> None:
        super().__init__(sql_metric(MODEL), StoredBacklogs, **options)

    def _start_source(self, cleanup: ExitStack) -> None:
        server = cleanup.enter_context(PostgreSQLServer(self.directory))
        table = cleanup.enter_context(closing(JobTable(server)))
        cleanup.enter_context(in_background(partial(self.loads.keep_writing, table.store)))
        metadata = backlogs.SOURCE | {"labels": {CREDENTIALS_LABEL: "true"}}
        url = f"postgresql://{server.user}:{server.password}@{LOOPBACK}:{server.port}/{server.database}"
        self.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"url": url}})
        login = {"name": backlogs.SOURCE["name"], "key": "url"}
        self._create_metric_source(type="SQL", sql={"engine": "PostgreSQL", "connectionString": login})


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
