"""Stands in for metrics-server."""

from collections.abc import Iterator

from aiohttp import web

from trimtab.api.selector import Selector
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.extension_server import ExtensionServer
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.pods import ago, rfc3339

GROUP, VERSION = "metrics.k8s.io", "v1beta1"
_API_VERSION = f"{GROUP}/{VERSION}"


class EvenLoad(ExtensionServer):
    """Reports that the ready pods of each workload share `cores` equally."""

    def __init__(self, plane: ControlPlane, pods: PodWatch, cores: float) -> None:
        super().__init__(plane)
        self._pods = pods
        self.cores = cores

    def add_routes(self, app: web.Application) -> None:
        app.router.add_get(f"/apis/{_API_VERSION}", self._discovery)
        for path in ("pods", "namespaces/{namespace}/pods", "namespaces/{namespace}/pods/{name}"):
            app.router.add_get(f"/apis/{_API_VERSION}/{path}", self._answer)

    async def _discovery(self, _request: web.Request) -> web.Response:
        pods = {"name": "pods", "singularName": "", "kind": "PodMetrics", "namespaced": True, "verbs": ["get", "list"]}
        listing = {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": _API_VERSION, "resources": [pods]}
        return web.json_response(listing)

    async def _answer(self, request: web.Request) -> web.Response:
        labels, fields = (Selector.parse(request.query.get(name, "")) for name in ("labelSelector", "fieldSelector"))
        items = [
            sample
            for sample in self._samples()
            if all(sample["metadata"][key] == value for key, value in request.match_info.items())
            and labels.matches(sample["metadata"]["labels"])
            and fields.matches({f"metadata.{key}": sample["metadata"][key] for key in ("namespace", "name")})
        ]
        if "name" not in request.match_info:
            return web.json_response({"apiVersion": _API_VERSION, "kind": "PodMetricsList", "items": items})
        if not items:
            raise web.HTTPNotFound
        return web.json_response({"apiVersion": _API_VERSION, "kind": "PodMetrics", **items[0]})

    def _samples(self) -> Iterator[Object]:
        for namespace, workload in self._pods.workloads():
            ready = [pod for pod in self._pods.of_workload(namespace, workload) if pod.ready]
            for pod in ready:
                usage = {"cpu": f"{round(self.cores * 1e9 / len(ready) / len(pod.containers))}n", "memory": "64Mi"}
                yield {
                    "metadata": {"name": pod.name, "namespace": namespace, "labels": pod.labels},
                    "timestamp": rfc3339(ago(0)),
                    "window": "1s",
                    "containers": [{"name": name, "usage": usage} for name in pod.containers],
                }
