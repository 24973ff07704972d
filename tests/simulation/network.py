"""What lies between a process and the servers: latency, and the faults of a network or of a server's front."""

import asyncio
import functools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import formatdate
from typing import Literal, NamedTuple

import aiohttp

from tests.simulation.api_server import StatusError, decode, encode, route_of
from tests.simulation.loop import Process, current_process

# One way.
LATENCY = 0.002
# The API server gives up on a request after this long.
_LONGEST_FLIGHT = 60


class Request(NamedTuple):
    process: Process
    sent_at: float
    method: str
    path: str
    query: dict
    body: dict | None
    metadata_only: bool

    @property
    def route(self):
        return route_of(self.path)

    @property
    def is_watch(self):
        return "watch" in self.query


@dataclass
class Fault:
    """Befalls the requests that `hits`, until that time on the loop's clock.

    stall: they are served only at the end, even if their client has given up. So are their watches' events.
    lag: they take `seconds` longer to arrive, and so do their watches' events.
    lose request, lose reply: no answer ever comes.
    refuse: the connection fails at once.
    A number: that status, with a Retry-After if it is 429.
    """

    effect: Literal["stall", "lag", "lose request", "lose reply", "refuse"] | int
    until: float
    hits: Callable[[Request], bool]
    seconds: float = 0.0


class Response:
    """As much of aiohttp's as the controller uses. It is its own `content`."""

    reason = "error"

    def __init__(self, status, headers, body=None):
        self.status, self.headers, self.content = status, headers, self
        self._chunks = deque(() if body is None else (body, None))
        self._waiter = None
        self.on_release = None

    def feed(self, chunk):
        """None ends the body."""
        self._chunks.append(chunk)
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def iter_any(self):
        return self

    def __aiter__(self):
        return self

    async def __anext__(self):
        if not self._chunks:
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter
        if self._chunks[0] is None:
            raise StopAsyncIteration
        return self._chunks.popleft()

    async def read(self, most=-1):
        return b"".join([chunk async for chunk in self])

    def release(self):
        if self.on_release:
            self.on_release()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        self.release()


class Network:
    def __init__(self, loop, server, clock):
        self._loop, self._server, self._clock = loop, server, clock
        self.faults = []
        # Each is called with every request as it is sent.
        self.listeners = []
        # The request that the server is serving, for the server's listeners.
        self.serving = None
        self._open_watches = {}

    def add_fault(self, effect, seconds, hits=lambda request: True, lag=0.0):
        self.faults.append(Fault(effect, self._loop.now + seconds, hits, lag))

    def silence_watches(self, seconds, hits=lambda request: True):
        """Their connections die without a word, and for that long no new one is answered."""
        self.add_fault("lose request", seconds, lambda request: request.is_watch and hits(request))
        for watch, request in self._open_watches.items():
            if hits(request):
                self._server.drop(watch)

    def send(self, method, path, query, body=None, accept=""):
        """A future of the response."""
        process, reply = current_process(), self._loop.create_future()
        if not process.alive:
            raise asyncio.CancelledError
        body = body and decode(encode(body))
        request = Request(process, self._loop.now, method, path, query, body, "PartialObject" in accept)
        for listener in self.listeners:
            listener(request)
        effects, delay = self._trouble(request)
        if "refuse" in effects:
            self._loop.later(LATENCY, _settle, reply, aiohttp.ClientConnectionError())
        elif "lose request" in effects:
            pass
        elif status := next((effect for effect in effects if isinstance(effect, int)), None):
            headers = {"Retry-After": "2"} if status == 429 else {}
            response = Response(status, headers, encode(StatusError(status, "the server is in trouble").body))
            self._loop.later(2 * LATENCY, _settle, reply, response)
        elif delay < _LONGEST_FLIGHT or method == "GET":
            self._loop.later(LATENCY + delay, self._serve, request, None if "lose reply" in effects else reply)
        return reply

    def _trouble(self, request):
        if not self.faults:
            return (), 0.0
        now = self._loop.now
        self.faults = [fault for fault in self.faults if now < fault.until]
        faults = [fault for fault in self.faults if fault.hits(request)]
        delays = (fault.until - now if fault.effect == "stall" else fault.seconds for fault in faults)
        return [fault.effect for fault in faults], max(delays, default=0.0)

    def _serve(self, request, reply):
        if request.method == "GET" and (reply is None or reply.done()):
            return
        if self.faults and "refuse" in self._trouble(request)[0]:
            _settle(reply, aiohttp.ClientConnectionError())
            return
        headers, self.serving = _headers_at(int(self._clock())), request
        try:
            if request.is_watch:
                response = self._open_watch(request, headers)
            else:
                arguments = request.method, request.path, request.query, request.body
                body = self._server.handle(*arguments, metadata_only=request.metadata_only)
                response = Response(201 if request.method == "POST" else 200, headers, encode(body))
        except StatusError as error:
            response = Response(error.status, headers, encode(error.body))
        finally:
            self.serving = None
        self._loop.later(LATENCY, _settle, reply, response)

    def _open_watch(self, request, headers):
        response, last_arrival = Response(200, headers), 0.0

        def send(event):
            nonlocal last_arrival
            last_arrival = max(last_arrival + 1e-9, self._loop.now + LATENCY + self._trouble(request)[1])
            self._loop.later(last_arrival - self._loop.now, response.feed, event and encode(event) + b"\n")
            if event is None:
                self._open_watches.pop(watch, None)

        def close():
            self._server.drop(watch)
            self._open_watches.pop(watch, None)

        watch = None
        watch = self._server.watch(request.path, request.query, send, metadata_only=request.metadata_only)
        self._open_watches[watch], response.on_release = request, close
        return response


class Transport:
    """In place of the controller's own, under its Client."""

    def __init__(self, network, configuration):
        self._network = network

    async def authorization(self):
        return {}

    def send(self, method, path, query, headers, body):
        return self._network.send(method, path, query, body, headers["Accept"])

    async def close(self):
        pass


def _settle(reply, outcome):
    if reply and not reply.done():
        (reply.set_exception if isinstance(outcome, Exception) else reply.set_result)(outcome)


@functools.lru_cache(maxsize=4)
def _headers_at(second):
    return {"Date": formatdate(second, usegmt=True)}
