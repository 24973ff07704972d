"""/metrics, /healthz and /readyz."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.registry import Collector

# A check returns what is wrong, or None.
Check = Callable[[], str | None]


class _OneFamily(NamedTuple):
    family: Metric

    def collect(self) -> list[Metric]:
        return [self.family]


def _exposition(collector: Collector) -> bytearray:
    """The library keeps every line apart until the end, and then copies the whole text twice."""
    text = bytearray()
    for family in collector.collect():
        text += generate_latest(_OneFamily(family))
    return text


async def serve(host: str, port: int, registry: CollectorRegistry, health: Check, readiness: Check) -> web.AppRunner:
    one_scrape = asyncio.Lock()

    async def metrics(request: web.Request) -> web.Response:
        names = request.query.getall("name[]", [])
        async with one_scrape:
            body = await asyncio.to_thread(_exposition, registry.restricted_registry(names) if names else registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    def probe(check: Check) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def answer(_request: web.Request) -> web.Response:
            fault = check()
            return web.Response(status=503 if fault else 200, text=f"{fault or 'ok'}\n")

        return answer

    app = web.Application()
    app.add_routes(
        [web.get("/metrics", metrics), web.get("/healthz", probe(health)), web.get("/readyz", probe(readiness))]
    )
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    await web.TCPSite(runner, host or None, port).start()
    return runner
