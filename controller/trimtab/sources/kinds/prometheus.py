"""Queries to a server with Prometheus's API."""

import math
import re
import time
from collections.abc import Sequence
from typing import NamedTuple, Self, TypeVar

import msgspec
from pydantic import ValidationError
from yarl import URL

from trimtab.api.kinds.prometheus import PrometheusMetric, PrometheusSource
from trimtab.api.kinds.prometheus_pods import PrometheusPodsMetric
from trimtab.api.logins import ManagedPrometheus
from trimtab.api.model import describe_errors
from trimtab.concurrency.memo import Recent
from trimtab.sources.interface import Point, Requester, Setup, Value
from trimtab.sources.languages.promql import confine
from trimtab.sources.logins.aws import PrometheusSignature
from trimtab.sources.logins.azure import workload_identity
from trimtab.sources.logins.common import require_address
from trimtab.sources.logins.google import MonitoringLogin
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.network.http_endpoint import HttpEndpoint, Login, Reply, ReplyTooLargeError
from trimtab.sources.replies import ReadError

_AZURE_MONITOR = r"https://([-a-z0-9]+\.)+prometheus\.monitor\.azure\.(com|us|cn)(:443)?(/.*)?"
_MALFORMED = "the reply is not an answer of Prometheus's query API; check the url"
_ERRORS = {
    "bad_data": "the server rejected the query as invalid; run it there to see why",
    "execution": "the server could not evaluate the query; run it there to see why",
    "timeout": "the query timed out in the server",
    "canceled": "the server cancelled the query",
    "unavailable": "the server's storage is unavailable",
}
_PARSE_ERROR = re.compile(r"(invalid parameter .query.: )?(?P<place>[0-9]+:[0-9]+): parse error: (?P<fault>.*)")
# Prometheus 2 lists its style hints, which say nothing against the result, among the warnings.
_HINT = "PromQL info:"
_LABEL = "trimtab_part"
# Servers refuse more than 11,000.
_POINTS_PER_PAGE = 10_000
MOST_POINTS = 2_000_000


def prometheus_login(server: ManagedPrometheus, setup: Setup) -> Login | None:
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


# What an answer of Prometheus's query API means. Any doubt is a failure. Of the server's text only a parse error is
# repeated, since it speaks of the query alone.

T = TypeVar("T")


class Series(NamedTuple):
    labels: dict[str, str]
    points: list[Point]


class _Data(msgspec.Struct, rename="camel"):
    result_type: str
    result: msgspec.Raw


class _Answer(msgspec.Struct, rename="camel"):
    status: str
    data: _Data | None = None
    warnings: list[str] | None = None
    # VictoriaMetrics' word for a result that some storage nodes had no part in.
    is_partial: bool = False


class _Error(msgspec.Struct, rename="camel"):
    error_type: str
    error: str = ""


class WireSeries(msgspec.Struct):
    metric: dict[str, str] = {}
    value: tuple[float, str] | None = None
    values: list[tuple[float, str]] | None = None
    histogram: object = None
    histograms: object = None


def instant_value(reply: Reply) -> tuple[float | None, bool]:
    """The one value, or None for a whole and successful answer with no series; and whether it is a scalar."""
    data = _data_of(reply)
    if data.result_type == "scalar":
        return _number(_decode(data.result, tuple[float, str])[1]), True
    return only_value(_vector(data)), False


def instant_vector(reply: Reply) -> list[WireSeries]:
    return _vector(_data_of(reply))


def only_value(found: list[WireSeries]) -> float | None:
    series = _only(found)
    if series is None:
        return None
    if series.value is None:
        raise ReadError(_MALFORMED)
    return _number(series.value[1])


def pod_values(reply: Reply, pod_label: str) -> dict[str, float | ReadError]:
    by_pod: dict[str, list[WireSeries]] = {}
    for series in instant_vector(reply):
        by_pod.setdefault(series.metric.get(pod_label, ""), []).append(series)
    if not by_pod:
        raise ReadError("the result is empty; check the query")
    if not any(by_pod):
        raise ReadError(f"no series has the label {pod_label}; aggregate by it, or set podLabel")
    values: dict[str, float | ReadError] = {}
    for pod, found in by_pod.items():
        try:
            values[pod] = only_value(found) or 0.0
        except ReadError as error:
            values[pod] = error
    return values


