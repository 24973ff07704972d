"""A number from a service's own page."""

import re
from typing import Any
from urllib.parse import unquote_plus

import msgspec
from prometheus_client.parser import text_string_to_metric_families

from trimtab.api.kinds.http import JSON_STEP, HTTPMetric, HTTPSource
from trimtab.api.quantity import QuantityError, to_float
from trimtab.sources.interface import Setup
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import ReadError

_MOST_BYTES_PARSED = 32 * 2**10
_NOT_PROMETHEUS = "the reply is not Prometheus text; check the path"
_STARTS_AS_PROMETHEUS = re.compile(r"\s*(#|[A-Za-z_:][\w:]*+ *+(\{|(?i:[-+0-9.]|nan|inf))|\Z)")
_TEXT = {"Accept": "text/plain;version=0.0.4"}


def from_json(page: bytearray, place: str) -> float | None:
    try:
        node = msgspec.json.decode(page)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ReadError("the reply is not JSON; check the path") from None
    for step in re.finditer(rf"{JSON_STEP}(?:\.|\Z)", place):
        node = _follow(node, *step.groups())
    if node is None:
        return None
    if type(node) in (int, float):
        return float(node)
    try:
        return to_float(node)
    except QuantityError:
        raise ReadError("what json points to is not a number") from None


def _follow(node: Any, field: str | None, wanted: str | None, length: str | None, key: str | None) -> Any:
    if isinstance(node, dict):
        return node.get(_unescaped(key)) if key else None
    if not isinstance(node, list):
        return None
    if length:
        return len(node)
    if field and wanted:
        name, value = _unescaped(field), msgspec.json.decode(wanted)
        return next((item for item in node if isinstance(item, dict) and item.get(name) == value), None)
    return node[int(key)] if key and key.isdecimal() and int(key) < len(node) else None


def _unescaped(key: str) -> str:
    return re.sub(r"\\(.)", r"\1", key)


def from_prometheus_text(page: bytearray, series: str) -> float | None:
    text = page.decode(errors="replace")
    if not _STARTS_AS_PROMETHEUS.match(text):
        raise ReadError(_NOT_PROMETHEUS)
    ((name, wanted, _),) = _samples(f"{series} 0")
    # The parser is slow, so it gets only the lines that have the name and the labels' values.
    lines = re.findall(rf"\n({name}[{{ \t].*)", "\n" + re.sub(r"\n[ \t]+", "\n", text).lstrip())
    for quoted in set(re.findall(r'"(?:[^"\\]|\\.)*"', series)) - {'""'}:
        lines = [line for line in lines if quoted in line]
    if sum(map(len, lines)) > _MOST_BYTES_PARSED:
        raise ReadError("too many series match; add labels until one does")
    values = [
        value
        for _, labels, value in _samples("\n".join(lines))
        if all(labels.get(label, "") == asked for label, asked in wanted.items())
    ]
    if len(values) > 1:
        raise ReadError(f"{len(values)} series match; add labels until one does")
    return values[0] if values else None


def _samples(text: str) -> list[tuple[str, dict[str, str], float]]:
    try:
        families = list(text_string_to_metric_families(text))
    except (ValueError, IndexError):
        raise ReadError(_NOT_PROMETHEUS) from None
    return [(sample.name, sample.labels, sample.value) for family in families for sample in family.samples]


class Service:
    def __init__(self, source: HTTPSource, setup: Setup) -> None:
        self._endpoint = HttpEndpoint.of(source, setup, OAuth2Login(source.oauth2, setup) if source.oauth2 else None)
        # The endpoint drops it, and to many servers /stats/ is not /stats.
        self._final_slash = "/" if source.url.endswith("/") else ""
        self._fixed_parameters = {parameter.name.lower() for parameter in source.query_parameters or ()}

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # The url itself need not be a page.
        reply = await self._endpoint.request("GET", self._final_slash)
        if reply.status == 401 or reply.status >= 500:
            raise reply.refusal

    async def read(self, metric: HTTPMetric) -> float:
        reply = await self._endpoint.request("GET", self._target(metric), headers=_TEXT if metric.series else None)
        if reply.status != 200:
            raise reply.refusal
        find = from_prometheus_text if metric.series else from_json
        value = find(reply.body, metric.series or metric.json_ or "")
        if value is None and metric.when_empty == "Fail":
            field = "series" if metric.series else "json"
            raise ReadError(f"the page lacks the number; check {field}, or set whenEmpty: Zero if that means no load")
        return value or 0.0

    def _target(self, metric: HTTPMetric) -> str:
        path, mark, query = (metric.path or "").partition("?")
        names = {unquote_plus(pair.partition("=")[0]).lower() for pair in re.split("[&;]", query)}
        if names & self._fixed_parameters:
            raise ReadError("path has a parameter that the MetricSource's queryParameters already set")
        return (path or self._final_slash) + mark + query


connect = Service
