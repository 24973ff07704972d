"""Serves an API on loopback, behind the API server's aggregation layer, as metrics-server does."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from aiohttp import web

from trimtab.tools.sandbox.binaries import is_at_least
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import wait_for

_SERVICE = {"namespace": "default", "name": "sandbox-metrics"}


class ExtensionServer(ABC):
    """Entering starts the server in a background thread. No request reaches it before `register_group`."""

    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._api = plane.api
        self.port = free_port()

    @abstractmethod
    def add_routes(self, app: web.Application) -> None: ...

    def __enter__(self) -> Self:
        app = web.Application()
        self.add_routes(app)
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

    def register_group(self, group: str, versions: Sequence[str]) -> None:
        """Serve an API in exactly these versions (none removes it), and wait until discovery says so."""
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
        format_version = "v2" if is_at_least(1, 30) else "v2beta1"
        accept = f"application/json;g=apidiscovery.k8s.io;v={format_version};as=APIGroupDiscoveryList"
        groups = self._api.send("GET", "/apis", headers={"Accept": accept}).json()["items"]
        versions = (version for each in groups if each["metadata"]["name"] == group for version in each["versions"])
        return {version["version"]: version["freshness"] for version in versions}

    async def _listen(self) -> None:
        await self._runner.setup()
        tls = self._plane.credentials.extension_server_context("{name}.{namespace}.svc".format_map(_SERVICE))
        await web.TCPSite(self._runner, LOOPBACK, self.port, ssl_context=tls).start()
