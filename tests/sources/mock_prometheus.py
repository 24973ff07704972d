"""A loopback server that answers as a test tells it to, for what a real Prometheus cannot be made to do."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from trimtab.tools.sandbox.ports import LOOPBACK

CHECK_QUERY = "vector(1)"
HANG = object()


class Request(NamedTuple):
    method: str
    path: str
    parameters: dict
    headers: object
    body: str


class Answer(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


def result(kind, content, **fields):
    return Answer({"status": "success", "data": {"resultType": kind, "result": content}, **fields})


def vector(*values, **fields):
    series = [{"metric": {"n": str(n)}, "value": [1, str(value)]} for n, value in enumerate(values)]
    return result("vector", series, **fields)


class MockPrometheus(ThreadingHTTPServer):
    """`answers` maps a query to an Answer, raw bytes, HANG, or a function of the request that gives one of those."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__((LOOPBACK, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.server_port}"
        self.answers, self.default = {}, vector(1)
        self.requests, self.connections = [], set()
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def asked(self, query):
        return [request for request in self.requests if request.parameters.get("query") == query]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self)
        with suppress(OSError):
            super().handle()
        self.server.connections.discard(self)

    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(self.command, url.path, dict(parse_qsl(url.query) + parse_qsl(form)), self.headers, form)
        self.server.requests.append(request)
        answer = self.server.answers.get(request.parameters.get("query"), self.server.default)
        answer = answer(request) if callable(answer) else answer
        if answer is HANG:
            self.server.released.wait()
            answer = vector(1)
        if isinstance(answer, bytes):
            self.wfile.write(answer)
            self.close_connection = True
            return
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in (("Content-Length", str(len(body))), *answer.headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
