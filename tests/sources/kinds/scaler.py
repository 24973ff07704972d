"""An external scaler on a real gRPC server."""

import queue
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from trimtab.tools.sandbox.ports import LOOPBACK, free_port

messages, services = grpc.protos_and_services("tests/sources/kinds/scaler.proto")


class Scaler(services.ExternalScalerServicer):
    """`targets` and `values` are by metric. An int goes in the protocol's older field, and a float in its newer."""

    def __init__(self, credentials=None):
        self.address, self._credentials = f"{LOOPBACK}:{free_port()}", credentials
        self.targets, self.values = {"jobs": 10}, {"jobs": [0]}
        # None: whenever a value is above 0.
        self.active = None
        self.asked, self.streams, self.read_at = [], [], time.monotonic()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = grpc.server(ThreadPoolExecutor(8))
        services.add_ExternalScalerServicer_to_server(self, self._server)
        if self._credentials:
            self._server.add_secure_port(self.address, self._credentials)
        else:
            self._server.add_insecure_port(self.address)
        self._server.start()

    def stop(self):
        self._server.stop(0).wait()

    def push(self, active=True):
        for stream in self.streams:
            stream.put(active)

    def GetMetricSpec(self, request, context):
        self.asked.append(request)
        if "broken" in request.metadata:
            context.abort(grpc.StatusCode.UNKNOWN, f"bad metadata {request.metadata}")
        targets = [{"metric": name, _field("size", size): size} for name, size in self.targets.items()]
        return messages.Targets(targets=targets)

    def GetMetrics(self, request, context):
        values = [{"metric": request.metric, _field("value", each): each} for each in self.values[request.metric]]
        return messages.Values(values=values)

    def IsActive(self, request, context):
        self.read_at = time.monotonic()
        return messages.Active(result=any(map(any, self.values.values())) if self.active is None else self.active)

    def StreamIsActive(self, request, context):
        stream = queue.SimpleQueue()
        context.add_callback(lambda: stream.put(None))
        self.streams.append(stream)
        try:
            for active in iter(stream.get, None):
                yield messages.Active(result=active)
        finally:
            self.streams.remove(stream)


def _field(name, number):
    return f"float_{name}" if isinstance(number, float) else name
