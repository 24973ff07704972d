"""Several instant queries as one: each part's series get a label with its number, and `or` puts them side by side."""

from collections.abc import Sequence

from trimtab.sources.http_endpoint import Reply
from trimtab.sources.kinds.prometheus.replies import WireSeries, instant_vector
from trimtab.sources.replies import ReadError

_LABEL = "trimtab_part"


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
