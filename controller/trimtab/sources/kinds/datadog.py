"""The latest point of a query in Datadog, or the value that its Cluster Agent has for a DatadogMetric."""

import re
import time
from collections.abc import Sequence
from itertools import accumulate, dropwhile
from statistics import fmean
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from trimtab.api.kinds.datadog import DatadogMetric, DatadogSource
from trimtab.api.quantity import QuantityError, to_float
from trimtab.sources.interface import Measured, Setup, value_when_empty
from trimtab.sources.network.http_endpoint import HttpReply, header_value
from trimtab.sources.network.rationing import RationedEndpoint
from trimtab.sources.replies import ReadError

# Of one request, as the Cluster Agent has them.
_MOST_QUERIES, _LONGEST_QUERIES = 35, 7000
_EXTERNAL_METRICS = "/apis/external.metrics.k8s.io/v1beta1"
_NO_DATA = 422
_REFUSED = "Datadog refused the query; try it in the Metrics Explorer"
_SCOPE = re.compile(r"\{[^{}]*\}")


class _Query(NamedTuple):
    text: str
    skip_points: int
    # The window's length, and how long ago it ends.
    group: tuple[int, int]
    share: float


class _Series(msgspec.Struct):
    pointlist: tuple[tuple[float, float | None], ...] = ()
    query_index: int | None = None


class _Reply(msgspec.Struct):
    status: str
    series: tuple[_Series, ...] = ()


class _Item(msgspec.Struct):
    value: str | float


class _Items(msgspec.Struct):
    items: tuple[_Item, ...]


class Datadog:
    def __init__(self, source: DatadogSource, setup: Setup) -> None:
        keys = {"DD-API-KEY": source.api_key, "DD-APPLICATION-KEY": source.app_key}
        headers = {name: header_value(key, setup) for name, key in keys.items() if key}
        if source.bearer_token:
            headers["Authorization"] = f"Bearer {header_value(source.bearer_token, setup)}"
        self._is_agent = source.api_key is None
        self._endpoint = RationedEndpoint(source.url, headers, source.tls, setup, period=source.period_seconds)

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        if self._is_agent:
            await self._endpoint.page(_EXTERNAL_METRICS, lambda reply: bool(reply.decoded(dict, "the Cluster Agent")))
        else:
            # Only a query proves both keys.
            await self._endpoint.batched(_Query("avg:trimtab.login.check{*}", 0, (60, 0), 1), _request, _latest)

    async def read(self, metric: DatadogMetric) -> Measured:
        if self._is_agent != (metric.query is None):
            raise ReadError("a query needs a source with apiKey and appKey, and a datadogMetric one without")
        if metric.query:
            share = max(1 / _MOST_QUERIES, len(quote(f"{metric.query},", "")) / _LONGEST_QUERIES)
            window = metric.window_seconds, metric.delay_seconds
            query = _Query(metric.query, metric.skip_points, window, share if _is_one_query(metric.query) else 1)
            values, asked_at, doubt = await self._endpoint.batched(query, _request, _latest)
        else:
            namespace, name = (metric.datadog_metric or "").split("/")
            target = f"{_EXTERNAL_METRICS}/namespaces/{namespace}/datadogmetric@{namespace}:{name}"
            values, asked_at, doubt = await self._endpoint.page(target, _agents_value)
        if len(values) > 1 and not metric.combine:
            raise ReadError(f"the query gives {len(values)} series; narrow it to one, or set combine")
        known = [value for value in values if value is not None]
        combined = [fmean(known) if metric.combine == "Average" else max(known)] if known else []
        if not known or len(known) < len(values):
            # One empty series must not hide the load that the others show.
            combined.append(value_when_empty(metric.value_when_empty, "the query and windowSeconds"))
        return Measured(max(combined), measured_at=asked_at, doubt=doubt)


connect = Datadog


def _is_one_query(text: str) -> bool:
    """Whether it can stand between commas without changing the meaning or the place of its neighbours."""
    outside_scopes = _SCOPE.sub("", text)
    if re.search(r"""["'\\\n;]""", text) or re.search(r"[][{}]", outside_scopes):
        return False
    depths = list(accumulate((sign == "(") - (sign == ")") for sign in outside_scopes))
    has_list = any(sign == "," and not depth for sign, depth in zip(outside_scopes, depths, strict=True))
    return bool(depths) and min(depths) >= 0 and not depths[-1] and not has_list


def _request(queries: Sequence[_Query]) -> tuple[str, str, bytes]:
    seconds, delay = queries[0].group
    end, text = int(time.time()) - delay, quote(",".join(query.text for query in queries), "")
    return "GET", f"/api/v1/query?from={end - seconds}&to={end}&query={text}", b""


def _latest(reply: HttpReply, queries: Sequence[_Query]) -> list[list[float | None] | ReadError]:
    """For each query, a value for each of its series."""
    if reply.status == _NO_DATA and len(queries) == 1:
        return [[]]
    if reply.status in (401, 403):
        raise ReadError("Datadog refused the login; check the site in the url, both keys, and appKey's scope")
    if reply.status == 400 or (found := reply.decoded(_Reply, "Datadog")).status != "ok":
        raise ReadError(_REFUSED)
    by_query: list[list[_Series]] = [[] for _ in queries]
    for series in found.series:
        index = series.query_index if len(queries) > 1 else 0
        if index is None or not 0 <= index < len(queries):
            raise ReadError("the reply does not say which query a series is for")
        by_query[index].append(series)
    return [_values_of(each, query.skip_points) for each, query in zip(by_query, queries, strict=True)]


def _values_of(all_series: Sequence[_Series], skipped: int) -> list[float | None] | ReadError:
    values = []
    for series in all_series:
        points = list(dropwhile(lambda value: value is None, (value for _, value in reversed(series.pointlist))))
        if points and skipped >= len(points):
            return ReadError("the window has no more points than skipPoints; raise windowSeconds")
        values.append(points[skipped] if points else None)
    return values


def _agents_value(reply: HttpReply) -> list[float | None]:
    if reply.status == _NO_DATA:
        return []
    try:
        return [to_float(item.value) for item in reply.decoded(_Items, "the Cluster Agent").items[:1]]
    except QuantityError:
        raise ReadError("the Cluster Agent's value is not a number") from None
