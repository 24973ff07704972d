"""Serves the metrics APIs on loopback, behind the API server's aggregation layer."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import msgspec
from aiohttp import web

from trimtab.sandbox.client import Object
from trimtab.sandbox.control_plane import ControlPlane
from trimtab.sandbox.metrics.replies import GROUPS, Replies, status
from trimtab.sandbox.metrics.store import Metrics, MetricsApi, Request
from trimtab.sandbox.ports import LOOPBACK, free_port
from trimtab.sandbox.waiting import wait_for

_Reply = Callable[[Replies], Object]
_SERVICE = {"namespace": "default", "name": "sandbox-metrics"}
_ROUTES: list[tuple[MetricsApi, str, _Reply]] = [
    ("resource", "/pods", Replies.pod_list),
    ("resource", "/namespaces/{namespace}/pods", Replies.pod_list),
    ("resource", "/namespaces/{namespace}/pods/{name}", Replies.one_pod),
    ("custom", "/namespaces/{namespace}/metrics/{metric}", Replies.custom),
    ("custom", "/namespaces/{namespace}/{resource}/{name}/{metric}", Replies.custom),
    ("external", "/namespaces/{namespace}/{metric}", Replies.external),
]


class MetricsServer:
    """Entering starts the server in a background thread. No API reaches it before `register`."""

    def __init__(self, plane: ControlPlane, metrics: Metrics) -> None:
        self._plane = plane
        self._api = plane.api
        self._metrics = metrics
        self.port = free_port()

    def __enter__(self) -> Self:
        app = web.Application()
        for api, group in GROUPS.items():
            app.router.add_get(f"/apis/{group}/{{version}}", partial(self._discover, api))
        for api, path, reply in _ROUTES:
            app.router.add_get(f"/apis/{GROUPS[api]}/{{version}}{path}", partial(self._answer, api, reply))
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="metrics-server", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def register(self, api: MetricsApi, versions: Sequence[str] = ("v1beta1",)) -> None:
        """Serve an API in exactly these versions (none removes it), and wait until discovery says so."""
        group = GROUPS[api]
        spec = {"type": "ExternalName", "externalName": LOOPBACK}
        self._api.apply({"apiVersion": "v1", "kind": "Service", "metadata": _SERVICE, "spec": spec})
        for version in self._discovered(group).keys() - set(versions):
            self._api.delete(self._api_service(group, version))
        for version in versions:
            self._api.apply(self._api_service(group, version))
        wait_for(
            f"the API server to discover {group}",
            lambda: (
                self._discovered(group) == dict.fromkeys(versions, "Current")
                and all(self._api.answers(f"/apis/{group}/{version}") for version in versions)
            ),
        )

    def _api_service(self, group: str, version: str) -> Object:
        return {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": f"{version}.{group}"},
            "spec": {
                "group": group,
                "version": version,
                "service": {**_SERVICE, "port": self.port},
                "caBundle": self._plane.credentials.ca_base64,
                "groupPriorityMinimum": 100,
                "versionPriority": 100,
            },
        }

    def _discovered(self, group: str) -> dict[str, str]:
        """The freshness of each version in aggregated discovery, which lags behind the APIServices."""
        accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
        groups = self._api.send("GET", "/apis", headers={"Accept": accept}).json()["items"]
        versions = (version for each in groups if each["metadata"]["name"] == group for version in each["versions"])
        return {version["version"]: version["freshness"] for version in versions}

    async def _listen(self) -> None:
        await self._runner.setup()
        tls = self._plane.credentials.extension_server_context("{name}.{namespace}.svc".format_map(_SERVICE))
        await web.TCPSite(self._runner, LOOPBACK, self.port, ssl_context=tls).start()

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
