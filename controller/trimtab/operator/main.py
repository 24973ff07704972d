"""The operator: kopf runs start-up, login, the watches of our resources and shutdown."""

import asyncio
import gc
import time
from typing import Any, cast

import kopf
import structlog

from trimtab.api import GROUP
from trimtab.autoscaler.store import AUTOSCALERS
from trimtab.kube.client import ApiError, Client, Login, LoginError
from trimtab.kube.discovery import Discovery, UnknownKindError
from trimtab.kube.store import Store
from trimtab.operator import endpoints, telemetry
from trimtab.operator.controller import Controller
from trimtab.operator.kopf_setup import kopf_session, kopf_settings
from trimtab.operator.settings import Settings

# An installer creates the CRD and the controller together, in either order.
_CRD_PATIENCE = 10
log = structlog.get_logger()


class StartupError(Exception):
    """The controller cannot run, or cannot go on."""


async def run(settings: Settings) -> None:
    # The caches are large and long-lived, and decisions make no cycles. By default the collector would walk them often.
    gc.set_threshold(30_000, 10, 10)
    try:
        client = await Client.connect(Login())
    except LoginError as error:
        raise StartupError(str(error)) from None
    try:
        await _Operator(client, settings).run()
    finally:
        await client.close()


class _Operator:
    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._settings = client, settings
        self._stop = asyncio.Event()
        self._fatal: str | None = None
        self._controller = Controller(client, settings, lambda: self._end("a background task failed; see the log"))

    async def run(self) -> None:
        settings, controller = self._settings, self._controller
        metrics = telemetry.registry(controller)
        try:
            server = await endpoints.serve(
                settings.http_host,
                settings.http_port,
                metrics,
                controller.health_fault,
                controller.readiness_fault,
            )
        except OSError as error:
            raise StartupError(f"cannot listen on --http-address: {error.strerror}") from None
        try:
            await kopf.operator(
                registry=self._handlers(),
                settings=kopf_settings(),
                standalone=True,
                # Left to itself, kopf looks up the user's name, which a container's numeric user lacks.
                identity=cast(Any, "trimtab"),
                clusterwide=not settings.namespaces,
                namespaces=settings.namespaces,
                stop_flag=self._stop,
            )
        finally:
            await server.cleanup()
        if self._fatal:
            raise StartupError(self._fatal)

    def _handlers(self) -> kopf.OperatorRegistry:
        registry, controller = kopf.OperatorRegistry(), self._controller

        @kopf.on.startup(registry=registry)
        async def start(**_: Any) -> None:
            if await _crd_is_installed(controller.discovery, self._client.configuration.host):
                controller.start()
                log.info(
                    "started",
                    server=self._client.configuration.host,
                    namespaces=",".join(self._settings.namespaces) or "all",
                )
            else:
                self._end(f"the cluster has no {AUTOSCALERS.qualified_name}; install the CRDs: kubectl apply -f crds/")
                # kopf cancels this as it stops. Returning would let it start its watches first.
                await asyncio.Future()

        @kopf.on.login(registry=registry)
        async def log_in(**_: Any) -> kopf.AiohttpSession:
            return kopf_session(self._client, controller.stores)

        for store in controller.stores:
            _feed(store, registry)

        @kopf.on.cleanup(registry=registry)
        async def stop(**_: Any) -> None:
            await controller.stop()
            # Else kopf waits five seconds for its own task that watches this flag.
            self._stop.set()

        return registry

    def _end(self, cause: str) -> None:
        self._fatal = self._fatal or cause
        self._stop.set()


def _feed(store: Store[Any], registry: kopf.OperatorRegistry) -> None:
    resource = store.resource

    @kopf.on.event(resource.group, resource.version, resource.plural, id=resource.plural, registry=registry)
    async def deliver(event: kopf.RawEvent, **_: Any) -> None:
        store.deliver(event["type"], event["object"])


async def _crd_is_installed(discovery: Discovery, server: str) -> bool:
    """Waits for the API server for as long as it takes, and for the CRD a little."""
    missing_since = None
    while True:
        try:
            await discovery.find(GROUP, AUTOSCALERS.kind)
        except UnknownKindError:
            missing_since = missing_since or time.monotonic()
            if time.monotonic() - missing_since > _CRD_PATIENCE:
                return False
        except ApiError as error:
            log.warning("waiting for the API server", server=server, error=str(error))
        else:
            return True
        await asyncio.sleep(2.1)
