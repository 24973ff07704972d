"""The load, and the servers that report it: metrics-server, an adapter, a JSON page, a Prometheus and Datadog.

A value has a namespace and a name, and each of the last four servers has it:

    External metric NAME, asked for in NAMESPACE
    http://metrics.test/NAMESPACE/NAME           {"value": 12}
    http://metrics.test/NAMESPACE                a Prometheus, whose queries are the names
    http://datadog.test                          the query NAMESPACE.NAME{*}
"""

import asyncio
import math
import re
from collections import Counter

import aiohttp
from yarl import URL

from tests.simulation.api_server import StatusError, encode, parse_selector
from tests.simulation.loop import current_process
from tests.simulation.network import LATENCY, Response
from tests.simulation.workloads import is_ready

HOST, DATADOG = "http://metrics.test", "http://datadog.test"
# metrics-server takes all its samples at one instant.
RESOLUTION, FIRST_SAMPLES = 15, 7.3
_PART_OF_A_UNION = re.compile(r'label_replace\(\(?(.*?)\s*\)?,"(\w+)","(\d+)"', re.DOTALL)


class Metrics:
    def __init__(self, loop, server, clock):
        self._loop, self._server, self._clock = loop, server, clock
        # Each by namespace and name. A queue's value includes its items in hand.
        self.values, self.cpu, self.in_hand = {}, {}, Counter()
        # "error" or "hang", by namespace and name. For metrics-server the name is "cpu".
        self.failing = {}
        # Each is called with the namespace and the name of what has changed.
        self.listeners = []
        # The requests for each value.
        self.reads = Counter()
        # The values that scalers read from Datadog. Its failure, "down" or "rate limited", is that of them all.
        self.in_datadog, self._datadog_failure, self._datadog_fails_until = [], None, -math.inf
        # By process: when Datadog last asked it for a pause, and until when.
        self.pauses = {}
        # Each is called as a request is sent to Datadog.
        self.datadog_listeners = []
        self._samples = []
        server.aggregated["/apis/metrics.k8s.io/v1beta1"] = self._pod_metrics
        server.aggregated["/apis/external.metrics.k8s.io/v1beta1"] = self._external_metric
        loop.later(FIRST_SAMPLES, self._take_samples)

    def set(self, namespace, name, value):
        self._put(self.values, namespace, name, value)

    def set_cpu(self, namespace, workload, millicores):
        """In all. Its ready pods share that evenly."""
        self._put(self.cpu, namespace, workload, millicores)

    def fail(self, namespace, name, how="error"):
        """None ends the failure."""
        self._put(self.failing, namespace, name, how)

    def fail_datadog(self, how, seconds):
        def set_failure(how):
            self._datadog_failure = how
            for namespace, name in self.in_datadog:
                self.fail(namespace, name, how)

        if not self._datadog_failure:
            set_failure(how)
            self._datadog_fails_until = self._loop.later(seconds, set_failure, None).when()

    def take_item(self, namespace, name):
        has_one = self.values.get((namespace, name), 0) > self.in_hand[namespace, name]
        self.in_hand[namespace, name] += has_one
        return has_one

    def end_item(self, namespace, name, *, done):
        self.in_hand[namespace, name] -= 1
        if done:
            self.set(namespace, name, max(self.values[namespace, name] - 1, 0))

    def hangs(self, request):
        """Whether this request to the API server is for something that hangs."""
        route = request.route
        name = route.plural if "external" in route.root else "cpu"
        return route.root in self._server.aggregated and self.failing.get((route.namespace, name)) == "hang"

    async def answer(self, method, url, data=None, **options):
        """In place of aiohttp's own request."""
        url = URL(url)
        if str(url.origin()) == DATADOG:
            return await self._datadog(url.query["query"].split(","))
        if str(url.origin()) != HOST:
            raise aiohttp.ClientConnectionError
        await asyncio.sleep(2 * LATENCY)
        namespace, _, name = url.path.strip("/").partition("/")
        try:
            if name == "api/v1/query":
                query = (URL.build(query_string=data.decode(), encoded=True) if data else url).query["query"]
                return Response(200, {}, encode(await self._prometheus(namespace, query)))
            return Response(200, {}, encode({"value": await self._served(namespace, name)}))
        except StatusError as error:
            return Response(error.status, {}, b"")

    async def _datadog(self, queries):
        for listener in self.datadog_listeners:
            listener()
        await asyncio.sleep(2 * LATENCY)
        if self._datadog_failure == "rate limited":
            seconds = math.ceil(self._datadog_fails_until - self._loop.now)
            self.pauses[current_process()] = self._loop.now, self._datadog_fails_until
            return Response(429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(seconds)}, b"")
        if self._datadog_failure:
            return Response(503, {}, b"")
        keys = (tuple(query.removesuffix("{*}").split(".")) for query in queries)
        series = [{"query_index": n, "pointlist": [[0, self.values.get(key)]]} for n, key in enumerate(keys)]
        return Response(200, {}, encode({"status": "ok", "series": series}))

    async def _prometheus(self, namespace, query):
        parts = [(part, {label: number}) for part, label, number in _PART_OF_A_UNION.findall(query)] or [(query, {})]
        result = []
        for part, labels in parts:
            if part.startswith("vector(1") or part == "1":
                result.append({"metric": labels, "value": [self._clock(), "1"]})
            elif (namespace, part) in self.values:
                result.append({"metric": labels, "value": [self._clock(), str(await self._served(namespace, part))]})
        return {"status": "success", "data": {"resultType": "vector", "result": result}}

    async def _served(self, namespace, name):
        if self.failing.get((namespace, name)) == "hang":
            await self._loop.create_future()
        return self._value(namespace, name)

    def _put(self, table, namespace, name, value):
        table[namespace, name] = value
        for listener in self.listeners:
            listener(namespace, name)

    def _value(self, namespace, name):
        self.reads[namespace, name] += 1
        if self.failing.get((namespace, name)):
            raise StatusError(503, "the source is down")
        if (namespace, name) not in self.values:
            raise StatusError(404, "there is no such metric")
        return self.values[namespace, name]

    def _external_metric(self, route, query):
        value = f"{round(self._value(route.namespace, route.plural) * 1000)}m"
        return {"items": [{"metricName": route.plural, "timestamp": self._server.stamp(), "value": value}]}

    def _take_samples(self):
        self._loop.later(RESOLUTION, self._take_samples)
        pods = [pod for pod in self._server.objects["Pod"].values() if _workload(pod) in self.cpu]
        ready, self._samples = Counter(_workload(pod) for pod in pods if is_ready(pod)), []
        for pod in pods:
            used = self.cpu[_workload(pod)] / ready[_workload(pod)] if is_ready(pod) else 0
            container = {"name": pod["spec"]["containers"][0]["name"], "usage": {"cpu": f"{round(used)}m"}}
            metadata = {field: pod["metadata"][field] for field in ("name", "namespace", "labels")}
            stamps = {"timestamp": self._server.stamp(), "window": f"{RESOLUTION}s"}
            self._samples.append({"metadata": metadata, **stamps, "containers": [container]})

    def _pod_metrics(self, route, query):
        if self.failing.get((route.namespace, "cpu")):
            raise StatusError(503, "metrics-server is down")
        selector = parse_selector(query.get("labelSelector", ""))
        local = (each for each in self._samples if route.namespace in ("", each["metadata"]["namespace"]))
        return {"items": [each for each in local if selector.matches(each["metadata"]["labels"])]}


def _workload(pod):
    return pod["metadata"]["namespace"], pod["metadata"].get("labels", {}).get("app")
