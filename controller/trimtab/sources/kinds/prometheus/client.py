"""Queries to a server with Prometheus's API."""

import math
from typing import Self

from pydantic import ValidationError

from trimtab.api.model import describe_errors
from trimtab.sources.http_endpoint import HttpEndpoint, Reply, ReplyTooLargeError
from trimtab.sources.interface import Asker, Point, Setup
from trimtab.sources.kinds.prometheus import PrometheusMetric, PrometheusSource
from trimtab.sources.kinds.prometheus.replies import instant_value, range_series, several_series
from trimtab.sources.replies import ReadError

# Servers refuse more than 11,000.
_POINTS_PER_PAGE = 10_000
MOST_POINTS = 2_000_000


class Prometheus:
    """Needs no cluster: `async with Prometheus.at(url) as server: points = await server.query_range(...)`."""

    def __init__(self, source: PrometheusSource, setup: Setup) -> None:
        self._endpoint = HttpEndpoint.of(source, setup)
        self._timeout = setup.timeout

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

    async def read(self, metric: PrometheusMetric) -> float:
        value = instant_value(await self._ask("query", query=metric.query))
        if value is None and metric.when_empty == "Fail":
            raise ReadError("the result is empty; check the query, or set whenEmpty: Zero if no series means no load")
        return 0.0 if value is None else value

    async def read_past(
        self, metric: PrometheusMetric, asker: Asker, start: float, end: float, step: int
    ) -> list[Point]:
        return await self.query_range(metric.query, start, end, step)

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
        return [Point(time, value if 0 <= value < math.inf else math.nan) for time, value in sorted(values.items())]

    async def _ask(self, endpoint: str, **parameters: str) -> Reply:
        try:
            # The server can stop working on a query when we stop waiting for it.
            return await self._endpoint.ask(f"/api/v1/{endpoint}", parameters | {"timeout": f"{self._timeout:g}"})
        except ReplyTooLargeError as error:
            raise ReadError(f"{error}; aggregate the query to one series") from None


connect = Prometheus
