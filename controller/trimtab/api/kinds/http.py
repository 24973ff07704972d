"""Any service with a page of JSON or Prometheus text."""

import re
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import Url
from trimtab.api.kind import Kind
from trimtab.api.logins import OAuth2Server
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Rule, exactly_one_of

_URL_TEXT = "([-A-Za-z0-9._~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})*"
# Two dots, however a server may come to read them.
_CLIMBS = "^[^?]*(([.]|%2[eE]){2}|%25)"

_KEY = r"(?:[^.\\#*?|@(){}\[\]=!<>~%]|\\.)+"
JSON_STEP = rf'(?:#\(({_KEY})==("[^"\\]*"|-?[0-9]+|true|false)\)|(#)|({_KEY}))'

_LABEL = r'[A-Za-z_][A-Za-z0-9_]* *= *"([^"\\]|\\[\\"n])*"'
_SERIES = rf"^[A-Za-z_:][A-Za-z0-9_:]*( *[{{] *({_LABEL}( *, *{_LABEL})* *,? *)?[}}])?$"


class HTTPSource(OAuth2Server):
    """A service that answers GET with JSON or Prometheus text."""

    url: Url
    """The address. Autoscalers can ask for it, and for any path under it."""


class HTTPMetric(SourcedMetric):
    """A number on a page. Set json or series."""

    path: Annotated[str, Field(max_length=2048, pattern=f"^[/?]{_URL_TEXT}$")] | None = None
    """What to add to the source's url, percent-encoded, such as /stats?queue=jobs."""
    json_: Annotated[str, Field(max_length=512, pattern=f"^{JSON_STEP}([.]{JSON_STEP})*$")] | None = Field(
        None, alias="json"
    )
    """Where the number is in JSON, such as stats.backlog, queues.0.length, jobs.# or queues.#(name=="mail").length."""
    series: Annotated[str, Field(max_length=1024, pattern=_SERIES)] | None = None
    """The one series to take from Prometheus text, such as jobs_waiting{queue="mail"}."""
    when_empty: Literal["Fail", "Zero"] = "Fail"
    """What it means if the page lacks the number. Fail holds the replicas; Zero reads it as 0."""

    rules = (
        *SourcedMetric.rules,
        exactly_one_of("json_", "series"),
        Rule(
            "path",
            "must stay under the source's url, so it cannot have .. or %25",
            f"!has(self.path) || !self.path.matches('{_CLIMBS}')",
            lambda block: not re.match(_CLIMBS, block.path or ""),
        ),
    )

    @property
    def label(self) -> str:
        place = self.json_ or self.series
        path = (self.path or "").partition("?")[0]
        return f"{place} at {path}" if path else str(place)


KIND = Kind(__name__, "HTTP", HTTPMetric, HTTPSource, manual="other-sources.md")
