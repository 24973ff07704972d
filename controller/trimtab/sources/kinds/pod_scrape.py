"""Asks each of a target's pods for its metrics. The addresses come from the pods' status, and no login is sent."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

from prometheus_client.parser import text_string_to_metric_families

from trimtab.api.kinds.pod_scrape import PodScrapeMetric
from trimtab.api.pod import Pod
from trimtab.sources.interface import Requester, Setup, Value
from trimtab.sources.network.faults import RefusedError
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import ReadError

_PODS_AT_ONCE = 16
# Short, so that a few pods that hang leave time for the rest.
_SECONDS_PER_POD = 2
# Of one pod's gauge. Parsing is slow, and no other tenant's decision can run meanwhile.
_MOST_BYTES_PARSED = 32 * 2**10


class _NotReportingError(ReadError):
    """The pod works, and has no such gauge."""


class PodScrape:
    def __init__(self, _block: None, setup: Setup) -> None:
        self._timeout = setup.timeout
        each = replace(
            setup, timeout=min(_SECONDS_PER_POD, setup.timeout / 2), concurrency=setup.concurrency * _PODS_AT_ONCE
        )
        # An idle connection to every pod of a fleet would be too many.
        self._http = HttpEndpoint("", {"Accept": "text/plain; version=0.0.4", "Connection": "close"}, None, each)

    async def close(self) -> None:
        await self._http.close()

    async def check(self) -> None:
        pass

    async def read(self, metric: PodScrapeMetric, requester: Requester) -> Value:
        """A pod that there was no time to ask has no value."""
        pods = [pod for pod in requester.pods if pod.ip and pod.phase == "Running" and not pod.terminating]
        values: dict[str, float | ReadError] = {}
        pending = iter(pods)

        async def scrape_some() -> None:
            for pod in pending:
                try:
                    values[pod.name] = await self._scrape(pod, metric)
                except ReadError as error:
                    values[pod.name] = error

        with suppress(TimeoutError):
            async with asyncio.timeout(0.8 * self._timeout), asyncio.TaskGroup() as group:
                for _ in pods[:_PODS_AT_ONCE]:
                    group.create_task(scrape_some())

        failures = [value for value in values.values() if isinstance(value, ReadError)]
        if failures and len(failures) == len(values):
            raise ReadError(f"no pod gave a value: {failures[0]}")
        if metric.reported_by == "SomePods":
            ready = (pod.name for pod in pods if pod.ready == "True")
            values |= {name: 0.0 for name in ready if isinstance(values.get(name), _NotReportingError | RefusedError)}
        return values

    async def _scrape(self, pod: Pod, metric: PodScrapeMetric) -> float:
        port = metric.port or pod.ports.get(metric.port_name or "")
        if port is None:
            raise _NotReportingError(f"the pod has no port named {metric.port_name}")
        host = f"[{pod.ip}]" if ":" in str(pod.ip) else pod.ip
        reply = await self._http.request("GET", f"http://{host}:{port}{metric.path}")
        if reply.status == 404:
            raise _NotReportingError(f"the pod has no page {metric.path}")
        if reply.status != 200:
            raise ReadError(f"the pod answered HTTP {reply.status}")
        return gauge_in(reply.body, metric)


connect = PodScrape


def gauge_in(page: bytes | bytearray, metric: PodScrapeMetric) -> float:
    name, page = metric.gauge.encode(), b"\n" + page
    if re.search(rb"\n# TYPE %s counter" % name, page):
        raise ReadError("it is a counter, which never falls; use its rate, with a PrometheusPods metric")
    lines = b"".join(re.findall(rb"\n%s[ \t{].*" % name, page))
    if len(lines) > _MOST_BYTES_PARSED:
        raise ReadError(f"the gauge's series take more than {_MOST_BYTES_PARSED // 2**10} KiB")
    wanted = (metric.match_labels or {}).items()
    try:
        families = text_string_to_metric_families(lines.decode())
        found = [sample.value for family in families for sample in family.samples if wanted <= sample.labels.items()]
    except (ValueError, IndexError):
        raise ReadError("the page is not in Prometheus's text format") from None
    if not found:
        raise _NotReportingError("the page has no such series")
    return float(sum(found))
