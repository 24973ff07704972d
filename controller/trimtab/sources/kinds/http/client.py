"""A number from a service's own page."""

import re
from urllib.parse import unquote_plus

from trimtab.sources.http_endpoint import HttpEndpoint
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.http import HTTPMetric, HTTPSource
from trimtab.sources.kinds.http.pages import from_json, from_prometheus_text
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.replies import ReadError

_TEXT = {"Accept": "text/plain;version=0.0.4"}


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
