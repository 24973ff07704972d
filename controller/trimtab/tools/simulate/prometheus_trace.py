"""A trace from a range query."""

import asyncio
import math
from collections.abc import Callable, Sequence

from pydantic import ValidationError

from trimtab.api.connection import Header, SecretKey
from trimtab.api.kinds.prometheus import PrometheusSource
from trimtab.api.model import describe_errors
from trimtab.sources.interface import Point, Setup
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.replies import ReadError
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.trace import Trace

SECONDS_PER_PAGE = 120
# A client is made in the event loop that uses it.
Server = Callable[[], Prometheus]


def server_at(url: str, header_lines: Sequence[str]) -> Prometheus:
    headers, secrets = [], {}
    for index, text in enumerate(header_lines):
        name, colon, value = text.partition(":")
        if not colon:
            raise SimulationError("--header must be written as 'Name: value'")
        key = SecretKey(name="header", key=str(index + 1))
        headers.append(Header(name=name.strip(), value_from=key))
        secrets[key] = value.strip().encode()
    return Prometheus(PrometheusSource(url=url, headers=tuple(headers)), Setup(SECONDS_PER_PAGE, secrets))


def query_points(server: Server, query: str, times: range) -> list[Point]:
    async def ask() -> list[Point]:
        async with server() as prometheus:
            return await prometheus.query_range(query, times.start, times.stop - 1, times.step)

    try:
        return asyncio.run(ask())
    except ValidationError as error:
        raise SimulationError(describe_errors(error, "Prometheus")) from None
    except ReadError as error:
        raise SimulationError(f"Prometheus: {error}") from None


def query_trace(server: Server, query: str, times: range, *, empty_is_zero: bool) -> Trace:
    points = query_points(server, query, times)
    loads = dict(points)
    if loads and empty_is_zero:
        # Before its first point, an empty result more likely lies past the server's retention.
        loads = dict.fromkeys(map(float, range(int(points[0].time), times.stop, times.step)), 0.0) | loads
    usable = sorted(time for time, load in loads.items() if not math.isnan(load))
    if len(usable) < 2:
        raise SimulationError(
            f"Prometheus: a trace needs at least 2 usable points, and the query gives {len(usable)}; "
            "check the query, --last and --until"
        )
    return Trace.of(usable, [loads[time] for time in usable])