def range_series(reply: Reply) -> Series | None:
    series = _only(_series_of(_data_of(reply), "matrix"))
    if series is None:
        return None
    if series.values is None:
        raise ReadError(_MALFORMED)
    return Series(series.metric, [Point(time, _number(value)) for time, value in series.values])


def several_series(count: int | str) -> ReadError:
    return ReadError(f"the query gives {count} series, and must give one; aggregate it, such as with sum() or max()")


def _data_of(reply: Reply) -> _Data:
    if reply.status != 200:
        cause = _reported_error(reply)
        raise ReadError(f"HTTP {reply.status}: {cause}") if cause else reply.refusal
    answer = _decode(reply.body, _Answer)
    if answer.status != "success":
        raise ReadError(_reported_error(reply) or "the server reported an error")
    if answer.is_partial or any(not warning.startswith(_HINT) for warning in answer.warnings or ()):
        raise ReadError("the server warns that the result may be partial or wrong; run the query there to see why")
    if answer.data is None:
        raise ReadError(_MALFORMED)
    return answer.data


def _reported_error(reply: Reply) -> str | None:
    try:
        error = _decode(reply.body, _Error)
    except ReadError:
        return None
    if error.error_type == "bad_data" and (found := _PARSE_ERROR.fullmatch(error.error)):
        return f"the query does not parse: at {found['place']}, {found['fault'][:200]}"
    return _ERRORS.get(error.error_type)


def _vector(data: _Data) -> list[WireSeries]:
    if data.result_type == "matrix":
        raise ReadError("the query gives a range of values; reduce it with a function such as rate or max_over_time")
    if data.result_type in ("string", "scalar"):
        raise ReadError(f"the query gives a {data.result_type}, not a series")
    return _series_of(data, "vector")


def _series_of(data: _Data, expected_type: str) -> list[WireSeries]:
    if data.result_type != expected_type:
        raise ReadError(_MALFORMED)
    return _decode(data.result, list[WireSeries])


def _only(found: list[WireSeries]) -> WireSeries | None:
    if len(found) > 1:
        raise several_series(len(found))
    if found and (found[0].histogram is not None or found[0].histograms is not None):
        raise ReadError("the query gives a histogram; reduce it with histogram_quantile or histogram_count")
    return found[0] if found else None


def _decode(text: bytearray | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ReadError(_MALFORMED) from None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ReadError("the value is not a number") from None


def union(parts: Sequence[str]) -> str:
    """A last part that always has a series shows whether the server understood, and whether its answer is whole."""
    return _either([f'label_replace({part},"{_LABEL}","{n}","","")' for n, part in enumerate([*parts, "vector(1)"])])


def series_by_part(reply: Reply, parts: int) -> list[list[WireSeries]]:
    found: dict[str | None, list[WireSeries]] = {str(n): [] for n in range(parts + 1)}
    for series in instant_vector(reply):
        found.setdefault(series.metric.get(_LABEL), []).append(series)
    if len(found) > parts + 1 or len(found[str(parts)]) != 1:
        raise ReadError("the server does not answer a union of queries")
    return list(found.values())[:parts]


def _either(parts: Sequence[str]) -> str:
    # As a balanced tree, since each `or` copies the series on both its sides.
    half = len(parts) // 2
    return f"({_either(parts[:half])}or {_either(parts[half:])})" if half else parts[0]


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

    async def read(self, metric: PrometheusMetric | PrometheusPodsMetric, requester: Requester) -> Value:
        reply = await self._ask("query", query=self._query(metric.query, requester))
        if isinstance(metric, PrometheusPodsMetric):
            return pod_values(reply, metric.pod_label)
        value, is_scalar = instant_value(reply)
        if is_scalar:
            self._scalars.set(metric.query, True, time.monotonic())
        return _or_empty(value, metric)

    async def read_many(
        self, queries: Sequence[tuple[PrometheusMetric, Requester]], timeout: float
    ) -> list[float | ReadError]:
        parts = []
        for metric, requester in queries:
            # The line break ends any comment. The server has accepted the query alone, so its brackets are balanced.
            query = f"{self._query(metric.query, requester)}\n"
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
        self, metric: PrometheusMetric, requester: Requester, start: float, end: float, step: int
    ) -> list[Point]:
        return await self.query_range(self._query(metric.query, requester), start, end, step)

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

    def _query(self, query: str, requester: Requester) -> str:
        return confine(query, self._namespace_label, requester.namespace) if self._namespace_label else query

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
