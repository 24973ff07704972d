"""Queries to a server with Prometheus's API."""

import math
import time
from collections.abc import Sequence
from typing import Self

from pydantic import ValidationError

from trimtab.api.model import describe_errors
from trimtab.sources.http_endpoint import HttpEndpoint, Reply, ReplyTooLargeError
from trimtab.sources.interface import Asker, Point, Setup, Value
from trimtab.sources.kinds.prometheus import PrometheusMetric, PrometheusSource
from trimtab.sources.kinds.prometheus.confinement import confine
from trimtab.sources.kinds.prometheus.replies import instant_value, only_value, pod_values, range_series, several_series
from trimtab.sources.kinds.prometheus.union import series_by_part, union
from trimtab.sources.kinds.prometheus_pods import PrometheusPodsMetric
from trimtab.sources.logins.prometheus import prometheus_login
from trimtab.sources.recent import Recent
from trimtab.sources.replies import ReadError

# Servers refuse more than 11,000.
_POINTS_PER_PAGE = 10_000
MOST_POINTS = 2_000_000


class Prometheus:
    """Needs no cluster: `async with Prometheus.at(url) as server: points = await server.query_range(...)`."""

    def __init__(self, source: PrometheusSource, setup: Setup) -> None:
        self._endpoint = HttpEndpoint.of(source, setup, prometheus_login(source, setup))
        self._timeout, self._namespace_label = setup.timeout, source.namespace_label
        # The queries that give a scalar, which a union cannot take as it is.
        self._scalars: Recent[bool] = Recent(600)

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
        instant_value(await self._ask("query", query="vector(1)"))

    async def read(self, metric: PrometheusMetric | PrometheusPodsMetric, asker: Asker) -> Value:
        reply = await self._ask("query", query=self._query(metric.query, asker))
        if isinstance(metric, PrometheusPodsMetric):
            return pod_values(reply, metric.pod_label)
        value, is_scalar = instant_value(reply)
        if is_scalar:
            self._scalars.set(metric.query, True, time.monotonic())
        return _or_empty(value, metric)

    async def read_many(
        self, queries: Sequence[tuple[PrometheusMetric, Asker]], timeout: float
    ) -> list[float | ReadError]:
        parts = []
        for metric, asker in queries:
            # The line break ends any comment. The server has accepted the query alone, so its brackets are balanced.
            query = f"{self._query(metric.query, asker)}\n"
            if self._scalars.get(metric.query):
                self._scalars.set(metric.query, True, time.monotonic())
                query = f"vector({query})"
            parts.append(query)
        reply = await self._ask("query", query=union(parts), timeout=f"{timeout:g}")
        values: list[float | ReadError] = []
        for (metric, _), series in zip(queries, series_by_part(reply, len(parts)), strict=True):
            try:
                values.append(_or_empty(only_value(series), metric))
            except ReadError as error:
                values.append(error)
        return values

    async def read_past(
        self, metric: PrometheusMetric, asker: Asker, start: float, end: float, step: int
    ) -> list[Point]:
        return await self.query_range(self._query(metric.query, asker), start, end, step)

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
        labels: dict[str, str] | None = None
        # By time, because a server that aligns pages to the step may repeat a point.
        values: dict[float, float] = {}
        for first in range(0, len(times), _POINTS_PER_PAGE):
            page = times[first : first + _POINTS_PER_PAGE]
            reply = await self._ask("query_range", query=query, start=str(page[0]), end=str(page[-1]), step=str(step))
            if series := range_series(reply):
                if labels not in (None, series.labels):
                    raise several_series("several")
                labels = series.labels
                values.update(series.points)
        return [Point(at, value if 0 <= value < math.inf else math.nan) for at, value in sorted(values.items())]

    def _query(self, query: str, asker: Asker) -> str:
        return confine(query, self._namespace_label, asker.namespace) if self._namespace_label else query

    async def _ask(self, endpoint: str, **parameters: str) -> Reply:
        try:
            # The server can stop working on a query when we stop waiting for it.
            return await self._endpoint.ask(f"/api/v1/{endpoint}", {"timeout": f"{self._timeout:g}"} | parameters)
        except ReplyTooLargeError as error:
            raise ReadError(f"{error}; aggregate the query to one series") from None


connect = Prometheus


def _or_empty(value: float | None, metric: PrometheusMetric) -> float:
    if value is None and metric.when_empty == "Fail":
        raise ReadError("the result is empty; check the query, or set whenEmpty: Zero if no series means no load")
    return 0.0 if value is None else value
