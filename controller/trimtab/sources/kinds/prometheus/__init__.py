"""Queries to a server with Prometheus's API."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from pydantic import ValidationError
from yarl import URL

from trimtab.api.kinds.prometheus import PrometheusMetric, PrometheusSource
from trimtab.api.kinds.prometheus_pods import PrometheusPodsMetric
from trimtab.api.logins import ManagedPrometheus
from trimtab.api.model import describe_errors
from trimtab.concurrency.memo import Memo, Recent
from trimtab.sources.interface import Measured, Point, Requester, Setup, Value
from trimtab.sources.kinds.prometheus.answers import Result, only_value, several_series
from trimtab.sources.languages import parsed_once
from trimtab.sources.languages.promql import confine, without_nan
from trimtab.sources.logins.aws import PrometheusSignature
from trimtab.sources.logins.azure import workload_identity
from trimtab.sources.logins.common import require_address
from trimtab.sources.logins.google import MonitoringLogin
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.network.http_endpoint import HttpEndpoint, HttpLogin
from trimtab.sources.replies import ReadError, ReplyTooLargeError

_AZURE_MONITOR = r"https://([-a-z0-9]+\.)+prometheus\.monitor\.azure\.(com|us|cn)(:443)?(/.*)?"
_PART_LABEL = "trimtab_part"
# VictoriaMetrics refuses a query of more than 16 KiB. Each part is wrapped in about the second figure.
_UNION_BYTES, _WRAPPING_BYTES = 16_000, 64
# Servers refuse more than 11,000.
_POINTS_PER_PAGE = 10_000
MOST_POINTS = 2_000_000
# VictoriaMetrics sends this with every reply.
_VICTORIA_METRICS_HEADER = "X-Server-Hostname"
_LONGEST_LAG = 300
_Part = tuple[PrometheusMetric, Requester, str]


class Prometheus:
    """Needs no cluster: `async with Prometheus.at(url) as server: points = await server.query_range(...)`."""

    def __init__(self, source: PrometheusSource, setup: Setup) -> None:
        self._endpoint = HttpEndpoint.of(source, setup, prometheus_login(source, setup))
        self._timeout, self._namespace_label = setup.timeout, source.namespace_label
        # The queries that give a scalar, which a union cannot take as it is.
        self._scalars: Recent[bool] = Recent(600)
        self._is_victoria_metrics = False
        self._lag_measured: Memo[None, None] = Memo(600)
        self.lag = 0.0

    @classmethod
    def at(cls, url: str, *, timeout: float = 60) -> Self:
        try:
            return cls(PrometheusSource(url=url), Setup(timeout))
        except ValidationError as error:
            raise ReadError(describe_errors(error, "Prometheus")) from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # A query, because gateways often pass on no other path, and ask for the login on no other.
        await (await self._ask("query", query="vector(1)")).value()

    async def read(self, metric: PrometheusMetric | PrometheusPodsMetric, requester: Requester) -> Value:
        result = await self._ask("query", query=await self._query(metric, requester))
        await self._keep_lag_measured()
        if isinstance(metric, PrometheusPodsMetric):
            return await result.by_pod(metric.pod_label)
        if result.type == "scalar":
            self._scalars.set(metric.query, True, time.monotonic())
        value = await self._or_empty(await result.value(), metric, requester)
        return Measured(value, note=result.doubt, doubt=result.doubt) if result.doubt else value

    async def read_many(
        self, queries: Sequence[tuple[PrometheusMetric, Requester]], timeout: float
    ) -> list[float | ReadError]:
        unions: list[list[_Part]] = []
        room = 0
        for metric, requester in queries:
            # The line break ends any comment. The server has accepted the query alone, so its brackets are balanced.
            query = f"{await self._query(metric, requester)}\n"
            if self._scalars.get(metric.query):
                self._scalars.set(metric.query, True, time.monotonic())
                query = f"vector({query})"
            if (size := len(query.encode()) + _WRAPPING_BYTES) > room:
                unions.append([])
                room = _UNION_BYTES
            unions[-1].append((metric, requester, query))
            room -= size
        await self._keep_lag_measured()
        return [value for parts in unions for value in await self._read_union(parts, timeout)]

    async def _read_union(self, parts: list[_Part], timeout: float) -> list[float | ReadError]:
        # A last part that always has a series shows whether the server understood, and whether its answer is whole.
        queries = [*(query for *_, query in parts), "vector(1)"]
        union = _either([f'label_replace({query},"{_PART_LABEL}","{n}","","")' for n, query in enumerate(queries)])
        found = await (await self._ask("query", query=union, timeout=f"{timeout:g}")).whole().by_label(_PART_LABEL)
        *answers, last = (found.pop(str(n), []) for n in range(len(queries)))
        if found or len(last) != 1:
            raise ReadError("the server does not answer a union of queries")
        values: list[float | ReadError] = []
        for (metric, requester, _), series in zip(parts, answers, strict=True):
            try:
                values.append(await self._or_empty(only_value(series), metric, requester))
            except ReadError as error:
                values.append(error)
        return values

    async def read_past(
        self, metric: PrometheusMetric, requester: Requester, start: float, end: float, step: int
    ) -> list[Point]:
        return await self.query_range(await self._query(metric, requester), start, end, step)

    async def query_range(self, query: str, start: float, end: float, step: int) -> list[Point]:
        """One series at every `step` seconds from `start` to `end`, oldest first. The timeout applies to each page.

        A time at which the result is empty has no point. One whose value is no reading (NaN, infinite or negative) has
        NaN.
        """
        if step < 1 or end < start:
            raise ReadError("a range needs a step of at least 1 s, and an end that is not before its start")
        times = range(math.ceil(start), math.floor(end) + 1, step)
        if times[MOST_POINTS:]:
            raise ReadError(f"the range has more than {MOST_POINTS:,} points; use a longer step or a shorter range")
        labels: list[bytes] | None = None
        # By time, because a server that aligns pages to the step may repeat a point.
        values: dict[float, float] = {}
        for first in range(0, len(times), _POINTS_PER_PAGE):
            page = times[first : first + _POINTS_PER_PAGE]
            result = await self._ask("query_range", query=query, start=str(page[0]), end=str(page[-1]), step=str(step))
            if series := await result.whole().range():
                if labels not in (None, series[0]):
                    raise several_series("several")
                labels = series[0]
                values.update(series[1])
        return [Point(at, value if 0 <= value < math.inf else math.nan) for at, value in sorted(values.items())]

    async def _or_empty(self, value: float | None, metric: PrometheusMetric, requester: Requester) -> float:
        if value is not None:
            return value
        # VictoriaMetrics leaves out a series whose value is NaN, so an empty result may be one.
        if self._is_victoria_metrics and (
            other := await parsed_once(metric, without_nan, await self._query(metric, requester))
        ):
            result = await self._ask("query", query=f"count({other}\n)")
            if await result.value():
                return math.nan
        if metric.when_empty == "Fail":
            raise ReadError("the result is empty; check the query, or set whenEmpty: Zero if no series means no load")
        return 0.0

    async def _keep_lag_measured(self) -> None:
        """VictoriaMetrics answers for 30 s ago by default, and stamps the answer with the present."""

        async def measure() -> None:
            with suppress(ReadError):
                if (
                    0
                    <= (lag := await (await self._ask("query", query="vector(time())")).seconds_behind())
                    <= _LONGEST_LAG
                ):
                    self.lag = lag

        if self._is_victoria_metrics:
            await self._lag_measured.get(None, measure)

    async def _query(self, metric: PrometheusMetric | PrometheusPodsMetric, requester: Requester) -> str:
        if not self._namespace_label:
            return metric.query
        return await parsed_once(metric, confine, metric.query, self._namespace_label, requester.namespace)

    async def _ask(self, endpoint: str, **parameters: str) -> Result:
        try:
            # The server can stop working on a query when we stop waiting for it.
            parameters = {"timeout": f"{self._timeout:g}"} | parameters
            reply = await self._endpoint.ask(f"/api/v1/{endpoint}", parameters)
            self._is_victoria_metrics |= _VICTORIA_METRICS_HEADER in reply.headers
            return Result.of(reply)
        except ReplyTooLargeError as error:
            raise ReadError(f"{error}; aggregate the query to one series") from None


connect = Prometheus


def prometheus_login(server: ManagedPrometheus, setup: Setup) -> HttpLogin | None:
    if server.sigv4:
        return PrometheusSignature(server.sigv4, server.url, setup)
    if server.google_login:
        return MonitoringLogin(server.google_login, server.url, setup)
    if server.azure_identity:
        example = "https://shop-abcd.westeurope.prometheus.monitor.azure.com"
        require_address(server.url, _AZURE_MONITOR, "azureIdentity", example)
        cloud = str(URL(server.url).host).rpartition(".")[2]
        return workload_identity(server.azure_identity, f"https://prometheus.monitor.azure.{cloud}/.default", setup)
    return OAuth2Login(server.oauth2, setup) if server.oauth2 else None


def _either(parts: Sequence[str]) -> str:
    # As a balanced tree, since each `or` copies the series on both its sides.
    half = len(parts) // 2
    return f"({_either(parts[:half])}or {_either(parts[half:])})" if half else parts[0]
