"""A proxy in front of the real API server, to put faults between it and one controller."""

import asyncio
import json
import re
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate

import aiohttp
from aiohttp import web
from yarl import URL

from trimtab.tools.sandbox.ports import LOOPBACK, free_port


@dataclass
class Exchange:
    line: str
    body: bytes
    authorization: str
    time: float = field(default_factory=time.monotonic)
    # What the API server answered, if the request reached it.
    status: int | None = None


@dataclass(eq=False)
class Fault:
    pattern: str
    status: int | None = None
    headers: dict = field(default_factory=dict)
    body: str | None = None
    # Hang until cleared: "request" before the API server sees it, "reply" after, "events" in a watch that is open.
    hold: str | None = None
    # With `status`: let the request take effect all the same.
    applied: bool = False
    token: str | None = None
    times: float = float("inf")
    struck: list = field(default_factory=list)
    active: bool = True

    def clear(self):
        self.active = False

    def strikes(self, exchange):
        wanted = self.active and len(self.struck) < self.times and re.search(self.pattern, exchange.line)
        return wanted and (self.token is None or exchange.authorization.endswith(self.token))


class Proxy:
    """Patterns are searched in "METHOD /path?query"."""

    def __init__(self, cluster, tls=None):
        self._cluster, self._port = cluster, free_port()
        self._tls = tls or cluster.credentials.server_context(LOOPBACK)
        self.url = f"https://{LOOPBACK}:{self._port}"
        self.exchanges = []
        # Added to the Date of every reply.
        self.clock_shift = 0
        self._faults, self._watches = [], set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._call(self._listen())
        return self

    def __exit__(self, *_):
        self._call(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def fail(self, pattern, status=None, **options):
        self._faults.append(Fault(pattern, status, **options))
        return self._faults[-1]

    def cut_watches(self):
        async def cut():
            for upstream in list(self._watches):
                upstream.close()

        self._call(cut())

    def seen(self, pattern):
        return [exchange for exchange in list(self.exchanges) if re.search(pattern, exchange.line)]

    def scale_writes(self, name="web"):
        """The counts that reached the API server and were accepted, in order."""
        writes = self.seen(rf"^PATCH \S*/{name}/scale")
        return [json.loads(write.body)["spec"]["replicas"] for write in writes if write.status == 200]

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _listen(self):
        trust = ssl.create_default_context(cadata=self._cluster.credentials.ca_pem)
        connector = aiohttp.TCPConnector(limit=0, ssl=trust)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, self._port, ssl_context=self._tls).start()

    async def _close(self):
        await self._runner.cleanup()
        await self._session.close()

    async def _handle(self, request):
        line = f"{request.method} {request.raw_path}"
        exchange = Exchange(line, await request.read(), request.headers.get("Authorization", ""))
        self.exchanges.append(exchange)
        fault = next((fault for fault in self._faults if fault.strikes(exchange)), None) or Fault("")
        fault.struck.append(exchange)
        await _wait_out(fault, "request")
        if fault.status and not fault.applied:
            return self._refusal(fault)

        headers = {
            name: request.headers[name]
            for name in ("Accept", "Authorization", "Content-Type", "User-Agent")
            if name in request.headers
        }
        url = URL(self._cluster.url + request.raw_path, encoded=True)
        with suppress(aiohttp.ClientError, ConnectionError):
            async with self._session.request(
                request.method, url, headers=headers, data=exchange.body or None
            ) as upstream:
                exchange.status = upstream.status
                await _wait_out(fault, "reply")
                return self._refusal(fault) if fault.status else await self._relay(request, upstream)
        if request.transport:
            request.transport.abort()
        return web.Response()

    async def _relay(self, request, upstream):
        response = web.StreamResponse(status=upstream.status, headers=self._headers())
        await response.prepare(request)
        if "watch" in request.query:
            self._watches.add(upstream)
        try:
            async for chunk in upstream.content.iter_any():
                for fault in self._faults:
                    if re.search(fault.pattern, f"{request.method} {request.raw_path}"):
                        await _wait_out(fault, "events")
                await response.write(chunk)
        finally:
            self._watches.discard(upstream)
        return response

    def _refusal(self, fault):
        status = {
            "kind": "Status",
            "apiVersion": "v1",
            "status": "Failure",
            "code": fault.status,
            "message": "injected",
        }
        return web.Response(
            status=fault.status, text=fault.body or json.dumps(status), headers=self._headers() | fault.headers
        )

    def _headers(self):
        return {"Content-Type": "application/json", "Date": formatdate(time.time() + self.clock_shift, usegmt=True)}


async def _wait_out(fault, stage):
    while fault.hold == stage and fault.active:  # noqa: ASYNC110
        await asyncio.sleep(0.02)
