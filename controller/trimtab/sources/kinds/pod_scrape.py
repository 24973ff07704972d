"""Asks each of a target's pods for its metrics. The addresses come from the pods' status, and no login is sent."""

import asyncio
import random
from contextlib import suppress
from dataclasses import replace

from trimtab.api.kinds.pod_scrape import PodScrapeMetric
from trimtab.api.pod import Pod
from trimtab.concurrency.budgets import in_turns
from trimtab.concurrency.fair_limit import FairLimit
from trimtab.decide.observation import Failure, NotRead
from trimtab.sources.interface import Requester, Setup, Value
from trimtab.sources.languages.pages import Matches, find_series
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import NoAnswerError, ReadError, RefusedError, chunks_of

# Enough for 5,000 pods that take 0.2 s each to be read within 4 s.
PODS_AT_ONCE_PER_NAMESPACE, _PODS_AT_ONCE = 256, 1024
# Of those that have begun to answer. If all shared our time, none of many large pages would be finished.
_PAGES_AT_ONCE_PER_NAMESPACE = 16
# To begin a page, and again to finish it. Short, so that pods which hang leave time for the rest.
_SECONDS_PER_POD = 2
_HEADERS = {"Accept": "text/plain; version=0.0.4", "Connection": "close"}


class _NotReportingError(ReadError):
    """The pod works, and has no such gauge."""


class PodScrape:
    def __init__(self, _block: None, setup: Setup) -> None:
        # Before the reading's own deadline, so that what has been read is not lost.
        self._seconds = 0.8 * setup.timeout
        self._patience = min(_SECONDS_PER_POD, setup.timeout / 2)
        self._slots = FairLimit(_PODS_AT_ONCE, PODS_AT_ONCE_PER_NAMESPACE)
        self._page_slots = FairLimit(_PODS_AT_ONCE, _PAGES_AT_ONCE_PER_NAMESPACE)
        # The connection is closed, since an idle one to every pod of a fleet would be too many.
        self._http = HttpEndpoint(
            "", _HEADERS, None, replace(setup, concurrency=_PODS_AT_ONCE), receive_buffer=32 * 2**10
        )

    async def close(self) -> None:
        await self._http.close()

    async def check(self) -> None:
        pass

    async def read(self, metric: PodScrapeMetric, requester: Requester) -> Value:
        pods = [pod for pod in requester.pods if pod.ip and pod.phase == "Running" and not pod.terminating]
        # If time runs out, those that were read stand for the rest.
        random.shuffle(pods)
        pending = iter(pods)
        values: dict[str, float | Failure] = {}
        not_reporting: set[str] = set()

        async def scrape_some() -> None:
            for pod in pending:
                try:
                    async with self._slots.slot(requester.namespace):
                        values[pod.name] = await self._scrape(pod, metric, requester.namespace)
                except ReadError as error:
                    values[pod.name] = error.failure
                    if pod.ready == "True" and isinstance(error, _NotReportingError | RefusedError):
                        not_reporting.add(pod.name)

        with suppress(TimeoutError):
            async with asyncio.timeout(self._seconds), asyncio.TaskGroup() as group:
                for _ in pods[:PODS_AT_ONCE_PER_NAMESPACE]:
                    group.create_task(in_turns(scrape_some()))

        not_read = NotRead(f"{len(pods) - len(values):,} of {len(pods):,} pods were not read in {self._seconds:g} s")
        failures = [value for value in values.values() if isinstance(value, Failure)]
        if pods and len(failures) == len(values):
            raise ReadError(f"no pod gave a value: {next(iter(failures), not_read).message}")
        if metric.reported_by == "SomePods":
            values |= dict.fromkeys(not_reporting, 0.0)
        return {pod.name: values.get(pod.name, not_read) for pod in pods}

    async def _scrape(self, pod: Pod, metric: PodScrapeMetric, namespace: str) -> float:
        port = metric.port or pod.ports.get(metric.port_name or "")
        if port is None:
            raise _NotReportingError(f"the pod has no port named {metric.port_name}")
        host = f"[{pod.ip}]" if ":" in str(pod.ip) else pod.ip
        try:
            found = await self._find(f"http://{host}:{port}{metric.path}", metric, namespace)
        except TimeoutError:
            raise NoAnswerError(self._patience) from None
        if found.is_counter:
            raise ReadError("it is a counter, which never falls; use its rate, with a PrometheusPods metric")
        if not found.values:
            raise _NotReportingError("the page has no such series")
        return sum(found.values)

    async def _find(self, url: str, metric: PodScrapeMetric, namespace: str) -> Matches:
        async with asyncio.timeout(self._patience) as deadline, self._http.stream("GET", url) as page:
            if page.status == 404:
                raise _NotReportingError(f"the pod has no page {metric.path}")
            if page.status != 200:
                raise ReadError(f"the pod answered HTTP {page.status}")
            deadline.reschedule(None)
            async with self._page_slots.slot(namespace):
                deadline.reschedule(asyncio.get_running_loop().time() + self._patience)
                return await find_series(chunks_of(page), metric.gauge, metric.match_labels or {})


connect = PodScrape
