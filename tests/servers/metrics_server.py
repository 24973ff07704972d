"""Serves the metrics APIs on loopback, behind the API server's aggregation layer."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import msgspec
from aiohttp import web

from tests.servers.metrics import Metrics, MetricsApi, Request, Selector, Timing
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.extension_server import ExtensionServer
from trimtab.tools.sandbox.pods import ago, rfc3339

GROUPS: dict[MetricsApi, str] = {
    "resource": "metrics.k8s.io",
    "custom": "custom.metrics.k8s.io",
    "external": "external.metrics.k8s.io",
}
# Clients take an empty resource list for a broken API, so the adapters list a placeholder.
_DISCOVERED = {
    "resource": {"name": "pods", "kind": "PodMetrics", "verbs": ["get", "list"]},
    "custom": {"name": "pods/sandbox", "kind": "MetricValueList", "verbs": ["get"]},
    "external": {"name": "sandbox", "kind": "ExternalMetricValueList", "verbs": ["get"]},
}


def status(code: int, message: str) -> Object:
    return {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message}


class Replies:
    """Answers one request. A LookupError means 404 and a ValueError 400."""

    def __init__(self, metrics: Metrics, api: MetricsApi, path: Mapping[str, str], query: Mapping[str, str]) -> None:
        self._metrics = metrics
        self._api = api
        self._path = path
        self._query = query
        self._api_version = f"{GROUPS[api]}/{path['version']}"
        self._now = rfc3339(ago(0))

    def discovery(self) -> Object:
        resources = [{**_DISCOVERED[self._api], "singularName": "", "namespaced": True}]
        return {
            "apiVersion": "v1",
            "kind": "APIResourceList",
            "groupVersion": self._api_version,
            "resources": resources,
        }

    def pod_list(self) -> Object:
        labels, fields = self._selector("labelSelector"), self._selector("fieldSelector")
        if unknown := fields.keys - {"metadata.name", "metadata.namespace"}:
            raise ValueError(f"{min(unknown)!r} is not a known field selector")
        namespaces = [self._path["namespace"]] if "namespace" in self._path else list(self._metrics.namespaces)
        items = [
            {
                "metadata": {"name": sample.name, "namespace": namespace, "labels": sample.labels},
                "timestamp": self._timestamp(sample.timing),
                "window": f"{self._window(sample.timing):g}s",
                "containers": [
                    {"name": name, "usage": {resource: str(value) for resource, value in usage.items()}}
                    for name, usage in sample.containers.items()
                ],
            }
            for namespace in namespaces
            for sample in self._metrics.pod_samples(namespace, labels)
            if fields.matches({"metadata.name": sample.name, "metadata.namespace": namespace})
        ]
        return self._list("PodMetricsList", items)

    def one_pod(self) -> Object:
        for item in self.pod_list()["items"]:
            if item["metadata"]["name"] == self._path["name"]:
                return {"apiVersion": self._api_version, "kind": "PodMetrics", **item}
        raise LookupError(f"podmetrics {self._path['name']!r} not found")

    def custom(self) -> Object:
        namespace, metric = self._path["namespace"], self._path["metric"]
        resource, name = self._path.get("resource", "namespaces"), self._path.get("name", namespace)
        labels, metric_labels = self._selector("labelSelector"), self._selector("metricLabelSelector")
        series = self._metrics.namespaces[namespace].custom.get((resource, metric), {})
        naming, window_field = (
            ({"metricName": metric}, "window")
            if self._path["version"] == "v1beta1"
            else ({"metric": {"name": metric}}, "windowSeconds")
        )
        items = [
            {"describedObject": sample.described, "value": str(sample.value)}
            | naming
            | self._timing(sample.timing, window_field)
            for sample in series.values()
            if name in ("*", sample.described["name"])
            and labels.matches(sample.labels)
            and metric_labels.matches(sample.metric_labels)
        ]
        if not series or (not items and name != "*"):
            raise LookupError(f"the server could not find the metric {metric} for {resource} {name}")
        return self._list("MetricValueList", items)

    def external(self) -> Object:
        metric, labels = self._path["metric"], self._selector("labelSelector")
        series = self._metrics.namespaces[self._path["namespace"]].external.get(metric)
        if series is None:
            raise LookupError(f"the server could not find the metric {metric}")
        items = [
            {"metricName": metric, "metricLabels": sample.labels, "value": str(sample.value)}
            | self._timing(sample.timing, "window")
            for sample in series
            if labels.matches(sample.labels)
        ]
        return self._list("ExternalMetricValueList", items)

    def _selector(self, parameter: str) -> Selector:
        return Selector(self._query.get(parameter, ""))

    def _timestamp(self, timing: Timing) -> str:
        return rfc3339(timing.timestamp) if timing.timestamp else self._now

    def _window(self, timing: Timing) -> float:
        return self._metrics.default_window if timing.window is None else timing.window

    def _timing(self, timing: Timing, window_field: str) -> Object:
        window = round(self._window(timing))
        return {"timestamp": self._timestamp(timing)} | ({window_field: window} if window else {})

    def _list(self, kind: str, items: list[Object]) -> Object:
        return {"apiVersion": self._api_version, "kind": kind, "metadata": {}, "items": items}


_Reply = Callable[[Replies], Object]
_ROUTES: list[tuple[MetricsApi, str, _Reply]] = [
    ("resource", "/pods", Replies.pod_list),
    ("resource", "/namespaces/{namespace}/pods", Replies.pod_list),
    ("resource", "/namespaces/{namespace}/pods/{name}", Replies.one_pod),
    ("custom", "/namespaces/{namespace}/metrics/{metric}", Replies.custom),
    ("custom", "/namespaces/{namespace}/{resource}/{name}/{metric}", Replies.custom),
    ("external", "/namespaces/{namespace}/{metric}", Replies.external),
]


class MetricsServer(ExtensionServer):
    def __init__(self, plane: ControlPlane, metrics: Metrics) -> None:
        super().__init__(plane)
        self._metrics = metrics

    def add_routes(self, app: web.Application) -> None:
        for api, group in GROUPS.items():
            app.router.add_get(f"/apis/{group}/{{version}}", partial(self._discover, api))
        for api, path, reply in _ROUTES:
            app.router.add_get(f"/apis/{GROUPS[api]}/{{version}}{path}", partial(self._answer, api, reply))

    def register(self, api: MetricsApi, versions: Sequence[str] = ("v1beta1",)) -> None:
        self.register_group(GROUPS[api], versions)

    async def _discover(self, api: MetricsApi, request: web.Request) -> web.Response:
        return _json(Replies(self._metrics, api, request.match_info, request.query).discovery())

    async def _answer(self, api: MetricsApi, reply: _Reply, request: web.Request) -> web.Response:
        path, query, user = request.match_info, dict(request.query), request.headers.get("X-Remote-User", "")
        received = Request(time.time(), user, api, path.get("namespace"), path.get("metric"), request.path, query)
        if fault := self._metrics.receive(received):
            if not fault.hang:
                error = msgspec.json.encode(status(fault.status, "injected fault"))
                headers = {"Content-Type": "application/json", **fault.headers}
                return web.Response(
                    status=fault.status, body=error if fault.body is None else fault.body, headers=headers
                )
            while fault.active:  # noqa: ASYNC110 - another thread clears it
                await asyncio.sleep(0.05)
        try:
            with self._metrics.lock:
                return _json(reply(Replies(self._metrics, api, path, query)))
        except LookupError as missing:
            return _json(status(404, str(missing)) | {"reason": "NotFound"}, 404)
        except ValueError as malformed:
            return _json(status(400, str(malformed)) | {"reason": "BadRequest"}, 400)


def _json(body: Object, code: int = 200) -> web.Response:
    return web.Response(status=code, body=msgspec.json.encode(body), content_type="application/json")
