"""What an answer of Prometheus's query API means. Any doubt is a failure.

Of the server's text only a parse error is repeated, since it speaks of the query alone.
"""

import re
from typing import NamedTuple, TypeVar

import msgspec

from trimtab.sources.http_endpoint import Reply
from trimtab.sources.interface import Point
from trimtab.sources.replies import ReadError

T = TypeVar("T")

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
