"""The latest point of a metric or an expression in Amazon CloudWatch."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from trimtab.api.kinds.cloud_watch import CloudWatchMetric, CloudWatchSource
from trimtab.sources.interface import Measured, Setup, value_when_empty
from trimtab.sources.logins.aws import ActionSignature
from trimtab.sources.network.http_endpoint import HttpReply
from trimtab.sources.network.rationing import RationedEndpoint
from trimtab.sources.replies import ReadError

_ACTION = "GraniteServiceVersion20100801.GetMetricData"
_DOMAINS = {"cn": "amazonaws.com.cn", "eusc": "amazonaws.eu"}
# Of one request. With no more points than this, the answer is one page.
_MOST_QUERIES, _MOST_POINTS = 100, 20_000
_CHECKED = {"MetricStat": {"Metric": {"Namespace": "Trimtab", "MetricName": "LoginCheck"}, "Period": 60, "Stat": "Sum"}}


class _Window(NamedTuple):
    resolution: int
    seconds: int
    delay: int


class _Query(NamedTuple):
    # A MetricDataQuery without its ID, as JSON.
    text: bytes
    group: _Window
    share: float


class _Result(msgspec.Struct, rename="pascal"):
    id: str
    status_code: str = "Complete"
    values: tuple[float, ...] = ()


class _Reply(msgspec.Struct, rename="pascal"):
    metric_data_results: tuple[_Result, ...]
    next_token: str | None = None


class CloudWatch:
    def __init__(self, source: CloudWatchSource, setup: Setup) -> None:
        domain = _DOMAINS.get(source.region.partition("-")[0], "amazonaws.com")
        self._endpoint = RationedEndpoint(
            source.url or f"https://monitoring.{source.region}.{domain}",
            {},
            None,
            setup,
            ActionSignature(source, "monitoring", _ACTION, setup),
            period=source.period_seconds,
            logs_in_as=(source.region, source.role_arn, source.external_id, source.web_identity),
        )

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        await self._endpoint.batched(_Query(msgspec.json.encode(_CHECKED), _Window(60, 60, 0), 1), _request, _latest)

    async def read(self, metric: CloudWatchMetric) -> Measured:
        value, asked_at, doubt = await self._endpoint.batched(_query_of(metric), _request, _latest)
        if value is None:
            value = value_when_empty(metric.value_when_empty, "the names, the dimensions and windowSeconds")
        return Measured(value, measured_at=asked_at, doubt=doubt)


connect = CloudWatch


def _query_of(block: CloudWatchMetric) -> _Query:
    window = _Window(block.resolution_seconds, block.window_seconds, block.delay_seconds)
    query: dict[str, Any] = {"AccountId": block.account} if block.account else {}
    if not (metric := block.metric):
        # Alone, since an expression can read the other queries of its request.
        query |= {"Expression": block.expression, "Period": window.resolution}
        return _Query(msgspec.json.encode(query), window, 1)
    dimensions = [{"Name": name, "Value": value} for name, value in (metric.dimensions or {}).items()]
    query["MetricStat"] = {
        "Metric": {"Namespace": metric.namespace, "MetricName": metric.name, "Dimensions": dimensions},
        "Period": window.resolution,
        "Stat": metric.statistic,
        **({"Unit": metric.unit} if metric.unit else {}),
    }
    share = max(1 / _MOST_QUERIES, window.seconds / window.resolution / _MOST_POINTS)
    return _Query(msgspec.json.encode(query), window, share)


def _request(queries: Sequence[_Query]) -> tuple[str, str, bytes]:
    window = queries[0].group
    end = int(time.time() - window.delay) // window.resolution * window.resolution
    body = {
        "StartTime": end - window.seconds,
        "EndTime": end,
        "ScanBy": "TimestampDescending",
        "MetricDataQueries": [msgspec.json.decode(each.text) | {"Id": f"q{n}"} for n, each in enumerate(queries)],
    }
    return "POST", "/", msgspec.json.encode(body)


def _latest(reply: HttpReply, queries: Sequence[_Query]) -> list[float | ReadError | None]:
    if 400 <= reply.status < 500:
        raise _refusal(reply)
    found = reply.decoded(_Reply, "CloudWatch")
    firsts = {result.id: result for result in reversed(found.metric_data_results)}
    # An expression that finds no series has no result, and nor has a query that is left for the next page.
    absent = _Result("", "PartialData" if found.next_token else "Complete")
    return [_latest_of(firsts.get(f"q{n}", absent)) for n in range(len(queries))]


def _latest_of(result: _Result) -> float | ReadError | None:
    if result.status_code == "Complete" and not result.values:
        return None
    if result.values and result.status_code in ("Complete", "PartialData"):
        return result.values[0]
    if result.status_code == "Forbidden":
        return ReadError("access to the metric is denied; check account, and the link to it")
    return ReadError("CloudWatch's answer is incomplete")


def _refusal(reply: HttpReply) -> ReadError:
    """By the words in its code."""
    if b"Throttl" in reply.body:
        return ReadError("the server is limiting our requests; raise periodSeconds")
    if b"AccessDenied" in reply.body:
        return ReadError("access is denied; allow cloudwatch:GetMetricData")
    if reply.status in (401, 403) or any(
        word in reply.body for word in (b"Signature", b"Token", b"UnrecognizedClient")
    ):
        return ReadError("the server refused the login; check the key, and the controller's clock")
    return (
        ReadError("CloudWatch refused the query; check its names and syntax") if reply.status == 400 else reply.refusal
    )
