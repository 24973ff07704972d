"""A trace from a range query."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from trimtab.api.connection import Header, SecretKey
from trimtab.api.kinds.prometheus import PrometheusSource
from trimtab.api.model import describe_errors
from trimtab.sources.interface import Point, Setup
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.replies import ReadError
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.trace import Trace

_SECONDS_PER_PAGE = 120


@dataclass(frozen=True)
class RangeQuery:
    url: str
    query: str
    start: int
    end: int
    step: int
    empty_is_zero: bool = False
    # Each as "Name: value".
    headers: Sequence[str] = field(default=(), repr=False)


def query_trace(asked: RangeQuery) -> Trace:
    try:
        points = asyncio.run(_points(asked))
    except ValidationError as error:
        raise SimulationError(describe_errors(error, "Prometheus")) from None
    except ReadError as error:
        raise SimulationError(f"Prometheus: {error}") from None
    loads = dict(points)
    if loads and asked.empty_is_zero:
        # Before its first point, an empty result more likely lies past the server's retention.
        loads = dict.fromkeys(map(float, range(int(points[0].time), asked.end + 1, asked.step)), 0.0) | loads
    times = sorted(time for time, load in loads.items() if not math.isnan(load))
    if len(times) < 2:
        raise SimulationError(
            f"Prometheus: a trace needs at least 2 usable points, and the query gives {len(times)}; "
            "check the query, --last and --until"
        )
    return Trace.of(times, [loads[time] for time in times])


async def _points(asked: RangeQuery) -> list[Point]:
    headers, secrets = [], {}
    for index, text in enumerate(asked.headers):
        name, colon, value = text.partition(":")
        if not colon:
            raise SimulationError("--header must be written as 'Name: value'")
        key = SecretKey(name="header", key=str(index + 1))
        headers.append(Header(name=name.strip(), value_from=key))
        secrets[key] = value.strip().encode()
    source = PrometheusSource(url=asked.url, headers=tuple(headers))
    async with Prometheus(source, Setup(_SECONDS_PER_PAGE, secrets)) as server:
        return await server.query_range(asked.query, asked.start, asked.end, asked.step)
