"""A number from a service's own page."""

import re
from collections.abc import AsyncIterable
from urllib.parse import unquote_plus

from trimtab.api.kinds.http import HTTPMetric, HTTPSource
from trimtab.sources.interface import Setup
from trimtab.sources.languages.pages import NOT_TEXT, find_in_json, find_series, parse_sample
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.network.http_endpoint import HttpEndpoint, query_parameters, refusal
from trimtab.sources.replies import ReadError, body_of, chunks_of

_TEXT = {"Accept": "text/plain;version=0.0.4"}


class Service:
    def __init__(self, source: HTTPSource, setup: Setup) -> None:
        self._endpoint = HttpEndpoint.of(source, setup, OAuth2Login(source.oauth2, setup) if source.oauth2 else None)
        # The endpoint drops it, and to many servers /stats/ is not /stats.
        self._final_slash = "/" if source.url.endswith("/") else ""
        self._fixed_parameters = {name.lower() for name, _ in query_parameters(source, setup)}

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # The url itself need not be a page.
        reply = await self._endpoint.request("GET", self._final_slash)
        if reply.status == 401 or reply.status >= 500:
            raise reply.refusal

    async def read(self, metric: HTTPMetric) -> float:
        async with self._endpoint.stream("GET", self._target(metric), headers=_TEXT if metric.series else None) as page:
            if page.status != 200:
                raise refusal(page.status)
            if metric.series:
                value = await _only_value(chunks_of(page), metric.series)
            else:
                value = await find_in_json(await body_of(page), metric.json_ or "")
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


async def _only_value(page: AsyncIterable[bytes], series: str) -> float | None:
    name, labels, _ = parse_sample(f"{series} 0")
    found = await find_series(page, name, labels)
    if not found.is_text:
        raise ReadError(NOT_TEXT)
    if len(found.values) > 1:
        raise ReadError(f"{len(found.values)} series match; add labels until one does")
    return found.values[0] if found.values else None
