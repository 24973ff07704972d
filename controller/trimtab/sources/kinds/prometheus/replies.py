"""What an answer of Prometheus's query API means. Any doubt is a failure, and no text of the server's is repeated."""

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


class _Series(msgspec.Struct):
    metric: dict[str, str] = {}
    value: tuple[float, str] | None = None
    values: list[tuple[float, str]] | None = None
    histogram: object = None
    histograms: object = None


def instant_value(reply: Reply) -> float | None:
    """The one value, or None for a whole and successful answer with no series."""
    data = _data_of(reply)
    if data.result_type == "scalar":
        return _number(_decode(data.result, tuple[float, str])[1])
    if data.result_type == "matrix":
        raise ReadError("the query gives a range of values; reduce it with a function such as rate or max_over_time")
    if data.result_type == "string":
        raise ReadError("the query gives a string, not a number")
    series = _only_series(data, "vector")
    if series is None:
        return None
    if series.value is None:
        raise ReadError(_MALFORMED)
    return _number(series.value[1])


def range_series(reply: Reply) -> Series | None:
    series = _only_series(_data_of(reply), "matrix")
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
        return _ERRORS.get(_decode(reply.body, _Error).error_type)
    except ReadError:
        return None


def _only_series(data: _Data, expected_type: str) -> _Series | None:
    if data.result_type != expected_type:
        raise ReadError(_MALFORMED)
    found = _decode(data.result, list[_Series])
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
