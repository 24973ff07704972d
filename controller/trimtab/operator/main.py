"""The operator: kopf runs start-up, login, the watches of our resources and shutdown."""

import asyncio
import gc
import itertools
import time
from typing import Any, cast

import aiohttp
import kopf
import structlog

from trimtab.api import GROUP
from trimtab.autoscaler.store import AUTOSCALERS
from trimtab.kube.client import ApiError, Client, Login, LoginError
from trimtab.kube.discovery import Discovery, UnknownKindError
from trimtab.kube.store import Store
from trimtab.operator import endpoints, telemetry
from trimtab.operator.controller import Controller
from trimtab.operator.settings import Settings

# An installer creates the CRD and the controller together, in either order.
_CRD_PATIENCE = 10
log = structlog.get_logger()


class _NoDiffBase(kopf.DiffBaseStorage):
    """kopf diffs every event, even for handlers that never see the diff. This makes that free."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


def kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    # Small pages and short-lived workers keep the first listing's memory low. A timeout of 0 would spin.
    settings.watching.chunk_size = 100
    settings.queueing.idle_timeout = 0.1
    settings.queueing.exit_timeout = 0.2
    settings.watching.server_timeout = 30
    settings.watching.client_timeout = 40
    settings.watching.reconnect_backoff = 1
    settings.networking.connect_timeout = 5
    settings.networking.request_timeout = 60
    # kopf gives up on the whole operator when these run out.
    settings.networking.error_backoffs = itertools.repeat(2)
    settings.process.ultimate_exiting_timeout = 10
    return settings


def kopf_session(client: Client) -> kopf.AiohttpSession:
    """A session on our own credentials. It keeps 401s from kopf, which would end the operator over a passing one."""
    configuration = client.configuration

    async def authenticate(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        request.server_hostname = configuration.tls_server_name
        while True:
            if token := (await configuration.auth_settings()).get("BearerToken"):
                request.headers["Authorization"] = str(token["value"])
            response = await send(request)
            client.requests[request.method, response.status] += 1
            if response.status != 401:
                return response
            response.release()
            await asyncio.sleep(1)
            await client.refresh_credentials()

    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=client.ssl_context),
        headers={"User-Agent": "trimtab", "Accept-Encoding": "identity"},
        middlewares=[authenticate],
        proxy=configuration.proxy,
    )
    return kopf.AiohttpSession(server=configuration.host, aiohttp_session=session)


class StartupError(Exception):
    """The controller cannot run, or cannot go on."""


async def run(settings: Settings) -> None:
    # The caches are large and long-lived, and decisions make no cycles. By default the collector would walk them often.
    gc.freeze()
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
        metrics = telemetry.registry(self._client, controller.reconciler)
        for part in controller.parts:
            for collector in part.collectors():
                metrics.register(collector)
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
            if await _crd_is_installed(controller.discovery):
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
            return kopf_session(self._client)

        for store in (controller.autoscalers, *(store for part in controller.parts for store in part.stores())):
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


async def _crd_is_installed(discovery: Discovery) -> bool:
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
            log.warning("waiting for the API server", error=str(error))
        else:
            return True
        await asyncio.sleep(2.1)
