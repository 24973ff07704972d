"""What an answer of Prometheus's query API means. Any doubt is a failure.

Of the server's text only a parse error is repeated, since it speaks of the query alone.
"""

import re
from collections import defaultdict
from typing import NamedTuple

import msgspec
from msgspec import Raw

from trimtab.concurrency.budgets import give_way
from trimtab.decide.observation import Failure
from trimtab.sources.interface import Measured, Point
from trimtab.sources.network.http_endpoint import HttpReply
from trimtab.sources.replies import ReadError, decode, decode_each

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
_HISTOGRAM = "the query gives a histogram; reduce it with histogram_quantile or histogram_count"
_PARTIAL = "the server warns that the result may be partial or wrong; run the query there to see why"


class _Data(msgspec.Struct, rename="camel"):
    result_type: str
    result: Raw


class _Answer(msgspec.Struct, rename="camel"):
    status: str
    data: _Data | None = None
    warnings: list[str] | None = None
    # VictoriaMetrics' word for a result that some storage nodes had no part in.
    is_partial: bool = False


class _Error(msgspec.Struct, rename="camel"):
    error_type: str
    error: str = ""


class Series(msgspec.Struct):
    metric: dict[str, str] = {}
    # A time and a number.
    value: tuple[Raw, str] | None = None
    histogram: Raw = Raw()


class _Range(msgspec.Struct):
    metric: Raw = Raw()
    values: Raw = Raw()
    histograms: Raw = Raw()


class Result(NamedTuple):
    type: str
    content: Raw
    # Set if the server warns of it.
    doubt: str | None

    @classmethod
    def of(cls, reply: HttpReply) -> "Result":
        if reply.status != 200:
            cause = _reported_error(reply)
            raise ReadError(f"HTTP {reply.status}: {cause}") if cause else reply.refusal
        answer = decode(reply.body, _Answer, _MALFORMED)
        if answer.status != "success":
            raise ReadError(_reported_error(reply) or "the server reported an error")
        doubt = None
        if answer.is_partial or any(not warning.startswith(_HINT) for warning in answer.warnings or ()):
            doubt = _PARTIAL
        if answer.data is None:
            raise ReadError(_MALFORMED)
        return cls(answer.data.result_type, answer.data.result, doubt)

    def whole(self) -> "Result":
        if self.doubt:
            raise ReadError(self.doubt)
        return self

    async def value(self) -> float | None:
        """None for a result with no series."""
        if self.type == "scalar":
            return _number(decode(self.content, tuple[Raw, str], _MALFORMED)[1])
        value = only_value(await self._vector())
        if value is None:
            self.whole()
        return value

    async def seconds_behind(self) -> float:
        """Of an answer to `vector(time())`: how long before its own timestamp the server evaluated it."""
        series = _only(await self._vector())
        if series is None or series.value is None:
            raise ReadError(_MALFORMED)
        return _number(bytes(series.value[0]).decode(errors="replace")) - _number(series.value[1])

    async def by_label(self, label: str) -> dict[str, list[Series]]:
        found = defaultdict(list)
        for series in await self._vector():
            found[series.metric.get(label, "")].append(series)
        return found

    async def by_pod(self, pod_label: str) -> dict[str, Measured | Failure]:
        by_pod = await self.by_label(pod_label)
        if not by_pod:
            raise ReadError(self.doubt or "the result is empty; check the query")
        if not any(by_pod):
            raise ReadError(f"no series has the label {pod_label}; aggregate by it, or set podLabel")
        values: dict[str, Measured | Failure] = {}
        for pod, found in by_pod.items():
            await give_way()
            try:
                values[pod] = Measured(only_value(found) or 0.0, doubt=self.doubt)
            except ReadError as error:
                values[pod] = error.failure
        return values

    async def range(self) -> tuple[list[bytes], list[Point]] | None:
        """The one series' labels, still as text, and its points."""
        if self.type != "matrix":
            raise ReadError(_MALFORMED)
        found = decode(self.content, list[_Range], _MALFORMED)
        if len(found) > 1:
            raise several_series(len(found))
        if not found:
            return None
        if found[0].histograms:
            raise ReadError(_HISTOGRAM)
        points = await decode_each(found[0].values, tuple[float, str], _MALFORMED, "points")
        return sorted(bytes(found[0].metric).strip(b"{}").split(b",")), [
            Point(time, _number(value)) for time, value in points
        ]

    async def _vector(self) -> list[Series]:
        if self.type == "vector":
            return await decode_each(self.content, Series, _MALFORMED, "series")
        if self.type == "matrix":
            raise ReadError(
                "the query gives a range of values; reduce it with a function such as rate or max_over_time"
            )
        raise ReadError(
            f"the query gives a {self.type}, not a series" if self.type in ("string", "scalar") else _MALFORMED
        )


def only_value(found: list[Series]) -> float | None:
    series = _only(found)
    if series is None:
        return None
    if series.value is None:
        raise ReadError(_MALFORMED)
    return _number(series.value[1])


def several_series(count: int | str) -> ReadError:
    return ReadError(f"the query gives {count} series, and must give one; aggregate it, such as with sum() or max()")


def _only(found: list[Series]) -> Series | None:
    if len(found) > 1:
        raise several_series(len(found))
    if found and found[0].histogram:
        raise ReadError(_HISTOGRAM)
    return found[0] if found else None


def _reported_error(reply: HttpReply) -> str | None:
    try:
        error = decode(reply.body, _Error, _MALFORMED)
    except ReadError:
        return None
    if error.error_type == "bad_data" and (found := _PARSE_ERROR.fullmatch(error.error[:1000])):
        return f"the query does not parse: at {found['place']}, {found['fault'][:200]}"
    return _ERRORS.get(error.error_type)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ReadError("the value is not a number") from None
