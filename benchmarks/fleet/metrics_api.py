"""The sandbox's metrics server, with pod lists that cost little more than joining bytes."""

import re

from aiohttp import web

from benchmarks.fleet.encodings import negotiate
from benchmarks.fleet.samples import Samples
from tests.servers.metrics import Metrics, Selector
from tests.servers.metrics_server import MetricsServer, status
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.pod_watch import PodWatch


class FleetMetricsServer(MetricsServer):
    def __init__(self, plane: ControlPlane, samples: Samples) -> None:
        super().__init__(plane, Metrics(PodWatch(plane.api)))
        self._samples = samples

    async def _answer(self, _api: object, _reply: object, request: web.Request) -> web.Response:
        field_selector = request.query.get("fieldSelector", "")
        fields = Selector(field_selector)
        if "name" in request.match_info or fields.keys - {"metadata.namespace"}:
            return web.json_response(status(400, "the benchmark selects by namespace and labels alone"), status=400)
        # All the namespaces that the selector does not name share one answer, however many terms it has.
        named, admits_others = set(re.split("[,!=]", field_selector)), fields.matches({})
        encoding = negotiate(request.headers.get("Accept", ""))
        body = self._samples.pod_list(
            request.match_info.get("namespace"),
            lambda name: fields.matches({"metadata.namespace": name}) if name in named else admits_others,
            Selector(request.query.get("labelSelector", "")),
            encoding,
        )
        return web.Response(body=body, content_type=encoding.content_type)
